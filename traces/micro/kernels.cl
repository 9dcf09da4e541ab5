// The kernels of the micro suite. kernels.txt gives their sizes and arguments.

// Each group reads its own tile several times: all hits if L1 holds it, and under LRU none if not.
__kernel void tile_passes(__global const float *tiles, __global float *sums, int words, int passes) {
  __global const float *tile = tiles + get_group_id(0) * words;
  float sum = 0;
  for (int pass = 0; pass < passes; pass++)
    for (int i = get_local_id(0); i < words; i += get_local_size(0))
      sum = sum * 0.5f + tile[i];
  sums[get_global_id(0)] = sum;
}

// A table that is used again and again, between stretches of data that are used once. Policies
// that resist scans keep the table.
__kernel void hot_and_stream(__global const float *table, __global const float *stream,
                             __global float *sums, int table_words, int stream_words, int rounds) {
  float sum = 0;
  for (int round = 0; round < rounds; round++) {
    for (int i = get_local_id(0); i < 2 * table_words; i += get_local_size(0))
      sum += table[i % table_words];
    __global const float *stretch = stream + (get_group_id(0) * rounds + round) * stream_words;
    for (int i = get_local_id(0); i < stream_words; i += get_local_size(0))
      sum += stretch[i];
  }
  sums[get_global_id(0)] = sum;
}

// A row to a thread: a warp needs 32 lines at once, at a stride that upsets modulo indexing.
__kernel void row_walk(__global const float *matrix, __global float *sums, int columns) {
  size_t row = get_global_id(0);
  float sum = 0;
  for (int column = 0; column < columns; column++)
    sum += matrix[row * columns + column];
  sums[row] = sum;
}

// Reads down columns, and relies on L1 for the other words of each sector.
__kernel void transpose(__global const float *in, __global float *out, int n) {
  size_t x = get_global_id(0), y = get_global_id(1);
  out[y * n + x] = in[x * n + y];
}

__kernel void matrix_product(__global const float *a, __global const float *b, __global float *c,
                             int n) {
  size_t x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++)
    sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

__kernel void stencil(__global const float *in, __global float *out, int n) {
  int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
    out[i] = in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n];
}

// Random reads of a table, some entries far more often than others.
__kernel void lookup(__global const int *keys, __global const float *table, __global float *sums,
                     int rounds) {
  float sum = 0;
  for (int round = 0; round < rounds; round++)
    sum += table[keys[round * get_global_size(0) + get_global_id(0)]];
  sums[get_global_id(0)] = sum;
}
