// Level 3 of cuBLAS and its batched factorisations, for each of its types.
#pragma once

#include <algorithm>

#include "cudart/blas/product.h"
#include "cudart/blas/vectors.h"

namespace lanewise::cudart::blas {

using Side = cublasSideMode_t;

template <class T>
struct ProductRoutines {
  static constexpr cudaDataType kType = Complex<T>       ? (sizeof(T) == 8 ? CUDA_C_32F : CUDA_C_64F)
                                        : sizeof(T) == 2 ? CUDA_R_16F
                                        : sizeof(T) == 4 ? CUDA_R_32F
                                                         : CUDA_R_64F;

  static void gemm_strided(Call& call, Operation transa, Operation transb, int m, int n, int k, const T* alpha,
                           const T* a, int lda, long long stride_a, const T* b, int ldb, long long stride_b,
                           const T* beta, T* c, int ldc, long long stride_c, int batch) {
    const Product product =
        product_of(transa, transb, m, n, k, {"A", kType, a, 0, 0, lda, stride_a}, {"B", kType, b, 0, 0, ldb, stride_b},
                   {"C", kType, c, 0, 0, ldc, stride_c}, kType, batch);
    submit_product(call, product, alpha, beta);
  }
  static void gemm(Call& call, Operation transa, Operation transb, int m, int n, int k, const T* alpha, const T* a,
                   int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {
    gemm_strided(call, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);
  }
  static void gemm_batched(Call& call, Operation transa, Operation transb, int m, int n, int k, const T* alpha,
                           const T* const* a, int lda, const T* const* b, int ldb, const T* beta, T* const* c, int ldc,
                           int batch) {
    const Product product =
        product_of(transa, transb, m, n, k, {"A", kType, a, 0, 0, lda, 0, true}, {"B", kType, b, 0, 0, ldb, 0, true},
                   {"C", kType, c, 0, 0, ldc, 0, true}, kType, batch);
    submit_product(call, product, alpha, beta);
  }
};

template <class T>
struct Routines : VectorRoutines<T>, ProductRoutines<T> {
  /// One that is `rows` by `columns` after its operation.
  static const T* operand(Call& call, const char* name, const T* x, Operation trans, int rows, int columns, int ld) {
    return letter_of(trans) == 'N' ? call.matrix(name, x, rows, columns, ld) : call.matrix(name, x, columns, rows, ld);
  }
  static const T* square_on(Call& call, Side side, const T* a, int m, int n, int lda) {
    return side == CUBLAS_SIDE_LEFT ? call.matrix("A", a, m, m, lda) : call.matrix("A", a, n, n, lda);
  }
  /// A complex matrix's update with itself allows only the transpose that suits it.
  static char update_letter(Operation trans, Operation excluded) {
    require_valid(!Complex<T> || trans != excluded, "trans");
    return letter_of(trans);
  }

  template <bool IsHermitian>
  static void symmetric(Call& call, Side side, Triangle uplo, int m, int n, const T* alpha, const T* a, int lda,
                        const T* b, int ldb, const T* beta, T* c, int ldc) {
    call.forward(typed<T>(IsHermitian ? "hemm" : "symm"), letter_of(side), letter_of(uplo), m, n,
                 call.factor("alpha", alpha), square_on(call, side, a, m, n, lda), lda, call.matrix("B", b, m, n, ldb),
                 ldb, call.factor("beta", beta), call.matrix("C", c, m, n, ldc), ldc);
  }
  static constexpr auto symm = symmetric<false>, hemm = symmetric<true>;

  template <class F, bool IsHermitian>
  static void rank_update(Call& call, Triangle uplo, Operation trans, int n, int k, const F* alpha, const T* a, int lda,
                          const F* beta, T* c, int ldc) {
    call.forward(typed<T>(IsHermitian ? "herk" : "syrk"), letter_of(uplo),
                 update_letter(trans, IsHermitian ? CUBLAS_OP_T : CUBLAS_OP_C), n, k, call.factor("alpha", alpha),
                 operand(call, "A", a, trans, n, k, lda), lda, call.factor("beta", beta),
                 call.matrix("C", c, n, n, ldc), ldc);
  }
  static constexpr auto syrk = rank_update<T, false>;
  static constexpr auto herk = rank_update<Real<T>, true>;

  static void syr2k(Call& call, Triangle uplo, Operation trans, int n, int k, const T* alpha, const T* a, int lda,
                    const T* b, int ldb, const T* beta, T* c, int ldc) {
    call.forward(typed<T>("syr2k"), letter_of(uplo), update_letter(trans, CUBLAS_OP_C), n, k,
                 call.factor("alpha", alpha), operand(call, "A", a, trans, n, k, lda), lda,
                 operand(call, "B", b, trans, n, k, ldb), ldb, call.factor("beta", beta),
                 call.matrix("C", c, n, n, ldc), ldc);
  }

  static void trsm(Call& call, Side side, Triangle uplo, Operation trans, cublasDiagType_t diag, int m, int n,
                   const T* alpha, const T* a, int lda, T* b, int ldb) {
    call.forward(typed<T>("trsm"), letter_of(side), letter_of(uplo), letter_of(trans), letter_of(diag), m, n,
                 call.factor("alpha", alpha), square_on(call, side, a, m, n, lda), lda, call.matrix("B", b, m, n, ldb),
                 ldb);
  }
  /// Unlike the BLAS's, it has a result of its own.
  static void trmm(Call& call, Side side, Triangle uplo, Operation trans, cublasDiagType_t diag, int m, int n,
                   const T* alpha, const T* a, int lda, const T* b, int ldb, T* c, int ldc) {
    square_on(call, side, a, m, n, lda), call.matrix("B", b, m, n, ldb), call.matrix("C", c, m, n, ldc);
    const char letters[] = {letter_of(side), letter_of(uplo), letter_of(trans), letter_of(diag)};
    call.submit([=, factor = call.factor("alpha", alpha)] {
      if (b != c) fortran(typed<T>("lacpy"), 'A', m, n, b, ldb, c, ldc);
      fortran(typed<T>("trmm"), letters[0], letters[1], letters[2], letters[3], m, n, factor, a, lda, c, ldc);
    });
  }

  static void fill_matrix(T* c, int64_t m, int64_t n, int64_t ldc, auto element) {
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = 0; i < m; ++i) put_number(c[j * ldc + i], element(i, j));
    }
  }
  /// A matrix whose factor is zero need not exist.
  static void geam(Call& call, Operation transa, Operation transb, int m, int n, const T* alpha, const T* a, int lda,
                   const T* beta, const T* b, int ldb, T* c, int ldc) {
    const auto term = [&](const char* name, Operation trans, Factor factor, const T* x, int64_t ld) {
      using Number = decltype(number_in(*x));
      require_valid(x != c || (trans == CUBLAS_OP_N && ld == ldc), "a result in the place of a transposed operand");
      if (factor.on_device != nullptr ? x != nullptr : number_in(factor.as<T>()) != Number(0)) {
        operand(call, name, x, trans, m, n, static_cast<int>(ld));
      }
      return [=, routine = call.routine()](int64_t i, int64_t j) {
        const Number scale = number_in(factor.as<T>());
        if (scale == Number(0)) return scale;
        if (x == nullptr) require_region(routine, {name, x, sizeof(T), 1, false});
        Number value = number_in(x[trans == CUBLAS_OP_N ? j * ld + i : i * ld + j]);
        if constexpr (Complex<T>) value = trans == CUBLAS_OP_C ? conj(value) : value;
        return scale * value;
      };
    };
    const auto first = term("A", transa, call.factor("alpha", alpha), a, lda);
    const auto second = term("B", transb, call.factor("beta", beta), b, ldb);
    call.matrix("C", c, m, n, ldc);
    call.submit([=] { fill_matrix(c, m, n, ldc, [&](int64_t i, int64_t j) { return first(i, j) + second(i, j); }); });
  }
  static void dgmm(Call& call, Side side, int m, int n, const T* a, int lda, const T* x, int incx, T* c, int ldc) {
    const bool is_left = letter_of(side) == 'L';
    const int count = is_left ? m : n;
    call.matrix("A", a, m, n, lda), call.vector("x", x, count, incx), call.matrix("C", c, m, n, ldc);
    call.submit([=] {
      fill_matrix(c, m, n, ldc, [&](int64_t i, int64_t j) {
        return number_in(a[j * lda + i]) * number_in(x[((is_left ? i : j) - (incx < 0 ? count - 1 : 0)) * incx]);
      });
    });
  }

  /// Gives a function that fetches one matrix of a batch, when the work's turn has come.
  template <class Element>
  static auto batch_of(Call& call, const char* name, Element* const* list, int rows, int columns, int ld, int count) {
    require_valid(count >= 0, "batchSize");
    Call::require_shape(name, rows, columns, ld);
    call.pointers(name, list, count);
    return [=, routine = call.routine()](int64_t i) {
      require_region(routine, region_of(name, list[i], sizeof(T), rows, columns, ld, false));
      return list[i];
    };
  }
  static int factor_without_pivots(int n, T* a, int64_t lda) {
    for (int k = 0; k < n; ++k) {
      T* column = a + k * lda;
      if (std::abs(number_in(column[k])) == 0) return k + 1;
      for (int i = k + 1; i < n; ++i) put_number(column[i], number_in(column[i]) / number_in(column[k]));
      for (T* later = column + lda; later < a + n * lda; later += lda) {
        for (int i = k + 1; i < n; ++i)
          put_number(later[i], number_in(later[i]) - number_in(column[i]) * number_in(later[k]));
      }
    }
    return 0;
  }
  static void solve_factored(char trans, int n, int columns, const T* a, int lda, const int* pivots, T* b, int ldb) {
    std::vector<int> rows(n);
    for (int i = 0; i < n; ++i) rows[i] = pivots != nullptr ? pivots[i] : i + 1;
    if (std::ranges::any_of(rows, [&](int row) { return row < 1 || row > n; })) {
      require_region("a factored matrix", {"the row that a pivot names", nullptr, sizeof(T), 1, false});
    }
    int info = 0;
    fortran(typed<T>("getrs"), trans, n, columns, a, lda, rows.data(), b, ldb, &info);
  }

  static void getrf_batched(Call& call, int n, T* const* a, int lda, int* pivots, int* info, int batch) {
    const auto matrix = batch_of(call, "A", a, n, n, lda, batch);
    if (pivots != nullptr) call.array("pivots", pivots, size_t{1} * n * batch);
    if (pivots != nullptr || info != nullptr) call.array("info", info, batch);
    call.submit([=] {
      for (int64_t i = 0; i < batch; ++i) {
        int outcome = pivots == nullptr ? factor_without_pivots(n, matrix(i), lda) : 0;
        if (pivots != nullptr) fortran(typed<T>("getrf"), n, n, matrix(i), lda, pivots + i * n, &outcome);
        if (info != nullptr) info[i] = outcome;
      }
    });
  }
  /// This `info` is on the host.
  static void getrs_batched(Call& call, Operation trans, int n, int nrhs, const T* const* a, int lda, const int* pivots,
                            T* const* b, int ldb, int* info, int batch) {
    const auto matrix = batch_of(call, "A", a, n, n, lda, batch);
    const auto sides = batch_of(call, "B", b, n, nrhs, ldb, batch);
    if (pivots != nullptr) call.array("pivots", pivots, size_t{1} * n * batch);
    if (info != nullptr) *info = 0;
    call.submit([=, letter = letter_of(trans)] {
      for (int64_t i = 0; i < batch; ++i) {
        solve_factored(letter, n, nrhs, matrix(i), lda, pivots != nullptr ? pivots + i * n : nullptr, sides(i), ldb);
      }
    });
  }
  static void getri_batched(Call& call, int n, const T* const* a, int lda, const int* pivots, T* const* c, int ldc,
                            int* info, int batch) {
    const auto matrix = batch_of(call, "A", a, n, n, lda, batch);
    const auto inverse = batch_of(call, "C", c, n, n, ldc, batch);
    if (pivots != nullptr) call.array("pivots", pivots, size_t{1} * n * batch);
    call.array("info", info, batch);
    call.submit([=] {
      for (int64_t i = 0; i < batch; ++i) {
        const T* factors = matrix(i);
        info[i] = 0;
        for (int k = n; k > 0; --k) info[i] = std::abs(number_in(factors[(k - 1) * (lda + 1L)])) == 0 ? k : info[i];
        fill_matrix(inverse(i), n, n, ldc,
                    [](int64_t row, int64_t column) { return decltype(number_in(T()))(row == column); });
        solve_factored('N', n, n, factors, lda, pivots != nullptr ? pivots + i * n : nullptr, inverse(i), ldc);
      }
    });
  }
};

}  // namespace lanewise::cudart::blas
