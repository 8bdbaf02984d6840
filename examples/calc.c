/* A small language with vir as its back end. It compiles a formula of x to SIMD code, and maps it over numbers:
 *
 *   $ calc 'let s = sum k from 1 to 4 of k * x in if s < 20 then s else sqrt(s + 6)' 1 3
 *   10
 *   6
 *
 *   formula = "let" NAME "=" formula "in" formula
 *           | "if" formula "<" formula "then" formula "else" formula
 *           | "sum" NAME "from" formula "to" formula "of" formula
 *           | terms joined by + and -, of factors joined by * and /
 *   factor  = NUMBER | NAME | OP "(" formula {"," formula} ")" | "(" formula ")" | "-" factor
 *
 * An OP is any of vir's on floats: sin, exp, min, fma. The parser builds as it reads, with no tree. The builder keeps
 * its first error, the parser's included, so no step needs a check. With no numbers, calc prints the kernel. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vir/vir.h>

enum { LONGEST_NAME = 31, MOST_OPERANDS = 3, DEEPEST = 100 };

typedef struct binding {
  char name[LONGEST_NAME + 1];
  vir_value *value;
  const struct binding *outer;
} binding;

typedef struct parser {
  vir_builder *b;
  const char *text, *at;
  const binding *scope;
  int depth;
} parser;

/* Ends the input, so that the parser returns. */
static vir_value *fail(parser *p, const char *problem, const char *subject) {
  char message[128];
  snprintf(message, sizeof message, "column %d: %s '%s'", (int)(p->at - p->text) + 1, problem, subject);
  vir_builder_fail(p->b, message);
  p->at += strlen(p->at);
  return NULL;
}

static bool is_in_name(char c) { return isalnum((unsigned char)c) || c == '_'; }

static char peek(parser *p) {
  p->at += strspn(p->at, " \t\n");
  return *p->at;
}

static bool accept(parser *p, const char *token) {
  size_t length = strlen(token);
  bool is_there = peek(p) && strncmp(p->at, token, length) == 0 && !(is_in_name(*token) && is_in_name(p->at[length]));
  p->at += is_there ? length : 0;
  return is_there;
}

static void expect(parser *p, const char *token) {
  if (!accept(p, token))
    fail(p, "expected", token);
}

static binding read_name(parser *p) {
  binding named = {.outer = p->scope};
  if (!isalpha((unsigned char)peek(p)))
    fail(p, "expected a name or a value, such as", "x");
  for (size_t i = 0; i < LONGEST_NAME && is_in_name(*p->at); i++)
    named.name[i] = *p->at++;
  return named;
}

static vir_value *formula(parser *p);

/* All recursion goes through here. */
static vir_value *nested(parser *p, vir_value *(*rule)(parser *p)) {
  if (p->depth == DEEPEST)
    return fail(p, "too deep a nesting in the", "formula");
  p->depth++;
  vir_value *value = rule(p);
  p->depth--;
  return value;
}

static vir_value *formula_before(parser *p, const char *token) {
  vir_value *value = nested(p, formula);
  expect(p, token);
  return value;
}

static vir_value *formula_with(parser *p, const binding *named) {
  p->scope = named;
  vir_builder_name(p->b, named->value, named->name);
  vir_value *value = nested(p, formula);
  p->scope = named->outer;
  return value;
}

static vir_value *application(parser *p, const char *op) {
  vir_value *operands[MOST_OPERANDS];
  size_t count = 0;
  do
    operands[count++] = nested(p, formula);
  while (count < MOST_OPERANDS && accept(p, ","));
  expect(p, ")");
  return vir_builder_op(p->b, op, NULL, operands, count);
}

static vir_value *factor(parser *p) {
  if (accept(p, "("))
    return formula_before(p, ")");
  if (accept(p, "-"))
    return VIR_BUILD(p->b, "neg", nested(p, factor));
  if (isdigit((unsigned char)peek(p)))
    return vir_builder_float(p->b, "f64", strtod(p->at, (char **)&p->at));
  binding wanted = read_name(p);
  if (accept(p, "("))
    return application(p, wanted.name);
  for (const binding *known = p->scope; known; known = known->outer)
    if (strcmp(known->name, wanted.name) == 0)
      return known->value;
  return fail(p, "nothing is called", wanted.name);
}

static vir_value *term(parser *p) {
  vir_value *value = factor(p);
  while (peek(p) == '*' || peek(p) == '/') {
    const char *op = *p->at++ == '*' ? "mul" : "div";
    value = VIR_BUILD(p->b, op, value, factor(p));
  }
  return value;
}

static vir_value *definition(parser *p) {
  binding named = read_name(p);
  expect(p, "=");
  named.value = formula_before(p, "in");
  return formula_with(p, &named);
}

static vir_value *choice(parser *p) {
  vir_value *left = formula_before(p, "<");
  vir_builder_begin_if(p->b, VIR_BUILD(p->b, "lt", left, formula_before(p, "then")));
  vir_value *value = formula_before(p, "else");
  vir_builder_else(p->b, &value, 1);
  value = nested(p, formula);
  vir_builder_end(p->b, &value, 1);
  return value;
}

static vir_value *convert(const parser *p, vir_value *value, const char *type) {
  return vir_builder_op(p->b, "convert", type, &value, 1);
}

static vir_value *series(parser *p) {
  binding index = read_name(p);
  expect(p, "from");
  vir_value *first = convert(p, formula_before(p, "to"), "u32");
  vir_value *last = formula_before(p, "of");
  vir_value *end = convert(p, VIR_BUILD(p->b, "add", last, vir_builder_float(p->b, "f64", 1)), "u32");
  vir_value *total = vir_builder_float(p->b, "f64", 0);
  index.value = convert(p, vir_builder_begin_for(p->b, first, end, 1, &total, 1), "f64");
  total = VIR_BUILD(p->b, "add", total, formula_with(p, &index));
  vir_builder_end(p->b, &total, 1);
  return total;
}

static vir_value *formula(parser *p) {
  if (accept(p, "let"))
    return definition(p);
  if (accept(p, "if"))
    return choice(p);
  if (accept(p, "sum"))
    return series(p);
  vir_value *value = term(p);
  while (peek(p) == '+' || peek(p) == '-') {
    const char *op = *p->at++ == '+' ? "add" : "sub";
    value = VIR_BUILD(p->b, op, value, term(p));
  }
  return value;
}

/* A kernel in which each lane replaces one number by the formula's value. */
static vir_status translate(vir_module **out, vir_context *context, const char *text) {
  parser p = {vir_builder_create(context, "calc"), text, text, NULL, 0};
  vir_builder_begin_func(p.b, "kernel", "map", "workgroup(64)");
  vir_value *numbers = vir_builder_param(p.b, "numbers", "inout f64[]");
  vir_value *lane = vir_builder_op(p.b, "global_id.x", NULL, NULL, 0);
  vir_value *value = formula_with(&p, &(binding){"x", VIR_BUILD(p.b, "load", numbers, lane), NULL});
  if (peek(&p))
    fail(&p, "expected the end, not", p.at);
  VIR_BUILD(p.b, "store", numbers, lane, value);
  vir_builder_end_func(p.b, NULL, 0);
  return vir_builder_finish(out, p.b);
}

static vir_status map(vir_context *context, const vir_module *module, char **words, size_t count) {
  double *numbers = calloc(count, sizeof *numbers);
  for (size_t i = 0; numbers && i < count; i++)
    numbers[i] = strtod(words[i], NULL);
  vir_device *device = NULL;
  vir_executable *executable = NULL;
  vir_status status = vir_device_open_cpu(&device, context, NULL);
  if (status == VIR_OK)
    status = vir_compile(&executable, device, module, NULL);
  if (status == VIR_OK)
    status = vir_run(executable, &(vir_argument){numbers, count * sizeof *numbers}, 1, NULL);
  for (size_t i = 0; status == VIR_OK && i < count; i++)
    printf("%.12g\n", numbers[i]);
  vir_executable_free(executable);
  vir_device_free(device);
  free(numbers);
  return status;
}

static void report(const vir_diagnostic *diagnostic, void *stream) { fputs(diagnostic->rendered, stream); }
static void print(const void *bytes, size_t size, void *stream) { fwrite(bytes, 1, size, stream); }

int main(int argc, char **argv) {
  if (argc < 2) {
    fputs("usage: calc FORMULA [NUMBER]...\n", stderr);
    return 2;
  }
  vir_context *context = vir_context_create(report, stderr);
  vir_module *module = NULL;
  vir_status status = translate(&module, context, argv[1]);
  if (status == VIR_OK)
    status = argc > 2 ? map(context, module, argv + 2, (size_t)argc - 2) : vir_module_print(module, print, stdout);
  vir_module_free(module);
  vir_context_free(context);
  return status != VIR_OK;
}
