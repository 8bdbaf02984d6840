#include "passes/form-dot/exact.h"

#include "analysis/slope.h"
#include "ir/number.h"

#include <math.h>
#include <stdlib.h>

/* A float that is `base` plus some integers, whose magnitudes add up to at most `growth`. */
struct vir_whole {
  bool is_known;
  bool shuns_minus_zero; /* One of those integers is never -0, and so neither is the sum. */
  const vir_value *base; /* A value that a loop around it carries, or NULL. */
  double growth;
};

typedef struct analysis {
  const vir_field_product **products;
  vir_ranges ranges;
  vir_whole *wholes;
} analysis;

static vir_whole whole_of(const analysis *a, const vir_value *value) {
  if (!vir_is_const(value) || !vir_is_float(value->type))
    return a->wholes[value->id];
  double number = vir_float_value(value->type, value->imm);
  return (vir_whole){number == trunc(number), number != 0 || !signbit(number), NULL, fabs(number)};
}

static vir_whole sum_of(vir_whole x, vir_whole y) {
  return (vir_whole){x.is_known && y.is_known && !(x.base && y.base), x.shuns_minus_zero || y.shuns_minus_zero,
                     x.base ? x.base : y.base, x.growth + y.growth};
}

static vir_whole either(vir_whole x, vir_whole y) {
  return (vir_whole){x.is_known && y.is_known && x.base == y.base, x.shuns_minus_zero && y.shuns_minus_zero, x.base,
                     VIR_MAX(x.growth, y.growth)};
}

static double magnitude(vir_word_field field) { return VIR_MAX(abs(field.bias), abs(vir_greatest_of(field))); }

static vir_whole product_in(const analysis *a, const vir_value *inst) {
  const vir_field_product *product = a->products[inst->id];
  if (!product)
    return (vir_whole){0};
  bool shuns_minus_zero = inst->op == VIR_OP_CONVERT || (product->x.bias >= 0 && product->y.bias >= 0);
  return (vir_whole){true, shuns_minus_zero, NULL, magnitude(product->x) * magnitude(product->y)};
}

static vir_whole converted(analysis *a, const vir_value *x) {
  vir_range range = vir_range_of(&a->ranges, x);
  return (vir_whole){vir_is_int(x->type) && vir_is_natural(x->type, range), true, NULL, (double)range.hi};
}

static vir_whole compute(analysis *a, const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_ADD: return sum_of(whole_of(a, vir_arg(inst, 0)), whole_of(a, vir_arg(inst, 1)));
  case VIR_OP_FMA: return sum_of(product_in(a, inst), whole_of(a, vir_arg(inst, 2)));
  case VIR_OP_MUL: return product_in(a, inst);
  case VIR_OP_CONVERT: return a->products[inst->id] ? product_in(a, inst) : converted(a, vir_arg(inst, 0));
  case VIR_OP_SELECT: return either(whole_of(a, vir_arg(inst, 1)), whole_of(a, vir_arg(inst, 2)));
  default: return (vir_whole){0};
  }
}

static void analyze(analysis *a, const vir_region *region);

/* The body is described in terms of the carried values, which are then known from how much each turn adds to them. */
static void analyze_for(analysis *a, const vir_value *loop) {
  vir_values carried = vir_loop_carried(loop);
  for (uint32_t i = 0; i < carried.count; i++)
    a->wholes[carried.items[i]->id] = (vir_whole){.is_known = true, .base = carried.items[i]};
  analyze(a, loop->regions[0]);
  double most_turns = (double)vir_turns_of(&a->ranges, loop).hi;
  for (uint32_t i = 0; i < carried.count; i++) {
    vir_whole next = whole_of(a, vir_loop_nexts(loop).items[i]);
    vir_whole turns = {next.is_known && next.base == carried.items[i], false, NULL, most_turns * next.growth};
    a->wholes[loop->results.items[i]->id] = sum_of(whole_of(a, vir_loop_inits(loop).items[i]), turns);
  }
  for (uint32_t i = 0; i < carried.count; i++)
    a->wholes[carried.items[i]->id] = a->wholes[loop->results.items[i]->id];
}

static void analyze(analysis *a, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    if (inst->op == VIR_OP_FOR) {
      analyze_for(a, inst);
      continue;
    }
    VIR_EACH_REGION(inner, inst)
      analyze(a, inner);
    for (uint32_t i = 0; inst->op == VIR_OP_IF && i < inst->results.count; i++)
      a->wholes[inst->results.items[i]->id] =
          either(whole_of(a, vir_arg(inst->regions[0]->last, i)), whole_of(a, vir_arg(inst->regions[1]->last, i)));
    if (inst->type == &vir_f32 || inst->type == &vir_f64)
      a->wholes[inst->id] = compute(a, inst);
  }
}

const vir_whole *vir_analyze_wholes(const vir_func *func, const vir_field_product **products) {
  analysis a = {products, vir_analyze_ranges(func, NULL, NULL), VIR_SIDE_ARRAY(func->body, vir_whole)};
  analyze(&a, func->body->region);
  return a.wholes;
}

bool vir_is_exact_sum(const vir_whole *wholes, const vir_value *sum) {
  vir_whole whole = wholes[sum->id];
  while (whole.is_known && whole.base) {
    vir_whole base = wholes[whole.base->id];
    whole.base = NULL;
    whole = sum_of(whole, base);
  }
  return whole.is_known && whole.shuns_minus_zero && whole.growth <= (sum->type == &vir_f32 ? 0x1p24 : 0x1p52);
}
