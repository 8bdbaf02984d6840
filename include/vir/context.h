/* Contexts, status codes and diagnostics: what every other part of the API stands on. These rules hold in all of it:
 *
 * - Outputs come first. What a call makes, the caller frees with the matching _free, and the context last of all. A
 *   pointer that a call was to store is NULL after an error. No string or array is kept, unless the call says so.
 * - A pointer may be NULL only where that is said, or where it goes with a size of 0. Otherwise the call returns an
 *   error, or NULL, 0 or false if it has no status. The `data` for a callback is never looked at.
 * - A struct of options starts with its size, so that it can grow. Start from its _INIT macro. A struct that vir
 *   gives by pointer may grow at its end, and so may an enum. */
#ifndef VIR_CONTEXT_H
#define VIR_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define VIR_API extern "C" __attribute__((visibility("default")))
#else
#define VIR_API extern __attribute__((visibility("default")))
#endif

/* Owns types and reports diagnostics. A context, with all that was made from it, serves one thread at a time,
 * except that many may be in vir_run at once. Contexts share nothing. */
typedef struct vir_context vir_context;

/* Whenever a call returns an error, the context's handler has been told why, if the arguments lead to a context. */
typedef enum vir_status {
  VIR_OK,
  VIR_ERROR_INPUT,  /* The module, or the data given to it, is refused. */
  VIR_ERROR_USAGE,  /* The call is wrong: a NULL, or an unknown pass, target or entry name. */
  VIR_ERROR_TARGET, /* The target or the device cannot do what the module asks. */
  VIR_ERROR_TRAP,   /* The program stopped itself. What it wrote is unspecified. */
  VIR_ERROR_MEMORY,
} vir_status;

typedef enum vir_severity { VIR_SEVERITY_ERROR, VIR_SEVERITY_REMARK } vir_severity;

/* Valid only during the call of the handler. New fields are only appended. */
typedef struct vir_diagnostic {
  vir_severity severity;
  const char *message;
  const char *file;      /* NULL if the diagnostic is about no input. */
  uint32_t line, column; /* From 1; both 0 for binary input or where there is no place. */
  int64_t offset;        /* The byte in the file, or -1. */
  const char *rendered;  /* All of it for a person to read, with the source line and a caret. Ends in a newline. */
} vir_diagnostic;

typedef void (*vir_diagnostic_handler)(const vir_diagnostic *diagnostic, void *data);

/* Receives output piece by piece. `bytes` is valid only during the call. */
typedef void (*vir_writer)(const void *bytes, size_t size, void *data);

/* Returns NULL if memory runs out. `handler` may be NULL, which drops diagnostics; it must not call into vir. It
 * is called on the thread whose call it is about. */
VIR_API vir_context *vir_context_create(vir_diagnostic_handler handler, void *data);

/* Whether compiling for a CPU makes remarks on what is vectorized, and on what stays slow. At first it does not. */
VIR_API void vir_context_explain(vir_context *context, bool explains);

/* Free all that was made from the context first. Accepts NULL. */
VIR_API void vir_context_free(vir_context *context);

/* The library's version, as "MAJOR.MINOR.PATCH". */
VIR_API const char *vir_version(void);

#endif
