// Kernels, and what a launch gives them.
#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "lanewise/array.h"
#include "lanewise/error.h"
#include "lanewise/types.h"

namespace lanewise {

namespace ir {
struct Module;
}
namespace runtime {
class KernelState;
}

/// The shared memory that a block may have unless its kernel opts in to more.
inline constexpr int64_t kDefaultSharedBytes = int64_t{48} << 10;

struct LaunchShape {
  Dim3 grid, block;
  int64_t shared_bytes = 0;  ///< Of dynamic shared memory.
};

/// A kernel that was compiled for debugging raised an exception or failed an assertion.
class KernelError : public DeviceError {
 public:
  KernelError(const std::string& message, std::shared_ptr<const ir::Module> module, uint32_t exception)
      : DeviceError(message), module_(std::move(module)), exception_(exception) {}

  const ir::Module& module() const { return *module_; }
  /// The number that the front end gave the exception.
  uint32_t exception() const { return exception_; }

 private:
  std::shared_ptr<const ir::Module> module_;
  uint32_t exception_;
};

/// A number of any type, as the words of `flatten`. Signed integers are extended.
struct Number {
  Scalar type;
  std::array<uint64_t, 2> words = {};

  template <class Value>
    requires std::is_arithmetic_v<Value>
  static Number of(Value value) {
    if constexpr (std::floating_point<Value>) {
      Number number{sizeof(Value) == 4 ? Scalar::Float32 : Scalar::Float64};
      std::memcpy(number.words.data(), &value, sizeof(Value));
      return number;
    } else if constexpr (std::same_as<Value, bool>) {
      return {Scalar::Bool, {value}};
    } else {
      const auto narrowest = static_cast<int>(std::is_signed_v<Value> ? Scalar::Int8 : Scalar::UInt8);
      constexpr int kDoublings = (sizeof(Value) > 1) + (sizeof(Value) > 2) + (sizeof(Value) > 4);
      return {static_cast<Scalar>(narrowest + kDoublings), {static_cast<uint64_t>(value)}};
    }
  }

  template <std::floating_point Part>
  static Number of(std::complex<Part> value) {
    return {sizeof(Part) == 4 ? Scalar::Complex64 : Scalar::Complex128,
            {of(value.real()).words[0], of(value.imag()).words[0]}};
  }
};

/// An array, or a number of exactly the parameter's type. A tuple is passed as its items, and None not at all.
class Argument : public std::variant<Array, Number> {
 public:
  using variant::variant;
  template <class Value>
    requires requires(Value value) { Number::of(value); }
  Argument(Value value) : variant(Number::of(value)) {}  // NOLINT(google-explicit-constructor)
};

struct KernelOptions {
  int64_t max_shared_bytes = kDefaultSharedBytes;
  bool use_disk_cache = true;
};

/// A cheap handle to a kernel that is typed for one list of arguments. It is compiled for a device when it first runs
/// there.
class Kernel {
 public:
  explicit Kernel(ir::Module module, KernelOptions options = {});

  const std::string& name() const;
  std::span<const Type> argument_types() const;
  const ir::Module& module() const;
  /// The code that serves any launch, as "ir" or in a back end's format, such as "cuda", "ptx", "llvm" or "asm".
  std::string source(std::string_view format) const;

  runtime::KernelState& state() const { return *state_; }

 private:
  std::shared_ptr<runtime::KernelState> state_;
};

}  // namespace lanewise
