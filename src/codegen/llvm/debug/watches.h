// Values that the program watches for the debugger, where the processor cannot: expressions, and any when it goes back.
#pragma once

#include <optional>

#include "codegen/llvm/debug/evaluator.h"
#include "codegen/llvm/debug/warps.h"

namespace lanewise::cpu {

struct Watchpoint {
  int64_t number;
  std::string condition;
  // Either some bytes,
  const std::byte* address = nullptr;
  size_t size = 0;
  // or an expression in one frame of one thread. Once that has returned, its variables keep their last values.
  std::string expression = {};
  uint64_t launch = 0, block = 0, warp = 0, sp = 0, inlined = 0;
  int lane = 0;

  bool operator==(const Watchpoint&) const = default;
};

class Watches {
 public:
  explicit Watches(const Frame& launch) : launch_(launch) {}

  /// Replaces the watchpoints, for this launch and the later ones.
  static void set(std::vector<Watchpoint> watchpoints);
  /// Takes those that mean something in the launch with this number.
  void adopt(uint64_t launch);
  bool empty() const { return watches_.empty(); }
  /// Makes the present values the first.
  void forget_values();

  /// Looks at each value again, and describes one that has changed: its `watchpoint`, `old` and `new`. The thread's
  /// `lane` comes too, if it is in the running warp.
  /// Bytes without a condition count only `with_bytes`.
  std::optional<llvm::json::Object> update(const WarpBlock& block, bool with_bytes);
  /// Takes the present values of expressions as they are, for they are new or the debugger has changed them.
  void look_at_expressions(const WarpBlock& block);
  /// The lane in focus is about to write. It is in this lane that a condition on those bytes is then tested.
  void before_write(const std::byte* address, size_t size);

 private:
  struct Watch {
    Watchpoint point;
    const LineSite* site = nullptr;
    std::unique_ptr<Evaluator> expression = {}, condition = {};
    std::optional<llvm::json::Value> value = {};
    bool is_written = false;
  };

  std::optional<llvm::json::Value> read(Watch& watch, const WarpBlock& block);

  const Frame& launch_;
  ExpressionCache cache_;
  std::vector<Watch> watches_;
};

}  // namespace lanewise::cpu
