/* lower-access: makes each memory access one that the target can do as it stands.
 *
 * - An access that is not `inbounds` gets its test, as a branch or in its mask. A matrix is moved to where it fits.
 * - Where masked stores are slow, a full mask takes a branch to a plain store.
 * - In a task, which is one thread, an atomic on shared memory is a load and a store. */
#include "ir/coop.h"
#include "passes/legalize-types/narrow.h"
#include "passes/pass.h"

enum { MASK = 2 }; /* Its place among the operands of a vector access. */

static bool is_vector_access(const vir_value *inst) { return !vir_op_is(inst->op, VIR_IN_KERNEL); }

static vir_values values_of(vir_builder *b, vir_value *value) {
  return value->type == &vir_void ? VIR_NO_VALUES : vir_prepend(b, value, VIR_NO_VALUES);
}

/* Ends an `if` whose arms each hold one access, with `last` the second. */
static vir_value *end_access(vir_builder *b, vir_value *last) {
  vir_values results = vir_end(b, values_of(b, last));
  return results.count ? results.items[0] : last;
}

/* `inst` marked as in bounds, and with another mask unless that is NULL. */
static vir_value proven(vir_builder *b, const vir_value *inst, vir_value *mask) {
  vir_value copy = *inst;
  copy.inbounds = true;
  copy.args = vir_prepend(b, vir_arg(inst, 0), vir_values_after(inst->args, 1));
  if (mask)
    copy.args.items[MASK] = mask;
  return copy;
}

static vir_value *guard_scalar(vir_builder *b, const vir_value *inst) {
  vir_begin_if(b, vir_lt(b, vir_arg(inst, 1), vir_len(b, vir_arg(inst, 0))));
  vir_value *access = vir_emit(b, proven(b, inst, NULL));
  if (inst->type == &vir_void) {
    vir_end(b, VIR_NO_VALUES);
    return access;
  }
  /* A type that can only be loaded and stored cannot be yielded. */
  const vir_type *lane = vir_lane_type(inst->type);
  access = vir_convert(b, access, vir_lacks_short_int(b->data, lane) ? &vir_u32 : lane);
  vir_else(b, VIR_VALUES(access));
  return vir_convert(b, end_access(b, vir_const(b, access->type, 0)), lane);
}

static vir_value *guard_matrix(vir_builder *b, const vir_value *inst) {
  vir_coop_place place = vir_coop_place_of(inst);
  vir_value *aligned = vir_build_imm(b, VIR_OP_AND, vir_arg(inst, VIR_COOP_INDEX), -place.alignment);
  vir_value access = proven(b, inst, NULL);
  access.args.items[VIR_COOP_INDEX] = vir_build_imm(b, VIR_OP_MIN, aligned, place.last);
  return vir_emit(b, access);
}

/* The access's mask, less the lanes that are out of bounds. */
static vir_value *bounded_mask(vir_builder *b, const vir_value *inst) {
  vir_value *mask = vir_arg(inst, MASK);
  vir_value *indices = vir_arg(inst, 1);
  if (indices->type->lanes == 1) {
    indices = vir_splat(b, indices, mask->type->lanes);
    indices = vir_add(b, indices, vir_iota(b, indices->type));
  }
  return vir_and(b, mask, vir_lt(b, indices, vir_splat(b, vir_len(b, vir_arg(inst, 0)), mask->type->lanes)));
}

static vir_value *guard_vector(vir_builder *b, const vir_value *inst) {
  vir_value *mask = vir_arg(inst, MASK);
  if (inst->op == VIR_OP_GATHER_QUAD) {
    vir_value *indices = vir_build_imm(b, VIR_OP_ADD, vir_arg(inst, 1), vir_arg(inst, 3)->imm);
    return vir_build(b, VIR_OP_GATHER, VIR_VALUES(vir_arg(inst, 0), indices, mask));
  }
  if (vir_arg(inst, 1)->type->lanes > 1 || !vir_is_const_of(mask, true))
    return vir_emit(b, proven(b, inst, bounded_mask(b, inst)));
  /* All gangs but one or two are wholly inside, which one scalar test shows. */
  vir_value *room = vir_build_imm(b, VIR_OP_SUB_SAT, vir_len(b, vir_arg(inst, 0)), mask->type->lanes - 1);
  vir_begin_if(b, vir_lt(b, vir_arg(inst, 1), room));
  vir_else(b, values_of(b, vir_emit(b, proven(b, inst, NULL))));
  vir_value partial = proven(b, inst, bounded_mask(b, inst));
  return end_access(b, vir_append(b, &partial));
}

static vir_value *branch_on_full_mask(vir_builder *b, const vir_value *store) {
  vir_value *mask = vir_arg(store, MASK);
  vir_begin_if(b, vir_reduce(b, VIR_OP_AND, mask));
  vir_emit(b, proven(b, store, vir_const(b, mask->type, true)));
  vir_else(b, VIR_NO_VALUES);
  return end_access(b, vir_append(b, store));
}

static vir_value *plain_atomic(vir_builder *b, const vir_value *inst) {
  vir_value *buffer = vir_arg(inst, 0);
  vir_value *index = vir_arg(inst, 1);
  vir_value *value = vir_arg(inst, 2);
  vir_value *old = vir_emit(b, (vir_value){.op = VIR_OP_LOAD, .args = VIR_VALUES(buffer, index), .inbounds = true});
  if (inst->op == VIR_OP_ATOMIC)
    value = vir_build(b, inst->combine, VIR_VALUES(old, value));
  else if (inst->op == VIR_OP_ATOMIC_CAS)
    value = vir_select(b, vir_eq(b, old, value), vir_arg(inst, 3), old);
  vir_emit(b, (vir_value){.op = VIR_OP_STORE, .args = VIR_VALUES(buffer, index, value), .inbounds = true});
  return old;
}

static vir_value *lower(vir_builder *b, const vir_value *inst) {
  if (inst->op == VIR_OP_PREFETCH && b->func->kind != VIR_TASK) /* A GPU hides the wait by other lanes. */
    return vir_const_bool(b, false);
  if (!vir_op_is(inst->op, VIR_ACCESS))
    return NULL;
  if (!inst->inbounds && vir_is_coop_op(inst))
    return guard_matrix(b, inst);
  if (!inst->inbounds)
    return is_vector_access(inst) ? guard_vector(b, inst) : guard_scalar(b, inst);
  if (b->func->kind != VIR_TASK)
    return NULL;
  if (vir_is_atomic(inst) && vir_buffer_root(vir_arg(inst, 0))->op == VIR_OP_SHARED)
    return plain_atomic(b, inst);
  if (inst->op == VIR_OP_VSTORE && !vir_is_const(vir_arg(inst, MASK)) && !vir_target_has(b->data, VIR_CAP_MASKED_STORE))
    return branch_on_full_mask(b, inst);
  return NULL;
}

static void refuse_lanes(const vir_value *inst, void *data) {
  if (inst->op == VIR_OP_LANES)
    vir_fail_missing_pass(data, inst, "vectorize");
}

static bool needs_work(const vir_value *inst) {
  return (vir_op_is(inst->op, VIR_ACCESS) && !inst->inbounds) || inst->op == VIR_OP_PREFETCH;
}

static void run(vir_func *func, const vir_target *target) {
  vir_walk(func->body->region, refuse_lanes, func);
  if (func->kind == VIR_TASK || vir_holds(func->body->region, needs_work))
    vir_lower(func, lower, (void *)target);
}

const vir_pass vir_pass_lower_access = {
    .name = "lower-access",
    .summary = "Adds the bounds checks that remain, and fits a task's masked stores and atomics to the CPU",
    .kinds = VIR_ON_KERNELS | VIR_ON_TASKS,
    .run = run,
};
