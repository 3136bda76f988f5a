/* Hand-written twins of workloads.py. contenders.py defines the capitalised words for OpenCL C or CUDA C++. */
#define SUM_INTO_FIRST(s, t)           \
  SYNC;                                \
  for (int d = 128; d > 0; d >>= 1) {  \
    if (t < d) s[t] += s[t + d];       \
    SYNC;                              \
  }

KERNEL early_return(IN float *a, OUT float *out, int n) {
  SHARED float s[256];
  int t = TX, i = GX;
  if (i < n) s[t] = a[i];
  SYNC;
  if (i < n) out[i] = t > 0 ? s[t] - s[t - 1] : s[t];
}

KERNEL guarded_product(IN float *a, IN float *b, OUT float *out, int n) {
  SHARED float sa[16][16], sb[16][16];
  int x = GX, y = GY, tx = TX, ty = TY, inside = x < n && y < n;
  float total = 0;
  for (int t = 0; t < n; t += 16) {
    sa[ty][tx] = inside ? a[y * n + t + tx] : 0;
    sb[ty][tx] = inside ? b[(t + ty) * n + x] : 0;
    SYNC;
    for (int k = 0; k < 16; k++) total += sa[ty][k] * sb[k][tx];
    SYNC;
  }
  if (inside) out[y * n + x] = total;
}

KERNEL chosen_blocks(IN float *a, IN int *chosen, OUT float *out, int n) {
  SHARED float s[256];
  int t = TX;
  if (!chosen[BX]) return;
  s[t] = a[GX];
  SUM_INTO_FIRST(s, t)
  if (t == 0) out[BX] = s[0];
}

KERNEL optional_step(IN float *a, IN int *chosen, OUT float *out, int n) {
  SHARED float s[256];
  int t = TX, i = GX;
  float value = a[i];
  if (chosen[BX]) {
    s[t] = value;
    SUM_INTO_FIRST(s, t)
    value /= s[0];
  }
  SYNC;
  if (i < n) out[i] = value;
}

KERNEL some_rounds(IN float *a, OUT float *out, int n) {
  SHARED float s[256];
  int t = TX, i = GX;
  float value = a[i];
  for (int k = 0; k < n; k++) {
    if (k % 4 == 0) {
      s[t] = value;
      SYNC;
      value = s[255 - t];
      SYNC;
    }
    value = value * 0.5f + k;
  }
  out[i] = value;
}

KERNEL early_break(IN float *a, IN int *rounds, OUT float *out, int n) {
  SHARED float s[256];
  int t = TX, i = GX;
  float value = a[i];
  for (int k = 0; k < n; k++) {
    if (k >= rounds[BX]) break;
    s[t] = value;
    SYNC;
    if (t > 0 && t < 255) value = (s[t - 1] + s[t + 1]) * 0.5f;
    SYNC;
  }
  out[i] = value;
}
