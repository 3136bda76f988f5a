// nvcc: -lcurand
// cuRAND's generators, in kernels and from the host.
#include <curand_kernel.h>

#include <cstdio>

constexpr int kThreads = 64, kCount = 300002;

template <class State>
__global__ void start(State* states) {
  const unsigned long long id = threadIdx.x;
  curand_init(0xfedcba9876543210, id << id % 40, id * id << id % 50, &states[id]);
}

template <class State>
__global__ void draw(State* states, unsigned* bits, double* reals) {
  State state = states[threadIdx.x];
  unsigned hash = curand(&state);
  skipahead(1001ull, &state);
  hash ^= __float_as_uint(curand_uniform(&state));
  skipahead_sequence(3ull, &state);
  hash += __double2loint(curand_uniform_double(&state));
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    sum += curand_normal(&state);
    sum += curand_log_normal_double(&state, 0.5, 0.25);
  }
  hash = hash * 31 + curand_poisson(&state, 7.5);
  bits[threadIdx.x] = hash + curand(&state), reals[threadIdx.x] = sum;
}

void show(const char* name, const unsigned* bits, const double* reals, int count) {
  cudaDeviceSynchronize();
  unsigned hash = 0;
  double sum = 0;
  for (int i = 0; i < count; ++i) hash = hash * 31 + bits[i], sum += reals[i];
  printf("%s: %u, %.2f\n", name, hash, sum);
}

template <class State>
void test(const char* name, curandRngType_t type, unsigned* bits, double* reals) {
  State* states;
  cudaMalloc(&states, kThreads * sizeof(State));
  start<<<1, kThreads>>>(states);
  draw<<<1, kThreads>>>(states, bits, reals);
  show(name, bits, reals, kThreads);

  curandGenerator_t generator;
  curandCreateGenerator(&generator, type);
  curandSetPseudoRandomGeneratorSeed(generator, 1234);
  curandSetGeneratorOffset(generator, 1234567);
  curandGenerateUniformDouble(generator, reals, 5);
  curandGenerate(generator, bits, kCount);
  curandGenerateNormalDouble(generator, reals + 6, kCount - 6, 1, 2);
  show("  from the host", bits, reals, kCount);
  curandDestroyGenerator(generator);
}

int main() {
  unsigned* bits;
  double* reals;
  cudaMallocManaged(&bits, kCount * sizeof(unsigned));
  cudaMallocManaged(&reals, kCount * sizeof(double));
  test<curandState>("XORWOW", CURAND_RNG_PSEUDO_DEFAULT, bits, reals);
  test<curandStatePhilox4_32_10_t>("Philox", CURAND_RNG_PSEUDO_PHILOX4_32_10, bits, reals);
  test<curandStateMRG32k3a>("MRG32k3a", CURAND_RNG_PSEUDO_MRG32K3A, bits, reals);
}
