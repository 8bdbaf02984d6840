/* Builds a program with each kind of op, prints it and runs it. */
#include "api.h"

static vir_value *u32(vir_builder *b, int64_t value) { return vir_builder_int(b, "u32", value); }

/* The number of steps in which Collatz's rule takes n to 1. */
static void build_steps(vir_builder *b) {
  vir_builder_begin_func(b, "func", "steps", NULL);
  vir_value *n = vir_builder_param(b, "n", "u32");
  vir_value *state[] = {n, u32(b, 0)};
  vir_builder_begin_while(b, VIR_BUILD(b, "gt", n, u32(b, 1)), state, 2);
  vir_builder_name(b, state[0], "n");

  vir_builder_begin_if(b, VIR_BUILD(b, "eq", VIR_BUILD(b, "and", state[0], u32(b, 1)), u32(b, 0)));
  vir_value *half = VIR_BUILD(b, "shr", state[0], u32(b, 1));
  vir_builder_else(b, &half, 1);
  state[0] = VIR_BUILD(b, "add", VIR_BUILD(b, "mul", state[0], u32(b, 3)), u32(b, 1));
  vir_builder_end(b, &state[0], 1);

  state[1] = VIR_BUILD(b, "add", state[1], u32(b, 1));
  vir_builder_end_while(b, VIR_BUILD(b, "gt", state[0], u32(b, 1)), state, 2);
  vir_builder_end_func(b, &state[1], 1);
}

/* Each lane sums the steps of the numbers below its input, and stores half of that. */
static void build_kernel(vir_builder *b) {
  vir_builder_begin_func(b, "kernel", "sum steps", "workgroup(2)");
  vir_value *limits = vir_builder_param(b, "limits", "in u32[]");
  vir_value *halves = vir_builder_param(b, "halves", "out f32[]");
  vir_value *total = vir_builder_param(b, "total", "inout u32[1]");
  vir_value *lane = vir_builder_op(b, "global_id.x", NULL, NULL, 0);
  vir_value *limit = VIR_BUILD(b, "load", limits, lane);
  vir_builder_begin_if(b, VIR_BUILD(b, "eq", limit, u32(b, 0)));
  vir_builder_trap(b, lane, "no limit");
  vir_builder_end(b, NULL, 0);

  vir_value *sum = u32(b, 0);
  vir_value *n = vir_builder_begin_for(b, u32(b, 1), limit, 1, &sum, 1);
  vir_value *steps = NULL;
  vir_builder_call(b, "steps", &n, 1, &steps, 1);
  sum = VIR_BUILD(b, "add", sum, steps);
  vir_builder_end(b, &sum, 1);

  VIR_BUILD(b, "atomic.add", total, u32(b, 0), vir_builder_name(b, sum, "sum"));
  vir_value *real = vir_builder_op(b, "convert", "f32", &sum, 1);
  EXPECT(!VIR_BUILD(b, "store", halves, lane, VIR_BUILD(b, "mul", real, vir_builder_float(b, "f32", 0.5))));
  vir_builder_end_func(b, NULL, 0);
}

static void build_program(vir_builder *b) {
  vir_builder_begin_func(b, "program", "main", NULL);
  vir_value *arguments[3];
  arguments[0] = vir_builder_param(b, "limits", "in u32[4]");
  arguments[1] = vir_builder_param(b, "halves", "out f32[4]");
  arguments[2] = vir_builder_param(b, "total", "inout u32[1]");
  vir_builder_launch(b, "sum steps", arguments, 3, NULL);
  vir_value *one = vir_builder_literal(b, "u32", "0x1");
  vir_builder_launch(b, "sum steps", arguments, 3, (vir_value *[]){one, one, one});
  vir_builder_end_func(b, NULL, 0);
}

static void run(vir_context *context, vir_module *module) {
  vir_device *device = NULL;
  vir_executable *executable = NULL;
  EXPECT(vir_device_open_interpreter(&device, context) == VIR_OK);
  EXPECT(vir_compile(&executable, device, module, NULL) == VIR_OK);
  vir_module_free(module);

  /* From 1, the steps are 0, 1, 7, 2, 5, 8 and 16. */
  uint32_t limits[] = {3, 4, 6, 8};
  float halves[4] = {0};
  uint32_t total = 100;
  vir_argument arguments[] = {{limits, sizeof limits}, {halves, sizeof halves}, {&total, sizeof total}};
  EXPECT(vir_run(executable, arguments, 3, NULL) == VIR_OK);
  EXPECT(halves[0] == 0.5 && halves[1] == 4 && halves[2] == 7.5 && halves[3] == 19.5);
  EXPECT(total == 100 + (1 + 8 + 15 + 39) + (1 + 8));

  limits[2] = 0;
  EXPECT(vir_run(executable, arguments, 3, NULL) == VIR_ERROR_TRAP);
  vir_executable_free(executable);
  vir_device_free(device);
}

void test_build(vir_context *context) {
  vir_builder *b = vir_builder_create(context, "collatz");
  build_steps(b);
  build_kernel(b);
  build_program(b);
  vir_module *module = NULL;
  EXPECT(vir_builder_finish(&module, b) == VIR_OK);
  print_module(module);
  run(context, module);
}
