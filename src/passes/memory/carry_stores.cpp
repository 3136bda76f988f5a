#include "passes/memory/carry_stores.h"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/fixed_bounds.h"
#include "analysis/interleaving.h"
#include "analysis/linear_form.h"
#include "analysis/overlap.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// Each store is compared with every other statement.
constexpr size_t kMostCarriedStores = 16;

class StoreCarrier {
 public:
  StoreCarrier(const Module& module, const Assumptions& assumptions, Function& function)
      : module_(module), assumptions_(assumptions), bounds_(module, assumptions), function_(function) {}

  void carry_in(Statement statement, Block& out) {
    auto* loop = statement.as<For>();
    Block before = loop != nullptr && is_plain(*loop) ? carry(*loop) : Block();
    if (before.empty()) return out.push_back(std::move(statement));
    const Expr entered = make(loop->step->range.low > 0 ? Op::Lt : Op::Gt, {loop->start, loop->stop});
    const Span span = statement.span;
    before.push_back(std::move(statement));
    if (is_constant(entered, 1)) return append(out, std::move(before));
    out.push_back({If{entered, std::move(before), {}}, span});
  }

 private:
  static bool is_plain(const For& loop) {
    const auto stores =
        std::ranges::count_if(loop.body, [](const Statement& each) { return performs(each, Op::Store); });
    return stores > 0 && stores <= int64_t{kMostCarriedStores} && integer_value(loop.step).value_or(0) != 0 &&
           !reads_memory(loop.start) && !reads_memory(loop.stop) &&
           !any_statement(loop.body, [](const Statement& each) {
             return each.as<Continue>() || may_cooperate(each) || performs(each, Effect::Atomic);
           });
  }

  bool may_stray(const Access& access) const {
    return !bounds_.contain(access) ||
           (module_.buffers[access.buffer_id()].space == Space::Global && !assumptions_.gapless);
  }

  /// Returns the loads for the first iteration.
  Block carry(For& loop) {
    const std::set<VariableId> assigned = targets_of(loop.body);
    Block before;
    for (size_t index = 0; index < loop.body.size(); ++index) {
      Statement* reader = reader_of(loop, index, assigned);
      if (reader == nullptr) continue;
      Expr& load = reader->as<Assign>()->value;
      const Expr carried = function_.read(function_.add_variable({"", load->type}));
      const Expr first = rewrite_nodes(load, [&](const Expr& node) {
        return node->op == Op::Variable && node->id == loop.counter ? loop.start : node;
      });
      before.push_back({Assign{carried->id, first}, reader->span});
      load = carried;
      const Expr stored = std::exchange(loop.body[index].as<Perform>()->operands[2], carried);
      loop.body.insert(loop.body.begin() + static_cast<ptrdiff_t>(index),
                       {Assign{carried->id, stored}, loop.body[index].span});
      ++index;
    }
    return before;
  }

  /// The earlier statement that is sure to load, in the next iteration, what the one at `index` stores. Else null.
  Statement* reader_of(For& loop, size_t index, const std::set<VariableId>& assigned) const {
    const std::optional<Access> store = as_groupable_store(loop.body[index]);
    if (!store || may_stray(*store) || reads_any(store->offset, assigned)) return nullptr;
    const Wide bytes = LinearForm(store->offset).slope(loop.counter).value_or(0) * loop.step->range.low * store->unit;
    for (Statement& statement : std::span(loop.body).first(bytes != 0 ? index : 0)) {
      if (any_statement({&statement, 1}, is_jump)) break;
      const std::optional<Access> load = as_groupable_load(statement);
      if (load && elements_between(*load, *store).value_or(0) * store->width() == bytes)
        return is_overwritten(loop, loop.body[index], *load) ? nullptr : &statement;
    }
    return nullptr;
  }

  bool is_overwritten(const For& loop, const Statement& writer, const Access& load) const {
    return any_statement(loop.body, [&](const Statement& statement) {
      if (&statement == &writer || !performs(statement, Effect::Write)) return false;
      const Access other = *access_of(statement);
      if (other.buffer_id() != load.buffer_id())
        return may_overlap(module_, assumptions_.disjoint, other.buffer_id(), load.buffer_id());
      return elements_between(load, other).value_or(0) == 0 || elements_between(*access_of(writer), other) == 0;
    });
  }

  const Module& module_;
  const Assumptions& assumptions_;
  FixedBounds bounds_;
  Function& function_;
};

}  // namespace

void carry_stores(Module& module, const Assumptions& assumptions) {
  for (Function& function : module.functions) {
    StoreCarrier carrier(module, assumptions, function);
    rewrite_statements(function.body,
                       [&](Statement statement, Block& out) { carrier.carry_in(std::move(statement), out); });
  }
}

}  // namespace lanewise::passes
