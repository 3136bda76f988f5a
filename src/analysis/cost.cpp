#include "analysis/cost.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

/// One for each `Measure`.
using Price = std::array<double, 3>;

// clang-format off
constexpr Price kLeaf        = { 0,      1,    1};  // Also an assignment or a jump.
constexpr Price kOperation   = { 1,      1,    1};
constexpr Price kBranching   = { 8,      3,    3};
constexpr Price kLibrary     = {41,      1,   32};
constexpr Price kNearLoad    = { 2,      1,   16};  // Not from global memory, so it seldom needs a guard.
constexpr Price kGlobalLoad  = {25,      1,   16};
constexpr Price kNearStore   = { 1,      9,   16};
constexpr Price kGlobalStore = {24,      9,   16};
constexpr Price kCooperation = { 0,      9, 2048};  // A barrier, fence or warp operation.
constexpr Price kByLane      = {40,      9, 2048};  // An atomic, a call, or a word with the host.
constexpr Price kPrinting    = {40, 10'000, 2048};
// clang-format on

class Pricer {
 public:
  Pricer(const Module& module, Measure measure) : module_(module), column_(static_cast<size_t>(measure)) {}

  bool repeats_loops = true;
  std::vector<std::optional<double>> functions;  ///< Empty unless calls count with their callees.

  double of(std::span<const Statement> statements) {
    double cost = 0;
    for (const Statement& statement : statements) cost += of(statement);
    return std::min(cost, kUnboundedCost);
  }

  double of(FunctionId function) {
    if (!functions[function]) {
      functions[function] = kUnboundedCost;  // What a recursive call finds.
      functions[function] = 1 + of(module_.functions[function].body);
    }
    return *functions[function];
  }

 private:
  double of(const Statement& statement) {
    if (repeats_loops && (statement.as<While>() || performs(statement, Op::Sleep))) return kUnboundedCost;
    double cost = price(statement)[column_];
    if (statement.as<Call>() && !functions.empty()) cost += of(statement.as<Call>()->callee);
    for_each_operand(statement, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) { cost += price(*node)[column_]; });
    });
    const auto* loop = repeats_loops ? statement.as<For>() : nullptr;
    for_each_block(statement, [&](const Block& nested) {
      cost +=
          loop != nullptr ? static_cast<double>(most_iterations(*loop)) * (kLeaf[column_] + of(nested)) : of(nested);
    });
    return std::min(cost, kUnboundedCost);
  }

  bool is_global(const Access& access) const {
    return access.buffer->op != Op::Buffer || module_.buffers[access.buffer_id()].space == Space::Global;
  }

  const Price& price(const Statement& statement) const {
    if (performs(statement, Effect::Write)) return is_global(*access_of(statement)) ? kGlobalStore : kNearStore;
    if (performs(statement, Op::Print)) return kPrinting;
    if (statement.as<Call>() || performs(statement, Effect::Atomic) || performs(statement, Effect::Report))
      return kByLane;
    return statement.as<Perform>() ? kCooperation : statement.as<If>() ? kBranching : kLeaf;
  }

  const Price& price(const Node& node) const {
    if (node.op == Op::Load) return is_global(Access(node)) ? kGlobalLoad : kNearLoad;
    return node.operands.empty() ? kLeaf : is_library_call(node.op) ? kLibrary : kOperation;
  }

  const Module& module_;
  size_t column_;
};

}  // namespace

double worst_cost(const Module& module, std::span<const Statement> statements, Measure measure) {
  return Pricer(module, measure).of(statements);
}

double code_size(const Module& module, std::span<const Statement> statements) {
  Pricer pricer(module, Measure::Size);
  pricer.repeats_loops = false;
  return pricer.of(statements);
}

double max_operations(const Module& module) {
  Pricer pricer(module, Measure::Usual);
  pricer.functions.resize(module.functions.size());
  const double operations = pricer.of(FunctionId{0});
  return operations < kUnboundedCost ? operations : std::numeric_limits<double>::infinity();
}

Wide most_iterations(const For& loop) {
  // As for the steps that an unrolled loop has left over.
  if (loop.start->op == Op::Sub && loop.start->exact && equal(loop.start->operands[0], loop.stop) &&
      is_constant(loop.step, 1))
    return std::max<Wide>(loop.start->operands[1]->range.high, 0);
  const Interval start = loop.start->range;
  const Interval stop = loop.stop->range;
  const Interval step = loop.step->range;
  const auto steps = [](Wide distance, Wide size) {
    return distance <= 0 ? 0 : (distance - 1) / std::max<Wide>(size, 1) + 1;
  };
  return std::max(step.high > 0 ? steps(stop.high - start.low, step.low) : 0,
                  step.low < 0 ? steps(start.high - stop.low, -step.high) : 0);
}

}  // namespace lanewise::analysis
