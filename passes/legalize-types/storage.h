#ifndef VIR_PASSES_LEGALIZE_TYPES_STORAGE_H
#define VIR_PASSES_LEGALIZE_TYPES_STORAGE_H

#include "passes/pass.h"

/* Makes each access that the target lacks one of u32 words. The values keep their types. */
void vir_access_by_words(vir_func *func, const vir_target *target);

/* Where the element that `access` reaches starts, in a view that has `count` parts for each element. All its parts are
 * out of bounds if the element is. */
vir_value *vir_first_part(vir_builder *b, const vir_value *access, uint32_t count);

#endif
