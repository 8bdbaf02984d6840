/* The header, the records and the metadata. */
#include "wire/file.h"

#include "support/blake3.h"

#include <string.h>

/* Returns the version. */
static unsigned take_header(wire_cursor *in) {
  vir_take_bytes(in, strlen(WIRE_MAGIC));
  size_t version_at = in->at;
  unsigned version = (unsigned)vir_take_fixed(in, 2);
  if (version < WIRE_OLDEST_VERSION || version > WIRE_NEWEST_VERSION)
    vir_wire_fail(in, version_at, WIRE_BAD_VERSION, "the file has version %u, and vir reads %d to %d", version,
                  WIRE_OLDEST_VERSION, WIRE_NEWEST_VERSION);

  size_t flags_at = in->at;
  unsigned flags = (unsigned)vir_take_fixed(in, 2);
  size_t digest_at = in->at;
  const uint8_t *claimed = vir_take_bytes(in, VIR_BLAKE3_SIZE);
  if (flags != WIRE_FLAGS)
    vir_wire_fail(in, flags_at, WIRE_BAD_TAG,
                  "the flags are 0x%04x, not 0x%04x\nnote: encode the program again, neither compressed nor sealed",
                  flags, WIRE_FLAGS);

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

static void take_metadata_magic(wire_cursor *in) {
  size_t size = strlen(WIRE_METADATA_MAGIC);
  if (in->end - in->at < size || memcmp(in->bytes + in->at, WIRE_METADATA_MAGIC, size) != 0)
    vir_wire_fail(in, in->at, WIRE_BAD_TAG, "%s must start with \"" WIRE_METADATA_MAGIC "\"", in->part);
  in->at += size;
}

static void read_metadata(wire_file *file, wire_record record) {
  wire_cursor *in = &record.payload;
  if (!vir_string_is(record.op_id, WIRE_METADATA_ID))
    vir_wire_fail(in, record.op_id.at, WIRE_INCONSISTENT, "the first record must be '" WIRE_METADATA_ID "'");
  take_metadata_magic(in);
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
