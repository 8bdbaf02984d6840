/* The ways to make a module smaller. A cut finds the sites where it applies, in a fixed order, and applies at a range
 * of them. No sequence of cuts leads back to the same module, so a reduction ends. */
#ifndef VIR_REDUCE_CUTS_H
#define VIR_REDUCE_CUTS_H

#include "ir/rewrite.h"

typedef struct vir_sites {
  size_t from, to; /* The chosen ones, half open. */
  size_t count;    /* Those that have been found so far. */
} vir_sites;

/* Counts a site, and tells whether to cut there. */
static inline bool vir_cuts_here(vir_sites *sites) {
  size_t site = sites->count++;
  return site >= sites->from && site < sites->to;
}

/* It may leave the module invalid, or fail because the builder refuses an op. */
typedef void vir_cut(vir_module *module, vir_sites *sites);

/* functions.c */
vir_cut vir_cut_funcs, vir_cut_calls, vir_cut_params, vir_cut_attributes;

/* bodies.c */
vir_cut vir_cut_to_zeros, vir_cut_to_ones, vir_cut_to_operands, vir_cut_regions, vir_cut_results, vir_cut_operands;

#endif
