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

/* Every target has these. */
static bool is_plain(const vir_type *type) {
  type = type->kind == VIR_TYPE_BUFFER ? type->element : type;
  return type == &vir_u32 || type == &vir_f32 || type == &vir_bool || type == &vir_i32 || type == &vir_void;
}

static bool may_be_illegal(const vir_value *inst) {
  bool is_legal = is_plain(inst->type) && inst->op != VIR_OP_CONVERT_SAT;
  for (uint32_t i = 0; i < inst->args.count; i++)
    is_legal &= is_plain(vir_arg(inst, i)->type);
  return !is_legal;
}

static void run(vir_func *func, const vir_target *target) {
  if (!vir_holds(func->body->region, may_be_illegal))
    return;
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
