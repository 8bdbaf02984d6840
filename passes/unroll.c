/* unroll: copies the body of an innermost `for` where that lets simplify fold something.
 *
 * - A short loop with literal bounds becomes straight code. So does a longer one that shifts by its index.
 * - A loop that unpacks words, by `k / 8` and `k % 8`, runs 8 turns at a time. Then the shifts are literals, and each
 *   word is loaded once. */
#include "analysis/effects.h"
#include "analysis/interval.h"
#include "passes/pass.h"
#include "passes/turns.h"

/* Each copy of an access brings its own bounds check. */
enum { MOST_TURNS = 8, MOST_TURNS_WITH_ACCESS = 4, MOST_FLAT_SIZE = 64, LARGEST_FACTOR = 16, MOST_UNROLLED_SIZE = 256 };

/* Whether `value` is the index, or comes from it by ops with literals. */
static bool follows_index(const vir_value *value, const vir_value *index) {
  for (int reach = 0; reach < 4 && value != index; reach++) {
    if (!vir_op_is(value->op, VIR_LANEWISE) ||
        (value->args.count > 1 && !vir_is_const(vir_arg(value, 0)) && !vir_is_const(vir_arg(value, 1))))
      return false;
    value = vir_arg(value, value->args.count > 1 && vir_is_const(vir_arg(value, 0)));
  }
  return value == index;
}

/* Whether each turn takes another field out of a word. */
static bool unpacks_word(const vir_value *loop) {
  VIR_EACH_INST(inst, loop->regions[0])
    if ((inst->op == VIR_OP_SHR || inst->op == VIR_OP_SHL) && !vir_is_const(vir_arg(inst, 0)) &&
        follows_index(vir_arg(inst, 1), vir_loop_index(loop)))
      return true;
  return false;
}

static bool flatten(vir_rewriter *r, const vir_value *loop, vir_effects body) {
  const vir_value *from = vir_arg(loop, 0);
  const vir_value *to = vir_arg(loop, 1);
  if (!vir_is_const(from) || !vir_is_const(to) || from->imm >= to->imm)
    return false;
  uint64_t turns = (to->imm - from->imm - 1) / loop->imm + 1;
  bool is_short =
      turns <= (body.reads || body.writes ? MOST_TURNS_WITH_ACCESS : MOST_TURNS) && turns * body.size <= MOST_FLAT_SIZE;
  if (!is_short && (turns > LARGEST_FACTOR || turns * body.size > MOST_UNROLLED_SIZE || !unpacks_word(loop)))
    return false;
  vir_flatten_loop(r, loop, from->imm, to->imm);
  return true;
}

typedef struct factor_search {
  const vir_value *index;
  uint32_t factor;
} factor_search;

/* simplify has made `k / n` a shift. */
static void find_factor(const vir_value *inst, void *data) {
  factor_search *search = data;
  if (inst->op != VIR_OP_SHR || vir_arg(inst, 0) != search->index || !vir_is_const(vir_arg(inst, 1)))
    return;
  uint64_t factor = UINT64_C(1) << (vir_arg(inst, 1)->imm % 32);
  if (factor <= LARGEST_FACTOR)
    search->factor = VIR_MAX(search->factor, (uint32_t)factor);
}

static vir_values emit_loop(vir_rewriter *r, const vir_value *loop, vir_value *from, vir_value *to, uint32_t factor,
                            vir_values inits) {
  vir_value *unrolled = vir_begin_for(r->b, from, to, factor, inits);
  vir_values carried = vir_loop_carried(unrolled);
  for (uint32_t turn = 0; turn < factor; turn++)
    carried = vir_rewrite_turn(r, loop, vir_build_imm(r->b, VIR_OP_ADD, vir_loop_index(unrolled), turn), carried);
  return vir_end(r->b, carried);
}

static bool unroll_by_words(vir_rewriter *r, const vir_value *loop, vir_effects body) {
  /* Lanes with different ends would take one turn in different loops, and miss each other in a subgroup op. */
  bool may_part_lanes = (body.flags & VIR_EFFECT_SUBGROUP) && !vir_is_const(vir_arg(loop, 1));
  if (loop->imm != 1 || !vir_is_const_of(vir_arg(loop, 0), 0) || may_part_lanes)
    return false;
  factor_search search = {vir_loop_index(loop), 1};
  vir_walk(loop->regions[0], find_factor, &search);
  if (search.factor == 1 || search.factor * body.size > MOST_UNROLLED_SIZE)
    return false;
  vir_value *to = vir_mapped(r, vir_arg(loop, 1));
  vir_value *whole = vir_build_imm(r->b, VIR_OP_AND, to, ~(search.factor - 1));
  vir_values inits = vir_mapped_all(r, vir_loop_inits(loop));
  vir_values carried = emit_loop(r, loop, vir_const_u32(r->b, 0), whole, search.factor, inits);
  vir_map_all(r, loop->results, emit_loop(r, loop, whole, to, 1, carried));
  return true;
}

static bool unroll(vir_rewriter *r, const vir_value *inst) {
  if (inst->op != VIR_OP_FOR)
    return false;
  vir_effects body = vir_region_effects(r->data, inst->regions[0]);
  if (body.flags & (VIR_EFFECT_LOOPS | VIR_EFFECT_SYNCS | VIR_EFFECT_SHARED))
    return false;
  return flatten(r, inst, body) || unroll_by_words(r, inst, body);
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  vir_effect_table effects = vir_analyze_effects(func);
  vir_rewrite(func, unroll, &effects);
}

const vir_pass vir_pass_unroll = {
    .name = "unroll",
    .summary = "Unrolls short loops, and loops that unpack words",
    .kinds = VIR_ON_DEVICE_CODE,
    .run = run,
};
