/* The IR: a module of functions, each a tree of regions that hold instructions in SSA form.
 *
 * A body is never edited, but for names, `inbounds` and dropping unused ops. A pass builds a new one from the old
 * (rewrite.h), so there are no use lists, and what a pass knows about values lies in side arrays indexed by their ids.
 *
 * Names and texts are UTF-8 C strings, in which a NUL character is kept as the two bytes C0 80. */
#ifndef VIR_IR_IR_H
#define VIR_IR_IR_H

#include "ir/op.h"
#include "support/table.h"
#include "vir/model.h"

#ifndef VIR_VALUE_BITS
#define VIR_VALUE_BITS 21
#endif

enum {
  VIR_MAX_SOURCE_DEPTH = 256,                  /* Regions inside regions, as a user writes them. */
  VIR_MAX_DEPTH = 1536,                        /* The same after passes, which wrap regions in more, and in a task. */
  VIR_MAX_SOURCE_VALUES = 1 << VIR_VALUE_BITS, /* The weight of a module, as a user writes it. */
  VIR_MAX_VALUES = 4 << VIR_VALUE_BITS,        /* The same after passes. */
  VIR_MAX_FUNCS = 1 << 17,                     /* In a module. */
  VIR_MAX_PARAMS = 1 << 17,                    /* Of a function. */
  VIR_MAX_WORKGROUP = 1 << 16,                 /* Lanes in a workgroup. */
  VIR_WIDEST_GANG = 64,                        /* Lanes that a CPU runs as one vector. */
  VIR_MAX_SHARED_SIZE = 1 << 26                /* Bytes of shared memory in a kernel. */
};
#define VIR_MAX_GRID_LANES (UINT32_C(1) << 31) /* Along one axis. */

typedef struct vir_value vir_value;
typedef struct vir_region vir_region;

typedef struct vir_values {
  vir_value **items;
  uint32_t count;
} vir_values;
#define VIR_VALUES(...)                                                                                                \
  ((vir_values){(vir_value *[]){__VA_ARGS__}, sizeof((vir_value *[]){__VA_ARGS__}) / sizeof(vir_value *)})
#define VIR_NO_VALUES ((vir_values){NULL, 0})

/* All but the first `count`. */
static inline vir_values vir_values_after(vir_values values, uint32_t count) {
  return count < values.count ? (vir_values){values.items + count, values.count - count} : VIR_NO_VALUES;
}

/* Whether a value of a model is the same for all events. */
typedef enum vir_class { VIR_CLASS_NONE, VIR_CLASS_INVARIANT, VIR_CLASS_EVENT } vir_class;
static inline const char *vir_class_name(vir_class class) { return class == VIR_CLASS_EVENT ? "event" : "invariant"; }

/* An instruction, which is also the value that it gives; or a constant, a parameter or a result. */
struct vir_value {
  vir_op op;
  uint32_t id;          /* Dense within the body. */
  const vir_type *type; /* void for an op that gives nothing, or that gives `results`. */
  vir_values args;

  /* The bits of a constant's lanes, the index of a parameter or a result, an axis, the step of a `for`, whether a
   * matmul rounds its activations, or vir_is_written_first. */
  uint64_t imm;
  vir_op combine;   /* Of a VIR_COMBINES op. */
  bool inbounds;    /* Of an access: each element that it touches exists. prove-bounds trusts none that it is given. */
  const char *text; /* Of a VIR_TEXT op. */
  vir_func *callee; /* Of a call or a launch. The three operands after a launch's arguments, if any, are its grid. */

  vir_region *regions[2]; /* An `if` has two, a loop one. */
  vir_values results;     /* Of an op with regions, or a call. */
  vir_value *owner;       /* Of a result: the op that gives it. */

  /* What the text says of the result, for infer-shapes to check; or what that has found. Later passes drop both. */
  const vir_type *declared;
  vir_class declared_class;

  vir_region *parent; /* NULL for a constant. */
  vir_value *next;
  const char *name; /* A hint that need not be unique, or NULL. */
  vir_loc loc;
};

/* A list of instructions, of which the last is a yield.
 *
 *   op      operands           parameters         yields              results
 *   if      condition          none               results             results
 *   for     from, to, carried  index, carried     carried             carried
 *   while   condition, carried carried            condition, carried  carried
 *   lanes   from, to           index              nothing             none
 *   (body)                     the function's     a func's results
 */
struct vir_region {
  vir_value *owner; /* NULL for a function's body. */
  vir_values params;
  vir_value *first, *last;
  uint32_t depth; /* 0 for a function's body. */
};

/* Whether the region is still being built. Its values are then in scope at the builder's cursor. */
static inline bool vir_region_is_open(const vir_region *region) {
  return !region->last || region->last->op != VIR_OP_YIELD;
}

/* Every instruction but the yield. */
#define VIR_EACH_INST(inst, region)                                                                                    \
  for (const vir_value *inst = (region)->first; (inst)->op != VIR_OP_YIELD; (inst) = (inst)->next)
#define VIR_EACH_REGION(region, inst)                                                                                  \
  for (const vir_region *region = (inst)->regions[0]; region;                                                          \
       (region) = (region) == (inst)->regions[0] ? (inst)->regions[1] : NULL)

typedef struct vir_body {
  vir_arena arena; /* Holds all that is in the body. */
  vir_region *region;
  uint32_t value_count;
  uint32_t weight; /* Its values, the weights of the funcs that it calls, and some more for long lists of operands. */
  vir_table constants;
  bool is_verified;
  bool has_shapes; /* It holds a VIR_SHAPED op, a value that may be shaped, or a declared type. */
} vir_body;

/* What a wire file says about a buffer's memory. None of it changes a result; all zeros is the default. */
typedef struct vir_memory_hints {
  enum vir_memory_kind {
    VIR_MEMORY_DEFAULT,
    VIR_MEMORY_GLOBAL,
    VIR_MEMORY_SHARED,
    VIR_MEMORY_UNIFORM,
    VIR_MEMORY_LOCAL,
    VIR_MEMORY_READONLY,
    VIR_MEMORY_PUSH,
    VIR_MEMORY_PERSISTENT,
  } kind;
  enum vir_locality { VIR_LOCALITY_TEMPORAL, VIR_LOCALITY_STREAMING, VIR_LOCALITY_RANDOM } locality;
  bool coalesces;
  uint8_t coalesce_axis;
  uint32_t alignment;
} vir_memory_hints;

/* What a kernel needs of an argument's memory, beyond what the parameter's type promises. */
typedef struct vir_word_need {
  uint8_t alignment; /* Of its start, or 0. */
  bool is_padded;    /* It ends at a word of 4 bytes. */
} vir_word_need;

typedef struct vir_param {
  vir_param_info info;
  uint32_t binding;    /* The slot that a host binds it to; by default its index. */
  bool sizes_grid;     /* An inferred grid covers this `in` buffer too, as it covers the results. */
  vir_word_need words; /* Set only in an executable's copy of the module. */
  vir_memory_hints hints;
  vir_loc loc;
} vir_param;

typedef enum vir_func_kind {
  VIR_FUNC,    /* Called by kernels, and inlined into them. It computes in its caller's float mode. */
  VIR_KERNEL,  /* Runs once for each lane of a grid. */
  VIR_TASK,    /* A kernel lowered for a CPU: runs once, on one thread, for a span of workgroups along x. */
  VIR_PROGRAM, /* Runs once, on the host, and launches kernels. */
  VIR_MODEL,   /* A formula of one event and some free parameters. lower-events makes kernels and programs of it. */
} vir_func_kind;

typedef enum vir_float_mode {
  VIR_FLOAT_FLUSH = 1 << 0,         /* f32 arithmetic reads and gives subnormals as zeros of the same sign. */
  VIR_FLOAT_CONTRACT = 1 << 1,      /* A multiplication and an addition may be rounded once. */
  VIR_FLOAT_REASSOC = 1 << 2,       /* Sums and products may be reordered. */
  VIR_FLOAT_LIMITED_RANGE = 1 << 3, /* A complex division may multiply by 1 / the squared magnitude, as it is. */
} vir_float_mode;

struct vir_func {
  vir_module *module;
  vir_func *previous, *next;
  vir_func_kind kind;
  const char *name;
  vir_loc loc;
  VIR_LIST(vir_param) params;

  uint32_t workgroup[3];
  uint32_t max_grid[3]; /* Workgroups from this id on do not run. 0 is no bound. */
  uint32_t min_lanes;   /* An inferred grid has at least this many lanes. */
  uint32_t nominal[3];  /* The workgroup as it was before a pass resized it, or zeros. */
  uint32_t fused; /* Each workgroup stands for this many of the grid along x. Ids and max_grid count those that run. */
  uint32_t grain; /* Of a task: each span starts at a multiple of it. */
  uint32_t gang;  /* The lanes that a CPU runs as one vector, or 0 to leave that to vectorize. */
  bool has_long_spans; /* Of a task: it runs faster the longer its spans are. */
  bool serial;         /* Of a task: its spans must run one after another. */
  unsigned float_mode;

  bool knows_shapes;         /* infer-shapes has run on it. */
  const vir_type **promised; /* Until then, the results that a func declares, or NULL. */
  vir_model_info
      info; /* Of a model. In any function, its precision is that of a shaped op which has no operand to tell. */

  vir_body *body;
  vir_body *draft; /* The body being built. It is here so that a failure cannot leak it. */
};

struct vir_module {
  vir_context *context;
  vir_arena arena; /* Holds the functions, names, texts and the source. */
  vir_source source;
  vir_func *first, *last;
  vir_map funcs; /* By name. */
  uint32_t func_count;
  uint32_t weight;             /* The sum of vir_share_of_weight. */
  vir_module *origin;          /* Of a clone: the module in whose arena its names lie. */
  const vir_type *last_format; /* That its text has named. */
  vir_map remarks;             /* That vir_explain has made. */
  uint32_t references;
  const vir_target *dot_target; /* See vir_read_options. */
};

#define VIR_EACH_FUNC(func, module) for (vir_func *func = (module)->first; func; (func) = (func)->next)

/* Stores the module in *out before anything can fail, so that the caller can free it. `source_name` is copied. */
void vir_module_new(vir_module **out, vir_context *context, const char *source_name);

/* Appends a function with no body yet, a workgroup of one lane and no other attribute. `name` is copied. */
vir_func *vir_func_new(vir_module *module, vir_func_kind kind, const char *name, vir_loc loc);
/* The same for a part that a pass makes of `whole`. It is called WHOLE.SUFFIX, with a number if that is taken. */
vir_func *vir_func_new_part(const vir_func *whole, vir_func_kind kind, const char *suffix);
/* The newest function of that name, or NULL. */
vir_func *vir_func_called(const vir_module *module, const char *name);
/* `param.info.name` must live as long as the module. Parameters come before the body. */
void vir_func_add_param(vir_func *func, vir_param param);
/* Moves the newest function in front of `other`, so that this can call it. */
void vir_move_last_func_before(vir_func *other);
/* Drops the functions for which `keep` is false. */
void vir_module_retain_funcs(vir_module *module, bool (*keep)(const vir_func *func, void *data), void *data);

/* Gives the function an empty draft, and later makes that its body. */
vir_body *vir_func_open_draft(vir_func *func);
void vir_func_commit_draft(vir_func *func);

/* What a func calls weighs on the module only where a kernel or a model calls that func. */
static inline uint32_t vir_share_of_weight(const vir_func *func) {
  if (!func->body)
    return 0;
  return func->kind == VIR_FUNC ? func->body->value_count : func->body->weight;
}

/* The entry of vir_module_find_entry; fails if there is none. */
vir_func *vir_find_entry(const vir_module *module, const char *name);

const char *vir_func_kind_name(vir_func_kind kind);
static inline bool vir_has_results(const vir_func *func) { return func->kind == VIR_FUNC || func->kind == VIR_MODEL; }

static inline uint32_t vir_workgroup_lanes(const vir_func *func) {
  return func->workgroup[0] * func->workgroup[1] * func->workgroup[2];
}

/* The workgroup size by which grids are inferred and limited. */
static inline uint32_t vir_nominal_size(const vir_func *func, int axis) {
  return func->nominal[axis] ? func->nominal[axis] : func->workgroup[axis];
}

/* The workgroups that run along an axis, where the grid has `count`. */
static inline uint32_t vir_running_groups(const vir_func *func, int axis, uint32_t count) {
  uint32_t groups = axis == 0 && count ? (count - 1) / func->fused + 1 : count;
  return func->max_grid[axis] ? VIR_MIN(groups, func->max_grid[axis]) : groups;
}

/* For a pass that has other lanes do the same work. The grid stays as it is. */
void vir_resize_workgroup(vir_func *kernel, uint32_t x, uint32_t y, uint32_t z);

/* Whether an inferred grid covers the parameter. */
static inline bool vir_sizes_grid(const vir_param *param) {
  return param->info.role >= VIR_ROLE_OUT || param->sizes_grid;
}

static inline vir_value *vir_arg(const vir_value *inst, uint32_t index) { return inst->args.items[index]; }
static inline bool vir_is_const(const vir_value *value) { return value->op == VIR_OP_CONST; }
static inline bool vir_is_const_of(const vir_value *value, uint64_t bits) {
  return vir_is_const(value) && value->imm == bits;
}
static inline bool vir_is_const_below(const vir_value *value, uint64_t end) {
  return vir_is_const(value) && value->imm < end;
}
/* Whether it multiplies integers to more than 32 bits. */
static inline bool vir_is_wide_product(const vir_value *inst) {
  if ((inst->op != VIR_OP_MUL && inst->op != VIR_OP_MUL_HIGH) || !vir_is_int(inst->type))
    return false;
  return vir_lane_type(inst->type)->bits > (inst->op == VIR_OP_MUL ? 32 : 16);
}
static inline bool vir_is_atomic(const vir_value *inst) { return vir_ops[inst->op].rule == VIR_RULE_ATOMIC; }

/* The parts of a `for`, a `while` or a `lanes`. */
static inline bool vir_is_loop(const vir_value *inst) { return inst->regions[0] && inst->op != VIR_OP_IF; }
static inline vir_value *vir_loop_index(const vir_value *loop) { return loop->regions[0]->params.items[0]; }
static inline vir_values vir_loop_inits(const vir_value *loop) {
  return vir_values_after(loop->args, loop->op == VIR_OP_WHILE ? 1 : 2);
}
static inline vir_values vir_loop_carried(const vir_value *loop) {
  return vir_values_after(loop->regions[0]->params, loop->op == VIR_OP_WHILE ? 0 : 1);
}
static inline vir_values vir_loop_nexts(const vir_value *loop) {
  return vir_values_after(loop->regions[0]->last->args, loop->op == VIR_OP_WHILE ? 1 : 0);
}

/* Of a `shared`: the pass that made it knows that nothing reads its zeros. The text form cannot claim that. */
static inline bool vir_is_written_first(const vir_value *shared) { return shared->imm != 0; }

/* The parameter, `shared` or `alloc` whose bytes a buffer is. */
const vir_value *vir_buffer_root(const vir_value *buffer);

/* Calls `visit` on each instruction of the region, yields included, before those inside it. */
void vir_walk(const vir_region *region, void (*visit)(const vir_value *inst, void *data), void *data);

/* Whether `matches` is true of any of them. */
bool vir_holds(const vir_region *region, bool (*matches)(const vir_value *inst));

/* A side array with an item for each value of a body, in scratch memory. */
#define VIR_SIDE_ARRAY(body, type) VIR_NEW(&(body)->arena.context->scratch, type, (body)->value_count)

/* Refuses the input, at the place of `inst`. */
#define VIR_REFUSE(func, inst, ...) vir_fail_at(&(func)->module->source, (inst)->loc, VIR_ERROR_INPUT, __VA_ARGS__)

/* Refuses to make a wire file of it. */
#define VIR_CANNOT_EXPRESS(func, inst, ...)                                                                            \
  vir_fail_at(&(func)->module->source, (inst)->loc, VIR_ERROR_TARGET, "VIR0 cannot express " __VA_ARGS__)

/* Fails because `inst` is still there although `pass` removes its kind. */
_Noreturn void vir_fail_missing_pass(const vir_func *func, const vir_value *inst, const char *pass);

/* Refuses a module that holds a `foreign` op. */
void vir_refuse_foreign(const vir_module *module);
_Noreturn void vir_fail_task_on_gpu(const vir_func *task);

/* What every device says of a trap, before and after its value. That stands in place of "{}", if the text has it. */
typedef struct vir_trap_words {
  const char *before, *after;
} vir_trap_words;
vir_trap_words vir_words_of_trap(vir_arena *arena, const vir_func *func, const vir_value *trap);

/* Fails a run that has reached `trap`. `source` is that of the module, or a copy with the context of the run. */
_Noreturn void vir_fail_trap(const vir_source *source, const vir_func *func, const vir_value *trap, uint32_t value);
/* The same for compiled code, which numbers the traps of kernels and tasks from 1, in order, starting in `first`. */
_Noreturn void vir_fail_numbered_trap(const vir_source *source, const vir_func *first, uint32_t number, uint32_t value);

/* The text of the trap at a divergent barrier. Its value is 0. */
#define VIR_DIVERGENT_BARRIER "only some live lanes of the workgroup reach this barrier"

#endif
