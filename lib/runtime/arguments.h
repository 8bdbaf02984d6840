/* Checks that arguments fit their parameters. Compiled code relies on that to stay inside its buffers. */
#ifndef VIR_RUNTIME_ARGUMENTS_H
#define VIR_RUNTIME_ARGUMENTS_H

#include "ir/ir.h"
#include "vir/run.h"

/* What the bytes of an argument must be. */
typedef struct vir_argument_rule {
  uint64_t least, most, alignment;
} vir_argument_rule;
vir_argument_rule vir_argument_rule_of(const vir_param_info *param);

/* Checks each argument on its own. An error is placed at `launch`, or at the parameter if that is NULL. */
void vir_check_arguments(const vir_func *func, const vir_argument *arguments, const vir_value *launch);

/* The bytes of one argument. */
typedef struct vir_extent {
  uintptr_t begin, end;
  const vir_param *param;
} vir_extent;

/* Checks that no written buffer overlaps another argument. `extents` is room for one item for each parameter. */
void vir_check_overlap(const vir_func *func, const vir_argument *arguments, vir_extent *extents);

#endif
