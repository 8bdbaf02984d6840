/* What a public vir_builder points to. */
#ifndef VIR_API_WORKSHOP_H
#define VIR_API_WORKSHOP_H

#include "ir/builder.h"

typedef struct vir_workshop {
  vir_builder b; /* Its `func` is NULL between functions. */
  vir_status status;
  vir_module *module;
  vir_map funcs;                /* Those that have been ended, by name. */
  VIR_LIST(vir_value *) params; /* Of the open function. */
  const vir_region *floor;      /* In a pass: the region that it builds in, and may not end. */
} vir_workshop;

/* `value`, for use at the cursor. It is an error if it is NULL or out of scope. */
vir_value *vir_usable(vir_builder *b, vir_value *value);

#endif
