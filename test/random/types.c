/* The types, and random data for them. */
#include "generator.h"

#include <math.h>
#include <string.h>

const type_info types[TYPES] = {
    {"bool", 1}, {"u8", 8},   {"i8", 8},   {"u16", 16}, {"i16", 16},  {"u32", 32},   {"i32", 32},   {"u64", 64},
    {"i64", 64}, {"f32", 32}, {"f64", 64}, {"f16", 16}, {"bf16", 16}, {"f8e4m3", 8}, {"f8e5m2", 8}, {"e8m0", 8},
    {"fp4", 4},  {"nf4", 4},  {"u1", 1},   {"u2", 2},   {"u3", 3},    {"u4", 4},     {"u5", 5},     {"u6", 6},
    {"u7", 7},   {"i1", 1},   {"i2", 2},   {"i3", 3},   {"i4", 4},    {"i5", 5},     {"i6", 6},     {"i7", 7},
};

spelling spell(value model) {
  static const char *const formats[] = {[SCALAR] = "%s",
                                        [VECTOR] = "%sx%u",
                                        [COMPLEX] = "complex<%s>",
                                        [CVECTOR] = "cvector<%s, %u>",
                                        [CMATRIX] = "cmatrix<%s, %u, %u>"};
  spelling s;
  snprintf(s.chars, NAME_SIZE, formats[model.shape.kind], types[model.type].name, model.shape.rows,
           model.shape.columns);
  return s;
}

bool allows(const generator *g, type t) {
  return !(is_float(t) && g->dialect.lacks_floats) && !(t == F64 && g->dialect.lacks_f64);
}

type random_type(generator *g) {
  type t = ONE_OF(g, type, U32, U32, U32, I32, F32, F32, BOOL);
  if (g->has_small_types && one_in(g, 3))
    t = (type)(one_in(g, 3) ? U1 + below(g, TYPES - U1) : F16 + below(g, U1 - F16));
  else if (g->has_odd_types && one_in(g, 2))
    t = (type)below(g, F64 + 1);
  return allows(g, t) ? t : I32;
}

value random_model(generator *g, bool uniform) {
  value model = {.type = random_type(g)};
  if (g->has_shapes && one_in(g, 2))
    model = random_shaped_model(g);
  else if (g->has_vectors && one_in(g, 3))
    model.shape = random_lanes(g);
  model.uniform = uniform && !is_shaped(model);
  return model;
}

static uint64_t random_float_bits(generator *g, type t) {
  double x = (double)below(g, 65) / 4 - 8;
  double subnormal = g->dialect.flushes_f64 ? -1e-42 : -1e-310;
  if (one_in(g, 2))
    x = (double)(int64_t)draw(&g->chance) * 0x1p-56;
  else if (one_in(g, 5))
    x = ONE_OF(g, double, 0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 1e-40, subnormal, 0x1p31, 0x1p32, -0x1p63, 0x1p64);
  float narrow = (float)x;
  uint64_t bits = 0;
  memcpy(&bits, t == F32 ? (void *)&narrow : (void *)&x, types[t].bits / 8);
  return bits;
}

uint64_t random_bits(generator *g, type t) {
  uint64_t mask = UINT64_MAX >> (64 - types[t].bits);
  if (t == F32 || t == F64)
    return one_in(g, 12) && !(t == F64 && g->dialect.flushes_f64) ? draw(&g->chance) & mask : random_float_bits(g, t);
  if (t == BOOL || one_in(g, 4) || (is_small(t) && !one_in(g, 4)))
    return draw(&g->chance) & mask;
  if (one_in(g, 4))
    return ONE_OF(g, uint64_t, 0, 1, mask, mask - 1, mask / 2, mask / 2 + 1, types[t].bits, 255, 256) & mask;
  return (one_in(g, 4) ? UINT64_C(1) << below(g, types[t].bits) : below(g, 20)) & mask;
}
