/* fuse-groups: lets one workgroup of a short elementwise kernel do the work of several in a row.
 *
 * A GPU starts workgroups more slowly than such a kernel ends them, and one word in each lane is too little to keep its
 * memory busy. So each lane takes several turns, in quads of neighbours that share an access of 16 bytes. The turns go
 * op by op, with masks in place of branches, and what follows from a quad of words is computed as a vector. A lane that
 * reaches past an end takes its turns one by one instead. */
#include "analysis/effects.h"
#include "passes/pass.h"

enum {
  QUAD = 4,
  TURNS = 2 * QUAD,
  WANTED_LANES = 128,
  LONGEST_KERNEL = 96,  /* Instructions. A longer one hides both costs by itself. */
  LEAST_GRID = 1 << 16, /* Lanes. A kernel that is known to have fewer is better off spread out. */
};

/* The work of one old lane. */
typedef struct turn {
  vir_rewriter r;
  uint32_t old_lanes; /* In a workgroup. */
  bool gathers;       /* Whether the kernel does. A lane of a vector has no range to spare a bounds check. */
  vir_value *id;      /* The old global_id.x. */
  vir_value *mask;    /* Whether the old lane reaches the cursor, or NULL if all do. */
  vir_value **quads;  /* In the first turn of a quad, by id: the values of all four as a vector, or NULL. */
} turn;

/* What is elementwise */

static bool is_id(const vir_value *value) { return value->op == VIR_OP_GLOBAL_ID && value->imm == 0; }

static bool is_word(const vir_type *type) { return type == &vir_f32 || type == &vir_u32 || type == &vir_i32; }

/* Whether it reaches the lane's own word of a parameter. */
static bool is_own_access(const vir_value *inst) {
  if (inst->op != VIR_OP_LOAD && inst->op != VIR_OP_STORE)
    return false;
  return vir_arg(inst, 0)->op == VIR_OP_PARAM && is_id(vir_arg(inst, 1)) && is_word(vir_arg(inst, 0)->type->element);
}

static bool is_gather(const vir_value *inst) {
  return inst->op == VIR_OP_LOAD && !is_id(vir_arg(inst, 1)) && !vir_is_const(vir_arg(inst, 1));
}

static bool only_reads(const vir_value *inst) { return inst->op == VIR_OP_LOAD || vir_op_is(inst->op, VIR_PURE); }

static bool is_not_elementwise(const vir_value *inst) {
  return !only_reads(inst) && !is_own_access(inst) && inst->op != VIR_OP_IF && inst->op != VIR_OP_YIELD;
}

static bool is_worth_fusing(const vir_func *func) {
  uint32_t lanes = func->workgroup[0];
  bool is_row = vir_workgroup_lanes(func) == lanes && lanes <= vir_nominal_size(func, 0);
  bool is_small = func->max_grid[0] && (uint64_t)func->max_grid[0] * lanes < LEAST_GRID;
  if (func->fused != 1 || !is_row || is_small || vir_holds(func->body->region, is_not_elementwise))
    return false;
  vir_effects effects = vir_analyze_effects(func).all;
  return effects.writes && effects.size <= LONGEST_KERNEL;
}

static bool is_fixed(const vir_value *value) {
  return vir_is_const(value) || (value->op == VIR_OP_LEN ? vir_arg(value, 0) : value)->op == VIR_OP_PARAM;
}

/* The `if id < bound` that holds all of the kernel's stores, or NULL. */
static const vir_value *find_guard(const vir_func *func) {
  const vir_value *inst = func->body->region->first;
  while (only_reads(inst))
    inst = inst->next;
  if (inst->op != VIR_OP_IF || inst->next->op != VIR_OP_YIELD || inst->regions[1]->first->op != VIR_OP_YIELD)
    return NULL;
  const vir_value *test = vir_arg(inst, 0);
  return test->op == VIR_OP_LT && is_id(vir_arg(test, 0)) && is_fixed(vir_arg(test, 1)) ? inst : NULL;
}

/* One turn */

static bool replace_id(vir_rewriter *r, const vir_value *inst) {
  const turn *t = r->data;
  if (is_id(inst))
    vir_map_to(r, inst, t->id);
  else if ((inst->op == VIR_OP_LOCAL_ID || inst->op == VIR_OP_GROUP_ID) && inst->imm == 0)
    vir_map_to(r, inst,
               vir_build_imm(r->b, inst->op == VIR_OP_LOCAL_ID ? VIR_OP_REM : VIR_OP_DIV, t->id, t->old_lanes));
  else
    return false;
  return true;
}

/* Starts turn number `index` of the lane whose first turn is `first`. */
static void begin_turn(turn *t, const turn *first, vir_value *index) {
  vir_builder *b = first->r.b;
  vir_value *quad = vir_build_imm(b, VIR_OP_DIV, index, QUAD);
  vir_value *id = vir_add(b, first->id, vir_build_imm(b, VIR_OP_MUL, quad, QUAD * b->func->workgroup[0]));
  id = vir_add(b, id, vir_build_imm(b, VIR_OP_REM, index, QUAD));
  *t = (turn){
      {b, VIR_SIDE_ARRAY(b->func->body, vir_value *), replace_id, t}, first->old_lanes, first->gathers, .id = id};
  t->quads = VIR_SIDE_ARRAY(b->func->body, vir_value *);
  vir_values params = b->func->body->region->params;
  vir_map_all(&t->r, params, vir_mapped_all(&first->r, params));
}

static void take_masked(turn *t, const vir_value *inst) {
  vir_builder *b = t->r.b;
  if (replace_id(&t->r, inst))
    return;
  vir_value copy = vir_remapped(&t->r, inst);
  copy.inbounds = false;
  if (inst->op == VIR_OP_STORE)
    vir_begin_if(b, t->mask);
  vir_map_to(&t->r, inst, vir_emit(b, copy));
  if (inst->op == VIR_OP_STORE)
    vir_end(b, VIR_NO_VALUES);
}

static void select_results(turn *t, const vir_value *branch) {
  vir_value *condition = vir_mapped(&t->r, vir_arg(branch, 0));
  for (uint32_t i = 0; i < branch->results.count; i++) {
    vir_value *taken = vir_mapped(&t->r, vir_arg(branch->regions[0]->last, i));
    vir_value *other = vir_mapped(&t->r, vir_arg(branch->regions[1]->last, i));
    vir_map_to(&t->r, branch->results.items[i], vir_select(t->r.b, condition, taken, other));
  }
}

/* The turns of a quad */

static vir_value *packed(turn *quad, const vir_value *old) {
  vir_builder *b = quad->r.b;
  if (quad->quads[old->id])
    return quad->quads[old->id];
  if (vir_is_const(old))
    return vir_splat(b, vir_mapped(&quad->r, old), QUAD);
  vir_value *lanes[QUAD];
  for (int i = 0; i < QUAD; i++)
    lanes[i] = vir_mapped(&quad[i].r, old);
  return vir_build(b, VIR_OP_VECTOR, (vir_values){lanes, QUAD});
}

static void access_quad(turn *quad, const vir_value *inst) {
  vir_builder *b = quad->r.b;
  vir_value *words = vir_mapped(&quad->r, vir_arg(inst, 0));
  vir_value *quads = vir_view(b, words, vir_vector_type(b->context, words->type->element, QUAD));
  vir_value *index = vir_build_imm(b, VIR_OP_DIV, quad->id, QUAD);
  if (inst->op == VIR_OP_LOAD)
    quad->quads[inst->id] = vir_load(b, quads, index);
  else
    vir_store(b, quads, index, packed(quad, vir_arg(inst, 2)));
}

static bool suits_vector(const turn *quad, const vir_value *inst) {
  if (quad->gathers || !vir_op_is(inst->op, VIR_LANEWISE) || vir_ops[inst->op].rule == VIR_RULE_WORDS)
    return false;
  bool takes_quad = false;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_value *arg = vir_arg(inst, i);
    if (!is_word(arg->type) && arg->type != &vir_bool)
      return false;
    takes_quad |= quad->quads[arg->id] != NULL;
  }
  return takes_quad && (is_word(inst->type) || inst->type == &vir_bool);
}

static void compute_quad(turn *quad, const vir_value *inst) {
  vir_builder *b = quad->r.b;
  vir_values args = vir_new_values(b, inst->args.count);
  for (uint32_t i = 0; i < args.count; i++)
    args.items[i] = packed(quad, vir_arg(inst, i));
  quad->quads[inst->id] = vir_build_typed(b, inst->op, vir_vector_type(b->context, inst->type, QUAD), args);
}

/* All turns together */

/* Gives each turn its own lane of those values that are in vectors. */
static void unpack(turn *turns, vir_values olds) {
  vir_builder *b = turns->r.b;
  for (uint32_t k = 0; k < olds.count; k++) {
    const vir_value *old = olds.items[k];
    for (uint32_t i = 0; i < TURNS && turns->quads[old->id]; i++)
      vir_map_to(&turns[i].r, old, vir_extract(b, turns[i - i % QUAD].quads[old->id], vir_const_u32(b, i % QUAD)));
  }
}

static void fuse_region(turn *turns, const vir_region *region, const vir_value *guard);

static void fuse_arm(turn *turns, const vir_value *branch, bool is_then) {
  vir_builder *b = turns->r.b;
  vir_value *outer[TURNS];
  for (int i = 0; i < TURNS; i++) {
    vir_value *condition = vir_mapped(&turns[i].r, vir_arg(branch, 0));
    condition = is_then ? condition : vir_not(b, condition);
    outer[i] = turns[i].mask;
    turns[i].mask = outer[i] ? vir_and(b, outer[i], condition) : condition;
  }
  fuse_region(turns, branch->regions[!is_then], NULL);
  unpack(turns, branch->regions[!is_then]->last->args);
  for (int i = 0; i < TURNS; i++)
    turns[i].mask = outer[i];
}

/* Every turn passes the guard. */
static void fuse_region(turn *turns, const vir_region *region, const vir_value *guard) {
  VIR_EACH_INST(inst, region) {
    turns->r.b->loc = inst->loc;
    if (inst == guard) {
      fuse_region(turns, inst->regions[0], NULL);
    } else if (inst->op == VIR_OP_IF) {
      unpack(turns, inst->args);
      fuse_arm(turns, inst, true);
      fuse_arm(turns, inst, false);
      for (int i = 0; i < TURNS; i++)
        select_results(&turns[i], inst);
    } else if (is_own_access(inst) && (inst->op == VIR_OP_LOAD || !turns->mask)) {
      for (int i = 0; i < TURNS; i += QUAD)
        access_quad(&turns[i], inst);
    } else if (suits_vector(turns, inst)) {
      for (int i = 0; i < TURNS; i += QUAD)
        compute_quad(&turns[i], inst);
    } else {
      unpack(turns, inst->args);
      for (int i = 0; i < TURNS; i++)
        take_masked(&turns[i], inst);
    }
  }
}

/* The ends */

typedef struct limit {
  const vir_rewriter *r;
  vir_value *end;
} limit;

/* A quad that ends past its buffer would lose the words that are inside. */
static void limit_to_buffer(const vir_value *inst, void *data) {
  limit *l = data;
  if (is_own_access(inst))
    l->end = vir_min(l->r->b, l->end, vir_len(l->r->b, vir_mapped(l->r, vir_arg(inst, 0))));
}

/* Old lanes from this id on do not exist, or do nothing. */
static vir_value *end_of_work(const turn *first, uint32_t max_grid, const vir_value *guard) {
  vir_builder *b = first->r.b;
  vir_value *groups = vir_build_axis(b, VIR_OP_GRID_SIZE, 0);
  groups = max_grid ? vir_build_imm(b, VIR_OP_MIN, groups, max_grid) : groups;
  vir_value *end = vir_build_imm(b, VIR_OP_MUL, groups, first->old_lanes);
  if (!guard)
    return end;
  const vir_value *bound = vir_arg(vir_arg(guard, 0), 1);
  bool is_len = bound->op == VIR_OP_LEN;
  return vir_min(b, end, is_len ? vir_len(b, vir_mapped(&first->r, vir_arg(bound, 0))) : vir_mapped(&first->r, bound));
}

static void build_body(const turn *first, uint32_t max_grid) {
  vir_builder *b = first->r.b;
  const vir_region *body = b->func->body->region;
  const vir_value *guard = find_guard(b->func);
  vir_value *end = end_of_work(first, max_grid, guard);
  limit whole = {&first->r, end};
  vir_walk(body, limit_to_buffer, &whole);
  turn turns[TURNS];
  for (int i = 0; i < TURNS; i++)
    begin_turn(&turns[i], first, vir_const_u32(b, i));

  vir_begin_if(b, vir_lt(b, turns[TURNS - 1].id, whole.end));
  fuse_region(turns, body, guard);
  vir_else(b, VIR_NO_VALUES);
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, TURNS), 1, VIR_NO_VALUES);
  begin_turn(turns, first, vir_loop_index(loop));
  vir_begin_if(b, vir_lt(b, turns->id, end));
  vir_end(b, vir_rewrite_region(&turns->r, body));
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
}

static void run(vir_func *func, const vir_target *target) {
  if (!vir_target_has(target, VIR_CAP_FUSE) || !is_worth_fusing(func))
    return;
  uint32_t old_lanes = func->workgroup[0];
  uint32_t old_max_grid = func->max_grid[0];
  uint32_t side_by_side = VIR_MAX(VIR_MIN(WANTED_LANES, target->limits[VIR_LIMIT_LANES]) / old_lanes, 1);
  vir_resize_workgroup(func, side_by_side * old_lanes, 1, 1);
  func->fused = side_by_side * TURNS;
  func->max_grid[0] = vir_running_groups(func, 0, old_max_grid);

  vir_builder b;
  turn first = {vir_begin_rewrite(&b, func, NULL, NULL), .old_lanes = old_lanes,
                .gathers = vir_holds(func->body->region, is_gather)};
  vir_value *group = vir_build_imm(&b, VIR_OP_MUL, vir_build_axis(&b, VIR_OP_GROUP_ID, 0), func->fused * old_lanes);
  first.id = vir_add(&b, group, vir_build_imm(&b, VIR_OP_MUL, vir_build_axis(&b, VIR_OP_LOCAL_ID, 0), QUAD));
  build_body(&first, old_max_grid);
  vir_end_body(&b, VIR_NO_VALUES);
}

const vir_pass vir_pass_fuse_groups = {
    .name = "fuse-groups",
    .summary = "Lets one workgroup of a short elementwise kernel do the work of several, with 16-byte accesses",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
