/* Regions, and the ops that decide which lanes go on. */
#include "interp/frame.h"

/* An empty set, for the lanes that enter `region`. */
static vir_lanes no_lanes(const vir_frame *f, const vir_region *region) {
  return (vir_lanes){f->lane_sets + (size_t)region->depth * f->machine->width, 0};
}

static void add_lane(vir_lanes *lanes, uint32_t lane) { lanes->items[lanes->count++] = (uint16_t)lane; }

/* The lanes of `among` that enter `region`, because `condition` is `wanted` in them. */
static vir_lanes lanes_where(const vir_frame *f, const vir_region *region, vir_lanes among, const vir_value *condition,
                             bool wanted) {
  vir_lanes chosen = no_lanes(f, region);
  VIR_EACH_LANE(lane, among)
    if (vir_scalar(f, condition, lane) == wanted)
      add_lane(&chosen, lane);
  return chosen;
}

static void copy_value(const vir_frame *to_frame, const vir_value *to, const vir_frame *f, const vir_value *from,
                       vir_lanes active) {
  if (to->type->kind == VIR_TYPE_BUFFER) {
    vir_set_buffer(to_frame, to, vir_buffer(f, from));
    return;
  }
  vir_words target = vir_words_of(to_frame, to);
  vir_words source = vir_words_of(f, from);
  uint32_t parts = vir_part_count(to->type);
  VIR_EACH_LANE(lane, active)
    for (uint32_t i = 0; i < parts; i++)
      *vir_word_at(target, lane, i) = *vir_word_at(source, lane, i);
}

static void copy(const vir_frame *to_frame, vir_values to, const vir_frame *f, vir_values from, vir_lanes active) {
  for (uint32_t i = 0; i < to.count; i++)
    copy_value(to_frame, to.items[i], f, from.items[i], active);
}

static void run_if(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  VIR_EACH_REGION(arm, inst) {
    vir_lanes taken = lanes_where(f, arm, active, vir_arg(inst, 0), arm == inst->regions[0]);
    vir_run_region(f, arm, &taken);
    copy(f, inst->results, f, arm->last->args, taken);
  }
}

/* Between turns, a loop's results hold what it carries. So a lane that leaves has its results in place, and a yield
 * may permute the carried values. */
static void run_turn(const vir_frame *f, const vir_value *loop, vir_lanes *looping) {
  copy(f, vir_loop_carried(loop), f, loop->results, *looping);
  vir_run_region(f, loop->regions[0], looping);
  copy(f, loop->results, f, vir_loop_nexts(loop), *looping);
}

/* Sets the index of a `for` to `base` + `step`, and returns the lanes in which that is before the end. */
static vir_lanes advance(const vir_frame *f, const vir_value *loop, vir_lanes among, const vir_value *base,
                         uint64_t step) {
  vir_lanes looping = no_lanes(f, loop->regions[0]);
  VIR_EACH_LANE(lane, among) {
    uint64_t index = vir_scalar(f, base, lane) + step;
    *vir_elements(f, vir_loop_index(loop), lane) = index;
    if (index < vir_scalar(f, vir_arg(loop, 1), lane))
      add_lane(&looping, lane);
  }
  return looping;
}

static void run_for(const vir_frame *f, const vir_value *loop, vir_lanes active) {
  copy(f, loop->results, f, vir_loop_inits(loop), active);
  vir_lanes looping = advance(f, loop, active, vir_arg(loop, 0), 0);
  while (looping.count) {
    run_turn(f, loop, &looping);
    looping = advance(f, loop, looping, vir_loop_index(loop), loop->imm);
  }
}

static void run_while(const vir_frame *f, const vir_value *loop, vir_lanes active) {
  const vir_region *body = loop->regions[0];
  copy(f, loop->results, f, vir_loop_inits(loop), active);
  vir_lanes looping = lanes_where(f, body, active, vir_arg(loop, 0), true);
  while (looping.count) {
    run_turn(f, loop, &looping);
    looping = lanes_where(f, body, looping, vir_arg(body->last, 0), true);
  }
}

static void run_lanes(const vir_frame *f, const vir_value *inst) {
  uint64_t index = vir_scalar(f, vir_arg(inst, 0), 0);
  uint64_t end = vir_scalar(f, vir_arg(inst, 1), 0);
  while (index < end) {
    vir_lanes batch = no_lanes(f, inst->regions[0]);
    for (uint32_t lane = 0; lane < f->machine->width && index < end; lane++) {
      *vir_elements(f, vir_loop_index(inst), lane) = index++;
      add_lane(&batch, lane);
    }
    vir_run_region(f, inst->regions[0], &batch);
  }
}

static void run_call(const vir_frame *f, const vir_value *call, vir_lanes active) {
  size_t width = f->machine->width;
  const vir_region *body = call->callee->body->region;
  vir_frame callee = {.machine = f->machine,
                      .layout = f->layout->slots[call->id].callee,
                      .words = f->words + f->layout->rows * width,
                      .lane_sets = f->lane_sets + (call->parent->depth + 1) * width};
  copy(&callee, body->params, f, call->args, active);
  vir_run_region(&callee, body, &active);
  copy(f, call->results, &callee, body->last->args, active);
}

static void run_launch(const vir_frame *f, const vir_value *launch) {
  const vir_machine *m = f->machine;
  vir_arena *scratch = &m->source->context->scratch;
  vir_arena mark = *scratch;
  uint32_t count = (uint32_t)launch->callee->params.count;
  vir_argument *arguments = VIR_NEW(scratch, vir_argument, count);
  uint64_t *scalars = VIR_NEW(scratch, uint64_t, count);
  for (uint32_t i = 0; i < count; i++) {
    const vir_value *arg = vir_arg(launch, i);
    if (arg->type->kind == VIR_TYPE_BUFFER) {
      arguments[i] = vir_buffer(f, arg);
    } else {
      scalars[i] = vir_scalar(f, arg, 0);
      arguments[i] = (vir_argument){&scalars[i], vir_size_of(arg->type, 1)};
    }
  }
  vir_values sizes = vir_values_after(launch->args, count);
  uint32_t grid[3];
  for (uint32_t axis = 0; axis < sizes.count; axis++)
    grid[axis] = (uint32_t)vir_scalar(f, sizes.items[axis], 0);
  m->host->launch(launch, arguments, sizes.count ? grid : NULL, m->host->data);
  vir_arena_rewind(scratch, mark);
}

/* In lockstep there is nothing to wait for: the live lanes are here already, or they never will be. */
static void run_barrier(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  if (active.count != f->machine->live)
    vir_trap_at(f, inst, VIR_DIVERGENT_BARRIER, 0);
}

static void run_group_any(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  run_barrier(f, inst, active);
  uint64_t any = false;
  VIR_EACH_LANE(lane, active)
    any |= vir_scalar(f, vir_arg(inst, 0), lane);
  VIR_EACH_LANE(lane, active)
    *vir_elements(f, inst, lane) = any;
}

static void run_return(vir_machine *m, vir_lanes active) {
  VIR_EACH_LANE(lane, active)
    m->returned[lane] = true;
  m->live -= active.count;
}

static void run_inst(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  switch (inst->op) {
  case VIR_OP_IF: run_if(f, inst, active); break;
  case VIR_OP_FOR: run_for(f, inst, active); break;
  case VIR_OP_WHILE: run_while(f, inst, active); break;
  case VIR_OP_LANES: run_lanes(f, inst); break;
  case VIR_OP_CALL: run_call(f, inst, active); break;
  case VIR_OP_LAUNCH: run_launch(f, inst); break;
  case VIR_OP_BARRIER: run_barrier(f, inst, active); break;
  case VIR_OP_GROUP_ANY: run_group_any(f, inst, active); break;
  case VIR_OP_RETURN: run_return(f->machine, active); break;
  case VIR_OP_DECODE:
  case VIR_OP_MATMUL: vir_run_block_op(f, inst, active); break;
  case VIR_OP_PREFETCH: break;
  case VIR_OP_REPORT:
  case VIR_OP_TRAP:
    vir_fail_trap(f->machine->source, f->machine->entry, inst,
                  (uint32_t)vir_scalar(f, vir_arg(inst, 0), active.items[0]));
  default:
    if (f->layout->func->body->has_shapes && vir_touches_shapes(inst))
      vir_run_shaped_op(f, inst, active);
    else if (vir_ops[inst->op].rule == VIR_RULE_COOP)
      vir_run_coop_op(f, inst, active);
    else if (inst->type->kind == VIR_TYPE_BUFFER || vir_op_is(inst->op, VIR_ACCESS))
      vir_run_memory_op(f, inst, active);
    else if (vir_op_is(inst->op, VIR_SUBGROUP))
      vir_run_subgroup_op(f, inst, active);
    else
      vir_run_pure_op(f, inst, active);
  }
}

static void drop_returned(const vir_machine *m, vir_lanes *active) {
  vir_lanes before = *active;
  active->count = 0;
  VIR_EACH_LANE(lane, before)
    if (!m->returned[lane])
      add_lane(active, lane);
}

void vir_run_region(const vir_frame *f, const vir_region *region, vir_lanes *active) {
  vir_machine *m = f->machine;
  vir_arena *scratch = &m->source->context->scratch;
  vir_arena mark = *scratch;
  uint64_t allocated = m->allocated;
  for (const vir_value *inst = region->first; inst != region->last && active->count; inst = inst->next) {
    uint32_t live = m->live;
    run_inst(f, inst, *active);
    if (m->live != live)
      drop_returned(m, active);
  }
  /* No region yields a buffer, so nothing can reach its temporaries any more. */
  vir_arena_rewind(scratch, mark);
  m->allocated = allocated;
}
