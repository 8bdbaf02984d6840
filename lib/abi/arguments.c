#include "abi/arguments.h"

#include "abi/overlap.h"
#include "ir/scales.h"

#include <inttypes.h>
#include <string.h>

/* One argument, and the place of its errors. */
typedef struct subject {
  const vir_source *source;
  const vir_func *func;
  const vir_param_info *param;
  vir_argument argument;
  vir_loc loc;
} subject;

#define REFUSE(s, format, ...)                                                                                         \
  vir_fail_at((s)->source, (s)->loc, VIR_ERROR_INPUT, "argument '%s' of '%s' " format, (s)->param->name,               \
              (s)->func->name, __VA_ARGS__)

static void check_scalar(const subject *s) {
  const vir_type *type = s->param->type;
  if (s->argument.size != vir_size_of(type, 1))
    REFUSE(s, "has %zu bytes, but %s takes %" PRIu64, s->argument.size, type->name, vir_size_of(type, 1));
  const unsigned char *first = s->argument.data;
  if (type == &vir_bool && *first > 1)
    REFUSE(s, "is %u, but a bool must be 0 or 1", *first);
}

vir_argument_rule vir_argument_rule_of(const vir_param_info *param) {
  const vir_type *type = param->type;
  if (param->role == VIR_ROLE_SCALAR)
    return (vir_argument_rule){vir_size_of(type, 1), vir_size_of(type, 1), 1};
  bool is_bytes = type->kind == VIR_TYPE_OPAQUE || type->kind == VIR_TYPE_FORMAT;
  vir_argument_rule rule = {vir_size_of(type, param->count), VIR_MAX_BUFFER_SIZE,
                            is_bytes ? 1 : vir_size_of(vir_lane_type(type), 1)};
  if (param->role == VIR_ROLE_OUT && param->count)
    rule.most = rule.least;
  else if (type->bits)
    rule.most = VIR_MIN(rule.most, vir_size_of(type, VIR_MAX_ARRAY_LENGTH));
  return rule;
}

static _Noreturn void refuse_size(const subject *s, vir_argument_rule rule) {
  size_t size = s->argument.size;
  bool is_exact = s->param->role == VIR_ROLE_OUT && s->param->count;
  if (size > VIR_MAX_BUFFER_SIZE)
    REFUSE(s, "has %zu bytes; the limit is %zu", size, VIR_MAX_BUFFER_SIZE);
  if (size > rule.most && !is_exact)
    REFUSE(s, "has more than %u elements, the limit for a buffer", VIR_MAX_ARRAY_LENGTH);
  REFUSE(s, "has %zu bytes, but %s[%u] needs %s %" PRIu64, size, s->param->type->name, s->param->count,
         is_exact ? "exactly" : "at least", rule.least);
}

static void check_buffer(const subject *s) {
  vir_argument_rule rule = vir_argument_rule_of(s->param);
  if (s->argument.size < rule.least || s->argument.size > rule.most)
    refuse_size(s, rule);
  if (s->argument.size && (uintptr_t)s->argument.data % rule.alignment)
    REFUSE(s, "must be aligned to %" PRIu64 " bytes, as it holds %s", rule.alignment, s->param->type->name);
}

static bool is_as_declared(const subject *s) {
  return s->argument.size == vir_size_of(s->param->type, s->param->count);
}

/* A declared count tells the elements from the padding in the last byte. */
static uint32_t length_of(const subject *s) {
  return is_as_declared(s) ? s->param->count : vir_length_of(s->param->type, s->argument.size);
}

/* `buffers` has the subject of each buffer, by its name. */
static void check_companions(const subject *s, const vir_map *buffers) {
  vir_arena *scratch = &s->source->context->scratch;
  const vir_type *type = s->param->type;
  vir_scaled_lengths lengths = {s->param->name, type, length_of(s),
                                .may_have_padding = !is_as_declared(s) && type->bits < 8};
  for (vir_companion which = 0; which < VIR_COMPANION_COUNT; which++) {
    const char *name = vir_companion_name(scratch, s->param->name, which);
    const subject *companion = vir_map_get(buffers, name, strlen(name));
    lengths.companions[which] = companion ? (int64_t)length_of(companion) : VIR_UNKNOWN_LENGTH;
  }
  const char *fault = vir_find_length_fault(scratch, &lengths);
  if (fault)
    vir_fail_at(s->source, s->loc, VIR_ERROR_INPUT, "%s", fault);
}

static bool holds_codes(const subject *s) { return s->param->type->kind == VIR_TYPE_QUANTIZED; }

static subject subject_at(const vir_source *source, const vir_func *func, const vir_argument *arguments,
                          const vir_value *launch, size_t index) {
  const vir_param *param = &func->params.items[index];
  return (subject){source, func, &param->info, arguments[index], launch ? launch->loc : param->loc};
}

static void check_scales(const vir_source *source, const vir_func *func, const vir_argument *arguments,
                         const vir_value *launch) {
  vir_arena *scratch = &source->context->scratch;
  subject *all = VIR_NEW(scratch, subject, func->params.count);
  vir_map buffers = {0};
  for (size_t i = 0; i < func->params.count; i++) {
    all[i] = subject_at(source, func, arguments, launch, i);
    if (all[i].param->role != VIR_ROLE_SCALAR)
      *vir_map_slot(scratch, &buffers, all[i].param->name, strlen(all[i].param->name)) = &all[i];
  }
  for (size_t i = 0; i < func->params.count; i++)
    if (holds_codes(&all[i]))
      check_companions(&all[i], &buffers);
}

void vir_check_arguments(const vir_source *source, const vir_func *func, const vir_argument *arguments,
                         const vir_value *launch) {
  bool has_codes = false;
  for (size_t i = 0; i < func->params.count; i++) {
    subject s = subject_at(source, func, arguments, launch, i);
    if (!s.argument.data && s.argument.size)
      REFUSE(&s, "is NULL, but is said to have %zu bytes", s.argument.size);
    (s.param->role == VIR_ROLE_SCALAR ? check_scalar : check_buffer)(&s);
    has_codes |= holds_codes(&s);
  }
  if (has_codes)
    check_scales(source, func, arguments, launch);
}

void vir_check_overlap(const vir_source *source, const vir_func *func, const vir_argument *arguments) {
  const vir_param *params = func->params.items;
  vir_extent few[VIR_FEW_EXTENTS];
  vir_extent *extents = few;
  if (func->params.count > VIR_COUNT(few))
    extents = VIR_NEW_UNSET(&source->context->scratch, vir_extent, func->params.count);
  size_t count = 0;
  for (uint32_t i = 0; i < func->params.count; i++)
    if (arguments[i].size)
      extents[count++] = vir_extent_of(arguments[i].data, arguments[i].size, i, params[i].info.role >= VIR_ROLE_OUT);
  vir_clash clash = vir_find_clash(extents, count);
  if (clash.lower)
    vir_fail_at(source, params[clash.upper->param].loc, VIR_ERROR_INPUT,
                "arguments '%s' and '%s' of '%s' overlap, and one of them is written",
                params[clash.lower->param].info.name, params[clash.upper->param].info.name, func->name);
}

typedef struct word_search {
  const vir_func *func;
  vir_word_need *needs;
} word_search;

/* A view may be wider than what its root is aligned to. Plain accesses bear that, but an atomic does not. */
static void note_words(const vir_value *inst, void *data) {
  word_search *s = data;
  bool is_padded = inst->op == VIR_OP_PADDED;
  if (!is_padded && !vir_is_atomic(inst))
    return;
  const vir_value *root = vir_buffer_root(vir_arg(inst, 0));
  if (root->op != VIR_OP_PARAM)
    return;
  vir_word_need *need = &s->needs[root->imm];
  uint8_t word = (uint8_t)vir_size_of(is_padded ? &vir_u32 : inst->type, 1);
  if (word > vir_argument_rule_of(&s->func->params.items[root->imm].info).alignment)
    need->alignment = VIR_MAX(need->alignment, word);
  need->is_padded |= is_padded;
}

const vir_word_need *vir_find_word_needs(const vir_func *func) {
  word_search search = {func, VIR_NEW(&func->module->context->scratch, vir_word_need, func->params.count)};
  vir_walk(func->body->region, note_words, &search);
  return search.needs;
}
