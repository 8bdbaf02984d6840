/* Fuzzes the wire reader. The mutator renews the digest, so each input that is saved is a file that the tools read. */
#include "fuzz.h"
#include "support/blake3.h"

enum { DIGEST_AT = 8, BODY_AT = DIGEST_AT + VIR_BLAKE3_SIZE };

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  /* Lengths stand in front of most parts, so a file seldom survives a change of its size. */
  size = LLVMFuzzerMutate(data, size, seed % 4 && size ? size : room);
  if (size >= BODY_AT)
    vir_blake3(data + DIGEST_AT, data + BODY_AT, size - BODY_AT);
  return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  trial t;
  begin_trial(&t);
  exercise_module(&t, data, size);
  end_trial(&t);
  return 0;
}
