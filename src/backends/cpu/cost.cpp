#include "backends/cpu/cost.h"

#include <limits>
#include <optional>
#include <vector>

#include "analysis/cost.h"

namespace lanewise::cpu {
namespace {

/// These are done one lane at a time.
constexpr double kEffectOperations = 8, kPrintOperations = 10'000;

class Counter {
 public:
  explicit Counter(const ir::Module& module) : module_(module), known_(module.functions.size()) {}

  double of(ir::FunctionId function) {
    if (!known_[function]) {
      known_[function] = analysis::kUnboundedCost;  // What a recursive call finds.
      const analysis::Prices prices = {[&](const ir::Statement& statement) { return 1 + effect_of(statement); },
                                       [](const ir::Node& /*node*/) { return 1.0; }, 1};
      known_[function] = analysis::worst_cost(module_.functions[function].body, prices);
    }
    return *known_[function];
  }

 private:
  double effect_of(const ir::Statement& statement) {
    if (const auto* call = statement.as<ir::Call>()) return of(call->callee);
    const auto* perform = statement.as<ir::Perform>();
    if (perform == nullptr) return 0;
    if (perform->op == ir::Op::Sleep) return analysis::kUnboundedCost;
    return perform->op == ir::Op::Print ? kPrintOperations : kEffectOperations;
  }

  const ir::Module& module_;
  std::vector<std::optional<double>> known_;
};

}  // namespace

double max_operations(const ir::Module& module) {
  const double operations = Counter(module).of(0);
  return operations < analysis::kUnboundedCost ? operations : std::numeric_limits<double>::infinity();
}

}  // namespace lanewise::cpu
