// The program's side of debugging one launch: it hears the events, and does what the debugger has asked for.
#pragma once

#include "codegen/llvm/debug/conditions.h"
#include "codegen/llvm/debug/errand.h"
#include "codegen/llvm/debug/history.h"
#include "codegen/llvm/debug/warps.h"
#include "codegen/llvm/debug/watches.h"

namespace lanewise::cpu {

class Session {
 public:
  Session(Entry entry, const Header& header, const Frame& frame);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// The one that is running a block.
  static Session*& current();

  const WarpProgram& program() const { return program_; }
  History& history() { return history_; }

  /// Makes the `DebugState` this launch's.
  void show();
  Outcome run(WarpBlock& block);

  // These are called on a warp's stack. `events.h` says when.
  /// Says whether the warp is to pass through the instruction that breakpoints are on.
  bool note(const DebugEvent& event);
  void arrive();
  void attend();
  void stop_at_fault(const History::Finding& finding);

  /// Evaluates an expression in some threads of the running block.
  std::string answer(std::string_view question);

 private:
  void read_mail();
  void take_up(const llvm::json::Object& order);
  /// Does not return, unless there is no history.
  void go_back();
  void follow_errand(const DebugEvent& event);
  bool test_breakpoints();
  void look_at_watches();
  void stop(StopCause cause, uint32_t lanes, std::string message);

  DebugState& state_ = debug_state();
  History history_;
  Frame frame_;
  std::string host_frames_;
  WarpProgram program_;
  uint64_t number_ = 0, clock_ = 0;  ///< As in the `DebugState`, which another launch may use between turns.
  WarpBlock* block_ = nullptr;

  ExpressionCache expressions_;
  Conditions conditions_{frame_};
  Watches watches_{frame_};
  std::optional<Errand> errand_;
  std::optional<Destination> arrival_;
  std::optional<OtherAccess> other_access_;
  uint64_t race_clock_ = 0;  ///< The event just after that race was found.
  uint32_t writer_ = 0;      ///< The lane, as a bit, if the last event was a write.
  std::string verdicts_, message_;
};

}  // namespace lanewise::cpu
