#include "reference.h"

#include <math.h>
#include <string.h>

/* clang-format off */
#define INTEGERS(bits) {"u" #bits, UNSIGNED, bits, 0}, {"i" #bits, SIGNED, bits, 0}
const format formats[] = {
    {"f16", IEEE, 16, 10},     {"bf16", IEEE, 16, 7}, {"f8e4m3", ONE_NAN, 8, 3}, {"f8e5m2", IEEE, 8, 2},
    {"fp4", ALL_FINITE, 4, 1}, {"nf4", NF4, 4, 0},    {"e8m0", E8M0, 8, 0},
    {"f32", IEEE, 32, 23},     {"f64", IEEE, 64, 52},
    INTEGERS(1), INTEGERS(2), INTEGERS(3), INTEGERS(4), INTEGERS(5), INTEGERS(6), INTEGERS(7),
    INTEGERS(8), INTEGERS(16), INTEGERS(32), INTEGERS(64)};

static const double nf4[] = {
    -1, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453, -0.28444138169288635, -0.18477343022823334,
    -0.09105003625154495, 0, 0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224,
    0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1};
/* clang-format on */
const size_t format_count = sizeof formats / sizeof *formats;

static uint64_t sign_of(const format *f) { return UINT64_C(1) << (f->bits - 1); }
static uint64_t one_in_exponent(const format *f) { return UINT64_C(1) << f->fraction_bits; }

/* Of a float with a sign bit. */
static uint64_t last_finite(const format *f) {
  return sign_of(f) - 1 - (f->kind == IEEE ? one_in_exponent(f) : f->kind == ONE_NAN);
}

/* For an exponent of -1023 to 1024. It is far quicker than ldexpl. */
static long double power_of_two(int exponent) {
  static long double powers[2048];
  long double *power = &powers[exponent + 1023];
  if (*power == 0)
    *power = ldexpl(1, exponent);
  return *power;
}

/* As if the codes went on past the last finite one. */
static long double rung(const format *f, uint64_t code) {
  if (f->kind == NF4)
    return nf4[code];
  if (f->kind == E8M0)
    return power_of_two((int)code - 127);
  int bias = (1 << (f->bits - f->fraction_bits - 2)) - 1;
  int exponent = (int)(code >> f->fraction_bits);
  long double fraction = (int64_t)(code & (one_in_exponent(f) - 1)) * power_of_two(-f->fraction_bits);
  return exponent ? (1 + fraction) * power_of_two(exponent - bias) : fraction * power_of_two(1 - bias);
}

long double value_of(const format *f, uint64_t code) {
  if (!is_float(f))
    return code - (f->kind == SIGNED && code >= sign_of(f) ? power_of_two(f->bits) : 0);
  if (f->kind == NF4 || f->kind == E8M0)
    return code == 255 ? NAN : rung(f, code);
  uint64_t magnitude = code % sign_of(f);
  long double special = f->kind == IEEE && magnitude == last_finite(f) + 1 ? INFINITY : NAN;
  return copysignl(magnitude > last_finite(f) ? special : rung(f, magnitude), code >= sign_of(f) ? -1 : 1);
}

/* The code from 0 to `last` whose rung is nearest. */
static uint64_t nearest(const format *f, long double x, uint64_t last) {
  uint64_t low = 0;
  uint64_t high = last;
  while (high - low > 1) {
    uint64_t middle = low + (high - low) / 2;
    *(rung(f, middle) <= x ? &low : &high) = middle;
  }
  long double midpoint = (rung(f, low) + rung(f, high)) / 2;
  bool tie_goes_up = f->kind == E8M0 || high % 2 == 0;
  return x > midpoint || (x == midpoint && tie_goes_up) ? high : low;
}

static uint64_t integer_code(const format *f, long double x, bool wraps) {
  long double least = f->kind == SIGNED ? -(long double)sign_of(f) : 0;
  if (isnan(x))
    return 0;
  if (!wraps)
    x = fminl(fmaxl(truncl(x), least), least + mask_of(f));
  return (x < 0 ? 0 - (uint64_t)-x : (uint64_t)x) & mask_of(f);
}

/* C's own rounding to f32 or f64. */
static uint64_t machine_code(const format *f, long double x) {
  uint64_t code = 0;
  if (f->bits == 32)
    memcpy(&code, &(float){(float)x}, sizeof(float));
  else
    memcpy(&code, &(double){(double)x}, sizeof(double));
  return code;
}

uint64_t code_of(const format *f, long double x, bool from_integer, bool saturates) {
  if (!is_float(f))
    return integer_code(f, x, from_integer && !saturates);
  if (!is_small(f)) {
    long double greatest = rung(f, last_finite(f));
    return machine_code(f, saturates && fabsl(x) > greatest ? copysignl(greatest, x) : x);
  }
  if (f->kind == NF4)
    return isnan(x) ? 7 : nearest(f, x, 15);
  if (f->kind == E8M0)
    return x > 0 ? nearest(f, x, 255 - saturates) : 255;
  uint64_t sign = signbit(x) ? sign_of(f) : 0;
  if (isnan(x) && f->kind == ALL_FINITE)
    return sign ^ sign_of(f);
  if (isnan(x))
    return sign | (last_finite(f) + 1 + (f->kind == IEEE ? one_in_exponent(f) / 2 : 0));
  return sign | nearest(f, fabsl(x), last_finite(f) + (f->kind != ALL_FINITE && !saturates));
}
