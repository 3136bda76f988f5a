#include "passes/schedule/copy_rows.h"

#include <set>

#include "analysis/cost.h"
#include "passes/schedule/offsets.h"
#include "passes/schedule/row_copy.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

constexpr Wide kFewestWalks = 4;

class RowCopier {
 public:
  RowCopier(Module& module, const Assumptions& assumptions)
      : module_(module), disjoint_(assumptions.disjoint), original_(module), lanes_apart_(original_, assumptions) {}

  bool run() {
    rewrite_statements(module_.kernel().body, [&](Statement statement, Block& out) {
      auto* loop = statement.as<For>();
      Block copies = loop != nullptr && repeats(*loop) ? copies_for(*loop) : Block();
      if (!copies.empty())
        out.push_back({If{make(Op::Lt, {loop->start, loop->stop}), std::move(copies), {}}, statement.span});
      out.push_back(std::move(statement));
    });
    return room_ < RowCopy::kMostBytes;
  }

 private:
  static bool repeats(const For& loop) {
    return loop.step->range.low > 0 && most_iterations(loop) >= kFewestWalks && !reads_memory(loop.start) &&
           !reads_memory(loop.stop) && std::ranges::any_of(loop.body, is_loop);
  }

  /// The loops that fill the copies, which the walks in `outer` read from now on.
  Block copies_for(For& outer) {
    assigned_ = {outer.counter};
    written_.clear();
    bool orders_threads = false;
    for_each_statement(outer.body, [&](const Statement& statement) {
      for_each_target(statement, [&](VariableId id) { assigned_.insert(id); });
      if (const std::optional<Access> write = access_of(statement)) written_.insert(write->buffer_id());
      orders_threads |= statement.as<Call>() || (statement.as<Perform>() && !performs(statement, Effect::Write));
    });
    Block copies;
    for (Statement& statement : outer.body) {
      if (orders_threads || any_statement({&statement, 1}, is_jump)) break;
      if (auto* walk = statement.as<For>(); walk && is_steady(*walk)) copy_rows_of(*walk, copies);
    }
    return copies;
  }

  bool is_steady(const For& walk) {
    return is_constant(walk.step, 1) && walk.start->range.low >= 0 && walk.stop->range.high > 0 &&
           !changes(walk.start) && !changes(walk.stop) && lanes_apart_.is_uniform(walk.start) &&
           lanes_apart_.is_uniform(walk.stop);
  }

  bool changes(const Expr& value, std::optional<VariableId> except = {}) const {
    return any_node(value, [&](const Expr& node) {
      return node->op == Op::Load || (node->op == Op::Variable && node->id != except && assigned_.contains(node->id));
    });
  }

  bool keeps_its_values(BufferId id) const {
    const auto is_global = [&](BufferId other) { return module_.buffers[other].space == Space::Global; };
    return is_global(id) && !written_.contains(id) && (disjoint_ || std::ranges::none_of(written_, is_global));
  }

  void copy_rows_of(For& walk, Block& copies) {
    KnownOffsets known;
    for (Statement& statement : walk.body) {
      const std::optional<Access> row = as_groupable_load(statement);
      if (row && keeps_its_values(row->buffer_id()) && walk.stop->range.high * row->width() <= room_) {
        const Expr offset = known.resolved(row->offset);
        if (!changes(offset, walk.counter) && lanes_apart_(*row))
          copies.push_back({copy(walk, statement.as<Assign>()->value, offset, statement.span), statement.span});
      }
      known.go_past(statement);
    }
  }

  /// Makes `element` read a new local array, and returns the loop that fills that.
  For copy(const For& walk, Expr& element, const Expr& offset, Span span) {
    Function& kernel = module_.kernel();
    const Access row(*element);
    const Interval places = {walk.start->range.low, walk.stop->range.high - 1};
    room_ -= walk.stop->range.high * row.width();
    const RowCopy local(module_, row, walk.stop->range.high);

    const VariableId counter = kernel.add_variable(kernel.variables[walk.counter]);
    const Expr source = rewrite_nodes(offset, [&](const Expr& node) {
      const bool counts = node->op == Op::Variable && node->id == walk.counter;
      return counts ? with_range(kernel.read(counter), node->range) : node;
    });
    Block body =
        local.fill(with_range(kernel.read(counter), places), with_operands(element, {row.buffer, source}), span);
    local.redirect(element, with_range(kernel.read(walk.counter), places));
    return {counter, walk.start, walk.stop, walk.step, std::move(body)};
  }

  Module& module_;
  bool disjoint_;
  const Module original_;  ///< For the analysis, which must not see the statements move.
  LanesApart lanes_apart_;
  std::set<VariableId> assigned_;
  std::set<BufferId> written_;
  Wide room_ = RowCopy::kMostBytes;
};

}  // namespace

bool copy_rows(Module& module, const Assumptions& assumptions) {
  const bool nests = any_statement(module.kernel().body, [](const Statement& statement) {
    return statement.as<For>() && std::ranges::any_of(statement.as<For>()->body, is_loop);
  });
  return nests && RowCopier(module, assumptions).run();
}

}  // namespace lanewise::passes
