#include "interp/layout.h"

#include "analysis/effects.h"
#include "ir/shape.h"

#include <inttypes.h>

/* The indices of a `lanes` that run together. */
enum { LANES_BATCH = 2 * VIR_SUBGROUP_SIZE };

typedef struct lifetime {
  const vir_value *last_user; /* The last instruction of the value's own region that uses it, or holds a use. */
  const vir_value *dying;     /* Of an instruction: the first value of which it is the last user. */
  const vir_value *next;      /* In that list, and then in a list of unused rows. */
} lifetime;

typedef struct planner {
  vir_layout *layout;
  const vir_map *layouts;
  lifetime *lifetimes;                      /* By id. */
  const vir_value *open[VIR_MAX_DEPTH + 1]; /* By depth: the instruction that is being visited. */
  vir_map unused;                           /* By their number of rows: dead values whose rows are free. */
} planner;

static void note_operands(planner *p, const vir_value *inst) {
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_value *arg = vir_arg(inst, i);
    if (!vir_is_const(arg))
      p->lifetimes[arg->id].last_user = p->open[arg->parent->depth];
  }
}

static void note_uses(const vir_value *inst, void *data) {
  planner *p = data;
  const vir_row_link *links = p->layout->store_rows;
  p->open[inst->parent->depth] = inst;
  /* The last store of a row does the work of all. */
  for (const vir_value *user = inst; user && !links[inst->id].goes_on; user = links[user->id].previous)
    note_operands(p, user);
}

/* A buffer is an address and a size. */
static uint32_t rows_of(const vir_value *value) {
  return value->type->kind == VIR_TYPE_BUFFER ? 2 : vir_part_count(value->type);
}

static void push(planner *p, const vir_value **list, const vir_value *value) {
  p->lifetimes[value->id].next = *list;
  *list = value;
}

static const vir_value *pop(planner *p, const vir_value **list) {
  const vir_value *value = *list;
  if (value)
    *list = p->lifetimes[value->id].next;
  return value;
}

static const vir_value **unused_like(planner *p, const vir_value *value) {
  uint32_t rows = rows_of(value);
  return (const vir_value **)vir_map_slot(&p->layout->func->module->context->scratch, &p->unused, &rows, sizeof rows);
}

/* Gives `value` rows until `end` has run. */
static void place(planner *p, const vir_value *value, const vir_value *end, bool per_lane) {
  vir_layout *layout = p->layout;
  const vir_value *dead = pop(p, unused_like(p, value));
  layout->slots[value->id].row = dead ? layout->slots[dead->id].row : layout->rows;
  layout->slots[value->id].per_lane = per_lane;
  if (!dead) /* Past the limit, the count need only stay there. */
    layout->rows = VIR_MIN(layout->rows + rows_of(value), VIR_MAX_INTERP_SIZE);
  push(p, &p->lifetimes[end->id].dying, value);
}

static void place_result(planner *p, const vir_value *value, const vir_value *inst, bool per_lane) {
  const vir_value *last_user = p->lifetimes[value->id].last_user;
  place(p, value, last_user ? last_user : inst, per_lane);
}

static void place_shared(vir_layout *layout, const vir_value *inst) {
  layout->slots[inst->id].shared_offset = layout->shared_size;
  layout->shared_size += (uint32_t)vir_padded_size(vir_size_of(inst->type->element, (uint32_t)vir_arg(inst, 0)->imm));
}

static void place_call(planner *p, const vir_value *call) {
  vir_layout *layout = p->layout;
  const vir_layout *callee = layout->slots[call->id].callee = vir_layout_of(p->layouts, call->callee);
  layout->callee_rows = VIR_MAX(layout->callee_rows, callee->rows + callee->callee_rows);
  layout->depth = VIR_MAX(layout->depth, call->parent->depth + 1 + callee->depth);
  if (layout->depth > VIR_MAX_INTERP_DEPTH)
    VIR_REFUSE(layout->func, call,
               "calls and regions nest deeper than the interpreter's limit of %d\nnote: run 'inline' first",
               VIR_MAX_INTERP_DEPTH);
}

/* An instruction's values are placed before anything that it uses or holds is freed, so they overlap none of it. */
static void place_region(planner *p, const vir_region *region, bool per_lane) {
  p->layout->depth = VIR_MAX(p->layout->depth, region->depth);
  for (uint32_t i = 0; i < region->params.count; i++)
    place(p, region->params.items[i], region->last, per_lane);
  for (const vir_value *inst = region->first; inst; inst = inst->next) {
    place_result(p, inst, inst, per_lane);
    for (uint32_t i = 0; i < inst->results.count; i++)
      place_result(p, inst->results.items[i], inst, per_lane);
    if (inst->op == VIR_OP_SHARED)
      place_shared(p->layout, inst);
    if (inst->op == VIR_OP_CALL)
      place_call(p, inst);
    VIR_EACH_REGION(inner, inst)
      place_region(p, inner, per_lane || inst->op == VIR_OP_LANES);
    for (const vir_value *dead; (dead = pop(p, &p->lifetimes[inst->id].dying));)
      push(p, unused_like(p, dead), dead);
  }
}

static void choose_width(vir_layout *layout) {
  const vir_func *func = layout->func;
  layout->in_one_lane = func->kind == VIR_KERNEL && vir_runs_in_one_lane(vir_analyze_effects(func).all);
  layout->width = func->kind == VIR_TASK ? LANES_BATCH : 1;
  if (func->kind == VIR_KERNEL && !layout->in_one_lane)
    layout->width = vir_workgroup_lanes(func);

  uint64_t size = (layout->rows + layout->callee_rows) * layout->width * sizeof(uint64_t);
  if (size > VIR_MAX_INTERP_SIZE)
    VIR_REFUSE(func, func,
               "the live values of '%s' take %" PRIu64 " bytes; the interpreter's limit is %d\n"
               "note: use a smaller workgroup",
               func->name, size, VIR_MAX_INTERP_SIZE);
}

const vir_layout *vir_lay_out(vir_map *layouts, const vir_func *func) {
  vir_arena *arena = &func->module->arena;
  vir_arena *scratch = &func->module->context->scratch;
  vir_arena mark = *scratch;
  vir_layout *layout = VIR_NEW(arena, vir_layout, 1);
  *layout = (vir_layout){.func = func, .slots = VIR_NEW(arena, vir_slot, func->body->value_count)};

  vir_need_computable_shapes(func);
  layout->store_rows = vir_find_store_rows(arena, func);

  planner p = {.layout = layout, .layouts = layouts, .lifetimes = VIR_SIDE_ARRAY(func->body, lifetime)};
  vir_walk(func->body->region, note_uses, &p);
  place_region(&p, func->body->region, func->kind != VIR_TASK);
  choose_width(layout);
  vir_arena_rewind(scratch, mark);

  uintptr_t key = (uintptr_t)func;
  *vir_map_slot(arena, layouts, &key, sizeof key) = layout;
  return layout;
}

const vir_layout *vir_layout_of(const vir_map *layouts, const vir_func *func) {
  uintptr_t key = (uintptr_t)func;
  return vir_map_get(layouts, &key, sizeof key);
}
