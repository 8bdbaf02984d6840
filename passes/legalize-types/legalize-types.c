/* legalize-types: leaves only values of types that the target computes with. Buffers keep their declared types, and are
 * accessed through views. */
#include "passes/legalize-types/narrow.h"
#include "passes/legalize-types/retype.h"

static void run(vir_func *func, const vir_target *target) {
  vir_retype(func, target, &vir_split_vectors);
  vir_widen_small_ops(func, target);
  vir_retype(func, target, &vir_hold_narrow_as_bits);
}

const vir_pass vir_pass_legalize_types = {
    .name = "legalize-types",
    .summary = "Holds narrow and quantized values in plain integers, and splits vectors that are too long",
    .kinds = VIR_ON_KERNELS | VIR_ON_TASKS | VIR_ON_PROGRAMS,
    .run = run,
};
