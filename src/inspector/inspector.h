// Counts what each access and each branch in the source costs, over all launches of the process.
#pragma once

#include <memory>
#include <optional>

#include "inspector/profile.h"
#include "instrument/session.h"

namespace lanewise::inspector {

class Inspector {
 public:
  /// Counts at most `sample` blocks of each launch, spread over its grid. All of them run.
  Inspector(std::optional<uint64_t> sample, instrument::Progress progress);

  void stop() { session_.reset(); }
  Counts counts() const;
  /// This compiles each kernel with NVRTC, if that is there.
  Verdict verdict(const Gpu& gpu) const;

 private:
  class Counter;
  void exclusively(const std::function<void()>& work) const;

  std::shared_ptr<Counter> counter_;
  std::optional<instrument::Session> session_;
};

}  // namespace lanewise::inspector
