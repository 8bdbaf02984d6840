#include "runtime/grid.h"

uint32_t vir_longest_sizing_buffer(const vir_func *entry, const vir_argument *arguments) {
  uint32_t longest = 0;
  for (size_t i = 0; i < entry->params.count; i++) {
    const vir_param *param = &entry->params.items[i];
    if (vir_sizes_grid(param))
      longest = VIR_MAX(longest, vir_length_of(param->info.type, arguments[i].size));
  }
  return longest;
}

/* The least side of a line, a square or a cube that holds `count`. */
static uint32_t least_side(uint32_t count, unsigned axes) {
  if (axes < 2)
    return count;
  uint64_t side = 1;
  while (side * side * (axes == 3 ? side : 1) < count)
    side++;
  return (uint32_t)side;
}

void vir_infer_grid(uint32_t grid[3], const vir_func *kernel, uint32_t lanes) {
  unsigned axes = 0;
  uint32_t per_group = 1;
  for (int axis = 0; axis < 3; axis++) {
    axes += vir_nominal_size(kernel, axis) > 1;
    per_group *= vir_nominal_size(kernel, axis);
  }
  uint32_t side = least_side((VIR_MAX(lanes, 1) - 1) / per_group + 1, axes);
  for (int axis = 0; axis < 3; axis++)
    grid[axis] = vir_nominal_size(kernel, axis) > 1 || (axes == 0 && axis == 0) ? side : 1;
}
