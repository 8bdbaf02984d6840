/* Running a model. To the command line it has the buffers `events` and `parameters`, and gives `values`, or else `sum`
 * and `gradient`. */
#ifndef VIR_RUN_MODEL_H
#define VIR_RUN_MODEL_H

#include "vir-run/bindings.h"
#include "vir-run/times.h"
#include "vir/model.h"

typedef struct model_job {
  bool reduces, has_gradient;
  vir_reduction reduction;
} model_job;

enum { MODEL_PARAMS = 4 };

/* The bindings of those buffers, which it describes in `params`, and of the model's own parameters. */
bindings model_bindings(vir_context *context, const vir_func *model, model_job job,
                        vir_param_info params[MODEL_PARAMS]);

size_t count_events(const bindings *all);

typedef struct model_run {
  const bindings *all;
  model_job job;
  size_t events;
  uint32_t reps;
  times *spent;
} model_run;

vir_status run_model(vir_device *device, const vir_module *module, const char *name, const model_run *run);

#endif
