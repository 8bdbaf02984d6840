/* What owns a vir_spirv. */
#ifndef VIR_SPIRV_REFLECTION_H
#define VIR_SPIRV_REFLECTION_H

#include "support/arena.h"
#include "vir/spirv.h"

typedef struct vir_spirv_owner {
  vir_spirv spirv;
  vir_arena arena;
} vir_spirv_owner;

#endif
