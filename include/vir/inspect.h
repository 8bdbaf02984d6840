/* Looking into a module: its functions, their regions and their values. docs/ir.md says what each is.
 *
 * All that these calls give belongs to the module, and lasts until a pass runs on it. None of them fails or changes
 * anything: NULL, an index past the last or a question that does not apply gives NULL, 0 or false. */
#ifndef VIR_INSPECT_H
#define VIR_INSPECT_H

#include "vir/builder.h"

/* Parameters, and a list of instructions that ends in a `yield`. */
typedef struct vir_region vir_region;

/* Functions, in the module's order. vir/module.h has their names and parameters. */
VIR_API const vir_func *vir_module_get_first_func(const vir_module *module);
VIR_API const vir_func *vir_func_get_next(const vir_func *func);
VIR_API const char *vir_func_get_kind(const vir_func *func); /* "kernel", "func", "program", "model" or "task". */
VIR_API uint32_t vir_func_get_workgroup(const vir_func *func, size_t axis);
VIR_API const vir_region *vir_func_get_body(const vir_func *func);

/* Those of a body are the function's. A loop's are its index, if it has one, and what it carries. */
VIR_API size_t vir_region_get_param_count(const vir_region *region);
VIR_API vir_value *vir_region_get_param(const vir_region *region, size_t index);
VIR_API vir_value *vir_region_get_first(const vir_region *region);
VIR_API vir_value *vir_value_get_next(const vir_value *inst);

/* A value is an instruction, whose op is one of docs/ops.md, or else its op is "const", "param" or "result". */
VIR_API const char *vir_value_get_op(const vir_value *value);
/* The op with its suffixes, as vir_builder_op takes it: "global_id.x", "atomic.add". Returns `out`. */
#define VIR_MNEMONIC_SIZE 48
VIR_API char *vir_value_print_mnemonic(char out[VIR_MNEMONIC_SIZE], const vir_value *value);

/* It is void for an instruction that gives nothing, and for one that has results. */
VIR_API const vir_type *vir_value_get_type(const vir_value *value);
VIR_API const char *vir_value_get_name(const vir_value *value); /* A hint, which need not be unique or there. */

/* The three operands after the arguments of a `launch`, if there are any, are its grid. */
VIR_API size_t vir_value_get_operand_count(const vir_value *inst);
VIR_API vir_value *vir_value_get_operand(const vir_value *inst, size_t index);

/* Only a `call` and an op with regions have results. The owner of a result is that op, and the owner of a parameter is
 * its loop. */
VIR_API size_t vir_value_get_result_count(const vir_value *inst);
VIR_API vir_value *vir_value_get_result(const vir_value *inst, size_t index);
VIR_API const vir_value *vir_value_get_owner(const vir_value *value);

VIR_API const vir_region *vir_value_get_region(const vir_value *inst, size_t index); /* An `if` has two, a loop one. */
VIR_API const vir_func *vir_value_get_callee(const vir_value *inst);
VIR_API const char *vir_value_get_text(const vir_value *inst); /* Of a `trap`, a `report` or a `foreign`. */

/* The bits of a constant's lanes, as in vir/literal.h; the index of a parameter or a result; an axis; or the step of a
 * `for`. */
VIR_API uint64_t vir_value_get_immediate(const vir_value *value);

#endif
