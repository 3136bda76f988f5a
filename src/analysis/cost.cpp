#include "analysis/cost.h"

#include <algorithm>

#include "ir/walk.h"

namespace lanewise::analysis {

using namespace ir;

double worst_cost(const Statement& statement, const Prices& prices) {
  if (statement.as<While>()) return kUnboundedCost;
  double cost = prices.statement(statement);
  for_each_operand(statement, [&](const Expr& operand) {
    for_each_node(operand, [&](const Expr& node) { cost += prices.node(*node); });
  });
  const double runs = statement.as<For>() ? static_cast<double>(most_iterations(*statement.as<For>())) : 1;
  for_each_block(statement, [&](const Block& nested) { cost += runs * worst_cost(nested, prices); });
  return std::min(cost, kUnboundedCost);
}

double worst_cost(const Block& block, const Prices& prices) {
  double cost = prices.block;
  for (const Statement& statement : block) cost += worst_cost(statement, prices);
  return std::min(cost, kUnboundedCost);
}

Wide most_iterations(const For& loop) {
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
