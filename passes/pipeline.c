#include "passes/pipeline.h"

const vir_pass *const vir_cpu_pipeline[] = {
    &vir_pass_inline,
    NULL,
};
