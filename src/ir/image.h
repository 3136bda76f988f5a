// What the device code of a CUDA C++ program compiles to: kernels, the variables that they share, and how a launch's
// parameters become each kernel's arguments.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/addresses.h"
#include "ir/module.h"

namespace lanewise::ir {

/// An object with static storage in device memory: a `__device__`, `__constant__` or `__managed__` variable, or a
/// constant or a text whose address the program keeps.
struct StaticObject {
  enum class Kind : uint8_t { Device, Constant, Managed };
  /// The eight bytes at `offset` get the address of `Image::objects[target]` added to them.
  struct Relocation {
    int64_t offset;
    uint32_t target;
  };

  std::string symbol;  ///< As host code registers it.
  std::string name;    ///< As the user would write it.
  Kind kind = Kind::Device;
  int64_t bytes = 0;
  int alignment = 1;
  std::string contents = {};  ///< Its first bytes. The rest are zero.
  std::vector<Relocation> relocations = {};
};

/// A kernel's parameter as C++ declares it.
struct Parameter {
  std::string name, type;
  int64_t bytes;
  int alignment;
};

/// Where the next arguments of a kernel's module come from. Every array is one of bytes, with one axis.
struct Binding {
  enum class Kind : uint8_t {
    /// One argument: the `type` at `offset` in the parameter `index`.
    Number,
    /// Three, for the pointer at `offset` in the parameter `index`, which is aligned to `unit`: the allocation that it
    /// points into, that allocation's address, and the pointer's distance from there in units. For a pointer with no
    /// allocation, or a misaligned one: an empty array, the pointer itself and 0. `type` is what it points to, or
    /// bytes.
    Pointer,
    /// Two: `Image::objects[index]` and its address.
    Object,
    /// One: `kAllMemoryBytes` from address 0 on. The kernel asks `Op::Reachable` before each access to it.
    Memory,
    /// Two: a copy of the parameter `index` up to `offset`, which the kernel only reads, and its address.
    Copy,
  };

  Kind kind;
  uint32_t index = 0;
  int64_t offset = 0;
  Scalar type = Scalar::UInt8;
  int unit = 1;
};

struct ImageKernel {
  std::string symbol;  ///< Mangled, as host code registers it.
  std::string name;    ///< As in C++: "fill<float>".
  std::vector<Parameter> parameters;
  std::vector<Binding> bindings;
  Module module;         ///< The `exception` of each of its sites is CUDA's code for that error.
  int architecture = 0;  ///< What `__CUDA_ARCH__` was.
};

struct Image {
  std::vector<ImageKernel> kernels;
  std::vector<StaticObject> objects;
};

}  // namespace lanewise::ir
