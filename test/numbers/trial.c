#include "trial.h"

#include "vir/pass.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 1 + sizeof((trial *)0)->results / sizeof(codes) };

void require(bool holds) {
  if (!holds)
    exit(EXIT_FAILURE);
}

void append(codes *list, uint64_t code) {
  if ((list->count & (list->count - 1)) == 0)
    list->items = reallocarray(list->items, 2 * list->count + 1, sizeof code);
  require(list->items);
  list->items[list->count++] = code & mask_of(list->type);
}

static vir_argument zeros(const format *type, size_t count) {
  size_t size = (count * (size_t)type->bits + 7) / 8;
  vir_argument argument = {calloc(size, 1), size};
  require(argument.data);
  return argument;
}

/* A buffer is a stream of bits, the lowest first. */
static vir_argument packed(const codes *list) {
  vir_argument argument = zeros(list->type, list->count);
  size_t at = 0;
  for (size_t i = 0; i < list->count; i++)
    for (int bit = 0; bit < list->type->bits; bit++, at++)
      ((unsigned char *)argument.data)[at / 8] |= (list->items[i] >> bit & 1) << at % 8;
  return argument;
}

static void unpack(codes *list, const unsigned char *bytes, size_t count) {
  list->count = 0;
  for (size_t at = 0; list->count < count;) {
    uint64_t code = 0;
    for (int bit = 0; bit < list->type->bits; bit++, at++)
      code |= (uint64_t)(bytes[at / 8] >> at % 8 & 1) << bit;
    append(list, code);
  }
}

void begin_trial(trial *t, const codes *input) {
  *t = (trial){.input = input};
  t->body = open_memstream(&t->text, &t->size);
  require(t->body);
}

size_t add_result(trial *t, const format *type) {
  require(t->result_count + 1 < MOST_ARGUMENTS);
  t->results[t->result_count].type = type;
  return t->result_count++;
}

size_t add_op(trial *t, const format *type, const char *op, ...) {
  size_t n = add_result(t, type);
  fprintf(t->body, "%%v%zu = ", n);
  va_list arguments;
  va_start(arguments, op);
  vfprintf(t->body, op, arguments);
  va_end(arguments);
  fprintf(t->body, "\nstore %%r%zu[%%i], %%v%zu\n", n, n);
  return n;
}

static vir_executable *compile(const trial *t, const way *w, const char *mode) {
  char *text = NULL;
  size_t size = 0;
  FILE *kernel = open_memstream(&text, &size);
  require(kernel && fflush(t->body) == 0);
  fprintf(kernel, "kernel @k(%%a: in %s[]", t->input->type->name);
  for (size_t n = 0; n < t->result_count; n++)
    fprintf(kernel, ", %%r%zu: out %s[]", n, t->results[n].type->name);
  fprintf(kernel, ") %s {\n%%i = global_id.x\n%%x = load %%a[%%i]\n%s}\n", mode, t->text);
  require(fclose(kernel) == 0);

  vir_module *module = NULL;
  vir_executable *executable = NULL;
  vir_pass_options options = VIR_PASS_OPTIONS_INIT;
  options.target = w->target;
  require(vir_module_read(&module, w->context, text, size, NULL) == VIR_OK);
  require(!w->passes || vir_module_run_passes(module, w->passes, &options) == VIR_OK);
  require(vir_compile(&executable, w->device, module, NULL) == VIR_OK);
  vir_module_free(module);
  free(text);
  return executable;
}

void run_trial(trial *t, const way *w, const char *mode) {
  vir_executable *executable = compile(t, w, mode);
  vir_argument arguments[MOST_ARGUMENTS] = {packed(t->input)};
  for (size_t n = 0; n < t->result_count; n++)
    arguments[n + 1] = zeros(t->results[n].type, t->input->count);
  require(vir_run(executable, arguments, t->result_count + 1, NULL) == VIR_OK);
  for (size_t n = 0; n < t->result_count; n++)
    unpack(&t->results[n], arguments[n + 1].data, t->input->count);
  for (size_t n = 0; n <= t->result_count; n++)
    free(arguments[n].data);
  vir_executable_free(executable);
}

void end_trial(trial *t) {
  fclose(t->body);
  free(t->text);
  for (size_t n = 0; n < t->result_count; n++)
    free(t->results[n].items);
}
