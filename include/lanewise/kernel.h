// Kernels, and what a launch gives them.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "lanewise/array.h"
#include "lanewise/error.h"
#include "lanewise/number.h"
#include "lanewise/queue.h"
#include "lanewise/types.h"

namespace lanewise {

namespace ir {
struct Module;
}
namespace runtime {
class KernelState;
class Overloads;
}  // namespace runtime

/// The shared memory that a block may have unless its kernel opts in to more.
inline constexpr int64_t kDefaultSharedBytes = int64_t{48} << 10;

/// Python's `[blocks, threads]`: `{4, 256}`, or `{{8, 8}, {16, 16}}`.
struct LaunchShape {
  /// One to three integers of any type.
  struct Sizes {
    template <std::integral X, std::integral Y = int, std::integral Z = int>
    Sizes(X first, Y second = 1, Z third = 1)
        : x(static_cast<int64_t>(first)), y(static_cast<int64_t>(second)), z(static_cast<int64_t>(third)) {}
    Sizes(Dim3 sizes) : Sizes(sizes.x, sizes.y, sizes.z) {}

    int64_t x, y, z;
  };

  LaunchShape() = default;
  /// Throws `LaunchError` if a size is not positive, or is over CUDA's limit.
  LaunchShape(Sizes blocks, Sizes threads, int64_t dynamic_shared_bytes = 0);
  /// The fewest blocks of `threads` that have a thread for each of `items`, and at least one.
  static LaunchShape covering(Sizes items, Sizes threads = 256);

  Dim3 grid, block;
  int64_t shared_bytes = 0;  ///< Of dynamic shared memory.
};

/// A kernel that was compiled for debugging raised an exception or failed an assertion.
class KernelError : public DeviceError {
 public:
  // For lanewise itself.
  KernelError(const std::string& message, std::shared_ptr<const ir::Module> module, uint32_t exception)
      : DeviceError(message), module_(std::move(module)), exception_(exception) {}
  const ir::Module& module() const { return *module_; }
  /// The number that the front end gave the exception.
  uint32_t exception() const { return exception_; }

 private:
  std::shared_ptr<const ir::Module> module_;
  uint32_t exception_;
};

/// An array, a container of numbers or a number. A tuple is passed as its items, and None not at all.
class Argument : public std::variant<Array, Number> {
 public:
  Argument(Array array) : variant(std::move(array)) {}
  Argument(Number number) : variant(number) {}
  template <Numeric Value>
  Argument(Value value) : variant(Number::of(value)) {}
  template <NumericRange Range>
  Argument(Range&& values) : variant(Array(std::forward<Range>(values))) {}
};

/// For lanewise itself.
struct KernelOptions {
  int64_t max_shared_bytes = kDefaultSharedBytes;
  bool use_disk_cache = true;
};

/// A cheap handle to a kernel, which is compiled for a device when it first runs there. It may have several signatures.
/// A launch takes the one that fits its arguments best, and converts numbers to it, but no float to an integer.
class Kernel {
 public:
  const std::string& name() const;
  /// A kernel for each signature.
  std::vector<Kernel> overloads() const;
  /// The one of those that a launch with `arguments` takes. Throws `LaunchError` if none fits.
  Kernel specialize(const std::vector<Argument>& arguments) const;

  /// These two throw `Error` unless there is exactly one signature.
  std::span<const Type> argument_types() const;
  /// The code that serves any launch, as "ir" or in a back end's format, such as "cuda", "ptx", "llvm" or "asm".
  std::string source(std::string_view format) const;

  // For lanewise itself.
  explicit Kernel(ir::Module module, KernelOptions options = {});
  explicit Kernel(std::shared_ptr<runtime::Overloads> overloads) : overloads_(std::move(overloads)) {}
  const ir::Module& module() const;
  runtime::KernelState& state() const { return state_ ? *state_ : only_state(); }
  runtime::KernelState& state_for(std::span<const Argument> arguments) const;

 private:
  runtime::KernelState& only_state() const;

  /// Exactly one of these is null.
  std::shared_ptr<runtime::KernelState> state_;
  std::shared_ptr<runtime::Overloads> overloads_;
};

}  // namespace lanewise
