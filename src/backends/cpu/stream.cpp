#include "backends/cpu/stream.h"

#include <mutex>
#include <utility>
#include <vector>

#include "backends/cpu/kernel_job.h"
#include "backends/cpu/page_guard.h"
#include "backends/cpu/scheduler.h"
#include "backends/cpu/threads.h"
#include "runtime/memory/transfer.h"

namespace lanewise::cpu {
namespace {

using runtime::Transfer;

constexpr int64_t kTinyTransferBytes = int64_t{128} << 10;
constexpr int64_t kTransferUnitBytes = int64_t{128} << 10;
constexpr uint64_t kMaxTransferChunk = 128;

class TransferJob final : public Job {
 public:
  /// With `keeps_source`, the source is one run that lasts only for this call.
  TransferJob(Transfer transfer, bool keeps_source)
      : Job({.units = static_cast<uint64_t>((runtime::bytes_of(transfer) - 1) / kTransferUnitBytes + 1),
             .max_chunk = kMaxTransferChunk,
             .is_bounded = true}),
        transfer_(std::move(transfer)) {
    if (!keeps_source) return;
    element_.assign(transfer_.source, transfer_.source + transfer_.run_bytes);
    transfer_.source = element_.data();
  }

  void run(uint64_t first, uint64_t count) noexcept override {
    const int64_t begin = static_cast<int64_t>(first) * kTransferUnitBytes;
    const int64_t bytes = static_cast<int64_t>(count) * kTransferUnitBytes;
    runtime::transfer_on_host(transfer_, begin, std::min(bytes, runtime::bytes_of(transfer_) - begin));
  }

 private:
  Transfer transfer_;
  std::vector<std::byte> element_;
};

class CallJob final : public Job {
 public:
  explicit CallJob(std::function<void()> function) : Job({.is_cancellable = false}), function_(std::move(function)) {}

  void run(uint64_t /*first*/, uint64_t /*count*/) noexcept override {
    PageGuard::retire_all();
    function_();
  }

 private:
  std::function<void()> function_;
};

struct CpuMarker final : runtime::Marker {
  explicit CpuMarker(std::shared_ptr<Sequence> owner) : sequence(std::move(owner)) {}

  bool wait(std::chrono::nanoseconds patience) override {
    return Scheduler::instance().wait(*sequence, point.is_reached, patience);
  }
  bool follows_dropped_work() const override { return point.follows_dropped_work; }
  int64_t time_ns() override { return point.time_ns; }

  std::shared_ptr<Sequence> sequence;
  Point point;
};

class CpuStream final : public runtime::Stream {
 public:
  CpuStream(runtime::Listener& listener, uintptr_t handle)
      : listener_(listener), handle_(handle), sequence_(std::make_shared<Sequence>(listener)) {}

  void launch(const runtime::Launch& launch) override {
    const bool is_tiny = static_cast<const CpuProgram&>(*launch.program).is_tiny(launch) && has_stack_for_kernels();
    const std::lock_guard lock(submitting_);
    if (is_tiny && sequence_->is_idle()) return run_at_once(launch, listener_);
    scheduler_.run(sequence_, make_kernel_job(launch, listener_));
  }

  void copy(const Transfer& transfer, runtime::Direction /*direction*/) override { move(transfer, false); }
  void fill(const Transfer& transfer) override { move(transfer, true); }

  void call(std::function<void()> function) override {
    scheduler_.run(sequence_, std::make_unique<CallJob>(std::move(function)));
  }

  std::shared_ptr<runtime::Marker> mark(bool /*timed*/) override {
    auto marker = std::make_shared<CpuMarker>(sequence_);
    scheduler_.reach(sequence_, {marker, &marker->point});
    return marker;
  }

  void wait_for(const std::shared_ptr<runtime::Marker>& marker) override {
    scheduler_.await(sequence_, {marker, &static_cast<CpuMarker&>(*marker).point});
  }

  bool wait(std::chrono::nanoseconds patience) override {
    return sequence_->is_idle() || scheduler_.wait(*sequence_, sequence_->idle_flag(), patience);
  }

  uintptr_t native_handle() const override { return handle_; }

 private:
  void move(const Transfer& transfer, bool keeps_source) {
    const int64_t bytes = runtime::bytes_of(transfer);
    const std::lock_guard lock(submitting_);
    if (bytes <= kTinyTransferBytes && sequence_->is_idle()) return runtime::transfer_on_host(transfer, 0, bytes);
    scheduler_.run(sequence_, std::make_unique<TransferJob>(transfer, keeps_source));
  }

  runtime::Listener& listener_;
  uintptr_t handle_;
  Scheduler& scheduler_ = Scheduler::instance();
  std::shared_ptr<Sequence> sequence_;
  /// Keeps work that one thread runs at once apart from work that another submits.
  runtime::SpinLock submitting_;
};

}  // namespace

std::unique_ptr<runtime::Stream> make_stream(runtime::Listener& listener, uintptr_t handle) {
  return std::make_unique<CpuStream>(listener, handle);
}

}  // namespace lanewise::cpu
