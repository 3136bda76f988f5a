// Products of matrices of any of cuBLAS's types, one or a batch. What the BLAS has no type for is converted first.
#pragma once

#include <optional>

#include "cudart/blas/call.h"

namespace lanewise::cudart::blas {

struct Matrix {
  const char* name;
  cudaDataType type;
  const void* data;    ///< With `is_list`, an array of pointers in device memory, one for each of the batch.
  int rows, columns;   ///< As it is stored,
  int leading;         ///< column after column.
  int64_t stride = 0;  ///< In elements, from one of the batch to the next.
  bool is_list = false;
  char operation = 'N';
};

/// What follows the product, in this order. The vectors have one column.
struct Epilogue {
  std::optional<Matrix> bias;
  std::optional<Matrix> before_gelu;  ///< Written, or with `GeluGradient` read.
  enum class Activation : uint8_t { None, Relu, Gelu, GeluGradient } activation = Activation::None;
  std::optional<Matrix> sums;  ///< Of the rows of D or of op(A), or of the columns of op(B).
  char summed = 'D';
};

/// D = alpha op(A) op(B) + beta op(C). The operation of D says how it is stored.
struct Product {
  Matrix a, b, c, d;
  cudaDataType factor_type;
  int batch = 1;
  Epilogue epilogue = {};
};

/// The usual type of alpha and beta.
cudaDataType factor_type_of(cublasComputeType_t compute, cudaDataType result);
/// Refuses one whose shapes or types do not fit.
void check_product(const Product& product);
void submit_product(Call& call, const Product& product, const void* alpha, const void* beta);

/// cuBLAS's usual arguments, where A is m by k after its operation.
Product product_of(cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k, Matrix a, Matrix b,
                   Matrix c, cudaDataType factor_type, int batch);

}  // namespace lanewise::cudart::blas
