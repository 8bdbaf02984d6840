/* lower-wire: leaves only the types, ops and loops that vyre has. The wire writer refuses what has no way there. */
#include "ir/coop.h"
#include "passes/lanes.h"
#include "passes/legalize-types/narrow.h"
#include "passes/legalize-types/retype.h"
#include "passes/legalize-types/storage.h"
#include "passes/lower-wire/lowering.h"
#include "passes/turns.h"

/* vyre as the other passes see it: no vectors, dots or 64 bits. It has narrow integers only in memory, but f16 and bf16
 * are kept only beside them, so those go in a step of their own. */
enum { NARROW_STORAGE = VIR_CAP_STORAGE8 | VIR_CAP_STORAGE16 | VIR_CAP_F16_CONVERT | VIR_CAP_BF16 };
enum { NARROW_INTS = VIR_CAP_INT8 | VIR_CAP_INT16 };
static const vir_target with_narrow_ints = {"vyre", .vector_bits = 32, .capabilities = NARROW_STORAGE | NARROW_INTS};
static const vir_target with_words = {"vyre", .vector_bits = 32, .capabilities = NARROW_STORAGE};
/* Like a GPU, it has atomics only on words. */
static const vir_target with_word_atomics = {"vyre", .architecture = VIR_SPIRV,
                                             .capabilities = NARROW_STORAGE | NARROW_INTS};

static bool touches(const vir_value *inst, bool (*matches)(const vir_type *type)) {
  bool any = matches(inst->type);
  for (uint32_t i = 0; i < inst->args.count; i++)
    any |= matches(vir_arg(inst, i)->type);
  return any;
}

static bool is_f32(const vir_type *type) { return vir_lane_type(type) == &vir_f32; }
static bool is_f64(const vir_type *type) { return vir_lane_type(type) == &vir_f64; }
static bool is_no_word(const vir_type *type) {
  type = type->kind == VIR_TYPE_BUFFER ? type->element : type;
  return type != &vir_u32 && type != &vir_i32 && type != &vir_f32 && type != &vir_bool && type != &vir_void;
}

static bool has_f32(const vir_value *inst) { return touches(inst, is_f32); }
static bool needs_legalizing(const vir_value *inst) {
  vir_rule rule = vir_ops[inst->op].rule;
  return touches(inst, is_no_word) || rule == VIR_RULE_INT_DOT || rule == VIR_RULE_SCALING ||
         inst->op == VIR_OP_CONVERT_SAT;
}

/* The other passes would ask for a capability that vyre cannot be given. */
static void refuse_impossible(const vir_value *inst, void *data) {
  const vir_func *func = data;
  bool only_moves = inst->op == VIR_OP_SELECT || inst->op == VIR_OP_BITCAST;
  bool computes = vir_op_is(inst->op, VIR_LANEWISE | VIR_COMBINES) && !only_moves;
  if ((computes && touches(inst, is_f64)) || (vir_is_atomic(inst) && inst->type->bits == 64))
    VIR_CANNOT_EXPRESS(func, inst, "'%s' of %s\nnote: use a type of 32 bits", vir_ops[inst->op].name,
                       touches(inst, is_f64) ? "f64" : inst->type->name);
  if (inst->op == VIR_OP_MATMUL)
    VIR_CANNOT_EXPRESS(func, inst, "'matmul'\nnote: write a loop over 'decode'");
  if (vir_is_coop_op(inst))
    VIR_CANNOT_EXPRESS(func, inst, "cooperative matrices\nnote: write loops over their elements");
}

static void legalize(vir_func *func) {
  vir_walk(func->body->region, refuse_impossible, func);
  if (func->kind != VIR_KERNEL)
    return;
  if (!(func->float_mode & VIR_FLOAT_FLUSH) && vir_holds(func->body->region, has_f32))
    vir_remark_at(&func->module->source, func->loc, "vyre flushes the subnormals that '%s' keeps", func->name);
  func->float_mode |= VIR_FLOAT_FLUSH;
  if (!vir_holds(func->body->region, needs_legalizing))
    return;
  const vir_pass *const steps[] = {&vir_pass_lower_quant, &vir_pass_lower_dot, &vir_pass_simplify, &vir_pass_dce,
                                   &vir_pass_legalize_types};
  for (size_t i = 0; i < VIR_COUNT(steps); i++)
    steps[i]->run(func, &with_narrow_ints);
  vir_access_by_words(func, &with_word_atomics);
}

/* Loops. vyre's only one counts by 1, and cannot be left. */

static void count_by_one(vir_rewriter *r, const vir_value *old) {
  vir_builder *b = r->b;
  vir_value *turns = vir_count_turns(r, old);
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), turns, 1, vir_mapped_all(r, vir_loop_inits(old)));
  vir_value *index = vir_index_in_turn(r, old, vir_loop_index(loop));
  vir_map_all(r, old->results, vir_end(b, vir_rewrite_turn(r, old, index, vir_loop_carried(loop))));
}

static bool is_barrier(const vir_value *inst) { return vir_op_is(inst->op, VIR_SYNCS); }

/* In rounds that grow, so that the idle turns at the end are in proportion to the busy ones. The state is the
 * condition and the carried values. */
static void run_in_rounds(vir_rewriter *r, const vir_value *old) {
  enum { GROWTH_BITS = 2, ROUNDS = 16 };
  vir_builder *b = r->b;
  if (vir_holds(old->regions[0], is_barrier))
    VIR_CANNOT_EXPRESS(b->func, old,
                       "a 'while' around a barrier\n"
                       "note: use a 'for'");
  vir_value *zero = vir_const_u32(b, 0);
  vir_value *rounds = vir_begin_for(b, zero, vir_const_u32(b, ROUNDS), 1, vir_mapped_all(r, old->args));
  vir_values state = vir_loop_carried(rounds);
  vir_value *length =
      vir_shl(b, vir_const_u32(b, 1), vir_build_imm(b, VIR_OP_MUL, vir_loop_index(rounds), GROWTH_BITS));
  state = vir_loop_carried(vir_begin_for(b, zero, vir_select(b, state.items[0], length, zero), 1, state));
  vir_begin_if(b, state.items[0]);
  vir_map_all(r, vir_loop_carried(old), vir_values_after(state, 1));
  vir_else(b, vir_rewrite_region(r, old->regions[0]));
  vir_values after_turn = vir_end(b, state);
  vir_values after_round = vir_end(b, after_turn);
  state = vir_end(b, after_round);
  vir_begin_if(b, state.items[0]);
  vir_trap(b, zero, "a loop has run for over a billion turns");
  vir_end(b, VIR_NO_VALUES);
  vir_map_all(r, old->results, vir_values_after(state, 1));
}

/* Through a flag in shared memory. The first barrier waits for those who read it in the turn before. */
static vir_value *any_in_group(vir_builder *b, vir_value *condition) {
  vir_value *flag = vir_declare_shared(b, NULL, &vir_u32, 1);
  vir_value *zero = vir_const_u32(b, 0);
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  vir_store(b, flag, zero, zero);
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  vir_begin_if(b, condition);
  vir_store(b, flag, zero, vir_const_u32(b, 1));
  vir_end(b, VIR_NO_VALUES);
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  return vir_ne(b, vir_load(b, flag, zero), zero);
}

static bool rewrite_control(vir_rewriter *r, const vir_value *old) {
  if (old->op == VIR_OP_FOR && old->imm != 1)
    count_by_one(r, old);
  else if (old->op == VIR_OP_WHILE)
    run_in_rounds(r, old);
  else if (old->op == VIR_OP_GROUP_ANY)
    vir_map_to(r, old, any_in_group(r->b, vir_mapped(r, vir_arg(old, 0))));
  else
    return old->op == VIR_OP_PREFETCH;
  return true;
}

static void end_groups_past_max_grid(vir_builder *b) {
  for (unsigned axis = 0; axis < 3; axis++) {
    if (!b->func->max_grid[axis])
      continue;
    vir_begin_if(b, vir_build_imm(b, VIR_OP_GE, vir_build_axis(b, VIR_OP_GROUP_ID, axis), b->func->max_grid[axis]));
    vir_build(b, VIR_OP_RETURN, VIR_NO_VALUES);
    vir_end(b, VIR_NO_VALUES);
    b->func->max_grid[axis] = 0;
  }
}

static void lower_ops_and_control(vir_func *kernel) {
  if (vir_holds(kernel->body->region, needs_legalizing)) {
    vir_lower(kernel, vir_lower_half_bits, NULL);
    vir_widen_small_ops(kernel, &with_words);
    vir_retype(kernel, &with_words, &vir_hold_in_words);
    vir_pass_simplify.run(kernel, &with_words);
  }
  vir_lower(kernel, vir_lower_wire_op, NULL);
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, kernel, rewrite_control, NULL);
  b.loc = kernel->loc;
  end_groups_past_max_grid(&b);
  vir_end_body(&b, vir_rewrite_region(&r, kernel->body->region));
  vir_pass_dce.run(kernel, &with_words);
}

static void finish(vir_module *module) {
  VIR_EACH_FUNC(func, module)
    if (func->kind == VIR_TASK || func->kind == VIR_MODEL)
      VIR_CANNOT_EXPRESS(func, func, "the %s '%s'\nnote: it has only kernels", vir_func_kind_name(func->kind),
                         func->name);
  vir_run_passes(module,
                 VIR_PASSES(&vir_pass_infer_shapes, &vir_pass_inline, &vir_pass_one_lane, &vir_pass_lower_shapes),
                 &with_narrow_ints);
  VIR_EACH_FUNC(func, module)
    legalize(func);
  vir_unify_elements(module);
  VIR_EACH_FUNC(func, module)
    if (func->kind == VIR_KERNEL)
      lower_ops_and_control(func);
}

const vir_pass vir_pass_lower_wire = {
    .name = "lower-wire",
    .summary = "Rewrites the types, ops and loops that vyre lacks into those that it has",
    .shapes = VIR_SHAPES_UNKNOWN,
    .finish = finish,
};
