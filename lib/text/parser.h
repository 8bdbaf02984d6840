/* The parts of the parser. docs/ir.md has the grammar. */
#ifndef VIR_TEXT_PARSER_H
#define VIR_TEXT_PARSER_H

#include "ir/quant.h"
#include "text/syntax.h"

/* A type that is not a buffer's. */
const vir_type *vir_parse_element_type(vir_lexer *lexer);
/* Any type: a buffer's is its element's and "[]". */
const vir_type *vir_parse_type(vir_lexer *lexer);
/* The same from a string that holds nothing else. */
const vir_type *vir_type_named(vir_context *context, const char *text);

/* "f32" or "f64". */
const vir_type *vir_parse_precision(vir_lexer *lexer);

/* A quant type, a bit struct or a quant array. NULL if none starts here. */
const vir_type *vir_parse_quant_type(vir_lexer *lexer);
/* vir_quant_fixed_type, with the scale spelled as a literal. */
const vir_type *vir_spell_quant_fixed(vir_site site, const vir_type *digits, const vir_type *compute, double scale);
/* A block format, or repacked weights. NULL if neither starts here. */
const vir_type *vir_parse_format_type(vir_lexer *lexer);
/* What follows the word `type`. The name is added to `aliases`. */
const vir_type *vir_parse_alias(vir_lexer *lexer, vir_map *aliases);

/* A function's declared results. The IR keeps them only as what its body yields. */
typedef VIR_LIST(const vir_type *) vir_result_types;

/* All of a function that comes before its body. The function is appended to the module. */
vir_func *vir_parse_signature(vir_lexer *lexer, vir_module *module, vir_result_types *results);

vir_func_kind vir_parse_func_kind(vir_lexer *lexer);

/* What follows the colon after a parameter's name. The parameter is appended to the function. */
void vir_parse_param(vir_lexer *lexer, vir_func *func, const char *name, vir_loc loc);

/* Any number of attributes, such as "workgroup(64)". */
void vir_parse_func_attributes(vir_lexer *lexer, vir_func *func);

#endif
