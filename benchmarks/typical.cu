// A program of the usual kind and size, for timing the compiler: eight kernels, each checked against the host.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <vector>

#define CHECK(call)                                                                    \
  do {                                                                                 \
    const cudaError_t status = (call);                                                 \
    if (status != cudaSuccess) {                                                       \
      std::fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(status));     \
      std::exit(1);                                                                    \
    }                                                                                  \
  } while (0)

constexpr int kTile = 16, kThreads = 256, kBins = 64, kSide = 128, kCount = kSide * kSide;

template <class T>
class DeviceVector {
 public:
  explicit DeviceVector(size_t size) : size_(size) {
    CHECK(cudaMalloc(&data_, bytes()));
    CHECK(cudaMemset(data_, 0, bytes()));
  }
  explicit DeviceVector(const std::vector<T>& values) : DeviceVector(values.size()) {
    CHECK(cudaMemcpy(data_, values.data(), bytes(), cudaMemcpyHostToDevice));
  }
  DeviceVector(const DeviceVector&) = delete;
  ~DeviceVector() { cudaFree(data_); }

  T* data() const { return data_; }
  size_t bytes() const { return size_ * sizeof(T); }
  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(values.data(), data_, bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t size_;
};

__constant__ float weights[9];

__global__ void saxpy(int n, float a, const float* __restrict__ x, float* __restrict__ y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    y[i] = a * x[i] + y[i];
  }
}

template <class T>
__device__ T warp_sum(T value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_down_sync(0xFFFFFFFF, value, distance);
  }
  return value;
}

template <class T>
__device__ T block_sum(T value) {
  __shared__ T partial[32];
  const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  value = warp_sum(value);
  if (lane == 0) partial[warp] = value;
  __syncthreads();
  value = threadIdx.x < blockDim.x / warpSize ? partial[lane] : T(0);
  return warp == 0 ? warp_sum(value) : value;
}

template <class T>
__global__ void sum(const T* values, int n, T* total) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const T own = block_sum(i < n ? values[i] : T(0));
  if (threadIdx.x == 0) atomicAdd(total, own);
}

__global__ void transpose(const float* in, float* out, int side) {
  __shared__ float tile[kTile][kTile + 1];
  int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  if (x < side && y < side) tile[threadIdx.y][threadIdx.x] = in[y * side + x];
  __syncthreads();
  x = blockIdx.y * kTile + threadIdx.x;
  y = blockIdx.x * kTile + threadIdx.y;
  if (x < side && y < side) out[y * side + x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void multiply(const float* a, const float* b, float* c, int side) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const int row = blockIdx.y * kTile + threadIdx.y, column = blockIdx.x * kTile + threadIdx.x;
  float total = 0;
  for (int start = 0; start < side; start += kTile) {
    left[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kTile; ++k) total += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[row * side + column] = total;
}

__global__ void histogram(const float* values, int n, int* bins) {
  __shared__ int own[kBins];
  for (int bin = threadIdx.x; bin < kBins; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&own[min(static_cast<int>(values[i] * kBins), kBins - 1)], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < kBins; bin += blockDim.x) atomicAdd(&bins[bin], own[bin]);
}

__host__ __device__ inline int clamped(int index, int size) { return index < 0 ? 0 : index >= size ? size - 1 : index; }

__global__ void blur(const float* in, float* out, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= side || y >= side) return;
  float total = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      total += weights[3 * dy + dx + 4] * in[clamped(y + dy, side) * side + clamped(x + dx, side)];
    }
  }
  out[y * side + x] = total;
}

__global__ void softmax(const float* in, float* out, int side) {
  __shared__ float total;
  const float value = expf(in[blockIdx.x * side + threadIdx.x]);
  const float own = block_sum(value);
  if (threadIdx.x == 0) total = own;
  __syncthreads();
  out[blockIdx.x * side + threadIdx.x] = value / total;
}

__global__ void scan(int* values) {
  extern __shared__ int staged[];
  const int i = threadIdx.x;
  staged[i] = values[i];
  for (int distance = 1; distance < blockDim.x; distance *= 2) {
    __syncthreads();
    const int earlier = i >= distance ? staged[i - distance] : 0;
    __syncthreads();
    staged[i] += earlier;
  }
  values[i] = staged[i];
}

std::vector<float> random_values() {
  std::vector<float> values(kCount);
  std::generate(values.begin(), values.end(), [] { return std::rand() / (RAND_MAX + 1.0f); });
  return values;
}

template <class T>
bool compare(const char* name, const std::vector<T>& found, const std::vector<T>& expected) {
  double worst = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    const double scale = std::max(1.0, std::fabs(static_cast<double>(expected[i])));
    worst = std::max(worst, std::fabs(static_cast<double>(found[i] - expected[i])) / scale);
  }
  std::cout << name << (worst < 1e-4 ? ": right" : ": wrong") << std::endl;
  return worst < 1e-4;
}

const dim3 kSquare(kTile, kTile), kSquares(kSide / kTile, kSide / kTile);

bool test_saxpy() {
  const std::vector<float> x = random_values();
  std::vector<float> y = random_values();
  const DeviceVector<float> on_x(x), on_y(y);
  saxpy<<<8, kThreads>>>(kCount, 2, on_x.data(), on_y.data());
  for (int i = 0; i < kCount; ++i) y[i] += 2 * x[i];
  return compare("saxpy", on_y.to_host(), y);
}

template <class T>
bool test_sum() {
  std::vector<T> values(kCount);
  for (T& value : values) value = static_cast<T>(std::rand() % 10);
  const DeviceVector<T> on_values(values), total(1);
  sum<<<kCount / kThreads, kThreads>>>(on_values.data(), kCount, total.data());
  return compare("sum", total.to_host(), {std::accumulate(values.begin(), values.end(), T(0))});
}

bool test_transpose() {
  const std::vector<float> in = random_values();
  const DeviceVector<float> on_in(in), out(kCount);
  transpose<<<kSquares, kSquare>>>(on_in.data(), out.data(), kSide);
  std::vector<float> expected(kCount);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) expected[x * kSide + y] = in[y * kSide + x];
  }
  return compare("transpose", out.to_host(), expected);
}

bool test_multiply() {
  const std::vector<float> a = random_values(), b = random_values();
  const DeviceVector<float> on_a(a), on_b(b), c(kCount);
  multiply<<<kSquares, kSquare>>>(on_a.data(), on_b.data(), c.data(), kSide);
  std::vector<float> expected(kCount);
  for (int row = 0; row < kSide; ++row) {
    for (int k = 0; k < kSide; ++k) {
      for (int column = 0; column < kSide; ++column) {
        expected[row * kSide + column] += a[row * kSide + k] * b[k * kSide + column];
      }
    }
  }
  return compare("multiply", c.to_host(), expected);
}

bool test_histogram() {
  const std::vector<float> values = random_values();
  const DeviceVector<float> on_values(values);
  const DeviceVector<int> bins(kBins);
  histogram<<<kCount / kThreads, kThreads>>>(on_values.data(), kCount, bins.data());
  std::vector<int> expected(kBins);
  for (const float value : values) ++expected[std::min(static_cast<int>(value * kBins), kBins - 1)];
  return compare("histogram", bins.to_host(), expected);
}

bool test_blur() {
  const float mask[9] = {0.05f, 0.1f, 0.05f, 0.1f, 0.4f, 0.1f, 0.05f, 0.1f, 0.05f};
  CHECK(cudaMemcpyToSymbol(weights, mask, sizeof mask));
  const std::vector<float> in = random_values();
  const DeviceVector<float> on_in(in), out(kCount);
  blur<<<kSquares, kSquare>>>(on_in.data(), out.data(), kSide);
  std::vector<float> expected(kCount);
  for (int i = 0; i < kCount; ++i) {
    for (int k = 0; k < 9; ++k) {
      const int y = clamped(i / kSide + k / 3 - 1, kSide), x = clamped(i % kSide + k % 3 - 1, kSide);
      expected[i] += mask[k] * in[y * kSide + x];
    }
  }
  return compare("blur", out.to_host(), expected);
}

bool test_softmax() {
  std::vector<float> values = random_values();
  const DeviceVector<float> in(values), out(kCount);
  softmax<<<kSide, kSide>>>(in.data(), out.data(), kSide);
  for (auto row = values.begin(); row != values.end(); row += kSide) {
    std::transform(row, row + kSide, row, [](float value) { return std::exp(value); });
    const float total = std::accumulate(row, row + kSide, 0.0f);
    std::transform(row, row + kSide, row, [total](float value) { return value / total; });
  }
  return compare("softmax", out.to_host(), values);
}

bool test_scan() {
  std::vector<int> values(kThreads);
  std::iota(values.begin(), values.end(), 1);
  const DeviceVector<int> on_values(values);
  scan<<<1, kThreads, on_values.bytes()>>>(on_values.data());
  std::partial_sum(values.begin(), values.end(), values.begin());
  return compare("scan", on_values.to_host(), values);
}

int main() {
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  std::cout << "running on " << properties.name << std::endl;

  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  CHECK(cudaEventRecord(start));

  int failures = 0;
  for (bool (*test)() : {test_saxpy, test_sum<int>, test_sum<float>, test_transpose, test_multiply, test_histogram,
                         test_blur, test_softmax, test_scan}) {
    failures += test() ? 0 : 1;
  }

  float milliseconds = 0;
  CHECK(cudaEventRecord(end));
  CHECK(cudaEventSynchronize(end));
  CHECK(cudaEventElapsedTime(&milliseconds, start, end));
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(end));
  std::cout << failures << " failures in " << milliseconds << " ms" << std::endl;
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
