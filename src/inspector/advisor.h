// Finds the changes that would make one kernel faster.
//
// Programs are often inspected on small inputs. So whether a change is worth naming depends on ratios, never on a time,
// and its worth is reckoned for a GPU that the kernel fills.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspector/totals.h"

namespace lanewise::inspector {

struct Advisor {
  const Totals& totals;
  const KernelTotals& kernel;
  const Place& place;
  /// The launches that take most of the time.
  const LaunchShape& shape;
  const ShapeTotals& main;
  const Gpu& gpu;
  BlockNeeds needs;
  Work work = {};  ///< Of all launches.
  std::vector<Advice> advice = {};

  /// From a count of the sampled blocks to one of `work`.
  double scale() const;
  /// `after` is the work, and `new_needs` the block, once the change is made.
  void add(Advice change, const Work& after, const std::optional<BlockNeeds>& new_needs = {});
};

void advise_on_memory(Advisor& advisor);
void advise_on_atomics(Advisor& advisor);
void advise_on_launch(Advisor& advisor);
void advise_on_branches(Advisor& advisor);
void advise_on_float64(Advisor& advisor);

/// "50%".
std::string percent(double share);

}  // namespace lanewise::inspector
