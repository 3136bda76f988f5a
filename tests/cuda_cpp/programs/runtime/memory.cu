// Every usual allocation and copy.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#define OK(call)                                                               \
  if (cudaError_t error = (call)) {                                            \
    printf("line %d failed with %s\n", __LINE__, cudaGetErrorName(error));     \
    exit(1);                                                                   \
  }

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 100;
__device__ int* where = &total;
__managed__ int shared_count = 7;

__global__ void add(int* first, int* last, int amount) {
  for (int* p = first + threadIdx.x; p < last; p += blockDim.x) *p += amount;
}

__global__ void weigh() {
  atomicAdd(where, weights[threadIdx.x]);
  atomicAdd(&shared_count, 1);
}

__global__ void number_cells(cudaPitchedPtr cells) {
  char* row = (char*)cells.ptr + (blockIdx.x * cells.ysize + threadIdx.y) * cells.pitch;
  ((int*)row)[threadIdx.x] = 100 * blockIdx.x + 10 * threadIdx.y + threadIdx.x;
}

__global__ void from_one(const int* values, int* sum) { atomicAdd(sum, values[threadIdx.x + 1]); }

void show(const char* label, const int* values, int count) {
  printf("%s:", label);
  for (int i = 0; i < count; ++i) printf(" %d", values[i]);
  printf("\n");
}

void show_type(const char* label, const void* pointer) {
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, pointer));
  printf("%s has type %d\n", label, attributes.type);
}

void linear() {
  int host[8] = {0, 1, 2, 3, 4, 5, 6, 7}, *a, *b;
  OK(cudaMalloc(&a, sizeof host));
  OK(cudaMalloc(&b, sizeof host));
  OK(cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice));
  add<<<1, 32>>>(a + 2, a + 8, 10);
  OK(cudaMemset(b, 0xFF, sizeof host));
  OK(cudaMemcpy(b + 1, a, 6 * sizeof(int), cudaMemcpyDeviceToDevice));
  from_one<<<1, 8>>>(a - 1, b);
  OK(cudaMemcpy(host, b, sizeof host, cudaMemcpyDefault));
  show("linear", host, 8);
  show_type("device memory", a + 3);
  show_type("the stack", host);
  OK(cudaFree(a));
  OK(cudaFree(b));
  OK(cudaFree(nullptr));
}

void pitched() {
  int host[3][4], *rows;
  size_t pitch;
  std::iota(&host[0][0], &host[0][0] + 12, 0);
  OK(cudaMallocPitch(&rows, &pitch, sizeof host[0], 3));
  OK(cudaMemcpy2D(rows, pitch, host, sizeof host[0], sizeof host[0], 3, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(rows + 1, pitch, 0, 2 * sizeof(int), 2));
  OK(cudaMemcpy2D(host, sizeof host[0], rows, pitch, sizeof host[0], 3, cudaMemcpyDeviceToHost));
  show("rows", &host[0][0], 12);
  OK(cudaFree(rows));

  cudaMemcpy3DParms copy = {};
  OK(cudaMalloc3D(&copy.srcPtr, make_cudaExtent(5 * sizeof(int), 4, 3)));
  number_cells<<<3, dim3(5, 4)>>>(copy.srcPtr);
  copy.srcPos = make_cudaPos(2 * sizeof(int), 1, 1);
  copy.dstPtr = make_cudaPitchedPtr(host, 3 * sizeof(int), 3, 2);
  copy.extent = make_cudaExtent(3 * sizeof(int), 2, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&copy));
  show("box", &host[0][0], 12);
  OK(cudaFree(copy.srcPtr.ptr));
}

void symbols() {
  printf("a managed variable starts as %d\n", shared_count++);
  const int heavier[2] = {30, 40};
  OK(cudaMemcpyToSymbol(weights, heavier, sizeof heavier, 2 * sizeof(int)));
  weigh<<<1, 4>>>();
  int sum;
  size_t bytes;
  void* address;
  OK(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  OK(cudaGetSymbolSize(&bytes, weights));
  printf("total %d, count %d, %zu bytes of weights\n", sum, shared_count, bytes);
  OK(cudaGetSymbolAddress(&address, total));
  add<<<1, 1>>>((int*)address, (int*)address + 1, 1000);
  OK(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  printf("total %d\n", sum);
}

void seen_by_both() {
  int *managed, *pinned, *mapped;
  std::vector<int> own(4096, 5);
  OK(cudaMallocManaged(&managed, 4 * sizeof(int)));
  OK(cudaMallocHost(&pinned, 4 * sizeof(int)));
  OK(cudaHostRegister(own.data(), own.size() * sizeof(int), cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&mapped, own.data(), 0));
  std::iota(managed, managed + 4, 0);
  std::iota(pinned, pinned + 4, 10);
  for (int* values : {managed, pinned, mapped}) add<<<1, 4>>>(values, values + 4, 1);
  OK(cudaDeviceSynchronize());
  show("managed", managed, 4);
  show("pinned", pinned, 4);
  show("registered", own.data(), 5);
  show_type("managed memory", managed);
  show_type("pinned memory", pinned);
  OK(cudaHostUnregister(own.data()));
  OK(cudaFreeHost(pinned));
  OK(cudaFree(managed));
}

void in_stream_order() {
  cudaStream_t stream;
  cudaMemPool_t pool;
  unsigned long long used;
  int host[3];
  OK(cudaStreamCreate(&stream));
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  for (int round = 0; round < 3; ++round) {
    int* values;
    OK(cudaMallocAsync(&values, 1 << 20, stream));
    OK(cudaMemsetAsync(values, 0, 1 << 20, stream));
    add<<<1, 256, 0, stream>>>(values, values + (1 << 18), round + 1);
    OK(cudaMemcpyAsync(host + round, values + 1000, sizeof(int), cudaMemcpyDeviceToHost, stream));
    OK(cudaFreeAsync(values, stream));
  }
  OK(cudaStreamSynchronize(stream));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  show("from the pool", host, 3);
  printf("%llu bytes are still used\n", used);
  OK(cudaStreamDestroy(stream));
}

__global__ void sample(cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
  const float between = tex2D<float>(texture, threadIdx.x + 1.0f, threadIdx.y + 0.5f);
  surf2Dwrite((int)(2 * between), surface, threadIdx.x * sizeof(int), threadIdx.y);
}

void arrays() {
  const float texels[2][4] = {{0, 1, 2, 3}, {10, 20, 30, 40}};
  int host[2][4];
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>(), ints = cudaCreateChannelDesc<int>();
  cudaResourceDesc from = {cudaResourceTypeArray}, to = {cudaResourceTypeArray};
  OK(cudaMallocArray(&from.res.array.array, &floats, 4, 2));
  OK(cudaMallocArray(&to.res.array.array, &ints, 4, 2, cudaArraySurfaceLoadStore));
  OK(cudaMemcpy2DToArray(from.res.array.array, 0, 0, texels, 16, 16, 2, cudaMemcpyHostToDevice));
  cudaTextureDesc sampling = {};
  sampling.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t texture;
  cudaSurfaceObject_t surface;
  OK(cudaCreateTextureObject(&texture, &from, &sampling, nullptr));
  OK(cudaCreateSurfaceObject(&surface, &to));
  sample<<<1, dim3(4, 2)>>>(texture, surface);
  OK(cudaMemcpy2DFromArray(host, 16, to.res.array.array, 0, 0, 16, 2, cudaMemcpyDeviceToHost));
  show("filtered", &host[0][0], 8);
  OK(cudaDestroyTextureObject(texture));
  OK(cudaDestroySurfaceObject(surface));
  OK(cudaFreeArray(from.res.array.array));
  OK(cudaFreeArray(to.res.array.array));
}

int main() {
  linear();
  pitched();
  symbols();
  seen_by_both();
  in_stream_order();
  arrays();
  OK(cudaDeviceReset());
  int sum;
  OK(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  printf("total %d after a reset\n", sum);
}
