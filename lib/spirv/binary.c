#include "spirv/binary.h"

#include "ir/number.h"
#include "support/utf8.h"

#include <string.h>

/* SPIR-V's universal limits. */
enum { MOST_IDS = 4194303, MOST_WORDS = 0xffff };

static vir_arena *scratch(const spv_binary *m) { return &m->context->scratch; }

spv_binary vir_spv_begin(vir_context *context, const vir_target *target, bool has_vulkan_model) {
  static const uint32_t minor_versions[] = {[1] = 3, [2] = 5, [3] = 6, [4] = 6};
  spv_binary m = {.context = context,
                  .target = target,
                  .version = SPV_VERSION_1(minor_versions[target->vulkan_minor]),
                  .has_vulkan_model = has_vulkan_model};
  vir_spv_need(&m, SpvCapabilityShader);
  if (has_vulkan_model)
    vir_spv_need(&m, SpvCapabilityVulkanMemoryModel);
  return m;
}

spv_id vir_spv_new_id(spv_binary *m) {
  if (m->last_id + 1 == MOST_IDS)
    vir_fail(m->context, VIR_ERROR_TARGET, "the module needs more than the %d ids that SPIR-V allows", MOST_IDS);
  return ++m->last_id;
}

/* Instructions */

static uint32_t *extend(spv_binary *m, spv_stream *stream, size_t count) {
  if (stream->count + count > stream->capacity)
    stream->items = vir_reserve(scratch(m), stream->items, stream->count, VIR_MAX(stream->count + count, 64),
                                &stream->capacity, sizeof(uint32_t));
  stream->count += count;
  return stream->items + stream->count - count;
}

static uint32_t *copy_words(uint32_t *to, spv_words words) {
  for (size_t i = 0; i < words.count; i++)
    *to++ = words.items[i];
  return to;
}

/* Returns the room for the operands. */
static uint32_t *begin_instruction(spv_binary *m, spv_stream *stream, SpvOp op, size_t operands) {
  if (operands >= MOST_WORDS)
    vir_fail(m->context, VIR_ERROR_TARGET, "an instruction needs %zu words, and SPIR-V allows %d", operands + 1,
             MOST_WORDS);
  uint32_t *words = extend(m, stream, operands + 1);
  words[0] = (uint32_t)(operands + 1) << SpvWordCountShift | op;
  return words + 1;
}

void vir_spv_append(spv_binary *m, spv_stream *stream, spv_words words) {
  if (words.count)
    memcpy(extend(m, stream, words.count), words.items, words.count * sizeof(uint32_t));
}

void vir_spv_put(spv_binary *m, spv_stream *stream, SpvOp op, spv_words operands) {
  copy_words(begin_instruction(m, stream, op, operands.count), operands);
}

void vir_spv_put_text(spv_binary *m, spv_stream *stream, SpvOp op, spv_words before, const char *text,
                      spv_words after) {
  size_t length = strlen(text);
  size_t text_words = length / 4 + 1;
  uint32_t *at = copy_words(begin_instruction(m, stream, op, before.count + text_words + after.count), before);
  at[text_words - 1] = 0;
  memcpy(at, text, length + 1);
  copy_words(at + text_words, after);
}

spv_id vir_spv_put_value(spv_binary *m, spv_stream *stream, SpvOp op, spv_id type, spv_words operands) {
  spv_id id = vir_spv_new_id(m);
  copy_words(copy_words(begin_instruction(m, stream, op, 2 + operands.count), SPV_WORDS(type, id)), operands);
  return id;
}

static bool is_literal_string(const char *text) {
  size_t length = strlen(text);
  return length <= SPV_LONGEST_STRING && vir_utf8_valid_prefix((const uint8_t *)text, length) == length;
}

static void put_name(spv_binary *m, SpvOp op, spv_words what, const char *name) {
  if (name && is_literal_string(name))
    vir_spv_put_text(m, &m->sections[SPV_NAMES], op, what, name, SPV_NO_WORDS);
}

void vir_spv_name(spv_binary *m, spv_id id, const char *name) { put_name(m, SpvOpName, SPV_WORDS(id), name); }

void vir_spv_name_member(spv_binary *m, spv_id type, uint32_t member, const char *name) {
  put_name(m, SpvOpMemberName, SPV_WORDS(type, member), name);
}

void vir_spv_decorate(spv_binary *m, spv_words operands) {
  vir_spv_put(m, &m->sections[SPV_DECORATIONS], SpvOpDecorate, operands);
}

/* Types and constants */

/* Where the id of a declaration is kept. It starts as 0. */
static spv_id *id_in(spv_binary *m, void **slot) {
  if (!*slot)
    *slot = VIR_NEW(scratch(m), spv_id, 1);
  return *slot;
}

static spv_id *id_of_declaration(spv_binary *m, SpvOp op, spv_id type, spv_words operands) {
  uint32_t key[2 + VIR_MAX_LANES];
  copy_words(copy_words(key, SPV_WORDS(op, type)), operands);
  return id_in(m, vir_map_slot(scratch(m), &m->declared, key, (2 + operands.count) * sizeof *key));
}

spv_id vir_spv_new_type(spv_binary *m, SpvOp op, spv_words operands) {
  uint32_t *words = begin_instruction(m, &m->sections[SPV_GLOBALS], op, 1 + operands.count);
  copy_words(words + 1, operands);
  return words[0] = vir_spv_new_id(m);
}

spv_id vir_spv_declare_type(spv_binary *m, SpvOp op, spv_words operands) {
  spv_id *id = id_of_declaration(m, op, 0, operands);
  if (!*id)
    *id = vir_spv_new_type(m, op, operands);
  return *id;
}

static spv_id declare_constant(spv_binary *m, SpvOp op, const vir_type *type, spv_words operands) {
  spv_id type_id = vir_spv_type(m, type);
  spv_id *id = id_of_declaration(m, op, type_id, operands);
  if (!*id)
    *id = vir_spv_put_value(m, &m->sections[SPV_GLOBALS], op, type_id, operands);
  return *id;
}

static spv_id new_vector_type(spv_binary *m, const vir_type *type) {
  spv_id lane = vir_spv_type(m, type->element);
  if (type->lanes <= 4)
    return vir_spv_new_type(m, SpvOpTypeVector, SPV_WORDS(lane, type->lanes));
  vir_spv_need(m, SpvCapabilityLongVectorEXT);
  return vir_spv_new_type(m, SpvOpTypeVectorIdEXT, SPV_WORDS(lane, vir_spv_u32(m, type->lanes)));
}

static spv_id new_number_type(spv_binary *m, const vir_type *type) {
  uint32_t bits = (uint32_t)type->bits;
  m->has_int8 |= vir_is_int(type) && bits == 8;
  m->has_int16 |= vir_is_int(type) && bits == 16;
  m->has_f16 |= type == &vir_f16;
  bool is_encoded = vir_is_small(type) && type != &vir_f16;
  if (is_encoded || bits == 64)
    vir_spv_need_arithmetic(m, type);
  if (vir_is_int(type))
    return vir_spv_new_type(m, SpvOpTypeInt, SPV_WORDS(bits, type->is_signed));
  if (!is_encoded)
    return vir_spv_new_type(m, SpvOpTypeFloat, SPV_WORDS(bits));
  uint32_t byte_encoding = type == &vir_f8e4m3 ? SpvFPEncodingFloat8E4M3EXT : SpvFPEncodingFloat8E5M2EXT;
  return vir_spv_new_type(m, SpvOpTypeFloat, SPV_WORDS(bits, bits == 8 ? byte_encoding : SpvFPEncodingBFloat16KHR));
}

static spv_id new_coop_type(spv_binary *m, const vir_type *type) {
  static const uint32_t uses[] = {[VIR_COOP_LEFT] = SpvCooperativeMatrixUseMatrixAKHR,
                                  [VIR_COOP_RIGHT] = SpvCooperativeMatrixUseMatrixBKHR,
                                  [VIR_COOP_SUM] = SpvCooperativeMatrixUseMatrixAccumulatorKHR};
  vir_spv_need(m, SpvCapabilityCooperativeMatrixKHR);
  vir_spv_need_arithmetic(m, type->element);
  spv_id element = vir_spv_type(m, type->element);
  spv_id scope = vir_spv_u32(m, SpvScopeSubgroup);
  spv_id rows = vir_spv_u32(m, (uint32_t)type->rows);
  spv_id columns = vir_spv_u32(m, (uint32_t)type->columns);
  return vir_spv_new_type(m, SpvOpTypeCooperativeMatrixKHR,
                          SPV_WORDS(element, scope, rows, columns, vir_spv_u32(m, uses[type->use])));
}

static spv_id new_type(spv_binary *m, const vir_type *type) {
  switch (type->kind) {
  case VIR_TYPE_VOID: return vir_spv_new_type(m, SpvOpTypeVoid, SPV_NO_WORDS);
  case VIR_TYPE_BOOL: return vir_spv_new_type(m, SpvOpTypeBool, SPV_NO_WORDS);
  case VIR_TYPE_VECTOR: return new_vector_type(m, type);
  case VIR_TYPE_COOP: return new_coop_type(m, type);
  default: return new_number_type(m, type);
  }
}

spv_id vir_spv_type(spv_binary *m, const vir_type *type) {
  spv_id *id = id_in(m, vir_table_slot(scratch(m), &m->types, (uintptr_t)type, 0, 0));
  if (!*id)
    *id = new_type(m, type);
  return *id;
}

spv_id vir_spv_pointer_type(spv_binary *m, SpvStorageClass storage, spv_id pointee) {
  return vir_spv_declare_type(m, SpvOpTypePointer, SPV_WORDS(storage, pointee));
}

spv_id vir_spv_composite(spv_binary *m, const vir_type *type, spv_words lanes) {
  return declare_constant(m, SpvOpConstantComposite, type, lanes);
}

spv_id vir_spv_constant(spv_binary *m, const vir_type *type, uint64_t bits) {
  if (type->lanes > 1) {
    spv_id lanes[VIR_MAX_LANES] = {vir_spv_constant(m, type->element, bits)};
    for (uint32_t i = 1; i < type->lanes; i++)
      lanes[i] = lanes[0];
    return vir_spv_composite(m, type, (spv_words){lanes, type->lanes});
  }
  if (type == &vir_bool)
    return declare_constant(m, bits ? SpvOpConstantTrue : SpvOpConstantFalse, type, SPV_NO_WORDS);
  vir_spv_need_arithmetic(m, type);
  if (vir_is_int(type) && type->is_signed)
    bits = (uint64_t)vir_sign_extend(type, bits);
  uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
  return declare_constant(m, SpvOpConstant, type, (spv_words){words, type->bits > 32 ? 2 : 1});
}

void vir_spv_finish(spv_binary *m, vir_spirv *spirv, vir_arena *arena) {
  enum { GENERATOR = 0, SCHEMA = 0 };
  spv_stream head = {0};
  vir_spv_append(m, &head, SPV_WORDS(SpvMagicNumber, m->version, GENERATOR, m->last_id + 1, SCHEMA));
  vir_spv_declare_needs(m, &head, spirv, arena);
  if (m->glsl)
    vir_spv_put_text(m, &head, SpvOpExtInstImport, SPV_WORDS(m->glsl), "GLSL.std.450", SPV_NO_WORDS);
  SpvMemoryModel model = m->has_vulkan_model ? SpvMemoryModelVulkan : SpvMemoryModelGLSL450;
  vir_spv_put(m, &head, SpvOpMemoryModel, SPV_WORDS(SpvAddressingModelLogical, model));

  spirv->word_count = head.count;
  for (int i = 0; i < SPV_SECTION_COUNT; i++)
    spirv->word_count += m->sections[i].count;
  spv_stream all = {VIR_NEW(arena, uint32_t, spirv->word_count), 0, spirv->word_count};
  vir_spv_append(m, &all, spv_words_of(head));
  for (int i = 0; i < SPV_SECTION_COUNT; i++)
    vir_spv_append(m, &all, spv_words_of(m->sections[i]));
  spirv->words = all.items;
}
