// Philox 4x32-10, of Salmon, Moraes, Dror and Shaw: four numbers are a keyed hash of a counter.
#pragma once

#include "../vector_types.h"
#include "qualifiers.h"

struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned int STATE;  ///< Which number of `output` comes next.
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;

__LANEWISE_RANDOM uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
  for (int round = 0; round < 10; ++round) {
    const unsigned long long first = 0xd2511f53ull * counter.x, second = 0xcd9e8d57ull * counter.z;
    counter = uint4{static_cast<unsigned int>(second >> 32) ^ counter.y ^ key.x, static_cast<unsigned int>(second),
                    static_cast<unsigned int>(first >> 32) ^ counter.w ^ key.y, static_cast<unsigned int>(first)};
    key.x += 0x9e3779b9u, key.y += 0xbb67ae85u;
  }
  return counter;
}

namespace __lanewise_random {

/// Adds a number of 128 bits to the counter.
__LANEWISE_RANDOM void count_on(curandStatePhilox4_32_10* state, unsigned long long low, unsigned long long high) {
  const uint4 old = state->ctr;
  const unsigned long long sum = low + (static_cast<unsigned long long>(old.y) << 32 | old.x);
  high += (static_cast<unsigned long long>(old.w) << 32 | old.z) + (sum < low);
  state->ctr = uint4{static_cast<unsigned int>(sum), static_cast<unsigned int>(sum >> 32),
                     static_cast<unsigned int>(high), static_cast<unsigned int>(high >> 32)};
  state->output = curand_Philox4x32_10(state->ctr, state->key);
}

}  // namespace __lanewise_random

__LANEWISE_RANDOM unsigned int curand(curandStatePhilox4_32_10* state) {
  const uint4 four = state->output;
  const unsigned int next = state->STATE;
  state->STATE = (next + 1) & 3;
  if (next == 3) __lanewise_random::count_on(state, 1, 0);
  return next == 0 ? four.x : next == 1 ? four.y : next == 2 ? four.z : four.w;
}

__LANEWISE_RANDOM uint4 curand4(curandStatePhilox4_32_10* state) {
  const uint4 old = state->output;
  __lanewise_random::count_on(state, 1, 0);
  const uint4 next = state->output;
  if (state->STATE == 1) return uint4{old.y, old.z, old.w, next.x};
  if (state->STATE == 2) return uint4{old.z, old.w, next.x, next.y};
  if (state->STATE == 3) return uint4{old.w, next.x, next.y, next.z};
  return old;
}

__LANEWISE_RANDOM void skipahead(unsigned long long n, curandStatePhilox4_32_10* state) {
  const unsigned int next = state->STATE + (n & 3);
  state->STATE = next & 3;
  __lanewise_random::count_on(state, n / 4 + next / 4, 0);
}

__LANEWISE_RANDOM void skipahead_sequence(unsigned long long n, curandStatePhilox4_32_10* state) {
  __lanewise_random::count_on(state, 0, n);
}

__LANEWISE_RANDOM void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                   curandStatePhilox4_32_10* state) {
  curandStatePhilox4_32_10 fresh = {};
  fresh.key = uint2{static_cast<unsigned int>(seed), static_cast<unsigned int>(seed >> 32)};
  fresh.STATE = offset & 3;
  __lanewise_random::count_on(&fresh, offset / 4, subsequence);
  *state = fresh;
}
