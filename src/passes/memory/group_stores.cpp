#include "passes/memory/group_stores.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/interleaving.h"
#include "analysis/overlap.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// How far a store may be delayed, in statements.
constexpr size_t kLongestDelay = 64;

class Grouper {
 public:
  Grouper(const Module& module, const Assumptions& assumptions, Function& function)
      : module_(module), disjoint_(assumptions.disjoint), function_(function) {}

  void run(Block& block) {
    Block out;
    for (size_t index = 0; index < block.size();) {
      for_each_block(block[index], [&](Block& nested) { run(nested); });
      const std::vector<size_t> members = group_at(block, index);
      Block delayed;
      for (const size_t member : members) {
        auto& store = *block[member].as<Perform>();
        const VariableId variable = function_.add_variable({"", store.operands[2]->type});
        Expr value = std::exchange(store.operands[2], function_.read(variable));
        delayed.push_back(block[member]);
        block[member].node = Assign{variable, std::move(value)};
      }
      for (const size_t last = members.empty() ? index : members.back(); index <= last; ++index)
        out.push_back(std::move(block[index]));
      append(out, std::move(delayed));
    }
    block = std::move(out);
  }

 private:
  /// The places of two or more stores, or none.
  std::vector<size_t> group_at(const Block& block, size_t start) const {
    const std::optional<Access> first = as_groupable_store(block[start]);
    if (!first) return {};
    std::vector<size_t> members = {start};
    for (size_t index = start + 1; index < std::min(block.size(), start + kLongestDelay); ++index) {
      const bool joins = is_neighbour(*first, block[index], members.size());
      if (reads_group(block[index], *first, members.size()) || (!joins && !can_pass(block[index], *first))) break;
      if (joins) members.push_back(index);
      if (members.size() == kLongestGroup) break;
    }
    if (members.size() < 2) members.clear();
    return members;
  }

  bool may_overlap(const Access& a, const Access& b) const {
    return analysis::may_overlap(module_, disjoint_, a.buffer_id(), b.buffer_id());
  }

  bool reads_group(const Statement& statement, const Access& first, size_t size) const {
    bool found = false;
    for_each_access(statement, [&](const Access& access) {
      if (access.kind != Access::Kind::Load || !may_overlap(access, first)) return;
      const Wide place = elements_between(first, access).value_or(0);
      found |= place >= 0 && place < Wide(size);
    });
    return found;
  }

  bool can_pass(const Statement& statement, const Access& first) const {
    if (const auto* assign = statement.as<Assign>()) {
      return !any_node(first.offset,
                       [&](const Expr& node) { return node->op == Op::Variable && node->id == assign->target; });
    }
    return performs(statement, Effect::Write) && !may_overlap(Access(*statement.as<Perform>()), first);
  }

  const Module& module_;
  bool disjoint_;
  Function& function_;
};

}  // namespace

void group_stores(Module& module, const Assumptions& assumptions) {
  for (Function& function : module.functions) Grouper(module, assumptions, function).run(function.body);
}

}  // namespace lanewise::passes
