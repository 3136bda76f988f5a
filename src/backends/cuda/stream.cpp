#include "backends/cuda/stream.h"

#include <algorithm>
#include <cstdio>
#include <new>
#include <system_error>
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

/// All streams share the one thread on which the driver runs these, so `function` must not block.
void on_driver_thread(StreamHandle stream, std::function<void()> function) {
  using Task = std::function<void()>;
  auto task = std::make_unique<Task>(std::move(function));
  api().launch_host_function(
      stream, [](void* given) { (*std::unique_ptr<Task>(static_cast<Task*>(given)))(); }, task.get());
  (void)task.release();  // NOLINT(bugprone-unused-return-value): the driver's thread owns it now.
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
    const Context::RelaxedScope scope(context_);
    if (!poll(patience, [&] { return api().query_event.unless(Result::NotReady, event_); })) return false;
    context_.faults().deliver();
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

/// Stands in a stream that is being captured, where there is nothing to wait for.
class NoMarker final : public runtime::Marker {
 public:
  bool wait(std::chrono::nanoseconds /*patience*/) override { return true; }
  int64_t time_ns() override { return 0; }
};

}  // namespace

Stream::~Stream() {
  context_.clean_up([&] {
    if (grid_word_ != nullptr) api().free(grid_word_);
    if (mailbox_ != nullptr) api().free_host(reinterpret_cast<std::byte*>(mailbox_));
    if (ownership_ == Ownership::Owned) api().destroy_stream(handle_);
  });
}

void Stream::launch(const runtime::Launch& launch) {
  const auto& program = static_cast<const Program&>(*launch.program);  // NOLINT(*-static-cast-downcast)
  const Context::Scope scope(context_);
  if (program.prints()) has_printed_ = true;
  const bool is_captured = is_being_captured();
  if (is_captured) {
    const std::scoped_lock lock(state_mutex_);
    captured_programs_.insert(launch.program);
    was_captured_ = true;
  }
  if (program.signature().takes_grid || program.signature().takes_fault) {
    const std::scoped_lock lock(state_mutex_);
    launch_with_state(program, launch, is_captured);
  } else {
    program.launch(launch, handle_, nullptr, nullptr);
  }
  catch_up();
}

Stream::Mailbox& Stream::mailbox() {
  if (mailbox_ == nullptr) {
    const Context::RelaxedScope scope(context_);
    std::byte* memory = nullptr;
    api().allocate_host(&memory, sizeof(Mailbox), kHostMapped);
    mailbox_ = new (memory) Mailbox;
  }
  return *mailbox_;
}

void Stream::launch_with_state(const Program& program, const runtime::Launch& launch, bool is_captured) {
  if (program.signature().takes_grid && !is_grid_word_clear_) {
    const Context::RelaxedScope scope(context_);
    if (grid_word_ == nullptr) api().allocate(&grid_word_, sizeof(uint64_t));
    api().set_bytes(grid_word_, 0, sizeof(uint64_t), handle_);
    is_grid_word_clear_ = !is_captured;
  }
  const std::shared_ptr<FaultSlot> slot = program.signature().takes_fault ? slot_for(program, launch) : nullptr;
  if (slot && is_captured) captured_slots_.insert(slot);
  program.launch(launch, handle_, grid_word_, slot ? slot->record() : nullptr);
  constexpr size_t kMostSlots = 64;
  // The task holds them until the kernels that may write to them have ended.
  if (slots_.size() > kMostSlots && !is_captured) on_driver_thread(handle_, [slots = std::exchange(slots_, {})] {});
}

std::shared_ptr<FaultSlot> Stream::slot_for(const Program& program, const runtime::Launch& launch) {
  runtime::Fault described = {.kind = runtime::FaultKind::Raise,
                              .module = program.module(),
                              .origin = launch.origin,
                              .waiter = launch.waiter,
                              .block_size = launch.block};
  for (const std::shared_ptr<FaultSlot>& slot : slots_) {
    if (slot->serves(described)) return slot;
  }
  const Context::RelaxedScope scope(context_);
  return slots_.emplace_back(std::make_shared<FaultSlot>(context_.faults(), listener_, std::move(described)));
}

std::shared_ptr<FaultSlot> Stream::slot_for_graph(const Program& program, const runtime::Launch& launch) {
  const std::scoped_lock lock(state_mutex_);
  return slot_for(program, launch);
}

void Stream::take_back(const std::vector<std::shared_ptr<FaultSlot>>& slots) {
  const std::scoped_lock lock(state_mutex_);
  for (const std::shared_ptr<FaultSlot>& slot : slots) {
    if (std::ranges::find(slots_, slot) == slots_.end()) slots_.push_back(slot);
  }
}

void Stream::copy(const runtime::Transfer& transfer, runtime::Direction /*direction*/) {
  const Context::Scope scope(context_);
  transfers_.copy(transfer, handle_);
  catch_up();
}

void Stream::fill(const runtime::Transfer& transfer) {
  const Context::Scope scope(context_);
  transfers_.fill(transfer, handle_);
  catch_up();
}

// The function may wait for another stream's, so it gets a thread of its own, and this stream waits for a count.
void Stream::call(std::function<void()> function) {
  const Context::Scope scope(context_);
  const std::scoped_lock lock(state_mutex_);
  std::atomic<uint32_t>* const ended = &mailbox().calls_ended;
  const auto run = [function = std::move(function), ended] {
    function();
    ++*ended;
  };
  on_driver_thread(handle_, [run] {
    try {
      std::thread(run).detach();
    } catch (const std::system_error&) {
      run();
    }
  });
  api().wait_for_value(handle_, ended, ++calls_made_, kWaitUntilAtLeast);
  catch_up();
}

std::shared_ptr<runtime::Marker> Stream::mark(bool timed) {
  if (timed) catch_up();
  std::shared_ptr<runtime::Marker> point = timed ? nullptr : last_known_point();
  if (point) return point;
  const Context::Scope scope(context_);
  return !timed && is_being_captured() ? std::make_shared<NoMarker>() : record(timed);
}

bool Stream::is_being_captured() const {
  int status = 0;
  if (ownership_ != Ownership::Legacy) api().capture_status.unchecked(handle_, &status);
  return status != 0;
}

void Stream::catch_up() {
  if (ownership_ != Ownership::Borrowed) return;
  if (native_handle() == runtime::kPerThreadStream && runtime::calling_thread() != creator_) return;
  const Context::Scope scope(context_);
  const std::scoped_lock lock(point_mutex_);
  // An event that a graph has captured cannot be waited for, and captured work has not run.
  if (!is_being_captured()) point_ = record(false);
  if (!point_) point_ = std::make_shared<NoMarker>();
}

std::shared_ptr<runtime::Marker> Stream::last_known_point() {
  if (ownership_ != Ownership::Borrowed) return nullptr;
  const std::scoped_lock lock(point_mutex_);
  return point_;
}

std::shared_ptr<runtime::Marker> Stream::record(bool timed) {
  const Context::Scope scope(context_);
  auto marker = std::make_shared<Marker>(context_, timed, has_printed_);
  api().record_event(marker->event(), handle_);
  return marker;
}

void Stream::wait_for(const std::shared_ptr<runtime::Marker>& marker) {
  const Context::Scope scope(context_);
  if (const EventHandle event{marker->native_handle()}; event != EventHandle{}) api().wait_for_event(handle_, event, 0);
  catch_up();
}

bool Stream::wait(std::chrono::nanoseconds patience) {
  if (const auto point = last_known_point()) return point->wait(patience);
  const Context::RelaxedScope scope(context_);
  if (patience.count() == 0 && is_being_captured()) return false;  // Asking would spoil the capture.
  if (!poll(patience, [&] { return api().query_stream.unless(Result::NotReady, handle_); })) return false;
  context_.faults().deliver();
  // The driver writes out what kernels have printed only when it is asked to wait.
  if (has_printed_) {
    api().synchronize_stream(handle_);
    std::fflush(stdout);
  }
  return true;
}

}  // namespace lanewise::cuda
