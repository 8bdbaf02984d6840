/* Shrinking a module while it keeps some property, such as showing a fault. */
#ifndef VIR_REDUCE_H
#define VIR_REDUCE_H

#include "vir/module.h"

/* Whether the candidate still has the property. It is verified, is in the context of the first module, and is valid
 * only during the call. The last one that is accepted is the result. */
typedef bool (*vir_reduce_test)(const vir_module *candidate, void *data);

/* Takes away functions, instructions, regions, parameters and attributes, until `test` accepts the loss of no single
 * one. It does not ask about `module` itself. A candidate need not mean the same: it may have a race, or never end.
 * On VIR_OK the caller owns *out. */
VIR_API vir_status vir_module_reduce(vir_module **out, const vir_module *module, vir_reduce_test test, void *data);

#endif
