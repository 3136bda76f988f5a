// Pointers in arguments, structures, device memory and variables, to each kind of memory.
#include <cstdint>
#include <cstdio>

struct Matrix {
  int width;
  float* elements;
  __device__ Matrix row(int index) const { return {width, elements + index * width}; }
};

struct Node {
  int value;
  Node* next;
};

__constant__ int weights[3] = {1, 10, 100};
__device__ int counts[4];
__device__ int* third_count = &counts[2];
__device__ const char* names[] = {"zero", "one"};
__device__ int cube(int x) { return x * x * x; }
__device__ int (*chosen)(int) = cube;

__global__ void sum_rows(Matrix matrix, const float* bias, float* sums) {
  const Matrix row = matrix.row(threadIdx.x);
  float sum = bias != nullptr ? *bias : 0;
  for (const float* each = row.elements; each != row.elements + row.width; ++each) sum += *each;
  sums[threadIdx.x] = sum;
}

__global__ void reverse_fours(float* data) {
  const float4 four = reinterpret_cast<float4*>(data)[threadIdx.x];
  reinterpret_cast<float4*>(data)[threadIdx.x] = make_float4(four.w, four.z, four.y, four.x);
}

__global__ void look_back(const float* end, float* out) { out[threadIdx.x] = end[-1 - int(threadIdx.x)]; }

__global__ void chain(Node* nodes) { nodes[threadIdx.x] = {int(threadIdx.x), threadIdx.x > 1 ? &nodes[threadIdx.x - 2] : nullptr}; }

__global__ void follow(Node* nodes, float** outputs) {
  int sum = 0;
  for (const Node* node = &nodes[threadIdx.x]; node; node = node->next) sum += node->value;
  outputs[threadIdx.x % 2][threadIdx.x / 2] = sum;
}

__global__ void scan_by_turns(float* out) {
  __shared__ float first[8];
  extern __shared__ char raw[];
  float *from = first, *to = reinterpret_cast<float*>(raw + 16);
  from[threadIdx.x] = threadIdx.x + 1;
  for (unsigned reach = 1; reach < 8; reach *= 2) {
    __syncthreads();
    to[threadIdx.x] = from[threadIdx.x] + (threadIdx.x >= reach ? from[threadIdx.x - reach] : 0);
    float* const swapped = from;
    from = to;
    to = swapped;
  }
  out[threadIdx.x] = from[threadIdx.x];
}

__global__ void mix_spaces(float* out) {
  __shared__ float shared[8];
  float own = 0.5f;
  shared[threadIdx.x] = 20;
  out[threadIdx.x] = 300;
  float* places[] = {&own, &shared[threadIdx.x], &out[threadIdx.x]};
  *places[threadIdx.x % 3] += 1;
  const uintptr_t rounded = reinterpret_cast<uintptr_t>(&out[threadIdx.x]) + 3 & ~uintptr_t{3};
  out[threadIdx.x] = own + shared[threadIdx.x] + *reinterpret_cast<float*>(rounded);
}

__global__ void sum_in_a_warp(float* out) {
  __shared__ float parts[64];
  volatile float* each = parts + threadIdx.x;
  each[0] = threadIdx.x;
  each[32] = 0;
  for (int reach = 16; reach > 0; reach /= 2) each[0] += each[reach];
  if (threadIdx.x < 8) out[threadIdx.x] = parts[0];
}

__global__ void use_variables(const char* format) {
  static int launches = 40;
  atomicAdd(third_count, weights[threadIdx.x % 3]);
  __syncthreads();
  if (threadIdx.x != 0) return;
  char word[] = "cat";
  word[0] = 'b';
  printf("%d %d %s %s %5.2f|%-4d|%*d|%c %llu %#x %e %.2s %%\n", counts[2], chosen(++launches), names[launches % 2], word, 3.14159f, -7, 3, 5, 'z', ~0ull, 255u, 1e-10, word);
  printf(launches > 0 ? "%s %hd\n" : format, "chosen", 65537);
}

void show(const char* name, const float* on_device) {
  float values[8];
  const cudaError_t error = cudaMemcpy(values, on_device, sizeof values, cudaMemcpyDeviceToHost);
  printf("%s (%s):", name, cudaGetErrorName(error));
  for (const float value : values) printf(" %g", value);
  printf("\n");
}

int main() {
  float host[32], *data, *out, **outputs;
  for (int k = 0; k < 32; ++k) host[k] = k;
  cudaMalloc(&data, sizeof host);
  cudaMalloc(&out, 8 * sizeof(float));
  cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
  sum_rows<<<1, 8>>>({4, data}, nullptr, out);
  show("rows", out);
  sum_rows<<<1, 8>>>({3, data + 2}, data + 31, out);
  show("rows with a bias", out);
  reverse_fours<<<1, 8>>>(data);
  show("fours", data);
  look_back<<<1, 8>>>(data + 32, out);
  show("from the end", out);

  Node* nodes;
  float* const halves[] = {out, out + 4};
  cudaMalloc(&nodes, 8 * sizeof(Node));
  cudaMalloc(&outputs, sizeof halves);
  cudaMemcpy(outputs, halves, sizeof halves, cudaMemcpyHostToDevice);
  chain<<<1, 8>>>(nodes);
  follow<<<1, 8>>>(nodes, outputs);
  show("lists", out);
  scan_by_turns<<<1, 8, 48>>>(out);
  show("scan", out);
  mix_spaces<<<1, 8>>>(out);
  show("spaces", out);
  sum_in_a_warp<<<1, 32>>>(out);
  show("volatile", out);
  use_variables<<<1, 6>>>(nullptr);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
