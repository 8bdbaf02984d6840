#ifndef VIR_IR_VERIFY_H
#define VIR_IR_VERIFY_H

#include "ir/ir.h"

/* Refuses a module that breaks an invariant of verify.c. */
void vir_verify(const vir_module *module);

#endif
