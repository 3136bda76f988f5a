// The stores at which threads have been seen to store the same value. Once that has been noted, it is no news.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <utility>

#include "instrument/listener.h"

namespace lanewise::checker {

class Agreements {
 public:
  using Pair = std::pair<instrument::ProbeId, instrument::ProbeId>;

  /// These two are for a launch that runs in order. Each pair is there both ways round.
  void add(const instrument::Launch& launch, Pair stores);
  std::set<Pair> of(const instrument::Launch& launch) const;
  /// For any build of the kernel.
  bool has(const instrument::Launch& launch, const instrument::Probe& one, const instrument::Probe& other) const;

 private:
  struct Kernel {
    std::shared_ptr<const instrument::Instrumented> build;
    std::set<Pair> pairs;
  };
  std::map<std::weak_ptr<const ir::Module>, Kernel, std::owner_less<>> kernels_;
};

}  // namespace lanewise::checker
