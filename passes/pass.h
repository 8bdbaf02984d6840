/* What a pass is. Each is defined in a file of its own, and listed in passes.def. */
#ifndef VIR_PASSES_PASS_H
#define VIR_PASSES_PASS_H

#include "ir/rewrite.h"
#include "ir/target.h"

/* Sets of vir_func_kind. */
enum {
  VIR_ON_FUNCS = 1 << VIR_FUNC,
  VIR_ON_KERNELS = 1 << VIR_KERNEL,
  VIR_ON_TASKS = 1 << VIR_TASK,
  VIR_ON_PROGRAMS = 1 << VIR_PROGRAM,
  VIR_ON_MODELS = 1 << VIR_MODEL,
  VIR_ON_DEVICE_CODE = VIR_ON_FUNCS | VIR_ON_KERNELS | VIR_ON_TASKS,
  VIR_ON_ALL = VIR_ON_DEVICE_CODE | VIR_ON_PROGRAMS | VIR_ON_MODELS,
};

/* What a pass can take. Each includes those before it. */
typedef enum vir_shapes { VIR_SHAPES_LOWERED, VIR_SHAPES_KNOWN, VIR_SHAPES_UNKNOWN } vir_shapes;

typedef struct vir_pass {
  const char *name;
  const char *summary;
  unsigned kinds; /* The functions that `run` is called on, in the module's order. */
  vir_shapes shapes;
  bool reveals_errors; /* What it makes of a valid module may break a rule, so no other pass sees that unverified. */
  bool adds_funcs;     /* Otherwise, and with no `finish`, other functions may be several passes ahead or behind. */
  void (*run)(vir_func *func, const vir_target *target);
  void (*finish)(vir_module *module); /* Called once after that, unless it is NULL. */
  /* In place of `run` and `finish`, for an embedder's pass, which has data of its own. */
  void (*run_whole)(const struct vir_pass *pass, vir_module *module, const vir_target *target);
} vir_pass;

#define VIR_PASS(id) extern const vir_pass vir_pass_##id;
#include "passes/passes.def"

/* One of those, or one that the embedder has added; or NULL. */
const vir_pass *vir_find_pass(const vir_context *context, const char *name);

/* A remark on what a pass has made of the code, if the context wants those. Passes copy ops, so one that has been made
 * at the same place is not repeated. */
void vir_explain(const vir_func *func, vir_loc loc, const char *format, ...) VIR_PRINTF(3, 4);

/* Runs a list of passes that ends in NULL, and verifies the result. */
void vir_run_passes(vir_module *module, const vir_pass *const *passes, const vir_target *target);
#define VIR_PASSES(...) ((const vir_pass *const[]){__VA_ARGS__, NULL})

/* Runs all that the target's emitter needs. */
void vir_run_pipeline(vir_module *module, const vir_target *target);

#endif
