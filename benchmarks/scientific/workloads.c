/* Hand-written twins of workloads.py. As in the other suites, a small fixed dimension is written as a constant.
   Floats are widened where numba widens them. Sums stay in registers, and integers have 32 bits. */
typedef unsigned char byte;
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
typedef ulong word;
#define DEVICE static inline
#define TABLE constant
#define THREADS get_global_size(0)
#define GZ get_global_id(2)
#define SYNC_GLOBAL barrier(CLK_GLOBAL_MEM_FENCE)
#define add_word atom_add
DEVICE void add_float(global float* to, float value) {
  uint seen = as_uint(*to), old;
  do old = seen, seen = atomic_cmpxchg((volatile global uint*)to, old, as_uint(as_float(old) + value));
  while (seen != old);
}
DEVICE void add_double(global double* to, double value) {
  word seen = as_ulong(*to), old;
  do old = seen, seen = atom_cmpxchg((volatile global word*)to, old, as_ulong(as_double(old) + value));
  while (seen != old);
}
#else
typedef unsigned long long word;
#define DEVICE __device__ inline
#define TABLE __device__ const
#define THREADS (gridDim.x * blockDim.x)
#define GZ (blockIdx.z * blockDim.z + threadIdx.z)
#define SYNC_GLOBAL __syncthreads()
#define add_word atomicAdd
#define add_float atomicAdd
#define add_double atomicAdd
#endif
#define PI 3.141592653589793

TABLE int ROW_STEPS[8] = {0, 1, 1, 1, 0, -1, -1, -1};
TABLE int COLUMN_STEPS[8] = {1, 1, 0, -1, -1, -1, 0, 1};

DEVICE double square(double x) { return x * x; }
DEVICE double pressure(double rho, double mx, double my, double e) { return 0.4 * (e - 0.5 * (mx * mx + my * my) / rho); }
DEVICE int mirror(int i, int size) { return i < 0 ? -i - 1 : i >= size ? 2 * size - i - 1 : i; }
DEVICE double sigmoid(float x) { return 1.0 / (1.0 + exp(-x)); }

DEVICE bool is_peak(IN unsigned short* volume, int at, int n) {
  for (int dz = -1; dz < 2; dz++)
    for (int dy = -1; dy < 2; dy++)
      for (int dx = -1; dx < 2; dx++)
        if (volume[at + (dz * n + dy) * n + dx] > volume[at]) return false;
  return true;
}

DEVICE double weno(double a, double b, double c, double d, double e) {
  double s0 = 13.0 / 12 * square(a - 2 * b + c) + 0.25 * square(a - 4 * b + 3 * c);
  double s1 = 13.0 / 12 * square(b - 2 * c + d) + 0.25 * square(b - d);
  double s2 = 13.0 / 12 * square(c - 2 * d + e) + 0.25 * square(3 * c - 4 * d + e);
  double w0 = 0.1 / square(1e-6 + s0), w1 = 0.6 / square(1e-6 + s1), w2 = 0.3 / square(1e-6 + s2);
  return (w0 * (2 * a - 7 * b + 11 * c) + w1 * (-b + 5 * c + 2 * d) + w2 * (2 * c + 5 * d - e)) / (6 * (w0 + w1 + w2));
}

DEVICE double haversine(double lat1, double lon1, double lat2, double lon2) {
  const double degree = PI / 180;
  double dlat = (lat2 - lat1) * degree, dlon = (lon2 - lon1) * degree;
  double a = square(sin(dlat / 2)) + cos(lat1 * degree) * cos(lat2 * degree) * square(sin(dlon / 2));
  return 2 * 6371.0 * asin(sqrt(a));
}

KERNEL hotspot(IN float* temp, IN float* power, OUT float* out, int n) {
  int row = GX, col = GY, at = row * n + col;
  if (row >= n || col >= n) return;
  float t = temp[at];
  double vertical, horizontal;
  if (row == 0) vertical = temp[at + n] - t;
  else if (row == n - 1) vertical = temp[at - n] - t;
  else vertical = temp[at + n] + temp[at - n] - 2.0 * t;
  if (col == 0) horizontal = temp[at + 1] - t;
  else if (col == n - 1) horizontal = temp[at - 1] - t;
  else horizontal = temp[at + 1] + temp[at - 1] - 2.0 * t;
  out[at] = t + 0.34 * (power[at] + vertical / 4.2 + horizontal / 3.7 + (300.0 - t) / 80.0);
}

KERNEL srad(IN float* image, OUT float* out, int n) {
  int j = GX, i = GY;
  if (i >= n || j >= n) return;
  float centre = image[i * n + j];
  float dn = image[max(i - 1, 0) * n + j] - centre, ds = image[min(i + 1, n - 1) * n + j] - centre;
  float dw = image[i * n + max(j - 1, 0)] - centre, de = image[i * n + min(j + 1, n - 1)] - centre;
  float g2 = (dn * dn + ds * ds + dw * dw + de * de) / (centre * centre), lap = (dn + ds + dw + de) / centre;
  double q2 = (0.5 * g2 - lap * lap / 16.0) / square(1 + 0.25 * lap), c = 1 / (1 + (q2 - 0.08) / (0.08 * 1.08));
  out[i * n + j] = c < 0 ? 0 : c > 1 ? 1 : c;
}

KERNEL needleman(IN byte* first, IN byte* second, IN int* blosum, OUT int* out, int n) {
  SHARED int score[33][33];
  int pair = BX, tx = TX;
  if (tx == 0) score[0][0] = 0;
  score[tx + 1][0] = score[0][tx + 1] = -4 * (tx + 1);
  SYNC;
  for (int d = 0; d < 63; d++) {
    int i = tx + 1, j = d - tx + 1;
    if (j >= 1 && j <= 32) {
      int match = score[i - 1][j - 1] + blosum[first[pair * 32 + i - 1] * 20 + second[pair * 32 + j - 1]];
      score[i][j] = max(match, max(score[i - 1][j], score[i][j - 1]) - 4);
    }
    SYNC;
  }
  out[pair * 32 + tx] = score[32][tx + 1];
}

KERNEL pathfinder(IN int* wall, OUT int* out, int n) {
  SHARED int previous[256];
  int tx = TX, col = (int)BX * 236 - 10 + tx;
  bool valid = col >= 0 && col < n;
  previous[tx] = valid ? wall[col] : 1000000;
  SYNC;
  for (int row = 1; row < 11; row++) {
    bool active = valid && tx >= row && tx < 256 - row;
    int best = 0;
    if (active) best = min(previous[tx - 1], min(previous[tx], previous[tx + 1])) + wall[row * n + col];
    SYNC;
    if (active) previous[tx] = best;
    SYNC;
  }
  if (valid && tx >= 10 && tx < 246) out[col] = previous[tx];
}

KERNEL eliminate(IN double* a, IN int* pivot, OUT double* out, int n) {
  int i = GX, j = GY, k = pivot[0];
  if (i > k && i < n && j >= k && j < n) out[i * n + j] = a[i * n + j] - a[i * n + k] / a[k * n + k] * a[k * n + j];
}

KERNEL layer_forward(IN float* units, IN float* weights, OUT float* out, int n) {
  SHARED float node[16], tile[16][16];
  int tx = TX, ty = TY, by = BY, row = by * 16 + ty;
  if (tx == 0) node[ty] = row < n ? units[row] : 0;
  SYNC;
  tile[ty][tx] = row < n ? weights[row * 16 + tx] * node[ty] : 0;
  SYNC;
  for (int step = 1; step < 16; step *= 2) {
    if (ty % (2 * step) == 0) tile[ty][tx] += tile[ty + step][tx];
    SYNC;
  }
  if (ty == 0) out[by * 16 + tx] = tile[0][tx];
}

KERNEL euler_flux(IN double* state, IN int* neighbours, IN double* normals, OUT double* out, int n) {
  int i = GX;
  if (i >= n) return;
  double rho = state[4 * i], mx = state[4 * i + 1], my = state[4 * i + 2], e = state[4 * i + 3];
  double p = pressure(rho, mx, my, e), f0 = 0, f1 = 0, f2 = 0, f3 = 0;
  for (int face = 0; face < 3; face++) {
    int other = neighbours[3 * i + face];
    double nx = normals[6 * i + 2 * face], ny = normals[6 * i + 2 * face + 1], rho2 = 1.4, mx2 = 0.7, my2 = 0, e2 = 2.675;
    if (other == -1) {
      f1 += p * nx, f2 += p * ny;
      continue;
    }
    if (other != -2) rho2 = state[4 * other], mx2 = state[4 * other + 1], my2 = state[4 * other + 2], e2 = state[4 * other + 3];
    double p2 = pressure(rho2, mx2, my2, e2), un = (mx * nx + my * ny) / rho, un2 = (mx2 * nx + my2 * ny) / rho2;
    double speed = fmax(fabs(un) + sqrt(1.4 * p / rho), fabs(un2) + sqrt(1.4 * p2 / rho2));
    f0 += 0.5 * (rho * un + rho2 * un2 - speed * (rho2 - rho));
    f1 += 0.5 * (mx * un + mx2 * un2 + (p + p2) * nx - speed * (mx2 - mx));
    f2 += 0.5 * (my * un + my2 * un2 + (p + p2) * ny - speed * (my2 - my));
    f3 += 0.5 * ((e + p) * un + (e2 + p2) * un2 - speed * (e2 - e));
  }
  out[4 * i] = f0, out[4 * i + 1] = f1, out[4 * i + 2] = f2, out[4 * i + 3] = f3;
}

KERNEL coulomb_grid(IN float* atoms, OUT float* out, int n) {
  int i = GX, j = GY, k = GZ;
  if (i >= n || j >= n || k >= n) return;
  double x = i * 0.5, y = j * 0.5, z = k * 0.5, potential = 0;
  for (int a = 0; a < 45; a++) {
    double r2 = square(x - atoms[4 * a]) + square(y - atoms[4 * a + 1]) + square(z - atoms[4 * a + 2]);
    if (r2 < 144) potential += atoms[4 * a + 3] / sqrt(r2) * square(1 - r2 / 144);
  }
  out[(i * n + j) * n + k] = potential;
}

KERNEL mri_q(IN float* voxels, IN float* samples, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float x = voxels[3 * i], y = voxels[3 * i + 1], z = voxels[3 * i + 2], re = 0, im = 0;
  for (int k = 0; k < 150; k++) {
    double phase = 2 * PI * (samples[4 * k] * x + samples[4 * k + 1] * y + samples[4 * k + 2] * z);
    re += samples[4 * k + 3] * cos(phase), im += samples[4 * k + 3] * sin(phase);
  }
  out[2 * i] = re, out[2 * i + 1] = im;
}

KERNEL pair_histogram(IN double* positions, OUT word* out, int n) {
  SHARED int counts[100];
  int tx = TX, i = GX;
  if (tx < 100) counts[tx] = 0;
  SYNC;
  for (int j = i + 1; j < n; j++) {
    double r2 = 0;
    for (int axis = 0; axis < 3; axis++) {
      double d = positions[3 * i + axis] - positions[3 * j + axis];
      r2 += square(d - 25 * rint(d / 25));
    }
    double r = sqrt(r2);
    if (r < 10) ATOMIC_ADD(&counts[(int)(r / 0.1)], 2);
  }
  SYNC;
  if (tx < 100) add_word(out + tx, (word)counts[tx]);
}

KERNEL syr2k(IN double* a, IN double* b, OUT double* out, int n) {
  int j = GX, i = GY;
  if (i >= n || j > i) return;
  double total = out[i * n + j] * 0.8;
  for (int k = 0; k < 110; k++) total += 1.5 * a[i * 110 + k] * b[j * 110 + k] + 1.5 * b[i * 110 + k] * a[j * 110 + k];
  out[i * n + j] = total;
}

KERNEL covariance(IN float* data, IN float* means, OUT float* out, int n) {
  int i = GX, j = GY;
  if (i >= n || j >= n || j < i) return;
  double total = 0;
  for (int k = 0; k < 350; k++) total += (data[k * n + i] - means[i]) * (data[k * n + j] - means[j]);
  out[i * n + j] = out[j * n + i] = total / 349;
}

KERNEL dedisperse(IN byte* spectra, IN int* delays, IN byte* flagged, OUT float* out, int n) {
  int t = GX, trial = GY;
  if (t >= n || trial >= 50) return;
  double total = 0;
  for (int channel = 0; channel < 96; channel++)
    if (!flagged[channel]) {
      int shifted = t + delays[trial * 96 + channel];
      if (shifted < n) total += spectra[channel * n + shifted];
    }
  out[trial * n + t] = total;
}

KERNEL grid_visibility(IN float* uv, IN float* values, IN float* taper, OUT float* out, int n) {
  const int size = 500;
  int i = GX;
  if (i >= n) return;
  double u = uv[2 * i] + size / 2.0, v = uv[2 * i + 1] + size / 2.0;
  float re = values[2 * i], im = values[2 * i + 1];
  int x0 = floor(u + 0.5), y0 = floor(v + 0.5);
  for (int dy = -2; dy < 3; dy++)
    for (int dx = -2; dx < 3; dx++) {
      int x = x0 + dx, y = y0 + dy;
      if (x < 0 || x >= size || y < 0 || y >= size) continue;
      float weight = taper[(int)(fabs(x - u) * 16)] * taper[(int)(fabs(y - v) * 16)];
      add_float(out + 2 * (y * size + x), weight * re);
      add_float(out + 2 * (y * size + x) + 1, weight * im);
    }
}

KERNEL sigma_clip(IN float* frames, OUT float* out, int n) {
  int x = GX, y = GY, last = -1;
  if (x >= n || y >= n) return;
  double low = -1e30, high = 1e30, mean = 0;
  for (int pass = 0; pass < 5; pass++) {
    double total = 0, squares = 0;
    int count = 0;
    for (int f = 0; f < 21; f++) {
      float value = frames[(f * n + y) * n + x];
      if (low <= value && value <= high) total += value, squares += value * value, count++;
    }
    if (count == last || count == 0) break;
    last = count, mean = total / count;
    double sigma = sqrt(fmax(squares / count - mean * mean, 0.0));
    low = mean - 2.5 * sigma, high = mean + 2.5 * sigma;
  }
  out[y * n + x] = mean;
}

KERNEL find_spots(IN unsigned short* volume, IN byte* mask, OUT byte* out, int n) {
  int x = GX, y = GY, z = GZ, at = (z * n + y) * n + x;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1 || z < 1 || z >= 26) return;
  if (mask[y * n + x] && volume[at] > 3000 && is_peak(volume, at, n)) out[at] = 1;
}

KERNEL blur_mirrored(IN float* volume, IN float* weights, OUT float* out, int n) {
  int z = GX, y = GY, x = GZ, row = (z * n + y) * n;
  if (z >= 30 || y >= n || x >= n) return;
  double total = 0;
  for (int k = -5; k <= 5; k++) total += weights[k + 5] * volume[row + mirror(x + k, n)];
  out[row + x] = total;
}

KERNEL spread_labels(IN int* labels, IN byte* mask, OUT int* out, int n) {
  int i = GX, j = GY;
  if (i >= n || j >= n || !mask[i * n + j]) return;
  int own = labels[i * n + j], lowest = own;
  for (int ni = max(0, i - 1); ni < min(n, i + 2); ni++)
    for (int nj = max(0, j - 1); nj < min(n, j + 2); nj++)
      if (mask[ni * n + nj]) lowest = min(lowest, labels[ni * n + nj]);
  if (lowest < own) out[i * n + j] = lowest;
}

KERNEL layer_norm(IN float* x, IN float* gamma, IN float* beta, OUT float* out, int n) {
  SHARED float sums[128], squares[128];
  const int width = 768;
  int row = BX * width, tid = TX;
  double s = 0, q = 0;
  for (int c = tid; c < width; c += 128) s += x[row + c], q += x[row + c] * x[row + c];
  sums[tid] = s, squares[tid] = q;
  SYNC;
  for (int stride = 64; stride > 0; stride /= 2) {
    if (tid < stride) sums[tid] += sums[tid + stride], squares[tid] += squares[tid + stride];
    SYNC;
  }
  double mean = (double)sums[0] / width, scale = 1 / sqrt((double)squares[0] / width - mean * mean + 1e-5);
  for (int c = tid; c < width; c += 128) out[row + c] = (x[row + c] - mean) * scale * gamma[c] + beta[c];
}

KERNEL causal_scores(IN float* queries, IN float* keys, IN byte* padding, OUT float* out, int n) {
  int j = GX, i = GY, head = GZ, at = (head * n + i) * n + j;
  if (i >= n || j >= n || head >= 6) return;
  if (j > i || padding[j]) out[at] = -1e9f;
  else {
    double score = 0;
    for (int d = 0; d < 64; d++) score += queries[(head * n + i) * 64 + d] * keys[(head * n + j) * 64 + d];
    out[at] = score / 8;
  }
}

KERNEL lstm_cell(IN float* gates, IN float* bias, IN float* cell, OUT float* out, int n) {
  const int hidden = 650;
  int index = GX;
  if (index >= n * hidden) return;
  int h = index % hidden, at = index / hidden * 4 * hidden + h;
  double enter = sigmoid(gates[at] + bias[h]), forget = sigmoid(gates[at + hidden] + bias[hidden + h]);
  float candidate = tanh(gates[at + 2 * hidden] + bias[2 * hidden + h]);
  double leave = sigmoid(gates[at + 3 * hidden] + bias[3 * hidden + h]), c = forget * cell[index] + enter * candidate;
  out[index] = c, out[n * hidden + index] = leave * tanh(c);
}

KERNEL cavity_flow(IN double* u, IN double* v, IN double* p, IN byte* solid, OUT double* out, int n) {
  int i = GX, j = GY, at = i * n + j;
  if (i >= n || j >= n) return;
  double dx = 2.0 / (n - 1), dt = 1e-5, nu = 0.01, next_u = 0, next_v = 0;
  if (i == n - 1) next_u = 1;
  else if (i != 0 && j != 0 && j != n - 1 && !solid[at]) {
    double uc = u[at], vc = v[at], cx = uc * dt / dx, cy = vc * dt / dx, push = dt / (2 * dx), drag = nu * dt / (dx * dx);
    next_u = uc - cx * (uc - u[at - 1]) - cy * (uc - u[at - n]) - push * (p[at + 1] - p[at - 1]) +
             drag * (u[at + 1] + u[at - 1] + u[at + n] + u[at - n] - 4 * uc);
    next_v = vc - cx * (vc - v[at - 1]) - cy * (vc - v[at - n]) - push * (p[at + n] - p[at - n]) +
             drag * (v[at + 1] + v[at - 1] + v[at + n] + v[at - n] - 4 * vc);
  }
  out[at] = next_u, out[n * n + at] = next_v;
}

KERNEL weno_flux(IN double* q, IN double* wind, OUT double* out, int n) {
  int i = GX;
  if (i >= n) return;
  double face;
  if (wind[i] >= 0) face = weno(q[(i - 2 + n) % n], q[(i - 1 + n) % n], q[i], q[(i + 1) % n], q[(i + 2) % n]);
  else face = weno(q[(i + 3) % n], q[(i + 2) % n], q[(i + 1) % n], q[i], q[(i - 1 + n) % n]);
  out[i] = wind[i] * face;
}

KERNEL acoustic_wave(IN float* now, IN float* before, IN float* velocity, IN float* coefficients, OUT float* out, int n) {
  int x = GX, y = GY, z = GZ, at = (z * n + y) * n + x;
  if (x < 4 || y < 4 || z < 4 || x >= n - 4 || y >= n - 4 || z >= n - 4) return;
  double laplacian = 3.0 * coefficients[0] * now[at];
  for (int r = 1; r < 5; r++)
    laplacian += coefficients[r] *
                 (now[at + r] + now[at - r] + now[at + r * n] + now[at - r * n] + now[at + r * n * n] + now[at - r * n * n]);
  double value = 2.0 * now[at] - before[at] + square(velocity[at] * 0.001 / 12.5) * laplacian;
  int edge = min(min(x, y), min(n - 1 - x, n - 1 - y));
  if (edge < 12) value *= exp(-square(0.015 * (12 - edge)));
  out[at] = value;
}

KERNEL bond_forces(IN double* positions, IN int* bonds, IN int* kinds, IN double* parameters, OUT double* out, int n) {
  int b = GX;
  if (b >= n) return;
  int i = bonds[2 * b], j = bonds[2 * b + 1];
  double delta[3], r2 = 0;
  for (int k = 0; k < 3; k++) {
    double d = positions[3 * j + k] - positions[3 * i + k];
    delta[k] = d > 20 ? d - 40 : d < -20 ? d + 40 : d;
    r2 += square(delta[k]);
  }
  double r = sqrt(r2), force = parameters[2 * kinds[b]] * (r - parameters[2 * kinds[b] + 1]) / r;
  for (int k = 0; k < 3; k++) add_double(out + 3 * i + k, force * delta[k]), add_double(out + 3 * j + k, -force * delta[k]);
}

KERNEL heston_paths(IN float* z1, IN float* z2, OUT double* out, int n) {
  const int steps = 252;
  int path = GX;
  if (path >= n) return;
  double dt = 1.0 / steps, rho = -0.7, variance = 0.04, price = 100;
  out[path * (steps + 1)] = price;
  for (int t = 0; t < steps; t++) {
    double v = fmax(variance, 0.0), root = sqrt(v * dt), z = z1[path * steps + t];
    double shock = rho * z + sqrt(1 - rho * rho) * z2[path * steps + t];
    out[path * (steps + 1) + t + 1] = price *= exp((0.03 - 0.5 * v) * dt + root * z);
    variance += 2 * (0.04 - v) * dt + 0.3 * root * shock;
  }
}

KERNEL rolling_zscore(IN double* prices, OUT double* out, int n) {
  for (int i = GX; i < n; i += THREADS) {
    int start = max(0, i - 29), count = i + 1 - start;
    double mean = 0, variance = 0;
    for (int k = 0; k < count; k++) mean += prices[start + k];
    mean /= count;
    for (int k = 0; k < count; k++) variance += square(prices[start + k] - mean);
    if (variance > 0) out[i] = (prices[i] - mean) / sqrt(variance / (count - 1));
  }
}

KERNEL flow_direction(IN float* dem, OUT byte* out, int n) {
  int col = GX, row = GY, code = 0;
  if (row >= n || col >= n) return;
  float here = dem[row * n + col];
  double steepest = 0;
  if (here == -9999) code = 255;
  else
    for (int k = 0; k < 8; k++) {
      int r = row + ROW_STEPS[k], c = col + COLUMN_STEPS[k];
      if (r < 0 || r >= n || c < 0 || c >= n || dem[r * n + c] == -9999) continue;
      double slope = (here - dem[r * n + c]) / (k % 2 ? 30 * 1.4142135623730951 : 30.0);
      if (slope > steepest) steepest = slope, code = 1 << k;
    }
  out[row * n + col] = code;
}

KERNEL station_map(IN double* stations, IN byte* land, OUT double* out, int n) {
  int i = GX, j = GY;
  if (i >= n || j >= n || !land[i * n + j]) return;
  double lat = 35 + 25.0 * i / n, lon = -10 + 40.0 * j / n, total = 0, weights = 0;
  for (int s = 0; s < 37; s++) {
    double w = 1 / square(haversine(lat, lon, stations[3 * s], stations[3 * s + 1]) + 1);
    total += w * stations[3 * s + 2], weights += w;
  }
  out[i * n + j] = total / weights;
}

KERNEL time_warp(IN float* a, IN float* b, OUT float* out, int n) {
  const int rows = 90, cols = 110;
  int pair = BX, i = TX;
  for (int d = 0; d < rows + cols - 1; d++) {
    int j = d - i, at = (pair * rows + i) * cols + j;
    if (i < rows && j >= 0 && j < cols) {
      float gap = a[pair * rows + i] - b[pair * cols + j], cost = gap * gap;
      if (i == 0 && j == 0) out[at] = cost;
      else if (i == 0) out[at] = cost + out[at - 1];
      else if (j == 0) out[at] = cost + out[at - cols];
      else out[at] = cost + min(out[at - cols], min(out[at - 1], out[at - cols - 1]));
    }
    SYNC_GLOBAL;
  }
}
