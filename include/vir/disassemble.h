/* The SPIR-V disassembler. It takes any module, whoever made it. */
#ifndef VIR_DISASSEMBLE_H
#define VIR_DISASSEMBLE_H

#include "vir/context.h"

/* An id that gets no name is printed as its number. */
typedef struct vir_disassemble_options {
  size_t size;         /* sizeof(vir_disassemble_options); new fields are only appended. */
  const char *name;    /* Shown in diagnostics; NULL means "<input>". */
  bool type_names;     /* %v4float, %_ptr_Function_int */
  bool constant_names; /* %int_n7, %float_0_5 */
  bool debug_names;    /* From OpName, and for the built-ins of compute shaders. */
} vir_disassemble_options;
#define VIR_DISASSEMBLE_OPTIONS_INIT {sizeof(vir_disassemble_options), NULL, true, true, true}

/* The most bytes that vir_disassemble takes. */
#define VIR_MAX_SPIRV_SIZE ((size_t)256 << 20)

/* Writes text that spirv-as turns back into the same module, up to the numbering of ids. `bytes` is untrusted, of
 * either byte order and any alignment, and is not kept; `options` may be NULL. A module that breaks SPIR-V's grammar is
 * VIR_ERROR_INPUT. Nothing is written on an error. */
VIR_API vir_status vir_disassemble(vir_context *context, const void *bytes, size_t size,
                                   const vir_disassemble_options *options, vir_writer write, void *data);

#endif
