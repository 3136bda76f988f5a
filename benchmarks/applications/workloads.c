/* Hand-written twins of workloads.py, in the manner of those in ../everyday. */
typedef unsigned char byte;
#define BRIGHTNESS(at) ((77 * image[3 * (at)] + 150 * image[3 * (at) + 1] + 29 * image[3 * (at) + 2]) >> 8)

KERNEL edges(IN byte* image, OUT byte* out, int n) {
  int x = GX, y = GY, at = y * n + x;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1) return;
  int a = BRIGHTNESS(at - n - 1), b = BRIGHTNESS(at - n), c = BRIGHTNESS(at - n + 1);
  int d = BRIGHTNESS(at - 1), e = BRIGHTNESS(at + 1);
  int f = BRIGHTNESS(at + n - 1), g = BRIGHTNESS(at + n), h = BRIGHTNESS(at + n + 1);
  out[at] = min((int)(abs(c + 2 * e + h - a - 2 * d - f) + abs(f + 2 * g + h - a - 2 * b - c)), 255);
}

KERNEL advect(IN float* field, IN float* flow, OUT float* out, int n) {
  int x = GX, y = GY;
  if (x >= n || y >= n) return;
  float u = x - flow[2 * (y * n + x)], v = y - flow[2 * (y * n + x) + 1];
  int j = min(max((int)u, 0), n - 2), i = min(max((int)v, 0), n - 2), at = i * n + j;
  float s = u - j, t = v - i;
  float above = field[at] + s * (field[at + 1] - field[at]);
  float below = field[at + n] + s * (field[at + n + 1] - field[at + n]);
  out[y * n + x] = above + t * (below - above);
}

KERNEL forest(IN float* samples, IN int* features, IN float* values, IN int* children, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float total = 0;
  for (int root = 0; root < 32 * 512; root += 512) {
    int node = root;
    while (features[node] >= 0) node = root + children[node] + (samples[16 * i + features[node]] < values[node] ? 0 : 1);
    total += values[node];
  }
  out[i] = total;
}

KERNEL shortest_paths(IN int* starts, IN int* sources, IN float* lengths, IN float* distances, OUT float* out, int n) {
  int vertex = GX;
  if (vertex >= n) return;
  float best = distances[vertex];
  for (int edge = starts[vertex], end = starts[vertex + 1]; edge < end; edge++)
    best = fmin(best, distances[sources[edge]] + lengths[edge]);
  out[vertex] = best;
}

KERNEL boltzmann(IN float* cells, OUT float* out, int n) {
  const int step_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, step_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  int x = GX, y = GY;
  if (x >= n || y >= n) return;
  int columns[3] = {x == n - 1 ? 0 : x + 1, x, x == 0 ? n - 1 : x - 1};
  int rows[3] = {y == n - 1 ? 0 : y + 1, y, y == 0 ? n - 1 : y - 1};
  float f[9], density = 0, ux = 0, uy = 0;
#pragma unroll
  for (int q = 0; q < 9; q++) {
    f[q] = cells[(q * n + rows[1 + step_y[q]]) * n + columns[1 + step_x[q]]];
    density += f[q], ux += step_x[q] * f[q], uy += step_y[q] * f[q];
  }
  ux /= density, uy /= density;
  float rest = 1 - 1.5f * (ux * ux + uy * uy);
#pragma unroll
  for (int q = 0; q < 9; q++) {
    float along = step_x[q] * ux + step_y[q] * uy, weight = q == 0 ? 4.f / 9 : q < 5 ? 1.f / 9 : 1.f / 36;
    out[(q * n + y) * n + x] = f[q] + 1.2f * (weight * density * (rest + along * (3 + 4.5f * along)) - f[q]);
  }
}

KERNEL distances(IN float* a, IN float* b, OUT float* out, int n) {
  int j = GX, i = GY;
  if (i >= n || j >= n) return;
  float total = 0;
  for (int k = 0; k < 64; k++) {
    float difference = a[64 * i + k] - b[64 * j + k];
    total += difference * difference;
  }
  out[i * n + j] = sqrt(total);
}

KERNEL smooth(IN float* signals, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float level = 0;
  for (int k = 0; k < 500; k++) out[500 * i + k] = level += 0.1f * (signals[500 * i + k] - level);
}

KERNEL forces(IN float* positions, IN int* neighbours, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float x = positions[3 * i], y = positions[3 * i + 1], z = positions[3 * i + 2], fx = 0, fy = 0, fz = 0;
  for (int k = 0; k < 32; k++) {
    int j = neighbours[32 * i + k];
    float dx = x - positions[3 * j], dy = y - positions[3 * j + 1], dz = z - positions[3 * j + 2];
    float squared = dx * dx + dy * dy + dz * dz + 0.8f;
    if (squared < 6.25f) {
      float inverse = 1 / squared, sixth = inverse * inverse * inverse, push = inverse * sixth * (48 * sixth - 24);
      fx += push * dx, fy += push * dy, fz += push * dz;
    }
  }
  out[3 * i] = fx, out[3 * i + 1] = fy, out[3 * i + 2] = fz;
}

KERNEL align(IN byte* reads, IN byte* reference, OUT int* out, int n) {
  int i = GX, row[49], best = 0;
  if (i >= n) return;
  for (int q = 0; q < 49; q++) row[q] = 0;
  for (int p = 0; p < 64; p++) {
    int diagonal = 0, left = 0;
    for (int q = 0; q < 48; q++) {
      int above = row[q + 1];
      left = max(max(0, diagonal + (reads[48 * i + q] == reference[p] ? 2 : -1)), max(above, left) - 1);
      row[q + 1] = left, diagonal = above, best = max(best, left);
    }
  }
  out[i] = best;
}

KERNEL photons(OUT int* out, int n) {
  int i = GX, bounces = 0;
  if (i >= n) return;
  unsigned state = i * 2654435761u + 1;
  for (float depth = 0, direction = 1; bounces < 200; bounces++) {
    state = state * 1664525 + 1013904223;
    depth -= direction * log(((state >> 8) + 1) * 0x1p-24f);
    state = state * 1664525 + 1013904223;
    if (depth < 0 || depth > 8 || state >> 24 < 4) break;
    direction = (state >> 8 & 0xFFFF) * 0x1p-15f - 1;
  }
  out[i] = bounces;
}
