/* A target is data: passes ask for a capability, never for a name. */
#ifndef VIR_IR_TARGET_H
#define VIR_IR_TARGET_H

#include "ir/type.h"
#include "vir/target.h"

typedef enum vir_capability {
  /* Arithmetic on types */
  VIR_CAP_INT8 = 1 << 0,
  VIR_CAP_INT16 = 1 << 1,
  VIR_CAP_INT64 = 1 << 2,
  VIR_CAP_F16 = 1 << 3,
  VIR_CAP_F64 = 1 << 4,
  /* Types that have only conversions */
  VIR_CAP_BF16 = 1 << 5,
  VIR_CAP_FP8 = 1 << 6,
  /* Loads and stores of narrow elements */
  VIR_CAP_STORAGE8 = 1 << 7,
  VIR_CAP_STORAGE16 = 1 << 8,
  VIR_CAP_LONG_VECTOR = 1 << 9, /* A kernel's vectors may have more than 4 lanes. */

  /* The dot products of SPIR-V. An integer one needs the first, and another for its operands. */
  VIR_CAP_DOT = 1 << 10,
  VIR_CAP_DOT_4X8_PACKED = 1 << 11,
  VIR_CAP_DOT_4X8 = 1 << 12,
  VIR_CAP_DOT_ALL = 1 << 13,
  VIR_CAP_DOT_F16_ACC32 = 1 << 14,
  VIR_CAP_DOT_F16_ACC16 = 1 << 15,
  VIR_CAP_DOT_BF16_ACC = 1 << 16,
  VIR_CAP_DOT_F8_ACC32 = 1 << 17,

  /* The vector instructions of a CPU */
  VIR_CAP_F16_CONVERT = 1 << 18,  /* Converts between f16 and f32. */
  VIR_CAP_GATHER = 1 << 19,       /* Gathers, and loads under a mask, lanes of 32 and 64 bits. */
  VIR_CAP_MASKED_STORE = 1 << 20, /* Stores under a mask about as fast as without one. */
  VIR_CAP_SCATTER = 1 << 21,      /* Scatters lanes of 32 and 64 bits. */
  VIR_CAP_PMADD = 1 << 22,        /* pmaddwd and pmaddubsw. */
  VIR_CAP_AVX_VNNI = 1 << 23,     /* vpdpbusd, vpdpbusds and vpdpwssd, up to 256 bits. */
  VIR_CAP_AVX512_VNNI = 1 << 24,  /* The same, up to 512 bits. */
  VIR_CAP_AVX512_BF16 = 1 << 25,  /* vdpbf16ps. */
  VIR_CAP_DOTPROD = 1 << 26,      /* sdot and udot. */
  VIR_CAP_I8MM = 1 << 27,         /* usdot. */
} vir_capability;

enum {
  VIR_CAPS_VNNI = VIR_CAP_AVX_VNNI | VIR_CAP_AVX512_VNNI,
  /* Code that uses one of these does not run on a machine without it. */
  VIR_CAPS_CPU_DOTS = VIR_CAP_PMADD | VIR_CAPS_VNNI | VIR_CAP_AVX512_BF16 | VIR_CAP_DOTPROD | VIR_CAP_I8MM,
};

typedef enum vir_architecture { VIR_X86_64, VIR_AARCH64, VIR_SPIRV } vir_architecture;

struct vir_target {
  const char *name;  /* As it was written. */
  const char *model; /* LLVM's name for the CPU, or NULL for the host and for SPIR-V. */
  vir_architecture architecture;
  uint32_t vector_bits; /* Of a CPU's registers. */
  uint32_t vector_registers;
  unsigned capabilities;
  bool needs_native_dots; /* A dot product without an instruction is an error. */
};

/* Whether the target has any of `capabilities`. */
static inline bool vir_target_has(const vir_target *target, unsigned capabilities) {
  return (target->capabilities & capabilities) != 0;
}

static inline bool vir_target_is_cpu(const vir_target *target) { return target->architecture != VIR_SPIRV; }

/* Whether the target computes with integers of this many bits. */
static inline bool vir_has_ints(const vir_target *target, uint64_t bits) {
  switch (bits) {
  case 8: return vir_target_has(target, VIR_CAP_INT8);
  case 16: return vir_target_has(target, VIR_CAP_INT16);
  case 64: return vir_target_has(target, VIR_CAP_INT64);
  default: return bits == 32;
  }
}

/* The lanes of 32 bits in one register. */
static inline uint32_t vir_register_lanes(const vir_target *target) { return target->vector_bits / 32; }

/* The most lanes that a kernel's vectors may keep. A CPU needs its vectors for the lanes of the grid. */
static inline uint32_t vir_longest_vector(const vir_target *target) {
  if (vir_target_is_cpu(target))
    return 1;
  return vir_target_has(target, VIR_CAP_LONG_VECTOR) ? VIR_MAX_LANES : 4;
}

vir_target vir_host_target(void);

typedef struct vir_capability_info {
  vir_capability capability;
  const char *name;       /* In a target's text. */
  const char *title;      /* In SPIR-V, or in the CPU's manual. */
  unsigned architectures; /* A bit for each one whose targets can have it. */
  unsigned implies;
} vir_capability_info;

/* The first of `capabilities` that a target of this architecture can have, or NULL. */
const vir_capability_info *vir_find_capability(vir_architecture architecture, unsigned capabilities);

/* Refuses a target that LLVM has no code for. */
void vir_need_cpu_target(vir_context *context, const vir_target *target);

#endif
