/* expand-math: rewrites the math functions into plain arithmetic, so that they vectorize and need no library. */
#include "passes/expand-math/expansion.h"
#include "passes/flush.h"
#include "passes/pass.h"

#include <math.h>

static vir_value *with_one_nan(const vir_math *m, vir_value *x) {
  return vir_select(m->b, vir_ne(m->b, x, x), num(m, NAN), x);
}

static vir_value *expand_canonical(const vir_math *m, vir_value *x) {
  return with_one_nan(m, as_float(m, vir_flush_bits(m->b, as_word(m, x))));
}

static vir_expansion *const expansions[VIR_OP_COUNT] = {
    [VIR_OP_CANONICAL] = expand_canonical, [VIR_OP_EXP] = vir_expand_exp,   [VIR_OP_EXP2] = vir_expand_exp2,
    [VIR_OP_LOG] = vir_expand_log,         [VIR_OP_LOG2] = vir_expand_log2, [VIR_OP_SIN] = vir_expand_sin,
    [VIR_OP_COS] = vir_expand_cos,         [VIR_OP_TAN] = vir_expand_tan,   [VIR_OP_ASIN] = vir_expand_asin,
    [VIR_OP_ACOS] = vir_expand_acos,       [VIR_OP_ATAN] = vir_expand_atan, [VIR_OP_SINH] = vir_expand_sinh,
    [VIR_OP_COSH] = vir_expand_cosh,       [VIR_OP_TANH] = vir_expand_tanh,
};

static bool expand(vir_rewriter *r, const vir_value *inst) {
  if (!vir_op_is(inst->op, VIR_MATH))
    return false;
  const vir_func *func = r->b->func;
  bool is_f32 = vir_lane_type(inst->type) == &vir_f32;
  const vir_float_format *format = is_f32 ? &vir_f32_format : &vir_f64_format;
  vir_math m = {.b = r->b,
                .format = format,
                .type = inst->type,
                .word_type = vir_vector_type(r->b->context, format->word, inst->type->lanes),
                .flushes = is_f32 && func->kind != VIR_FUNC && (func->float_mode & VIR_FLOAT_FLUSH)};
  bool is_flushed = inst->op == VIR_OP_CANONICAL && m.flushes && vir_obeys_flush(vir_arg(inst, 0)->op);
  vir_map_to(r, inst, (is_flushed ? with_one_nan : expansions[inst->op])(&m, vir_mapped(r, vir_arg(inst, 0))));
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  vir_rewrite(func, expand, NULL);
}

const vir_pass vir_pass_expand_math = {
    .name = "expand-math",
    .summary = "Rewrites exp, log, sin and the other math functions into plain arithmetic",
    .kinds = VIR_ON_DEVICE_CODE,
    .run = run,
};
