/* Each wrong use of the builder gives one error, which later calls leave alone. */
#include "api.h"

/* Each is called in an open kernel, whose parameter is `x`. */
typedef void misuse(vir_builder *b, vir_value *x);

static vir_value *truth(vir_builder *b) { return vir_builder_literal(b, "bool", "true"); }

static void null_operand(vir_builder *b, vir_value *x) { VIR_BUILD(b, "add", x, NULL); }
static void null_list(vir_builder *b, vir_value *x) { vir_builder_op(b, "neg", NULL, NULL, x != NULL); }
static void null_mnemonic(vir_builder *b, vir_value *x) { VIR_BUILD(b, NULL, x); }
static void unknown_op(vir_builder *b, vir_value *x) { VIR_BUILD(b, "plus", x, x); }
static void structured_op(vir_builder *b, vir_value *x) { VIR_BUILD(b, "call", x); }
static void wrong_type(vir_builder *b, vir_value *x) { VIR_BUILD(b, "add", x, truth(b)); }
static void missing_type(vir_builder *b, vir_value *x) { VIR_BUILD(b, "convert", x); }
static void needless_type(vir_builder *b, vir_value *x) { vir_builder_op(b, "neg", "u32", &x, 1); }
static void unknown_type(vir_builder *b, vir_value *x) { vir_builder_op(b, "convert", "float", &x, 1); }
static void too_large(vir_builder *b, vir_value *x) { VIR_BUILD(b, "add", x, vir_builder_int(b, "u8", 256)); }
static void not_a_float(vir_builder *b, vir_value *x) { VIR_BUILD(b, "add", x, vir_builder_float(b, "u32", 1)); }
static void stray_else(vir_builder *b, vir_value *x) { vir_builder_else(b, &x, 1); }
static void stray_end(vir_builder *b, vir_value *x) { vir_builder_end(b, &x, 1); }
static void open_loop(vir_builder *b, vir_value *x) { vir_builder_begin_for(b, x, x, 1, NULL, 0); }
static void recursion(vir_builder *b, vir_value *x) { vir_builder_call(b, "k", &x, 1, NULL, 0); }
static void misplaced_op(vir_builder *b, vir_value *x) { vir_builder_op(b, "alloc", "u32[]", &x, 1); }

static void late_param(vir_builder *b, vir_value *x) {
  VIR_BUILD(b, "neg", x);
  vir_builder_param(b, "y", "u32");
}

static void wrong_end(vir_builder *b, vir_value *x) {
  vir_builder_begin_for(b, x, x, 1, NULL, 0);
  vir_builder_end_while(b, truth(b), NULL, 0);
}

static void ended_region(vir_builder *b, vir_value *x) {
  vir_builder_begin_if(b, truth(b));
  vir_value *inner = VIR_BUILD(b, "neg", x);
  vir_builder_end(b, NULL, 0);
  VIR_BUILD(b, "neg", inner);
}

static void other_func(vir_builder *b, vir_value *x) {
  vir_value *constant = truth(b);
  vir_builder_end_func(b, NULL, 0);
  vir_builder_begin_func(b, "kernel", "other", NULL);
  EXPECT(VIR_BUILD(b, "not", constant) != NULL);
  VIR_BUILD(b, "neg", x);
}

static void no_func(vir_builder *b, vir_value *x) {
  vir_builder_end_func(b, NULL, 0);
  VIR_BUILD(b, "neg", x);
}

static void nested_func(vir_builder *b, vir_value *x) {
  vir_builder_begin_func(b, "func", "inner", NULL);
  EXPECT(VIR_BUILD(b, "neg", x) == NULL);
}

static void no_room(vir_builder *b, vir_value *x) {
  vir_builder_end_func(b, NULL, 0);
  vir_builder_begin_func(b, "func", "one", NULL);
  x = truth(b);
  vir_builder_end_func(b, &x, 1);
  vir_builder_begin_func(b, "kernel", "caller", NULL);
  vir_builder_call(b, "one", NULL, 0, NULL, 0);
}

static void expect_failure(vir_context *context, misuse *commit, vir_status status) {
  vir_builder *b = vir_builder_create(context, "m");
  vir_builder_begin_func(b, "kernel", "k", NULL);
  commit(b, vir_builder_param(b, "x", "u32"));
  vir_builder_end_func(b, NULL, 0);
  vir_module *module = NULL;
  EXPECT(vir_builder_finish(&module, b) == status && !module);
}

void test_misuse(vir_context *context) {
  static misuse *const wrong_calls[] = {null_operand, null_list,   null_mnemonic, structured_op, needless_type,
                                        too_large,    not_a_float, stray_else,    stray_end,     open_loop,
                                        recursion,    late_param,  wrong_end,     ended_region,  other_func,
                                        no_func,      nested_func, no_room};
  static misuse *const wrong_code[] = {unknown_op, wrong_type, missing_type, unknown_type, misplaced_op};
  for (size_t i = 0; i < sizeof wrong_calls / sizeof wrong_calls[0]; i++)
    expect_failure(context, wrong_calls[i], VIR_ERROR_USAGE);
  for (size_t i = 0; i < sizeof wrong_code / sizeof wrong_code[0]; i++)
    expect_failure(context, wrong_code[i], VIR_ERROR_INPUT);

  vir_module *module = NULL;
  EXPECT(VIR_BUILD(NULL, "neg", truth(NULL)) == NULL);
  EXPECT(vir_builder_finish(&module, NULL) == VIR_ERROR_MEMORY);
}
