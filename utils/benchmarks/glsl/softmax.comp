#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
const uint lanes = 256, rows = 512, columns = 4096, turns = columns / lanes;
shared float tile[lanes];

// A wire program stores one NaN, and no subnormal.
float canonical(float value) {
  uint bits = floatBitsToUint(value);
  uint flushed = (bits & 0x7f800000u) == 0 ? bits & 0x80000000u : bits;
  return uintBitsToFloat((bits & 0x7fffffffu) > 0x7f800000u ? 0x7fc00000u : flushed);
}

void main() {
  if (gl_WorkGroupID.x >= rows)
    return;
  uint lane = gl_LocalInvocationID.x;
  uint first = gl_WorkGroupID.x * columns + lane;
  float peak = x[first];
  for (uint k = 1; k < turns; k++)
    peak = max(peak, x[first + k * lanes]);
  tile[lane] = canonical(peak);
  barrier();
  for (uint k = 1; k < 9; k++) {
    uint reach = lanes >> k;
    if (lane < reach)
      tile[lane] = canonical(max(tile[lane], tile[lane + reach]));
    barrier();
  }
  peak = tile[0];
  barrier();

  precise float total = 0.0;
  for (uint k = 0; k < turns; k++) {
    float value = exp(x[first + k * lanes] - peak);
    y[first + k * lanes] = canonical(value);
    total = total + value;
  }
  tile[lane] = canonical(total);
  barrier();
  for (uint k = 1; k < 9; k++) {
    uint reach = lanes >> k;
    if (lane < reach)
      tile[lane] = canonical(tile[lane] + tile[lane + reach]);
    barrier();
  }
  total = tile[0];
  barrier();
  for (uint k = 0; k < turns; k++)
    y[first + k * lanes] = canonical(y[first + k * lanes] / total);
}
