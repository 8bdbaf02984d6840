/* Async transfers, which copy at their wait.
 *
 * The wait of a paired transfer knows its start, and is a plain copy. Any other transfer is kept in its channel's
 * state, a variable of the lane, and its wait picks the route at run time. A misuse traps: it may be on a path that no
 * lane takes. */
#include "wire/reader.h"

enum { STATE_ROUTE, STATE_OFFSET, STATE_SIZE, STATE_LANES };

static vir_value *idle_state(vir_builder *b) {
  return vir_const(b, vir_vector_type(b->context, &vir_u32, STATE_LANES), 0);
}

/* Returns the number of the transfer's route among those of its channel. */
static uint32_t number_route(const wire_reader *r, vir_map *numbered, wire_transfer *transfer) {
  vir_arena *scratch = &r->b->context->scratch;
  wire_route route = transfer->route;
  uintptr_t key[] = {(uintptr_t)transfer->channel, route.source->index, route.destination->index, route.is_store};
  void **slot = vir_map_slot(scratch, numbered, key, sizeof key);
  const wire_transfer *earlier = *slot;
  if (earlier)
    return earlier->route_number;
  *slot = transfer;
  VIR_PUSH(scratch, transfer->channel->routes, route);
  return (uint32_t)transfer->channel->routes.count;
}

static void reset(const wire_reader *r, wire_variable *variable, vir_value *value) {
  variable->value = value;
  variable->phase = r->phase;
}

void vir_wire_begin_transfers(wire_reader *r) {
  const wire_phase *phase = vir_wire_phase(r);
  vir_map numbered = {0};
  r->transfer_count = 0;
  reset(r, &r->survey->pending, NULL);
  for (size_t i = 0; i < phase->transfers.count; i++) {
    wire_transfer *transfer = phase->transfers.items[i];
    transfer->channel->open = NULL;
    if (transfer->is_paired)
      continue;
    transfer->route_number = number_route(r, &numbered, transfer);
    reset(r, &transfer->channel->state, idle_state(r->b));
    reset(r, &r->survey->pending, vir_const_u32(r->b, 0));
  }
}

/* Traps where `condition` holds, or always if it is NULL. */
static void trap_if(const wire_reader *r, vir_value *condition, const char *text) {
  if (condition)
    vir_begin_if(r->b, condition);
  vir_trap(r->b, vir_const_u32(r->b, 0), text);
  if (condition)
    vir_end(r->b, VIR_NO_VALUES);
}

static vir_value *compare_route(vir_builder *b, vir_op op, vir_value *state, uint32_t number) {
  return vir_build_imm(b, op, vir_wire_lane(b, state, STATE_ROUTE), number);
}

static void copy(vir_builder *b, wire_route route, vir_value *offset, vir_value *size) {
  vir_value *zero = vir_const_u32(b, 0);
  vir_wire_copy_bytes(b, route.destination->value, route.is_store ? offset : zero, route.source->value,
                      route.is_store ? zero : offset, size);
}

void vir_wire_async_start(wire_reader *r, vir_value *offset, vir_value *size) {
  vir_builder *b = r->b;
  wire_transfer *transfer = vir_wire_phase(r)->transfers.items[r->transfer_count++];
  wire_channel *channel = transfer->channel;
  if (channel->state.value)
    trap_if(r, compare_route(b, VIR_OP_NE, channel->state.value, 0),
            "an async transfer starts while its tag is pending");
  if (transfer->is_paired) {
    transfer->offset = offset;
    transfer->size = size;
    channel->open = transfer;
    r->open_pair_count++;
    return;
  }
  channel->state.value =
      vir_build(b, VIR_OP_VECTOR, VIR_VALUES(vir_const_u32(b, transfer->route_number), offset, size));
  r->survey->pending.value = vir_build_imm(b, VIR_OP_ADD, r->survey->pending.value, 1);
}

static void wait_for_state(wire_reader *r, wire_channel *channel) {
  vir_builder *b = r->b;
  vir_value *state = channel->state.value;
  trap_if(r, state ? compare_route(b, VIR_OP_EQ, state, 0) : NULL, "an async wait has no pending transfer of its tag");
  if (!state)
    return;
  vir_value *offset = vir_wire_lane(b, state, STATE_OFFSET);
  vir_value *size = vir_wire_lane(b, state, STATE_SIZE);
  for (uint32_t i = 0; i < channel->routes.count; i++) {
    vir_begin_if(b, compare_route(b, VIR_OP_EQ, state, i + 1));
    copy(b, channel->routes.items[i], offset, size);
    vir_end(b, VIR_NO_VALUES);
  }
  channel->state.value = idle_state(b);
  r->survey->pending.value = vir_build_imm(b, VIR_OP_SUB, r->survey->pending.value, 1);
}

void vir_wire_async_wait(wire_reader *r, wire_string tag) {
  wire_channel *channel = vir_map_get(&vir_wire_phase(r)->channels, tag.bytes, tag.size);
  if (!channel->open) {
    wait_for_state(r, channel);
    return;
  }
  copy(r->b, channel->open->route, channel->open->offset, channel->open->size);
  channel->open = NULL;
  r->open_pair_count--;
}

void vir_wire_end_transfers(wire_reader *r) {
  static const char text[] = "a lane ends with an async transfer pending";
  vir_value *pending = r->survey->pending.value;
  if (r->open_pair_count > 0)
    trap_if(r, NULL, text);
  else if (pending)
    trap_if(r, vir_build_imm(r->b, VIR_OP_NE, pending, 0), text);
}
