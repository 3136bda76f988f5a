// cuBLAS's handles, and its copies of vectors and matrices.
#include <optional>

#include "cuda_runtime_api.h"
#include "cudart/blas/call.h"

namespace {

template <class Value>
cublasStatus_t set_field(cublasHandle_t handle, Value cublasContext::* field, Value value, bool is_valid = true) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!is_valid) return CUBLAS_STATUS_INVALID_VALUE;
  handle->*field = value;
  return CUBLAS_STATUS_SUCCESS;
}

template <class Value>
cublasStatus_t get_field(cublasHandle_t handle, Value cublasContext::* field, Value* value) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (value == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  *value = handle->*field;
  return CUBLAS_STATUS_SUCCESS;
}

/// A vector is a matrix of one row.
cublasStatus_t copy_matrix(int rows, int columns, int size, const void* from, int from_leading, void* to,
                           int to_leading, cudaMemcpyKind kind, std::optional<cudaStream_t> stream = {}) {
  if (rows < 0 || columns < 0 || size <= 0 || from_leading <= 0 || to_leading <= 0) return CUBLAS_STATUS_INVALID_VALUE;
  const size_t unit = size;
  const cudaError_t error =
      stream ? cudaMemcpy2DAsync(to, to_leading * unit, from, from_leading * unit, rows * unit, columns, kind, *stream)
             : cudaMemcpy2D(to, to_leading * unit, from, from_leading * unit, rows * unit, columns, kind);
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

std::pair<const char*, const char*> describe_status(cublasStatus_t status) {
#define LANEWISE_STATUS(name, text) \
  case CUBLAS_STATUS_##name: return {"CUBLAS_STATUS_" #name, text};
  switch (status) {
    LANEWISE_STATUS(SUCCESS, "success")
    LANEWISE_STATUS(NOT_INITIALIZED, "the library was not initialized")
    LANEWISE_STATUS(ALLOC_FAILED, "memory could not be allocated")
    LANEWISE_STATUS(INVALID_VALUE, "an argument is not valid")
    LANEWISE_STATUS(ARCH_MISMATCH, "the device lacks a feature")
    LANEWISE_STATUS(MAPPING_ERROR, "device memory could not be accessed")
    LANEWISE_STATUS(EXECUTION_FAILED, "the work failed on the device")
    LANEWISE_STATUS(INTERNAL_ERROR, "an internal operation failed")
    LANEWISE_STATUS(NOT_SUPPORTED, "the operation is not supported")
    LANEWISE_STATUS(LICENSE_ERROR, "a licence is missing")
  }
#undef LANEWISE_STATUS
  return {"<unknown>", "<unknown>"};
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  using namespace lanewise::cudart::blas;
  return status_of("cublasCreate", [&] {
    require_valid(handle != nullptr, "handle");
    if (!why_no_blas().empty()) throw Refusal{CUBLAS_STATUS_NOT_INITIALIZED, why_no_blas()};
    *handle = new cublasContext;
  });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int* version) {
  if (version == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* /*workspace*/, size_t /*bytes*/) {
  return handle == nullptr ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return set_field(handle, &cublasContext::stream, stream);
}
cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return get_field(handle, &cublasContext::stream, stream);
}
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  return set_field(handle, &cublasContext::pointer_mode, mode,
                   mode == CUBLAS_POINTER_MODE_HOST || mode == CUBLAS_POINTER_MODE_DEVICE);
}
cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return get_field(handle, &cublasContext::pointer_mode, mode);
}
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return set_field(handle, &cublasContext::math_mode, mode);
}
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return get_field(handle, &cublasContext::math_mode, mode);
}
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return set_field(handle, &cublasContext::atomics_mode, mode);
}
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  return get_field(handle, &cublasContext::atomics_mode, mode);
}

const char* cublasGetStatusName(cublasStatus_t status) { return describe_status(status).first; }
const char* cublasGetStatusString(cublasStatus_t status) { return describe_status(status).second; }

#define LANEWISE_COPIES(verb, kind)                                                                                   \
  cublasStatus_t cublas##verb##Vector(int n, int size, const void* x, int incx, void* y, int incy) {                  \
    return copy_matrix(1, n, size, x, incx, y, incy, kind);                                                           \
  }                                                                                                                   \
  cublasStatus_t cublas##verb##VectorAsync(int n, int size, const void* x, int incx, void* y, int incy,               \
                                           cudaStream_t stream) {                                                     \
    return copy_matrix(1, n, size, x, incx, y, incy, kind, stream);                                                   \
  }                                                                                                                   \
  cublasStatus_t cublas##verb##Matrix(int rows, int columns, int size, const void* a, int lda, void* b, int ldb) {    \
    return copy_matrix(rows, columns, size, a, lda, b, ldb, kind);                                                    \
  }                                                                                                                   \
  cublasStatus_t cublas##verb##MatrixAsync(int rows, int columns, int size, const void* a, int lda, void* b, int ldb, \
                                           cudaStream_t stream) {                                                     \
    return copy_matrix(rows, columns, size, a, lda, b, ldb, kind, stream);                                            \
  }
LANEWISE_COPIES(Set, cudaMemcpyHostToDevice)
LANEWISE_COPIES(Get, cudaMemcpyDeviceToHost)
