// OpenBLAS, which is opened when a program first makes a handle.
#pragma once

#include <complex>
#include <string>
#include <type_traits>

#include "cuComplex.h"

namespace lanewise::cudart::blas {

/// Empty if it is open.
const std::string& why_no_blas();
/// By its name in the library, such as "sgemm_".
void* blas_symbol(const std::string& name);

template <class T>
concept Complex = std::is_same_v<T, cuComplex> || std::is_same_v<T, cuDoubleComplex>;
template <class T>
using Real = std::conditional_t<sizeof(T) == (Complex<T> ? 8 : 4), float, double>;
template <class T>
constexpr char kLetter = Complex<T>       ? (sizeof(T) == 8 ? 'c' : 'z')
                         : sizeof(T) == 4 ? 's'
                                          : 'd';

/// As a number that C++ can compute with, and back.
template <class T>
auto number_in(const T& x) {
  if constexpr (Complex<T>) {
    return std::complex(x.x, x.y);
  } else {
    return x;
  }
}
template <class T>
void put_number(T& target, const auto& x) {
  if constexpr (Complex<T>) {
    target = {x.real(), x.imag()};
  } else {
    target = x;
  }
}

/// Fortran takes every argument by its address, and then the lengths of the texts among them.
template <class Result = void, class... Arguments>
Result fortran(const std::string& name, const Arguments&... arguments) {
  const auto address = [](const auto& argument) -> const void* {
    if constexpr (requires { argument.address(); }) {
      return argument.address();
    } else if constexpr (std::is_pointer_v<std::decay_t<decltype(argument)>>) {
      return argument;
    } else {
      return &argument;
    }
  };
  using Function = Result(decltype(address(arguments))..., size_t, size_t, size_t, size_t);
  return reinterpret_cast<Function*>(blas_symbol(name + "_"))(address(arguments)..., 1, 1, 1, 1);
}

/// The name of `routine` for the type.
template <class T>
std::string typed(const char* routine) {
  return kLetter<T> + std::string(routine);
}

}  // namespace lanewise::cudart::blas
