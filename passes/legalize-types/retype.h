/* The walk that the steps of legalize-types share. A step holds each value of a type that it removes as one or more
 * parts of another type. The walk carries the parts through control flow, and leaves the other ops to the step. */
#ifndef VIR_PASSES_LEGALIZE_TYPES_RETYPE_H
#define VIR_PASSES_LEGALIZE_TYPES_RETYPE_H

#include "passes/pass.h"

typedef struct vir_retyper vir_retyper;

typedef struct vir_retype_step {
  /* The type of the parts: `type` itself if it stays. The parts share out the lanes, or else each lane's bits. */
  const vir_type *(*part_type)(const vir_retyper *r, const vir_type *type);
  /* Builds what stands for an op that takes, gives or accesses a type that does not stay. Returns its parts. */
  vir_values (*rewrite)(vir_retyper *r, const vir_value *inst);
  /* The parts of `whole`, a new constant or scalar parameter of a type that does not stay. NULL in a step that meets no
   * such parameter, and whose parts have the bits of a constant's lanes. */
  vir_values (*take_apart)(const vir_retyper *r, vir_value *whole);
} vir_retype_step;

struct vir_retyper {
  const vir_retype_step *step;
  const vir_target *target;
  vir_func *func;
  vir_builder *b;
  vir_values *parts;     /* By the id of an old value. */
  bool runs_in_one_lane; /* Then a step must add no atomic, which would start the other lanes. */
};

/* Leaves the function as it is if all its types stay. */
void vir_retype(vir_func *func, const vir_target *target, const vir_retype_step *step);

vir_values vir_parts_of(const vir_retyper *r, const vir_value *old);
/* The parts of all of them, one after another. */
vir_values vir_parts_of_all(const vir_retyper *r, vir_values old);
/* `inst` with parts for its operands and its type, for vir_emit. */
vir_value vir_with_parts(const vir_retyper *r, const vir_value *inst);
/* Operand `index` of `inst`, which is in one part. */
static inline vir_value *vir_whole_arg(const vir_retyper *r, const vir_value *inst, uint32_t index) {
  return vir_parts_of(r, vir_arg(inst, index)).items[0];
}
/* The type of the elements that `inst` accesses or counts, or NULL. */
static inline const vir_type *vir_elements_used_by(const vir_value *inst) {
  return vir_op_is(inst->op, VIR_ACCESS) || inst->op == VIR_OP_LEN ? vir_arg(inst, 0)->type->element : NULL;
}
/* The bytes of the buffer that `inst` works on, as `element`s. Buffers themselves keep their types. */
vir_value *vir_buffer_as(const vir_retyper *r, const vir_value *inst, const vir_type *element);
/* `count` times `part`, in scratch memory. */
vir_values vir_repeat(vir_builder *b, vir_value *part, uint32_t count);

/* `lane` in as many lanes as `like` has. */
static inline const vir_type *vir_with_lanes_of(const vir_retyper *r, const vir_type *lane, const vir_type *like) {
  return vir_vector_type(r->func->module->context, lane, like->lanes);
}

extern const vir_retype_step vir_split_vectors, vir_hold_narrow_as_bits, vir_hold_f64_as_bits, vir_hold_as_pairs,
    vir_hold_in_words;

#endif
