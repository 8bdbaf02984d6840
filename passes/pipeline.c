#include "passes/pipeline.h"

/* The other passes build plain code, and leave it to these two. */
#define CLEAN_UP &vir_pass_simplify, &vir_pass_dce

/* From models to kernels and programs. */
#define LOWER_MODELS                                                                                                   \
  &vir_pass_flatten_models, &vir_pass_hoist_invariants, &vir_pass_differentiate, &vir_pass_lower_events

/* How every target starts: no call or shape is left. */
#define LOWER_CALLS_AND_SHAPES                                                                                         \
  &vir_pass_infer_shapes, &vir_pass_check_dot, &vir_pass_inline, &vir_pass_check_runnable, LOWER_MODELS,               \
      &vir_pass_lower_matmul, &vir_pass_one_lane, &vir_pass_lower_shapes

/* Nor, after this, an early return, a quant type, or a dot product that the target lacks. */
#define LOWER_SOURCE &vir_pass_check_coop, &vir_pass_converge, &vir_pass_lower_quant, &vir_pass_lower_dot

static const vir_pass *const cpu_pipeline[] = {
    /* Down to ops and types that the CPU has, with no lane leaving early. */
    LOWER_CALLS_AND_SHAPES,
    LOWER_SOURCE,
    &vir_pass_legalize_types,
    &vir_pass_lower_flush,
    CLEAN_UP,

    /* From a grid of lanes to a task that runs only the busy ones. */
    &vir_pass_trim_grid,
    &vir_pass_serialize_subgroups,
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
    &vir_pass_extend_signs,
    &vir_pass_dce,
    &vir_pass_hoist,

    /* The lanes and the loops in the order that suits vectors and caches. */
    &vir_pass_vectorize_turns,
    &vir_pass_split_rows,
    CLEAN_UP,
    &vir_pass_hoist,
    &vir_pass_stream_lanes,
    &vir_pass_preload_rows,
    CLEAN_UP,
    &vir_pass_hoist,

    /* Many lanes at once. */
    &vir_pass_prove_bounds,
    &vir_pass_vectorize,
    CLEAN_UP,
    &vir_pass_lower_access,
    &vir_pass_legalize_types,
    CLEAN_UP,
    &vir_pass_hoist,
    CLEAN_UP,
    &vir_pass_pin_flush,
    NULL,
};

/* On a GPU the lanes stay lanes. A driver optimizes further, so one round of cleaning up is enough. */
static const vir_pass *const gpu_pipeline[] = {
    /* Down to the target's types. */
    LOWER_CALLS_AND_SHAPES,
    &vir_pass_nest_guards,
    LOWER_SOURCE,
    &vir_pass_refine_division,
    &vir_pass_expand_math,
    &vir_pass_legalize_types,
    &vir_pass_lower_flush,
    &vir_pass_expose_patterns,
    &vir_pass_form_dot,

    /* What the lanes do together is fitted to the target's limits. */
    &vir_pass_clear_shared,
    &vir_pass_lower_subgroups,
    &vir_pass_fit_workgroup,
    &vir_pass_fuse_groups,

    /* A guard wherever SPIR-V leaves a result open. */
    &vir_pass_lower_ops,
    CLEAN_UP,
    &vir_pass_trim_grid,
    &vir_pass_prove_bounds,
    &vir_pass_lower_access,

    /* Around the faults of drivers. */
    &vir_pass_pin_flush,
    &vir_pass_pin_floats,
    &vir_pass_pin_products,
    &vir_pass_widen_carries,
    NULL,
};

const vir_pass *const *vir_pipeline_for(const vir_target *target) {
  return vir_target_is_cpu(target) ? cpu_pipeline : gpu_pipeline;
}
