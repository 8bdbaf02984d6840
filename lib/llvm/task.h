/* How a compiled task is called: with the arguments of vir_run, and a span. */
#ifndef VIR_LLVM_TASK_H
#define VIR_LLVM_TASK_H

#include "abi/spans.h"
#include "vir/run.h"

#endif
