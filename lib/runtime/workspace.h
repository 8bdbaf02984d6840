/* What lets threads run at once. A context has one scratch arena and one place to unwind to, so each run borrows a
 * context of its own, which reports to the same handler. */
#ifndef VIR_RUNTIME_WORKSPACE_H
#define VIR_RUNTIME_WORKSPACE_H

#include "runtime/device.h"

/* Returns NULL if memory runs out. It allocates only when more threads are running than ever before. */
vir_context *vir_borrow_workspace(vir_device *device);
void vir_return_workspace(vir_context *workspace);

void vir_free_workspaces(vir_device *device);

#endif
