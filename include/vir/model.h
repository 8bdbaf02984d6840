/* Models: a formula over many events, summed with its gradient as often as a fit asks. See docs/models.md. */
#ifndef VIR_MODEL_H
#define VIR_MODEL_H

#include "vir/run.h"

/* Both belong to their device's thread. */
typedef struct vir_model vir_model;
typedef struct vir_dataset vir_dataset;

#define VIR_NO_WEIGHT UINT32_MAX

/* What a model declares. New fields are only appended. */
typedef struct vir_model_info {
  const vir_type *precision; /* f32 or f64. */
  uint32_t columns;          /* The reals of one event. */
  uint32_t parameters;
  uint32_t weight; /* The column of an event's weight. With VIR_NO_WEIGHT, each weighs 1. */
  bool tabulates;  /* Its results are any values of an event, so it has no sum and no gradient. */
} vir_model_info;

/* NULL unless the entry is a model, which vir_model_compile takes and vir_compile does not. */
VIR_API const vir_model_info *vir_func_get_model_info(const vir_func *func);

/* Lowers the model called `name` (see vir_module_find_entry), with its gradient if that is wanted. Each kind of call
 * gets its machine code when it is first made. The module may be freed at once. The caller owns *out. */
VIR_API vir_status vir_model_compile(vir_model **out, vir_device *device, const vir_module *module, const char *name,
                                     bool with_gradient);

/* The reals that vir_dataset_get_values gives for one event, and those that a data set keeps for one. */
VIR_API uint32_t vir_model_get_output_count(const vir_model *model);
VIR_API uint32_t vir_model_get_cached_count(const vir_model *model);

/* Free the model's data sets first. Accepts NULL. */
VIR_API void vir_model_free(vir_model *model);

/* Computes all that no parameter touches, and keeps that on the device. `table` has a row of `columns` reals, of the
 * model's precision, for each event. `arguments` are for the model's own parameters, if it has any. None of them is
 * needed afterwards. The caller owns *out. */
VIR_API vir_status vir_dataset_create(vir_dataset **out, vir_model *model, const void *table, size_t events,
                                      const vir_argument *arguments, size_t count);

VIR_API void vir_dataset_free(vir_dataset *dataset); /* Accepts NULL. */

/* What is summed, for the real part x of an event's value. The last two fail with VIR_ERROR_TRAP unless x > 0. */
typedef enum vir_reduction { VIR_REDUCE_SUM, VIR_REDUCE_POSITIVE, VIR_REDUCE_LOG } vir_reduction;

/* Stores the weighted sum over the events. Unless `gradient` is NULL, it gets the derivative of that by each parameter.
 * `count` is the number of parameters. The bits of the results do not depend on the number of threads. */
VIR_API vir_status vir_dataset_reduce(double *sum, double *gradient, vir_dataset *dataset, vir_reduction reduction,
                                      const double *parameters, size_t count);

/* Stores a row of reals, of the model's precision, for each event. */
VIR_API vir_status vir_dataset_get_values(void *values, vir_dataset *dataset, const double *parameters, size_t count);

#endif
