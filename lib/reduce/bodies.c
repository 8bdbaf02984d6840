/* The cuts inside a function. */
#include "analysis/uses.h"
#include "ir/number.h"
#include "passes/prune.h"
#include "reduce/cuts.h"

typedef struct cutter {
  vir_sites *sites;
  const vir_use *uses;
  bool gives_one; /* What is cut becomes 1, and not 0. */
  bool *is_cut;   /* By the id of a result. */
} cutter;

static void cut_bodies(vir_module *module, cutter c, vir_rewrite_fn cut) {
  VIR_EACH_FUNC(func, module) {
    c.uses = vir_find_uses(func);
    c.is_cut = VIR_SIDE_ARRAY(func->body, bool);
    vir_rewrite(func, cut, &c);
  }
}

static bool has_literals(const vir_type *type) { return vir_is_bool(type) || vir_is_number(type); }

static uint64_t bits_of_one(const vir_type *type) { return vir_is_float(type) ? vir_float_bits(type, 1) : 1; }

static bool can_go(const cutter *c, const vir_value *value) {
  return has_literals(value->type) || vir_may_be_shaped(value->type) || !c->uses[value->id].count;
}

/* A real may stand for a shaped value, and the builder tells where it may not. */
static void map_to_literal(vir_rewriter *r, const vir_value *value) {
  const cutter *c = r->data;
  const vir_type *type = vir_may_be_shaped(value->type) ? r->b->func->info.precision : value->type;
  if (has_literals(type))
    vir_map_to(r, value, vir_const(r->b, type, c->gives_one ? bits_of_one(type) : 0));
}

static bool cut_to_literal(vir_rewriter *r, const vir_value *inst) {
  cutter *c = r->data;
  bool is_site = can_go(c, inst);
  for (uint32_t i = 0; i < inst->results.count; i++)
    is_site &= can_go(c, inst->results.items[i]);
  if (!is_site || !vir_cuts_here(c->sites))
    return false;
  map_to_literal(r, inst);
  for (uint32_t i = 0; i < inst->results.count; i++)
    map_to_literal(r, inst->results.items[i]);
  return true;
}

void vir_cut_to_zeros(vir_module *module, vir_sites *sites) {
  cut_bodies(module, (cutter){.sites = sites}, cut_to_literal);
}

/* A zero often hides a fault: as a factor, a mask or a condition. */
void vir_cut_to_ones(vir_module *module, vir_sites *sites) {
  cut_bodies(module, (cutter){.sites = sites, .gives_one = true}, cut_to_literal);
}

static bool cut_to_operand(vir_rewriter *r, const vir_value *inst) {
  cutter *c = r->data;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_value *operand = vir_arg(inst, i);
    if (operand->type == inst->type && vir_cuts_here(c->sites)) {
      vir_map_to(r, inst, vir_mapped(r, operand));
      return true;
    }
  }
  return false;
}

void vir_cut_to_operands(vir_module *module, vir_sites *sites) {
  cut_bodies(module, (cutter){.sites = sites}, cut_to_operand);
}

/* An `if` becomes one of its arms, and a loop its first turn. */
static bool cut_to_region(vir_rewriter *r, const vir_value *inst) {
  cutter *c = r->data;
  VIR_EACH_REGION(region, inst) {
    if (!vir_cuts_here(c->sites))
      continue;
    if (inst->op == VIR_OP_FOR || inst->op == VIR_OP_LANES)
      vir_map_to(r, vir_loop_index(inst), vir_mapped(r, vir_arg(inst, 0)));
    if (vir_is_loop(inst))
      vir_map_all(r, vir_loop_carried(inst), vir_mapped_all(r, vir_loop_inits(inst)));
    vir_values yields = vir_rewrite_region(r, region);
    vir_map_all(r, inst->results, vir_values_after(yields, yields.count - inst->results.count));
    return true;
  }
  return false;
}

void vir_cut_regions(vir_module *module, vir_sites *sites) {
  cut_bodies(module, (cutter){.sites = sites}, cut_to_region);
}

static bool keeps_result(const vir_rewriter *r, const vir_value *result) {
  const cutter *c = r->data;
  return !c->is_cut[result->id];
}

static vir_values prune_region(vir_rewriter *r, const vir_region *region);
static const vir_pruner kept_part = {keeps_result, prune_region};

static vir_values prune_region(vir_rewriter *r, const vir_region *region) {
  VIR_EACH_INST(inst, region)
    vir_rewrite_inst(r, inst);
  return vir_mapped_all(r, vir_kept_operands(r, &kept_part, region->last));
}

/* What a loop no longer carries keeps its first value. */
static void cut_result(vir_rewriter *r, const vir_value *result) {
  const vir_value *op = result->owner;
  if (op->op == VIR_OP_IF) {
    map_to_literal(r, result);
    return;
  }
  vir_value *first = vir_mapped(r, vir_loop_inits(op).items[result->imm]);
  vir_map_to(r, vir_loop_carried(op).items[result->imm], first);
  vir_map_to(r, result, first);
}

static bool cut_results(vir_rewriter *r, const vir_value *inst) {
  cutter *c = r->data;
  if (!inst->regions[0])
    return false;
  for (uint32_t i = 0; i < inst->results.count; i++) {
    const vir_value *result = inst->results.items[i];
    c->is_cut[result->id] = (vir_is_loop(inst) || can_go(c, result)) && vir_cuts_here(c->sites);
    if (c->is_cut[result->id])
      cut_result(r, result);
  }
  vir_copy_pruned(r, &kept_part, inst, vir_mapped_all(r, vir_kept_operands(r, &kept_part, inst)));
  return true;
}

void vir_cut_results(vir_module *module, vir_sites *sites) {
  cut_bodies(module, (cutter){.sites = sites}, cut_results);
}

static bool is_zero_or_one(const vir_value *value) {
  return vir_is_const_of(value, 0) || vir_is_const_of(value, bits_of_one(value->type));
}

static bool cut_operands(vir_rewriter *r, const vir_value *inst) {
  cutter *c = r->data;
  vir_value copy = *inst;
  copy.args = vir_new_values(r->b, inst->args.count);
  for (uint32_t i = 0; i < inst->args.count; i++) {
    vir_value *operand = vir_arg(inst, i);
    const vir_type *type = operand->type;
    bool is_cut = has_literals(type) && !is_zero_or_one(operand) && vir_cuts_here(c->sites);
    copy.args.items[i] = is_cut ? vir_const(r->b, type, bits_of_one(type)) : operand;
  }
  vir_copy_inst(r, &copy);
  return true;
}

/* One use of a value, or a large literal, becomes 1. */
void vir_cut_operands(vir_module *module, vir_sites *sites) {
  cut_bodies(module, (cutter){.sites = sites}, cut_operands);
}
