/* Times one matrix product of ggml, with the quantizing of its activations, and prints the time as JSON.
 *
 * usage: ggml cpu|gpu THREADS TYPE ROWS COLUMNS BATCH COPIES REPETITIONS BLOCKS ACTIVATIONS PRODUCTS
 *
 * The last three are files of raw bytes, and it writes the last. The copies of the weights are used in turn. */
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { DEVICE = 1, THREADS, TYPE, ROWS, COLUMNS, BATCH, COPIES, REPETITIONS, BLOCKS, ACTIVATIONS, PRODUCTS, WORDS };

static void require(bool holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "ggml: cannot %s\n", what);
  exit(EXIT_FAILURE);
}

static void log_errors(enum ggml_log_level level, const char *text, void *data) {
  (void)data;
  if (level == GGML_LOG_LEVEL_ERROR)
    fputs(text, stderr);
}

static enum ggml_type find_type(const char *name) {
  int type = 0;
  while (type < GGML_TYPE_COUNT && strcasecmp(ggml_type_name(type), name) != 0)
    type++;
  require(type < GGML_TYPE_COUNT, "find the type");
  return type;
}

static struct ggml_context *new_context(void) {
  return ggml_init((struct ggml_init_params){.mem_size = 1 << 23, .no_alloc = true});
}

static void *find_function(ggml_backend_dev_t device, const char *name) {
  return ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(device), name);
}

/* As llama.cpp picks it: the first of the device's repacked layouts that can take the product, or else the plain one.
 */
static ggml_backend_buffer_type_t choose_layout(ggml_backend_dev_t device, struct ggml_tensor *product) {
  ggml_backend_dev_get_extra_bufts_t list = find_function(device, "ggml_backend_dev_get_extra_bufts");
  struct ggml_tensor *weights = product->src[0];
  for (ggml_backend_buffer_type_t *layout = list ? list(device) : NULL; layout && *layout; layout++) {
    weights->buffer = ggml_backend_buft_alloc_buffer(*layout, 0);
    bool fits = ggml_backend_dev_supports_op(device, product);
    ggml_backend_buffer_free(weights->buffer);
    weights->buffer = NULL;
    if (fits)
      return *layout;
  }
  return ggml_backend_dev_buffer_type(device);
}

/* Into each tensor of the context. */
static void load(struct ggml_context *context, const char *path) {
  struct ggml_tensor *tensor = ggml_get_first_tensor(context);
  size_t size = ggml_nbytes(tensor);
  void *data = malloc(size);
  FILE *file = fopen(path, "rb");
  require(data && file && fread(data, size, 1, file) == 1, "read a file");
  for (; tensor; tensor = ggml_get_next_tensor(context, tensor))
    ggml_backend_tensor_set(tensor, data, 0, size);
  fclose(file);
  free(data);
}

static void save(const struct ggml_tensor *tensor, const char *path) {
  size_t size = ggml_nbytes(tensor);
  void *data = malloc(size);
  FILE *file = fopen(path, "wb");
  require(data && file, "open the output");
  ggml_backend_tensor_get(tensor, data, 0, size);
  require(fwrite(data, size, 1, file) == 1 && fclose(file) == 0, "write the output");
  free(data);
}

static double best_ms(ggml_backend_t backend, struct ggml_cgraph *graph, int repetitions) {
  double best = INFINITY;
  for (int i = 0; i < repetitions; i++) {
    int64_t start = ggml_time_us();
    require(ggml_backend_graph_compute(backend, graph) == GGML_STATUS_SUCCESS, "multiply");
    best = fmin(best, (double)(ggml_time_us() - start) / 1e3);
  }
  return best;
}

int main(int argc, char **argv) {
  require(argc == WORDS, "take these arguments");
  ggml_log_set(log_errors, NULL);
  bool is_gpu = strcasecmp(argv[DEVICE], "gpu") == 0;
  ggml_backend_dev_t device =
      ggml_backend_dev_by_type(is_gpu ? GGML_BACKEND_DEVICE_TYPE_GPU : GGML_BACKEND_DEVICE_TYPE_CPU);
  require(device, "find the device");
  ggml_backend_t backend = ggml_backend_dev_init(device, NULL);
  ggml_backend_set_n_threads_t set_threads = find_function(device, "ggml_backend_set_n_threads");
  if (set_threads)
    set_threads(backend, atoi(argv[THREADS]));

  int columns = atoi(argv[COLUMNS]);
  int batch = atoi(argv[BATCH]);
  int copies = atoi(argv[COPIES]);
  struct ggml_context *weights = new_context();
  struct ggml_context *inputs = new_context();
  struct ggml_context *products = new_context();
  struct ggml_cgraph *graph = ggml_new_graph(products);
  struct ggml_tensor *x = ggml_new_tensor_2d(inputs, GGML_TYPE_F32, columns, batch);
  for (int i = 0; i < copies; i++) {
    struct ggml_tensor *w = ggml_new_tensor_2d(weights, find_type(argv[TYPE]), columns, atoi(argv[ROWS]));
    struct ggml_tensor *y = ggml_mul_mat(products, w, x);
    ggml_build_forward_expand(graph, y);
    /* Each product feeds the next, as in a model, so that a GPU cannot overlap them. */
    x = ggml_view_2d(products, y, columns, batch, columns * sizeof(float), 0);
  }
  struct ggml_tensor *first = ggml_graph_node(graph, 0);
  ggml_backend_buffer_t memory = ggml_backend_alloc_ctx_tensors_from_buft(weights, choose_layout(device, first));
  require(memory && ggml_backend_alloc_ctx_tensors(inputs, backend) &&
              ggml_backend_alloc_ctx_tensors(products, backend),
          "allocate");
  ggml_backend_buffer_set_usage(memory, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  load(weights, argv[BLOCKS]);
  load(inputs, argv[ACTIVATIONS]);

  printf("{\"run_ms\": %f, \"compile_ms\": null}\n", best_ms(backend, graph, atoi(argv[REPETITIONS])) / copies);
  save(first, argv[PRODUCTS]);
  ggml_backend_free(backend);
}
