/* transpose-shared: lays out shared memory in which each lane has a row of its own with the lanes side by side.
 *
 * Element t of lane l moves from l * row + t to t * lanes + l, so that a gang's accesses are contiguous. It applies
 * only if every access to the buffer has that form, with t known to lie in the row. */
#include "analysis/ranges.h"
#include "passes/pass.h"

enum { MOST_TERMS_DEEP = 4 };

typedef struct transposer {
  bool *is_ruled_out;          /* By the id of a buffer. */
  const vir_value **row_start; /* By the id of an access: its term l * row. */
} transposer;

static bool is_row_start(const vir_value *value, uint64_t row) {
  if ((value->op != VIR_OP_MUL && value->op != VIR_OP_SHL) || !vir_is_const(vir_arg(value, 1)))
    return false;
  const vir_value *lane = vir_arg(value, 0);
  uint64_t factor = vir_arg(value, 1)->imm;
  return lane->op == VIR_OP_LOCAL_ID && lane->imm == 0 &&
         (value->op == VIR_OP_MUL ? factor : UINT64_C(1) << (factor % 32)) == row;
}

/* Finds l * row among the terms of a sum. `rest` is the most that the terms outside `sum` add up to. */
static const vir_value *find_row_start(vir_ranges *ranges, const vir_value *sum, uint64_t row, uint64_t rest,
                                       unsigned depth) {
  if (rest >= row)
    return NULL;
  if (is_row_start(sum, row))
    return sum;
  const vir_value *found = NULL;
  for (uint32_t i = 0; !found && depth < MOST_TERMS_DEEP && sum->op == VIR_OP_ADD && i < 2; i++)
    found =
        find_row_start(ranges, vir_arg(sum, i), row, rest + vir_range_of(ranges, vir_arg(sum, 1 - i)).hi, depth + 1);
  return found;
}

static void survey(vir_ranges *ranges, const vir_value *inst, void *data) {
  transposer *t = data;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_value *buffer = vir_arg(inst, i);
    if (buffer->op != VIR_OP_SHARED || inst->op == VIR_OP_LEN)
      continue;
    uint64_t row = vir_arg(buffer, 0)->imm / ranges->func->workgroup[0];
    if (vir_op_is(inst->op, VIR_ACCESS))
      t->row_start[inst->id] = find_row_start(ranges, vir_arg(inst, 1), row, 0, 0);
    t->is_ruled_out[buffer->id] |= !t->row_start[inst->id];
  }
}

static bool transpose(vir_rewriter *r, const vir_value *inst) {
  const transposer *t = r->data;
  if (!t->row_start[inst->id] || t->is_ruled_out[vir_arg(inst, 0)->id])
    return false;
  vir_builder *b = r->b;
  vir_value access = vir_remapped(r, inst);
  vir_value *column = vir_sub(b, vir_arg(&access, 1), vir_mapped(r, t->row_start[inst->id]));
  vir_value *lane = vir_mapped(r, vir_arg(t->row_start[inst->id], 0));
  access.args.items[1] = vir_add(b, vir_build_imm(b, VIR_OP_MUL, column, b->func->workgroup[0]), lane);
  vir_map_to(r, inst, vir_emit(b, access));
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  transposer t = {VIR_SIDE_ARRAY(func->body, bool), VIR_SIDE_ARRAY(func->body, const vir_value *)};
  vir_analyze_ranges(func, survey, &t);
  vir_rewrite(func, transpose, &t);
}

const vir_pass vir_pass_transpose_shared = {
    .name = "transpose-shared",
    .summary = "Puts the lanes side by side in shared memory of which each has a row",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
