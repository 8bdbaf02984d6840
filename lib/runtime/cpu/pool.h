/* A pool of threads that outlive a launch. */
#ifndef VIR_RUNTIME_CPU_POOL_H
#define VIR_RUNTIME_CPU_POOL_H

#include <stdint.h>

typedef struct vir_pool vir_pool;

/* Returns NULL if memory runs out. Threads start when they are first needed. */
vir_pool *vir_pool_create(void);
void vir_pool_free(vir_pool *pool); /* Accepts NULL. */

/* A vir_parallel_runner whose `data` is the pool. `count` is at most VIR_MAX_THREADS. The calling thread works too, and
 * takes over the calls that no other has come for. It does all alone while the pool serves another. */
void vir_pool_run(void (*work)(void *job, uint32_t index), void *job, uint32_t count, void *data);

#endif
