#include "backends/opencl/context.h"

#include <algorithm>
#include <array>

#include "lanewise/error.h"
#include "runtime/backend.h"
#include "support/text.h"

namespace lanewise::opencl {

ContextObject* Context::handle() {
  std::call_once(started_, [this] {
    const auto platform = ask<intptr_t>(api().device_info, device_.handle, CL_DEVICE_PLATFORM);
    const std::array<intptr_t, 3> properties = {CL_CONTEXT_PLATFORM, platform, 0};
    handle_ = api().create_context(properties.data(), 1, &device_.handle, nullptr, nullptr);
    side_queue_ = api().create_queue(handle_.get(), device_.handle, CL_QUEUE_PROFILING_ENABLE);
  });
  return handle_.get();
}

Owned<QueueObject> Context::create_queue() {
  return api().create_queue(handle(), device_.handle, CL_QUEUE_PROFILING_ENABLE);
}

Owned<BufferObject> Context::create_buffer(std::string_view contents) {
  // No buffer may be empty.
  if (contents.empty()) contents = " ";
  return api().create_buffer(handle(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, contents.size(),
                             const_cast<char*>(contents.data()));
}

Context::Built Context::build(const std::string& source, const std::string& options) {
  const char* text = source.c_str();
  Owned<ProgramObject> program = api().program_from_source(handle(), 1, &text, nullptr);
  const Status status =
      api().build_program.unchecked(program.get(), 1, &device_.handle, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE)
    return {nullptr, ask_text(api().build_info, program.get(), device_.handle, CL_PROGRAM_BUILD_LOG)};
  check(status, api().build_program.symbol);
  return {std::move(program), ""};
}

Owned<ProgramObject> Context::build_or_fail(const std::string& source, const std::string& options) {
  Built built = build(source, options);
  if (!built.program)
    throw DeviceError(cat("the OpenCL driver's compiler failed:\n", built.log, "\nhelp: update the driver"));
  return std::move(built.program);
}

Owned<ProgramObject> Context::load(const std::string& binary, const std::string& options) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  Status status = CL_SUCCESS;
  Owned<ProgramObject> program =
      api().program_from_binary.unchecked(status, handle(), 1, &device_.handle, &size, &bytes, nullptr);
  if (program)
    status = api().build_program.unchecked(program.get(), 1, &device_.handle, options.c_str(), nullptr, nullptr);
  return status == CL_SUCCESS ? std::move(program) : nullptr;
}

void Context::read(BufferObject* buffer, size_t offset, size_t bytes, void* target) {
  api().read(side_queue_.get(), buffer, /*blocks=*/1, offset, bytes, target, 0, nullptr, nullptr);
}

// The offset moves only when a command shows it to be wrong, so times keep their order and still follow any drift.
// It starts at the early bound: the late one is loose whenever the driver's threads took over the core.
int64_t Context::host_time(int64_t ended, int64_t queued, int64_t earliest, int64_t latest) {
  // Intel's driver for CPUs does not say when a marker was queued, so one that ends at once stands in.
  if (queued == 0) {
    EventObject* event = nullptr;
    earliest = runtime::now_ns();
    api().mark(side_queue_.get(), 0, nullptr, &event);
    const Owned<EventObject> marker(event);
    await(event);
    latest = runtime::now_ns();
    queued = ask<int64_t>(api().event_time, event, CL_PROFILING_COMMAND_END);
  }
  const std::scoped_lock lock(clock_mutex_);
  clock_offset_ = std::clamp(clock_offset_.value_or(earliest - queued), earliest - queued, latest - queued);
  return std::min(ended + *clock_offset_, runtime::now_ns());
}

}  // namespace lanewise::opencl
