/* The state of the generator, and its productions. Each production writes ops, and returns the value that they give. */
#ifndef VIR_TEST_RANDOM_GENERATOR_H
#define VIR_TEST_RANDOM_GENERATOR_H

#include "sample.h"

#include <stdio.h>

/* Those from U4 on are only stored. */
typedef enum type { BOOL, U8, I8, U16, I16, U32, I32, U64, I64, F32, F64, U4, I4, F16, BF16 } type;

typedef struct type_info {
  const char *name;
  unsigned bits;
  type computed; /* What a load is converted to. */
} type_info;
extern const type_info types[];

static inline bool is_float(type t) { return types[t].computed == F32 || t == F64; }
static inline bool is_integer(type t) { return t >= U8 && t <= I64; }

typedef struct value {
  char name[NAME_SIZE];
  type type;
  bool uniform;    /* The same in all lanes of a workgroup, whether or not a compiler can tell. */
  bool is_counter; /* An id or a loop index: the stuff of addresses and guards. */
  bool used;
} value;

/* Who may touch what in a buffer. These rules are what keeps a kernel free of races. */
typedef enum discipline {
  READ_ONLY,
  PER_LANE,  /* Each lane has cells of its own. */
  PER_GROUP, /* Each workgroup has cells of its own, for its leader. */
  SOLO,      /* One lane has it all: the leader if it is shared, and otherwise one lane of the grid. */
  SUMMED,    /* Takes atomics of one kind, whose results are unused. */
  TILE,      /* A workgroup's, which is PER_LANE, READ_ONLY or SUMMED from one barrier to the next. */
} discipline;

/* Where cell j of owner i is, among n owners with k cells each. */
typedef enum arrangement { ROWS, COLUMNS, SHIFTED, REVERSED, TRANSPOSED, ARRANGEMENTS } arrangement;

typedef struct buffer {
  char name[NAME_SIZE];
  type element;
  discipline discipline;
  bool shared;
  arrangement arrangement;
  uint32_t cells;  /* Of each owner. */
  uint32_t stride; /* The shift of SHIFTED, or the row length of TRANSPOSED. */
  uint32_t length;
  const char *combine;
} buffer;

enum { MOST_VALUES = 2048, MOST_BUFFERS = 16, MOST_FUNCS = 2, MOST_CARRIED = 3 };

typedef struct func {
  type params[2], results[2];
  bool syncs;
} func;

/* What holds in the region that is being written. */
typedef struct scope {
  unsigned depth;
  size_t value_count;
  uint32_t turns; /* How often loops may yet repeat an op. */
  bool uniform;   /* All live lanes of the workgroup are here together. */
  bool leading;   /* Only the workgroup's leader is. */
  bool alone;     /* Only one lane of the grid is. */
} scope;

typedef struct generator {
  unsigned short random[3];
  sample *sample;
  FILE *out;
  unsigned names;
  int statements; /* That may yet be written. */

  /* What this kernel may hold. Leaving features out makes room for the optimizations that they would stop. */
  bool has_ids, has_barriers, has_divergent_barriers, has_returns, has_traps, has_subgroups, has_odd_types;
  uint32_t workgroup[3], group_lanes, groups;
  uint32_t leader, soloist;   /* A linear index in the workgroup, and one in the grid. */
  value global, local, group; /* Linear indices. */
  value small, large;         /* Scalar parameters: below SMALL_LIMIT, and near the number of lanes. */

  value values[MOST_VALUES];
  buffer buffers[MOST_BUFFERS];
  size_t buffer_count;
  func funcs[MOST_FUNCS];
  size_t func_count;
  bool in_func;
  discipline phase; /* Of the tiles. */
  scope scope;
} generator;

enum { SMALL_LIMIT = 20 };

static inline uint32_t grid_lanes(const generator *g) { return g->groups * g->group_lanes; }

/* values.c: chance, text, and the values in scope */
uint32_t below(generator *g, uint32_t limit);
static inline bool one_in(generator *g, uint32_t n) { return below(g, n) == 0; }
#define ONE_OF(g, item_type, ...)                                                                                      \
  ((item_type[]){__VA_ARGS__}[below(g, sizeof((item_type[]){__VA_ARGS__}) / sizeof(item_type))])
uint64_t random_bits(generator *g, type t);
type random_type(generator *g);

void line(generator *g, const char *format, ...) __attribute__((format(printf, 2, 3)));
value new_value(generator *g, type t, bool uniform);
value define(generator *g, type t, bool uniform, const char *format, ...) __attribute__((format(printf, 4, 5)));
value literal(type t, uint64_t bits);
value unary(generator *g, const char *op, value a);
value binary(generator *g, const char *op, value a, value b);
value with(generator *g, const char *op, value a, uint64_t bits);
value compare(generator *g, const char *op, value a, value b);
value convert(generator *g, value a, type t);

/* Lets later ops use `v`, to the end of the region. */
value offer(generator *g, value v);
value pick(generator *g, type t, bool uniform);
value pick_counter(generator *g, bool uniform);

/* arithmetic.c */
value random_arithmetic(generator *g);
value random_subgroup_op(generator *g);
value as_u32(generator *g, value v);

/* indices.c */
value random_index(generator *g, bool uniform);
value random_condition(generator *g, bool uniform);
uint32_t random_size(generator *g);

/* memory.c */
void random_load(generator *g);
void random_store(generator *g);
void random_math(generator *g);
void use_tile(generator *g);
void tree_reduction(generator *g);
/* Stores a hash of the unused values from `first` on, so that a fault in them shows. */
void store_digest(generator *g, size_t first);

/* control.c */
void random_statements(generator *g, unsigned count);
void guarded_body(generator *g);

#endif
