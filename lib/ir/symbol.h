/* What compiled code calls a function. The names lie in scratch memory. */
#ifndef VIR_IR_SYMBOL_H
#define VIR_IR_SYMBOL_H

#include "ir/ir.h"

/* The symbols of a task's vir_task_function and of the uint64_t size of its scratch memory. */
const char *vir_task_symbol(const vir_func *task);
const char *vir_scratch_symbol(const vir_func *task);

/* The entry point of a kernel for OpenCL. */
const char *vir_kernel_symbol(const vir_func *kernel);

/* That for Vulkan: its name, where a string of SPIR-V can hold that and it is no other kernel's symbol. */
const char *vir_entry_point(const vir_func *kernel);

#endif
