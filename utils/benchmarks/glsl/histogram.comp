#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) buffer Bins { uint bins[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < keys.length())
    atomicAdd(bins[keys[i] % 256], 1);
}
