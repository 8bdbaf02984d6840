#include "runtime/workspace.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The list only grows, at its head. */
typedef struct vir_workspace {
  vir_context context;
  atomic_bool is_taken;
  struct vir_workspace *next;
} vir_workspace;

static bool take(vir_workspace *w) {
  return !atomic_load_explicit(&w->is_taken, memory_order_relaxed) &&
         !atomic_exchange_explicit(&w->is_taken, true, memory_order_acquire);
}

vir_context *vir_borrow_workspace(vir_device *device) {
  for (vir_workspace *w = device->workspaces; w; w = w->next)
    if (take(w))
      return &w->context;
  vir_workspace *w = malloc(sizeof *w);
  if (!w)
    return NULL;
  *w = (vir_workspace){.is_taken = true, .next = device->workspaces};
  vir_open_context(&w->context, device->context->handler, device->context->handler_data);
  while (!atomic_compare_exchange_weak(&device->workspaces, &w->next, w)) {
  }
  return &w->context;
}

void vir_return_workspace(vir_context *workspace) {
  atomic_store_explicit(&((vir_workspace *)workspace)->is_taken, false, memory_order_release);
}

void vir_free_workspaces(vir_device *device) {
  while (device->workspaces) {
    vir_workspace *w = device->workspaces;
    device->workspaces = w->next;
    vir_close_context(&w->context);
    free(w);
  }
}
