/* Starts the interpreter: sets up its memory and its float mode, and walks the grid. */
#include "interp/frame.h"
#include "ir/matmul.h"

#include <fenv.h>

/* A task must work however a device cuts the grid, so its spans take from one grain up to this many, in turn. */
enum { LONGEST_SPAN = 3 };

typedef struct job {
  vir_machine machine;
  const vir_layout *layout;
  const vir_argument *arguments;
  const uint32_t *groups;
} job;

static void set_params(const vir_frame *f, const vir_argument *arguments, vir_lanes active) {
  vir_values params = f->layout->func->body->region->params;
  for (uint32_t i = 0; i < params.count; i++) {
    if (params.items[i]->type->kind == VIR_TYPE_BUFFER) {
      vir_set_buffer(f, params.items[i], arguments[i]);
      continue;
    }
    uint64_t bits = 0;
    memcpy(&bits, arguments[i].data, arguments[i].size);
    VIR_EACH_LANE(lane, active)
      *vir_elements(f, params.items[i], lane) = bits;
  }
}

/* Runs the body once: for one workgroup of a kernel, one span of a task, or a program. */
static void run_body(const vir_frame *f, const vir_argument *arguments) {
  vir_machine *m = f->machine;
  m->live = m->entry->kind == VIR_KERNEL ? m->width : 1;
  vir_lanes active = {f->lane_sets, m->live};
  for (uint32_t lane = 0; lane < m->live; lane++) {
    active.items[lane] = (uint16_t)lane;
    m->returned[lane] = false;
  }
  set_params(f, arguments, active);
  vir_run_region(f, m->entry->body->region, &active);
}

static void run_row(const vir_frame *f, const job *j) {
  vir_machine *m = f->machine;
  m->span_end = 0;
  for (uint32_t turn = 0; m->span_end < j->groups[0]; turn++) {
    uint32_t span = m->entry->kind == VIR_TASK ? m->entry->grain * (1 + turn % LONGEST_SPAN) : 1;
    m->group[0] = m->span_end;
    m->span_end = VIR_MIN(m->span_end + span, j->groups[0]);
    run_body(f, j->arguments);
  }
}

static void run_grid(void *data) {
  job *j = data;
  vir_machine *m = &j->machine;
  const vir_layout *layout = j->layout;
  vir_arena *scratch = &m->source->context->scratch;
  m->entry = layout->func;
  m->width = layout->width;
  m->returned = VIR_NEW(scratch, bool, m->width);
  m->shared = VIR_NEW(scratch, unsigned char, layout->shared_size);
  vir_frame frame = {.machine = m,
                     .layout = layout,
                     .words = VIR_NEW(scratch, uint64_t, (layout->rows + layout->callee_rows) * m->width),
                     .lane_sets = VIR_NEW(scratch, uint16_t, ((size_t)layout->depth + 1) * m->width)};
  for (m->group[2] = 0; m->group[2] < j->groups[2]; m->group[2]++)
    for (m->group[1] = 0; m->group[1] < j->groups[1]; m->group[1]++)
      run_row(&frame, j);
}

/* The caller gets its float mode back even if the run fails. */
static void run_job(job j) {
  vir_context *context = j.machine.source->context;
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  vir_status status = vir_try(context, run_grid, &j);
  fesetenv(&callers);
  vir_pass_on(context, status);
}

static const uint32_t one_group[3] = {1, 1, 1};

static uint32_t given_count(const vir_value *operand, const vir_argument *arguments) {
  uint32_t count = (uint32_t)operand->imm;
  if (!vir_is_const(operand))
    memcpy(&count, arguments[operand->imm].data, sizeof count);
  return count;
}

void vir_interpret_kernel(const vir_layout *kernel, const vir_argument *arguments, const uint32_t grid[3],
                          const uint32_t groups[3]) {
  const vir_value *matmul = vir_find_matmul(kernel->func);
  uint32_t outputs[3] = {1, 1, 1};
  if (matmul) {
    outputs[0] = given_count(vir_arg(matmul, VIR_MATMUL_ROWS), arguments);
    outputs[1] = given_count(vir_arg(matmul, VIR_MATMUL_BATCH), arguments);
    groups = outputs;
  }
  run_job((job){{.source = &kernel->func->module->source, .grid = grid},
                kernel,
                arguments,
                kernel->in_one_lane ? one_group : groups});
}

void vir_interpret_program(const vir_layout *program, const vir_argument *arguments, const vir_host *host) {
  run_job((job){{.source = host->source, .host = host}, program, arguments, one_group});
}
