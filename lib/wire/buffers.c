/* The buffer table: each buffer has an entry in the metadata and a memory region, and the two make one parameter. */
#include "wire/file.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_VERSION_WITH_SHAPES = 6, LAST_LINEAR_TYPE = 3 };

typedef enum predicate {
  NO_PREDICATE,
  AT_LEAST,
  AT_MOST,
  EXACTLY,
  MULTIPLE_OF,
  MOD_EQUALS,
  AFFINE_RANGE,
  BOTH,
  EITHER,
  NEGATION,
} predicate;

#define REFUSE(in, buffer, fault, format, ...)                                                                         \
  vir_wire_fail(in, (buffer)->param.loc - 1, fault, "buffer '%s' " format, (buffer)->param.info.name, __VA_ARGS__)

static bool take_affine_range(wire_cursor *in, uint32_t count) {
  __extension__ __int128 value = (int64_t)vir_take_leb(in);
  value = value * count + (int64_t)vir_take_leb(in);
  int64_t least = (int64_t)vir_take_leb(in);
  int64_t most = (int64_t)vir_take_leb(in);
  return least <= value && value <= most;
}

/* Returns whether `count` meets the predicate. Only the outermost may be absent. */
static bool take_predicate(wire_cursor *in, uint32_t count, unsigned depth) {
  vir_check_depth(in, depth, WIRE_MAX_PREDICATE_DEPTH);
  predicate tag = vir_take_tag(in, depth == 1 ? NO_PREDICATE : AT_LEAST, NEGATION, "shape predicate");
  switch (tag) {
  case NO_PREDICATE: break;
  case AT_LEAST: return count >= vir_take_u32(in);
  case AT_MOST: return count <= vir_take_u32(in);
  case EXACTLY: return count == vir_take_u32(in);
  case MULTIPLE_OF:
  case MOD_EQUALS: {
    uint32_t modulus = vir_take_u32(in);
    uint32_t remainder = tag == MOD_EQUALS ? vir_take_u32(in) : 0;
    return modulus != 0 && count % modulus == remainder;
  }
  case AFFINE_RANGE: return take_affine_range(in, count);
  case BOTH:
  case EITHER: {
    bool left = take_predicate(in, count, depth + 1);
    bool right = take_predicate(in, count, depth + 1);
    return tag == BOTH ? left && right : left || right;
  }
  case NEGATION: return !take_predicate(in, count, depth + 1);
  }
  return true;
}

static vir_memory_hints take_hints(wire_cursor *in) {
  static const enum vir_locality localities[] = {VIR_LOCALITY_STREAMING, VIR_LOCALITY_TEMPORAL, VIR_LOCALITY_RANDOM};
  vir_memory_hints hints = {.coalesces = vir_take_flag(in)};
  hints.coalesce_axis = hints.coalesces ? vir_take_u8(in) : 0;
  hints.alignment = vir_take_u32(in);
  hints.locality = localities[vir_take_tag(in, 0, VIR_COUNT(localities) - 1, "cache locality")];
  return hints;
}

static void take_name(wire_file *file, wire_cursor *in, wire_buffer *buffer) {
  wire_string name = vir_take_string(in);
  buffer->param.loc = vir_loc_at(name.at);
  buffer->param.info.name = vir_string_to_name(&file->module->arena, name);
  void **slot = vir_map_slot(&file->module->context->scratch, &file->buffers_by_name, name.bytes, name.size);
  if (*slot)
    vir_wire_fail(in, name.at, WIRE_BAD_NAME, "two buffers are called '%s'", buffer->param.info.name);
  *slot = buffer;
}

static void take_entry(wire_file *file, wire_cursor *in, wire_buffer *buffer) {
  vir_param_info *info = &buffer->param.info;
  take_name(file, in, buffer);
  buffer->param.binding = vir_take_u32(in);
  info->count = vir_take_u32(in);
  buffer->is_output = vir_take_u8(in) != 0;
  buffer->is_live_out = vir_take_u8(in) != 0;
  info->has_range = vir_take_flag(in);
  if (info->has_range) {
    info->range_begin = vir_take_leb(in);
    info->range_end = vir_take_leb(in);
  }
  take_hints(in); /* The region's copy is the one that counts. */
  if (file->version < FIRST_VERSION_WITH_SHAPES)
    return;
  /* These two only narrow what vyre's validator accepts. */
  vir_take_tag(in, 0, LAST_LINEAR_TYPE, "linear type");
  vir_take_flag(in);
  if (!take_predicate(in, info->count, 1))
    REFUSE(in, buffer, WIRE_NO_MEANING, "has count %u, which breaks its shape predicate\nnote: mend one of the two",
           info->count);
}

void vir_take_buffer_entries(wire_file *file, wire_cursor *in) {
  file->buffer_count = vir_take_leb_count(in, WIRE_MAX_BUFFERS, "buffers");
  file->buffers = VIR_NEW(&file->module->context->scratch, wire_buffer, file->buffer_count);
  for (uint32_t i = 0; i < file->buffer_count; i++) {
    file->buffers[i].index = i;
    take_entry(file, in, &file->buffers[i]);
  }
}

enum vir_memory_kind vir_usual_memory_kind(wire_access access) {
  static const enum vir_memory_kind usual[] = {[WIRE_READ_ONLY] = VIR_MEMORY_READONLY,
                                               [WIRE_READ_WRITE] = VIR_MEMORY_GLOBAL,
                                               [WIRE_UNIFORM] = VIR_MEMORY_UNIFORM,
                                               [WIRE_WORKGROUP] = VIR_MEMORY_SHARED,
                                               [WIRE_WRITE_ONLY] = VIR_MEMORY_GLOBAL};
  return usual[access];
}

static enum vir_memory_kind memory_kind(uint8_t tag, wire_access access) {
  enum vir_memory_kind kind = VIR_MEMORY_GLOBAL + tag;
  return kind == vir_usual_memory_kind(access) ? VIR_MEMORY_DEFAULT : kind;
}

static vir_role role_of(const wire_buffer *buffer) {
  if (buffer->is_output || buffer->access == WIRE_WRITE_ONLY)
    return VIR_ROLE_OUT;
  if (buffer->access == WIRE_READ_WRITE)
    return buffer->is_live_out ? VIR_ROLE_OUT : VIR_ROLE_INOUT;
  return VIR_ROLE_IN;
}

/* Takes a leb that repeats what the file has said already. */
static void take_repeated(wire_cursor *in, uint32_t expected, const char *what) {
  size_t at = in->at;
  uint64_t found = vir_take_leb(in);
  if (found != expected)
    vir_wire_fail(in, at, WIRE_INCONSISTENT, "%s is %" PRIu64 ", but the buffer table calls for %u", what, found,
                  expected);
}

static void take_region(wire_cursor *in, wire_buffer *buffer) {
  take_repeated(in, buffer->index, "the id of this region");
  uint8_t kind = vir_take_tag(in, 0, VIR_MEMORY_PERSISTENT - VIR_MEMORY_GLOBAL, "memory kind");
  buffer->access = vir_take_tag(in, 0, WIRE_WRITE_ONLY, "buffer access");
  uint8_t type_tag = vir_take_buffer_type_tag(in);
  vir_take_tag(in, 0, 0, "shape");

  wire_cursor shape = vir_take_part(in, WIRE_MAX_REGION_PAYLOAD, "the shape");
  take_repeated(&shape, buffer->param.info.count, "the count of this region");
  buffer->type = vir_take_buffer_type(&shape, type_tag, buffer->param.info.name);
  vir_expect_end(&shape);

  wire_cursor hints = vir_take_part(in, WIRE_MAX_REGION_PAYLOAD, "the list of hints");
  buffer->param.hints = take_hints(&hints);
  vir_expect_end(&hints);

  buffer->param.hints.kind = memory_kind(kind, buffer->access);
  buffer->param.info.type = buffer->type.element;
  buffer->param.info.role = role_of(buffer);
}

/* The format measures a range as if an element of 4 bits took a byte, so a valid one may end past the last byte. */
static void fit_range(const wire_cursor *in, wire_buffer *buffer) {
  vir_param_info *info = &buffer->param.info;
  uint64_t room = (info->type->bits + 7) / 8 * info->count;
  if (info->type->bits == 0 || info->range_begin > info->range_end || info->range_end > room)
    REFUSE(in, buffer, WIRE_INCONSISTENT, "has the output range %" PRIu64 " to %" PRIu64 ", which is not in %u of %s",
           info->range_begin, info->range_end, info->count, buffer->type.name);
  info->range_end = VIR_MIN(info->range_end, vir_size_of(info->type, info->count));
  info->range_begin = VIR_MIN(info->range_begin, info->range_end);
}

static void claim_binding(const wire_cursor *in, vir_map *bindings, wire_buffer *buffer) {
  uint32_t binding = buffer->param.binding;
  void **slot = vir_map_slot(&in->source->context->scratch, bindings, &binding, sizeof binding);
  const wire_buffer *other = *slot;
  if (other)
    REFUSE(in, buffer, WIRE_NO_MEANING, "has binding %u, as '%s' has\nnote: give each its own", binding,
           other->param.info.name);
  *slot = buffer;
}

static void find_companions(const wire_file *file, wire_buffer *buffer) {
  for (vir_companion which = 0; which < VIR_COMPANION_COUNT; which++) {
    if (vir_sharing_of(buffer->type.element, which).kind == VIR_SHARING_NONE)
      continue;
    const char *name = vir_companion_name(&file->module->context->scratch, buffer->param.info.name, which);
    buffer->companions[which] = vir_map_get(&file->buffers_by_name, name, strlen(name));
  }
}

void vir_take_buffer_regions(wire_file *file, wire_cursor *in) {
  take_repeated(in, file->buffer_count, "the number of regions");
  vir_map bindings = {0};
  for (uint32_t i = 0; i < file->buffer_count; i++) {
    wire_buffer *buffer = &file->buffers[i];
    take_region(in, buffer);
    find_companions(file, buffer);
    bool is_shared = buffer->access == WIRE_WORKGROUP;
    if (buffer->param.info.count == 0 && (is_shared || buffer->is_output || buffer->is_live_out))
      REFUSE(in, buffer, WIRE_INCONSISTENT, "is %s, so its count must not be 0", is_shared ? "shared" : "an output");
    if (buffer->param.info.has_range)
      fit_range(in, buffer);
    if (!is_shared)
      claim_binding(in, &bindings, buffer);
  }
}

static bool is_in_output_set(const wire_buffer *buffer) {
  return buffer->access == WIRE_READ_WRITE || buffer->access == WIRE_WRITE_ONLY;
}

void vir_take_output_set(const wire_file *file, wire_cursor *in) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < file->buffer_count; i++)
    count += is_in_output_set(&file->buffers[i]);
  take_repeated(in, count, "the size of the output set");
  for (uint32_t i = 0; i < file->buffer_count; i++)
    if (is_in_output_set(&file->buffers[i]))
      take_repeated(in, i, "this member of the output set");
}

wire_buffer *vir_take_buffer(const wire_file *file, wire_cursor *in) {
  wire_string name = vir_take_string(in);
  wire_buffer *buffer = vir_map_get(&file->buffers_by_name, name.bytes, name.size);
  if (!buffer)
    vir_wire_fail(in, name.at, WIRE_BAD_NAME, "there is no buffer called '%s'",
                  vir_string_to_name(&file->module->context->scratch, name));
  return buffer;
}
