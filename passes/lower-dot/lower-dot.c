/* lower-dot: rewrites each dot product into the madd ops of a CPU's instructions, or else into plain arithmetic. It
 * keeps those that a SPIR-V target has. */
#include "analysis/uses.h"
#include "ir/dot-support.h"
#include "passes/lower-dot/bytes.h"
#include "passes/lower-dot/words.h"
#include "passes/pass.h"

typedef struct lowering {
  const vir_target *target;
  const vir_use *uses;
  vir_packer packer;
} lowering;

static bool is_kept(const lowering *l, const vir_value *dot) {
  bool is_faulty = vir_target_has(l->target, VIR_CAP_SAT_DOT_BUG) && vir_dot_accumulator(dot) && dot->type->bits == 64;
  return !vir_target_is_cpu(l->target) && vir_is_native_dot(l->target, dot) && !is_faulty;
}

/* Whether instructions do the multiplying, a word at a time. */
static bool goes_by_words(const lowering *l, const vir_value *dot) {
  if (vir_target_is_cpu(l->target))
    return vir_is_native_dot(l->target, dot);
  return vir_is_int_dot(dot->op) && vir_dot_component_bits(dot) == 8 && vir_has_packed_dots(l->target);
}

/* The `count` bits from bit `first` up of a 32-bit integer, extended by its type's sign. */
static vir_value *bit_field(vir_builder *b, vir_value *word, uint64_t first, uint64_t count) {
  if (!word->type->is_signed)
    return vir_build_imm(b, VIR_OP_AND, vir_build_imm(b, VIR_OP_SHR, word, first), vir_low_bits((unsigned)count));
  return vir_build_imm(b, VIR_OP_SHR, vir_build_imm(b, VIR_OP_SHL, word, 32 - first - count), 32 - count);
}

/* The bits of a component, read with the given sign, in an integer of their width or wider. */
static vir_value *component(lowering *l, const vir_value *dot, uint32_t operand, uint32_t k, bool is_signed) {
  vir_rewriter *r = l->packer.r;
  const vir_value *old = vir_arg(dot, operand);
  uint32_t bits = vir_dot_component_bits(dot);
  if (!vir_dot_is_packed(dot) && !l->packer.loaded[old->id])
    return vir_bitcast(r->b, vir_extract(r->b, vir_mapped(r, old), vir_const_u32(r->b, k)),
                       vir_int_type(bits, is_signed));
  vir_value *word = vir_word_of(&l->packer, old, k * bits / 32);
  return bit_field(r->b, vir_bitcast(r->b, word, vir_int_type(32, is_signed)), k * bits % 32, bits);
}

/* Integers */

static vir_value *int_component(lowering *l, const vir_value *dot, uint32_t operand, uint32_t k, const vir_type *type) {
  return vir_convert(l->packer.r->b, component(l, dot, operand, k, vir_dot_is_signed(dot->op, operand)), type);
}

static vir_value *sum_of_components(lowering *l, const vir_value *dot) {
  vir_builder *b = l->packer.r->b;
  /* 32 bits hold any sum of products of bytes. */
  bool is_wide = dot->type->bits > 32 && vir_dot_component_bits(dot) > 8;
  const vir_type *type = vir_int_type(is_wide ? 64 : 32, vir_dot_is_signed(dot->op, 0));
  vir_value *sum = NULL;
  for (uint32_t k = 0; k < vir_dot_length(dot); k++) {
    vir_value *x = int_component(l, dot, 0, k, type);
    vir_value *product = vir_mul(b, x, int_component(l, dot, 1, k, type));
    sum = sum ? vir_add(b, sum, product) : product;
  }
  return sum;
}

static vir_bytes bytes_of(lowering *l, const vir_value *dot, uint32_t operand, uint32_t index) {
  const vir_value *old = vir_arg(dot, operand);
  return (vir_bytes){vir_word_of(&l->packer, old, index), vir_dot_is_signed(dot->op, operand),
                     vir_largest_byte(&l->packer, old)};
}

/* Adds the products to `sum`, a u32. */
static vir_value *sum_of_words(lowering *l, const vir_value *dot, vir_value *sum) {
  vir_builder *b = l->packer.r->b;
  for (uint32_t i = 0; i < vir_word_count(vir_arg(dot, 0)); i++) {
    vir_bytes x = bytes_of(l, dot, 0, i);
    vir_bytes y = bytes_of(l, dot, 1, i);
    sum = vir_dot_component_bits(dot) == 8 ? vir_add_byte_dot(b, l->target, sum, x, y)
                                           : vir_madd2_ss(b, x.word, y.word, sum);
  }
  return sum;
}

/* `sum` has the op's sign, and 32 or 64 bits. */
static vir_value *add_saturating(vir_builder *b, vir_value *accumulator, vir_value *sum) {
  const vir_type *own = vir_int_type(accumulator->type->bits, sum->type->is_signed);
  if (own->bits >= 32)
    return vir_add_sat(b, vir_bitcast(b, accumulator, own), vir_convert(b, sum, own));
  /* In 32 bits, so that no target must emulate the narrow type. */
  vir_value *wrapped = bit_field(b, sum, 0, own->bits);
  vir_value *total = vir_add(b, vir_convert(b, vir_bitcast(b, accumulator, own), sum->type), wrapped);
  uint64_t greatest = vir_identity(VIR_OP_MIN, own);
  total = vir_build_imm(b, VIR_OP_MIN, total, greatest);
  return own->is_signed ? vir_build_imm(b, VIR_OP_MAX, total, ~greatest) : total;
}

static bool is_vpdpbusds(const lowering *l, const vir_value *dot) {
  return dot->op == VIR_OP_SUDOT_ACC_SAT && vir_target_has(l->target, VIR_CAPS_VNNI) && dot->type->bits == 32 &&
         vir_dot_component_bits(dot) == 8 && vir_dot_length(dot) <= 4;
}

/* The result, in an integer that converts to the dot's own type. */
static vir_value *lower_int_dot(lowering *l, const vir_value *dot) {
  vir_rewriter *r = l->packer.r;
  vir_value *accumulator = vir_dot_accumulator(dot) ? vir_mapped(r, vir_dot_accumulator(dot)) : NULL;
  if (accumulator && is_vpdpbusds(l, dot)) {
    vir_value *signed_bytes = vir_word_of(&l->packer, vir_arg(dot, 0), 0);
    vir_value *unsigned_bytes = vir_word_of(&l->packer, vir_arg(dot, 1), 0);
    return vir_madd4_us_sat(r->b, unsigned_bytes, signed_bytes, vir_bitcast(r->b, accumulator, &vir_u32));
  }
  vir_value *sum = goes_by_words(l, dot) ? sum_of_words(l, dot, vir_const_u32(r->b, 0)) : sum_of_components(l, dot);
  sum = vir_bitcast(r->b, sum, vir_int_type(sum->type->bits, vir_dot_is_signed(dot->op, 0)));
  return accumulator ? add_saturating(r->b, accumulator, sum) : sum;
}

/* The operand of a wrapping `add` whose instructions can do that addition too, or NULL. */
static const vir_value *absorbing_dot(const lowering *l, const vir_value *add) {
  if (!add || add->op != VIR_OP_ADD || add->type->bits != 32 || !vir_target_is_cpu(l->target))
    return NULL;
  for (uint32_t i = 2; i-- > 0;) {
    const vir_value *dot = vir_arg(add, i);
    if (vir_is_int_dot(dot->op) && !vir_dot_accumulator(dot) && goes_by_words(l, dot) && vir_only_user(l->uses, dot))
      return dot;
  }
  return NULL;
}

/* Floats */

static vir_value *float_component(lowering *l, const vir_value *dot, uint32_t operand, uint32_t k) {
  vir_builder *b = l->packer.r->b;
  const vir_type *type = vir_arg(dot, operand)->type->element;
  vir_value *bits = vir_convert(b, component(l, dot, operand, k, false), vir_int_type(type->bits, false));
  return vir_convert(b, vir_bitcast(b, bits, type), &vir_f32);
}

/* The result, in f32. */
static vir_value *lower_float_dot(lowering *l, const vir_value *dot) {
  vir_rewriter *r = l->packer.r;
  vir_value *accumulator = vir_convert(r->b, vir_mapped(r, vir_dot_accumulator(dot)), &vir_f32);
  if (goes_by_words(l, dot)) {
    vir_value *x = vir_word_of(&l->packer, vir_arg(dot, 0), 0);
    vir_value *y = vir_word_of(&l->packer, vir_arg(dot, 1), 0);
    return vir_bitcast(r->b, vir_madd2_bf16(r->b, x, y, vir_bitcast(r->b, accumulator, &vir_u32)), &vir_f32);
  }
  vir_value *sum = NULL;
  for (uint32_t k = 0; k < vir_dot_length(dot); k++) {
    vir_value *x = float_component(l, dot, 0, k);
    vir_value *product = vir_mul(r->b, x, float_component(l, dot, 1, k));
    sum = sum ? vir_add(r->b, sum, product) : product;
  }
  return vir_add(r->b, sum, accumulator);
}

/* The pass */

static bool lower(vir_rewriter *r, const vir_value *inst) {
  lowering *l = r->data;
  l->packer.r = r;
  if (inst->op == VIR_OP_LOAD)
    vir_load_words(&l->packer, inst);
  const vir_value *absorber = absorbing_dot(l, inst);
  if (absorber) {
    vir_value *addend = vir_mapped(r, vir_arg(inst, vir_arg(inst, 0) == absorber));
    vir_map_to(r, inst, vir_bitcast(r->b, sum_of_words(l, absorber, vir_bitcast(r->b, addend, &vir_u32)), inst->type));
    return true;
  }
  if (!vir_is_dot(inst->op) || is_kept(l, inst))
    return false;
  if (absorbing_dot(l, vir_only_user(l->uses, inst)) != inst) {
    vir_value *result = vir_is_int_dot(inst->op) ? lower_int_dot(l, inst) : lower_float_dot(l, inst);
    vir_map_to(r, inst, vir_convert(r->b, result, inst->type));
  }
  return true;
}

static bool is_dot(const vir_value *inst) { return vir_is_dot(inst->op); }

static void run(vir_func *func, const vir_target *target) {
  if (!vir_holds(func->body->region, is_dot))
    return;
  vir_packer packer = {.ranges = vir_analyze_ranges(func, NULL, NULL),
                       .loaded = VIR_SIDE_ARRAY(func->body, vir_value *)};
  vir_rewrite(func, lower, &(lowering){target, vir_find_uses(func), packer});
}

const vir_pass vir_pass_lower_dot = {
    .name = "lower-dot",
    .summary = "Rewrites dot products into the target's instructions, or into plain arithmetic",
    .kinds = VIR_ON_ALL,
    .run = run,
};
