// For test_cpp_programs.py, which finds a line by the name in its comment.
#include <cstdio>

enum Side { Left, Right };
enum class Step : signed char { Back = -1, On = 1 };

struct Ring {
  Side side;
  Step step;
  Ring* next;
};

struct Cursor {
  float* at;
  int* count;
};

__device__ void advance(Cursor& cursor, const float& by) {
  *cursor.at += by;  // add
  ++*cursor.count;   // count
}

__global__ void bump(float* out, int reach) {
  __shared__ float tile[64];
  extern __shared__ int extra[];
  const int i = threadIdx.x;
  int counts[2] = {i, 100 + i};
  tile[i] = extra[i] = 10 * i;
  float* either = i % 2 ? &tile[i] : &out[i];
  int* mine = extra + i;
  Ring ring = {Side(i % 2), Step::Back, &ring};
  Cursor cursor = {&tile[i], &counts[i % 2]};
  advance(cursor, 0.5f);  // call
  __syncthreads();
  out[i + reach] = tile[63 - i] + counts[i % 2] + *mine + (either != nullptr);  // store
}

int main(int words, char**) {
  float* out;
  cudaMallocManaged(&out, 64 * sizeof(float));
  for (int i = 0; i < 64; ++i) out[i] = -i;
  Cursor first = {out, &words};
  bump<<<1, 64, 64 * sizeof(int)>>>(out, words - 1);  // launch
  cudaDeviceSynchronize();                            // wait
  printf("%g\n", first.at[3]);
}
