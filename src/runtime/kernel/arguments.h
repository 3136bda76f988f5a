// The arguments of one launch, flat and on the stack.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "lanewise/kernel.h"
#include "runtime/memory/strides.h"
#include "runtime/small_vector.h"

namespace lanewise::runtime {

class Memory;

/// An array among a kernel's arguments, or within one.
struct ArrayParameter {
  std::string name;
  ArrayType type;
  int64_t element_bytes;
  size_t word;  ///< That of its address. Extents and strides follow.
  bool is_used, is_written;
  ir::SiteId write_site;
};

struct ArrayArgument {
  Memory* memory;  ///< Null for host memory that `owner` stands for.
  void* owner;     ///< For `Host::retain`.
  bool writable;
};

/// Values are added in the order of `flatten`. Whatever they refer to must last until the launch returns.
struct Arguments {
  static constexpr size_t kUsualWords = 64, kUsualArrays = 16;

  SmallVector<uint64_t, kUsualWords> words;  ///< Strides count bytes here.
  SmallVector<ArrayArgument, kUsualArrays> arrays;

  void add(const Number& number) {
    words.push_back(number.words[0]);
    if (is_complex(number.type)) words.push_back(number.words[1]);
  }

  void add(const void* data, const Strides& strides, ArrayArgument array) {
    const size_t first = words.size();
    words.resize(first + 1 + 2 * static_cast<size_t>(strides.ndim));
    words[first] = reinterpret_cast<uintptr_t>(data);
    for (int axis = 0; axis < strides.ndim; ++axis) {
      words[first + 1 + axis] = strides.shape[axis];
      words[first + 1 + strides.ndim + axis] = strides.steps[axis];
    }
    arrays.push_back(array);
  }

  void add(const Array& array) {
    add(array.data(), Strides::of(array.geometry()), {array.memory().get(), nullptr, array.writable()});
  }

  Strides strides_of(const ArrayParameter& parameter) const {
    const auto* shape = reinterpret_cast<const int64_t*>(words.data() + parameter.word + 1);
    return {parameter.type.ndim, shape, shape + parameter.type.ndim, parameter.element_bytes};
  }
};

}  // namespace lanewise::runtime
