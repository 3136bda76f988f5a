#include "backends/cuda/stream.h"

#include <cstdio>
#include <new>
#include <thread>
#include <utility>

#include "backends/cuda/program.h"

namespace lanewise::cuda {
namespace {

/// The driver's own waits cannot be interrupted, so this polls. They spin too, unless told otherwise.
bool poll(std::chrono::nanoseconds patience, auto is_done) {
  constexpr int64_t kSpinNs = 200'000;
  if (is_done()) return true;
  const int64_t start = runtime::now_ns();
  for (int64_t waited = 0; waited < patience.count(); waited = runtime::now_ns() - start) {
    if (waited > kSpinNs) std::this_thread::yield();
    if (is_done()) return true;
  }
  return false;
}

class Marker final : public runtime::Marker {
 public:
  Marker(Context& context, bool timed, bool after_print)
      : context_(context), event_(context.take_event(timed)), timed_(timed), after_print_(after_print) {}
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker() override { context_.give_back(event_, timed_); }

  EventHandle event() const { return event_; }
  uintptr_t native_handle() const override { return static_cast<uintptr_t>(event_); }

  bool wait(std::chrono::nanoseconds patience) override {
    const Context::Scope scope(context_);
    if (!poll(patience, [&] { return api().query_event.unless(Result::NotReady, event_); })) return false;
    if (after_print_) {
      api().synchronize_event(event_);
      std::fflush(stdout);
    }
    return true;
  }

  int64_t time_ns() override {
    const Context::Scope scope(context_);
    std::call_once(timing_, [&] { time_ns_ = context_.time_of(event_); });
    return time_ns_;
  }

  int64_t nanoseconds_since(runtime::Marker& earlier) override {
    const Context::Scope scope(context_);
    return nanoseconds_between(dynamic_cast<Marker&>(earlier).event_, event_);
  }

 private:
  Context& context_;
  const EventHandle event_;
  const bool timed_, after_print_;
  std::once_flag timing_;
  int64_t time_ns_ = 0;
};

}  // namespace

Stream::~Stream() {
  context_.clean_up([&] {
    if (grid_word_ != nullptr) api().free(grid_word_);
    if (fault_ != nullptr) api().free_host(reinterpret_cast<std::byte*>(fault_));
    if (ownership_ == Ownership::Owned) api().destroy_stream(handle_);
  });
}

void Stream::launch(const runtime::Launch& launch) {
  const auto& program = static_cast<const Program&>(*launch.program);  // NOLINT(*-static-cast-downcast)
  const Context::Scope scope(context_);
  if (program.prints()) has_printed_ = true;
  if (program.signature().takes_grid || program.signature().takes_fault) return launch_with_state(program, launch);
  program.launch(launch, handle_, nullptr, nullptr);
}

void Stream::launch_with_state(const Program& program, const runtime::Launch& launch) {
  const std::scoped_lock lock(state_mutex_);
  if (program.signature().takes_grid && grid_word_ == nullptr) {
    api().allocate(&grid_word_, sizeof(uint64_t));
    api().set_bytes(grid_word_, 0, sizeof(uint64_t), handle_);
  }
  if (program.signature().takes_fault && fault_ == nullptr) {
    std::byte* memory = nullptr;
    api().allocate_host(&memory, sizeof(c::FaultRecord), kHostMapped);
    fault_ = new (memory) c::FaultRecord;
  }
  program.launch(launch, handle_, grid_word_, fault_);
  if (!program.signature().takes_fault) return;
  call([this, module = program.module(), origin = launch.origin] {
    const c::FaultRecord record = std::exchange(*fault_, {});
    if (record.raised == 0) return;
    listener_.on_fault({runtime::FaultKind::Raise, module, record.site, record.block, record.thread, origin});
  });
}

void Stream::copy(const runtime::Transfer& transfer, runtime::Direction /*direction*/) {
  const Context::Scope scope(context_);
  transfers_.copy(transfer, handle_);
}

void Stream::fill(const runtime::Transfer& transfer) {
  const Context::Scope scope(context_);
  transfers_.fill(transfer, handle_);
}

void Stream::call(std::function<void()> function) {
  using Task = std::function<void()>;
  const Context::Scope scope(context_);
  auto task = std::make_unique<Task>(std::move(function));
  api().launch_host_function(
      handle_, [](void* given) { (*std::unique_ptr<Task>(static_cast<Task*>(given)))(); }, task.get());
  (void)task.release();  // NOLINT(bugprone-unused-return-value): the driver's thread owns it now.
}

std::shared_ptr<runtime::Marker> Stream::mark(bool timed) {
  const Context::Scope scope(context_);
  auto marker = std::make_shared<Marker>(context_, timed, has_printed_);
  api().record_event(marker->event(), handle_);
  return marker;
}

void Stream::wait_for(const std::shared_ptr<runtime::Marker>& marker) {
  const Context::Scope scope(context_);
  api().wait_for_event(handle_, dynamic_cast<Marker&>(*marker).event(), 0);
}

bool Stream::wait(std::chrono::nanoseconds patience) {
  const Context::Scope scope(context_);
  if (!poll(patience, [&] { return api().query_stream.unless(Result::NotReady, handle_); })) return false;
  // The driver writes out what kernels have printed only when it is asked to wait.
  if (has_printed_) {
    api().synchronize_stream(handle_);
    std::fflush(stdout);
  }
  return true;
}

}  // namespace lanewise::cuda
