#include "ir/typing.h"

#include "ir/coop.h"
#include "ir/dot.h"
#include "ir/quant.h"
#include "ir/rule.h"
#include "ir/shape.h"

#include <inttypes.h>

/* A real may stand for a shaped value, and either for an unknown one, until infer-shapes has run. */
static const vir_type *need_open_type(subject s, uint32_t index, const vir_type *type) {
  const vir_type *found = operand(s, index);
  bool is_open = !s.func->knows_shapes && (vir_may_be_shaped(type) || vir_may_be_shaped(found)) && vir_is_value(type) &&
                 vir_is_value(found);
  return need(s, index, is_open, type->name);
}

static inline const vir_type *need_type(subject s, uint32_t index, const vir_type *type) {
  return operand(s, index) == type ? type : need_open_type(s, index, type);
}

static const vir_type *need_result(subject s, bool holds, const char *wanted) {
  if (!holds)
    REFUSE(s, "gives %s, not %s", wanted, s.inst->type->name);
  return s.inst->type;
}

static inline void need_count(subject s, uint32_t count) {
  if (s.inst->args.count != count)
    REFUSE(s, "takes %u operand%s, but has %u", count, count == 1 ? "" : "s", s.inst->args.count);
}

static bool is_primitive(const vir_type *type) { return vir_is_bool(type) || vir_is_number(type); }
bool vir_is_data(const vir_type *type) { return is_primitive(type) || type->kind == VIR_TYPE_QUANTIZED; }
static bool is_integer(const vir_type *type) { return vir_is_arithmetic(type) && vir_is_int(type); }
static bool is_vector(const vir_type *type) { return type->kind == VIR_TYPE_VECTOR; }

bool vir_is_storable(const vir_type *type) {
  if (is_vector(type))
    return type->element->bits >= 8;
  return type->kind == VIR_TYPE_OPAQUE || type->format || type->members || (vir_is_data(type) && !vir_is_bool(type));
}

static const vir_type *with_lanes(subject s, const vir_type *element, const vir_type *like) {
  return vir_vector_type(context_of(s), element, like->lanes);
}

static const vir_type *need_data(subject s, uint32_t index) {
  return need(s, index, vir_is_value(operand(s, index)), "a value");
}
static const vir_type *need_vector(subject s, uint32_t index) {
  return need(s, index, is_vector(operand(s, index)), "a vector");
}
static const vir_type *need_scalar(subject s, uint32_t index) {
  return need(s, index, is_primitive(operand(s, index)) && !is_vector(operand(s, index)), "a scalar");
}
static const vir_type *need_buffer(subject s, uint32_t index) {
  return need(s, index, operand(s, index)->kind == VIR_TYPE_BUFFER, "a buffer")->element;
}

/* Whether `type` is in the class that a lanewise rule takes, whose name goes to *wanted. */
static inline bool in_class(vir_rule rule, const vir_type *type, const char **wanted) {
  switch (rule) {
  case VIR_RULE_INT: *wanted = "an integer"; return vir_is_int(type);
  case VIR_RULE_WORDS: *wanted = "u32"; return vir_lane_type(type) == &vir_u32;
  case VIR_RULE_BITS: *wanted = "a bool or an integer"; return vir_is_int(type) || vir_is_bool(type);
  case VIR_RULE_FLOAT: *wanted = "a float"; return vir_is_float(type);
  case VIR_RULE_EQUALITY: *wanted = "a bool or a number"; return is_primitive(type);
  default: *wanted = "a number"; return vir_is_number(type);
  }
}

static inline const vir_type *same_operands(subject s, vir_rule rule) {
  const char *wanted = NULL;
  bool holds = in_class(rule, operand(s, 0), &wanted);
  const vir_type *type = need(s, 0, holds, wanted);
  for (uint32_t i = 1; i < s.inst->args.count; i++)
    need_type(s, i, type);
  return type;
}

/* Checks that the op's `combine` suits `type`, which it returns. */
static const vir_type *combined(subject s, const vir_type *type) {
  vir_op op = s.inst->combine;
  bool is_product = op == VIR_OP_MUL && s.inst->op != VIR_OP_ATOMIC;
  if (op != VIR_OP_ADD && op != VIR_OP_MIN && op != VIR_OP_MAX && op != VIR_OP_AND && op != VIR_OP_OR &&
      op != VIR_OP_XOR && !is_product)
    REFUSE(s, "combines with add, %smin, max, and, or or xor", s.inst->op == VIR_OP_ATOMIC ? "" : "mul, ");
  const char *wanted = NULL;
  if (!in_class(vir_ops[op].rule, type, &wanted))
    REFUSE(s, "needs %s to combine with %s, but has %s", wanted, vir_ops[op].name, type->name);
  if (vir_is_small(type))
    REFUSE(s, "cannot combine %s\nnote: convert it to a type of 32 bits", type->name);
  return type;
}

static const vir_type *select_type(subject s) {
  const vir_type *type = need_data(s, 1);
  if (operand(s, 0) != &vir_bool)
    need_type(s, 0, with_lanes(s, &vir_bool, type));
  return need_type(s, 2, type);
}

static const vir_type *convert_type(subject s) {
  const vir_type *from = operand(s, 0);
  const vir_type *to = s.inst->type;
  if (from->lanes != to->lanes || !is_primitive(from) || !is_primitive(to))
    REFUSE(s, "has no way from %s to %s\nnote: it takes and gives numbers or bools, and keeps the lanes", from->name,
           to->name);
  return to;
}

static const vir_type *bitcast_type(subject s) {
  const vir_type *from = need_data(s, 0);
  const vir_type *to = s.inst->type;
  if (!vir_is_data(to) || from->lanes != to->lanes || from->bits != to->bits)
    REFUSE(s, "keeps the lanes and their width, which differ between %s and %s", from->name, to->name);
  return to;
}

static bool has_two_words(const vir_type *type) { return vir_is_arithmetic(type) && vir_lane_type(type)->bits == 64; }

static const vir_type *join_type(subject s) {
  const vir_type *type = need_result(s, has_two_words(s.inst->type), "u64, i64 or f64");
  need_type(s, 1, need_type(s, 0, with_lanes(s, &vir_u32, type)));
  return type;
}

static bool is_code(const vir_type *type) { return vir_is_number(type) && !is_vector(type); }

static const vir_type *scaling_type(subject s) {
  need_type(s, 1, &vir_f32);
  need_type(s, 2, &vir_f32);
  if (s.inst->op == VIR_OP_DEQUANTIZE) {
    need(s, 0, is_code(operand(s, 0)), "a scalar number");
    return &vir_f32;
  }
  need_type(s, 0, &vir_f32);
  return need_result(s, is_code(s.inst->type), "a scalar number");
}

static const vir_type *vector_type(subject s) {
  uint32_t lanes = s.inst->args.count;
  if (lanes < 2 || lanes > VIR_MAX_LANES)
    REFUSE(s, "takes 2 to %d operands, but has %u", VIR_MAX_LANES, lanes);
  const vir_type *element = need_scalar(s, 0);
  for (uint32_t i = 1; i < lanes; i++)
    need_type(s, i, element);
  return vir_vector_type(context_of(s), element, lanes);
}

static const vir_type *need_buffer_result(subject s) {
  const vir_type *type = s.inst->type;
  return need_result(s, type->kind == VIR_TYPE_BUFFER && vir_is_storable(type->element), "a buffer of numbers");
}

static const vir_type *new_buffer_type(subject s) {
  need_type(s, 0, &vir_u32);
  if (s.inst->op == VIR_OP_SHARED && !vir_is_const(vir_arg(s.inst, 0)))
    REFUSE(s, "needs %s as its number of elements", "a literal");
  return need_buffer_result(s);
}

static void need_writable(subject s, uint32_t index) {
  const vir_value *root = vir_buffer_root(vir_arg(s.inst, index));
  if (root->op == VIR_OP_PARAM && s.func->params.items[root->imm].info.role == VIR_ROLE_IN)
    REFUSE(s, "writes to '%s', which is an 'in' buffer\nnote: declare it 'inout'", root->name);
}

static const vir_type *member_type(subject s) {
  const vir_type *bit_struct = need_buffer(s, 0);
  need(s, 0, bit_struct->kind == VIR_TYPE_BIT_STRUCT, "a buffer of bit structs");
  need_type(s, 1, &vir_u32);
  const vir_value *index = vir_arg(s.inst, 1);
  if (!vir_is_const(index) || index->imm >= bit_struct->member_count)
    REFUSE(s, "needs a literal from 0 to %u, for the members of %s", bit_struct->member_count - 1, bit_struct->name);
  uint64_t users = bit_struct->members[index->imm].users;
  if (users)
    REFUSE(s, "%" PRIu64 " is an exponent\nnote: the digits of its float are member %d", index->imm,
           __builtin_ctzll(users));
  vir_context *context = context_of(s);
  return vir_buffer_type(context, vir_member_type(context, bit_struct, (uint32_t)index->imm));
}

/* Returns the type of the value that is read or written. */
static const vir_type *access(subject s, const vir_type *index_type) {
  const vir_type *element = vir_accessed_type(need_buffer(s, 0));
  if (element->kind == VIR_TYPE_BIT_STRUCT)
    REFUSE(s, "cannot reach a whole bit struct\nnote: take a 'member' of the buffer, or a 'view' of it as %s[]",
           element->element->name);
  need(s, 0, vir_is_data(element), "a buffer of numbers");
  need_type(s, 1, index_type);
  if (vir_op_is(s.inst->op, VIR_WRITES))
    need_writable(s, 0);
  return element;
}

static const vir_type *atomic_type(subject s) {
  const vir_type *element = access(s, &vir_u32);
  bool is_quant = vir_is_packed(need_buffer(s, 0));
  if (is_quant && (s.inst->op != VIR_OP_ATOMIC || s.inst->combine != VIR_OP_ADD))
    REFUSE(s, "cannot work on a quant type\nnote: their only atomic is %s", "atomic.add");
  need(s, 0, is_quant || (is_integer(element) && !is_vector(element)), "a buffer of integers of 8 bits or more");
  for (uint32_t i = 2; i < s.inst->args.count; i++)
    need_type(s, i, element);
  return s.inst->op == VIR_OP_ATOMIC ? combined(s, element) : element;
}

static const vir_type *vector_access(subject s) {
  const vir_type *mask = need(s, 2, is_vector(operand(s, 2)) && vir_is_bool(operand(s, 2)), "a vector of bools");
  bool contiguous = s.inst->op == VIR_OP_VLOAD || s.inst->op == VIR_OP_VSTORE;
  const vir_type *element = access(s, contiguous ? &vir_u32 : with_lanes(s, &vir_u32, mask));
  need(s, 0, is_primitive(need_buffer(s, 0)) && !is_vector(element) && element->bits >= 8,
       "a buffer of scalars of 8 bits or more");
  if (s.inst->op == VIR_OP_GATHER_QUAD) {
    const vir_value *column = vir_arg(s.inst, 3);
    need(s, 0, element->bits == 32, "a buffer of 32-bit scalars");
    need(s, 2, mask->lanes >= 4 && !(mask->lanes & (mask->lanes - 1)), "of 4, 8, 16 or more bools");
    need(s, 3, vir_is_const(column) && column->type == &vir_u32 && column->imm < 4, "a literal from 0 to 3");
  }
  return with_lanes(s, element, mask);
}

static void need_carried(subject s, uint32_t index, const vir_value *owner) {
  if (!owner || owner->op != VIR_OP_FOR || !vir_is_coop(operand(s, index)))
    need_data(s, index);
}

/* The first `controls` operands steer the loop; the others are carried. */
static void loop_operands(subject s, uint32_t controls, const vir_type *control_type) {
  if (s.inst->args.count < controls)
    need_count(s, controls);
  for (uint32_t i = 0; i < controls; i++)
    need_type(s, i, control_type);
  for (uint32_t i = controls; i < s.inst->args.count; i++)
    need_carried(s, i, s.inst);
  if (s.inst->op != VIR_OP_WHILE && (s.inst->imm == 0 || s.inst->imm > UINT32_MAX))
    REFUSE(s, "has step %" PRIu64 "; it must be a u32 of at least 1", s.inst->imm);
}

static void need_like(subject s, uint32_t skipped, vir_values like) {
  need_count(s, skipped + like.count);
  for (uint32_t i = 0; i < like.count; i++)
    need_type(s, skipped + i, like.items[i]->type);
}

static void yield_operands(subject s) {
  const vir_value *owner = s.inst->parent->owner;
  for (uint32_t i = 0; i < s.inst->args.count; i++)
    need_carried(s, i, owner);
  if (!owner) {
    if (!vir_has_results(s.func))
      need_count(s, 0);
  } else if (owner->op == VIR_OP_WHILE) {
    need_like(s, 0, owner->args);
  } else if (owner->op != VIR_OP_IF) {
    need_like(s, 0, vir_loop_inits(owner));
  } else if (s.inst->parent == owner->regions[1]) {
    vir_values first = owner->regions[0]->last->args;
    if (first.count != s.inst->args.count)
      VIR_REFUSE(s.func, s.inst,
                 "the arms of an 'if' must yield alike, but the first yields %u and the second %u values", first.count,
                 s.inst->args.count);
    need_like(s, 0, first);
  }
}

static void call_operands(subject s) {
  const vir_func *callee = s.inst->callee;
  bool is_launch = s.inst->op == VIR_OP_LAUNCH;
  bool is_kernel = callee->kind == VIR_KERNEL || callee->kind == VIR_TASK;
  if (is_launch ? !is_kernel : callee->kind != VIR_FUNC)
    REFUSE(s, "needs a %s, but '%s' is a %s", is_launch ? "kernel" : "func", callee->name,
           vir_func_kind_name(callee->kind));
  if (!callee->body || callee == s.func)
    REFUSE(s, "of '%s' is recursive, and every func must be inlined", callee->name);

  vir_values params = callee->body->region->params;
  if (!is_launch || s.inst->args.count != params.count + 3)
    need_count(s, params.count);
  for (uint32_t i = 0; i < s.inst->args.count; i++) {
    need_type(s, i, i < params.count ? params.items[i]->type : &vir_u32);
    if (i < params.count && callee->params.items[i].info.role >= VIR_ROLE_OUT)
      need_writable(s, i);
  }
}

static const vir_type *lookup_type(subject s) {
  const vir_type *type = need(s, 0, vir_lane_type(operand(s, 0)) == &vir_u32, "u32");
  for (uint32_t i = 1; i < 3; i++)
    need(s, i, vir_is_const(vir_arg(s.inst, i)) && operand(s, i) == with_lanes(s, &vir_u64, type), "a u64 literal");
  return type;
}

/* For an op whose operands from `first` on are u32. */
static const vir_type *f32_from_counts(subject s, uint32_t first) {
  for (uint32_t i = first; i < s.inst->args.count; i++)
    need_type(s, i, &vir_u32);
  return &vir_f32;
}

static const vir_type *apply_rule(subject s) {
  const vir_type *given = s.inst->type;
  vir_rule rule = vir_ops[s.inst->op].rule;
  switch (rule) {
  case VIR_RULE_GIVEN: return need_result(s, given == &vir_void || vir_is_data(given), "a value");
  case VIR_RULE_NUMBER:
  case VIR_RULE_INT:
  case VIR_RULE_BITS:
  case VIR_RULE_FLOAT: return same_operands(s, rule);
  case VIR_RULE_WORDS: return s.inst->op == VIR_OP_LOOKUP_BYTES ? lookup_type(s) : same_operands(s, rule);
  case VIR_RULE_DECODE:
    need(s, 0, need_buffer(s, 0)->kind == VIR_TYPE_FORMAT, "a buffer of a block format");
    return f32_from_counts(s, 1);
  case VIR_RULE_MATMUL:
    need(s, 0, need_buffer(s, 0)->kind == VIR_TYPE_REPACKED, "a buffer of repacked<FORMAT>");
    need(s, 1, need_buffer(s, 1) == &vir_f32, "f32[]");
    return f32_from_counts(s, 2);
  case VIR_RULE_EQUALITY:
  case VIR_RULE_ORDER: return with_lanes(s, &vir_bool, same_operands(s, rule));
  case VIR_RULE_SELECT: return select_type(s);
  case VIR_RULE_CONVERT: return convert_type(s);
  case VIR_RULE_BITCAST: return bitcast_type(s);
  case VIR_RULE_TO_I32:
    return with_lanes(
        s, &vir_i32, need(s, 0, vir_is_float(operand(s, 0)) && vir_lane_type(operand(s, 0))->bits >= 32, "f32 or f64"));
  case VIR_RULE_SPLIT: return with_lanes(s, &vir_u32, need(s, 0, has_two_words(operand(s, 0)), "u64, i64 or f64"));
  case VIR_RULE_JOIN: return join_type(s);
  case VIR_RULE_SCALING: return scaling_type(s);
  case VIR_RULE_VECTOR: return vector_type(s);
  case VIR_RULE_SPLAT: need_type(s, 0, need_result(s, is_vector(given), "a vector")->element); return given;
  case VIR_RULE_IOTA: return need_result(s, is_vector(given) && is_integer(given), "a vector of integers");
  case VIR_RULE_EXTRACT: need_type(s, 1, &vir_u32); return need_vector(s, 0)->element;
  case VIR_RULE_INSERT:
    need_type(s, 1, &vir_u32);
    need_type(s, 2, need_vector(s, 0)->element);
    return operand(s, 0);
  case VIR_RULE_PERMUTE: need_type(s, 1, with_lanes(s, &vir_u32, need_vector(s, 0))); return operand(s, 0);
  case VIR_RULE_REDUCE: return combined(s, need_vector(s, 0)->element);
  case VIR_RULE_MASK_BITS:
    need(s, 0, vir_is_bool(need_vector(s, 0)) && operand(s, 0)->lanes <= 64, "up to 64 bools");
    return &vir_u64;
  case VIR_RULE_INT_DOT:
  case VIR_RULE_FLOAT_DOT: return vir_dot_type(s.func, s.inst);
  case VIR_RULE_LEN: need_buffer(s, 0); return &vir_u32;
  case VIR_RULE_VIEW: need_buffer(s, 0); return need_buffer_result(s);
  case VIR_RULE_PADDED: need_buffer(s, 0); return vir_buffer_type(context_of(s), &vir_u32);
  case VIR_RULE_MEMBER: return member_type(s);
  case VIR_RULE_NEW: return new_buffer_type(s);
  case VIR_RULE_LOAD: return access(s, &vir_u32);
  case VIR_RULE_STORE: need_type(s, 2, access(s, &vir_u32)); break;
  case VIR_RULE_ATOMIC: return atomic_type(s);
  case VIR_RULE_PREFETCH:
    need_buffer(s, 0);
    need_type(s, 1, &vir_u32);
    break;
  case VIR_RULE_VLOAD: return vector_access(s);
  case VIR_RULE_VSTORE: need_type(s, 3, vector_access(s)); break;
  case VIR_RULE_INDEX: return &vir_u32;
  case VIR_RULE_NOTHING: break;
  case VIR_RULE_GROUP_ANY: return need_type(s, 0, &vir_bool);
  case VIR_RULE_BALLOT: need_type(s, 0, &vir_bool); return &vir_u32;
  case VIR_RULE_SHUFFLE: need_type(s, 1, &vir_u32); return need_scalar(s, 0);
  case VIR_RULE_COMBINED: return combined(s, need_scalar(s, 0));
  case VIR_RULE_IF: need_type(s, 0, &vir_bool); break;
  case VIR_RULE_FOR: loop_operands(s, 2, &vir_u32); break;
  case VIR_RULE_WHILE: loop_operands(s, 1, &vir_bool); break;
  case VIR_RULE_YIELD: yield_operands(s); break;
  case VIR_RULE_TRAP: need_type(s, 0, &vir_u32); break;
  case VIR_RULE_CALL: call_operands(s); break;
  case VIR_RULE_COOP: return vir_coop_rule(s.func, s.inst);
  case VIR_RULE_SHAPE: return vir_shape_rule(s.func, s.inst);
  }
  return &vir_void;
}

/* Whether the op does no more than compute a value from others. */
static bool only_computes(const vir_value *inst) {
  vir_rule rule = vir_ops[inst->op].rule;
  return vir_op_is(inst->op, VIR_PURE | VIR_SUBGROUP) && rule != VIR_RULE_LEN && rule != VIR_RULE_VIEW &&
         rule != VIR_RULE_PADDED && rule != VIR_RULE_MEMBER && rule != VIR_RULE_COOP;
}

/* What an op that waits for infer-shapes gives. */
static const vir_type *provisional_type(subject s) {
  vir_rule rule = vir_ops[s.inst->op].rule;
  if (vir_op_is(s.inst->op, VIR_TYPED))
    return need_result(s, vir_is_value(s.inst->type), "a value");
  if (rule == VIR_RULE_EQUALITY || rule == VIR_RULE_ORDER)
    return &vir_bool;
  if (s.inst->op == VIR_OP_EVENT_ID)
    return &vir_u32;
  if (s.inst->op == VIR_OP_STORE_PARTS)
    return &vir_void;
  return s.inst->declared ? s.inst->declared : &vir_unknown;
}

static const vir_type *shaped_type(subject s) {
  if (s.inst->op == VIR_OP_LOAD_PARTS || s.inst->op == VIR_OP_STORE_PARTS)
    need_buffer(s, 0);
  if (s.inst->op == VIR_OP_STORE_PARTS)
    need_writable(s, 0);
  if (!s.func->knows_shapes)
    return provisional_type(s);
  return s.inst->op == VIR_OP_SELECT ? select_type(s) : vir_shape_rule(s.func, s.inst);
}

const vir_type *vir_infer_type(const vir_func *func, const vir_value *inst) {
  subject s = {func, inst};
  if (vir_ops[inst->op].operands != VIR_ANY_OPERANDS)
    need_count(s, (uint32_t)vir_ops[inst->op].operands);
  if (vir_op_is(inst->op, VIR_TYPED) && !inst->type)
    REFUSE(s, "needs %s", "a result type");
  if (vir_op_is(inst->op, VIR_AXIS) && inst->imm > 2)
    REFUSE(s, "has axis %" PRIu64 "; it must be x, y or z", inst->imm);
  bool is_shaped = vir_op_is(inst->op, VIR_SHAPED) || (vir_touches_shapes(inst) && only_computes(inst));
  return is_shaped ? shaped_type(s) : apply_rule(s);
}
