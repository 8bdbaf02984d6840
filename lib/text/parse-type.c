/* Parses types. Those of quant types and block formats have files of their own. */
#include "ir/coop.h"
#include "ir/shape.h"
#include "text/parser.h"

#include <stdlib.h>
#include <string.h>

static vir_sharing parse_sharing(vir_lexer *lexer, const char *label) {
  vir_expect(lexer, ",");
  vir_expect(lexer, label);
  vir_loc loc = lexer->token.loc;
  vir_sharing sharing = {.kind = vir_take_keyword(lexer, VIR_KEYWORDS("none", "tensor", "channel", "group"))};
  if (sharing.kind == VIR_SHARING_CHANNEL || sharing.kind == VIR_SHARING_GROUP)
    sharing.parameter = vir_take_argument(lexer, UINT32_MAX);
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

const vir_type *vir_parse_precision(vir_lexer *lexer) {
  return vir_take_keyword(lexer, VIR_KEYWORDS("f32", "f64")) ? &vir_f64 : &vir_f32;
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
  const vir_type *real = vir_parse_precision(lexer);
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
    element = vir_take_keyword(lexer, VIR_KEYWORDS("i32", "f32")) ? &vir_f32 : &vir_i32;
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
