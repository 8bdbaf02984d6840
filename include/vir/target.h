/* Targets: named sets of capabilities. */
#ifndef VIR_TARGET_H
#define VIR_TARGET_H

#include "vir/context.h"

/* Lives as long as the context. */
typedef struct vir_target vir_target;

/* `text` is "cpu" (the host), "cpu:MODEL", "vulkan1.1" to "vulkan1.4" or "opencl", then any number of "+CAPABILITY" and
 * "-CAPABILITY". A plus also adds what the capability implies; a minus takes away only that one. A GPU target
 * also takes the limits "+lanes=N", "+shared=BYTES" and "+push=BYTES". */
VIR_API vir_status vir_target_parse(const vir_target **out, vir_context *context, const char *text);

VIR_API const char *vir_target_get_name(const vir_target *target); /* The text that it was parsed from. */

/* `name` is as after a plus: "int8". One that is unknown gives false. */
VIR_API bool vir_target_has_capability(const vir_target *target, const char *name);

/* Whether its SPIR-V comes from vir_emit_opencl. */
VIR_API bool vir_target_is_opencl(const vir_target *target);

#endif
