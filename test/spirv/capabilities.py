# REQUIRES: spirv-tools
# RUN: env PYTHONPATH=%root/utils %python %s
"""A module declares exactly what it uses: it is valid, and would not be with a capability less."""

import json
import subprocess
import tempfile
from pathlib import Path

from conformance_suites._validation import spare_capabilities

ALL = (
    "+int8+int16+int64+f16+f64+bf16+fp8+storage8+storage16+longvector+atomic64+subgroup32"
    "+dot4x8packed+dot4x8+dotall+dotf16acc32+dotf16acc16+dotbf16acc+dotf8acc32"
)
S8, S16 = "StorageBuffer8BitAccess", "StorageBuffer16BitAccess"


def check(type_, op, result, changes, capabilities, extensions=None, features=None):
    source = f"""kernel @k(%a: inout {type_}[32], %out: out {result}[32]) workgroup(32) {{
      %i = local_id.x  %x = load %a[%i]  %c = load %out[%i]  %y = {op}  store %out[%i], %y }}"""
    for version in "1.1", "1.3":
        with tempfile.NamedTemporaryFile() as file:
            command = ["vir-opt", f"--target=vulkan{version}{changes}", "--emit=spirv", f"--reflection={file.name}"]
            module = subprocess.check_output(command, input=source.encode())
            reflection = json.loads(Path(file.name).read_text())
        case = type_, op, version, reflection
        assert reflection["capabilities"] == ["Shader", *capabilities.split()], case
        assert not spare_capabilities(module, f"vulkan{version}"), case
        assert extensions is None or reflection["extensions"] == extensions[version], case
        assert features is None or reflection["features"] == features.split(), case


check("f32", "exp %x", "f32", ALL, "", {"1.1": [], "1.3": []}, "")
check("u64", "div %x, %c", "u64", "", "")
check("u64", "div %x, %c", "u64", ALL, "Int64")
check("u64", "atomic.add %a[0], %c", "u64", ALL, "Int64Atomics", features="shaderInt64 shaderBufferInt64Atomics")
check("f64", "copysign %x, %c", "f64", ALL, "Float64")
check("f32x8", "add %x, %c", "f32x8", ALL, "LongVectorEXT")

# Narrow storage and narrow arithmetic are apart.
check("u8", "convert %x : u32", "u32", ALL, S8, {"1.1": ["SPV_KHR_8bit_storage"], "1.3": []})
check("f16", "convert %x : f32", "f32", ALL, S16)
check("i16", "mul %x, %c", "i16", "+storage16", S16)
check("i16", "mul %x, %c", "i16", "+int16", "Int16")
check("i16", "mul %x, %c", "i16", "", "")
check("i8", "mul %x, %c", "i8", ALL, f"Int8 {S8}")
check("f16", "mul %x, %c", "f16", ALL, f"Float16 {S16}")
check("bf16", "mul %x, %c", "bf16", ALL, f"Int16 BFloat16TypeKHR {S16}")  # It is rounded in integers.
check("f8e5m2", "mul %x, %c", "f8e5m2", ALL, f"Float8EXT {S8}")

# The operands of a dot product decide, not its result.
DOT = {"1.1": ["SPV_KHR_integer_dot_product"], "1.3": []}
check("u32", "sdot %x, %x : i32", "i32", ALL, "DotProduct DotProductInput4x8BitPacked", DOT, "shaderIntegerDotProduct")
check("i8x4", "sdot_acc_sat %x, %x, %c : i32", "i32", ALL, f"{S8} DotProduct DotProductInput4x8Bit")
check("i16x2", "sdot %x, %x : i32", "i32", ALL, f"Int16 {S16} DotProduct DotProductInputAll")
check("u32", "udot %x, %x : u32", "u32", "", "")
check("f16x2", "fdot2_acc32 %x, %x, %c : f32", "f32", ALL, f"{S16} DotProductFloat16AccFloat32VALVE")
check("f16x2", "fdot2_acc16 %x, %x, %c : f16", "f16", "+dotf16acc16", "DotProductFloat16AccFloat16VALVE")
check("bf16x2", "fdot2_acc16 %x, %x, %c : bf16", "bf16", ALL, f"{S16} DotProductBFloat16AccVALVE")
check("f8e4m3x4", "fdot4_acc32 %x, %x, %c : f32", "f32", ALL, f"{S8} DotProductFloat8AccFloat32VALVE")

check("u32", "subgroup_reduce.add %x", "u32", ALL, "GroupNonUniformArithmetic")
check("f32", "subgroup_reduce.add %x", "f32", ALL, "GroupNonUniformBallot GroupNonUniformShuffle")
check("u32", "subgroup_reduce.add %x", "u32", "", "")

check("u32", "add %x, %c", "u32", "+ieee+denorm32", "")
check(
    "f32",
    "add %x, %c",
    "f32",
    "+ieee+denorm32+denorm64",
    "SignedZeroInfNanPreserve RoundingModeRTE DenormPreserve",
    {"1.1": ["SPV_KHR_float_controls"], "1.3": []},
    "shaderSignedZeroInfNanPreserveFloat32 shaderRoundingModeRTEFloat32 shaderDenormPreserveFloat32",
)
