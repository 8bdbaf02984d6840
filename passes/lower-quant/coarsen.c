/* Makes one lane run, in a loop, the neighbouring lanes that fill a word of a quant array.
 *
 * Their stores gather in registers, and the word is written once, after the loop. So a buffer qualifies only if it is
 * written at one index, outside loops, and not read after that. */
#include "passes/idioms.h"
#include "passes/lower-quant/words.h"

/* What is gathered for one buffer. */
enum { WORD_INDEX, BITS, MASK, STATE_SIZE };

typedef struct written {
  const vir_value *store; /* The first. */
  bool is_ruled_out;
  uint32_t slot; /* Of its state, if it is gathered. */
  bool is_gathered;
} written;

typedef struct coarsener {
  written *buffers; /* By the id of a root. */
  vir_effect_table effects;
  uint32_t count;
  vir_value *turn;
  vir_values state;
} coarsener;

static bool is_in_loop(const vir_value *inst) {
  for (const vir_value *owner = inst->parent->owner; owner; owner = owner->parent->owner)
    if (vir_is_loop(owner))
      return true;
  return false;
}

static written *buffer_of(const coarsener *c, const vir_value *access) {
  return &c->buffers[vir_buffer_root(vir_arg(access, 0))->id];
}

static void survey(const vir_value *inst, void *data) {
  coarsener *c = data;
  if (!vir_op_is(inst->op, VIR_ACCESS))
    return;
  written *w = buffer_of(c, inst);
  const vir_type *array = vir_arg(inst, 0)->type->element;
  if (inst->op != VIR_OP_STORE || array->kind != VIR_TYPE_QUANT_ARRAY) {
    w->is_ruled_out |= w->store || inst->op != VIR_OP_LOAD;
    return;
  }
  w->store = w->store ? w->store : inst;
  w->is_ruled_out |=
      is_in_loop(inst) || vir_arg(inst, 1) != vir_arg(w->store, 1) || array != vir_accessed_container(w->store);
}

/* Picks the buffers whose words have as many elements as those of the first that qualifies. Returns how many there are.
 */
static uint32_t choose_buffers(coarsener *c, const vir_func *kernel) {
  vir_values params = kernel->body->region->params;
  const vir_spread *spreads = NULL;
  uint32_t chosen = 0;
  for (uint32_t i = 0; i < params.count; i++) {
    written *w = &c->buffers[params.items[i]->id];
    if (!w->store || w->is_ruled_out)
      continue;
    uint32_t count = vir_accessed_container(w->store)->member_count;
    if (!c->count && vir_can_merge_lanes(kernel, count)) {
      c->count = count;
      spreads = vir_analyze_neighbours(kernel, count);
    }
    w->is_gathered = spreads && count == c->count && vir_spans_word(spreads[vir_arg(w->store, 1)->id], count);
    w->slot = chosen * STATE_SIZE;
    chosen += w->is_gathered;
  }
  return chosen;
}

static void gather(vir_rewriter *r, const vir_value *store) {
  const coarsener *c = r->data;
  vir_builder *b = r->b;
  const vir_type *array = vir_accessed_container(store);
  vir_value **state = c->state.items + buffer_of(c, store)->slot;
  vir_value *shift = vir_element_shift(b, array, c->turn);
  vir_value *mask = vir_shl(b, vir_const(b, array->element, vir_bits_of_members(array, 1)), shift);
  vir_value *bits = vir_shl(b, vir_encode_element(b, array, vir_mapped(r, vir_arg(store, 2))), shift);
  state[WORD_INDEX] = vir_build_imm(b, VIR_OP_DIV, vir_mapped(r, vir_arg(store, 1)), c->count);
  state[BITS] = vir_or(b, vir_and(b, state[BITS], vir_not(b, mask)), bits);
  state[MASK] = vir_or(b, state[MASK], mask);
}

/* An `if` also yields the state. One in a loop cannot change it. */
static void carry_through_if(vir_rewriter *r, const vir_value *inst) {
  coarsener *c = r->data;
  vir_values before = vir_copy_values(r->b, c->state);
  vir_begin_if(r->b, vir_mapped(r, vir_arg(inst, 0)));
  vir_values yields = vir_rewrite_region(r, inst->regions[0]);
  vir_else(r->b, vir_join_values(r->b->context, yields, c->state));
  c->state = before;
  yields = vir_rewrite_region(r, inst->regions[1]);
  vir_values results = vir_end(r->b, vir_join_values(r->b->context, yields, c->state));
  vir_map_all(r, inst->results, results);
  c->state = vir_copy_values(r->b, vir_values_after(results, yields.count));
}

static bool rewrite(vir_rewriter *r, const vir_value *inst) {
  const coarsener *c = r->data;
  if (vir_is_id_along_x(inst))
    vir_map_to(r, inst,
               vir_add(r->b, vir_build_imm(r->b, VIR_OP_MUL, vir_build_axis(r->b, inst->op, 0), c->count), c->turn));
  else if (inst->op == VIR_OP_STORE && buffer_of(c, inst)->is_gathered)
    gather(r, inst);
  else if (inst->op == VIR_OP_IF && c->effects.of[inst->id].writes && !is_in_loop(inst))
    carry_through_if(r, inst);
  else
    return false;
  return true;
}

static void start_state(vir_builder *b, const coarsener *c, const written *w) {
  vir_value **state = c->state.items + w->slot;
  state[WORD_INDEX] = vir_const_u32(b, 0);
  state[BITS] = state[MASK] = vir_const(b, vir_accessed_container(w->store)->element, 0);
}

static void write_word(vir_rewriter *r, vir_values gathered, const written *w) {
  const vir_type *array = vir_accessed_container(w->store);
  vir_value **state = gathered.items + w->slot;
  vir_store_bits(r->b, vir_words_of(r, w->store, array->element), state[WORD_INDEX], state[BITS], state[MASK],
                 vir_bits_of_members(array, UINT64_MAX));
}

bool vir_coarsen_lanes(vir_func *kernel) {
  coarsener c = {.buffers = VIR_SIDE_ARRAY(kernel->body, written), .effects = vir_analyze_effects(kernel)};
  vir_walk(kernel->body->region, survey, &c);
  uint32_t chosen = choose_buffers(&c, kernel);
  if (!chosen)
    return false;

  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, kernel, rewrite, &c);
  vir_values params = kernel->body->region->params;
  c.state = vir_new_values(&b, chosen * STATE_SIZE);
  for (uint32_t i = 0; i < params.count; i++)
    if (c.buffers[params.items[i]->id].is_gathered)
      start_state(&b, &c, &c.buffers[params.items[i]->id]);
  vir_value *loop = vir_begin_for(&b, vir_const_u32(&b, 0), vir_const_u32(&b, c.count), 1, c.state);
  c.turn = vir_loop_index(loop);
  c.state = vir_copy_values(&b, vir_loop_carried(loop));
  vir_rewrite_region(&r, kernel->body->region);
  vir_values gathered = vir_end(&b, c.state);
  for (uint32_t i = 0; i < params.count; i++)
    if (c.buffers[params.items[i]->id].is_gathered)
      write_word(&r, gathered, &c.buffers[params.items[i]->id]);
  vir_end_body(&b, VIR_NO_VALUES);
  vir_merge_lanes(kernel, c.count);
  return true;
}
