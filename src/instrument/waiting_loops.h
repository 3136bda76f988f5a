// Finds what decides whether a `while` loop goes on.
#pragma once

#include <unordered_map>
#include <vector>

#include "ir/module.h"

namespace lanewise::instrument {

/// An iteration that changes neither its `state` nor an awaited buffer will be repeated until another thread acts.
/// Counters of attempts and delays are not part of the state, unless they can end the loop.
struct WaitingLoop {
  std::vector<ir::VariableId> state;
  bool others_can_end_it = false;
  bool has_company = false;  ///< It holds a barrier or a warp operation, so the state of other threads counts too.
};

struct WaitingLoops {
  std::unordered_map<const ir::Statement*, WaitingLoop> loops;  ///< Every `While` of the module.
  std::vector<bool> awaited;                                    ///< For each buffer.
};

WaitingLoops find_waiting_loops(const ir::Module& module);

}  // namespace lanewise::instrument
