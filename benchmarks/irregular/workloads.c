/* Hand-written twins of workloads.py. As in the other suites, a small fixed dimension is written as a constant. */
typedef unsigned char byte;
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
typedef ulong word;
#define DEVICE static inline
#define THREADS get_global_size(0)
#define ATOMIC_MAX atomic_max
DEVICE void add_double(global double* to, double value) {
  word seen = as_ulong(*to), old;
  do old = seen, seen = atom_cmpxchg((volatile global word*)to, old, as_ulong(as_double(old) + value));
  while (seen != old);
}
#else
typedef unsigned long long word;
#define DEVICE __device__ inline
#define THREADS (gridDim.x * blockDim.x)
#define ATOMIC_MAX atomicMax
#define add_double atomicAdd
#endif
#define PI 3.141592653589793
#define PIF 3.14159265f

DEVICE float lanczos(float t) {
  if (fabs(t) < 1e-4f) return 1;
  float a = PIF * t;
  return 2 * sin(a) * sin(a * 0.5f) / (a * a);
}

DEVICE word scramble(word key) {
  key = (key ^ key >> 33) * 0xFF51AFD7ED558CCDUL;
  key = (key ^ key >> 33) * 0xC4CEB9FE1A85EC53UL;
  return key ^ key >> 33;
}

DEVICE double xorshift(word* state) {
  *state ^= *state << 13, *state ^= *state >> 7, *state ^= *state << 17;
  return ((double)(*state >> 11) + 0.5) / 9007199254740992.0;
}

DEVICE void hll_flux(double hl, double ql, double hr, double qr, double* mass, double* push) {
  double ul = ql / hl, ur = qr / hr, cl = sqrt(9.81 * hl), cr = sqrt(9.81 * hr);
  double sl = fmin(ul - cl, ur - cr), sr = fmax(ul + cl, ur + cr);
  double fl = ql * ul + 4.905 * hl * hl, fr = qr * ur + 4.905 * hr * hr;
  if (sl >= 0) *mass = ql, *push = fl;
  else if (sr <= 0) *mass = qr, *push = fr;
  else {
    *mass = (sr * ql - sl * qr + sl * sr * (hr - hl)) / (sr - sl);
    *push = (sr * fl - sl * fr + sl * sr * (qr - ql)) / (sr - sl);
  }
}

KERNEL lanczos_resize(IN byte* image, OUT float* out, int n) {
  int x = GX, y = GY, size = n / 299 * 375;
  if (x >= n || y >= n) return;
  float ratio = (float)size / n, u = x * ratio, v = y * ratio, r = 0, g = 0, b = 0, total = 0;
  int x0 = u, y0 = v;
  for (int dy = -1; dy < 3; dy++) {
    int j = y0 + dy;
    float wy = lanczos(v - j);
    for (int dx = -1; dx < 3; dx++) {
      int i = x0 + dx, at = 3 * (j * size + i);
      if (i < 0 || i >= size || j < 0 || j >= size) continue;
      float w = wy * lanczos(u - i);
      r += w * image[at], g += w * image[at + 1], b += w * image[at + 2], total += w;
    }
  }
  int at = 3 * (y * n + x);
  total *= 255;
  out[at] = r / total, out[at + 1] = g / total, out[at + 2] = b / total;
}

KERNEL panorama(IN float* sphere, OUT float* out, int n) {
  const int height = 700, width = 1400;
  int x = GX, y = GY;
  if (x >= n || y >= n) return;
  float a = (float)(2 * x - n) / n, b = (float)(2 * y - n) / n, up = 0.8f * b + 0.6f, ahead = 0.8f - 0.6f * b;
  float longitude = atan2(a, ahead), latitude = asin(up / sqrt(a * a + up * up + ahead * ahead));
  float u = (longitude / (2 * PIF) + 0.5f) * width, v = (latitude / PIF + 0.5f) * (height - 1);
  int i = floor(u), j = floor(v), left = i % width, right = (i + 1) % width;
  int above = j * width, below = min(j + 1, height - 1) * width;
  float s = u - i, t = v - j;
  float top = sphere[above + left] + s * (sphere[above + right] - sphere[above + left]);
  float bottom = sphere[below + left] + s * (sphere[below + right] - sphere[below + left]);
  out[y * n + x] = top + t * (bottom - top);
}

KERNEL census(IN byte* image, OUT word* out, int n) {
  SHARED byte tile[22][22];
  int tx = TX, ty = TY, left = BX * 16, top = BY * 16;
  for (int k = ty * 16 + tx; k < 22 * 22; k += 256) {
    int row = k / 22, column = k % 22;
    tile[row][column] = image[min(max(top + row - 3, 0), n - 1) * n + min(max(left + column - 3, 0), n - 1)];
  }
  SYNC;
  if (left + tx >= n || top + ty >= n) return;
  byte centre = tile[ty + 3][tx + 3];
  word bits = 0;
  for (int dy = 0; dy < 7; dy++)
    for (int dx = 0; dx < 7; dx++)
      if (dy != 3 || dx != 3) bits = bits << 1 | (tile[ty + dy][tx + dx] < centre);
  out[(top + ty) * n + left + tx] = bits;
}

KERNEL local_entropy(IN byte* image, OUT float* out, int n) {
  int row = GX, column = GY;
  if (row < 2 || column < 2 || row >= n - 2 || column >= n - 2) return;
  int counts[16] = {0};
  for (int i = -2; i <= 2; i++)
    for (int j = -2; j <= 2; j++) counts[image[(row + i) * n + column + j] >> 4]++;
  float entropy = 0;
  for (int k = 0; k < 16; k++)
    if (counts[k] > 0) {
      float p = counts[k] / 25.f;
      entropy -= p * log2(p);
    }
  out[row * n + column] = entropy;
}

KERNEL hue_shift(IN float* pixels, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float r = pixels[3 * i], g = pixels[3 * i + 1], b = pixels[3 * i + 2], h = 0, s = 0;
  float v = max(r, max(g, b)), gap = v - min(r, min(g, b));
  if (gap != 0) h = v == r ? (g - b) / gap : v == g ? (b - r) / gap + 2 : (r - g) / gap + 4, s = gap / v;
  h = fmod(h + 1.7f, 6.f);
  int sector = h;
  float f = h - sector, p = v * (1 - s), q = v * (1 - s * f), t = v * (1 - s * (1 - f));
  if (sector == 0) r = v, g = t, b = p;
  else if (sector == 1) r = q, g = v, b = p;
  else if (sector == 2) r = p, g = v, b = t;
  else if (sector == 3) r = p, g = q, b = v;
  else if (sector == 4) r = t, g = p, b = v;
  else r = v, g = p, b = q;
  out[3 * i] = r, out[3 * i + 1] = g, out[3 * i + 2] = b;
}

KERNEL rasterise(IN int* corners, IN int* depths, OUT int* out, int n) {
  int t = GX;
  if (t >= n) return;
  IN int *c = corners + 6 * t, *z = depths + 3 * t;
  int x0 = c[0], y0 = c[1], x1 = c[2], y1 = c[3], x2 = c[4], y2 = c[5];
  int area = (x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0);
  if (area <= 0) return;
  int left = max(min(x0, min(x1, x2)), 0), right = min(max(x0, max(x1, x2)), 999);
  int top = max(min(y0, min(y1, y2)), 0), bottom = min(max(y0, max(y1, y2)), 999);
  for (int y = top; y <= bottom; y++)
    for (int x = left; x <= right; x++) {
      int w0 = (x2 - x1) * (y - y1) - (y2 - y1) * (x - x1), w1 = (x0 - x2) * (y - y2) - (y0 - y2) * (x - x2);
      int w2 = area - w0 - w1;
      if (w0 >= 0 && w1 >= 0 && w2 >= 0) ATOMIC_MAX(out + y * 1000 + x, (w0 * z[0] + w1 * z[1] + w2 * z[2]) / area);
    }
}

KERNEL adpcm_decode(IN byte* packets, IN short* steps, IN signed char* moves, OUT short* out, int n) {
  int p = GX, sample = 0, index = 0;
  if (p >= n) return;
  for (int k = 0; k < 504; k++) {
    int both = packets[p * 252 + k / 2], code = k & 1 ? both >> 4 : both & 15, step = steps[index], change = step >> 3;
    if (code & 4) change += step;
    if (code & 2) change += step >> 1;
    if (code & 1) change += step >> 2;
    sample = max(-32768, min(32767, code & 8 ? sample - change : sample + change));
    index = max(0, min(88, index + moves[code & 7]));
    out[p * 504 + k] = sample;
  }
}

KERNEL biquads(IN short* signals, IN double* sections, OUT double* out, int n) {
  int c = GX;
  if (c >= n) return;
  double state[4][2] = {{0}};
  for (int t = 0; t < 2000; t++) {
    double x = signals[c * 2000 + t] / 32768.0;
    for (int s = 0; s < 4; s++) {
      IN double* k = sections + 6 * s;
      double y = k[0] * x + state[s][0];
      state[s][0] = k[1] * x - k[4] * y + state[s][1], state[s][1] = k[2] * x - k[5] * y, x = y;
    }
    out[c * 2000 + t] = x;
  }
}

KERNEL beamform(IN float* echoes, OUT float* out, int n) {
  int i = GX;
  if (i >= n * n) return;
  float x = i % n * 128.f / n, z = i / n * 128.f / n + 8, re = 0, im = 0;
  for (int e = 0; e < 64; e++) {
    float dx = x - 2 * e, weight = 1 - 2 * fabs(dx) / z;
    if (weight <= 0) continue;
    float delay = z + sqrt(dx * dx + z * z);
    int k = delay;
    IN float* at = echoes + 2 * (e * 400 + k);
    float f = delay - k, a = at[0] + f * (at[2] - at[0]), b = at[1] + f * (at[3] - at[1]);
    float c = cos(1.5f * delay), s = sin(1.5f * delay);
    re += weight * (a * c - b * s), im += weight * (a * s + b * c);
  }
  out[i] = log1p(hypot(re, im));
}

KERNEL parse_csv(IN byte* text, IN int* starts, OUT double* out, int n) {
  int line = GX;
  if (line >= n) return;
  int at = starts[line], field = 0, sign = 1, fraction = 0;
  long digits = 0;
  double divisor = 1;
  for (;;) {
    int c = text[at++];
    if (c == ' ') continue;
    if (c >= '0' && c <= '9') {
      digits = digits * 10 + (c - '0');
      if (fraction) divisor *= 10;
    } else if (c == '-') sign = -1;
    else if (c == '.') fraction = 1;
    else {
      out[line * 6 + field] = sign * digits / divisor;
      if (c == '\n') break;
      field++, digits = 0, divisor = 1, sign = 1, fraction = 0;
    }
  }
}

KERNEL utf8_decode(IN byte* text, IN int* starts, OUT int* out, int n) {
  int s = GX;
  if (s >= n) return;
  for (int at = starts[s], end = starts[s + 1], count = 0; at < end;) {
    int lead = text[at], point, length;
    if (lead < 0x80) point = lead, length = 1;
    else if (lead < 0xE0) point = lead & 0x1F, length = 2;
    else if (lead < 0xF0) point = lead & 0x0F, length = 3;
    else point = lead & 0x07, length = 4;
    for (int k = 1; k < length; k++) point = point << 6 | (text[at + k] & 0x3F);
    out[s * 60 + count++] = point, at += length;
  }
}

KERNEL stack_machine(IN byte* programs, IN float* cases, OUT float* out, int n) {
  int p = GX;
  if (p >= n) return;
  float stack[16], error = 0;
  for (int c = 0; c < 24; c++) {
    for (int pc = 0, top = 0; pc < 31; pc++) {
      int op = programs[p * 31 + pc];
      if (op < 4) stack[top++] = cases[5 * c + op];
      else if (op == 4) top--, stack[top - 1] += stack[top];
      else if (op == 5) top--, stack[top - 1] -= stack[top];
      else if (op == 6) top--, stack[top - 1] *= stack[top];
      else if (op == 7) top--, stack[top - 1] /= 1 + fabs(stack[top]);
      else if (op == 8) stack[top - 1] = -stack[top - 1];
      else break;
    }
    error += fabs(stack[0] - cases[5 * c + 4]);
  }
  out[p] = error;
}

KERNEL minimisers(IN byte* reads, OUT word* out, int n) {
  int r = GX, run = 0;
  if (r >= n) return;
  word forward = 0, backward = 0, best = ~(word)0;
  for (int k = 0; k < 151; k++) {
    int letter = reads[r * 151 + k], code = letter == 'A' ? 0 : letter == 'C' ? 1 : letter == 'G' ? 2 : letter == 'T' ? 3 : -1;
    if (code < 0) {
      run = 0;
      continue;
    }
    forward = (forward << 2 | code) & (((word)1 << 42) - 1), backward = backward >> 2 | (word)(3 - code) << 40;
    if (++run >= 21) best = min(best, scramble(min(forward, backward)));
  }
  out[r] = best;
}

KERNEL viterbi(IN byte* symbols, IN float* moves, IN float* emissions, OUT byte* out, int n) {
  int i = GX, state = 0;
  if (i >= n) return;
  float score[2][6];
  byte back[50][6];
  for (int s = 0; s < 6; s++) score[0][s] = emissions[s * 20 + symbols[i * 50]];
  for (int t = 1; t < 50; t++)
    for (int s = 0; s < 6; s++) {
      float best = -1e30f;
      int source = 0;
      for (int r = 0; r < 6; r++) {
        float candidate = score[(t - 1) & 1][r] + moves[r * 6 + s];
        if (candidate > best) best = candidate, source = r;
      }
      score[t & 1][s] = best + emissions[s * 20 + symbols[i * 50 + t]], back[t][s] = source;
    }
  for (int s = 1; s < 6; s++)
    if (score[1][s] > score[1][state]) state = s;
  for (int t = 49; t > 0; t--) out[i * 50 + t] = state, state = back[t][state];
  out[i * 50] = state;
}

KERNEL ising(IN signed char* spins, OUT signed char* out, int n) {
  int x = GX, y = GY;
  if (x >= n || y >= n) return;
  int spin = spins[y * n + x];
  if (!((x + y) & 1)) {
    int around = spins[(y + n - 1) % n * n + x] + spins[(y + 1) % n * n + x];
    around += spins[y * n + (x + n - 1) % n] + spins[y * n + (x + 1) % n];
    unsigned a = x, b = y, key = 2024;
    for (int k = 0; k < 10; k++) {
      word product = (word)a * 0xD256D193u;
      a = (unsigned)(product >> 32) ^ key ^ b, b = product, key += 0x9E3779B9u;
    }
    int cost = 2 * spin * around;
    if (cost <= 0 || (a >> 8) / 16777216.f < exp(-0.44f * cost)) spin = -spin;
  }
  out[y * n + x] = spin;
}

KERNEL barrier_option(IN word* seeds, OUT double* out, int n) {
  int i = GX;
  if (i >= n) return;
  word state = seeds[i];
  double price = 100, total = 0, u, v, s;
  for (int week = 0; week < 52; week++) {
    do u = 2 * xorshift(&state) - 1, v = 2 * xorshift(&state) - 1, s = u * u + v * v;
    while (s >= 1);
    price *= exp(0.0002 + 0.035 * u * sqrt(-2 * log(s) / s));
    if (price > 130) {
      out[i] = 0;
      return;
    }
    total += price;
  }
  out[i] = fmax(total / 52 - 95, 0.0);
}

KERNEL bootstrap(IN double* sample, OUT double* out, int n) {
  int i = GX;
  if (i >= n) return;
  unsigned count = 1237 + (n < 0); /* a sample's size is not known when compiling, so the division stays */
  word state = 42, increment = 2 * i + 1;
  double total = 0;
  for (unsigned k = 0; k < count; k++) {
    state = state * 6364136223846793005UL + increment;
    unsigned shifted = (state >> 18 ^ state) >> 27, turn = state >> 59;
    total += sample[(shifted >> turn | shifted << (-turn & 31)) % count];
  }
  out[i] = total / count;
}

KERNEL fem_assemble(IN double* points, IN int* elements, IN int* starts, IN int* columns, OUT double* out, int n) {
  int e = GX;
  if (e >= n) return;
  IN int* nodes = elements + 3 * e;
  double b[3], c[3];
  for (int i = 0; i < 3; i++) {
    int p = nodes[(i + 1) % 3], q = nodes[(i + 2) % 3];
    b[i] = points[2 * p + 1] - points[2 * q + 1], c[i] = points[2 * q] - points[2 * p];
  }
  double area = 0.5 * fabs(b[0] * c[1] - b[1] * c[0]);
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      for (int k = starts[nodes[i]], end = starts[nodes[i] + 1]; k < end; k++)
        if (columns[k] == nodes[j]) {
          add_double(out + k, (b[i] * b[j] + c[i] * c[j]) / (4 * area));
          break;
        }
}

KERNEL block_ell(IN double* blocks, IN int* columns, IN double* vector, OUT double* out, int n) {
  int component = TX, row = BX * 20 + TY;
  if (row >= n) return;
  double total = 0;
  for (int k = 0; k < 12; k++) {
    int column = columns[row * 12 + k];
    if (column < 0) break;
    for (int j = 0; j < 3; j++) total += blocks[(row * 12 + k) * 9 + component * 3 + j] * vector[3 * column + j];
  }
  out[3 * row + component] = total;
}

KERNEL cholesky_solve(IN float* matrices, IN float* sides, OUT float* out, int n) {
  int u = GX;
  if (u >= n) return;
  float lower[10][10], y[10];
  for (int i = 0; i < 10; i++)
    for (int j = 0; j <= i; j++) {
      float total = matrices[u * 100 + i * 10 + j];
      for (int k = 0; k < j; k++) total -= lower[i][k] * lower[j][k];
      lower[i][j] = i == j ? sqrt(total) : total / lower[j][j];
    }
  for (int i = 0; i < 10; i++) {
    float total = sides[u * 10 + i];
    for (int k = 0; k < i; k++) total -= lower[i][k] * y[k];
    y[i] = total / lower[i][i];
  }
  for (int i = 9; i >= 0; i--) {
    float total = y[i];
    for (int k = i + 1; k < 10; k++) total -= lower[k][i] * out[u * 10 + k];
    out[u * 10 + i] = total / lower[i][i];
  }
}

KERNEL shallow_water(IN double* cells, OUT double* out, int n) {
  int i = GX;
  if (i < 1 || i >= n - 1) return;
  double h = cells[2 * i], q = cells[2 * i + 1], mass_in, push_in, mass_out, push_out;
  hll_flux(cells[2 * i - 2], cells[2 * i - 1], h, q, &mass_in, &push_in);
  hll_flux(h, q, cells[2 * i + 2], cells[2 * i + 3], &mass_out, &push_out);
  out[2 * i] = h - 0.02 * (mass_out - mass_in);
  out[2 * i + 1] = q - 0.02 * (push_out - push_in) - 0.001 * q * fabs(q) / pow(h, 7. / 3);
}

KERNEL fdtd_materials(IN float* fields, IN byte* materials, OUT float* out, int n) {
  int x = GX, y = GY, at = y * n + x;
  if (x < 1 || y < 1 || x >= n || y >= n) return;
  float curl = fields[3 * at + 2] - fields[3 * at - 1] - fields[3 * at + 1] + fields[3 * (at - n) + 1], e = fields[3 * at];
  int material = materials[at];
  if (material == 0) out[at] = e + 0.5f * curl;
  else if (material == 1) out[at] = e + 0.125f * curl;
  else if (material == 2) out[at] = 0.9f * e + 0.2f * curl;
  else if (material == 3) out[at] = e + 0.5f * curl / (2 + 0.3f * e * e);
  else out[at] = 0;
}

KERNEL ewald_real(IN float* atoms, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  float energy = 0;
  for (int j = i + 1; j < n; j++) {
    float squared = 0;
    for (int axis = 0; axis < 3; axis++) {
      float d = atoms[4 * i + axis] - atoms[4 * j + axis];
      d -= 32 * rint(d / 32), squared += d * d;
    }
    if (squared < 100) {
      float r = sqrt(squared);
      energy += atoms[4 * j + 3] * erfc(0.3f * r) / r;
    }
  }
  out[i] = atoms[4 * i + 3] * energy;
}

KERNEL kepler(IN double* orbits, OUT double* out, int n) {
  for (int i = GX; i < n; i += THREADS) {
    double mean = fmod(orbits[3 * i], 2 * PI), e = orbits[3 * i + 1], periapsis = orbits[3 * i + 2];
    double anomaly = e < 0.8 ? mean : PI;
    for (int k = 0; k < 30; k++) {
      double step = (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
      anomaly -= step;
      if (fabs(step) < 1e-10) break;
    }
    double angle = 2 * atan2(sqrt(1 + e) * sin(anomaly / 2), sqrt(1 - e) * cos(anomaly / 2));
    out[i] = cos(angle + periapsis) + e * cos(periapsis);
  }
}

KERNEL in_polygon(IN double* points, IN double* vertices, IN int* starts, OUT int* out, int n) {
  int p = GX;
  if (p >= n) return;
  double x = points[2 * p], y = points[2 * p + 1];
  for (int district = 0; district < 25; district++) {
    int inside = 0, end = starts[district + 1];
    for (int i = starts[district], j = end - 1; i < end; j = i++) {
      double xi = vertices[2 * i], yi = vertices[2 * i + 1], xj = vertices[2 * j], yj = vertices[2 * j + 1];
      if ((yi > y) != (yj > y) && x < (xj - xi) * (y - yi) / (yj - yi) + xi) inside = !inside;
    }
    if (inside) {
      out[p] = district;
      return;
    }
  }
  out[p] = -1;
}

KERNEL viewshed(IN short* heights, OUT byte* out, int n) {
  int x = GX, y = GY, cx = n / 2, cy = n / 2, visible = 1;
  if (x >= n || y >= n) return;
  int eye = heights[cy * n + cx] + 120, dx = abs(x - cx), dy = abs(y - cy), sx = x > cx ? 1 : -1, sy = y > cy ? 1 : -1;
  int error = dx - dy, steps = max(dx, dy), rise = heights[y * n + x] - eye;
  for (int k = 1; k < steps; k++) {
    int twice = 2 * error;
    if (twice > -dy) error -= dy, cx += sx;
    if (twice < dx) error += dx, cy += sy;
    if ((heights[cy * n + cx] - eye) * steps > rise * k) {
      visible = 0;
      break;
    }
  }
  out[y * n + x] = visible;
}

KERNEL dry_spells(IN float* rain, OUT double* out, int n) {
  int s = GX, count = 0, run = 0, longest = 0;
  if (s >= n) return;
  double mean = 0, squares = 0;
  for (int day = 0; day < 365; day++) {
    float value = rain[day * n + s];
    if (isnan(value)) continue;
    if (value < 1) longest = max(longest, ++run);
    else {
      double gap = value - mean;
      run = 0, mean += gap / ++count, squares += gap * (value - mean);
    }
  }
  out[3 * s] = longest, out[3 * s + 1] = mean, out[3 * s + 2] = count > 1 ? sqrt(squares / (count - 1)) : 0;
}

KERNEL overlap_masks(IN float* boxes, OUT word* out, int n) {
  SHARED float others[64][4];
  int row = BY, column = BX, t = TX, count = min(n - column * 64, 64), i = row * 64 + t;
  if (row > column) return;
  if (t < count)
    for (int k = 0; k < 4; k++) others[t][k] = boxes[4 * (column * 64 + t) + k];
  SYNC;
  if (i >= n) return;
  float a0 = boxes[4 * i], a1 = boxes[4 * i + 1], a2 = boxes[4 * i + 2], a3 = boxes[4 * i + 3];
  word mask = 0;
  for (int j = row == column ? t + 1 : 0; j < count; j++) {
    float b0 = others[j][0], b1 = others[j][1], b2 = others[j][2], b3 = others[j][3];
    float both = max(min(a2, b2) - max(a0, b0), 0.f) * max(min(a3, b3) - max(a1, b1), 0.f);
    if (both > 0.5f * ((a2 - a0) * (a3 - a1) + (b2 - b0) * (b3 - b1) - both)) mask |= (word)1 << j;
  }
  out[i * ((n + 63) / 64) + column] = mask;
}

KERNEL focal_loss(IN float* logits, IN int* labels, OUT float* out, int n) {
  for (int i = GX; i < n * 21; i += THREADS) {
    int label = labels[i / 21];
    if (label < 0) continue;
    float z = logits[i], weight = 0.25f;
    if (label != i % 21) z = -z, weight = 0.75f;
    out[i] = weight * pow(1 / (1 + exp(z)), 1.5f) * (fmax(-z, 0.f) + log1p(exp(-fabs(z))));
  }
}

KERNEL miller_rabin(IN int* numbers, OUT byte* out, int n) {
  int i = GX, twos = 0;
  if (i >= n) return;
  word m = numbers[i];
  unsigned d = m - 1;
  while (!(d & 1)) d >>= 1, twos++;
  for (int w = 0; w < 3; w++) {
    word x = 1, base = w == 0 ? 2 : w == 1 ? 7 : 61;
    for (unsigned power = d; power; power >>= 1) {
      if (power & 1) x = x * base % m;
      base = base * base % m;
    }
    if (x == 1) continue;
    for (int k = 1; k < twos && x != m - 1; k++) x = x * x % m;
    if (x != m - 1) {
      out[i] = 0;
      return;
    }
  }
  out[i] = 1;
}
