/* The framing of a wire file: all but what is inside its statements. */
#ifndef VIR_WIRE_FILE_H
#define VIR_WIRE_FILE_H

#include "ir/ir.h"
#include "ir/scales.h"
#include "wire/types.h"

typedef enum wire_access {
  WIRE_READ_ONLY,
  WIRE_READ_WRITE,
  WIRE_UNIFORM,
  WIRE_WORKGROUP,
  WIRE_WRITE_ONLY,
} wire_access;

enum vir_memory_kind vir_usual_memory_kind(wire_access access);

typedef struct wire_buffer {
  vir_param param; /* What it is to a caller, unless it is a workgroup's. */
  wire_type type;
  wire_access access;
  bool is_output, is_live_out;
  uint32_t index;   /* In the table. */
  vir_value *value; /* In the kernel that is being built. */

  /* Of a Quantized buffer: those companions that it needs and the file declares, and what is wrong with them. */
  struct wire_buffer *companions[VIR_COMPANION_COUNT];
  bool is_checked;
  const char *fault;
} wire_buffer;

/* A top-level statement. */
typedef struct wire_record {
  wire_string op_id;
  wire_cursor payload;
} wire_record;

typedef struct wire_file {
  vir_module *module;
  unsigned version;
  wire_string entry_id; /* Empty if there is none. */
  uint32_t workgroup[3];
  vir_loc workgroup_loc;
  wire_buffer *buffers;
  uint32_t buffer_count;
  vir_map buffers_by_name;
  VIR_LIST(wire_record) records;
} wire_file;

/* Checks the header, the digest and the framing. What it returns lies in scratch memory. */
wire_file vir_wire_open(vir_module *module, const uint8_t *bytes, size_t size);

/* The buffer table is in three parts of the file, which are taken in this order. */
void vir_take_buffer_entries(wire_file *file, wire_cursor *in);
void vir_take_buffer_regions(wire_file *file, wire_cursor *in);
void vir_take_output_set(const wire_file *file, wire_cursor *in);

/* Takes a buffer's name, as a statement or an expression spells it. */
wire_buffer *vir_take_buffer(const wire_file *file, wire_cursor *in);

#endif
