/* The framing of a file, and its one region, which holds a block for each launch. */
#include "support/blake3.h"
#include "wire/wire.h"
#include "wire/write/writer.h"

#include <string.h>

static void put_phase(wire_writer *w, const vir_func *kernel, vir_values arguments, const wire_value *known) {
  if (kernel->fused != 1)
    VIR_CANNOT_EXPRESS(kernel, kernel, "the fused workgroups of '%s'", kernel->name);
  vir_put_kernel(w, kernel, arguments, known);
}

/* The phases of a file have one grid and one size of workgroup. */
static void put_launch(wire_writer *w, const vir_value *launch, const wire_value *known) {
  const vir_func *kernel = launch->callee;
  if (launch->args.count > kernel->params.count)
    VIR_CANNOT_EXPRESS(w->entry, launch,
                       "a launch on a grid of its own\n"
                       "note: its phases share the caller's");
  if (w->kernel && memcmp(w->kernel->workgroup, kernel->workgroup, sizeof kernel->workgroup) != 0)
    VIR_CANNOT_EXPRESS(w->entry, launch, "a launch of '%s', whose workgroup is not that of '%s'", kernel->name,
                       w->kernel->name);
  if (w->kernel)
    vir_put_barrier(w, WIRE_GRID_SYNC);
  vir_open_statement(w, WIRE_BLOCK);
  size_t outer = vir_open_body(w);
  put_phase(w, kernel, launch->args, known);
  vir_close_body(w, outer);
  vir_close_node(w);
}

static void put_program(wire_writer *w, wire_value *known) {
  VIR_EACH_INST(inst, w->entry->body->region) {
    w->place = inst;
    if (inst->op == VIR_OP_LAUNCH)
      put_launch(w, inst, known);
    else if (inst->op == VIR_OP_ALLOC)
      known[inst->id].slot = vir_add_inner_slot(w, w->entry, inst);
    else if (inst->op != VIR_OP_VIEW)
      VIR_CANNOT_EXPRESS(w->entry, inst, "'%s' in a program\nnote: it has only launches, one after another",
                         vir_ops[inst->op].name);
  }
}

static void put_statements(wire_writer *w) {
  const vir_func *entry = w->entry;
  vir_values params = entry->body->region->params;
  wire_value *known = VIR_SIDE_ARRAY(entry->body, wire_value);
  for (uint32_t i = 0; i < params.count; i++)
    known[params.items[i]->id].slot = vir_add_param_slot(w, entry->params.items[i]);
  vir_open_statement(w, WIRE_REGION);
  vir_put_string(w, entry->name);
  vir_put_u8(w, false); /* It has no source. */
  vir_open_body(w);
  if (entry->kind == VIR_PROGRAM)
    put_program(w, known);
  else
    put_phase(w, entry, params, known);
  w->kernel = w->kernel ? w->kernel : entry;
}

static void put_metadata(wire_writer *w) {
  vir_put_bytes(w, WIRE_METADATA_MAGIC, strlen(WIRE_METADATA_MAGIC));
  vir_put_u8(w, true);
  vir_put_string(w, w->entry->name);
  for (int axis = 0; axis < 3; axis++)
    vir_put_u32(w, w->kernel->workgroup[axis]);
  vir_put_u8(w, false); /* It may be composed with others. */
  vir_put_buffer_entries(w);
}

static void put_record(wire_writer *w, const char *op_id, wire_bytes payload) {
  if (payload.count > WIRE_MAX_PAYLOAD)
    VIR_CANNOT_EXPRESS(w->entry, w->entry, "more than %d bytes in a record", WIRE_MAX_PAYLOAD);
  vir_put_leb(w, strlen(op_id));
  vir_put_bytes(w, op_id, strlen(op_id));
  vir_put_leb(w, payload.count);
  vir_put_bytes(w, payload.items, payload.count);
  vir_put_leb(w, 0); /* Operands. */
}

void vir_write_wire(const vir_func *entry, vir_writer write, void *data) {
  wire_bytes statements = {0};
  wire_bytes metadata = {0};
  wire_bytes file = {0};
  const vir_value start = {.loc = entry->loc};
  wire_writer w = {&entry->module->context->scratch, entry, .out = &statements, .place = &start};
  put_statements(&w);
  vir_settle_slots(&w);
  w.out = &metadata;
  w.place = &start;
  put_metadata(&w);

  w.out = &file;
  vir_put_bytes(&w, WIRE_MAGIC, strlen(WIRE_MAGIC));
  vir_put_u32(&w, WIRE_NEWEST_VERSION | WIRE_FLAGS << 16);
  vir_put_bytes(&w, (uint8_t[VIR_BLAKE3_SIZE]){0}, VIR_BLAKE3_SIZE);
  size_t header_size = file.count;
  vir_put_leb(&w, 2);
  put_record(&w, WIRE_METADATA_ID, metadata);
  put_record(&w, "vyre.node.region", statements);
  vir_put_regions_and_outputs(&w);
  vir_blake3(file.items + header_size - VIR_BLAKE3_SIZE, file.items + header_size, file.count - header_size);
  write(file.items, file.count, data);
}
