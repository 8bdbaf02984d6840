/* vyre has no views: a buffer is reached through one type, its *unit*. A buffer that has several gets an unsigned
 * integer that is no wider than what is stored to it, so that no store touches a neighbour. */
#include "passes/lower-wire/lowering.h"
#include "passes/update.h"

/* How a buffer is reached. Those that a launch ties together share one. */
typedef struct usage {
  struct usage *joined; /* Which stands for this one, unless it is NULL. */
  const vir_type *only; /* The type of all accesses so far, unless they are mixed. */
  bool is_mixed, has_atomics;
  uint64_t bits; /* The most that the unit may have. */
} usage;

typedef struct unifier {
  vir_context *context;
  vir_map usages; /* By root. */
} unifier;

static bool is_unit(const vir_type *type) {
  return type->lanes == 1 && (vir_is_half(type) || (vir_is_arithmetic(type) && type->bits <= 32));
}

static usage *usage_of(unifier *u, const vir_value *buffer) {
  const vir_value *root = vir_buffer_root(buffer);
  uintptr_t key = (uintptr_t)root;
  void **slot = vir_map_slot(&u->context->scratch, &u->usages, &key, sizeof key);
  if (!*slot) {
    const vir_type *element = root->type->element;
    uint64_t size = vir_size_of(element, vir_elements_per_word(element)) | sizeof(uint32_t);
    usage *fresh = *slot = VIR_NEW(&u->context->scratch, usage, 1);
    fresh->bits = 8 * (size & -size);
  }
  usage *found = *slot;
  while (found->joined) {
    if (found->joined->joined) /* Each search halves the way for the next. */
      found->joined = found->joined->joined;
    found = found->joined;
  }
  return *slot = found;
}

static void note(usage *into, usage other) {
  into->is_mixed |= other.is_mixed || (into->only && other.only && into->only != other.only);
  into->only = into->only ? into->only : other.only;
  into->has_atomics |= other.has_atomics;
  into->bits = VIR_MIN(into->bits, other.bits);
}

static void note_launch(unifier *u, const vir_value *launch) {
  vir_values params = launch->callee->body->region->params;
  for (uint32_t i = 0; i < params.count; i++) {
    if (params.items[i]->type->kind != VIR_TYPE_BUFFER)
      continue;
    usage *outer = usage_of(u, vir_arg(launch, i));
    usage *inner = usage_of(u, params.items[i]);
    note(outer, *inner);
    inner->joined = inner == outer ? NULL : outer;
  }
}

static void note_inst(const vir_value *inst, void *data) {
  if (inst->op == VIR_OP_LAUNCH)
    note_launch(data, inst);
  if (!vir_op_is(inst->op, VIR_ACCESS))
    return;
  const vir_value *buffer = vir_arg(inst, 0);
  const vir_type *element = buffer->type->element;
  bool narrows = vir_op_is(inst->op, VIR_WRITES) || !is_unit(vir_buffer_root(buffer)->type->element);
  note(usage_of(data, buffer),
       (usage){.only = element, .has_atomics = vir_is_atomic(inst), .bits = narrows ? element->bits : 32});
}

static const vir_type *unit_of(unifier *u, const vir_value *buffer) {
  const usage *found = usage_of(u, buffer);
  const vir_type *only = found->only ? found->only : vir_buffer_root(buffer)->type->element;
  if (found->has_atomics)
    return &vir_u32;
  return !found->is_mixed && is_unit(only) && only->bits == found->bits ? only : vir_int_type(found->bits, false);
}

/* Rewriting */

typedef struct access {
  vir_builder *b;
  const vir_type *type, *unit;
  vir_value *units, *index;
} access;

/* A vector's size need not be a multiple of the unit's, nor a divisor. */
static vir_value *length(const access *a) {
  uint64_t common = VIR_MIN(a->unit->bits, a->type->bits & -a->type->bits);
  vir_value *count = vir_len(a->b, a->units);
  if (a->unit->bits > common)
    count = vir_build_imm(a->b, VIR_OP_MUL, count, a->unit->bits / common);
  return a->type->bits > common ? vir_build_imm(a->b, VIR_OP_DIV, count, a->type->bits / common) : count;
}

/* Of an element that has one or several. If the element is out of bounds, they all are. */
static vir_value *index_of_unit(const access *a, uint64_t which) {
  vir_builder *b = a->b;
  if (a->type->bits == a->unit->bits)
    return a->index;
  vir_value *first = vir_build_imm(b, VIR_OP_MUL, a->index, a->type->bits / a->unit->bits);
  return vir_select(b, vir_lt(b, a->index, length(a)), vir_build_imm(b, VIR_OP_ADD, first, which),
                    vir_const_u32(b, UINT32_MAX));
}

static vir_value *to_word(vir_builder *b, vir_value *x) {
  return vir_convert(b, vir_bitcast(b, x, vir_int_type(x->type->bits, false)), &vir_u32);
}

static vir_value *from_word(vir_builder *b, vir_value *word, const vir_type *type) {
  return vir_bitcast(b, vir_convert(b, word, vir_int_type(type->bits, false)), type);
}

static vir_value *load(const access *a) {
  vir_builder *b = a->b;
  if (a->type == a->unit)
    return vir_load(b, a->units, a->index);
  if (a->type->bits < a->unit->bits) {
    uint64_t count = a->unit->bits / a->type->bits;
    vir_value *word = to_word(b, vir_load(b, a->units, vir_build_imm(b, VIR_OP_DIV, a->index, count)));
    vir_value *place = vir_build_imm(b, VIR_OP_MUL, vir_build_imm(b, VIR_OP_REM, a->index, count), a->type->bits);
    return from_word(b, vir_shr(b, word, place), a->type);
  }
  vir_value *word = to_word(b, vir_load(b, a->units, index_of_unit(a, 0)));
  for (uint64_t i = 1; i < a->type->bits / a->unit->bits; i++) {
    vir_value *part = to_word(b, vir_load(b, a->units, index_of_unit(a, i)));
    word = vir_or(b, word, vir_build_imm(b, VIR_OP_SHL, part, i * a->unit->bits));
  }
  return from_word(b, word, a->type);
}

static void store(const access *a, vir_value *x) {
  vir_builder *b = a->b;
  for (uint64_t i = 0; i < a->type->bits / a->unit->bits; i++) {
    vir_value *part = i ? vir_build_imm(b, VIR_OP_SHR, to_word(b, x), i * a->unit->bits) : x;
    vir_store(b, a->units, index_of_unit(a, i), part->type == a->unit ? part : from_word(b, to_word(b, part), a->unit));
  }
}

/* vyre's `min` and `max` are unsigned. */
static vir_value *signed_extremum(const access *a, vir_op op, vir_value *x) {
  vir_update update = {a->units, a->index, .is_owned = false};
  vir_value *old = vir_bitcast(a->b, vir_begin_update(a->b, &update), a->type);
  return vir_end_update(a->b, &update, to_word(a->b, vir_build(a->b, op, VIR_VALUES(old, x))));
}

static vir_value *atomic(const access *a, vir_value inst) {
  if (a->type->is_signed && (inst.combine == VIR_OP_MIN || inst.combine == VIR_OP_MAX))
    return from_word(a->b, signed_extremum(a, inst.combine, vir_arg(&inst, 2)), a->type);
  inst.args.items[0] = a->units;
  for (uint32_t i = 2; i < inst.args.count; i++)
    inst.args.items[i] = to_word(a->b, inst.args.items[i]);
  return from_word(a->b, vir_emit(a->b, inst), a->type);
}

/* Beside an atomic, the unit is a word whatever else the buffer needs. */
static void need_words(const vir_func *func, const vir_value *inst) {
  const vir_type *element = vir_arg(inst, 0)->type->element;
  if (vir_buffer_root(vir_arg(inst, 0))->op == VIR_OP_SHARED)
    VIR_CANNOT_EXPRESS(func, inst,
                       "atomics on shared memory\n"
                       "note: use a parameter");
  if (vir_op_is(inst->op, VIR_WRITES) && element->bits < 32)
    VIR_CANNOT_EXPRESS(func, inst, "'%s' of %s in a buffer with atomics\nnote: use elements of 32 bits",
                       vir_ops[inst->op].name, element->name);
}

static bool rewrite(vir_rewriter *r, const vir_value *old) {
  if (old->op != VIR_OP_LEN && !vir_op_is(old->op, VIR_ACCESS))
    return false;
  const vir_value *buffer = vir_arg(old, 0);
  if (!is_unit(buffer->type->element) && (old->op != VIR_OP_LEN || buffer->type->element->bits % 8))
    return false; /* It is opaque, and the writer refuses it. */
  if (usage_of(r->data, buffer)->has_atomics && old->op != VIR_OP_LEN)
    need_words(r->b->func, old);
  vir_value inst = vir_remapped(r, old);
  access a = {r->b, buffer->type->element, unit_of(r->data, buffer), .index = inst.args.items[old->op != VIR_OP_LEN]};
  a.units = vir_view(r->b, vir_mapped(r, vir_buffer_root(buffer)), a.unit);
  if (old->op == VIR_OP_STORE)
    store(&a, vir_arg(&inst, 2));
  else if (vir_is_atomic(old))
    vir_map_to(r, old, atomic(&a, inst));
  else
    vir_map_to(r, old, (old->op == VIR_OP_LEN ? length : load)(&a));
  return true;
}

void vir_unify_elements(vir_module *module) {
  unifier u = {.context = module->context};
  VIR_EACH_FUNC(func, module)
    vir_walk(func->body->region, note_inst, &u);
  VIR_EACH_FUNC(func, module)
    if (func->kind == VIR_KERNEL)
      vir_rewrite(func, rewrite, &u);
}
