/* lower-matmul: turns a kernel that holds matmuls into a program of the same name. That picks a method by the batch,
 * which may launch a kernel for the activations of each matmul, and then launches one that computes the products and
 * runs the rest of the old kernel on each of them.
 *
 * Nothing here knows a format. All follows from its packing, and from the target's instructions. */
#include "passes/lower-matmul/lowering.h"

static void launch(vir_builder *b, vir_func *kernel, vir_values args, vir_value *x, vir_value *y) {
  args.items[args.count - 3] = x;
  args.items[args.count - 2] = y;
  args.items[args.count - 1] = vir_const_u32(b, 1);
  vir_emit(b, (vir_value){.op = VIR_OP_LAUNCH, .callee = kernel, .args = args});
}

/* A size that overflows becomes one that `alloc` refuses. */
static vir_value *allocate_records(vir_builder *b, uint32_t record, vir_value *groups, vir_value *items) {
  vir_value *count = vir_convert(b, groups, &vir_u64);
  count = vir_build_imm(b, VIR_OP_MIN, vir_mul(b, count, vir_convert(b, items, &vir_u64)), UINT32_MAX);
  count = vir_build_imm(b, VIR_OP_MIN, vir_build_imm(b, VIR_OP_MUL, count, record), UINT32_MAX);
  return vir_build_typed(b, VIR_OP_ALLOC, vir_buffer_type(b->context, &vir_u32),
                         VIR_VALUES(vir_convert(b, count, &vir_u32)));
}

/* Sets the arguments that follow the old kernel's. */
static void launch_preparers(vir_rewriter *r, const vir_lowering *l, const vir_method *method, vir_values args) {
  vir_builder *b = r->b;
  vir_value *batch = vir_mapped(r, vir_common_operand(l, VIR_MATMUL_BATCH));
  vir_value *items = vir_build_imm(b, VIR_OP_MUL, vir_build_divide_up(b, batch, method->width), method->width);
  vir_value **extras = args.items + l->kernel->params.count;
  extras[0] = vir_const_u32(b, method->width);
  vir_values groups = vir_new_values(b, (uint32_t)l->matmuls.count);
  for (uint32_t i = 0; i < groups.count; i++) {
    const vir_preparer *preparer = &method->preparers[i];
    vir_value *columns = vir_mapped(r, vir_arg(l->matmuls.items[i], VIR_MATMUL_COLUMNS));
    groups.items[i] =
        vir_build_imm(b, VIR_OP_MUL, vir_build_divide_up(b, columns, preparer->columns), preparer->groups);
    extras[1 + i] = allocate_records(b, preparer->record, groups.items[i], items);
  }
  for (uint32_t i = 0; i < groups.count; i++) {
    if (!method->preparers[i].kernel)
      continue;
    vir_value *count = vir_build_divide_up(b, groups.items[i], method->preparers[i].takes);
    launch(b, method->preparers[i].kernel, args, vir_build_imm(b, VIR_OP_MAX, count, 1), batch);
  }
}

static void launch_method(vir_rewriter *r, const vir_lowering *l, const vir_method *method) {
  vir_builder *b = r->b;
  vir_values params = b->body->region->params;
  vir_values args = vir_new_values(b, (uint32_t)method->product->params.count + 3);
  for (uint32_t i = 0; i < params.count; i++)
    args.items[i] = params.items[i];
  if (method->preparers)
    launch_preparers(r, l, method, args);
  vir_value *tiles = vir_build_divide_up(b, vir_mapped(r, vir_common_operand(l, VIR_MATMUL_ROWS)), method->rows);
  if (method->evenly)
    tiles = vir_build_imm(b, VIR_OP_MUL, vir_build_divide_up(b, tiles, method->evenly), method->evenly);
  tiles = method->preparers ? tiles : vir_build_imm(b, VIR_OP_ADD, tiles, 1);
  vir_value *batch = vir_mapped(r, vir_common_operand(l, VIR_MATMUL_BATCH));
  launch(b, method->product, args, tiles, vir_build_divide_up(b, batch, method->items));
}

static void make_program(const vir_lowering *l) {
  vir_builder b;
  l->kernel->kind = VIR_PROGRAM;
  vir_rewriter r = vir_begin_rewrite(&b, l->kernel, NULL, NULL);
  b.loc = l->matmuls.items[0]->loc;
  vir_value *batch = vir_mapped(&r, vir_common_operand(l, VIR_MATMUL_BATCH));
  const vir_method *last = &l->methods.items[l->methods.count - 1];
  for (const vir_method *method = l->methods.items; method < last; method++) {
    vir_begin_if(&b, vir_build_imm(&b, VIR_OP_LE, batch, method->most_items));
    launch_method(&r, l, method);
    vir_else(&b, VIR_NO_VALUES);
  }
  launch_method(&r, l, last);
  for (size_t i = 1; i < l->methods.count; i++)
    vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
}

/* In a program, the launch of what has become a program gives way to its body. */
static bool launches_program(const vir_value *inst) {
  return inst->op == VIR_OP_LAUNCH && inst->callee->kind == VIR_PROGRAM;
}

static bool inline_program(vir_rewriter *r, const vir_value *old) {
  if (!launches_program(old))
    return false;
  vir_inline_call(r, old);
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  if (func->kind == VIR_PROGRAM && vir_holds(func->body->region, launches_program))
    vir_rewrite(func, inline_program, NULL);
  vir_lowering l = {.kernel = func, .target = target};
  VIR_EACH_INST(inst, func->body->region)
    if (inst->op == VIR_OP_MATMUL)
      VIR_PUSH(vir_lowering_scratch(&l), l.matmuls, inst);
  if (!l.matmuls.count)
    return;
  (vir_target_is_cpu(target) ? vir_add_cpu_methods : vir_add_gpu_methods)(&l);
  make_program(&l);
}

const vir_pass vir_pass_lower_matmul = {
    .name = "lower-matmul",
    .summary = "Turns a kernel with a matmul into tiled kernels for its format and the target, with the rest fused in",
    .kinds = VIR_ON_KERNELS | VIR_ON_PROGRAMS,
    .adds_funcs = true,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
