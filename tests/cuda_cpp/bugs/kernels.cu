// Bugs in kernels. With -DFIXED each becomes its twin, which is sound. A comment `finds KIND: WORDS` marks the line of
// each finding, and an argument runs only the case of that name.
#include "cases.h"

constexpr int N = 100;

struct Row {
  float* values;
  int count;
};

__global__ void scale(float* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count + !kFixed) values[i] *= 2;  // finds out-of-bounds: values[100] is out of bounds
}
CASE(one_too_many) { scale<<<4, 32>>>(Zeros<float>(N), N); }

template <class T>
__device__ T left_of(const T* values, int i) {
  return values[i - 1];  // finds out-of-bounds: called from kernels.cu
}
template <class T>
__global__ void differences(const T* values, T* result) {
  if (threadIdx.x >= kFixed) result[threadIdx.x] = values[threadIdx.x] - left_of(values, threadIdx.x);
}
CASE(before_the_start) { differences<int><<<1, 32>>>(Zeros<int>(32), Zeros<int>(32)); }

__global__ void fill_tile(float* result) {
  __shared__ float tile[4][8];
  const int row = threadIdx.x / 8, column = threadIdx.x % 8;
  if (threadIdx.x == 7) tile[row][column + !kFixed] = 0;  // finds out-of-bounds: tile[0][8] is out of bounds: axis 1
  __syncthreads();
  tile[row][column] = row;
  result[threadIdx.x] = tile[row][column];
}
CASE(past_a_row) { fill_tile<<<1, 32>>>(Zeros<float>(32)); }

struct Account {
  int history[4];
  int balance;
};
__global__ void record(Account* account, int slots) {
  for (int k = 0; k < slots; ++k) account->history[k] = k;  // finds out-of-bounds: the size is 4
}
CASE(past_a_member) { record<<<1, 1>>>(Zeros<Account>(1), kFixed ? 4 : 5); }

__global__ void stage(float* result) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = 1;  // finds out-of-bounds: kernel<<<blocks, threads, shared_bytes>>>
  if (threadIdx.x == 0) *result = staged[0];
}
CASE(elements_for_bytes) { stage<<<1, 32, kFixed ? 32 * sizeof(float) : 32>>>(Zeros<float>(1)); }

__global__ void clear_row(const Row* row) {
  if (threadIdx.x < row->count) row->values[threadIdx.x] = 0;  // finds out-of-bounds: byte 256 of the 256 bytes
}
CASE(past_a_loaded_pointer) {
  const Zeros<float> values(64);
  clear_row<<<1, 128>>>(Copy(Row{values, kFixed ? 64 : 65}));
}

__global__ void touch(float* values) { values[threadIdx.x] = 1; }  // finds invalid-pointer: and freed at kernels.cu
CASE(use_after_free) {
  float* values;
  cudaMalloc(&values, 32 * sizeof(float));
  if (!kFixed) cudaFree(values);
  const Zeros<float> of_the_same_size(32);
  touch<<<1, 32>>>(values);
  if (kFixed) cudaFree(values);
}

__global__ void negate(float* values) { values[threadIdx.x] = -1; }  // finds invalid-pointer: the host's memory
CASE(host_pointer) {
  std::vector<float> on_host(32);
  const Zeros<float> on_device(32);
  negate<<<1, 32>>>(kFixed ? on_device : on_host.data());
}

__global__ void read_row(const Row* row, float* first) {
  *first = row->values[0];  // finds invalid-pointer: `row->values[0]` uses a pointer that points to the host's
}
CASE(shallow_copy) {
  std::vector<float> on_host(32);
  const Zeros<float> on_device(32);
  read_row<<<1, 1>>>(Copy(Row{kFixed ? on_device : on_host.data(), 32}), Zeros<float>(1));
}

__global__ void add_bias(float* values, const float* bias) {
  if (!kFixed || bias != nullptr) values[threadIdx.x] += bias[threadIdx.x];  // finds invalid-pointer: is null
}
CASE(null_pointer) { add_bias<<<1, 32>>>(Zeros<float>(32), nullptr); }

__global__ void load_four(const float* values, int pitch, float* sums) {
  const float4 four = *(const float4*)(values + threadIdx.x * pitch);  // finds misaligned: not a multiple of 16
  sums[threadIdx.x] = four.x + four.y + four.z + four.w;
}
CASE(odd_pitch) { load_four<<<1, 8>>>(Zeros<float>(64), kFixed ? 8 : 6, Zeros<float>(8)); }

__global__ void set_word(int* word) { *word = 1; }  // finds misaligned: not a multiple of 4
CASE(odd_parameter) { set_word<<<1, 1>>>((int*)((char*)Zeros<char>(16) + (kFixed ? 4 : 3))); }

__global__ void reverse(int* values) {
  __shared__ int copy[64];
  copy[threadIdx.x] = values[threadIdx.x];  // finds race: add __syncthreads() after line
  if (kFixed) __syncthreads();
  values[threadIdx.x] = copy[63 - threadIdx.x];
}
CASE(missing_barrier) { reverse<<<1, 64>>>(Zeros<int>(64)); }

__global__ void count_blocks(int* total) {
  if (kFixed) atomicAdd(total, 1);
  if (!kFixed) *total += 1;  // finds race: two blocks use `*total`
}
CASE(missing_atomic) { count_blocks<<<4, 1>>>(Zeros<int>(1)); }

__global__ void sum_warp(int* result) {
  __shared__ int sums[64];
  volatile int* in_step = sums;
  in_step[threadIdx.x] = in_step[threadIdx.x + 32] = 1;
  __syncwarp();
  for (int distance = 16; distance > 0; distance /= 2) {
    const int sum = in_step[threadIdx.x] + in_step[threadIdx.x + distance];
    if (kFixed) __syncwarp();
    in_step[threadIdx.x] = sum;  // finds race: `volatile` orders nothing
    if (kFixed) __syncwarp();
  }
  if (threadIdx.x == 0) *result = sums[0];
}
CASE(volatile_reduction) { sum_warp<<<1, 32>>>(Zeros<int>(1)); }

__global__ void number_row(const Row* row) {
  row->values[threadIdx.x / (kFixed ? 1 : 2)] = threadIdx.x;  // finds race: two threads use `row->values[
}
CASE(race_through_a_loaded_pointer) {
  const Zeros<float> values(32);
  number_row<<<1, 32>>>(Copy(Row{values, 32}));
}

__global__ void last_one_wins(int* winner) { *winner = threadIdx.x; }  // lanewise: ignore[race]
CASE(accepted_race) { last_one_wins<<<1, 32>>>(Zeros<int>(1)); }

__global__ void produce(int* value) { *value = 1; }
__global__ void consume(int* value) { value[1] = value[0]; }  // finds stream-race: on two streams
CASE(two_streams) {
  const Zeros<int> value(2);
  const Stream one, other;
  produce<<<1, 1, 0, one>>>(value);
  consume<<<1, 1, 0, kFixed ? one : other>>>(value);
}

__global__ void first_node(int* value) { *value = 1; }
__global__ void second_node(int* value) { *value = 2; }  // finds stream-race: first_node and kernel second_node
CASE(missing_edge) {
  const Zeros<int> value(1);
  int* pointer = value;
  void* arguments[] = {&pointer};
  cudaKernelNodeParams first = {(void*)first_node, 1, 1, 0, arguments}, second = first;
  second.func = (void*)second_node;
  cudaGraph_t graph;
  cudaGraphNode_t nodes[2];
  cudaGraphExec_t executable;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &first);
  cudaGraphAddKernelNode(&nodes[1], graph, nodes, kFixed, &second);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, 0);
}

__global__ void read_managed(const int* value, int* result) { *result = *value; }  // finds host-race: the host changed
CASE(early_write) {
  int* value;
  const Zeros<int> result(1);
  cudaMallocManaged(&value, sizeof(int));
  *value = 1;
  read_managed<<<1, 1>>>(value, result);
  if (kFixed) cudaDeviceSynchronize();
  *value = 2;
  cudaFree(value);
}

__global__ void accumulate(int* total) { atomicAdd(total, 1); }  // finds uninitialized: cudaMemset
CASE(no_memset) {
  int* total;
  cudaMalloc(&total, sizeof(int));
  if (kFixed) cudaMemset(total, 0, sizeof(int));
  accumulate<<<1, 32>>>(total);
  cudaFree(total);
}

__global__ void write_row(const Row* row) {
  for (int i = threadIdx.x + blockIdx.x * blockDim.x; i < row->count; i += blockDim.x * gridDim.x) row->values[i] = i;
}
__global__ void double_row(const Row* row, int count) {
  const int i = threadIdx.x + blockIdx.x * blockDim.x;
  if (i < count) row->values[i] *= 2;  // finds uninitialized: `row->values[i]` is read
}
CASE(half_written_through_a_loaded_pointer) {
  float* values;
  cudaMalloc(&values, 4096 * sizeof(float));
  const Copy row(Row{values, kFixed ? 4096 : 2048});
  write_row<<<16, 128>>>(row);
  double_row<<<32, 128>>>(row, 4096);
  cudaFree(values);
}

__global__ void pick(int* result, int choice) {
  int picked;
  if (kFixed || choice > 0) picked = choice;
  *result = picked + 1;  // finds uninitialized: 'picked'
}
CASE(unassigned) { pick<<<1, 1>>>(Zeros<int>(1), 0); }

__device__ void meet() { __syncthreads(); }  // finds barrier-divergence: different barriers
__global__ void split_block() {
  if (kFixed || threadIdx.x < 32) {
    meet();
  } else {
    meet();
  }
}
CASE(two_barriers) { split_block<<<1, 64>>>(); }

__global__ void shuffle_half(int* values) {
  if (threadIdx.x < 16) values[threadIdx.x] = __shfl_sync(kFixed ? 0xFFFF : ~0U, 1, 0);  // finds warp-mask: lanes 16-31
  __syncthreads();
}
CASE(full_mask) { shuffle_half<<<1, 32>>>(Zeros<int>(32)); }

__global__ void await_flag(int* flag) {
  if (kFixed) atomicExch(flag, 1);
  while (atomicAdd(flag, 0) == 0) {  // finds deadlock: this loop waits
  }
}
CASE(flag_never_set) { await_flag<<<1, 1>>>(Zeros<int>(1)); }

__global__ void divide(int* values, int by) { values[0] /= by; }  // finds invalid-value: division by zero
CASE(by_zero) { divide<<<1, 1>>>(Zeros<int>(1), kFixed); }

__global__ void insist(int count) { assert(count > 0); }  // finds invalid-value: `count > 0`
CASE(failed_assertion) { insist<<<1, 1>>>(kFixed); }
