// From the parameters of a CUDA C++ kernel to the arguments of its module, as `ir::Binding` describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ir/image.h"
#include "runtime/kernel/arguments.h"
#include "runtime/memory/reachable.h"

namespace lanewise::runtime {

/// The variables of an image, in memory of the CPU and with their first values.
class LoadedObjects {
 public:
  /// `homes` is empty, or has for each object the place where it must live, or null. An object's first bytes are in
  /// its home already. `shared` is empty, or has for each object the one of another image that it is, or null.
  LoadedObjects(DeviceState& cpu, std::span<const ir::StaticObject> objects, std::span<std::byte* const> homes = {},
                std::span<const std::shared_ptr<Reachable>> shared = {});

  const Reachable& operator[](size_t index) const { return *objects_[index]; }
  std::shared_ptr<Reachable> share(size_t index) const { return objects_[index]; }
  /// Before a launch that uses the object. The one behind device `malloc` gets its arena now.
  void prepare(size_t index) const;

 private:
  DeviceState& cpu_;
  std::vector<std::shared_ptr<Reachable>> objects_;
  std::optional<size_t> heap_;
};

/// The one arena of device `malloc`.
namespace device_heap {
size_t bytes();
/// False once a kernel has used it.
bool resize(size_t bytes);
/// When no loaded object knows of it any more.
void reset();
}  // namespace device_heap

/// The arguments of one launch. It keeps the allocations that they point into.
class ImageArguments {
 public:
  /// The bytes that a pointer may reach.
  struct Target {
    const std::byte* data;
    size_t bytes;
    ArrayArgument array;
  };
  /// For pointers into memory that is not `Reachable`. Where it gives nothing, the table is asked.
  using Resolver = std::function<std::optional<Target>(const ir::Binding& pointer)>;

  /// `parameters` has the address of each parameter's value.
  ImageArguments(DeviceState& cpu, std::span<const ir::Binding> bindings, const void* const* parameters,
                 const LoadedObjects& objects, const Resolver& resolve = nullptr);

  Arguments arguments;

 private:
  void add_array(const Target& target);
  void add_pointer(const ir::Binding& binding, uint64_t address, std::optional<Target> target, Memory& nothing);

  std::vector<std::shared_ptr<Reachable>> held_;
};

}  // namespace lanewise::runtime
