// nvcc: -lcublas -lcublasLt
// cuBLAS and cuBLASLt, on small whole numbers, whose products are exact in every type.
#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstdio>

constexpr int m = 24, n = 16, k = 8, kSize = 1024;

template <class T>
T* numbers(int seed) {
  T* values;
  cudaMallocManaged(&values, kSize * sizeof(T));
  for (int i = 0; i < kSize; ++i) values[i] = T(float((i * i + seed * i + seed) % 7 - 3));
  return values;
}

template <class T>
void show(const char* name, cublasStatus_t status, const T* values, double unit = 1) {
  cudaDeviceSynchronize();
  double sum = 0;
  for (int i = 0; i < kSize; ++i) sum += float(values[i]) * (i % 13 + 1);
  printf("%s: %s, %.0f\n", name, cublasGetStatusName(status), sum / unit);
}

__global__ void set(float* target, float value) { *target = value; }

void with_epilogue(const char* name, cublasLtEpilogue_t epilogue, const float* a, const float* b) {
  cublasLtHandle_t handle;
  cublasLtMatmulDesc_t product;
  cublasLtMatrixLayout_t a_layout, b_layout, d_layout;
  cublasLtCreate(&handle);
  cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const cublasOperation_t transposed = CUBLAS_OP_T;
  float *bias = numbers<float>(5), *d = numbers<float>(6);
  cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed);
  cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue);
  cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias);
  cublasLtMatrixLayoutCreate(&a_layout, CUDA_R_32F, k, m, k);
  cublasLtMatrixLayoutCreate(&b_layout, CUDA_R_32F, k, n, k);
  cublasLtMatrixLayoutCreate(&d_layout, CUDA_R_32F, m, n, m + 8);
  const float one = 1;
  // A GPU approximates GELU, so its last digits are not shown.
  show(name,
       cublasLtMatmul(handle, product, &one, a, a_layout, b, b_layout, &one, numbers<float>(7), d_layout, d, d_layout,
                      nullptr, nullptr, 0, 0),
       d, epilogue == CUBLASLT_EPILOGUE_GELU_BIAS ? 100 : 1);
  cublasLtDestroy(handle);
}

int main() {
  cublasHandle_t handle;
  cudaStream_t stream;
  cublasCreate(&handle);
  cudaStreamCreate(&stream);
  cublasSetStream(handle, stream);
  float *a = numbers<float>(1), *b = numbers<float>(2), *c = numbers<float>(3);
  const float two = 2, minus = -1;
  const auto N = CUBLAS_OP_N, T = CUBLAS_OP_T;

  float dot, sum;
  int largest;
  cublasSdot(handle, 100, a, 2, b, 3, &dot);
  cublasSasum(handle, 100, a, 1, &sum);
  cublasIsamax(handle, 100, a + 1, 1, &largest);
  cuComplex product;
  cublasCdotc(handle, 50, reinterpret_cast<cuComplex*>(a), 1, reinterpret_cast<cuComplex*>(b), 1, &product);
  printf("dot %g, asum %g, amax %d, dotc %g %g\n", dot, sum, largest, product.x, product.y);
  show("axpy", cublasSaxpy(handle, 300, &two, a, -1, c, 2), c);
  show("gemv", cublasSgemv(handle, T, m, n, &two, a, m + 1, b, 1, &minus, c, 1), c);
  show("gemm", cublasSgemm(handle, T, N, m, n, k, &two, a, k + 1, b, k, &minus, c, m + 2), c);
  show("strided", cublasSgemmStridedBatched(handle, N, T, m, n, k, &two, a, m, 0, b, n, 200, &minus, c, m, 400, 2), c);
  show("syrk", cublasSsyrk(handle, CUBLAS_FILL_MODE_UPPER, N, n, k, &two, a, n, &minus, c, n), c);
  show("geam", cublasSgeam(handle, T, N, m, n, &two, a, n, &minus, b, m, c, m), c);
  show("trsm",
       cublasStrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, N, CUBLAS_DIAG_UNIT, 4, n, &two, a, m, c, m), c);

  double **lists, *x = numbers<double>(1), *y = numbers<double>(2);
  cudaMallocManaged(&lists, 4 * sizeof(double*));
  lists[0] = x + 300, lists[1] = x, lists[2] = y + 512, lists[3] = y;
  const double three = 3;
  show("batched", cublasDgemmBatched(handle, N, N, m, n, k, &three, lists, m, lists, k, &three, lists + 2, m, 2), y);

  float* r = numbers<float>(3);
  show("symm", cublasSsymm(handle, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, m, n, &two, a, n, b, m, &minus, r, m), r);
  show("trmm",
       cublasStrmm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, T, CUBLAS_DIAG_NON_UNIT, m, n, &two, a, m, b, m, r,
                   m),
       r);
  show("dgmm", cublasSdgmm(handle, CUBLAS_SIDE_RIGHT, m, n, a, m, b, 2, r, m), r);
  show("ger", cublasSger(handle, m, n, &two, a, 1, b, 3, r, m), r);
  int* whole = numbers<int>(1);
  const int unit = 1;
  show("bytes",
       cublasGemmEx(handle, T, N, m, n, 16, &unit, numbers<int8_t>(2), CUDA_R_8I, 16, numbers<int8_t>(3), CUDA_R_8I, 16,
                    &unit, whole, CUDA_R_32I, m, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT),
       whole);
  for (int i = 0; i < 3; ++i) x[i * 4] += 0.5;
  cublasDgetrfBatched(handle, 3, lists + 1, 3, whole, whole + 8, 1);
  cublasDgetriBatched(handle, 3, lists + 1, 3, whole, lists + 3, 3, whole + 9, 1);
  cudaDeviceSynchronize();
  printf("inverse: pivots %d %d %d, info %d %d, %.6f %.6f\n", whole[0], whole[1], whole[2], whole[8], whole[9], y[1],
         y[8]);

  half* h = numbers<half>(3);
  const half one = 1.0f;
  show("half", cublasHgemm(handle, N, N, m, n, k, &one, numbers<half>(1), m, numbers<half>(2), k, &one, h, m), h);
  c = numbers<float>(4);
  show("bfloat16",
       cublasGemmEx(handle, T, T, m, n, k, &two, numbers<nv_bfloat16>(1), CUDA_R_16BF, k, numbers<nv_bfloat16>(2),
                    CUDA_R_16BF, n, &minus, c, CUDA_R_32F, m, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
       c);

  // A factor on the device is read in the stream's order, also when a graph is replayed.
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  const cublasStatus_t status = cublasSscal(handle, kSize, a, c, 1);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph, 0);
  for (const float factor : {2.0f, -3.0f}) {
    set<<<1, 1, 0, stream>>>(a, factor);
    cudaGraphLaunch(replay, stream);
  }
  show("scal", status, c);

  with_epilogue("bias", CUBLASLT_EPILOGUE_BIAS, a, b);
  with_epilogue("relu", CUBLASLT_EPILOGUE_RELU_BIAS, a, b);
  with_epilogue("gelu", CUBLASLT_EPILOGUE_GELU_BIAS, a, b);
  cublasDestroy(handle);
}
