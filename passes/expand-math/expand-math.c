/* expand-math: rewrites the math functions into plain arithmetic, so that they vectorize and need no library. */
#include "ir/number.h"
#include "passes/expand-math/expansion.h"
#include "passes/flush.h"
#include "passes/pass.h"

#include <math.h>

/* All in integers, even after an op that flushes: LLVM takes x * 1.0 for x, and one NaN for any other. */
static vir_value *expand_canonical(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  vir_value *bits = as_word(m, x);
  vir_value *is_nan = vir_gt(b, vir_and(b, bits, word(m, ~sign_mask(m))), word(m, vir_float_bits(m->type, INFINITY)));
  return as_float(m, vir_select(b, is_nan, word(m, vir_float_bits(m->type, NAN)), vir_flush_bits(b, bits)));
}

static vir_expansion *const expansions[VIR_OP_COUNT] = {
    [VIR_OP_CANONICAL] = expand_canonical, [VIR_OP_EXP] = vir_expand_exp,   [VIR_OP_EXP2] = vir_expand_exp2,
    [VIR_OP_LOG] = vir_expand_log,         [VIR_OP_LOG2] = vir_expand_log2, [VIR_OP_SIN] = vir_expand_sin,
    [VIR_OP_COS] = vir_expand_cos,         [VIR_OP_TAN] = vir_expand_tan,   [VIR_OP_ASIN] = vir_expand_asin,
    [VIR_OP_ACOS] = vir_expand_acos,       [VIR_OP_ATAN] = vir_expand_atan, [VIR_OP_SINH] = vir_expand_sinh,
    [VIR_OP_COSH] = vir_expand_cosh,       [VIR_OP_TANH] = vir_expand_tanh,
};

static bool is_math(const vir_value *inst) { return vir_op_is(inst->op, VIR_MATH); }

static bool expand(vir_rewriter *r, const vir_value *inst) {
  if (!is_math(inst))
    return false;
  const vir_func *func = r->b->func;
  const vir_type *given = vir_lane_type(inst->type);
  bool is_f32 = given != &vir_f64; /* A small float computes in f32. */
  vir_value *x = vir_mapped(r, vir_arg(inst, 0));
  x = vir_is_small(given) ? vir_convert(r->b, x, &vir_f32) : x;
  const vir_float_format *format = is_f32 ? &vir_f32_format : &vir_f64_format;
  vir_math m = {.b = r->b,
                .format = format,
                .type = x->type,
                .word_type = vir_vector_type(r->b->context, format->word, inst->type->lanes),
                .flushes = is_f32 && func->kind != VIR_FUNC && (func->float_mode & VIR_FLOAT_FLUSH)};
  vir_value *y = expansions[inst->op](&m, x);
  vir_map_to(r, inst, vir_is_small(given) ? vir_convert(r->b, y, given) : y);
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  if (vir_holds(func->body->region, is_math))
    vir_rewrite(func, expand, NULL);
}

const vir_pass vir_pass_expand_math = {
    .name = "expand-math",
    .summary = "Rewrites exp, log, sin and the other math functions into plain arithmetic",
    .kinds = VIR_ON_DEVICE_CODE | VIR_ON_PROGRAMS,
    .run = run,
};
