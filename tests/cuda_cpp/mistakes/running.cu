// Mistakes that show when the program runs. The comment above each has words that its message must have, parted by
// `...`. Given a line, it makes only the mistake there, and given a second argument it also asks for the error.
#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int N = 1000;
float host[N];
__constant__ float table[4];

float* zeros() {
  float* d;
  cudaMalloc(&d, sizeof host);
  cudaMemset(d, 0, sizeof host);
  return d;
}

__global__ void fill(float* a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = i;
}

__global__ void given_host_memory(float* a) {
  // points to the host's memory ... only memory from cudaMalloc
  a[threadIdx.x] = 1;
}
__global__ void given_freed_memory(float* a) {
  // and freed at ... only after its last use
  a[threadIdx.x] = 2;
}
__global__ void given_null(float* a) {
  // is null ... allocate the memory first
  a[threadIdx.x] = 3;
}
__global__ void given_too_few_bytes(float* a) {
  // of the 64 bytes allocated at ... counts bytes
  a[threadIdx.x] = 4;
}
__global__ void given_shallow_copy(float** rows) {
  // points to the host's memory ... still holds the host's pointers
  rows[0][threadIdx.x] = 1;
}
__global__ void given_reference(int& n) {
  // points to the host's memory ... only memory from cudaMalloc
  n = 1;
}
__global__ void unguarded(float* a) {
  // a[1000] is out of bounds ... compare the index
  a[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}
__global__ void add_up(float* a) {
  // error[race] ... use atomics
  a[0] += threadIdx.x;
}
__global__ void never_cleared(float* a) {
  // nothing has written it ... cudaMemset
  atomicAdd(a, 1.0f);
}
__global__ void reverse(float* a) {
  __shared__ float tile[64];
  // no barrier between them ... add __syncthreads()
  tile[threadIdx.x] = a[threadIdx.x];
  a[threadIdx.x] = tile[63 - threadIdx.x];
}
__global__ void no_shared_bytes() {
  extern __shared__ float dynamic[];
  // dynamic[0] is out of bounds ... <<<blocks, threads, shared_bytes>>>
  dynamic[threadIdx.x] = 1;
}
__global__ void diverge(int n) {
  // wait at different barriers ... move it out of the branch
  if (threadIdx.x < n) __syncthreads();
  __syncthreads();
}

void in_kernels() {
  float *freed = zeros(), *small, *fresh, *rows[] = {host}, **copy;
  int n;
  cudaFree(freed);
  cudaMalloc(&small, 64);
  cudaMalloc(&fresh, 4);
  cudaMalloc(&copy, sizeof rows);
  cudaMemcpy(copy, rows, sizeof rows, cudaMemcpyHostToDevice);
  given_host_memory<<<1, 64>>>(host);
  given_freed_memory<<<1, 64>>>(freed);
  given_null<<<1, 64>>>(nullptr);
  given_too_few_bytes<<<1, 64>>>(small);
  given_shallow_copy<<<1, 64>>>(copy);
  given_reference<<<1, 1>>>(n);
  unguarded<<<4, 256>>>(zeros());
  add_up<<<1, 64>>>(zeros());
  never_cleared<<<1, 64>>>(fresh);
  reverse<<<1, 64>>>(zeros());
  no_shared_bytes<<<1, 64>>>();
  diverge<<<1, 64>>>(40);
}

int main(int count, char** words) {
  const auto makes = [&](int line) { return count == 1 || atoi(words[1]) == line; };
  // cudaFree failed ... points to the host's memory ... each pointer once
  if (makes(__LINE__)) cudaFree(malloc(4));
  float *d = zeros(), *gone = zeros(), ms;
  cudaEvent_t start, end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  cudaFree(gone);
  // cudaFree failed ... freed ... each pointer once
  if (makes(__LINE__)) cudaFree(gone);
  // fill did not run ... at most 1024 threads ... <<<(n + 255) / 256, 256>>>
  if (makes(__LINE__)) fill<<<1, 2000>>>(d, N);
  // fill did not run ... positive number of blocks ... round the blocks up
  if (makes(__LINE__)) fill<<<N / 1024, 1024>>>(d, N);
  // fill did not run ... positive number of blocks ... skip the launch
  if (makes(__LINE__)) fill<<<dim3(4, 0), 256>>>(d, 0);
  // the direction is to the device ... write cudaMemcpyDeviceToHost
  if (makes(__LINE__)) cudaMemcpy(host, d, sizeof host, cudaMemcpyHostToDevice);
  // needs 8000 bytes, past the end of the 4000 ... sizes count bytes
  if (makes(__LINE__)) cudaMemcpy(d, host, N * sizeof(double), cudaMemcpyHostToDevice);
  // the destination points to the host's memory ... not that pointer's address
  if (makes(__LINE__)) cudaMemcpy(&d, host, sizeof host, cudaMemcpyHostToDevice);
  // the destination points to the host's memory ... cudaMemcpyToSymbol
  if (makes(__LINE__)) cudaMemcpy(table, host, sizeof table, cudaMemcpyHostToDevice);
  // cudaMemcpyToSymbol failed ... Pass the variable itself
  if (makes(__LINE__)) cudaMemcpyToSymbol("table", host, sizeof table);
  // an event was never recorded
  if (makes(__LINE__)) cudaEventElapsedTime(&ms, start, end);
  if (count == 1) in_kernels();
  if (count > 2) cudaGetLastError();
  cudaDeviceSynchronize();
}
