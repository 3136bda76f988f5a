// cuBLAS's routines under their own names.
#include "cudart/blas/matrices.h"

namespace lanewise::cudart::blas {
namespace {

template <class Name, auto Routine, class... Arguments>
cublasStatus_t entry_point(cublasHandle_t handle, Arguments... arguments) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  return status_of(Name::text(), [&] {
    Call call(Name::text(), *handle);
    Routine(call, arguments...);
  });
}

/// Before CUDA 11 a data type stood for the type of the computation.
cudaDataType factor_type_of(cudaDataType compute, cudaDataType /*result*/) { return compute; }
using blas::factor_type_of;

template <class Compute>
struct MixedRoutines {
  static void strided(Call& call, Operation transa, Operation transb, int m, int n, int k, const void* alpha,
                      const void* a, cudaDataType a_type, int lda, long long stride_a, const void* b,
                      cudaDataType b_type, int ldb, long long stride_b, const void* beta, void* c, cudaDataType c_type,
                      int ldc, long long stride_c, int batch, Compute compute, cublasGemmAlgo_t /*algorithm*/) {
    const Product product = product_of(transa, transb, m, n, k, {"A", a_type, a, 0, 0, lda, stride_a},
                                       {"B", b_type, b, 0, 0, ldb, stride_b}, {"C", c_type, c, 0, 0, ldc, stride_c},
                                       factor_type_of(compute, c_type), batch);
    submit_product(call, product, alpha, beta);
  }
  static void single(Call& call, Operation transa, Operation transb, int m, int n, int k, const void* alpha,
                     const void* a, cudaDataType a_type, int lda, const void* b, cudaDataType b_type, int ldb,
                     const void* beta, void* c, cudaDataType c_type, int ldc, Compute compute,
                     cublasGemmAlgo_t algorithm) {
    strided(call, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c, c_type, ldc, 0, 1,
            compute, algorithm);
  }
  static void batched(Call& call, Operation transa, Operation transb, int m, int n, int k, const void* alpha,
                      const void* const* a, cudaDataType a_type, int lda, const void* const* b, cudaDataType b_type,
                      int ldb, const void* beta, void* const* c, cudaDataType c_type, int ldc, int batch,
                      Compute compute, cublasGemmAlgo_t /*algorithm*/) {
    const Product product =
        product_of(transa, transb, m, n, k, {"A", a_type, a, 0, 0, lda, 0, true}, {"B", b_type, b, 0, 0, ldb, 0, true},
                   {"C", c_type, c, 0, 0, ldc, 0, true}, factor_type_of(compute, c_type), batch);
    submit_product(call, product, alpha, beta);
  }
};

void gemm_in_floats(Call& call, Operation transa, Operation transb, int m, int n, int k, const float* alpha,
                    const void* a, cudaDataType a_type, int lda, const void* b, cudaDataType b_type, int ldb,
                    const float* beta, void* c, cudaDataType c_type, int ldc) {
  MixedRoutines<cudaDataType>::single(call, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                                      c_type, ldc, CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
}

/// The type of the entry point that has a handle in the place of a routine's `Call`.
template <class... Arguments>
auto signature_of(void (*)(Call&, Arguments...)) -> cublasStatus_t (*)(cublasHandle_t, Arguments...);

}  // namespace

// The loader binds each name to an instance of `entry_point`, which saves writing out its parameters once more.
#define LANEWISE_EXPORT(name, ...)                                                                       \
  extern "C" __attribute__((visibility("hidden"))) decltype(signature_of(__VA_ARGS__)) choose_##name() { \
    struct Name {                                                                                        \
      static const char* text() { return #name; }                                                        \
    };                                                                                                   \
    return entry_point<Name, __VA_ARGS__>;                                                               \
  }                                                                                                      \
  std::remove_pointer_t<decltype(choose_##name())> exported_##name __asm__(#name)                        \
      __attribute__((ifunc("choose_" #name)));
#define LANEWISE_EXPORT_FROM(Routines, name, routine) \
  LANEWISE_EXPORT(name, Routines::routine)            \
  static_assert(std::is_same_v<decltype(choose_##name()), decltype(&::name)>);
#define LANEWISE_ROUTINE(name, routine, T, ...) LANEWISE_EXPORT_FROM(Routines<T>, name, routine)
#define LANEWISE_PRODUCT(name, routine, T, ...) LANEWISE_EXPORT_FROM(ProductRoutines<T>, name, routine)

__LANEWISE_BLAS(LANEWISE_ROUTINE)
__LANEWISE_BLAS_PRODUCTS(LANEWISE_PRODUCT, H, __half)
LANEWISE_EXPORT(cublasSgemmEx, gemm_in_floats)
LANEWISE_EXPORT(cublasGemmEx, MixedRoutines<cublasComputeType_t>::single)
LANEWISE_EXPORT(cublasGemmBatchedEx, MixedRoutines<cublasComputeType_t>::batched)
LANEWISE_EXPORT(cublasGemmStridedBatchedEx, MixedRoutines<cublasComputeType_t>::strided)
LANEWISE_EXPORT(cublasGemmExByDataType, MixedRoutines<cudaDataType>::single)
LANEWISE_EXPORT(cublasGemmBatchedExByDataType, MixedRoutines<cudaDataType>::batched)
LANEWISE_EXPORT(cublasGemmStridedBatchedExByDataType, MixedRoutines<cudaDataType>::strided)

}  // namespace lanewise::cudart::blas
