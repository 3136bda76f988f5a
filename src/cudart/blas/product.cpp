#include "cudart/blas/product.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "support/text.h"

namespace lanewise::cudart::blas {
namespace {

size_t bytes_of(cudaDataType type) {
  switch (type) {
    case CUDA_R_8I: return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    case CUDA_R_32F:
    case CUDA_R_32I: return 4;
    case CUDA_R_64F:
    case CUDA_C_32F: return 8;
    case CUDA_C_64F: return 16;
    default: refuse_unsupported(cat("the data type ", static_cast<int>(type)));
  }
}

struct Bfloat {
  explicit Bfloat(float value) {
    const auto wide = std::bit_cast<uint32_t>(value);
    bits = std::isnan(value) ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

/// Calls `use` with the pointer that the real `type` calls for.
void with_elements(cudaDataType type, const void* data, auto use) {
  void* start = const_cast<void*>(data);
  switch (type) {
    case CUDA_R_8I: return use(static_cast<int8_t*>(start));
    case CUDA_R_32I: return use(static_cast<int32_t*>(start));
    case CUDA_R_16F: return use(static_cast<_Float16*>(start));
    case CUDA_R_16BF: return use(static_cast<Bfloat*>(start));
    case CUDA_R_32F: return use(static_cast<float*>(start));
    default: return use(static_cast<double*>(start));
  }
}

int rows_after(const Matrix& x) { return x.operation == 'N' ? x.rows : x.columns; }
int columns_after(const Matrix& x) { return x.operation == 'N' ? x.columns : x.rows; }

Region memory_of(const Matrix& x, bool is_written) {
  return region_of(x.name, x.data, bytes_of(x.type), x.rows, x.columns, x.leading, is_written);
}

void for_each_matrix(auto& product, auto visit) {
  visit(product.a, false), visit(product.b, false), visit(product.d, true);
  if (product.c.data != nullptr) visit(product.c, false);
  auto& [bias, before_gelu, activation, sums, summed] = product.epilogue;
  if (bias) visit(*bias, false);
  if (before_gelu) visit(*before_gelu, activation == Epilogue::Activation::Gelu);
  if (sums) visit(*sums, true);
}

/// A matrix after its operation, converted, with no gaps.
template <class T>
struct Packed {
  Packed(int rows, int columns) : rows(rows), columns(columns), values(size_t{1} * rows * columns) {}
  explicit Packed(const Matrix& x) : Packed(rows_after(x), columns_after(x)) {
    pair_with(x, [](T& own, const auto& stored) { own = static_cast<T>(stored); });
  }

  void store(const Matrix& x) {
    pair_with(x, []<class Stored>(const T& own, Stored& stored) {
      if constexpr (std::is_same_v<Stored, int8_t>) {
        stored = static_cast<int8_t>(std::clamp<T>(std::nearbyint(own), -128, 127));
      } else if constexpr (std::is_integral_v<Stored>) {
        stored = static_cast<Stored>(std::llrint(own));
      } else {
        stored = static_cast<Stored>(own);
      }
    });
  }
  T& operator()(size_t i, size_t j) { return values[j * rows + i]; }

  void pair_with(const Matrix& x, auto visit) {
    with_elements(x.type, x.data, [&](auto* stored) {
      for (size_t j = 0; j < static_cast<size_t>(x.columns); ++j) {
        for (size_t i = 0; i < static_cast<size_t>(x.rows); ++i) {
          visit(x.operation == 'N' ? (*this)(i, j) : (*this)(j, i), stored[j * x.leading + i]);
        }
      }
    });
  }

  int rows, columns;
  std::vector<T> values;
};

/// The approximation with tanh, which is cuBLASLt's.
template <class T>
T gelu_of(T x, bool gives_slope) {
  const T scale = std::sqrt(2 / std::numbers::pi_v<T>), cubic = 0.044715;
  const T tangent = std::tanh(scale * (x + cubic * x * x * x));
  if (!gives_slope) return x * (1 + tangent) / 2;
  return (1 + tangent) / 2 + x * (1 - tangent * tangent) * scale * (1 + 3 * cubic * x * x) / 2;
}

template <class T>
void apply_epilogue(const Product& product, Packed<T>& d) {
  using enum Epilogue::Activation;
  const Epilogue& epilogue = product.epilogue;
  if (epilogue.bias) {
    const Packed<T> bias(*epilogue.bias);
    for (int j = 0; j < d.columns; ++j) {
      for (int i = 0; i < d.rows; ++i) d(i, j) += bias.values[i];
    }
  }
  if (epilogue.activation == GeluGradient) {
    const Packed<T> before(*epilogue.before_gelu);
    for (size_t i = 0; i < d.values.size(); ++i) d.values[i] *= gelu_of(before.values[i], true);
  } else if (epilogue.activation != None) {
    if (epilogue.before_gelu) d.store(*epilogue.before_gelu);
    for (T& x : d.values) x = epilogue.activation == Relu ? std::max<T>(x, 0) : gelu_of(x, false);
  }
  if (!epilogue.sums) return;
  Packed<T> terms = epilogue.summed == 'D' ? d : Packed<T>(epilogue.summed == 'A' ? product.a : product.b);
  Packed<T> sums(epilogue.sums->rows, 1);
  for (int j = 0; j < terms.columns; ++j) {
    for (int i = 0; i < terms.rows; ++i) sums.values[epilogue.summed == 'B' ? j : i] += terms(i, j);
  }
  sums.store(*epilogue.sums);
}

/// Integers are summed as doubles, which is exact.
template <class T>
void multiply_converted(const Product& product, const Factor& alpha, const Factor& beta) {
  const auto value_of = [&](const Factor& factor) {
    return Packed<T>(Matrix{"", product.factor_type, factor.address(), 1, 1, 1}).values[0];
  };
  const int m = rows_after(product.d), n = columns_after(product.d), k = columns_after(product.a);
  // The BLAS transposes faster than a conversion can.
  const auto as_stored = [](Matrix x, std::optional<Packed<T>>& converted) {
    if (x.type == (sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F)) return x;
    const char operation = std::exchange(x.operation, 'N');
    x.data = converted.emplace(x).values.data(), x.leading = std::max(x.rows, 1), x.operation = operation;
    return x;
  };
  std::optional<Packed<T>> left, right;
  const Matrix a = as_stored(product.a, left), b = as_stored(product.b, right);
  const bool adds = value_of(beta) != 0;
  if (adds && product.c.data == nullptr) require_region("the product", memory_of(product.c, false));
  Packed<T> d = adds ? Packed<T>(product.c) : Packed<T>(m, n);
  fortran(typed<T>("gemm"), a.operation, b.operation, m, n, k, value_of(alpha), a.data, a.leading, b.data, b.leading,
          value_of(beta), d.values.data(), m);
  apply_epilogue(product, d);
  d.store(product.d);
}

bool is_complex_type(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

/// Whether one call of the BLAS does it all.
bool is_direct(const Product& product) {
  const auto& [a, b, c, d, type, batch, epilogue] = product;
  const bool has_type = type == CUDA_R_32F || type == CUDA_R_64F || is_complex_type(type);
  return has_type && a.type == type && d.type == type && c.data == d.data && c.leading == d.leading &&
         c.stride == d.stride && c.operation == 'N' && d.operation == 'N' && !epilogue.bias && !epilogue.sums &&
         epilogue.activation == Epilogue::Activation::None;
}

void multiply_once(const Product& product, const Factor& alpha, const Factor& beta) {
  const auto& [a, b, c, d, type, batch, epilogue] = product;
  if (is_direct(product)) {
    const char* name = type == CUDA_R_32F   ? "sgemm"
                       : type == CUDA_R_64F ? "dgemm"
                       : type == CUDA_C_32F ? "cgemm"
                                            : "zgemm";
    fortran(name, a.operation, b.operation, d.rows, d.columns, columns_after(a), alpha, a.data, a.leading, b.data,
            b.leading, beta, d.data, d.leading);
  } else if (a.type == CUDA_R_64F || a.type == CUDA_R_8I) {
    multiply_converted<double>(product, alpha, beta);
  } else {
    multiply_converted<float>(product, alpha, beta);
  }
}

bool have_fitting_types(const Product& product) {
  const cudaDataType in = product.a.type, out = product.d.type, factor = product.factor_type;
  if (product.b.type != in || product.c.type != out) return false;
  if (in == CUDA_R_8I) {
    return out == CUDA_R_32I ? factor == CUDA_R_32I : factor == CUDA_R_32F && (out == in || out == CUDA_R_32F);
  }
  if (bytes_of(in) == 2 && factor == CUDA_R_32F) return out == in || out == CUDA_R_32F;
  return out == in && factor == in && in != CUDA_R_16BF && in != CUDA_R_32I;
}

}  // namespace

cudaDataType factor_type_of(cublasComputeType_t compute, cudaDataType result) {
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return CUDA_R_16F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return CUDA_R_32I;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: return is_complex_type(result) ? CUDA_C_64F : CUDA_R_64F;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32: return is_complex_type(result) ? CUDA_C_32F : CUDA_R_32F;
  }
  refuse_unsupported(cat("the compute type ", static_cast<int>(compute)));
}

void check_product(const Product& product) {
  const auto& [a, b, c, d, type, batch, epilogue] = product;
  require_valid(batch >= 0, "batchCount");
  for_each_matrix(product, [](const Matrix& x, bool) { Call::require_shape(x.name, x.rows, x.columns, x.leading); });
  require_valid(rows_after(a) == rows_after(d) && columns_after(a) == rows_after(b) &&
                    columns_after(b) == columns_after(d) && rows_after(c) == rows_after(d) &&
                    columns_after(c) == columns_after(d),
                "the combination of the matrices' shapes");
  if (!have_fitting_types(product)) refuse_unsupported("this combination of types");
  if (is_complex_type(type) && !is_direct(product))
    refuse_unsupported("a complex product that is not plain and in place");
}

void submit_product(Call& call, const Product& product, const void* alpha, const void* beta) {
  check_product(product);
  if (product.batch == 0 || product.d.rows == 0 || product.d.columns == 0) return;
  const Factor first = call.factor("alpha", alpha, bytes_of(product.factor_type));
  const Factor second = call.factor("beta", beta, bytes_of(product.factor_type));
  for_each_matrix(product, [&](const Matrix& x, bool is_written) {
    if (x.is_list) return call.pointers(x.name, x.data, product.batch);
    // A stride may lead from one allocation to another, so each matrix is a region, unless they have no gaps between.
    Region region = memory_of(x, is_written);
    const int64_t step = x.stride * static_cast<int64_t>(region.alignment);
    const bool is_one = step == 0 || (x.leading == x.rows && static_cast<size_t>(step) == region.bytes);
    if (is_one && __builtin_mul_overflow(region.bytes, step == 0 ? 1 : product.batch, &region.bytes))
      region.bytes = SIZE_MAX;
    for (int i = 0; i < (is_one ? 1 : product.batch); ++i) {
      region.address = static_cast<const char*>(x.data) + i * step;
      call.note(region);
    }
  });
  call.submit([=, routine = call.routine()] {
    for (int i = 0; i < product.batch; ++i) {
      Product one = product;
      for_each_matrix(one, [&](Matrix& x, bool is_written) {
        if (x.is_list) {
          x.data = static_cast<const void* const*>(x.data)[i];
          require_region(routine, memory_of(x, is_written));
        } else {
          x.data = static_cast<const char*>(x.data) + i * x.stride * static_cast<int64_t>(bytes_of(x.type));
        }
      });
      multiply_once(one, first, second);
    }
  });
}

Product product_of(cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k, Matrix a, Matrix b,
                   Matrix c, cudaDataType factor_type, int batch) {
  const auto shape = [](Matrix& x, cublasOperation_t operation, int rows, int columns) {
    x.operation = letter_of(operation);
    x.rows = x.operation == 'N' ? rows : columns, x.columns = x.operation == 'N' ? columns : rows;
  };
  shape(a, transa, m, k), shape(b, transb, k, n), shape(c, CUBLAS_OP_N, m, n);
  return {a, b, c, c, factor_type, batch};
}

}  // namespace lanewise::cudart::blas
