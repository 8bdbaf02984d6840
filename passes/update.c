#include "passes/update.h"

static vir_value *access_word(vir_builder *b, const vir_update *update, vir_op op, vir_values operands) {
  vir_values args = vir_prepend(b, update->words, vir_prepend(b, update->index, operands));
  return vir_emit(b, (vir_value){.op = op, .args = args, .inbounds = update->is_inbounds});
}

vir_value *vir_begin_update(vir_builder *b, vir_update *update) {
  update->old = access_word(b, update, VIR_OP_LOAD, VIR_NO_VALUES);
  if (!update->is_owned)
    update->old = vir_loop_carried(vir_begin_while(b, vir_const_bool(b, true), VIR_VALUES(update->old))).items[0];
  return update->old;
}

vir_value *vir_end_update(vir_builder *b, const vir_update *update, vir_value *word) {
  if (update->is_owned) {
    access_word(b, update, VIR_OP_STORE, VIR_VALUES(word));
    return update->old;
  }
  vir_value *found = access_word(b, update, VIR_OP_ATOMIC_CAS, VIR_VALUES(update->old, word));
  return vir_end(b, VIR_VALUES(vir_ne(b, found, update->old), found)).items[0];
}
