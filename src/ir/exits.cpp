#include "ir/exits.h"

#include <algorithm>
#include <optional>

#include "ir/blocks.h"

namespace lanewise::ir {

namespace {

template <class Exit>
bool may_exit(const Statement& statement) {
  if (!std::is_same_v<Exit, Return> && is_loop(statement)) return false;
  bool found = statement.as<Exit>() != nullptr;
  for_each_block(statement, [&](const Block& nested) { found = found || std::ranges::any_of(nested, may_exit<Exit>); });
  return found;
}

template <class Exit>
class ExitRemover {
 public:
  ExitRemover(Function& function, std::vector<VariableId> results)
      : function_(function), results_(std::move(results)) {}

  void run(Block& body) {
    remove(body, {.is_last = true});
    if (has_left_) body.insert(body.begin(), {Assign{*has_left_, boolean(false)}, body.front().span});
  }

 private:
  struct Around {
    bool is_last = false;  ///< Nothing follows the block, so leaving it is enough.
    bool is_in_loop = false;
  };

  static bool never_goes_on(const Block& block) {
    return std::ranges::any_of(block, [](const Statement& statement) {
      const auto* branch = statement.as<If>();
      return is_jump(statement) || (branch && never_goes_on(branch->then_body) && never_goes_on(branch->else_body));
    });
  }

  Expr has_left() {
    if (!has_left_) has_left_ = function_.add_variable({"", Scalar::Bool});
    return function_.read(*has_left_);
  }

  void leave(const Statement& exit, Around around, Block& out) {
    for (size_t k = 0; exit.as<Return>() && k < results_.size(); ++k)
      out.push_back({Assign{results_[k], exit.as<Return>()->values[k]}, exit.span});
    if (!around.is_last) out.push_back({Assign{has_left()->id, boolean(true)}, exit.span});
    if (around.is_in_loop) out.push_back({Break{}, exit.span});
  }

  void remove(Block& block, Around around) {
    const auto first = std::ranges::find_if(block, may_exit<Exit>);
    if (first == block.end()) return;
    Statement statement = std::move(*first);
    const Span span = statement.span;
    Block rest(std::make_move_iterator(first + 1), std::make_move_iterator(block.end()));
    block.erase(first, block.end());
    if (statement.as<Exit>()) return leave(statement, around, block);

    auto* branch = statement.as<If>();
    if (branch != nullptr && !around.is_in_loop) {
      if (never_goes_on(branch->then_body)) {
        append(branch->else_body, std::exchange(rest, {}));
      } else if (never_goes_on(branch->else_body)) {
        append(branch->then_body, std::exchange(rest, {}));
      }
    }
    const Around inside = branch ? Around{around.is_last && rest.empty(), around.is_in_loop} : Around{false, true};
    for_each_block(statement, [&](Block& nested) { remove(nested, inside); });
    if (branch != nullptr && branch->then_body.empty())
      *branch = {make(Op::Not, {branch->condition}), std::move(branch->else_body), {}};
    block.push_back(std::move(statement));
    remove(rest, around);
    if (around.is_in_loop) {
      if (branch == nullptr) block.push_back({If{has_left(), {{Break{}, span}}, {}}, span});
      append(block, std::move(rest));
    } else if (!rest.empty()) {
      block.push_back({If{make(Op::Not, {has_left()}), std::move(rest), {}}, span});
    }
  }

  Function& function_;
  std::vector<VariableId> results_;
  std::optional<VariableId> has_left_;
};

}  // namespace

bool may_end_iteration(const Statement& statement) {
  return may_exit<Break>(statement) || may_exit<Continue>(statement);
}

void remove_returns(Function& function) {
  std::vector<VariableId> results;
  Return exit;
  for (const Variable& result : function.results) {
    results.push_back(function.add_variable(result));
    exit.values.push_back(function.read(results.back()));
  }
  ExitRemover<Return>(function, std::move(results)).run(function.body);
  function.body.push_back({std::move(exit), function.span});
}

void remove_breaks(Function& function, Block& body) { ExitRemover<Break>(function, {}).run(body); }
void remove_continues(Function& function, Block& body) { ExitRemover<Continue>(function, {}).run(body); }

}  // namespace lanewise::ir
