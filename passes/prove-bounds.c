/* prove-bounds: marks an access `inbounds` where value ranges show it to be, and unmarks all others.
 *
 * Unmarking is what keeps a program in its buffers: the mark is also in the text form, where anyone can write it. */
#include "analysis/ranges.h"
#include "ir/coop.h"
#include "passes/pass.h"

enum { REACH = 3 }; /* Additions. */

static bool is_length_of(const vir_value *value, const vir_value *buffer) {
  return value->op == VIR_OP_LEN && vir_arg(value, 0) == buffer;
}

/* The elements from an index on that a bound on it shows to exist. With `len - n`, one test covers n + 1. */
static uint64_t room_below(const vir_value *bound, const vir_value *buffer) {
  if (bound->op == VIR_OP_SUB_SAT && is_length_of(vir_arg(bound, 0), buffer) && vir_is_const(vir_arg(bound, 1)))
    return vir_arg(bound, 1)->imm + 1;
  return is_length_of(bound, buffer);
}

static uint64_t room_from(vir_ranges *ranges, const vir_value *index, const vir_value *buffer, unsigned reach) {
  uint64_t room = 0;
  for (const vir_bound *bound = vir_bounds_of(ranges, index); bound; bound = bound->next)
    room = VIR_MAX(room, room_below(bound->value, buffer));
  for (uint32_t i = 0; index->op == VIR_OP_ADD && reach && i < 2; i++) {
    uint64_t from_term = room_from(ranges, vir_arg(index, i), buffer, reach - 1);
    uint64_t used = VIR_MIN(from_term, vir_range_of(ranges, vir_arg(index, 1 - i)).hi);
    room = VIR_MAX(room, from_term - used);
  }
  return room;
}

/* Whether it is min(x, len - 1), and the buffer is not empty. */
static bool is_clamped(vir_ranges *ranges, const vir_value *index, const vir_value *buffer) {
  const vir_value *last = index->op == VIR_OP_MIN ? vir_arg(index, 1) : NULL;
  return last && last->op == VIR_OP_ADD && is_length_of(vir_arg(last, 0), buffer) &&
         vir_is_const_of(vir_arg(last, 1), UINT32_MAX) && vir_range_of(ranges, vir_arg(last, 0)).lo > 0;
}

static bool matrix_fits(vir_ranges *ranges, const vir_value *access) {
  vir_coop_place place = vir_coop_place_of(access);
  vir_range index = vir_range_of(ranges, vir_arg(access, VIR_COOP_INDEX));
  return index.hi <= place.last && index.zeros >= vir_trailing_zeros(place.alignment);
}

static bool elements_exist(vir_ranges *ranges, const vir_value *inst) {
  const vir_value *buffer = vir_arg(inst, 0);
  const vir_value *index = vir_arg(inst, 1);
  uint32_t count = inst->op == VIR_OP_VLOAD || inst->op == VIR_OP_VSTORE ? vir_arg(inst, 2)->type->lanes : 1;
  count = inst->op == VIR_OP_GATHER_QUAD ? 4 : count;
  return vir_range_of(ranges, index).hi + count <= vir_length_range(ranges->func, buffer).lo ||
         (count == 1 && is_clamped(ranges, index, buffer)) ||
         (index->type == &vir_u32 && count <= room_from(ranges, index, buffer, REACH));
}

static void prove(vir_ranges *ranges, const vir_value *inst, void *data) {
  (void)data;
  if (vir_op_is(inst->op, VIR_ACCESS))
    ((vir_value *)inst)->inbounds = (vir_is_coop_op(inst) ? matrix_fits : elements_exist)(ranges, inst);
}

/* No value depends on the marks, so they are set in place. */
static void run(vir_func *func, const vir_target *target) {
  (void)target;
  vir_analyze_ranges(func, prove, NULL);
}

const vir_pass vir_pass_prove_bounds = {
    .name = "prove-bounds",
    .summary = "Marks the accesses that value ranges show to be in bounds, and only those",
    .kinds = VIR_ON_DEVICE_CODE,
    .run = run,
};
