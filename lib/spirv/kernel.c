/* A kernel as an entry point: its function, its variables and its execution modes. */
#include "ir/float-modes.h"
#include "ir/symbol.h"
#include "spirv/emitter.h"

#include <string.h>

enum { MOST_VARIABLES = 0xffff }; /* One of SPIR-V's universal limits. */

void vir_spv_declare_variable(spv_emitter *e, spv_id id, SpvStorageClass storage, spv_id type, const char *name) {
  if (++e->unit->variable_count > MOST_VARIABLES)
    vir_fail_at(&e->func->module->source, e->func->loc, VIR_ERROR_TARGET,
                "this kernel takes the module past the %d variables that SPIR-V allows\nnote: use several modules",
                MOST_VARIABLES);
  spv_id pointer = vir_spv_pointer_type(e->m, storage, type);
  vir_spv_put(e->m, &e->m->sections[SPV_GLOBALS], SpvOpVariable, SPV_WORDS(pointer, id, storage));
  vir_spv_name(e->m, id, name);
  if (storage == SpvStorageClassInput || e->m->version >= SPV_VERSION_1(4))
    vir_spv_append(e->m, &e->interface, SPV_WORDS(id));
}

static void set_float_mode(spv_emitter *e, spv_id function, SpvCapability capability, SpvExecutionMode mode,
                           uint32_t bits) {
  vir_spv_need_variant(e->m, capability, bits);
  vir_spv_put(e->m, &e->m->sections[SPV_EXECUTION_MODES], SpvOpExecutionMode, SPV_WORDS(function, mode, bits));
}

static void set_float_modes(spv_emitter *e, spv_id function, uint32_t bits, vir_capabilities keeps_subnormals) {
  const vir_target *target = e->m->target;
  if (!(e->float_widths & bits))
    return;
  bool flushes = bits == 32 && e->func->float_mode & VIR_FLOAT_FLUSH;
  if (vir_target_has(target, VIR_CAP_IEEE)) {
    set_float_mode(e, function, SpvCapabilitySignedZeroInfNanPreserve, SpvExecutionModeSignedZeroInfNanPreserve, bits);
    if (bits != 32 || vir_asks_for_rounding(e->func, target))
      set_float_mode(e, function, SpvCapabilityRoundingModeRTE, SpvExecutionModeRoundingModeRTE, bits);
  }
  if (flushes && vir_target_has(target, VIR_CAP_FLUSH32))
    set_float_mode(e, function, SpvCapabilityDenormFlushToZero, SpvExecutionModeDenormFlushToZero, bits);
  if (vir_target_has(target, keeps_subnormals) && vir_asks_for_subnormals(e->func, target, bits))
    set_float_mode(e, function, SpvCapabilityDenormPreserve, SpvExecutionModeDenormPreserve, bits);
}

static void declare_entry_point(spv_emitter *e, spv_id function) {
  spv_binary *m = e->m;
  const uint32_t *size = e->func->workgroup;
  const char *name = vir_entry_point(e->func);
  if (strlen(name) > SPV_LONGEST_STRING)
    vir_fail_at(&e->func->module->source, e->func->loc, VIR_ERROR_TARGET,
                "this kernel's name is longer than the %d bytes that SPIR-V allows", SPV_LONGEST_STRING);
  vir_spv_name(m, function, e->func->name);
  vir_spv_put_text(m, &m->sections[SPV_ENTRY_POINTS], SpvOpEntryPoint, SPV_WORDS(SpvExecutionModelGLCompute, function),
                   name, spv_words_of(e->interface));
  vir_spv_put(m, &m->sections[SPV_EXECUTION_MODES], SpvOpExecutionMode,
              SPV_WORDS(function, SpvExecutionModeLocalSize, size[0], size[1], size[2]));
  set_float_modes(e, function, 16, VIR_CAP_DENORM16);
  set_float_modes(e, function, 32, VIR_CAP_DENORM32);
  set_float_modes(e, function, 64, VIR_CAP_DENORM64);
}

vir_spirv_kernel vir_spv_emit_kernel(spv_unit *unit, const vir_func *func) {
  spv_binary *m = &unit->binary;
  spv_emitter e = {.unit = unit, .m = m, .func = func, .ids = VIR_SIDE_ARRAY(func->body, spv_id)};
  spv_id first_block = e.block = vir_spv_new_id(m);
  e.code = &e.prologue;
  vir_spv_begin_arguments(&e);
  vir_spv_begin_memory(&e);
  e.code = &e.body;
  vir_spv_emit_region(&e, func->body->region);

  e.code = &m->sections[SPV_FUNCTIONS];
  spv_id type = vir_spv_declare_type(m, SpvOpTypeFunction, SPV_WORDS(vir_spv_type(m, &vir_void)));
  spv_id function = spv_op(&e, SpvOpFunction, &vir_void, SPV_WORDS(SpvFunctionControlMaskNone, type));
  spv_put(&e, SpvOpLabel, SPV_WORDS(first_block));
  vir_spv_finish_arguments(&e);
  vir_spv_finish_memory(&e);
  vir_spv_append(m, e.code, spv_words_of(e.prologue));
  vir_spv_append(m, e.code, spv_words_of(e.body));
  spv_put(&e, SpvOpReturn, SPV_NO_WORDS);
  spv_put(&e, SpvOpFunctionEnd, SPV_NO_WORDS);
  declare_entry_point(&e, function);
  return e.kernel;
}
