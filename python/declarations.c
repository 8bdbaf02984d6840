/* Once it is preprocessed, this is what cffi reads. */
#define __attribute__(...) /* NOLINT(bugprone-reserved-identifier) */
#include "vir/vir.h"

enum { MAX_INPUT_SIZE = VIR_MAX_INPUT_SIZE };
