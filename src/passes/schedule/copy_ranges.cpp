#include "passes/schedule/copy_ranges.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "analysis/cost.h"
#include "analysis/early_values.h"
#include "analysis/effects.h"
#include "analysis/fixed_bounds.h"
#include "analysis/linear_form.h"
#include "analysis/usage.h"
#include "passes/schedule/offsets.h"
#include "passes/schedule/row_copy.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// How often each element must be read, on average, for its copy to pay.
constexpr double kFewestReads = 4;
/// For a loop that may end early or has no known end, as a share of its most and as a limit.
constexpr double kShareOfUneven = 0.5, kUnknownIterations = 8, kMostIterations = 1024;

class RangeCopier {
 public:
  RangeCopier(Module& module, const Assumptions& assumptions)
      : module_(module),
        original_(module),
        bounds_(module, assumptions),
        usage_(usage_of(module)),
        calls_(module),
        lanes_apart_(original_, assumptions) {}

  bool has_copied() const { return room_ < RowCopy::kMostBytes; }

  void run(Block& block) {
    Block out;
    for (Statement& statement : block) {
      const auto has_word = [&](const Statement& each) { return calls_.may_communicate(each); };
      if (is_loop(statement) && !any_statement({&statement, 1}, has_word)) {
        assigned_ = targets_of({&statement, 1});
        rows_.clear();
        find_rows({&statement, 1}, KnownOffsets(), 1);
        for (const Row& row : rows_) copy_if_worthwhile(row, statement.span, out);
      }
      for_each_block(statement, [&](Block& nested) { run(nested); });
      out.push_back(std::move(statement));
    }
    block = std::move(out);
  }

 private:
  struct Read {
    Expr* load;
    Expr column;
  };
  struct Row {
    Expr start;  ///< A sum of variables and positions that the loop leaves alone.
    std::vector<Read> reads = {};
    Interval columns = {1, 0};
    double runs = 0;
  };

  static double iterations(const Statement& statement) {
    const auto* loop = statement.as<For>();
    if (loop == nullptr) return is_loop(statement) ? kUnknownIterations : 1;
    const auto most = static_cast<double>(most_iterations(*loop));
    const bool is_even = loop->start->op == Op::Constant && loop->stop->op == Op::Constant;
    if (is_even) return most;
    return most > kMostIterations ? kUnknownIterations : most * kShareOfUneven;
  }

  void find_rows(std::span<Statement> block, KnownOffsets known, double runs) {
    for (Statement& statement : block) {
      if (const std::optional<Access> access = as_groupable_load(statement))
        note_read(statement.as<Assign>()->value, *access, known, runs);
      known.go_past(statement);
      for_each_block(statement, [&](Block& nested) { find_rows(nested, known, runs * iterations(statement)); });
    }
  }

  void note_read(Expr& load, const Access& access, const KnownOffsets& known, double runs) {
    if (module_.buffers[access.buffer_id()].space != Space::Global || usage_.buffers[access.buffer_id()].written ||
        access.unit != access.width() || reads_memory(access.offset) || !lanes_apart_(access))
      return;
    const LinearForm form(known.resolved(access.offset));
    Expr start = int64(0), column = constant(Scalar::Int64, form.constant());
    for (const auto& [value, factor] : form.terms()) {
      const bool moves = reads_any(value, assigned_);
      if (!value->range.fits(Scalar::Int32) || (moves ? !lanes_apart_.is_uniform(value) : !value->operands.empty()))
        return;
      Expr& sum = moves ? column : start;
      sum = make(Op::Add, {sum, make(Op::Mul, {convert(value, Scalar::Int64), constant(Scalar::Int64, factor)})});
    }
    auto row = std::ranges::find_if(rows_, [&](const Row& other) {
      const Access first(**other.reads[0].load);
      return first.buffer_id() == access.buffer_id() && first.type == access.type &&
             has_same_ranges(other.start, start);
    });
    if (row == rows_.end()) row = rows_.insert(row, {start});
    row->reads.push_back({&load, column});
    row->columns = row->columns.join(column->range);
    row->runs += runs;
  }

  static bool has_same_ranges(const Expr& a, const Expr& b) {
    return equal(a, b) && a->range == b->range && std::ranges::equal(a->operands, b->operands, has_same_ranges);
  }

  /// Whether the leaves of `start` have, before the loop, the ranges that they have where it is used.
  static Expr is_in_range(const Expr& start) {
    Expr holds = boolean(true);
    for_each_node(start, [&](const Expr& node) {
      if (!node->operands.empty() || node->op == Op::Constant) return;
      const Expr early = early_value(node, {});
      holds = make(Op::And, {holds, make(Op::Ge, {early, constant(node->type, node->range.low)})});
      holds = make(Op::And, {holds, make(Op::Le, {early, constant(node->type, node->range.high)})});
    });
    return holds;
  }

  void copy_if_worthwhile(const Row& row, Span span, Block& out) {
    const Access first(**row.reads[0].load);
    const Wide length = row.columns.high - row.columns.low + 1;
    if (length < 2 || length * first.width() > room_ || row.runs < kFewestReads * static_cast<double>(length)) return;
    const Expr low = constant(Scalar::Int64, row.columns.low);
    const auto source = [&](const Expr& place) {
      return load(first.type, first.buffer, make(Op::Add, {row.start, make(Op::Add, {place, low})}), first.unit,
                  first.site);
    };
    const Expr end = constant(Scalar::Int64, length);
    if (!bounds_.contain(Access(*source(int64(0)))) ||
        !bounds_.contain(Access(*source(make(Op::Sub, {end, int64(1)})))))
      return;

    room_ -= length * first.width();
    const RowCopy local(module_, first, length);
    const VariableId counter = module_.kernel().add_variable({"column", Scalar::Int64});
    const Expr place = with_range(read(counter, Scalar::Int64), {0, length - 1});
    For fill = {counter, int64(0), end, int64(1), local.fill(place, source(place), span)};
    out.push_back({If{is_in_range(row.start), {{std::move(fill), span}}, {}}, span});
    for (const auto& [element, column] : row.reads) local.redirect(*element, make(Op::Sub, {column, low}));
  }

  Module& module_;
  const Module original_;
  FixedBounds bounds_;
  Usage usage_;
  CallEffects calls_;
  LanesApart lanes_apart_;
  std::set<VariableId> assigned_;
  std::vector<Row> rows_;
  Wide room_ = RowCopy::kMostBytes;
};

}  // namespace

bool copy_ranges(Module& module, const Assumptions& assumptions) {
  if (!assumptions.disjoint || !assumptions.gapless || !any_statement(module.kernel().body, is_loop)) return false;
  RangeCopier copier(module, assumptions);
  copier.run(module.kernel().body);
  return copier.has_copied();
}

}  // namespace lanewise::passes
