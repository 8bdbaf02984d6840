/* Building a module in memory. Types, ops and attributes are named as in the text form.
 *
 * No call needs to be checked. The first error goes to the context's handler; from then on calls do nothing and give
 * NULL, and vir_builder_finish returns that error. No string or array is kept after the call that it is given to. */
#ifndef VIR_BUILDER_H
#define VIR_BUILDER_H

#include "vir/module.h"

typedef struct vir_builder vir_builder;

/* It belongs to its builder. A constant can be used in any function, and another value until its region ends. */
typedef struct vir_value vir_value;

/* `name` stands for the file in diagnostics. Returns NULL without a context or if memory runs out. All the calls below
 * accept that. */
VIR_API vir_builder *vir_builder_create(vir_context *context, const char *name);

/* Verifies the module and frees the builder. On VIR_OK the caller owns *out. Otherwise *out is NULL. A NULL
 * builder gives VIR_ERROR_MEMORY. */
VIR_API vir_status vir_builder_finish(vir_module **out, vir_builder *builder);

/* Makes `message` the builder's error, a VIR_ERROR_INPUT, unless it has one already. */
VIR_API void vir_builder_fail(vir_builder *builder, const char *message);

/* Functions */

/* `kind` is "kernel", "func", "program" or "model". `attributes` is NULL, or text such as "workgroup(64)
 * float(contract)". */
VIR_API void vir_builder_begin_func(vir_builder *builder, const char *kind, const char *name, const char *attributes);

/* `declaration` is text such as "f32", "in f32[]" or "out u32[4] range(0, 8)". Parameters come before other values. */
VIR_API vir_value *vir_builder_param(vir_builder *builder, const char *name, const char *declaration);

/* Only a func and a model have results. */
VIR_API void vir_builder_end_func(vir_builder *builder, vir_value *const *results, size_t count);

/* Values */

/* Constants. A value that the type cannot hold is an error, but a float is rounded. */
VIR_API vir_value *vir_builder_literal(vir_builder *builder, const char *type, const char *text);
VIR_API vir_value *vir_builder_int(vir_builder *builder, const char *type, int64_t value);
VIR_API vir_value *vir_builder_float(vir_builder *builder, const char *type, double value);

/* An op such as "add", "global_id.x", "store" or "atomic.add". Gives its value, or NULL if it has none. `type` is the
 * result type of an op that is written with one, such as "convert" or "column"; for any other it is NULL. */
VIR_API vir_value *vir_builder_op(vir_builder *builder, const char *mnemonic, const char *type,
                                  vir_value *const *operands, size_t count);

/* For C: an op with one operand or more, whose type follows from them. It may evaluate them in any order. */
#define VIR_BUILD(builder, mnemonic, ...)                                                                              \
  vir_builder_op(builder, mnemonic, NULL, (vir_value *[]){__VA_ARGS__},                                                \
                 sizeof((vir_value *[]){__VA_ARGS__}) / sizeof(vir_value *))

/* Suggests a name for the printer, and returns `value`. Constants and a function's parameters stay as they are. */
VIR_API vir_value *vir_builder_name(vir_builder *builder, vir_value *value, const char *name);

VIR_API void vir_builder_trap(vir_builder *builder, vir_value *value, const char *text);

/* The callee is a function that has been ended. `grid` is three values, or NULL for the caller's grid. */
VIR_API void vir_builder_call(vir_builder *builder, const char *func, vir_value *const *arguments, size_t count,
                              vir_value **results, size_t result_count);
VIR_API void vir_builder_launch(vir_builder *builder, const char *kernel, vir_value *const *arguments, size_t count,
                                vir_value *const *grid);

/* Control. An array that is not const is updated in place, so that its items work as variables:
 *
 *   vir_value *sum = vir_builder_int(b, "u32", 0);
 *   vir_value *i = vir_builder_begin_for(b, from, to, 1, &sum, 1);   // Now the value at the start of a turn.
 *   sum = VIR_BUILD(b, "add", sum, i);
 *   vir_builder_end(b, &sum, 1);                                     // Now the value after the loop.
 */

VIR_API void vir_builder_begin_if(vir_builder *builder, vir_value *condition);
/* Ends the first arm. An `if` without results needs no second one. */
VIR_API void vir_builder_else(vir_builder *builder, vir_value *const *yields, size_t count);

/* Gives the index. */
VIR_API vir_value *vir_builder_begin_for(vir_builder *builder, vir_value *from, vir_value *to, uint32_t step,
                                         vir_value **carried, size_t count);

/* Ends an `if` or a `for`. `values` holds what the region yields, and gets the op's results. */
VIR_API void vir_builder_end(vir_builder *builder, vir_value **values, size_t count);

/* The first condition says whether there is a first turn, and the second whether there is another. */
VIR_API void vir_builder_begin_while(vir_builder *builder, vir_value *condition, vir_value **carried, size_t count);
VIR_API void vir_builder_end_while(vir_builder *builder, vir_value *condition, vir_value **carried, size_t count);

#endif
