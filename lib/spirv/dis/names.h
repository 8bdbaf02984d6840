/* Friendly names for ids, by the rules of docs/disassembler.md. */
#ifndef VIR_SPIRV_DIS_NAMES_H
#define VIR_SPIRV_DIS_NAMES_H

#include "spirv/dis/binary.h"
#include "vir/disassemble.h"

/* Sets the `name` of each id that gets one. */
void vir_name_ids(vir_binary *binary, const vir_disassemble_options *options);

#endif
