#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Codes { uint codes[]; };
layout(binding = 2) readonly buffer Scales { float scales[]; };
layout(binding = 3) writeonly buffer Y { float y[]; };
const uint n = 4096, group_size = 128, words_in_group = group_size / 8;

// A wire program stores one NaN, and no subnormal.
float canonical(float value) {
  uint bits = floatBitsToUint(value);
  uint flushed = (bits & 0x7f800000u) == 0 ? bits & 0x80000000u : bits;
  return uintBitsToFloat((bits & 0x7fffffffu) > 0x7f800000u ? 0x7fc00000u : flushed);
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= n)
    return;
  precise float total = 0.0;
  for (uint group = 0; group < n / group_size; group++) {
    float partial = 0.0;
    for (uint k = group * words_in_group; k < (group + 1) * words_in_group; k++) {
      uint word = codes[k * n + i];
      partial = partial + x[k * 8 + 0] * (float(word >> 0 & 15u) - 8.0);
      partial = partial + x[k * 8 + 1] * (float(word >> 4 & 15u) - 8.0);
      partial = partial + x[k * 8 + 2] * (float(word >> 8 & 15u) - 8.0);
      partial = partial + x[k * 8 + 3] * (float(word >> 12 & 15u) - 8.0);
      partial = partial + x[k * 8 + 4] * (float(word >> 16 & 15u) - 8.0);
      partial = partial + x[k * 8 + 5] * (float(word >> 20 & 15u) - 8.0);
      partial = partial + x[k * 8 + 6] * (float(word >> 24 & 15u) - 8.0);
      partial = partial + x[k * 8 + 7] * (float(word >> 28 & 15u) - 8.0);
    }
    total = total + partial * scales[group * n + i];
  }
  y[i] = canonical(total);
}
