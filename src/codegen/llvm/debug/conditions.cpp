#include "codegen/llvm/debug/conditions.h"

#include <bit>
#include <exception>

#include "codegen/llvm/debug/state.h"
#include "support/text.h"

namespace lanewise::cpu {
namespace {

/// Never destroyed: a launch may outlive the library's static objects.
std::vector<Breakpoint>& all_breakpoints() {
  static auto& breakpoints = *new std::vector<Breakpoint>;
  return breakpoints;
}

}  // namespace

void Conditions::set(std::vector<Breakpoint> breakpoints) { all_breakpoints() = std::move(breakpoints); }

std::optional<std::vector<Conditions::Verdict>> Conditions::test(const Activation& activation) {
  std::optional<std::vector<Verdict>> stops;
  for (const Breakpoint& breakpoint : all_breakpoints()) {
    if (breakpoint.address != reinterpret_cast<uintptr_t>(activation.pc)) continue;
    if (!stops) stops.emplace();
    if (Verdict verdict = test(breakpoint, activation); verdict.lanes != 0) stops->push_back(std::move(verdict));
  }
  return stops;
}

const Conditions::Prepared& Conditions::prepare(const Breakpoint& breakpoint, const LineSite& site) {
  static auto& cache = *new ExpressionCache;
  const auto [entry, is_new] = prepared_[&site].try_emplace(breakpoint.condition);
  try {
    if (is_new) entry->second = std::make_unique<Evaluator>(cache, launch_, site, breakpoint.condition);
  } catch (const std::exception& error) {
    entry->second = error.what();
  }
  return entry->second;
}

Conditions::Verdict Conditions::test(const Breakpoint& breakpoint, const Activation& activation) {
  const DebugState& state = debug_state();
  if (breakpoint.condition.empty()) return {breakpoint.number, state.lanes.active};
  const Prepared& prepared = prepare(breakpoint, *activation.site);
  if (const auto* error = std::get_if<std::string>(&prepared)) return {breakpoint.number, state.lanes.active, *error};

  Evaluator& evaluator = *std::get<std::unique_ptr<Evaluator>>(prepared);
  Verdict held = {breakpoint.number, 0}, failed = held;
  for (uint32_t lanes = state.lanes.active; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    evaluator.bind(activation, state.block_index, state.thread_index[lane], lane);
    if (evaluator.run()) {
      if (evaluator.is_true()) held.lanes |= 1U << lane;
      continue;
    }
    if (failed.lanes == 0) failed.error = cat("In lane ", lane, ": ", evaluator.error());
    failed.lanes |= 1U << lane;
  }
  return held.lanes != 0 ? held : failed;
}

}  // namespace lanewise::cpu
