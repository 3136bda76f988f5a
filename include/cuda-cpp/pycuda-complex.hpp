// PyCUDA's complex numbers are Thrust's here. SourceModule puts its text inside `extern "C"`.
#pragma once

extern "C++" {
#include <cupy/complex.cuh>

namespace pycuda {
using ::imag;
using ::real;
using thrust::abs;
using thrust::arg;
using thrust::complex;
using thrust::conj;
using thrust::cos;
using thrust::cosh;
using thrust::exp;
using thrust::log;
using thrust::log10;
using thrust::norm;
using thrust::polar;
using thrust::pow;
using thrust::sin;
using thrust::sinh;
using thrust::sqrt;
using thrust::tan;
using thrust::tanh;
}  // namespace pycuda
}
