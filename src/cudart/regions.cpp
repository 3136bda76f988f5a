// NVTX's ranges and the profiler's, as regions of the trace.
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cuda_profiler_api.h"
#include "cudart/device.h"
#include "nvtx3/nvToolsExt.h"
#include "runtime/tracing.h"

namespace lanewise::cudart {
namespace {

class NvtxRange {
 public:
  /// Null if there is no trace.
  static std::unique_ptr<NvtxRange> begin(const char* name) {
    // A range may come before the first use of the device, which starts the subscribers.
    if (query(device) != cudaSuccess || !trace::is_on()) return nullptr;
    return std::make_unique<NvtxRange>(name != nullptr ? name : "");
  }

  explicit NvtxRange(const char* name)
      : name_(name),
        span_(trace::Point::RegionBegin, trace::Subject::create("region", name_.c_str(), runtime::user_location())) {}

 private:
  std::string name_;
  trace::Span span_;
};

struct Ranges {
  std::mutex mutex;
  nvtxRangeId_t last = 0;
  std::map<nvtxRangeId_t, std::unique_ptr<NvtxRange>> started;
  std::map<runtime::ThreadNumber, std::vector<std::unique_ptr<NvtxRange>>> pushed;
  std::set<std::string> registered;
};

Ranges& ranges() {
  static auto& instance = *new Ranges;
  return instance;
}

const char* message_of(const nvtxEventAttributes_t* attributes) {
  const bool has_text = attributes != nullptr && (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII ||
                                                  attributes->messageType == NVTX_MESSAGE_TYPE_REGISTERED);
  return has_text ? attributes->message.ascii : nullptr;
}

std::atomic<nvtxRangeId_t> profiled_range = 0;

}  // namespace

extern "C" {

int nvtxRangePushA(const char* message) {
  std::unique_ptr<NvtxRange> region = NvtxRange::begin(message);
  const std::lock_guard lock(ranges().mutex);
  auto& stack = ranges().pushed[runtime::calling_thread()];
  stack.push_back(std::move(region));
  return static_cast<int>(stack.size()) - 1;
}

int nvtxRangePop() {
  std::unique_ptr<NvtxRange> ended;  // After the lock: subscribers may do anything.
  const std::lock_guard lock(ranges().mutex);
  const auto found = ranges().pushed.find(runtime::calling_thread());
  if (found == ranges().pushed.end()) return -1;
  ended = std::move(found->second.back());
  found->second.pop_back();
  const auto depth = static_cast<int>(found->second.size());
  if (depth == 0) ranges().pushed.erase(found);
  return depth;
}

nvtxRangeId_t nvtxRangeStartA(const char* message) {
  std::unique_ptr<NvtxRange> region = NvtxRange::begin(message);
  const std::lock_guard lock(ranges().mutex);
  ++ranges().last;
  if (region) ranges().started[ranges().last] = std::move(region);
  return ranges().last;
}

void nvtxRangeEnd(nvtxRangeId_t range) {
  std::unique_lock lock(ranges().mutex);
  const auto ended = ranges().started.extract(range);
  lock.unlock();
}

void nvtxMarkA(const char* message) { NvtxRange::begin(message); }

int nvtxRangePushEx(const nvtxEventAttributes_t* attributes) { return nvtxRangePushA(message_of(attributes)); }
nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t* attributes) {
  return nvtxRangeStartA(message_of(attributes));
}
void nvtxMarkEx(const nvtxEventAttributes_t* attributes) { nvtxMarkA(message_of(attributes)); }

nvtxStringHandle_t nvtxDomainRegisterStringA(nvtxDomainHandle_t /*domain*/, const char* text) {
  const std::lock_guard lock(ranges().mutex);
  const std::string& kept = *ranges().registered.emplace(text != nullptr ? text : "").first;
  return reinterpret_cast<nvtxStringHandle_t>(const_cast<char*>(kept.c_str()));
}

cudaError_t cudaProfilerStart() {
  return query([] {
    if (profiled_range == 0) nvtxRangeEnd(profiled_range.exchange(nvtxRangeStartA("profiled")));
  });
}

cudaError_t cudaProfilerStop() {
  return query([] { nvtxRangeEnd(profiled_range.exchange(0)); });
}

}  // extern "C"
}  // namespace lanewise::cudart
