/* Reads SPIR-V by its grammar. All that can be wrong with the input is found here, before any text is written. */
#include "spirv/dis/binary.h"

#include <string.h>

#define NON_SEMANTIC "NonSemantic."

typedef struct reader {
  const vir_source *source;
  vir_binary binary;
  const uint32_t *inst, *next, *end; /* The instruction, its first unread word, and its end. */
} reader;

#define FAIL(r, word, ...)                                                                                             \
  vir_fail_at((r)->source, vir_loc_at(sizeof(uint32_t) * (size_t)((word) - (r)->binary.words)), VIR_ERROR_INPUT,       \
              __VA_ARGS__)

vir_binary_id *vir_binary_find(vir_binary *binary, uint32_t id) {
  if (id < binary->low_id_count)
    return &binary->low_ids[id];
  void **slot = vir_map_slot(binary->arena, &binary->high_ids, &id, sizeof id);
  if (!*slot)
    *slot = VIR_NEW(binary->arena, vir_binary_id, 1);
  return *slot;
}

const uint32_t *vir_binary_definition(vir_binary *binary, uint32_t id, SpvOp opcode) {
  const uint32_t *definition = vir_binary_find(binary, id)->definition;
  return definition && vir_opcode(definition) == opcode ? definition : NULL;
}

const uint32_t *vir_binary_number_type(vir_binary *binary, const uint32_t *inst) {
  if (vir_opcode(inst) == SpvOpSwitch)
    return vir_binary_definition(binary, vir_binary_find(binary, inst[1])->type, SpvOpTypeInt);
  const uint32_t *integer = vir_binary_definition(binary, inst[1], SpvOpTypeInt);
  return integer ? integer : vir_binary_definition(binary, inst[1], SpvOpTypeFloat);
}

static const char *instruction_name(const reader *r) {
  return vir_term_name(vir_find_term(VIR_KIND_OPCODE, vir_opcode(r->inst)));
}

static const uint32_t *take(reader *r, vir_kind kind, size_t count) {
  if (count > (size_t)(r->end - r->next))
    FAIL(r, r->inst, "%s has a word count of %td, which leaves no room for its %s", instruction_name(r),
         r->end - r->inst, vir_kind_name(kind));
  const uint32_t *first = r->next;
  r->binary.kinds[first - r->binary.words] = kind;
  r->next += count;
  return first;
}

static vir_binary_id *read_id(reader *r, vir_kind kind) {
  const uint32_t *word = take(r, kind, 1);
  uint32_t bound = r->binary.words[SPV_HEADER_BOUND];
  if (*word == 0 || *word >= bound)
    FAIL(r, word, "%s has the id %u, but an id must be above 0 and below the header's bound of %u", instruction_name(r),
         *word, bound);
  vir_binary_id *id = vir_binary_find(&r->binary, *word);
  id->mentions++;
  return id;
}

static void read_result(reader *r, vir_kind kind) {
  const uint32_t *word = r->next;
  vir_binary_id *id = read_id(r, kind);
  if (id->definition)
    FAIL(r, word, "the id %u is defined twice\nnote: its first definition is at +0x%zx", *word,
         sizeof *word * (size_t)(id->definition - r->binary.words));
  id->definition = r->inst;
  id->type = word > r->inst + 1 ? word[-1] : 0;
}

static void read_string(reader *r, vir_kind kind) {
  size_t room = sizeof(uint32_t) * (size_t)(r->end - r->next);
  size_t length = strnlen((const char *)r->next, room);
  if (room && length == room)
    FAIL(r, r->next, "the string of %s has no NUL before the instruction ends", instruction_name(r));
  take(r, kind, length / sizeof(uint32_t) + 1);
}

static void read_number(reader *r, vir_kind kind) {
  const uint32_t *type = vir_binary_number_type(&r->binary, r->inst);
  if (!type || vir_number_words(type) == 0)
    FAIL(r, r->inst + 1, "%s needs %s that is defined before it, but the id %u is none", instruction_name(r),
         vir_opcode(r->inst) == SpvOpSwitch ? "an integer" : "a type of number", r->inst[1]);
  take(r, kind, vir_number_words(type));
}

static void read_operands(reader *r, const vir_grammar_term *term);

static const vir_grammar_term *known_term(const reader *r, const uint32_t *word, vir_kind kind, uint32_t value) {
  const vir_grammar_term *term = vir_find_term(kind, value);
  if (!term)
    FAIL(r, word, "there is no %s with the value %u\nnote: the module is damaged, or newer than vir's SPIR-V grammar",
         vir_kind_name(kind), value);
  return term;
}

static void read_choice(reader *r, vir_kind kind) {
  const uint32_t *word = take(r, kind, 1);
  read_operands(r, known_term(r, word, kind, *word));
}

static void read_mask(reader *r, vir_kind kind) {
  const uint32_t *word = take(r, kind, 1);
  for (uint32_t bits = *word; bits; bits &= bits - 1)
    read_operands(r, known_term(r, word, kind, bits & -bits));
}

/* An unknown set's instruction stays a number, and so does one of a later version of a non-semantic set. The grammar of
 * OpExtInst then takes the rest for ids. */
static void read_extended_op(reader *r, vir_kind kind) {
  const uint32_t *import = vir_binary_definition(&r->binary, r->next[-1], SpvOpExtInstImport);
  if (!import)
    FAIL(r, r->next - 1, "%s needs an OpExtInstImport that comes before it, but the id %u is none", instruction_name(r),
         r->next[-1]);
  const char *name = (const char *)(import + 2);
  vir_kind set = vir_find_instruction_set(name);
  bool may_be_later = strncmp(name, NON_SEMANTIC, strlen(NON_SEMANTIC)) == 0;
  if (set == VIR_KIND_OPCODE || r->next == r->end || (may_be_later && !vir_find_term(set, *r->next)))
    take(r, kind, 1);
  else
    read_choice(r, set);
}

static void read_operand(reader *r, vir_kind kind) {
  switch (vir_kind_form(kind)) {
  case VIR_FORM_ID:
  case VIR_FORM_RESULT_TYPE: read_id(r, kind); break;
  case VIR_FORM_RESULT: read_result(r, kind); break;
  case VIR_FORM_INTEGER:
  case VIR_FORM_FLOAT: take(r, kind, 1); break;
  case VIR_FORM_STRING: read_string(r, kind); break;
  case VIR_FORM_NUMBER: read_number(r, kind); break;
  case VIR_FORM_EXTENDED_OP: read_extended_op(r, kind); break;
  case VIR_FORM_CHOICE:
  case VIR_FORM_INSTRUCTION_SET: read_choice(r, kind); break;
  case VIR_FORM_MASK: read_mask(r, kind); break;
  case VIR_FORM_PAIR: read_operands(r, vir_find_term(kind, 0)); break;
  }
}

/* No term leads back to its own kind, so the grammar bounds the depth. */
static void read_operands(reader *r, const vir_grammar_term *term) {
  for (const vir_grammar_operand *operand = vir_term_operands(term); operand->repeat != VIR_REPEAT_END; operand++) {
    if (operand->repeat == VIR_REPEAT_ONCE || r->next < r->end)
      read_operand(r, operand->kind);
    while (operand->repeat == VIR_REPEAT_ANY && r->next < r->end)
      read_operand(r, operand->kind);
  }
}

static void read_instruction(reader *r, const uint32_t *inst) {
  const vir_grammar_term *term = known_term(r, inst, VIR_KIND_OPCODE, vir_opcode(inst));
  uint32_t count = *inst >> SpvWordCountShift;
  if (count == 0 || count > r->binary.end - inst)
    FAIL(r, inst, "%s has a word count of %u, but it must be from 1 to the %td that the module has left",
         vir_term_name(term), count, r->binary.end - inst);
  r->inst = inst;
  r->next = inst + 1;
  r->end = inst + count;
  read_operands(r, term);
  if (r->next < r->end)
    FAIL(r, r->next, "%s has a word count of %u, but its operands end after %td", vir_term_name(term), count,
         r->next - inst);
}

static const uint32_t *read_words(const vir_source *source, const void *bytes) {
  uint32_t magic = 0;
  if (source->size >= sizeof magic)
    memcpy(&magic, bytes, sizeof magic);
  if (magic != SpvMagicNumber && __builtin_bswap32(magic) != SpvMagicNumber)
    vir_fail_at(source, vir_loc_at(0), VIR_ERROR_INPUT,
                "this is no SPIR-V binary: it does not start with the magic number 0x%08x", SpvMagicNumber);
  size_t count = source->size / sizeof magic;
  if (count < SPV_HEADER_WORDS || source->size % sizeof magic)
    vir_fail_at(source, vir_loc_at(count * sizeof magic), VIR_ERROR_INPUT, "the module ends inside %s",
                count < SPV_HEADER_WORDS ? "its header" : "a word");
  uint32_t *words = memcpy(VIR_NEW(&source->context->scratch, uint32_t, count), bytes, source->size);
  for (size_t i = 0; magic != SpvMagicNumber && i < count; i++)
    words[i] = __builtin_bswap32(words[i]);
  return words;
}

static void check_version(const reader *r) {
  const uint32_t *version = &r->binary.words[SPV_HEADER_VERSION];
  if (*version < 0x10000 || *version > SpvVersion || *version & 0xff)
    FAIL(r, version, "the version is 0x%08x, but it must be that of SPIR-V 1.0 to 1.%u", *version,
         SpvVersion >> 8 & 0xff);
}

vir_binary vir_binary_read(const vir_source *source, const void *bytes) {
  vir_arena *arena = &source->context->scratch;
  const uint32_t *words = read_words(source, bytes);
  size_t count = source->size / sizeof *words;
  uint32_t low_id_count = VIR_MIN(words[SPV_HEADER_BOUND], count);
  reader r = {.source = source,
              .binary = {.arena = arena,
                         .words = words,
                         .end = words + count,
                         .kinds = VIR_NEW(arena, vir_kind, count),
                         .low_ids = VIR_NEW(arena, vir_binary_id, low_id_count),
                         .low_id_count = low_id_count}};
  check_version(&r);
  VIR_EACH_INSTRUCTION(inst, &r.binary)
    read_instruction(&r, inst);
  return r.binary;
}
