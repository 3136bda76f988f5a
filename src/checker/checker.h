// Finds races, stray accesses, barrier bugs and invalid values in the kernels that run while it lives.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checker/findings.h"
#include "instrument/session.h"

namespace lanewise::checker {

struct Options {
  bool nonfinite = false;   ///< Also report the first operation of each launch that makes a NaN or an infinity.
  bool debuggable = false;  ///< Keep debug builds as they are, and stop a debugger at each new finding.
  /// Whether to check a launch of this kernel. Null for all.
  std::function<bool(const std::string& kernel)> selects = nullptr;
  /// Called after each checked launch, and after other work that adds a finding, with the number of findings and notes.
  /// It may ask for the results. What it throws reaches the program.
  std::function<void(size_t findings)> after_work = nullptr;
};

class Checker {
 public:
  explicit Checker(Options options = {}, instrument::Progress progress = nullptr);

  /// Counts `occurrences` of what the host has done wrong in a call of the runtime.
  void add(const Draft& draft, uint64_t occurrences);
  /// The host may change its memory in a queue's order, as a callback does, so its writes are no longer findings.
  void trust_host();

  /// Later launches are not checked. The results stay.
  void stop() { session_.reset(); }

  struct Results {
    std::vector<Finding> findings;  ///< With the notes, in the order in which they were found.
    uint64_t launches = 0;
    uint64_t screened = 0;  ///< Those of them that passed the screen, and so needed no ordered run.
  };
  Results results() const;

 private:
  class Listener;
  std::shared_ptr<Listener> listener_;
  std::optional<instrument::Session> session_;
};

}  // namespace lanewise::checker
