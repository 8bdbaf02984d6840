/* Holds f64 as u64 on a target without it. Such values can be moved, but not computed with. */
#include "passes/legalize-types/retype.h"

static const vir_type *part_type(const vir_retyper *r, const vir_type *type) {
  bool is_lacking = vir_lane_type(type) == &vir_f64 && !vir_target_has(r->target, VIR_CAP_F64);
  return is_lacking ? vir_with_lanes_of(r, &vir_u64, type) : type;
}

static _Noreturn void refuse(const vir_retyper *r, const vir_value *inst, const char *what) {
  vir_fail_at(&r->func->module->source, inst->loc, VIR_ERROR_TARGET,
              "'%s' of f64 needs Float64, which target '%s' lacks\n"
              "note: add '+f64' to the target if the device has it, or compute in f32",
              what, r->target->name);
}

static vir_values take_apart(const vir_retyper *r, vir_value *whole) {
  if (!vir_is_const(whole))
    refuse(r, whole, r->func->params.items[whole->imm].info.name);
  return vir_repeat(r->b, vir_const(r->b, part_type(r, whole->type), whole->imm), 1);
}

static vir_value *move_bits(vir_retyper *r, const vir_value *inst) {
  vir_value copy = vir_with_parts(r, inst);
  const vir_type *element = vir_elements_used_by(inst);
  if (element) {
    copy.args.items[0] = vir_buffer_as(r, inst, part_type(r, element));
    return vir_emit(r->b, copy);
  }
  switch (inst->op) {
  case VIR_OP_BITCAST: return vir_bitcast(r->b, vir_arg(&copy, 0), vir_lane_type(copy.type));
  case VIR_OP_SELECT:
  case VIR_OP_LOW_WORD:
  case VIR_OP_HIGH_WORD:
  case VIR_OP_JOIN_WORDS:
  case VIR_OP_VECTOR:
  case VIR_OP_SPLAT:
  case VIR_OP_EXTRACT:
  case VIR_OP_INSERT:
  case VIR_OP_SHUFFLE: return vir_emit(r->b, copy);
  default: refuse(r, inst, vir_ops[inst->op].name);
  }
}

static vir_values rewrite(vir_retyper *r, const vir_value *inst) { return vir_repeat(r->b, move_bits(r, inst), 1); }

const vir_retype_step vir_hold_f64_as_bits = {part_type, rewrite, take_apart};
