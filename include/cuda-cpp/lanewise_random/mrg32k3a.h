// L'Ecuyer's MRG32k3a: the difference of two linear recurrences of order three.
#pragma once

#include "qualifiers.h"

struct curandStateMRG32k3a {
  unsigned int s1[3], s2[3];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
typedef curandStateMRG32k3a curandStateMRG32k3a_t;

namespace __lanewise_random {

constexpr unsigned long long kFirstModulus = 4294967087u, kSecondModulus = 4294944443u;

struct Triple {
  unsigned int x, y, z;
};

template <unsigned long long Modulus>
struct Transition {
  Triple x, y, z;  ///< The rows of its matrix.

  static __LANEWISE_RANDOM unsigned int dot(Triple a, Triple b) {
    return (1ull * a.x * b.x % Modulus + 1ull * a.y * b.y % Modulus + 1ull * a.z * b.z % Modulus) % Modulus;
  }
  __LANEWISE_RANDOM Triple of(Triple v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }

  __LANEWISE_RANDOM void repeat(unsigned long long count, unsigned int* state) {
    Triple v = {state[0], state[1], state[2]};
    for (; count != 0; count >>= 1) {
      if (count & 1) v = of(v);
      const Transition columns = {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}};
      *this = {columns.of(x), columns.of(y), columns.of(z)};
    }
    state[0] = v.x, state[1] = v.y, state[2] = v.z;
  }
};

__LANEWISE_RANDOM void skip(curandStateMRG32k3a* state, unsigned long long count, Transition<kFirstModulus> first,
                            Transition<kSecondModulus> second) {
  first.repeat(count, state->s1);
  second.repeat(count, state->s2);
}

/// From 1 to the first modulus.
__LANEWISE_RANDOM double next_whole(curandStateMRG32k3a* s) {
  const unsigned int first = (1403580ull * s->s1[1] + 810728 * (kFirstModulus - s->s1[0])) % kFirstModulus;
  const unsigned int second = (527612ull * s->s2[2] + 1370589 * (kSecondModulus - s->s2[0])) % kSecondModulus;
  s->s1[0] = s->s1[1], s->s1[1] = s->s1[2], s->s1[2] = first;
  s->s2[0] = s->s2[1], s->s2[1] = s->s2[2], s->s2[2] = second;
  return static_cast<unsigned int>(first > second ? first - second : first - second + kFirstModulus);
}

}  // namespace __lanewise_random

__LANEWISE_RANDOM unsigned int curand(curandStateMRG32k3a* state) {
  return static_cast<unsigned int>(__lanewise_random::next_whole(state) * 1.000000048662);
}

__LANEWISE_RANDOM void skipahead(unsigned long long n, curandStateMRG32k3a* state) {
  __lanewise_random::skip(state, n, {{0u, 1u, 0u}, {0u, 0u, 1u}, {4294156359u, 1403580u, 0u}},
                          {{0u, 1u, 0u}, {0u, 0u, 1u}, {4293573854u, 0u, 527612u}});
}

/// Each is 2^76 steps.
__LANEWISE_RANDOM void skipahead_subsequence(unsigned long long n, curandStateMRG32k3a* state) {
  __lanewise_random::skip(state, n,
                          {{82758667u, 1871391091u, 4127413238u},
                           {3672831523u, 69195019u, 1871391091u},
                           {3672091415u, 3528743235u, 69195019u}},
                          {{1511326704u, 3759209742u, 1610795712u},
                           {4292754251u, 1511326704u, 3889917532u},
                           {3859662829u, 4292754251u, 3708466080u}});
}

/// Each is 2^127 steps.
__LANEWISE_RANDOM void skipahead_sequence(unsigned long long n, curandStateMRG32k3a* state) {
  __lanewise_random::skip(state, n,
                          {{2427906178u, 3580155704u, 949770784u},
                           {226153695u, 1230515664u, 3580155704u},
                           {1988835001u, 986791581u, 1230515664u}},
                          {{1464411153u, 277697599u, 1610723613u},
                           {32183930u, 1464411153u, 1022607788u},
                           {2824425944u, 32183930u, 2093834863u}});
}

__LANEWISE_RANDOM void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                   curandStateMRG32k3a* state) {
  using __lanewise_random::kFirstModulus;
  using __lanewise_random::kSecondModulus;
  const unsigned long long low = seed == 0 ? 1 : (seed & 0xffffffffu) ^ 0x55555555u;
  const unsigned long long high = seed == 0 ? 1 : (seed >> 32) ^ 0xaaaaaaaau;
  curandStateMRG32k3a fresh = {};
  fresh.s1[0] = fresh.s1[2] = 12345 * low % kFirstModulus, fresh.s1[1] = 12345 * high % kFirstModulus;
  fresh.s2[0] = fresh.s2[2] = 12345 * high % kSecondModulus, fresh.s2[1] = 12345 * low % kSecondModulus;
  skipahead_subsequence(subsequence, &fresh);
  skipahead(offset, &fresh);
  *state = fresh;
}
