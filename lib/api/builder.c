/* The public builder: the one builder, behind checks of all that its internal users can be trusted with. */
#include "vir/builder.h"

#include "api/workshop.h"
#include "ir/verify.h"
#include "text/literal.h"
#include "text/parser.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One call of the API, with its arguments. */
typedef struct call {
  vir_workshop *w;
  vir_builder *b;
  void (*work)(struct call *c);
  const char *kind, *name, *type, *text;
  vir_value *first, *second;
  vir_value *const *operands;
  size_t count;
  vir_value *const *grid;
  vir_value **results;
  size_t result_count;
  int64_t integer;
  double real;
  vir_value *answer;
} call;

#define MISUSE(c, ...) vir_fail_at(&(c)->w->module->source, (c)->b->loc, VIR_ERROR_USAGE, __VA_ARGS__)

static void dispatch(void *data) {
  call *c = data;
  c->work(c);
}

static vir_value *perform(vir_builder *builder, void (*work)(call *c), call c) {
  c.w = (vir_workshop *)builder;
  c.b = builder;
  c.work = work;
  if (builder && c.w->status == VIR_OK)
    c.w->status = vir_try(builder->context, dispatch, &c);
  return c.answer;
}

/* Checks */

static const char *required(const call *c, const char *text, const char *what) {
  if (!text)
    MISUSE(c, "the %s is NULL", what);
  return text;
}

static const char *kept(const call *c, const char *text, const char *what) {
  return vir_format(&c->w->module->arena, "%s", required(c, text, what));
}

static const vir_type *given_type(const call *c) { return vir_type_named(c->b->context, required(c, c->type, "type")); }

static void need_func(const call *c) {
  if (!c->b->func)
    MISUSE(c, "no function is open\nnote: call vir_builder_begin_func first");
}

static void need_no_pass(const call *c) {
  if (c->w->floor)
    MISUSE(c, "a pass builds instructions, but no function, parameter or module");
}

static void need_no_func(const call *c) {
  need_no_pass(c);
  if (c->b->func)
    MISUSE(c, "'%s' is still open\nnote: call vir_builder_end_func", c->b->func->name);
}

/* The innermost op whose region is open, or NULL. */
static const vir_value *open_op(const call *c) {
  need_func(c);
  return c->b->region == c->w->floor ? NULL : c->b->region->owner;
}

vir_value *vir_usable(vir_builder *b, vir_value *value) {
  const vir_source *source = &b->func->module->source;
  if (!value)
    vir_fail_at(source, b->loc, VIR_ERROR_USAGE, "an operand in '%s' is NULL", b->func->name);
  if (vir_is_const(value))
    return vir_const(b, value->type, value->imm);
  const vir_region *region = b->region;
  while (region != value->parent && region->owner)
    region = region->owner->parent;
  if (region != value->parent)
    vir_fail_at(source, b->loc, VIR_ERROR_USAGE,
                "an operand in '%s' is from another function, or from a region that has ended", b->func->name);
  return value;
}

static vir_value *usable(const call *c, vir_value *value) {
  need_func(c);
  return vir_usable(c->b, value);
}

/* The call's operands, and then `extra` items to be filled in. */
static vir_values operands_of(const call *c, uint32_t extra) {
  need_func(c);
  if (c->count > VIR_MAX_VALUES || (c->count && !c->operands))
    MISUSE(c, "a list of %zu operands is NULL or too long", c->count);
  vir_values values = vir_new_values(c->b, (uint32_t)c->count + extra);
  for (size_t i = 0; i < c->count; i++)
    values.items[i] = usable(c, c->operands[i]);
  return values;
}

static void hand_back(const call *c, vir_values values) {
  size_t room = c->results ? c->result_count : 0;
  if (values.count != room)
    MISUSE(c, "the number of results is %u, but there is room for %zu", values.count, room);
  for (size_t i = 0; i < room; i++)
    c->results[i] = values.items[i];
}

/* The module */

static void create(call *c) { vir_module_new(&c->w->module, c->b->context, c->name ? c->name : "<builder>"); }

vir_builder *vir_builder_create(vir_context *context, const char *name) {
  vir_workshop *w = context ? malloc(sizeof *w) : NULL;
  if (!w) {
    vir_refuse_memory(context);
    return NULL;
  }
  *w = (vir_workshop){.b.context = context};
  perform(&w->b, create, (call){.name = name});
  return &w->b;
}

static void finish(call *c) {
  need_no_func(c);
  vir_verify(c->w->module);
}

/* Leaves `out` as it is on an error. A builder that a pass has been lent is not freed. */
static vir_status close_workshop(vir_module **out, vir_workshop *w) {
  perform(&w->b, finish, (call){0});
  vir_status status = w->status;
  if (w->floor)
    return status;
  if (status == VIR_OK)
    *out = w->module;
  else
    vir_module_free(w->module);
  free(w);
  return status;
}

vir_status vir_builder_finish(vir_module **out, vir_builder *builder) {
  vir_workshop *w = (vir_workshop *)builder;
  if (out)
    *out = NULL;
  else if (w && w->status == VIR_OK)
    w->status = vir_refuse(builder->context, VIR_ERROR_USAGE, "argument 'out' of %s is NULL", __func__);
  return w ? close_workshop(out, w) : VIR_ERROR_MEMORY;
}

/* Functions */

static void begin_func(call *c) {
  need_no_func(c);
  vir_lexer lexer = vir_lexer_start_piece(c->b->context, "<kind>", required(c, c->kind, "kind"));
  vir_func *func = vir_func_new(c->w->module, vir_parse_func_kind(&lexer), required(c, c->name, "name"), 0);
  vir_lexer_end_piece(&lexer);
  lexer = vir_lexer_start_piece(c->b->context, "<attributes>", c->text ? c->text : "");
  vir_parse_func_attributes(&lexer, func);
  vir_lexer_end_piece(&lexer);
  vir_begin_body(c->b, func);
  memset(&c->w->params, 0, sizeof c->w->params);
}

void vir_builder_begin_func(vir_builder *builder, const char *kind, const char *name, const char *attributes) {
  perform(builder, begin_func, (call){.kind = kind, .name = name, .text = attributes});
}

static void add_param(call *c) {
  need_no_pass(c);
  need_func(c);
  const char *name = kept(c, c->name, "name");
  uint32_t index = (uint32_t)c->w->params.count;
  if (c->b->body->value_count != index)
    MISUSE(c, "parameter '%s' of '%s' comes after other values", name, c->b->func->name);
  vir_lexer lexer = vir_lexer_start_piece(c->b->context, "<declaration>", required(c, c->text, "declaration"));
  vir_parse_param(&lexer, c->b->func, name, 0);
  vir_lexer_end_piece(&lexer);
  vir_value *param = vir_new_func_param(c->b, index);
  VIR_PUSH(&c->b->body->arena, c->w->params, param);
  c->b->region->params = (vir_values){c->w->params.items, index + 1};
  c->answer = param;
}

vir_value *vir_builder_param(vir_builder *builder, const char *name, const char *declaration) {
  return perform(builder, add_param, (call){.name = name, .text = declaration});
}

static void end_func(call *c) {
  need_no_pass(c);
  if (open_op(c))
    MISUSE(c, "'%s' ends while its '%s' is open", c->b->func->name, vir_ops[open_op(c)->op].name);
  vir_func *func = c->b->func;
  vir_end_body(c->b, operands_of(c, 0));
  *vir_map_slot(&c->w->module->arena, &c->w->funcs, func->name, strlen(func->name)) = func;
  c->b->func = NULL;
}

void vir_builder_end_func(vir_builder *builder, vir_value *const *results, size_t count) {
  perform(builder, end_func, (call){.operands = results, .count = count});
}

/* Values */

static void build_literal(call *c) {
  need_func(c);
  const vir_type *type = given_type(c);
  uint64_t bits = 0;
  const char *error = vir_read_literal(c->b->context, type, required(c, c->text, "literal"), &bits);
  if (error)
    MISUSE(c, "%s", error);
  c->answer = vir_const(c->b, type, bits);
}

vir_value *vir_builder_literal(vir_builder *builder, const char *type, const char *text) {
  return perform(builder, build_literal, (call){.type = type, .text = text});
}

static void build_int(call *c) {
  c->text = vir_format(&c->b->context->scratch, "%" PRId64, c->integer);
  build_literal(c);
}

vir_value *vir_builder_int(vir_builder *builder, const char *type, int64_t value) {
  return perform(builder, build_int, (call){.type = type, .integer = value});
}

static void build_float(call *c) {
  need_func(c);
  const vir_type *type = given_type(c);
  if (!vir_has_decimals(vir_lane_type(type)))
    MISUSE(c, "vir_builder_float needs a float type, not %s", type->name);
  c->answer = vir_const_float(c->b, type, c->real);
}

vir_value *vir_builder_float(vir_builder *builder, const char *type, double value) {
  return perform(builder, build_float, (call){.type = type, .real = value});
}

static bool is_plain_op(vir_op op) {
  vir_rule rule = vir_ops[op].rule;
  return rule != VIR_RULE_IF && rule != VIR_RULE_FOR && rule != VIR_RULE_WHILE && rule != VIR_RULE_YIELD &&
         rule != VIR_RULE_CALL && !vir_op_is(op, VIR_TEXT);
}

static void build_op(call *c) {
  vir_value inst = vir_read_mnemonic(&c->w->module->source, 0, required(c, c->name, "mnemonic"));
  if (!is_plain_op(inst.op))
    MISUSE(c, "vir_builder_op cannot build '%s', which is more than a list of operands", c->name);
  if (c->type && !vir_op_is(inst.op, VIR_TYPED | VIR_SHAPED))
    MISUSE(c, "'%s' takes no result type, as its operands tell it", c->name);
  inst.type = c->type ? given_type(c) : NULL;
  inst.declared = vir_op_is(inst.op, VIR_TYPED) ? NULL : inst.type;
  inst.args = operands_of(c, 0);
  vir_value *built = vir_emit(c->b, inst);
  c->answer = built->type == &vir_void ? NULL : built;
}

vir_value *vir_builder_op(vir_builder *builder, const char *mnemonic, const char *type, vir_value *const *operands,
                          size_t count) {
  return perform(builder, build_op, (call){.name = mnemonic, .type = type, .operands = operands, .count = count});
}

static void set_name(call *c) {
  vir_value *value = usable(c, c->first);
  if (!vir_is_const(value) && (value->op != VIR_OP_PARAM || value->parent->owner))
    value->name = kept(c, c->name, "name");
  c->answer = value;
}

vir_value *vir_builder_name(vir_builder *builder, vir_value *value, const char *name) {
  return perform(builder, set_name, (call){.first = value, .name = name});
}

static void fail(call *c) {
  vir_fail_at(&c->w->module->source, c->b->loc, VIR_ERROR_INPUT, "%s", required(c, c->text, "message"));
}

void vir_builder_fail(vir_builder *builder, const char *message) { perform(builder, fail, (call){.text = message}); }

static void build_trap(call *c) { vir_trap(c->b, usable(c, c->first), kept(c, c->text, "text")); }

void vir_builder_trap(vir_builder *builder, vir_value *value, const char *text) {
  perform(builder, build_trap, (call){.first = value, .text = text});
}

static vir_value *invoke(const call *c, vir_op op) {
  const char *name = required(c, c->name, "name");
  vir_func *callee = vir_map_get(&c->w->funcs, name, strlen(name));
  if (!callee)
    MISUSE(c, "'%s' is not defined\nnote: a function is ended before it is used", name);
  if (c->count != callee->params.count)
    MISUSE(c, "the number of parameters of '%s' is %zu, but it is given %zu", name, callee->params.count, c->count);
  vir_values args = operands_of(c, c->grid ? 3 : 0);
  for (size_t i = c->count; c->grid && i < args.count; i++)
    args.items[i] = usable(c, c->grid[i - c->count]);
  return vir_emit(c->b, (vir_value){.op = op, .callee = callee, .args = args});
}

static void build_call(call *c) { hand_back(c, invoke(c, VIR_OP_CALL)->results); }
static void build_launch(call *c) { invoke(c, VIR_OP_LAUNCH); }

void vir_builder_call(vir_builder *builder, const char *func, vir_value *const *arguments, size_t count,
                      vir_value **results, size_t result_count) {
  perform(
      builder, build_call,
      (call){.name = func, .operands = arguments, .count = count, .results = results, .result_count = result_count});
}

void vir_builder_launch(vir_builder *builder, const char *kernel, vir_value *const *arguments, size_t count,
                        vir_value *const *grid) {
  perform(builder, build_launch, (call){.name = kernel, .operands = arguments, .count = count, .grid = grid});
}

/* Control */

/* A call that reads `values` and then writes them. */
static call updating(vir_value **values, size_t count, call c) {
  c.operands = c.results = values;
  c.count = c.result_count = count;
  return c;
}

static void begin_if(call *c) { vir_begin_if(c->b, usable(c, c->first)); }

void vir_builder_begin_if(vir_builder *builder, vir_value *condition) {
  perform(builder, begin_if, (call){.first = condition});
}

static void begin_else(call *c) {
  const vir_value *op = open_op(c);
  if (!op || op->op != VIR_OP_IF || op->regions[1])
    MISUSE(c, "vir_builder_else is not in the first arm of an 'if'");
  vir_else(c->b, operands_of(c, 0));
}

void vir_builder_else(vir_builder *builder, vir_value *const *yields, size_t count) {
  perform(builder, begin_else, (call){.operands = yields, .count = count});
}

static void begin_for(call *c) {
  const vir_value *loop =
      vir_begin_for(c->b, usable(c, c->first), usable(c, c->second), (uint32_t)c->integer, operands_of(c, 0));
  hand_back(c, vir_loop_carried(loop));
  c->answer = vir_loop_index(loop);
}

vir_value *vir_builder_begin_for(vir_builder *builder, vir_value *from, vir_value *to, uint32_t step,
                                 vir_value **carried, size_t count) {
  return perform(builder, begin_for, updating(carried, count, (call){.first = from, .second = to, .integer = step}));
}

static void end(call *c) {
  if (!open_op(c) || open_op(c)->op == VIR_OP_WHILE)
    MISUSE(c, "vir_builder_end is not in an 'if' or a 'for'");
  hand_back(c, vir_end(c->b, operands_of(c, 0)));
}

void vir_builder_end(vir_builder *builder, vir_value **values, size_t count) {
  perform(builder, end, updating(values, count, (call){0}));
}

static void begin_while(call *c) {
  hand_back(c, vir_loop_carried(vir_begin_while(c->b, usable(c, c->first), operands_of(c, 0))));
}

void vir_builder_begin_while(vir_builder *builder, vir_value *condition, vir_value **carried, size_t count) {
  perform(builder, begin_while, updating(carried, count, (call){.first = condition}));
}

static void end_while(call *c) {
  if (!open_op(c) || open_op(c)->op != VIR_OP_WHILE)
    MISUSE(c, "vir_builder_end_while is not in a 'while'");
  hand_back(c, vir_end(c->b, vir_prepend(c->b, usable(c, c->first), operands_of(c, 0))));
}

void vir_builder_end_while(vir_builder *builder, vir_value *condition, vir_value **carried, size_t count) {
  perform(builder, end_while, updating(carried, count, (call){.first = condition}));
}
