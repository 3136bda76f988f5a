// Finding a faster schedule than the cost model's, by timing the program's own launches.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/cpu/duel.h"
#include "codegen/llvm/compiler.h"
#include "codegen/llvm/executable.h"
#include "runtime/kernel/improving_program.h"

namespace lanewise::cpu {

/// What the disk cache holds of a variant: the best code so far, and where a later process goes on from.
struct TunedCode {
  std::string object;
  std::string pins = {};  ///< The changes that have won.
  uint32_t trials = 0;    ///< How many of the promising changes have been tried.
  bool is_settled = false;

  std::string packed() const;
  static TunedCode from(std::string_view bytes);
};

/// Tries the promising changes one after another, each on top of those that have won. A rival is compiled in the
/// background once the kernel has run for long enough to pay for it, and then takes turns with the best code so far.
/// No launch runs twice, and none waits for the tuner: one that finds it busy goes untimed.
class Tuner : public std::enable_shared_from_this<Tuner> {
 public:
  /// Null if the kernel is not to be tuned. `schedule` is that of `code`.
  static std::shared_ptr<Tuner> create(TunedCode code, std::string schedule, std::shared_ptr<const ir::Module> module,
                                       const ir::Assumptions& assumptions);
  Tuner(TunedCode code, std::string schedule, std::shared_ptr<const ir::Module> module, ir::Assumptions assumptions,
        Target target);

  void remember_with(runtime::ImprovingProgram::Remember remember) { remember_ = std::move(remember); }

  /// For a launch that starts now. Null stands for the code that was loaded; any other lasts as long as this does.
  const Executable* next_code();
  /// `busy_ns` is the time of all its workers together.
  void note_launch(const Executable* code, int64_t busy_ns, double threads) noexcept;
  bool is_duelling() const { return phase_ == Phase::Duelling; }
  bool is_settled() const { return phase_ == Phase::Settled; }

 private:
  /// While it is `InBackground`, that thread alone uses the members below `mutex_`, and otherwise they need the lock.
  enum class Phase : uint8_t { Earning, InBackground, Duelling, Decided, Settled };

  void go_on_in_background(Phase (Tuner::*step)());
  Phase prepare_rival();
  Phase record_verdict();
  Phase remember_progress();

  const std::shared_ptr<const ir::Module> module_;
  const ir::Assumptions assumptions_;
  const Target target_;
  runtime::ImprovingProgram::Remember remember_;
  std::atomic<Phase> phase_ = Phase::Earning;
  std::atomic<const Executable*> best_ = nullptr;
  std::atomic<int64_t> busy_ns_ = 0, launches_ = 0;

  std::mutex mutex_;  ///< Only ever tried, since the child of a fork may find it locked.
  TunedCode code_, rival_;
  std::string schedule_;
  std::optional<std::vector<std::string>> changes_;
  std::set<std::string> tried_;
  std::deque<Executable> rivals_;
  Duel duel_;
  double threads_ = 0;    ///< Of the duel's last launch.
  int64_t spent_ns_ = 0;  ///< On compiling, and on running slower code.
};

}  // namespace lanewise::cpu
