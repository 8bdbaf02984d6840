/* The tables that describe code which is compiled ahead of time, the state of one call, and its message. */
#ifndef VIR_AOT_STATE_H
#define VIR_AOT_STATE_H

#include "abi/spans.h"
#include "aot/call.h"

#define VIR_AOT_MAX_SIZE UINT32_C(0x7fffffff)  /* Bytes of a buffer. */
#define VIR_AOT_MAX_LANES UINT32_C(0x80000000) /* Of a grid along an axis, and elements of a buffer. */

typedef struct vir_aot_argument {
  const void *data;
  size_t size;
} vir_aot_argument;

typedef struct vir_aot_param {
  const char *title; /* "argument 'x' of 'saxpy'" */
  uint32_t count;    /* As declared. */
  uint32_t least, most, alignment;
  uint64_t bits;     /* Of a word, */
  uint32_t per_word; /* and the elements in it. */
  bool is_written, sizes_grid, is_padded;
  uint8_t word_alignment; /* What the task needs beyond `alignment`, or 0. */
} vir_aot_param;

/* The numbers are those of a vir_sharing. */
#define VIR_AOT_PER_TENSOR 1
#define VIR_AOT_PER_CHANNEL 2
#define VIR_AOT_PER_GROUP 3

/* The scales or the zero points of quantized codes. */
typedef struct vir_aot_companion {
  uint32_t param, codes; /* The indices of the two parameters. */
  uint32_t sharing, group_size;
  uint32_t peer; /* The parameter that must be as long: the scales, if they have the same channels, or else itself. */
} vir_aot_companion;

/* The words around the value. */
typedef struct vir_aot_trap {
  const char *before, *after;
} vir_aot_trap;

typedef struct vir_aot_func {
  const char *title; /* "the grid of 'saxpy'" */
  const vir_aot_param *params;
  uint32_t param_count;
  const vir_aot_companion *companions; /* Up to one without a sharing. */
  const vir_aot_trap *traps;
  bool is_program, is_serial, has_long_spans;
  uint32_t workgroup[3], max_grid[3], fused, grain, min_lanes;
} vir_aot_func;

/* It lies in front of its bytes. Blocks form a stack. */
typedef struct vir_aot_block {
  struct vir_aot_block *below;
  void *memory;
  uint32_t rank;
} vir_aot_block;

/* One call. A compiled program gets it in place of scratch memory, and knows only the two functions. */
typedef struct vir_aot_host {
  vir_aot_status (*launch)(struct vir_aot_host *host, uint32_t func, const vir_aot_argument *arguments,
                           const uint32_t *grid);
  vir_aot_status (*allocate)(struct vir_aot_host *host, uint32_t rank, uint32_t words, uint64_t bits,
                             vir_aot_argument *out);
  const vir_aot_func *funcs;
  const vir_compiled_task *code;
  vir_aot_call *call;
  uint32_t lanes; /* That an inferred grid covers. */
  vir_aot_block *top;
  vir_aot_status status;
  size_t said; /* The length of the message. */
} vir_aot_host;

/* Messages */

static inline void vir_aot_say(vir_aot_host *host, const char *text) {
  while (*text && host->said + 1 < sizeof host->call->message)
    host->call->message[host->said++] = *text++;
  host->call->message[host->said] = 0;
}

static inline void vir_aot_say_number(vir_aot_host *host, uint64_t number) {
  char digits[sizeof "18446744073709551615"];
  char *first = digits + sizeof digits - 1;
  *first = 0;
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  vir_aot_say(host, first);
}

/* Says the subject, and then `text` with `a` and `b` in place of each '#'. */
static inline vir_aot_status vir_aot_fail(vir_aot_host *host, vir_aot_status status, const char *subject,
                                          const char *text, uint64_t a, uint64_t b) {
  vir_aot_say(host, subject);
  for (; *text; text++) {
    char one[] = {*text, 0};
    if (*text == '#') {
      vir_aot_say_number(host, a);
      a = b;
    } else {
      vir_aot_say(host, one);
    }
  }
  return host->status = status;
}

static inline vir_aot_status vir_aot_refuse(vir_aot_host *host, const char *subject, const char *text, uint64_t a,
                                            uint64_t b) {
  return vir_aot_fail(host, VIR_AOT_ERROR_INPUT, subject, text, a, b);
}

static inline vir_aot_status vir_aot_trapped(vir_aot_host *host, const vir_aot_trap *trap, uint32_t value) {
  vir_aot_fail(host, VIR_AOT_ERROR_TRAP, trap->before, "#", value, 0);
  vir_aot_say(host, trap->after);
  return host->status;
}

#endif
