/* legalize-types: leaves only values and accesses of types that the target has. Parameters and buffers keep their
 * declared types. Each step may leave work for those after it. */
#include "passes/legalize-types/narrow.h"
#include "passes/legalize-types/retype.h"
#include "passes/legalize-types/storage.h"

static void fit_to_device(vir_func *func, const vir_target *target) {
  vir_retype(func, target, &vir_hold_f64_as_bits);
  vir_access_by_words(func, target);
  vir_retype(func, target, &vir_hold_as_pairs);
  vir_widen_small_ops(func, target); /* The steps since have computed on bytes. */
  vir_retype(func, target, &vir_hold_in_words);
}

static void run(vir_func *func, const vir_target *target) {
  vir_retype(func, target, &vir_split_vectors);
  vir_widen_small_ops(func, target);
  vir_retype(func, target, &vir_hold_narrow_as_bits);
  if (func->kind != VIR_PROGRAM) /* The host has all the integers, and f64. */
    fit_to_device(func, target);
}

const vir_pass vir_pass_legalize_types = {
    .name = "legalize-types",
    .summary = "Rewrites the types and accesses that the target lacks into those that it has",
    .kinds = VIR_ON_KERNELS | VIR_ON_TASKS | VIR_ON_PROGRAMS,
    .run = run,
};
