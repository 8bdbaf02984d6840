/* Running passes over a module, and adding passes of one's own. */
#ifndef VIR_PASS_H
#define VIR_PASS_H

#include "vir/inspect.h"
#include "vir/target.h"

/* Called after each pass, once the module is verified. It may read the module but not change it. */
typedef void (*vir_pass_observer)(const char *pass, const vir_module *module, double seconds, void *data);

typedef struct vir_pass_options {
  size_t size;                /* sizeof(vir_pass_options); new fields are only appended. */
  const vir_target *target;   /* NULL means the host CPU. */
  vir_pass_observer observer; /* May be NULL. */
  void *data;                 /* For the observer. */
  bool native_dots;           /* Makes the remarks of check-dot errors. */
} vir_pass_options;
#define VIR_PASS_OPTIONS_INIT {sizeof(vir_pass_options), NULL, NULL, NULL, false}

/* Runs `passes`, a list of names separated by commas, and verifies the result: with an observer, that of each. The name
 * "pipeline" stands for all that the target's emitter needs. An unknown name is VIR_ERROR_USAGE, and then no pass has
 * run. After any other error the module can only be freed. `options` may be NULL. */
VIR_API vir_status vir_module_run_passes(vir_module *module, const char *passes, const vir_pass_options *options);

/* vir's passes by index. Both return NULL past the last. */
VIR_API const char *vir_pass_get_name(size_t index);
VIR_API const char *vir_pass_get_summary(size_t index);

/* Passes of one's own
 *
 * A pass builds each function anew, in order. Its callback sees each instruction that has no regions, but not `yield`.
 * It returns false to keep the instruction, after all that it has built. It returns true to drop the instruction, and
 * then has filled `results`. To refuse the module it calls vir_builder_fail. */

/* Valid only during the call of the callback. New fields are only appended. */
typedef struct vir_pass_step {
  vir_builder *builder; /* It is lent. It builds instructions and whole regions, in front of `inst`. */
  const vir_func *func;
  const vir_target *target;
  /* Its operands are values of the new function, which the builder takes. It is not one itself. */
  const vir_value *inst;
  vir_value **results; /* Room for what stands for its value, or for the results of a call, with the same types. */
  size_t result_count;
} vir_pass_step;

/* It must not free the module, nor run passes on it. */
typedef bool (*vir_pass_callback)(const vir_pass_step *step, void *data);

/* From now on, vir_module_run_passes knows the pass by `name` for the context's modules. The name is copied. It must be
 * new, and hold no comma. */
VIR_API vir_status vir_context_add_pass(vir_context *context, const char *name, vir_pass_callback callback, void *data);

#endif
