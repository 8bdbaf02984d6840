#include "accuracy.h"

#include <math.h>
#include <stdlib.h>

const format f32 = {"f32", 4, 24, -126, 127};
const format f64 = {"f64", 8, 53, -1022, 1023};

typedef union {
  uint32_t bits;
  float value;
} pun32;
typedef union {
  uint64_t bits;
  double value;
} pun64;

double value_of(const format *type, uint64_t bits) {
  return type == &f32 ? (pun32){.bits = (uint32_t)bits}.value : (pun64){.bits = bits}.value;
}

static uint64_t bits_of(const format *type, double value) {
  return type == &f32 ? (pun32){.value = (float)value}.bits : (pun64){.value = value}.bits;
}

static bool is_subnormal(const format *type, double x) { return x != 0 && fabs(x) < ldexp(1, type->least_exponent); }

double error_of(const function *f, const format *type, bool flush, uint64_t input, uint64_t result) {
  double x = value_of(type, input);
  double y = value_of(type, result);
  if (flush && is_subnormal(type, x))
    x = copysign(0, x);
  long double truth = type == &f32 ? f->for_f32(x) : f->for_f64(x);
  double rounded = value_of(type, bits_of(type, (double)truth));
  if (isnan(rounded) || isnan(y))
    return isnan(rounded) && isnan(y) ? 0 : INFINITY;
  if (!signbit(y) != !signbit(rounded) || (flush && is_subnormal(type, y)))
    return INFINITY;
  if (x == 0 || isinf(x) || truth == 0 || isinf(rounded))
    return y == rounded ? 0 : INFINITY;

  int exponent = ilogbl(truth) < type->least_exponent ? type->least_exponent : ilogbl(truth);
  long double distance = fabsl(y - truth);
  if (flush && y == 0) /* It stands for any subnormal. */
    distance = fmaxl(0, distance - ldexpl(1, type->least_exponent));
  return (double)ldexpl(distance, type->digits - 1 - exponent);
}

/* Appends x and its nearest neighbours, with either sign. */
static uint64_t *add_around(const format *type, uint64_t *next, double x) {
  for (int sign = -1; sign <= 1; sign += 2)
    for (int step = -3; step <= 3; step++)
      *next++ = (bits_of(type, sign * x) + (uint64_t)step) & UINT64_MAX >> (64 - 8 * type->size);
  return next;
}

static uint64_t *add_edges(const format *type, uint64_t *next) {
  static const double seams[] = {0, INFINITY, NAN, 0.5, M_SQRT1_2, 1, M_SQRT2, 2, M_LN2 / 4, M_LN2 / 2, 0x1p17, 0x1p40};
  for (size_t i = 0; i < sizeof seams / sizeof *seams; i++)
    next = add_around(type, next, seams[i]);

  /* Where operands and results enter the subnormals, vanish, and overflow. */
  int least = type->least_exponent;
  int greatest = type->greatest_exponent;
  int limits[] = {least - type->digits, least - type->digits + 1, least, least + 1, greatest, greatest + 1,
                  greatest + 2};
  for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
    next = add_around(type, next, ldexp(1, limits[i]));
    next = add_around(type, next, limits[i]);
    next = add_around(type, next, limits[i] * M_LN2);
  }

  /* Near multiples of pi/4, and the numbers of each format that come nearest to a multiple of pi/2. */
  for (uint64_t n = 1; n < UINT64_C(1) << 44; n += 1 + n / 4)
    next = add_around(type, next, (double)(n * M_PI_4l));
  next = add_around(type, next, 16367173 * 0x1p72);
  return add_around(type, next, 6381956970095103 * 0x1p797);
}

/* A third are any bits, a third are of modest size, and a third lie evenly where exp is neither 0 nor infinite. */
void make_inputs(const format *type, uint64_t *inputs, size_t count) {
  unsigned short seed[3] = {1, 2, 3};
  for (size_t i = (size_t)(add_edges(type, inputs) - inputs); i < count; i++) {
    uint64_t bits = (uint64_t)jrand48(seed) << 32 ^ (uint64_t)jrand48(seed);
    double unit = (double)(int64_t)bits * 0x1p-63;
    if (i % 3 == 0)
      inputs[i] = bits >> (64 - 8 * type->size);
    else
      inputs[i] = bits_of(type, i % 3 == 1 ? ldexp(unit, (int)(nrand48(seed) % 8) - 2) : unit * -type->least_exponent);
  }
}
