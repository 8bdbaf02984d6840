/* The header, the records and the metadata. */
#include "wire/file.h"

#include "support/blake3.h"

#include <string.h>

enum { LITTLE_ENDIAN_PAYLOADS = 1 << 2 };

static void take_marker(wire_cursor *in, const char *marker, wire_fault fault) {
  size_t size = strlen(marker);
  if (in->end - in->at < size || memcmp(in->bytes + in->at, marker, size) != 0)
    vir_wire_fail(in, in->at, fault, "%s must start with \"%s\"", in->part, marker);
  in->at += size;
}

/* Returns the version. */
static unsigned take_header(wire_cursor *in) {
  if (in->end > VIR_MAX_INPUT_SIZE)
    vir_wire_fail(in, 0, WIRE_OVER_LIMIT, "%zu bytes in the file; the most is %zu", in->end, VIR_MAX_INPUT_SIZE);
  take_marker(in, "VYRE", WIRE_BAD_MAGIC);

  size_t version_at = in->at;
  unsigned version = (unsigned)vir_take_fixed(in, 2);
  if (version < WIRE_OLDEST_VERSION || version > WIRE_NEWEST_VERSION)
    vir_wire_fail(in, version_at, WIRE_BAD_VERSION, "the file has version %u, and vir reads %d to %d", version,
                  WIRE_OLDEST_VERSION, WIRE_NEWEST_VERSION);

  size_t flags_at = in->at;
  unsigned flags = (unsigned)vir_take_fixed(in, 2);
  size_t digest_at = in->at;
  const uint8_t *claimed = vir_take_bytes(in, VIR_BLAKE3_SIZE);
  if (flags != LITTLE_ENDIAN_PAYLOADS)
    vir_wire_fail(in, flags_at, WIRE_BAD_TAG,
                  "the flags are 0x%04x, not 0x%04x\nnote: encode the program again, neither compressed nor sealed",
                  flags, LITTLE_ENDIAN_PAYLOADS);

  uint8_t digest[VIR_BLAKE3_SIZE];
  vir_blake3(digest, in->bytes + in->at, in->end - in->at);
  if (memcmp(digest, claimed, sizeof digest) != 0)
    vir_wire_fail(in, digest_at, WIRE_BAD_DIGEST, "this BLAKE3 digest does not match the %zu bytes after it",
                  in->end - in->at);
  return version;
}

static wire_record take_record(wire_cursor *in) {
  wire_record record = {.op_id = vir_take_leb_string(in)};
  record.payload = vir_take_part(in, WIRE_MAX_PAYLOAD, "the record");
  size_t at = in->at;
  if (vir_take_leb(in) != 0)
    vir_wire_fail(in, at, WIRE_INCONSISTENT, "a record must have no operands");
  return record;
}

static void read_metadata(wire_file *file, wire_record record) {
  wire_cursor *in = &record.payload;
  if (!vir_string_is(record.op_id, "vyre.program.metadata"))
    vir_wire_fail(in, record.op_id.at, WIRE_INCONSISTENT, "the first record must be 'vyre.program.metadata'");
  take_marker(in, "VYRE-META", WIRE_BAD_TAG);
  if (vir_take_flag(in))
    file->entry_id = vir_take_string(in);
  file->workgroup_loc = vir_loc_at(in->at);
  for (int axis = 0; axis < 3; axis++) {
    size_t at = in->at;
    file->workgroup[axis] = vir_take_u32(in);
    if (file->workgroup[axis] == 0)
      vir_wire_fail(in, at, WIRE_INCONSISTENT, "the workgroup has size 0 along %c; it must be at least 1", "xyz"[axis]);
  }
  vir_take_flag(in); /* Whether vyre may fuse the program with others. */
  vir_take_buffer_entries(file, in);
  vir_expect_end(in);
}

wire_file vir_wire_open(vir_module *module, const uint8_t *bytes, size_t size) {
  wire_cursor in = {&module->source, bytes, 0, size, "the file"};
  wire_file file = {.module = module, .version = take_header(&in)};

  size_t at = in.at;
  uint32_t count = vir_take_leb_count(&in, WIRE_MAX_STATEMENTS, "records");
  if (count == 0)
    vir_wire_fail(&in, at, WIRE_BAD_LENGTH, "there is no record; the metadata needs one");
  read_metadata(&file, take_record(&in));
  for (uint32_t i = 1; i < count; i++)
    VIR_PUSH(&module->context->scratch, file.records, take_record(&in));

  vir_take_buffer_regions(&file, &in);
  vir_take_output_set(&file, &in);
  vir_expect_end(&in);
  return file;
}
