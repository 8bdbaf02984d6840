/* Makes a kernel of each phase of a wire file, and a program that launches them if there are several. */
#include "wire/wire.h"

#include "wire/reader.h"

#include <string.h>

/* A longer name is not repeated in front of each phase's number. */
enum { LONGEST_PHASE_PREFIX = 200 };

static bool is_shared(const wire_buffer *buffer) { return buffer->access == WIRE_WORKGROUP; }

static vir_func *new_func(const wire_reader *r, vir_func_kind kind, const char *name) {
  vir_func *func = vir_func_new(r->file->module, kind, name, r->file->workgroup_loc);
  memcpy(func->workgroup, r->file->workgroup, sizeof func->workgroup);
  func->float_mode = kind == VIR_KERNEL ? VIR_FLOAT_FLUSH : 0;
  return func;
}

/* vyre's rule for a grid that is not given. */
static bool inputs_size_grid(const wire_reader *r) {
  bool has_result = false;
  bool has_shared = false;
  for (uint32_t i = 0; i < r->file->buffer_count; i++) {
    const wire_buffer *buffer = &r->file->buffers[i];
    has_shared |= is_shared(buffer);
    has_result |= buffer->param.info.role != VIR_ROLE_IN;
  }
  return !has_result || has_shared || r->survey->has_atomics;
}

/* Begins the function that a caller runs. It takes all the buffers that are not shared. */
static void begin_entry(wire_reader *r, vir_func_kind kind) {
  vir_func *entry = new_func(r, kind, r->entry_name);
  bool counts_inputs = inputs_size_grid(r);
  for (uint32_t i = 0; i < r->file->buffer_count; i++) {
    if (is_shared(&r->file->buffers[i]))
      continue;
    vir_param param = r->file->buffers[i].param;
    param.sizes_grid = counts_inputs && param.info.role == VIR_ROLE_IN;
    if (param.binding == 0 && strcmp(param.info.name, "pg_nodes") == 0)
      entry->min_lanes = param.info.count;
    vir_func_add_param(entry, param);
  }
  vir_value **params = vir_begin_body(r->b, entry).items;
  for (uint32_t i = 0; i < r->file->buffer_count; i++)
    if (!is_shared(&r->file->buffers[i]))
      r->file->buffers[i].value = *params++;
}

/* Begins the kernel of one phase among several. It takes the buffers that it names. */
static void begin_phase_kernel(wire_reader *r) {
  const wire_phase *phase = vir_wire_phase(r);
  const char *prefix = strnlen(r->entry_name, LONGEST_PHASE_PREFIX) < LONGEST_PHASE_PREFIX ? r->entry_name : "main";
  const char *name = vir_format(&r->file->module->context->scratch, "%s.phase%zu", prefix, r->phase);
  vir_func *kernel = new_func(r, VIR_KERNEL, name);
  for (size_t i = 0; i < phase->buffers.count; i++) {
    if (is_shared(phase->buffers.items[i]))
      continue;
    vir_param param = phase->buffers.items[i]->param;
    /* What the program gets as zeros, an earlier phase may have written. */
    param.info.role = param.info.role == VIR_ROLE_IN ? VIR_ROLE_IN : VIR_ROLE_INOUT;
    param.info.has_range = false;
    vir_func_add_param(kernel, param);
  }
  vir_value **params = vir_begin_body(r->b, kernel).items;
  for (size_t i = 0; i < phase->buffers.count; i++)
    if (!is_shared(phase->buffers.items[i]))
      phase->buffers.items[i]->value = *params++;
}

static void begin_phase(wire_reader *r) {
  if (r->survey->phases.count == 1)
    begin_entry(r, VIR_KERNEL);
  else
    begin_phase_kernel(r);
  const wire_phase *phase = vir_wire_phase(r);
  for (size_t i = 0; i < phase->buffers.count; i++) {
    wire_buffer *buffer = phase->buffers.items[i];
    if (!is_shared(buffer))
      continue;
    r->b->loc = buffer->param.loc;
    buffer->value = vir_shared(r->b, buffer->type.element, buffer->param.info.count);
    buffer->value->name = buffer->param.info.name;
  }
  vir_wire_begin_transfers(r);
}

static void end_phase(wire_reader *r) {
  vir_wire_end_transfers(r);
  vir_end_body(r->b, VIR_NO_VALUES);
}

void vir_wire_next_phase(wire_reader *r) {
  end_phase(r);
  r->phase++;
  begin_phase(r);
}

static void build_program(wire_reader *r) {
  begin_entry(r, VIR_PROGRAM);
  vir_func *kernel = r->file->module->first;
  for (size_t i = 0; i < r->survey->phases.count; i++, kernel = kernel->next) {
    const wire_phase *phase = &r->survey->phases.items[i];
    vir_values arguments = vir_new_values(r->b, (uint32_t)kernel->params.count);
    for (size_t j = 0, count = 0; j < phase->buffers.count; j++)
      if (!is_shared(phase->buffers.items[j]))
        arguments.items[count++] = phase->buffers.items[j]->value;
    vir_emit(r->b, (vir_value){.op = VIR_OP_LAUNCH, .callee = kernel, .args = arguments});
  }
  vir_end_body(r->b, VIR_NO_VALUES);
}

void vir_read_wire(vir_module *module, const uint8_t *bytes, size_t size) {
  wire_file file = vir_wire_open(module, bytes, size);
  wire_survey survey = {0};
  vir_wire_survey(&survey, &file);

  wire_string name = file.entry_id.size ? file.entry_id : survey.first_generator;
  wire_cursor in;
  vir_builder b;
  wire_reader r = {.file = &file, .survey = &survey, .in = &in, .b = &b};
  r.entry_name = name.size ? vir_string_to_name(&module->context->scratch, name) : "main";
  begin_phase(&r);
  for (size_t i = 0; i < file.records.count; i++) {
    in = file.records.items[i].payload;
    vir_wire_statement(&r);
  }
  end_phase(&r);
  if (survey.phases.count > 1)
    build_program(&r);
}
