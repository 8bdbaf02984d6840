/* What a kernel is told from outside: the fields of its argument block, and the built-in ids.
 *
 * Each gets an id when it is first asked for. The block is laid out and loaded at the end, once it is known what it
 * holds, and so whether it fits the push constants. */
#include "spirv/emitter.h"

enum { AXES = 3, MOST_MEMBERS = 16383 };

static const struct {
  SpvBuiltIn built_in;
  const char *name;
} inputs[] = {
    {SpvBuiltInGlobalInvocationId, "global_invocation_id"},
    {SpvBuiltInLocalInvocationId, "local_invocation_id"},
    {SpvBuiltInWorkgroupId, "workgroup_id"},
    {SpvBuiltInNumWorkgroups, "workgroup_count"},
};

/* The ids of the loaded values, or 0. */
typedef struct spv_arguments {
  spv_id *params; /* A scalar's value, or a buffer's size. */
  spv_id grid_size[AXES], first_group[AXES];
  spv_id inputs[VIR_COUNT(inputs)];
  VIR_LIST(vir_spirv_field) fields;
} spv_arguments;

void vir_spv_begin_arguments(spv_emitter *e) {
  e->arguments = VIR_NEW(spv_scratch(e), spv_arguments, 1);
  e->arguments->params = VIR_NEW(spv_scratch(e), spv_id, e->func->params.count);
}

static spv_id *id_of_field(spv_arguments *a, vir_spirv_field field) {
  switch (field.kind) {
  case VIR_SPIRV_GRID_SIZE: return &a->grid_size[field.index];
  case VIR_SPIRV_FIRST_GROUP: return &a->first_group[field.index];
  default: return &a->params[field.index];
  }
}

static const vir_type *type_of_field(const spv_emitter *e, vir_spirv_field field) {
  const vir_type *type = field.kind == VIR_SPIRV_SCALAR ? e->func->params.items[field.index].info.type : &vir_u32;
  if (vir_is_int(type) && type->bits == 64 && !vir_has_ints(e->m->target, 64))
    return vir_vector_type(e->m->context, &vir_u32, 2);
  return type->bits < 32 ? &vir_u32 : type;
}

static const char *name_of_field(const spv_emitter *e, vir_spirv_field field) {
  static const char *const grid_sizes[] = {"grid_size_x", "grid_size_y", "grid_size_z"};
  static const char *const first_groups[] = {"first_group_x", "first_group_y", "first_group_z"};
  switch (field.kind) {
  case VIR_SPIRV_GRID_SIZE: return grid_sizes[field.index];
  case VIR_SPIRV_FIRST_GROUP: return first_groups[field.index];
  case VIR_SPIRV_SCALAR: return e->func->params.items[field.index].info.name;
  default: return vir_format(spv_scratch(e), "%s_size", e->func->params.items[field.index].info.name);
  }
}

spv_id vir_spv_field(spv_emitter *e, vir_spirv_field_kind kind, uint32_t index) {
  vir_spirv_field field = {.kind = kind, .index = index};
  spv_id *id = id_of_field(e->arguments, field);
  if (*id)
    return *id;
  if (e->arguments->fields.count == MOST_MEMBERS)
    vir_fail_at(&e->func->module->source, e->func->loc, VIR_ERROR_TARGET,
                "'%s' needs more than the %d arguments that a block of SPIR-V can hold", e->func->name, MOST_MEMBERS);
  field.size = (uint32_t)type_of_field(e, field)->bits / 8;
  field.offset = vir_round_up(e->kernel.argument_size, field.size);
  e->kernel.argument_size = field.offset + field.size;
  VIR_PUSH(e->unit->arena, e->arguments->fields, field);
  return *id = vir_spv_new_id(e->m);
}

spv_id vir_spv_built_in(spv_emitter *e, SpvBuiltIn built_in, uint32_t axis) {
  size_t i = 0;
  while (inputs[i].built_in != built_in)
    i++;
  if (!e->arguments->inputs[i])
    e->arguments->inputs[i] = vir_spv_new_id(e->m);
  return spv_op(e, SpvOpCompositeExtract, &vir_u32, SPV_WORDS(e->arguments->inputs[i], axis));
}

/* A built-in id that counts `per_group` in each workgroup, as a place in the whole grid. */
static spv_id place_in_grid(spv_emitter *e, SpvBuiltIn built_in, uint32_t axis, uint32_t per_group) {
  spv_id in_dispatch = vir_spv_built_in(e, built_in, axis);
  if (e->func->max_grid[axis] == 1)
    return in_dispatch;
  spv_id first = vir_spv_field(e, VIR_SPIRV_FIRST_GROUP, axis);
  first = per_group == 1 ? first : spv_op_imm(e, SpvOpIMul, first, per_group);
  return spv_op(e, SpvOpIAdd, &vir_u32, SPV_WORDS(first, in_dispatch));
}

spv_id vir_spv_emit_id(spv_emitter *e, const vir_value *inst) {
  uint32_t axis = (uint32_t)inst->imm;
  switch (inst->op) {
  case VIR_OP_GLOBAL_ID: return place_in_grid(e, SpvBuiltInGlobalInvocationId, axis, e->func->workgroup[axis]);
  case VIR_OP_GROUP_ID: return place_in_grid(e, SpvBuiltInWorkgroupId, axis, 1);
  case VIR_OP_LOCAL_ID: return vir_spv_built_in(e, SpvBuiltInLocalInvocationId, axis);
  default: return vir_spv_field(e, VIR_SPIRV_GRID_SIZE, axis);
  }
}

static void load_input(spv_emitter *e, size_t index) {
  spv_id type = vir_spv_type(e->m, vir_vector_type(e->m->context, &vir_u32, AXES));
  spv_id variable = vir_spv_new_id(e->m);
  vir_spv_declare_variable(e, variable, SpvStorageClassInput, type, inputs[index].name);
  vir_spv_decorate(e->m, SPV_WORDS(variable, SpvDecorationBuiltIn, inputs[index].built_in));
  spv_put(e, SpvOpLoad, SPV_WORDS(type, e->arguments->inputs[index], variable));
}

static spv_id declare_block_type(spv_emitter *e) {
  const vir_spirv_field *fields = e->kernel.fields;
  spv_id *members = VIR_NEW(spv_scratch(e), spv_id, e->kernel.field_count);
  for (uint32_t i = 0; i < e->kernel.field_count; i++)
    members[i] = vir_spv_type(e->m, type_of_field(e, fields[i]));
  spv_id block = vir_spv_new_type(e->m, SpvOpTypeStruct, (spv_words){members, e->kernel.field_count});
  vir_spv_name(e->m, block, "Arguments");
  vir_spv_decorate(e->m, SPV_WORDS(block, SpvDecorationBlock));
  for (uint32_t i = 0; i < e->kernel.field_count; i++) {
    vir_spv_name_member(e->m, block, i, name_of_field(e, fields[i]));
    vir_spv_put(e->m, &e->m->sections[SPV_DECORATIONS], SpvOpMemberDecorate,
                SPV_WORDS(block, i, SpvDecorationOffset, fields[i].offset));
  }
  return block;
}

static void load_block(spv_emitter *e) {
  e->kernel.pushes_arguments = e->kernel.argument_size <= e->m->target->limits[VIR_LIMIT_PUSH];
  SpvStorageClass storage = e->kernel.pushes_arguments ? SpvStorageClassPushConstant : SpvStorageClassStorageBuffer;
  spv_id variable = vir_spv_new_id(e->m);
  vir_spv_declare_variable(e, variable, storage, declare_block_type(e), "arguments");
  if (!e->kernel.pushes_arguments) {
    vir_spv_bind(e, variable, vir_spv_add_binding(e, VIR_SPIRV_ARGUMENTS));
    vir_spv_decorate(e->m, SPV_WORDS(variable, SpvDecorationNonWritable));
  }
  for (uint32_t i = 0; i < e->kernel.field_count; i++) {
    vir_spirv_field field = e->kernel.fields[i];
    spv_id type = vir_spv_type(e->m, type_of_field(e, field));
    spv_id id = *id_of_field(e->arguments, field);
    spv_id pointer = vir_spv_put_value(e->m, e->code, SpvOpAccessChain, vir_spv_pointer_type(e->m, storage, type),
                                       SPV_WORDS(variable, vir_spv_u32(e->m, i)));
    spv_put(e, SpvOpLoad, SPV_WORDS(type, id, pointer));
    vir_spv_name(e->m, id, name_of_field(e, field));
  }
}

void vir_spv_finish_arguments(spv_emitter *e) {
  for (size_t i = 0; i < VIR_COUNT(inputs); i++)
    if (e->arguments->inputs[i])
      load_input(e, i);
  e->kernel.fields = e->arguments->fields.items;
  e->kernel.field_count = e->arguments->fields.count;
  if (e->kernel.field_count)
    load_block(e);
}
