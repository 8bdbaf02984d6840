/* Running passes over a module. */
#ifndef VIR_PASS_H
#define VIR_PASS_H

#include "vir/module.h"
#include "vir/target.h"

/* Called after each pass, once the module is verified. It may read the module but not change it. */
typedef void (*vir_pass_observer)(const char *pass, const vir_module *module, double seconds, void *data);

typedef struct vir_pass_options {
  size_t size;                /* sizeof(vir_pass_options); new fields are only appended. */
  const vir_target *target;   /* NULL means the host CPU. */
  vir_pass_observer observer; /* May be NULL. */
  void *data;                 /* For the observer. */
  bool native_dots;           /* Makes the remarks of check-dot errors. */
} vir_pass_options;
#define VIR_PASS_OPTIONS_INIT {sizeof(vir_pass_options), NULL, NULL, NULL, false}

/* Runs `passes`, a list of names separated by commas, and verifies the module after each. The name "pipeline" stands
 * for all that the target's emitter needs. An unknown name is VIR_ERROR_USAGE, and then no pass has run. After any
 * other error the module can only be freed. `options` may be NULL. */
VIR_API vir_status vir_module_run_passes(vir_module *module, const char *passes, const vir_pass_options *options);

/* The passes by index. Both return NULL past the last. */
VIR_API const char *vir_pass_get_name(size_t index);
VIR_API const char *vir_pass_get_summary(size_t index);

#endif
