#include "interp/scales.h"

#include "interp/scalar.h"

static uint64_t in_f32(unsigned mode, vir_op op, uint64_t a, uint64_t b) {
  return vir_eval_lane(op, &vir_f32, &vir_f32, (uint64_t[]){a, b}, mode);
}

static uint64_t dequantize(unsigned mode, const vir_type *type, uint64_t code, uint64_t scale, uint64_t zero_point) {
  uint64_t number = vir_eval_lane(VIR_OP_CONVERT, type, &vir_f32, &code, mode);
  return in_f32(mode, VIR_OP_MUL, in_f32(mode, VIR_OP_SUB, number, zero_point), scale);
}

static uint64_t quantize(unsigned mode, const vir_type *type, uint64_t x, uint64_t scale, uint64_t zero_point) {
  uint64_t steps = in_f32(mode, VIR_OP_EQ, scale, 0) ? 0 : in_f32(mode, VIR_OP_DIV, x, scale);
  if (vir_is_int(type)) {
    uint64_t whole = in_f32(mode, VIR_OP_FLOOR, zero_point, 0);
    steps = in_f32(mode, VIR_OP_ADD, steps, in_f32(mode, VIR_OP_SUB, zero_point, whole));
    steps = in_f32(mode, VIR_OP_ADD, in_f32(mode, VIR_OP_ROUND_EVEN, steps, 0), whole);
  } else if (in_f32(mode, VIR_OP_NE, zero_point, 0)) { /* Adding 0 would lose the sign of a zero. */
    steps = in_f32(mode, VIR_OP_ADD, steps, zero_point);
  }
  return vir_eval_lane(VIR_OP_CONVERT_SAT, &vir_f32, type, &steps, mode);
}

uint64_t vir_eval_scaling(const vir_frame *f, const vir_value *inst, uint32_t lane) {
  unsigned mode = f->machine->entry->float_mode;
  uint64_t x = vir_scalar(f, vir_arg(inst, 0), lane);
  uint64_t scale = vir_scalar(f, vir_arg(inst, 1), lane);
  uint64_t zero_point = vir_scalar(f, vir_arg(inst, 2), lane);
  if (inst->op == VIR_OP_QUANTIZE)
    return quantize(mode, inst->type, x, scale, zero_point);
  return dequantize(mode, vir_arg(inst, 0)->type, x, scale, zero_point);
}
