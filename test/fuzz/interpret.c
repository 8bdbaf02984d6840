#include "fuzz.h"
#include "ir/ir.h"
#include "ir/shape.h"
#include "vir/run.h"

#include <stdlib.h>

enum { MOST_STEPS = 100000, MOST_BYTES = 1 << 16, USUAL_COUNT = 8 };

/* Of one lane. Where it is not known, it is more than any budget. */
static double turns_of(const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_FOR: {
    const vir_value *from = vir_arg(inst, 0);
    const vir_value *to = vir_arg(inst, 1);
    return vir_is_const(from) && vir_is_const(to) && from->imm <= to->imm ? (double)to->imm + 1 : MOST_STEPS;
  }
  case VIR_OP_SHARED: return vir_arg(inst, 0)->imm > MOST_BYTES ? MOST_STEPS : 1;
  case VIR_OP_ALLOC:
  case VIR_OP_LANES:
  case VIR_OP_LAUNCH:
  case VIR_OP_MATMUL:
  case VIR_OP_WHILE: return MOST_STEPS;
  default: return (double)vir_part_count(inst->type) * vir_part_count(inst->type);
  }
}

/* Takes from the budget what the region may cost, and stops once nothing is left. */
static void charge(double *budget, const vir_region *region, double times) {
  for (const vir_value *inst = region->first; inst && *budget > 0; inst = inst->next) {
    double turns = times * VIR_MAX(turns_of(inst), 1);
    *budget -= turns;
    if (inst->op == VIR_OP_CALL)
      charge(budget, inst->callee->body->region, turns);
    VIR_EACH_REGION(inner, inst)
      charge(budget, inner, turns);
  }
}

static size_t size_of(const vir_param_info *param) {
  if (param->role == VIR_ROLE_SCALAR)
    return (size_t)vir_type_get_size(param->type);
  return vir_type_get_buffer_size(param->type, param->count ? param->count : USUAL_COUNT);
}

static bool is_cheap(const vir_func *entry) {
  double budget = MOST_STEPS;
  charge(&budget, entry->body->region, (double)entry->workgroup[0] * entry->workgroup[1] * entry->workgroup[2]);
  for (size_t i = 0; i < entry->params.count; i++)
    if (size_of(vir_func_get_param(entry, i)) > MOST_BYTES)
      return false;
  return budget > 0;
}

static vir_argument new_argument(const vir_param_info *param) {
  size_t size = size_of(param);
  unsigned char *data = tool_allocated(calloc(VIR_MAX(size, 1), 1));
  for (size_t i = 0; param->role != VIR_ROLE_OUT && i < size; i++)
    data[i] = (unsigned char)(1 + i * i * 37);
  return (vir_argument){data, size};
}

static void run(trial *t, vir_executable *executable, const vir_func *entry) {
  size_t count = entry->params.count;
  vir_argument *arguments = tool_allocated(calloc(count + 1, sizeof *arguments));
  for (size_t i = 0; i < count; i++)
    arguments[i] = new_argument(vir_func_get_param(entry, i));
  succeeded(t, vir_run(executable, arguments, count, (uint32_t[]){2, 1, 1}));
  for (size_t i = 0; i < count; i++)
    free(arguments[i].data);
  free(arguments);
}

void interpret(trial *t, const vir_module *module, const vir_func *entry) {
  if (!is_cheap(entry))
    return;
  vir_device *device = NULL;
  vir_executable *executable = NULL;
  EXPECT(t, succeeded(t, vir_device_open_interpreter(&device, t->context)));
  if (succeeded(t, vir_compile(&executable, device, module, entry->name)))
    run(t, executable, entry);
  vir_executable_free(executable);
  vir_device_free(device);
}
