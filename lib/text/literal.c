#include "text/literal.h"

#include "ir/decimal.h"
#include "ir/number.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { HUGE_EXPONENT = 1 << 30 };

static bool consists_of(const char *text, const char *set) { return *text && !text[strspn(text, set)]; }
static bool is_bits(const char *text) {
  return !strncmp(text, "0x", 2) && consists_of(text + 2, DIGITS "abcdefABCDEF");
}
static bool is_truth(const char *text) { return !strcmp(text, "true") || !strcmp(text, "false"); }
static bool is_integer(const char *text) { return consists_of(text + (*text == '-'), DIGITS); }

const vir_type *vir_default_literal_type(const char *text) {
  if (is_truth(text))
    return &vir_bool;
  if (is_bits(text) || is_integer(text))
    return *text == '-' ? &vir_i32 : &vir_u32;
  return &vir_f32;
}

/* Whether the type has infinity, or NaN. */
static bool has_special(const vir_type *type, double special) {
  return fpclassify(vir_float_value(type, vir_float_bits(type, special))) == fpclassify(special);
}

/* Turns "-1.25e3" into "-125e1". Returns NULL if `text` is not a decimal number. */
static const char *without_point(vir_arena *arena, const char *text) {
  size_t sign = *text == '-';
  size_t whole = sign + strspn(text + sign, DIGITS);
  const char *fraction = text + whole + (text[whole] == '.');
  size_t places = strspn(fraction, DIGITS);
  const char *rest = fraction + places;
  bool has_exponent =
      (*rest == 'e' || *rest == 'E') && consists_of(rest + 1 + (rest[1] == '+' || rest[1] == '-'), DIGITS);
  if (whole + places == sign || (*rest && !has_exponent))
    return NULL;
  long long exponent = has_exponent ? strtoll(rest + 1, NULL, 10) : 0;
  exponent = VIR_MAX(VIR_MIN(exponent, HUGE_EXPONENT), -HUGE_EXPONENT) - (long long)places;
  return vir_format(arena, "%.*s%.*se%lld", (int)whole, text, (int)places, fraction, exponent);
}

static const char *read_float(vir_arena *scratch, const vir_type *type, const char *text, uint64_t *bits) {
  const char *magnitude = text + (*text == '-');
  if (!strcmp(text, "nan") || !strcmp(magnitude, "inf")) {
    double special = *text == 'n' ? NAN : copysign(INFINITY, *text == '-' ? -1 : 1);
    *bits = vir_float_bits(type, special);
    return has_special(type, special) ? NULL : "that type has no such value";
  }
  const char *decimal = without_point(scratch, text);
  if (!decimal)
    return "it is not a number";
  double written = vir_read_decimal(type, decimal);
  if (!has_special(type, INFINITY) && fabs(written) > vir_greatest_float(type))
    return "it is too large";
  *bits = vir_float_bits(type, written);
  double value = vir_float_value(type, *bits);
  if (isnan(value))
    return "that type has only positive numbers";
  if (isinf(value))
    return "it is too large\nnote: infinity is written 'inf'";
  return value == 0 && decimal[strspn(decimal, "-0")] != 'e' ? "it is so small that it would be 0" : NULL;
}

/* Whether the digits are a number of at most `limit`. */
static bool read_magnitude(const char *digits, int base, uint64_t limit, uint64_t *magnitude) {
  errno = 0;
  *magnitude = strtoull(digits, NULL, base);
  return errno == 0 && *magnitude <= limit;
}

static const char *read_integer(vir_arena *scratch, const vir_type *type, const char *text, uint64_t *bits) {
  if (!is_integer(text))
    return "it is not an integer";
  bool is_negative = *text == '-';
  uint64_t greatest = vir_lane_mask(type) >> type->is_signed;
  uint64_t least = vir_lane_mask(type) - greatest;
  if (!read_magnitude(text + is_negative, 10, is_negative ? least : greatest, bits))
    return vir_format(scratch, "it is not in the range %" PRId64 " to %" PRIu64, (int64_t)-least, greatest);
  *bits = (is_negative ? -*bits : *bits) & vir_lane_mask(type);
  return NULL;
}

/* Returns why it cannot, or NULL. */
static const char *read_lane(vir_arena *scratch, const vir_type *type, const char *text, uint64_t *bits) {
  if (!vir_has_literals(type))
    return "that type has no literals";
  if (type == &vir_bool) {
    *bits = *text == 't';
    return is_truth(text) ? NULL : "it is neither 'true' nor 'false'";
  }
  if (is_bits(text))
    return read_magnitude(text, 16, vir_lane_mask(type), bits) ? NULL : "it has too many bits";
  if (type->kind == VIR_TYPE_INT)
    return read_integer(scratch, type, text, bits);
  return vir_has_decimals(type) ? read_float(scratch, type, text, bits) : "that type is written by its bits, as in 0x7";
}

const char *vir_read_literal(vir_context *context, const vir_type *type, const char *text, uint64_t *bits) {
  const char *why = read_lane(&context->scratch, vir_lane_type(type), text, bits);
  return why ? vir_format(&context->scratch, "cannot read '%.64s' as %s: %s", text, type->name, why) : NULL;
}

typedef struct request {
  uint64_t *out;
  vir_context *context;
  const vir_type *type;
  const char *text;
} request;

static void parse(void *data) {
  const request *r = data;
  const char *error = vir_read_literal(r->context, r->type, r->text, r->out);
  if (error)
    vir_fail(r->context, VIR_ERROR_INPUT, "%s", error);
}

vir_status vir_literal_parse(uint64_t *out, vir_context *context, const vir_type *type, const char *text) {
  VIR_NEED(context, out);
  *out = 0;
  VIR_NEED(NULL, context);
  VIR_NEED(context, type);
  VIR_NEED(context, text);
  return vir_try(context, parse, &(request){out, context, type, text});
}

/* There is always a point or an exponent, so that the text is not taken for an integer. */
static void print_decimal(char *out, size_t size, vir_decimal d) {
  static const char zeros[] = "000000000000000";
  int whole = d.exponent + 1;
  if (whole < -3 || whole > (int)sizeof zeros)
    snprintf(out, size, "%c%s%se%d", d.digits[0], d.count > 1 ? "." : "", d.digits + 1, d.exponent);
  else if (whole <= 0)
    snprintf(out, size, "0.%.*s%s", -whole, zeros, d.digits);
  else if (whole >= d.count)
    snprintf(out, size, "%.*s%.*s.0", whole, d.digits, whole - d.count, zeros);
  else
    snprintf(out, size, "%.*s.%.*s", whole, d.digits, d.count - whole, d.digits + whole);
}

static void print_number(char *out, const vir_type *type, double value) {
  if (type->bits <= 8) /* Its shortest decimal can be far from its value: 450 for 448. */
    type = &vir_f64;
  if (signbit(value))
    *out++ = '-';
  if (isinf(value))
    snprintf(out, VIR_LITERAL_SIZE - 1, "inf");
  else
    print_decimal(out, VIR_LITERAL_SIZE - 1, vir_shortest_decimal(type, fabs(value)));
}

char *vir_literal_print(char out[VIR_LITERAL_SIZE], const vir_type *type, uint64_t bits) {
  if (!out || !type)
    return NULL;
  type = vir_lane_type(type);
  if (vir_has_literals(type))
    bits &= vir_lane_mask(type);
  if (type == &vir_bool)
    snprintf(out, VIR_LITERAL_SIZE, "%s", bits ? "true" : "false");
  else if (type->is_signed)
    snprintf(out, VIR_LITERAL_SIZE, "%" PRId64, vir_sign_extend(type, bits));
  else if (type->kind == VIR_TYPE_INT)
    snprintf(out, VIR_LITERAL_SIZE, "%" PRIu64, bits);
  else if (vir_has_decimals(type) && !isnan(vir_float_value(type, bits)))
    print_number(out, type, vir_float_value(type, bits));
  else if (vir_has_decimals(type) && bits == vir_float_bits(type, NAN))
    snprintf(out, VIR_LITERAL_SIZE, "nan");
  else
    snprintf(out, VIR_LITERAL_SIZE, "0x%" PRIx64, bits);
  return out;
}
