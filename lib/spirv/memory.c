/* Buffers, shared memory, the trap record, and the accesses to them.
 *
 * A binding has one variable for each type of element that it is reached by, and these alias. Workgroup memory cannot
 * alias, so a `shared` that has several types lies in the scratch binding, as does one for which there is no room. */
#include "ir/coop.h"
#include "spirv/emitter.h"

#include <string.h>

enum { SCRATCH_ALIGNMENT = 32 }; /* The size of the largest element. */

typedef struct view {
  const vir_type *element;
  spv_id variable;
} view;

/* A binding, or a `shared` in workgroup memory. */
typedef struct store {
  const char *name;
  SpvStorageClass storage;
  uint32_t binding;
  bool is_read, is_written;
  uint32_t size; /* Of workgroup memory, in bytes. */
  VIR_LIST(view) views;
} store;

/* What is known of a buffer parameter or a `shared`. */
typedef struct root {
  const vir_type *element; /* Of its first access, or NULL. */
  bool is_mixed, is_read, is_written;
  store *store;
  uint32_t offset; /* In bytes, from the start of the workgroup's scratch memory. */
} root;

typedef struct spv_memory {
  root **roots; /* By id. */
  VIR_LIST(store *) stores;
  VIR_LIST(vir_spirv_binding) bindings;
  vir_map taken; /* The numbers of all bindings, used or not. */
  store *scratch, *traps;
  spv_id scratch_start;   /* Of this workgroup's part, in bytes. */
  bool lanes_communicate; /* The kernel has a barrier or an atomic. */
  bool has_matrices;      /* Cooperative ones. */
  bool *orders_bindings;  /* By id: the barrier may follow an access to a binding that is written. */
  vir_map lengths;
} spv_memory;

static root *root_of(const spv_emitter *e, const vir_value *buffer) {
  root **known = &e->memory->roots[vir_buffer_root(buffer)->id];
  if (!*known)
    *known = VIR_NEW(spv_scratch(e), root, 1);
  return *known;
}

static uint32_t size_of_shared(const vir_value *shared) {
  return (uint32_t)vir_size_of(shared->type->element, (uint32_t)vir_arg(shared, 0)->imm);
}

static uint32_t bytes_in(const vir_type *element) { return (uint32_t)(element->bits / 8); }

/* Placing */

/* Returns whether the number was free. */
static bool take_binding(spv_emitter *e, uint32_t number) {
  size_t before = e->memory->taken.count;
  vir_map_slot(spv_scratch(e), &e->memory->taken, &number, sizeof number);
  return e->memory->taken.count != before;
}

uint32_t vir_spv_add_binding(spv_emitter *e, vir_spirv_binding_kind kind) {
  uint32_t number = 0;
  while (!take_binding(e, number))
    number++;
  VIR_PUSH(e->unit->arena, e->memory->bindings, (vir_spirv_binding){kind, number, 0, kind != VIR_SPIRV_ARGUMENTS});
  return number;
}

static store *add_store(spv_emitter *e, store s) {
  store *added = memcpy(VIR_NEW(spv_scratch(e), store, 1), &s, sizeof s);
  VIR_PUSH(spv_scratch(e), e->memory->stores, added);
  return added;
}

static store *add_own_store(spv_emitter *e, const char *name, vir_spirv_binding_kind kind) {
  return add_store(e, (store){name, SpvStorageClassStorageBuffer, vir_spv_add_binding(e, kind), .is_read = true,
                              .is_written = true});
}

static void place_param(spv_emitter *e, const vir_value *value) {
  const vir_param *param = &e->func->params.items[value->imm];
  if (!take_binding(e, param->binding))
    VIR_REFUSE(e->func, param, "'%s' has binding %u, as another buffer has\nnote: give each its own", param->info.name,
               param->binding);
  root *r = root_of(e, value);
  if (!r->element)
    return;
  r->store = add_store(e, (store){param->info.name, SpvStorageClassStorageBuffer, param->binding, .is_read = r->is_read,
                                  .is_written = r->is_written});
  VIR_PUSH(e->unit->arena, e->memory->bindings,
           (vir_spirv_binding){VIR_SPIRV_PARAMETER, param->binding, (uint32_t)value->imm, r->is_written});
}

/* A driver aligns a variable only for its elements, and lays the variables out in any order. So one that holds a
 * cooperative matrix is aligned for that only if every one's size is. */
static uint32_t padded_size(const spv_emitter *e, const vir_value *shared, const vir_type *element) {
  uint32_t unit = e->memory->has_matrices ? VIR_COOP_ALIGNMENT : 4;
  return vir_round_up(VIR_MAX(size_of_shared(shared), 1), VIR_MAX(bytes_in(element), unit));
}

static void place_shared(spv_emitter *e, const vir_value *shared) {
  root *r = root_of(e, shared);
  if (!r->element)
    return;
  uint32_t size = padded_size(e, shared, r->element);
  uint32_t end = vir_round_up(e->kernel.shared_size, bytes_in(r->element)) + size;
  if (!r->is_mixed && end <= e->m->target->limits[VIR_LIMIT_SHARED]) {
    r->store = add_store(e, (store){shared->name, SpvStorageClassWorkgroup, .size = size});
    e->kernel.shared_size = end;
    return;
  }
  if (!e->memory->scratch)
    e->memory->scratch = add_own_store(e, "scratch", VIR_SPIRV_SCRATCH);
  r->store = e->memory->scratch;
  r->offset = e->kernel.scratch_size;
  e->kernel.scratch_size += vir_round_up(size, SCRATCH_ALIGNMENT);
}

static spv_id start_of_scratch(spv_emitter *e) {
  spv_id place = vir_spv_built_in(e, SpvBuiltInWorkgroupId, 2);
  for (uint32_t axis = 2; axis-- > 0;) {
    place = spv_op(e, SpvOpIMul, &vir_u32, SPV_WORDS(place, vir_spv_built_in(e, SpvBuiltInNumWorkgroups, axis)));
    place = spv_op(e, SpvOpIAdd, &vir_u32, SPV_WORDS(place, vir_spv_built_in(e, SpvBuiltInWorkgroupId, axis)));
  }
  return spv_op_imm(e, SpvOpIMul, place, e->kernel.scratch_size);
}

static bool can_be_element(const vir_type *type) {
  return vir_is_number(type) && vir_lane_type(type)->bits >= 8 && type->lanes != 3 && type->lanes <= 4;
}

static void survey(const vir_value *inst, void *data) {
  spv_emitter *e = data;
  e->memory->lanes_communicate |= inst->op == VIR_OP_BARRIER || vir_is_atomic(inst);
  e->memory->has_matrices |= vir_is_coop_op(inst);
  if (!vir_op_is(inst->op, VIR_ACCESS))
    return;
  const vir_type *element = vir_arg(inst, 0)->type->element;
  if (!can_be_element(element))
    vir_fail_missing_pass(e->func, inst, vir_is_packed(element) ? "lower-quant" : "legalize-types");
  root *r = root_of(e, vir_arg(inst, 0));
  r->element = r->element ? r->element : element;
  r->is_mixed |= r->element != element;
  r->is_read |= vir_op_is(inst->op, VIR_READS);
  r->is_written |= vir_op_is(inst->op, VIR_WRITES);
}

/* To order a binding's accesses makes a GPU wait for all its loads, so only the barriers that must do so. `is_reached`
 * says whether a binding that is written has been accessed before the region, and the result whether after it. A loop
 * comes after itself, so it takes a second look once that changes. */
static bool sort_barriers(spv_emitter *e, const vir_region *region, bool is_reached) {
  VIR_EACH_INST(inst, region) {
    const root *r = vir_op_is(inst->op, VIR_ACCESS) ? root_of(e, vir_arg(inst, 0)) : NULL;
    is_reached |= r && r->is_written && r->store->storage == SpvStorageClassStorageBuffer;
    e->memory->orders_bindings[inst->id] = is_reached;
    bool before = is_reached;
    VIR_EACH_REGION(inner, inst)
      is_reached = sort_barriers(e, inner, is_reached);
    if (vir_is_loop(inst) && is_reached != before)
      sort_barriers(e, inst->regions[0], true);
  }
  return is_reached;
}

void vir_spv_begin_memory(spv_emitter *e) {
  const vir_region *body = e->func->body->region;
  e->memory = VIR_NEW(spv_scratch(e), spv_memory, 1);
  e->memory->roots = VIR_SIDE_ARRAY(e->func->body, root *);
  vir_walk(body, survey, e);
  for (uint32_t i = 0; i < body->params.count; i++)
    if (body->params.items[i]->type->kind == VIR_TYPE_BUFFER)
      place_param(e, body->params.items[i]);
  VIR_EACH_INST(inst, body)
    if (inst->op == VIR_OP_SHARED)
      place_shared(e, inst);
  if (e->memory->scratch)
    e->memory->scratch_start = start_of_scratch(e);
  e->memory->orders_bindings = VIR_SIDE_ARRAY(e->func->body, bool);
  if (e->memory->lanes_communicate)
    sort_barriers(e, body, false);
}

/* Lengths */

static spv_id count_elements(spv_emitter *e, const vir_value *param, uint32_t bytes, bool is_padded) {
  spv_id size = vir_spv_field(e, VIR_SPIRV_BUFFER_SIZE, (uint32_t)param->imm);
  size = is_padded ? spv_op_imm(e, SpvOpIAdd, size, bytes - 1) : size;
  return bytes == 1 ? size : spv_op_imm(e, SpvOpUDiv, size, bytes);
}

spv_id vir_spv_emit_len(spv_emitter *e, const vir_value *buffer) {
  const vir_value *whole = vir_buffer_root(buffer);
  const vir_type *element = buffer->type->element;
  bool is_padded = buffer->op == VIR_OP_PADDED;
  if (whole->op == VIR_OP_SHARED) {
    uint32_t size = size_of_shared(whole);
    return vir_spv_u32(e->m, vir_length_of(element, is_padded ? vir_padded_size(size) : size));
  }
  if (vir_length_of(element, VIR_MAX_BUFFER_SIZE) == 0)
    return vir_spv_u32(e->m, 0);
  if (element->bits % 8 && element->kind == VIR_TYPE_OPAQUE)
    vir_fail_at(&e->func->module->source, whole->loc, VIR_ERROR_TARGET,
                "a GPU cannot count elements of %s, which are no whole bytes\nnote: take the 'len' of a view as u8[]",
                element->name);
  if (element->bits % 8)
    return 0;
  uint32_t key[] = {whole->id, bytes_in(element), is_padded};
  void **slot = vir_map_slot(spv_scratch(e), &e->memory->lengths, key, sizeof key);
  if (!*slot) {
    e->code = &e->prologue;
    spv_id length = count_elements(e, whole, bytes_in(element), is_padded);
    e->code = &e->body;
    *slot = memcpy(VIR_NEW(spv_scratch(e), spv_id, 1), &length, sizeof length);
  }
  return *(spv_id *)*slot;
}

/* Accesses */

static spv_id variable_of(spv_emitter *e, store *s, const vir_type *element) {
  for (size_t i = 0; i < s->views.count; i++)
    if (s->views.items[i].element == element)
      return s->views.items[i].variable;
  view added = {element, vir_spv_new_id(e->m)};
  VIR_PUSH(spv_scratch(e), s->views, added);
  return added.variable;
}

static spv_id pointer_into(spv_emitter *e, store *s, const vir_type *element, spv_id index) {
  spv_id type = vir_spv_pointer_type(e->m, s->storage, vir_spv_type(e->m, element));
  spv_id variable = variable_of(e, s, element);
  if (s->storage == SpvStorageClassWorkgroup)
    return vir_spv_put_value(e->m, e->code, SpvOpAccessChain, type, SPV_WORDS(variable, index));
  return vir_spv_put_value(e->m, e->code, SpvOpAccessChain, type, SPV_WORDS(variable, vir_spv_u32(e->m, 0), index));
}

static spv_id pointer_of(spv_emitter *e, const vir_value *access) {
  const root *r = root_of(e, vir_arg(access, 0));
  const vir_type *element = vir_arg(access, 0)->type->element;
  spv_id index = spv_arg(e, access, 1);
  if (r->store == e->memory->scratch) {
    spv_id start = spv_op_imm(e, SpvOpIAdd, e->memory->scratch_start, r->offset);
    index = spv_op(e, SpvOpIAdd, &vir_u32, SPV_WORDS(spv_op_imm(e, SpvOpUDiv, start, bytes_in(element)), index));
  }
  return pointer_into(e, r->store, element, index);
}

static SpvOp atomic_opcode(const vir_value *atomic) {
  if (atomic->op == VIR_OP_ATOMIC_SWAP)
    return SpvOpAtomicExchange;
  switch (atomic->combine) {
  case VIR_OP_ADD: return SpvOpAtomicIAdd;
  case VIR_OP_MIN: return atomic->type->is_signed ? SpvOpAtomicSMin : SpvOpAtomicUMin;
  case VIR_OP_MAX: return atomic->type->is_signed ? SpvOpAtomicSMax : SpvOpAtomicUMax;
  case VIR_OP_AND: return SpvOpAtomicAnd;
  case VIR_OP_OR: return SpvOpAtomicOr;
  default: return SpvOpAtomicXor;
  }
}

static spv_id emit_atomic(spv_emitter *e, const vir_value *atomic, spv_id pointer) {
  if (atomic->type->bits == 64)
    vir_spv_need_variant(e->m, SpvCapabilityInt64Atomics, root_of(e, vir_arg(atomic, 0))->store->storage);
  bool is_shared = vir_buffer_root(vir_arg(atomic, 0))->op == VIR_OP_SHARED;
  spv_id scope = is_shared ? vir_spv_u32(e->m, SpvScopeWorkgroup) : spv_device_scope(e);
  spv_id relaxed = vir_spv_u32(e->m, SpvMemorySemanticsMaskNone);
  spv_id operand = spv_arg(e, atomic, 2);
  if (atomic->op != VIR_OP_ATOMIC_CAS)
    return spv_op(e, atomic_opcode(atomic), atomic->type, SPV_WORDS(pointer, scope, relaxed, operand));
  return spv_op(e, SpvOpAtomicCompareExchange, atomic->type,
                SPV_WORDS(pointer, scope, relaxed, relaxed, spv_arg(e, atomic, 3), operand));
}

/* Without that, a write need not show to another lane, even after a barrier. */
static bool is_coherent(const spv_emitter *e, const store *s) {
  return (s->is_written || s->storage == SpvStorageClassWorkgroup) && e->memory->lanes_communicate;
}

/* Vulkan's memory model says at each access what the older one says of a variable. `words` has room for two more. */
static spv_words with_coherence(spv_emitter *e, const vir_value *access, uint32_t *words, size_t count) {
  const store *s = root_of(e, vir_arg(access, 0))->store;
  if (!e->m->has_vulkan_model || !is_coherent(e, s))
    return (spv_words){words, count};
  words[count++] = SpvMemoryAccessNonPrivatePointerMask |
                   (vir_op_is(access->op, VIR_READS) ? SpvMemoryAccessMakePointerVisibleMask
                                                     : SpvMemoryAccessMakePointerAvailableMask);
  words[count++] = vir_spv_u32(e->m, SpvScopeWorkgroup);
  return (spv_words){words, count};
}

spv_id vir_spv_emit_access(spv_emitter *e, const vir_value *access) {
  spv_id pointer = pointer_of(e, access);
  if (vir_is_atomic(access))
    return emit_atomic(e, access, pointer);
  bool loads = vir_op_is(access->op, VIR_READS);
  bool is_matrix = vir_is_coop_op(access);
  uint32_t words[6] = {pointer};
  size_t count = 1;
  if (!loads)
    words[count++] = spv_arg(e, access, access->args.count - 1);
  if (is_matrix) {
    words[count++] = vir_spv_u32(e->m, vir_coop_place_of(access).by_columns ? SpvCooperativeMatrixLayoutColumnMajorKHR
                                                                            : SpvCooperativeMatrixLayoutRowMajorKHR);
    words[count++] = spv_arg(e, access, VIR_COOP_STRIDE);
  }
  spv_words operands = with_coherence(e, access, words, count);
  if (loads)
    return spv_op(e, is_matrix ? SpvOpCooperativeMatrixLoadKHR : SpvOpLoad, access->type, operands);
  spv_put(e, is_matrix ? SpvOpCooperativeMatrixStoreKHR : SpvOpStore, operands);
  return pointer;
}

void vir_spv_emit_barrier(spv_emitter *e, const vir_value *barrier) {
  uint32_t semantics = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask;
  if (e->memory->orders_bindings[barrier->id])
    semantics |= SpvMemorySemanticsUniformMemoryMask;
  spv_id scope = vir_spv_u32(e->m, SpvScopeWorkgroup);
  spv_put(e, SpvOpControlBarrier, SPV_WORDS(scope, scope, vir_spv_u32(e->m, semantics)));
}

spv_id vir_spv_trap_word(spv_emitter *e, uint32_t index) {
  if (!e->memory->traps)
    e->memory->traps = add_own_store(e, "trap_record", VIR_SPIRV_TRAP_RECORD);
  return pointer_into(e, e->memory->traps, &vir_u32, vir_spv_u32(e->m, index));
}

/* Declarations */

/* A block that holds one array of any length. Each variable has its own: NVIDIA's driver takes a buffer for read-only
 * if another of the same type is, and then loads what was there before a store. */
static spv_id block_type(spv_emitter *e, const vir_type *element) {
  spv_binary *m = e->m;
  spv_id last_known = m->last_id;
  spv_id array = vir_spv_declare_type(m, SpvOpTypeRuntimeArray, SPV_WORDS(vir_spv_type(m, element)));
  if (array > last_known)
    vir_spv_decorate(m, SPV_WORDS(array, SpvDecorationArrayStride, bytes_in(element)));
  spv_id block = vir_spv_new_type(m, SpvOpTypeStruct, SPV_WORDS(array));
  vir_spv_decorate(m, SPV_WORDS(block, SpvDecorationBlock));
  vir_spv_put(m, &m->sections[SPV_DECORATIONS], SpvOpMemberDecorate, SPV_WORDS(block, 0, SpvDecorationOffset, 0));
  uint64_t bits = vir_lane_type(element)->bits;
  if (bits < 32)
    vir_spv_need(m, bits == 8 ? SpvCapabilityStorageBuffer8BitAccess : SpvCapabilityStorageBuffer16BitAccess);
  return block;
}

void vir_spv_bind(spv_emitter *e, spv_id variable, uint32_t binding) {
  vir_spv_decorate(e->m, SPV_WORDS(variable, SpvDecorationDescriptorSet, 0));
  vir_spv_decorate(e->m, SPV_WORDS(variable, SpvDecorationBinding, binding));
}

static void declare_binding(spv_emitter *e, const store *s, view v) {
  bool is_aliased = s->views.count > 1;
  const char *name = is_aliased ? vir_format(spv_scratch(e), "%s_as_%s", s->name, v.element->name) : s->name;
  vir_spv_declare_variable(e, v.variable, s->storage, block_type(e, v.element), name);
  vir_spv_bind(e, v.variable, s->binding);
  vir_spv_decorate(e->m, SPV_WORDS(v.variable, is_aliased ? SpvDecorationAliased : SpvDecorationRestrict));
  if (!s->is_written)
    vir_spv_decorate(e->m, SPV_WORDS(v.variable, SpvDecorationNonWritable));
  else if (!s->is_read)
    vir_spv_decorate(e->m, SPV_WORDS(v.variable, SpvDecorationNonReadable));
  if (is_coherent(e, s) && !e->m->has_vulkan_model)
    vir_spv_decorate(e->m, SPV_WORDS(v.variable, SpvDecorationCoherent));
}

static void declare_shared(spv_emitter *e, const store *s, view v) {
  vir_spv_need_arithmetic(e->m, v.element);
  spv_id element = vir_spv_type(e->m, v.element);
  spv_id length = vir_spv_u32(e->m, s->size / bytes_in(v.element));
  spv_id array = vir_spv_declare_type(e->m, SpvOpTypeArray, SPV_WORDS(element, length));
  vir_spv_declare_variable(e, v.variable, s->storage, array, s->name);
}

void vir_spv_finish_memory(spv_emitter *e) {
  for (size_t i = 0; i < e->memory->stores.count; i++) {
    const store *s = e->memory->stores.items[i];
    for (size_t j = 0; j < s->views.count; j++)
      (s->storage == SpvStorageClassWorkgroup ? declare_shared : declare_binding)(e, s, s->views.items[j]);
  }
  e->kernel.bindings = e->memory->bindings.items;
  e->kernel.binding_count = e->memory->bindings.count;
}
