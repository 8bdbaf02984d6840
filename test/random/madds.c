/* The dot product instructions of CPUs, as ops on words. */
#include "generator.h"

const madd_info madds[MADDS] = {
    [MADD4_SS] = {"madd4_ss", {"dotprod"}},
    [MADD4_UU] = {"madd4_uu", {"dotprod"}},
    [MADD4_US] = {"madd4_us", {"avxvnni", "avx512vnni", "i8mm"}},
    [MADD4_US_SAT] = {"madd4_us_sat", {"avxvnni", "avx512vnni"}},
    [MADD2_SS] = {"madd2_ss", {"avxvnni", "avx512vnni", "pmadd"}},
    [MADD2_BF16] = {"madd2_bf16", {"avx512bf16"}},
    [MADD_PAIRS_US] = {"madd_pairs_us", {"pmadd"}},
    [ADD_HALVES] = {"add_halves", {"pmadd", "dotprod"}},
    [LOOKUP_BYTES] = {"lookup_bytes", {"pmadd", "dotprod"}},
};

/* One that the target has, of those before `end`; or MADDS. */
static madd pick_madd(generator *g, madd end) {
  madd found = MADDS;
  for (uint32_t m = 0, seen = 0; m < end; m++)
    if (g->dialect.madds >> m & 1 && one_in(g, ++seen))
      found = (madd)m;
  return found;
}

/* Most values in scope are small, and would leave the upper bytes idle and the clamps untried. */
static value full_word(generator *g, value model) {
  if (one_in(g, 5))
    return literal_like(model, ONE_OF(g, uint32_t, 0, 0x01010101, 0x80008000, 0x80808080, 0x7f7f7f7f, 0x7fffff00,
                                      0x80000100, UINT32_MAX));
  value word = pick_like(g, model);
  return one_in(g, 3) ? word : with(g, "mul", word, (uint32_t)draw(&g->chance) | 1);
}

static value ternary(generator *g, madd m, value a, value b, value c) {
  a.uniform &= b.uniform && c.uniform;
  return define_like(g, a, "%s %s, %s, %s", madds[m].name, a.name, b.name, c.name);
}

static value table_half(generator *g, value word) {
  word.type = U64;
  return literal_like(word, draw(&g->chance));
}

value random_madd(generator *g) {
  madd m = pick_madd(g, MADDS);
  value model = {.type = U32, .uniform = one_in(g, 6)};
  if (g->has_vectors && one_in(g, 3))
    model.shape = random_lanes(g);
  value a = full_word(g, model);
  if (m == LOOKUP_BYTES) {
    value low = table_half(g, a);
    return ternary(g, m, a, low, table_half(g, a));
  }
  value b = full_word(g, model);
  if (m >= MADD_PAIRS_US)
    return binary(g, madds[m].name, a, b);
  value sum = ternary(g, m, a, b, full_word(g, model));
  return m == MADD2_BF16 ? retype(g, "bitcast", sum, F32) : sum; /* The bits of a NaN are open. */
}

value accumulate(generator *g, value sum, value addend) {
  madd m = g->has_madds && sum.type == U32 ? pick_madd(g, MADD2_BF16) : MADDS;
  if (m == MADDS)
    return binary(g, sum.type == BOOL ? "xor" : "add", sum, addend);
  return ternary(g, m, addend, full_word(g, sum), sum);
}
