/* vir-opt: reads a module, runs passes over it, and writes it as text or as code. */
#include "vir-opt/expect.h"
#include "vir/disassemble.h"
#include "vir/llvm.h"
#include "vir/pass.h"
#include "vir/spirv.h"
#include "vir/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATOR "// -----"

static const char help[] =
    "usage: vir-opt [FILE|-] [-o FILE] [--passes=A,B,...] [--target=T] [--emit=FORM]\n"
    "\n"
    "Reads vir text or a VIR0 wire file, verifies it, runs passes over it and writes the result.\n"
    "With no FILE it reads standard input.\n"
    "\n"
    "  -o FILE               write to FILE instead of standard output\n"
    "  --passes=A,B,...      run these passes in order; 'pipeline' is all that the target needs\n"
    "  --target=T            cpu (this machine, the default), cpu:MODEL as in cpu:znver3, vulkan1.1 to\n"
    "                        vulkan1.4, or opencl; +NAME adds a capability and -NAME takes one away\n"
    "  --remarks             tell what is vectorized for a CPU, and where and why code stays slow\n"
    "  --native-dots         make check-dot refuse a dot product that the target has no instruction for\n"
    "  --emit=FORM           vir (text, the default), wire (for vyre), llvm, asm, obj, spirv or\n"
    "                        spirv-text; the last five run the pipeline after --passes\n"
    "  --reflection=FILE     with --emit=spirv, write as JSON what a host must know to run the module\n"
    "  --header=FILE         with --emit=obj, asm or llvm, write a C header with a function for each\n"
    "                        kernel and program; the two need neither LLVM nor libvir\n"
    "  --prefix=NAME         start those functions' names with NAME_; by default the header's name\n"
    "  --program=NAME        with --emit=wire, the kernel or program to write, if there are several\n"
    "  --list-passes         list the passes and stop\n"
    "  --print-after-all     print the module to standard error after each pass\n"
    "  --time-passes         print each pass's time to standard error\n"
    "  --split-input-file    take each part between lines of '" SEPARATOR "' as a module of its own\n"
    "  --verify-diagnostics  succeed if the errors and remarks are those that comments announce, as in\n"
    "                        // expected-error @+1 {{part of the message}}\n"
    "  -h, --help            show this text\n"
    "  --version             show the version\n"
    "\n"
    "examples:\n"
    "  vir-opt gelu.vir0                     show a wire program as text\n"
    "  vir-opt gelu.vir0 --passes=pipeline   show it lowered for this machine\n"
    "  vir-opt gelu.vir0 --target=cpu:neoverse-n1 --emit=obj -o gelu.o --header=gelu.h\n"
    "  vir-opt gelu.vir0 --target=vulkan1.3 --emit=spirv -o gelu.spv --reflection=gelu.json\n"
    "\n"
    "The status is 0 on success, 1 if the input is refused, and 2 for a wrong call.\n";

typedef enum form { FORM_VIR, FORM_WIRE, FORM_LLVM, FORM_ASM, FORM_OBJ, FORM_SPIRV, FORM_SPIRV_TEXT } form;
static const char *const form_names[] = {"vir", "wire", "llvm", "asm", "obj", "spirv", "spirv-text"};

typedef struct options {
  const char *input, *output, *passes, *target, *reflection, *header, *prefix, *entry;
  bytes companion; /* The reflection or the header. */
  form form;
  bool explains, needs_native_dots, prints_after_all, times_passes, splits_input, verifies_diagnostics;
} options;

static _Noreturn void list_passes(void) {
  for (size_t i = 0; vir_pass_get_name(i); i++)
    printf("%-20s %s\n", vir_pass_get_name(i), vir_pass_get_summary(i));
  printf("%-20s %s\n", "pipeline", "Runs all that the target's emitter needs.");
  tool_finish();
}

static options parse_options(int argc, char **argv) {
  enum {
    PASSES = 256,
    TARGET,
    REMARKS,
    NATIVE_DOTS,
    EMIT,
    REFLECTION,
    HEADER,
    PREFIX,
    PROGRAM,
    LIST,
    PRINT_AFTER_ALL,
    TIME,
    SPLIT,
    VERIFY
  };
  static const struct option known[] = {
      {"passes", required_argument, NULL, PASSES},
      {"target", required_argument, NULL, TARGET},
      {"remarks", no_argument, NULL, REMARKS},
      {"native-dots", no_argument, NULL, NATIVE_DOTS},
      {"emit", required_argument, NULL, EMIT},
      {"list-passes", no_argument, NULL, LIST},
      {"print-after-all", no_argument, NULL, PRINT_AFTER_ALL},
      {"time-passes", no_argument, NULL, TIME},
      {"split-input-file", no_argument, NULL, SPLIT},
      {"verify-diagnostics", no_argument, NULL, VERIFY},
      {"reflection", required_argument, NULL, REFLECTION},
      {"header", required_argument, NULL, HEADER},
      {"prefix", required_argument, NULL, PREFIX},
      {"program", required_argument, NULL, PROGRAM},
      TOOL_OPTIONS,
  };
  options o = {.output = "-", .passes = ""};
  for (int option = 0; (option = tool_next_option(argc, argv, "ho:", known, help)) != -1;) {
    switch (option) {
    case PASSES: o.passes = optarg; break;
    case TARGET: o.target = optarg; break;
    case REMARKS: o.explains = true; break;
    case NATIVE_DOTS: o.needs_native_dots = true; break;
    case EMIT: o.form = (form)tool_choose("--emit", optarg, form_names, COUNT(form_names)); break;
    case REFLECTION: o.reflection = optarg; break;
    case HEADER: o.header = optarg; break;
    case PROGRAM: o.entry = optarg; break;
    case PREFIX: o.prefix = optarg; break;
    case LIST: list_passes();
    case PRINT_AFTER_ALL: o.prints_after_all = true; break;
    case TIME: o.times_passes = true; break;
    case SPLIT: o.splits_input = true; break;
    case VERIFY: o.verifies_diagnostics = true; break;
    default: o.output = optarg; break;
    }
  }
  o.input = optind < argc ? tool_input_file(argc, argv) : "-";
  if (!o.target)
    o.target = o.form >= FORM_SPIRV ? "vulkan1.1" : "cpu";
  if (o.splits_input &&
      (o.form == FORM_OBJ || o.form == FORM_SPIRV || (o.form == FORM_WIRE && !o.verifies_diagnostics)))
    tool_fail(EXIT_USAGE, "--split-input-file cannot join wire files, object files or SPIR-V modules");
  if (o.reflection && o.form < FORM_SPIRV)
    tool_fail(EXIT_USAGE, "--reflection needs --emit=spirv");
  if (o.header && (o.form < FORM_LLVM || o.form > FORM_OBJ || o.splits_input))
    tool_fail(EXIT_USAGE, "--header needs --emit=obj, asm or llvm, and one module");
  if (o.entry && o.form != FORM_WIRE)
    tool_fail(EXIT_USAGE, "--program needs --emit=wire");
  if (o.prefix && !o.header)
    tool_fail(EXIT_USAGE, "--prefix needs --header");
  if (o.header && strcmp(o.header, o.output) == 0)
    tool_fail(EXIT_USAGE, "the header and the code would both go to '%s'; name another file with -o", o.output);
  return o;
}

static void write_stderr(const void *data, size_t size, void *unused) {
  (void)unused;
  fwrite(data, 1, size, stderr);
}

static void observe_pass(const char *pass, const vir_module *module, double seconds, void *data) {
  const options *o = data;
  if (o->times_passes)
    fprintf(stderr, "%9.3f ms  %s\n", seconds * 1e3, pass);
  if (o->prints_after_all) {
    fprintf(stderr, "// After %s\n", pass);
    tool_check(vir_module_print(module, write_stderr, NULL));
  }
}

static vir_status make_spirv(vir_spirv **out, const vir_module *module, const vir_target *target) {
  if (!vir_target_is_opencl(target))
    return vir_emit_spirv(out, module, target);
#ifdef VIR_WITH_LLVM
  return vir_emit_opencl(out, module, target, NULL);
#else
  tool_fail_without_llvm("SPIR-V for OpenCL");
#endif
}

static vir_status emit_spirv(vir_context *context, const vir_module *module, options *o, const vir_target *target,
                             bytes *output) {
  vir_spirv *spirv = NULL;
  vir_status status = make_spirv(&spirv, module, target);
  if (status != VIR_OK)
    return status;
  if (spirv->word_count == 0)
    tool_fail(EXIT_REFUSED, "%s has no kernel, and SPIR-V needs one", input_name(o->input));
  size_t size = spirv->word_count * sizeof *spirv->words;
  if (o->form == FORM_SPIRV_TEXT)
    status = vir_disassemble(context, spirv->words, size, NULL, bytes_append, output);
  else
    bytes_append(spirv->words, size, output);
  if (status == VIR_OK && o->reflection)
    status = vir_spirv_print_reflection(spirv, bytes_append, &o->companion);
  vir_spirv_free(spirv);
  return status;
}

#ifdef VIR_WITH_LLVM
static vir_status emit_code(const vir_module *module, options *o, const vir_target *target, bytes *output) {
  static const vir_llvm_format formats[] = {
      [FORM_LLVM] = VIR_LLVM_IR, [FORM_ASM] = VIR_LLVM_ASSEMBLY, [FORM_OBJ] = VIR_LLVM_OBJECT};
  if (!o->header)
    return vir_emit_llvm(module, target, formats[o->form], bytes_append, output);
  const char *name = basename(o->header);
  char *stem = tool_allocated(strndup(name, strcspn(name, ".")));
  vir_library *library = NULL;
  vir_status status = vir_emit_library(&library, module, target, formats[o->form], o->prefix ? o->prefix : stem);
  if (status == VIR_OK) {
    bytes_append(library->code, library->code_size, output);
    bytes_append(library->header, strlen(library->header), &o->companion);
  }
  vir_library_free(library);
  free(stem);
  return status;
}
#endif

static vir_status emit(vir_context *context, vir_module *module, options *o, const vir_pass_options *pass_options,
                       bytes *output) {
  if (o->form == FORM_VIR)
    return vir_module_print(module, bytes_append, output);
  if (o->form == FORM_WIRE)
    return vir_emit_wire(module, o->entry, bytes_append, output);
  vir_status status = vir_module_run_passes(module, "pipeline", pass_options);
  if (status != VIR_OK)
    return status;
  if (o->form >= FORM_SPIRV)
    return emit_spirv(context, module, o, pass_options->target, output);
#ifdef VIR_WITH_LLVM
  return emit_code(module, o, pass_options->target, output);
#else
  tool_fail_without_llvm("an --emit of 'llvm', 'asm' or 'obj'");
#endif
}

static vir_status translate(vir_context *context, options *o, chunk input, bytes *output) {
  vir_pass_options pass_options = {
      .size = sizeof pass_options, .observer = observe_pass, .data = o, .native_dots = o->needs_native_dots};
  vir_read_options read_options = {.size = sizeof read_options, .name = input.file, .first_line = input.first_line};
  vir_module *module = NULL;
  vir_status status = vir_target_parse(&pass_options.target, context, o->target);
  read_options.dot_target = o->needs_native_dots ? pass_options.target : NULL;
  if (status == VIR_OK)
    status = vir_module_read(&module, context, input.text, input.size, &read_options);
  if (status == VIR_OK)
    status = vir_module_run_passes(module, o->passes, &pass_options);
  if (status == VIR_OK)
    status = emit(context, module, o, &pass_options, output);
  vir_module_free(module);
  return status;
}

/* Returns whether it went well. Without --verify-diagnostics, no error is expected. */
static bool process(options *o, chunk input, bytes *output) {
  expectations expected = o->verifies_diagnostics ? read_expectations(input) : (expectations){0};
  vir_context *context = tool_allocated(vir_context_create(match_diagnostic, &expected));
  vir_context_explain(context, o->explains);
  vir_status status = translate(context, o, input, output);
  vir_context_free(context);
  if (status == VIR_ERROR_USAGE)
    tool_check(status);
  return settle_expectations(&expected);
}

static bool is_separator(chunk line) {
  return line.size >= strlen(SEPARATOR) && memcmp(line.text, SEPARATOR, strlen(SEPARATOR)) == 0;
}

/* Takes the lines up to and with the next separator. */
static chunk take_part(chunk *rest) {
  chunk part = *rest;
  while (rest->size && !is_separator(take_line(rest))) {
  }
  part.size -= rest->size;
  return part;
}

static bool process_parts(options *o, chunk input, bytes *output) {
  bool is_well = process(o, take_part(&input), output);
  while (input.size) {
    bytes_append(SEPARATOR "\n", strlen(SEPARATOR "\n"), output);
    is_well &= process(o, take_part(&input), output);
  }
  return is_well;
}

int main(int argc, char **argv) {
  tool_start();
  options o = parse_options(argc, argv);
  bytes content = read_file(o.input, VIR_MAX_INPUT_SIZE);
  chunk input = {input_name(o.input), content.data, content.size, 1};
  bytes output = {0};
  bool is_well = o.splits_input ? process_parts(&o, input, &output) : process(&o, input, &output);
  if (is_well)
    write_file(o.output, output.data, output.size);
  if (is_well && (o.reflection || o.header))
    write_file(o.header ? o.header : o.reflection, o.companion.data, o.companion.size);
  free(o.companion.data);
  free(output.data);
  free(content.data);
  if (!is_well)
    return EXIT_REFUSED;
  tool_finish();
}
