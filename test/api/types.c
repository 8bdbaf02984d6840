/* The questions about a type, and the bit-struct builder. */
#include "api.h"

#include <inttypes.h>
#include <stdio.h>

static const vir_type *named(vir_context *context, const char *text) {
  const vir_type *type = NULL;
  EXPECT(vir_type_parse(&type, context, text) == VIR_OK);
  return type;
}

static void describe(const vir_type *type) {
  const uint32_t *extents = NULL;
  uint64_t least = 0;
  uint64_t greatest = 0;
  char text[2][VIR_LITERAL_SIZE];
  printf("%s:%s%s%s%s%s size %" PRId64, vir_type_get_name(type), vir_type_is_quant(type) ? " quant" : "",
         vir_type_is_real(type) ? " real" : "", vir_type_is_integral(type) ? " integral" : "",
         vir_type_is_signed(type) ? " signed" : "", vir_type_is_unsigned(type) ? " unsigned" : "",
         vir_type_get_size(type));
  if (vir_type_get_shape(&extents, type))
    printf(" shape %u", extents[0]);
  if (vir_type_get_limits(&least, &greatest, type))
    printf(" from %s to %s", vir_literal_print(text[0], type, least), vir_literal_print(text[1], type, greatest));
  if (vir_type_get_unsigned(type))
    printf(" twin %s", vir_type_get_name(vir_type_get_unsigned(type)));
  printf(" format %s\n", vir_type_get_print_format(type) ? vir_type_get_print_format(type) : "none");
}

static void build_bit_struct(vir_context *context) {
  const vir_type *digits = NULL;
  const vir_type *fixed = NULL;
  const vir_type *real = NULL;
  const vir_type *word = NULL;
  EXPECT(vir_quant_int(&digits, context, 9, true, NULL) == VIR_OK);
  EXPECT(vir_quant_fixed(&fixed, context, digits, NULL, vir_quant_scale_for(digits, 64)) == VIR_OK);
  EXPECT(vir_quant_float(&real, context, digits, 5) == VIR_OK);

  vir_bit_struct_builder *builder = NULL;
  uint32_t index = 0;
  EXPECT(vir_bit_struct_create(&builder, context, 64) == VIR_OK);
  EXPECT(vir_bit_struct_add(&index, builder, real) == VIR_OK && index == 1);
  EXPECT(vir_bit_struct_begin_shared(builder) == VIR_OK);
  EXPECT(vir_bit_struct_add(&index, builder, real) == VIR_OK && index == 3);
  EXPECT(vir_bit_struct_add(NULL, builder, fixed) == VIR_OK);
  EXPECT(vir_bit_struct_add(&index, builder, real) == VIR_OK && index == 5);
  EXPECT(vir_bit_struct_end_shared(builder) == VIR_OK);
  EXPECT(vir_bit_struct_finish(&word, builder) == VIR_OK);
  EXPECT(vir_bit_struct_end_shared(builder) == VIR_ERROR_INPUT);
  vir_bit_struct_free(builder);

  EXPECT(word == named(context, vir_type_get_name(word)));
  puts(vir_type_get_name(word));
  for (uint32_t i = 0; i < vir_type_get_member_count(word); i++) {
    const vir_member *member = vir_type_get_member(word, i);
    printf("%s at %u, exponent %d, users %" PRIu64 "\n", vir_type_get_name(member->type), member->offset,
           member->exponent, member->users);
  }
  EXPECT(vir_bit_struct_create(&builder, context, 12) == VIR_ERROR_INPUT && !builder);
  EXPECT(vir_quant_array(&word, context, 32, digits, 3) == VIR_OK && vir_type_get_buffer_size(word, 7) == 12);
}

void test_types(vir_context *context) {
  static const char *const names[] = {"bool",        "i8",          "u16", "i32",   "u32", "i64",  "u64",
                                      "f16",         "f32",         "f64", "f32x3", "qi5", "qu40", "qfx(qu8, f64, 0.5)",
                                      "qfl(qi9, 5)", "opaque<x, 0>"};
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
    describe(named(context, names[i]));
  build_bit_struct(context);
}
