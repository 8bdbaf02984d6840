#include "ir/format.h"

#include <inttypes.h>

#define REFUSE(source, loc, ...) vir_fail_at(source, loc, VIR_ERROR_INPUT, __VA_ARGS__)

typedef struct placer {
  const vir_source *source;
  const vir_block_format *format;
  const vir_field **owners; /* By bit. */
} placer;

uint64_t vir_place_of(const vir_piece *piece, uint32_t item) {
  uint64_t place = piece->first_bit;
  for (uint32_t i = 0; i < piece->rank; item /= piece->extents[i++])
    place += (uint64_t)(item % piece->extents[i]) * piece->strides[i];
  return place;
}

static uint32_t plane_at(const vir_block_format *format, uint64_t bit) {
  uint32_t plane = format->plane_count - 1;
  while (bit / 8 < format->planes[plane].first)
    plane--;
  return plane;
}

static void claim(const placer *p, const vir_field *field, const vir_piece *piece, uint32_t item, uint64_t place) {
  uint64_t end = place + piece->type->bits;
  if (end > 8 * (uint64_t)p->format->size)
    REFUSE(p->source, piece->loc, "item %u of '%s' ends in byte %" PRIu64 ", past the %u bytes of the block", item,
           field->name, (end - 1) / 8, p->format->size);
  if (plane_at(p->format, place) != piece->plane || plane_at(p->format, end - 1) != piece->plane)
    REFUSE(p->source, piece->loc, "item %u of '%s' reaches into another plane\nnote: declare a piece for each plane",
           item, field->name);
  if (piece->type->bits > 16 && place % 8)
    REFUSE(p->source, piece->loc, "item %u of '%s' has over 16 bits, so it must start at a whole byte", item,
           field->name);
  for (uint64_t bit = place; bit < end; bit++) {
    if (p->owners[bit])
      REFUSE(p->source, piece->loc, "item %u of '%s' overlaps %s'%s' at bit %u of byte %u", item, field->name,
             p->owners[bit] == field ? "another part of " : "", p->owners[bit]->name, (unsigned)(bit % 8),
             (unsigned)(bit / 8));
    p->owners[bit] = field;
  }
}

static void place_piece(const placer *p, const vir_field *field, vir_piece *piece) {
  piece->plane = plane_at(p->format, piece->first_bit);
  piece->places = VIR_NEW(&p->source->context->arena, uint32_t, piece->count);
  for (uint32_t i = 0; i < piece->count; i++) {
    claim(p, field, piece, piece->first_item + i, vir_place_of(piece, i));
    piece->places[i] = (uint32_t)vir_place_of(piece, i);
  }
}

void vir_place_fields(const vir_source *source, vir_block_format *format) {
  placer p = {source, format, VIR_NEW(&source->context->scratch, const vir_field *, 8 * (size_t)format->size)};
  for (vir_field *field = format->fields; field < format->fields + format->field_count; field++) {
    if (format->values % field->count)
      REFUSE(source, field->loc, "'%s' has %u items, which do not divide the %u values of the block", field->name,
             field->count, format->values);
    for (uint32_t i = 0; i < field->piece_count; i++)
      place_piece(&p, field, &field->pieces[i]);
  }
}
