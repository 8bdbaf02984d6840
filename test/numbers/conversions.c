/* `convert` and `convert_sat`, against the reference. */
#include "trial.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const ops[] = {"convert", "convert_sat"};

enum { MOST_FOLDED = 2048 };

static void append_near(codes *list, long double x) {
  uint64_t code = code_of(list->type, x, false, false);
  for (uint64_t step = -1; step != 2; step++)
    append(list, code + step);
}

/* Each value of `to`, each midpoint, and their neighbours in `from`. Those of a wide `to` are only sampled. */
static codes boundaries(const format *from, const format *to) {
  codes list = {.type = from};
  uint64_t stride = is_small(to) ? 1 : mask_of(to) / 255;
  for (uint64_t n = 0; n <= mask_of(to) / stride; n++) {
    long double x = value_of(to, n * stride);
    long double next = value_of(to, (n * stride + 1) & mask_of(to));
    if (!isfinite(x) || (!is_float(from) && !(fabsl(x) >= 1 && fabsl(x) <= mask_of(from))))
      continue;
    /* Past the last value, the step is that before it. */
    long double step = isfinite(next) || n == 0 ? next - x : x - value_of(to, n * stride - 1);
    append_near(&list, x);
    append_near(&list, x + step / 2);
  }
  static const long double ends[] = {0, 464, 465, 1000, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 1e-300L, 1e300L, INFINITY, NAN};
  for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
    append_near(&list, ends[i]);
    append_near(&list, -ends[i]);
  }
  return list;
}

/* A code of under 8 bits is at each offset in a byte, as the list's period is odd. */
static codes every_code(const format *type, uint64_t stride) {
  codes list = {.type = type};
  for (int round = 0; round < (type->bits < 8 ? 8 : 1); round++) {
    for (uint64_t code = 0; code <= mask_of(type); code += stride)
      append(&list, code);
    append(&list, 1);
  }
  return list;
}

static bool is_right(const format *from, uint64_t input, const format *to, bool saturates, uint64_t code) {
  long double x = value_of(from, input);
  uint64_t expected = code_of(to, x, !is_float(from), saturates);
  /* A NaN may keep its payload in the types that a CPU converts by itself. */
  bool keeps_payload = isnan(x) && to->kind == IEEE && (!is_small(to) || to->fraction_bits == 10);
  return code == expected ||
         (keeps_payload && isnan(value_of(to, code)) && !signbit(value_of(to, code)) == !signbit(x));
}

static bool is_in_slack(const way *w, const format *from, uint64_t input, const format *to, bool saturates,
                        uint64_t code) {
  long double x = value_of(from, input);
  if (w->has_slack && isnan(x) && is_float(to))
    return is_right(from, input ^ UINT64_C(1) << (from->bits - 1), to, saturates, code);
  return w->has_slack && x != 0 && fabsl(x) < FLT_MIN;
}

static size_t count_wrong(const way *w, const codes *input, const codes *result, bool saturates) {
  size_t wrong = 0;
  const format *from = input->type;
  const format *to = result->type;
  for (size_t i = 0; i < input->count; i++) {
    uint64_t x = input->items[i];
    uint64_t code = result->items[i];
    if (!is_right(from, x, to, saturates, code) && !is_in_slack(w, from, x, to, saturates, code) && !wrong++)
      printf("FAIL %s 0x%" PRIx64 ":%s : %s gives 0x%" PRIx64 "\n", ops[saturates], x, from->name, to->name, code);
  }
  return wrong;
}

static size_t finish(trial *t, const way *w, const char *mode) {
  run_trial(t, w, mode);
  size_t wrong = 0;
  for (size_t n = 0; n < t->result_count; n++)
    wrong += count_wrong(w, t->input, &t->results[n], n % 2);
  end_trial(t);
  free(t->input->items);
  return wrong;
}

/* The stores of small integers are slow to compile, so a narrow type goes to a third of their widths. */
static bool is_tried(const format *from, const format *to) {
  return from->bits > 16 || is_float(to) || !is_small(to) || (from->bits + to->bits) % 3 == 0;
}

static size_t convert_all(const way *w, codes input, const format *first, const format *end) {
  trial t;
  begin_trial(&t, &input);
  for (const format *to = first; to < end; to++)
    for (int saturates = 0; saturates < 2 && is_tried(input.type, to); saturates++)
      add_op(&t, to, "%s %%x : %s", ops[saturates], to->name);
  return finish(&t, w, "workgroup(64)");
}

static const format *format_named(const char *name) {
  const format *f = formats;
  while (strcmp(f->name, name) != 0)
    f++;
  return f;
}

static const format *first_integer(void) { return format_named("u1"); }

size_t check_conversions(const way *w, const format *from) {
  const format *end = formats + format_count;
  size_t wrong = 0;
  if (from->bits <= 8)
    return convert_all(w, every_code(from, 1), formats, end);
  if (from->bits == 16) /* Each code goes to the wider floats, and one in 61 to all types. */
    return convert_all(w, every_code(from, 1), format_named("f32"), first_integer()) +
           convert_all(w, every_code(from, 61), formats, end);
  for (const format *to = formats; to < first_integer(); to++)
    wrong += convert_all(w, boundaries(from, to), to, to + 1);
  codes input = boundaries(from, format_named("i7"));
  return wrong + convert_all(w, input, first_integer(), end);
}

static size_t fold_all(const way *w, codes input, const format *to) {
  size_t stride = input.count / MOST_FOLDED | 1;
  for (size_t i = 0; i * stride < input.count; i++) /* From the end, where the special values are. */
    input.items[input.count - 1 - i] = input.items[input.count - 1 - i * stride];
  size_t kept = (input.count + stride - 1) / stride;
  memmove(input.items, input.items + input.count - kept, kept * sizeof *input.items);
  input.count = kept;

  trial t;
  begin_trial(&t, &input);
  fputs("%first = eq %i, 0\nif %first {\n", t.body);
  for (int saturates = 0; saturates < 2; saturates++) {
    size_t n = add_result(&t, to);
    for (size_t i = 0; i < input.count; i++)
      fprintf(t.body, "%%c%zu.%zu = %s 0x%" PRIx64 ":%s : %s\nstore %%r%zu[%zu], %%c%zu.%zu\n", n, i, ops[saturates],
              input.items[i], input.type->name, to->name, n, i, n, i);
  }
  fputs("}\n", t.body);
  return finish(&t, w, "workgroup(64)");
}

size_t check_folding(const way *w, const format *from) {
  size_t wrong = 0;
  for (const format *to = formats; to < first_integer(); to++)
    if (is_float(from) && is_small(from) != is_small(to))
      wrong += fold_all(w, is_small(from) ? every_code(from, 1) : boundaries(from, to), to);
  return wrong;
}
