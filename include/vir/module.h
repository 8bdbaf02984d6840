/* Modules: reading and printing them, and finding what a caller can run. */
#ifndef VIR_MODULE_H
#define VIR_MODULE_H

#include "vir/target.h"
#include "vir/type.h"

typedef struct vir_module vir_module;

/* A function of any kind. It belongs to its module, and a pass may remove it. */
typedef struct vir_func vir_func;

typedef struct vir_read_options {
  size_t size;         /* sizeof(vir_read_options); new fields are only appended. */
  const char *name;    /* Shown in diagnostics; NULL means "<input>". */
  uint32_t first_line; /* The number of the text's first line, if it is part of a larger file; 0 means 1. */
  /* May be NULL. A dot product that breaks a type rule and also lacks a capability of this target is refused for
   * whichever SPIR-V's validator would name. */
  const vir_target *dot_target;
} vir_read_options;
#define VIR_READ_OPTIONS_INIT {sizeof(vir_read_options), NULL, 0, NULL}

/* The most bytes that vir_module_read takes. It has no cast, which cffi could not read. */
#define VIR_MAX_INPUT_SIZE (64UL << 20)

/* Reads and verifies VIR0 wire bytes or vir text, told apart by the magic. `bytes` is untrusted and is not kept;
 * `options` may be NULL. On VIR_OK the caller owns *out. Otherwise *out is NULL. */
VIR_API vir_status vir_module_read(vir_module **out, vir_context *context, const void *bytes, size_t size,
                                   const vir_read_options *options);

/* Writes text that reads back to the same module. If memory runs out, a part of it may have been written. */
VIR_API vir_status vir_module_print(const vir_module *module, vir_writer write, void *data);

VIR_API vir_status vir_module_verify(const vir_module *module);

VIR_API void vir_module_free(vir_module *module); /* Accepts NULL. */

/* Finds what a caller can run: the program, model or kernel called `name`. With a NULL name it is the only program or
 * model or, in a module without those, the only kernel. */
VIR_API vir_status vir_module_find_entry(const vir_func **out, const vir_module *module, const char *name);

typedef enum vir_role {
  VIR_ROLE_SCALAR,
  VIR_ROLE_IN,    /* A buffer that is only read. */
  VIR_ROLE_OUT,   /* A result, which the caller fills with zeros. */
  VIR_ROLE_INOUT, /* A result that starts as the caller's data. */
} vir_role;

/* What a caller must know of one parameter. New fields are only appended. */
typedef struct vir_param_info {
  const char *name;
  const vir_type *type; /* A buffer's element type, or a scalar's own. */
  vir_role role;
  uint32_t count;                  /* Elements: exact for an `out` buffer, else the least. 0 leaves it to the caller. */
  bool has_range;                  /* Only some bytes of the result are of interest: */
  uint64_t range_begin, range_end; /* these, half open. */
} vir_param_info;

/* The most bytes in one buffer. */
#define VIR_MAX_BUFFER_SIZE ((size_t)INT32_MAX)

VIR_API const char *vir_func_get_name(const vir_func *func);
VIR_API size_t vir_func_get_param_count(const vir_func *func);
VIR_API const vir_param_info *vir_func_get_param(const vir_func *func, size_t index); /* NULL past the last. */

#endif
