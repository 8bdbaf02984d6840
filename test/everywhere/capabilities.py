# REQUIRES: vulkan
# RUN: %python %s
"""The results stay the same without any one of a device's capabilities, and with narrow storage or arithmetic alone."""

import subprocess

import numpy as np
from everywhere import WAYS, check

SOURCE = """kernel @k(%bytes: inout u8[8], %shorts: inout i16[8], %halves: inout f16[8], %longs: inout u64[8],
                      %dots: out i32[8]) workgroup(8) {
  %i = global_id.x
  %a = load %bytes[%i]  %b = load %shorts[%i]  %c = load %halves[%i]  %d = load %longs[%i]
  %0 = mul %a, %a  %1 = mul %b, %b  %2 = mul %c, %c  %3 = mul %d, %d
  store %bytes[%i], %0  store %shorts[%i], %1  store %halves[%i], %2  store %longs[%i], %3
  %word = convert %d : u32  %4 = sdot %word, %word : i32  store %dots[%i], %4
}"""
x = np.array([0, 1, -1, 17, -128, 127, 200, -255])
inputs = {"bytes": np.uint8(x), "shorts": np.int16(x * 99), "halves": np.float16(x / 3), "longs": np.uint64(x * 3**20)}
expected = {name: array * array for name, array in inputs.items()}
expected["dots"] = np.int32((np.int32(np.uint32(inputs["longs"]).view(np.int8)).reshape(-1, 4) ** 2).sum(1))

device = subprocess.check_output(["vir-run", "--list-devices"], text=True).split()[0]
targets = [f"{device}-{name}" for name in device.split("+")[1:] if "=" not in name]
targets += ["vulkan1.3+storage8+storage16", "vulkan1.3+int8+int16+f16"]
check(SOURCE, inputs, expected, ways=WAYS + [["--backend=vulkan", f"--target={target}"] for target in targets])
