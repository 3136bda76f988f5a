#include "backends/opencl/stream.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include "backends/opencl/program.h"
#include "backends/opencl/reports.h"

namespace lanewise::opencl {
namespace {

class Marker final : public runtime::Marker {
 public:
  /// A timed marker's command was queued between `earliest_ns` and now.
  Marker(Context& context, SharedEvent event, int64_t earliest_ns)
      : context_(context), event_(std::move(event)), earliest_ns_(earliest_ns) {}

  const Context& context() const { return context_; }
  const SharedEvent& event() const { return event_; }

  bool wait(std::chrono::nanoseconds patience) override { return opencl::wait(event_, patience); }

  int64_t time_ns() override {
    std::call_once(timing_, [&] {
      time_ns_ = context_.host_time(device_time(CL_PROFILING_COMMAND_END), device_time(CL_PROFILING_COMMAND_QUEUED),
                                    earliest_ns_, latest_ns_);
    });
    return time_ns_;
  }

  int64_t nanoseconds_since(runtime::Marker& earlier) override {
    return device_time(CL_PROFILING_COMMAND_END) - dynamic_cast<Marker&>(earlier).device_time(CL_PROFILING_COMMAND_END);
  }

 private:
  int64_t device_time(uint32_t which) const { return ask<int64_t>(api().event_time, event_.get(), which); }

  Context& context_;
  const SharedEvent event_;
  const int64_t earliest_ns_, latest_ns_ = runtime::now_ns();
  std::once_flag timing_;
  int64_t time_ns_ = 0;
};

/// As much of a report as comes back in the stream. Few kernels print more.
struct ReportStart {
  ReportHeader header;
  std::array<uint32_t, 1024> records;
};

class Stream final : public runtime::Stream {
 public:
  Stream(Context& context, Transfers& transfers, runtime::Listener& listener)
      : context_(context), transfers_(transfers), listener_(listener), commands_(context, listener) {}

  void launch(const runtime::Launch& launch) override {
    const auto& program = static_cast<const Program&>(*launch.program);  // NOLINT(*-static-cast-downcast)
    const std::scoped_lock lock(mutex_);
    if (!program.reports()) return program.launch(launch, commands_, nullptr);
    make_room_for_report(sizeof(ReportStart) + (program.prints() ? kMostRecordWords * sizeof(uint32_t) : 0));
    const uint32_t zero = 0;
    commands_.enqueue(api().fill, report_.get(), &zero, sizeof zero, size_t{0}, sizeof(ReportHeader));
    program.launch(launch, commands_, report_.get());
    fetch_report({.kind = runtime::FaultKind::Raise,
                  .module = program.module(),
                  .origin = launch.origin,
                  .waiter = launch.waiter,
                  .block_size = launch.block});
  }

  void copy(const runtime::Transfer& transfer, runtime::Direction direction) override {
    std::unique_lock lock(mutex_);
    transfers_.copy(transfer, direction, commands_);
    const SharedEvent done = commands_.last();
    lock.unlock();
    // Nothing keeps ordinary host memory alive after the call.
    const std::byte* host_side = direction == runtime::Direction::ToHost ? transfer.target : transfer.source;
    if (!Addresses::instance().find(host_side)) await(done.get());
  }

  void fill(const runtime::Transfer& transfer) override {
    const std::scoped_lock lock(mutex_);
    transfers_.fill(transfer, commands_);
  }

  void call(std::function<void()> function) override {
    const std::scoped_lock lock(mutex_);
    commands_.call(std::move(function));
  }

  std::shared_ptr<runtime::Marker> mark(bool timed) override {
    const std::scoped_lock lock(mutex_);
    const int64_t earliest_ns = runtime::now_ns();
    if (timed) commands_.enqueue(api().mark);
    return std::make_shared<Marker>(context_, commands_.last(), earliest_ns);
  }

  void wait_for(const std::shared_ptr<runtime::Marker>& marker) override {
    const auto& other = dynamic_cast<Marker&>(*marker);
    if (!other.event()) return;
    const std::scoped_lock lock(mutex_);
    if (&other.context() == &context_) return commands_.wait_for(other.event().get());
    commands_.call([event = other.event()] { await(event.get()); });
  }

  bool wait(std::chrono::nanoseconds patience) override {
    std::unique_lock lock(mutex_);
    const SharedEvent last = commands_.last();
    lock.unlock();
    return opencl::wait(last, patience);
  }

  uintptr_t native_handle() const override { return reinterpret_cast<uintptr_t>(commands_.queue()); }

 private:
  void make_room_for_report(size_t bytes) {
    if (bytes <= report_bytes_) return;
    report_ = api().create_buffer(context_.handle(), CL_MEM_READ_WRITE, bytes, nullptr);
    report_bytes_ = bytes;
  }

  void fetch_report(const runtime::Fault& launch) {
    commands_.enqueue(api().read, report_.get(), /*blocks=*/0U, size_t{0}, sizeof(ReportStart), &start_);
    commands_.call([this, report = report_, launch] {
      const size_t words = std::min<size_t>(start_.header.written, kMostRecordWords);
      std::vector<uint32_t> records(start_.records.begin(), start_.records.end());
      records.resize(words);
      if (words > start_.records.size())
        context_.read(report.get(), sizeof(ReportHeader), words * sizeof(uint32_t), records.data());
      deliver(start_.header, records, launch, listener_);
    });
  }

  Context& context_;
  Transfers& transfers_;
  runtime::Listener& listener_;
  std::mutex mutex_;
  Commands commands_;
  /// A stream runs one kernel at a time, so its launches share these.
  std::shared_ptr<BufferObject> report_;
  size_t report_bytes_ = 0;
  ReportStart start_ = {};
};

}  // namespace

std::unique_ptr<runtime::Stream> make_stream(Context& context, Transfers& transfers, runtime::Listener& listener) {
  return std::make_unique<Stream>(context, transfers, listener);
}

}  // namespace lanewise::opencl
