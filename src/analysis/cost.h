// What code costs at most, from one table of prices. `gang_cost.h` builds on it to guess what a gang will really take.
#pragma once

#include <span>

#include "ir/module.h"

namespace lanewise::analysis {

/// Beyond any real cost, and still finite, so that a loop that never runs costs nothing whatever it holds.
inline constexpr double kUnboundedCost = 1e300;

/// The columns of the table, all in units of about one instruction.
enum class Measure : uint8_t {
  Size,   ///< Of the generated code.
  Usual,  ///< The time of a thread whose data is in the caches.
  Worst,  ///< The time of a gang whose data is not.
};

/// Takes both arms of each branch, and each `For` to run as often as its ranges allow. A `While` or a sleep is
/// unbounded. A call counts without its callee. Any access that does not name its buffer counts as global.
double worst_cost(const ir::Module& module, std::span<const ir::Statement> statements, Measure measure);
/// The size of the code as it stands, with each loop once.
double code_size(const ir::Module& module, std::span<const ir::Statement> statements);
/// An upper bound on the usual time of one thread of the kernel, with all that it calls. Infinite if the IR shows none.
double max_operations(const ir::Module& module);

/// An upper bound on the iterations of `loop`.
ir::Wide most_iterations(const ir::For& loop);

}  // namespace lanewise::analysis
