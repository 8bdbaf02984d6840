/* The verifier. It is in every build, because input is untrusted. It holds that:
 *
 * - Functions have distinct names, and so have the parameters of each.
 * - Workgroups, declared buffers and shared memory are within their limits, and a range lies in its buffer.
 * - Each op obeys its type rule, and stands in a kind of function that allows it.
 * - An operand is a constant, or is defined earlier in the op's region or in one around it.
 * - `return` is only in kernels, and `shared` only at a kernel's top level or outside `lanes` in a task.
 * - `padded` is not in a func, and goes only to accesses and `len`.
 * - In a task, `lanes` do not nest and hold no vectors, and subgroup ops are inside them.
 * - A matmul is at the top level of a kernel that leaves its workgroups to the compiler.
 * - A model only reads: it has no id of a grid, no shared memory and no buffer but `in`.
 * - A launch does not pass a buffer twice if the kernel may write it.
 */
#include "ir/verify.h"

#include "ir/matmul.h"
#include "ir/shape.h"
#include "ir/typing.h"

#include <inttypes.h>
#include <string.h>

typedef struct verifier {
  const vir_func *func;
  const vir_value **visible; /* By id. */
  bool in_lanes;
  uint64_t shared_size;
} verifier;

static void set_visible(verifier *v, vir_values values, bool visible) {
  for (uint32_t i = 0; i < values.count; i++)
    v->visible[values.items[i]->id] = visible ? values.items[i] : NULL;
}

static void verify_operands(const verifier *v, const vir_value *inst) {
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_value *arg = vir_arg(inst, i);
    if (!vir_is_const(arg) && (arg->id >= v->func->body->value_count || v->visible[arg->id] != arg))
      VIR_REFUSE(v->func, inst, "operand %u of '%s' is not defined where it is used", i + 1, vir_ops[inst->op].name);
    if (arg->op == VIR_OP_PADDED && !vir_op_is(inst->op, VIR_ACCESS) && inst->op != VIR_OP_LEN &&
        inst->op != VIR_OP_PREFETCH)
      VIR_REFUSE(v->func, inst, "'%s' cannot take a padded buffer\nnote: give it the buffer itself",
                 vir_ops[inst->op].name);
    if (v->in_lanes && (arg->type->lanes > 1 || inst->type->lanes > 1))
      VIR_REFUSE(v->func, inst, "'%s' works on vectors, which cannot be inside 'lanes'", vir_ops[inst->op].name);
  }
}

static bool suits_model(const vir_value *inst) {
  return !vir_op_is(inst->op, VIR_WRITES | VIR_SYNCS | VIR_SUBGROUP) && vir_ops[inst->op].rule != VIR_RULE_INDEX &&
         inst->op != VIR_OP_SHARED && inst->op != VIR_OP_PADDED && inst->op != VIR_OP_RETURN;
}

static bool may_stand_in(vir_func_kind kind, const vir_value *inst) {
  static const unsigned flag_of[] = {[VIR_FUNC] = VIR_IN_KERNEL,
                                     [VIR_KERNEL] = VIR_IN_KERNEL,
                                     [VIR_TASK] = VIR_IN_TASK,
                                     [VIR_PROGRAM] = VIR_IN_PROGRAM,
                                     [VIR_MODEL] = VIR_IN_KERNEL | VIR_IN_MODEL};
  if (kind == VIR_MODEL && !suits_model(inst))
    return false;
  return vir_op_is(inst->op, flag_of[kind]) ||
         !vir_op_is(inst->op, VIR_IN_KERNEL | VIR_IN_TASK | VIR_IN_PROGRAM | VIR_IN_MODEL);
}

static const char *misplaced(const verifier *v, const vir_value *inst) {
  vir_func_kind kind = v->func->kind;
  bool needs_entry = inst->op == VIR_OP_SHARED || inst->op == VIR_OP_PADDED;
  if (!may_stand_in(kind, inst) || (kind == VIR_TASK && inst->op == VIR_OP_CALL) || (kind == VIR_FUNC && needs_entry))
    return vir_format(&v->func->module->context->scratch, "in a %s", vir_func_kind_name(kind));
  if (kind == VIR_FUNC && inst->op == VIR_OP_RETURN)
    return "before the end of a func";
  if (kind == VIR_KERNEL && inst->op == VIR_OP_SHARED && inst->parent->owner)
    return "inside a region";
  if (v->in_lanes && (inst->op == VIR_OP_SHARED || inst->op == VIR_OP_LANES || inst->type->lanes > 1))
    return "inside 'lanes'";
  if (kind == VIR_TASK && !v->in_lanes && vir_op_is(inst->op, VIR_SUBGROUP))
    return "outside 'lanes' in a task";
  return NULL;
}

static void verify_shared(verifier *v, const vir_value *inst) {
  /* A task also keeps there the values that live across barriers. */
  uint64_t limit = v->func->kind == VIR_TASK ? VIR_MAX_BUFFER_SIZE : VIR_MAX_SHARED_SIZE;
  uint64_t size = vir_size_of(inst->type->element, (uint32_t)vir_arg(inst, 0)->imm);
  if (size > limit - v->shared_size)
    VIR_REFUSE(v->func, inst, "%" PRIu64 " more bytes of shared memory after %" PRIu64 " pass the limit of %" PRIu64,
               size, v->shared_size, limit);
  v->shared_size += size;
}

static void verify_launch(const verifier *v, const vir_value *launch) {
  vir_map passed = {0};
  for (uint32_t i = 0; i < launch->callee->params.count; i++) {
    vir_param *param = &launch->callee->params.items[i];
    if (param->info.role == VIR_ROLE_SCALAR)
      continue;
    const vir_value *root = vir_buffer_root(vir_arg(launch, i));
    void **slot = vir_map_slot(&v->func->module->context->scratch, &passed, &root->id, sizeof root->id);
    const vir_param *other = *slot;
    if (other && (other->info.role != VIR_ROLE_IN || param->info.role != VIR_ROLE_IN))
      VIR_REFUSE(v->func, launch, "one buffer is passed as both '%s' and '%s', and one of them is written",
                 other->info.name, param->info.name);
    *slot = param;
  }
}

static void verify_inst(verifier *v, const vir_value *inst) {
  verify_operands(v, inst);
  const vir_type *type = vir_infer_type(v->func, inst);
  if (type != inst->type)
    VIR_REFUSE(v->func, inst, "'%s' gives %s, but is marked %s", vir_ops[inst->op].name, type->name, inst->type->name);
  const char *place = misplaced(v, inst);
  if (place)
    VIR_REFUSE(v->func, inst, "'%s' cannot stand %s", vir_ops[inst->op].name, place);
  if (inst->op == VIR_OP_SHARED)
    verify_shared(v, inst);
  if (inst->op == VIR_OP_MATMUL)
    vir_verify_matmul(v->func, inst);
  if (inst->op == VIR_OP_LAUNCH)
    verify_launch(v, inst);
}

static void verify_region(verifier *v, const vir_region *region) {
  bool was_in_lanes = v->in_lanes;
  v->in_lanes |= region->owner && region->owner->op == VIR_OP_LANES;
  set_visible(v, region->params, true);
  for (const vir_value *inst = region->first; inst; inst = inst->next) {
    verify_inst(v, inst);
    VIR_EACH_REGION(inner, inst)
      verify_region(v, inner);
    v->visible[inst->id] = inst;
    set_visible(v, inst->results, true);
  }
  for (const vir_value *inst = region->first; inst; inst = inst->next) {
    v->visible[inst->id] = NULL;
    set_visible(v, inst->results, false);
  }
  set_visible(v, region->params, false);
  v->in_lanes = was_in_lanes;
}

static void verify_param(const vir_func *func, const vir_param *param) {
  const vir_param_info *info = &param->info;
  if (info->role == VIR_ROLE_SCALAR) {
    bool is_plain = info->type->lanes == 1 && (vir_is_bool(info->type) || vir_is_arithmetic(info->type));
    if (func->kind == VIR_FUNC ? !vir_is_value(info->type) || info->type == &vir_unknown : !is_plain)
      VIR_REFUSE(func, param, "parameter '%s' of a %s cannot be %s", info->name, vir_func_kind_name(func->kind),
                 info->type->name);
    return;
  }
  if (func->kind == VIR_MODEL && info->role != VIR_ROLE_IN)
    VIR_REFUSE(func, param, "buffer '%s' of a model must be 'in'", info->name);
  if (vir_is_quant(info->type))
    VIR_REFUSE(func, param,
               "buffer '%s' holds %s, which has no word to lie in\nnote: put it in a bit struct, such as bits32(%s), "
               "or in a quant array",
               info->name, info->type->name, info->type->name);
  if (!vir_is_storable(info->type))
    VIR_REFUSE(func, param, "buffer '%s' cannot hold %s", info->name, info->type->name);
  if (func->kind == VIR_FUNC && info->count)
    VIR_REFUSE(func, param, "buffer '%s' of a func takes its length from the caller\nnote: write %s[]", info->name,
               info->type->name);
  uint64_t size = vir_size_of(info->type, info->count);
  if (size > VIR_MAX_BUFFER_SIZE)
    VIR_REFUSE(func, param, "buffer '%s' has %" PRIu64 " bytes; the limit is %zu", info->name, size,
               VIR_MAX_BUFFER_SIZE);
  if (info->has_range && (info->range_begin > info->range_end || info->range_end > size))
    VIR_REFUSE(func, param, "bytes %" PRIu64 " to %" PRIu64 " are not a range in the %" PRIu64 " of buffer '%s'",
               info->range_begin, info->range_end, size, info->name);
}

static bool is_new_name(vir_context *context, vir_map *names, const char *name) {
  size_t before = names->count;
  vir_map_slot(&context->scratch, names, name, strlen(name));
  return names->count != before;
}

static void verify_model(const vir_func *func) {
  bool has_attributes = func->info.columns || func->info.parameters || func->info.tabulates ||
                        func->info.weight != VIR_NO_WEIGHT || func->info.precision != &vir_f64;
  if (func->kind != VIR_MODEL && has_attributes)
    VIR_REFUSE(func, func, "'%s' is a %s, but has the attributes of a model", func->name,
               vir_func_kind_name(func->kind));
  if (VIR_MAX(func->info.columns, func->info.parameters) > VIR_MAX_MODEL_INPUTS)
    VIR_REFUSE(func, func, "'%s' has %u columns and %u parameters; the limit for each is %d", func->name,
               func->info.columns, func->info.parameters, VIR_MAX_MODEL_INPUTS);
  if (func->info.weight != VIR_NO_WEIGHT && func->info.weight >= func->info.columns)
    VIR_REFUSE(func, func, "the weight of '%s' is in column %u, but it has %u columns\nnote: they count from 0",
               func->name, func->info.weight, func->info.columns);
}

static void verify_workgroup(const vir_func *func, const uint32_t size[3]) {
  uint64_t lanes = 1;
  for (int axis = 0; axis < 3; axis++)
    lanes = VIR_MIN(lanes * size[axis], UINT32_MAX);
  if (lanes == 0 || lanes > VIR_MAX_WORKGROUP)
    VIR_REFUSE(func, func, "the workgroup of '%s' is %u x %u x %u; it must have 1 to %d lanes", func->name, size[0],
               size[1], size[2], VIR_MAX_WORKGROUP);
}

static void verify_signature(const vir_func *func) {
  verify_model(func);
  verify_workgroup(func, func->workgroup);
  if (func->nominal[0] || func->nominal[1] || func->nominal[2])
    verify_workgroup(func, func->nominal);
  if (func->fused == 0)
    VIR_REFUSE(func, func, "a workgroup of '%s' stands for 0 of the grid; 'fused' must be at least 1", func->name);
  if (func->gang > VIR_WIDEST_GANG || (func->gang & (func->gang - 1)))
    VIR_REFUSE(func, func, "the gang of '%s' is %u; it must be a power of two up to %d", func->name, func->gang,
               VIR_WIDEST_GANG);
  if (func->grain == 0 || func->grain > VIR_MAX_WORKGROUP)
    VIR_REFUSE(func, func, "the grain of '%s' is %u; it must be 1 to %d", func->name, func->grain, VIR_MAX_WORKGROUP);
  vir_map names = {0};
  for (size_t i = 0; i < func->params.count; i++) {
    const vir_param *param = &func->params.items[i];
    if (!is_new_name(func->module->context, &names, param->info.name))
      VIR_REFUSE(func, param, "two parameters are called '%s'", param->info.name);
    verify_param(func, param);
  }
}

static void verify_func(const vir_func *func) {
  vir_arena *scratch = &func->module->context->scratch;
  vir_arena mark = *scratch;
  verify_signature(func);
  verifier v = {.func = func, .visible = VIR_SIDE_ARRAY(func->body, const vir_value *)};
  verify_region(&v, func->body->region);
  func->body->is_verified = true;
  vir_arena_rewind(scratch, mark);
}

void vir_verify_if_changed(const vir_func *func) {
  if (!func->body->is_verified)
    verify_func(func);
}

void vir_verify_changes(const vir_module *module) {
  VIR_EACH_FUNC(func, module)
    vir_verify_if_changed(func);
}

void vir_verify(const vir_module *module) {
  vir_map names = {0};
  VIR_EACH_FUNC(func, module) {
    if (!is_new_name(module->context, &names, func->name))
      VIR_REFUSE(func, func, "two functions are called '%s'", func->name);
    if (!func->body)
      VIR_REFUSE(func, func, "'%s' has no body", func->name);
    verify_func(func);
  }
}

static void verify(void *data) { vir_verify(*(const vir_module **)data); }

vir_status vir_module_verify(const vir_module *module) {
  VIR_NEED(NULL, module);
  return vir_try(module->context, verify, (void *)&module);
}
