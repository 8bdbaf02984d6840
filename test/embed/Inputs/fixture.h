/* One good thing of each kind, for the calls that nulls.py writes. Each call runs in a process of its own. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vir/vir.h>

static const char source[] = "kernel @k(%x: inout f32[]) { store %x[0], 1.0 }";
static const char model_source[] = "model @k() columns(1) parameters(1) { %x = parameter 0  return %x }";
static const char format_source[] =
    "type F = format(1 values, 3 bytes) { d = f16 at 0  q = i8 at 2  value = d * q  fit = magnitude }";

static _Alignas(64) char room[256], other_room[256];
static vir_context *context;
static vir_module *module, *model_module, *cpu_module, *gpu_module;
static const vir_target *gpu;
static const vir_type *f32, *digits, *real_digits;
static vir_builder *builder;
static vir_value *value;
static vir_bit_struct_builder *bits, *shared_bits;
static vir_device *device;
static vir_executable *executable;
static vir_sequence *sequence;
static vir_model *model;
static vir_dataset *dataset;
static vir_spirv *spirv;
static vir_library *library;
static vir_weights weights = {NULL, 1, 1, other_room, 3};
static vir_argument argument = {room, 4};
static int failures, reports;

static void count_report(const vir_diagnostic *diagnostic, void *data) { reports++; }
static void discard(const void *bytes, size_t size, void *data) {}
static bool keep(const vir_pass_step *step, void *data) { return false; }
static bool reject(const vir_module *candidate, void *data) { return false; }
static void visit(const vir_vulkan_info *info, void *data) {}

static bool set_up(void) {
  context = vir_context_create(count_report, NULL);
  builder = vir_builder_create(context, NULL);
  vir_builder_begin_func(builder, "func", "f", NULL);
  vir_builder_end_func(builder, NULL, 0);
  vir_builder_begin_func(builder, "kernel", "k", NULL);
  value = vir_builder_param(builder, "x", "u32");
  vir_pass_options options = VIR_PASS_OPTIONS_INIT;
  return vir_module_read(&module, context, source, sizeof source - 1, NULL) ||
         vir_module_read(&cpu_module, context, source, sizeof source - 1, NULL) ||
         vir_module_read(&gpu_module, context, source, sizeof source - 1, NULL) ||
         vir_module_read(&model_module, context, model_source, sizeof model_source - 1, NULL) ||
         vir_format_read(&weights.format, context, format_source, sizeof format_source - 1, NULL) ||
         vir_module_run_passes(cpu_module, "pipeline", NULL) ||
         vir_emit_library(&library, cpu_module, NULL, VIR_LLVM_IR, "k") ||
         vir_target_parse(&options.target, context, "vulkan1.1") ||
         vir_module_run_passes(gpu_module, "pipeline", &options) ||
         vir_emit_spirv(&spirv, gpu_module, gpu = options.target) || vir_type_parse(&f32, context, "f32") ||
         vir_quant_int(&digits, context, 8, true, NULL) || vir_quant_float(&real_digits, context, digits, 5) ||
         vir_bit_struct_create(&bits, context, 32) || vir_bit_struct_add(NULL, bits, digits) ||
         vir_bit_struct_create(&shared_bits, context, 32) || vir_bit_struct_begin_shared(shared_bits) ||
         vir_bit_struct_add(NULL, shared_bits, real_digits) || vir_bit_struct_add(NULL, shared_bits, real_digits) ||
         vir_device_open_interpreter(&device, context) || vir_compile(&executable, device, module, NULL) ||
         vir_sequence_create(&sequence, device) || vir_model_compile(&model, device, model_module, NULL, true) ||
         vir_dataset_create(&dataset, model, room, 1, NULL, 0);
}

#define EXPECT(condition)                                                                                              \
  do {                                                                                                                 \
    int status = 0;                                                                                                    \
    if (fork() == 0)                                                                                                   \
      _exit(!(condition));                                                                                             \
    if (wait(&status) < 0 || status)                                                                                   \
      failures += fprintf(stderr, "status %d: %s\n", status, #condition) != 0;                                         \
  } while (0)
