/* The madd ops. Each is one instruction on whole registers, in which a lane is a word. */
#include "llvm/emitter.h"

enum { LEAST_LANES = 4 };

typedef struct instruction {
  vir_op op;
  vir_capabilities capability;
  bool accumulates;          /* It takes the accumulator, as its first operand. */
  const char *intrinsics[3]; /* For 128, 256 and 512 bits. */
} instruction;

#define UP_TO_256(name) "llvm.x86." name ".128", "llvm.x86." name ".256"
#define UP_TO_512(name) UP_TO_256(name), "llvm.x86." name ".512"

/* The first that the target has is taken. LLVM gives AVX-VNNI's instructions the intrinsics of AVX-512's. */
static const instruction instructions[] = {
    {VIR_OP_MADD4_SS, VIR_CAP_DOTPROD, true, {"llvm.aarch64.neon.sdot"}},
    {VIR_OP_MADD4_UU, VIR_CAP_DOTPROD, true, {"llvm.aarch64.neon.udot"}},
    {VIR_OP_MADD4_US, VIR_CAP_I8MM, true, {"llvm.aarch64.neon.usdot"}},
    {VIR_OP_MADD4_US, VIR_CAP_AVX512_VNNI, true, {UP_TO_512("avx512.vpdpbusd")}},
    {VIR_OP_MADD4_US, VIR_CAP_AVX_VNNI, true, {UP_TO_256("avx512.vpdpbusd")}},
    {VIR_OP_MADD4_US_SAT, VIR_CAP_AVX512_VNNI, true, {UP_TO_512("avx512.vpdpbusds")}},
    {VIR_OP_MADD4_US_SAT, VIR_CAP_AVX_VNNI, true, {UP_TO_256("avx512.vpdpbusds")}},
    {VIR_OP_MADD2_SS, VIR_CAP_AVX512_VNNI, true, {UP_TO_512("avx512.vpdpwssd")}},
    {VIR_OP_MADD2_SS, VIR_CAP_AVX_VNNI, true, {UP_TO_256("avx512.vpdpwssd")}},
    {VIR_OP_MADD2_SS,
     VIR_CAP_PMADD,
     false,
     {"llvm.x86.sse2.pmadd.wd", "llvm.x86.avx2.pmadd.wd", "llvm.x86.avx512.pmaddw.d.512"}},
    {VIR_OP_MADD_PAIRS_US,
     VIR_CAP_PMADD,
     false,
     {"llvm.x86.ssse3.pmadd.ub.sw.128", "llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx512.pmaddubs.w.512"}},
    {VIR_OP_LOOKUP_BYTES,
     VIR_CAP_PMADD,
     false,
     {"llvm.x86.ssse3.pshuf.b.128", "llvm.x86.avx2.pshuf.b", "llvm.x86.avx512.pshuf.b.512"}},
    {VIR_OP_LOOKUP_BYTES, VIR_CAP_DOTPROD, false, {"llvm.aarch64.neon.tbl1"}},
    {VIR_OP_MADD2_BF16, VIR_CAP_AVX512_BF16, true, {UP_TO_512("avx512bf16.dpbf16ps")}},
};

static const instruction *find_instruction(const vir_emitter *e, const vir_value *inst) {
  for (size_t i = 0; i < VIR_COUNT(instructions); i++)
    if (instructions[i].op == inst->op && vir_target_has(e->unit->target, instructions[i].capability))
      return &instructions[i];
  vir_fail_at(
      &e->func->module->source, inst->loc, VIR_ERROR_TARGET,
      "target '%s' has no instruction for '%s'\nnote: write a dot product, and let 'lower-dot' run for this target",
      e->unit->target->name, vir_ops[inst->op].name);
}

/* As vir_llvm_slice, of x and then zeros. */
static LLVMValueRef lanes_of(const vir_emitter *e, LLVMValueRef x, uint32_t first, uint32_t count) {
  if (first == 0 && count == LLVMGetVectorSize(LLVMTypeOf(x)))
    return x;
  return vir_llvm_slice(e, x, LLVMConstNull(LLVMTypeOf(x)), first, count);
}

/* Keeps LLVM from turning chains of sums into trees, for which a tile of a matmul leaves no registers. */
static LLVMValueRef fenced(const vir_emitter *e, LLVMValueRef sum) {
  LLVMTypeRef words = LLVMTypeOf(sum);
  LLVMTypeRef floats = LLVMVectorType(vir_llvm_type(e, &vir_f32), LLVMGetVectorSize(words));
  sum = vir_llvm_call(e, "llvm.arithmetic.fence", floats, NULL,
                      VIR_LLVM_ARGS(LLVMBuildBitCast(e->builder, sum, floats, "")));
  return LLVMBuildBitCast(e->builder, sum, words, "");
}

/* Only the intrinsics of AArch64 are overloaded. */
static LLVMValueRef declare(const vir_emitter *e, const instruction *i, unsigned size, LLVMTypeRef words) {
  if (e->unit->target->architecture != VIR_AARCH64)
    return vir_llvm_intrinsic(e, i->intrinsics[size], NULL, NULL);
  LLVMTypeRef bytes = LLVMVectorType(vir_llvm_type(e, &vir_u8), 4 * LEAST_LANES);
  return vir_llvm_intrinsic(e, i->intrinsics[size], i->accumulates ? words : bytes, i->accumulates ? bytes : NULL);
}

/* `args` are a, b and c, in vectors of LEAST_LANES << size words. */
static LLVMValueRef call(const vir_emitter *e, const instruction *i, unsigned size, LLVMValueRef *args) {
  LLVMTypeRef words = LLVMTypeOf(args[0]);
  LLVMValueRef callee = declare(e, i, size, words);
  LLVMValueRef operands[] = {args[2], args[0], args[1]};
  LLVMValueRef *passed = i->accumulates ? operands : operands + 1;
  for (unsigned k = 0; k < LLVMCountParams(callee); k++)
    passed[k] = LLVMBuildBitCast(e->builder, passed[k], LLVMTypeOf(LLVMGetParam(callee, k)), "");
  LLVMValueRef result =
      LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee, passed, LLVMCountParams(callee), "");
  result = LLVMBuildBitCast(e->builder, result, words, "");
  return args[2] && !i->accumulates ? fenced(e, LLVMBuildAdd(e->builder, args[2], result, "")) : result;
}

/* Applies the instruction to the `count` lanes from `first`, a power of two, by halves if they are too many for it. */
static LLVMValueRef apply(const vir_emitter *e, const instruction *i, const LLVMValueRef *args, uint32_t first,
                          uint32_t count) {
  unsigned size = (unsigned)__builtin_ctz(count / LEAST_LANES);
  if (count > LEAST_LANES && (count > vir_register_lanes(e->unit->target) || !i->intrinsics[size])) {
    LLVMValueRef low = apply(e, i, args, first, count / 2);
    return vir_llvm_slice(e, low, apply(e, i, args, first + count / 2, count / 2), 0, count);
  }
  LLVMValueRef parts[3] = {0};
  for (unsigned k = 0; k < 3; k++)
    parts[k] = args[k] ? lanes_of(e, args[k], first, count) : NULL;
  return call(e, i, size, parts);
}

/* The instructions take the table first, once in each 16 bytes, and treat an index past it in ways of their own. */
static void lookup_operands(const vir_emitter *e, const vir_value *inst, LLVMValueRef *args, uint32_t lanes) {
  LLVMValueRef words[VIR_MAX_LANES];
  for (uint32_t i = 0; i < lanes; i++)
    words[i] = vir_llvm_u32(e, vir_arg(inst, 1 + i / 2 % 2)->imm >> i % 2 * 32);
  args[1] = LLVMBuildAnd(e->builder, args[0], vir_llvm_splat(e, vir_llvm_u32(e, 0x0f0f0f0f), lanes), "");
  args[0] = LLVMConstVector(words, lanes);
}

static LLVMValueRef add_halves(const vir_emitter *e, LLVMValueRef *args, uint32_t lanes) {
  LLVMTypeRef halves = LLVMVectorType(vir_llvm_type(e, &vir_u16), 2 * lanes);
  LLVMValueRef first = LLVMBuildBitCast(e->builder, args[0], halves, "");
  LLVMValueRef sum = LLVMBuildAdd(e->builder, first, LLVMBuildBitCast(e->builder, args[1], halves, ""), "");
  return fenced(e, LLVMBuildBitCast(e->builder, sum, LLVMTypeOf(args[0]), ""));
}

LLVMValueRef vir_emit_madd(const vir_emitter *e, const vir_value *inst) {
  uint32_t lanes = inst->type->lanes;
  uint32_t padded = LEAST_LANES;
  while (padded < lanes)
    padded *= 2;
  LLVMTypeRef vector = LLVMVectorType(vir_llvm_type(e, &vir_u32), lanes); /* Even of one lane. */
  LLVMValueRef args[3] = {0};
  for (uint32_t k = 0; k < inst->args.count && vir_arg(inst, k)->type == inst->type; k++)
    args[k] = lanes_of(e, LLVMBuildBitCast(e->builder, vir_llvm_arg(e, inst, k), vector, ""), 0, padded);
  if (inst->op == VIR_OP_LOOKUP_BYTES)
    lookup_operands(e, inst, args, padded);
  LLVMValueRef result = inst->op == VIR_OP_ADD_HALVES ? add_halves(e, args, padded)
                                                      : apply(e, find_instruction(e, inst), args, 0, padded);
  return LLVMBuildBitCast(e->builder, lanes_of(e, result, 0, lanes), vir_llvm_type(e, inst->type), "");
}
