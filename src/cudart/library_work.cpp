#include "cudart/library_work.h"

#include "cudart/graphs/capture.h"
#include "cudart/watcher.h"
#include "lanewise/kernel.h"
#include "runtime/tool.h"
#include "support/allocations.h"

namespace lanewise::cudart {
namespace {

std::atomic<cudaError_t> code_of_failure = cudaErrorLaunchFailure;

/// Null for a region with no bytes.
std::shared_ptr<runtime::Reachable> allocation_of(const std::string& routine, const Region& region) {
  if (region.bytes == 0) return nullptr;
  const auto fault = [&](cudaError_t code, const auto&... problem) {
    return KernelError(cat("error: in ", routine, ", ", region.argument, problem...), nullptr, code);
  };
  const auto address = reinterpret_cast<uintptr_t>(region.address);
  const std::optional<allocations::Allocation> found = allocations::holding(address);
  if (!found) throw fault(cudaErrorIllegalAddress, address == 0 ? " is null" : " does not point to device memory");
  if (const uint64_t left = found->address + found->bytes - address; region.bytes > left) {
    throw fault(cudaErrorIllegalAddress, " needs ", region.bytes, " bytes, and its allocation ends after ", left);
  }
  if (address % region.alignment != 0) {
    throw fault(cudaErrorMisalignedAddress, " is not aligned to ", region.alignment, " bytes");
  }
  return runtime::Reachable::holding(address);
}

Array as_array(const runtime::Reachable& allocation, const Region& region) {
  const auto [bytes, piece, pitch] = std::tuple<int64_t, int64_t, int64_t>(region.bytes, region.piece, region.pitch);
  return {allocation.memory, static_cast<std::byte*>(const_cast<void*>(region.address)),
          pitch > piece ? Geometry{Scalar::UInt8, {bytes / pitch + 1, piece}, {pitch, 1}}
                        : Geometry{Scalar::UInt8, {bytes}, {1}}};
}

}  // namespace

cudaError_t take_code_of_failure() { return code_of_failure.exchange(cudaErrorLaunchFailure); }

void require_region(const std::string& routine, const Region& region) { allocation_of(routine, region); }

void run(const std::shared_ptr<const LibraryWork>& work, runtime::QueueState& queue) {
  runtime::Operation operation{work->routine};
  std::vector<runtime::Memory*> memories;
  std::exception_ptr fault;
  try {
    for (const Region& region : work->regions) {
      const std::shared_ptr<runtime::Reachable> allocation = allocation_of(work->routine, region);
      if (!allocation && region.bytes != 0) {
        throw KernelError(cat("error: in ", work->routine, ", ", region.argument, " has been freed"), nullptr,
                          cudaErrorIllegalAddress);
      }
      if (!allocation) continue;
      (region.is_written ? operation.writes : operation.reads).push_back(as_array(*allocation, region));
      memories.push_back(allocation->memory.get());
    }
  } catch (const KernelError&) {
    fault = std::current_exception();
  }
  if (Watcher* listening = watcher(); listening != nullptr && work->follows_pointers) listening->on_host_function();
  if (const auto tool = runtime::active_tool()) tool->on_operation({queue, queue.prepare_next()}, operation);
  queue.enqueue(memories, [&](runtime::Stream& stream) {
    stream.call([work, fault, reports = &queue.reports()] {
      try {
        if (fault) std::rethrow_exception(fault);
        work->run();
      } catch (const KernelError& error) {
        code_of_failure = static_cast<cudaError_t>(error.exception());
        reports->on_failure(error.what());
      } catch (const std::exception& error) {
        reports->on_failure(cat(work->routine, " failed: ", error.what()));
      }
    });
  });
}

cudaError_t submit_library_work(cudaStream_t stream, LibraryWork work) {
  const auto shared = std::make_shared<const LibraryWork>(std::move(work));
  return api([&] { submit(*stream_at(stream), HostWork{.library = shared}); }, shared->routine.c_str());
}

}  // namespace lanewise::cudart
