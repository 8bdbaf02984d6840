/* The wire format's primitives, and its limits. */
#include "support/utf8.h"
#include "wire/write/writer.h"

#include <string.h>

#define OVER_LIMIT(w, what, limit) VIR_CANNOT_EXPRESS((w)->entry, (w)->place, "more than %d " what, limit)

void vir_put_bytes(wire_writer *w, const void *bytes, size_t size) {
  wire_bytes *out = w->out;
  if (out->count + size > out->capacity)
    out->items = vir_reserve(w->scratch, out->items, out->count, out->count + size, &out->capacity, 1);
  memcpy(out->items + out->count, bytes, size);
  out->count += size;
}

static void set_u32(uint8_t *at, uint32_t number) {
  for (size_t i = 0; i < sizeof number; i++)
    at[i] = (uint8_t)(number >> 8 * i);
}

void vir_put_u32(wire_writer *w, uint32_t number) {
  uint8_t bytes[sizeof number];
  set_u32(bytes, number);
  vir_put_bytes(w, bytes, sizeof bytes);
}

void vir_put_leb(wire_writer *w, uint64_t number) {
  for (; number > 0x7f; number >>= 7)
    vir_put_u8(w, (number & 0x7f) | 0x80);
  vir_put_u8(w, (unsigned)number);
}

void vir_put_string(wire_writer *w, const char *text) {
  size_t length_at = w->out->count;
  vir_put_u32(w, 0);
  for (const char *nul = NULL; (nul = strstr(text, "\xc0\x80")); text = nul + 2) {
    vir_put_bytes(w, text, (size_t)(nul - text));
    vir_put_u8(w, 0);
  }
  vir_put_bytes(w, text, strlen(text));
  size_t start = length_at + sizeof(uint32_t);
  size_t length = w->out->count - start;
  if (length > WIRE_MAX_STRING)
    OVER_LIMIT(w, "bytes in a name or a text", WIRE_MAX_STRING);
  if (vir_utf8_valid_prefix(w->out->items + start, length) < length)
    VIR_CANNOT_EXPRESS(w->entry, w->place, "a name or a text that is not UTF-8");
  set_u32(w->out->items + length_at, (uint32_t)length);
}

static void open_node(wire_writer *w, unsigned tag) {
  if (++w->depth > WIRE_MAX_DEPTH)
    OVER_LIMIT(w, "levels of nesting", WIRE_MAX_DEPTH);
  if (w->out->count > WIRE_MAX_PAYLOAD)
    OVER_LIMIT(w, "bytes of statements", WIRE_MAX_PAYLOAD);
  vir_put_u8(w, tag);
}

void vir_open_expression(wire_writer *w, wire_expression tag) { open_node(w, tag); }

void vir_open_statement(wire_writer *w, wire_statement tag) {
  if (++w->statements > WIRE_MAX_VALID_STATEMENTS)
    OVER_LIMIT(w, "statements", WIRE_MAX_VALID_STATEMENTS);
  /* The count of the body grows by one, from its lowest byte up. */
  for (size_t i = w->count_at; w->depth && ++w->out->items[i] == 0; i++) {
  }
  open_node(w, tag);
}

size_t vir_open_body(wire_writer *w) {
  size_t outer = w->count_at;
  w->count_at = w->out->count;
  vir_put_u32(w, 0);
  return outer;
}

const char *vir_unique_name(wire_writer *w, vir_map *names, const char *hint) {
  const char *name = hint;
  while (vir_map_get(names, name, strlen(name)))
    name = vir_format(w->scratch, "%s_%u", hint, ++w->suffix);
  *vir_map_slot(w->scratch, names, name, strlen(name)) = w;
  return name;
}
