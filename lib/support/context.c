#include "support/context.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

typedef struct vir_guard {
  jmp_buf jump;
  volatile vir_status status;
} vir_guard;

const char *vir_version(void) { return VIR_VERSION; }

vir_context *vir_context_create(vir_diagnostic_handler handler, void *data) {
  vir_context *context = malloc(sizeof *context);
  if (context)
    *context = (vir_context){
        .handler = handler, .handler_data = data, .arena = {.context = context}, .scratch = {.context = context}};
  return context;
}

void vir_context_free(vir_context *context) {
  if (!context)
    return;
  vir_arena_free(&context->arena);
  vir_arena_free(&context->scratch);
  vir_free_spare_chunks(&context->spare);
  free(context);
}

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

void vir_read_versioned(void *options, size_t size, const void *given) {
  if (given)
    memcpy(options, given, VIR_MIN(size, *(const size_t *)given));
}
