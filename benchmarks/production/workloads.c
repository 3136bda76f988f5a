/* Hand-written twins of workloads.py. As in the other suites, a small fixed dimension is written as a constant.
   Floats have the precision of the Python kernels, and indices have 32 bits. */
typedef unsigned char byte;
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef ulong word;
#define DEVICE static inline
#define TABLE constant
#define THREADS get_global_size(0)
DEVICE void add_float(global float* to, float value) {
  uint seen = as_uint(*to), old;
  do old = seen, seen = atomic_cmpxchg((volatile global uint*)to, old, as_uint(as_float(old) + value));
  while (seen != old);
}
DEVICE void add_shared_float(local float* to, float value) {
  uint seen = as_uint(*to), old;
  do old = seen, seen = atomic_cmpxchg((volatile local uint*)to, old, as_uint(as_float(old) + value));
  while (seen != old);
}
#else
typedef unsigned long long word;
#define DEVICE __device__ inline
#define TABLE __device__ const
#define THREADS (gridDim.x * blockDim.x)
#define add_float atomicAdd
#define add_shared_float atomicAdd
#endif
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#define PI 3.14159265f

enum { TILE = 32, DEPTH = 64, CHOSEN = 4, BINS = 256, CAPACITIES = 1000, BASES = 76 };
enum { UP = 160, DOWN = 147, KMER = 21, SKETCH = 8 };

typedef struct { float x, y, z; } triple;
typedef struct { float re, im; } cfloat;

TABLE unsigned SIGMA[4] = {0x61707865, 0x3320646E, 0x79622D32, 0x6B206574};

DEVICE float square(float x) { return x * x; }
DEVICE int clamped(int value, int low, int high) { return min(max(value, low), high); }
DEVICE float pixel_at(IN float* image, int y, int x, int n) { return image[clamped(y, 0, n - 1) * n + clamped(x, 0, n - 1)]; }
DEVICE bool can_pair(int a, int b) { return a + b == 3 || a + b == 5; }
DEVICE unsigned rotate_left(unsigned x, int by) { return x << by | x >> (32 - by); }

DEVICE float bilinear(IN float* plane, int height, int width, float y, float x) {
  if (y < -1 || y > height || x < -1 || x > width) return 0;
  y = fmin(fmax(y, 0.0f), (float)(height - 1)), x = fmin(fmax(x, 0.0f), (float)(width - 1));
  int y0 = y, x0 = x, y1 = min(y0 + 1, height - 1), x1 = min(x0 + 1, width - 1);
  float ly = y - y0, lx = x - x0, hy = 1 - ly, hx = 1 - lx;
  return hy * hx * plane[y0 * width + x0] + hy * lx * plane[y0 * width + x1] + ly * hx * plane[y1 * width + x0] +
         ly * lx * plane[y1 * width + x1];
}

DEVICE triple field_at(IN float* field, float x, float y, float z) {
  int i = x, j = y, k = z;
  float fx = x - i, fy = y - j, fz = z - k;
  triple sum = {0, 0, 0};
  for (int di = 0; di < 2; di++)
    for (int dj = 0; dj < 2; dj++)
      for (int dk = 0; dk < 2; dk++) {
        float w = (di ? fx : 1 - fx) * (dj ? fy : 1 - fy) * (dk ? fz : 1 - fz);
        int at = 3 * (((i + di) * 33 + j + dj) * 33 + k + dk);
        sum.x += w * field[at], sum.y += w * field[at + 1], sum.z += w * field[at + 2];
      }
  return sum;
}

DEVICE void su3_multiply(IN cfloat* a, IN cfloat* b, cfloat* product) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      cfloat total = {0, 0};
      for (int k = 0; k < 3; k++) {
        cfloat p = a[3 * i + k], q = b[3 * k + j];
        total.re += p.re * q.re - p.im * q.im, total.im += p.re * q.im + p.im * q.re;
      }
      product[3 * i + j] = total;
    }
}

DEVICE word scramble(word h) {
  h = (h ^ h >> 33) * 0xFF51AFD7ED558CCDUL;
  h = (h ^ h >> 33) * 0xC4CEB9FE1A85EC53UL;
  return h ^ h >> 33;
}

DEVICE void quarter_round(unsigned* x, int a, int b, int c, int d) {
  x[a] += x[b], x[d] = rotate_left(x[d] ^ x[a], 16);
  x[c] += x[d], x[b] = rotate_left(x[b] ^ x[c], 12);
  x[a] += x[b], x[d] = rotate_left(x[d] ^ x[a], 8);
  x[c] += x[d], x[b] = rotate_left(x[b] ^ x[c], 7);
}

KERNEL nl_means(IN float* image, OUT float* out, int n) {
  const float falloff = 1 / (9 * 0.15f * 0.15f);
  int x = GX, y = GY;
  if (x >= n || y >= n) return;
  float total = 0, weights = 0;
  for (int dy = -3; dy < 4; dy++)
    for (int dx = -3; dx < 4; dx++) {
      float distance = 0;
      for (int py = -1; py < 2; py++)
        for (int px = -1; px < 2; px++)
          distance += square(pixel_at(image, y + py, x + px, n) - pixel_at(image, y + dy + py, x + dx + px, n));
      float w = exp(-distance * falloff);
      total += w * pixel_at(image, y + dy, x + dx, n), weights += w;
    }
  out[y * n + x] = total / weights;
}

KERNEL canny_thin(IN float* gx, IN float* gy, IN float* magnitude, OUT byte* out, int n) {
  int x = GX, y = GY, at = y * n + x;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  float m = magnitude[at], ahead, behind;
  if (m < 40) {
    out[at] = 0;
    return;
  }
  float angle = atan2(gy[at], gx[at]) * (180 / PI);
  if (angle < 0) angle += 180;
  if (angle < 22.5f || angle >= 157.5f) ahead = magnitude[at + 1], behind = magnitude[at - 1];
  else if (angle < 67.5f) ahead = magnitude[at + n + 1], behind = magnitude[at - n - 1];
  else if (angle < 112.5f) ahead = magnitude[at + n], behind = magnitude[at - n];
  else ahead = magnitude[at + n - 1], behind = magnitude[at - n + 1];
  out[at] = m >= ahead && m > behind ? (m >= 100 ? 2 : 1) : 0;
}

KERNEL clahe_apply(IN byte* image, IN byte* tables, OUT byte* out, int n) {
  const int tiles = 8;
  int x = GX, y = GY;
  if (x >= n || y >= n) return;
  float per_pixel = (float)tiles / n, u = (x + 0.5f) * per_pixel - 0.5f, v = (y + 0.5f) * per_pixel - 0.5f;
  int col = floor(u), row = floor(v), level = image[y * n + x];
  float fx = u - col, fy = v - row;
  int x0 = max(col, 0), x1 = min(col + 1, tiles - 1), y0 = max(row, 0), y1 = min(row + 1, tiles - 1);
  float top = tables[(y0 * tiles + x0) * 256 + level] * (1 - fx) + tables[(y0 * tiles + x1) * 256 + level] * fx;
  float bottom = tables[(y1 * tiles + x0) * 256 + level] * (1 - fx) + tables[(y1 * tiles + x1) * 256 + level] * fx;
  out[y * n + x] = (int)(top * (1 - fy) + bottom * fy + 0.5f);
}

KERNEL nv12_to_rgb(IN byte* luma, IN byte* chroma, OUT byte* out, int n) {
  int x = GX, y = GY, at = y * n + x;
  if (x >= n || y >= n * 9 / 16) return;
  int pair = y / 2 * n + x / 2 * 2, c = 298 * (luma[at] - 16), d = chroma[pair] - 128, e = chroma[pair + 1] - 128;
  out[3 * at] = clamped((c + 409 * e + 128) >> 8, 0, 255);
  out[3 * at + 1] = clamped((c - 100 * d - 208 * e + 128) >> 8, 0, 255);
  out[3 * at + 2] = clamped((c + 516 * d + 128) >> 8, 0, 255);
}

KERNEL roi_align(IN float* features, IN float* boxes, OUT float* out, int n) {
  const int channels = 32, side = 50, pooled = 7;
  const float scale = 1.0f / 16;
  int index = GX;
  if (index >= n * channels * pooled * pooled) return;
  int px = index % pooled, py = index / pooled % pooled, c = index / (pooled * pooled) % channels;
  IN float* box = boxes + 4 * (index / (pooled * pooled * channels));
  float left = box[0] * scale - 0.5f, top = box[1] * scale - 0.5f, total = 0;
  float bin_w = (box[2] - box[0]) * scale / pooled, bin_h = (box[3] - box[1]) * scale / pooled;
  int across = ceil(bin_w), down = ceil(bin_h);
  for (int iy = 0; iy < down; iy++) {
    float y = top + (py + (iy + 0.5f) / down) * bin_h;
    for (int ix = 0; ix < across; ix++)
      total += bilinear(features + c * side * side, side, side, y, left + (px + (ix + 0.5f) / across) * bin_w);
  }
  out[index] = total / max(across * down, 1);
}

KERNEL int4_gemv(IN unsigned* packed, IN float* scales, IN byte* zeros, IN float* x, OUT float* out, int n) {
  SHARED float partial[64];
  int row = BX, tid = TX;
  float total = 0;
  for (int w = tid; w < 512; w += 64) {
    unsigned bits = packed[row * 512 + w];
    float scale = scales[row * 32 + w / 16], zero = zeros[row * 32 + w / 16];
    for (int k = 0; k < 8; k++) total += ((float)(bits >> 4 * k & 15) - zero) * scale * x[8 * w + k];
  }
  partial[tid] = total;
  SYNC;
  for (int stride = 32; stride > 0; stride /= 2) {
    if (tid < stride) partial[tid] += partial[tid + stride];
    SYNC;
  }
  if (tid == 0) out[row] = partial[0];
}

KERNEL rotary_embed(IN float* x, IN int* positions, IN float* frequencies, OUT float* out, int n) {
  const int heads = 16, pairs = 64;
  int token = BX;
  float position = positions[token];
  for (int i = TX; i < heads * pairs; i += 256) {
    int d = i % pairs, at = (token * heads + i / pairs) * 2 * pairs + d;
    float angle = position * frequencies[d], c = cos(angle), s = sin(angle), first = x[at], second = x[at + pairs];
    out[at] = first * c - second * s, out[at + pairs] = second * c + first * s;
  }
}

KERNEL adamw_step(IN float* gradients, IN float* settings, OUT float* out, int n) {
  OUT float *weights = out, *means = out + n, *variances = out + 2 * n;
  float rate = settings[0], beta1 = settings[1], beta2 = settings[2], epsilon = settings[3], decay = settings[4];
  float correction1 = 1 - pow(beta1, settings[5]), correction2 = 1 - pow(beta2, settings[5]);
  for (int i = GX; i < n; i += THREADS) {
    float g = gradients[i], m = beta1 * means[i] + (1 - beta1) * g, v = beta2 * variances[i] + (1 - beta2) * g * g;
    means[i] = m, variances[i] = v;
    weights[i] -= rate * (m / correction1 / (sqrt(v / correction2) + epsilon) + decay * weights[i]);
  }
}

KERNEL embedding_grad(IN int* tokens, IN float* gradients, OUT float* out, int n) {
  const int width = 256;
  int d = GX, i = GY;
  if (i >= n || d >= width) return;
  int token = tokens[i];
  if (token != 0) add_float(out + token * width + d, gradients[i * width + d]);
}

KERNEL flash_attention(IN float* q, IN float* k, IN float* v, OUT float* out, int n) {
  SHARED float keys[TILE][DEPTH], values[TILE][DEPTH];
  float query[DEPTH], mixed[DEPTH], scores[TILE], highest = -INFINITY, total = 0;
  int tx = TX, head = BY, row = GX, last = BX, at = (head * n + row) * DEPTH;
  for (int d = 0; d < DEPTH; d++) query[d] = q[at + d] * 0.125f, mixed[d] = 0;
  for (int tile = 0; tile <= last; tile++) {
    int start = tile * TILE;
    for (int j = 0; j < TILE; j++)
      for (int d = tx; d < DEPTH; d += TILE) {
        int from = (head * n + start + j) * DEPTH + d;
        keys[j][d] = k[from], values[j][d] = v[from];
      }
    SYNC;
    float peak = highest;
    for (int j = 0; j < TILE; j++) {
      float score = 0;
      for (int d = 0; d < DEPTH; d++) score += query[d] * keys[j][d];
      scores[j] = start + j <= row ? score : -INFINITY;
      peak = fmax(peak, scores[j]);
    }
    float shrink = exp(highest - peak);
    highest = peak, total *= shrink;
    for (int d = 0; d < DEPTH; d++) mixed[d] *= shrink;
    for (int j = 0; j < TILE; j++) {
      float p = exp(scores[j] - highest);
      total += p;
      for (int d = 0; d < DEPTH; d++) mixed[d] += p * values[j][d];
    }
    SYNC;
  }
  for (int d = 0; d < DEPTH; d++) out[at + d] = mixed[d] / total;
}

KERNEL expert_router(IN float* logits, OUT float* out, int n) {
  int token = GX, experts[CHOSEN];
  if (token >= n) return;
  float best[CHOSEN], total = 0;
  for (int slot = 0; slot < CHOSEN; slot++) best[slot] = -INFINITY, experts[slot] = -1;
  for (int e = 0; e < 64; e++) {
    float logit = logits[token * 64 + e];
    if (logit > best[CHOSEN - 1]) {
      int slot = CHOSEN - 1;
      for (; slot > 0 && logit > best[slot - 1]; slot--) best[slot] = best[slot - 1], experts[slot] = experts[slot - 1];
      best[slot] = logit, experts[slot] = e;
    }
  }
  for (int e = 0; e < 64; e++) total += exp(logits[token * 64 + e] - best[0]);
  for (int slot = 0; slot < CHOSEN; slot++) {
    int at = 2 * (token * CHOSEN + slot);
    out[at] = experts[slot], out[at + 1] = exp(best[slot] - best[0]) / total;
  }
}

KERNEL boris_push(IN float* positions, IN float* momenta, IN float* electric, IN float* magnetic, OUT float* out, int n) {
  const float dt = 0.5f, kick = -0.25f;
  int p = GX;
  if (p >= n) return;
  float x = positions[p], y = positions[n + p], z = positions[2 * n + p];
  triple e = field_at(electric, x, y, z), b = field_at(magnetic, x, y, z);
  float ux = momenta[p] + kick * e.x, uy = momenta[n + p] + kick * e.y, uz = momenta[2 * n + p] + kick * e.z;
  float turn = kick / sqrt(1 + ux * ux + uy * uy + uz * uz), tx = turn * b.x, ty = turn * b.y, tz = turn * b.z;
  float s = 2 / (1 + tx * tx + ty * ty + tz * tz);
  float wx = ux + uy * tz - uz * ty, wy = uy + uz * tx - ux * tz, wz = uz + ux * ty - uy * tx;
  ux += s * (wy * tz - wz * ty) + kick * e.x;
  uy += s * (wz * tx - wx * tz) + kick * e.y;
  uz += s * (wx * ty - wy * tx) + kick * e.z;
  float drift = dt / sqrt(1 + ux * ux + uy * uy + uz * uz);
  out[p] = x + drift * ux, out[n + p] = y + drift * uy, out[2 * n + p] = z + drift * uz;
  out[3 * n + p] = ux, out[4 * n + p] = uy, out[5 * n + p] = uz;
}

KERNEL tsne_repulsion(IN float* points, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float x = points[2 * i], y = points[2 * i + 1], fx = 0, fy = 0, total = 0;
  for (int j = 0; j < n; j++)
    if (j != i) {
      float dx = x - points[2 * j], dy = y - points[2 * j + 1], q = 1 / (1 + dx * dx + dy * dy);
      total += q, fx += q * q * dx, fy += q * q * dy;
    }
  out[3 * i] = fx, out[3 * i + 1] = fy, out[3 * i + 2] = total;
}

KERNEL split_histogram(IN byte* bins, IN int* rows, IN float* gradients, IN float* hessians, OUT float* out, int n) {
  SHARED float sums[BINS][2];
  int tx = TX, feature = BY;
  for (int b = tx; b < BINS; b += 256) sums[b][0] = sums[b][1] = 0;
  SYNC;
  for (int i = GX; i < n; i += THREADS) {
    int row = rows[i], b = bins[row * 28 + feature];
    add_shared_float(&sums[b][0], gradients[row]);
    add_shared_float(&sums[b][1], hessians[row]);
  }
  SYNC;
  for (int b = tx; b < BINS; b += 256) {
    add_float(out + 2 * (feature * BINS + b), sums[b][0]);
    add_float(out + 2 * (feature * BINS + b) + 1, sums[b][1]);
  }
}

KERNEL colour_round(IN int* starts, IN int* neighbours, IN int* priorities, IN int* colours, OUT int* out, int n) {
  int v = GX, colour = 0;
  if (v >= n) return;
  out[v] = colours[v];
  if (colours[v] >= 0) return;
  word taken = 0;
  for (int edge = starts[v]; edge < starts[v + 1]; edge++) {
    int other = neighbours[edge];
    if (colours[other] >= 0) taken |= (word)1 << colours[other];
    else if (priorities[other] > priorities[v]) return;
  }
  while (taken >> colour & 1) colour++;
  out[v] = colour;
}

KERNEL su3_plaquette(IN cfloat* links, IN int* forward, OUT float* out, int n) {
  int site = GX;
  if (site >= n) return;
  cfloat lower[9], upper[9];
  float trace = 0;
  for (int mu = 0; mu < 3; mu++)
    for (int nu = mu + 1; nu < 4; nu++) {
      su3_multiply(links + 9 * (4 * site + mu), links + 9 * (4 * forward[4 * site + mu] + nu), lower);
      su3_multiply(links + 9 * (4 * site + nu), links + 9 * (4 * forward[4 * site + nu] + mu), upper);
      for (int i = 0; i < 9; i++) trace += lower[i].re * upper[i].re + lower[i].im * upper[i].im;
    }
  out[site] = trace / 18;
}

KERNEL knapsack(IN int* weights, IN int* values, OUT int* out, int n) {
  SHARED int best[2][CAPACITIES];
  int order = BX, tx = TX, now = 0;
  for (int c = tx; c < CAPACITIES; c += 256) best[0][c] = 0;
  SYNC;
  for (int item = 0; item < 50; item++) {
    int weight = weights[order * 50 + item], value = values[order * 50 + item];
    for (int c = tx; c < CAPACITIES; c += 256) {
      int keep = best[now][c];
      if (c >= weight) keep = max(keep, best[now][c - weight] + value);
      best[1 - now][c] = keep;
    }
    now = 1 - now;
    SYNC;
  }
  for (int c = tx; c < CAPACITIES; c += 256) out[order * CAPACITIES + c] = best[now][c];
}

KERNEL rna_fold(IN byte* sequences, OUT int* out, int n) {
  SHARED short pairs[BASES][BASES];
  int sequence = BX, i = TX;
  IN byte* bases = sequences + sequence * BASES;
  if (i < BASES)
    for (int j = 0; j < BASES; j++) pairs[j][i] = 0;
  SYNC;
  for (int span = 4; span < BASES; span++) {
    int j = i + span;
    if (j < BASES) {
      int best = pairs[i + 1][j - 1] + can_pair(bases[i], bases[j]);
      for (int k = i; k < j; k++) best = max(best, pairs[i][k] + pairs[k + 1][j]);
      pairs[i][j] = best;
    }
    SYNC;
  }
  if (i == 0) out[sequence] = pairs[0][BASES - 1];
}

KERNEL bond_yield(IN double* prices, IN double* coupons, IN double* maturities, OUT double* out, int n) {
  int i = GX;
  if (i >= n) return;
  int payments = ceil(2 * maturities[i]);
  double first = 2 * maturities[i] - (payments - 1), rate = coupons[i] / prices[i];
  for (int pass = 0; pass < 50; pass++) {
    double factor = 1 / (1 + rate / 2), discount = pow(factor, first), value = 0, slope = 0;
    for (int k = 0; k < payments; k++) {
      double cash = coupons[i] / 2;
      if (k == payments - 1) cash += 100;
      value += cash * discount;
      slope -= (first + k) / 2 * cash * discount * factor;
      discount *= factor;
    }
    double change = (value - prices[i]) / slope;
    rate -= change;
    if (fabs(change) < 1e-10) break;
  }
  out[i] = 100 * rate;
}

KERNEL lomb_scargle(IN float* times, IN float* flux, IN float* frequencies, OUT float* out, int n) {
  int f = GX;
  if (f >= n) return;
  float omega = 2 * PI * frequencies[f], yc = 0, ys = 0, cc = 0, ss = 0, cs = 0;
  for (int j = 0; j < 400; j++) {
    float c = cos(omega * times[j]), s = sin(omega * times[j]);
    yc += flux[j] * c, ys += flux[j] * s, cc += c * c, ss += s * s, cs += c * s;
  }
  float shift = 0.5f * atan2(2 * cs, cc - ss), c = cos(shift), s = sin(shift), mixed = 2 * c * s * cs;
  float even = square(c * yc + s * ys) / (c * c * cc + mixed + s * s * ss);
  float odd = square(c * ys - s * yc) / (c * c * ss - mixed + s * s * cc);
  out[f] = 0.5f * (even + odd);
}

KERNEL resample_audio(IN short* samples, IN float* filters, OUT float* out, int n) {
  const int taps = 32;
  int i = GX;
  if (i >= n) return;
  int frames = n * DOWN / UP, centre = i * DOWN / UP, phase = i * DOWN % UP;
  float left = 0, right = 0;
  for (int t = 0; t < taps; t++) {
    int j = centre + t - taps / 2 + 1;
    if (j >= 0 && j < frames) {
      left += filters[phase * taps + t] * samples[2 * j];
      right += filters[phase * taps + t] * samples[2 * j + 1];
    }
  }
  out[2 * i] = left / 32768, out[2 * i + 1] = right / 32768;
}

KERNEL winding_number(IN float* points, IN float* polygon, OUT int* out, int n) {
  const int corners = 300;
  int i = GX, winding = 0;
  if (i >= n) return;
  float x = points[2 * i], y = points[2 * i + 1];
  for (int e = 0; e < corners; e++) {
    int following = (e + 1) % corners;
    float x0 = polygon[2 * e], y0 = polygon[2 * e + 1], x1 = polygon[2 * following], y1 = polygon[2 * following + 1];
    float side = (x1 - x0) * (y - y0) - (x - x0) * (y1 - y0);
    if (y0 <= y) {
      if (y1 > y && side > 0) winding++;
    } else if (y1 <= y && side < 0) winding--;
  }
  out[i] = winding;
}

KERNEL kmer_sketch(IN byte* reads, IN int* lengths, OUT word* out, int n) {
  const word mask = ((word)1 << 2 * KMER) - 1;
  int r = GX, run = 0;
  if (r >= n) return;
  word sketch[SKETCH], forward = 0, reverse = 0;
  for (int b = 0; b < SKETCH; b++) sketch[b] = ~(word)0;
  for (int j = 0; j < lengths[r]; j++) {
    int base = reads[r * 150 + j];
    if (base > 3) {
      run = 0;
      continue;
    }
    forward = (forward << 2 | base) & mask;
    reverse = reverse >> 2 | (word)(3 - base) << (2 * KMER - 2);
    if (++run >= KMER) {
      word h = scramble(min(forward, reverse));
      int bucket = h % SKETCH;
      if (h < sketch[bucket]) sketch[bucket] = h;
    }
  }
  for (int b = 0; b < SKETCH; b++) out[r * SKETCH + b] = sketch[b];
}

KERNEL chacha20(IN unsigned* key, IN unsigned* nonce, IN unsigned* message, OUT unsigned* out, int n) {
  int block = GX;
  if (block >= n) return;
  unsigned state[16], x[16];
  for (int i = 0; i < 4; i++) state[i] = SIGMA[i];
  for (int i = 0; i < 8; i++) state[4 + i] = key[i];
  state[12] = block + 1;
  for (int i = 0; i < 3; i++) state[13 + i] = nonce[i];
  for (int i = 0; i < 16; i++) x[i] = state[i];
  for (int pass = 0; pass < 10; pass++) {
    quarter_round(x, 0, 4, 8, 12), quarter_round(x, 1, 5, 9, 13);
    quarter_round(x, 2, 6, 10, 14), quarter_round(x, 3, 7, 11, 15);
    quarter_round(x, 0, 5, 10, 15), quarter_round(x, 1, 6, 11, 12);
    quarter_round(x, 2, 7, 8, 13), quarter_round(x, 3, 4, 9, 14);
  }
  for (int i = 0; i < 16; i++) out[block * 16 + i] = message[block * 16 + i] ^ (x[i] + state[i]);
}
