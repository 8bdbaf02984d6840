#include "trial.h"

#include "product.h"
#include "vir/pass.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 12, SPARE_RESULTS = 20, MOST_TERMS = 400000 };

/* Of a product, as a share of the sum of its terms' magnitudes. */
static double tolerance(uint32_t columns) { return 3e-6 + 2e-8 * columns; }

/* A device may flush a subnormal scale, and so lose that times the other factors. */
#define FLUSHED 0x1p-100

/* A kernel and its arguments. The first of those is the result. */
typedef struct job {
  char *text;
  size_t text_size;
  const char *entry;
  vir_argument arguments[MOST_ARGUMENTS];
  size_t count;
} job;

static void add_argument(job *j, void *data, size_t size) { j->arguments[j->count++] = (vir_argument){data, size}; }

static size_t whole_pages(size_t size) { return (size / (size_t)getpagesize() + 1) * (size_t)getpagesize(); }

/* A copy that ends at a page which cannot be touched. */
static vir_argument fence(vir_argument a) {
  size_t room = whole_pages(a.size);
  char *all = mmap(NULL, room + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (all == MAP_FAILED || mprotect(all, room, PROT_READ | PROT_WRITE) != 0)
    abort();
  return (vir_argument){memcpy(all + room - a.size, a.data, a.size), a.size};
}

static void free_fenced(vir_argument a) {
  munmap((char *)a.data + a.size - whole_pages(a.size), whole_pages(a.size) + 1);
}

/* Gives the results, for the caller to free, or NULL. */
static float *run(const trial *t, vir_device *device, const job *j) {
  vir_module *module = NULL;
  vir_executable *executable = NULL;
  vir_argument arguments[MOST_ARGUMENTS] = {0};
  for (size_t i = 0; i < j->count; i++)
    arguments[i] = fence(j->arguments[i]);
  if (t->prints && device == t->interpreter)
    printf("// seed %" PRIu64 "\n%s", t->seed, j->text);
  fflush(stdout);
  vir_pass_options lowering = {.size = sizeof lowering, .target = t->target};
  float *results = NULL;
  if (vir_module_read(&module, t->context, j->text, j->text_size, NULL) == VIR_OK &&
      (!t->lowers || device == t->interpreter || vir_module_run_passes(module, "pipeline", &lowering) == VIR_OK) &&
      vir_compile(&executable, device, module, j->entry) == VIR_OK &&
      vir_run(executable, arguments, j->count, NULL) == VIR_OK)
    results = memcpy(malloc(arguments[0].size + 1), arguments[0].data, arguments[0].size);
  else
    printf("seed %" PRIu64 ": the run failed\n%s", t->seed, j->text);
  for (size_t i = 0; i < j->count; i++)
    free_fenced(arguments[i]);
  vir_executable_free(executable);
  vir_module_free(module);
  return results;
}

static bool is_near(const trial *t, const job *j, const char *who, size_t at, double got, double wanted, double slack) {
  if (fabs(got - wanted) <= slack)
    return true;
  printf("seed %" PRIu64 ": %s gives %.9g at %zu, not %.9g within %.2g\n%s", t->seed, who, got, at, wanted, slack,
         j->text);
  return false;
}

static vir_weights random_shape(trial *t, const vir_type *format, uint32_t rows, uint32_t batch) {
  dice *d = &t->dice;
  uint32_t edges[] = {group_of(t->context, format), vir_format_get_block_length(format)};
  uint32_t edge = PICK(d, edges);
  uint32_t choices[] = {1, edge - (edge > 1), edge + 1, 4304, 3 * edge, 8 * edge, 1024, roll(d, 1, 2000)};
  uint32_t columns = PICK(d, choices);
  return (vir_weights){format, rows, (uint64_t)columns * rows * batch > MOST_TERMS ? edge + 1 : columns, NULL, 0};
}

/* matmul */

typedef enum epilogue { PLAIN, RELU, TANH, EPILOGUES } epilogue;

typedef struct layer {
  product products[2];
  char *repacked[2];
  uint32_t count, rows, batch;
  epilogue epilogue;
  bool has_literals, has_program;
  float *bias, *before;
} layer;

static void write_kernel(FILE *f, const layer *l) {
  static const char *const epilogues[] = {"", "  %r = max %biased, 0.0\n", "  %r = tanh %biased\n"};
  for (uint32_t i = 0; i < 2; i++)
    fprintf(f, "type F%u = %s\n", i, vir_type_get_name(l->products[i % l->count].weights.format));
  const char *params =
      "%y: inout f32[], %bias: in f32[], %rows: u32, %batch: u32,\n"
      "    %w0: in repacked<F0>[], %x0: in f32[], %k0: u32, %w1: in repacked<F1>[], %x1: in f32[], %k1: u32";
  fprintf(f, "kernel @layer(%s) {\n", params);
  for (uint32_t i = 0; i < l->count; i++) {
    const product *p = &l->products[i];
    fprintf(f, "  %%p%u = matmul%s %%w%u, %%x%u, ", i, p->is_int8 ? ".int8" : "", i, i);
    if (!l->has_literals)
      fprintf(f, "%%rows, %%k%u, %%batch // ", i);
    fprintf(f, "%u, %u, %u\n", l->rows, p->weights.columns, l->batch);
  }
  fprintf(f,
          "  %%row = global_id.x  %%item = global_id.y  %%first = mul %%item, %%rows  %%at = add %%first, %%row\n"
          "  %%b = load %%bias[%%row]  %%biased = add %%p0, %%b\n%s"
          "  %%both = sub %s, %s  %%old = load %%y[%%at]  %%new = add %%old, %%both\n  store %%y[%%at], %%new\n}\n",
          epilogues[l->epilogue], l->epilogue == PLAIN ? "%p0" : "%r", l->count > 1 ? "%p1" : "0.0");
  if (l->has_program)
    fprintf(
        f,
        "program @main(%s) {\n  launch @layer(%%y, %%bias, %%rows, %%batch, %%w0, %%x0, %%k0, %%w1, %%x1, %%k1)\n}\n",
        params);
}

static void append_to_file(const void *bytes, size_t size, void *file) { fwrite(bytes, 1, size, file); }

static size_t repack(const trial *t, const vir_weights *weights, char **out) {
  size_t size = 0;
  FILE *file = open_memstream(out, &size);
  if (vir_repack(t->context, weights, t->target, append_to_file, file) != VIR_OK || fclose(file))
    abort();
  return size;
}

static float *random_floats(dice *d, size_t count) {
  float *values = malloc(count * sizeof *values);
  for (size_t i = 0; i < count; i++)
    values[i] = roll_float(d);
  return values;
}

static void make_layer(trial *t, layer *l, job *j, const vir_type *const formats[2]) {
  dice *d = &t->dice;
  uint32_t rows[] = {1, 15, 16, 17, 33, roll(d, 1, 150)};
  uint32_t batches[] = {1, 1, 1, 2, 3, roll(d, 4, 40), roll(d, 4, 40), roll(d, 120, 150)};
  l->rows = PICK(d, rows);
  l->batch = PICK(d, batches);
  l->rows = l->batch > 100 && l->rows > 33 ? 17 : l->rows;
  l->count = one_in(d, 5) ? 2 : 1;
  l->epilogue = roll(d, 0, EPILOGUES - 1);
  l->has_literals = !one_in(d, 3);
  l->has_program = one_in(d, 4);
  size_t results = (size_t)l->rows * l->batch + SPARE_RESULTS;
  add_argument(j, l->before = random_floats(d, results), results * sizeof(float));
  add_argument(j, l->bias = random_floats(d, l->rows), l->rows * sizeof(float));
  add_argument(j, &l->rows, sizeof l->rows);
  add_argument(j, &l->batch, sizeof l->batch);
  for (uint32_t i = 0; i < 2; i++) {
    product *p = &l->products[i];
    p->weights =
        i < l->count ? random_shape(t, formats[i], l->rows, l->batch) : (vir_weights){formats[0], 1, 1, NULL, 0};
    p->batch = l->batch;
    p->is_int8 = !one_in(d, 3);
    product_fill(p, t->context, d);
    size_t size = repack(t, &p->weights, &l->repacked[i]);
    add_argument(j, l->repacked[i], size);
    add_argument(j, p->activations, sizeof(float) * l->batch * p->weights.columns);
    add_argument(j, &p->weights.columns, sizeof(uint32_t));
  }
  j->entry = l->has_program ? "main" : "layer";
  FILE *file = open_memstream(&j->text, &j->text_size);
  write_kernel(file, l);
  fclose(file);
}

static double exact_result(const layer *l, size_t at) {
  double first = l->products[0].exact[at];
  if (l->epilogue != PLAIN)
    first = l->epilogue == RELU ? fmax(first + l->bias[at % l->rows], 0) : tanh(first + l->bias[at % l->rows]);
  return l->before[at] + first - (l->count > 1 ? l->products[1].exact[at] : 0);
}

/* No epilogue makes an error greater. */
static bool compare_layer(const trial *t, const layer *l, const job *j, const float *interpreted, const float *found) {
  size_t results = (size_t)l->rows * l->batch;
  for (size_t at = 0; at < results + SPARE_RESULTS; at++) {
    double noise = at < results ? tolerance(0) : 0;
    double slack = 0;
    for (uint32_t i = 0; at < results && i < l->count; i++) {
      noise += tolerance(l->products[i].weights.columns) * l->products[i].size[at];
      slack += l->products[i].slack[at];
    }
    double exact = at < results ? exact_result(l, at) : l->before[at];
    if (!is_near(t, j, "the interpreter", at, interpreted[at], exact, noise + slack) ||
        !is_near(t, j, "the device", at, found[at], interpreted[at], noise))
      return false;
  }
  return true;
}

bool try_matmul(trial *t, const vir_type *format, const vir_type *other) {
  layer l = {0};
  job j = {0};
  make_layer(t, &l, &j, (const vir_type *[]){format, other});
  float *interpreted = run(t, t->interpreter, &j);
  float *found = interpreted ? run(t, t->device, &j) : NULL;
  bool agrees = found && compare_layer(t, &l, &j, interpreted, found);
  for (size_t i = 0; i < 2; i++) {
    product_free(&l.products[i]);
    free(l.repacked[i]);
  }
  free(l.bias);
  free(l.before);
  free(j.text);
  free(interpreted);
  free(found);
  return agrees;
}

/* decode */

/* It reads one row and one column more than there are. */
bool try_decode(trial *t, const vir_type *format) {
  product p = {random_shape(t, format, roll(&t->dice, 1, 4), 1), .batch = 1};
  product_fill(&p, t->context, &t->dice);
  vir_weights *w = &p.weights;
  size_t count = (size_t)(w->rows + 1) * (w->columns + 1);
  job j = {0};
  add_argument(&j, random_floats(&t->dice, count), count * sizeof(float));
  add_argument(&j, w->blocks, w->size);
  add_argument(&j, &w->columns, sizeof w->columns);
  j.text_size = (size_t)asprintf(&j.text,
                                 "kernel @values(%%y: inout f32[], %%w: in %1$s[], %%columns: u32) workgroup(64) {\n"
                                 "  %%at = global_id.x  %%row = div %%at, %2$u  %%column = rem %%at, %2$u\n"
                                 "  %%value = decode %%w, %%columns, %%row, %%column\n  store %%y[%%at], %%value\n}\n",
                                 vir_type_get_name(format), w->columns + 1);
  float *interpreted = run(t, t->interpreter, &j);
  float *found = interpreted ? run(t, t->device, &j) : NULL;
  bool agrees = found;
  for (size_t at = 0; agrees && at < count; at++) {
    size_t row = at / (w->columns + 1);
    size_t column = at % (w->columns + 1);
    float exact = row < w->rows && column < w->columns ? p.dequantized[row * w->columns + column] : 0;
    agrees = is_near(t, &j, "the interpreter", at, interpreted[at], exact, 0) &&
             is_near(t, &j, "the device", at, found[at], exact, FLUSHED);
  }
  product_free(&p);
  free(j.arguments[0].data);
  free(j.text);
  free(interpreted);
  free(found);
  return agrees;
}

bool try_repacked_size(trial *t, const vir_type *format) {
  double growth = growth_of(t->context, format, t->target);
  if (growth > 1.05)
    printf("seed %" PRIu64 ": repacking takes %.3f times the size of %s\n", t->seed, growth, vir_type_get_name(format));
  return growth <= 1.05;
}
