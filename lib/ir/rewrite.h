/* Building a new body from an old one: how every pass changes the IR. */
#ifndef VIR_IR_REWRITE_H
#define VIR_IR_REWRITE_H

#include "ir/builder.h"

typedef struct vir_rewriter vir_rewriter;

/* Builds what stands for `inst`, an instruction of the old body, and maps its values. Returns false to have it copied.
 */
typedef bool (*vir_rewrite_fn)(vir_rewriter *r, const vir_value *inst);

struct vir_rewriter {
  vir_builder *b;
  vir_value **map; /* By the id of an old value: the new one. A region can be rewritten many times. */
  vir_rewrite_fn rewrite;
  void *data;
};

/* Rebuilds `func`, passing each instruction to `rewrite`. */
void vir_rewrite(vir_func *func, vir_rewrite_fn rewrite, void *data);
/* Rebuilds `func` with `hook` on the builder. It is the shorter way for a pass that replaces single ops. */
void vir_lower(vir_func *func, vir_build_hook hook, void *data);

/* Opens a new body in `b` and maps the parameters, for a pass that drives the walk itself. It calls vir_end_body. */
vir_rewriter vir_begin_rewrite(vir_builder *b, vir_func *func, vir_rewrite_fn rewrite, void *data);

vir_value *vir_mapped(const vir_rewriter *r, const vir_value *old);
vir_values vir_mapped_all(const vir_rewriter *r, vir_values old); /* In scratch memory. */
/* A new value without a name takes the old one's. */
void vir_map_to(vir_rewriter *r, const vir_value *old, vir_value *value);
void vir_map_all(vir_rewriter *r, vir_values old, vir_values values);

/* `inst` with its operands mapped, for vir_emit or vir_begin. */
vir_value vir_remapped(const vir_rewriter *r, const vir_value *inst);
/* Copies `inst`. What is inside its regions is rewritten. */
void vir_copy_inst(vir_rewriter *r, const vir_value *inst);
/* Copies a `lanes`, for the indices between two new values. */
void vir_copy_lanes(vir_rewriter *r, const vir_value *lanes, vir_value *from, vir_value *to);
/* The same, as a `for`. */
void vir_copy_as_loop(vir_rewriter *r, const vir_value *lanes, vir_value *from, vir_value *to);
/* A rewriter that copies, with the parameters of the callee mapped to the arguments of a call or a launch. */
vir_rewriter vir_enter_callee(const vir_rewriter *r, const vir_value *call);
/* Copies the body of the callee in place of a call. */
void vir_inline_call(vir_rewriter *r, const vir_value *call);
void vir_rewrite_inst(vir_rewriter *r, const vir_value *inst);
/* Rewrites the region's instructions at the cursor, once its parameters are mapped. Returns what it yields. */
vir_values vir_rewrite_region(vir_rewriter *r, const vir_region *region);

/* Copies `entry` and the functions that it reaches into a new module, which is stored in *out before anything can
 * fail. Returns the copy of `entry`. */
vir_func *vir_clone_entry(vir_module **out, const vir_func *entry);

#endif
