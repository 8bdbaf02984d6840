/* Strict UTF-8: no overlong form, no surrogate and nothing above U+10FFFF. */
#ifndef VIR_SUPPORT_UTF8_H
#define VIR_SUPPORT_UTF8_H

#include <stddef.h>
#include <stdint.h>

#define VIR_UTF8_MARK "\xef\xbb\xbf"

/* The offset of the first character that is malformed, or `size` if none is. */
size_t vir_utf8_valid_prefix(const uint8_t *bytes, size_t size);

#endif
