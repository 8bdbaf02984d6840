/* vir-quant: tries a block format on weights. */
#include "vir-quant/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: vir-quant FORMAT quantize|dequantize|repack|bench [WEIGHTS.npy] [OPTION]...\n"
    "\n"
    "FORMAT is a file that declares a block format, such as formats/q4_0.vir. WEIGHTS.npy is a matrix\n"
    "of float32 values, or of blocks as rows of uint8.\n"
    "\n"
    "  quantize             prints the bits for each weight and the error; -o saves the blocks\n"
    "  dequantize           saves the values to -o\n"
    "  repack               saves to -o the weights as 'matmul' takes them on the back end\n"
    "  bench                times that matmul, beside the time to read the weights; -o saves the products\n"
    "\n"
    "  -o FILE              the output\n"
    "  --columns=N          of blocks whose rows were filled up; or of bench's random weights (4096)\n"
    "  --rows=N             of bench's random weights (4096)\n"
    "  --backend=B          cpu (the default), vulkan or interp\n"
    "\n"
    "bench:\n"
    "  --batch=N            the number of random activation vectors (1)\n"
    "  --activations=FILE   a .npy file of them instead\n"
    "  --f32                do not round the activations to int8\n"
    "  --pool=MIB           memory for copies of the weights, used in turn (512 for a batch of 1, else 0)\n"
    "  --reps=N             take the best of N (10)\n"
    "  --threads=N, --device=N, --target=T    as for vir-run\n"
    "  --json               print {\"compile_ms\", \"run_ms\", \"read_ms\", \"bytes\", \"error\"}\n"
    "  -h, --help           show this text\n"
    "  --version            show the version\n"
    "\n"
    "The status is 0 on success, 1 if the input is refused or the run fails, and 2 for a wrong call.\n";

enum { DEFAULT_SIDE = 4096, DEFAULT_POOL = 512, MIB = 1 << 20 };

typedef enum command { QUANTIZE, DEQUANTIZE, REPACK, BENCH } command;
static const char *const command_names[] = {"quantize", "dequantize", "repack", "bench"};

typedef struct options {
  command command;
  const char *format, *input, *output, *activations;
  uint32_t rows, columns, batch, reps;
  int64_t pool;
  device_choice device;
  bool keeps_floats, prints_json;
} options;

static uint32_t count_option(const char *name) { return (uint32_t)tool_number(name, optarg, 1, INT32_MAX); }

static void take_operands(options *o, int count, char **words) {
  if (count < 2 || count > 3)
    tool_fail(EXIT_USAGE,
              "name a format file, a command and at most one file of weights\nnote: 'vir-quant --help' shows how");
  o->format = words[0];
  o->command = (command)tool_choose("the command", words[1], command_names, COUNT(command_names));
  o->input = count == 3 ? words[2] : NULL;
  if (!o->input && o->command != BENCH)
    tool_fail(EXIT_USAGE, "%s needs a .npy file of weights", words[1]);
  if (!o->output && (o->command == DEQUANTIZE || o->command == REPACK))
    tool_fail(EXIT_USAGE, "%s needs -o FILE", words[1]);
}

static options parse_options(int argc, char **argv) {
  enum { ROWS = 256, COLUMNS, BATCH, ACTIVATIONS, F32, POOL, REPS, JSON };
  static const struct option known[] = {
      {"rows", required_argument, NULL, ROWS},
      {"columns", required_argument, NULL, COLUMNS},
      {"batch", required_argument, NULL, BATCH},
      {"activations", required_argument, NULL, ACTIVATIONS},
      {"f32", no_argument, NULL, F32},
      {"pool", required_argument, NULL, POOL},
      {"reps", required_argument, NULL, REPS},
      {"json", no_argument, NULL, JSON},
      DEVICE_OPTIONS,
      TOOL_OPTIONS,
  };
  options o = {.rows = DEFAULT_SIDE, .batch = 1, .reps = 10, .pool = -1};
  for (int option = 0; (option = tool_next_option(argc, argv, "ho:", known, help)) != -1;) {
    if (tool_take_device_option(&o.device, option))
      continue;
    switch (option) {
    case 'o': o.output = optarg; break;
    case ROWS: o.rows = count_option("--rows"); break;
    case COLUMNS: o.columns = count_option("--columns"); break;
    case BATCH: o.batch = count_option("--batch"); break;
    case ACTIVATIONS: o.activations = optarg; break;
    case F32: o.keeps_floats = true; break;
    case POOL: o.pool = (int64_t)tool_number("--pool", optarg, 0, VIR_MAX_BUFFER_SIZE / MIB); break;
    case REPS: o.reps = count_option("--reps"); break;
    default: o.prints_json = true; break;
    }
  }
  tool_check_device_options(o.device);
  take_operands(&o, argc - optind, argv + optind);
  return o;
}

static const vir_type *read_format(vir_context *context, const char *path) {
  bytes text = read_file(path, VIR_MAX_INPUT_SIZE);
  vir_read_options read_options = {.size = sizeof read_options, .name = input_name(path)};
  const vir_type *format = NULL;
  tool_check(vir_format_read(&format, context, text.data, text.size, &read_options));
  free(text.data);
  return format;
}

static double bits_per_weight(size_t size, const vir_weights *weights) {
  return 8.0 * (double)size / weights->rows / weights->columns;
}

/* A report stays out of the data. */
static FILE *report_file(const options *o) { return o->output && strcmp(o->output, "-") == 0 ? stderr : stdout; }

static void quantize(vir_context *context, const vir_type *format, const options *o) {
  floats values = read_floats(context, o->input);
  vir_weights weights = quantized(context, format, values);
  floats back = dequantized(context, &weights);
  error_sum sum = {0};
  for (size_t i = 0; i < (size_t)values.rows * values.columns; i++)
    add_error(&sum, back.values[i], values.values[i]);
  if (o->output)
    write_weights(context, o->output, &weights);
  fprintf(report_file(o), "%u x %u weights, %.4g bits each, relative RMS error %.3g%%\n", weights.rows, weights.columns,
          bits_per_weight(weights.size, &weights), 100 * relative_error(sum));
  free(values.values);
  free(back.values);
  free(weights.blocks);
}

static void dequantize(vir_context *context, const vir_weights *weights, const options *o) {
  floats values = dequantized(context, weights);
  write_floats(context, o->output, values);
  free(values.values);
}

static bytes repacked(vir_context *context, const vir_weights *weights, const options *o) {
  const vir_target *target = NULL;
  const char *name = o->device.backend == BACKEND_VULKAN ? "vulkan1.1" : "cpu";
  bytes data = {0};
  tool_check(vir_target_parse(&target, context, o->device.target ? o->device.target : name));
  tool_check(vir_repack(context, weights, target, bytes_append, &data));
  return data;
}

static void repack(vir_context *context, const vir_weights *weights, const options *o) {
  bytes data = repacked(context, weights, o);
  write_file(o->output, data.data, data.size);
  fprintf(report_file(o), "%u x %u weights, %.4g bits each, against %.4g in the format's own layout\n", weights->rows,
          weights->columns, bits_per_weight(data.size, weights), bits_per_weight(weights->size, weights));
  free(data.data);
}

/* Roughly normal, and the same on each run. */
static floats random_floats(uint32_t rows, uint32_t columns) {
  floats matrix = new_floats(rows, columns);
  for (size_t i = 0; i < (size_t)rows * columns; i++) {
    uint32_t bits = (uint32_t)mrand48();
    matrix.values[i] = (float)((bits & 1023) + (bits >> 10 & 1023) + (bits >> 20 & 1023)) / 512 - 3;
  }
  return matrix;
}

static vir_weights random_weights(vir_context *context, const vir_type *format, const options *o) {
  floats values = random_floats(o->rows, o->columns ? o->columns : DEFAULT_SIDE);
  vir_weights weights = quantized(context, format, values);
  free(values.values);
  return weights;
}

/* Of the first and the last item, against the product in f64 of the dequantized weights. */
static double product_error(vir_context *context, const vir_weights *weights, const bench_job *job) {
  floats values = dequantized(context, weights);
  const size_t items[] = {0, job->activations.rows - 1};
  error_sum sum = {0};
  for (const size_t *item = items; item < items + COUNT(items); item++) {
    for (size_t row = 0; row < values.rows; row++) {
      double wanted = 0;
      for (size_t k = 0; k < values.columns; k++)
        wanted += (double)values.values[row * values.columns + k] * job->activations.values[*item * values.columns + k];
      add_error(&sum, job->products.values[*item * values.rows + row], wanted);
    }
  }
  free(values.values);
  return relative_error(sum);
}

static void print_times(FILE *file, const bench_job *job, bench_times times, double error, bool as_json) {
  double size = (double)job->repacked.size;
  if (as_json) {
    fprintf(file, "{\"compile_ms\": %.3f, \"run_ms\": %.6f, \"read_ms\": %.6f, \"bytes\": %.0f, \"error\": %.3g}\n",
            times.compile_ms, times.run_ms, times.read_ms, size, isfinite(error) ? error : 1.0);
    return;
  }
  double operations = 2.0 * job->products.rows * job->products.columns * job->activations.columns;
  fprintf(file, "%u x %u weights, batch %u: %.4g ms, %.4g GOP/s, %.4g GB/s\n", job->products.columns,
          job->activations.columns, job->activations.rows, times.run_ms, operations / times.run_ms * 1e-6,
          size / times.run_ms * 1e-6);
  if (times.read_ms > 0)
    fprintf(file, "only reading them: %.4g GB/s, of which the matmul reaches %.0f%%\n", size / times.read_ms * 1e-6,
            100 * times.read_ms / times.run_ms);
  fprintf(file, "compiled in %.0f ms; relative RMS error of the products %.2g%%\n", times.compile_ms, 100 * error);
}

static void bench(vir_context *context, const vir_weights *weights, const options *o) {
  bench_job job = {o->device, weights->format, repacked(context, weights, o), .keeps_floats = o->keeps_floats,
                   .reps = o->reps};
  job.activations = o->activations ? read_floats(context, o->activations) : random_floats(o->batch, weights->columns);
  if (job.activations.columns != weights->columns)
    tool_fail(EXIT_REFUSED, "the activations have %u columns, but the weights have %u", job.activations.columns,
              weights->columns);
  job.products = new_floats(job.activations.rows, weights->rows);
  int64_t usual_pool = job.activations.rows == 1 ? DEFAULT_POOL : 0;
  job.pool_size = (size_t)(o->pool < 0 ? usual_pool : o->pool) * MIB;
  bench_times times = run_bench(context, &job);
  if (o->output)
    write_floats(context, o->output, job.products);
  print_times(report_file(o), &job, times, product_error(context, weights, &job), o->prints_json);
  free(job.repacked.data);
  free(job.activations.values);
  free(job.products.values);
}

int main(int argc, char **argv) {
  static void (*const on_weights[])(vir_context *, const vir_weights *,
                                    const options *) = {[DEQUANTIZE] = dequantize, [REPACK] = repack, [BENCH] = bench};
  tool_start();
  options o = parse_options(argc, argv);
  vir_context *context = tool_allocated(vir_context_create(tool_print_diagnostic, NULL));
  const vir_type *format = read_format(context, o.format);
  if (o.command == QUANTIZE) {
    quantize(context, format, &o);
  } else {
    vir_weights weights =
        o.input ? read_weights(context, format, o.input, o.columns) : random_weights(context, format, &o);
    on_weights[o.command](context, &weights, &o);
    free(weights.blocks);
  }
  vir_context_free(context);
  tool_finish();
}
