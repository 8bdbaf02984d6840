#include "declaration.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct writer {
  dice *dice;
  FILE *fields, *planes, *value;
  uint32_t values;
  uint32_t next_bit, plane_start, plane_count;
} writer;

static uint32_t random_divisor(dice *d, uint32_t number, uint32_t most) {
  uint32_t divisor = roll(d, 1, most);
  while (number % divisor)
    divisor--;
  return divisor;
}

static void go_to_whole_byte(writer *w) { w->next_bit = (w->next_bit + 7) / 8 * 8; }

static void end_plane(writer *w) {
  go_to_whole_byte(w);
  uint32_t size = w->next_bit / 8 - w->plane_start;
  fprintf(w->planes, "%s%u", w->plane_count++ ? " + " : "", size);
  if (one_in(w->dice, 6))
    fprintf(w->planes, " by %u", random_divisor(w->dice, size, 8));
  w->plane_start += size;
}

/* Its items lie in order, or with two digits swapped, as ggml's nibbles do. */
static void write_piece(writer *w, const char *type, uint32_t bits, uint32_t count) {
  if (w->next_bit && w->plane_count < 3 && one_in(w->dice, 12))
    end_plane(w);
  if (bits > 16 || one_in(w->dice, 2))
    go_to_whole_byte(w);
  fprintf(w->fields, "%s at %u.%u", type, w->next_bit / 8, w->next_bit % 8);
  uint32_t ways = random_divisor(w->dice, count, 4);
  if (ways > 1)
    fprintf(w->fields, " (%u:%u, %u:%u)", count / ways, ways * bits, ways, bits);
  else if (count > 1)
    fprintf(w->fields, " (%u)", count);
  w->next_bit += count * bits;
}

static void write_integers(writer *w, bool is_signed, uint32_t width, uint32_t count) {
  for (uint32_t bits = 0, pieces = 1; width; width -= bits, pieces++) {
    bits = width > 8 ? 8 : width;
    bits = pieces < 3 && width <= 8 && one_in(w->dice, 3) ? roll(w->dice, 1, bits) : bits;
    char type[16];
    snprintf(type, sizeof type, "%c%u", is_signed && bits == width ? 'i' : 'u', bits);
    fputs(pieces > 1 ? " below " : "", w->fields);
    write_piece(w, type, bits, count);
  }
}

static void declare_integers(writer *w, const char *name, bool is_signed, uint32_t width, uint32_t count) {
  uint32_t first = count > 1 && one_in(w->dice, 6) ? roll(w->dice, 1, count - 1) : count;
  fprintf(w->fields, "  %s = ", name);
  write_integers(w, is_signed, width, first);
  if (first < count) {
    fputs(" then ", w->fields);
    write_integers(w, is_signed, width, count - first);
  }
  fputs("\n", w->fields);
}

static void declare_floats(writer *w, const char *name, uint32_t count, bool is_code) {
  static const struct {
    const char *name;
    uint32_t bits;
  } types[] = {{"fp4", 4},  {"nf4", 4},  {"f8e4m3", 8}, {"f8e5m2", 8}, {"e8m0", 8},
               {"f16", 16}, {"f16", 16}, {"bf16", 16},  {"f32", 32}};
  uint32_t type = roll(w->dice, 0, is_code ? 3 : 8);
  fprintf(w->fields, "  %s = ", name);
  write_piece(w, types[type].name, types[type].bits, count);
  fputs("\n", w->fields);
}

/* The levels are whole numbers that span a byte, or fractions. */
static void declare_lookup(writer *w, const char *name, uint32_t width, uint32_t count) {
  bool are_whole = one_in(w->dice, 2);
  fprintf(w->fields, "  %s_levels = table(", name);
  for (uint32_t i = 0; i < 1U << width; i++)
    fprintf(w->fields, "%s%.4f", i ? ", " : "", are_whole ? roll(w->dice, 0, 255) - 128.0 : roll_float(w->dice));
  fputs(")\n", w->fields);
  declare_integers(w, name, false, width, count);
  fprintf(w->value, "%s_levels[%s]", name, name);
}

static void write_factor(writer *w, const char *name, uint32_t count) {
  uint32_t width = roll(w->dice, 2, 8);
  switch (roll(w->dice, 0, 7)) {
  case 0: declare_lookup(w, name, roll(w->dice, 1, 4), count); break;
  case 1:
    declare_integers(w, name, false, width, count);
    fprintf(w->value, "exp2(%s - %u)", name, 1U << (width - 1));
    break;
  case 2:
    declare_integers(w, name, one_in(w->dice, 2), one_in(w->dice, 4) ? width + 6 : width, count);
    fprintf(w->value, "(%s - %u)", name, roll(w->dice, 0, 2));
    break;
  default: declare_floats(w, name, count, false); fputs(name, w->value);
  }
}

static void write_product(writer *w, const char *coarse, const char *fine, uint32_t runs) {
  if (one_in(w->dice, 3)) {
    write_factor(w, coarse, random_divisor(w->dice, runs, 2));
    fputs(" * ", w->value);
  }
  write_factor(w, fine, runs);
  fputs(one_in(w->dice, 8) ? " / 7" : "", w->value);
}

static void write_code(writer *w, uint32_t runs) {
  uint32_t width = roll(w->dice, 1, 8);
  uint32_t kind = roll(w->dice, 0, 7);
  fputs("(", w->value);
  if (kind < 2)
    declare_lookup(w, "q", width, w->values);
  else if (kind == 2)
    declare_floats(w, "q", w->values, true);
  else
    declare_integers(w, "q", kind == 3, width, w->values);
  fputs(kind < 2 ? "" : "q", w->value);

  if (one_in(w->dice, 4)) {
    if (one_in(w->dice, 3))
      declare_floats(w, "z", runs, false);
    else
      declare_integers(w, "z", one_in(w->dice, 4), width, runs);
    fputs(one_in(w->dice, 4) ? " - z - 1" : " - z", w->value);
  } else if (kind > 3 && !one_in(w->dice, 4)) {
    fprintf(w->value, " - %.1f", (1U << (width - 1)) - roll(w->dice, 0, 2) / 2.0);
  }
  fputs(")", w->value);
}

static void write_value(writer *w, uint32_t runs) {
  if (!one_in(w->dice, 16)) {
    write_product(w, "d", "s", runs);
    fputs(" * ", w->value);
  }
  write_code(w, runs);
  if (one_in(w->dice, 3)) {
    fputs(one_in(w->dice, 2) ? " + " : " - ", w->value);
    write_product(w, "e", "m", one_in(w->dice, 4) ? random_divisor(w->dice, w->values, 4) : runs);
  }
}

char *random_declaration(dice *d) {
  static const uint32_t groups[] = {4, 8, 12, 16, 16, 20, 24, 32, 32, 32, 40, 48, 64, 64, 96, 100, 128, 256};
  uint32_t group = one_in(d, 8) ? roll(d, 1, 70) : PICK(d, groups);
  uint32_t runs = group > 64 || one_in(d, 2) ? 1 : roll(d, 2, group > 16 ? 4 : 16);
  char *parts[3];
  size_t sizes[3];
  writer w = {d, open_memstream(&parts[0], &sizes[0]), open_memstream(&parts[1], &sizes[1]),
              open_memstream(&parts[2], &sizes[2]), .values = group * runs};
  write_value(&w, runs);
  end_plane(&w);
  fclose(w.fields);
  fclose(w.planes);
  fclose(w.value);
  char *text = NULL;
  if (asprintf(&text, "type F = format(%u values, %s bytes) {\n%s  value = %s\n}\n", w.values, parts[1], parts[0],
               parts[2]) < 0)
    abort();
  for (size_t i = 0; i < 3; i++)
    free(parts[i]);
  return text;
}
