/* check-runnable: refuses what an emitter would refuse in the end, so that no pass has to make sense of it. */
#include "passes/pass.h"

static void finish(vir_module *module) { vir_refuse_foreign(module); }

const vir_pass vir_pass_check_runnable = {
    .name = "check-runnable",
    .summary = "Refuses a foreign op",
    .finish = finish,
};
