#include "passes/update.h"

vir_value *vir_begin_update(vir_builder *b, vir_update *update) {
  update->old = vir_load(b, update->words, update->index);
  if (!update->is_owned)
    update->old = vir_loop_carried(vir_begin_while(b, vir_const_bool(b, true), VIR_VALUES(update->old))).items[0];
  return update->old;
}

vir_value *vir_end_update(vir_builder *b, const vir_update *update, vir_value *word) {
  if (update->is_owned) {
    vir_store(b, update->words, update->index, word);
    return update->old;
  }
  vir_value *found = vir_build(b, VIR_OP_ATOMIC_CAS, VIR_VALUES(update->words, update->index, update->old, word));
  return vir_end(b, VIR_VALUES(vir_ne(b, found, update->old), found)).items[0];
}
