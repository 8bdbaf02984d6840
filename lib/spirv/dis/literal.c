#include "spirv/dis/literal.h"

#include "ir/decimal.h"
#include "ir/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Room for all but a sign. */
enum { ROOM = VIR_NUMBER_TEXT_SIZE - 1 };

const vir_float_format *vir_float_format_of(const uint32_t *type) {
  static const vir_float_format formats[] = {
      {"float", &vir_f32, UINT32_MAX, 23},
      {"double", &vir_f64, UINT32_MAX, 52},
      {"half", &vir_f16, UINT32_MAX, 10},
      {"bfloat16", &vir_bf16, SpvFPEncodingBFloat16KHR, 7},
      {"fp8e4m3", &vir_f8e4m3, SpvFPEncodingFloat8E4M3EXT, 3},
      {"fp8e5m2", &vir_f8e5m2, SpvFPEncodingFloat8E5M2EXT, 2},
  };
  uint32_t encoding = type + 3 < vir_next_instruction(type) ? type[3] : UINT32_MAX;
  for (size_t i = 0; i < VIR_COUNT(formats); i++)
    if (formats[i].type->bits == type[2] && formats[i].encoding == encoding)
      return &formats[i];
  return NULL;
}

static void spell_without_exponent(char *out, vir_decimal d) {
  for (int place = VIR_MAX(d.exponent, 0); place >= VIR_MIN(d.exponent - (d.count - 1), 0); place--) {
    int index = d.exponent - place;
    if (place == -1)
      *out++ = '.';
    *out++ = (char)(index >= 0 && index < d.count ? d.digits[index] : '0');
  }
  *out = '\0';
}

static void spell_decimal(char *out, vir_decimal d, vir_number_style style) {
  if (style == VIR_NUMBER_PLAIN || (d.exponent >= -4 && d.exponent < VIR_MOST_DIGITS))
    spell_without_exponent(out, d);
  else
    snprintf(out, ROOM, "%c%s%se%+03d", d.digits[0], d.count > 1 ? "." : "", d.digits + 1, d.exponent);
}

/* The greatest exponent counts like any other, which is how spirv-as writes infinity and each NaN. */
static void spell_hex_float(char *out, const vir_float_format *format, uint64_t magnitude, vir_number_style style) {
  int bias = (1 << (format->type->bits - format->fraction_bits - 2)) - 1;
  uint64_t one = UINT64_C(1) << format->fraction_bits;
  int exponent = magnitude ? VIR_MAX((int)(magnitude / one), 1) - bias : 0;
  for (; magnitude && magnitude < one; magnitude *= 2)
    exponent--;
  out = stpcpy(out, magnitude ? "0x1" : "0x0");
  uint64_t fraction = magnitude % one;
  if (fraction)
    *out++ = '.';
  for (; fraction; fraction = fraction * 16 % one)
    *out++ = "0123456789abcdef"[fraction * 16 / one];
  snprintf(out, sizeof "p-1074", style == VIR_NUMBER_EXACT ? "p%+d" : "p%d", exponent);
}

static void spell_float(char *out, const vir_float_format *format, uint64_t bits, vir_number_style style) {
  const vir_type *type = format->type;
  uint64_t magnitude = bits & vir_lane_mask(type) >> 1;
  double value = vir_float_value(type, magnitude);
  bool is_plain = style == VIR_NUMBER_PLAIN;
  bool is_subnormal = magnitude && magnitude >> format->fraction_bits == 0;
  if (bits != magnitude && !(is_plain && isnan(value)))
    *out++ = '-';
  if (is_plain && !isfinite(value))
    snprintf(out, ROOM, isnan(value) ? "NaN" : "inf");
  else if (type->bits >= 32 && isfinite(value) && (is_plain || !is_subnormal))
    spell_decimal(out, vir_shortest_decimal(type, value), style);
  else
    spell_hex_float(out, format, magnitude, style);
}

bool vir_spell_number(char out[VIR_NUMBER_TEXT_SIZE], const uint32_t *type, const uint32_t *words,
                      vir_number_style style) {
  uint32_t width = type[2];
  if (width > 64)
    return false;
  bool is_signed = vir_opcode(type) == SpvOpTypeInt && type[3];
  bool is_negative = is_signed && words[vir_number_words(type) - 1] >> 31;
  uint32_t padding = is_negative ? UINT32_MAX : 0;
  uint64_t bits = words[0] | (uint64_t)(width > 32 ? words[1] : padding) << 32;
  if ((is_negative ? ~bits : bits) >> (width - 1) > !is_signed)
    return false;

  if (vir_opcode(type) == SpvOpTypeInt) {
    snprintf(out, ROOM, is_negative ? "-%" PRIu64 : "%" PRIu64, is_negative ? -bits : bits);
    return true;
  }
  const vir_float_format *format = vir_float_format_of(type);
  if (format)
    spell_float(out, format, bits, style);
  return format;
}
