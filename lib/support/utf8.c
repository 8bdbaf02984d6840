#include "support/utf8.h"

#include <stdbool.h>

/* The length of the character that `bytes` starts with, or 0 if it is malformed. */
static size_t character_length(const uint8_t *bytes, size_t size) {
  static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  if (bytes[0] < 0x80)
    return 1;
  size_t length = bytes[0] >= 0xf0 ? 4 : 2 + (bytes[0] >= 0xe0);
  if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > size)
    return 0;
  uint32_t code = bytes[0] & 0x7fU >> length;
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (bytes[i] & 0x3fU);
  }
  bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code < least[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

size_t vir_utf8_valid_prefix(const uint8_t *bytes, size_t size) {
  size_t at = 0;
  while (at < size) {
    size_t length = character_length(bytes + at, size - at);
    if (!length)
      break;
    at += length;
  }
  return at;
}
