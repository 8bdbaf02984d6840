/* extend-signs: where a select gives a field its sign, as in `x < 8 ? x : x - 16`, uses two shifts instead. */
#include "passes/form-dot/fields.h"
#include "passes/pass.h"

static bool extend(vir_rewriter *r, const vir_value *inst) {
  vir_builder *b = r->b;
  vir_word_field field;
  if (inst->op != VIR_OP_SELECT || inst->type->bits < 32 || !vir_read_field(b->func, inst, &field) || !field.flip ||
      field.bias != -(int32_t)field.flip)
    return false;
  vir_value *word = vir_bitcast(b, vir_mapped(r, field.word), &vir_i32);
  vir_value *at_top = vir_build_imm(b, VIR_OP_SHL, word, 32 - field.offset - field.width);
  vir_map_to(r, inst, vir_convert(b, vir_build_imm(b, VIR_OP_SHR, at_top, 32 - field.width), inst->type));
  return true;
}

static bool is_select(const vir_value *inst) { return inst->op == VIR_OP_SELECT; }

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  if (vir_holds(func->body->region, is_select))
    vir_rewrite(func, extend, NULL);
}

const vir_pass vir_pass_extend_signs = {
    .name = "extend-signs",
    .summary = "Gives a field of a word its sign by two shifts, in place of a select",
    .kinds = VIR_ON_KERNELS | VIR_ON_TASKS,
    .run = run,
};
