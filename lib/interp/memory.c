/* The ops that make buffers and access them. Memory is little-endian, as every host is. */
#include "interp/frame.h"
#include "interp/quant.h"
#include "interp/scalar.h"

#include <inttypes.h>

/* A buffer, as one instruction accesses it. */
typedef struct access {
  const vir_frame *frame;
  const vir_value *inst;
  unsigned char *bytes;
  const vir_type *element;
  uint32_t length;
} access;

static bool exists(const access *a, uint32_t index) {
  if (index >= a->length && a->inst->inbounds)
    VIR_REFUSE(a->frame->layout->func, a->inst, "'%s' is flagged inbounds, but reaches element %u of a buffer of %u",
               vir_ops[a->inst->op].name, index, a->length);
  return index < a->length;
}

/* Where lane `part` of an element starts, in bits. In a byte, the low bits come first. */
static uint64_t bit_offset(const access *a, uint32_t index, uint32_t part) {
  return index * a->element->bits + part * vir_lane_type(a->element)->bits;
}

static size_t bytes_touched(const access *a, uint64_t offset) {
  return (offset % 8 + vir_lane_type(a->element)->bits + 7) / 8;
}

static uint64_t read_part(const access *a, uint32_t index, uint32_t part) {
  if (!exists(a, index))
    return 0;
  uint64_t offset = bit_offset(a, index, part);
  uint64_t word = 0;
  memcpy(&word, a->bytes + offset / 8, bytes_touched(a, offset));
  return word >> offset % 8 & vir_lane_mask(a->element);
}

static void write_part(const access *a, uint32_t index, uint32_t part, uint64_t bits) {
  if (!exists(a, index))
    return;
  uint64_t offset = bit_offset(a, index, part);
  uint64_t word = 0;
  memcpy(&word, a->bytes + offset / 8, bytes_touched(a, offset));
  word = (word & ~(vir_lane_mask(a->element) << offset % 8)) | bits << offset % 8;
  memcpy(a->bytes + offset / 8, &word, bytes_touched(a, offset));
}

static uint64_t operand(const access *a, uint32_t position, uint32_t lane, uint32_t part) {
  return vir_element(a->frame, vir_arg(a->inst, position), lane, part);
}

static void load_or_store(const access *a, uint32_t lane) {
  uint32_t index = (uint32_t)operand(a, 1, lane, 0);
  for (uint32_t part = 0; part < a->element->lanes; part++) {
    if (a->inst->op == VIR_OP_LOAD)
      vir_elements(a->frame, a->inst, lane)[part] = read_part(a, index, part);
    else
      write_part(a, index, part, operand(a, 2, lane, part));
  }
}

/* An `inbounds` promises the whole quad. */
static uint32_t index_in_quad(const access *a, uint32_t first) {
  if (exists(a, first))
    exists(a, first + 3);
  return first + (uint32_t)vir_arg(a->inst, 3)->imm;
}

static void masked_access(const access *a, uint32_t lane) {
  bool contiguous = a->inst->op == VIR_OP_VLOAD || a->inst->op == VIR_OP_VSTORE;
  for (uint32_t j = 0; j < vir_arg(a->inst, 2)->type->lanes; j++) {
    uint32_t index = (uint32_t)operand(a, 1, lane, j) + (contiguous ? j : 0);
    bool on = operand(a, 2, lane, j);
    if (a->inst->op == VIR_OP_GATHER_QUAD)
      index = index_in_quad(a, index);
    if (vir_op_is(a->inst->op, VIR_READS))
      vir_elements(a->frame, a->inst, lane)[j] = on ? read_part(a, index, 0) : 0;
    else if (on)
      write_part(a, index, 0, operand(a, 3, lane, j));
  }
}

static void atomic(const access *a, uint32_t lane) {
  uint32_t index = (uint32_t)operand(a, 1, lane, 0);
  uint64_t old = read_part(a, index, 0);
  uint64_t value = operand(a, 2, lane, 0);
  if (a->inst->op == VIR_OP_ATOMIC)
    value = vir_eval_lane(a->inst->combine, a->element, a->element, (uint64_t[]){old, value}, 0);
  if (a->inst->op == VIR_OP_ATOMIC_CAS)
    value = old == value ? operand(a, 3, lane, 0) : old;
  write_part(a, index, 0, value);
  *vir_elements(a->frame, a->inst, lane) = old;
}

static uint64_t store_row(const access *a, vir_packed_word word, uint32_t slot, uint32_t lane) {
  uint64_t values[VIR_MAX_MEMBERS];
  uint64_t members = 0;
  for (const vir_value *store = a->inst; store; store = a->frame->layout->store_rows[store->id].previous) {
    uint32_t member = vir_arg(store, 0)->type->element->member + slot;
    if (!(members >> member & 1))
      values[member] = vir_scalar(a->frame, vir_arg(store, 2), lane);
    members |= UINT64_C(1) << member;
  }
  return vir_write_members(word, members, values);
}

/* For a member of a bit struct, or an element of a quant array. */
static void quant_access(const access *a, uint32_t lane) {
  const vir_value *inst = a->inst;
  if (a->frame->layout->store_rows[inst->id].goes_on)
    return;
  uint32_t index = (uint32_t)operand(a, 1, lane, 0);
  uint32_t slot = index % vir_elements_per_word(a->element);
  uint32_t member = a->element->member + slot;
  access words = {a->frame, inst, a->bytes, a->element->element, exists(a, index) ? UINT32_MAX : 0};
  index /= vir_elements_per_word(a->element);
  vir_packed_word word = {vir_container_of(a->element), read_part(&words, index, 0),
                          a->frame->machine->entry->float_mode};
  if (inst->op == VIR_OP_STORE)
    write_part(&words, index, 0, store_row(a, word, slot, lane));
  else if (inst->op == VIR_OP_ATOMIC)
    write_part(&words, index, 0, vir_add_to_member(word, member, operand(a, 2, lane, 0)));
  if (inst->op != VIR_OP_STORE)
    *vir_elements(a->frame, inst, lane) = vir_read_member(word, member);
}

static void run_access(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  vir_argument buffer = vir_buffer(f, vir_arg(inst, 0));
  const vir_type *element = vir_arg(inst, 0)->type->element;
  access a = {f, inst, buffer.data, element, vir_length_of(element, buffer.size)};
  VIR_EACH_LANE(lane, active) {
    if (vir_is_packed(element)) {
      quant_access(&a, lane);
      continue;
    }
    switch (vir_ops[inst->op].rule) {
    case VIR_RULE_LOAD:
    case VIR_RULE_STORE: load_or_store(&a, lane); break;
    case VIR_RULE_ATOMIC: atomic(&a, lane); break;
    default: masked_access(&a, lane);
    }
  }
}

static uint64_t size_of_new(const vir_frame *f, const vir_value *inst) {
  return vir_size_of(inst->type->element, (uint32_t)vir_scalar(f, vir_arg(inst, 0), 0));
}

static vir_argument new_shared(const vir_frame *f, const vir_value *inst) {
  size_t size = size_of_new(f, inst);
  return (vir_argument){memset(f->machine->shared + f->layout->slots[inst->id].shared_offset, 0, size), size};
}

static vir_argument new_temporary(const vir_frame *f, const vir_value *inst) {
  vir_machine *m = f->machine;
  uint64_t size = size_of_new(f, inst);
  if (size > VIR_MAX_BUFFER_SIZE)
    vir_fail_at(m->source, inst->loc, VIR_ERROR_INPUT, "'alloc' asks for %" PRIu64 " bytes; the limit is %zu", size,
                VIR_MAX_BUFFER_SIZE);
  if (size > VIR_MAX_ALLOC_SIZE - m->allocated)
    vir_fail_at(m->source, inst->loc, VIR_ERROR_INPUT,
                "%" PRIu64 " more bytes of temporaries after %" PRIu64 " pass the limit of %" PRIu64, size,
                m->allocated, VIR_MAX_ALLOC_SIZE);
  vir_argument temporary = {m->host->allocate(size, m->allocated, m->host->data), size};
  m->allocated += size;
  return temporary;
}

/* The runtime has made room behind an argument, and the layout behind shared memory. */
static vir_argument padded(vir_argument buffer) { return (vir_argument){buffer.data, vir_padded_size(buffer.size)}; }

void vir_run_memory_op(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  switch (inst->op) {
  case VIR_OP_MEMBER:
  case VIR_OP_VIEW: vir_set_buffer(f, inst, vir_buffer(f, vir_arg(inst, 0))); break;
  case VIR_OP_PADDED: vir_set_buffer(f, inst, padded(vir_buffer(f, vir_arg(inst, 0)))); break;
  case VIR_OP_SHARED: vir_set_buffer(f, inst, new_shared(f, inst)); break;
  case VIR_OP_ALLOC: vir_set_buffer(f, inst, new_temporary(f, inst)); break;
  default: run_access(f, inst, active);
  }
}
