// nvcc: -Xcompiler -fopenmp
#include <omp.h>

#include <cstdio>

__global__ void square(int* x) { *x *= *x; }

long fibonacci(int n) {
  if (n < 2) return n;
  long a, b;
#pragma omp task shared(a) if (n > 6)
  a = fibonacci(n - 1);
#pragma omp task shared(b) untied
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

int main() {
  int squares = 0, visits[100] = {}, last = 0, last_dynamic = 0, copies = 0, sections = 0, alone = 0;
  long sum = 0, order = 0, tasks = 0;
  omp_set_dynamic(0);
#pragma omp parallel num_threads(3)
  {
    int x = omp_get_thread_num() + 1, *held;
    cudaMalloc(&held, sizeof x);
    cudaMemcpy(held, &x, sizeof x, cudaMemcpyHostToDevice);
    square<<<1, 1>>>(held);
    cudaMemcpy(&x, held, sizeof x, cudaMemcpyDeviceToHost);
#pragma omp critical
    squares += x;
#pragma omp for reduction(+ : sum) lastprivate(last)
    for (int i = 0; i < 100; ++i) sum += i, ++visits[i], last = i;
#pragma omp for schedule(static, 7)
    for (size_t i = 0; i < 100; ++i) ++visits[i];
#pragma omp for schedule(static, 1000)
    for (unsigned i = 0; i < 100; ++i) ++visits[i];
#pragma omp for schedule(dynamic, 3) lastprivate(last_dynamic)
    for (int i = 99; i >= 0; --i) ++visits[i], last_dynamic = i + 7;
#pragma omp for schedule(guided) collapse(2)
    for (long i = 0; i < 10; ++i)
      for (long j = 0; j < 10; ++j) ++visits[10 * i + j];
#pragma omp for ordered
    for (int i = 1; i < 8; ++i) {
#pragma omp ordered
      order = 10 * order + i;
    }
#pragma omp single copyprivate(x)
    x = 11;
#pragma omp atomic
    copies += x;
#pragma omp sections reduction(+ : sections)
    {
      sections += 1;
#pragma omp section
      sections += 2;
    }
#pragma omp master
    tasks = fibonacci(12);
#pragma omp barrier
#pragma omp parallel if (tasks < 0)
#pragma omp atomic
    alone += omp_get_num_threads();
  }
  int right = 0;
  for (const int count : visits) right += count == 5;
  std::printf("%d %ld %d %d %d %ld %d %d %ld %d\n", squares, sum, last, last_dynamic, right, order, copies, sections, tasks, alone);
}
