#include "runtime/cpu/pool.h"

#include "vir/llvm.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* A thread that waits spins for some microseconds, and then yields for about a millisecond, before it sleeps. Waking
 * one takes longer than many launches do, and the next is usually near. */
enum { SPINS = 1000, YIELDS = 2000 };

static void relax(void) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  __asm__ volatile("yield");
#endif
}

struct vir_pool {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  /* The job. It is written while no call is unclaimed or running. */
  void (*work)(void *job, uint32_t index);
  void *job;
  atomic_uint unclaimed, unfinished;
  atomic_bool is_busy, is_closing;
  uint32_t thread_count;
  pthread_t threads[VIR_MAX_THREADS];
};

static bool has_news(vir_pool *pool) { return pool->unclaimed || pool->is_closing; }
static bool is_finished(vir_pool *pool) { return pool->unfinished == 0; }

static void wait_until(vir_pool *pool, bool (*holds)(vir_pool *pool)) {
  for (int i = 0; i < SPINS + YIELDS; i++) {
    if (holds(pool))
      return;
    if (i < SPINS)
      relax();
    else
      sched_yield();
  }
  pthread_mutex_lock(&pool->lock);
  while (!holds(pool))
    pthread_cond_wait(&pool->changed, &pool->lock);
  pthread_mutex_unlock(&pool->lock);
}

/* Taking the lock keeps the news from falling between a sleeper's last look and its wait. */
static void announce(vir_pool *pool) {
  pthread_mutex_lock(&pool->lock);
  pthread_mutex_unlock(&pool->lock);
  pthread_cond_broadcast(&pool->changed);
}

static void work_off(vir_pool *pool) {
  unsigned left = pool->unclaimed;
  while (left) {
    if (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1))
      continue;
    pool->work(pool->job, left - 1);
    if (--pool->unfinished == 0)
      announce(pool);
    left = pool->unclaimed;
  }
}

static void *serve(void *data) {
  vir_pool *pool = data;
  while (!pool->is_closing) {
    work_off(pool);
    wait_until(pool, has_news);
  }
  return NULL;
}

/* A new pool is all zeros, as Linux's initializers of a mutex and a condition are. A child of fork has none of the
 * threads, so it gets zeros again, and starts its own. */
vir_pool *vir_pool_create(void) {
  vir_pool *pool = mmap(NULL, sizeof *pool, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pool == MAP_FAILED)
    return NULL;
  madvise(pool, sizeof *pool, MADV_WIPEONFORK);
  return pool;
}

void vir_pool_free(vir_pool *pool) {
  if (!pool)
    return;
  pool->is_closing = true;
  announce(pool);
  for (uint32_t i = 0; i < pool->thread_count; i++)
    pthread_join(pool->threads[i], NULL);
  pthread_cond_destroy(&pool->changed);
  pthread_mutex_destroy(&pool->lock);
  munmap(pool, sizeof *pool);
}

void vir_pool_run(void (*work)(void *job, uint32_t index), void *job, uint32_t count, void *data) {
  vir_pool *pool = data;
  if (atomic_exchange(&pool->is_busy, true)) {
    for (uint32_t i = 0; i < count; i++)
      work(job, i);
    return;
  }
  /* If the system refuses a thread, those that there are do its share. */
  while (pool->thread_count + 1 < count && pthread_create(&pool->threads[pool->thread_count], NULL, serve, pool) == 0)
    pool->thread_count++;
  pool->work = work;
  pool->job = job;
  pool->unfinished = count;
  pool->unclaimed = count;
  announce(pool);
  work_off(pool);
  wait_until(pool, is_finished);
  atomic_store_explicit(&pool->is_busy, false, memory_order_release);
}
