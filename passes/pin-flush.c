/* pin-flush: spells out the flush mode where a back end would lose it. The mode is a switch of the hardware, so it
 * does not reach what LLVM or a driver computes beforehand.
 *
 * - They fold an op on literals, also on each side of a choice between literals, and do not flush as they do so.
 * - A Vulkan device may test x == 0 on the bits, where a subnormal is not zero, and may round a subnormal to 1.
 *
 * It comes late, since other passes turn values into literals. */
#include "passes/flush.h"
#include "passes/pass.h"

#include <float.h>

/* What a back end may know of a value. */
enum {
  IS_FOLDED = 1,   /* It is one of some literals. */
  MAY_BE_TINY = 2, /* It may be a literal f32 that is subnormal. */
};

typedef struct pinning {
  uint8_t *facts; /* By id. */
  bool reads_bits;
  bool is_needed;
  bool carries_tiny; /* Some loop does. */
} pinning;

static bool is_f32(const vir_value *x) { return vir_lane_type(x->type) == &vir_f32; }

static unsigned facts_of(const pinning *p, const vir_value *x) {
  if (vir_is_const(x))
    return IS_FOLDED | (vir_is_subnormal_literal(x) ? MAY_BE_TINY : 0);
  return vir_lane_type(x->type) == &vir_bool ? IS_FOLDED : p->facts[x->id];
}

/* A back end folds each lane of a `vector` by itself. */
static unsigned derive_facts(const pinning *p, const vir_value *inst) {
  unsigned of_all = inst->args.count || inst->op == VIR_OP_IOTA ? IS_FOLDED : 0;
  unsigned of_any = 0;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    of_all &= facts_of(p, vir_arg(inst, i));
    of_any |= facts_of(p, vir_arg(inst, i));
  }
  unsigned folded = (inst->op == VIR_OP_VECTOR ? of_any : of_all) & IS_FOLDED;
  if (!is_f32(inst) || vir_obeys_flush(inst->op))
    return folded;
  return folded | (inst->op == VIR_OP_BITCAST && folded ? MAY_BE_TINY : of_any & MAY_BE_TINY);
}

static void derive_results(pinning *p, const vir_value *branch) {
  for (uint32_t i = 0; i < branch->results.count; i++) {
    unsigned first = facts_of(p, vir_arg(branch->regions[0]->last, i));
    unsigned second = facts_of(p, vir_arg(branch->regions[1]->last, i));
    p->facts[branch->results.items[i]->id] = (first & second & IS_FOLDED) | ((first | second) & MAY_BE_TINY);
  }
}

static bool has_tiny(const pinning *p, vir_values values) {
  for (uint32_t i = 0; i < values.count; i++)
    if (facts_of(p, values.items[i]) & MAY_BE_TINY)
      return true;
  return false;
}

/* A back end that unrolls a loop sees the literals that go into it, and those that go round. That is so rare that all
 * carried floats then count as such, which takes one more walk, and no search for those that are. */
static void mark_carried(pinning *p, const vir_value *loop) {
  for (uint32_t i = 0; i < loop->results.count; i++)
    if (is_f32(loop->results.items[i]))
      p->facts[vir_loop_carried(loop).items[i]->id] = p->facts[loop->results.items[i]->id] = MAY_BE_TINY;
}

/* An integer converts to no subnormal. */
static bool has_folded_result(const pinning *p, const vir_value *inst) {
  return is_f32(inst) && vir_is_float(vir_arg(inst, 0)->type) && p->facts[inst->id] & IS_FOLDED;
}

static bool has_tiny_operand(const pinning *p, const vir_value *inst, uint32_t i) {
  bool rounds_away_from_zero = (inst->op == VIR_OP_FLOOR || inst->op == VIR_OP_CEIL) && is_f32(inst);
  return facts_of(p, vir_arg(inst, i)) & MAY_BE_TINY || (p->reads_bits && rounds_away_from_zero);
}

static bool counts_as_zero(const vir_value *x) { return vir_is_const(x) && !(x->imm & VIR_F32_EXPONENT); }

/* The f32 whose bits `inst` may test for zero, or NULL. */
static const vir_value *tested_for_zero(const pinning *p, const vir_value *inst) {
  const vir_value *x = vir_arg(inst, 0);
  if (!p->reads_bits || !is_f32(x))
    return NULL;
  if (inst->op != VIR_OP_EQ && inst->op != VIR_OP_NE)
    return inst->op == VIR_OP_CONVERT && vir_is_bool(inst->type) ? x : NULL;
  if (counts_as_zero(x))
    return vir_arg(inst, 1);
  return counts_as_zero(vir_arg(inst, 1)) ? x : NULL;
}

static bool is_at_risk(const pinning *p, const vir_value *inst) {
  if (!vir_obeys_flush(inst->op))
    return false;
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (has_tiny_operand(p, inst, i))
      return true;
  return has_folded_result(p, inst) || tested_for_zero(p, inst);
}

static void analyze(pinning *p, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    bool carries = inst->op == VIR_OP_FOR || inst->op == VIR_OP_WHILE;
    if (carries && p->carries_tiny)
      mark_carried(p, inst);
    VIR_EACH_REGION(inner, inst)
      analyze(p, inner);
    if (inst->op == VIR_OP_IF)
      derive_results(p, inst);
    else if (carries)
      p->carries_tiny |= has_tiny(p, vir_loop_inits(inst)) || has_tiny(p, vir_loop_nexts(inst));
    else if (vir_op_is(inst->op, VIR_PURE))
      p->facts[inst->id] = (uint8_t)derive_facts(p, inst);
    p->is_needed = p->is_needed || is_at_risk(p, inst);
  }
}

static vir_value *test_magnitude(vir_builder *b, vir_op op, vir_value *x) {
  vir_value *is_zero = vir_lt(b, vir_abs(b, x), vir_const_float(b, x->type, FLT_MIN));
  return op == VIR_OP_EQ ? is_zero : vir_not(b, is_zero);
}

static vir_value *flushed_copy(vir_rewriter *r, const vir_value *inst) {
  vir_value copy = vir_remapped(r, inst);
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (has_tiny_operand(r->data, inst, i))
      copy.args.items[i] = vir_flush(r->b, copy.args.items[i]);
  vir_value *result = vir_emit(r->b, copy);
  return has_folded_result(r->data, inst) ? vir_flush(r->b, result) : result;
}

static bool pin(vir_rewriter *r, const vir_value *inst) {
  if (!is_at_risk(r->data, inst))
    return false;
  const vir_value *tested = tested_for_zero(r->data, inst);
  vir_map_to(r, inst, tested ? test_magnitude(r->b, inst->op, vir_mapped(r, tested)) : flushed_copy(r, inst));
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  if (!(func->float_mode & VIR_FLOAT_FLUSH) || vir_target_has(target, VIR_CAP_FLUSH32))
    return;
  pinning p = {.facts = VIR_SIDE_ARRAY(func->body, uint8_t), .reads_bits = !vir_target_is_cpu(target)};
  analyze(&p, func->body->region);
  if (p.carries_tiny)
    analyze(&p, func->body->region);
  if (p.is_needed)
    vir_rewrite(func, pin, &p);
}

const vir_pass vir_pass_pin_flush = {
    .name = "pin-flush",
    .summary = "Spells out the flush mode where LLVM or a driver would lose it",
    .kinds = VIR_ON_KERNELS | VIR_ON_TASKS,
    .run = run,
};
