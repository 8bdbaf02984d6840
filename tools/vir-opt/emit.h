/* --emit: a module in the form that was asked for. */
#ifndef VIR_OPT_EMIT_H
#define VIR_OPT_EMIT_H

#include "vir-opt/options.h"
#include "vir/pass.h"

typedef struct outputs {
  bytes code;
  bytes companion; /* The reflection or the header. */
} outputs;

/* Runs the pipeline if the form needs that, and appends to `out`. */
vir_status emit(outputs *out, vir_context *context, vir_module *module, const options *o,
                const vir_pass_options *pass_options);

#endif
