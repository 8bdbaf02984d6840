#include "analysis/rows.h"

#include "analysis/effects.h"

/* The last access to a buffer, and the stretch of code in which it was. */
typedef struct last_access {
  const vir_value *inst;
  uint32_t stretch;
} last_access;

typedef struct finder {
  const vir_func *func;
  vir_effect_table effects;
  vir_row_link *links;
  last_access *last; /* By the id of a root. */
  uint32_t stretch;  /* Changes at each op that ends all rows. */
} finder;

static const vir_type *stored_struct(const vir_value *inst) {
  return inst->op == VIR_OP_STORE ? vir_arg(inst, 0)->type->element->container : NULL;
}

/* Whether the op, with all that is in it, only computes. Such a call is the same before and after inlining. */
static bool only_computes(const finder *f, const vir_value *inst) {
  vir_effects effects = f->effects.of[inst->id];
  bool has_memory = inst->op != VIR_OP_CALL && (effects.reads || effects.writes);
  for (uint32_t i = 0; inst->op == VIR_OP_CALL && i < inst->args.count; i++)
    has_memory |= vir_arg(inst, i)->type->kind == VIR_TYPE_BUFFER;
  return !has_memory && !(effects.flags & (VIR_EFFECT_SYNCS | VIR_EFFECT_RETURNS));
}

static void note_access(finder *f, const vir_value *inst) {
  /* The buffers of a func may all be one. */
  const vir_value *root = vir_buffer_root(vir_arg(inst, 0));
  last_access *last = &f->last[f->func->kind == VIR_FUNC ? 0 : root->id];
  const vir_value *before = last->stretch == f->stretch ? last->inst : NULL;
  if (before && stored_struct(inst) && stored_struct(inst) == stored_struct(before) &&
      vir_arg(inst, 1) == vir_arg(before, 1) && vir_buffer_root(vir_arg(before, 0)) == root) {
    f->links[inst->id].previous = before;
    f->links[before->id].goes_on = true;
  }
  *last = (last_access){inst, f->stretch};
}

static void find_in(finder *f, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    if (inst->op == VIR_OP_LOAD || inst->op == VIR_OP_STORE) {
      note_access(f, inst);
    } else if (!only_computes(f, inst)) {
      f->stretch++;
      VIR_EACH_REGION(inner, inst)
        find_in(f, inner);
    }
  }
  f->stretch++;
}

static bool stores_member(const vir_value *inst) { return stored_struct(inst) != NULL; }

vir_row_link *vir_find_store_rows(vir_arena *arena, const vir_func *func) {
  vir_row_link *links = VIR_NEW(arena, vir_row_link, func->body->value_count);
  if (!vir_holds(func->body->region, stores_member))
    return links;
  finder f = {func, vir_analyze_effects_through_calls(func), links, VIR_SIDE_ARRAY(func->body, last_access), 0};
  find_in(&f, func->body->region);
  return links;
}
