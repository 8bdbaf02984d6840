/* SPIR-V for Vulkan, and what a host must know to run it.
 *
 * A module has one compute entry point for each kernel. To launch one on a grid of workgroups:
 *
 * 1. Bind a storage buffer of descriptor set 0 for each of the kernel's `bindings`. A buffer starts at a multiple of 16
 *    bytes, and its range is its size rounded up to a multiple of 4. Any buffer may stand for an empty one. The code
 *    checks its own bounds, so it needs no robust buffer access.
 * 2. Fill the argument block from `fields`. It is the push constants, unless it is among the bindings.
 * 3. Divide the grid along x by `fused`, rounding up, cut it to `max_grid`, and dispatch one Vulkan workgroup for each
 *    that is left. These may be cut into several dispatches, each with its own VIR_SPIRV_FIRST_GROUP.
 *
 * Bindings, fields and arguments lie in arrays, and so keep their size. To the other structs, new fields are only
 * appended. */
#ifndef VIR_SPIRV_H
#define VIR_SPIRV_H

#include "vir/module.h"

typedef enum vir_spirv_binding_kind {
  VIR_SPIRV_PARAMETER, /* The caller's buffer. */
  VIR_SPIRV_ARGUMENTS, /* The argument block, where it is too large for the target's push constants. */
  /* Two u32 that start as zeros. The first lane to trap writes its place in `traps`, counted from 1, and its value.
   * One record can serve all launches from the module. */
  VIR_SPIRV_TRAP_RECORD,
  /* Shared memory that the target has no room for: `scratch_size` bytes, with any content, for each workgroup of one
   * dispatch. Dispatches that use the same bytes need a barrier between them. */
  VIR_SPIRV_SCRATCH,
} vir_spirv_binding_kind;

typedef struct vir_spirv_binding {
  vir_spirv_binding_kind kind;
  uint32_t binding;   /* A parameter's is its `binding` attribute. The others take the lowest that are free. */
  uint32_t parameter; /* Its index, for a VIR_SPIRV_PARAMETER. */
  bool is_written;
} vir_spirv_binding;

typedef enum vir_spirv_field_kind {
  VIR_SPIRV_SCALAR,      /* The bits of a scalar parameter, with zeros above them. */
  VIR_SPIRV_BUFFER_SIZE, /* The exact bytes of a buffer parameter. */
  VIR_SPIRV_GRID_SIZE,   /* The workgroups of the whole grid along an axis, before step 3. */
  VIR_SPIRV_FIRST_GROUP, /* Where in the grid this dispatch starts, along an axis. */
} vir_spirv_field_kind;

/* A little-endian part of the argument block. */
typedef struct vir_spirv_field {
  vir_spirv_field_kind kind;
  uint32_t index;  /* Of the parameter, or of the axis. */
  uint32_t offset; /* In bytes. */
  uint32_t size;   /* 4 bytes, or 8 for a scalar of 64 bits. */
} vir_spirv_field;

/* What a kernel and a program have in common. */
typedef struct vir_spirv_signature {
  const char *name;
  const vir_param_info *const *parameters;
  size_t parameter_count;
  /* A grid that the caller leaves out has at least `min_lanes` lanes, and one for each element of each parameter for
   * which `sizes_grid` is true. */
  const bool *sizes_grid;
  uint32_t min_lanes;
} vir_spirv_signature;

/* Only the bindings and fields that the code uses are listed. */
typedef struct vir_spirv_kernel {
  const vir_spirv_signature *signature;
  const char *entry_point;   /* For Vulkan it is the kernel's name, with rare exceptions: see docs/spirv.md. */
  uint32_t local_size[3];    /* The invocations of a workgroup, as the entry point declares them. */
  uint32_t workgroup[3];     /* The lanes of the grid that a workgroup covers. */
  uint32_t fused;            /* The workgroups along x that one of Vulkan does. It is 1 unless the target has "fuse". */
  uint32_t max_grid[3];      /* Workgroups from these ids on must not run. 0 is no bound. */
  bool needs_full_subgroups; /* The pipeline must require full subgroups, of 32 invocations. */
  uint32_t shared_size;      /* Bytes of workgroup memory. */
  uint32_t scratch_size;     /* See VIR_SPIRV_SCRATCH. */
  uint32_t argument_size;    /* Bytes of the argument block. It may be 0. */
  bool pushes_arguments;     /* The block is push constants, from offset 0. */
  const vir_spirv_binding *bindings;
  size_t binding_count;
  const vir_spirv_field *fields;
  size_t field_count;
} vir_spirv_kernel;

typedef struct vir_spirv_trap {
  size_t kernel; /* Its index. */
  const char *text;
  uint32_t line, column; /* As in a vir_diagnostic. */
  int64_t offset;
} vir_spirv_trap;

typedef enum vir_spirv_source {
  VIR_SPIRV_FROM_PARAMETER,
  VIR_SPIRV_FROM_TEMPORARY,
  VIR_SPIRV_FROM_LITERAL,
} vir_spirv_source;

typedef struct vir_spirv_argument {
  vir_spirv_source source;
  uint64_t value; /* The index of the program's parameter or temporary, or the literal's bits. */
} vir_spirv_argument;

typedef struct vir_spirv_launch {
  size_t kernel;                       /* Its index. */
  const vir_spirv_argument *arguments; /* One for each of the kernel's parameters. */
  bool has_grid;                       /* Otherwise it runs on the caller's grid. */
  uint32_t grid[3];
} vir_spirv_launch;

/* Each launch must see all that those before it wrote. */
typedef struct vir_spirv_program {
  const vir_spirv_signature *signature;
  /* False for a program that computes its launches as it runs. The lists are then empty, and vir_run can run it. */
  bool is_listed;
  const uint64_t *temporary_sizes; /* In bytes. A temporary starts as zeros. */
  size_t temporary_count;
  const vir_spirv_launch *const *launches;
  size_t launch_count;
} vir_spirv_program;

typedef struct vir_spirv_names {
  const char *const *items;
  size_t count;
} vir_spirv_names;

/* It owns all that it points to, but for the types of parameters, which are the context's. */
typedef struct vir_spirv {
  const uint32_t *words;
  size_t word_count;                        /* 0 if there is no kernel. */
  vir_spirv_names capabilities, extensions; /* Of SPIR-V: all that the module declares. */
  vir_spirv_names features;                 /* Of Vulkan: the features to enable, and the properties to check. */
  vir_spirv_names device_extensions;        /* Of Vulkan: those that are not core in the target's version. */
  const vir_spirv_kernel *const *kernels;   /* In the module's order. */
  size_t kernel_count;
  const vir_spirv_program *const *programs;
  size_t program_count;
  const vir_spirv_trap *const *traps;
  size_t trap_count;
} vir_spirv;

/* Translates a module that has been through the pass "pipeline" for the same Vulkan target. On VIR_OK the caller owns
 * *out, and may free the module. Otherwise *out is NULL. */
VIR_API vir_status vir_emit_spirv(vir_spirv **out, const vir_module *module, const vir_target *target);

/* Writes all but the words as JSON. If memory runs out, a part of it may have been written. */
VIR_API vir_status vir_spirv_print_reflection(const vir_spirv *spirv, vir_writer write, void *data);

VIR_API void vir_spirv_free(vir_spirv *spirv); /* Accepts NULL. */

#endif
