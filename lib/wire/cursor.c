#include "wire/cursor.h"

#include "support/utf8.h"

#include <inttypes.h>
#include <string.h>

#define ENCODE_AGAIN "encode the program again; the file's writer does not follow the wire format"

static const struct {
  const char *kind, *fix;
} faults[] = {
    [WIRE_BAD_VERSION] = {"unsupported version", "encode the program with a release of vyre that writes one of those"},
    [WIRE_BAD_DIGEST] = {"corrupt file", "it was cut short or changed after it was written; copy or encode it again"},
    [WIRE_BAD_LENGTH] = {"bad length", "it was cut short, or its writer is at fault; copy or encode it again"},
    [WIRE_OVER_LIMIT] = {"over a limit", "split the program into smaller ones"},
    [WIRE_BAD_ENCODING] = {"bad encoding", ENCODE_AGAIN},
    [WIRE_BAD_TAG] = {"bad tag", ENCODE_AGAIN},
    [WIRE_INCONSISTENT] = {"inconsistent file", ENCODE_AGAIN},
    [WIRE_BAD_NAME] = {"bad name", "declare each name once, before it is used"},
    [WIRE_BAD_TYPE] = {"bad type", "cast the value to a type that is taken here"},
    [WIRE_NO_MEANING] = {"invalid program", "run vyre's validator on the program, and mend what it reports"},
};

void vir_wire_fail(const wire_cursor *in, size_t at, wire_fault fault, const char *format, ...) {
  vir_arena *scratch = &in->source->context->scratch;
  va_list arguments;
  va_start(arguments, format);
  const char *message = vir_vformat(scratch, format, arguments);
  va_end(arguments);
  if (!strstr(format, "\nnote: "))
    message = vir_format(scratch, "%s\nnote: %s", message, faults[fault].fix);
  vir_fail_at(in->source, vir_loc_at(at), VIR_ERROR_INPUT, "%s: %s", faults[fault].kind, message);
}

const uint8_t *vir_take_bytes(wire_cursor *in, size_t size) {
  if (size > in->end - in->at)
    vir_wire_fail(in, in->at, WIRE_BAD_LENGTH, "%s is truncated: a field of size %zu has room for %zu", in->part, size,
                  in->end - in->at);
  in->at += size;
  return in->bytes + in->at - size;
}

uint64_t vir_take_fixed(wire_cursor *in, size_t size) {
  const uint8_t *bytes = vir_take_bytes(in, size);
  uint64_t value = 0;
  for (size_t i = 0; i < size; i++)
    value |= (uint64_t)bytes[i] << 8 * i;
  return value;
}

static uint64_t take_leb(wire_cursor *in, unsigned bits) {
  size_t at = in->at;
  uint64_t value = 0;
  bool fits = true;
  for (unsigned shift = 0, byte = 0x80; fits && byte & 0x80; shift += 7) {
    byte = vir_take_u8(in);
    value |= (uint64_t)(byte & 0x7f) << shift;
    fits = shift < 63 || byte <= 1;
  }
  if (!fits || value > UINT64_MAX >> (64 - bits))
    vir_wire_fail(in, at, WIRE_BAD_LENGTH, "this LEB128 number does not fit in %u bits", bits);
  return value;
}

uint64_t vir_take_leb(wire_cursor *in) { return take_leb(in, 64); }
uint32_t vir_take_leb32(wire_cursor *in) { return (uint32_t)take_leb(in, 32); }

uint8_t vir_take_tag(wire_cursor *in, uint8_t first, uint8_t last, const char *what) {
  uint8_t tag = vir_take_u8(in);
  if (tag < first || tag > last)
    vir_wire_fail(in, in->at - 1, WIRE_BAD_TAG, "0x%02x is no %s; those are 0x%02x to 0x%02x", tag, what, first, last);
  return tag;
}

uint32_t vir_check_extension_id(const wire_cursor *in, size_t at, uint32_t id) {
  if (!(id >> 31))
    vir_wire_fail(in, at, WIRE_BAD_TAG, "extension id 0x%08x must have bit 31 set", id);
  return id;
}

wire_operator vir_take_operator(wire_cursor *in, uint8_t last, const char *what) {
  if (in->at == in->end || in->bytes[in->at] != WIRE_EXTENSION)
    return (wire_operator){.tag = vir_take_tag(in, 1, last, what)};
  size_t at = ++in->at;
  return (wire_operator){WIRE_EXTENSION, vir_check_extension_id(in, at, vir_take_u32(in))};
}

static uint32_t check_count(const wire_cursor *in, size_t at, uint64_t count, uint32_t limit, const char *what) {
  if (count > limit)
    vir_wire_fail(in, at, WIRE_OVER_LIMIT, "%" PRIu64 " %s; the most is %u", count, what, limit);
  /* No item is shorter than a byte, so what is allocated for a count is bounded by the file's size. */
  if (count > in->end - in->at)
    vir_wire_fail(in, at, WIRE_BAD_LENGTH, "%s is truncated: %" PRIu64 " %s cannot fit in the %zu bytes left", in->part,
                  count, what, in->end - in->at);
  return (uint32_t)count;
}

uint32_t vir_take_count(wire_cursor *in, uint32_t limit, const char *what) {
  size_t at = in->at;
  return check_count(in, at, vir_take_u32(in), limit, what);
}

uint32_t vir_take_leb_count(wire_cursor *in, uint32_t limit, const char *what) {
  size_t at = in->at;
  return check_count(in, at, vir_take_leb(in), limit, what);
}

static wire_string take_utf8(wire_cursor *in, size_t at, size_t size) {
  const uint8_t *bytes = vir_take_bytes(in, size);
  size_t valid = vir_utf8_valid_prefix(bytes, size);
  if (valid != size)
    vir_wire_fail(in, in->at - size + valid, WIRE_BAD_ENCODING, "byte 0x%02x starts no UTF-8 character", bytes[valid]);
  return (wire_string){bytes, size, at};
}

wire_string vir_take_string(wire_cursor *in) {
  size_t at = in->at;
  return take_utf8(in, at, vir_take_count(in, WIRE_MAX_STRING, "bytes in a string"));
}

wire_string vir_take_leb_string(wire_cursor *in) {
  size_t at = in->at;
  return take_utf8(in, at, vir_take_leb_count(in, WIRE_MAX_STRING, "bytes in a string"));
}

wire_string vir_take_opaque_payload(wire_cursor *in) {
  size_t at = in->at;
  size_t size = vir_take_count(in, WIRE_MAX_PAYLOAD, "bytes in an extension's payload");
  return (wire_string){vir_take_bytes(in, size), size, at};
}

wire_cursor vir_take_part(wire_cursor *in, uint32_t limit, const char *part) {
  size_t size = vir_take_leb_count(in, limit, "bytes in a payload");
  in->at += size;
  return (wire_cursor){in->source, in->bytes, in->at - size, in->at, part};
}

void vir_expect_end(const wire_cursor *in) {
  if (in->at != in->end)
    vir_wire_fail(in, in->at, WIRE_BAD_LENGTH, "%s should end here, but ends at +0x%zx", in->part, in->end);
}

void vir_check_depth(const wire_cursor *in, unsigned depth, unsigned limit) {
  if (depth > limit)
    vir_wire_fail(in, in->at, WIRE_OVER_LIMIT,
                  "this is nested more than %u deep\nnote: flatten it; a 'let' can name a part of an expression",
                  limit);
}

bool vir_string_is(wire_string string, const char *text) {
  return string.size == strlen(text) && memcmp(string.bytes, text, string.size) == 0;
}

const char *vir_string_to_name(vir_arena *arena, wire_string string) {
  size_t size = string.size;
  for (size_t i = 0; i < string.size; i++)
    size += string.bytes[i] == 0;
  uint8_t *name = VIR_NEW(arena, uint8_t, size + 1);
  for (size_t from = 0, to = 0; from < string.size; from++) {
    if (string.bytes[from] == 0)
      name[to++] = 0xc0;
    name[to++] = string.bytes[from] ? string.bytes[from] : 0x80;
  }
  return (const char *)name;
}
