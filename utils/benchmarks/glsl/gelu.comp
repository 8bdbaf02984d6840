#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer X { float x[]; };

// A wire program stores one NaN, and no subnormal.
float canonical(float value) {
  uint bits = floatBitsToUint(value);
  uint flushed = (bits & 0x7f800000u) == 0 ? bits & 0x80000000u : bits;
  return uintBitsToFloat((bits & 0x7fffffffu) > 0x7f800000u ? 0x7fc00000u : flushed);
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < x.length()) {
    float value = x[i];
    precise float result = value * 0.5 * (tanh((value + value * value * value * 0.044715) * 0.7978845608) + 1.0);
    x[i] = canonical(result);
  }
}
