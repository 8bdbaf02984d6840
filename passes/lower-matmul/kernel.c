/* What each new kernel takes from the old one: its parameters, the rest of its body, and the checks of its matmuls. */
#include "passes/lower-matmul/lowering.h"

#include <string.h>

static bool has_param(const vir_func *func, const char *name) {
  for (size_t i = 0; i < func->params.count; i++)
    if (strcmp(func->params.items[i].info.name, name) == 0)
      return true;
  return false;
}

/* A user's parameter may have any name. */
static void add_extra(vir_func *kernel, const vir_func *old, const char *stem, vir_role role) {
  vir_arena *arena = &kernel->module->arena;
  const char *name = vir_format(arena, "%s", stem);
  for (uint32_t number = 2; has_param(old, name); number++)
    name = vir_format(arena, "%s.%u", stem, number);
  vir_param param = {{name, &vir_u32, .role = role}, .binding = (uint32_t)kernel->params.count, .loc = kernel->loc};
  vir_func_add_param(kernel, param);
}

vir_rewriter vir_begin_kernel(vir_builder *b, const vir_lowering *l, const char *suffix, vir_role records,
                              uint32_t lanes) {
  const vir_func *old = l->kernel;
  vir_func *kernel = vir_func_new_part(old, VIR_KERNEL, suffix);
  vir_move_last_func_before(l->kernel);
  kernel->workgroup[0] = lanes;
  kernel->float_mode = old->float_mode;
  kernel->knows_shapes = old->knows_shapes;
  for (size_t i = 0; i < old->params.count; i++) {
    vir_param param = old->params.items[i];
    param.binding = (uint32_t)i;
    vir_func_add_param(kernel, param);
  }
  if (records != VIR_ROLE_SCALAR) {
    add_extra(kernel, old, ".width", VIR_ROLE_SCALAR);
    for (size_t i = 0; i < l->matmuls.count; i++)
      add_extra(kernel, old, vir_format(vir_lowering_scratch(l), ".records%zu", i + 1), records);
  }
  vir_rewriter r = {.b = b, .map = VIR_SIDE_ARRAY(old->body, vir_value *)};
  vir_map_all(&r, old->body->region->params, vir_begin_derived_body(b, kernel));
  b->loc = l->matmuls.items[0]->loc;
  return r;
}

vir_rewriter vir_begin_preparer(vir_builder *b, const vir_lowering *l, const char *suffix, size_t matmul,
                                uint32_t lanes) {
  suffix = vir_format(vir_lowering_scratch(l), "%s%zu", suffix, matmul + 1);
  vir_rewriter r = vir_begin_kernel(b, l, suffix, VIR_ROLE_INOUT, lanes);
  b->loc = l->matmuls.items[matmul]->loc;
  return r;
}

vir_value *vir_width_param(const vir_builder *b, const vir_lowering *l) {
  return b->body->region->params.items[l->kernel->params.count];
}

vir_value *vir_records_param(const vir_builder *b, const vir_lowering *l, size_t matmul) {
  return b->body->region->params.items[l->kernel->params.count + 1 + matmul];
}

/* The epilogue */

static bool replace_id(vir_rewriter *r, const vir_value *old) {
  vir_value **ids = r->data;
  if (old->op == VIR_OP_CALL)
    vir_fail_missing_pass(r->b->func, old, "inline");
  if (old->op == VIR_OP_GLOBAL_ID)
    vir_map_to(r, old, ids[old->imm]);
  return old->op == VIR_OP_GLOBAL_ID || old->op == VIR_OP_MATMUL;
}

void vir_build_epilogue(vir_rewriter *r, const vir_lowering *l, vir_value *row, vir_value *item) {
  vir_builder *b = r->b;
  vir_begin_if(b, vir_lt(b, row, vir_mapped(r, vir_common_operand(l, VIR_MATMUL_ROWS))));
  r->rewrite = replace_id;
  r->data = (vir_value *[]){row, item, vir_const_u32(b, 0)};
  vir_end(b, vir_rewrite_region(r, l->kernel->body->region));
}

/* The checks */

static void fail_if(vir_builder *b, vir_op op, vir_value *condition, vir_value *address, const char *text) {
  vir_begin_if(b, condition);
  vir_emit(b, (vir_value){.op = op, .args = VIR_VALUES(address), .text = text});
  vir_end(b, VIR_NO_VALUES);
}

/* Whether x y > most, without overflow. */
static vir_value *product_exceeds(vir_builder *b, vir_value *x, vir_value *y, vir_value *most) {
  return vir_gt(b, x, vir_div(b, most, y));
}

void vir_check_operands(vir_builder *b, vir_op op, const vir_packing *packing, vir_values operands) {
  vir_value *words = vir_view(b, operands.items[VIR_MATMUL_WEIGHTS], &vir_u32);
  vir_value *rows = operands.items[VIR_MATMUL_ROWS];
  vir_value *columns = operands.items[VIR_MATMUL_COLUMNS];
  uint32_t header[VIR_HEADER_WORDS];
  vir_fill_header(packing, 0, 0, header);
  for (uint32_t i = 0; i < VIR_COUNT(vir_header_faults); i++) {
    vir_value *extent = i == VIR_HEADER_ROWS ? rows : columns;
    vir_value *found = vir_load(b, words, vir_const_u32(b, i));
    fail_if(b, op, vir_ne(b, found, i < VIR_HEADER_ROWS ? vir_const_u32(b, header[i]) : extent), found,
            vir_header_faults[i]);
  }
  vir_value *spans = vir_build_imm(b, VIR_OP_SUB_SAT, vir_len(b, words), packing->header_size / 4);
  spans = vir_build_imm(b, VIR_OP_DIV, spans, VIR_TILE_ROWS * packing->span_size / 4);
  vir_value *tiles = vir_build_divide_up(b, rows, VIR_TILE_ROWS);
  vir_value *is_short = product_exceeds(b, tiles, vir_build_divide_up(b, columns, packing->span), spans);
  fail_if(b, op, is_short, vir_len(b, words), VIR_SHORT_WEIGHTS);
  vir_value *count = vir_len(b, operands.items[VIR_MATMUL_ACTIVATIONS]);
  fail_if(b, op, product_exceeds(b, operands.items[VIR_MATMUL_BATCH], columns, count), count, VIR_SHORT_ACTIVATIONS);
}
