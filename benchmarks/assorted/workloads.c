/* Hand-written twins of workloads.py. As in the other suites, a small fixed dimension is written as a constant. */
typedef unsigned char byte;
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef ulong word;
#define GZ get_global_id(2)
#define POPCOUNT popcount
#else
typedef unsigned long long word;
#define GZ (blockIdx.z * blockDim.z + threadIdx.z)
#define POPCOUNT __popcll
#endif
#define LERP(a, b, t) ((a) + (t) * ((b) - (a)))
#define ROTATE(x, by) ((x) << (by) | (x) >> (32 - (by)))
#define LORENZ(k, X, Y, Z) double k##x = 10 * ((Y) - (X)), k##y = (X) * (28 - (Z)) - (Y), k##z = (X) * (Y) - 8. / 3 * (Z)

KERNEL median_filter(IN byte* image, OUT byte* out, int n) {
  int x = GX, y = GY;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1) return;
  byte window[9];
#pragma unroll
  for (int k = 0; k < 9; k++) window[k] = image[(y + k / 3 - 1) * n + x + k % 3 - 1];
#pragma unroll
  for (int i = 0; i < 5; i++)
#pragma unroll
    for (int j = i + 1; j < 9; j++) {
      byte a = window[i], b = window[j];
      window[i] = b < a ? b : a, window[j] = b < a ? a : b;
    }
  out[y * n + x] = window[4];
}

KERNEL bilateral(IN float* image, OUT float* out, int n) {
  int x = GX, y = GY;
  if (x >= n || y >= n) return;
  float centre = image[y * n + x], total = 0, weights = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++) {
      float value = image[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)], gap = value - centre;
      float weight = exp((dx * dx + dy * dy) * -0.125f - gap * gap * 8);
      total += weight * value, weights += weight;
    }
  out[y * n + x] = total / weights;
}

KERNEL demosaic(IN byte* raw, OUT byte* out, int n) {
  int x = GX, y = GY, at = y * n + x, r, g, b;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1) return;
  int here = raw[at], across = raw[at - 1] + raw[at + 1], down = raw[at - n] + raw[at + n];
  int corners = raw[at - n - 1] + raw[at - n + 1] + raw[at + n - 1] + raw[at + n + 1];
  if (!(y & 1) && !(x & 1)) r = here, g = (across + down) / 4, b = corners / 4;
  else if (!(y & 1)) r = across / 2, g = here, b = down / 2;
  else if (!(x & 1)) r = down / 2, g = here, b = across / 2;
  else r = corners / 4, g = (across + down) / 4, b = here;
  out[3 * at] = r, out[3 * at + 1] = g, out[3 * at + 2] = b;
}

KERNEL block_match(IN byte* frame, IN byte* previous, OUT int* out, int n) {
  int tx = GX, ty = GY, best = 1 << 30, best_x = 0, best_y = 0;
  if (tx >= n || ty >= n) return;
  for (int dy = 0; dy < 9; dy++)
    for (int dx = 0; dx < 9; dx++) {
      int cost = 0;
      for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) {
          int y = ty * 8 + i, x = tx * 8 + j;
          cost += abs(frame[y * 8 * n + x] - previous[(y + dy) * (8 * n + 8) + x + dx]);
        }
      if (cost < best) best = cost, best_x = dx - 4, best_y = dy - 4;
    }
  out[2 * (ty * n + tx)] = best_x, out[2 * (ty * n + tx) + 1] = best_y;
}

KERNEL dct8(IN byte* image, IN float* basis, OUT float* out, int n) {
  SHARED float tile[8][8], rows[8][8];
  int x = GX, y = GY, tx = TX, ty = TY;
  tile[ty][tx] = image[y * n + x] - 128.f;
  SYNC;
  float total = 0;
  for (int k = 0; k < 8; k++) total += tile[ty][k] * basis[8 * tx + k];
  rows[ty][tx] = total;
  SYNC;
  total = 0;
  for (int k = 0; k < 8; k++) total += basis[8 * ty + k] * rows[k][tx];
  out[y * n + x] = total;
}

KERNEL max_pool(IN float* maps, OUT float* out, int n) {
  int i = GX, x = i % 56, y = i / 56 % 56, c = i / (56 * 56);
  if (i >= n) return;
  float best = -1e30f;
  for (int ky = 0; ky < 3; ky++)
    for (int kx = 0; kx < 3; kx++) {
      int row = 2 * y + ky - 1, column = 2 * x + kx - 1;
      if (row >= 0 && row < 112 && column >= 0 && column < 112) best = fmax(best, maps[(c * 112 + row) * 112 + column]);
    }
  out[i] = best;
}

KERNEL conv_layer(IN float* maps, IN float* weights, IN float* bias, OUT float* out, int n) {
  int x = GX, y = GY, f = GZ;
  if (x >= n || y >= n || f >= 64) return;
  float total = bias[f];
  for (int c = 0; c < 32; c++)
    for (int ky = 0; ky < 3; ky++)
      for (int kx = 0; kx < 3; kx++)
        total += maps[(c * (n + 2) + y + ky) * (n + 2) + x + kx] * weights[(f * 32 + c) * 9 + ky * 3 + kx];
  out[(f * n + y) * n + x] = fmax(total, 0.f);
}

KERNEL im2col(IN float* maps, OUT float* out, int n) {
  int i = GX, c = i / (56 * 56), pixel = i % (56 * 56), y = pixel / 56, x = pixel % 56;
  if (i >= n) return;
  for (int ky = 0; ky < 3; ky++)
    for (int kx = 0; kx < 3; kx++) {
      int row = y + ky - 1, column = x + kx - 1;
      out[(c * 9 + ky * 3 + kx) * 56 * 56 + pixel] =
          row >= 0 && row < 56 && column >= 0 && column < 56 ? maps[(c * 56 + row) * 56 + column] : 0;
    }
}

KERNEL softmax(IN float* scores, OUT float* out, int n) {
  SHARED float partial[128];
  int row = BX * n, t = TX;
  float top = -1e30f, total = 0;
  for (int j = t; j < n; j += 128) top = fmax(top, scores[row + j]);
  partial[t] = top;
  SYNC;
  for (int s = 64; s > 0; s /= 2) {
    if (t < s) partial[t] = fmax(partial[t], partial[t + s]);
    SYNC;
  }
  top = partial[0];
  SYNC;
  for (int j = t; j < n; j += 128) total += out[row + j] = exp(scores[row + j] - top);
  partial[t] = total;
  SYNC;
  for (int s = 64; s > 0; s /= 2) {
    if (t < s) partial[t] += partial[t + s];
    SYNC;
  }
  for (int j = t; j < n; j += 128) out[row + j] /= partial[0];
}

KERNEL matvec(IN float* matrix, IN float* vector, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float total = 0;
  for (int j = 0; j < 1500; j++) total += matrix[1500 * i + j] * vector[j];
  out[i] = total;
}

KERNEL heat3d(IN float* u, OUT float* out, int n) {
  int i = GX, j = GY, k = GZ, at = (i * n + j) * n + k;
  if (i < 1 || i >= n - 1 || j < 1 || j >= n - 1 || k < 1 || k >= n - 1) return;
  float around = u[at - n * n] + u[at + n * n] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1];
  out[at] = u[at] + 0.1f * (around - 6 * u[at]);
}

KERNEL red_black(IN double* source, OUT double* out, int n) {
  int x = GX, y = GY, at = y * n + x;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1 || (x + y) & 1) return;
  out[at] = 0.25 * (out[at - n] + out[at + n] + out[at - 1] + out[at + 1] - source[at]);
}

KERNEL thomas(IN float* lower, IN float* diagonal, IN float* upper, IN float* right, OUT float* out, int n) {
  int i = GX, at = 64 * i;
  if (i >= n) return;
  float c[64], d[64];
  c[0] = upper[at] / diagonal[at], d[0] = right[at] / diagonal[at];
  for (int k = 1; k < 64; k++) {
    float pivot = diagonal[at + k] - lower[at + k] * c[k - 1];
    c[k] = upper[at + k] / pivot, d[k] = (right[at + k] - lower[at + k] * d[k - 1]) / pivot;
  }
  float x = out[at + 63] = d[63];
  for (int k = 62; k >= 0; k--) out[at + k] = x = d[k] - c[k] * x;
}

KERNEL fft_stage(IN float* data, OUT float* out, int n) { /* the grid fits the data exactly */
  int i = GX, k = i % n, a = i / n * 2 * n + k, b = a + n;
  float angle = -3.14159265f * k / n, c = cos(angle), s = sin(angle), x = data[2 * a], y = data[2 * a + 1];
  float re = c * data[2 * b] - s * data[2 * b + 1], im = c * data[2 * b + 1] + s * data[2 * b];
  out[2 * a] = x + re, out[2 * a + 1] = y + im;
  out[2 * b] = x - re, out[2 * b + 1] = y - im;
}

KERNEL runge_kutta(IN double* starts, OUT double* out, int n) {
  int i = GX;
  if (i >= n) return;
  double x = starts[3 * i], y = starts[3 * i + 1], z = starts[3 * i + 2], h = 0.005;
  for (int t = 0; t < 200; t++) {
    LORENZ(a, x, y, z);
    LORENZ(b, x + h / 2 * ax, y + h / 2 * ay, z + h / 2 * az);
    LORENZ(c, x + h / 2 * bx, y + h / 2 * by, z + h / 2 * bz);
    LORENZ(d, x + h * cx, y + h * cy, z + h * cz);
    x += h / 6 * (ax + 2 * bx + 2 * cx + dx);
    y += h / 6 * (ay + 2 * by + 2 * cy + dy);
    z += h / 6 * (az + 2 * bz + 2 * cz + dz);
  }
  out[3 * i] = x, out[3 * i + 1] = y, out[3 * i + 2] = z;
}

KERNEL binomial(IN float* spots, IN float* strikes, IN float* volatilities, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float values[65], strike = strikes[i], up = exp(volatilities[i] * 0.125f), down = 1 / up, growth = 1.0005f;
  float p = (growth - down) / (up - down), rise = p / growth, fall = (1 - p) / growth;
  float lowest = spots[i] * exp(volatilities[i] * -8), price = lowest;
  for (int j = 0; j < 65; j++, price *= up * up) values[j] = fmax(strike - price, 0.f);
  for (int level = 63; level >= 0; level--) {
    price = lowest *= up;
    for (int j = 0; j <= level; j++, price *= up * up)
      values[j] = fmax(rise * values[j + 1] + fall * values[j], strike - price);
  }
  out[i] = values[0];
}

KERNEL back_project(IN float* sinogram, IN float* cosines, IN float* sines, OUT float* out, int n) {
  int x = GX, y = GY, bins = n + 44;
  if (x >= n || y >= n) return;
  float px = x - n / 2, py = y - n / 2, total = 0;
  for (int a = 0; a < 90; a++) {
    float t = px * cosines[a] + py * sines[a] + bins / 2;
    int k = (int)floor(t);
    if (k >= 0 && k < bins - 1) {
      float w = t - k;
      total += (1 - w) * sinogram[a * bins + k] + w * sinogram[a * bins + k + 1];
    }
  }
  out[y * n + x] = total;
}

KERNEL ray_spheres(IN float* spheres, IN float* colours, OUT float* out, int n) {
  int x = GX, y = GY, hit = -1;
  if (x >= n || y >= n) return;
  float nearest = 1e30f, shade = 0;
  for (int s = 0; s < 64; s++) {
    float dx = x - spheres[4 * s], dy = y - spheres[4 * s + 1], radius = spheres[4 * s + 3];
    float inside = radius * radius - dx * dx - dy * dy;
    if (inside > 0) {
      float dz = sqrt(inside), depth = spheres[4 * s + 2] - dz;
      if (depth < nearest) nearest = depth, hit = s, shade = dz / radius;
    }
  }
  for (int c = 0; c < 3; c++) out[3 * (y * n + x) + c] = hit >= 0 ? colours[3 * hit + c] * shade : 0.1f;
}

KERNEL bvh_trace(IN float* rays, IN float* boxes, IN int* children, OUT float* out, int n) {
  int i = GX, stack[32], top = 1;
  if (i >= n) return;
  float origin[3], inverse[3], nearest = 100;
  for (int a = 0; a < 3; a++) origin[a] = rays[6 * i + a], inverse[a] = 1 / rays[6 * i + 3 + a];
  stack[0] = 0;
  while (top > 0) {
    int node = stack[--top];
    float enter = 0, leave = nearest;
#pragma unroll
    for (int a = 0; a < 3; a++) {
      float t0 = (boxes[6 * node + a] - origin[a]) * inverse[a], t1 = (boxes[6 * node + 3 + a] - origin[a]) * inverse[a];
      enter = fmax(enter, fmin(t0, t1)), leave = fmin(leave, fmax(t0, t1));
    }
    if (enter > leave) continue;
    if (children[2 * node] < 0) nearest = enter;
    else stack[top] = children[2 * node + 1], stack[top + 1] = children[2 * node], top += 2;
  }
  out[i] = nearest;
}

KERNEL volume_march(IN float* volume, OUT float* out, int n) {
  int px = GX, py = GY;
  if (px >= n || py >= n) return;
  float u = (float)px / n - 0.5f, v = (float)py / n - 0.5f, colour = 0, clear = 1;
  for (int k = 0; k < 62; k++) {
    float z = k + 0.5f, x = 31.5f + u * (30 + 0.5f * z), y = 31.5f + v * (30 + 0.5f * z);
    int ix = (int)x, iy = (int)y, iz = (int)z, at = (iz * 64 + iy) * 64 + ix;
    float fx = x - ix, fy = y - iy, fz = z - iz;
    float a = LERP(volume[at], volume[at + 1], fx), b = LERP(volume[at + 64], volume[at + 65], fx);
    float c = LERP(volume[at + 4096], volume[at + 4097], fx), d = LERP(volume[at + 4160], volume[at + 4161], fx);
    float front = LERP(a, b, fy), back = LERP(c, d, fy), density = LERP(front, back, fz), alpha = density * 0.2f;
    colour += clear * alpha * density, clear *= 1 - alpha;
    if (clear < 0.005f) break;
  }
  out[py * n + px] = colour;
}

KERNEL cell_density(IN float* positions, IN int* starts, OUT float* out, int n) {
  int i = GX, side = n == 4 * 16 * 16 * 16 ? 16 : 32; /* at scales 1 and 2 */
  if (i >= n) return;
  float x = positions[3 * i], y = positions[3 * i + 1], z = positions[3 * i + 2], density = 0;
  int cx = (int)x, cy = (int)y, cz = (int)z;
  for (int c = max(cz - 1, 0); c < min(cz + 2, side); c++)
    for (int b = max(cy - 1, 0); b < min(cy + 2, side); b++)
      for (int a = max(cx - 1, 0); a < min(cx + 2, side); a++) {
        int cell = (c * side + b) * (side + 1) + a;
        for (int j = starts[cell], end = starts[cell + 1]; j < end; j++) {
          float dx = positions[3 * j] - x, dy = positions[3 * j + 1] - y, dz = positions[3 * j + 2] - z;
          float squared = dx * dx + dy * dy + dz * dz, w = 1 - squared;
          if (squared < 1) density += w * w * w;
        }
      }
  out[i] = density;
}

KERNEL deposit(IN float* positions, OUT int* out, int n) {
  int p = GX;
  if (p >= n) return;
  float x = positions[2 * p], y = positions[2 * p + 1];
  int j = (int)x, i = (int)y, u = (int)((x - j) * 16), v = (int)((y - i) * 16), at = 512 * i + j;
  ATOMIC_ADD(out + at, (16 - u) * (16 - v));
  ATOMIC_ADD(out + at + 1, u * (16 - v));
  ATOMIC_ADD(out + at + 512, (16 - u) * v);
  ATOMIC_ADD(out + at + 513, u * v);
}

KERNEL hash_probe(IN int* queries, IN int* keys, IN int* values, OUT int* out, int n) {
  int i = GX, result = -1;
  if (i >= n) return;
  int key = queries[i];
  for (unsigned slot = (key * 2654435761u >> 8) % (1 << 18); keys[slot] != -1; slot = (slot + 1) % (1 << 18))
    if (keys[slot] == key) {
      result = values[slot];
      break;
    }
  out[i] = result;
}

KERNEL sha1_block(IN unsigned* messages, OUT unsigned* out, int n) {
  int i = GX;
  if (i >= n) return;
  unsigned w[80], a = 0x67452301, b = 0xEFCDAB89, c = 0x98BADCFE, d = 0x10325476, e = 0xC3D2E1F0;
#pragma unroll
  for (int t = 0; t < 16; t++) w[t] = messages[16 * i + t];
#pragma unroll
  for (int t = 16; t < 80; t++) w[t] = ROTATE(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
#pragma unroll
  for (int t = 0; t < 80; t++) {
    unsigned f, k;
    if (t < 20) f = (b & c) | (~b & d), k = 0x5A827999;
    else if (t < 40) f = b ^ c ^ d, k = 0x6ED9EBA1;
    else if (t < 60) f = (b & c) | (b & d) | (c & d), k = 0x8F1BBCDC;
    else f = b ^ c ^ d, k = 0xCA62C1D6;
    unsigned next = ROTATE(a, 5) + f + e + k + w[t];
    e = d, d = c, c = ROTATE(b, 30), b = a, a = next;
  }
  out[5 * i] = a + 0x67452301, out[5 * i + 1] = b + 0xEFCDAB89, out[5 * i + 2] = c + 0x98BADCFE;
  out[5 * i + 3] = d + 0x10325476, out[5 * i + 4] = e + 0xC3D2E1F0;
}

KERNEL crc32(IN byte* packets, IN int* lengths, IN unsigned* table, OUT unsigned* out, int n) {
  int i = GX;
  if (i >= n) return;
  unsigned crc = 0xFFFFFFFF;
  for (int k = 0, end = lengths[i]; k < end; k++) crc = table[(crc ^ packets[256 * i + k]) & 0xFF] ^ crc >> 8;
  out[i] = ~crc;
}

KERNEL find_motifs(IN byte* text, IN byte* motifs, OUT int* out, int n) {
  int i = GX, found = -1;
  if (i >= n) return;
  for (int m = 0; m < 8; m++) {
    int k = 0;
    while (k < 6 && text[i + k] == motifs[6 * m + k]) k++;
    if (k == 6) {
      found = m;
      break;
    }
  }
  out[i] = found;
}

KERNEL bfs_step(IN int* starts, IN int* targets, IN int* levels, OUT byte* out, int n) {
  int v = GX;
  if (v >= n || levels[v] != 3) return;
  for (int edge = starts[v], end = starts[v + 1]; edge < end; edge++) {
    int w = targets[edge];
    if (levels[w] == -1) out[w] = 1;
  }
}

KERNEL triangles(IN int* starts, IN int* sources, IN int* targets, OUT int* out, int n) {
  int edge = GX, count = 0;
  if (edge >= n) return;
  int u = sources[edge], v = targets[edge], i = starts[u], j = starts[v], i_end = starts[u + 1], j_end = starts[v + 1];
  while (i < i_end && j < j_end) {
    int a = targets[i], b = targets[j];
    if (a < b) i++;
    else if (a > b) j++;
    else count++, i++, j++;
  }
  out[edge] = count;
}

KERNEL nearest_eight(IN float* queries, IN float* points, OUT int* out, int n) {
  int i = GX, which[8];
  if (i >= n) return;
  float best[8], x = queries[3 * i], y = queries[3 * i + 1], z = queries[3 * i + 2];
  for (int k = 0; k < 8; k++) best[k] = 1e30f, which[k] = -1;
  for (int j = 0; j < 1000; j++) {
    float dx = x - points[3 * j], dy = y - points[3 * j + 1], dz = z - points[3 * j + 2];
    float squared = dx * dx + dy * dy + dz * dz;
    if (squared < best[7]) {
      int k = 7;
      for (; k > 0 && best[k - 1] > squared; k--) best[k] = best[k - 1], which[k] = which[k - 1];
      best[k] = squared, which[k] = j;
    }
  }
  for (int k = 0; k < 8; k++) out[8 * i + k] = which[k];
}

KERNEL tanimoto(IN word* queries, IN word* library, OUT float* out, int n) {
  int j = GX, i = GY, both = 0, either = 0;
  if (i >= n || j >= n) return;
  for (int k = 0; k < 16; k++) {
    word a = queries[16 * i + k], b = library[16 * j + k];
    both += POPCOUNT(a & b), either += POPCOUNT(a | b);
  }
  out[i * n + j] = (float)both / either;
}
