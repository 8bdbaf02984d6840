#include "spirv/dis/names.h"

#include "spirv/dis/literal.h"

#include <string.h>

/* A name is printed at each mention, and becomes part of the names of outer types. So that the text stays linear in the
 * module, all names that are not short share one allowance of bytes. */
enum { SHORT_NAME = 256, LONG_NAME_ALLOWANCE = 16 << 20 };

typedef struct namer {
  vir_binary *binary;
  vir_arena *arena;
  vir_map taken; /* From each name to the first suffix that may be free after it. */
  size_t allowance;
} namer;

static char sanitized(char c) {
  if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'))
    return c;
  return c == '-' ? 'n' : '_';
}

static bool take_name(namer *n, const char *name) {
  void **slot = vir_map_slot(n->arena, &n->taken, name, strlen(name));
  if (*slot)
    return false;
  *slot = VIR_NEW(n->arena, uint32_t, 1);
  return true;
}

static const char *unique_name(namer *n, const char *base) {
  if (take_name(n, base))
    return base;
  uint32_t *suffix = vir_map_get(&n->taken, base, strlen(base));
  for (;;) {
    const char *name = vir_format(n->arena, "%s_%u", base, (*suffix)++);
    if (take_name(n, name))
      return name;
  }
}

static bool afford(namer *n, size_t length, uint32_t mentions) {
  size_t cost = length > SHORT_NAME ? length * mentions : 0;
  if (cost > n->allowance)
    return false;
  n->allowance -= cost;
  return true;
}

/* The first name that an id gets stays. `wanted` may be NULL. */
static void give_name(namer *n, uint32_t number, const char *wanted) {
  vir_binary_id *id = vir_binary_find(n->binary, number);
  if (id->name || !wanted || !afford(n, strlen(wanted), id->mentions))
    return;
  size_t looks_like_id = !wanted[strspn(wanted, "0123456789")];
  char *base = VIR_NEW(n->arena, char, looks_like_id + strlen(wanted) + 1);
  base[0] = '_';
  for (size_t i = 0; wanted[i]; i++)
    base[looks_like_id + i] = sanitized(wanted[i]);
  id->name = unique_name(n, base);
}

static const char *scalar_name(namer *n, const uint32_t *type) {
  static const char integers[][sizeof "ushort"] = {"uchar", "ushort", "uint", "ulong"};
  uint32_t width = type[2];
  if (vir_opcode(type) == SpvOpTypeFloat) {
    const vir_float_format *format = vir_float_format_of(type);
    return format ? format->name : vir_format(n->arena, "fp%u", width);
  }
  bool is_signed = type[3];
  for (size_t i = 0; i < VIR_COUNT(integers); i++)
    if (width == 8U << i)
      return integers[i] + is_signed;
  return vir_format(n->arena, "%c%u", is_signed ? 'i' : 'u', width);
}

static const char *inner_name(namer *n, uint32_t type) {
  const char *name = vir_binary_find(n->binary, type)->name;
  return name ? name : vir_format(n->arena, "%u", type);
}

static bool spell_constant(char out[VIR_NUMBER_TEXT_SIZE], namer *n, const uint32_t *constant) {
  return vir_spell_number(out, vir_binary_number_type(n->binary, constant), constant + 3, VIR_NUMBER_PLAIN);
}

static const char *array_name(namer *n, uint32_t element, uint32_t length) {
  const uint32_t *constant = vir_binary_definition(n->binary, length, SpvOpConstant);
  char count[VIR_NUMBER_TEXT_SIZE];
  if (constant && spell_constant(count, n, constant))
    return vir_format(n->arena, "_arr_%s_uint_%s", inner_name(n, element), count);
  return vir_format(n->arena, "_arr_%s_%u", inner_name(n, element), length);
}

static const char *pointer_name(namer *n, const uint32_t *type) {
  const char *storage = vir_term_name(vir_find_term(vir_kind_at(n->binary, type + 2), type[2]));
  return vir_format(n->arena, "_ptr_%s_%s", storage, inner_name(n, type[3]));
}

static const char *struct_name(namer *n, uint32_t type) {
  const char *name = vir_binary_find(n->binary, type)->debug_name;
  return name ? name : vir_format(n->arena, "_struct_%u", type);
}

/* Returns NULL for what is no type, or a type without a name of its own. */
static const char *type_name(namer *n, const uint32_t *inst) {
  switch (vir_opcode(inst)) {
  case SpvOpTypeVoid: return "void";
  case SpvOpTypeBool: return "bool";
  case SpvOpTypeInt:
  case SpvOpTypeFloat: return scalar_name(n, inst);
  case SpvOpTypeVector: return vir_format(n->arena, "v%u%s", inst[3], inner_name(n, inst[2]));
  case SpvOpTypeMatrix: return vir_format(n->arena, "mat%u%s", inst[3], inner_name(n, inst[2]));
  case SpvOpTypeArray: return array_name(n, inst[2], inst[3]);
  case SpvOpTypeRuntimeArray: return vir_format(n->arena, "_runtimearr_%s", inner_name(n, inst[2]));
  case SpvOpTypeStruct: return struct_name(n, inst[1]);
  case SpvOpTypePointer: return pointer_name(n, inst);
  default: return NULL;
  }
}

static const char *constant_name(namer *n, const uint32_t *inst) {
  char value[VIR_NUMBER_TEXT_SIZE];
  switch (vir_opcode(inst)) {
  case SpvOpConstantTrue: return "true";
  case SpvOpConstantFalse: return "false";
  case SpvOpConstant:
    if (!spell_constant(value, n, inst))
      return NULL;
    return vir_format(n->arena, "%s_%s", scalar_name(n, vir_binary_number_type(n->binary, inst)), value);
  default: return NULL;
  }
}

static const char *built_in_name(uint32_t built_in) {
  switch (built_in) {
  case SpvBuiltInGlobalInvocationId: return "gl_GlobalInvocationID";
  case SpvBuiltInLocalInvocationId: return "gl_LocalInvocationID";
  case SpvBuiltInLocalInvocationIndex: return "gl_LocalInvocationIndex";
  case SpvBuiltInWorkgroupId: return "gl_WorkGroupID";
  case SpvBuiltInNumWorkgroups: return "gl_NumWorkGroups";
  case SpvBuiltInWorkgroupSize: return "gl_WorkGroupSize";
  case SpvBuiltInSubgroupSize: return "SubgroupSize";
  case SpvBuiltInSubgroupId: return "SubgroupId";
  case SpvBuiltInNumSubgroups: return "NumSubgroups";
  case SpvBuiltInSubgroupLocalInvocationId: return "SubgroupLocalInvocationId";
  default: return NULL;
  }
}

static void collect_debug_names(vir_binary *binary) {
  VIR_EACH_INSTRUCTION(inst, binary) {
    if (vir_opcode(inst) != SpvOpName)
      continue;
    vir_binary_id *id = vir_binary_find(binary, inst[1]);
    const char *name = (const char *)(inst + 2);
    if (!id->debug_name && *name)
      id->debug_name = name;
  }
}

static void name_types(namer *n) {
  VIR_EACH_INSTRUCTION(inst, n->binary) {
    const char *name = type_name(n, inst);
    if (name)
      give_name(n, inst[1], name);
  }
}

static void name_constants(namer *n) {
  VIR_EACH_INSTRUCTION(inst, n->binary) {
    const char *name = constant_name(n, inst);
    if (name) {
      give_name(n, inst[2], vir_binary_find(n->binary, inst[2])->debug_name);
      give_name(n, inst[2], name);
    }
  }
}

static void name_by_debug_names(namer *n) {
  VIR_EACH_INSTRUCTION(inst, n->binary)
    if (vir_opcode(inst) == SpvOpName && vir_binary_find(n->binary, inst[1])->debug_name == (const char *)(inst + 2))
      give_name(n, inst[1], (const char *)(inst + 2));
}

static void name_built_ins(namer *n) {
  VIR_EACH_INSTRUCTION(inst, n->binary)
    if (vir_opcode(inst) == SpvOpDecorate && inst[2] == SpvDecorationBuiltIn)
      give_name(n, inst[1], built_in_name(inst[3]));
}

void vir_name_ids(vir_binary *binary, const vir_disassemble_options *options) {
  namer n = {.binary = binary, .arena = binary->arena, .allowance = LONG_NAME_ALLOWANCE};
  if (options->debug_names)
    collect_debug_names(binary);
  if (options->type_names)
    name_types(&n);
  if (options->constant_names)
    name_constants(&n);
  if (options->debug_names) {
    name_by_debug_names(&n);
    name_built_ins(&n);
  }
}
