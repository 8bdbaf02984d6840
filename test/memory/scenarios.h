/* A scenario uses a part of the public API, frees all that it has made, and notes all that it gets. */
#ifndef VIR_TEST_SCENARIOS_H
#define VIR_TEST_SCENARIOS_H

#include "vir/vir.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Makes a call. If that runs out of memory it is made again, which shows that it has left all in order. */
#define STEP_TO(status, call) ((void)(is_done(call, status, #call) || is_done(call, status, #call)))
#define STEP(call) STEP_TO(VIR_OK, call)
bool is_done(vir_status status, vir_status wanted, const char *call);

/* A vir_writer. What a scenario notes must be the same, whichever allocation has failed. */
void note(const void *bytes, size_t size, void *data);
/* The same for a call that may write a part of its text, and then fail. */
void note_draft(const void *bytes, size_t size, void *data);

/* The file that the command line names. */
vir_status read_input(vir_module **out, vir_context *context);
vir_status read_input_format(const vir_type **out, vir_context *context);

void use_builder(vir_context *context);
void use_errors(vir_context *context);
void use_formats(vir_context *context);
void use_reduce(vir_context *context);
void use_types(vir_context *context);
void use_wire(vir_context *context);

/* These go through the pipeline and the emitters. */
void compile_for_cpu(vir_context *context);
void compile_for_vulkan(vir_context *context);
void compile_with_llvm(vir_context *context);
void compile_for_opencl(vir_context *context);

/* These run a program, or a model. */
void run_on_cpu(vir_context *context);
void run_on_interpreter(vir_context *context);
void run_on_vulkan(vir_context *context);

#endif
