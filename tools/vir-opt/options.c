#include "vir-opt/options.h"

#include "vir/pass.h"

#include <stdio.h>
#include <string.h>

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

static const char *const form_names[] = {"vir", "wire", "llvm", "asm", "obj", "spirv", "spirv-text"};

static _Noreturn void list_passes(void) {
  for (size_t i = 0; vir_pass_get_name(i); i++)
    printf("%-20s %s\n", vir_pass_get_name(i), vir_pass_get_summary(i));
  printf("%-20s %s\n", "pipeline", "Runs all that the target's emitter needs.");
  tool_finish();
}

static void check_together(const options *o) {
  bool is_binary = o->form == FORM_OBJ || o->form == FORM_SPIRV || (o->form == FORM_WIRE && !o->verifies_diagnostics);
  if (o->splits_input && is_binary)
    tool_fail(EXIT_USAGE, "--split-input-file cannot join wire files, object files or SPIR-V modules");
  if (o->reflection && !is_spirv(o->form))
    tool_fail(EXIT_USAGE, "--reflection needs --emit=spirv");
  if (o->header && (!is_from_llvm(o->form) || o->splits_input))
    tool_fail(EXIT_USAGE, "--header needs --emit=obj, asm or llvm, and one module");
  if (o->entry && o->form != FORM_WIRE)
    tool_fail(EXIT_USAGE, "--program needs --emit=wire");
  if (o->prefix && !o->header)
    tool_fail(EXIT_USAGE, "--prefix needs --header");
  if (companion_file(o) && strcmp(companion_file(o), o->output) == 0)
    tool_fail(EXIT_USAGE, "the %s and the code would both go to '%s'; name another file with -o",
              o->header ? "header" : "reflection", o->output);
}

options parse_options(int argc, char **argv) {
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
    o.target = is_spirv(o.form) ? "vulkan1.1" : "cpu";
  check_together(&o);
  return o;
}
