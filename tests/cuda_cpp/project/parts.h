#pragma once

#ifdef __CUDACC__
extern __device__ int offset;
__device__ int twice(int x);
#endif

int from_one();
int from_two();
extern "C" int count_devices();
