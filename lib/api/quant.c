/* The public ways to make quant types and to look into them. */
#include "ir/quant.h"
#include "text/parser.h"

#include <math.h>
#include <stdlib.h>

struct vir_bit_struct_builder {
  vir_context *context;
  vir_bit_layout layout;
};

/* The arguments of any of the calls. */
typedef struct request {
  enum { INT, FIXED, FLOAT, ARRAY, BEGIN, ADD, BEGIN_SHARED, END_SHARED, FINISH } call;
  vir_context *context;
  vir_bit_struct_builder *builder;
  const vir_type *inner, *compute;
  uint32_t bits, count;
  bool is_signed;
  double scale;
  const vir_type *type; /* The results. */
  uint32_t index;
} request;

static vir_bit_struct_builder *new_builder(vir_context *context) {
  vir_bit_struct_builder *builder = malloc(sizeof *builder);
  if (!builder)
    vir_fail_memory(context);
  builder->context = context;
  return builder;
}

static void serve(void *data) {
  request *r = data;
  vir_site site = {&(vir_source){.context = r->context, .name = "<type>"}, 0};
  if (!r->inner && (r->call == FIXED || r->call == FLOAT || r->call == ARRAY || r->call == ADD))
    vir_fail(r->context, VIR_ERROR_USAGE, "a type is NULL");
  switch (r->call) {
  case INT: r->type = vir_quant_int_type(site, r->bits, r->is_signed, r->compute); break;
  case FIXED: r->type = vir_spell_quant_fixed(site, r->inner, r->compute, r->scale); break;
  case FLOAT: r->type = vir_quant_float_type(site, r->inner, r->bits); break;
  case ARRAY: r->type = vir_quant_array_type(site, r->bits, r->inner, r->count); break;
  case BEGIN:
    r->builder = new_builder(r->context);
    vir_begin_bit_struct(&r->builder->layout, site, r->bits);
    break;
  case ADD: r->index = vir_pack(&r->builder->layout, site, r->inner); break;
  case BEGIN_SHARED: vir_begin_group(&r->builder->layout, site); break;
  case END_SHARED: vir_end_group(&r->builder->layout, site); break;
  case FINISH: r->type = vir_end_bit_struct(&r->builder->layout, site); break;
  }
}

static vir_status make(const vir_type **out, request r) {
  vir_status status = vir_try(r.context, serve, &r);
  *out = r.type;
  return status;
}

vir_status vir_quant_int(const vir_type **out, vir_context *context, uint32_t bits, bool is_signed,
                         const vir_type *compute) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  return make(out, (request){INT, context, .bits = bits, .is_signed = is_signed, .compute = compute});
}

vir_status vir_quant_fixed(const vir_type **out, vir_context *context, const vir_type *digits, const vir_type *compute,
                           double scale) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  return make(out, (request){FIXED, context, .inner = digits, .compute = compute, .scale = scale});
}

double vir_quant_scale_for(const vir_type *digits, double maximum) {
  return digits && digits->kind == VIR_TYPE_QUANT_INT ? ldexp(maximum, -(int)vir_magnitude_bits(digits)) : NAN;
}

vir_status vir_quant_float(const vir_type **out, vir_context *context, const vir_type *digits, uint32_t exponent_bits) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  return make(out, (request){FLOAT, context, .inner = digits, .bits = exponent_bits});
}

vir_status vir_quant_array(const vir_type **out, vir_context *context, uint32_t word_bits, const vir_type *element,
                           uint32_t count) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  return make(out, (request){ARRAY, context, .inner = element, .bits = word_bits, .count = count});
}

vir_status vir_bit_struct_create(vir_bit_struct_builder **out, vir_context *context, uint32_t word_bits) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  request r = {BEGIN, context, .bits = word_bits};
  vir_status status = vir_try(context, serve, &r);
  if (status != VIR_OK)
    free(r.builder);
  *out = status == VIR_OK ? r.builder : NULL;
  return status;
}

vir_status vir_bit_struct_add(uint32_t *index, vir_bit_struct_builder *builder, const vir_type *type) {
  VIR_NEED(NULL, builder);
  request r = {ADD, builder->context, .builder = builder, .inner = type};
  vir_status status = vir_try(builder->context, serve, &r);
  if (index)
    *index = r.index;
  return status;
}

vir_status vir_bit_struct_begin_shared(vir_bit_struct_builder *builder) {
  VIR_NEED(NULL, builder);
  return vir_try(builder->context, serve, &(request){BEGIN_SHARED, builder->context, .builder = builder});
}

vir_status vir_bit_struct_end_shared(vir_bit_struct_builder *builder) {
  VIR_NEED(NULL, builder);
  return vir_try(builder->context, serve, &(request){END_SHARED, builder->context, .builder = builder});
}

vir_status vir_bit_struct_finish(const vir_type **out, vir_bit_struct_builder *builder) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(builder), out);
  VIR_NEED(NULL, builder);
  return make(out, (request){FINISH, builder->context, .builder = builder});
}

void vir_bit_struct_free(vir_bit_struct_builder *builder) { free(builder); }

uint32_t vir_type_get_member_count(const vir_type *type) { return type ? type->member_count : 0; }

const vir_member *vir_type_get_member(const vir_type *type, uint32_t index) {
  return index < vir_type_get_member_count(type) ? &type->members[index] : NULL;
}
