/* The public questions about functions, regions and values. */
#include "vir/inspect.h"

#include "text/syntax.h"

#include <stdio.h>

static vir_value *item(vir_values values, size_t index) { return index < values.count ? values.items[index] : NULL; }

const vir_func *vir_module_get_first_func(const vir_module *module) { return module ? module->first : NULL; }
const vir_func *vir_func_get_next(const vir_func *func) { return func ? func->next : NULL; }
const char *vir_func_get_kind(const vir_func *func) { return func ? vir_func_kind_name(func->kind) : NULL; }
uint32_t vir_func_get_workgroup(const vir_func *func, size_t axis) {
  return func && axis < 3 ? func->workgroup[axis] : 0;
}
const vir_region *vir_func_get_body(const vir_func *func) { return func && func->body ? func->body->region : NULL; }

size_t vir_region_get_param_count(const vir_region *region) { return region ? region->params.count : 0; }
vir_value *vir_region_get_param(const vir_region *region, size_t index) {
  return region ? item(region->params, index) : NULL;
}
vir_value *vir_region_get_first(const vir_region *region) { return region ? region->first : NULL; }

vir_value *vir_value_get_next(const vir_value *inst) { return inst ? inst->next : NULL; }
const char *vir_value_get_op(const vir_value *value) { return value ? vir_ops[value->op].name : NULL; }
const vir_type *vir_value_get_type(const vir_value *value) { return value ? value->type : NULL; }
const char *vir_value_get_name(const vir_value *value) { return value ? value->name : NULL; }
size_t vir_value_get_operand_count(const vir_value *inst) { return inst ? inst->args.count : 0; }
vir_value *vir_value_get_operand(const vir_value *inst, size_t index) { return inst ? item(inst->args, index) : NULL; }
size_t vir_value_get_result_count(const vir_value *inst) { return inst ? inst->results.count : 0; }
vir_value *vir_value_get_result(const vir_value *inst, size_t index) {
  return inst ? item(inst->results, index) : NULL;
}
const vir_func *vir_value_get_callee(const vir_value *inst) { return inst ? inst->callee : NULL; }
const char *vir_value_get_text(const vir_value *inst) { return inst ? inst->text : NULL; }

/* Other ops keep flags there, which are the passes' own. */
uint64_t vir_value_get_immediate(const vir_value *value) {
  bool has_one = value && (vir_op_is(value->op, VIR_HIDDEN | VIR_AXIS) || vir_ops[value->op].rule == VIR_RULE_FOR);
  return has_one ? value->imm : 0;
}

const vir_value *vir_value_get_owner(const vir_value *value) {
  if (!value)
    return NULL;
  return value->op == VIR_OP_PARAM ? value->parent->owner : value->owner;
}

const vir_region *vir_value_get_region(const vir_value *inst, size_t index) {
  return inst && index < VIR_COUNT(inst->regions) ? inst->regions[index] : NULL;
}

char *vir_value_print_mnemonic(char out[VIR_MNEMONIC_SIZE], const vir_value *value) {
  if (!out || !value)
    return NULL;
  alignas(max_align_t) unsigned char room[4 * VIR_MNEMONIC_SIZE]; /* For the op with each suffix in turn. */
  snprintf(out, VIR_MNEMONIC_SIZE, "%s", vir_mnemonic(&(vir_arena){.next = room, .room = sizeof room}, value));
  return out;
}
