// Mistakes that compile. The comment above each has words that its message must have, parted by `...`.
__global__ void show(float* a) {
  // specifies type 'int' ... %f
  printf("%d\n", a[0]);
}

void never_marked(int* a) {
  // threadIdx exists only in device code ... write __global__ or __device__
  a[threadIdx.x] = 1;
}

void launch(float* a) {
  // the first size is lost ... dim3(x, y)
  show<<<1, (16, 16)>>>(a);
}
