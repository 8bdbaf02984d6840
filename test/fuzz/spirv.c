/* Fuzzes the disassembler. */
#include "fuzz.h"
#include "vir/disassemble.h"

#include <stdlib.h>
#include <string.h>

/* The low bits of the header's third word, which names the generator, choose the options. */
enum { GENERATOR_AT = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  trial t;
  begin_trial(&t);
  unsigned left_out = size > GENERATOR_AT ? data[GENERATOR_AT] : 0;
  vir_disassemble_options options = {sizeof options, NULL, !(left_out & 1), !(left_out & 2), !(left_out & 4)};
  bytes text = {0};
  bool is_accepted = succeeded(&t, vir_disassemble(t.context, data, size, &options, bytes_append, &text));
  EXPECT(&t, is_accepted == (text.size > 0));
  EXPECT(&t, !is_accepted || strlen(text.data) == text.size);
  free(text.data);
  end_trial(&t);
  return 0;
}
