/* Parses what comes before a body: parameters, results and attributes. */
#include "text/parser.h"

static unsigned keyword_argument(vir_lexer *lexer, vir_keywords keywords) {
  vir_expect(lexer, "(");
  unsigned value = vir_take_keyword(lexer, keywords);
  vir_expect(lexer, ")");
  return value;
}

/* Takes one of `names`, none of which may come twice. `seen` is a set of them. */
static unsigned take_attribute(vir_lexer *lexer, vir_keywords names, unsigned *seen) {
  vir_loc loc = lexer->token.loc;
  unsigned attribute = vir_take_keyword(lexer, names);
  if (*seen & 1U << attribute)
    VIR_SYNTAX_ERROR(lexer, loc, "'%s' is given twice", names.words[attribute]);
  *seen |= 1U << attribute;
  return attribute;
}

static void parse_range(vir_lexer *lexer, vir_param_info *info) {
  vir_expect(lexer, "(");
  info->has_range = true;
  info->range_begin = vir_take_number(lexer, UINT64_MAX);
  vir_expect(lexer, ",");
  info->range_end = vir_take_number(lexer, UINT64_MAX);
  vir_expect(lexer, ")");
}

static void parse_param_attributes(vir_lexer *lexer, vir_param *param) {
  enum { RANGE, BINDING, SIZES_GRID, MEMORY, LOCALITY, COALESCE, ALIGN };
  vir_keywords names = VIR_KEYWORDS("range", "binding", "sizes_grid", "memory", "locality", "coalesce", "align");
  for (unsigned seen = 0; lexer->token.kind == VIR_TOKEN_WORD;) {
    switch (take_attribute(lexer, names, &seen)) {
    case RANGE: parse_range(lexer, &param->info); break;
    case BINDING: param->binding = vir_take_argument(lexer, UINT32_MAX); break;
    case SIZES_GRID: param->sizes_grid = true; break;
    case MEMORY: param->hints.kind = keyword_argument(lexer, vir_memory_words); break;
    case LOCALITY: param->hints.locality = keyword_argument(lexer, vir_locality_words); break;
    case COALESCE:
      param->hints.coalesces = true;
      param->hints.coalesce_axis = (uint8_t)vir_take_argument(lexer, UINT8_MAX);
      break;
    default: param->hints.alignment = vir_take_argument(lexer, UINT32_MAX); break;
    }
  }
}

static vir_role parse_role(vir_lexer *lexer) {
  for (vir_role role = VIR_ROLE_IN; role <= VIR_ROLE_INOUT; role++)
    if (vir_accept(lexer, vir_role_words.words[role]))
      return role;
  return VIR_ROLE_SCALAR;
}

void vir_parse_param(vir_lexer *lexer, vir_func *func, const char *name, vir_loc loc) {
  vir_param param = {.info.name = name, .binding = (uint32_t)func->params.count, .loc = loc};
  param.info.role = parse_role(lexer);
  vir_loc type_loc = lexer->token.loc;
  param.info.type = vir_parse_element_type(lexer);
  if (param.info.role != VIR_ROLE_SCALAR) {
    vir_expect(lexer, "[");
    param.info.count = vir_next_is(lexer, "]") ? 0 : vir_take_u32(lexer);
    vir_expect(lexer, "]");
  } else if (vir_next_is(lexer, "[")) {
    VIR_SYNTAX_ERROR(lexer, type_loc, "buffer '%s' has no role\nnote: write 'in', 'out' or 'inout' before its type",
                     name);
  }
  parse_param_attributes(lexer, &param);
  vir_func_add_param(func, param);
}

/* Axes that are left out keep their default. */
static void parse_extent(vir_lexer *lexer, uint32_t extent[3]) {
  vir_expect(lexer, "(");
  for (int axis = 0; axis == 0 || (axis < 3 && vir_accept(lexer, ",")); axis++)
    extent[axis] = vir_take_u32(lexer);
  vir_expect(lexer, ")");
}

static unsigned parse_float_mode(vir_lexer *lexer) {
  unsigned mode = 0;
  vir_expect(lexer, "(");
  do
    take_attribute(lexer, vir_float_mode_words, &mode);
  while (vir_accept(lexer, ","));
  vir_expect(lexer, ")");
  return mode;
}

void vir_parse_func_attributes(vir_lexer *lexer, vir_func *func) {
  enum {
    WORKGROUP,
    MAX_GRID,
    MIN_LANES,
    NOMINAL,
    FUSED,
    GRAIN,
    GANG,
    SERIAL,
    LONG_SPANS,
    FLOAT,
    COLUMNS,
    WEIGHT,
    PARAMETERS,
    TABULATES,
    PRECISION
  };
  vir_keywords names = VIR_KEYWORDS("workgroup", "max_grid", "min_lanes", "nominal", "fused", "grain", "gang", "serial",
                                    "long_spans", "float", "columns", "weight", "parameters", "tabulates", "precision");
  for (unsigned seen = 0; lexer->token.kind == VIR_TOKEN_WORD;) {
    switch (take_attribute(lexer, names, &seen)) {
    case WORKGROUP: parse_extent(lexer, func->workgroup); break;
    case MAX_GRID: parse_extent(lexer, func->max_grid); break;
    case MIN_LANES: func->min_lanes = vir_take_argument(lexer, UINT32_MAX); break;
    case NOMINAL:
      func->nominal[1] = func->nominal[2] = 1;
      parse_extent(lexer, func->nominal);
      break;
    case FUSED: func->fused = vir_take_argument(lexer, UINT32_MAX); break;
    case GRAIN: func->grain = vir_take_argument(lexer, UINT32_MAX); break;
    case GANG: func->gang = vir_take_argument(lexer, UINT32_MAX); break;
    case SERIAL: func->serial = true; break;
    case LONG_SPANS: func->has_long_spans = true; break;
    case FLOAT: func->float_mode = parse_float_mode(lexer); break;
    case COLUMNS: func->info.columns = vir_take_argument(lexer, UINT32_MAX); break;
    case WEIGHT: func->info.weight = vir_take_argument(lexer, VIR_NO_WEIGHT - 1); break;
    case PARAMETERS: func->info.parameters = vir_take_argument(lexer, UINT32_MAX); break;
    case TABULATES: func->info.tabulates = true; break;
    default:
      vir_expect(lexer, "(");
      func->info.precision = vir_parse_precision(lexer);
      vir_expect(lexer, ")");
      break;
    }
  }
}

static void parse_params(vir_lexer *lexer, vir_func *func) {
  vir_expect(lexer, "(");
  while (!vir_next_is(lexer, ")")) {
    vir_token name = vir_take_kind(lexer, VIR_TOKEN_VALUE, "a parameter, such as '%a: in f32[]'");
    vir_expect(lexer, ":");
    vir_parse_param(lexer, func, vir_token_text(&func->module->arena, name), name.loc);
    if (!vir_accept(lexer, ","))
      break;
  }
  vir_expect(lexer, ")");
}

static vir_result_types parse_results(vir_lexer *lexer) {
  vir_result_types results = {0};
  bool is_list = vir_accept(lexer, "(");
  do {
    const vir_type *type = vir_parse_element_type(lexer);
    VIR_PUSH(&lexer->source->context->scratch, results, type);
  } while (is_list && vir_accept(lexer, ","));
  if (is_list)
    vir_expect(lexer, ")");
  return results;
}

vir_func_kind vir_parse_func_kind(vir_lexer *lexer) {
  return vir_take_keyword(lexer, VIR_KEYWORDS(vir_func_kind_name(VIR_FUNC), vir_func_kind_name(VIR_KERNEL),
                                              vir_func_kind_name(VIR_TASK), vir_func_kind_name(VIR_PROGRAM),
                                              vir_func_kind_name(VIR_MODEL)));
}

vir_func *vir_parse_signature(vir_lexer *lexer, vir_module *module, vir_result_types *results) {
  vir_func_kind kind = vir_parse_func_kind(lexer);
  vir_token name = vir_take_kind(lexer, VIR_TOKEN_FUNC, "a name, such as '@main'");
  vir_func *func = vir_func_new(module, kind, vir_token_text(&module->context->scratch, name), name.loc);
  parse_params(lexer, func);
  if (kind == VIR_MODEL && vir_next_is(lexer, "->"))
    VIR_SYNTAX_ERROR(lexer, lexer->token.loc, "a model declares no results\nnote: they are what it returns");
  if (kind != VIR_FUNC && vir_next_is(lexer, "->"))
    VIR_SYNTAX_ERROR(lexer, lexer->token.loc, "a %s has no results\nnote: write them to an 'out' buffer",
                     vir_func_kind_name(kind));
  *results = vir_accept(lexer, "->") ? parse_results(lexer) : (vir_result_types){0};
  vir_parse_func_attributes(lexer, func);
  return func;
}
