/* SPIR-V's numbers as text: in full for the assembler, and as part of a name. */
#ifndef VIR_SPIRV_DIS_LITERAL_H
#define VIR_SPIRV_DIS_LITERAL_H

#include "ir/type.h"
#include "spirv/dis/binary.h"

/* The least double has 323 zeros after its point. */
enum { VIR_NUMBER_TEXT_SIZE = 352 };

typedef struct vir_float_format {
  const char *name;
  const vir_type *type;
  uint32_t encoding; /* UINT32_MAX if the type states none. */
  int fraction_bits;
} vir_float_format;

/* The format of an OpTypeFloat, or NULL if it is unknown. */
const vir_float_format *vir_float_format_of(const uint32_t *type);

typedef enum vir_number_style {
  VIR_NUMBER_EXACT, /* What spirv-as turns back into the same bits. */
  VIR_NUMBER_PLAIN, /* For names: inf and NaN in words, decimals without an exponent, and no '+'. */
} vir_number_style;

/* Spells a number of an OpTypeInt or an OpTypeFloat. Returns false if it has no spelling: it is wider than 64 bits, of
 * an unknown format, or has stray bits above its width. */
bool vir_spell_number(char out[VIR_NUMBER_TEXT_SIZE], const uint32_t *type, const uint32_t *words,
                      vir_number_style style);

#endif
