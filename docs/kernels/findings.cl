// A kernel for each finding, with its repair. transpose.cl has those for uncoalesced access.

// Misaligned with a header of 3 floats; repaired by padding it to 8.
__kernel void skip_header(__global const float *in, __global float *out, int header) {
  int i = get_global_id(0);
  out[i] = in[header + i];
}

// Unused bytes: one field of four is read. Repaired by giving that field its own array.
typedef struct { float mass, x, y, z; } Body;

__kernel void weigh_bodies(__global const Body *bodies, __global float *out) {
  int i = get_global_id(0);
  out[i] = 9.81f * bodies[i].mass;
}

__kernel void weigh_masses(__global const float *masses, __global float *out) {
  int i = get_global_id(0);
  out[i] = 9.81f * masses[i];
}

// Reuse lost to capacity where a tile is larger than L1; repaired by a smaller tile.
__kernel void four_passes(__global const float *in, __global float *out, int n, int tile) {
  float sum = 0;
  for (int start = 0; start < n; start += tile)
    for (int pass = 1; pass <= 4; pass++)
      for (int i = get_local_id(0); i < tile; i += get_local_size(0))
        sum += pass * in[start + i];
  out[get_global_id(0)] = sum;
}

// Set conflicts where the pitch is a power of two; repaired by padding each row with a line.
__kernel void down_rows(__global const float *in, __global float *out, int rows, int pitch) {
  float sum = 0;
  for (int pass = 1; pass <= 4; pass++)
    for (int row = 0; row < rows; row++)
      sum += pass * in[row * pitch + get_global_id(0)];
  out[get_global_id(0)] = sum;
}
