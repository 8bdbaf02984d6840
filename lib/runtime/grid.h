/* Grids, where the caller gives none. */
#ifndef VIR_RUNTIME_GRID_H
#define VIR_RUNTIME_GRID_H

#include "ir/ir.h"
#include "vir/run.h"

/* The length of the longest buffer that sizes the grid: a result, or one marked sizes_grid. 0 if there is none. */
uint32_t vir_longest_sizing_buffer(const vir_func *entry, const vir_argument *arguments);

/* The least grid with `lanes` lanes or more that is equally long on each axis along which the workgroup has several
 * lanes. A workgroup of one lane is repeated along x. */
void vir_infer_grid(uint32_t grid[3], const vir_func *kernel, uint32_t lanes);

#endif
