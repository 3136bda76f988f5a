/* Runs an ISPC twin on every core. Each takes its arrays, then n, then the part of the range that it is to do. */
#include <omp.h>
#include <stdint.h>

typedef void Twin(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

/* Arguments beyond those that the twin takes do no harm on x86-64. */
void spread(Twin* twin, const intptr_t* arrays, int count, int n) {
  const int step = (n / (16 * omp_get_max_threads()) + 31) / 32 * 32 + 32 * (n < 16 * omp_get_max_threads());
#pragma omp parallel for schedule(dynamic)
  for (int first = 0; first < n; first += step) {
    intptr_t w[9] = {0};
    for (int k = 0; k < count; k++) w[k] = arrays[k];
    w[count] = n, w[count + 1] = first, w[count + 2] = first + step < n ? first + step : n;
    twin(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8]);
  }
}
