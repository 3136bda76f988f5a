#include "passes/memory/hold_accumulators.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "analysis/cost.h"
#include "analysis/effects.h"
#include "analysis/fixed_bounds.h"
#include "analysis/twin_stores.h"
#include "ir/access.h"
#include "ir/blocks.h"
#include "passes/memory/holding.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr size_t kMostAccumulators = 16;
/// A longer loop may be showing the host how far it has come. In operations.
constexpr double kLongestOverwriting = 1e6;

/// Whether it is sure to load the element that it stores.
bool is_update(const Perform& store) {
  const auto loads = [&](auto& self, const Expr& node) -> bool {
    if (loads_place(node, store)) return true;
    return std::ranges::any_of(node->operands | std::views::take(is_lazy(node->op) ? 1 : node->operands.size()),
                               [&](const Expr& operand) { return self(self, operand); });
  };
  return store.op == Op::Store && loads(loads, store.operands[2]);
}

/// The first store to that place which every run of `block` is sure to make. Else null.
const Perform* sure_store(const Block& block, const Perform& store) {
  for (const Statement& statement : block) {
    if (stores_place(statement, store)) return statement.as<Perform>();
    if (const Perform* found = statement.as<Scope>() ? sure_store(statement.as<Scope>()->body, store) : nullptr)
      return found;
    if (any_statement({&statement, 1}, [](const Statement& each) { return is_jump(each) || each.as<While>(); })) break;
  }
  return nullptr;
}

class AccumulatorHolder {
 public:
  AccumulatorHolder(const Module& module, const Assumptions& assumptions, Function& function, bool is_for_gpu)
      : module_(module),
        assumptions_(assumptions),
        bounds_(module, assumptions),
        calls_(module),
        function_(function),
        is_for_gpu_(is_for_gpu) {}

  void run(Block& block) {
    Block out;
    for (Statement& statement : block) {
      Block before, after;
      Expr entered = boolean(true);
      if (auto* loop = statement.as<For>()) {
        for (const Element& element : find_elements(statement)) {
          hold(element, *loop, before, after);
          if (!element.is_sure) continue;
          if (reads_memory(loop->start)) {
            const Expr first = function_.read(function_.add_variable({"first", loop->start->type}));
            out.push_back({Assign{first->id, loop->start}, statement.span});
            loop->start = with_range(first, loop->start->range);
          }
          entered = make(Op::Lt, {loop->start, loop->stop});
        }
      }
      for_each_block(statement, [&](Block& nested) { run(nested); });
      const Span span = statement.span;
      before.push_back(std::move(statement));
      append(before, std::move(after));
      if (is_constant(entered, 1)) {
        append(out, std::move(before));
      } else {
        out.push_back({If{entered, std::move(before), {}}, span});
      }
    }
    block = std::move(out);
  }

 private:
  struct Element {
    Perform store;
    Span span;
    bool is_sure;  ///< The loop makes that store if it runs at all.
    bool is_loaded = false;
  };

  std::vector<Element> find_elements(const Statement& statement) const {
    const For& loop = *statement.as<For>();
    const bool is_entry_known = loop.step->range.low > 0;
    const std::set<VariableId> assigned = targets_of({&statement, 1});
    std::vector<Element> elements;
    for_each_statement(loop.body, [&](const Statement& each) {
      const auto is_known = [&](const Element& known) { return stores_place(each, known.store); };
      const auto moves = [&](const Expr& node) {
        return node->op == Op::Load || (node->op == Op::Variable && assigned.contains(node->id));
      };
      if (!performs(each, Op::Store) || elements.size() == kMostAccumulators ||
          any_node(each.as<Perform>()->operands[1], moves) || std::ranges::any_of(elements, is_known)) {
        return;
      }
      const Perform* sure = is_entry_known ? sure_store(loop.body, *each.as<Perform>()) : nullptr;
      Element element = {sure != nullptr ? *sure : *each.as<Perform>(), each.span, sure != nullptr};
      for_each_node(loop.body, [&](const Expr& node) { element.is_loaded |= loads_place(node, element.store); });
      elements.push_back(std::move(element));
    });
    if (elements.empty() || !keeps_to_itself(loop.body, calls_)) return {};
    std::erase_if(elements, [&](const Element& element) {
      const Access place(element.store);
      if (is_for_gpu_ &&
          (element.is_sure || !is_update(element.store) || module_.buffers[place.buffer_id()].space == Space::Local))
        return true;
      const bool cannot_stray = element.is_sure && assumptions_.gapless && bounds_.contain(place);
      if (!cannot_stray && !element.is_loaded &&
          worst_cost(module_, {&statement, 1}, analysis::Measure::Usual) > kLongestOverwriting) {
        return true;
      }
      return any_statement(loop.body, [&](const Statement& other) { return interferes(other, element, cannot_stray); });
    });
    return elements;
  }

  /// Whether `statement` may reach the element in a way that a variable cannot stand for. Of one that may be stray,
  /// that is all but updates from one place in the source, or stores from one if the loop never loads it.
  bool interferes(const Statement& statement, const Element& element, bool cannot_stray) const {
    const Perform& store = element.store;
    const auto* own = statement.as<Perform>();
    const bool is_allowed =
        cannot_stray || (stores_place(statement, store) && (is_for_gpu_ || own->site == store.site) &&
                         (is_update(*own) || !element.is_loaded));
    return may_reach(module_, assumptions_, statement, store, is_allowed ? OwnPlace::IsHeld : OwnPlace::Counts);
  }

  void hold(const Element& element, For& loop, Block& before, Block& after) {
    // What is known of the offset at one store under a condition need not hold at another.
    Perform store = element.store;
    for_each_statement(loop.body, [&](const Statement& each) {
      if (!element.is_sure && stores_place(each, store))
        store = analysis::at_common_place(store, *each.as<Perform>()).value();
    });
    const Access place(store);
    const auto at = [&](auto node) { return Statement{std::move(node), element.span}; };
    const Expr held = add_holder(module_, function_, store);
    SiteId load_site = place.site;
    for_each_node(store.operands[2],
                  [&](const Expr& node) { load_site = loads_place(node, store) ? node->id : load_site; });
    const Expr first_load = load(place.type, place.buffer, place.offset, place.unit, load_site);
    Perform last_store = store;
    last_store.operands[2] = held;

    Block fetch = {at(Assign{held->id, element.is_loaded ? first_load : constant(place.type, 0)})};
    if (element.is_sure) {
      append(before, std::exchange(fetch, {}));
      after.push_back(at(std::move(last_store)));
    } else {
      const Expr is_held = function_.read(function_.add_variable({"is_held", Scalar::Bool}));
      before.push_back(at(Assign{is_held->id, boolean(false)}));
      before.push_back(at(Assign{held->id, constant(place.type, 0)}));
      fetch.push_back(at(Assign{is_held->id, boolean(true)}));
      fetch = {element.is_loaded ? at(If{make(Op::Not, {is_held}), fetch, {}}) : fetch.back()};
      after.push_back(at(If{is_held, {at(std::move(last_store))}, {}}));
    }
    use_holder(loop.body, store, held, fetch);
  }

  const Module& module_;
  const Assumptions& assumptions_;
  analysis::FixedBounds bounds_;
  analysis::CallEffects calls_;
  Function& function_;
  bool is_for_gpu_;
};

}  // namespace

void hold_accumulators(Module& module, const Assumptions& assumptions) {
  for (Function& function : module.functions)
    AccumulatorHolder(module, assumptions, function, false).run(function.body);
}

void hold_conditional_sums(Module& module, const Assumptions& assumptions) {
  AccumulatorHolder(module, assumptions, module.kernel(), true).run(module.kernel().body);
}

}  // namespace lanewise::passes
