/* What the parser and the printer must agree on. */
#ifndef VIR_TEXT_SYNTAX_H
#define VIR_TEXT_SYNTAX_H

#include "ir/ir.h"
#include "text/lexer.h"

extern const vir_keywords vir_role_words, vir_memory_words, vir_locality_words;
extern const vir_keywords vir_float_mode_words; /* By the number of the mode's bit. */

/* An op's name with its suffixes: "atomic.add.inbounds". */
const char *vir_mnemonic(vir_arena *arena, const vir_value *inst);
/* The inverse: an instruction that has its op and what the suffixes say. */
vir_value vir_read_mnemonic(const vir_source *source, vir_loc loc, const char *mnemonic);

/* The type that operand `index` of `inst` has if it is the literal `text` with no suffix. `known` has the types of the
 * operands, with NULL for such literals from this one on; of `inst`'s operands only the count is used. */
const vir_type *vir_implied_type(const vir_func *func, const vir_value *inst, const vir_type *const *known,
                                 uint32_t index, const char *text);

/* The values whose types a region's yield must have. There are none yet for the first arm of an `if`, or a body. */
vir_values vir_yield_pattern(const vir_region *region);

/* %0, %1 and so on stand for values that have no name. */
bool vir_is_numeral(const char *name);

#endif
