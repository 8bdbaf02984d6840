#include "passes/differentiate/adjoints.h"

#include "analysis/classes.h"

bool vir_is_active(const vir_sweep *s, const vir_value *old) {
  return (s->sources[old->id] & VIR_FROM_PARAMETER) && vir_precision_of(old->type);
}

void vir_pass_back(const vir_sweep *s, const vir_value *old, vir_value *share) {
  vir_builder *b = s->r->b;
  if (!vir_is_active(s, old))
    return;
  if (vir_is_real(old->type) && vir_is_complex(share->type))
    share = vir_build(b, VIR_OP_REAL, VIR_VALUES(share));
  vir_adjoint *adjoint = &s->adjoints[old->id];
  adjoint->sum = adjoint->sum ? vir_shaped_add(b, adjoint->sum, share) : share;
}

void vir_pass_back_element(const vir_sweep *s, const vir_value *old, vir_value *index, vir_value *share) {
  if (!vir_is_active(s, old))
    return;
  VIR_PUSH(&s->r->b->context->scratch, s->adjoints[old->id].entries, index);
  VIR_PUSH(&s->r->b->context->scratch, s->adjoints[old->id].entries, share);
}

vir_value *vir_take_adjoint(const vir_sweep *s, const vir_value *old) {
  vir_adjoint *adjoint = &s->adjoints[old->id];
  vir_values entries = {adjoint->entries.items, (uint32_t)adjoint->entries.count};
  if (entries.count)
    vir_pass_back(s, old, vir_build_typed(s->r->b, VIR_OP_SPARSE, old->type, entries));
  vir_value *sum = adjoint->sum;
  *adjoint = (vir_adjoint){0};
  return sum;
}

vir_value *vir_take_whole_adjoint(const vir_sweep *s, const vir_value *old) {
  vir_value *sum = vir_take_adjoint(s, old);
  return sum ? vir_promote(s->r->b, sum, old->type) : vir_shaped_zero(s->r->b, old->type);
}
