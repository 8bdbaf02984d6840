/* A target is data: passes ask for a capability, never for a name. */
#ifndef VIR_IR_TARGET_H
#define VIR_IR_TARGET_H

#include "ir/type.h"
#include "vir/target.h"

/* A set of the following. */
typedef uint64_t vir_capabilities;
#define VIR_CAP(bit) (UINT64_C(1) << (bit))

/* Arithmetic on types */
#define VIR_CAP_INT8 VIR_CAP(0)
#define VIR_CAP_INT16 VIR_CAP(1)
#define VIR_CAP_INT64 VIR_CAP(2)
#define VIR_CAP_F16 VIR_CAP(3)
#define VIR_CAP_F64 VIR_CAP(4)
/* Types that have only conversions */
#define VIR_CAP_BF16 VIR_CAP(5)
#define VIR_CAP_FP8 VIR_CAP(6)
/* Loads and stores of narrow elements */
#define VIR_CAP_STORAGE8 VIR_CAP(7)
#define VIR_CAP_STORAGE16 VIR_CAP(8)
#define VIR_CAP_LONG_VECTOR VIR_CAP(9) /* A kernel's vectors may have more than 4 lanes. */

/* The dot products of SPIR-V. An integer one needs the first, and another for its operands. */
#define VIR_CAP_DOT VIR_CAP(10)
#define VIR_CAP_DOT_4X8_PACKED VIR_CAP(11)
#define VIR_CAP_DOT_4X8 VIR_CAP(12)
#define VIR_CAP_DOT_ALL VIR_CAP(13)
#define VIR_CAP_DOT_F16_ACC32 VIR_CAP(14)
#define VIR_CAP_DOT_F16_ACC16 VIR_CAP(15)
#define VIR_CAP_DOT_BF16_ACC VIR_CAP(16)
#define VIR_CAP_DOT_F8_ACC32 VIR_CAP(17)

/* The vector instructions of a CPU */
#define VIR_CAP_F16_CONVERT VIR_CAP(18)  /* Converts between f16 and f32. */
#define VIR_CAP_GATHER VIR_CAP(19)       /* Gathers, and loads under a mask, lanes of 32 and 64 bits. */
#define VIR_CAP_MASKED_STORE VIR_CAP(20) /* Stores under a mask about as fast as without one. */
#define VIR_CAP_SCATTER VIR_CAP(21)      /* Scatters lanes of 32 and 64 bits. */
#define VIR_CAP_PMADD VIR_CAP(22)        /* pmaddwd and pmaddubsw. */
#define VIR_CAP_AVX_VNNI VIR_CAP(23)     /* vpdpbusd, vpdpbusds and vpdpwssd, up to 256 bits. */
#define VIR_CAP_AVX512_VNNI VIR_CAP(24)  /* The same, up to 512 bits. */
#define VIR_CAP_AVX512_BF16 VIR_CAP(25)  /* vdpbf16ps. */
#define VIR_CAP_DOTPROD VIR_CAP(26)      /* sdot and udot. */
#define VIR_CAP_I8MM VIR_CAP(27)         /* usdot. */

/* What a GPU promises */
#define VIR_CAP_ATOMIC64 VIR_CAP(28) /* Atomics of 64 bits, on buffers and on shared memory. */
/* In a workgroup of a multiple of 32 lanes along x, each 32 in a row are a subgroup, in order, with ballots, shuffles
 * and arithmetic. That holds for 32-bit values. */
#define VIR_CAP_SUBGROUP32 VIR_CAP(29)
/* Floats of every width that the target has can keep signed zeros, infinities and NaNs, and round to nearest even. */
#define VIR_CAP_IEEE VIR_CAP(30)
/* Floats of one width can keep or flush their subnormals, whatever the other widths do. */
#define VIR_CAP_DENORM16 VIR_CAP(31)
#define VIR_CAP_DENORM32 VIR_CAP(32)
#define VIR_CAP_DENORM64 VIR_CAP(33)
#define VIR_CAP_FLUSH32 VIR_CAP(34)
/* The host dispatches fewer workgroups for a kernel that is `fused`. */
#define VIR_CAP_FUSE VIR_CAP(35)

/* Cooperative matrices of bytes, in the target's one shape. Its subgroups are of 32 lanes, or of a part of them. */
#define VIR_CAP_COOP VIR_CAP(40)
/* The packed dot products are no faster than their expansion. */
#define VIR_CAP_SLOW_DOT VIR_CAP(41)

/* The quirks of a driver. A device adds its own to any target. */
#define VIR_CAP_ZERO_DIV_BUG VIR_CAP(36) /* 0.0 / x and x / 0.0 give 0, even with VIR_CAP_IEEE. */
#define VIR_CAP_ROUND_BUG VIR_CAP(37)    /* RoundEven of the f64 1.5 gives 1. */
/* f32 is flushed and rounded to nearest even, as long as a module asks for neither that rounding nor any subnormals. */
#define VIR_CAP_FRAGILE_FLUSH VIR_CAP(38)
#define VIR_CAP_ROUGH_DIV VIR_CAP(39)     /* f32 division and square root are often misrounded, but fma is fused. */
#define VIR_CAP_BOOL_LOOP_BUG VIR_CAP(42) /* A loop that carries a bool may crash its compiler. */
#define VIR_CAP_CONVERT_BUG VIR_CAP(43)   /* Of two conversions to floats, only the second rounds. */
#define VIR_CAP_SAT_DOT_BUG VIR_CAP(44)   /* A saturating dot product of 64 bits is wrong. */
#define VIR_CAP_PRODUCT_BUG VIR_CAP(45)   /* The upper bits of a wide product of 16-bit factors are wrong. */
#define VIR_CAPS_QUIRKS                                                                                                \
  (VIR_CAP_BOOL_LOOP_BUG | VIR_CAP_ZERO_DIV_BUG | VIR_CAP_ROUND_BUG | VIR_CAP_FRAGILE_FLUSH | VIR_CAP_ROUGH_DIV |      \
   VIR_CAP_CONVERT_BUG | VIR_CAP_SAT_DOT_BUG | VIR_CAP_PRODUCT_BUG)

enum {
  VIR_CAPS_VNNI = VIR_CAP_AVX_VNNI | VIR_CAP_AVX512_VNNI,
  /* Code that uses one of these does not run on a machine without it. */
  VIR_CAPS_CPU_DOTS = VIR_CAP_PMADD | VIR_CAPS_VNNI | VIR_CAP_AVX512_BF16 | VIR_CAP_DOTPROD | VIR_CAP_I8MM,
};

/* VIR_SPIRV is the flavour for Vulkan, and VIR_SPIR64 that for OpenCL. */
typedef enum vir_architecture { VIR_X86_64, VIR_AARCH64, VIR_SPIRV, VIR_SPIR64 } vir_architecture;

/* Of a GPU. */
typedef enum vir_limit {
  VIR_LIMIT_LANES,  /* In a workgroup: in all, along x and along y. */
  VIR_LIMIT_SHARED, /* Bytes of shared memory. */
  VIR_LIMIT_PUSH,   /* Bytes of push constants. */
  VIR_LIMIT_COUNT,
} vir_limit;
enum { VIR_MAX_LANES_ALONG_Z = 64 }; /* What every GPU has. */

/* Of a product of cooperative matrices: `rows` by `depth`, times `depth` by `columns`. */
typedef struct vir_coop_shape {
  uint32_t rows, columns, depth;
} vir_coop_shape;
enum { VIR_LEAST_COOP_MINOR = 3 }; /* Before Vulkan 1.3, a pipeline cannot count on full subgroups. */

struct vir_target {
  const char *name;  /* As it was written. */
  const char *model; /* LLVM's name for the CPU, or NULL for the host and for SPIR-V. */
  vir_architecture architecture;
  uint32_t vector_bits; /* Of a CPU's registers. */
  uint32_t vector_registers;
  vir_capabilities capabilities;
  bool needs_native_dots; /* A dot product without an instruction is an error. */
  uint32_t vulkan_minor;  /* The x of Vulkan 1.x. */
  uint32_t limits[VIR_LIMIT_COUNT];
  vir_coop_shape coop;
};

/* Whether the target has any of `capabilities`. */
static inline bool vir_target_has(const vir_target *target, vir_capabilities capabilities) {
  return (target->capabilities & capabilities) != 0;
}

static inline bool vir_target_is_cpu(const vir_target *target) {
  return target->architecture == VIR_X86_64 || target->architecture == VIR_AARCH64;
}

/* Whether the target computes with integers of this many bits. */
static inline bool vir_has_ints(const vir_target *target, uint64_t bits) {
  switch (bits) {
  case 8: return vir_target_has(target, VIR_CAP_INT8);
  case 16: return vir_target_has(target, VIR_CAP_INT16);
  case 64: return vir_target_has(target, VIR_CAP_INT64);
  default: return bits == 32;
  }
}

static inline bool vir_has_wide_atomics(const vir_target *target) {
  return vir_has_ints(target, 64) && (vir_target_is_cpu(target) || vir_target_has(target, VIR_CAP_ATOMIC64));
}

/* Whether it has an instruction for `lookup_bytes`, and the integers to spell the table in. */
static inline bool vir_has_byte_lookup(const vir_target *target) {
  return vir_target_has(target, VIR_CAP_PMADD | VIR_CAP_DOTPROD) && vir_has_ints(target, 64);
}

/* The lanes of 32 bits in one register. */
static inline uint32_t vir_register_lanes(const vir_target *target) { return target->vector_bits / 32; }

/* The most lanes that a kernel's vectors may keep. A CPU needs its vectors for the lanes of the grid. */
static inline uint32_t vir_longest_vector(const vir_target *target) {
  if (vir_target_is_cpu(target))
    return 1;
  return vir_target_has(target, VIR_CAP_LONG_VECTOR) ? VIR_MAX_LANES : 4;
}

/* Whether a workgroup of this many lanes can use the target's own subgroups. */
static inline bool vir_has_subgroups(const vir_target *target, uint32_t lanes) {
  return vir_target_is_cpu(target) || (vir_target_has(target, VIR_CAP_SUBGROUP32) && lanes % 32 == 0);
}

/* Whether a GPU can run a workgroup of this size. */
static inline bool vir_fits_workgroup(const vir_target *target, const uint32_t size[3]) {
  return size[0] * size[1] * size[2] <= target->limits[VIR_LIMIT_LANES] && size[2] <= VIR_MAX_LANES_ALONG_Z;
}

vir_target vir_host_target(void);
/* Vulkan 1.`minor`, which is at least 1, or the newest that vir knows: no capability, and the least limits. */
vir_target vir_vulkan_target(uint32_t minor);
/* The text that parses to a Vulkan target with the same version, capabilities and limits. */
const char *vir_spell_target(vir_arena *arena, const vir_target *target);

typedef struct vir_capability_info {
  vir_capabilities capability;
  const char *name;       /* In a target's text. */
  const char *title;      /* In SPIR-V, or in the CPU's manual. */
  unsigned architectures; /* A bit for each one whose targets can have it. */
  vir_capabilities implies;
} vir_capability_info;

/* The first of `capabilities` that a target of this architecture can have, or NULL. */
const vir_capability_info *vir_find_capability(vir_architecture architecture, vir_capabilities capabilities);

/* Refuses a target that LLVM has no code for. */
void vir_need_cpu_target(vir_context *context, const vir_target *target);

#endif
