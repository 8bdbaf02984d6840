#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer X { float x[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < x.length()) {
    float value = x[i];
    x[i] = value * 0.5 * (tanh((value + value * value * value * 0.044715) * 0.7978845608) + 1.0);
  }
}
