/* Writing vyre's VIR0 wire files. vir_module_read reads them. See docs/wire.md. */
#ifndef VIR_WIRE_H
#define VIR_WIRE_H

#include "vir/module.h"

/* Writes the entry called `entry` (see vir_module_find_entry) as a file of version 6. It runs the pass "lower-wire" on
 * a copy, so the module is left as it is. What vyre cannot express is VIR_ERROR_TARGET, and then nothing is written. */
VIR_API vir_status vir_emit_wire(const vir_module *module, const char *entry, vir_writer write, void *data);

#endif
