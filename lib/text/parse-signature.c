/* Parses types, parameters and attributes. */
#include "text/parser.h"

#include "ir/coop.h"
#include "ir/shape.h"

#include <stdlib.h>
#include <string.h>

#define KEYWORDS(...)                                                                                                  \
  ((vir_keywords){(const char *const[]){__VA_ARGS__}, VIR_COUNT(((const char *const[]){__VA_ARGS__}))})

static uint32_t number_argument(vir_lexer *lexer, uint32_t limit) {
  vir_expect(lexer, "(");
  uint32_t number = (uint32_t)vir_take_number(lexer, limit);
  vir_expect(lexer, ")");
  return number;
}

static unsigned keyword_argument(vir_lexer *lexer, vir_keywords keywords) {
  vir_expect(lexer, "(");
  unsigned value = vir_take_keyword(lexer, keywords);
  vir_expect(lexer, ")");
  return value;
}

static vir_sharing parse_sharing(vir_lexer *lexer, const char *label) {
  vir_expect(lexer, ",");
  vir_expect(lexer, label);
  vir_loc loc = lexer->token.loc;
  vir_sharing sharing = {.kind = vir_take_keyword(lexer, KEYWORDS("none", "tensor", "channel", "group"))};
  if (sharing.kind == VIR_SHARING_CHANNEL || sharing.kind == VIR_SHARING_GROUP)
    sharing.parameter = number_argument(lexer, UINT32_MAX);
  if (sharing.kind == VIR_SHARING_GROUP && sharing.parameter == 0)
    VIR_SYNTAX_ERROR(lexer, loc, "the size of a group is 0; it must be at least 1");
  return sharing;
}

static const vir_type *parse_quantized(vir_lexer *lexer) {
  vir_expect(lexer, "<");
  const vir_type *storage = vir_scalar_type_named(lexer->token.start, lexer->token.length);
  if (!storage || storage == &vir_bool)
    vir_fail_expected(lexer, "an integer or float type for the codes");
  vir_take(lexer);
  vir_sharing scale = parse_sharing(lexer, "scale");
  vir_sharing zero_point = parse_sharing(lexer, "zero_point");
  vir_expect(lexer, ">");
  return vir_quantized_type(lexer->source->context, storage, scale, zero_point);
}

static const vir_type *parse_opaque(vir_lexer *lexer) {
  vir_context *context = lexer->source->context;
  vir_expect(lexer, "<");
  const char *label = vir_token_text(&context->scratch, vir_take_kind(lexer, VIR_TOKEN_WORD, "a label"));
  vir_expect(lexer, ",");
  uint64_t bits = vir_take_number(lexer, UINT64_MAX);
  vir_expect(lexer, ">");
  return vir_opaque_type(context, label, bits);
}

static const vir_type *parse_real(vir_lexer *lexer) {
  return vir_take_keyword(lexer, KEYWORDS("f32", "f64")) ? &vir_f64 : &vir_f32;
}

/* "complex<f64>", "cvector<f64, 3>" or "cmatrix<f64, 2, 3>". NULL if none starts here. */
static const vir_type *parse_shaped(vir_lexer *lexer) {
  static const char *const by_rank[] = {"complex", "cvector", "cmatrix"};
  vir_context *context = lexer->source->context;
  unsigned rank = 0;
  while (!vir_accept(lexer, by_rank[rank]))
    if (++rank == VIR_COUNT(by_rank))
      return vir_accept(lexer, "?") ? &vir_unknown : NULL;
  vir_expect(lexer, "<");
  const vir_type *real = parse_real(lexer);
  uint64_t extents[2] = {0};
  for (unsigned i = 0; i < rank; i++) {
    vir_expect(lexer, ",");
    extents[i] = vir_take_number(lexer, UINT64_MAX);
  }
  vir_expect(lexer, ">");
  if (rank == 2)
    return vir_cmatrix_type(context, real, extents[0], extents[1]);
  return rank ? vir_cvector_type(context, real, extents[0]) : vir_complex_type(context, real);
}

static uint32_t parse_coop_side(vir_lexer *lexer) {
  vir_expect(lexer, ",");
  vir_loc loc = lexer->token.loc;
  uint64_t side = vir_take_number(lexer, UINT64_MAX);
  if (!vir_is_coop_side(side))
    VIR_SYNTAX_ERROR(lexer, loc, "a side of a cooperative matrix is a power of two from %d to %d", VIR_LEAST_COOP_SIDE,
                     VIR_MAX_COOP_SIDE);
  return (uint32_t)side;
}

/* "coop<left, i8, 16, 32>", after the first word. */
static const vir_type *parse_coop(vir_lexer *lexer) {
  vir_expect(lexer, "<");
  vir_coop_use use = vir_take_keyword(lexer, (vir_keywords){vir_coop_use_names, VIR_COUNT(vir_coop_use_names)});
  vir_expect(lexer, ",");
  const vir_type *element = &vir_i8;
  if (use == VIR_COOP_SUM)
    element = vir_take_keyword(lexer, KEYWORDS("i32", "f32")) ? &vir_f32 : &vir_i32;
  else
    vir_expect(lexer, "i8");
  uint32_t rows = parse_coop_side(lexer);
  uint32_t columns = parse_coop_side(lexer);
  vir_expect(lexer, ">");
  return vir_coop_type(lexer->source->context, element, rows, columns, use);
}

/* "f32" or "f32x4". */
static const vir_type *parse_primitive(vir_lexer *lexer) {
  vir_context *context = lexer->source->context;
  vir_token token = vir_take_kind(lexer, VIR_TOKEN_WORD, "a type");
  const char *name = vir_token_text(&context->scratch, token);
  const char *times = name + strcspn(name, "x");
  const vir_type *element = vir_scalar_type_named(name, (size_t)(times - name));
  if (!element || (*times && !vir_is_numeral(times + 1)))
    VIR_SYNTAX_ERROR(lexer, token.loc, "unknown type '%.*s'\nnote: types are written as bool, u32, i8, f32 or f32x4",
                     VIR_SHOW(token));
  if (!*times)
    return element;
  unsigned long lanes = strtoul(times + 1, NULL, 10);
  if (lanes < 2 || lanes > VIR_MAX_LANES)
    VIR_SYNTAX_ERROR(lexer, token.loc, "a vector has 2 to %d lanes, not %.64s", VIR_MAX_LANES, times + 1);
  return vir_vector_type(context, element, (uint32_t)lanes);
}

const vir_type *vir_parse_element_type(vir_lexer *lexer) {
  const vir_type *type = lexer->aliases ? vir_map_get(lexer->aliases, lexer->token.start, lexer->token.length) : NULL;
  if (type) {
    vir_take(lexer);
    return type;
  }
  type = vir_parse_quant_type(lexer);
  type = type ? type : parse_shaped(lexer);
  type = type ? type : vir_parse_format_type(lexer);
  if (type)
    return type;
  if (vir_accept(lexer, "void"))
    return &vir_void;
  if (vir_accept(lexer, "coop"))
    return parse_coop(lexer);
  if (vir_accept(lexer, "quantized"))
    return parse_quantized(lexer);
  return vir_accept(lexer, "opaque") ? parse_opaque(lexer) : parse_primitive(lexer);
}

const vir_type *vir_parse_type(vir_lexer *lexer) {
  const vir_type *element = vir_parse_element_type(lexer);
  if (!vir_accept(lexer, "["))
    return element;
  vir_expect(lexer, "]");
  return vir_buffer_type(lexer->source->context, element);
}

const vir_type *vir_type_named(vir_context *context, const char *text) {
  vir_lexer lexer = vir_lexer_start_piece(context, "<type>", text);
  const vir_type *type = vir_parse_type(&lexer);
  vir_lexer_end_piece(&lexer);
  return type;
}

const vir_type *vir_parse_alias(vir_lexer *lexer, vir_map *aliases) {
  vir_token name = vir_take_kind(lexer, VIR_TOKEN_WORD, "a name for the type");
  /* Which keeps it from hiding a type of the language, today or later. */
  if (*name.start < 'A' || *name.start > 'Z')
    VIR_SYNTAX_ERROR(lexer, name.loc, "the name of a type starts with a capital letter, and '%.*s' does not",
                     VIR_SHOW(name));
  if (vir_map_get(aliases, name.start, name.length))
    VIR_SYNTAX_ERROR(lexer, name.loc, "two types are called '%.*s'", VIR_SHOW(name));
  vir_expect(lexer, "=");
  const vir_type *type = vir_parse_element_type(lexer);
  *vir_map_slot(&lexer->source->context->scratch, aliases, name.start, name.length) = (void *)type;
  return type;
}

typedef struct type_request {
  const vir_type **out;
  vir_context *context;
  const char *text;
} type_request;

static void find_type(void *data) {
  const type_request *r = data;
  *r->out = vir_type_named(r->context, r->text);
}

vir_status vir_type_parse(const vir_type **out, vir_context *context, const char *text) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  VIR_NEED(context, text);
  return vir_try(context, find_type, &(type_request){out, context, text});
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
  vir_keywords names = KEYWORDS("range", "binding", "sizes_grid", "memory", "locality", "coalesce", "align");
  for (unsigned seen = 0; lexer->token.kind == VIR_TOKEN_WORD;) {
    switch (take_attribute(lexer, names, &seen)) {
    case RANGE: parse_range(lexer, &param->info); break;
    case BINDING: param->binding = number_argument(lexer, UINT32_MAX); break;
    case SIZES_GRID: param->sizes_grid = true; break;
    case MEMORY: param->hints.kind = keyword_argument(lexer, vir_memory_words); break;
    case LOCALITY: param->hints.locality = keyword_argument(lexer, vir_locality_words); break;
    case COALESCE:
      param->hints.coalesces = true;
      param->hints.coalesce_axis = (uint8_t)number_argument(lexer, UINT8_MAX);
      break;
    default: param->hints.alignment = number_argument(lexer, UINT32_MAX); break;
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
  vir_keywords names = KEYWORDS("workgroup", "max_grid", "min_lanes", "nominal", "fused", "grain", "gang", "serial",
                                "long_spans", "float", "columns", "weight", "parameters", "tabulates", "precision");
  for (unsigned seen = 0; lexer->token.kind == VIR_TOKEN_WORD;) {
    switch (take_attribute(lexer, names, &seen)) {
    case WORKGROUP: parse_extent(lexer, func->workgroup); break;
    case MAX_GRID: parse_extent(lexer, func->max_grid); break;
    case MIN_LANES: func->min_lanes = number_argument(lexer, UINT32_MAX); break;
    case NOMINAL:
      func->nominal[1] = func->nominal[2] = 1;
      parse_extent(lexer, func->nominal);
      break;
    case FUSED: func->fused = number_argument(lexer, UINT32_MAX); break;
    case GRAIN: func->grain = number_argument(lexer, UINT32_MAX); break;
    case GANG: func->gang = number_argument(lexer, UINT32_MAX); break;
    case SERIAL: func->serial = true; break;
    case LONG_SPANS: func->has_long_spans = true; break;
    case FLOAT: func->float_mode = parse_float_mode(lexer); break;
    case COLUMNS: func->info.columns = number_argument(lexer, UINT32_MAX); break;
    case WEIGHT: func->info.weight = number_argument(lexer, VIR_NO_WEIGHT - 1); break;
    case PARAMETERS: func->info.parameters = number_argument(lexer, UINT32_MAX); break;
    case TABULATES: func->info.tabulates = true; break;
    default: func->info.precision = keyword_argument(lexer, KEYWORDS("f32", "f64")) ? &vir_f64 : &vir_f32; break;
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
  return vir_take_keyword(lexer, KEYWORDS(vir_func_kind_name(VIR_FUNC), vir_func_kind_name(VIR_KERNEL),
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
