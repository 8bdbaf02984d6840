/* Where the interpreter keeps the values of a function.
 *
 * A frame is a table of rows, each with one word for each lane. A value takes a row for each of its elements, and
 * hands them on after its last use, so a frame grows with the values that are live together and not with the code. */
#ifndef VIR_INTERP_LAYOUT_H
#define VIR_INTERP_LAYOUT_H

#include "analysis/rows.h"

enum {
  VIR_MAX_INTERP_DEPTH = 2048,   /* Regions and calls inside one another. */
  VIR_MAX_INTERP_SIZE = 1 << 30, /* Bytes for the live values of all lanes. */
};

typedef struct vir_layout vir_layout;

typedef struct vir_slot {
  uint32_t row;
  bool per_lane;            /* False in a task outside `lanes`, where all lanes read the words of lane 0. */
  uint32_t shared_offset;   /* Of a `shared`. */
  const vir_layout *callee; /* Of a call. Its frame follows the caller's. */
} vir_slot;

struct vir_layout {
  const vir_func *func;
  vir_slot *slots; /* By id. */
  const vir_row_link *store_rows;
  uint32_t rows;
  uint32_t shared_size;
  uint64_t callee_rows; /* The most that the frames of a chain of calls take. */
  uint32_t depth;       /* The deepest nesting of regions and calls. */
  bool in_one_lane;     /* Of a kernel: see vir_runs_in_one_lane. */
  uint32_t width;       /* The lanes that run together. A func runs at its caller's width instead. */
};

/* Both results last as long as the module. `layouts` holds those made so far, among which the function's callees must
 * be. A function past a limit above is refused. */
const vir_layout *vir_lay_out(vir_map *layouts, const vir_func *func);
const vir_layout *vir_layout_of(const vir_map *layouts, const vir_func *func);

#endif
