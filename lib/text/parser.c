/* Parses the bodies of functions. All is built through the builder, which checks each op as it comes. */
#include "text/parser.h"

#include "ir/shape.h"
#include "text/literal.h"
#include "text/text.h"

#include <string.h>

typedef struct parser {
  vir_lexer *lexer;
  vir_module *module;
  vir_arena *scratch;

  /* Of the function being read */
  vir_builder b;
  vir_map values; /* The latest of each name, whether or not it is still in scope. */
  vir_result_types results;
} parser;

/* A value, or a literal that waits for the other operands to tell its type. */
typedef struct operand {
  vir_token token;
  vir_value *value;
} operand;

typedef VIR_LIST(operand) operand_list;
typedef VIR_LIST(vir_token) name_list;

/* How a region ends. */
typedef struct ending {
  vir_values yields;
  bool exits; /* It has no yield, but its last op never goes on. */
} ending;

#define FAIL(p, loc, ...) VIR_SYNTAX_ERROR((p)->lexer, loc, __VA_ARGS__)

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static void check_length(const parser *p, size_t count, vir_token next) {
  if (count == VIR_MAX_SOURCE_VALUES)
    FAIL(p, next.loc, "this list is longer than the limit of %d", VIR_MAX_SOURCE_VALUES);
}

/* Names */

/* In the body's memory, as each statement gives back its scratch memory. */
static void **slot_of(parser *p, const char *name) {
  return vir_map_slot(&p->b.body->arena, &p->values, name, strlen(name));
}

static vir_value *lookup(parser *p, vir_token name) {
  vir_value *value = *slot_of(p, vir_token_text(p->scratch, name));
  if (!value)
    FAIL(p, name.loc, "'%.*s' is not defined\nnote: a value is defined before it is used", VIR_SHOW(name));
  if (!vir_region_is_open(value->parent))
    FAIL(p, name.loc, "'%.*s' is defined in a region that has ended\nnote: yield it from there", VIR_SHOW(name));
  return value;
}

static void define(parser *p, vir_token name, vir_value *value) {
  const char *text = vir_token_text(&p->module->arena, name);
  void **slot = slot_of(p, text);
  const vir_value *earlier = *slot;
  if (earlier && vir_region_is_open(earlier->parent))
    FAIL(p, name.loc, "'%.*s' is defined twice\nnote: a value never changes; give this one another name",
         VIR_SHOW(name));
  *slot = value;
  value->name = vir_is_numeral(text) && name.start[1] != '"' ? NULL : text;
}

static void parse_new_name(parser *p, name_list *names) {
  vir_token name = vir_take_kind(p->lexer, VIR_TOKEN_VALUE, "a name, such as '%x'");
  check_length(p, names->count, name);
  VIR_PUSH(p->scratch, *names, name);
}

/* Operands */

static vir_value *literal(parser *p, vir_token token, const vir_type *type) {
  return vir_const(&p->b, type, vir_token_bits(p->lexer, token, type));
}

static bool at_operand(const parser *p) {
  return p->lexer->token.kind == VIR_TOKEN_VALUE || p->lexer->token.kind == VIR_TOKEN_LITERAL;
}

/* Spaces tell the suffix in "5:u64" from the result type in "shared 5 : u64[]". */
static bool at_type_suffix(const parser *p) {
  const vir_token *colon = &p->lexer->token;
  return vir_next_is(p->lexer, ":") && !colon->follows_space && !strchr(" \t\r\n", colon->start[1]);
}

static void parse_operand(parser *p, operand_list *operands) {
  if (!at_operand(p))
    vir_fail_expected(p->lexer, "a value or a literal");
  operand next = {.token = vir_take(p->lexer)};
  if (next.token.kind == VIR_TOKEN_VALUE) {
    next.value = lookup(p, next.token);
  } else if (at_type_suffix(p)) {
    vir_take(p->lexer);
    next.value = literal(p, next.token, vir_parse_element_type(p->lexer));
  }
  check_length(p, operands->count, next.token);
  VIR_PUSH(p->scratch, *operands, next);
}

static void parse_operands(parser *p, operand_list *operands) {
  do
    parse_operand(p, operands);
  while (vir_accept(p->lexer, ","));
}

/* A list that may be empty starts on the line of its op. */
static operand_list parse_optional_operands(parser *p) {
  operand_list operands = {0};
  if (at_operand(p) && !p->lexer->token.starts_line)
    parse_operands(p, &operands);
  return operands;
}

/* Gives the literals their types, from left to right, and makes all of them the operands of `inst`. */
static void set_operands(parser *p, vir_value *inst, operand_list operands) {
  inst->parent = p->b.region;
  inst->args = vir_new_values(&p->b, (uint32_t)operands.count);
  const vir_type **known = VIR_NEW(p->scratch, const vir_type *, operands.count);
  for (uint32_t i = 0; i < operands.count; i++)
    known[i] = operands.items[i].value ? operands.items[i].value->type : NULL;
  for (uint32_t i = 0; i < operands.count; i++) {
    operand o = operands.items[i];
    if (!o.value) {
      known[i] = vir_implied_type(p->b.func, inst, known, i, vir_token_text(p->scratch, o.token));
      o.value = literal(p, o.token, known[i]);
    }
    inst->args.items[i] = o.value;
  }
}

/* Ops without regions */

static void parse_access(parser *p, operand_list *operands) {
  parse_operand(p, operands);
  vir_expect(p->lexer, "[");
  parse_operand(p, operands);
  vir_expect(p->lexer, "]");
  if (vir_accept(p->lexer, ","))
    parse_operands(p, operands);
}

static const char *parse_operands_and_text(parser *p, operand_list *operands) {
  while (at_operand(p)) {
    parse_operand(p, operands);
    if (!vir_accept(p->lexer, ","))
      vir_fail_expected(p->lexer, "',' and a string");
  }
  return vir_token_text(&p->module->arena, vir_take_kind(p->lexer, VIR_TOKEN_STRING, "a string"));
}

/* The count is checked here because the IR has a launch's arguments and its grid in one list. */
static void parse_arguments(parser *p, operand_list *operands, vir_token taker, size_t count) {
  size_t before = operands->count;
  vir_expect(p->lexer, "(");
  if (!vir_next_is(p->lexer, ")"))
    parse_operands(p, operands);
  vir_expect(p->lexer, ")");
  if (operands->count - before != count)
    FAIL(p, taker.loc, "'%.*s' takes %zu argument%s, but has %zu", VIR_SHOW(taker), count, plural(count),
         operands->count - before);
}

static void parse_call(parser *p, vir_value *inst, operand_list *operands) {
  vir_token name = vir_take_kind(p->lexer, VIR_TOKEN_FUNC, "a name, such as '@f'");
  inst->callee = vir_func_called(p->module, vir_token_text(p->scratch, name));
  if (!inst->callee)
    FAIL(p, name.loc, "'%.*s' is not defined\nnote: a function is defined before it is used", VIR_SHOW(name));
  parse_arguments(p, operands, name, inst->callee->params.count);
  if (inst->op == VIR_OP_LAUNCH && vir_next_is(p->lexer, "grid"))
    parse_arguments(p, operands, vir_take(p->lexer), 3);
}

/* An op that needs no type may declare one, and in a model a class after it. */
static void parse_result_type(parser *p, vir_value *inst) {
  bool is_needed = vir_op_is(inst->op, VIR_TYPED);
  if (!vir_accept(p->lexer, ":")) {
    if (is_needed)
      vir_fail_expected(p->lexer, "':' and the result type");
    return;
  }
  vir_loc loc = p->lexer->token.loc;
  inst->type = vir_parse_type(p->lexer);
  inst->declared = is_needed ? NULL : inst->type;
  if (inst->declared && (!vir_is_value(inst->type) || inst->type == &vir_unknown))
    FAIL(p, loc, "'%s' cannot be declared as %s", vir_ops[inst->op].name, inst->type->name);
  for (vir_class class = VIR_CLASS_INVARIANT; class <= VIR_CLASS_EVENT && !inst->declared_class; class++)
    if (vir_accept(p->lexer, vir_class_name(class)))
      inst->declared_class = class;
  if (inst->declared_class && p->b.func->kind != VIR_MODEL)
    FAIL(p, loc, "only the values of a model have a class, and '%s' is a %s", p->b.func->name,
         vir_func_kind_name(p->b.func->kind));
}

static vir_values parse_plain_op(parser *p, vir_value inst) {
  operand_list operands = {0};
  if (vir_ops[inst.op].rule == VIR_RULE_CALL)
    parse_call(p, &inst, &operands);
  else if (vir_op_is(inst.op, VIR_ACCESS))
    parse_access(p, &operands);
  else if (vir_op_is(inst.op, VIR_TEXT))
    inst.text = parse_operands_and_text(p, &operands);
  else if (vir_ops[inst.op].operands != 0 || inst.op == VIR_OP_RETURN)
    operands = parse_optional_operands(p);
  parse_result_type(p, &inst);
  set_operands(p, &inst, operands);
  vir_value *built = vir_emit(&p->b, inst);
  return built->type == &vir_void ? built->results : vir_prepend(&p->b, built, VIR_NO_VALUES);
}

/* Ops with regions */

static ending parse_region(parser *p);

/* In the body's memory, so that they can be an op's operands as they are. */
static vir_values zeros_like(parser *p, vir_values like) {
  vir_values zeros = {VIR_NEW(&p->b.body->arena, vir_value *, like.count), like.count};
  for (uint32_t i = 0; i < like.count; i++) {
    const vir_type *type = like.items[i]->type;
    if (vir_may_be_shaped(type)) /* infer-shapes makes it what it must be. */
      type = type == &vir_unknown ? &vir_f64 : type->element;
    zeros.items[i] = vir_has_literals(type) ? vir_const(&p->b, type, 0) : like.items[i];
  }
  return zeros;
}

static vir_values parse_patterned_region(parser *p) {
  ending end = parse_region(p);
  return end.exits ? zeros_like(p, vir_yield_pattern(p->b.region)) : end.yields;
}

static vir_values parse_if(parser *p, vir_value inst) {
  operand_list operands = {0};
  parse_operand(p, &operands);
  set_operands(p, &inst, operands);
  vir_value *op = vir_begin(&p->b, inst);
  ending first = parse_region(p);
  if (!vir_accept(p->lexer, "else")) {
    if (first.yields.count)
      FAIL(p, op->loc, "this 'if' yields values, so it needs an 'else' that does too");
    return vir_end(&p->b, VIR_NO_VALUES);
  }
  vir_else(&p->b, first.yields);
  vir_values yields = parse_patterned_region(p);
  /* Only now are the types known that the first arm left out. */
  if (first.exits)
    op->regions[0]->last->args = zeros_like(p, yields);
  return vir_end(&p->b, yields);
}

static void parse_carry(parser *p, name_list *names, operand_list *operands) {
  vir_expect(p->lexer, "(");
  do {
    parse_new_name(p, names);
    vir_expect(p->lexer, "=");
    parse_operand(p, operands);
  } while (vir_accept(p->lexer, ","));
  vir_expect(p->lexer, ")");
}

static vir_values parse_loop(parser *p, vir_value inst) {
  name_list names = {0};
  operand_list operands = {0};
  if (inst.op == VIR_OP_WHILE) {
    parse_operand(p, &operands);
  } else {
    parse_new_name(p, &names);
    vir_expect(p->lexer, "=");
    parse_operand(p, &operands);
    vir_expect(p->lexer, "to");
    parse_operand(p, &operands);
    inst.imm = vir_accept(p->lexer, "step") ? vir_take_u32(p->lexer) : 1;
  }
  if (vir_accept(p->lexer, "carry"))
    parse_carry(p, &names, &operands);
  set_operands(p, &inst, operands);
  vir_begin(&p->b, inst);
  for (size_t i = 0; i < names.count; i++)
    define(p, names.items[i], p->b.region->params.items[i]);
  return vir_end(&p->b, parse_patterned_region(p));
}

/* Statements */

static vir_values parse_op(parser *p, vir_value inst) {
  switch (vir_ops[inst.op].rule) {
  case VIR_RULE_IF: return parse_if(p, inst);
  case VIR_RULE_FOR:
  case VIR_RULE_WHILE: return parse_loop(p, inst);
  case VIR_RULE_YIELD: FAIL(p, p->b.loc, "'yield' gives no value to name");
  default: return parse_plain_op(p, inst);
  }
}

static void parse_statement(parser *p) {
  vir_arena mark = *p->scratch;
  name_list names = {0};
  if (p->lexer->token.kind == VIR_TOKEN_VALUE) {
    do
      parse_new_name(p, &names);
    while (vir_accept(p->lexer, ","));
    vir_expect(p->lexer, "=");
  }
  vir_token word = vir_take_kind(p->lexer, VIR_TOKEN_WORD, names.count ? "an op" : "an op or '}'");
  p->b.loc = word.loc;
  vir_values results = parse_op(p, vir_read_mnemonic(p->lexer->source, word.loc, vir_token_text(p->scratch, word)));
  if (names.count && names.count != results.count)
    FAIL(p, word.loc, "this '%.*s' gives %u value%s, but has %zu name%s", VIR_SHOW(word), results.count,
         plural(results.count), names.count, plural(names.count));
  for (size_t i = 0; i < names.count; i++)
    define(p, names.items[i], results.items[i]);
  vir_arena_rewind(p->scratch, mark);
}

static vir_values parse_yields(parser *p) {
  operand_list operands = parse_optional_operands(p);
  for (size_t i = 0; !p->b.region->owner && i < VIR_MIN(operands.count, p->results.count); i++)
    if (!operands.items[i].value && vir_has_literals(p->results.items[i]))
      operands.items[i].value = literal(p, operands.items[i].token, p->results.items[i]);
  vir_value yield = {.op = VIR_OP_YIELD};
  set_operands(p, &yield, operands);
  return yield.args;
}

/* Leaves the region open, with the builder's place at its end. */
static ending parse_region(parser *p) {
  const vir_region *region = p->b.region;
  const char *terminator = !region->owner && vir_has_results(p->b.func) ? "return" : "yield";
  vir_expect(p->lexer, "{");
  while (!vir_next_is(p->lexer, "}") && !vir_next_is(p->lexer, "yield") && !vir_next_is(p->lexer, terminator))
    parse_statement(p);
  p->b.loc = p->lexer->token.loc;
  if (vir_accept(p->lexer, "}"))
    return (ending){.exits = region->last && (region->last->op == VIR_OP_RETURN || region->last->op == VIR_OP_TRAP)};
  vir_expect(p->lexer, terminator);
  ending end = {.yields = parse_yields(p)};
  if (!vir_accept(p->lexer, "}"))
    vir_fail_expected(p->lexer, vir_format(p->scratch, "'}' after the '%s'", terminator));
  return end;
}

/* Functions */

static void check_results(const parser *p, vir_values results) {
  if (results.count != p->results.count)
    FAIL(p, p->b.loc, "'%s' is declared with %zu result%s, but returns %u", p->b.func->name, p->results.count,
         plural(p->results.count), results.count);
  for (uint32_t i = 0; i < results.count; i++)
    if (results.items[i]->type != p->results.items[i] && !vir_may_be_shaped(results.items[i]->type) &&
        !vir_may_be_shaped(p->results.items[i]))
      FAIL(p, p->b.loc, "result %u of '%s' is declared as %s, but is %s", i + 1, p->b.func->name,
           p->results.items[i]->name, results.items[i]->type->name);
}

/* Leaves the results that may be shaped to infer-shapes. */
static void promise_results(const parser *p) {
  vir_func *func = p->b.func;
  func->promised = VIR_NEW(&p->module->arena, const vir_type *, p->results.count);
  for (size_t i = 0; i < p->results.count; i++) {
    func->promised[i] = p->results.items[i];
    p->b.body->has_shapes |= vir_may_be_shaped(p->results.items[i]);
  }
}

static void parse_func(parser *p) {
  vir_func *func = vir_parse_signature(p->lexer, p->module, &p->results);
  p->values = (vir_map){0};
  vir_values params = vir_begin_body(&p->b, func);
  for (uint32_t i = 0; i < params.count; i++)
    *slot_of(p, params.items[i]->name) = params.items[i];
  vir_values results = parse_region(p).yields;
  if (func->kind != VIR_MODEL) {
    check_results(p, results);
    promise_results(p);
  }
  vir_end_body(&p->b, results);
}

void vir_parse_text(vir_module *module, const char *text, size_t size) {
  vir_keep_text(&module->source, &module->arena, text, size);
  vir_lexer lexer = vir_lexer_start(&module->source);
  parser p = {.lexer = &lexer, .module = module, .scratch = &module->context->scratch};
  vir_map aliases = {0};
  lexer.aliases = &aliases;
  while (lexer.token.kind != VIR_TOKEN_END) {
    const vir_type *named = vir_accept(&lexer, "type") ? vir_parse_alias(&lexer, &aliases) : NULL;
    if (!named)
      parse_func(&p);
    else if (named->kind == VIR_TYPE_FORMAT)
      module->last_format = named;
  }
}
