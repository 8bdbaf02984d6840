/* The errors that several back ends and passes report, so that all use the same words. */
#include "ir/ir.h"

#include <string.h>

void vir_fail_missing_pass(const vir_func *func, const vir_value *inst, const char *pass) {
  vir_fail_at(&func->module->source, inst->loc, VIR_ERROR_TARGET,
              "this '%s' has not been lowered yet\nnote: run '%s' first, or the whole 'pipeline'",
              vir_ops[inst->op].name, pass);
}

void vir_fail_task_on_gpu(const vir_func *task) {
  vir_fail_at(&task->module->source, task->loc, VIR_ERROR_TARGET,
              "'%s' is a task, which only a CPU runs\nnote: emit SPIR-V from the kernel that it was made of",
              task->name);
}

static void refuse_foreign(const vir_value *inst, void *data) {
  const vir_func *func = data;
  if (inst->op == VIR_OP_FOREIGN)
    VIR_REFUSE(func, inst, "'%s' cannot be run, because vir gives no meaning to this: %s", func->name, inst->text);
}

void vir_refuse_foreign(const vir_module *module) {
  VIR_EACH_FUNC(func, module)
    vir_walk(func->body->region, refuse_foreign, func);
}

vir_trap_words vir_words_of_trap(vir_arena *arena, const vir_func *func, const vir_value *trap) {
  const char *gap = strstr(trap->text, "{}");
  if (gap)
    return (vir_trap_words){vir_format(arena, "trap in '%s': %.*s", func->name, (int)(gap - trap->text), trap->text),
                            gap + 2};
  return (vir_trap_words){vir_format(arena, "trap in '%s' with value ", func->name),
                          vir_format(arena, ": %s", trap->text)};
}

void vir_fail_trap(const vir_source *source, const vir_func *func, const vir_value *trap, uint32_t value) {
  vir_trap_words words = vir_words_of_trap(&source->context->scratch, func, trap);
  vir_fail_at(source, trap->loc, VIR_ERROR_TRAP, "%s%u%s", words.before, value, words.after);
}

typedef struct trap_search {
  const vir_source *source;
  const vir_func *func;
  uint32_t number, value;
} trap_search;

static void count_down_traps(const vir_value *inst, void *data) {
  trap_search *search = data;
  if (vir_ops[inst->op].rule == VIR_RULE_TRAP && --search->number == 0)
    vir_fail_trap(search->source, search->func, inst, search->value);
}

void vir_fail_numbered_trap(const vir_source *source, const vir_func *first, uint32_t number, uint32_t value) {
  for (trap_search search = {source, first, number, value}; search.func; search.func = search.func->next)
    if (search.func->kind != VIR_PROGRAM)
      vir_walk(search.func->body->region, count_down_traps, &search);
  vir_fail(source->context, VIR_ERROR_TARGET, "the device reports trap %u, which the code does not have", number);
}
