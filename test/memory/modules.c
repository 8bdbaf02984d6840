/* Scenarios that make modules and types. */
#include "scenarios.h"

#include <string.h>

static void print_and_free(vir_module *module) {
  STEP(vir_module_verify(module));
  STEP(vir_module_print(module, note_draft, NULL));
  vir_module_free(module);
}

static vir_status build(vir_module **out, vir_context *context) {
  vir_builder *b = vir_builder_create(context, "built");
  vir_builder_begin_func(b, "func", "halve", NULL);
  vir_value *x = vir_builder_param(b, "x", "f32x4");
  vir_value *never = vir_builder_literal(b, "bool", "false");
  vir_builder_begin_while(b, never, &x, 1);
  vir_builder_end_while(b, never, &x, 1);
  x = VIR_BUILD(b, "mul", x, vir_builder_float(b, "f32x4", 0.5));
  vir_builder_end_func(b, &x, 1);

  vir_builder_begin_func(b, "kernel", "k", "workgroup(2)");
  vir_value *data = vir_builder_param(b, "data", "inout f32x4[]");
  vir_value *lane = vir_builder_name(b, vir_builder_op(b, "global_id.x", NULL, NULL, 0), "lane");
  x = VIR_BUILD(b, "load", data, lane);
  vir_value *i = vir_builder_begin_for(b, vir_builder_int(b, "u32", 0), lane, 1, &x, 1);
  vir_builder_begin_if(b, VIR_BUILD(b, "eq", i, lane));
  vir_builder_trap(b, i, "too far");
  vir_builder_else(b, NULL, 0);
  vir_builder_end(b, NULL, 0);
  vir_builder_call(b, "halve", &x, 1, &x, 1);
  vir_builder_end(b, &x, 1);
  VIR_BUILD(b, "store", data, lane, x);
  vir_builder_end_func(b, NULL, 0);

  vir_builder_begin_func(b, "program", "main", NULL);
  data = vir_builder_param(b, "data", "inout f32x4[]");
  vir_builder_launch(b, "k", &data, 1, NULL);
  vir_builder_end_func(b, NULL, 0);
  return vir_builder_finish(out, b);
}

static bool add_for_mul(const vir_pass_step *step, void *data) {
  (void)data;
  if (strcmp(vir_value_get_op(step->inst), "mul") != 0)
    return false;
  vir_value *x = vir_value_get_operand(step->inst, 0);
  step->results[0] = VIR_BUILD(step->builder, "add", x, x);
  return true;
}

/* After an error in a pass, a module can only be freed. */
static vir_status build_and_rewrite(vir_module **module, vir_context *context) {
  vir_module_free(*module);
  vir_status status = build(module, context);
  return status == VIR_OK ? vir_module_run_passes(*module, "own,dce", NULL) : status;
}

void use_builder(vir_context *context) {
  vir_module *module = NULL;
  STEP(vir_context_add_pass(context, "own", add_for_mul, NULL));
  STEP(build_and_rewrite(&module, context));
  print_and_free(module);
}

/* A message takes memory too. */
void use_errors(vir_context *context) {
  static const char *const inputs[] = {"kernel @k() { %x = add 1, 2.5 }", "kernel @k() workgroup(0) {}", "VYRE\6"};
  vir_module *module = NULL;
  const vir_target *target = NULL;
  for (size_t i = 0; i < COUNT(inputs); i++)
    STEP_TO(VIR_ERROR_INPUT, vir_module_read(&module, context, inputs[i], strlen(inputs[i]), NULL));
  STEP_TO(VIR_ERROR_INPUT, vir_disassemble(context, inputs[0], strlen(inputs[0]), NULL, note, NULL));
  STEP_TO(VIR_ERROR_USAGE, vir_target_parse(&target, context, "vulkan1.1+nothing"));
}

void use_formats(vir_context *context) {
  enum { ROWS = 2, COLUMNS = 40 };
  float values[ROWS * COLUMNS];
  for (size_t i = 0; i < COUNT(values); i++)
    values[i] = (float)(i % 13) - 5;
  unsigned char blocks[2][1024] = {{0}};
  vir_weights weights = {NULL, ROWS, COLUMNS, blocks[0], 0};
  STEP(read_input_format(&weights.format, context));
  weights.size = vir_format_get_size(weights.format, ROWS, COLUMNS);
  vir_weights swapped = {weights.format, ROWS, COLUMNS, blocks[1], weights.size};
  STEP(vir_quantize(&weights, context, values));
  STEP(vir_copy_rows(&swapped, 0, context, &weights, (uint32_t[]){1, 0}, ROWS));
  STEP(vir_dequantize(values, context, &swapped));
  STEP(vir_repack(context, &swapped, NULL, note, NULL));
  note(values, sizeof values, NULL);
}

static bool has_two_functions(const vir_module *candidate, void *data) {
  (void)data;
  return vir_func_get_next(vir_module_get_first_func(candidate));
}

void use_reduce(vir_context *context) {
  vir_module *module = NULL;
  vir_module *reduced = NULL;
  STEP(build(&module, context));
  STEP(vir_module_reduce(&reduced, module, has_two_functions, NULL));
  vir_module_free(module);
  print_and_free(reduced);
}

static vir_status pack(const vir_type **out, vir_context *context, const vir_type *member) {
  vir_bit_struct_builder *builder = NULL;
  vir_status status = vir_bit_struct_create(&builder, context, 32);
  status = status ? status : vir_bit_struct_begin_shared(builder);
  for (int i = 0; i < 2; i++)
    status = status ? status : vir_bit_struct_add(NULL, builder, member);
  status = status ? status : vir_bit_struct_end_shared(builder);
  status = status ? status : vir_bit_struct_finish(out, builder);
  vir_bit_struct_free(builder);
  return status;
}

void use_types(vir_context *context) {
  const vir_type *types[7] = {NULL};
  uint64_t bits = 0;
  STEP(vir_quant_int(&types[0], context, 9, true, NULL));
  STEP(vir_quant_fixed(&types[1], context, types[0], NULL, 0.25));
  STEP(vir_quant_float(&types[2], context, types[0], 5));
  STEP(vir_quant_array(&types[3], context, 32, types[1], 3));
  STEP(pack(&types[4], context, types[2]));
  STEP(vir_type_parse(&types[5], context, "quantized<i8, scale tensor, zero_point none>[]"));
  STEP(vir_type_parse(&types[6], context, "f16x4"));
  STEP(vir_literal_parse(&bits, context, types[6], "1.5"));
  note(&bits, sizeof bits, NULL);
  for (size_t i = 0; i < COUNT(types); i++)
    note(vir_type_get_name(types[i]), strlen(vir_type_get_name(types[i])), NULL);
}

void use_wire(vir_context *context) {
  vir_module *module = NULL;
  STEP(read_input(&module, context));
  STEP(vir_emit_wire(module, NULL, note, NULL));
  print_and_free(module);
}
