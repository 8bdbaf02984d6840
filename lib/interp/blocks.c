/* The ops on block formats. */
#include "blocks/packing.h"
#include "interp/frame.h"
#include "ir/matmul.h"
#include "ir/number.h"

#include <float.h>
#include <math.h>

static uint32_t operand(const vir_frame *f, const vir_value *inst, uint32_t index, uint32_t lane) {
  return (uint32_t)vir_scalar(f, vir_arg(inst, index), lane);
}

static float decode(const vir_frame *f, const vir_value *inst, uint32_t lane, vir_items *items) {
  const vir_block_format *format = vir_arg(inst, 0)->type->element->format;
  vir_argument buffer = vir_buffer(f, vir_arg(inst, 0));
  vir_blocks matrix = {format, buffer.data, .columns = operand(f, inst, 1, lane)};
  uint32_t row = operand(f, inst, 2, lane);
  uint32_t column = operand(f, inst, 3, lane);
  if (column >= matrix.columns)
    return 0;
  matrix.rows = (uint32_t)(buffer.size / format->size / vir_blocks_in(format, matrix.columns));
  if (row >= matrix.rows)
    return 0;
  float levels[VIR_MAX_CODES];
  float values[VIR_MAX_BLOCK_VALUES];
  vir_list_levels(format, levels);
  vir_read_block(&matrix, row, column / format->values, items);
  vir_decode_block(format, items, levels, format->values, values);
  return values[column % format->values];
}

static void trap_unless(const vir_frame *f, const vir_value *inst, bool holds, const char *text, uint32_t value) {
  if (!holds)
    vir_trap_at(f, inst, text, value);
}

/* The interpreter reads the layout of any device. */
static const vir_packing *checked_packing(const vir_frame *f, const vir_value *inst, uint32_t rows, uint32_t columns) {
  vir_argument weights = vir_buffer(f, vir_arg(inst, VIR_MATMUL_WEIGHTS));
  uint32_t found[VIR_HEADER_WORDS] = {0};
  uint32_t wanted[VIR_HEADER_WORDS];
  if (weights.size)
    memcpy(found, weights.data, VIR_MIN(weights.size, sizeof found));
  uint32_t run = found[VIR_HEADER_RUN] == VIR_GPU_RUN ? VIR_GPU_RUN : VIR_CPU_RUN;
  const vir_packing *packing = vir_plan_packing(f->machine->entry->module->context, vir_matmul_format(inst), run);
  vir_fill_header(packing, rows, columns, wanted);
  for (size_t i = 0; i < VIR_COUNT(vir_header_faults); i++)
    trap_unless(f, inst, found[i] == wanted[i], vir_header_faults[i], found[i]);
  trap_unless(f, inst, weights.size >= vir_repacked_size(packing, rows, columns), VIR_SHORT_WEIGHTS,
              (uint32_t)(weights.size / 4));
  return packing;
}

/* To int8, with one step for all. If one is not finite, all become NaN. */
static void round_activations(float *x, uint32_t count) {
  float most = 0;
  float poison = 0;
  for (uint32_t i = 0; i < count; i++) {
    most = fmaxf(most, fabsf(x[i]));
    poison += x[i] * 0;
  }
  float step = most / INT8_MAX;
  for (uint32_t i = 0; i < count; i++)
    x[i] = step >= FLT_MIN ? (step + poison) * rintf(x[i] * (1 / step)) : poison;
}

/* A product in integers has a byte for each level of a codebook. */
static void list_levels(const vir_packing *packing, bool is_int8, float levels[VIR_MAX_CODES]) {
  const vir_byte_levels *bytes = &packing->levels;
  vir_list_levels(packing->format, levels);
  if (is_int8 && bytes->exist && !bytes->is_linear)
    for (uint32_t code = 0; code < 1U << packing->format->code.field->width; code++)
      levels[code] = bytes->step * (float)bytes->bytes[code] + bytes->base;
}

static float matmul(const vir_frame *f, const vir_value *inst, uint32_t lane, vir_items *items) {
  uint32_t row = f->machine->group[0];
  uint32_t item = f->machine->group[1];
  uint32_t columns = operand(f, inst, VIR_MATMUL_COLUMNS, lane);
  const vir_packing *packing = checked_packing(f, inst, operand(f, inst, VIR_MATMUL_ROWS, lane), columns);
  const vir_block_format *format = packing->format;
  vir_argument repacked = vir_buffer(f, vir_arg(inst, VIR_MATMUL_WEIGHTS));
  vir_argument activations = vir_buffer(f, vir_arg(inst, VIR_MATMUL_ACTIVATIONS));
  uint32_t length = (uint32_t)(activations.size / sizeof(float));
  trap_unless(f, inst, (uint64_t)columns * operand(f, inst, VIR_MATMUL_BATCH, lane) <= length, VIR_SHORT_ACTIVATIONS,
              length);

  float levels[VIR_MAX_CODES];
  list_levels(packing, vir_has_int8_activations(inst), levels);
  double sum = 0;
  for (uint32_t block = 0; block < vir_blocks_in(format, columns); block++) {
    uint32_t count = vir_values_in_block(format, columns, block);
    float weights[VIR_MAX_BLOCK_VALUES];
    float x[VIR_MAX_BLOCK_VALUES];
    vir_read_repacked_block(packing, repacked.data, columns, row, block, items);
    vir_decode_block(format, items, levels, count, weights);
    memcpy(x, (float *)activations.data + (size_t)item * columns + (size_t)block * format->values, count * sizeof *x);
    for (uint32_t first = 0; vir_has_int8_activations(inst) && first < count; first += packing->group)
      round_activations(x + first, VIR_MIN(packing->group, count - first));
    for (uint32_t i = 0; i < count; i++)
      sum += (double)weights[i] * x[i];
  }
  return (float)sum;
}

void vir_run_block_op(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  vir_arena *scratch = &f->machine->source->context->scratch;
  vir_arena mark = *scratch;
  vir_items *items = VIR_NEW_UNSET(scratch, vir_items, 1);
  VIR_EACH_LANE(lane, active)
    *vir_elements(f, inst, lane) =
        vir_float_bits(&vir_f32, (inst->op == VIR_OP_DECODE ? decode : matmul)(f, inst, lane, items));
  vir_arena_rewind(scratch, mark);
}
