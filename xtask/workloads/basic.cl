// The simple access patterns among the fitted workloads.
#define X get_global_id(0)
#define Y get_global_id(1)
typedef __global const float *in;
typedef __global float *out;
typedef __global const int *indices;

__kernel void saxpy(in x, out y) { y[X] += 2.0f * x[X]; }

__kernel void copy(in a, out b, int stride, int offset) { b[X] = a[X * stride + offset]; }

__kernel void copy4(__global const float4 *a, __global float4 *b) { b[X] = a[X]; }

__kernel void fields(in a, out b, int count) {
  float sum = 0;
  for (int k = 0; k < count; k++) sum += a[X * count + k];
  b[X] = sum;
}

__kernel void transpose(in a, out b, int n) { b[Y * n + X] = a[X * n + Y]; }

__kernel void transpose_tiled(in a, out b, int n) {
  __local float tile[16][17];
  int x = get_local_id(0), y = get_local_id(1);
  tile[y][x] = a[Y * n + X];
  barrier(CLK_LOCAL_MEM_FENCE);
  b[(get_group_id(0) * 16 + y) * n + get_group_id(1) * 16 + x] = tile[x][y];
}

__kernel void matmul(in a, in b, out c, int n) {
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[Y * n + k] * b[k * n + X];
  c[Y * n + X] = sum;
}

__kernel void matmul_in_place(in a, in b, out c, int n) {
  for (int k = 0; k < n; k++) c[Y * n + X] += a[Y * n + k] * b[k * n + X];
}

__kernel void matmul_tiled(in a, in b, out c, int n) {
  __local float ta[16][16], tb[16][16];
  int x = get_local_id(0), y = get_local_id(1);
  float sum = 0;
  for (int t = 0; t < n; t += 16) {
    ta[y][x] = a[Y * n + t + x];
    tb[y][x] = b[(t + y) * n + X];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += ta[y][k] * tb[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[Y * n + X] = sum;
}

__kernel void stencil5(in a, out b, int n) {
  int x = X, y = Y, i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) b[i] = a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n];
}

__kernel void stencil7(in a, out b, int n, int depth) {
  int x = X, y = Y;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
  for (int z = 1; z < depth - 1; z++) {
    int i = (z * n + y) * n + x;
    b[i] = a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n] + a[i - n * n] + a[i + n * n];
  }
}

__kernel void convolve(in a, in weights, out b, int pitch, int side) {
  float sum = 0;
  for (int j = 0; j < side; j++)
    for (int i = 0; i < side; i++) sum += a[(Y + j) * pitch + X + i] * weights[j * side + i];
  b[Y * pitch + X] = sum;
}

__kernel void row_dot(in a, in v, out b, int columns) {
  float sum = 0;
  for (int k = 0; k < columns; k++) sum += a[X * columns + k] * v[k];
  b[X] = sum;
}

__kernel void row_dot_staged(in a, in v, out b, int columns, __local float *stage) {
  float sum = 0;
  for (int k = 0; k < columns; k++) sum += a[X * columns + k] * v[k];
  stage[get_local_id(0)] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  b[X] = stage[get_local_id(0) ^ 1];
}

__kernel void gather(indices index, in table, out b, int rounds) {
  float sum = 0;
  for (int k = 0; k < rounds; k++) sum += table[index[k * get_global_size(0) + X]];
  b[X] = sum;
}

__kernel void spmv_csr(indices row, indices column, in value, in v, out b) {
  float sum = 0;
  for (int k = row[X], end = row[X + 1]; k < end; k++) sum += value[k] * v[column[k]];
  b[X] = sum;
}

__kernel void branches(indices choice, in a, in c, out b, int rounds) {
  float sum = 0;
  for (int k = 0; k < rounds; k++) {
    int i = k * get_global_size(0) + X;
    if (choice[i] == 0) sum += a[i] * a[i + 1];
    sum += c[i];
  }
  b[X] = sum;
}

__kernel void histogram(indices bin, __global int *counts) { atomic_inc(&counts[bin[X]]); }

__kernel void rescan(in a, out b, int passes) {
  size_t n = get_global_size(0) / passes;
  float sum = a[X % n * 8];
  if (sum < 0) b[0] = sum;
}

__kernel void all_pairs(__global const float4 *body, out b, int n) {
  float4 me = body[X];
  float sum = 0;
  for (int k = 0; k < n; k++) sum += dot(me, body[k]);
  b[X] = sum;
}
