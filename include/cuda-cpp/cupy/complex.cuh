// CuPy's complex numbers are Thrust's.
#pragma once

#include <thrust/complex.h>

using thrust::complex;

template <class Real>
__host__ __device__ Real real(const complex<Real>& number) {
  return number.real();
}

template <class Real>
__host__ __device__ Real imag(const complex<Real>& number) {
  return number.imag();
}
