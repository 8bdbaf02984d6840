/* The linker puts these functions between vir and the C library's allocators. LLVM and drivers are not affected. */
#ifndef VIR_TEST_FAULTS_H
#define VIR_TEST_FAULTS_H

#include <stdbool.h>

/* Asked at each allocation. */
bool allocation_fails(void);

/* The blocks and mappings that have not been given back. */
long live_allocations(void);

#endif
