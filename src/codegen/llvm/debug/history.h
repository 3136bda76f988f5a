// What it takes to play a launch again from its start, with the same course and nothing said twice.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codegen/llvm/debug/journal.h"
#include "codegen/llvm/debug/state.h"
#include "codegen/llvm/executable.h"

namespace lanewise::cpu {

/// Stands between the kernel and the launch's own observer. Its clock is that of the `DebugState`.
class History final : public Observer {
 public:
  /// A stop that a hook asked for.
  struct Finding {
    uint32_t lanes;
    std::string message;
    std::optional<OtherAccess> other;
  };

  explicit History(const Frame& launch) : observer_(*launch.observer), context_(launch.context) {}

  /// Until this is called there is no history.
  void begin(uint64_t limit);
  void set_limit(uint64_t limit);
  /// Counts `bytes` against the limit, and says whether there still is a history.
  bool spend(uint64_t bytes);
  void lose(std::string reason);
  bool is_kept() const { return gap_.empty(); }
  /// Brings the `DebugState` up to date.
  void show() const;

  void before_write(std::byte* address, size_t size);
  /// The debugger has changed the bytes at `address` from `old`. What came after this moment is forgotten.
  void add_edit(std::byte* address, std::span<const std::byte> old);
  /// Makes the edits of this moment again.
  void repeat_edits() const;
  void note_finding(const Finding& finding);

  /// Called in an event, just before its block is abandoned.
  void rewind();
  /// If `rewind` was called, puts memory and the clock back and returns true.
  bool start_over();

  /// Whether a hook has been called, and what follows the present event has been lived through before.
  bool is_behind_hooks() const { return has_hooks_ && !is_new(); }
  /// If set, it hears of each hook that is played again.
  std::function<void(const HookCall&)> on_replayed_hook;

  void on_fault(const Fault& fault) noexcept override { observer_.on_fault(fault); }
  void on_print(ir::SiteId site, std::span<const std::string> values) noexcept override;
  void on_hook(const HookCall& call) noexcept override;
  void on_pause() noexcept override { observer_.on_pause(); }

 private:
  using Answers = std::array<uint64_t, kWarpSize>;
  struct Edit {
    std::byte* address;
    std::vector<std::byte> bytes;
  };

  bool is_new() const { return state_.clock >= lived_; }

  DebugState& state_ = debug_state();
  Observer& observer_;
  const LaunchContext* context_;
  std::string gap_ = "this launch began before the extension was loaded";
  uint64_t limit_ = 0, spent_ = 0;
  uint64_t lived_ = 0;  ///< All before this event has happened once.
  bool is_rewinding_ = false, has_hooks_ = false, is_in_hook_ = false;
  Journal journal_;
  // All by the clock. An event follows each hook, so no two hooks have the same.
  std::multimap<uint64_t, Edit> edits_;
  std::map<uint64_t, Answers> answers_;
  std::multimap<uint64_t, Finding> findings_;
};

}  // namespace lanewise::cpu
