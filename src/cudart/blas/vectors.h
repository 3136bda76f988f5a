// Levels 1 and 2 of cuBLAS, for each of its four types.
#pragma once

#include "cudart/blas/call.h"

namespace lanewise::cudart::blas {

using Operation = cublasOperation_t;
using Triangle = cublasFillMode_t;

inline int nonzero_step(int step) {
  require_valid(step != 0, "an increment of 0");
  return step;
}

template <class T>
struct VectorRoutines {
  using R = Real<T>;

  /// These give 0 for a step that is not positive.
  template <class Result>
  static void summarise(Call& call, const std::string& name, int n, const T* x, int incx, Result* result) {
    if (incx <= 0) n = 0;
    call.vector("x", x, n, incx);
    call.give(result, [=] { return n > 0 ? fortran<Result>(name, n, x, incx) : 0; });
  }
  static std::string with_real_result(const char* routine) {
    return Complex<T> ? kLetter<R> + typed<T>(routine) : typed<T>(routine);
  }
  static void amax(Call& call, int n, const T* x, int incx, int* result) {
    summarise(call, "i" + typed<T>("amax"), n, x, incx, result);
  }
  static void amin(Call& call, int n, const T* x, int incx, int* result) {
    summarise(call, "i" + typed<T>("amin"), n, x, incx, result);
  }
  static void asum(Call& call, int n, const T* x, int incx, R* result) {
    summarise(call, with_real_result("asum"), n, x, incx, result);
  }
  static void nrm2(Call& call, int n, const T* x, int incx, R* result) {
    summarise(call, with_real_result("nrm2"), n, x, incx, result);
  }

  static void dot(Call& call, const char* name, int n, const T* x, int incx, const T* y, int incy, T* result) {
    call.vector("x", x, n, incx), call.vector("y", y, n, incy);
    // A struct of two reals comes back in the same registers as a complex number.
    call.give(result, [=] { return fortran<T>(typed<T>(Complex<T> ? name : "dot"), n, x, incx, y, incy); });
  }
  static void dotu(Call& call, int n, const T* x, int incx, const T* y, int incy, T* result) {
    dot(call, "dotu", n, x, incx, y, incy, result);
  }
  static void dotc(Call& call, int n, const T* x, int incx, const T* y, int incy, T* result) {
    dot(call, "dotc", n, x, incx, y, incy, result);
  }

  static void axpy(Call& call, int n, const T* alpha, const T* x, int incx, T* y, int incy) {
    call.forward(typed<T>("axpy"), n, call.factor("alpha", alpha), call.vector("x", x, n, incx), incx,
                 call.vector("y", y, n, incy), incy);
  }
  static void copy(Call& call, int n, const T* x, int incx, T* y, int incy) {
    call.forward(typed<T>("copy"), n, call.vector("x", x, n, incx), incx, call.vector("y", y, n, incy), incy);
  }
  static void swap(Call& call, int n, T* x, int incx, T* y, int incy) {
    call.forward(typed<T>("swap"), n, call.vector("x", x, n, incx), incx, call.vector("y", y, n, incy), incy);
  }
  static void scal(Call& call, int n, const T* alpha, T* x, int incx) {
    call.forward(typed<T>("scal"), n, call.factor("alpha", alpha), call.vector("x", x, n, incx), incx);
  }
  static void real_scal(Call& call, int n, const R* alpha, T* x, int incx) {
    call.forward(kLetter<T> + typed<R>("scal"), n, call.factor("alpha", alpha), call.vector("x", x, n, incx), incx);
  }
  static void rot(Call& call, int n, T* x, int incx, T* y, int incy, const T* c, const T* s) {
    call.forward(typed<T>("rot"), n, call.vector("x", x, n, incx), incx, call.vector("y", y, n, incy), incy,
                 call.factor("c", c), call.factor("s", s));
  }

  static void gemv(Call& call, Operation trans, int m, int n, const T* alpha, const T* a, int lda, const T* x, int incx,
                   const T* beta, T* y, int incy) {
    const bool is_plain = trans == CUBLAS_OP_N;
    call.forward(typed<T>("gemv"), letter_of(trans), m, n, call.factor("alpha", alpha), call.matrix("A", a, m, n, lda),
                 lda, call.vector("x", x, is_plain ? n : m, incx), nonzero_step(incx), call.factor("beta", beta),
                 call.vector("y", y, is_plain ? m : n, incy), nonzero_step(incy));
  }
  static void gbmv(Call& call, Operation trans, int m, int n, int kl, int ku, const T* alpha, const T* a, int lda,
                   const T* x, int incx, const T* beta, T* y, int incy) {
    const bool is_plain = trans == CUBLAS_OP_N;
    require_valid(m >= 0 && kl >= 0 && ku >= 0 && int64_t{kl} + ku < lda, "the band");
    call.forward(typed<T>("gbmv"), letter_of(trans), m, n, kl, ku, call.factor("alpha", alpha),
                 call.matrix("A", a, kl + ku + 1, n, lda), lda, call.vector("x", x, is_plain ? n : m, incx),
                 nonzero_step(incx), call.factor("beta", beta), call.vector("y", y, is_plain ? m : n, incy),
                 nonzero_step(incy));
  }
  static void hemv(Call& call, Triangle uplo, int n, const T* alpha, const T* a, int lda, const T* x, int incx,
                   const T* beta, T* y, int incy) {
    call.forward(typed<T>(Complex<T> ? "hemv" : "symv"), letter_of(uplo), n, call.factor("alpha", alpha),
                 call.matrix("A", a, n, n, lda), lda, call.vector("x", x, n, incx), nonzero_step(incx),
                 call.factor("beta", beta), call.vector("y", y, n, incy), nonzero_step(incy));
  }

  template <bool Solves>
  static void triangular(Call& call, Triangle uplo, Operation trans, cublasDiagType_t diag, int n, const T* a, int lda,
                         T* x, int incx) {
    call.forward(typed<T>(Solves ? "trsv" : "trmv"), letter_of(uplo), letter_of(trans), letter_of(diag), n,
                 call.matrix("A", a, n, n, lda), lda, call.vector("x", x, n, incx), nonzero_step(incx));
  }
  static constexpr auto trmv = triangular<false>, trsv = triangular<true>;

  template <bool Conjugates>
  static void add_outer(Call& call, int m, int n, const T* alpha, const T* x, int incx, const T* y, int incy, T* a,
                        int lda) {
    call.forward(typed<T>(Conjugates   ? "gerc"
                          : Complex<T> ? "geru"
                                       : "ger"),
                 m, n, call.factor("alpha", alpha), call.vector("x", x, m, incx), nonzero_step(incx),
                 call.vector("y", y, n, incy), nonzero_step(incy), call.matrix("A", a, m, n, lda), lda);
  }
  static constexpr auto geru = add_outer<false>, gerc = add_outer<true>;

  static void her(Call& call, Triangle uplo, int n, const R* alpha, const T* x, int incx, T* a, int lda) {
    call.forward(typed<T>(Complex<T> ? "her" : "syr"), letter_of(uplo), n, call.factor("alpha", alpha),
                 call.vector("x", x, n, incx), nonzero_step(incx), call.matrix("A", a, n, n, lda), lda);
  }
};

}  // namespace lanewise::cudart::blas
