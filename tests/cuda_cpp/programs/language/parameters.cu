// Structures reach a kernel whole, whatever their size and layout.
#include <cstdio>

struct Table {
  int count;
  int* rows[100];
  short weights[1500];
  double scale;
};

__global__ void read_known_parts(Table table) { table.rows[3][threadIdx.x] = table.weights[7] * table.scale + table.count; }

__device__ int weigh(const Table& table, int i) { return table.weights[i * 11]; }
__global__ void read_any_part(const __grid_constant__ Table table) { *table.rows[threadIdx.x] = weigh(table, threadIdx.x); }

__global__ void change_own_copy(Table table, int* out) {
  table.weights[threadIdx.x] += 1000;
  __syncthreads();
  out[threadIdx.x] = table.weights[threadIdx.x] + table.weights[threadIdx.x ^ 1];
}

__device__ void count_down(Table* table, int n) {
  if (n > 0) ++table->count, count_down(table, n - 1);
}
__global__ void change_through_a_pointer(Table table, int* out) {
  count_down(&table, threadIdx.x);
  out[threadIdx.x] = table.count;
}

int* data;

void report(const char* name) {
  const cudaError_t error = cudaDeviceSynchronize();
  long long sum = 0;
  for (int i = 0; i < 400; ++i) sum += (i + 1) * data[i], data[i] = 0;
  printf("%s %s %lld\n", name, cudaGetErrorName(error), sum);
}

int main() {
  cudaMallocManaged(&data, 400 * sizeof(int));
  cudaMemset(data, 0, 400 * sizeof(int));
  Table table = {5, {}, {}, 1.5};
  for (int i = 0; i < 100; ++i) table.rows[i] = data + 3 * i;
  for (int i = 0; i < 1500; ++i) table.weights[i] = 2 * i;

  read_known_parts<<<1, 64>>>(table);
  report("known parts");
  read_any_part<<<1, 100>>>(table);
  table.weights[11] = -1;  // The launch has its own copy by now.
  report("any part");
  change_own_copy<<<1, 64>>>(table, data);
  report("own copy");
  change_through_a_pointer<<<1, 8>>>(table, data);
  report("through a pointer");
}
