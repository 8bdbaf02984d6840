/* Checks that arguments fit their parameters. Compiled code relies on that to stay inside its buffers. */
#ifndef VIR_ABI_ARGUMENTS_H
#define VIR_ABI_ARGUMENTS_H

#include "ir/ir.h"
#include "vir/run.h"

/* What the bytes of an argument must be. */
typedef struct vir_argument_rule {
  uint64_t least, most, alignment;
} vir_argument_rule;
vir_argument_rule vir_argument_rule_of(const vir_param_info *param);

/* One for each parameter, in scratch memory. */
const vir_word_need *vir_find_word_needs(const vir_func *func);

/* Checks each argument on its own. An error goes to `source`, at `launch`, or at the parameter if that is NULL. */
void vir_check_arguments(const vir_source *source, const vir_func *func, const vir_argument *arguments,
                         const vir_value *launch);

/* Checks that no written buffer overlaps another argument. */
void vir_check_overlap(const vir_source *source, const vir_func *func, const vir_argument *arguments);

#endif
