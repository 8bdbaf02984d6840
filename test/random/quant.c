/* Quantized data: codes and their scales, quant arrays, bit structs and block formats. */
#include "generator.h"

enum { LARGEST_FIXED = 100000 }; /* Even at the finest scale, its digits fit in 32 bits. */

/* Each of these writes a type. */

static member quant_int(generator *g, uint32_t bits) {
  type t = one_in(g, 4) ? (type)(U8 + below(g, I64)) : U32;
  fprintf(g->out, "q%c%u(%s)", "iu"[below(g, 2)], bits, types[t].name);
  return (member){.computed = t, .encoding = AS_INT};
}

static member quant_fixed(generator *g, uint32_t bits) {
  type t = allows(g, F64) && one_in(g, 4) ? F64 : F32;
  const char *scale = NAME_FROM(g, "1.0", "0.25", "0.1", "0.003", "7.0");
  fprintf(g->out, "qfx(q%c%u, %s, %s)", "iu"[below(g, 2)], bits, types[t].name, scale);
  return (member){.computed = t, .encoding = AS_FIXED};
}

static member int_or_fixed(generator *g, uint32_t bits) {
  return bits <= 32 && allows(g, F32) && one_in(g, 3) ? quant_fixed(g, bits) : quant_int(g, bits);
}

/* One float, or two that share an exponent. Returns the bits that they take, which are fewer than `room`. */
static uint32_t quant_floats(generator *g, buffer *b, uint32_t room, uint32_t *index) {
  bool shares = room >= 16 && one_in(g, 2);
  uint32_t exponent = 1 + below(g, room >= 16 ? 8 - shares : 4); /* With 8 bits, sharers could be infinite. */
  uint32_t most_digits = (room - exponent - 1) / (1 + shares);
  encoding alone = exponent == 8 ? AS_FLOAT_OR_NAN : AS_FLOAT;
  uint32_t used = exponent;
  fputs(shares ? "shared(" : "", g->out);
  for (uint32_t i = 0; i <= shares; i++) {
    uint32_t digits = 2 + below(g, (most_digits < 23 ? most_digits : 23) - 1);
    fprintf(g->out, "%sqfl(q%c%u, %u)", i ? ", " : "", "iu"[below(g, 2)], digits, exponent);
    b->members[b->member_count++] = (member){++*index, F32, shares ? AS_SHARER : alone};
    used += digits;
  }
  fputs(shares ? ")" : "", g->out);
  return used;
}

/* The members fill the word, since what becomes of unused bits depends on which stores come to stand in a row. */
static void bit_struct(generator *g, buffer *b) {
  fprintf(g->out, "bits%u(", b->unit_bits);
  for (uint32_t room = b->unit_bits, index = 0; room; index++) {
    fputs(index ? ", " : "", g->out);
    bool is_last = b->member_count + 2 >= MOST_MEMBERS;
    if (!is_last && room >= 8 && b->discipline != SUMMED && allows(g, F32) && one_in(g, 3)) {
      room -= quant_floats(g, b, room, &index);
      continue;
    }
    uint32_t bits = is_last || one_in(g, 5) ? room : 1 + below(g, room);
    b->members[b->member_count] = int_or_fixed(g, bits);
    b->members[b->member_count++].index = index;
    room -= bits;
  }
  fputs(")", g->out);
}

static void quant_array(generator *g, buffer *b) {
  uint32_t bits = one_in(g, 2) ? 1U << below(g, 4) : 1 + below(g, b->unit_bits / 2);
  b->elements_per_unit = b->unit_bits / bits;
  fprintf(g->out, "array%u(", b->unit_bits);
  b->members[b->member_count++] = int_or_fixed(g, bits);
  fprintf(g->out, ", %u)", b->elements_per_unit);
}

/* test/formats has the whole grammar. */
static void block_format(generator *g, buffer *b) {
  uint32_t bits = 1 + below(g, 8);
  b->elements_per_unit = 8U << below(g, 3);
  b->unit_bits = 32 + bits * b->elements_per_unit;
  fprintf(g->out, "format(%u values) {\n  d = f16\n  m = f16\n  q = u%u (%u)\n  value = %s\n}", b->elements_per_unit,
          bits, b->elements_per_unit, NAME_FROM(g, "d * q + m", "d * (q - 1) - m", "d * m * q"));
}

static void codes(generator *g, buffer *b) {
  type t = ONE_OF(g, type, I4, I8, U8, I16, FP4, NF4, F8E4M3, F8E5M2);
  b->element = (value){.type = allows(g, t) ? t : I4};
  b->unit_bits = types[b->element.type].bits;
  fprintf(g->out, "quantized<%s, scale %s, zero_point none>", types[b->element.type].name,
          NAME_FROM(g, "tensor", "group(32)", "channel(0)"));
}

static void begin_alias(generator *g, buffer *b, storage s) {
  b->storage = s;
  snprintf(b->spelling, sizeof b->spelling, "T%u", g->names++);
  fprintf(g->out, "type %s = ", b->spelling);
}

void choose_packing(generator *g, buffer *b) {
  static void (*const writers[])(generator *g, buffer *b) = {
      [CODES] = codes, [QUANT_ARRAY] = quant_array, [BIT_STRUCT] = bit_struct, [BLOCKS] = block_format};
  storage s = ONE_OF(g, storage, QUANT_ARRAY, BIT_STRUCT, BIT_STRUCT);
  if (b->discipline == READ_ONLY && allows(g, F32) && one_in(g, 3))
    s = BLOCKS;
  else if (b->discipline != SUMMED && !g->dialect.is_wire && one_in(g, 5))
    s = CODES;
  b->unit_bits = ONE_OF(g, uint32_t, 8, 16, 32, 32, 64, 64);
  if (g->dialect.is_wire || (b->unit_bits == 64 && g->dialect.lacks_wide_atomics))
    b->unit_bits = 32;
  b->combine = "add";
  begin_alias(g, b, s);
  writers[s](g, b);
  fputc('\n', g->out);
}

void make_bit_array(generator *g, buffer *b) {
  begin_alias(g, b, QUANT_ARRAY);
  b->unit_bits = b->elements_per_unit = 32;
  b->members[b->member_count++] = (member){.computed = U32, .encoding = AS_INT};
  fputs("array32(qu1, 32)\n", g->out);
}

/* What a fixed makes of a huge number is open, and so is what sharers make of one that is not finite. */
value encodable(generator *g, member m, value v) {
  if (m.encoding != AS_FIXED && m.encoding != AS_SHARER)
    return settled(g, v);
  v = binary(g, "max", v, number(v.type, -LARGEST_FIXED));
  return binary(g, "min", v, number(v.type, LARGEST_FIXED));
}

value random_scaling(generator *g) {
  type code = random_type(g);
  code = code == BOOL ? I4 : code;
  bool is_tame = code == FP4 || one_in(g, 2);
  value scale = is_tame ? number(F32, ONE_OF(g, double, 0, 0.5, 1, 0.1, -3)) : pick(g, F32, false);
  value zero = is_tame ? number(F32, ONE_OF(g, double, 0, 0, 1, 8, -2.5)) : pick(g, F32, false);
  if (one_in(g, 2))
    return define(g, F32, false, "dequantize %s, %s, %s", pick(g, code, false).name, scale.name, zero.name);
  value x = pick(g, F32, false);
  if (code == FP4)
    x = encodable(g, (member){.encoding = AS_FIXED}, x);
  return define(g, code, false, "quantize %s, %s, %s : %s", x.name, scale.name, zero.name, types[code].name);
}

value random_decode(generator *g, const buffer *b) {
  uint32_t columns = random_size(g);
  value index = random_index(g, false);
  value row = with(g, "div", index, columns);
  value column = with(g, "rem", index, columns + one_in(g, 4));
  return define(g, F32, false, "decode %s, %s, %s, %s", b->name,
                one_in(g, 6) ? g->small.name : literal(U32, columns).name, row.name, column.name);
}

static value neighbour(generator *g) {
  value index = with(g, one_in(g, 2) ? "add" : "sub", g->global, ONE_OF(g, uint32_t, 0, 1, 1, 2, 31, 32, 33, 64));
  return define(g, U32, false, "load %s[%s]", g->buffers[1].name, index.name);
}

static value small_number(generator *g, unsigned depth) {
  if (!depth)
    return one_in(g, 6) ? literal(U32, below(g, 4)) : neighbour(g);
  value a = small_number(g, depth - 1);
  value b = small_number(g, below(g, depth));
  if (one_in(g, 2))
    return binary(g, NAME_FROM(g, "add", "add", "add", "and", "or", "xor"), a, b);
  const char *op = NAME_FROM(g, "eq", "ne", "lt", "le", "gt", "ge");
  value holds = one_in(g, 4) ? compare(g, op, g->global, literal(U32, below(g, grid_lanes(g)))) : compare(g, op, a, b);
  return one_in(g, 2) ? convert(g, holds, U32) : choose(g, holds, a, b);
}

/* A cellular automaton, from the second buffer to the first. */
void bit_planes_body(generator *g) {
  line(g, "store %s[%s], %s", g->buffers[0].name, g->global.name, small_number(g, 2 + below(g, 3)).name);
}
