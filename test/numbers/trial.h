/* Running a kernel on lists of codes, which travel in buffers of their own types. */
#ifndef TEST_NUMBERS_TRIAL_H
#define TEST_NUMBERS_TRIAL_H

#include "reference.h"
#include "vir/run.h"

#include <stdio.h>

typedef struct codes {
  const format *type;
  uint64_t *items;
  size_t count;
} codes;

void append(codes *list, uint64_t code);

/* One way to run. */
typedef struct way {
  vir_context *context;
  vir_device *device;
  const char *passes; /* To run first, for `target`, or NULL. */
  const vir_target *target;
  bool has_slack; /* It may flush subnormal f32 values, and change the sign of a NaN. */
} way;

/* A kernel that is being written, and then its results. */
typedef struct trial {
  const codes *input;
  FILE *body;
  char *text;
  size_t size;
  codes results[64];
  size_t result_count;
} trial;

/* Opens a kernel in which lane %i has element %i of `input` as %x. */
void begin_trial(trial *t, const codes *input);
/* Adds a result with an element for each lane, and returns its number N. The body stores to %rN. */
size_t add_result(trial *t, const format *type);
/* The same, with the store of an op, whose text is made as by printf. */
size_t add_op(trial *t, const format *type, const char *op, ...) __attribute__((format(printf, 3, 4)));
/* Fills the results. `mode` is the kernel's attributes. */
void run_trial(trial *t, const way *w, const char *mode);
void end_trial(trial *t);

void require(bool holds);

/* Each gives the number of wrong results, and prints the first of them. */
size_t check_conversions(const way *w, const format *from);
size_t check_folding(const way *w, const format *from);
size_t check_arithmetic(const way *w, const way *definition, const format *type);

#endif
