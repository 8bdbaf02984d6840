/* The adjoints of a reverse sweep. That of z = a + i b is dL/da + i dL/db, and that of a real is real. */
#ifndef VIR_PASSES_DIFFERENTIATE_ADJOINTS_H
#define VIR_PASSES_DIFFERENTIATE_ADJOINTS_H

#include "ir/rewrite.h"
#include "ir/shape.h"

/* What has been passed back to a value so far. */
typedef struct vir_adjoint {
  vir_value *sum;                /* NULL for nothing. A complex number's may still be real. */
  VIR_LIST(vir_value *) entries; /* For single elements of an array, as the operands of a `sparse`. */
} vir_adjoint;

typedef struct vir_sweep {
  vir_rewriter *r; /* It maps the old values to those of the forward pass. */
  const unsigned *sources;
  vir_adjoint *adjoints; /* By the id of an old value. */
} vir_sweep;

/* Whether the old value has a derivative that may be other than zero. */
bool vir_is_active(const vir_sweep *s, const vir_value *old);

/* Both do nothing for a value that is not active. */
void vir_pass_back(const vir_sweep *s, const vir_value *old, vir_value *share);
void vir_pass_back_element(const vir_sweep *s, const vir_value *old, vir_value *index, vir_value *share);

/* Gives the adjoint, or NULL for nothing, and clears it. The second always gives a value of the old one's own type. */
vir_value *vir_take_adjoint(const vir_sweep *s, const vir_value *old);
vir_value *vir_take_whole_adjoint(const vir_sweep *s, const vir_value *old);

/* Passes back to the operands of an old op without regions what follows from `g`, the adjoint of its result. */
void vir_apply_chain_rule(const vir_sweep *s, const vir_value *old, vir_value *g);

#endif
