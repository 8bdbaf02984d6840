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
  vir_read_block(&matrix, row, column / format->values, items);
  return vir_decoded_at(format, items, column % format->values);
}

static void trap_unless(const vir_frame *f, const vir_value *inst, bool holds, const char *text, uint32_t address) {
  if (!holds)
    vir_fail_trap(f->machine->entry, &(vir_value){.loc = inst->loc, .text = text}, address);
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

/* Activation `k` of `columns`, as it is after rounding its group to int8. */
static float rounded_activation(const float *x, uint32_t columns, uint32_t group, uint32_t k) {
  float most = 0;
  float poison = 0;
  for (uint32_t i = k - k % group; i < VIR_MIN(columns, k - k % group + group); i++) {
    most = fmaxf(most, fabsf(x[i]));
    poison += x[i] * 0;
  }
  float step = most / INT8_MAX;
  return step >= FLT_MIN ? (step + poison) * rintf(x[k] * (1 / step)) : poison;
}

static float matmul(const vir_frame *f, const vir_value *inst, uint32_t lane, vir_items *items) {
  const uint32_t *place = f->machine->group;
  uint32_t columns = operand(f, inst, VIR_MATMUL_COLUMNS, lane);
  const vir_packing *packing = checked_packing(f, inst, operand(f, inst, VIR_MATMUL_ROWS, lane), columns);
  const vir_block_format *format = packing->format;
  vir_argument activations = vir_buffer(f, vir_arg(inst, VIR_MATMUL_ACTIVATIONS));
  uint32_t count = (uint32_t)(activations.size / sizeof(float));
  trap_unless(f, inst, (uint64_t)columns * operand(f, inst, VIR_MATMUL_BATCH, lane) <= count, VIR_SHORT_ACTIVATIONS,
              count);

  const vir_byte_levels *levels = &packing->levels;
  bool rounds_levels = vir_has_int8_activations(inst) && levels->exist && !levels->is_linear;
  double sum = 0;
  for (uint32_t k = 0; k < columns; k++) {
    const float *x = (const float *)activations.data + (size_t)place[1] * columns;
    uint32_t index = k % format->values;
    if (index == 0)
      vir_read_repacked_block(packing, vir_buffer(f, vir_arg(inst, VIR_MATMUL_WEIGHTS)).data, columns, place[0],
                              k / format->values, items);
    uint32_t code = vir_items_of(items, format, format->code.field)[index];
    float level =
        rounds_levels ? levels->step * (float)levels->bytes[code] + levels->base : vir_level_of(&format->code, code);
    double weight = vir_value_at(format, items, index, level);
    sum += weight * (vir_has_int8_activations(inst) ? rounded_activation(x, columns, packing->group, k) : x[k]);
  }
  return (float)sum;
}

void vir_run_block_op(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  vir_arena *scratch = &f->machine->entry->module->context->scratch;
  vir_arena mark = *scratch;
  vir_items *items = VIR_NEW_UNSET(scratch, vir_items, 1);
  VIR_EACH_LANE(lane, active)
    *vir_elements(f, inst, lane) =
        vir_float_bits(&vir_f32, (inst->op == VIR_OP_DECODE ? decode : matmul)(f, inst, lane, items));
  vir_arena_rewind(scratch, mark);
}
