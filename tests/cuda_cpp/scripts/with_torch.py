"""A PyTorch extension with a kernel of its own."""

from pathlib import Path

import torch
from numpy.testing import assert_raises_regex
from torch.utils.cpp_extension import load

Path("square.cu").write_text(r"""
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

template <class T>
__global__ void square(torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits> in, T* out) {
  const T value = in[blockIdx.x][threadIdx.x];
  out[blockIdx.x * blockDim.x + threadIdx.x] = value * value;
}

torch::Tensor squares_plus_one(torch::Tensor in) {
  TORCH_CHECK(in.is_cuda());
  const at::cuda::OptionalCUDAGuard guard(device_of(in));
  auto out = torch::empty(in.sizes(), torch::dtype(in.dtype()).device(torch::kCUDA));
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(in.scalar_type(), "square", [&] {
    square<<<in.size(0), in.size(1), 0, at::cuda::getCurrentCUDAStream()>>>(
        in.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(), out.data_ptr<scalar_t>());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return out + 1;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("squares_plus_one", squares_plus_one); }
""")
extension = load("squares", ["square.cu"], extra_cuda_cflags=["--use_fast_math"], build_directory=".")
for dtype in (torch.float32, torch.float16):
    x = torch.arange(6, device="cuda", dtype=dtype).reshape(2, 3).T
    y = extension.squares_plus_one(x)
    assert y.is_cuda
    assert torch.equal(y, x * x + 1)
    assert torch.equal(extension.squares_plus_one(y), y * y + 1)
assert_raises_regex(RuntimeError, "invalid configuration", extension.squares_plus_one, torch.ones(1, 2000).cuda())
print("passed")
