#include "interp/dot.h"

#include "interp/scalar.h"

static uint64_t extended(uint64_t bits, uint32_t width, bool is_signed) {
  uint64_t sign = is_signed ? UINT64_C(1) << (width - 1) : 0;
  return ((bits & UINT64_MAX >> (64 - width)) ^ sign) - sign;
}

static uint64_t int_component(const vir_frame *f, const vir_value *dot, uint32_t lane, uint32_t operand, uint32_t k) {
  const vir_value *x = vir_arg(dot, operand);
  uint64_t bits = vir_dot_is_packed(dot) ? vir_scalar(f, x, lane) >> 8 * k : vir_element(f, x, lane, k);
  return extended(bits, vir_dot_component_bits(dot), vir_dot_is_signed(dot->op, operand));
}

static uint64_t int_dot(const vir_frame *f, const vir_value *dot, uint32_t lane) {
  uint64_t sum = 0;
  for (uint32_t k = 0; k < vir_dot_length(dot); k++)
    sum += int_component(f, dot, lane, 0, k) * int_component(f, dot, lane, 1, k);
  sum &= vir_lane_mask(dot->type);
  const vir_value *accumulator = vir_dot_accumulator(dot);
  if (!accumulator)
    return sum;
  const vir_type *type = vir_int_type(dot->type->bits, vir_dot_is_signed(dot->op, 0));
  return vir_eval_lane(VIR_OP_ADD_SAT, type, type, (uint64_t[]){vir_scalar(f, accumulator, lane), sum}, 0);
}

static uint64_t converted(const vir_frame *f, const vir_type *from, const vir_type *to, uint64_t bits) {
  return from == to ? bits : vir_eval_lane(VIR_OP_CONVERT, from, to, &bits, f->machine->entry->float_mode);
}

static uint64_t float_component(const vir_frame *f, const vir_value *x, uint32_t lane, uint32_t k) {
  return converted(f, x->type, &vir_f32, vir_element(f, x, lane, k));
}

static uint64_t in_f32(const vir_frame *f, vir_op op, uint64_t a, uint64_t b) {
  return vir_eval_lane(op, &vir_f32, &vir_f32, (uint64_t[]){a, b}, f->machine->entry->float_mode);
}

static uint64_t float_dot(const vir_frame *f, const vir_value *dot, uint32_t lane) {
  uint64_t sum = 0;
  for (uint32_t k = 0; k < vir_dot_length(dot); k++) {
    uint64_t product = in_f32(f, VIR_OP_MUL, float_component(f, vir_arg(dot, 0), lane, k),
                              float_component(f, vir_arg(dot, 1), lane, k));
    sum = k ? in_f32(f, VIR_OP_ADD, sum, product) : product;
  }
  sum = in_f32(f, VIR_OP_ADD, sum, float_component(f, vir_dot_accumulator(dot), lane, 0));
  return converted(f, &vir_f32, dot->type, sum);
}

uint64_t vir_eval_dot(const vir_frame *f, const vir_value *dot, uint32_t lane) {
  return vir_is_int_dot(dot->op) ? int_dot(f, dot, lane) : float_dot(f, dot, lane);
}

/* The madd ops */

/* Of the components of `width` bits, between bits `first` and `end` of the words in `args`. */
static int64_t sum_of_products(const uint64_t *args, uint32_t width, bool a_is_signed, bool b_is_signed, uint32_t first,
                               uint32_t end) {
  uint64_t sum = 0;
  for (uint32_t at = first; at < end; at += width)
    sum += extended(args[0] >> at, width, a_is_signed) * extended(args[1] >> at, width, b_is_signed);
  return (int64_t)sum;
}

static uint32_t clamped_pair(const uint64_t *args, uint32_t first) {
  int64_t sum = sum_of_products(args, 8, false, true, first, first + 16);
  return (uint32_t)(uint16_t)VIR_MAX(VIR_MIN(sum, INT16_MAX), INT16_MIN) << first;
}

static uint64_t bf16_fma(uint64_t a, uint64_t b, uint64_t c) {
  return vir_eval_lane(VIR_OP_FMA, &vir_f32, &vir_f32, (uint64_t[]){a << 16, b << 16, c}, VIR_FLOAT_FLUSH);
}

static uint32_t look_up_bytes(const uint64_t *args) {
  uint32_t bytes = 0;
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    uint64_t index = args[0] >> shift & 15;
    bytes |= (uint32_t)(args[1 + index / 8] >> index % 8 * 8 & UINT8_MAX) << shift;
  }
  return bytes;
}

uint32_t vir_eval_madd(vir_op op, const uint64_t *args) {
  switch (op) {
  case VIR_OP_MADD4_SS: return (uint32_t)args[2] + (uint32_t)sum_of_products(args, 8, true, true, 0, 32);
  case VIR_OP_MADD4_UU: return (uint32_t)args[2] + (uint32_t)sum_of_products(args, 8, false, false, 0, 32);
  case VIR_OP_MADD4_US: return (uint32_t)args[2] + (uint32_t)sum_of_products(args, 8, false, true, 0, 32);
  case VIR_OP_MADD2_SS: return (uint32_t)args[2] + (uint32_t)sum_of_products(args, 16, true, true, 0, 32);
  case VIR_OP_MADD4_US_SAT: {
    uint64_t addends[] = {args[2], (uint32_t)sum_of_products(args, 8, false, true, 0, 32)};
    return (uint32_t)vir_eval_lane(VIR_OP_ADD_SAT, &vir_i32, &vir_i32, addends, 0);
  }
  case VIR_OP_ADD_HALVES: return (uint16_t)(args[0] + args[1]) | (uint32_t)((args[0] >> 16) + (args[1] >> 16)) << 16;
  case VIR_OP_LOOKUP_BYTES: return look_up_bytes(args);
  case VIR_OP_MADD2_BF16:
    return (uint32_t)bf16_fma(args[0] & UINT16_MAX, args[1] & UINT16_MAX,
                              bf16_fma(args[0] >> 16, args[1] >> 16, args[2]));
  default: return clamped_pair(args, 0) | clamped_pair(args, 16);
  }
}
