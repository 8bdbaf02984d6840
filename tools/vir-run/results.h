/* The results of a run, each cut to its range. */
#ifndef VIR_RUN_RESULTS_H
#define VIR_RUN_RESULTS_H

#include "vir-run/bindings.h"

/* Writes those that have a file, and returns how many there were. */
size_t save_results(const bindings *all);

/* Prints each as "name = [1, 2, 3]". A long one has its middle left out, unless `in_full`. */
void print_results(const bindings *all, bool in_full);

#endif
