// Textures in each address mode and filter, of each shape and format, and surfaces.
#include <cuda_fp16.h>

#include <vector>

#include "table.h"

constexpr int n = 12;

template <class T>
cudaArray_t array_of(const std::vector<T>& texels, cudaExtent extent, unsigned flags = 0,
                     cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
  cudaArray_t array;
  cudaMalloc3DArray(&array, &format, extent, flags);
  cudaMemcpy3DParms copy = {};
  copy.extent = {extent.width, extent.height ? extent.height : 1, extent.depth ? extent.depth : 1};
  copy.srcPtr = make_cudaPitchedPtr((void*)texels.data(), extent.width * sizeof(T), extent.width, copy.extent.height);
  copy.dstArray = array;
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
  return array;
}

cudaResourceDesc resource(cudaArray_t array) {
  cudaResourceDesc description = {};
  description.resType = cudaResourceTypeArray;
  description.res.array.array = array;
  return description;
}

cudaTextureObject_t texture_of(cudaResourceDesc from, int mode, int filter, int normalised, int read = 0) {
  cudaTextureDesc description = {};
  for (auto& axis : description.addressMode) axis = cudaTextureAddressMode(mode);
  description.filterMode = cudaTextureFilterMode(filter);
  description.readMode = cudaTextureReadMode(read);
  description.normalizedCoords = normalised;
  description.borderColor[0] = -8;
  cudaTextureObject_t object = 0;
  cudaCreateTextureObject(&object, &from, &description, nullptr);
  return object;
}

#define KERNEL(name, ...)                                      \
  __global__ void name(float* out, unsigned long long object) { \
    const int i = threadIdx.x;                                 \
    out[i] = __VA_ARGS__;                                      \
  }
KERNEL(along, tex1D<float>(object, (i - 4) * 0.3125f + 0.03125f))
KERNEL(finely, tex1D<float>(object, 0.5f + i * 0.0011f))
KERNEL(across, tex2D<float>(object, i * 0.5f - 0.75f, 1))
KERNEL(through, tex3D<float>(object, 1, i * 0.25f, 1))
KERNEL(layered, tex2DLayered<float>(object, 1.5f, 0.5f, i))
KERNEL(cube, texCubemap<float>(object, i / 4 == 0 ? 1 - i % 2 * 2 : 0.5f, i / 4 == 1 ? 1 - i % 2 * 2 : i & 2 ? 0.5f : -0.5f,
                               i / 4 == 2 ? 1 - i % 2 * 2 : i & 2 ? -0.5f : 0.5f))
KERNEL(gathered, tex2Dgather<float4>(object, i % 3 + 1, 1).x * 1000 + tex2Dgather<float4>(object, i % 3 + 1, 1).z)
KERNEL(colour, tex1D<float4>(object, i % 2).y + tex1D<float4>(object, i % 2).w)
KERNEL(whole, tex1D<char4>(object, i % 2).y)
KERNEL(fetched, tex1Dfetch<int>(object, i - 2))
KERNEL(written, (i < 4 ? surf2Dwrite(i * 3.0f, object, 4 * i, 1) : void(), 0))
KERNEL(read_back, surf2Dread<float>(object, 4 * (i % 6), 1, i < 6 ? cudaBoundaryModeZero : cudaBoundaryModeClamp))

void show(const char* title, void (*kernel)(float*, unsigned long long), unsigned long long object) {
  static float* out = managed<float>(n);
  kernel<<<1, n>>>(out, object);
  finish();
  printf("%s:", title);
  for (int i = 0; i < n; ++i) printf(" %.5g", out[i]);
  printf("\n");
}

int main() {
  std::vector<float> squares(24);
  for (int k = 0; k < 24; ++k) squares[k] = k * k;
  const int clamp = cudaAddressModeClamp;
  const cudaResourceDesc line = resource(array_of(squares, {4, 0, 0}));
  const char* modes[] = {"wrap", "clamp", "mirror", "border"};
  for (int k = 0; k < 8; ++k) show(modes[k / 2], along, texture_of(line, k / 2, k % 2, 1));
  show("eight bits", finely, texture_of(line, clamp, 1, 0));
  const cudaResourceDesc plane = resource(array_of(squares, {4, 2, 0}, cudaArrayTextureGather));
  show("2D", across, texture_of(plane, clamp, 1, 0));
  show("gather", gathered, texture_of(plane, clamp, 0, 0));
  show("3D", through, texture_of(resource(array_of(squares, {2, 3, 4})), clamp, 1, 0));
  show("layers", layered, texture_of(resource(array_of(squares, {2, 1, 12}, cudaArrayLayered)), clamp, 0, 0));
  show("cube", cube, texture_of(resource(array_of(squares, {2, 2, 6}, cudaArrayCubemap)), clamp, 0, 1));

  const cudaResourceDesc bytes = resource(array_of<char4>({{0, -128, 0, 0}, {0, 127, 0, 127}}, {2, 0, 0}));
  show("normalised", colour, texture_of(bytes, clamp, 0, 0, cudaReadModeNormalizedFloat));
  show("signed", whole, texture_of(bytes, clamp, 0, 0));
  const auto format = cudaCreateChannelDesc(16, 0, 0, 0, cudaChannelFormatKindFloat);
  show("half", along, texture_of(resource(array_of<half>({1.5f, -3.0f}, {2, 0, 0}, 0, format)), clamp, 0, 1));

  const int numbers[] = {5, -6, 7, 8};
  cudaResourceDesc linear = {};
  linear.resType = cudaResourceTypeLinear;
  linear.res.linear.desc = cudaCreateChannelDesc<int>();
  linear.res.linear.sizeInBytes = sizeof numbers;
  cudaMalloc(&linear.res.linear.devPtr, sizeof numbers);
  cudaMemcpy(linear.res.linear.devPtr, numbers, sizeof numbers, cudaMemcpyHostToDevice);
  show("linear", fetched, texture_of(linear, clamp, 0, 0));

  const cudaResourceDesc canvas = resource(array_of(squares, {4, 2, 0}, cudaArraySurfaceLoadStore));
  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &canvas);
  show("written", written, surface);
  show("read", read_back, surface);
}
