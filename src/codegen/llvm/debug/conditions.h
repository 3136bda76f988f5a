// Tests breakpoints' conditions inside the program, so that the debugger hears only of the warps that match.
#pragma once

#include <optional>
#include <variant>

#include "codegen/llvm/debug/evaluator.h"

namespace lanewise::cpu {

struct Breakpoint {
  int64_t number;
  uint64_t address;
  std::string condition;  ///< Python that gives a bool. Empty if there is none, or only the debugger can test it.
};

class Conditions {
 public:
  struct Verdict {
    int64_t breakpoint;
    uint32_t lanes;     ///< Those in which the condition held, or else those in which it failed.
    std::string error;  ///< That of the first of the latter.
  };

  explicit Conditions(const Frame& launch) : launch_(launch) {}

  /// Replaces the breakpoints, for this launch and the later ones.
  static void set(std::vector<Breakpoint> breakpoints);

  /// For the running warp at the start of a line: the breakpoints there that stop it. Absent if there are none at all.
  std::optional<std::vector<Verdict>> test(const Activation& activation);

 private:
  /// An evaluator, or why there is none.
  using Prepared = std::variant<std::unique_ptr<Evaluator>, std::string>;

  const Prepared& prepare(const Breakpoint& breakpoint, const LineSite& site);
  Verdict test(const Breakpoint& breakpoint, const Activation& activation);

  const Frame& launch_;
  std::map<const LineSite*, std::map<std::string, Prepared>> prepared_;
};

}  // namespace lanewise::cpu
