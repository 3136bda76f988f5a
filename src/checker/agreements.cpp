#include "checker/agreements.h"

#include <algorithm>

namespace lanewise::checker {

void Agreements::add(const instrument::Launch& launch, Pair stores) {
  if (!kernels_.contains(launch.original))
    std::erase_if(kernels_, [](const auto& entry) { return entry.first.expired(); });
  Kernel& kernel = kernels_[launch.original];
  kernel.build = launch.kernel;
  kernel.pairs.insert({stores, {stores.second, stores.first}});
}

std::set<Agreements::Pair> Agreements::of(const instrument::Launch& launch) const {
  const auto found = kernels_.find(launch.original);
  return found != kernels_.end() ? found->second.pairs : std::set<Pair>();
}

bool Agreements::has(const instrument::Launch& launch, const instrument::Probe& one,
                     const instrument::Probe& other) const {
  const auto found = kernels_.find(launch.original);
  if (found == kernels_.end()) return false;
  const auto is_at = [&](instrument::ProbeId id, const instrument::Probe& probe) {
    const instrument::Probe& known = found->second.build->probes[id];
    return known.span == probe.span && known.callers == probe.callers;
  };
  return std::ranges::any_of(found->second.pairs,
                             [&](Pair pair) { return is_at(pair.first, one) && is_at(pair.second, other); });
}

}  // namespace lanewise::checker
