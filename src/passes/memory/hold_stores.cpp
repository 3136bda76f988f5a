#include "passes/memory/hold_stores.h"

#include <algorithm>
#include <utility>

#include "analysis/fixed_bounds.h"
#include "ir/access.h"
#include "ir/blocks.h"
#include "ir/exits.h"
#include "passes/memory/holding.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// In statements.
constexpr size_t kFarthestUse = 24;

class StoreHolder {
 public:
  StoreHolder(const Module& module, const Assumptions& assumptions)
      : module_(module), assumptions_(assumptions), bounds_(module, assumptions), calls_(module) {}

  void run(Function& function, Block& block) const {
    for (size_t first = 0; first < block.size(); ++first) {
      for_each_block(block[first], [&](Block& nested) { run(function, nested); });
      const size_t length = length_of_uses(std::span(block).subspan(first));
      if (length <= 1) continue;
      const auto begin = block.begin() + static_cast<ptrdiff_t>(first), end = begin + static_cast<ptrdiff_t>(length);
      Statement last = *begin;
      Perform& store = *last.as<Perform>();
      const Expr held = add_holder(module_, function, store);
      Block uses(std::make_move_iterator(begin), std::make_move_iterator(end));
      // The first value may be made from what the element held before.
      const Expr first_value = store.operands[2];
      use_holder(uses, store, held);
      uses[0].as<Assign>()->value = first_value;
      store.operands[2] = held;
      std::ranges::move(uses, begin);
      block.insert(end, std::move(last));
    }
  }

 private:
  /// How many of `statements` it takes to hold all uses of the element that the first stores.
  size_t length_of_uses(std::span<const Statement> statements) const {
    if (!performs(statements[0], Op::Store)) return 0;
    const Perform& store = *statements[0].as<Perform>();
    const Access place(store);
    if (reads_memory(place.offset) || !bounds_.contain(place)) return 0;
    const auto interferes = [&](const Statement& each) {
      return may_reach(module_, assumptions_, each, store, OwnPlace::IsHeld);
    };
    size_t length = 0;
    for (size_t next = 1; next < std::min(statements.size(), kFarthestUse); ++next) {
      const std::span<const Statement> whole = statements.subspan(next, 1);
      if (!keeps_to_itself(whole, calls_) || may_end_iteration(whole[0]) ||
          reads_any(place.offset, targets_of(whole)) || any_statement(whole, interferes)) {
        break;
      }
      for_each_statement(whole, [&](const Statement& each) {
        for_each_access(each, [&](const Access& access) { length = access.has_place_of(place) ? next + 1 : length; });
      });
    }
    return length;
  }

  const Module& module_;
  const Assumptions& assumptions_;
  analysis::FixedBounds bounds_;
  analysis::CallEffects calls_;
};

}  // namespace

void hold_stores(Module& module, const Assumptions& assumptions) {
  if (!assumptions.gapless) return;
  const StoreHolder holder(module, assumptions);
  for (Function& function : module.functions) holder.run(function, function.body);
}

}  // namespace lanewise::passes
