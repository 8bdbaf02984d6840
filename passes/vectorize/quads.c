#include "passes/vectorize/quads.h"

bool vir_can_join_quad(const vir_effect_table *effects, const vir_value *lanes, const vir_value *inst) {
  return inst->op == VIR_OP_LOAD && inst->type->bits == 32 && inst->type == vir_arg(inst, 0)->type->element &&
         !vir_may_clobber(effects, effects->of[lanes->id], effects->of[inst->id]);
}

/* An index, as the sum of one or two values and a literal. */
typedef struct address {
  const vir_value *terms[2];
  uint32_t offset;
} address;

static const vir_value *strip_literal(const vir_value *value, uint32_t *offset) {
  if (value->op != VIR_OP_ADD || !vir_is_const(vir_arg(value, 1)))
    return value;
  *offset += (uint32_t)vir_arg(value, 1)->imm;
  return vir_arg(value, 0);
}

static address address_of(const vir_value *load) {
  address a = {0};
  const vir_value *sum = strip_literal(vir_arg(load, 1), &a.offset);
  a.terms[0] = sum;
  for (uint32_t i = 0; sum->op == VIR_OP_ADD && i < 2; i++)
    a.terms[i] = strip_literal(vir_arg(sum, i), &a.offset);
  return a;
}

typedef struct search {
  vir_arena *scratch;
  const vir_effect_table *effects;
  const vir_value *lanes;
  vir_table loads; /* The first at each address, in each region. */
  /* By id */
  bool *is_settled;
  const vir_quad **quads;
} search;

/* For the load that is `distance` elements on from this one. */
static void **slot_of(search *s, const vir_value *load, uint32_t distance) {
  address a = address_of(load);
  uint64_t first = (uint64_t)vir_arg(load, 0)->id << 32 | a.terms[0]->id;
  uint64_t second = (uint64_t)(a.offset + distance) << 32 | (a.terms[1] ? a.terms[1]->id + 1 : 0);
  return vir_table_slot(s->scratch, &s->loads, (uintptr_t)load->parent, first, second);
}

/* That load, if it can still join a quad. */
static const vir_value *neighbour(search *s, const vir_value *load, uint32_t distance) {
  const vir_value *found = *slot_of(s, load, distance);
  return found && !s->is_settled[found->id] ? found : NULL;
}

static void note_load(const vir_value *inst, void *data) {
  search *s = data;
  if (vir_can_join_quad(s->effects, s->lanes, inst) && !neighbour(s, inst, 0))
    *slot_of(s, inst, 0) = (void *)inst;
}

static void form_quad(const vir_value *inst, void *data) {
  search *s = data;
  if (inst->op != VIR_OP_LOAD || neighbour(s, inst, 0) != inst)
    return;
  vir_quad quad = {0};
  while (quad.leader < VIR_QUAD - 1 && neighbour(s, inst, -(quad.leader + 1)))
    quad.leader++;
  uint32_t count = 0;
  for (uint32_t i = 0; i < VIR_QUAD; i++) {
    quad.loads[i] = neighbour(s, inst, i - quad.leader);
    count += quad.loads[i] != NULL;
  }
  const vir_quad *kept = count > 1 ? (vir_quad *)vir_copy_bytes(s->scratch, &quad, sizeof quad) : NULL;
  for (uint32_t i = 0; i < VIR_QUAD; i++) {
    if (!quad.loads[i])
      continue;
    s->quads[quad.loads[i]->id] = kept;
    s->is_settled[quad.loads[i]->id] = true;
  }
}

static void search_lanes(const vir_value *inst, void *data) {
  search *s = data;
  if (inst->op != VIR_OP_LANES)
    return;
  s->lanes = inst;
  vir_walk(inst->regions[0], note_load, s);
  vir_walk(inst->regions[0], form_quad, s);
}

const vir_quad **vir_find_quads(const vir_func *func, const vir_effect_table *effects) {
  search s = {&func->module->context->scratch, effects, .is_settled = VIR_SIDE_ARRAY(func->body, bool),
              .quads = VIR_SIDE_ARRAY(func->body, const vir_quad *)};
  vir_walk(func->body->region, search_lanes, &s);
  return s.quads;
}
