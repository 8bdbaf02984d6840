#include "text/syntax.h"

#include "ir/shape.h"
#include "text/literal.h"

#include <string.h>

static const char *const roles[] = {[VIR_ROLE_IN] = "in", [VIR_ROLE_OUT] = "out", [VIR_ROLE_INOUT] = "inout"};
static const char *const memories[] = {
    [VIR_MEMORY_GLOBAL] = "global",         [VIR_MEMORY_SHARED] = "shared",     [VIR_MEMORY_UNIFORM] = "uniform",
    [VIR_MEMORY_LOCAL] = "local",           [VIR_MEMORY_READONLY] = "readonly", [VIR_MEMORY_PUSH] = "push",
    [VIR_MEMORY_PERSISTENT] = "persistent",
};
static const char *const localities[] = {
    [VIR_LOCALITY_TEMPORAL] = "temporal", [VIR_LOCALITY_STREAMING] = "streaming", [VIR_LOCALITY_RANDOM] = "random"};
static const char *const float_modes[] = {"flush", "contract", "reassoc", "limited_range"};
static const char *const axes[] = {"x", "y", "z"};

const vir_keywords vir_role_words = {roles, VIR_COUNT(roles)};
const vir_keywords vir_memory_words = {memories, VIR_COUNT(memories)};
const vir_keywords vir_locality_words = {localities, VIR_COUNT(localities)};
const vir_keywords vir_float_mode_words = {float_modes, VIR_COUNT(float_modes)};

const char *vir_mnemonic(vir_arena *arena, const vir_value *inst) {
  const char *text = vir_ops[inst->op].name;
  if (vir_op_is(inst->op, VIR_AXIS))
    text = vir_format(arena, "%s.%s", text, axes[inst->imm]);
  if (vir_op_is(inst->op, VIR_COMBINES))
    text = vir_format(arena, "%s.%s", text, vir_ops[inst->combine].name);
  if (vir_op_is(inst->op, VIR_ACCESS) && inst->inbounds)
    text = vir_format(arena, "%s.inbounds", text);
  return inst->op == VIR_OP_MATMUL && inst->imm ? "matmul.int8" : text;
}

/* Moves past `part` and the dot after it, if the rest of a mnemonic starts with them. */
static bool accept_part(const char **rest, const char *part) {
  size_t length = strcspn(*rest, ".");
  if (strncmp(*rest, part, length) != 0 || part[length])
    return false;
  *rest += length + ((*rest)[length] && (*rest)[length + 1]);
  return true;
}

static bool accept_op(const char **rest, vir_op *op) {
  for (*op = 0; (int)*op < VIR_OP_COUNT; ++*op)
    if (**rest == vir_ops[*op].name[0] && !vir_op_is(*op, VIR_HIDDEN) && accept_part(rest, vir_ops[*op].name))
      return true;
  return false;
}

static bool accept_axis(const char **rest, uint64_t *axis) {
  for (*axis = 0; *axis < VIR_COUNT(axes); ++*axis)
    if (accept_part(rest, axes[*axis]))
      return true;
  return false;
}

vir_value vir_read_mnemonic(const vir_source *source, vir_loc loc, const char *mnemonic) {
  vir_value inst = {0};
  const char *rest = mnemonic;
  if (!accept_op(&rest, &inst.op))
    vir_fail_at(source, loc, VIR_ERROR_INPUT, "unknown op '%.64s'", mnemonic);
  const char *name = vir_ops[inst.op].name;
  if (vir_op_is(inst.op, VIR_AXIS) && !accept_axis(&rest, &inst.imm))
    vir_fail_at(source, loc, VIR_ERROR_INPUT, "'%s' needs an axis\nnote: write %s.x, .y or .z", name, name);
  if (vir_op_is(inst.op, VIR_COMBINES) && !accept_op(&rest, &inst.combine))
    vir_fail_at(source, loc, VIR_ERROR_INPUT,
                "'%s' needs the op that it combines with\nnote: write %s.add, for example", name, name);
  inst.inbounds = vir_op_is(inst.op, VIR_ACCESS) && accept_part(&rest, "inbounds");
  if (inst.op == VIR_OP_MATMUL)
    inst.imm = accept_part(&rest, "int8");
  if (*rest)
    vir_fail_at(source, loc, VIR_ERROR_INPUT, "'%s' has no suffix '%.64s'", name, rest);
  return inst;
}

vir_values vir_yield_pattern(const vir_region *region) {
  const vir_value *owner = region->owner;
  if (!owner)
    return VIR_NO_VALUES;
  if (owner->op == VIR_OP_IF)
    return region == owner->regions[1] ? owner->regions[0]->last->args : VIR_NO_VALUES;
  return owner->op == VIR_OP_WHILE ? owner->args : vir_loop_inits(owner);
}

static const vir_type *first_known(const vir_type *const *known, uint32_t from, uint32_t count) {
  for (uint32_t i = from; i < count; i++)
    if (known[i])
      return known[i];
  return NULL;
}

static const vir_type *type_at(vir_values values, uint32_t index) {
  return index < values.count ? values.items[index]->type : NULL;
}

static const vir_type *stored_vector(vir_context *context, const vir_type *buffer, const vir_type *mask) {
  const vir_type *element = buffer->element;
  return element && !element->element && vir_has_literals(element) ? vir_vector_type(context, element, mask->lanes)
                                                                   : NULL;
}

/* The type of a literal that is an index, an extent or a power, or NULL if the operand is none of them. */
static const vir_type *whole_operand(vir_op op, uint32_t index) {
  switch (op) {
  case VIR_OP_POWI: return index == 1 ? &vir_i32 : NULL;
  case VIR_OP_COLUMN:
  case VIR_OP_PARAMETERS:
  case VIR_OP_PARAMETER: return &vir_u64;
  case VIR_OP_CMATRIX: return index < 2 ? &vir_u64 : NULL;
  case VIR_OP_SPARSE: return index % 2 == 0 ? &vir_u64 : NULL;
  case VIR_OP_COMPONENT:
  case VIR_OP_ELEMENT: return index > 0 ? &vir_u64 : NULL;
  case VIR_OP_SOLVE_ROW_ADJOINT: return index == 1 ? &vir_u64 : NULL;
  case VIR_OP_SOLVE:
  case VIR_OP_SOLVE_DAGGER: return index == 2 ? &vir_u32 : NULL;
  case VIR_OP_LOAD_PARTS:
  case VIR_OP_STORE_PARTS: return index < 3 ? &vir_u32 : NULL;
  default: return NULL;
  }
}

static const vir_type *default_real(const vir_func *func) {
  return func->kind == VIR_MODEL ? func->info.precision : &vir_f32;
}

/* A literal of a shaped op takes the precision of the nearest operand before it that has one, or else of the first. So
 * a long list of literals is typed in linear time. */
static const vir_type *shaped_operand(const vir_func *func, const vir_value *inst, const vir_type *const *known,
                                      uint32_t index) {
  if (whole_operand(inst->op, index))
    return whole_operand(inst->op, index);
  if (inst->op == VIR_OP_STORE_PARTS || inst->op == VIR_OP_SPARSE)
    return inst->op == VIR_OP_SPARSE ? inst->type : known[0]->element;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_type *type = known[i < index ? index - 1 - i : i];
    if (type && (vir_precision_of(type) || type == &vir_unknown))
      return type;
  }
  return inst->declared && vir_precision_of(inst->declared) ? inst->declared : default_real(func);
}

/* What the op's rule asks of the operand, or NULL if that is open or is what a bare literal has anyway. */
static const vir_type *asked_type(vir_context *context, const vir_value *inst, const vir_type *const *known,
                                  uint32_t index) {
  if (inst->op == VIR_OP_LOOKUP_BYTES)
    return index && known[0] ? vir_vector_type(context, &vir_u64, known[0]->lanes) : NULL;
  switch (vir_ops[inst->op].rule) {
  case VIR_RULE_NUMBER:
  case VIR_RULE_INT:
  case VIR_RULE_BITS:
  case VIR_RULE_WORDS:
  case VIR_RULE_FLOAT:
  case VIR_RULE_EQUALITY:
  case VIR_RULE_ORDER:
  case VIR_RULE_VECTOR: return first_known(known, 0, inst->args.count);
  case VIR_RULE_SELECT: return index > 0 ? first_known(known, 1, inst->args.count) : NULL;
  case VIR_RULE_INT_DOT:
  case VIR_RULE_FLOAT_DOT: return index == 2 ? inst->type : first_known(known, 0, VIR_MIN(inst->args.count, 2));
  case VIR_RULE_SCALING: return index > 0 || inst->op == VIR_OP_QUANTIZE ? &vir_f32 : NULL;
  case VIR_RULE_SPLAT: return inst->type->element;
  case VIR_RULE_INSERT:
  case VIR_RULE_STORE:
  case VIR_RULE_ATOMIC: return index >= 2 && known[0]->element ? vir_accessed_type(known[0]->element) : NULL;
  case VIR_RULE_VSTORE: return index == 3 ? stored_vector(context, known[0], known[2]) : NULL;
  case VIR_RULE_YIELD: return type_at(vir_yield_pattern(inst->parent), index);
  case VIR_RULE_CALL: return inst->callee->body ? type_at(inst->callee->body->region->params, index) : NULL;
  default: return NULL;
  }
}

const vir_type *vir_implied_type(const vir_func *func, const vir_value *inst, const vir_type *const *known,
                                 uint32_t index, const char *text) {
  const vir_type *type = vir_op_is(inst->op, VIR_SHAPED) ? shaped_operand(func, inst, known, index)
                                                         : asked_type(func->module->context, inst, known, index);
  if (type && vir_may_be_shaped(type)) /* Beside a `?` it keeps all its digits, for infer-shapes to round. */
    return type == &vir_unknown ? &vir_f64 : type->element;
  if (type && vir_has_literals(type))
    return type;
  type = vir_default_literal_type(text);
  return type == &vir_f32 ? default_real(func) : type;
}

bool vir_is_numeral(const char *name) { return *name && !name[strspn(name, "0123456789")]; }
