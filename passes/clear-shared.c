/* clear-shared: fills shared memory with zeros at the start of a kernel, since a GPU leaves there what it held. */
#include "passes/lanes.h"
#include "passes/pass.h"

/* How a `shared` is reached. */
typedef struct usage {
  const vir_type *element; /* Of its first access. */
  bool needs_words;        /* It is padded, or reached by several types. */
  bool is_read;            /* Maybe before it is written. */
} usage;

typedef struct survey {
  usage *of; /* By id. */
  bool has_work;
} survey;

static void note_access(const vir_value *inst, void *data) {
  survey *s = data;
  if (!vir_op_is(inst->op, VIR_ACCESS) || vir_buffer_root(vir_arg(inst, 0))->op != VIR_OP_SHARED)
    return;
  const vir_value *buffer = vir_arg(inst, 0);
  usage *u = &s->of[vir_buffer_root(buffer)->id];
  u->element = u->element ? u->element : buffer->type->element;
  u->needs_words |= buffer->op == VIR_OP_PADDED || u->element != buffer->type->element;
  u->is_read |= vir_op_is(inst->op, VIR_READS) && !vir_is_written_first(vir_buffer_root(buffer));
  s->has_work |= u->is_read;
}

/* It stores the type that the kernel uses, which legalize-types has left as one that the target can. */
static void clear(vir_builder *b, vir_value *shared, usage u) {
  bool by_words = u.needs_words || !vir_is_number(u.element);
  vir_value *buffer = by_words ? vir_build(b, VIR_OP_PADDED, VIR_VALUES(shared)) : vir_view(b, shared, u.element);
  vir_value *first = vir_local_index(b);
  vir_value *loop = vir_begin_for(b, first, vir_len(b, buffer), vir_workgroup_lanes(b->func), VIR_NO_VALUES);
  vir_store(b, buffer, vir_loop_index(loop), vir_const(b, buffer->type->element, 0));
  vir_end(b, VIR_NO_VALUES);
}

static bool skip_shared(vir_rewriter *r, const vir_value *inst) {
  (void)r;
  return inst->op == VIR_OP_SHARED;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  survey s = {VIR_SIDE_ARRAY(func->body, usage), false};
  vir_walk(func->body->region, note_access, &s);
  if (!s.has_work)
    return;
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, skip_shared, NULL);
  VIR_EACH_INST(inst, func->body->region) {
    if (inst->op != VIR_OP_SHARED)
      continue;
    b.loc = inst->loc;
    vir_copy_inst(&r, inst);
    if (s.of[inst->id].is_read)
      clear(&b, vir_mapped(&r, inst), s.of[inst->id]);
  }
  vir_build(&b, VIR_OP_BARRIER, VIR_NO_VALUES);
  vir_end_body(&b, vir_rewrite_region(&r, func->body->region));
}

const vir_pass vir_pass_clear_shared = {
    .name = "clear-shared",
    .summary = "Stores the zeros that shared memory starts with",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
