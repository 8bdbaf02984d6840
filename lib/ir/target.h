/* A target is data: passes ask for a capability, never for a name. */
#ifndef VIR_IR_TARGET_H
#define VIR_IR_TARGET_H

#include "support/context.h"
#include "vir/target.h"

typedef enum vir_capability {
  VIR_CAP_F16_CONVERT = 1 << 0,  /* Converts between f16 and f32. */
  VIR_CAP_GATHER = 1 << 1,       /* Gathers, and loads under a mask, lanes of 32 and 64 bits. */
  VIR_CAP_MASKED_STORE = 1 << 2, /* Stores under a mask about as fast as without one. */
  VIR_CAP_SCATTER = 1 << 3,      /* Scatters lanes of 32 and 64 bits. */
} vir_capability;

typedef enum vir_architecture { VIR_X86_64, VIR_AARCH64 } vir_architecture;

struct vir_target {
  const char *model; /* LLVM's name for the CPU, or NULL for the host. */
  vir_architecture architecture;
  uint32_t vector_bits;
  uint32_t vector_registers;
  unsigned capabilities;
};

static inline bool vir_target_has(const vir_target *target, vir_capability capability) {
  return (target->capabilities & capability) != 0;
}

/* The lanes of 32 bits in one register. */
static inline uint32_t vir_register_lanes(const vir_target *target) { return target->vector_bits / 32; }

vir_target vir_host_target(void);

#endif
