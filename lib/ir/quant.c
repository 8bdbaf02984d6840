#include "ir/quant.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FIXED_BITS = 32, MOST_EXPONENT_BITS = 8, MOST_FRACTION_BITS = 23 };

#define REFUSE(site, ...) vir_fail_at((site).source, (site).loc, VIR_ERROR_INPUT, __VA_ARGS__)
#define NAME(site, ...) vir_format(&(site).source->context->scratch, __VA_ARGS__)

static const vir_type *intern(vir_site site, vir_type type) {
  type.lanes = 1;
  return vir_intern_type(site.source->context, type);
}

const vir_type *vir_quant_int_type(vir_site site, uint64_t bits, bool is_signed, const vir_type *compute) {
  if (bits < 1 || bits > 64)
    REFUSE(site, "a quant int has 1 to 64 bits, not %" PRIu64, bits);
  const vir_type *usual = vir_int_type(bits > 32 ? 64 : 32, is_signed);
  compute = compute ? compute : usual;
  if (compute->kind != VIR_TYPE_INT || compute->bits < 8)
    REFUSE(site, "the compute type of a quant int is an integer of 8 bits or more, not %s", compute->name);
  const char *name = NAME(site, "q%c%" PRIu64, is_signed ? 'i' : 'u', bits);
  return intern(site, (vir_type){.kind = VIR_TYPE_QUANT_INT,
                                 .name = compute == usual ? name : NAME(site, "%s(%s)", name, compute->name),
                                 .bits = bits,
                                 .is_signed = is_signed,
                                 .element = compute});
}

/* The name of a quant int without its compute type, which means nothing in digits. */
static const char *digits_name(vir_site site, const vir_type *digits) {
  if (digits->kind != VIR_TYPE_QUANT_INT)
    REFUSE(site, "digits are a quant int, such as qi13, not %s", digits->name);
  return vir_quant_int_type(site, digits->bits, digits->is_signed, NULL)->name;
}

const vir_type *vir_quant_fixed_type(vir_site site, const vir_type *digits, const vir_type *compute, double scale,
                                     const char *spelled) {
  const char *name = digits_name(site, digits);
  compute = compute ? compute : &vir_f32;
  if (digits->bits > MOST_FIXED_BITS)
    REFUSE(site, "a quant fixed has up to %d bits, but %s has %" PRIu64, MOST_FIXED_BITS, name, digits->bits);
  if (compute != &vir_f32 && compute != &vir_f64)
    REFUSE(site, "the compute type of a quant fixed is f32 or f64, not %s", compute->name);
  double least = compute == &vir_f32 ? FLT_MIN : DBL_MIN;
  if (!(fabs(scale) >= least && fabs(scale) <= 1 / least))
    REFUSE(site, "the scale is %s, but it and its reciprocal must be normal numbers of %s", spelled, compute->name);
  return intern(site, (vir_type){.kind = VIR_TYPE_QUANT_FIXED,
                                 .name = NAME(site, "qfx(%s, %s, %s)", name, compute->name, spelled),
                                 .bits = digits->bits,
                                 .is_signed = digits->is_signed,
                                 .element = compute,
                                 .step = scale});
}

const vir_type *vir_quant_float_type(vir_site site, const vir_type *digits, uint64_t exponent_bits) {
  const char *name = digits_name(site, digits);
  if (exponent_bits < 1 || exponent_bits > MOST_EXPONENT_BITS)
    REFUSE(site, "a quant float has 1 to %d exponent bits, not %" PRIu64, MOST_EXPONENT_BITS, exponent_bits);
  if (vir_magnitude_bits(digits) < 1 || vir_magnitude_bits(digits) > MOST_FRACTION_BITS)
    REFUSE(site, "a quant float has 1 to %d digit bits besides its sign, but %s has %u", MOST_FRACTION_BITS, name,
           vir_magnitude_bits(digits));
  return intern(site, (vir_type){.kind = VIR_TYPE_QUANT_FLOAT,
                                 .name = NAME(site, "qfl(%s, %" PRIu64 ")", name, exponent_bits),
                                 .bits = digits->bits,
                                 .is_signed = digits->is_signed,
                                 .element = &vir_f32,
                                 .exponent_bits = (uint32_t)exponent_bits});
}

static const vir_type *word_type(vir_site site, uint64_t bits) {
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
    REFUSE(site, "a word has 8, 16, 32 or 64 bits, not %" PRIu64, bits);
  return vir_int_type(bits, false);
}

const vir_type *vir_quant_array_type(vir_site site, uint64_t word_bits, const vir_type *element, uint64_t count) {
  const vir_type *word = word_type(site, word_bits);
  if (element->kind != VIR_TYPE_QUANT_INT && element->kind != VIR_TYPE_QUANT_FIXED)
    REFUSE(site, "a quant array holds quant ints or quant fixeds, not %s", element->name);
  if (count == 0)
    REFUSE(site, "a quant array holds at least 1 element, not 0");
  if (count > word_bits / element->bits)
    REFUSE(site, "%" PRIu64 " elements of %s overflow the word: they take %" PRIu64 " bits, and it has %" PRIu64, count,
           element->name, count * element->bits, word_bits);
  vir_member members[VIR_MAX_MEMBERS];
  for (uint32_t i = 0; i < count; i++)
    members[i] = (vir_member){element, i * (uint32_t)element->bits, -1, 0};
  return intern(site,
                (vir_type){.kind = VIR_TYPE_QUANT_ARRAY,
                           .name = NAME(site, "array%" PRIu64 "(%s, %" PRIu64 ")", word_bits, element->name, count),
                           .bits = word_bits,
                           .element = word,
                           .members = members,
                           .member_count = (uint32_t)count});
}

static void spell(vir_bit_layout *p, bool is_item, const char *text) {
  size_t length = strlen(p->name);
  snprintf(p->name + length, sizeof p->name - length, "%s%s", is_item && p->name[length - 1] != '(' ? ", " : "", text);
}

void vir_begin_bit_struct(vir_bit_layout *p, vir_site site, uint64_t word_bits) {
  *p = (vir_bit_layout){.word = word_type(site, word_bits)};
  snprintf(p->name, sizeof p->name, "bits%" PRIu64 "(", word_bits);
}

static uint32_t place(vir_bit_layout *p, const vir_type *type, int32_t exponent) {
  p->members[p->count] = (vir_member){type, p->used_bits, exponent, 0};
  p->used_bits += (uint32_t)type->bits;
  if (exponent >= 0)
    p->members[exponent].users |= UINT64_C(1) << p->count;
  return p->count++;
}

uint32_t vir_pack(vir_bit_layout *p, vir_site site, const vir_type *type) {
  if (!vir_is_quant(type))
    REFUSE(
        site,
        "member %u is %s, which is not a quant type\nnote: use one such as qi13, qfx(qi13, f32, 0.5) or qfl(qi13, 6)",
        p->count, type->name);
  bool is_float = type->kind == VIR_TYPE_QUANT_FLOAT;
  int32_t exponent = is_float && p->in_group ? p->group_exponent : -1;
  bool adds_exponent = is_float && exponent < 0;
  if (exponent >= 0 && p->members[exponent].type->bits != type->exponent_bits)
    REFUSE(site, "member %u, %s, has %u exponent bits, but the exponent that it shares has %" PRIu64, p->count,
           type->name, type->exponent_bits, p->members[exponent].type->bits);
  uint64_t used = p->used_bits + type->bits + (adds_exponent ? type->exponent_bits : 0);
  if (used > p->word->bits)
    REFUSE(site, "member %u, %s, overflows the word: %" PRIu64 " bits are used with it, and %" PRIu64 " are available",
           p->count + adds_exponent, type->name, used, p->word->bits);
  if (adds_exponent)
    p->group_exponent = exponent = (int32_t)place(p, vir_quant_int_type(site, type->exponent_bits, false, NULL), -1);
  p->group_fields++;
  spell(p, true, type->name);
  return place(p, type, exponent);
}

void vir_begin_group(vir_bit_layout *p, vir_site site) {
  if (p->in_group)
    REFUSE(site, "a shared group begins inside another");
  p->in_group = true;
  p->group_exponent = -1;
  p->group_fields = 0;
  spell(p, true, "shared(");
}

void vir_end_group(vir_bit_layout *p, vir_site site) {
  if (!p->in_group)
    REFUSE(site, "a shared group ends, but none has begun");
  if (p->group_exponent < 0)
    REFUSE(site, "this shared group has no quant float, and so no exponent to share");
  if (p->group_fields == 1)
    REFUSE(site, "member %u is alone in its shared group\nnote: place it outside the group, or add another float",
           p->count - 1);
  p->in_group = false;
  spell(p, false, ")");
}

const vir_type *vir_end_bit_struct(vir_bit_layout *p, vir_site site) {
  if (p->in_group)
    REFUSE(site, "the bit struct ends inside a shared group");
  if (p->count == 0)
    REFUSE(site, "a bit struct has at least one member");
  return intern(site, (vir_type){.kind = VIR_TYPE_BIT_STRUCT,
                                 .name = NAME(site, "%s)", p->name),
                                 .bits = p->word->bits,
                                 .element = p->word,
                                 .members = p->members,
                                 .member_count = p->count});
}

const vir_type *vir_member_type(vir_context *context, const vir_type *bit_struct, uint32_t index) {
  const char *name = vir_format(&context->scratch, "member %u of %s", index, bit_struct->name);
  return vir_intern_type(context, (vir_type){.kind = VIR_TYPE_MEMBER,
                                             .name = name,
                                             .bits = bit_struct->bits,
                                             .lanes = 1,
                                             .element = bit_struct->element,
                                             .container = bit_struct,
                                             .member = index});
}

uint64_t vir_sharers(const vir_type *container, uint32_t index) {
  int32_t exponent = container->members[index].exponent;
  uint64_t users = exponent < 0 ? 0 : container->members[exponent].users;
  return users & (users - 1) ? users : 0;
}

static uint64_t bits_of_member(const vir_member *member) { return vir_lane_mask(member->type) << member->offset; }

uint64_t vir_bits_of_members(const vir_type *container, uint64_t members) {
  uint64_t bits = 0;
  for (uint32_t i = 0; i < container->member_count; i++) {
    const vir_member *member = &container->members[i];
    if ((members >> i & 1) || (member->users & members))
      bits |= bits_of_member(member);
  }
  return bits;
}

bool vir_fills_word(const vir_type *container, uint64_t members) {
  return container->kind == VIR_TYPE_BIT_STRUCT &&
         vir_bits_of_members(container, members) == vir_bits_of_members(container, UINT64_MAX);
}
