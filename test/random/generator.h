/* The state of the generator, and its productions. Each production writes ops, and returns the value that they give. */
#ifndef VIR_TEST_RANDOM_GENERATOR_H
#define VIR_TEST_RANDOM_GENERATOR_H

#include "chance.h"
#include "sample.h"

#include <stdio.h>

/* Those from F16 on are the small types. */
/* clang-format off */
typedef enum type {
  BOOL, U8, I8, U16, I16, U32, I32, U64, I64, F32, F64,
  F16, BF16, F8E4M3, F8E5M2, E8M0, FP4, NF4,
  U1, U2, U3, U4, U5, U6, U7, I1, I2, I3, I4, I5, I6, I7,
  TYPES
} type;
/* clang-format on */

typedef struct type_info {
  const char *name;
  unsigned bits;
} type_info;
extern const type_info types[TYPES];

static inline bool is_float(type t) { return t >= F32 && t <= NF4; }
static inline bool is_small(type t) { return t >= F16; }
static inline bool is_plain_integer(type t) { return t >= U8 && t <= I64; }

typedef enum kind { SCALAR, VECTOR, COMPLEX, CVECTOR, CMATRIX } kind;

typedef struct shape {
  kind kind;
  uint32_t rows, columns; /* A vector's lanes are its rows. */
} shape;

/* Without a name it is a *model*, which says what is wanted. */
typedef struct value {
  char name[NAME_SIZE];
  type type; /* Of its lanes or its reals. */
  shape shape;
  uint32_t bound;  /* Of a shaped value: |real| + |imaginary| of each element, whose parts are whole numbers. */
  bool uniform;    /* The same in all lanes of a workgroup, whether or not a compiler can tell. */
  bool is_counter; /* An id or a loop index: the stuff of addresses and guards. */
  bool used;
} value;

static inline bool is_shaped(value v) { return v.shape.kind >= COMPLEX; }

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

typedef enum storage { PLAIN, CODES, QUANT_ARRAY, BIT_STRUCT, BLOCKS } storage;
typedef enum encoding { AS_INT, AS_FIXED, AS_FLOAT, AS_FLOAT_OR_NAN, AS_SHARER } encoding;

/* Of a bit struct, or the element of a quant array. */
typedef struct member {
  uint32_t index;
  type computed;
  encoding encoding;
} member;

enum { MOST_MEMBERS = 6 };

typedef struct buffer {
  char name[NAME_SIZE], spelling[NAME_SIZE]; /* The latter is that of a *unit*, the declared element. */
  value element;                             /* A model of what a load gives. */
  storage storage;
  uint32_t unit_bits, elements_per_unit;
  member members[MOST_MEMBERS];
  uint32_t member_count;

  discipline discipline;
  bool shared, is_temporary;
  arrangement arrangement;
  uint32_t cells;  /* Of each owner. */
  uint32_t stride; /* The shift of SHIFTED, or the row length of TRANSPOSED. */
  uint32_t length; /* In elements. */
  const char *combine;
} buffer;

enum { MOST_VALUES = 512, MOST_BUFFERS = 14, MOST_FUNCS = 2, MOST_CARRIED = 3 };

typedef struct func {
  value params[2], results[2];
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

/* Chance alone would hardly ever write the kernels that some passes look for. */
typedef enum theme { ANYTHING, NEST, ELEMENTWISE, BIT_PLANES, COOP } theme;

/* The loop of a NEST, by how its lanes walk through a matrix. */
typedef enum nest { PRODUCT, ALONG_ROWS, DOWN_COLUMNS, BY_SUBGROUPS, OVER_FIELDS, NESTS } nest;

typedef struct generator {
  chance chance;
  dialect dialect;
  sample *sample;
  FILE *out;
  unsigned names;
  int statements; /* That may yet be written. */

  /* What this kernel may hold. Leaving features out makes room for the optimizations that they would stop. */
  theme theme;
  nest nest;
  bool has_ids, has_barriers, has_divergent_barriers, has_returns, has_traps, has_subgroups, has_odd_types;
  bool has_small_types, has_vectors, has_quant, has_shapes, has_madds, has_program, flushes;
  type precision; /* Of the shaped values. */
  uint32_t workgroup[3], group_lanes, groups;
  uint32_t leader, soloist;   /* A linear index in the workgroup, and one in the grid. */
  value global, local, group; /* Linear indices. */
  value small, large, extra;  /* Scalar parameters: below SMALL_LIMIT, near the number of lanes, and anything. */

  value values[MOST_VALUES];
  buffer buffers[MOST_BUFFERS]; /* The digest, which has a cell for each lane; then an input; then any. */
  size_t buffer_count;
  func funcs[MOST_FUNCS];
  size_t func_count;
  bool in_func, owes_nest;
  discipline phase; /* Of the tiles. */
  scope scope;
} generator;

enum { SMALL_LIMIT = 20, SUBGROUP_SIZE = 32 };

static inline uint32_t grid_lanes(const generator *g) { return g->groups * g->group_lanes; }

/* types.c */
typedef struct spelling {
  char chars[NAME_SIZE];
} spelling;
spelling spell(value model);
bool allows(const generator *g, type t);
type random_type(generator *g);
value random_model(generator *g, bool uniform);
uint64_t random_bits(generator *g, type t);

/* values.c: text, and the values in scope */
#define PRINTS(at) __attribute__((format(printf, at, (at) + 1)))
void line(generator *g, const char *format, ...) PRINTS(2);
value new_value(generator *g, value model);
value define(generator *g, type t, bool uniform, const char *format, ...) PRINTS(4);
value define_like(generator *g, value model, const char *format, ...) PRINTS(3);
value literal(type t, uint64_t bits);
value literal_like(value model, uint64_t bits);
value number(type t, double x);
value unary(generator *g, const char *op, value a);
value binary(generator *g, const char *op, value a, value b);
value with(generator *g, const char *op, value a, uint64_t bits);
value compare(generator *g, const char *op, value a, value b);
value choose(generator *g, value condition, value a, value b);
value retype(generator *g, const char *op, value a, type t);
value convert(generator *g, value a, type t);
/* The same number, in bits that are the same on every device. */
value settled(generator *g, value v);

/* Lets later ops use `v`, to the end of the region. */
value offer(generator *g, value v);
value offer_counter(generator *g, value v);
value pick(generator *g, type t, bool uniform);
value pick_like(generator *g, value model);
value pick_counter(generator *g, bool uniform);

/* arithmetic.c */
value random_arithmetic(generator *g);
value random_subgroup_op(generator *g);
value combine_lanes(generator *g, const char *op, value a);
value hash_of(generator *g, value v);

/* vectors.c */
shape random_lanes(generator *g);
value make_vector(generator *g, value model);
value random_vector_op(generator *g);

/* madds.c */
value random_madd(generator *g);
/* The next value of a sum that a loop carries. */
value accumulate(generator *g, value sum, value addend);

/* coop.c */
void coop_body(generator *g);

/* shapes.c */
enum {
  CARRIED_BOUND = 256, /* Of what goes into a region or a func, or comes out. */
  SUMMED_BOUND = 1024, /* Of what a loop has added to, in all its turns. */
};
value random_shaped_model(generator *g);
value make_shaped(generator *g, value model);
value accumulate_shaped(generator *g, value sum);
value random_shaped_op(generator *g);
value hash_of_shaped(generator *g, value v);
void declare_parts(generator *g);
enum { PARTS_LENGTH = 200 }; /* Of the input %parts, which holds whole numbers from -3 to 3. */

/* indices.c */
value random_index(generator *g, bool uniform);
value random_condition(generator *g, bool uniform);
uint32_t random_size(generator *g);

/* quant.c */
void choose_packing(generator *g, buffer *b);
void make_bit_array(generator *g, buffer *b);
value encodable(generator *g, member m, value v);
value random_scaling(generator *g);
value random_decode(generator *g, const buffer *b);
void bit_planes_body(generator *g);

/* memory.c */
void random_load(generator *g);
void random_store(generator *g);
void random_math(generator *g);
void use_tile(generator *g);
void use_packed(generator *g);
void tree_reduction(generator *g);
/* Stores a hash of the unused values from `first` on, so that a fault in them shows. */
void store_digest(generator *g, size_t first);

/* control.c */
typedef struct range {
  value from, to;
  uint32_t step, turns; /* No lane takes more turns. */
} range;
/* A loop with a few random statements, which gives the sum of `term` over its turns. */
value summing_loop(generator *g, range bounds, value init, value (*term)(generator *g, value turn));
void random_statements(generator *g, unsigned count);
void guarded_body(generator *g);

/* nests.c */
enum { MATRIX_LENGTH = 90000 }; /* Of the first input of a NEST. */
void random_nest(generator *g);

/* buffers.c */
void choose_buffers(generator *g);
/* Gives some buffers to all lanes for reading, now that a launch has ended. */
void release_buffers(generator *g);
void make_arguments(generator *g);
/* Writes the parameters of the entry, or of a kernel that it launches; or the arguments of such a launch. */
typedef enum listing { OF_ENTRY, OF_LAUNCHED, OF_LAUNCH } listing;
void list_parameters(generator *g, listing how);
/* As a declaration gives it. */
uint32_t count_of(const buffer *b);
uint32_t bytes_of(const buffer *b);

#endif
