#version 450
layout(local_size_x = 1024) in;
layout(binding = 2) buffer Sums { uint sums[]; };
shared uint tile[1024];

void main() {
  if (gl_WorkGroupID.x != 0)
    return;
  uint lane = gl_LocalInvocationID.x;
  uint total = sums[lane];
  for (uint k = 0; k < 10; k++) {
    uint distance = 1u << k;
    tile[lane] = total;
    barrier();
    total = total + (lane >= distance ? tile[lane - distance] : 0);
    barrier();
  }
  sums[lane] = total;
}
