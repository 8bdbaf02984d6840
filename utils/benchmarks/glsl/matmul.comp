#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
const uint n = 512;

// A wire program stores one NaN, and no subnormal.
float canonical(float value) {
  uint bits = floatBitsToUint(value);
  uint flushed = (bits & 0x7f800000u) == 0 ? bits & 0x80000000u : bits;
  return uintBitsToFloat((bits & 0x7fffffffu) > 0x7f800000u ? 0x7fc00000u : flushed);
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n * n) {
    uint row = i / n;
    uint column = i % n;
    precise float total = 0.0;
    for (uint k = 0; k < n; k++)
      total = total + a[row * n + k] * b[k * n + column];
    c[i] = canonical(total);
  }
}
