#include "backends/cpu/cost.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "ir/walk.h"
#include "passes/lower_loops.h"

namespace lanewise::cpu {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
/// These are done one lane at a time.
constexpr double kEffectOperations = 8, kPrintOperations = 10'000;

class Estimator {
 public:
  explicit Estimator(const ir::Module& module) : module_(module), known_(module.functions.size()) {}

  double of(ir::FunctionId function) {
    if (!known_[function]) {
      known_[function] = kUnbounded;  // What a recursive call finds.
      known_[function] = 1 + of(module_.functions[function].body);
    }
    return *known_[function];
  }

 private:
  double of(const ir::Block& block) {
    double total = 0;
    for (const ir::Statement& statement : block) total += of(statement);
    return total;
  }

  double of(const ir::Statement& statement) {
    if (statement.as<ir::While>() != nullptr) return kUnbounded;
    double own = 1;
    ir::for_each_operand(statement,
                         [&](const ir::Expr& root) { ir::for_each_node(root, [&](const auto&) { ++own; }); });
    ir::for_each_block(statement, [&](const ir::Block& nested) { own += of(nested); });
    if (const auto* loop = statement.as<ir::For>())
      return own * std::max(static_cast<double>(passes::most_iterations(*loop)), 1.0);
    if (const auto* call = statement.as<ir::Call>()) return own + of(call->callee);
    if (const auto* perform = statement.as<ir::Perform>()) {
      if (perform->op == ir::Op::Sleep) return kUnbounded;
      return own + (perform->op == ir::Op::Print ? kPrintOperations : kEffectOperations);
    }
    return own;
  }

  const ir::Module& module_;
  std::vector<std::optional<double>> known_;
};

}  // namespace

double max_operations(const ir::Module& module) { return Estimator(module).of(ir::FunctionId{0}); }

}  // namespace lanewise::cpu
