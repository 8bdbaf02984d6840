#include "spirv/dis/grammar.h"

#include "support/arena.h"

#include <string.h>

/* The tables hold indices, so that loading them relocates nothing. */
struct vir_grammar_term {
  uint32_t value;
  unsigned name : 18, operands : 14;
};

typedef struct vir_grammar_kind {
  unsigned name : 18, form : 14;
  uint16_t first_term, term_count; /* Sorted by value. */
} vir_grammar_kind;

#include "spirv-grammar.inc"

_Static_assert(sizeof names <= 1 << 18 && VIR_COUNT(operands) <= 1 << 14 && VIR_COUNT(terms) <= UINT16_MAX &&
                   VIR_COUNT(kinds) <= UINT8_MAX,
               "the grammar has outgrown its indices");

vir_grammar_form vir_kind_form(vir_kind kind) { return kinds[kind].form; }
const char *vir_kind_name(vir_kind kind) { return names + kinds[kind].name; }

static bool is_imported_as(const char *set, const char *name) {
  size_t length = strlen(set);
  return strncmp(set, name, length) == 0 && (!name[length] || set[length - 1] == '.');
}

vir_kind vir_find_instruction_set(const char *name) {
  for (size_t kind = 0; kind < VIR_COUNT(kinds); kind++)
    if (kinds[kind].form == VIR_FORM_INSTRUCTION_SET && is_imported_as(vir_kind_name(kind), name))
      return kind;
  return VIR_KIND_OPCODE;
}

const vir_grammar_term *vir_find_term(vir_kind kind, uint32_t value) {
  const vir_grammar_term *first = &terms[kinds[kind].first_term];
  size_t count = kinds[kind].term_count;
  for (; count > 1; count -= count / 2)
    first += first[count / 2].value <= value ? count / 2 : 0;
  return count && first->value == value ? first : NULL;
}

const char *vir_term_name(const vir_grammar_term *term) { return names + term->name; }
const vir_grammar_operand *vir_term_operands(const vir_grammar_term *term) { return &operands[term->operands]; }
