// Recorded work as a CUDA graph.
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "backends/cuda/program.h"
#include "backends/cuda/stream.h"

namespace lanewise::cuda {
namespace {

using Slots = std::vector<std::shared_ptr<FaultSlot>>;

/// Gives commands to a stream that the driver captures, up to the first that a graph could not repeat: one that needs
/// the host, or memory that lasts only for the call.
class Capture final : public runtime::Stream {
 public:
  Capture(Context& context, Transfers& transfers, cuda::Stream& target)
      : context_(context), transfers_(transfers), target_(target) {
    api().create_stream(&stream_, kStreamNonBlocking);
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() override {
    context_.clean_up([&] {
      if (is_open_) api().end_capture.unchecked(stream_, &graph_);
      if (graph_ != GraphHandle{}) api().destroy_graph(graph_);
      api().destroy_stream(stream_);
    });
  }

  std::optional<ExecutableHandle> instantiate(const std::function<void(runtime::Stream&)>& commands) {
    api().begin_capture(stream_, kCaptureRelaxed);
    is_open_ = true;
    commands(*this);
    is_open_ = false;
    api().end_capture(stream_, &graph_);
    if (!is_repeatable_) return std::nullopt;
    ExecutableHandle executable = {};
    api().instantiate_graph(&executable, graph_, 0);
    return executable;
  }
  bool prints() const { return prints_; }
  const Slots& slots() const { return slots_; }

  void launch(const runtime::Launch& launch) override {
    const auto& program = static_cast<const Program&>(*launch.program);  // NOLINT(*-static-cast-downcast)
    prints_ |= program.prints();
    if (!admit(!program.signature().takes_grid)) return;
    const c::FaultRecord* fault = nullptr;
    if (program.signature().takes_fault) fault = slots_.emplace_back(target_.slot_for_graph(program, launch))->record();
    program.launch(launch, stream_, nullptr, fault);
  }
  void copy(const runtime::Transfer& transfer, runtime::Direction /*direction*/) override {
    if (admit(transfer.axes.empty())) transfers_.copy(transfer, stream_);
  }
  void fill(const runtime::Transfer& transfer) override { admit(Transfers::set(transfer, stream_)); }
  void call(std::function<void()> /*function*/) override { admit(false); }

  // Recorded work has none of these.
  std::shared_ptr<runtime::Marker> mark(bool /*timed*/) override { return nullptr; }
  void wait_for(const std::shared_ptr<runtime::Marker>& /*marker*/) override { admit(false); }
  bool wait(std::chrono::nanoseconds /*patience*/) override { return false; }

 private:
  bool admit(bool is_repeatable) { return is_repeatable_ &= is_repeatable; }

  Context& context_;
  Transfers& transfers_;
  cuda::Stream& target_;
  Slots slots_;
  StreamHandle stream_ = {};
  GraphHandle graph_ = {};
  bool is_open_ = false, is_repeatable_ = true, prints_ = false;
};

class Graph final : public runtime::Batch {
 public:
  Graph(Context& context, ExecutableHandle executable, Stream& stream, Slots slots)
      : context_(context), executable_(executable), stream_(stream), slots_(std::move(slots)) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  /// The driver lets launches that are in flight end first.
  ~Graph() override {
    context_.clean_up([&] {
      api().destroy_executable(executable_);
      stream_.take_back(slots_);
    });
  }

  void run() override {
    const Context::Scope scope(context_);
    const std::scoped_lock lock(mutex_);
    api().launch_graph(executable_, StreamHandle{stream_.native_handle()});
  }

 private:
  Context& context_;
  const ExecutableHandle executable_;
  Stream& stream_;
  const Slots slots_;
  std::mutex mutex_;  ///< The driver does not guard its graphs.
};

}  // namespace

std::unique_ptr<runtime::Batch> Stream::batch(const std::function<void(runtime::Stream&)>& commands) {
  const Context::Scope scope(context_);
  // The capture has a stream of its own, because the legacy stream cannot be captured.
  Capture capture(context_, transfers_, *this);
  const std::optional<ExecutableHandle> executable = capture.instantiate(commands);
  if (!executable) return nullptr;
  if (capture.prints()) has_printed_ = true;
  return std::make_unique<Graph>(context_, *executable, *this, capture.slots());
}

}  // namespace lanewise::cuda
