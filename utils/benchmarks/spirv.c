/* Times two ways to a Vulkan module, warm and in one process: vir from wire bytes, and glslang from GLSL.
 *
 *   spirv REPETITIONS TARGET PROGRAM.vir0 OUTPUT SHADER.comp...
 *
 * It prints the best milliseconds of each, and writes vir's module to OUTPUT.vir.spv and the last of glslang's to
 * OUTPUT.glslang.spv. A program with several phases is one shader for each. */
#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <vir/vir.h>

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REPETITIONS = 1, TARGET, PROGRAM, OUTPUT, FIRST_SHADER, MOST_SHADERS = 8, LARGEST_FILE = 1 << 20, STRETCH = 10 };

typedef struct file {
  char *bytes;
  size_t size;
} file;

static file read_file(const char *path) {
  FILE *stream = fopen(path, "rb");
  file f = {calloc(LARGEST_FILE + 1, 1), 0};
  if (!stream || !f.bytes)
    err(EXIT_FAILURE, "%s", path);
  f.size = fread(f.bytes, 1, LARGEST_FILE, stream);
  fclose(stream);
  return f;
}

/* Does nothing if `output` is NULL. */
static void write_module(const char *output, const char *maker, const uint32_t *words, size_t count) {
  if (!output)
    return;
  char path[FILENAME_MAX];
  snprintf(path, sizeof path, "%s.%s.spv", output, maker);
  FILE *stream = fopen(path, "wb");
  if (!stream || fwrite(words, sizeof *words, count, stream) != count || fclose(stream) != 0)
    err(EXIT_FAILURE, "%s", path);
}

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) { fputs(diagnostic->rendered, data); }

static void compile_wire(vir_context *context, const vir_target *target, file program, const char *output) {
  vir_pass_options options = {.size = sizeof options, .target = target};
  vir_module *module = NULL;
  vir_spirv *spirv = NULL;
  if (vir_module_read(&module, context, program.bytes, program.size, NULL) != VIR_OK ||
      vir_module_run_passes(module, "pipeline", &options) != VIR_OK || vir_emit_spirv(&spirv, module, target) != VIR_OK)
    exit(EXIT_FAILURE);
  write_module(output, "vir", spirv->words, spirv->word_count);
  vir_spirv_free(spirv);
  vir_module_free(module);
}

/* With glslang's optimizer and its validator off. */
static void compile_glsl(file source, const char *output) {
  glslang_input_t input = {
      .language = GLSLANG_SOURCE_GLSL,
      .stage = GLSLANG_STAGE_COMPUTE,
      .client = GLSLANG_CLIENT_VULKAN,
      .client_version = GLSLANG_TARGET_VULKAN_1_3,
      .target_language = GLSLANG_TARGET_SPV,
      .target_language_version = GLSLANG_TARGET_SPV_1_6,
      .code = source.bytes,
      .default_version = 450,
      .default_profile = GLSLANG_NO_PROFILE,
      .messages = GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT,
      .resource = glslang_default_resource(),
  };
  glslang_shader_t *shader = glslang_shader_create(&input);
  /* The C interface preprocesses in a step of its own, which the C++ one would not need. */
  glslang_shader_set_preprocessed_code(shader, source.bytes);
  if (!glslang_shader_parse(shader, &input))
    errx(EXIT_FAILURE, "%s", glslang_shader_get_info_log(shader));
  glslang_program_t *program = glslang_program_create();
  glslang_program_add_shader(program, shader);
  if (!glslang_program_link(program, (int)input.messages))
    errx(EXIT_FAILURE, "%s", glslang_program_get_info_log(program));
  glslang_program_SPIRV_generate_with_options(program, input.stage,
                                              &(glslang_spv_options_t){.disable_optimizer = true});
  write_module(output, "glslang", glslang_program_SPIRV_get_ptr(program), glslang_program_SPIRV_get_size(program));
  glslang_program_delete(program);
  glslang_shader_delete(shader);
}

int main(int argc, char **argv) {
  int shader_count = argc - FIRST_SHADER;
  if (shader_count < 1 || shader_count > MOST_SHADERS)
    errx(2, "usage: spirv REPETITIONS TARGET PROGRAM.vir0 OUTPUT SHADER.comp...");
  file program = read_file(argv[PROGRAM]);
  file shaders[MOST_SHADERS];
  for (int i = 0; i < shader_count; i++)
    shaders[i] = read_file(argv[FIRST_SHADER + i]);
  vir_context *context = vir_context_create(print_diagnostic, stderr);
  const vir_target *target = NULL;
  if (!context || vir_target_parse(&target, context, argv[TARGET]) != VIR_OK || !glslang_initialize_process())
    return EXIT_FAILURE;

  long repetitions = strtol(argv[REPETITIONS], NULL, 10);
  double vir_ms = INFINITY;
  double glslang_ms = INFINITY;
  /* They alternate, so that a change in the machine's speed meets both; in stretches, so that each is warm. */
  for (long first = 0; first <= repetitions; first += STRETCH) {
    for (long turn = first; turn < first + STRETCH; turn++) {
      double start = now_ms();
      compile_wire(context, target, program, turn ? NULL : argv[OUTPUT]);
      vir_ms = fmin(vir_ms, now_ms() - start);
    }
    for (long turn = first; turn < first + STRETCH; turn++) {
      double start = now_ms();
      for (int i = 0; i < shader_count; i++)
        compile_glsl(shaders[i], turn ? NULL : argv[OUTPUT]);
      glslang_ms = fmin(glslang_ms, now_ms() - start);
    }
  }
  printf("%f %f\n", vir_ms, glslang_ms);
  glslang_finalize_process();
  vir_context_free(context);
  return EXIT_SUCCESS;
}
