#include "kernels.h"

#include <string.h>

/* Adds lines to the kernel. Each result stands in an `if true` of its own, so that names can be used again. */
#define ADD(k, format, ...) ((k)->text = vir_format((k)->arena, "%s" format "\n", (k)->text, __VA_ARGS__))

static void begin_result(kernel *k, const char *label) {
  k->labels[k->results] = label;
  ADD(k, "if true {\n%%place = add %%i, %u", k->results++ * LANES);
}

/* Stores %r. The halves of 64 bits are mixed, and all NaNs made one. */
static void end_result(kernel *k, const char *type) {
  if (strchr(type, 'f'))
    ADD(k, "%s", "%wide = convert %r : f32\n%one = canonical %wide\n%word = bitcast %one : u32");
  else if (strstr(type, "64"))
    ADD(k, "%s",
        "%wide = bitcast %r : u64\n%high = shr %wide, 31\n%mixed = add %wide, %high\n%word = convert %mixed : u32");
  else
    ADD(k, "%s", "%word = convert %r : u32");
  ADD(k, "%s", "store %out[%place], %word\n}");
}

/* Loads %NAME1 from buffer %NAME, and makes %NAME2 of it by `change`, an op and what follows its first operand. */
static void load(kernel *k, char name, const char *type, const char *index, const char *change) {
  int op = (int)strcspn(change, ",:");
  ADD(k, "%%%c0 = view %%%c : %s[]\n%%%c1 = load %%%c0[%s]", name, name, type, name, name, index);
  ADD(k, "%%%c2 = %.*s %%%c1%s", name, op, change, name, change + op);
}

/* Integer dots */

typedef struct shape {
  const char *operand, *result; /* Without their signs. */
  const char *change_a, *change_b;
  const char *index;
} shape;

#define SAME "or, 0"

static const shape shapes[] = {
    {"32", "32", SAME, SAME, "%i"},
    {"32", "32", SAME, SAME, "14"}, /* Scalar code. */
    {"32", "8", SAME, SAME, "%i"},
    {"32", "16", SAME, SAME, "%i"},
    {"32", "64", SAME, SAME, "%i"},
    /* On both sides of each bound that lets pmaddubsw in. */
    {"32", "32", "and, 0x7f7f7f7f", SAME, "%i"},
    {"32", "32", SAME, "and, 0x7f7f7f7f", "%i"},
    {"32", "32", SAME, "and, 0x80808080", "%i"},
    {"32", "32", SAME, "and, 0x81818181", "%i"},
    {"32", "32", "and, 0x40404040", SAME, "%i"},
    {"32", "32", "and, 0x41414141", SAME, "%i"},
    {"32", "32", "and, 0x0f0fffff", "shr, 1", "%i"},
    {"8x4", "32", SAME, SAME, "%i"},
    {"8x4", "32", "shr, 4", "and, 15", "%i"},
    {"8x4", "8", "add, 1", "not", "%i"},
    {"8x3", "16", SAME, SAME, "%i"},
    {"8x16", "32", SAME, "shr, 1", "%i"},
    {"8x6", "64", SAME, SAME, "%i"},
    {"16x2", "32", SAME, SAME, "%i"},
    {"16x3", "16", SAME, SAME, "%i"},
    {"16x4", "64", SAME, SAME, "%i"},
    {"32x3", "32", SAME, SAME, "%i"},
    {"64x2", "64", SAME, SAME, "%i"},
};

typedef struct int_op {
  const char *name;
  char a_sign, b_sign;
} int_op;

static const int_op int_ops[] = {
    {"sdot", 'i', 'i'},         {"udot", 'u', 'u'},         {"sudot", 'i', 'u'},
    {"sdot_acc_sat", 'i', 'i'}, {"udot_acc_sat", 'u', 'u'}, {"sudot_acc_sat", 'i', 'u'},
};

static void add_int_dot(kernel *k, int_op op, shape s) {
  const char *result = vir_format(k->arena, "%c%s", op.a_sign, s.result);
  begin_result(k,
               vir_format(k->arena, "%s bits into %s, after '%s' and '%s'", s.operand, result, s.change_a, s.change_b));
  load(k, 'a', vir_format(k->arena, "%c%s", op.a_sign, s.operand), s.index, s.change_a);
  load(k, 'b', vir_format(k->arena, "%c%s", op.b_sign, s.operand), s.index, s.change_b);
  load(k, 'c', result, s.index, SAME);
  if (strstr(op.name, "sat"))
    ADD(k, "%%r = %s %%a2, %%b2, %%c2 : %s", op.name, result);
  else
    ADD(k, "%%dot = %s %%a2, %%b2 : %s\n%%r = add %%c2, %%dot", op.name, result);
  end_result(k, result);
}

/* Float dots */

typedef struct float_dot {
  const char *op, *a, *b, *result;
} float_dot;

static const float_dot float_dots[] = {
    {"fdot2_acc32", "f16x2", "f16x2", "f32"},       {"fdot2_acc32", "bf16x2", "bf16x2", "f32"},
    {"fdot2_acc16", "f16x2", "f16x2", "f16"},       {"fdot2_acc16", "bf16x2", "bf16x2", "bf16"},
    {"fdot4_acc32", "f8e4m3x4", "f8e5m2x4", "f32"}, {"fdot4_acc32", "f8e5m2x4", "f8e4m3x4", "f32"},

};

static void add_float_dot(kernel *k, float_dot dot) {
  begin_result(k, vir_format(k->arena, "%s of %s", dot.op, dot.a));
  load(k, 'a', dot.a, "%i", vir_format(k->arena, "bitcast: %s", dot.a));
  load(k, 'b', dot.b, "%i", vir_format(k->arena, "bitcast: %s", dot.b));
  load(k, 'c', dot.result, "%i", vir_format(k->arena, "bitcast: %s", dot.result));
  ADD(k, "%%r = %s %%a2, %%b2, %%c2 : %s", dot.op, dot.result);
  end_result(k, dot.result);
}

/* Bytes as bf16, whose sums are exact in any order. */
static void add_exact_bf16_dot(kernel *k) {
  begin_result(k, "fdot2_acc32 of bytes");
  load(k, 'a', "i8x2", "%i", "convert: f32x2");
  load(k, 'b', "i8x2", "%i", "convert: f32x2");
  load(k, 'c', "i16", "%i", "convert: f32");
  ADD(k, "%s", "%x = convert %a2 : bf16x2\n%y = convert %b2 : bf16x2\n%r = fdot2_acc32 %x, %y, %c2 : f32");
  end_result(k, "f32");
}

/* Sums for form-dot */

typedef enum spelling { UNSIGNED, BY_SELECT, BY_SHIFTS, BY_XOR, BIASED } spelling;

typedef struct field {
  unsigned width;
  spelling spelling;
} field;

typedef struct sum {
  field a, b;
  unsigned length;
  const char *type;
} sum;

static const sum sums[] = {
    {{4, BY_SELECT}, {4, BY_SELECT}, 16, "f32"}, {{4, BY_SHIFTS}, {4, BY_XOR}, 19, "i32"},
    {{4, UNSIGNED}, {4, UNSIGNED}, 8, "u32"},    {{4, BIASED}, {4, UNSIGNED}, 7, "i64"},
    {{8, BY_SHIFTS}, {8, BY_SELECT}, 8, "f32"},  {{8, UNSIGNED}, {8, BY_XOR}, 3, "f64"},
    {{8, UNSIGNED}, {8, UNSIGNED}, 12, "u16"},   {{8, BIASED}, {8, BY_SHIFTS}, 4, "i32"},
    {{4, BIASED}, {8, BY_SHIFTS}, 16, "i32"},    {{8, UNSIGNED}, {4, BY_XOR}, 8, "f32"},
    {{2, BY_SHIFTS}, {8, BY_SHIFTS}, 4, "i32"},  {{2, BY_SHIFTS}, {2, UNSIGNED}, 16, "i32"},
};

/* Makes %NAME.x of field %k of the lane's words. */
static void unpack(kernel *k, char name, field f, const char *type) {
  unsigned half = 1U << (f.width - 1);
  const char *lines = vir_format(k->arena,
                                 "%%_.nth = div %%k, %u\n%%_.at = add %%first, %%_.nth\n%%_.word = load %%_[%%_.at]\n"
                                 "%%_.rem = rem %%k, %u\n%%_.by = mul %%_.rem, %u\n%%_.low = shr %%_.word, %%_.by\n"
                                 "%%_.bits = bitcast %%_.low : i32\n%%_.code = and %%_.bits, %u\n",
                                 32 / f.width, 32 / f.width, f.width, 2 * half - 1);
  const char *ways[] = {
      [UNSIGNED] = "%_.n = or %_.code, 0",
      [BY_SELECT] = vir_format(
          k->arena, "%%_.is = lt %%_.code, %u\n%%_.neg = sub %%_.code, %u\n%%_.n = select %%_.is, %%_.code, %%_.neg",
          half, 2 * half),
      [BY_SHIFTS] =
          vir_format(k->arena, "%%_.top = shl %%_.bits, %u\n%%_.n = shr %%_.top, %u", 32 - f.width, 32 - f.width),
      [BY_XOR] = vir_format(k->arena, "%%_.up = xor %%_.code, %u\n%%_.n = sub %%_.up, %u", half, half),
      [BIASED] = vir_format(k->arena, "%%_.n = sub %%_.code, %u", f.width == 8 ? half : 3),
  };
  char *text = vir_format(k->arena, "%s%s\n%%_.x = convert %%_.n : %s", lines, ways[f.spelling], type);
  for (char *blank = strchr(text, '_'); blank; blank = strchr(blank, '_'))
    *blank = name;
  ADD(k, "%s", text);
}

static void add_sum(kernel *k, sum s) {
  begin_result(k, vir_format(k->arena, "%u by %u bits in %s", s.a.width, s.b.width, s.type));
  ADD(k, "%%first = mul %%i, 4\n%%r = for %%k = 0 to %u carry(%%sum = 5:%s) {", s.length, s.type);
  unpack(k, 'a', s.a, s.type);
  unpack(k, 'b', s.b, s.type);
  ADD(k, "%s", "%product = mul %a.x, %b.x\n%next = add %sum, %product\nyield %next\n}");
  end_result(k, s.type);
}

static bool add_results(kernel *k, size_t index) {
  if (index < VIR_COUNT(int_ops)) {
    k->name = int_ops[index].name;
    for (size_t i = 0; i < VIR_COUNT(shapes); i++)
      add_int_dot(k, int_ops[index], shapes[i]);
    return true;
  }
  switch (index - VIR_COUNT(int_ops)) {
  case 0:
    k->name = "floats";
    k->rounds = true;
    for (size_t i = 0; i < VIR_COUNT(float_dots); i++)
      add_float_dot(k, float_dots[i]);
    return true;
  case 1:
    k->name = "exact floats";
    add_exact_bf16_dot(k);
    return true;
  case 2:
    k->name = "sums";
    k->has_sums = true;
    for (size_t i = 0; i < VIR_COUNT(sums); i++)
      add_sum(k, sums[i]);
    return true;
  default: return false;
  }
}

bool make_kernel(kernel *k, vir_arena *arena, size_t index) {
  *k = (kernel){.arena = arena, .text = ""};
  ADD(k,
      "kernel @dots(%%a: in u32[%d], %%b: in u32[%d], %%c: in u32[%d], %%out: out u32[%d]) workgroup(%d) max_grid(1, "
      "1, 1) {\n%%i = "
      "global_id.x",
      INPUT_WORDS, INPUT_WORDS, INPUT_WORDS, MOST_RESULTS * LANES, LANES);
  bool exists = add_results(k, index);
  ADD(k, "%s", "}");
  return exists;
}
