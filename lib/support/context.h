/* The context, and how the library fails.
 *
 * Each public function runs its work under vir_try. Inside, an error is reported and then unwinds straight to that
 * vir_try, so internal code returns no status. Nothing leaks on the way, because all memory lies in an arena that
 * something outside the vir_try owns. */
#ifndef VIR_SUPPORT_CONTEXT_H
#define VIR_SUPPORT_CONTEXT_H

#include "support/map.h"

struct vir_context {
  const char *library; /* The vir_version of the copy of libvir that made it. */
  vir_diagnostic_handler handler;
  void *handler_data;
  vir_arena arena;       /* What lives as long as the context. */
  vir_arena scratch;     /* What lives until the enclosing vir_try returns. */
  vir_map types;         /* By name. */
  vir_map derived_types; /* The vectors and buffers among them, by their elements. */
  vir_spare_chunks spare;
  struct vir_guard *guard;
  bool explains;                            /* See vir_context_explain. */
  VIR_LIST(const struct vir_pass *) passes; /* The embedder's. */
};

/* Makes threads take turns with a context of vir_context_create. */
void vir_lock_context(vir_context *context);
void vir_unlock_context(vir_context *context);

/* For a context that is part of something else. */
void vir_open_context(vir_context *context, vir_diagnostic_handler handler, void *data);
void vir_close_context(vir_context *context);

/* Calls `work(data)`. Returns VIR_OK, or the status with which it failed. */
vir_status vir_try(vir_context *context, void (*work)(void *data), void *data);

/* For a public function, before its vir_try: returns VIR_ERROR_USAGE from it if an argument is NULL. The context may be
 * NULL too, and then nobody is told. */
#define VIR_NEED(context, argument)                                                                                    \
  do {                                                                                                                 \
    if (!(argument))                                                                                                   \
      return vir_refuse(context, VIR_ERROR_USAGE, "argument '%s' of %s is NULL", #argument, __func__);                 \
  } while (0)
/* The same for the place of a result, which it also sets to NULL. */
#define VIR_NEED_OUT(context, out)                                                                                     \
  do {                                                                                                                 \
    VIR_NEED(context, out);                                                                                            \
    *(out) = NULL;                                                                                                     \
  } while (0)
/* For libvir-llvm. The shared one has a copy of libvir, and tells scalar types by their addresses in that. */
#define VIR_NEED_OWN_CONTEXT(context)                                                                                  \
  do {                                                                                                                 \
    if ((context)->library != vir_version())                                                                           \
      return vir_refuse(context, VIR_ERROR_USAGE, "this context is from libvir\nnote: link libvir-llvm before it");    \
  } while (0)
#define VIR_CONTEXT_OF(handle) ((handle) ? (handle)->context : NULL)

/* Reports a short error outside a vir_try, and returns `status`. It changes nothing, so any thread may call it. */
vir_status vir_refuse(const vir_context *context, vir_status status, const char *format, ...) VIR_PRINTF(3, 4);
static inline vir_status vir_refuse_memory(const vir_context *context) {
  return vir_refuse(context, VIR_ERROR_MEMORY, "out of memory");
}

/* Leaves the enclosing vir_try with an error that has been reported already. */
_Noreturn void vir_unwind(vir_context *context, vir_status status);

/* The same for the status of a public call or of an inner vir_try, unless it is VIR_OK. */
static inline void vir_pass_on(vir_context *context, vir_status status) {
  if (status != VIR_OK)
    vir_unwind(context, status);
}

/* Reports an error that has no place in an input, and unwinds. */
_Noreturn void vir_fail(vir_context *context, vir_status status, const char *format, ...) VIR_PRINTF(3, 4);
_Noreturn void vir_fail_memory(vir_context *context);

/* A byte of a text, and where it is shown. */
typedef struct vir_text_place {
  size_t offset, line_start;
  uint32_t lines_before, columns_before;
} vir_text_place;

/* An input file. */
typedef struct vir_source {
  vir_context *context;
  const char *name;
  const char *text; /* NULL for binary input, whose places are shown as offsets. */
  size_t size;
  uint32_t first_line;
  const vir_text_place *landmarks; /* Evenly spaced, to count lines from. NULL means from the start. */
  uint32_t skipped;                /* The bytes of the file that come before `text`: a byte order mark. */
} vir_source;

/* Gives a source its own copy of a text, in which any place is then found in constant time. */
void vir_keep_text(vir_source *source, vir_arena *arena, const char *text, size_t size);

/* A place in a source: its byte offset plus one, or 0 for none. */
typedef uint32_t vir_loc;
static inline vir_loc vir_loc_at(size_t offset) { return (vir_loc)offset + 1; }

/* Reports an error at `loc`, and unwinds. A message says what was found and what was needed; advice on how to go on
 * may follow as "\nnote: ...". */
_Noreturn void vir_fail_at(const vir_source *source, vir_loc loc, vir_status status, const char *format, ...)
    VIR_PRINTF(4, 5);

/* A diagnostic that has only its place. */
vir_diagnostic vir_locate(const vir_source *source, vir_loc loc);

/* Reports a remark in the same form, and returns. */
void vir_remark_at(const vir_source *source, vir_loc loc, const char *format, ...) VIR_PRINTF(3, 4);

/* Copies a caller's options, which may be NULL or of an earlier version, over the defaults in `options`. Like VIR_NEED,
 * it returns from a public function if their size is none that a version has. A field that is added to options must
 * start at their old size: the padding before that holds anything. */
#define VIR_READ_OPTIONS(context, options, given)                                                                      \
  do {                                                                                                                 \
    if (!vir_read_versioned(options, sizeof *(options), given))                                                        \
      return vir_refuse(context, VIR_ERROR_USAGE, VIR_WRONG_OPTIONS, __func__, (given)->size, sizeof *(options));      \
  } while (0)
#define VIR_WRONG_OPTIONS                                                                                              \
  "the options of %s have the size %zu, where this version has %zu\nnote: start from their _INIT macro"
bool vir_read_versioned(void *options, size_t size, const void *given);

#endif
