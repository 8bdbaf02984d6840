/* The state of the interpreter, which its files share. */
#ifndef VIR_INTERP_FRAME_H
#define VIR_INTERP_FRAME_H

#include "interp/interp.h"
#include "ir/shape.h"

#include <string.h>

/* A set of lanes, rising. A lane is its linear index in the workgroup, or its place in a batch of `lanes`. */
typedef struct vir_lanes {
  uint16_t *items;
  uint32_t count;
} vir_lanes;
_Static_assert(VIR_MAX_WORKGROUP - 1 <= UINT16_MAX, "a lane must fit an item");

#define VIR_EACH_LANE(lane, lanes)                                                                                     \
  for (uint32_t lane##_at = 0, lane; lane##_at < (lanes).count && ((lane) = (lanes).items[lane##_at], true);           \
       lane##_at++)

/* One run of a kernel, a task or a program. */
typedef struct vir_machine {
  const vir_func *entry;
  const vir_source *source; /* Its context has the scratch memory, and takes the errors. */
  uint32_t width;
  const uint32_t *grid;
  uint32_t group[3], span_end;

  bool *returned; /* By lane. */
  uint32_t live;  /* The lanes that have not returned. */

  unsigned char *shared;
  uint64_t allocated; /* Bytes of `alloc` buffers. */
  const vir_host *host;
} vir_machine;

/* One call of a function. */
typedef struct vir_frame {
  vir_machine *machine;
  const vir_layout *layout;
  uint64_t *words;
  uint16_t *lane_sets; /* Room for a set of lanes at each depth of regions. */
} vir_frame;

/* Where the elements of a value lie. A scalar has one in a lane, and a shaped value one for each part. */
typedef struct vir_words {
  uint64_t *words;
  size_t lane_step, index_step; /* A scalar stands for a vector of its copies. */
} vir_words;

/* That of a constant is only for reading. */
static inline vir_words vir_words_of(const vir_frame *f, const vir_value *value) {
  if (vir_is_const(value))
    return (vir_words){(uint64_t *)&value->imm, 0, 0};
  const vir_slot *slot = &f->layout->slots[value->id];
  uint32_t parts = vir_part_count(value->type);
  return (vir_words){f->words + (size_t)slot->row * f->machine->width, slot->per_lane ? parts : 0, parts > 1};
}

static inline uint64_t *vir_word_at(vir_words place, uint32_t lane, uint32_t index) {
  return place.words + lane * place.lane_step + index * place.index_step;
}

static inline uint64_t *vir_elements(const vir_frame *f, const vir_value *value, uint32_t lane) {
  return vir_word_at(vir_words_of(f, value), lane, 0);
}

static inline uint64_t vir_element(const vir_frame *f, const vir_value *value, uint32_t lane, uint32_t index) {
  return *vir_word_at(vir_words_of(f, value), lane, index);
}

static inline uint64_t vir_scalar(const vir_frame *f, const vir_value *value, uint32_t lane) {
  return vir_element(f, value, lane, 0);
}

/* A buffer is the same in all lanes. */
static inline vir_argument vir_buffer(const vir_frame *f, const vir_value *value) {
  vir_argument buffer;
  memcpy(&buffer, vir_elements(f, value, 0), sizeof buffer);
  return buffer;
}

static inline void vir_set_buffer(const vir_frame *f, const vir_value *value, vir_argument buffer) {
  memcpy(vir_elements(f, value, 0), &buffer, sizeof buffer);
}

/* Fails the run as a `trap` with this text would, in the place of `inst`. */
static inline _Noreturn void vir_trap_at(const vir_frame *f, const vir_value *inst, const char *text, uint32_t value) {
  vir_fail_trap(f->machine->source, f->machine->entry, &(vir_value){.loc = inst->loc, .text = text}, value);
}

/* Runs the instructions of a region, whose parameters are set. Removes from `active` the lanes that return. */
void vir_run_region(const vir_frame *f, const vir_region *region, vir_lanes *active);

/* Each of these runs one instruction: an op on shaped values, block formats, cooperative matrices or buffers, a
 * VIR_SUBGROUP op, or another VIR_PURE op. */
void vir_run_shaped_op(const vir_frame *f, const vir_value *inst, vir_lanes active);
void vir_run_block_op(const vir_frame *f, const vir_value *inst, vir_lanes active);
void vir_run_coop_op(const vir_frame *f, const vir_value *inst, vir_lanes active);
void vir_run_memory_op(const vir_frame *f, const vir_value *inst, vir_lanes active);
void vir_run_subgroup_op(const vir_frame *f, const vir_value *inst, vir_lanes active);
void vir_run_pure_op(const vir_frame *f, const vir_value *inst, vir_lanes active);

#endif
