// From a generator's bits to uniform, normal, log-normal and Poisson numbers. Each takes the same bits as cuRAND's.
#pragma once

#include <math.h>

#include "mrg32k3a.h"
#include "philox.h"
#include "xorwow.h"

/// In (0, 1].
__LANEWISE_RANDOM float _curand_uniform(unsigned int x) { return x * 0x1p-32f + 0x1p-33f; }
__LANEWISE_RANDOM double _curand_uniform_double(unsigned int x) { return x * 0x1p-32 + 0x1p-32; }
__LANEWISE_RANDOM double _curand_uniform_double_hq(unsigned int x, unsigned int y) {
  return (x ^ static_cast<unsigned long long>(y) << 21) * 0x1p-53 + 0x1p-54;
}

__LANEWISE_RANDOM double curand_uniform_double(curandStateXORWOW* state) {
  const unsigned int first = curand(state);
  return _curand_uniform_double_hq(first, curand(state));
}
__LANEWISE_RANDOM double curand_uniform_double(curandStatePhilox4_32_10* state) {
  return _curand_uniform_double(curand(state));
}
__LANEWISE_RANDOM double curand_uniform_double(curandStateMRG32k3a* state) {
  return __lanewise_random::next_whole(state) * 2.3283065498378288e-10;
}
__LANEWISE_RANDOM float curand_uniform(curandStateXORWOW* state) { return _curand_uniform(curand(state)); }
__LANEWISE_RANDOM float curand_uniform(curandStatePhilox4_32_10* state) { return _curand_uniform(curand(state)); }
__LANEWISE_RANDOM float curand_uniform(curandStateMRG32k3a* state) { return curand_uniform_double(state); }

__LANEWISE_RANDOM float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  return {_curand_uniform(bits.x), _curand_uniform(bits.y), _curand_uniform(bits.z), _curand_uniform(bits.w)};
}
__LANEWISE_RANDOM double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  return {_curand_uniform_double_hq(bits.x, bits.y), _curand_uniform_double_hq(bits.z, bits.w)};
}
__LANEWISE_RANDOM double4 curand_uniform4_double(curandStatePhilox4_32_10* state) {
  const double2 first = curand_uniform2_double(state), second = curand_uniform2_double(state);
  return {first.x, first.y, second.x, second.y};
}

namespace __lanewise_random {

/// Box and Muller's transform.
__LANEWISE_RANDOM float2 normal_pair(float uniform, float angle) {
  const float radius = sqrtf(-2.0f * logf(uniform));
  return {sinf(angle) * radius, cosf(angle) * radius};
}
__LANEWISE_RANDOM double2 normal_pair(double uniform, double turns) {
  const double radius = sqrt(-2.0 * log(uniform)), angle = turns * 6.283185307179586;
  return {sin(angle) * radius, cos(angle) * radius};
}
__LANEWISE_RANDOM float2 normal_pair(unsigned int x, unsigned int y) {
  constexpr float step = 0x1p-32f * 6.2831855f;
  return normal_pair(_curand_uniform(x), fmaf(static_cast<float>(y), step, step / 2));
}

/// A state keeps the second number of a pair for the next call of the same kind.
enum Kept { Nothing, Normal, LogNormal };

template <class Real, class Draw>
__LANEWISE_RANDOM Real one_of_pair(int& kept, Real& second, Kept kind, Draw draw) {
  if (kept == kind) {
    kept = Nothing;
    return second;
  }
  const auto pair = draw();
  kept = kind, second = pair.y;
  return pair.x;
}

template <class State, class Result>
using IfState = decltype(static_cast<State*>(nullptr)->boxmuller_flag, Result());

}  // namespace __lanewise_random

template <class State>
__LANEWISE_RANDOM __lanewise_random::IfState<State, float2> curand_normal2(State* state) {
  const unsigned int first = curand(state);
  return __lanewise_random::normal_pair(first, curand(state));
}
__LANEWISE_RANDOM float2 curand_normal2(curandStateMRG32k3a* state) {
  const float first = curand_uniform(state);
  return __lanewise_random::normal_pair(first, curand_uniform(state) * 6.2831855f);
}
template <class State>
__LANEWISE_RANDOM __lanewise_random::IfState<State, double2> curand_normal2_double(State* state) {
  const double first = curand_uniform_double(state);
  return __lanewise_random::normal_pair(first, curand_uniform_double(state));
}
__LANEWISE_RANDOM double2 curand_normal2_double(curandStatePhilox4_32_10* state) {
  const double2 uniform = curand_uniform2_double(state);
  return __lanewise_random::normal_pair(uniform.x, uniform.y);
}
__LANEWISE_RANDOM float4 curand_normal4(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  const float2 first = __lanewise_random::normal_pair(bits.x, bits.y);
  const float2 second = __lanewise_random::normal_pair(bits.z, bits.w);
  return {first.x, first.y, second.x, second.y};
}
__LANEWISE_RANDOM double4 curand_normal4_double(curandStatePhilox4_32_10* state) {
  const double2 first = curand_normal2_double(state), second = curand_normal2_double(state);
  return {first.x, first.y, second.x, second.y};
}

template <class State>
__LANEWISE_RANDOM float2 curand_log_normal2(State* state, float mean, float stddev) {
  const float2 normal = curand_normal2(state);
  return {expf(mean + stddev * normal.x), expf(mean + stddev * normal.y)};
}
template <class State>
__LANEWISE_RANDOM double2 curand_log_normal2_double(State* state, double mean, double stddev) {
  const double2 normal = curand_normal2_double(state);
  return {exp(mean + stddev * normal.x), exp(mean + stddev * normal.y)};
}
__LANEWISE_RANDOM float4 curand_log_normal4(curandStatePhilox4_32_10* state, float mean, float stddev) {
  const float4 n = curand_normal4(state);
  return {expf(mean + stddev * n.x), expf(mean + stddev * n.y), expf(mean + stddev * n.z), expf(mean + stddev * n.w)};
}
__LANEWISE_RANDOM double4 curand_log_normal4_double(curandStatePhilox4_32_10* state, double mean, double stddev) {
  const double4 n = curand_normal4_double(state);
  return {exp(mean + stddev * n.x), exp(mean + stddev * n.y), exp(mean + stddev * n.z), exp(mean + stddev * n.w)};
}

template <class State>
__LANEWISE_RANDOM float curand_normal(State* state) {
  return one_of_pair(state->boxmuller_flag, state->boxmuller_extra, __lanewise_random::Normal,
                     [&] { return curand_normal2(state); });
}
template <class State>
__LANEWISE_RANDOM double curand_normal_double(State* state) {
  return one_of_pair(state->boxmuller_flag_double, state->boxmuller_extra_double, __lanewise_random::Normal,
                     [&] { return curand_normal2_double(state); });
}
template <class State>
__LANEWISE_RANDOM float curand_log_normal(State* state, float mean, float stddev) {
  return one_of_pair(state->boxmuller_flag, state->boxmuller_extra, __lanewise_random::LogNormal,
                     [&] { return curand_log_normal2(state, mean, stddev); });
}
template <class State>
__LANEWISE_RANDOM double curand_log_normal_double(State* state, double mean, double stddev) {
  return one_of_pair(state->boxmuller_flag_double, state->boxmuller_extra_double, __lanewise_random::LogNormal,
                     [&] { return curand_log_normal2_double(state, mean, stddev); });
}

#ifdef __CUDACC__
/// Between 64 and 4000 cuRAND's numbers depend on approximations that are not documented.
template <class State>
__device__ unsigned int curand_poisson(State* state, double lambda) {
  if (lambda > 4000) return static_cast<unsigned int>(sqrt(lambda) * curand_normal_double(state) + lambda + 0.5);
  if (lambda >= 64) __lanewise_raise(801, "curand_poisson is not supported for a lambda from 64 to 4000");
  unsigned int count = 0;
  for (float product = expf(static_cast<float>(lambda)); (product *= curand_uniform(state)) > 1.0f;) ++count;
  return count;
}
#endif
