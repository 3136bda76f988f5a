// OpenCL's loader as a table of symbols, with declarations of our own, so that lanewise builds without OpenCL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "trace/trace.h"

namespace lanewise::opencl {

struct PlatformObject;
struct DeviceObject;
struct ContextObject;
struct QueueObject;
struct BufferObject;
struct ProgramObject;
struct KernelObject;
struct EventObject;

/// Those that lanewise tells apart.
enum class Status : int32_t {
  Success = 0,
  AllocationFailure = -4,
  OutOfResources = -5,
  OutOfHostMemory = -6,
  BuildFailure = -11,
  WorkFailed = -14,
  InvalidWorkGroupSize = -54,
  InvalidWorkItemSize = -55,
  InvalidBufferSize = -61,
};

enum class DeviceQuery : uint32_t {
  Type = 0x1000,
  ComputeUnits = 0x1002,
  MaxGroupSize = 0x1004,
  MaxGroupExtents = 0x1005,
  ClockMegahertz = 0x100C,
  MaxBufferBytes = 0x1010,
  FloatFeatures = 0x101B,
  CacheBytes = 0x101E,
  MemoryBytes = 0x101F,
  MaxConstantBytes = 0x1020,
  MaxConstantArrays = 0x1021,
  LocalMemoryBytes = 0x1023,
  IsLittleEndian = 0x1026,
  IsAvailable = 0x1027,
  HasCompiler = 0x1028,
  Name = 0x102B,
  DriverVersion = 0x102D,
  Profile = 0x102E,
  Version = 0x102F,
  Extensions = 0x1030,
  Platform = 0x1031,
  LanguageVersion = 0x103D,
  Identity = 0x106A,
  SubGroupSizes = 0x4108,
};

inline constexpr uint64_t kCpuDevice = 1 << 1, kGpuDevice = 1 << 2, kAllDevices = 0xFFFFFFFF;
inline constexpr uint64_t kRoundsDivision = 1 << 7;
inline constexpr uint64_t kQueueProfiling = 1 << 1;
inline constexpr uint64_t kReadWrite = 1 << 0, kUseHostMemory = 1 << 3, kCopyHostMemory = 1 << 5;
inline constexpr intptr_t kContextPlatform = 0x1084;
inline constexpr uint32_t kBinarySizes = 0x1165, kBinaries = 0x1166, kBuildLog = 0x1183, kKernelLocalBytes = 0x11B2;
inline constexpr uint32_t kExecutionStatus = 0x11D3, kTimeQueued = 0x1280, kTimeEnded = 0x1283;
inline constexpr int32_t kComplete = 0;

/// Throws a `DeviceError` that says what went wrong, unless nothing did.
void check(Status status, const char* symbol);

template <class... Parameters>
struct Call {
  const char* symbol;
  Status (*untraced)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const { check(unchecked(arguments...), symbol); }

  Status unchecked(Parameters... arguments) const {
    if (!trace::is_on(trace::Point::Call)) return untraced(arguments...);
    const int64_t start_ns = trace::now_ns();
    const Status status = untraced(arguments...);
    trace::driver_call(symbol, trace::show_arguments(arguments...), static_cast<int>(status), start_ns);
    return status;
  }
};

/// Gives an object back to the driver, which keeps it for as long as queued work needs it.
struct Release {
  void operator()(ContextObject* object) const noexcept;
  void operator()(QueueObject* object) const noexcept;
  void operator()(BufferObject* object) const noexcept;
  void operator()(ProgramObject* object) const noexcept;
  void operator()(KernelObject* object) const noexcept;
  void operator()(EventObject* object) const noexcept;
};

template <class Object>
using Owned = std::unique_ptr<Object, Release>;

template <class Object, class... Parameters>
struct Create {
  const char* symbol;
  Object* (*untraced)(Parameters..., Status*) = nullptr;

  Owned<Object> operator()(Parameters... arguments) const {
    Status status = Status::Success;
    Owned<Object> object = unchecked(status, arguments...);
    check(status, symbol);
    return object;
  }

  Owned<Object> unchecked(Status& status, Parameters... arguments) const {
    const int64_t start_ns = trace::now_ns();
    Owned<Object> object(untraced(arguments..., &status));
    if (trace::is_on(trace::Point::Call)) {
      trace::driver_call(symbol, trace::show_arguments(arguments...), static_cast<int>(status), start_ns);
    }
    return object;
  }
};

struct Api {
#define CALL(member, symbol, ...) Call<__VA_ARGS__> member = {symbol};
#define CREATE(member, symbol, ...) Create<__VA_ARGS__> member = {symbol};
#include "backends/opencl/api.def"
#undef CALL
#undef CREATE
};

/// Opens the loader. Called once.
void open_loader();
/// Usable after that. Throws `DeviceError` in the child of a fork, where the drivers' threads are gone.
const Api& api();
void abandon_after_fork() noexcept;

/// Blocks until `event` has been reached, deaf to Ctrl-C.
inline void await(EventObject* event) { api().wait_for_events(1, &event); }

/// What `query(subjects..., bytes, value, bytes_returned)` says.
template <class Value>
Value ask(const auto& query, auto... subjects) {
  Value value = {};
  query(subjects..., sizeof(Value), static_cast<void*>(&value), nullptr);
  return value;
}

template <class Item>
std::vector<Item> ask_list(const auto& query, auto... subjects) {
  size_t bytes = 0;
  query(subjects..., 0, nullptr, &bytes);
  std::vector<Item> items(bytes / sizeof(Item));
  if (bytes > 0) query(subjects..., bytes, items.data(), nullptr);
  return items;
}

std::string ask_text(const auto& query, auto... subjects) {
  std::vector<char> letters = ask_list<char>(query, subjects...);
  letters.push_back('\0');
  return letters.data();
}

}  // namespace lanewise::opencl
