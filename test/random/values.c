/* Chance, text, and the values in scope. */
#include "generator.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const type_info types[] = {
    [BOOL] = {"bool", 1, BOOL}, [U8] = {"u8", 8, U8},     [I8] = {"i8", 8, I8},       [U16] = {"u16", 16, U16},
    [I16] = {"i16", 16, I16},   [U32] = {"u32", 32, U32}, [I32] = {"i32", 32, I32},   [U64] = {"u64", 64, U64},
    [I64] = {"i64", 64, I64},   [F32] = {"f32", 32, F32}, [F64] = {"f64", 64, F64},   [U4] = {"u4", 4, U32},
    [I4] = {"i4", 4, I32},      [F16] = {"f16", 16, F32}, [BF16] = {"bf16", 16, F32},
};

uint32_t below(generator *g, uint32_t limit) { return (uint32_t)((uint64_t)nrand48(g->random) * limit >> 31); }

static uint64_t any_bits(generator *g) {
  uint64_t high = (uint64_t)jrand48(g->random) << 32;
  return high ^ (uint64_t)jrand48(g->random);
}

static uint64_t random_float_bits(generator *g, type t) {
  double x = (double)below(g, 65) / 4 - 8;
  if (one_in(g, 2))
    x = (erand48(g->random) - 0.5) * 300;
  else if (one_in(g, 5))
    x = ONE_OF(g, double, 0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 1e-40, -1e-310, 0x1p31, 0x1p32, -0x1p63, 0x1p64);
  float narrow = (float)x;
  uint64_t bits = 0;
  memcpy(&bits, t == F32 ? (void *)&narrow : (void *)&x, types[t].bits / 8);
  return bits;
}

uint64_t random_bits(generator *g, type t) {
  uint64_t mask = UINT64_MAX >> (64 - types[t].bits);
  if (t == BOOL || one_in(g, is_float(t) ? 12 : 4))
    return any_bits(g) & mask;
  if (t == F32 || t == F64)
    return random_float_bits(g, t);
  if (one_in(g, 4))
    return ONE_OF(g, uint64_t, 0, 1, mask, mask - 1, mask / 2, mask / 2 + 1, types[t].bits, 255, 256) & mask;
  return (one_in(g, 4) ? UINT64_C(1) << below(g, types[t].bits) : below(g, 20)) & mask;
}

type random_type(generator *g) {
  return g->has_odd_types && one_in(g, 2) ? (type)below(g, F64 + 1)
                                          : ONE_OF(g, type, U32, U32, U32, I32, F32, F32, BOOL);
}

static void finish_line(generator *g, const char *format, va_list arguments) {
  vfprintf(g->out, format, arguments);
  fputc('\n', g->out);
}

void line(generator *g, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(g->out, "%*s", 2 * g->scope.depth, "");
  finish_line(g, format, arguments);
  va_end(arguments);
}

value new_value(generator *g, type t, bool uniform) {
  value v = {.type = t, .uniform = uniform};
  snprintf(v.name, sizeof v.name, "%%v%u", g->names++);
  return v;
}

value define(generator *g, type t, bool uniform, const char *format, ...) {
  value v = new_value(g, t, uniform);
  va_list arguments;
  va_start(arguments, format);
  fprintf(g->out, "%*s%s = ", 2 * g->scope.depth, "", v.name);
  finish_line(g, format, arguments);
  va_end(arguments);
  return v;
}

value literal(type t, uint64_t bits) {
  value v = {.type = t, .uniform = true};
  if (t == BOOL)
    snprintf(v.name, sizeof v.name, "%s", bits ? "true" : "false");
  else
    snprintf(v.name, sizeof v.name, t == U32 ? "%" PRIu64 ":%s" : "0x%" PRIx64 ":%s", bits, types[t].name);
  return v;
}

value unary(generator *g, const char *op, value a) { return define(g, a.type, a.uniform, "%s %s", op, a.name); }

value binary(generator *g, const char *op, value a, value b) {
  return define(g, a.type, a.uniform && b.uniform, "%s %s, %s", op, a.name, b.name);
}

value with(generator *g, const char *op, value a, uint64_t bits) { return binary(g, op, a, literal(a.type, bits)); }

value compare(generator *g, const char *op, value a, value b) {
  value v = binary(g, op, a, b);
  v.type = BOOL;
  return v;
}

value convert(generator *g, value a, type t) {
  return a.type == t ? a : define(g, t, a.uniform, "convert %s : %s", a.name, types[t].name);
}

value offer(generator *g, value v) {
  if (g->scope.value_count < MOST_VALUES)
    g->values[g->scope.value_count++] = v;
  return v;
}

/* Recent values are the likeliest, so that chains of ops form. */
value pick(generator *g, type t, bool uniform) {
  value *found = NULL;
  value *other = NULL;
  for (size_t i = one_in(g, 8) ? 0 : g->scope.value_count; i-- > 0;) {
    value *v = &g->values[i];
    if (uniform && !v->uniform)
      continue;
    if (!other || one_in(g, 8))
      other = v;
    if (v->type != t)
      continue;
    found = v;
    if (one_in(g, v->used ? 4 : 2))
      break;
  }
  if (!found && !other)
    return literal(t, random_bits(g, t));
  found = found ? found : other;
  found->used = true;
  return convert(g, *found, t);
}

value pick_counter(generator *g, bool uniform) {
  value found = literal(U32, below(g, 9));
  for (size_t i = 0, seen = 0; i < g->scope.value_count; i++)
    if (g->values[i].is_counter && (!uniform || g->values[i].uniform) && below(g, (uint32_t)++seen) < 2)
      found = g->values[i];
  return found;
}
