#ifndef VIR_PASSES_SIMPLIFY_RULES_H
#define VIR_PASSES_SIMPLIFY_RULES_H

#include "analysis/ranges.h"
#include "ir/builder.h"

/* Builds a simpler form of `inst`, a pure op whose constant operand, if it commutes, is on the right. Returns NULL if
 * no rule applies. */
vir_value *vir_apply_rules(vir_builder *b, vir_ranges *ranges, const vir_value *inst);

/* The same for a VIR_SHAPED op. */
vir_value *vir_apply_shape_rules(vir_builder *b, const vir_value *inst);

#endif
