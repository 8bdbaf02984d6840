#include "passes/pipeline.h"

/* The other passes build plain code, and leave it to these two. */
#define CLEAN_UP &vir_pass_simplify, &vir_pass_dce

/* How every target starts: no call, early return or quant type is left, nor a dot product that it lacks. */
#define LOWER_SOURCE                                                                                                   \
  &vir_pass_check_dot, &vir_pass_inline, &vir_pass_one_lane, &vir_pass_converge, &vir_pass_lower_quant,                \
      &vir_pass_lower_dot

static const vir_pass *const cpu_pipeline[] = {
    /* Down to ops and types that the CPU has, with no lane leaving early. */
    LOWER_SOURCE,
    &vir_pass_legalize_types,
    &vir_pass_lower_flush,
    CLEAN_UP,

    /* From a grid of lanes to a task that runs only the busy ones. */
    &vir_pass_trim_grid,
    CLEAN_UP,
    &vir_pass_transpose_shared,
    &vir_pass_split_barriers,
    CLEAN_UP,
    &vir_pass_hoist,
    &vir_pass_trim_lanes,
    CLEAN_UP,
    &vir_pass_peel_lanes,
    CLEAN_UP,

    /* One lane's code, as good as it gets. */
    &vir_pass_unroll,
    &vir_pass_privatize_atomics,
    &vir_pass_expand_math,
    &vir_pass_simplify,
    &vir_pass_form_dot,
    &vir_pass_lower_dot,
    &vir_pass_dce,
    &vir_pass_hoist,
    &vir_pass_prove_bounds,

    /* Many lanes at once. */
    &vir_pass_vectorize,
    CLEAN_UP,
    &vir_pass_lower_access,
    &vir_pass_legalize_types,
    CLEAN_UP,
    &vir_pass_hoist,
    CLEAN_UP,
    NULL,
};

/* The lanes stay lanes. */
static const vir_pass *const spirv_pipeline[] = {
    /* Down to the target's types, in as few workgroups as have work. */
    LOWER_SOURCE,
    &vir_pass_expand_math,
    &vir_pass_legalize_types,
    &vir_pass_lower_flush,
    CLEAN_UP,
    &vir_pass_trim_grid,
    &vir_pass_unroll,
    &vir_pass_simplify,
    &vir_pass_form_dot,

    /* What lanes do together, within the target's limits. */
    &vir_pass_clear_shared,
    &vir_pass_lower_subgroups,
    &vir_pass_fit_workgroup,
    &vir_pass_fuse_groups,

    /* A guard wherever SPIR-V leaves the result open. */
    &vir_pass_lower_ops,
    CLEAN_UP,
    &vir_pass_prove_bounds,
    &vir_pass_lower_access,
    &vir_pass_pin_floats,
    NULL,
};

const vir_pass *const *vir_pipeline_for(const vir_target *target) {
  return vir_target_is_cpu(target) ? cpu_pipeline : spirv_pipeline;
}
