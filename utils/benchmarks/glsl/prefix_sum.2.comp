#version 450
layout(local_size_x = 1024) in;
layout(binding = 1) buffer Y { uint y[]; };
layout(binding = 2) readonly buffer Sums { uint sums[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (gl_WorkGroupID.x > 0)
    y[i] = y[i] + sums[gl_WorkGroupID.x - 1];
}
