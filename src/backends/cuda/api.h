// The CUDA driver as a table of symbols, with declarations of our own, so that lanewise builds without CUDA.
#pragma once

#include <cstddef>
#include <cstdint>

#include "trace/trace.h"

namespace lanewise::cuda {

enum class ContextHandle : uintptr_t {};
enum class ModuleHandle : uintptr_t {};
enum class FunctionHandle : uintptr_t {};
enum class EventHandle : uintptr_t {};
enum class GraphHandle : uintptr_t {};
enum class ExecutableHandle : uintptr_t {};
enum class StreamHandle : uintptr_t { Legacy = 1 };

/// The results that lanewise tells apart.
enum class Result : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  StubLibrary = 34,
  DeviceUnavailable = 46,
  NoDevice = 100,
  InvalidImage = 200,
  NoBinaryForGpu = 209,
  UncorrectableMemory = 214,
  InvalidPtx = 218,
  UnsupportedPtxVersion = 222,
  NotReady = 600,
  IllegalAddress = 700,
  OutOfResources = 701,
  Timeout = 702,
  ContextDestroyed = 709,
  AlreadyRegistered = 712,
  StackError = 714,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  InvalidAddressSpace = 717,
  InvalidProgramCounter = 718,
  LaunchFailed = 719,
  DriverMismatch = 803,
  CompatibilityUnsupported = 804,
};

enum class FunctionAttribute : int { MaxThreads = 0, LocalBytes = 3, Registers = 4, MaxDynamicSharedBytes = 8 };

inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kWaitUntilAtLeast = 0;
inline constexpr unsigned kEventUntimed = 2;
inline constexpr unsigned kHostPortable = 1;
inline constexpr unsigned kHostMapped = 2;
inline constexpr unsigned kManagedGlobal = 1;
inline constexpr int kCaptureRelaxed = 2;
inline constexpr int kPointerDeviceOrdinal = 9;

inline constexpr const char* kAfterFork =
    "CUDA cannot be used in a process forked from one that had started it\n"
    "help: use multiprocessing.get_context(\"spawn\"), or LANEWISE_DEVICE=cpu";

/// Throws a `DeviceError` that says what went wrong and what to do about it.
[[noreturn]] void fail(Result result, const char* symbol);

template <class... Parameters>
struct Function {
  const char* symbol;
  Result (*unchecked)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const { (void)unless(Result::Success, arguments...); }

  /// Returns false, rather than throwing, for the one failure that is `expected`.
  [[nodiscard]] bool unless(Result expected, Parameters... arguments) const {
    const Result result = trace::is_on(trace::Point::Call) ? traced(arguments...) : unchecked(arguments...);
    if (result != Result::Success && result != expected) fail(result, symbol);
    return result == Result::Success;
  }

  [[gnu::cold]] Result traced(Parameters... arguments) const {
    const int64_t start_ns = trace::now_ns();
    const Result result = unchecked(arguments...);
    // A wait polls millions of times a second, and only its last answer is news.
    if (result != Result::NotReady) {
      trace::driver_call(symbol, trace::show_arguments(arguments...), static_cast<int>(result), start_ns);
    }
    return result;
  }
};

struct Api {
#define FUNCTION(member, symbol, ...) Function<__VA_ARGS__> member = {symbol};
#include "backends/cuda/api.def"
#undef FUNCTION
};

/// Usable once `start_driver` has returned.
const Api& api();

/// Opens and initialises the driver, and returns the major version of CUDA that it supports. Called once.
int start_driver();

}  // namespace lanewise::cuda
