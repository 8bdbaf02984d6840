/* Joins what the command line says to the parameters of the entry. */
#ifndef VIR_RUN_BINDINGS_H
#define VIR_RUN_BINDINGS_H

#include "common/tool.h"
#include "vir/run.h"

/* An option of the form NAME=TEXT. */
typedef struct assignment {
  enum assignment_kind { ASSIGN_IN, ASSIGN_VALUES, ASSIGN_SIZE, ASSIGN_ARG, ASSIGN_OUT } kind;
  const char *text;
} assignment;

typedef struct binding {
  const vir_param_info *param;
  assignment source;   /* Where its data comes from; the text is what follows "NAME=", or NULL. */
  const char *output;  /* The file that it is written to, or NULL. */
  bytes initial;       /* What an `inout` buffer starts as. It is empty for zeros. */
  uint32_t row_length; /* Of a buffer that is a table, or 0. */
  bool is_optional;    /* It may be left out, and then has its declared count. */
} binding;

typedef struct bindings {
  vir_context *context;
  size_t count;
  binding *items;
  vir_argument *arguments;
} bindings;

static inline bool is_result(const vir_param_info *param) {
  return param->role == VIR_ROLE_OUT || param->role == VIR_ROLE_INOUT;
}

/* A binding with no data yet for each of `extra`, and then for each parameter of the entry. */
bindings new_bindings(vir_context *context, const vir_func *entry, const vir_param_info *extra, size_t extra_count);

/* Loads the data of every parameter. */
void bind_arguments(const bindings *all, const assignment *assignments, size_t count);

/* Puts the results back as they were before a run. */
void restore_results(const bindings *all);

void free_bindings(bindings *all);

/* The numbers that a file or a list has for a type: a vector's lanes, quantized codes, or an opaque type's bytes. */
const vir_type *scalar_of(vir_context *context, const vir_type *type);

#endif
