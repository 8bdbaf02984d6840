#include "passes/legalize-types/retype.h"

#include "analysis/effects.h"
#include "ir/coop.h"

static bool stays(const vir_retyper *r, const vir_type *type) { return r->step->part_type(r, type) == type; }

static uint32_t part_count(const vir_retyper *r, const vir_type *type) {
  const vir_type *part = r->step->part_type(r, type);
  bool halves = vir_lane_type(part)->bits < vir_lane_type(type)->bits;
  return halves ? 2 : type->lanes / part->lanes;
}

vir_values vir_repeat(vir_builder *b, vir_value *part, uint32_t count) {
  vir_values parts = vir_new_values(b, count);
  for (uint32_t i = 0; i < count; i++)
    parts.items[i] = part;
  return parts;
}

vir_values vir_parts_of(const vir_retyper *r, const vir_value *old) {
  if (!vir_is_const(old))
    return r->parts[old->id];
  if (r->step->take_apart && !stays(r, old->type))
    return r->step->take_apart(r, vir_const(r->b, old->type, old->imm));
  return vir_repeat(r->b, vir_const(r->b, r->step->part_type(r, old->type), old->imm), part_count(r, old->type));
}

vir_values vir_parts_of_all(const vir_retyper *r, vir_values old) {
  VIR_LIST(vir_value *) all = {0};
  for (uint32_t i = 0; i < old.count; i++) {
    vir_values parts = vir_parts_of(r, old.items[i]);
    for (uint32_t j = 0; j < parts.count; j++)
      VIR_PUSH(&r->b->context->scratch, all, parts.items[j]);
  }
  return (vir_values){all.items, (uint32_t)all.count};
}

vir_value *vir_buffer_as(const vir_retyper *r, const vir_value *inst, const vir_type *element) {
  return vir_view(r->b, vir_parts_of(r, vir_buffer_root(vir_arg(inst, 0))).items[0], element);
}

static void set_parts(const vir_retyper *r, const vir_value *old, vir_values parts) {
  r->parts[old->id] = parts;
  for (uint32_t i = 0; i < parts.count; i++)
    if (!parts.items[i]->name && !vir_is_const(parts.items[i]))
      parts.items[i]->name = old->name;
}

/* Deals `parts` out to the old values, in order. */
static void deal_parts(const vir_retyper *r, vir_values old, vir_values parts) {
  for (uint32_t i = 0; i < old.count; i++) {
    uint32_t count = part_count(r, old.items[i]->type);
    set_parts(r, old.items[i], (vir_values){parts.items, count});
    parts = vir_values_after(parts, count);
  }
}

static bool all_stay(const vir_retyper *r, vir_values values) {
  for (uint32_t i = 0; i < values.count; i++)
    if (!stays(r, values.items[i]->type))
      return false;
  return true;
}

/* A cooperative matrix takes the bytes of its buffer, whatever the elements are. */
static bool is_affected(const vir_retyper *r, const vir_value *inst) {
  if (vir_is_coop_op(inst))
    return false;
  const vir_type *element = vir_elements_used_by(inst);
  if (element && !stays(r, element))
    return true;
  return !stays(r, inst->type) || !all_stay(r, inst->args) || !all_stay(r, inst->results);
}

vir_value vir_with_parts(const vir_retyper *r, const vir_value *inst) {
  vir_value copy = *inst;
  copy.args = vir_parts_of_all(r, inst->args);
  copy.type = r->step->part_type(r, inst->type);
  return copy;
}

static vir_values retype_region(vir_retyper *r, const vir_region *region);

static void retype_control(vir_retyper *r, const vir_value *inst) {
  vir_begin(r->b, vir_with_parts(r, inst));
  vir_values yields = retype_region(r, inst->regions[0]);
  if (inst->regions[1]) {
    vir_else(r->b, yields);
    yields = retype_region(r, inst->regions[1]);
  }
  deal_parts(r, inst->results, vir_end(r->b, yields));
}

static void retype_inst(vir_retyper *r, const vir_value *inst) {
  r->b->loc = inst->loc;
  if (inst->regions[0]) {
    retype_control(r, inst);
  } else if (inst->op == VIR_OP_FOREIGN || !is_affected(r, inst)) {
    vir_value *copy = vir_emit(r->b, vir_with_parts(r, inst));
    set_parts(r, inst, vir_repeat(r->b, copy, part_count(r, inst->type)));
    deal_parts(r, inst->results, copy->results);
  } else if (inst->op == VIR_OP_CALL) {
    VIR_REFUSE(r->func, inst, "legalize-types cannot change the types of a call\nnote: run 'inline' first");
  } else {
    set_parts(r, inst, r->step->rewrite(r, inst));
  }
}

/* The function keeps its signature, so that its callers need not know the target. */
static void receive_params(const vir_retyper *r, vir_values old, vir_values params) {
  for (uint32_t i = 0; i < old.count; i++) {
    vir_value *param = params.items[i];
    set_parts(r, old.items[i], stays(r, param->type) ? vir_repeat(r->b, param, 1) : r->step->take_apart(r, param));
  }
}

/* Fills the region at the cursor from the old `region`, and returns what it yields. */
static vir_values retype_region(vir_retyper *r, const vir_region *region) {
  (region->owner ? deal_parts : receive_params)(r, region->params, r->b->region->params);
  VIR_EACH_INST(inst, region)
    retype_inst(r, inst);
  return vir_parts_of_all(r, region->last->args);
}

static bool has_work(const vir_retyper *r, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    if (is_affected(r, inst))
      return true;
    VIR_EACH_REGION(inner, inst)
      if (has_work(r, inner))
        return true;
  }
  return false;
}

void vir_retype(vir_func *func, const vir_target *target, const vir_retype_step *step) {
  vir_builder b;
  vir_retyper r = {.step = step, .target = target, .func = func, .b = &b};
  if (!has_work(&r, func->body->region))
    return;
  r.runs_in_one_lane = func->kind == VIR_KERNEL && vir_runs_in_one_lane(vir_analyze_effects(func).all);
  r.parts = VIR_SIDE_ARRAY(func->body, vir_values);
  vir_begin_body(&b, func);
  vir_end_body(&b, retype_region(&r, func->body->region));
}
