// What a queue holds in place of its stream while it is captured.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/backend.h"

namespace lanewise::runtime {

class Memory;
class QueueState;
class Tool;

/// Keeps each command with copies of whatever it refers to. Its markers throw `LaunchError` when they are asked.
class Recording final : public Stream {
 public:
  void launch(const Launch& launch) override;
  void copy(const Transfer& transfer, Direction direction) override;
  void fill(const Transfer& transfer) override;
  void call(std::function<void()> function) override;
  std::shared_ptr<Marker> mark(bool timed) override;
  void wait_for(const std::shared_ptr<Marker>& marker) override;
  bool wait(std::chrono::nanoseconds patience) override;

  void keep(std::span<Memory* const> memories);

  /// What a replay does only under a tool.
  using ToolStep = std::function<void(Tool&, QueueState&)>;
  void add_for_tool(ToolStep step);
  /// Under a tool, `step` runs in the place of `launch`.
  void launch(const Launch& launch, ToolStep step);
  /// Adds all that `other` has recorded.
  void append(const Recording& other);

  // These are for when nothing more is recorded.

  /// Gives every command to `stream`, in order.
  void play(Stream& stream) const;
  void play(Stream& stream, Tool& tool, QueueState& queue) const;
  size_t size() const { return size_; }
  std::span<Memory* const> memories() const { return memories_; }

 private:
  struct Step {
    std::function<void(Stream&)> command;
    ToolStep for_tool;
  };

  void add(std::function<void(Stream&)> command, ToolStep for_tool = nullptr);

  std::mutex mutex_;
  std::vector<Step> steps_;
  size_t size_ = 0;                ///< The steps that have a command.
  std::vector<Memory*> memories_;  ///< Sorted, each once.
  std::vector<std::shared_ptr<Memory>> owners_;
};

/// Throws the `LaunchError` that says that `what` cannot be part of a capture.
[[noreturn]] void refuse_capture(std::string_view what, std::string_view help);
/// The same for the use of an event that a capture made.
[[noreturn]] void refuse_captured_event();

}  // namespace lanewise::runtime
