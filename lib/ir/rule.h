/* What the type rules of typing.c and shape-rules.c are written in. */
#ifndef VIR_IR_RULE_H
#define VIR_IR_RULE_H

#include "ir/ir.h"

/* The op under the rule. */
typedef struct subject {
  const vir_func *func;
  const vir_value *inst;
} subject;

#define REFUSE(s, format, ...) VIR_REFUSE((s).func, (s).inst, "'%s' " format, vir_ops[(s).inst->op].name, __VA_ARGS__)

static inline vir_context *context_of(subject s) { return s.func->module->context; }
static inline const vir_type *operand(subject s, uint32_t index) { return vir_arg(s.inst, index)->type; }

/* Returns the operand's type. */
static inline const vir_type *need(subject s, uint32_t index, bool holds, const char *wanted) {
  if (!holds)
    REFUSE(s, "needs %s as operand %u, but it is %s", wanted, index + 1, operand(s, index)->name);
  return operand(s, index);
}

#endif
