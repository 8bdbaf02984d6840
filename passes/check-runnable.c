/* check-runnable: refuses what an emitter would refuse in the end, so that no pass has to make sense of it. */
#include "passes/pass.h"

static void run(vir_func *task, const vir_target *target) {
  if (!vir_target_is_cpu(target))
    vir_fail_task_on_gpu(task);
}

static void finish(vir_module *module) { vir_refuse_foreign(module); }

const vir_pass vir_pass_check_runnable = {
    .name = "check-runnable",
    .summary = "Refuses a foreign op, and a task unless the target is a CPU",
    .kinds = VIR_ON_TASKS,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
    .finish = finish,
};
