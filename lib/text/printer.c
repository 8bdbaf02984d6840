/* The printer. What it writes reads back to the same module, and prints again as the same bytes. */
#include "support/utf8.h"
#include "text/literal.h"
#include "text/syntax.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct printer {
  const vir_module *module;
  vir_arena *scratch;
  vir_writer write;
  void *data;
  char pending[4096];
  size_t pending_size;

  /* Of the function being printed */
  const vir_func *func;
  const char **names; /* By id, as they are written. */
  vir_map taken;      /* From each name in use to the last suffix that was tried on it. */
  uint32_t next_numeral;
} printer;

/* Output */

static void flush(printer *p) {
  p->write(p->pending, p->pending_size, p->data);
  p->pending_size = 0;
}

static void put(printer *p, const char *text) {
  for (; *text; text++) {
    if (p->pending_size == sizeof p->pending)
      flush(p);
    p->pending[p->pending_size++] = *text;
  }
}

static VIR_PRINTF(2, 3) void print(printer *p, const char *format, ...) {
  vir_arena mark = *p->scratch;
  va_list arguments;
  va_start(arguments, format);
  put(p, vir_vformat(p->scratch, format, arguments));
  va_end(arguments);
  vir_arena_rewind(p->scratch, mark);
}

/* Up to a point, so that the text does not grow with the square of the depth. */
static void indent(printer *p, uint32_t depth) {
  enum { DEEPEST_INDENT = 24 };
  for (uint32_t level = 0; level < VIR_MIN(depth, DEEPEST_INDENT); level++)
    put(p, "  ");
}

static const char *quoted(printer *p, const char *text) {
  size_t length = strlen(text);
  bool is_utf8 = vir_utf8_valid_prefix((const uint8_t *)text, length) == length;
  char *result = VIR_NEW(p->scratch, char, 3 * length + 3);
  char *out = result;
  *out++ = '"';
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    bool is_nul = at[0] == 0xc0 && at[1] == 0x80;
    if (*at >= 0x80 ? is_utf8 : *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
      *out++ = (char)*at;
    else
      out += snprintf(out, sizeof "\\00", "\\%02X", is_nul ? 0 : *at);
    at += is_nul;
  }
  *out = '"';
  return result;
}

/* Names */

static const char *spelled(printer *p, const char *name) {
  return vir_is_plain_name(name) && !vir_is_numeral(name) ? name : quoted(p, name);
}

/* Returns NULL if the name was free, and takes it. Otherwise returns the last suffix that was tried on it. */
static uint32_t *claim(printer *p, const char *name) {
  void **slot = vir_map_slot(p->scratch, &p->taken, name, strlen(name));
  uint32_t *suffix = *slot;
  if (!suffix)
    *slot = VIR_NEW(p->scratch, uint32_t, 1);
  return suffix;
}

/* No candidate is tried twice in a function, so naming takes linear time. */
static const char *next_free(printer *p, const char *stem, const char *joint, uint32_t *counter, uint32_t first) {
  for (;;) {
    const char *name = vir_format(p->scratch, "%s%s%u", stem, joint, first + (*counter)++);
    if (!claim(p, name))
      return name;
  }
}

static const char *unique_name(printer *p, const char *hint) {
  if (!hint || !*hint)
    return next_free(p, "", "", &p->next_numeral, 0);
  uint32_t *suffix = claim(p, hint);
  return spelled(p, suffix ? next_free(p, hint, ".", suffix, 1) : hint);
}

static void print_definition(printer *p, const vir_value *value) {
  p->names[value->id] = unique_name(p, value->name);
  put(p, "%");
  put(p, p->names[value->id]);
}

/* Operands */

/* An op's operands, which are printed from left to right. */
typedef struct operands {
  const vir_value *inst;
  bool *is_typed; /* Whether the parser is told its type, as that of a value or by a suffix. */
  uint32_t next;
} operands;

/* Follows the parser, and gives a suffix to each literal that it would mistake. Returns whether there was one. */
static bool add_suffixes(printer *p, operands o) {
  uint32_t count = o.inst->args.count;
  const vir_type **known = VIR_NEW(p->scratch, const vir_type *, count);
  for (uint32_t i = 0; i < count; i++)
    known[i] = o.is_typed[i] ? vir_arg(o.inst, i)->type : NULL;
  bool has_added = false;
  for (uint32_t i = 0; i < count; i++) {
    const vir_value *value = vir_arg(o.inst, i);
    char text[VIR_LITERAL_SIZE];
    if (!known[i] &&
        vir_implied_type(p->func, o.inst, known, i, vir_literal_print(text, value->type, value->imm)) != value->type)
      has_added = o.is_typed[i] = true;
    known[i] = value->type;
  }
  return has_added;
}

static operands operands_of(printer *p, const vir_value *inst) {
  operands o = {.inst = inst, .is_typed = VIR_NEW(p->scratch, bool, inst->args.count)};
  for (uint32_t i = 0; i < inst->args.count; i++)
    o.is_typed[i] = !vir_is_const(vir_arg(inst, i));
  /* A suffix also speaks for the literals before it. If that misleads, all get one. */
  bool has_suffixes = add_suffixes(p, o);
  if (has_suffixes && add_suffixes(p, o))
    memset(o.is_typed, true, inst->args.count);
  return o;
}

static void print_operand(printer *p, operands *o, const char *before) {
  uint32_t index = o->next++;
  const vir_value *value = vir_arg(o->inst, index);
  put(p, before);
  if (!vir_is_const(value)) {
    put(p, "%");
    put(p, p->names[value->id]);
    return;
  }
  char text[VIR_LITERAL_SIZE];
  put(p, vir_literal_print(text, value->type, value->imm));
  if (o->is_typed[index])
    print(p, ":%s", value->type->name);
}

/* Prints those up to `end`, with `before` ahead of the first and commas between them. */
static void print_operands(printer *p, operands *o, const char *before, size_t end) {
  for (; o->next < end; before = ", ")
    print_operand(p, o, before);
}

/* Ops */

static void print_region(printer *p, const vir_region *region);

static void print_call(printer *p, operands *o) {
  const vir_func *callee = o->inst->callee;
  print(p, " @%s(", spelled(p, callee->name));
  print_operands(p, o, "", callee->params.count);
  print_operands(p, o, ") grid(", o->inst->args.count);
  put(p, ")");
}

static void print_if(printer *p, operands *o) {
  print_operand(p, o, " ");
  print_region(p, o->inst->regions[0]);
  const vir_value *first_of_else = o->inst->regions[1]->first;
  if (first_of_else->op != VIR_OP_YIELD || first_of_else->args.count) {
    put(p, " else");
    print_region(p, o->inst->regions[1]);
  }
}

static void print_loop(printer *p, operands *o) {
  const vir_value *loop = o->inst;
  put(p, " ");
  if (loop->op == VIR_OP_WHILE) {
    print_operand(p, o, "");
  } else {
    print_definition(p, vir_loop_index(loop));
    print_operand(p, o, " = ");
    print_operand(p, o, " to ");
    if (loop->imm != 1)
      print(p, " step %" PRIu64, loop->imm);
  }
  vir_values carried = vir_loop_carried(loop);
  for (uint32_t i = 0; i < carried.count; i++) {
    put(p, i ? ", " : " carry(");
    print_definition(p, carried.items[i]);
    print_operand(p, o, " = ");
  }
  put(p, carried.count ? ")" : "");
  print_region(p, loop->regions[0]);
}

static void print_plain_op(printer *p, operands *o) {
  const vir_value *inst = o->inst;
  if (vir_op_is(inst->op, VIR_ACCESS)) {
    print_operand(p, o, " ");
    print_operand(p, o, "[");
    put(p, "]");
  }
  print_operands(p, o, o->next ? ", " : " ", inst->args.count);
  if (vir_op_is(inst->op, VIR_TEXT))
    print(p, "%s %s", inst->args.count ? "," : "", quoted(p, inst->text));
  if (vir_op_is(inst->op, VIR_TYPED) || inst->declared || (inst->op == VIR_OP_COLUMN && inst->type != &vir_unknown))
    print(p, " : %s", (inst->declared ? inst->declared : inst->type)->name);
  if (inst->declared_class)
    print(p, " %s", vir_class_name(inst->declared_class));
}

static void print_results(printer *p, const vir_value *inst) {
  if (inst->type != &vir_void)
    print_definition(p, inst);
  for (uint32_t i = 0; i < inst->results.count; i++) {
    put(p, i ? ", " : "");
    print_definition(p, inst->results.items[i]);
  }
  put(p, inst->type != &vir_void || inst->results.count ? " = " : "");
}

static void print_inst(printer *p, const vir_value *inst) {
  indent(p, inst->parent->depth + 1);
  print_results(p, inst);
  put(p, inst->op == VIR_OP_YIELD && !inst->parent->owner ? "return" : vir_mnemonic(p->scratch, inst));
  operands o = operands_of(p, inst);
  if (inst->op == VIR_OP_IF)
    print_if(p, &o);
  else if (vir_is_loop(inst))
    print_loop(p, &o);
  else if (vir_ops[inst->op].rule == VIR_RULE_CALL)
    print_call(p, &o);
  else
    print_plain_op(p, &o);
  put(p, "\n");
}

static void print_region(printer *p, const vir_region *region) {
  put(p, " {\n");
  VIR_EACH_INST(inst, region)
    print_inst(p, inst);
  if (region->last->args.count)
    print_inst(p, region->last);
  indent(p, region->depth);
  put(p, "}");
}

/* Functions */

static void print_param_attributes(printer *p, const vir_param *param, uint32_t index) {
  if (param->info.has_range)
    print(p, " range(%" PRIu64 ", %" PRIu64 ")", param->info.range_begin, param->info.range_end);
  if (param->binding != index)
    print(p, " binding(%u)", param->binding);
  if (param->sizes_grid)
    put(p, " sizes_grid");
  if (param->hints.kind)
    print(p, " memory(%s)", vir_memory_words.words[param->hints.kind]);
  if (param->hints.locality)
    print(p, " locality(%s)", vir_locality_words.words[param->hints.locality]);
  if (param->hints.coalesces)
    print(p, " coalesce(%u)", param->hints.coalesce_axis);
  if (param->hints.alignment)
    print(p, " align(%u)", param->hints.alignment);
}

static void print_param(printer *p, const vir_func *func, uint32_t index) {
  const vir_param_info *info = &func->params.items[index].info;
  const char *name = p->names[func->body->region->params.items[index]->id] = spelled(p, info->name);
  claim(p, info->name);
  if (info->role == VIR_ROLE_SCALAR)
    print(p, "%%%s: %s", name, info->type->name);
  else /* With a precision of 0, a count of 0 has no digits. */
    print(p, "%%%s: %s %s[%.0u]", name, vir_role_words.words[info->role], info->type->name, info->count);
  print_param_attributes(p, &func->params.items[index], index);
}

static void print_result_types(printer *p, const vir_func *func) {
  vir_values results = func->kind == VIR_FUNC ? func->body->region->last->args : VIR_NO_VALUES;
  const char *opening = results.count > 1 ? " -> (" : " -> ";
  for (uint32_t i = 0; i < results.count; i++)
    print(p, "%s%s", i ? ", " : opening, (func->promised ? func->promised[i] : results.items[i]->type)->name);
  put(p, results.count > 1 ? ")" : "");
}

static void print_workgroup(printer *p, const char *attribute, const uint32_t size[3]) {
  print(p, " %s(%u", attribute, size[0]);
  if (size[1] != 1 || size[2] != 1)
    print(p, ", %u", size[1]);
  if (size[2] != 1)
    print(p, ", %u", size[2]);
  put(p, ")");
}

static void print_float_mode(printer *p, unsigned mode) {
  const char *before = " float(";
  for (unsigned bit = 0; bit < vir_float_mode_words.count; bit++) {
    if (mode & 1U << bit) {
      print(p, "%s%s", before, vir_float_mode_words.words[bit]);
      before = ", ";
    }
  }
  put(p, ")");
}

static void print_model_attributes(printer *p, const vir_func *func) {
  if (func->info.columns)
    print(p, " columns(%u)", func->info.columns);
  if (func->info.weight != VIR_NO_WEIGHT)
    print(p, " weight(%u)", func->info.weight);
  if (func->info.parameters)
    print(p, " parameters(%u)", func->info.parameters);
  if (func->info.tabulates)
    put(p, " tabulates");
  if (func->info.precision != &vir_f64)
    print(p, " precision(%s)", func->info.precision->name);
}

static void print_func_attributes(printer *p, const vir_func *func) {
  print_model_attributes(p, func);
  if (func->kind == VIR_KERNEL || func->kind == VIR_TASK || vir_workgroup_lanes(func) != 1)
    print_workgroup(p, "workgroup", func->workgroup);
  if (func->max_grid[0] || func->max_grid[1] || func->max_grid[2])
    print(p, " max_grid(%u, %u, %u)", func->max_grid[0], func->max_grid[1], func->max_grid[2]);
  if (func->min_lanes)
    print(p, " min_lanes(%u)", func->min_lanes);
  if (func->nominal[0] || func->nominal[1] || func->nominal[2])
    print_workgroup(p, "nominal", func->nominal);
  if (func->fused != 1)
    print(p, " fused(%u)", func->fused);
  if (func->kind == VIR_TASK || func->grain != 1)
    print(p, " grain(%u)", func->grain);
  if (func->gang)
    print(p, " gang(%u)", func->gang);
  if (func->serial)
    put(p, " serial");
  if (func->has_long_spans)
    put(p, " long_spans");
  if (func->float_mode)
    print_float_mode(p, func->float_mode);
}

static void print_func(printer *p, const vir_func *func) {
  vir_arena mark = *p->scratch;
  p->func = func;
  p->names = VIR_SIDE_ARRAY(func->body, const char *);
  p->taken = (vir_map){0};
  p->next_numeral = 0;
  print(p, "%s @%s(", vir_func_kind_name(func->kind), spelled(p, func->name));
  for (uint32_t i = 0; i < func->params.count; i++) {
    put(p, i ? ", " : "");
    print_param(p, func, i);
  }
  put(p, ")");
  print_result_types(p, func);
  print_func_attributes(p, func);
  print_region(p, func->body->region);
  vir_arena_rewind(p->scratch, mark);
}

static void print_module(void *data) {
  printer *p = data;
  VIR_EACH_FUNC(func, p->module) {
    print_func(p, func);
    put(p, func->next ? "\n\n" : "");
  }
  put(p, "\n");
  flush(p);
}

vir_status vir_module_print(const vir_module *module, vir_writer write, void *data) {
  VIR_NEED(NULL, module);
  VIR_NEED(module->context, write);
  printer p = {.module = module, .scratch = &module->context->scratch, .write = write, .data = data};
  return vir_try(module->context, print_module, &p);
}
