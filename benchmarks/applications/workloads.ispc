// Twins of workloads.py in ISPC, each vectorised along the axis that suits it. Each does the rows, or the items, from
// `first` up to `last`.
#define IN const uniform
#define OUT uniform
#define PART uniform int n, uniform int first, uniform int last
#define BRIGHTNESS(at) ((77 * (int)image[3 * (at)] + 150 * (int)image[3 * (at) + 1] + 29 * (int)image[3 * (at) + 2]) >> 8)

export void edges(IN uint8 image[], OUT uint8 out[], PART) {
  for (uniform int y = max(first, 1); y < min(last, n - 1); y++) {
    foreach (x = 1 ... n - 1) {
      int at = y * n + x;
      int a = BRIGHTNESS(at - n - 1), b = BRIGHTNESS(at - n), c = BRIGHTNESS(at - n + 1);
      int d = BRIGHTNESS(at - 1), e = BRIGHTNESS(at + 1);
      int f = BRIGHTNESS(at + n - 1), g = BRIGHTNESS(at + n), h = BRIGHTNESS(at + n + 1);
      out[at] = min(abs(c + 2 * e + h - a - 2 * d - f) + abs(f + 2 * g + h - a - 2 * b - c), 255);
    }
  }
}

export void advect(IN float field[], IN float flow[], OUT float out[], PART) {
  for (uniform int y = first; y < last; y++) {
    foreach (x = 0 ... n) {
      float u = x - flow[2 * (y * n + x)], v = y - flow[2 * (y * n + x) + 1];
      int j = clamp((int)u, 0, n - 2), i = clamp((int)v, 0, n - 2);
      int at = i * n + j;
      float s = u - j, t = v - i;
      float above = field[at] + s * (field[at + 1] - field[at]);
      float below = field[at + n] + s * (field[at + n + 1] - field[at + n]);
      out[y * n + x] = above + t * (below - above);
    }
  }
}

export void forest(IN float samples[], IN int features[], IN float values[], IN int children[], OUT float out[], PART) {
  foreach (i = first ... last) {
    float total = 0;
    for (uniform int root = 0; root < 32 * 512; root += 512) {
      int node = root;
      for (int feature = features[root]; feature >= 0; feature = features[node])
        node = root + children[node] + (samples[16 * i + feature] < values[node] ? 0 : 1);
      total += values[node];
    }
    out[i] = total;
  }
}

export void shortest_paths(IN int starts[], IN int sources[], IN float lengths[], IN float distances[], OUT float out[],
                           PART) {
  for (uniform int vertex = first; vertex < last; vertex++) {
    float best = distances[vertex];
    foreach (edge = starts[vertex] ... starts[vertex + 1]) best = min(best, distances[sources[edge]] + lengths[edge]);
    out[vertex] = reduce_min(best);
  }
}

static const uniform int step_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, step_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};

static inline void collide(IN float cells[], OUT float out[], uniform int n, uniform int y, int x, int left, int right) {
  float f[9], density = 0, ux = 0, uy = 0;
#pragma unroll
  for (uniform int q = 0; q < 9; q++) {
    uniform int row = (q * n + (y - step_y[q] + n) % n) * n;
    f[q] = step_x[q] == 0 ? cells[row + x] : step_x[q] > 0 ? cells[row + left] : cells[row + right];
    density += f[q], ux += step_x[q] * f[q], uy += step_y[q] * f[q];
  }
  ux /= density, uy /= density;
  float rest = 1 - 1.5f * (ux * ux + uy * uy);
#pragma unroll
  for (uniform int q = 0; q < 9; q++) {
    float along = step_x[q] * ux + step_y[q] * uy;
    uniform float weight = q == 0 ? 4.f / 9 : q < 5 ? 1.f / 9 : 1.f / 36;
    out[(q * n + y) * n + x] = f[q] + 1.2f * (weight * density * (rest + along * (3 + 4.5f * along)) - f[q]);
  }
}

export void boltzmann(IN float cells[], OUT float out[], PART) {
  for (uniform int y = first; y < last; y++) {
    foreach (x = 1 ... n - 1) collide(cells, out, n, y, x, x - 1, x + 1);
    foreach (side = 0 ... 2) collide(cells, out, n, y, side * (n - 1), n - 1 - side, 1 - side);
  }
}

export void distances(IN float a[], IN float b[], OUT float out[], PART) {
  for (uniform int i = first; i < last; i++) {
    for (uniform int j = 0; j < n; j++) {
      float total = 0;
      foreach (k = 0 ... 64) {
        float difference = a[64 * i + k] - b[64 * j + k];
        total += difference * difference;
      }
      out[i * n + j] = sqrt(reduce_add(total));
    }
  }
}

export void smooth(IN float signals[], OUT float out[], PART) {
  foreach (i = first ... last) {
    float level = 0;
    for (uniform int k = 0; k < 500; k++) out[500 * i + k] = level += 0.1f * (signals[500 * i + k] - level);
  }
}

export void forces(IN float positions[], IN int neighbours[], OUT float out[], PART) {
  for (uniform int i = first; i < last; i++) {
    float fx = 0, fy = 0, fz = 0;
    foreach (k = 0 ... 32) {
      int j = neighbours[32 * i + k];
      float dx = positions[3 * i] - positions[3 * j], dy = positions[3 * i + 1] - positions[3 * j + 1];
      float dz = positions[3 * i + 2] - positions[3 * j + 2];
      float squared = dx * dx + dy * dy + dz * dz + 0.8f;
      if (squared < 6.25f) {
        float inverse = 1 / squared;
        float sixth = inverse * inverse * inverse;
        float push = inverse * sixth * (48 * sixth - 24);
        fx += push * dx, fy += push * dy, fz += push * dz;
      }
    }
    out[3 * i] = reduce_add(fx), out[3 * i + 1] = reduce_add(fy), out[3 * i + 2] = reduce_add(fz);
  }
}

export void align(IN uint8 reads[], IN uint8 reference[], OUT int out[], PART) {
  foreach (i = first ... last) {
    int letters[48], row[49], best = 0;
    for (uniform int q = 0; q < 48; q++) letters[q] = reads[48 * i + q], row[q + 1] = 0;
    for (uniform int p = 0; p < 64; p++) {
      int diagonal = 0, left = 0;
      for (uniform int q = 0; q < 48; q++) {
        int above = row[q + 1];
        left = max(max(0, diagonal + (letters[q] == reference[p] ? 2 : -1)), max(above, left) - 1);
        row[q + 1] = left, diagonal = above, best = max(best, left);
      }
    }
    out[i] = best;
  }
}

export void photons(OUT int out[], PART) {
  foreach (i = first ... last) {
    uint32 state = (uint32)i * 2654435761u + 1;
    int bounces = 0;
    for (float depth = 0, direction = 1; bounces < 200; bounces++) {
      state = state * 1664525 + 1013904223;
      depth -= direction * log((int)((state >> 8) + 1) / 16777216.f);
      state = state * 1664525 + 1013904223;
      if (depth < 0 || depth > 8 || state >> 24 < 4) break;
      direction = (int)(state >> 8 & 0xFFFF) / 32768.f - 1;
    }
    out[i] = bounces;
  }
}
