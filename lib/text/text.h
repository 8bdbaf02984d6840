/* The text form. */
#ifndef VIR_TEXT_TEXT_H
#define VIR_TEXT_TEXT_H

#include "ir/ir.h"

/* Fills an empty module from text, of which it keeps a copy for diagnostics. The module is not yet verified. */
void vir_parse_text(vir_module *module, const char *text, size_t size);

#endif
