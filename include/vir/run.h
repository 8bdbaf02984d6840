/* Compiling a module for a device, and running it. */
#ifndef VIR_RUN_H
#define VIR_RUN_H

#include "vir/module.h"

typedef struct vir_device vir_device;
typedef struct vir_executable vir_executable;
typedef struct vir_sequence vir_sequence;

/* The memory for one parameter: a buffer's bytes, or a scalar's (one byte for a bool). A buffer is aligned to the size
 * of its scalars, and one that is written overlaps no other. It lies in the caller's memory, which a device with memory
 * of its own copies in and out, or anywhere inside one allocation of vir_device_alloc. */
typedef struct vir_argument {
  void *data;
  size_t size;
} vir_argument;

/* The reference interpreter. It runs the IR as it is, before or after any pass. The caller owns *out. */
VIR_API vir_status vir_device_open_interpreter(vir_device **out, vir_context *context);

/* Free the device's sequences and executables first. Its allocations go with it. Accepts NULL. */
VIR_API void vir_device_free(vir_device *device);

/* Makes the entry called `entry` (see vir_module_find_entry) ready to run. The module is left as it is, and may be
 * freed at once. The caller owns *out. */
VIR_API vir_status vir_compile(vir_executable **out, vir_device *device, const vir_module *module, const char *entry);

/* Runs to the end, with one argument for each parameter. `grid` is three counts of workgroups, in which 0 counts as 1.
 * If it is NULL, the grid has a lane for each element of the longest result.
 *
 * Several threads may be in this call at once, with one executable or several, while no other call uses the context. On
 * the CPU they run side by side; on other devices they take turns. */
VIR_API vir_status vir_run(vir_executable *executable, const vir_argument *arguments, size_t count,
                           const uint32_t *grid);

VIR_API void vir_executable_free(vir_executable *executable); /* Accepts NULL. */

/* Memory that stays on a device */

/* Allocates `size` zeros, aligned to 256 bytes. The caller may add offsets to *out, but reaches the bytes only through
 * the calls of this header. */
VIR_API vir_status vir_device_alloc(void **out, vir_device *device, size_t size);

/* `address` is what vir_device_alloc gave, or NULL. No sequence that uses it may be replayed afterwards. */
VIR_API void vir_device_dealloc(vir_device *device, void *address);

/* Copies bytes, and waits for that. Either side may be the caller's memory or the device's. They must not overlap. */
VIR_API vir_status vir_device_copy(vir_device *device, void *to, const void *from, size_t size);

/* Sequences: work that is checked and recorded once, and replayed often
 *
 * A replay has the effect of the recorded calls, in order; a GPU may overlap those that share no written memory.
 * Scalars and grids are fixed when they are recorded. Buffers are read anew by each replay, those in the caller's
 * memory too, so they and the executables must last until the last one. A call that fails adds nothing. */

/* The most launches and copies in one sequence. */
#define VIR_MAX_SEQUENCE_LENGTH (1 << 20)

/* Makes an empty sequence. The caller owns *out. */
VIR_API vir_status vir_sequence_create(vir_sequence **out, vir_device *device);

/* These append a vir_run of one of the device's executables, and a vir_device_copy. */
VIR_API vir_status vir_sequence_add_run(vir_sequence *sequence, const vir_executable *executable,
                                        const vir_argument *arguments, size_t count, const uint32_t *grid);
VIR_API vir_status vir_sequence_add_copy(vir_sequence *sequence, void *to, const void *from, size_t size);

/* Does the work, as one submission to a GPU, and waits for it. `milliseconds` may be NULL. It gets the time by the
 * device's clock, without the transfers from and to the caller's memory. */
VIR_API vir_status vir_sequence_replay(double *milliseconds, vir_sequence *sequence);

VIR_API void vir_sequence_free(vir_sequence *sequence); /* Accepts NULL. */

#endif
