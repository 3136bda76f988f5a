/* Hand-written twins of workloads.py. contenders.py defines the capitalised words for OpenCL C or CUDA C++.
   They do the same arithmetic, with 32-bit indices and with the sizes that their author would know written in. */
#ifdef __CUDACC__
#define GRID_SIZE (gridDim.x * blockDim.x)
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GRID_SIZE get_global_size(0)
#endif

KERNEL convolve(IN float *image, IN float *weights, OUT float *out, int n) {
  int x = GX, y = GY;
  if (x >= n || y >= n) return;
  float total = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++)
      if (y + dy >= 0 && y + dy < n && x + dx >= 0 && x + dx < n)
        total += weights[(dy + 2) * 5 + dx + 2] * image[(y + dy) * n + x + dx];
  out[y * n + x] = total;
}

KERNEL life(IN unsigned char *cells, OUT unsigned char *out, int n) {
  int x = GX, y = GY;
  int left = (x + n - 1) % n, right = (x + 1) % n, up = (y + n - 1) % n * n, row = y * n, down = (y + 1) % n * n;
  int alive = cells[up + left] + cells[up + x] + cells[up + right] + cells[row + left] + cells[row + right] +
              cells[down + left] + cells[down + x] + cells[down + right];
  out[row + x] = alive == 3 || (alive == 2 && cells[row + x] == 1);
}

KERNEL normalise(IN float *vectors, OUT float *out, int n) {
  int i = GX;
  if (i >= n) return;
  float x = vectors[3 * i], y = vectors[3 * i + 1], z = vectors[3 * i + 2], length = sqrt(x * x + y * y + z * z);
  out[3 * i] = x / length;
  out[3 * i + 1] = y / length;
  out[3 * i + 2] = z / length;
}

KERNEL nearest_centre(IN float *points, IN float *centres, OUT int *out, int n) {
  int i = GX, best = 0;
  if (i >= n) return;
  float least = 1e30f;
  for (int c = 0; c < 16; c++) {
    float distance = 0;
    for (int k = 0; k < 8; k++) {
      float d = points[8 * i + k] - centres[8 * c + k];
      distance += d * d;
    }
    if (distance < least) best = c, least = distance;
  }
  out[i] = best;
}

KERNEL grid_stride(IN float *x, IN float *y, OUT float *out, int n) {
  for (int i = GX; i < n; i += GRID_SIZE) out[i] = fmax(x[i] - y[i], 0.0f);
}

KERNEL collatz(OUT int *out, int n) {
  int i = GX, steps = 0;
  if (i >= n) return;
  for (long value = i + 1; value != 1; steps++) value = value & 1 ? 3 * value + 1 : value >> 1;
  out[i] = steps;
}

KERNEL sparse_product(IN int *starts, IN int *columns, IN float *values, IN float *x, OUT float *out, int n) {
  int row = GX;
  if (row >= n) return;
  float total = 0;
  for (int k = starts[row], end = starts[row + 1]; k < end; k++) total += values[k] * x[columns[k]];
  out[row] = total;
}

KERNEL binary_search(IN float *table, IN float *keys, OUT int *out, int n) {
  int i = GX, low = 0, high = 50000;
  if (i >= n) return;
  float key = keys[i];
  while (low < high) {
    int middle = (low + high) >> 1;
    if (table[middle] < key) low = middle + 1;
    else high = middle;
  }
  out[i] = low;
}

KERNEL scan(IN int *a, OUT int *out, int n) {
  SHARED int s[256];
  int t = TX, i = GX;
  s[t] = a[i];
  for (int offset = 1; offset < 256; offset *= 2) {
    SYNC;
    int left = t >= offset ? s[t - offset] : 0;
    SYNC;
    s[t] += left;
  }
  out[i] = s[t];
}

KERNEL bitonic_sort(IN float *a, OUT float *out, int n) {
  SHARED float s[256];
  int t = TX, i = GX;
  s[t] = a[i];
  SYNC;
  for (int size = 2; size <= 256; size *= 2) {
    for (int step = size / 2; step > 0; step >>= 1) {
      int other = t ^ step;
      if (other > t) {
        float mine = s[t], theirs = s[other];
        if ((mine > theirs) == ((t & size) == 0)) s[t] = theirs, s[other] = mine;
      }
      SYNC;
    }
  }
  out[i] = s[t];
}

KERNEL warp_sums(IN float *a, OUT float *out, int n) {
  int t = TX, row = GX / 32, lane = t % 32;
  float total = 0;
  for (int k = lane; k < 128; k += 32) total += a[row * 128 + k];
#ifdef __CUDACC__
  for (int offset = 16; offset > 0; offset >>= 1) total += __shfl_down_sync(0xFFFFFFFF, total, offset);
#else
  /* OpenCL promises no sub-group of 32, so the portable way is through local memory. */
  SHARED float s[256];
  s[t] = total;
  SYNC;
  if (lane == 0)
    for (int k = 1; k < 32; k++) total += s[t + k];
#endif
  if (lane == 0) out[row] = total;
}

KERNEL gelu(IN float *x, OUT float *out, int n) {
  int i = GX;
  if (i >= n) return;
  float v = x[i];
  out[i] = 0.5 * v * (1 + tanh(0.7978845608 * (v + 0.044715 * (v * v * v))));
}

KERNEL gravity(IN float *bodies, OUT float *out, int n) {
  int i = GX;
  if (i >= n) return;
  float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
  double ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; j++) {
    float dx = bodies[4 * j] - x, dy = bodies[4 * j + 1] - y, dz = bodies[4 * j + 2] - z;
    float squared = dx * dx + dy * dy + dz * dz + 0.01f, pull = bodies[4 * j + 3] / (squared * sqrt(squared));
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  out[3 * i] = ax;
  out[3 * i + 1] = ay;
  out[3 * i + 2] = az;
}
