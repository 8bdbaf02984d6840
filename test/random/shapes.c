/* Complex numbers, vectors and matrices.
 *
 * The interpreter rounds a shaped op once, and compiled code at each step. So all parts are whole numbers, with a bound
 * under which nothing is rounded. What cannot be exact leaves as a coarse integer, and so do the signs of zeros. */
#include "generator.h"

enum {
  FRESH_BOUND = 6,
  OPERAND_BOUND = SUMMED_BOUND, /* Nine products of these stay below 2^24. */
  LARGE = 9,                    /* A matrix of this side is lowered to loops. */
  MOST_LISTED = 9,
  SCRATCH_REALS = 6,
};

static value model_of(const generator *g, kind k, uint32_t rows, uint32_t columns) {
  return (value){.type = g->precision, .shape = {k, rows, columns}, .bound = OPERAND_BOUND};
}
static value scalar_model(const generator *g) { return model_of(g, COMPLEX, 0, 0); }
static value vector_model(const generator *g, uint32_t rows) { return model_of(g, CVECTOR, rows, 0); }

static value bounded(value v, uint32_t bound) {
  v.bound = bound;
  return v;
}

static uint32_t elements_of(value v) { return v.shape.rows * (v.shape.kind == CMATRIX ? v.shape.columns : 1); }

static uint32_t random_side(generator *g) { return ONE_OF(g, uint32_t, 1, 2, 2, 2, 2, 3); }

static value array_model(generator *g) {
  if (g->group_lanes <= 32 && !g->dialect.is_wire && one_in(g, 40))
    return model_of(g, CMATRIX, LARGE, LARGE);
  uint32_t rows = random_side(g);
  return one_in(g, 2) ? vector_model(g, rows) : model_of(g, CMATRIX, rows, random_side(g));
}

value random_shaped_model(generator *g) {
  return bounded(one_in(g, 2) ? scalar_model(g) : array_model(g), CARRIED_BOUND);
}

/* From -3 to 3. */
static value fresh_real(generator *g) {
  if (one_in(g, 5))
    return number(g->precision, (double)below(g, 7) - 3);
  return convert(g, with(g, "rem", pick(g, I32, false), 4), g->precision);
}

static value fresh_scalar(generator *g) {
  value model = bounded(scalar_model(g), FRESH_BOUND);
  if (one_in(g, 6))
    return define_like(g, model, "constant %s, %d", number(g->precision, below(g, 4)).name, one_in(g, 2) ? 1 : -3);
  value real = fresh_real(g);
  return define_like(g, model, "complex %s, %s", real.name, fresh_real(g).name);
}

static value real_or_scalar(generator *g, uint32_t bound) {
  return one_in(g, 4) ? bounded(fresh_real(g), FRESH_BOUND) : pick_like(g, bounded(scalar_model(g), bound));
}

/* It may be one past the last. */
static value index_below(generator *g, uint32_t limit) {
  return one_in(g, 2) ? literal(U32, below(g, limit)) : with(g, "rem", pick(g, U32, false), limit + 1);
}

typedef struct scalars {
  char chars[MOST_LISTED * (NAME_SIZE + 2)];
} scalars;

static scalars list_scalars(generator *g, uint32_t count, uint32_t bound) {
  scalars list;
  for (size_t i = 0, used = 0; i < count; i++)
    used += (size_t)snprintf(list.chars + used, sizeof list.chars - used, "%s%s", i ? ", " : "",
                             real_or_scalar(g, bound).name);
  return list;
}

static value listed_array(generator *g, value model) {
  scalars list = list_scalars(g, elements_of(model), model.bound);
  if (model.shape.kind == CVECTOR)
    return define_like(g, model, "cvector %s", list.chars);
  return define_like(g, model, "cmatrix %u, %u, %s", model.shape.rows, model.shape.columns, list.chars);
}

static value sparse_array(generator *g, value model) {
  value first = index_below(g, elements_of(model));
  value second = index_below(g, elements_of(model));
  value x = fresh_real(g);
  return define_like(g, model, "sparse %s, %s, %s, %s : %s", first.name, x.name, second.name, fresh_real(g).name,
                     spell(model).chars);
}

value make_shaped(generator *g, value model) {
  model.bound = FRESH_BOUND;
  if (!g->in_func && one_in(g, 2)) {
    value first = with(g, "rem", random_index(g, false), PARTS_LENGTH);
    return define_like(g, model, "load_parts %%parts[%s], %u : %s", first.name, 1 + below(g, 2), spell(model).chars);
  }
  if (model.shape.kind == COMPLEX)
    return fresh_scalar(g);
  return elements_of(model) > MOST_LISTED || one_in(g, 3) ? sparse_array(g, model) : listed_array(g, model);
}

static value sum_of(generator *g, value a, value b) {
  return bounded(binary(g, a.shape.kind == COMPLEX ? "add" : "superpose", a, b), a.bound + b.bound);
}

value accumulate_shaped(generator *g, value sum) { return sum_of(g, sum, make_shaped(g, sum)); }

static value product(generator *g, value model, const char *op, value a, value b, uint32_t terms) {
  return define_like(g, bounded(model, a.bound * b.bound * terms), "%s %s, %s", op, a.name, b.name);
}

static value part_of(generator *g, const char *op, value z) { return define(g, z.type, false, "%s %s", op, z.name); }

static value scalar_op(generator *g) {
  value a = pick_like(g, scalar_model(g));
  if (one_in(g, 5))
    return unary(g, NAME_FROM(g, "neg", "conj"), a);
  value b = real_or_scalar(g, OPERAND_BOUND);
  value z = fresh_scalar(g);
  uint32_t sum_bound = a.bound + b.bound + z.bound;
  uint32_t product_bound = a.bound * b.bound * z.bound;
  switch (below(g, 6)) {
  case 0: return define_like(g, bounded(a, sum_bound), "%s %s, %s", NAME_FROM(g, "add", "sub"), b.name, a.name);
  case 1: return define_like(g, bounded(a, sum_bound), "sum %s, %s, %s", b.name, a.name, z.name);
  case 2: return define_like(g, bounded(a, product_bound), "product %s, %s, %s", b.name, z.name, a.name);
  case 3: return define_like(g, bounded(a, z.bound * z.bound * z.bound), "powi %s, %u:i32", z.name, below(g, 4));
  case 4: return convert(g, part_of(g, "norm_sqr", a), I32);
  default: return product(g, a, "mul", a, b, 1);
  }
}

static value element_of(generator *g, value array) {
  value model = bounded(scalar_model(g), array.bound);
  value row = index_below(g, array.shape.rows);
  if (array.shape.kind == CVECTOR)
    return define_like(g, model, "component %s, %s", array.name, row.name);
  return define_like(g, model, "element %s, %s, %s", array.name, row.name, index_below(g, array.shape.columns).name);
}

/* To these two ops, a row of an inverse is any vector. */
static value row_op(generator *g, value row) {
  if (one_in(g, 2)) {
    value seed = real_or_scalar(g, OPERAND_BOUND);
    return define_like(g, bounded(scalar_model(g), row.bound * seed.bound), "solve_row_adjoint %s, %s, %s", row.name,
                       index_below(g, row.shape.rows).name, seed.name);
  }
  value model = bounded(scalar_model(g), row.bound * OPERAND_BOUND * row.shape.rows);
  return define_like(g, model, "solve_row %s, %s", row.name, list_scalars(g, row.shape.rows, OPERAND_BOUND).chars);
}

static value vector_op(generator *g, value a) {
  if (one_in(g, 3))
    return row_op(g, a);
  uint32_t rows = a.shape.rows;
  value b = pick_like(g, vector_model(g, rows));
  if (one_in(g, 2))
    return product(g, scalar_model(g), NAME_FROM(g, "dot", "inner"), a, b, rows);
  return product(g, model_of(g, CMATRIX, rows, rows), "outer", a, b, 1);
}

static value matrix_op(generator *g, value a) {
  uint32_t rows = a.shape.rows;
  uint32_t depth = a.shape.columns;
  uint32_t columns = depth == LARGE ? LARGE : random_side(g);
  switch (below(g, 4)) {
  case 0: a.shape = (shape){CMATRIX, depth, rows}; return unary(g, "dagger", a);
  case 1: return product(g, scalar_model(g), "inner", a, make_shaped(g, a), rows * depth);
  case 2: return product(g, vector_model(g, rows), "matvec", a, pick_like(g, vector_model(g, depth)), depth);
  default:
    return product(g, model_of(g, CMATRIX, rows, columns), "matmat", a,
                   pick_like(g, model_of(g, CMATRIX, depth, columns)), depth);
  }
}

static value array_op(generator *g) {
  value model = array_model(g);
  value a = pick_like(g, model);
  switch (below(g, 8)) {
  case 0: return element_of(g, a);
  case 1: return product(g, a, "scale", real_or_scalar(g, OPERAND_BOUND), a, 1);
  case 2: return sum_of(g, a, pick_like(g, model));
  case 3: {
    value condition = random_condition(g, false);
    return bounded(choose(g, condition, a, pick_like(g, model)), OPERAND_BOUND);
  }
  default: return a.shape.kind == CVECTOR ? vector_op(g, a) : matrix_op(g, a);
  }
}

/* The steps lie where no result of the few possible operands does. */
static value coarse(generator *g, value x) {
  value scaled = binary(g, "mul", x, number(x.type, 8));
  return convert(g, convert(g, unary(g, "floor", binary(g, "add", scaled, number(x.type, 0.37))), I32), U32);
}

static value coarse_scalar(generator *g, value z) {
  value real = with(g, "mul", coarse(g, part_of(g, "real", z)), 1009);
  return binary(g, "add", real, coarse(g, part_of(g, "imag", z)));
}

/* A matrix with one large element in each row and column, which the elimination must find. */
static value random_solve(generator *g) {
  uint32_t side = random_side(g);
  uint32_t shift = below(g, side);
  value model = model_of(g, CMATRIX, side, side);
  value a = make_shaped(g, model);
  for (uint32_t row = 0; row < side; row++)
    a = sum_of(g, a,
               define_like(g, model, "sparse %u, 40.0 : %s", row * side + (row + shift) % side, spell(model).chars));
  value x = make_shaped(g, vector_model(g, side));
  bool is_dagger = one_in(g, 2);
  value b = product(g, x, "matvec", is_dagger ? unary(g, "dagger", a) : a, x, side);
  return coarse_scalar(g,
                       element_of(g, define_like(g, x, "solve%s %s, %s", is_dagger ? "_dagger" : "", a.name, b.name)));
}

static value inexact_op(generator *g) {
  value x = fresh_real(g);
  value y = fresh_real(g);
  if (one_in(g, 8))
    return coarse(g, binary(g, "atan2", x, y));
  /* It is not zero. */
  value z = define_like(g, scalar_model(g), "complex %s, %s", binary(g, "add", x, number(x.type, 0.5)).name, y.name);
  if (one_in(g, 3))
    return coarse_scalar(g,
                         one_in(g, 4) ? binary(g, "powi", z, number(I32, -2)) : binary(g, "div", fresh_scalar(g), z));
  return coarse_scalar(g, unary(g, NAME_FROM(g, "sqrt", "exp", "log", "sin", "cos"), z));
}

void declare_parts(generator *g) {
  line(g, "%%scratch = shared %u : %s[]", SCRATCH_REALS * g->group_lanes, types[g->precision].name);
}

static value through_memory(generator *g) {
  value v = pick_like(g, one_in(g, 2) ? scalar_model(g) : vector_model(g, random_side(g)));
  const char *first = g->has_ids ? g->local.name : "0";
  line(g, "store_parts %%scratch[%s], %u, %s", first, g->group_lanes, v.name);
  value model = bounded(vector_model(g, SCRATCH_REALS / 2), OPERAND_BOUND);
  return define_like(g, model, "load_parts %%scratch[%s], %u : %s", first, g->group_lanes, spell(model).chars);
}

value random_shaped_op(generator *g) {
  unsigned choice = below(g, 16);
  if (choice < 2 && !g->dialect.is_wire)
    return one_in(g, 4) ? random_solve(g) : inexact_op(g);
  if (choice == 2 && !g->in_func)
    return through_memory(g);
  return choice < 8 ? scalar_op(g) : array_op(g);
}

value hash_of_shaped(generator *g, value v) {
  if (v.shape.kind != COMPLEX) {
    value first = with(g, "mul", hash_of_shaped(g, element_of(g, v)), 7);
    return binary(g, "add", first, hash_of_shaped(g, element_of(g, v)));
  }
  value real = with(g, "mul", convert(g, part_of(g, "real", v), I32), 1009);
  return convert(g, binary(g, "add", real, convert(g, part_of(g, "imag", v), I32)), U32);
}
