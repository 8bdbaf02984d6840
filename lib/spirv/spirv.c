/* A module as SPIR-V for Vulkan. */
#include "ir/coop.h"
#include "spirv/emitter.h"
#include "spirv/reflection.h"

typedef struct emission {
  vir_spirv **out;
  const vir_module *module;
  const vir_target *target;
  const vir_func *only;
} emission;

static vir_spirv_kernel emit_kernel(const vir_func *func, void *unit) { return vir_spv_emit_kernel(unit, func); }

static bool has_coop_matrices(const emission *em) {
  if (!vir_target_has(em->target, VIR_CAP_COOP))
    return false;
  if (em->only)
    return vir_holds(em->only->body->region, vir_is_coop_op);
  VIR_EACH_FUNC(func, em->module)
    if (vir_holds(func->body->region, vir_is_coop_op))
      return true;
  return false;
}

static void emit(void *data) {
  const emission *em = data;
  vir_context *context = em->module->context;
  if (!em->target || !em->target->vulkan_minor)
    vir_fail(context, VIR_ERROR_TARGET,
             "target '%s' does not take SPIR-V for Vulkan\nnote: use one such as 'vulkan1.3'",
             em->target ? em->target->name : "cpu");
  vir_spirv *spirv = *em->out = vir_spirv_new(context);
  spv_unit unit = {.binary = vir_spv_begin(context, em->target, has_coop_matrices(em)),
                   .arena = vir_spirv_arena(spirv)};
  vir_reflect(spirv, em->module, em->only, em->target, emit_kernel, &unit);
  if (spirv->kernel_count)
    vir_spv_finish(&unit.binary, spirv, unit.arena);
}

static vir_status try_to_emit(vir_spirv **out, const vir_module *module, const vir_func *only,
                              const vir_target *target) {
  *out = NULL;
  vir_status status = vir_try(module->context, emit, &(emission){out, module, target, only});
  if (status != VIR_OK) {
    vir_spirv_free(*out);
    *out = NULL;
  }
  return status;
}

vir_status vir_emit_spirv(vir_spirv **out, const vir_module *module, const vir_target *target) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(module), out);
  VIR_NEED(NULL, module);
  return try_to_emit(out, module, NULL, target);
}

vir_status vir_emit_spirv_kernel(vir_spirv **out, const vir_func *kernel, const vir_target *target) {
  return try_to_emit(out, kernel->module, kernel, target);
}
