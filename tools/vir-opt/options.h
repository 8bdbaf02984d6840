/* The command line of vir-opt. */
#ifndef VIR_OPT_OPTIONS_H
#define VIR_OPT_OPTIONS_H

#include "common/tool.h"

#define SEPARATOR "// -----"

typedef enum form { FORM_VIR, FORM_WIRE, FORM_LLVM, FORM_ASM, FORM_OBJ, FORM_SPIRV, FORM_SPIRV_TEXT } form;

static inline bool is_spirv(form f) { return f == FORM_SPIRV || f == FORM_SPIRV_TEXT; }
static inline bool is_from_llvm(form f) { return f == FORM_LLVM || f == FORM_ASM || f == FORM_OBJ; }

typedef struct options {
  const char *input, *output, *passes, *target, *reflection, *header, *prefix, *entry;
  form form;
  bool explains, needs_native_dots, prints_after_all, times_passes, splits_input, verifies_diagnostics;
} options;

/* The file of the reflection or of the header, or NULL. */
static inline const char *companion_file(const options *o) { return o->header ? o->header : o->reflection; }

options parse_options(int argc, char **argv);

#endif
