/* Stores in a row to members of one word. They are one store, which takes place at the last of them, so floats that
 * share an exponent are rounded once.
 *
 * Two stores are in a row if they have the same buffer and the same index value, and between them stand only
 * computation, and loads and stores of other buffers. */
#ifndef VIR_ANALYSIS_ROWS_H
#define VIR_ANALYSIS_ROWS_H

#include "ir/ir.h"

typedef struct vir_row_link {
  const vir_value *previous; /* The store before it in its row, or NULL. */
  bool goes_on;              /* A later store of the row does the writing. */
} vir_row_link;

/* By id, in `arena`. */
vir_row_link *vir_find_store_rows(vir_arena *arena, const vir_func *func);

#endif
