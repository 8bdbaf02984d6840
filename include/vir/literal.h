/* Single values, as the text form spells them. A value is held in the low bits of a uint64_t, with zeros above. */
#ifndef VIR_LITERAL_H
#define VIR_LITERAL_H

#include "vir/type.h"

/* Room for any literal and its NUL. */
#define VIR_LITERAL_SIZE 32

/* Reads one lane of `type`: "true", "-5", "1.5e3", "inf", "nan", or its bits as "0x7fc00001". A number that does not
 * fit is VIR_ERROR_INPUT. */
VIR_API vir_status vir_literal_parse(uint64_t *out, vir_context *context, const vir_type *type, const char *text);

/* Writes the shortest text that reads back to the same bits, and returns `out`. A float of up to 8 bits is written
 * with all the digits of its value. Bits above the lane are ignored. */
VIR_API char *vir_literal_print(char out[VIR_LITERAL_SIZE], const vir_type *type, uint64_t bits);

#endif
