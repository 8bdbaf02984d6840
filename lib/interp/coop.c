/* The ops on cooperative matrices. Each lane has all the elements, row by row. */
#include "ir/coop.h"
#include "interp/frame.h"
#include "interp/scalar.h"

static void move(const vir_frame *f, const vir_value *access, uint32_t lane) {
  vir_coop_place place = vir_coop_place_of(access);
  const vir_value *shared = vir_arg(access, VIR_COOP_BUFFER);
  uint32_t given = (uint32_t)vir_scalar(f, vir_arg(access, VIR_COOP_INDEX), lane);
  uint32_t index = VIR_MIN(given & -place.alignment, place.last);
  if (access->inbounds && index != given)
    VIR_REFUSE(f->layout->func, access, "'%s' is flagged inbounds, but its matrix cannot start at element %u",
               vir_ops[access->op].name, given);
  bool loads = access->op == VIR_OP_COOP_LOAD;
  uint64_t *elements = vir_elements(f, loads ? access : vir_arg(access, VIR_COOP_STORED), lane);
  size_t size = place.matrix->element->bits / 8;
  for (size_t row = 0; row < place.matrix->rows; row++) {
    for (size_t column = 0; column < place.matrix->columns; column++, elements++) {
      size_t line = index + (place.by_columns ? column : row) * place.stride;
      char *bytes = (char *)vir_buffer(f, shared).data + line * shared->type->element->bits / 8 +
                    (place.by_columns ? row : column) * size;
      if (loads) {
        *elements = 0;
        memcpy(elements, bytes, size);
      } else {
        memcpy(bytes, elements, size);
      }
    }
  }
}

static void multiply(const vir_frame *f, const vir_value *inst, uint32_t lane) {
  const uint64_t *left = vir_elements(f, vir_arg(inst, 0), lane);
  const uint64_t *right = vir_elements(f, vir_arg(inst, 1), lane);
  size_t depth = vir_arg(inst, 0)->type->columns;
  size_t columns = inst->type->columns;
  for (size_t i = 0; i < vir_part_count(inst->type); i++) {
    uint32_t sum = (uint32_t)vir_elements(f, vir_arg(inst, 2), lane)[i];
    for (size_t k = 0; k < depth; k++)
      sum += (uint32_t)((int8_t)left[i / columns * depth + k] * (int8_t)right[k * columns + i % columns]);
    vir_elements(f, inst, lane)[i] = sum;
  }
}

static void combine(const vir_frame *f, const vir_value *inst, uint32_t lane) {
  unsigned mode = f->machine->entry->float_mode;
  const vir_type *from = vir_arg(inst, 0)->type->element;
  vir_op op = inst->op == VIR_OP_COOP_MUL ? VIR_OP_MUL : VIR_OP_ADD;
  for (uint32_t i = 0; i < vir_part_count(inst->type); i++) {
    uint64_t args[] = {vir_element(f, vir_arg(inst, 0), lane, i), vir_element(f, vir_arg(inst, 1), lane, i)};
    args[0] = from == &vir_f32 ? args[0] : vir_eval_lane(VIR_OP_CONVERT, from, &vir_f32, args, mode);
    vir_elements(f, inst, lane)[i] = vir_eval_lane(op, &vir_f32, &vir_f32, args, mode);
  }
}

void vir_run_coop_op(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  VIR_EACH_LANE(lane, active) {
    if (inst->op == VIR_OP_COOP_ZERO)
      memset(vir_elements(f, inst, lane), 0, vir_part_count(inst->type) * sizeof(uint64_t));
    else if (vir_op_is(inst->op, VIR_ACCESS))
      move(f, inst, lane);
    else
      (inst->op == VIR_OP_COOP_MADD ? multiply : combine)(f, inst, lane);
  }
}
