/* Inspects a module, and runs passes of the test's own over it. */
#include "api.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char source[] = "func @pair(%a: u32) -> (u32, u32) { return %a, 5 }\n"
                             "kernel @k(%n: u32, %y: out u32[2]) workgroup(1, 2) {\n"
                             "  %one, %five = call @pair(%n)\n"
                             "  %total = for %i = 0 to %five step 2 carry(%sum = 0) {\n"
                             "    %part = div %i, %one\n"
                             "    %next = add %sum, %part\n"
                             "    yield %next\n"
                             "  }\n"
                             "  %old = atomic.max %y[0], %total\n"
                             "  store %y[1], 9\n"
                             "}\n";

static vir_module *read_source(vir_context *context) {
  vir_module *module = NULL;
  EXPECT(vir_module_read(&module, context, source, strlen(source), NULL) == VIR_OK);
  return module;
}

static void show_region(const vir_region *region) {
  printf("%zu params {\n", vir_region_get_param_count(region));
  for (const vir_value *inst = vir_region_get_first(region); inst; inst = vir_value_get_next(inst)) {
    char mnemonic[VIR_MNEMONIC_SIZE];
    printf("%s %s, %zu results:", vir_value_print_mnemonic(mnemonic, inst), vir_type_get_name(vir_value_get_type(inst)),
           vir_value_get_result_count(inst));
    for (size_t i = 0; i < vir_value_get_operand_count(inst); i++) {
      const vir_value *operand = vir_value_get_operand(inst, i);
      const vir_value *owner = vir_value_get_owner(operand);
      printf(" %s#%" PRIu64 "%s%s", vir_value_get_op(operand), vir_value_get_immediate(operand), owner ? "@" : "",
             owner ? vir_value_get_op(owner) : "");
    }
    printf(" %s\n", vir_value_get_callee(inst) ? vir_func_get_name(vir_value_get_callee(inst)) : ".");
    for (size_t i = 0; vir_value_get_region(inst, i); i++)
      show_region(vir_value_get_region(inst, i));
  }
  puts("}");
}

static bool is_op(const vir_pass_step *step, const char *op) { return strcmp(vir_value_get_op(step->inst), op) == 0; }

/* Traps before a division by zero, drops each store, and turns the results of a call round. */
static bool meddle(const vir_pass_step *step, void *data) {
  vir_builder *b = step->builder;
  ++*(int *)data;
  EXPECT(vir_target_has_capability(step->target, "int64") && !vir_target_has_capability(step->target, "none"));
  if (is_op(step, "div")) {
    vir_value *divisor = vir_value_get_operand(step->inst, 1);
    vir_builder_begin_if(b, VIR_BUILD(b, "eq", divisor, vir_builder_int(b, "u32", 0)));
    vir_builder_trap(b, divisor, "by zero");
    vir_builder_end(b, NULL, 0);
  } else if (is_op(step, "call")) {
    vir_value *results[2] = {NULL};
    vir_builder_call(b, "pair", (vir_value *[]){vir_value_get_operand(step->inst, 0)}, 1, results, 2);
    step->results[0] = results[1];
    step->results[1] = results[0];
  }
  return is_op(step, "call") || is_op(step, "store");
}

typedef enum blunder {
  REFUSES,
  GIVES_NOTHING,
  GIVES_FLOAT,
  GIVES_ITSELF,
  LEAVES_OPEN,
  ENDS_LOOP,
  ENDS_FUNC,
  FINISHES,
  BLUNDERS
} blunder;

static bool go_wrong(const vir_pass_step *step, void *data) {
  vir_builder *b = step->builder;
  vir_value *value = vir_value_get_operand(step->inst, 0);
  vir_module *module = NULL;
  if (!is_op(step, "div"))
    return false;
  switch (*(blunder *)data) {
  case REFUSES: vir_builder_fail(b, "no division here"); break;
  case GIVES_FLOAT: step->results[0] = vir_builder_float(b, "f32", 1); break;
  case GIVES_ITSELF: step->results[0] = (vir_value *)step->inst; break;
  case LEAVES_OPEN: vir_builder_begin_if(b, VIR_BUILD(b, "eq", value, value)); break;
  case ENDS_LOOP: vir_builder_end(b, &value, 1); break;
  case ENDS_FUNC: vir_builder_end_func(b, NULL, 0); break;
  case FINISHES: EXPECT(vir_builder_finish(&module, b) == VIR_ERROR_USAGE); break;
  default: break;
  }
  return true;
}

void test_pass(vir_context *context) {
  vir_module *module = read_source(context);
  for (const vir_func *func = vir_module_get_first_func(module); func; func = vir_func_get_next(func)) {
    printf("%s %s %u: ", vir_func_get_kind(func), vir_func_get_name(func), vir_func_get_workgroup(func, 1));
    show_region(vir_func_get_body(func));
  }

  int calls = 0;
  EXPECT(vir_context_add_pass(context, "meddle", meddle, &calls) == VIR_OK);
  EXPECT(vir_module_run_passes(module, "meddle,dce", NULL) == VIR_OK && calls == 5);
  print_module(module);
  vir_module_free(module);

  const char *const bad_names[] = {"meddle", "dce", "pipeline", "", "a,b"};
  for (size_t i = 0; i < sizeof bad_names / sizeof *bad_names; i++)
    EXPECT(vir_context_add_pass(context, bad_names[i], meddle, NULL) == VIR_ERROR_USAGE);

  blunder which = REFUSES;
  EXPECT(vir_context_add_pass(context, "wrong", go_wrong, &which) == VIR_OK);
  for (; which < BLUNDERS; which++) {
    module = read_source(context);
    EXPECT(vir_module_run_passes(module, "wrong", NULL) == (which == REFUSES ? VIR_ERROR_INPUT : VIR_ERROR_USAGE));
    vir_module_free(module);
  }
}
