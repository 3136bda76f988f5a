// Adds up what code costs at most. Each user has its own prices, since it asks about size, time or work that cannot be
// interrupted; how loops and branches multiply them is the same for all.
#pragma once

#include <functional>

#include "ir/module.h"

namespace lanewise::analysis {

/// Beyond any real cost, and still finite, so that a loop that never runs costs nothing whatever it holds.
inline constexpr double kUnboundedCost = 1e300;

struct Prices {
  std::function<double(const ir::Statement&)> statement;  ///< Without its operands and its blocks.
  std::function<double(const ir::Node&)> node;            ///< Without its operands.
  double block = 0;                                       ///< Each time that one is entered.
};

/// Takes both arms of each branch, and each `For` to run as often as its ranges allow. A `While` is unbounded.
double worst_cost(const ir::Statement& statement, const Prices& prices);
double worst_cost(const ir::Block& block, const Prices& prices);

/// An upper bound on the iterations of `loop`.
ir::Wide most_iterations(const ir::For& loop);

}  // namespace lanewise::analysis
