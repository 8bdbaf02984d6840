# RUN: %python %s
"""Remainders of negative numbers, and the dot products whose pairs of terms overflow 16 bits."""

import subprocess

import numpy as np
from everywhere import FEATURES, check

REMAINDERS = """kernel @k(%a: in i32[4], %out: out i32[3]) {
  %minus = load %a[0]  %large = load %a[1]  %least = load %a[2]  %three = load %a[3]
  %0 = rem %minus, %large  %1 = rem %minus, 768  %2 = rem %least, %three
  store %out[0], %0  store %out[1], %1  store %out[2], %2
}"""
check(REMAINDERS, {"a": np.int32([-1, 768, -(2**31), 3])}, {"out": np.int32([-1, -1, -2])})

# Vulkan leaves these open for a negative operand, though a software driver gets them right.
text = subprocess.check_output(["vir-opt", "--emit=spirv-text"], input=REMAINDERS, text=True)
assert "OpUMod" in text and "OpSRem" not in text and "OpSMod" not in text

for lanes in 1, 75:
    dots = f"""kernel @k(%a: in u32[], %b: in u32[], %c: in u32[], %mixed: out i32[{lanes}], %signed: out i32[{lanes}])
        workgroup({lanes}) {{
      %i = global_id.x  %greatest = load %a[%i]  %ones = load %b[%i]  %least = load %c[%i]
      %0 = sudot %greatest, %ones : i32  %1 = sdot %least, %least : i32
      store %mixed[%i], %0  store %signed[%i], %1
    }}"""
    words = {name: np.uint32([word] * lanes) for name, word in [("a", 0x7F7F7F7F), ("b", 2**32 - 1), ("c", 0x80808080)]}
    check(dots, words, {"mixed": np.int32([129540] * lanes), "signed": np.int32([65536] * lanes)})

OPS = [(f"{sign}dot", "") for sign in ("s", "u", "su")] + [(f"{sign}dot_acc_sat", ", %c") for sign in ("s", "u", "su")]
for version in ("1.1", "1.2", "1.3") * ("spirv-tools" in FEATURES):
    source = "".join(
        f"""kernel @{op}(%a: in u32[2], %out: inout {result}[1]) {{
          %x = load %a[0]  %y = load %a[1]  %c = load %out[0]  %r = {op} %x, %y{rest} : {result}
          store %out[0], %r }}"""
        for op, rest in OPS
        for result in ["u32" if op[0] == "u" else "i32"]
    )
    emit = ["vir-opt", f"--target=vulkan{version}+dot4x8packed", "--emit=spirv"]
    module = subprocess.check_output(emit, input=source.encode())
    subprocess.run(["spirv-val", "--target-env", f"vulkan{version}", "-"], input=module, check=True)
    assert subprocess.check_output(["vir-dis", "-"], input=module).count(b" PackedVectorFormat4x8Bit") == len(OPS)

# True is 1, which an i1 cannot hold.
TRUTH = """kernel @k(%a: in u32[1], %out: out i32[3]) {
  %x = load %a[0]  %true = ne %x, 0
  %0 = convert_sat %true : i1  %1 = convert %true : i1  %2 = convert_sat %true : i2
  %3 = convert %0 : i32  %4 = convert %1 : i32  %5 = convert %2 : i32
  store %out[0], %3  store %out[1], %4  store %out[2], %5
}"""
check(TRUTH, {"a": np.uint32([7])}, {"out": np.int32([0, -1, 1])})
