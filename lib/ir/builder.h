/* The one builder. It appends at a cursor, infers each result type, and refuses operands that break the op's rule. */
#ifndef VIR_IR_BUILDER_H
#define VIR_IR_BUILDER_H

#include "ir/ir.h"

typedef struct vir_builder vir_builder;

/* Sees each op without regions, typed and checked, before it is appended. Returns what stands for it, or NULL to have
 * it appended. What the hook builds passes through the hook in turn, unless it calls vir_append. */
typedef vir_value *(*vir_build_hook)(vir_builder *b, const vir_value *inst);

struct vir_builder {
  vir_context *context;
  vir_func *func;
  vir_body *body;
  /* The cursor. An op joins its region only when its own regions are ended, so the cursor may visit any region
   * around it: what is built there comes before the open op. */
  vir_region *region;
  vir_loc loc; /* Of all that is built from now on. */
  uint32_t depth_limit, value_limit;
  uint32_t weight_elsewhere; /* In the other functions of the module. */
  vir_build_hook hook;
  void *data; /* For the hook. */
};

/* Starts a new body for `func`, whose parameters must be complete, and returns their values. */
vir_values vir_begin_body(vir_builder *b, vir_func *func);
/* The same for a pass, which may grow a module past the limits of what a user writes. */
vir_values vir_begin_derived_body(vir_builder *b, vir_func *func);
/* The value of the function's parameter `index`, for a caller that adds it to the body's region itself. */
vir_value *vir_new_func_param(vir_builder *b, uint32_t index);
/* Makes it the function's body. Only a func has results. */
void vir_end_body(vir_builder *b, vir_values results);

/* Builds an op without regions from `inst`'s op, operands and attributes, and from its type if the op is VIR_TYPED.
 * The operand list is copied; a text must live as long as the module. */
vir_value *vir_emit(vir_builder *b, vir_value inst);
/* The same for an instruction of another body, on `args`. It is the faster way, since what has been inferred from the
 * same types need not be again. */
vir_value *vir_emit_like(vir_builder *b, const vir_value *inst, vir_values args);
/* The last step of vir_emit: appends `inst`, which is typed and checked. */
vir_value *vir_append(vir_builder *b, const vir_value *inst);

/* Room for `count` values, in scratch memory. */
vir_values vir_new_values(vir_builder *b, uint32_t count);
/* `first` and then `rest`, in scratch memory. */
vir_values vir_prepend(vir_builder *b, vir_value *first, vir_values rest);

/* Constants are interned. `bits` is cut to the width of a lane, and fills all lanes of a vector. */
vir_value *vir_const(vir_builder *b, const vir_type *type, uint64_t bits);
vir_value *vir_const_float(vir_builder *b, const vir_type *type, double value);
static inline vir_value *vir_const_u32(vir_builder *b, uint32_t value) { return vir_const(b, &vir_u32, value); }
static inline vir_value *vir_const_bool(vir_builder *b, bool value) { return vir_const(b, &vir_bool, value); }

/* Each of these opens an op and moves the cursor into its region. vir_loop_index and vir_loop_carried give a loop's
 * parameters. */
vir_value *vir_begin_if(vir_builder *b, vir_value *condition);
vir_value *vir_begin_for(vir_builder *b, vir_value *from, vir_value *to, uint32_t step, vir_values inits);
vir_value *vir_begin_while(vir_builder *b, vir_value *condition, vir_values inits);
vir_value *vir_begin_lanes(vir_builder *b, vir_value *from, vir_value *to);
/* The same for any op with regions, from its op, operands and step. */
vir_value *vir_begin(vir_builder *b, vir_value inst);
/* Ends the first region of an `if`, and opens the second. An `if` without results need not call it. */
void vir_else(vir_builder *b, vir_values yields);
/* Ends the innermost open op, and returns its results. */
vir_values vir_end(vir_builder *b, vir_values yields);

vir_value *vir_build(vir_builder *b, vir_op op, vir_values args);
vir_value *vir_build_typed(vir_builder *b, vir_op op, const vir_type *type, vir_values args);
vir_value *vir_build_combining(vir_builder *b, vir_op op, vir_op combine, vir_values args);
vir_value *vir_build_axis(vir_builder *b, vir_op op, unsigned axis);

/* vir_add, vir_sqrt, vir_select and so on: one function for each VIR_LANE_OP. */
#define VIR_PARAMS_1 vir_value *x
#define VIR_PARAMS_2 vir_value *x, vir_value *y
#define VIR_PARAMS_3 vir_value *x, vir_value *y, vir_value *z
#define VIR_OP(...)
#define VIR_LANE_OP(id, name, operands, ...) vir_value *vir_##name(vir_builder *b, VIR_PARAMS_##operands);
#include "ir/ops.def"

/* These three give `x` itself if it has the type already. The first two take a lane's type and keep the lanes. */
vir_value *vir_convert(vir_builder *b, vir_value *x, const vir_type *lane_type);
vir_value *vir_bitcast(vir_builder *b, vir_value *x, const vir_type *lane_type);
vir_value *vir_splat(vir_builder *b, vir_value *x, uint32_t lanes);

/* `op` of x and a constant of its type. */
vir_value *vir_build_imm(vir_builder *b, vir_op op, vir_value *x, uint64_t bits);

/* x / y, rounded up. It cannot overflow. */
vir_value *vir_build_divide_up(vir_builder *b, vir_value *x, uint32_t y);

/* Takes a lane's type and keeps the lanes. */
vir_value *vir_join_words(vir_builder *b, vir_value *low, vir_value *high, const vir_type *lane_type);

vir_value *vir_extract(vir_builder *b, vir_value *vector, vir_value *lane);
vir_value *vir_reduce(vir_builder *b, vir_op combine, vir_value *vector);
vir_value *vir_iota(vir_builder *b, const vir_type *type);

vir_value *vir_len(vir_builder *b, vir_value *buffer);
vir_value *vir_load(vir_builder *b, vir_value *buffer, vir_value *index);
vir_value *vir_store(vir_builder *b, vir_value *buffer, vir_value *index, vir_value *value);
/* Gives `buffer` itself if it has such elements already. */
vir_value *vir_view(vir_builder *b, vir_value *buffer, const vir_type *element);
vir_value *vir_shared(vir_builder *b, const vir_type *element, uint32_t count);

vir_value *vir_trap(vir_builder *b, vir_value *value, const char *text);

#endif
