/* The ops on small types. All must agree with the interpreter, and the four basic ones with the reference. */
#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BASIC_OPS = 4, MOST_PAIRS = 1 << 12 };

/* clang-format off */
static const char *const shared_ops[] = {
    "add %x, %y", "sub %x, %y", "mul %x, %y", "div %x, %y", "min %x, %y", "max %x, %y", "neg %x", "abs %x",
    "select %lt, %x, %y", "select %le, %x, %y", "select %ne, %x, %next", NULL};
static const char *const integer_ops[] = {
    "rem %x, %y", "mul_high %x, %y", "add_sat %x, %y", "sub_sat %x, %y", "and %x, %y", "or %x, %y", "xor %x, %y",
    "not %x", "shl %x, %y", "shr %x, %y", "rotl %x, %y", "rotr %x, %y", "popcount %x", "clz %x", "ctz %x", "bitrev %x",
    NULL};
static const char *const float_ops[] = {
    "fma %x, %y, %next", "sqrt %x", "floor %x", "round %x", "copysign %x, %y", "canonical %x", NULL};
/* clang-format on */

/* Lanes 2n and 2n + 1 have each other's operands. They are all pairs if there are few enough. */
static codes pairs(const format *type) {
  codes list = {.type = type};
  bool is_whole = UINT64_C(1) << 2 * type->bits <= MOST_PAIRS;
  for (uint64_t n = 0; n < (is_whole ? UINT64_C(1) << 2 * type->bits : MOST_PAIRS); n++) {
    uint64_t both = is_whole ? n : n * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    append(&list, both);
    append(&list, both >> type->bits);
  }
  return list;
}

static void write_trial(trial *t, const codes *input) {
  begin_trial(t, input);
  fputs("%j = xor %i, 1\n%y = load %a[%j]\n%k = xor %i, 2\n%next = load %a[%k]\n"
        "%lt = lt %x, %y\n%le = le %x, %y\n%ne = ne %x, %y\n",
        t->body);
  for (const char *const *op = shared_ops; *op; op++)
    add_op(t, input->type, "%s", *op);
  for (const char *const *op = is_float(input->type) ? float_ops : integer_ops; *op; op++)
    add_op(t, input->type, "%s", *op);
}

static long double basic_op(size_t op, float x, float y) {
  const float results[BASIC_OPS] = {x + y, x - y, x * y, x / y};
  return results[op];
}

/* The sign of a NaN that an op makes is open, and with it that of the zero for which fp4 takes one. */
static bool agree(const format *type, uint64_t a, uint64_t b) {
  long double x = value_of(type, a);
  long double y = value_of(type, b);
  return a == b || (isnan(x) && isnan(y)) || (type->kind == ALL_FINITE && x == y);
}

static bool fits_reference(const codes *input, size_t op, size_t i, uint64_t code) {
  const format *type = input->type;
  long double x = value_of(type, input->items[i]);
  long double y = value_of(type, input->items[i ^ 1]);
  long double exact = basic_op(op, (float)x, (float)y);
  if (!is_float(type))
    exact = isfinite(exact) ? truncl(exact) : -1;
  return agree(type, code, code_of(type, exact, true, false));
}

static size_t check_in_mode(const way *w, const way *definition, const codes *input, bool flushes) {
  const char *mode = flushes ? "workgroup(64) float(flush)" : "workgroup(64)";
  trial tried;
  trial defined;
  write_trial(&tried, input);
  write_trial(&defined, input);
  run_trial(&tried, w, mode);
  run_trial(&defined, definition, mode);
  size_t wrong = 0;
  for (size_t op = 0; op < tried.result_count; op++) {
    for (size_t i = 0; i < input->count; i++) {
      uint64_t code = tried.results[op].items[i];
      bool is_right = agree(input->type, code, defined.results[op].items[i]) &&
                      (flushes || op >= BASIC_OPS || fits_reference(input, op, i, code));
      if (!is_right && !wrong++)
        printf("FAIL op %zu on 0x%" PRIx64 " and 0x%" PRIx64 " of %s, with %s, gives 0x%" PRIx64 "\n", op,
               input->items[i], input->items[i ^ 1], input->type->name, mode, code);
    }
  }
  end_trial(&tried);
  end_trial(&defined);
  return wrong;
}

size_t check_arithmetic(const way *w, const way *definition, const format *type) {
  if (!is_small(type))
    return 0;
  codes input = pairs(type);
  size_t wrong = check_in_mode(w, definition, &input, false);
  if (is_float(type))
    wrong += check_in_mode(w, definition, &input, true);
  free(input.items);
  return wrong;
}
