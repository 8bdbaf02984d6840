/* Quantized buffers. A load gives a code, which copies and computes as its storage type does. The reader keeps aside
 * the number that the code stands for, and hands that to a cast to a float. If there is no such cast, dce removes it.
 */
#include "wire/reader.h"

#define FAULT(r, ...) vir_format(&(r)->b->context->scratch, __VA_ARGS__)

/* What a value stands for, if it is a code. */
typedef struct meaning {
  vir_value *number;
  const char *fault; /* Why there is no number. It is an error only if the number is asked for. */
  /* A loop may show only later that it carries codes, so these two are kept of what seems to be a plain number. */
  bool was_cast;                      /* To a float; or so was a value that may be this one. */
  VIR_LIST(struct meaning *) sources; /* The plain numbers that this value may be. */
} meaning;

static const char lost_scale[] =
    "a code of a Quantized buffer has lost its scale, in a variable that an 'if' or a 'loop' assigns\n"
    "note: cast the code to F32 before it is assigned";

static meaning *facts_of(wire_reader *r, const vir_value *x) {
  vir_arena *scratch = &r->b->context->scratch;
  uint64_t key[] = {r->phase, x->id};
  void **slot = vir_map_slot(scratch, &r->meanings, key, sizeof key);
  if (!*slot)
    *slot = VIR_NEW(scratch, meaning, 1);
  return *slot;
}

/* NULL if `x` is no code. */
static const meaning *meaning_of(wire_reader *r, const vir_value *x) {
  const meaning *m = facts_of(r, x);
  return m->number || m->fault ? m : NULL;
}

static const char *companion_fault(const wire_reader *r, const wire_buffer *codes, vir_companion which) {
  vir_sharing sharing = vir_sharing_of(codes->type.element, which);
  const wire_buffer *companion = codes->companions[which];
  const char *name = codes->param.info.name;
  const char *what = which == VIR_SCALES ? "scales" : "zero points";
  if (sharing.kind == VIR_SHARING_NONE)
    return NULL;
  if (sharing.kind == VIR_SHARING_CHANNEL && sharing.parameter > 1)
    return FAULT(r,
                 "buffer '%s' has its %s along axis %u, but a file gives no shape\n"
                 "note: use axis 0 for the outermost, or 1 for the innermost",
                 name, what, sharing.parameter);
  if (!companion)
    return FAULT(r, "buffer '%s' is %s, but there is no buffer '%s'\nnote: declare it, to hold the %s", name,
                 codes->type.element->name, vir_companion_name(&r->b->context->scratch, name, which), what);
  vir_type_kind kind = companion->type.element->kind;
  if (kind == VIR_TYPE_FLOAT || (kind == VIR_TYPE_INT && which == VIR_ZERO_POINTS))
    return NULL;
  return FAULT(r, "buffer '%s' holds %s, which cannot be the %s of '%s'\nnote: declare it as F32",
               companion->param.info.name, companion->type.name, what, name);
}

/* What the declarations show to be wrong, or NULL. The lengths that they leave open are checked at the start of a run.
 */
static const char *find_fault(const wire_reader *r, const wire_buffer *codes) {
  const vir_param_info *info = &codes->param.info;
  vir_scaled_lengths lengths = {.name = info->name, .type = info->type, .codes = info->count};
  for (vir_companion which = 0; which < VIR_COMPANION_COUNT; which++) {
    const char *fault = companion_fault(r, codes, which);
    if (fault)
      return fault;
    uint32_t count = codes->companions[which] ? codes->companions[which]->param.info.count : 0;
    lengths.companions[which] = count ? (int64_t)count : VIR_UNKNOWN_LENGTH;
  }
  return vir_find_length_fault(&r->b->context->scratch, &lengths);
}

/* A message repeats the names, which may be long, so each buffer's is made once. */
static const char *fault_of(wire_reader *r, const wire_buffer *codes) {
  wire_buffer *buffer = &r->file->buffers[codes->index];
  if (!buffer->is_checked)
    buffer->fault = find_fault(r, codes);
  buffer->is_checked = true;
  return buffer->fault;
}

static vir_value *shared_index(vir_builder *b, vir_sharing sharing, vir_value *codes, vir_value *companion,
                               vir_value *index) {
  if (sharing.kind == VIR_SHARING_TENSOR)
    return vir_const_u32(b, 0);
  if (sharing.kind == VIR_SHARING_GROUP)
    return vir_build_imm(b, VIR_OP_DIV, index, sharing.parameter);
  vir_value *channels = vir_len(b, companion);
  return sharing.parameter ? vir_rem(b, index, channels) : vir_div(b, index, vir_div(b, vir_len(b, codes), channels));
}

static vir_value *load_companion(vir_builder *b, const wire_buffer *codes, vir_companion which, vir_value *index) {
  if (!codes->companions[which])
    return vir_const(b, &vir_f32, 0);
  vir_value *buffer = codes->companions[which]->value;
  index = shared_index(b, vir_sharing_of(codes->type.element, which), codes->value, buffer, index);
  return vir_convert(b, vir_load(b, buffer, index), &vir_f32);
}

/* A `quantize` or a `dequantize` of `x`, with the scale and the zero point of element `index`. */
static vir_value *scaling(vir_builder *b, vir_op op, const wire_buffer *codes, vir_value *index, vir_value *x) {
  vir_value *scale = load_companion(b, codes, VIR_SCALES, index);
  vir_value *zero_point = load_companion(b, codes, VIR_ZERO_POINTS, index);
  const vir_type *type = op == VIR_OP_QUANTIZE ? codes->type.element->element : &vir_f32;
  return vir_build_typed(b, op, type, VIR_VALUES(x, scale, zero_point));
}

void vir_wire_note_load(wire_reader *r, const wire_buffer *buffer, vir_value *index, vir_value *code) {
  vir_builder *b = r->b;
  meaning m = {.fault = fault_of(r, buffer)};
  if (!m.fault) {
    vir_value *number = scaling(b, VIR_OP_DEQUANTIZE, buffer, index, code);
    /* Out of bounds the code is zero, which with a zero point would stand for something else. */
    m.number = buffer->companions[VIR_ZERO_POINTS]
                   ? vir_select(b, vir_lt(b, index, vir_len(b, buffer->value)), number, vir_const(b, &vir_f32, 0))
                   : number;
  }
  *facts_of(r, code) = m;
}

static void refuse_fault(const wire_reader *r, const char *fault) {
  if (fault)
    WIRE_REFUSE(r, WIRE_NO_MEANING, "%s", fault);
}

static void note_cast(wire_reader *r, meaning *cast) {
  vir_arena *scratch = &r->b->context->scratch;
  VIR_LIST(meaning *) waiting = {0};
  VIR_PUSH(scratch, waiting, cast);
  while (waiting.count) {
    meaning *m = waiting.items[--waiting.count];
    refuse_fault(r, m->fault);
    m->was_cast = true;
    for (; m->sources.count; m->sources.count--)
      VIR_PUSH(scratch, waiting, m->sources.items[m->sources.count - 1]);
  }
}

/* Notes that `x` may be `plain`, which is no code so far. */
static void note_source(wire_reader *r, const vir_value *x, const vir_value *plain) {
  meaning *m = facts_of(r, x);
  meaning *source = facts_of(r, plain);
  if (m->was_cast)
    note_cast(r, source);
  else
    VIR_PUSH(&r->b->context->scratch, m->sources, source);
}

void vir_wire_note_select(wire_reader *r, vir_value *select, vir_values arms) {
  for (uint32_t i = 0; i < 2; i++)
    if (!meaning_of(r, arms.items[i]))
      note_source(r, select, arms.items[i]);
  if (!meaning_of(r, arms.items[0]) && !meaning_of(r, arms.items[1]))
    return;
  vir_value *numbers[2];
  for (uint32_t i = 0; i < 2; i++) {
    const meaning *m = meaning_of(r, arms.items[i]);
    if (m && m->fault) {
      facts_of(r, select)->fault = m->fault;
      return;
    }
    numbers[i] = m ? m->number : vir_wire_convert(r, arms.items[i], &vir_f32);
  }
  facts_of(r, select)->number = vir_select(r->b, vir_arg(select, 0), numbers[0], numbers[1]);
}

void vir_wire_note_merge(wire_reader *r, vir_values merged, vir_values sources) {
  for (uint32_t i = 0; i < merged.count; i++) {
    meaning *m = facts_of(r, merged.items[i]);
    if (!meaning_of(r, sources.items[i]))
      note_source(r, merged.items[i], sources.items[i]);
    else if (m->was_cast)
      refuse_fault(r, lost_scale);
    else
      m->fault = lost_scale;
  }
}

vir_value *vir_wire_cast_operand(wire_reader *r, vir_value *x, const vir_type *target) {
  const meaning *m = meaning_of(r, x);
  if (!m && vir_is_float(target))
    note_cast(r, facts_of(r, x));
  if (!m || target->kind == VIR_TYPE_QUANTIZED)
    return x;
  if (!vir_is_float(target) || target == x->type) /* A value of its own, since it stands for nothing more. */
    return vir_build_typed(r->b, VIR_OP_BITCAST, x->type, VIR_VALUES(x));
  note_cast(r, facts_of(r, x));
  return m->number;
}

vir_value *vir_wire_quantize(wire_reader *r, const wire_buffer *buffer, vir_value *index, vir_value *x) {
  refuse_fault(r, fault_of(r, buffer));
  x = vir_canonical(r->b, vir_convert(r->b, x, &vir_f32));
  return vir_bitcast(r->b, scaling(r->b, VIR_OP_QUANTIZE, buffer, index, x), buffer->type.element);
}
