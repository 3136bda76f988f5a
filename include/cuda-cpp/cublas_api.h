/* cuBLAS's types and routines. Programs include cublas_v2.h. */
#pragma once
#define CUBLAS_API_H_

#include <stdint.h>

#include "cuComplex.h"
#include "driver_types.h"
#include "lanewise_host/blas.def"
#include "library_types.h"
#ifdef __cplusplus
#include "cuda_bf16.h"
#include "cuda_fp16.h"
#endif

#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION (CUBLAS_VER_MAJOR * 10000 + CUBLAS_VER_MINOR * 100 + CUBLAS_VER_PATCH)

typedef enum {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_NOT_INITIALIZED = 1,
  CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_ARCH_MISMATCH = 8,
  CUBLAS_STATUS_MAPPING_ERROR = 11,
  CUBLAS_STATUS_EXECUTION_FAILED = 13,
  CUBLAS_STATUS_INTERNAL_ERROR = 14,
  CUBLAS_STATUS_NOT_SUPPORTED = 15,
  CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;

typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = 2, CUBLAS_OP_CONJG } cublasOperation_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;

// clang-format off
#define __LANEWISE_ALGORITHMS(suffix) \
  CUBLAS_GEMM_ALGO0##suffix, CUBLAS_GEMM_ALGO1##suffix, CUBLAS_GEMM_ALGO2##suffix, CUBLAS_GEMM_ALGO3##suffix, \
  CUBLAS_GEMM_ALGO4##suffix, CUBLAS_GEMM_ALGO5##suffix, CUBLAS_GEMM_ALGO6##suffix, CUBLAS_GEMM_ALGO7##suffix, \
  CUBLAS_GEMM_ALGO8##suffix, CUBLAS_GEMM_ALGO9##suffix, CUBLAS_GEMM_ALGO10##suffix, CUBLAS_GEMM_ALGO11##suffix, \
  CUBLAS_GEMM_ALGO12##suffix, CUBLAS_GEMM_ALGO13##suffix, CUBLAS_GEMM_ALGO14##suffix, CUBLAS_GEMM_ALGO15##suffix
typedef enum {
  CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, __LANEWISE_ALGORITHMS(),
  CUBLAS_GEMM_ALGO16, CUBLAS_GEMM_ALGO17, CUBLAS_GEMM_ALGO18, CUBLAS_GEMM_ALGO19,
  CUBLAS_GEMM_ALGO20, CUBLAS_GEMM_ALGO21, CUBLAS_GEMM_ALGO22, CUBLAS_GEMM_ALGO23,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99, __LANEWISE_ALGORITHMS(_TENSOR_OP)
} cublasGemmAlgo_t;
#undef __LANEWISE_ALGORITHMS
// clang-format on

typedef enum {
  CUBLAS_DEFAULT_MATH = 0,
  CUBLAS_TENSOR_OP_MATH = 1,
  CUBLAS_PEDANTIC_MATH = 2,
  CUBLAS_TF32_TENSOR_OP_MATH = 3,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef enum {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_16F_PEDANTIC = 65,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC = 69,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_64F_PEDANTIC = 71,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32I_PEDANTIC = 73,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF = 75,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

typedef cudaDataType cublasDataType_t;
typedef struct cublasContext* cublasHandle_t;

/* Each routine also has its name with _v2. */
#define __LANEWISE_DECLARE(name, ...) \
  cublasStatus_t name(__VA_ARGS__);   \
  cublasStatus_t name##_v2(__VA_ARGS__) __asm__(#name);
#define __LANEWISE_DECLARE_ROUTINE(name, routine, T, ...) __LANEWISE_DECLARE(name, cublasHandle_t handle, __VA_ARGS__)

#ifdef __cplusplus
extern "C" {
__LANEWISE_BLAS_PRODUCTS(__LANEWISE_DECLARE_ROUTINE, H, __half)
#endif

__LANEWISE_BLAS(__LANEWISE_DECLARE_ROUTINE)
__LANEWISE_DECLARE(cublasCreate, cublasHandle_t* handle)
__LANEWISE_DECLARE(cublasDestroy, cublasHandle_t handle)
__LANEWISE_DECLARE(cublasGetVersion, cublasHandle_t handle, int* version)
__LANEWISE_DECLARE(cublasSetStream, cublasHandle_t handle, cudaStream_t stream)
__LANEWISE_DECLARE(cublasGetStream, cublasHandle_t handle, cudaStream_t* stream)
__LANEWISE_DECLARE(cublasSetPointerMode, cublasHandle_t handle, cublasPointerMode_t mode)
__LANEWISE_DECLARE(cublasGetPointerMode, cublasHandle_t handle, cublasPointerMode_t* mode)
__LANEWISE_DECLARE(cublasSetWorkspace, cublasHandle_t handle, void* workspace, size_t bytes)
#undef __LANEWISE_DECLARE
#undef __LANEWISE_DECLARE_ROUTINE

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode);
const char* cublasGetStatusName(cublasStatus_t status);
const char* cublasGetStatusString(cublasStatus_t status);

cublasStatus_t cublasSetVector(int n, int elemSize, const void* x, int incx, void* y, int incy);
cublasStatus_t cublasGetVector(int n, int elemSize, const void* x, int incx, void* y, int incy);
cublasStatus_t cublasSetMatrix(int rows, int cols, int elemSize, const void* A, int lda, void* B, int ldb);
cublasStatus_t cublasGetMatrix(int rows, int cols, int elemSize, const void* A, int lda, void* B, int ldb);
cublasStatus_t cublasSetVectorAsync(int n, int elemSize, const void* x, int incx, void* y, int incy,
                                    cudaStream_t stream);
cublasStatus_t cublasGetVectorAsync(int n, int elemSize, const void* x, int incx, void* y, int incy,
                                    cudaStream_t stream);
cublasStatus_t cublasSetMatrixAsync(int rows, int cols, int elemSize, const void* A, int lda, void* B, int ldb,
                                    cudaStream_t stream);
cublasStatus_t cublasGetMatrixAsync(int rows, int cols, int elemSize, const void* A, int lda, void* B, int ldb,
                                    cudaStream_t stream);

cublasStatus_t cublasSgemmEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n,
                             int k, const float* alpha, const void* A, cudaDataType Atype, int lda, const void* B,
                             cudaDataType Btype, int ldb, const float* beta, void* C, cudaDataType Ctype, int ldc);

/* In C++ the type of the computation may also be given as a cudaDataType, as it was before CUDA 11. */
#define __LANEWISE_MIXED_PRODUCTS(Compute, label)                                                                      \
  cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, \
                              int k, const void* alpha, const void* A, cudaDataType Atype, int lda, const void* B,     \
                              cudaDataType Btype, int ldb, const void* beta, void* C, cudaDataType Ctype, int ldc,     \
                              Compute computeType, cublasGemmAlgo_t algo) label(cublasGemmEx);                         \
  cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, \
                                     int n, int k, const void* alpha, const void* const A[], cudaDataType Atype,       \
                                     int lda, const void* const B[], cudaDataType Btype, int ldb, const void* beta,    \
                                     void* const C[], cudaDataType Ctype, int ldc, int batchCount,                     \
                                     Compute computeType, cublasGemmAlgo_t algo) label(cublasGemmBatchedEx);           \
  cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                                            int m, int n, int k, const void* alpha, const void* A, cudaDataType Atype, \
                                            int lda, long long strideA, const void* B, cudaDataType Btype, int ldb,    \
                                            long long strideB, const void* beta, void* C, cudaDataType Ctype, int ldc, \
                                            long long strideC, int batchCount, Compute computeType,                    \
                                            cublasGemmAlgo_t algo) label(cublasGemmStridedBatchedEx);
#define __LANEWISE_OWN_NAME(name)
#define __LANEWISE_OLDER_NAME(name) __asm__(#name "ByDataType")
__LANEWISE_MIXED_PRODUCTS(cublasComputeType_t, __LANEWISE_OWN_NAME)
#ifdef __cplusplus
}
__LANEWISE_MIXED_PRODUCTS(cudaDataType, __LANEWISE_OLDER_NAME)
#endif
#undef __LANEWISE_MIXED_PRODUCTS
#undef __LANEWISE_OWN_NAME
#undef __LANEWISE_OLDER_NAME
