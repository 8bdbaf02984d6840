#include "analysis/interval.h"

vir_range vir_join_ranges(vir_range a, vir_range b) {
  return (vir_range){VIR_MIN(a.lo, b.lo), VIR_MAX(a.hi, b.hi), VIR_MIN(a.zeros, b.zeros)};
}

vir_range vir_meet_ranges(vir_range a, vir_range b) {
  uint64_t low = vir_low_bits(VIR_MAX(a.zeros, b.zeros));
  uint64_t lo = VIR_MAX(a.lo, b.lo);
  uint64_t hi = VIR_MIN(a.hi, b.hi) & ~low;
  if (lo > hi)
    return a;
  lo = (lo + low) & ~low;
  return lo == hi ? vir_exact_range(lo) : (vir_range){lo, hi, VIR_MAX(a.zeros, b.zeros)};
}

/* A sum or a difference is still one interval if both of its ends wrap, or neither. */
static vir_range add_range(vir_range a, vir_range b, uint64_t ones) {
  bool alike = (a.lo > ones - b.lo) == (a.hi > ones - b.hi);
  unsigned zeros = VIR_MIN(a.zeros, b.zeros);
  return alike ? (vir_range){(a.lo + b.lo) & ones, (a.hi + b.hi) & ones, zeros} : (vir_range){0, ones, zeros};
}

static vir_range sub_range(vir_range a, vir_range b, uint64_t ones) {
  bool alike = (a.lo < b.hi) == (a.hi < b.lo);
  unsigned zeros = VIR_MIN(a.zeros, b.zeros);
  return alike ? (vir_range){(a.lo - b.hi) & ones, (a.hi - b.lo) & ones, zeros} : (vir_range){0, ones, zeros};
}

static vir_range mul_range(vir_range a, vir_range b, uint64_t ones) {
  uint64_t hi = 0;
  bool wraps = __builtin_mul_overflow(a.hi, b.hi, &hi) || hi > ones;
  unsigned zeros = VIR_MIN(a.zeros + b.zeros, 64);
  return wraps ? (vir_range){0, ones, zeros} : (vir_range){a.lo * b.lo, hi, zeros};
}

static vir_range and_range(vir_range a, vir_range b) {
  bool both_exact = a.lo == a.hi && b.lo == b.hi;
  return both_exact ? vir_exact_range(a.lo & b.lo) : (vir_range){0, VIR_MIN(a.hi, b.hi), VIR_MAX(a.zeros, b.zeros)};
}

static vir_range truth(bool always, bool never) { return (vir_range){always, !never, 0}; }

static vir_range negation(vir_range a, uint64_t ones) { return (vir_range){ones - a.hi, ones - a.lo, 0}; }

static vir_range equality(vir_range a, vir_range b) {
  return truth(a.lo == a.hi && b.lo == b.hi && a.lo == b.lo, a.hi < b.lo || b.hi < a.lo);
}

static vir_range less(vir_range a, vir_range b) { return truth(a.hi < b.lo, a.lo >= b.hi); }

static vir_range convert_range(const vir_type *from, const vir_type *to, vir_range a) {
  if (vir_is_bool(to))
    return truth(a.lo > 0, a.hi == 0);
  bool fits = vir_is_natural(from, a) && a.hi <= vir_lane_mask(to);
  return fits ? a : (vir_range){0, vir_lane_mask(to), a.zeros};
}

/* The ops that read a signed operand differently, where none is negative. */
static vir_range natural_range(const vir_value *inst, vir_range a, vir_range b) {
  unsigned zeros = VIR_MIN(a.zeros, b.zeros);
  switch (inst->op) {
  case VIR_OP_MIN: return (vir_range){VIR_MIN(a.lo, b.lo), VIR_MIN(a.hi, b.hi), zeros};
  case VIR_OP_MAX: return (vir_range){VIR_MAX(a.lo, b.lo), VIR_MAX(a.hi, b.hi), zeros};
  case VIR_OP_REM: return (vir_range){0, VIR_MIN(a.hi, b.hi ? b.hi - 1 : 0), zeros};
  case VIR_OP_LT: return less(a, b);
  case VIR_OP_GT: return less(b, a);
  case VIR_OP_LE: return negation(less(b, a), 1);
  case VIR_OP_GE: return negation(less(a, b), 1);
  case VIR_OP_DIV: return b.lo ? (vir_range){a.lo / b.hi, a.hi / b.lo, 0} : vir_full_range(inst->type);
  case VIR_OP_SHR:
    if (b.hi >= vir_lane_type(inst->type)->bits)
      return (vir_range){0, a.hi, 0};
    return (vir_range){a.lo >> b.hi, a.hi >> b.lo, a.zeros > b.hi ? a.zeros - (unsigned)b.hi : 0};
  case VIR_OP_SUB_SAT:
    if (vir_lane_type(inst->type)->is_signed)
      return vir_full_range(inst->type);
    return (vir_range){a.lo - VIR_MIN(a.lo, b.hi), a.hi - VIR_MIN(a.hi, b.lo), zeros};
  default: return vir_full_range(inst->type);
  }
}

vir_range vir_lanewise_range(const vir_value *inst, const vir_range *args) {
  const vir_type *from = vir_arg(inst, 0)->type;
  uint64_t ones = vir_lane_mask(inst->type);
  uint64_t width = vir_lane_type(inst->type)->bits;
  vir_range a = args[0];
  vir_range b = args[inst->args.count > 1];
  switch (inst->op) {
  case VIR_OP_ADD: return add_range(a, b, ones);
  case VIR_OP_SUB: return sub_range(a, b, ones);
  case VIR_OP_MUL: return mul_range(a, b, ones);
  case VIR_OP_SHL:
    if (b.hi >= width)
      return (vir_range){0, ones, a.zeros};
    return mul_range(a, (vir_range){UINT64_C(1) << b.lo, UINT64_C(1) << b.hi, (unsigned)b.lo}, ones);
  case VIR_OP_AND: return and_range(a, b);
  case VIR_OP_OR: return (vir_range){VIR_MAX(a.lo, b.lo), vir_fill_down(a.hi | b.hi), VIR_MIN(a.zeros, b.zeros)};
  case VIR_OP_XOR: return (vir_range){0, vir_fill_down(a.hi | b.hi), VIR_MIN(a.zeros, b.zeros)};
  case VIR_OP_NOT: return negation(a, ones);
  case VIR_OP_POPCOUNT:
  case VIR_OP_CLZ:
  case VIR_OP_CTZ: return (vir_range){0, width, 0};
  case VIR_OP_EQ: return equality(a, b);
  case VIR_OP_NE: return negation(equality(a, b), 1);
  case VIR_OP_SELECT: return a.lo == a.hi ? args[a.lo ? 1 : 2] : vir_join_ranges(args[1], args[2]);
  case VIR_OP_CONVERT: return convert_range(from, inst->type, a);
  case VIR_OP_BITCAST: return a;
  default:
    return vir_is_natural(from, a) && vir_is_natural(from, b) ? natural_range(inst, a, b) : vir_full_range(inst->type);
  }
}

static uint32_t length_at(const vir_value *buffer, uint64_t root_size) {
  return vir_length_of(buffer->type->element, buffer->op == VIR_OP_PADDED ? vir_padded_size(root_size) : root_size);
}

vir_range vir_length_range(const vir_func *func, const vir_value *buffer) {
  const vir_value *root = vir_buffer_root(buffer);
  uint32_t count = 0;
  bool is_exact = false;
  if (root->op == VIR_OP_PARAM) {
    const vir_param_info *info = &func->params.items[root->imm].info;
    count = info->count;
    is_exact = count && info->role == VIR_ROLE_OUT;
  } else if (vir_is_const(vir_arg(root, 0))) {
    count = (uint32_t)vir_arg(root, 0)->imm;
    is_exact = true;
  }
  uint64_t size = vir_size_of(root->type->element, count);
  uint32_t least = length_at(buffer, VIR_MIN(size, VIR_MAX_BUFFER_SIZE));
  return is_exact ? vir_exact_range(least) : (vir_range){least, length_at(buffer, VIR_MAX_BUFFER_SIZE), 0};
}
