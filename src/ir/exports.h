// A device function of CUDA C++ that a Python kernel calls is stored as the kernel of an image.
//
// That kernel has the function's parameters, then a pointer to the place for its result, and then, for each of those in
// turn, a pointer whose address is the end of the memory that the other may reach. Its pointers lead nowhere else but
// to the image's objects and its own, and it takes the `Address` of its shared and local buffers.
#pragma once

#include "ir/image.h"

namespace lanewise::ir {

inline uint32_t result_parameter(const ImageKernel& exported) {
  return static_cast<uint32_t>(exported.parameters.size() / 2 - 1);
}

inline uint32_t end_parameter(const ImageKernel& exported, uint32_t parameter) {
  return result_parameter(exported) + 1 + parameter;
}

}  // namespace lanewise::ir
