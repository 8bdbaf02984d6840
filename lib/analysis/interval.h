/* Intervals of bit patterns, and what each op does to them. */
#ifndef VIR_ANALYSIS_INTERVAL_H
#define VIR_ANALYSIS_INTERVAL_H

#include "ir/ir.h"

/* What is known of an integer or a bool, or of all lanes of a vector of them. The bounds are on the bits read as
 * unsigned, so a signed value has useful ones only where it is not negative, which is all that indices need. */
typedef struct vir_range {
  uint64_t lo, hi; /* Both inclusive. */
  unsigned zeros;  /* The lowest bits that are all 0; at most 64. */
} vir_range;

static inline bool vir_has_range(const vir_type *type) { return vir_is_int(type) || vir_is_bool(type); }
static inline unsigned vir_trailing_zeros(uint64_t bits) { return bits ? (unsigned)__builtin_ctzll(bits) : 64; }
static inline uint64_t vir_low_bits(unsigned count) { return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX; }
/* All bits up to the highest one that is set. */
static inline uint64_t vir_fill_down(uint64_t bits) { return bits ? UINT64_MAX >> __builtin_clzll(bits) : 0; }
static inline bool vir_is_power_of_two(uint64_t bits) { return bits && !(bits & (bits - 1)); }

static inline vir_range vir_exact_range(uint64_t bits) { return (vir_range){bits, bits, vir_trailing_zeros(bits)}; }
static inline vir_range vir_full_range(const vir_type *type) {
  return (vir_range){0, vir_has_range(type) ? vir_lane_mask(type) : UINT64_MAX, 0};
}

/* Whether every value in the range is the number that its bits spell as unsigned. */
static inline bool vir_is_natural(const vir_type *type, vir_range range) {
  return !vir_lane_type(type)->is_signed || range.hi <= vir_lane_mask(type) >> 1;
}

vir_range vir_join_ranges(vir_range a, vir_range b);
/* Ranges with nothing in common meet only in code that never runs. Then the result is `a`. */
vir_range vir_meet_ranges(vir_range a, vir_range b);

/* The range of a VIR_LANEWISE op whose operands are integers or bools in the ranges `args`. */
vir_range vir_lanewise_range(const vir_value *inst, const vir_range *args);

/* The number of elements that a buffer may have. */
vir_range vir_length_range(const vir_func *func, const vir_value *buffer);

#endif
