/* lower-events: replaces each model by programs, which docs/models.md describes, and by the kernels that they launch.
 *
 * Each lane sums its own events, in order, and one more kernel sums the lanes, in order. Which events a lane gets
 * follows from their number alone, so the bits of a sum do not depend on the threads. */
#include "passes/lower-events/kernels.h"

/* A program that is being built. */
typedef struct program {
  vir_builder b;
  const vir_plan *plan;
  vir_value *cache, *count;
  vir_value *tiles;
} program;

static vir_value *divide_up(vir_builder *b, vir_value *x, vir_value *y) {
  return vir_div(b, vir_add(b, x, vir_build_imm(b, VIR_OP_SUB, y, 1)), y);
}

static void trap_unless(vir_builder *b, vir_value *holds, vir_value *count, const char *text) {
  vir_begin_if(b, vir_not(b, holds));
  vir_trap(b, count, text);
  vir_end(b, VIR_NO_VALUES);
}

/* The cache's elements are opaque, so that their type tells a host how much room an event takes. */
static vir_port cache_port(const vir_plan *plan, vir_role role) {
  const vir_func *model = plan->model;
  return (vir_port){".cache", role,
                    vir_opaque_type(model->module->context, "event", plan->cache.size * model->info.precision->bits),
                    0};
}

static void begin_program(program *p, const vir_plan *plan, const char *suffix, vir_ports ports) {
  vir_builder *b = &p->b;
  p->plan = plan;
  vir_begin_part(b, plan, VIR_PROGRAM, suffix, ports);
  vir_value *events = vir_port_called(b, ".cache");
  p->cache = vir_view(b, events, plan->model->info.precision);
  p->count = vir_port_called(b, ".count");
  vir_value *room = vir_build_imm(b, VIR_OP_AND, vir_len(b, events), ~(uint32_t)(VIR_EVENT_ROUNDING - 1));
  trap_unless(b, vir_le(b, p->count, room), p->count, "the cache is too small for {} events");
  p->tiles = divide_up(b, p->count, vir_const_u32(b, plan->tile));
}

static void launch(program *p, vir_func *kernel, vir_values args, vir_value *groups) {
  vir_builder *b = &p->b;
  vir_value *one = vir_const_u32(b, 1);
  args = vir_join_values(b->context, args, vir_own_arguments(b, p->plan));
  args = vir_join_values(b->context, args, VIR_VALUES(groups ? groups : one, one, one));
  vir_emit(b, (vir_value){.op = VIR_OP_LAUNCH, .callee = kernel, .args = args});
}

static vir_value *temporary(program *p, vir_value *count) {
  const vir_type *type = vir_buffer_type(p->b.context, p->plan->model->info.precision);
  return vir_build_typed(&p->b, VIR_OP_ALLOC, type, VIR_VALUES(count));
}

/* The first arguments of a kernel that goes over the events. Sets *groups for it. */
static vir_values prepare_events(program *p, vir_func *invariants_kernel, vir_value **groups) {
  vir_builder *b = &p->b;
  vir_value *invariants = temporary(p, vir_const_u32(b, p->plan->invariants.size));
  launch(p, invariants_kernel, VIR_VALUES(vir_port_called(b, ".parameters"), invariants), NULL);
  vir_value *turns = vir_build_imm(b, VIR_OP_MAX, divide_up(b, p->tiles, vir_const_u32(b, p->plan->groups)), 1);
  *groups = divide_up(b, p->tiles, turns);
  return vir_copy_values(b, VIR_VALUES(p->cache, p->count, invariants, turns));
}

static void build_fill(const vir_plan *plan) {
  vir_func *kernel = vir_fill_kernel(plan);
  program p;
  begin_program(&p, plan, "fill",
                VIR_PORTS(cache_port(plan, VIR_ROLE_OUT), VIR_COUNT_PORT(".count"), VIR_IN_PORT(".table", 0)));
  launch(&p, kernel, VIR_VALUES(vir_port_called(&p.b, ".table"), p.count, p.cache), p.tiles);
  vir_end_body(&p.b, VIR_NO_VALUES);
}

#define CALL_PORTS(plan)                                                                                               \
  cache_port(plan, VIR_ROLE_IN), VIR_COUNT_PORT(".count"), VIR_IN_PORT(".parameters", (plan)->model->info.parameters)

static void build_values(const vir_plan *plan, vir_func *invariants) {
  vir_func *kernel = vir_values_kernel(plan);
  program p;
  begin_program(&p, plan, "values", VIR_PORTS(CALL_PORTS(plan), VIR_OUT_PORT(".values", 0)));
  vir_value *groups = NULL;
  vir_values args = prepare_events(&p, invariants, &groups);
  launch(&p, kernel, vir_join_values(p.b.context, args, VIR_VALUES(vir_port_called(&p.b, ".values"))), groups);
  vir_end_body(&p.b, VIR_NO_VALUES);
}

static void build_sum(const vir_plan *plan, vir_func *invariants, vir_func *totals_kernel, bool has_gradient) {
  vir_func *partials_kernel = vir_partials_kernel(plan, has_gradient);
  vir_func *results_kernel = vir_results_kernel(plan, has_gradient);
  uint32_t rows = vir_rows_of(plan, has_gradient);
  uint32_t results = vir_results_of(plan, has_gradient);
  program p;
  begin_program(&p, plan, has_gradient ? "gradient" : "sum",
                VIR_PORTS(CALL_PORTS(plan), VIR_OUT_PORT(".results", results), VIR_COUNT_PORT(".reduction")));
  vir_builder *b = &p.b;
  vir_value *groups = NULL;
  vir_values args = prepare_events(&p, invariants, &groups);
  vir_value *lanes = vir_build_imm(b, VIR_OP_MUL, groups, plan->tile);
  vir_value *partials = temporary(&p, vir_build_imm(b, VIR_OP_MUL, lanes, rows));
  vir_value *totals = temporary(&p, vir_const_u32(b, 2 * rows));
  launch(&p, partials_kernel, vir_join_values(b->context, args, VIR_VALUES(vir_port_called(b, ".reduction"), partials)),
         groups);
  launch(&p, totals_kernel, VIR_VALUES(partials, lanes, totals), vir_const_u32(b, rows));
  launch(&p, results_kernel, VIR_VALUES(vir_port_called(b, ".parameters"), totals, vir_port_called(b, ".results")),
         NULL);
  vir_end_body(b, VIR_NO_VALUES);
}

static void run(vir_func *model, const vir_target *target) {
  vir_need_computable_shapes(model);
  uint32_t derivatives = model->body->region->last->args.count - vir_tabulated(model).count;
  if (derivatives && derivatives != model->info.parameters)
    VIR_REFUSE(model, model->body->region->last, "the gradient of '%s' has %u parts, but it has parameters(%u)",
               model->name, derivatives, model->info.parameters);
  vir_plan plan = vir_plan_model(model, target);
  build_fill(&plan);
  vir_func *invariants = vir_invariants_kernel(&plan);
  build_values(&plan, invariants);
  if (model->info.tabulates)
    return;
  vir_func *totals = vir_totals_kernel(&plan);
  build_sum(&plan, invariants, totals, false);
  if (derivatives)
    build_sum(&plan, invariants, totals, true);
}

static bool is_not_model(const vir_func *func, void *data) {
  (void)data;
  return func->kind != VIR_MODEL;
}

static void drop_models(vir_module *module) { vir_module_retain_funcs(module, is_not_model, NULL); }

const vir_pass vir_pass_lower_events = {
    .name = "lower-events",
    .summary = "Turns each model into programs that fill its cache, and sum it and its gradient over events",
    .kinds = VIR_ON_MODELS,
    .shapes = VIR_SHAPES_KNOWN,
    .reveals_errors = true,
    .run = run,
    .finish = drop_models,
};
