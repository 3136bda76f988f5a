/* Hand-written twins of workloads.py, in the manner of those in ../everyday. */
typedef unsigned char byte;

KERNEL threshold(IN byte* image, OUT byte* out, int n) {
  int at = GY * n + GX;
  if (image[at] > 127) {
    out[at] = 255;
  } else {
    out[at] = 0;
  }
}

KERNEL look_up(IN byte* image, IN byte* table, OUT byte* out, int n) {
  int i = GX;
  if (i < n) out[i] = table[image[i]];
}

KERNEL embed(IN int* words, IN float* table, OUT float* out, int n) {
  int i = GX;
  for (int k = 0; k < 64; k++) out[i * 64 + k] = table[words[i] * 64 + k];
}

KERNEL transform(IN float* matrices, IN float* vectors, OUT float* out, int n) {
  int i = GX;
  if (i >= n) return;
  for (int row = 0; row < 3; row++) {
    float total = 0;
    for (int column = 0; column < 3; column++) total += matrices[9 * i + 3 * row + column] * vectors[3 * i + column];
    out[3 * i + row] = total;
  }
}

KERNEL turn_image(IN float* image, OUT float* out, int n) {
  int x = GX, y = GY;
  double u = 0.8 * x + 0.3 * y - 100, v = 0.8 * y - 0.3 * x + 200;
  int i = floor(v), j = floor(u), at = i * n + j;
  if (i < 0 || i >= n - 1 || j < 0 || j >= n - 1) return;
  double above = (1 - (u - j)) * image[at] + (u - j) * image[at + 1];
  double below = (1 - (u - j)) * image[at + n] + (u - j) * image[at + n + 1];
  out[y * n + x] = (1 - (v - i)) * above + (v - i) * below;
}

KERNEL insertion_sort(IN float* a, OUT float* out, int n) {
  int i = GX;
  float row[16];
  for (int k = 0; k < 16; k++) row[k] = a[i * 16 + k];
  for (int k = 1; k < 16; k++) {
    float value = row[k];
    int j = k - 1;
    for (; j >= 0 && row[j] > value; j--) row[j + 1] = row[j];
    row[j + 1] = value;
  }
  for (int k = 0; k < 16; k++) out[i * 16 + k] = row[k];
}

KERNEL find_roots(IN int* parents, OUT int* out, int n) {
  int i = GX, root = i;
  while (parents[root] != root) root = parents[root];
  out[i] = root;
}

KERNEL primes(OUT int* out, int n) {
  int i = GX, is_prime = i >= 2;
  for (int divisor = 2; divisor * divisor <= i; divisor++) {
    if (i % divisor == 0) {
      is_prime = 0;
      break;
    }
  }
  out[i] = is_prime;
}

KERNEL edit_distance(IN byte* a, IN byte* b, OUT int* out, int n) {
  int i = GX, row[25];
  for (int q = 0; q < 25; q++) row[q] = q;
  for (int p = 0; p < 24; p++) {
    int diagonal = row[0];
    row[0] = p + 1;
    for (int q = 0; q < 24; q++) {
      int above = row[q + 1];
      row[q + 1] = min(min(above + 1, row[q] + 1), diagonal + (a[i * 24 + p] != b[i * 24 + q]));
      diagonal = above;
    }
  }
  out[i] = row[24];
}

KERNEL power_law(IN float* x, OUT float* out, int n) {
  int i = GX;
  out[i] = pow((double)x[i], 2.2) + atan2((double)x[i], 0.5);
}
