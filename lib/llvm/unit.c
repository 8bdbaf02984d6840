/* Drives LLVM: the target machine, a few clean-up passes, and code generation. vir has done the optimizing. */
#include "llvm/unit.h"

#include "aot/header.h"
#include "llvm/cache.h"
#include "llvm/emitter.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Not instcombine: it gains nothing here, and it turns float comparisons into integer ones that miss the flush mode. */
static const char llvm_passes[] = "function(early-cse,simplifycfg)";

/* LLVM's optimizing code generator is not linear in a function's size. Past this, its plain one takes over. */
enum { MOST_OPTIMIZED_VALUES = 12000 };

/* Takes over a string from LLVM. It lasts until the next. */
static const char *hold(vir_unit *unit, char *message) {
  LLVMDisposeMessage(unit->message);
  return unit->message = message;
}

static _Noreturn void fail(vir_context *context, const char *message) {
  vir_fail(context, VIR_ERROR_TARGET, "LLVM failed: %s", message);
}

void vir_check_llvm(vir_context *context, LLVMErrorRef error) {
  if (!error)
    return;
  char *message = LLVMGetErrorMessage(error);
  char copy[512] = {0};
  strncpy(copy, message, sizeof copy - 1);
  LLVMDisposeErrorMessage(message);
  fail(context, copy);
}

static void register_targets(void) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

/* LLVM's features for the capabilities that a target's text can change. */
static const struct {
  vir_capabilities capability;
  vir_architecture architecture;
  const char *with, *without;
} switches[] = {
    {VIR_CAP_GATHER, VIR_X86_64, "+fast-gather,", "+prefer-no-gather,"},
    {VIR_CAP_SCATTER, VIR_X86_64, "", "+prefer-no-scatter,"},
    {VIR_CAP_PMADD, VIR_X86_64, "+ssse3,", ""},
    {VIR_CAP_AVX_VNNI, VIR_X86_64, "+avxvnni,", "-avxvnni,"},
    {VIR_CAP_AVX512_VNNI, VIR_X86_64, "+avx512vnni,+avx512vl,+avx512bw,", "-avx512vnni,"},
    {VIR_CAP_AVX512_BF16, VIR_X86_64, "+avx512bf16,+avx512vl,", "-avx512bf16,"},
    {VIR_CAP_DOTPROD, VIR_AARCH64, "+dotprod,", "-dotprod,"},
    {VIR_CAP_I8MM, VIR_AARCH64, "+i8mm,", "-i8mm,"},
};

const char *vir_unit_features(vir_unit *unit) {
  vir_arena *scratch = &unit->source->context->scratch;
  const vir_target *target = unit->target;
  const char *list = "";
  if (!target->model || unit->runs_here) {
    for (const char *at = hold(unit, LLVMGetHostCPUFeatures()); *at; at += *at == ',') {
      int length = (int)strcspn(at, ",");
      if (!target->model || *at == '-')
        list = vir_format(scratch, "%s%.*s,", list, length, at);
      at += length;
    }
  }
  for (size_t i = 0; i < VIR_COUNT(switches); i++)
    if (switches[i].architecture == target->architecture)
      list = vir_format(scratch, "%s%s", list,
                        vir_target_has(target, switches[i].capability) ? switches[i].with : switches[i].without);
  return vir_copy_bytes(scratch, list, strlen(list) - 1); /* Without the last comma. */
}

void vir_unit_open(vir_unit *unit, const char *triple) {
  unit->context = LLVMContextCreate();
  unit->module = LLVMModuleCreateWithNameInContext("vir", unit->context);
  unit->builder = LLVMCreateBuilderInContext(unit->context);
  LLVMSetTarget(unit->module, triple);
}

static void open_machine(vir_unit *unit) {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  pthread_once(&registered, register_targets);
  const char *triple =
      unit->target->architecture == VIR_X86_64 ? "x86_64-unknown-linux-gnu" : "aarch64-unknown-linux-gnu";
  LLVMTargetRef target = NULL;
  if (LLVMGetTargetFromTriple(triple, &target, &unit->message))
    fail(unit->source->context, unit->message);
  const char *list = vir_unit_features(unit);
  const char *model = unit->target->model ? unit->target->model : hold(unit, LLVMGetHostCPUName());
  LLVMCodeGenOptLevel level = unit->is_huge ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess;
  unit->machine = LLVMCreateTargetMachine(target, triple, model, list, level, LLVMRelocPIC, LLVMCodeModelSmall);

  vir_unit_open(unit, triple);
  LLVMContextSetDiscardValueNames(unit->context, unit->format != VIR_LLVM_IR);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(unit->machine);
  LLVMSetModuleDataLayout(unit->module, layout);
  LLVMDisposeTargetData(layout);
}

static void set_attribute(const vir_unit *unit, LLVMValueRef function, const char *key, const char *value) {
  LLVMAttributeRef attribute =
      LLVMCreateStringAttribute(unit->context, key, (unsigned)strlen(key), value, (unsigned)strlen(value));
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
}

/* The attributes make the printed IR compile as it does here. */
static vir_emitted_task emit_function(vir_unit *unit, const vir_func *task) {
  vir_emitted_task emitted = vir_emit_task(unit, task);
  LLVMValueRef function = emitted.function;
  set_attribute(unit, function, "target-cpu", hold(unit, LLVMGetTargetMachineCPU(unit->machine)));
  set_attribute(unit, function, "target-features", hold(unit, LLVMGetTargetMachineFeatureString(unit->machine)));
  if (task->float_mode & VIR_FLOAT_FLUSH)
    set_attribute(unit, function, "denormal-fp-math-f32", "preserve-sign,preserve-sign");
  return emitted;
}

static void export_constant(const vir_unit *unit, const char *symbol, LLVMValueRef value) {
  LLVMValueRef global = LLVMAddGlobal(unit->module, LLVMTypeOf(value), symbol);
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, true);
}

static void emit_tasks(vir_unit *unit) {
  VIR_EACH_FUNC(func, unit->source)
    if (func->kind == VIR_TASK)
      export_constant(unit, vir_scratch_symbol(func), emit_function(unit, func).scratch_size);
}

static void emit_table(vir_unit *unit) {
  vir_arena *scratch = &unit->source->context->scratch;
  VIR_LIST(LLVMValueRef) rows = {0};
  VIR_EACH_FUNC(func, unit->source) {
    if (!vir_is_compiled(func))
      continue;
    uint32_t *index = *vir_map_slot(scratch, &unit->indices, func->name, strlen(func->name)) =
        VIR_NEW(scratch, uint32_t, 1);
    *index = (uint32_t)rows.count;
    vir_emitted_task task = emit_function(unit, func);
    LLVMSetLinkage(task.function, LLVMInternalLinkage);
    VIR_PUSH(scratch, rows,
             LLVMConstStructInContext(unit->context, VIR_LLVM_ARGS(task.function, task.scratch_size), false));
  }
  export_constant(unit, unit->table, LLVMConstArray2(LLVMTypeOf(rows.items[0]), rows.items, rows.count));
}

static void need_tasks(const vir_module *module) {
  VIR_EACH_FUNC(func, module) {
    if (func->kind == VIR_KERNEL || func->kind == VIR_MODEL)
      vir_fail_at(&module->source, func->loc, VIR_ERROR_TARGET,
                  "%s '%s' is not a task yet\nnote: run '%s' first, or the whole 'pipeline'",
                  vir_func_kind_name(func->kind), func->name,
                  func->kind == VIR_KERNEL ? "split-barriers" : "lower-events");
  }
}

void vir_unit_verify(vir_unit *unit) {
  hold(unit, NULL);
  if (LLVMVerifyModule(unit->module, LLVMReturnStatusAction, &unit->message))
    fail(unit->source->context, unit->message);
}

static void run_passes(vir_unit *unit) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(unit->module, llvm_passes, unit->machine, options);
  LLVMDisposePassBuilderOptions(options);
  vir_check_llvm(unit->source->context, error);
}

static void generate(vir_unit *unit) {
  if (unit->format == VIR_LLVM_IR) {
    const char *text = hold(unit, LLVMPrintModuleToString(unit->module));
    unit->output = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "");
    return;
  }
  hold(unit, NULL);
  LLVMCodeGenFileType kind = unit->format == VIR_LLVM_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
  if (LLVMTargetMachineEmitToMemoryBuffer(unit->machine, unit->module, kind, &unit->message, &unit->output))
    fail(unit->source->context, unit->message);
}

static void compile(vir_unit *unit) {
  vir_unit_verify(unit);
  if (!unit->is_huge)
    run_passes(unit);
  generate(unit);
}

/* The bitcode holds all that vir's passes and emitters did, the CPU with its features, and the version of LLVM. */
static vir_cache_key key_of(const vir_unit *unit) {
  struct {
    char version[32], passes[sizeof llvm_passes];
    uint8_t bitcode[VIR_BLAKE3_SIZE];
    bool is_huge;
  } parts = {VIR_VERSION, .is_huge = unit->is_huge};
  memcpy(parts.passes, llvm_passes, sizeof llvm_passes);
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(unit->module);
  vir_blake3(parts.bitcode, (const uint8_t *)LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
  LLVMDisposeMemoryBuffer(bitcode);
  vir_cache_key key;
  vir_blake3(key.digest, (const uint8_t *)&parts, sizeof parts);
  return key;
}

static void compile_unless_cached(vir_unit *unit) {
  vir_context *context = unit->source->context;
  vir_cache_key key = key_of(unit);
  size_t size = 0;
  const char *code = vir_cache_load(&size, context, unit->cache, &key);
  if (code) {
    unit->output = LLVMCreateMemoryBufferWithMemoryRangeCopy(code, size, "");
    return;
  }
  compile(unit);
  int error =
      vir_cache_store(context, unit->cache, &key, LLVMGetBufferStart(unit->output), LLVMGetBufferSize(unit->output));
  if (error)
    vir_remark_at(&unit->source->source, 0, "the code cannot be kept in '%s': %s", unit->cache, strerror(error));
}

void vir_unit_build(vir_unit *unit) {
  vir_need_cpu_target(unit->source->context, unit->target);
  vir_refuse_foreign(unit->source);
  need_tasks(unit->source);
  if ((unsigned)unit->format > VIR_LLVM_OBJECT)
    vir_fail(unit->source->context, VIR_ERROR_USAGE, "%d is not a vir_llvm_format", (int)unit->format);
  VIR_EACH_FUNC(func, unit->source)
    if (unit->table ? vir_is_compiled(func) : func->kind == VIR_TASK)
      unit->is_huge |= func->body->value_count > MOST_OPTIMIZED_VALUES;
  open_machine(unit);
  (unit->table ? emit_table : emit_tasks)(unit);
  (unit->cache ? compile_unless_cached : compile)(unit);
}

void vir_unit_close(vir_unit *unit) {
  vir_spirv_free(unit->spirv);
  LLVMDisposeMessage(unit->message);
  LLVMDisposeMemoryBuffer(unit->output);
  LLVMDisposeBuilder(unit->builder);
  LLVMDisposeModule(unit->module);
  LLVMContextDispose(unit->context);
  LLVMDisposeTargetMachine(unit->machine);
}

static void build(void *data) {
  vir_unit *unit = data;
  if (!vir_target_is_opencl(unit->target) || unit->format != VIR_LLVM_IR) {
    vir_unit_build(unit);
    return;
  }
  vir_unit_add_kernels(unit);
  generate(unit);
}

vir_status vir_emit_llvm(const vir_module *module, const vir_target *target, vir_llvm_format format, vir_writer write,
                         void *data) {
  VIR_NEED(NULL, module);
  VIR_NEED_OWN_CONTEXT(module->context);
  VIR_NEED(module->context, write);
  vir_target host = vir_host_target();
  vir_unit unit = {.source = module, .target = target ? target : &host, .format = format};
  vir_status status = vir_try(module->context, build, &unit);
  if (status == VIR_OK)
    write(LLVMGetBufferStart(unit.output), LLVMGetBufferSize(unit.output), data);
  vir_unit_close(&unit);
  return status;
}
