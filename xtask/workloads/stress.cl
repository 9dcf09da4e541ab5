// Fitted workloads that press on the capacity of L1 and L2, or isolate one mechanism.
#define X get_global_id(0)
#define Y get_global_id(1)
typedef __global const float *in;
typedef __global float *out;
typedef __global const int *indices;

// Each group reads its own tile again and again.
__kernel void tile_passes(in a, out b, int words, int passes) {
  in tile = a + get_group_id(0) * words;
  float sum = 0;
  for (int pass = 0; pass < passes; pass++)
    for (int i = get_local_id(0); i < words; i += get_local_size(0)) sum = sum * 0.5f + tile[i];
  b[X] = sum;
}

// Dependent loads within a window that a group shares.
__kernel void chase(indices next, __global int *b, int window, int steps) {
  int base = get_group_id(0) * window, at = get_local_id(0);
  for (int k = 0; k < steps; k++) at = (next[base + at] + get_local_id(0)) % window;
  b[X] = at;
}

__kernel void gather_staged(indices index, in table, out b, int rounds, __local float *stage) {
  float sum = 0;
  for (int k = 0; k < rounds; k++) sum += table[index[k * get_global_size(0) + X]];
  stage[get_local_id(0)] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  b[X] = stage[get_local_id(0) ^ 1];
}

__kernel void scatter(indices index, in a, out b) { b[index[X]] = a[X]; }

__kernel void update(indices index, out table, int rounds) {
  for (int k = 0; k < rounds; k++) table[index[k * get_global_size(0) + X]] += 1.0f;
}

__kernel void search(indices sorted, indices keys, __global int *b, int n) {
  int low = 0, high = n, key = keys[X];
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  b[X] = low;
}

__kernel void scale_records(out a, int count) {
  for (int k = 0; k < count; k++) a[X * count + k] *= 1.5f;
}

__kernel void running_sum(in a, out b, int count) {
  float sum = 0;
  for (int k = 0; k < count; k++) b[X * count + k] = sum += a[X * count + k];
}

__kernel void store_strided(in a, out b, int stride) { b[X * stride] = a[X]; }

// Stores some words of a sector, waits, then loads a word of it.
__kernel void store_then_load(out a, out b, int stride, int stored, int loaded) {
  for (int k = 0; k < stored; k++) a[X * stride + k] = k;
  barrier(CLK_GLOBAL_MEM_FENCE);
  b[X] = a[(X ^ 32) * stride + loaded];
}

// Each group fills a scratch tile, then reads it back in another order.
__kernel void scratch(in a, out tiles, out b, int words) {
  out tile = tiles + get_group_id(0) * words;
  float value = a[X], sum = 0;
  for (int i = get_local_id(0); i < words; i += get_local_size(0)) tile[i] = value + i;
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = get_local_id(0); i < words; i += get_local_size(0)) sum += tile[i ^ 64];
  b[X] = sum;
}

// Early groups write what late ones read.
__kernel void produce_consume(out a, out b, int words, int stride, int shift) {
  if (X < words) a[X * stride] = X;
  else b[X - words] = a[(X + shift) % words * stride];
}

__kernel void gram(in a, out c, int n, int depth) {
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[Y * depth + k] * a[X * depth + k];
  c[Y * n + X] = sum;
}

__kernel void column_dot(in a, in v, out b, int rows) {
  float sum = 0;
  for (int k = 0; k < rows; k++) sum += a[k * get_global_size(0) + X] * v[k];
  b[X] = sum;
}

__kernel void stencil9(in a, out b, int n, int reach) {
  int x = X, y = Y;
  if (x < reach || y < reach || x >= n - reach || y >= n - reach) return;
  float sum = 0;
  for (int j = -1; j <= 1; j++)
    for (int i = -1; i <= 1; i++) sum += a[(y + j * reach) * n + x + i * reach];
  b[y * n + x] = sum;
}

// Passes over an array, a line of it to eight threads; each pass also writes if asked to.
__kernel void sweep(__global float4 *a, out b, int count, int writes) {
  size_t i = X % count * 2;
  float4 value = a[i];
  if (writes) a[i] = value + 1.0f;
  if (value.x + value.y + value.z + value.w < 0) b[0] = 1;
}

__kernel void expand(indices active, indices row, indices column, __global int *level) {
  if (active[X] != 0) return;
  for (int k = row[X], end = row[X + 1]; k < end; k++) {
    int node = column[k];
    if (level[node] < 2) level[node] = 1;
  }
}

__kernel void count_weighted(indices bin, indices weight, __global int *counts) {
  int b = bin[X];
  atomic_add(&counts[b], weight[b]);
}

__kernel void butterfly(out a, int distance) {
  size_t i = X / distance * 2 * distance + X % distance;
  float low = a[i], high = a[i + distance];
  a[i] = fmin(low, high);
  a[i + distance] = fmax(low, high);
}

__kernel void spmv_ell(indices column, in value, in v, out b, int width) {
  float sum = 0;
  for (int k = 0; k < width; k++) {
    size_t i = k * get_global_size(0) + X;
    sum += value[i] * v[column[i]];
  }
  b[X] = sum;
}

__kernel void nearest(in points, in centres, __global int *b, int features, int clusters) {
  float best = MAXFLOAT;
  int choice = 0;
  for (int c = 0; c < clusters; c++) {
    float sum = 0;
    for (int k = 0; k < features; k++) {
      float d = points[X * features + k] - centres[c * features + k];
      sum += d * d;
    }
    if (sum < best) best = sum, choice = c;
  }
  b[X] = choice;
}

// Every group reads the same array, after idling for a time that grows with its number.
__kernel void shared_scan(in a, out b, int words, int stagger) {
  float sum = X;
  for (int k = 0; k < stagger * (int)get_group_id(0); k++) sum = sum * 0.5f + 1;
  for (int i = get_local_id(0) + (sum < 0); i < words; i += get_local_size(0)) sum += a[i];
  b[X] = sum;
}

// A warp reads one sector of a line, and its neighbour in the pair at once or after an answer.
__kernel void sector_pair(indices a, __global int *b, int dependent) {
  int first = a[X * 32];
  b[X] = dependent ? a[X * 32 + 8 + first] : 0;
}

__kernel void sector_pair_at_once(indices a, __global int *b) { b[X] = a[X * 32] + a[X * 32 + 8]; }
