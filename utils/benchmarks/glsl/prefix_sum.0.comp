#version 450
layout(local_size_x = 1024) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };
layout(binding = 2) writeonly buffer Sums { uint sums[]; };
shared uint tile[1024];

void main() {
  uint lane = gl_LocalInvocationID.x;
  uint total = x[gl_GlobalInvocationID.x];
  for (uint k = 0; k < 10; k++) {
    uint distance = 1u << k;
    tile[lane] = total;
    barrier();
    total = total + (lane >= distance ? tile[lane - distance] : 0);
    barrier();
  }
  y[gl_GlobalInvocationID.x] = total;
  if (lane == 1023)
    sums[gl_WorkGroupID.x] = total;
}
