// OpenCL's loader as a table of symbols. It is opened at run time, so that lanewise runs without OpenCL.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "trace/trace.h"

namespace lanewise::opencl {

using PlatformObject = std::remove_pointer_t<cl_platform_id>;
using DeviceObject = std::remove_pointer_t<cl_device_id>;
using ContextObject = std::remove_pointer_t<cl_context>;
using QueueObject = std::remove_pointer_t<cl_command_queue>;
using BufferObject = std::remove_pointer_t<cl_mem>;
using ProgramObject = std::remove_pointer_t<cl_program>;
using KernelObject = std::remove_pointer_t<cl_kernel>;
using EventObject = std::remove_pointer_t<cl_event>;
using Status = cl_int;

/// Throws a `DeviceError` that says what went wrong, unless nothing did.
void check(Status status, const char* symbol);

template <class Function>
struct Call;

template <class... Parameters>
struct Call<Status(Parameters...)> {
  const char* symbol;
  Status (*untraced)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const { check(unchecked(arguments...), symbol); }

  Status unchecked(Parameters... arguments) const {
    if (!trace::is_on(trace::Point::Call)) return untraced(arguments...);
    const int64_t start_ns = trace::now_ns();
    const Status status = untraced(arguments...);
    trace::driver_call(symbol, trace::show_arguments(arguments...), status, start_ns);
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

template <class Function>
struct Create;

/// The last of the `Parameters` takes the status.
template <class Object, class... Parameters>
struct Create<Object*(Parameters...)> {
  const char* symbol;
  Object* (*untraced)(Parameters...) = nullptr;

  Owned<Object> operator()(auto... arguments) const {
    Status status = CL_SUCCESS;
    Owned<Object> object = unchecked(status, arguments...);
    check(status, symbol);
    return object;
  }

  Owned<Object> unchecked(Status& status, auto... arguments) const {
    const int64_t start_ns = trace::now_ns();
    Owned<Object> object(untraced(arguments..., &status));
    if (trace::is_on(trace::Point::Call)) {
      trace::driver_call(symbol, trace::show_arguments(as_c(arguments)...), status, start_ns);
    }
    return object;
  }

 private:
  static auto as_c(auto argument) { return argument; }
  static const void* as_c(std::nullptr_t) { return nullptr; }
};

struct Api {
#define CALL(member, function) Call<decltype(function)> member = {#function};
#define CREATE(member, function) Create<decltype(function)> member = {#function};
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
