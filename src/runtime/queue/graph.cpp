#include "lanewise/graph.h"

#include <algorithm>
#include <utility>

#include "lanewise/error.h"
#include "runtime/queue/queue_state.h"
#include "runtime/queue/recording.h"
#include "runtime/tool.h"
#include "support/text.h"

namespace lanewise {
namespace runtime {
namespace {

class RecordedMarker final : public Marker {
 public:
  bool wait(std::chrono::nanoseconds /*patience*/) override { refuse_captured_event(); }
  int64_t time_ns() override { refuse_captured_event(); }
};

}  // namespace

void refuse_captured_event() {
  throw LaunchError(
      "this event was made during a capture, so its work was recorded and not run\n"
      "help: use the event that graph.replay() returns");
}

void refuse_capture(std::string_view what, std::string_view help) {
  throw LaunchError(cat(what, " cannot be part of a capture, whose work is recorded and not run\nhelp: ", help));
}

void Recording::launch(const Launch& launch) { this->launch(launch, nullptr); }

void Recording::launch(const Launch& launch, ToolStep step) {
  add([program = launch.program, grid = launch.grid, block = launch.block, shared = launch.dynamic_shared_bytes,
       words = std::vector(launch.words.begin(), launch.words.end()),
       bounds = std::vector(launch.bounds.begin(), launch.bounds.end()), origin = launch.origin](
          Stream& stream) { stream.launch({program, grid, block, shared, words, bounds, origin}); },
      std::move(step));
}

void Recording::copy(const Transfer& transfer, Direction direction) {
  add([transfer, direction](Stream& stream) { stream.copy(transfer, direction); });
}

void Recording::fill(const Transfer& transfer) {
  add([transfer, element = std::vector(transfer.source, transfer.source + transfer.run_bytes)](Stream& stream) {
    stream.fill({transfer.target, element.data(), transfer.run_bytes, transfer.axes});
  });
}

void Recording::call(std::function<void()> function) {
  add([function = std::move(function)](Stream& stream) { stream.call(function); });
}

std::shared_ptr<Marker> Recording::mark(bool /*timed*/) { return std::make_shared<RecordedMarker>(); }

void Recording::wait_for(const std::shared_ptr<Marker>& /*marker*/) { refuse_captured_event(); }

bool Recording::wait(std::chrono::nanoseconds /*patience*/) { refuse_captured_event(); }

void Recording::add(std::function<void(Stream&)> command, ToolStep for_tool) {
  const std::lock_guard lock(mutex_);
  size_ += command ? 1 : 0;
  steps_.push_back({std::move(command), std::move(for_tool)});
}

void Recording::add_for_tool(ToolStep step) { add(nullptr, std::move(step)); }

void Recording::append(const Recording& other) {
  for (const Step& step : other.steps_) add(step.command, step.for_tool);
}

void Recording::keep(std::span<Memory* const> memories) {
  const std::lock_guard lock(mutex_);
  for (Memory* memory : memories) {
    const auto place = std::lower_bound(memories_.begin(), memories_.end(), memory);
    if (place != memories_.end() && *place == memory) continue;
    memories_.insert(place, memory);
    owners_.push_back(memory->shared_from_this());
  }
}

void Recording::play(Stream& stream) const {
  for (const Step& step : steps_) {
    if (step.command) step.command(stream);
  }
}

void Recording::play(Stream& stream, Tool& tool, QueueState& queue) const {
  for (const Step& step : steps_) step.for_tool ? step.for_tool(tool, queue) : step.command(stream);
}

class GraphState {
 public:
  explicit GraphState(Queue queue) : queue_(std::move(queue)) { queue_.state().begin_capture(recording_); }
  GraphState(const GraphState&) = delete;
  GraphState& operator=(const GraphState&) = delete;
  ~GraphState() { abandon_capture(); }

  void abandon_capture() {
    if (phase_ != Phase::Capturing) return;
    phase_ = Phase::Abandoned;
    queue_.state().end_capture();
  }

  void end_capture() {
    if (phase_ != Phase::Capturing) throw LaunchError("this graph's capture has already ended");
    abandon_capture();
    if (size() > 0) batch_ = queue_.state().batch([this](Stream& stream) { recording_.play(stream); });
    phase_ = Phase::Ready;
  }

  Event replay(std::span<const Event> depends) const {
    if (phase_ == Phase::Capturing) throw LaunchError("a graph can be replayed only once its capture has ended");
    if (phase_ == Phase::Abandoned) throw LaunchError("this graph cannot be replayed, because its capture failed");
    QueueState& queue = queue_.state();
    EventState event = queue.commence(depends);
    // Into another capture it goes command by command.
    const std::shared_ptr<Tool> tool = active_tool();
    const bool is_whole = batch_ && !queue.is_captured() && !tool;
    const auto work = [&](Stream& stream) {
      if (Recording* outer = queue.recording()) return outer->append(recording_);
      if (tool) return recording_.play(stream, *tool, queue);
      is_whole ? batch_->run() : recording_.play(stream);
      stream.catch_up();
    };
    queue.submit(recording_.memories(), work, [&] { return describe(); });
    if (!is_whole) queue.count_work(size());
    return queue.conclude(std::move(event));
  }

  size_t size() const { return recording_.size(); }
  bool is_native() const { return batch_ != nullptr; }

 private:
  enum class Phase : uint8_t { Capturing, Abandoned, Ready };

  Task describe() const {
    Task task{.kind = "replay", .name = "graph replay", .metadata = {trace::field("steps", size())}};
    for (const Memory* memory : recording_.memories()) task.accesses.push_back({memory->data(), true});
    return task;
  }

  Queue queue_;
  Recording recording_;
  std::unique_ptr<Batch> batch_;
  std::atomic<Phase> phase_ = Phase::Capturing;
};

}  // namespace runtime

Graph Graph::begin_capture(const Queue& queue) { return Graph(std::make_shared<runtime::GraphState>(queue)); }

void Graph::end_capture() const { state_->end_capture(); }

void Graph::abandon_capture() const { state_->abandon_capture(); }

Event Graph::replay(const std::vector<Event>& depends) const { return state_->replay(depends); }

size_t Graph::size() const { return state_->size(); }

bool Graph::is_native() const { return state_->is_native(); }

}  // namespace lanewise
