#ifndef VIR_IR_VERIFY_H
#define VIR_IR_VERIFY_H

#include "ir/ir.h"

/* Refuses a module that breaks an invariant of verify.c. */
void vir_verify(const vir_module *module);
/* Only the bodies that have been built since they were last verified. */
void vir_verify_changes(const vir_module *module);
void vir_verify_if_changed(const vir_func *func);

#endif
