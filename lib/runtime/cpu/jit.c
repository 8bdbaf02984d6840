#include "runtime/cpu/jit.h"

#include "llvm/unit.h"

#include <llvm-c/LLJIT.h>
#include <string.h>

/* It lies in the module's arena. */
struct vir_jit {
  LLVMOrcLLJITRef linker;
  vir_map tasks; /* By the task's address. */
};

typedef struct compilation {
  vir_jit *jit;
  vir_module *module;
  vir_unit unit;
} compilation;

static void look_up(const compilation *c, const char *symbol, void *pointer) {
  LLVMOrcExecutorAddress address = 0;
  vir_check_llvm(c->module->context, LLVMOrcLLJITLookup(c->jit->linker, &address, symbol));
  memcpy(pointer, &address, sizeof address);
}

static void note_task(const compilation *c, const vir_func *task) {
  vir_compiled_task *compiled = VIR_NEW(&c->module->arena, vir_compiled_task, 1);
  const uint64_t *scratch_size = NULL;
  look_up(c, vir_task_symbol(task), (void *)&compiled->run);
  look_up(c, vir_scratch_symbol(task), (void *)&scratch_size);
  compiled->scratch_size = *scratch_size;
  uintptr_t key = (uintptr_t)task;
  *vir_map_slot(&c->module->arena, &c->jit->tasks, &key, sizeof key) = compiled;
}

static void compile(void *data) {
  compilation *c = data;
  vir_context *context = c->module->context;
  vir_unit_build(&c->unit);
  vir_check_llvm(context, LLVMOrcCreateLLJIT(&c->jit->linker, NULL));
  LLVMMemoryBufferRef object = c->unit.output;
  c->unit.output = NULL; /* The linker takes it. */
  vir_check_llvm(context,
                 LLVMOrcLLJITAddObjectFile(c->jit->linker, LLVMOrcLLJITGetMainJITDylib(c->jit->linker), object));
  VIR_EACH_FUNC(func, c->module)
    if (func->kind == VIR_TASK)
      note_task(c, func);
}

void vir_jit_compile(vir_jit **out, vir_module *module, const vir_target *target, const char *cache) {
  *out = VIR_NEW(&module->arena, vir_jit, 1);
  compilation c = {
      *out, module, {.source = module, .target = target, .format = VIR_LLVM_OBJECT, .runs_here = true, .cache = cache}};
  vir_status status = vir_try(module->context, compile, &c);
  vir_unit_close(&c.unit);
  vir_pass_on(module->context, status);
}

void vir_jit_free(vir_jit *jit) {
  if (jit->linker)
    LLVMConsumeError(LLVMOrcDisposeLLJIT(jit->linker));
}

const vir_compiled_task *vir_jit_find(const vir_jit *jit, const vir_func *task) {
  uintptr_t key = (uintptr_t)task;
  return vir_map_get(&jit->tasks, &key, sizeof key);
}
