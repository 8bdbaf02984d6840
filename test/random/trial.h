/* Runs a sample on the interpreter, and then in other ways, which must give the same. */
#ifndef VIR_TEST_RANDOM_TRIAL_H
#define VIR_TEST_RANDOM_TRIAL_H

#include "sample.h"
#include "vir/run.h"

enum { MESSAGE_SIZE = 1024 };

/* Each argument has a room of its own between pages that cannot be touched, so a stray access is a crash. */
typedef struct rooms {
  unsigned char *starts[MOST_ARGUMENTS];
} rooms;

typedef struct trial {
  uint64_t seed;
  sample sample;
  vir_status expected_status;
  vir_argument expected[MOST_ARGUMENTS]; /* In the order of the sample. */
  rooms expected_rooms, rooms;
  char diagnostic[MESSAGE_SIZE]; /* The last one. */
} trial;

/* The sample's argument for a parameter, or NULL. A module may have lost parameters, or gained temporaries. */
const argument *trial_find_argument(const trial *t, const vir_param_info *param);

/* Also has a crash or a hang name the seed and the way in which it was running. */
void trial_init(trial *t);
void trial_begin(trial *t, const char *way);

/* A vir_diagnostic_handler, whose data is the trial. */
void trial_note(const vir_diagnostic *diagnostic, void *data);

/* These return false after they have printed what went wrong. `way` names the way of running in that message. */
bool trial_fail(const trial *t, const char *way, const char *what);
bool trial_set_expected(trial *t, vir_device *interpreter, const vir_module *module);
bool trial_compare(trial *t, vir_device *device, const vir_module *module, const char *way);

#endif
