#include "passes/lower-dot/bytes.h"

#include "ir/dot.h"

#define SIGN_BITS UINT32_C(0x80808080)
enum { EVEN_BYTES = 0x00ff00ff, EVEN_ONES = 0x00010001 };

/* Bytes below 128 are the same numbers either way. */
static bool reads_as(vir_bytes x, bool is_signed) { return x.is_signed == is_signed || x.largest <= INT8_MAX; }

/* An op that multiplies bytes, and whether it reads each operand as signed. */
typedef struct instruction {
  vir_op op;
  unsigned capabilities;
  bool first_is_signed, second_is_signed;
} instruction;

static const instruction instructions[] = {
    {VIR_OP_MADD4_SS, VIR_CAP_DOTPROD, true, true},
    {VIR_OP_MADD4_UU, VIR_CAP_DOTPROD, false, false},
    {VIR_OP_MADD4_US, VIR_CAPS_VNNI | VIR_CAP_I8MM, false, true},
};

static bool fits(instruction i, vir_bytes x, vir_bytes y) {
  return reads_as(x, i.first_is_signed) && reads_as(y, i.second_is_signed);
}

/* NULL if no instruction of the target takes these signs. */
static vir_value *in_one_instruction(vir_builder *b, const vir_target *target, vir_value *sum, vir_bytes x,
                                     vir_bytes y) {
  for (size_t i = 0; i < VIR_COUNT(instructions); i++) {
    if (!vir_target_has(target, instructions[i].capabilities))
      continue;
    if (fits(instructions[i], x, y))
      return vir_build(b, instructions[i].op, VIR_VALUES(x.word, y.word, sum));
    if (fits(instructions[i], y, x))
      return vir_build(b, instructions[i].op, VIR_VALUES(y.word, x.word, sum));
  }
  return NULL;
}

/* A byte with its top bit flipped, and read with the other sign, is greater by 0x80 as that sign reads it. */
static vir_value *with_other_sign(vir_builder *b, const vir_target *target, vir_value *sum, vir_bytes x, vir_bytes y) {
  vir_bytes flipped = {vir_build_imm(b, VIR_OP_XOR, x.word, SIGN_BITS), !x.is_signed, UINT8_MAX};
  vir_bytes offsets = {vir_const_u32(b, SIGN_BITS), !x.is_signed, UINT8_MAX};
  vir_value *excess = in_one_instruction(b, target, vir_const_u32(b, 0), offsets, y);
  return vir_sub(b, in_one_instruction(b, target, sum, flipped, y), excess);
}

/* Whether pmaddubsw takes them in this order, and no sum of two products leaves an i16. */
static bool pairs_are_exact(vir_bytes u, vir_bytes s) {
  if (!reads_as(u, false) || !reads_as(s, true))
    return false;
  return s.largest <= INT8_MAX ? 2 * u.largest * s.largest <= INT16_MAX : u.largest <= 128;
}

static vir_value *by_pairs(vir_builder *b, vir_value *sum, vir_bytes u, vir_bytes s) {
  return vir_madd2_ss(b, vir_madd_pairs_us(b, u.word, s.word), vir_const_u32(b, EVEN_ONES), sum);
}

/* The even or the odd bytes, as two i16. */
static vir_value *widened(vir_builder *b, vir_bytes x, bool odd) {
  if (!reads_as(x, false))
    return vir_madd_pairs_us(b, vir_const_u32(b, EVEN_ONES << 8 * odd), x.word);
  return vir_build_imm(b, VIR_OP_AND, odd ? vir_build_imm(b, VIR_OP_SHR, x.word, 8) : x.word, EVEN_BYTES);
}

static vir_value *with_pmadd(vir_builder *b, vir_value *sum, vir_bytes x, vir_bytes y) {
  if (pairs_are_exact(x, y))
    return by_pairs(b, sum, x, y);
  if (pairs_are_exact(y, x))
    return by_pairs(b, sum, y, x);
  for (unsigned odd = 0; odd < 2; odd++) {
    vir_value *halves = widened(b, x, odd);
    sum = vir_madd2_ss(b, halves, widened(b, y, odd), sum);
  }
  return sum;
}

vir_value *vir_add_byte_dot(vir_builder *b, const vir_target *target, vir_value *sum, vir_bytes x, vir_bytes y) {
  if (vir_target_has(target, VIR_CAP_DOT_4X8_PACKED))
    return vir_add(b, sum, vir_packed_dot(b, x.word, x.is_signed, y.word, y.is_signed));
  if (!vir_target_has(target, VIR_CAPS_VNNI | VIR_CAP_DOTPROD | VIR_CAP_I8MM))
    return with_pmadd(b, sum, x, y);
  vir_value *direct = in_one_instruction(b, target, sum, x, y);
  return direct ? direct : with_other_sign(b, target, sum, x, y);
}
