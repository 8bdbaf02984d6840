/* SPIR-V's grammar, as utils/tabulate-spirv makes it from SPIRV-Headers.
 *
 * An operand has a kind. Some kinds list terms: named values, each of which may bring operands of its own. So an
 * opcode, an extended instruction, a decoration and one bit of a mask are all the same thing. */
#ifndef VIR_SPIRV_DIS_GRAMMAR_H
#define VIR_SPIRV_DIS_GRAMMAR_H

#include <stdint.h>

typedef enum vir_grammar_form {
  VIR_FORM_ID,
  VIR_FORM_RESULT,
  VIR_FORM_RESULT_TYPE,
  VIR_FORM_INTEGER,
  VIR_FORM_FLOAT,
  VIR_FORM_STRING,
  VIR_FORM_NUMBER,          /* Of the instruction's type, or of its selector's. */
  VIR_FORM_EXTENDED_OP,     /* A term of the set that the operand before it imports. */
  VIR_FORM_CHOICE,          /* One term. */
  VIR_FORM_INSTRUCTION_SET, /* One term. The kind has the name by which it is imported. */
  VIR_FORM_MASK,            /* A term for each bit. */
  VIR_FORM_PAIR,            /* No word of its own: only the operands of its term 0. */
} vir_grammar_form;

/* The index of a kind. */
typedef uint8_t vir_kind;
enum { VIR_KIND_OPCODE };

enum { VIR_REPEAT_END, VIR_REPEAT_ONCE, VIR_REPEAT_OPTIONAL, VIR_REPEAT_ANY };

typedef struct vir_grammar_operand {
  vir_kind kind;
  uint8_t repeat;
} vir_grammar_operand;

typedef struct vir_grammar_term vir_grammar_term;

vir_grammar_form vir_kind_form(vir_kind kind);
const char *vir_kind_name(vir_kind kind);

/* The kind of an imported set's instructions, or VIR_KIND_OPCODE if the set is unknown. */
vir_kind vir_find_instruction_set(const char *name);

/* Returns NULL if the kind has no such value. */
const vir_grammar_term *vir_find_term(vir_kind kind, uint32_t value);
const char *vir_term_name(const vir_grammar_term *term);

/* The list ends with VIR_REPEAT_END. */
const vir_grammar_operand *vir_term_operands(const vir_grammar_term *term);

#endif
