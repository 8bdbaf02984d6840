/* The public conversions of weights, behind checks of their arguments. */
#include "vir/format.h"

#include "blocks/packing.h"
#include "ir/ir.h"
#include "ir/target.h"

#include <inttypes.h>

typedef struct reading {
  const vir_type **out;
  const vir_module *module;
} reading;

static void find_format(void *data) {
  const reading *r = data;
  *r->out = r->module->last_format;
  if (!*r->out)
    vir_fail_at(&r->module->source, 0, VIR_ERROR_INPUT,
                "no block format is declared here\nnote: write 'type Name = format(32 values, 18 bytes) { ... }'");
}

vir_status vir_format_read(const vir_type **out, vir_context *context, const void *bytes, size_t size,
                           const vir_read_options *options) {
  VIR_NEED_OUT(context, out);
  vir_module *module = NULL;
  vir_status status = vir_module_read(&module, context, bytes, size, options);
  if (status == VIR_OK)
    status = vir_try(context, find_format, &(reading){out, module});
  vir_module_free(module);
  return status;
}

uint32_t vir_format_get_block_length(const vir_type *format) {
  return format && format->kind == VIR_TYPE_FORMAT ? format->format->values : 0;
}

uint64_t vir_format_get_size(const vir_type *format, uint32_t rows, uint32_t columns) {
  if (!vir_format_get_block_length(format))
    return 0;
  uint64_t size = 0;
  uint64_t blocks = (uint64_t)rows * vir_blocks_in(format->format, columns);
  return __builtin_mul_overflow(blocks, format->format->size, &size) ? UINT64_MAX : size;
}

typedef struct conversion {
  vir_context *context;
  const vir_weights *weights;
  float *values;
  const vir_target *target;
  vir_writer write;
  void *data;
} conversion;

static vir_blocks checked_blocks(const conversion *c, bool has_other_side) {
  const vir_weights *w = c->weights;
  if (!w || !vir_format_get_block_length(w->format))
    vir_fail(c->context, VIR_ERROR_USAGE, "the weights need a block format");
  uint64_t size = vir_format_get_size(w->format, w->rows, w->columns);
  if (w->size != size)
    vir_fail(c->context, VIR_ERROR_INPUT,
             "the weights have %zu bytes, but %u rows of %u columns take %" PRIu64
             "\nnote: a block has %u values in %u bytes",
             w->size, w->rows, w->columns, size, w->format->format->values, w->format->format->size);
  if (size && (!w->blocks || !has_other_side))
    vir_fail(c->context, VIR_ERROR_USAGE, "the memory of a conversion of weights is NULL");
  return (vir_blocks){w->format->format, w->blocks, w->rows, w->columns};
}

static void quantize(void *data) {
  const conversion *c = data;
  vir_blocks blocks = checked_blocks(c, c->values != NULL);
  vir_quantize_blocks(c->context, &blocks, c->values);
}

static void dequantize(void *data) {
  const conversion *c = data;
  vir_blocks blocks = checked_blocks(c, c->values != NULL);
  vir_dequantize_blocks(c->context, &blocks, c->values);
}

static void repack(void *data) {
  const conversion *c = data;
  vir_blocks blocks = checked_blocks(c, true);
  const vir_packing *packing = vir_plan_packing(c->context, blocks.format, vir_packing_run(c->target));
  uint64_t size = vir_repacked_size(packing, blocks.rows, blocks.columns);
  if (size > VIR_MAX_BUFFER_SIZE)
    vir_fail(c->context, VIR_ERROR_INPUT,
             "the repacked weights would take %" PRIu64 " bytes; the limit is %zu\nnote: split the rows", size,
             VIR_MAX_BUFFER_SIZE);
  unsigned char *repacked = vir_allocate(&c->context->scratch, size, 1);
  vir_repack_blocks(c->context, packing, &blocks, repacked);
  c->write(repacked, size, c->data);
}

vir_status vir_quantize(const vir_weights *out, vir_context *context, const float *values) {
  VIR_NEED(NULL, context);
  return vir_try(context, quantize, &(conversion){context, out, .values = (float *)values});
}

vir_status vir_dequantize(float *values, vir_context *context, const vir_weights *weights) {
  VIR_NEED(NULL, context);
  return vir_try(context, dequantize, &(conversion){context, weights, .values = values});
}

vir_status vir_repack(vir_context *context, const vir_weights *weights, const vir_target *target, vir_writer write,
                      void *data) {
  VIR_NEED(NULL, context);
  VIR_NEED(context, write);
  return vir_try(context, repack, &(conversion){context, weights, NULL, target, write, data});
}

typedef struct row_copy {
  conversion to, from;
  uint32_t first;
  const uint32_t *rows;
  size_t count;
} row_copy;

static void copy_rows(void *data) {
  const row_copy *c = data;
  vir_context *context = c->to.context;
  vir_blocks to = checked_blocks(&c->to, true);
  vir_blocks from = checked_blocks(&c->from, true);
  if (to.format != from.format || to.columns != from.columns)
    vir_fail(context, VIR_ERROR_USAGE, "rows are copied only between weights of one format, with the same columns");
  if (c->count > to.rows || c->first > to.rows - c->count)
    vir_fail(context, VIR_ERROR_USAGE, "%zu rows from row %u on do not fit in %u", c->count, c->first, to.rows);
  if (c->count && !c->rows)
    vir_fail(context, VIR_ERROR_USAGE, "the list of rows is NULL");
  for (size_t i = 0; i < c->count; i++)
    if (c->rows[i] >= from.rows)
      vir_fail(context, VIR_ERROR_USAGE, "there is no row %u among %u", c->rows[i], from.rows);
  for (uint32_t i = 0; i < c->count; i++)
    vir_copy_row(&to, c->first + i, &from, c->rows[i]);
}

vir_status vir_copy_rows(const vir_weights *out, uint32_t first, vir_context *context, const vir_weights *from,
                         const uint32_t *rows, size_t count) {
  VIR_NEED(NULL, context);
  row_copy copy = {{context, .weights = out}, {context, .weights = from}, first, rows, count};
  return vir_try(context, copy_rows, &copy);
}
