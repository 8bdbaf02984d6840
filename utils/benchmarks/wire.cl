/* The wire examples in OpenCL C, statement for statement, but with no bounds checks. The command line defines the
 * sizes, and the name of the one program to build. */
#pragma OPENCL FP_CONTRACT OFF

#ifdef GELU
kernel void phase0(global float *x) {
  uint i = get_global_id(0);
  if (i < LENGTH) {
    float value = x[i];
    x[i] = value * 0.5f * (tanh((value + value * value * value * 0.044715f) * 0.7978845608f) + 1.0f);
  }
}
#endif

#ifdef MATMUL
kernel void phase0(global const float *a, global const float *b, global float *c) {
  uint i = get_global_id(0);
  if (i < MATRIX_SIDE * MATRIX_SIDE) {
    uint row = i / MATRIX_SIDE, column = i % MATRIX_SIDE;
    float total = 0;
    for (uint k = 0; k < MATRIX_SIDE; k++)
      total += a[row * MATRIX_SIDE + k] * b[k * MATRIX_SIDE + column];
    c[i] = total;
  }
}
#endif

#ifdef LINEAR_4BIT
kernel void phase0(global const float *x, global const uint *codes, global const float *scales, global float *y) {
  uint i = get_global_id(0);
  if (i >= LINEAR_SIDE)
    return;
  float total = 0;
  for (uint group = 0; group < LINEAR_SIDE / LINEAR_GROUP; group++) {
    float partial = 0;
    for (uint k = group * (LINEAR_GROUP / 8); k < (group + 1) * (LINEAR_GROUP / 8); k++) {
      uint word = codes[k * LINEAR_SIDE + i];
#pragma unroll
      for (uint j = 0; j < 8; j++)
        partial += x[k * 8 + j] * ((float)(word >> 4 * j & 15) - 8.0f);
    }
    total += partial * scales[group * LINEAR_SIDE + i];
  }
  y[i] = total;
}
#endif

#ifdef SOFTMAX
float tree_reduce(bool is_max, local float *tile, float value) {
  uint lane = get_local_id(0);
  tile[lane] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint reach = LANES / 2; reach > 0; reach /= 2) {
    if (lane < reach)
      tile[lane] = is_max ? fmax(tile[lane], tile[lane + reach]) : tile[lane] + tile[lane + reach];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  value = tile[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

kernel void phase0(global const float *x, global float *y) {
  local float tile[LANES];
  if (get_group_id(0) >= SOFTMAX_ROWS)
    return;
  uint first = get_group_id(0) * SOFTMAX_COLUMNS + get_local_id(0);
  float peak = x[first];
  for (uint k = 1; k < SOFTMAX_COLUMNS / LANES; k++)
    peak = fmax(peak, x[first + k * LANES]);
  peak = tree_reduce(true, tile, peak);
  float total = 0;
  for (uint k = 0; k < SOFTMAX_COLUMNS / LANES; k++)
    total += y[first + k * LANES] = exp(x[first + k * LANES] - peak);
  total = tree_reduce(false, tile, total);
  for (uint k = 0; k < SOFTMAX_COLUMNS / LANES; k++)
    y[first + k * LANES] /= total;
}
#endif

#ifdef HISTOGRAM
kernel void phase0(global const uint *keys, global uint *bins) {
  uint i = get_global_id(0);
  if (i < LENGTH)
    atomic_add(&bins[keys[i] % BINS], 1);
}
#endif

#ifdef PREFIX_SUM
uint scan_workgroup(local uint *tile, uint total) {
  uint lane = get_local_id(0);
  for (uint reach = 1; reach < SCAN_LANES; reach *= 2) {
    tile[lane] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    total += lane >= reach ? tile[lane - reach] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return total;
}

kernel void phase0(global const uint *x, global uint *y, global uint *sums) {
  local uint tile[SCAN_LANES];
  uint total = y[get_global_id(0)] = scan_workgroup(tile, x[get_global_id(0)]);
  if (get_local_id(0) == SCAN_LANES - 1)
    sums[get_group_id(0)] = total;
}

kernel void phase1(global const uint *x, global uint *y, global uint *sums) {
  local uint tile[SCAN_LANES];
  if (get_group_id(0) == 0)
    sums[get_local_id(0)] = scan_workgroup(tile, sums[get_local_id(0)]);
}

kernel void phase2(global const uint *x, global uint *y, global uint *sums) {
  if (get_group_id(0) > 0)
    y[get_global_id(0)] += sums[get_group_id(0) - 1];
}
#endif
