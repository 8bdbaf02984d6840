/* The buffer table. */
#include "wire/write/writer.h"

enum { UNRESTRICTED = 3 };

static wire_slot *add_slot(wire_writer *w, vir_param param) {
  if (w->slots.count == WIRE_MAX_BUFFERS)
    VIR_CANNOT_EXPRESS(w->entry, &param, "more than %d buffers", WIRE_MAX_BUFFERS);
  wire_slot *slot = VIR_NEW(w->scratch, wire_slot, 1);
  slot->param = param;
  slot->param.info.name = vir_unique_name(w, &w->buffer_names, param.info.name);
  VIR_PUSH(w->scratch, w->slots, slot);
  return slot;
}

/* A scalar becomes a buffer of one element. */
wire_slot *vir_add_param_slot(wire_writer *w, vir_param param) {
  if (param.info.role == VIR_ROLE_SCALAR) {
    const vir_type *type = param.info.type == &vir_bool ? &vir_u8 : param.info.type;
    param.info = (vir_param_info){param.info.name, type, VIR_ROLE_IN, .count = 1};
  }
  return add_slot(w, param);
}

/* A temporary is a result of which no byte is wanted. */
wire_slot *vir_add_inner_slot(wire_writer *w, const vir_func *func, const vir_value *inst) {
  bool is_shared = inst->op == VIR_OP_SHARED;
  const char *name = inst->name ? inst->name : vir_ops[inst->op].name;
  if (!vir_is_const(vir_arg(inst, 0)) || vir_arg(inst, 0)->imm == 0)
    VIR_CANNOT_EXPRESS(func, inst, "'%s' of a size that is not a literal above 0", vir_ops[inst->op].name);
  vir_param_info info = {name, inst->type->element, VIR_ROLE_OUT, (uint32_t)vir_arg(inst, 0)->imm,
                         .has_range = !is_shared};
  wire_slot *slot = add_slot(w, (vir_param){info, .loc = inst->loc});
  slot->is_shared = is_shared;
  return slot;
}

/* vyre has a lane for each element of the inputs too, if there is no result, or shared memory, or an atomic. */
static bool counts_inputs(const wire_writer *w) {
  bool has_result = false;
  bool has_cause = false;
  for (size_t i = 0; i < w->slots.count; i++) {
    has_result |= w->slots.items[i]->param.info.role != VIR_ROLE_IN;
    has_cause |= w->slots.items[i]->is_shared || w->slots.items[i]->has_atomics;
  }
  return has_cause || !has_result;
}

/* A pass may have removed the atomic or the shared memory for which the inputs counted. */
static void keep_counting_inputs(wire_writer *w) {
  bool should_count = false;
  for (size_t i = 0; i < w->entry->params.count; i++)
    should_count |= w->entry->params.items[i].sizes_grid;
  if (!should_count || counts_inputs(w))
    return;
  vir_param unused = {{"sizes_grid", &vir_u32, VIR_ROLE_OUT, .count = 1}, .loc = w->entry->loc};
  add_slot(w, unused)->is_shared = true;
}

static void settle_element(const wire_writer *w, wire_slot *slot) {
  vir_param_info *info = &slot->param.info;
  if (!slot->element)
    slot->element = vir_wire_type_tag(info->type) && info->type->bits >= 8 ? info->type : &vir_u8;
  if (!info->type->bits || !vir_wire_type_tag(slot->element))
    VIR_CANNOT_EXPRESS(w->entry, &slot->param, "the elements of '%s', which are %s", info->name, info->type->name);
  uint64_t size = vir_size_of(info->type, info->count);
  uint64_t granule =
      info->role == VIR_ROLE_OUT && size ? size : vir_size_of(info->type, vir_elements_per_word(info->type));
  if (slot->has_atomics && granule % sizeof(uint32_t))
    VIR_CANNOT_EXPRESS(w->entry, &slot->param,
                       "a change to part of a word of '%s', which may end inside one\n"
                       "note: make it an 'out' buffer whose count fills whole words",
                       info->name);
  if (info->has_range && !size)
    VIR_CANNOT_EXPRESS(w->entry, &slot->param, "a range of '%s', which has no count", info->name);
  info->count = vir_length_of(slot->element, size);
}

/* Whether it makes vyre infer a grid of another size than it makes vir. */
static bool changes_grid(const wire_writer *w, const wire_slot *slot, size_t index, bool inputs_count) {
  const vir_param_info *info = &slot->param.info;
  bool counts = !slot->is_shared && (info->role != VIR_ROLE_IN || inputs_count);
  const vir_param *param = index < w->entry->params.count ? &w->entry->params.items[index] : NULL;
  if (param && param->info.role == VIR_ROLE_SCALAR)
    return false;
  if (!param || !vir_sizes_grid(param))
    return counts;
  enum { SOME_BYTES = 1 << 16 };
  uint64_t lanes = (uint64_t)vir_length_of(info->type, SOME_BYTES) * vir_workgroup_lanes(w->kernel);
  uint64_t nominal_lanes = (uint64_t)vir_nominal_size(w->entry, 0) * vir_nominal_size(w->entry, 1);
  return lanes != nominal_lanes * vir_nominal_size(w->entry, 2) * vir_length_of(slot->element, SOME_BYTES);
}

static void settle_bindings(wire_writer *w) {
  vir_map taken = {0};
  uint32_t next = 0;
  for (size_t i = 0; i < w->slots.count; i++) {
    vir_param *param = &w->slots.items[i]->param;
    if (w->slots.items[i]->is_shared)
      continue;
    while (i >= w->entry->params.count && vir_map_get(&taken, &param->binding, sizeof param->binding))
      param->binding = next++;
    void **owner = vir_map_slot(w->scratch, &taken, &param->binding, sizeof param->binding);
    if (*owner)
      VIR_CANNOT_EXPRESS(w->entry, param, "a second buffer at binding %u", param->binding);
    *owner = param;
  }
}

void vir_settle_slots(wire_writer *w) {
  keep_counting_inputs(w);
  settle_bindings(w);
  bool inputs_count = counts_inputs(w);
  const wire_slot *cause = NULL;
  for (size_t i = 0; i < w->slots.count; i++) {
    settle_element(w, w->slots.items[i]);
    cause = !cause && changes_grid(w, w->slots.items[i], i, inputs_count) ? w->slots.items[i] : cause;
  }
  if (cause)
    vir_remark_at(&w->entry->module->source, cause->param.loc,
                  "vyre may infer another grid from '%s' than vir does\nnote: give it the grid",
                  cause->param.info.name);
}

/* Writing */

/* vyre cannot allocate a result without a count, so its caller gives the zeros. */
static bool is_allocated(const wire_slot *slot) {
  return slot->param.info.role == VIR_ROLE_OUT && slot->param.info.count && !slot->is_shared;
}

static wire_access access_of(const wire_slot *slot) {
  if (slot->is_shared)
    return WIRE_WORKGROUP;
  return slot->param.info.role == VIR_ROLE_IN ? WIRE_READ_ONLY : WIRE_READ_WRITE;
}

static void put_hints(wire_writer *w, vir_memory_hints hints) {
  static const uint8_t localities[] = {[VIR_LOCALITY_TEMPORAL] = 1, [VIR_LOCALITY_RANDOM] = 2};
  vir_put_u8(w, hints.coalesces);
  if (hints.coalesces)
    vir_put_u8(w, hints.coalesce_axis);
  vir_put_u32(w, hints.alignment);
  vir_put_u8(w, localities[hints.locality]);
}

/* Only one buffer may be marked as the output. It is the first that is allocated. */
void vir_put_buffer_entries(wire_writer *w) {
  bool has_output = false;
  vir_put_leb(w, w->slots.count);
  for (size_t i = 0; i < w->slots.count; i++) {
    const wire_slot *slot = w->slots.items[i];
    const vir_param_info *info = &slot->param.info;
    vir_put_string(w, info->name);
    vir_put_u32(w, slot->param.binding);
    vir_put_u32(w, info->count);
    vir_put_u8(w, is_allocated(slot) && !has_output);
    vir_put_u8(w, is_allocated(slot));
    has_output |= is_allocated(slot);
    vir_put_u8(w, info->has_range);
    if (info->has_range) {
      vir_put_leb(w, info->range_begin);
      vir_put_leb(w, info->range_end);
    }
    put_hints(w, slot->param.hints);
    vir_put_bytes(w, (uint8_t[]){UNRESTRICTED, false, false}, 3); /* No extraction of bytes, and no predicate. */
  }
}

/* A part of under 128 bytes has a length of one byte in front. */
static size_t open_part(wire_writer *w) {
  vir_put_u8(w, 0);
  return w->out->count;
}
static void close_part(const wire_writer *w, size_t start) {
  w->out->items[start - 1] = (uint8_t)(w->out->count - start);
}

static void put_region(wire_writer *w, const wire_slot *slot) {
  enum vir_memory_kind kind = slot->param.hints.kind;
  vir_put_u8(w, (kind == VIR_MEMORY_DEFAULT ? vir_usual_memory_kind(access_of(slot)) : kind) - VIR_MEMORY_GLOBAL);
  vir_put_u8(w, access_of(slot));
  vir_put_u8(w, vir_wire_type_tag(slot->element));
  vir_put_u8(w, 0); /* It is dense. */
  size_t part = open_part(w);
  vir_put_leb(w, slot->param.info.count);
  close_part(w, part);
  part = open_part(w);
  put_hints(w, slot->param.hints);
  close_part(w, part);
}

void vir_put_regions_and_outputs(wire_writer *w) {
  size_t writable = 0;
  vir_put_leb(w, w->slots.count);
  for (size_t i = 0; i < w->slots.count; i++) {
    vir_put_leb(w, i);
    put_region(w, w->slots.items[i]);
    writable += access_of(w->slots.items[i]) == WIRE_READ_WRITE;
  }
  vir_put_leb(w, writable);
  for (size_t i = 0; i < w->slots.count; i++)
    if (access_of(w->slots.items[i]) == WIRE_READ_WRITE)
      vir_put_leb(w, i);
}
