/* The kernels that run a model's stages. Each takes the listed parameters, and then the model's own.
 *
 * The cache is a list of tiles. A tile holds the first real of each of its events, then the second, and so on. The last
 * tile is filled up with copies of the last event, whose weight is 0. */
#ifndef VIR_PASSES_LOWER_EVENTS_KERNELS_H
#define VIR_PASSES_LOWER_EVENTS_KERNELS_H

#include "passes/lower-events/plan.h"

/* A parameter of a kernel or a program. A NULL type is the model's precision. */
typedef struct vir_port {
  const char *name;
  vir_role role;
  const vir_type *type;
  uint32_t count;
} vir_port;
#define VIR_IN_PORT(name, count) {name, VIR_ROLE_IN, NULL, count}
#define VIR_OUT_PORT(name, count) {name, VIR_ROLE_OUT, NULL, count}
#define VIR_COUNT_PORT(name) {name, VIR_ROLE_SCALAR, &vir_u32, 0}

typedef struct vir_ports {
  const vir_port *items;
  size_t count;
} vir_ports;
#define VIR_PORTS(...)                                                                                                 \
  ((vir_ports){(const vir_port[]){__VA_ARGS__}, sizeof((const vir_port[]){__VA_ARGS__}) / sizeof(vir_port)})

/* Opens the function MODEL.suffix in `b`. Its parameters are the ports, and then the model's own. */
void vir_begin_part(vir_builder *b, const vir_plan *plan, vir_func_kind kind, const char *suffix, vir_ports ports);

/* Of the open function, which has it. */
vir_value *vir_port_called(const vir_builder *b, const char *name);

static inline vir_values vir_own_arguments(const vir_builder *b, const vir_plan *plan) {
  vir_values params = b->body->region->params;
  return vir_values_after(params, params.count - (uint32_t)plan->model->params.count);
}

static inline uint32_t vir_rows_of(const vir_plan *plan, bool has_gradient) {
  return has_gradient ? plan->sums.size : VIR_VALUE_ROWS;
}

/* The sum, its rounding error, and the gradient. */
static inline uint32_t vir_results_of(const vir_plan *plan, bool has_gradient) {
  return 2 + (has_gradient ? plan->model->info.parameters : 0);
}

vir_func *vir_fill_kernel(const vir_plan *plan);       /* table, count, cache; a workgroup for each tile */
vir_func *vir_invariants_kernel(const vir_plan *plan); /* parameters, invariants */
/* These two take cache, count, invariants and the tiles for each workgroup first. */
vir_func *vir_values_kernel(const vir_plan *plan);                      /* values */
vir_func *vir_partials_kernel(const vir_plan *plan, bool has_gradient); /* reduction, partials */
vir_func *vir_totals_kernel(const vir_plan *plan); /* partials, lanes, totals; a workgroup for each row */
vir_func *vir_results_kernel(const vir_plan *plan, bool has_gradient); /* parameters, totals, results */

#endif
