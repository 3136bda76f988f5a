#include <cstdio>
#include <exception>
#include <new>
#include <utility>

#include "cudart/api.h"
#include "cudart/device.h"
#include "cudart/library_work.h"
#include "cudart/unheard.h"
#include "cudart/watcher.h"
#include "lanewise/kernel.h"
#include "runtime/queue/queue_state.h"

namespace lanewise::cudart {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

void show(const char* message) {
  runtime::deliver_prints();
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", message);
}

/// As on a GPU, the work behind a failed kernel is dropped. Whatever it has met so far is no news.
cudaError_t lose_device(cudaError_t code, const char* message) {
  if (cudaError_t earlier = cudaSuccess; !detail::sticky_error.compare_exchange_strong(earlier, code)) return earlier;
  runtime::cancel_all_work();
  for (runtime::DeviceState* known : runtime::discovered_devices()) {
    for (const auto queues = known->queues(); const auto& queue : *queues) queue->reports().take_unheard_errors();
  }
  show(message);
  return code;
}

cudaError_t code_of_exception(const char* function) {
  try {
    throw;
  } catch (const Failure& failure) {
    start_tools();
    if (Watcher* listening = watcher()) {
      listening->on_failure(function, failure);
    } else {
      keep_until_heard(function, failure);
    }
    return failure.code;
  } catch (const KernelError& error) {
    return lose_device(error.exception() != 0 ? static_cast<cudaError_t>(error.exception()) : cudaErrorLaunchFailure,
                       error.what());
  } catch (const std::bad_alloc&) {
    return cudaErrorMemoryAllocation;
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    return lose_device(take_code_of_failure(), cat(message.starts_with("error") ? "" : "error: ", message).c_str());
  }
}

}  // namespace

std::atomic<cudaError_t> detail::sticky_error = cudaSuccess;

cudaError_t detail::note_exception(const char* function) noexcept { return last_error = code_of_exception(function); }

void forget_errors() { detail::sticky_error = last_error = cudaSuccess; }

extern "C" {

cudaError_t cudaPeekAtLastError() {
  if (Watcher* listening = watcher()) listening->on_error_asked();
  mark_errors_heard();
  const cudaError_t sticky = detail::sticky_error;
  return sticky != cudaSuccess ? sticky : last_error;
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) {
  if (error != cudaSuccess) mark_errors_heard();
  switch (error) {
#define __LANEWISE_ERROR(name, number, text) \
  case name: return #name;
#include "lanewise_host/errors.def"
#undef __LANEWISE_ERROR
  }
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
  if (error != cudaSuccess) mark_errors_heard();
  switch (error) {
#define __LANEWISE_ERROR(name, number, text) \
  case name: return text;
#include "lanewise_host/errors.def"
#undef __LANEWISE_ERROR
  }
  return "unrecognized error code";
}

}  // extern "C"
}  // namespace lanewise::cudart
