#include "support/context.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

typedef struct vir_guard {
  jmp_buf jump;
  volatile vir_status status;
} vir_guard;

typedef struct lockable {
  vir_context context;
  pthread_mutex_t lock;
} lockable;

const char *vir_version(void) {
  static const char version[] = VIR_VERSION;
  return version;
}

void vir_open_context(vir_context *context, vir_diagnostic_handler handler, void *data) {
  *context = (vir_context){.library = vir_version(),
                           .handler = handler,
                           .handler_data = data,
                           .arena = {.context = context},
                           .scratch = {.context = context}};
}

void vir_close_context(vir_context *context) {
  vir_arena_free(&context->arena);
  vir_arena_free(&context->scratch);
  vir_free_spare_chunks(&context->spare);
}

vir_context *vir_context_create(vir_diagnostic_handler handler, void *data) {
  lockable *made = malloc(sizeof *made);
  if (!made)
    return NULL;
  *made = (lockable){.lock = PTHREAD_MUTEX_INITIALIZER};
  vir_open_context(&made->context, handler, data);
  return &made->context;
}

void vir_context_explain(vir_context *context, bool explains) {
  if (context)
    context->explains = explains;
}

void vir_context_free(vir_context *context) {
  if (!context)
    return;
  vir_close_context(context);
  pthread_mutex_destroy(&((lockable *)context)->lock);
  free(context);
}

void vir_lock_context(vir_context *context) { pthread_mutex_lock(&((lockable *)context)->lock); }
void vir_unlock_context(vir_context *context) { pthread_mutex_unlock(&((lockable *)context)->lock); }

vir_status vir_try(vir_context *context, void (*work)(void *data), void *data) {
  vir_guard *const outer = context->guard;
  const vir_arena mark = context->scratch;
  vir_guard guard;
  guard.status = VIR_OK;
  context->guard = &guard;
  if (setjmp(guard.jump) == 0)
    work(data);
  context->guard = outer;
  vir_arena_rewind(&context->scratch, mark);
  return guard.status;
}

void vir_unwind(vir_context *context, vir_status status) {
  context->guard->status = status;
  longjmp(context->guard->jump, 1);
}

bool vir_read_versioned(void *options, size_t size, const void *given) {
  if (!given)
    return true;
  size_t given_size = *(const size_t *)given;
  if (given_size == 0 || given_size > size || given_size % sizeof(size_t))
    return false;
  memcpy(options, given, given_size);
  return true;
}
