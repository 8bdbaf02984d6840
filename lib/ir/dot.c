/* The rules are those of SPV_KHR_integer_dot_product and SPV_VALVE_mixed_float_dot_product, in spirv-val's order. */
#include "ir/dot.h"

#include "ir/dot-support.h"

bool vir_dot_is_signed(vir_op op, uint32_t operand) {
  bool is_mixed = op == VIR_OP_SUDOT || op == VIR_OP_SUDOT_ACC_SAT;
  return op == VIR_OP_SDOT || op == VIR_OP_SDOT_ACC_SAT || (is_mixed && operand == 0);
}

vir_value *vir_packed_dot(vir_builder *b, vir_value *x, bool x_is_signed, vir_value *y, bool y_is_signed) {
  if (x_is_signed == y_is_signed)
    return vir_build_typed(b, x_is_signed ? VIR_OP_SDOT : VIR_OP_UDOT, &vir_u32, VIR_VALUES(x, y));
  return vir_build_typed(b, VIR_OP_SUDOT, &vir_u32, x_is_signed ? VIR_VALUES(x, y) : VIR_VALUES(y, x));
}

typedef struct subject {
  const vir_func *func;
  const vir_value *dot;
  const vir_type *a, *b, *result;
  vir_dot_need reached; /* The last of the target's needs that ranks before the rule at hand. */
} subject;

/* check-dot never sees a dot that breaks a type rule, so a missing capability that ranks before it is told here. */
static _Noreturn void refuse(subject s, const char *rule, const char *fault) {
  const vir_module *module = s.func->module;
  const vir_target *target = module->dot_target;
  if (target && !vir_target_is_cpu(target) && !vir_meets_dot_needs(target, s.dot, s.reached))
    VIR_REFUSE(s.func, s.dot, "%s\nnote: it also %s", vir_explain_dot(module->context, target, s.dot), fault);
  VIR_REFUSE(s.func, s.dot, "'%s' %s [%s]", vir_ops[s.dot->op].name, fault, rule);
}

#define REFUSE(s, rule, ...) refuse(s, rule, vir_format(&(s).func->module->context->scratch, __VA_ARGS__))

static void need_result(subject s, const char *rule, bool holds, const char *wanted) {
  if (!holds)
    REFUSE(s, rule, "gives %s, not %s", wanted, s.result->name);
}

static void need_operands(subject s, const char *rule, bool holds, const char *wanted) {
  if (!holds)
    REFUSE(s, rule, "needs %s, but has %s and %s", wanted, s.a->name, s.b->name);
}

static void need_accumulator(subject s) {
  const vir_value *accumulator = vir_dot_accumulator(s.dot);
  if (accumulator && accumulator->type != s.result)
    REFUSE(s, "accumulator", "has an accumulator of %s, but its result is %s", accumulator->type->name, s.result->name);
}

static bool is_word(const vir_type *type) { return type->kind == VIR_TYPE_INT && type->bits == 32; }
static bool are_vectors(subject s) { return s.a->kind == VIR_TYPE_VECTOR && s.b->kind == VIR_TYPE_VECTOR; }

static void check_int_vectors(subject s) {
  need_operands(s, "not-vector", are_vectors(s), "two vectors, or two 32-bit integers");
  need_operands(s, "length", s.a->lanes == s.b->lanes, "vectors of one length");
  need_operands(s, "component-type", vir_is_int(s.a) && vir_is_int(s.b), "vectors of integers");
  need_operands(s, "component-width", s.a->element->bits == s.b->element->bits, "components of one width");
  need_result(s, "result-width", s.result->bits >= s.a->element->bits, "an integer as wide as a component, or wider");
}

static void check_component_signs(subject s) {
  if (!vir_dot_is_signed(s.dot->op, 0))
    need_operands(s, "operand-unsigned", !s.a->element->is_signed && !s.b->element->is_signed, "unsigned components");
  if (!vir_dot_is_signed(s.dot->op, 1))
    need_operands(s, "operand-unsigned", !s.b->element->is_signed, "unsigned components in operand 2");
}

static void check_int_dot(subject s) {
  bool is_signed = vir_dot_is_signed(s.dot->op, 0);
  need_result(s, "result-type", s.result->kind == VIR_TYPE_INT, "an integer scalar");
  need_accumulator(s);
  need_result(s, "result-unsigned", is_signed || !s.result->is_signed, "an unsigned integer");
  need_operands(s, "scalar-vector-mix", is_word(s.a) == is_word(s.b), "both operands packed in 32 bits, or neither");
  if (!is_word(s.a))
    check_int_vectors(s);
  s.reached = VIR_DOT_NEEDS_OPERANDS;
  if (is_word(s.a))
    need_result(s, "result-width", s.result->bits >= 8, "an integer of 8 bits or more");
  else
    check_component_signs(s);
  if (is_signed == vir_dot_is_signed(s.dot->op, 1))
    need_operands(s, "same-type", s.a == s.b, "operands of one type");
}

static bool holds_f8(const vir_type *type) { return type->element == &vir_f8e4m3 || type->element == &vir_f8e5m2; }

static void check_float_dot(subject s) {
  if (s.dot->op != VIR_OP_FDOT2_ACC16)
    need_result(s, "result-type", s.result == &vir_f32, "f32");
  need_operands(s, "not-vector", are_vectors(s), "two vectors");
  if (s.dot->op == VIR_OP_FDOT4_ACC32) {
    need_operands(s, "length", s.a->lanes == 4 && s.b->lanes == 4, "vectors of 4 components");
    need_operands(s, "component-type", holds_f8(s.a) && holds_f8(s.b), "components of f8e4m3 or f8e5m2");
  } else {
    need_operands(s, "length", s.a->lanes == 2 && s.b->lanes == 2, "vectors of 2 components");
    need_operands(s, "component-type", vir_is_half(s.a->element) && vir_is_half(s.b->element),
                  "components of f16 or bf16");
    need_operands(s, "encoding", s.a == s.b, "f16 in both operands, or bf16 in both");
  }
  s.reached = VIR_DOT_NEEDS_OPERANDS;
  if (s.dot->op == VIR_OP_FDOT2_ACC16) {
    need_result(s, "result-type", vir_is_half(s.result), "f16 or bf16");
    need_result(s, "result-encoding", s.result == s.a->element, "the type of its components");
  }
  need_accumulator(s);
}

const vir_type *vir_dot_type(const vir_func *func, const vir_value *dot) {
  subject s = {func, dot, vir_arg(dot, 0)->type, vir_arg(dot, 1)->type, dot->type, VIR_DOT_NEEDS_OP};
  (vir_is_int_dot(dot->op) ? check_int_dot : check_float_dot)(s);
  return dot->type;
}
