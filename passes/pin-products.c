/* pin-products: hides each wide product from a driver with `productbug`.
 *
 * Such a driver compiles with LLVM for x86, and shares the fault that lib/llvm/lanewise.c describes. */
#include "passes/idioms.h"
#include "passes/pass.h"

/* Not a choice between the product and a literal, into both sides of which a driver could move the shift. */
static vir_value *hide(vir_builder *b, const vir_value *inst) {
  if (!vir_is_wide_product(inst))
    return NULL;
  vir_value *never = vir_splat(b, vir_never(b), inst->type->lanes);
  vir_value *zero = vir_select(b, never, vir_const(b, inst->type, UINT64_MAX), vir_const(b, inst->type, 0));
  return vir_xor(b, vir_append(b, inst), zero);
}

static void run(vir_func *func, const vir_target *target) {
  if (vir_target_has(target, VIR_CAP_PRODUCT_BUG) && vir_holds(func->body->region, vir_is_wide_product))
    vir_lower(func, hide, NULL);
}

const vir_pass vir_pass_pin_products = {
    .name = "pin-products",
    .summary = "Hides products of more than 32 bits from a driver that may take them for narrower ones",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
