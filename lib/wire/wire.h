/* vyre's VIR0 wire format. */
#ifndef VIR_WIRE_WIRE_H
#define VIR_WIRE_WIRE_H

#include "ir/ir.h"

/* Fills an empty module from bytes that start with WIRE_MAGIC. The module is not yet verified. */
void vir_read_wire(vir_module *module, const uint8_t *bytes, size_t size);

/* Writes an entry that has been through lower-wire. */
void vir_write_wire(const vir_func *entry, vir_writer write, void *data);

#endif
