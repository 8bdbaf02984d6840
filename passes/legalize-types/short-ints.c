/* Holds the integers of 8 and 16 bits that the target cannot compute with in 32 bits, extended by their own sign.
 * widen.c has taken their arithmetic.
 *
 * A narrow value remains only on its way from a load or a parameter to a convert, and from a convert to a store. */
#include "ir/number.h"
#include "passes/legalize-types/narrow.h"
#include "passes/legalize-types/retype.h"

enum { WORD_BITS = 32 };

static const vir_type *word_for(const vir_type *type) {
  return vir_int_type(WORD_BITS, vir_lane_type(type)->is_signed);
}

static const vir_type *part_type(const vir_retyper *r, const vir_type *type) {
  return vir_lacks_short_int(r->target, type) ? vir_with_lanes_of(r, word_for(type), type) : type;
}

static uint64_t extended(const vir_type *type, uint64_t bits) {
  return vir_lane_type(type)->is_signed ? (uint64_t)vir_sign_extend(type, bits) : bits;
}

static vir_values take_apart(const vir_retyper *r, vir_value *whole) {
  vir_value *word = vir_is_const(whole) ? vir_const(r->b, part_type(r, whole->type), extended(whole->type, whole->imm))
                                        : vir_convert(r->b, whole, word_for(whole->type));
  return vir_repeat(r->b, word, 1);
}

/* In these, `narrow` is the type of a lane that `x` stands for. */

static vir_value *wrap(vir_builder *b, vir_value *x, const vir_type *narrow) {
  if (!narrow->is_signed)
    return vir_build_imm(b, VIR_OP_AND, x, vir_lane_mask(narrow));
  return vir_build_imm(b, VIR_OP_SHR, vir_build_imm(b, VIR_OP_SHL, x, WORD_BITS - narrow->bits),
                       WORD_BITS - narrow->bits);
}

static vir_value *clamp(vir_builder *b, vir_value *x, const vir_type *narrow) {
  x = vir_build_imm(b, VIR_OP_MAX, x, extended(narrow, vir_identity(VIR_OP_MAX, narrow)));
  return vir_build_imm(b, VIR_OP_MIN, x, vir_identity(VIR_OP_MIN, narrow));
}

/* For `convert` and `bitcast`. */
static vir_value *convert(const vir_retyper *r, vir_value *x, const vir_type *to) {
  if (!vir_lacks_short_int(r->target, to))
    return vir_convert(r->b, x, to);
  return (vir_is_float(x->type) ? clamp : wrap)(r->b, vir_convert(r->b, x, word_for(to)), to);
}

/* For a load or a store, which the target has. */
static vir_value *access(const vir_retyper *r, const vir_value *inst) {
  const vir_type *narrow = vir_lane_type(vir_elements_used_by(inst));
  vir_value copy = vir_with_parts(r, inst);
  if (vir_op_is(inst->op, VIR_READS))
    return vir_convert(r->b, vir_emit(r->b, copy), word_for(narrow));
  vir_value **stored = &copy.args.items[copy.args.count - 1];
  *stored = vir_convert(r->b, *stored, narrow);
  return vir_emit(r->b, copy);
}

static vir_value *hold(const vir_retyper *r, const vir_value *inst) {
  if (vir_op_is(inst->op, VIR_ACCESS))
    return access(r, inst);
  const vir_type *narrow = vir_lane_type(inst->type);
  if (inst->op == VIR_OP_CONVERT || inst->op == VIR_OP_BITCAST)
    return convert(r, vir_whole_arg(r, inst, 0), narrow);
  vir_value *word = vir_emit(r->b, vir_with_parts(r, inst));
  /* All else only moves values. */
  return inst->op == VIR_OP_IOTA || vir_op_is(inst->op, VIR_COMBINES) ? wrap(r->b, word, narrow) : word;
}

static vir_values rewrite(vir_retyper *r, const vir_value *inst) { return vir_repeat(r->b, hold(r, inst), 1); }

const vir_retype_step vir_hold_in_words = {part_type, rewrite, take_apart};
