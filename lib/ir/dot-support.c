#include "ir/dot-support.h"

enum { CPU_BYTE_DOTS = VIR_CAP_PMADD | VIR_CAPS_VNNI | VIR_CAP_DOTPROD | VIR_CAP_I8MM };

/* Any of the capabilities meets it; with none, no target does. One without a rule is always met. */
typedef struct need {
  const char *rule;
  unsigned capabilities;
} need;

static bool is_met(const vir_target *target, need n) { return !n.rule || vir_target_has(target, n.capabilities); }

static const vir_type *component_type(const vir_value *dot) { return vir_lane_type(vir_arg(dot, 0)->type); }

static unsigned cpu_instructions(const vir_value *dot) {
  if (!vir_is_int_dot(dot->op))
    return component_type(dot) == &vir_bf16 ? VIR_CAP_AVX512_BF16 : 0;
  if (vir_dot_component_bits(dot) == 8)
    return CPU_BYTE_DOTS;
  bool is_pmaddwd = vir_dot_component_bits(dot) == 16 && vir_dot_is_signed(dot->op, 1) && dot->type->bits <= 32;
  return is_pmaddwd ? VIR_CAP_PMADD | VIR_CAPS_VNNI : 0;
}

static unsigned opcode_capabilities(vir_op op) {
  switch (op) {
  case VIR_OP_FDOT2_ACC32: return VIR_CAP_DOT_F16_ACC32 | VIR_CAP_DOT_BF16_ACC;
  case VIR_OP_FDOT2_ACC16: return VIR_CAP_DOT_F16_ACC16 | VIR_CAP_DOT_BF16_ACC;
  case VIR_OP_FDOT4_ACC32: return VIR_CAP_DOT_F8_ACC32;
  default: return VIR_CAP_DOT;
  }
}

static need operands_need(const vir_value *dot) {
  if (!vir_is_int_dot(dot->op)) {
    if (component_type(dot) == &vir_bf16)
      return (need){"cap-bf16", VIR_CAP_DOT_BF16_ACC};
    return (need){"cap-f16", opcode_capabilities(dot->op) & ~(unsigned)VIR_CAP_DOT_BF16_ACC};
  }
  if (vir_dot_is_packed(dot))
    return (need){"cap-packed", VIR_CAP_DOT_4X8_PACKED};
  if (vir_dot_length(dot) == 4 && vir_dot_component_bits(dot) == 8)
    return (need){"cap-4x8", VIR_CAP_DOT_4X8 | VIR_CAP_DOT_ALL};
  return (need){"cap-all", VIR_CAP_DOT_ALL};
}

static need scalar_need(const vir_type *type) {
  static const char rule[] = "cap-type";
  switch (type->bits) {
  case 8: return (need){rule, vir_is_int(type) ? VIR_CAP_INT8 : VIR_CAP_FP8};
  case 16:
    if (vir_is_int(type))
      return (need){rule, VIR_CAP_INT16};
    return (need){rule, type == &vir_f16 ? VIR_CAP_F16 : VIR_CAP_BF16};
  case 32: return (need){0};
  case 64: return (need){rule, VIR_CAP_INT64};
  default: return (need){rule, 0};
  }
}

/* The first of the needs up to `last` that the target does not meet. */
static need first_unmet(const vir_target *target, const vir_value *dot, vir_dot_need last) {
  bool is_cpu = vir_target_is_cpu(target);
  need needs[] = {
      {"op-capability", is_cpu ? cpu_instructions(dot) : opcode_capabilities(dot->op)},
      operands_need(dot),
      scalar_need(component_type(dot)),
      scalar_need(dot->type),
      {vir_dot_length(dot) > 4 ? "cap-type" : NULL, VIR_CAP_LONG_VECTOR},
  };
  size_t count = last == VIR_DOT_NEEDS_TYPES ? VIR_COUNT(needs) : (size_t)last + 1;
  for (size_t i = 0; i < (is_cpu ? 1 : count); i++)
    if (!is_met(target, needs[i]))
      return needs[i];
  return (need){0};
}

bool vir_meets_dot_needs(const vir_target *target, const vir_value *dot, vir_dot_need last) {
  return !first_unmet(target, dot, last).rule;
}

bool vir_has_packed_dots(const vir_target *target) {
  if (vir_target_is_cpu(target))
    return vir_target_has(target, CPU_BYTE_DOTS);
  return vir_target_has(target, VIR_CAP_DOT) && vir_target_has(target, VIR_CAP_DOT_4X8_PACKED);
}

const char *vir_explain_dot(vir_context *context, const vir_target *target, const vir_value *dot) {
  vir_arena *scratch = &context->scratch;
  need unmet = first_unmet(target, dot, VIR_DOT_NEEDS_TYPES);
  const char *op = vir_format(scratch, "'%s' of %s%s", vir_ops[dot->op].name, vir_dot_is_packed(dot) ? "packed " : "",
                              vir_arg(dot, 0)->type->name);
  const char *expansion = target->needs_native_dots ? "without --native-dots, 'lower-dot' would expand it"
                                                    : "'lower-dot' expands it, to the same result";

  /* The capability for the operands brings the op's with it, so that is the one to add. */
  need operands = operands_need(dot);
  bool names_operands = !vir_target_is_cpu(target) && !is_met(target, operands);
  const vir_capability_info *wanted =
      vir_find_capability(target->architecture, names_operands ? operands.capabilities : unmet.capabilities);
  if (!wanted)
    return vir_format(scratch, "%s into %s has no instruction on target '%s' [%s]\nnote: %s", op, dot->type->name,
                      target->name, unmet.rule, expansion);
  bool also_dot = wanted->implies & VIR_CAP_DOT & ~target->capabilities;
  bool has_only_packed = wanted->implies & VIR_CAP_DOT && vir_target_has(target, VIR_CAP_DOT_4X8_PACKED);
  return vir_format(scratch,
                    "%s needs %s%s, which target '%s' lacks [%s]\n%s"
                    "note: add '+%s' to the target if the device has it; %s",
                    op, also_dot ? "DotProduct and " : "", wanted->title, target->name, unmet.rule,
                    has_only_packed ? "note: DotProductInput4x8BitPacked covers only scalars\n" : "", wanted->name,
                    expansion);
}
