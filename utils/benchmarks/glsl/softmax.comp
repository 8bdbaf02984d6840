#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
const uint lanes = 256, rows = 512, columns = 4096, turns = columns / lanes;
shared float tile[lanes];

void main() {
  if (gl_WorkGroupID.x >= rows)
    return;
  uint lane = gl_LocalInvocationID.x;
  uint first = gl_WorkGroupID.x * columns + lane;
  float peak = x[first];
  for (uint k = 1; k < turns; k++)
    peak = max(peak, x[first + k * lanes]);
  tile[lane] = peak;
  barrier();
  for (uint k = 1; k < 9; k++) {
    uint reach = lanes >> k;
    if (lane < reach)
      tile[lane] = max(tile[lane], tile[lane + reach]);
    barrier();
  }
  peak = tile[0];
  barrier();

  float total = 0.0;
  for (uint k = 0; k < turns; k++) {
    float value = exp(x[first + k * lanes] - peak);
    y[first + k * lanes] = value;
    total = total + value;
  }
  tile[lane] = total;
  barrier();
  for (uint k = 1; k < 9; k++) {
    uint reach = lanes >> k;
    if (lane < reach)
      tile[lane] = tile[lane] + tile[lane + reach];
    barrier();
  }
  total = tile[0];
  barrier();
  for (uint k = 0; k < turns; k++)
    y[first + k * lanes] = y[first + k * lanes] / total;
}
