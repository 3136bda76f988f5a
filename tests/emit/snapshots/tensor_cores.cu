// Multiplies float16 matrices with ldmatrix and mma: the real instructions on a GPU, and their emulation on the CPU.
//
// Translated from tensor_cores.py by `lanewise emit`.
#include "tensor_cores.h"

#include <cassert>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace tensor_cores_device {

struct float16 {
  unsigned short bits;

  float16() = default;
  __device__ explicit float16(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
  __device__ explicit float16(double x) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(x)); }
  __device__ explicit operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
  }
  __device__ float16& operator+=(float16 x) { asm("add.f16 %0, %0, %1;" : "+h"(bits) : "h"(x.bits)); return *this; }
  __device__ float16& operator-=(float16 x) { asm("sub.f16 %0, %0, %1;" : "+h"(bits) : "h"(x.bits)); return *this; }
  __device__ float16& operator*=(float16 x) { asm("mul.f16 %0, %0, %1;" : "+h"(bits) : "h"(x.bits)); return *this; }
  __device__ float16 operator+(float16 x) const { return float16(*this) += x; }
  __device__ float16 operator-(float16 x) const { return float16(*this) -= x; }
  __device__ float16 operator*(float16 x) const { return float16(*this) *= x; }
};

__device__ inline int wrapping_mul_i32(int a, int b) { return (unsigned)a * (unsigned)b; }

__device__ inline int wrapping_add_i32(int a, int b) { return (unsigned)a + (unsigned)b; }

struct load_vector_b128_result {
  float16 item0;
  float16 item1;
  float16 item2;
  float16 item3;
  float16 item4;
  float16 item5;
  float16 item6;
  float16 item7;
};

static __device__ __forceinline__ load_vector_b128_result load_vector_b128(const float16* data, int offset) {
  union { float16 items[8]; unsigned words[4]; } out;
  asm volatile("ld.global.v4.b32 {%0, %1, %2, %3}, [%4];"
      : "=r"(out.words[0]), "=r"(out.words[1]), "=r"(out.words[2]), "=r"(out.words[3])
      : "l"(data + offset) : "memory");
  return {out.items[0], out.items[1], out.items[2], out.items[3], out.items[4], out.items[5], out.items[6],
      out.items[7]};
}

static __device__ __forceinline__ void store_vector_b128(
    float16* data, int offset, float16 x0, float16 x1, float16 x2, float16 x3, float16 x4, float16 x5, float16 x6,
    float16 x7) {
  union { float16 items[8]; unsigned words[4]; } in = {{x0, x1, x2, x3, x4, x5, x6, x7}};
  asm volatile("st.shared.v4.b32 [%4], {%0, %1, %2, %3};"
      : 
      : "r"(in.words[0]), "r"(in.words[1]), "r"(in.words[2]), "r"(in.words[3]),
      "r"((unsigned)__cvta_generic_to_shared(data + offset)) : "memory");
}

struct ldmatrix_x4_result {
  float16 item0;
  float16 item1;
  float16 item2;
  float16 item3;
  float16 item4;
  float16 item5;
  float16 item6;
  float16 item7;
};

static __device__ __forceinline__ ldmatrix_x4_result ldmatrix_x4(float16* data, int offset) {
  union { float16 items[8]; unsigned words[4]; } out;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(out.words[0]), "=r"(out.words[1]), "=r"(out.words[2]), "=r"(out.words[3])
      : "r"((unsigned)__cvta_generic_to_shared(data + offset)) : "memory");
  return {out.items[0], out.items[1], out.items[2], out.items[3], out.items[4], out.items[5], out.items[6],
      out.items[7]};
}

struct ldmatrix_x4_trans_result {
  float16 item0;
  float16 item1;
  float16 item2;
  float16 item3;
  float16 item4;
  float16 item5;
  float16 item6;
  float16 item7;
};

static __device__ __forceinline__ ldmatrix_x4_trans_result ldmatrix_x4_trans(float16* data, int offset) {
  union { float16 items[8]; unsigned words[4]; } out;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(out.words[0]), "=r"(out.words[1]), "=r"(out.words[2]), "=r"(out.words[3])
      : "r"((unsigned)__cvta_generic_to_shared(data + offset)) : "memory");
  return {out.items[0], out.items[1], out.items[2], out.items[3], out.items[4], out.items[5], out.items[6],
      out.items[7]};
}

struct mma_m16n8k16_result {
  float item0;
  float item1;
  float item2;
  float item3;
};

static __device__ __forceinline__ mma_m16n8k16_result mma_m16n8k16(
    float16 x0, float16 x1, float16 x2, float16 x3, float16 x4, float16 x5, float16 x6, float16 x7, float16 x8,
    float16 x9, float16 x10, float16 x11, float x12, float x13, float x14, float x15) {
  union { float items[4]; unsigned words[4]; } out;
  union { float16 items[8]; unsigned words[4]; } in = {{x0, x1, x2, x3, x4, x5, x6, x7}};
  union { float16 items[4]; unsigned words[2]; } in_2 = {{x8, x9, x10, x11}};
  union { float items[4]; unsigned words[4]; } in_3 = {{x12, x13, x14, x15}};
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
      : "=r"(out.words[0]), "=r"(out.words[1]), "=r"(out.words[2]), "=r"(out.words[3])
      : "r"(in.words[0]), "r"(in.words[1]), "r"(in.words[2]), "r"(in.words[3]), "r"(in_2.words[0]), "r"(in_2.words[1]),
      "r"(in_3.words[0]), "r"(in_3.words[1]), "r"(in_3.words[2]), "r"(in_3.words[3]));
  return {out.items[0], out.items[1], out.items[2], out.items[3]};
}

static __device__ __forceinline__ void store_vector_b64(float* data, int offset, float x0, float x1) {
  union { float items[2]; unsigned words[2]; } in = {{x0, x1}};
  asm volatile("st.global.v2.b32 [%2], {%0, %1};"
      : 
      : "r"(in.words[0]), "r"(in.words[1]), "l"(data + offset) : "memory");
}

// Each block is one warp, and makes 16x16 elements of `a @ b`.
__global__ void multiply(
    const float16* a, int a_shape1, int a_stride0, const float16* b, int b_stride0, float* out, int out_stride0) {
  __shared__ __align__(16) float16 tile_a[256];
  __shared__ __align__(16) float16 tile_b[256];
  int lane = threadIdx.x;
  int top = 16 * blockIdx.y;
  int left = wrapping_mul_i32(16, blockIdx.x);
  float zero = 0.0f;
  float first_0 = zero;
  float first_1 = zero;
  float first_2 = zero;
  float first_3 = zero;
  float second_0 = zero;
  float second_1 = zero;
  float second_2 = zero;
  float second_3 = zero;
  int row;
  int column;
  for (long long k = 0; k < a_shape1; k += 16) {
    row = lane >> 1;
    column = (lane & 1) * 8;
    int tmp = (top + row) * a_stride0 + ((int)k + column);
    const load_vector_b128_result result = load_vector_b128(a, tmp);
    int tmp_2 = (row * 16 + column) ^ (((row * 16 + column) & 64) >> 3);
    store_vector_b128(tile_a, tmp_2, result.item0, result.item1, result.item2, result.item3, result.item4,
        result.item5, result.item6, result.item7);
    int tmp_3 = ((int)k + row) * b_stride0 + (left + column);
    const load_vector_b128_result result_2 = load_vector_b128(b, tmp_3);
    int tmp_4 = (row * 16 + column) ^ (((row * 16 + column) & 64) >> 3);
    store_vector_b128(tile_b, tmp_4, result_2.item0, result_2.item1, result_2.item2, result_2.item3, result_2.item4,
        result_2.item5, result_2.item6, result_2.item7);
    __syncwarp(0xFFFFFFFFU);
    int start = ((lane & 15) * 16 + (lane >> 4) * 8) ^ ((((lane & 15) * 16 + (lane >> 4) * 8) & 64) >> 3);
    int tmp_5 = start;
    const ldmatrix_x4_result result_3 = ldmatrix_x4(tile_a, tmp_5);
    float16 x_0 = result_3.item0;
    float16 x_1 = result_3.item1;
    float16 x_2 = result_3.item2;
    float16 x_3 = result_3.item3;
    float16 x_4 = result_3.item4;
    float16 x_5 = result_3.item5;
    float16 x_6 = result_3.item6;
    float16 x_7 = result_3.item7;
    int tmp_6 = start;
    const ldmatrix_x4_trans_result result_4 = ldmatrix_x4_trans(tile_b, tmp_6);
    float16 y_0 = result_4.item0;
    float16 y_1 = result_4.item1;
    float16 y_2 = result_4.item2;
    float16 y_3 = result_4.item3;
    float16 y_4 = result_4.item4;
    float16 y_5 = result_4.item5;
    float16 y_6 = result_4.item6;
    float16 y_7 = result_4.item7;
    const mma_m16n8k16_result result_5 = mma_m16n8k16(x_0, x_1, x_2, x_3, x_4, x_5, x_6, x_7, y_0, y_1, y_2, y_3,
        first_0, first_1, first_2, first_3);
    first_0 = result_5.item0;
    first_1 = result_5.item1;
    first_2 = result_5.item2;
    first_3 = result_5.item3;
    const mma_m16n8k16_result result_6 = mma_m16n8k16(x_0, x_1, x_2, x_3, x_4, x_5, x_6, x_7, y_4, y_5, y_6, y_7,
        second_0, second_1, second_2, second_3);
    second_0 = result_6.item0;
    second_1 = result_6.item1;
    second_2 = result_6.item2;
    second_3 = result_6.item3;
    __syncwarp(0xFFFFFFFFU);
  }
  for (int v = 0; v < 4; v += 2) {
    row = top + ((lane >> 2) + (v >> 1) * 8);
    column = wrapping_add_i32(left, (lane & 3) * 2 + (v & 1));
    int tmp = v;
    int tmp_2 = v + 1;
    float tmp_3 = tmp < 2 ? (tmp < 1 ? first_0 : first_1) : first_2;
    float tmp_4 = tmp_2 < 2 ? first_1 : tmp_2 < 3 ? first_2 : first_3;
    int tmp_5 = row * out_stride0 + column;
    store_vector_b64(out, tmp_5, tmp_3, tmp_4);
    int tmp_6 = v;
    int tmp_7 = v + 1;
    float tmp_8 = tmp_6 < 2 ? (tmp_6 < 1 ? second_0 : second_1) : second_2;
    float tmp_9 = tmp_7 < 2 ? second_1 : tmp_7 < 3 ? second_2 : second_3;
    int tmp_10 = row * out_stride0 + (column + 8);
    store_vector_b64(out, tmp_10, tmp_8, tmp_9);
  }
}

}  // namespace tensor_cores_device

cudaError_t launch_multiply(dim3 blocks, dim3 threads, const __half* a, int a_shape0, int a_shape1, const __half* b,
    int b_shape0, int b_shape1, float* out, int out_shape0, int out_shape1, cudaStream_t stream) {
  // The kernel counts threads and elements in 32 bits.
  if ((double)blocks.x * threads.x > INT_MAX || (double)a_shape0 * a_shape1 > INT_MAX ||
      (double)b_shape0 * b_shape1 > INT_MAX || (double)out_shape0 * out_shape1 > INT_MAX) {
    return cudaErrorInvalidValue;
  }
  tensor_cores_device::multiply<<<blocks, threads, 0, stream>>>((const tensor_cores_device::float16*)a, a_shape1,
      a_shape1, (const tensor_cores_device::float16*)b, b_shape1, out, out_shape1);
  return cudaGetLastError();
}
