/* What the fuzzers share. A finding is a report of a sanitizer, a hang, a lack of memory, or a failed EXPECT. */
#ifndef VIR_TEST_FUZZ_H
#define VIR_TEST_FUZZ_H

#include "common/tool.h"
#include "vir/module.h"

/* libFuzzer's side. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Puts another type, number, value or op in the place of one. Returns the new size. */
size_t mutate_tokens(uint8_t *data, size_t size, size_t room, unsigned seed);

/* The work on one input. */
typedef struct trial {
  vir_context *context;
  const char *target; /* The last that was chosen. */
  unsigned errors;    /* Since the last call of `succeeded`. */
  char error[1024];
} trial;

void begin_trial(trial *t);
void end_trial(const trial *t);

_Noreturn void report_finding(const trial *t, const char *claim, const char *func);
#define EXPECT(t, claim) ((claim) ? (void)0 : report_finding(t, #claim, __func__))

/* Whether a call has succeeded. If not, it must have said why, once, and not for lack of memory. */
bool succeeded(trial *t, vir_status status);

/* Reads a module. One that is accepted goes through the printer, the pipelines, the emitters and the interpreter. */
void exercise_module(trial *t, const void *data, size_t size);

/* Runs the entry on small buffers, if it is sure to end soon. */
void interpret(trial *t, const vir_module *module, const vir_func *entry);

#endif
