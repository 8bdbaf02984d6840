/* Prints a module in the syntax of spirv-as. */
#include "spirv/dis/literal.h"
#include "spirv/dis/names.h"

#include <stdio.h>
#include <string.h>

enum { BLOCK_SIZE = 1 << 16, DECIMAL_SIZE = sizeof "4294967295" };

/* What comes before an opcode. A result stands at the right end of it. */
#define MARGIN "               "

typedef struct printer {
  vir_binary binary;
  vir_writer write;
  void *data;
  char *block; /* Text that is not yet written. */
  size_t used;
} printer;

static void flush(printer *p) {
  p->write(p->block, p->used, p->data);
  p->used = 0;
}

static void put_char(printer *p, char c) {
  if (p->used == BLOCK_SIZE)
    flush(p);
  p->block[p->used++] = c;
}

static void put(printer *p, const char *text) {
  while (*text)
    put_char(p, *text++);
}

/* Most of a module is ids, and snprintf would take most of the time. */
static const char *decimal(char out[DECIMAL_SIZE], uint32_t number) {
  char *first = out + DECIMAL_SIZE - 1;
  *first = '\0';
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  return first;
}

static const char *id_text(char out[DECIMAL_SIZE], printer *p, uint32_t id) {
  const char *name = vir_binary_find(&p->binary, id)->name;
  return name ? name : decimal(out, id);
}

/* Returns how many words the string has. */
static size_t print_string(printer *p, const char *text) {
  size_t length = 0;
  put_char(p, '"');
  for (; text[length]; length++) {
    if (text[length] == '"' || text[length] == '\\')
      put_char(p, '\\');
    put_char(p, text[length]);
  }
  put_char(p, '"');
  return length / sizeof(uint32_t) + 1;
}

/* The assembler takes these as they are. */
static void print_raw_words(printer *p, const uint32_t *words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    char text[sizeof " !0x12345678"];
    snprintf(text, sizeof text, "%s!0x%08x", i ? " " : "", words[i]);
    put(p, text);
  }
}

/* Returns how many words the number has. */
static size_t print_number(printer *p, const uint32_t *type, const uint32_t *words) {
  char text[VIR_NUMBER_TEXT_SIZE];
  if (vir_spell_number(text, type, words, VIR_NUMBER_EXACT))
    put(p, text);
  else
    print_raw_words(p, words, vir_number_words(type));
  return vir_number_words(type);
}

static void print_term(printer *p, vir_kind kind, uint32_t value) {
  const vir_grammar_term *term = vir_find_term(kind, value);
  if (term)
    put(p, vir_term_name(term));
  else /* An empty mask, of a kind that has no word for it. */
    print_raw_words(p, &value, 1);
}

static void print_mask(printer *p, vir_kind kind, uint32_t bits) {
  print_term(p, kind, bits & -bits);
  while (bits &= bits - 1) {
    put_char(p, '|');
    print_term(p, kind, bits & -bits);
  }
}

/* Returns how many words the operand has. */
static size_t print_operand(printer *p, const uint32_t *inst, const uint32_t *word) {
  static const uint32_t float_type[] = {3 << SpvWordCountShift | SpvOpTypeFloat, 0, 32};
  char text[DECIMAL_SIZE];
  vir_kind kind = vir_kind_at(&p->binary, word);
  if (vir_kind_form(kind) != VIR_FORM_RESULT)
    put_char(p, ' ');
  switch (vir_kind_form(kind)) {
  case VIR_FORM_ID:
  case VIR_FORM_RESULT_TYPE:
    put_char(p, '%');
    put(p, id_text(text, p, *word));
    break;
  case VIR_FORM_INTEGER:
  case VIR_FORM_EXTENDED_OP: put(p, decimal(text, *word)); break;
  case VIR_FORM_FLOAT: return print_number(p, float_type, word);
  case VIR_FORM_STRING: return print_string(p, (const char *)word);
  case VIR_FORM_NUMBER: return print_number(p, vir_binary_number_type(&p->binary, inst), word);
  case VIR_FORM_CHOICE:
  case VIR_FORM_INSTRUCTION_SET: print_term(p, kind, *word); break;
  case VIR_FORM_MASK: print_mask(p, kind, *word); break;
  case VIR_FORM_RESULT:
  case VIR_FORM_PAIR: break;
  }
  return 1;
}

/* A result is the first operand, or follows its type. Returns 0 if there is none. */
static uint32_t result_of(const printer *p, const uint32_t *inst) {
  for (const uint32_t *word = inst + 1; word < vir_next_instruction(inst) && word <= inst + 2; word++)
    if (vir_kind_form(vir_kind_at(&p->binary, word)) == VIR_FORM_RESULT)
      return *word;
  return 0;
}

static void print_margin(printer *p, uint32_t result) {
  if (!result) {
    put(p, MARGIN);
    return;
  }
  char text[DECIMAL_SIZE];
  const char *name = id_text(text, p, result);
  put(p, &MARGIN[VIR_MIN(strlen("% = ") + strlen(name), strlen(MARGIN))]);
  put_char(p, '%');
  put(p, name);
  put(p, " = ");
}

static void print_instruction(printer *p, const uint32_t *inst) {
  print_margin(p, result_of(p, inst));
  print_term(p, VIR_KIND_OPCODE, vir_opcode(inst));
  for (const uint32_t *word = inst + 1; word < vir_next_instruction(inst);)
    word += print_operand(p, inst, word);
  put_char(p, '\n');
}

/* spirv-as takes the version from this comment. */
static void print_header(printer *p) {
  const uint32_t *header = p->binary.words;
  uint32_t version = header[SPV_HEADER_VERSION];
  uint32_t generator = header[SPV_HEADER_GENERATOR];
  put(p, vir_format(p->binary.arena, "; SPIR-V\n; Version: %u.%u\n; Generator: %u; %u\n; Bound: %u\n; Schema: %u\n",
                    version >> 16, version >> 8 & 0xff, generator >> 16, generator & 0xffff, header[SPV_HEADER_BOUND],
                    header[SPV_HEADER_SCHEMA]));
}

typedef struct request {
  vir_source source;
  const void *bytes;
  vir_disassemble_options options;
  vir_writer write;
  void *data;
} request;

static void disassemble(void *data) {
  const request *r = data;
  if (r->source.size > VIR_MAX_SPIRV_SIZE)
    vir_fail_at(&r->source, 0, VIR_ERROR_INPUT, "the module is larger than the limit of %zu bytes", VIR_MAX_SPIRV_SIZE);
  printer p = {.binary = vir_binary_read(&r->source, r->bytes), .write = r->write, .data = r->data};
  p.block = VIR_NEW(p.binary.arena, char, BLOCK_SIZE);
  vir_name_ids(&p.binary, &r->options);
  print_header(&p);
  VIR_EACH_INSTRUCTION(inst, &p.binary)
    print_instruction(&p, inst);
  flush(&p);
}

vir_status vir_disassemble(vir_context *context, const void *bytes, size_t size, const vir_disassemble_options *options,
                           vir_writer write, void *data) {
  VIR_NEED(NULL, context);
  if (size)
    VIR_NEED(context, bytes);
  VIR_NEED(context, write);
  request r = {.bytes = bytes, .options = VIR_DISASSEMBLE_OPTIONS_INIT, .write = write, .data = data};
  VIR_READ_OPTIONS(context, &r.options, options);
  r.source = (vir_source){.context = context, .name = r.options.name ? r.options.name : "<input>", .size = size};
  return vir_try(context, disassemble, &r);
}
