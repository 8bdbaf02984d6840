/* Text, and the values in scope. */
#include "generator.h"

#include <inttypes.h>
#include <stdarg.h>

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

value new_value(generator *g, value model) {
  value v = {.type = model.type, .shape = model.shape, .bound = model.bound, .uniform = model.uniform};
  snprintf(v.name, sizeof v.name, "%%v%u", g->names++);
  return v;
}

static value define_from(generator *g, value model, const char *format, va_list arguments) {
  value v = new_value(g, model);
  fprintf(g->out, "%*s%s = ", 2 * g->scope.depth, "", v.name);
  finish_line(g, format, arguments);
  return v;
}

value define(generator *g, type t, bool uniform, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  value v = define_from(g, (value){.type = t, .uniform = uniform}, format, arguments);
  va_end(arguments);
  return v;
}

value define_like(generator *g, value model, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  value v = define_from(g, model, format, arguments);
  va_end(arguments);
  return v;
}

value literal_like(value model, uint64_t bits) {
  value v = {.type = model.type, .shape = model.shape, .uniform = true};
  if (v.type == BOOL)
    snprintf(v.name, sizeof v.name, "%s:%.16s", bits ? "true" : "false", spell(v).chars);
  else
    snprintf(v.name, sizeof v.name, v.type == U32 ? "%" PRIu64 ":%.16s" : "0x%" PRIx64 ":%.16s", bits, spell(v).chars);
  return v;
}

value literal(type t, uint64_t bits) { return literal_like((value){.type = t}, bits); }

value number(type t, double x) {
  value v = {.type = t, .uniform = true};
  snprintf(v.name, sizeof v.name, "%g:%s", x, types[t].name);
  return v;
}

value unary(generator *g, const char *op, value a) { return define_like(g, a, "%s %s", op, a.name); }

value binary(generator *g, const char *op, value a, value b) {
  a.uniform &= b.uniform;
  return define_like(g, a, "%s %s, %s", op, a.name, b.name);
}

value with(generator *g, const char *op, value a, uint64_t bits) { return binary(g, op, a, literal_like(a, bits)); }

value compare(generator *g, const char *op, value a, value b) {
  a.type = BOOL;
  return binary(g, op, a, b);
}

value choose(generator *g, value condition, value a, value b) {
  a.uniform &= condition.uniform && b.uniform;
  return define_like(g, a, "select %s, %s, %s", condition.name, a.name, b.name);
}

value retype(generator *g, const char *op, value a, type t) {
  if (t == FP4) /* It shows the sign of a NaN. */
    a = settled(g, a);
  a.type = t;
  return define_like(g, a, "%s %s : %s", op, a.name, spell(a).chars);
}

value convert(generator *g, value a, type t) { return a.type == t ? a : retype(g, "convert", a, t); }

/* The bits of a NaN are open. So is whether a subnormal that counts as a zero has become one. */
value settled(generator *g, value v) {
  if (!is_float(v.type) || v.type == FP4 || v.type == NF4)
    return v;
  if (v.type == F64 ? g->dialect.flushes_f64 : g->flushes)
    return unary(g, "canonical", v);
  return one_in(g, 8) ? unary(g, "canonical", v) : choose(g, compare(g, "eq", v, v), v, literal_like(v, 0x55));
}

value offer(generator *g, value v) {
  if (g->scope.value_count < MOST_VALUES)
    g->values[g->scope.value_count++] = v;
  return v;
}

value offer_counter(generator *g, value v) {
  v.is_counter = true;
  return offer(g, v);
}

static bool may_stand_for(const value *v, value model) {
  bool same_shape =
      v->shape.kind == model.shape.kind && v->shape.rows == model.shape.rows && v->shape.columns == model.shape.columns;
  return same_shape && (v->uniform || !model.uniform) && (!is_shaped(model) || v->bound <= model.bound);
}

/* Recent values are the likeliest, so that chains of ops form. One of another type is converted. */
value pick_like(generator *g, value model) {
  value *found = NULL;
  value *other = NULL;
  for (size_t i = one_in(g, 8) ? 0 : g->scope.value_count; i-- > 0;) {
    value *v = &g->values[i];
    if (!may_stand_for(v, model))
      continue;
    if (!other || one_in(g, 8))
      other = v;
    if (v->type != model.type)
      continue;
    found = v;
    if (one_in(g, v->used ? 4 : 2))
      break;
  }
  found = found ? found : other;
  if (found) {
    found->used = !is_shaped(model); /* An op may well ignore most of a shaped operand. */
    return convert(g, *found, model.type);
  }
  if (model.shape.kind == SCALAR)
    return literal(model.type, random_bits(g, model.type));
  return is_shaped(model) ? make_shaped(g, model) : make_vector(g, model);
}

value pick(generator *g, type t, bool uniform) { return pick_like(g, (value){.type = t, .uniform = uniform}); }

value pick_counter(generator *g, bool uniform) {
  value found = literal(U32, below(g, 9));
  for (size_t i = 0, seen = 0; i < g->scope.value_count; i++)
    if (g->values[i].is_counter && (!uniform || g->values[i].uniform) && below(g, (uint32_t)++seen) < 2)
      found = g->values[i];
  return found;
}
