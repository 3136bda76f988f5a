#include "passes/simplify/bound_growth.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/cost.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// A start, the growth on top of it, and the growth of one more expression, fit in 32 bits together.
constexpr double kSmallMagnitude = 1 << 28;
constexpr int64_t kMostClearedBytes = 4096;
/// Each round rules out at least one cell.
constexpr int kMostRounds = 16;

bool is_cell_type(Scalar type) { return type == Scalar::Int32 || type == Scalar::Int64; }

/// For each buffer, one of its accesses' sites if it is a local array of integers that only the kernel uses, and only
/// by loading and storing whole elements.
std::vector<std::optional<SiteId>> plain_arrays(const Module& module, Garbage garbage) {
  std::vector<int> unexplained(module.buffers.size());
  std::vector<std::optional<SiteId>> sites(module.buffers.size());
  for (const Function& function : module.functions) {
    for_each_node(function.body, [&](const Expr& node) {
      if (node->op == Op::Buffer) ++unexplained[node->id];
    });
  }
  for_each_access(module.kernel().body, [&](const Access& access) {
    if (access.buffer->op != Op::Buffer) return;
    const Buffer& buffer = module.buffers[access.buffer_id()];
    const bool is_plain = access.kind != Access::Kind::Atomic && access.type == buffer.element &&
                          is_cell_type(access.type) && access.unit == access.width();
    if (buffer.space != Space::Local || !is_plain) return;
    if (garbage == Garbage::MustBeCleared && buffer.bytes > kMostClearedBytes) return;
    if (--unexplained[access.buffer_id()] == 0) sites[access.buffer_id()] = access.site;
  });
  return sites;
}

class GrowthBounder {
 public:
  GrowthBounder(Module& module, Garbage garbage)
      : module_(module), function_(module.kernel()), arrays_(plain_arrays(module, garbage)) {
    for (const Variable& variable : function_.variables) variables_.push_back(is_cell_type(variable.type));
    for (const Input& input : module.inputs) {
      if (input.type != Scalar::Buffer) variables_[input.id] = false;
    }
  }

  bool run(Garbage garbage) {
    for (int round = 0; round < kMostRounds && std::exchange(has_changed_, false); ++round) {
      total_ = {};
      helps_ = false;
      add(function_.body, 1);
    }
    if (has_changed_ || !helps_ || total_.growth > 2 * kSmallMagnitude) return false;
    const auto largest = static_cast<Wide>(total_.start + total_.growth);
    rewrite_nodes(function_.body, [&](const Expr& node) {
      const Interval range = node->range.meet({-largest, largest});
      return is_cell(*node) && !range.empty() ? with_range(node, range) : node;
    });
    if (garbage == Garbage::MustBeCleared) clear_arrays();
    return true;
  }

 private:
  /// A magnitude of at most `growth` more than the greater of `start` and every cell's.
  struct Reach {
    double start = 0, growth = 0;
  };

  bool is_cell(const Node& node) const {
    if (node.op == Op::Variable) return variables_[node.id];
    return node.op == Op::Load && node.operands[0]->op == Op::Buffer && arrays_[node.operands[0]->id];
  }

  static std::optional<double> small_magnitude(const Expr& value) {
    const auto magnitude = static_cast<double>(std::max(-value->range.low, value->range.high));
    return !is_float(value->type) && magnitude <= kSmallMagnitude ? std::optional(magnitude) : std::nullopt;
  }

  std::optional<Reach> reach_of(const Expr& value) const {
    if (const std::optional<double> magnitude = small_magnitude(value)) return Reach{*magnitude, 0};
    if (!is_cell_type(value->type)) return std::nullopt;
    if (is_cell(*value)) return Reach();
    const Op op = value->op;
    const std::vector<Expr>& operands = value->operands;
    if (op == Op::Convert || op == Op::Neg || op == Op::Abs) return reach_of(operands[0]);
    if (op == Op::Add || op == Op::Sub) {
      const size_t step = small_magnitude(operands[1]) ? 1 : 0;
      const std::optional<double> size = small_magnitude(operands[step]);
      const std::optional<Reach> rest = size ? reach_of(operands[1 - step]) : std::nullopt;
      if (!rest || rest->growth + *size > kSmallMagnitude) return std::nullopt;
      return Reach{rest->start, rest->growth + *size};
    }
    if (op != Op::Min && op != Op::Max && op != Op::Select) return std::nullopt;
    const std::optional<Reach> a = reach_of(operands[operands.size() - 2]);
    const std::optional<Reach> b = a ? reach_of(operands.back()) : std::nullopt;
    return b ? std::optional(Reach{std::max(a->start, b->start), std::max(a->growth, b->growth)}) : std::nullopt;
  }

  /// Counts an assignment to a cell, unless it would take the cell too far.
  bool add(const Expr& value, double runs) {
    const std::optional<Reach> reach = reach_of(value);
    if (!reach || reach->growth * runs > kSmallMagnitude) return false;
    total_ = {std::max(total_.start, reach->start), total_.growth + reach->growth * runs};
    // A plain sum is narrowed anyway if only its low half is kept.
    const auto compares_wide = [](const Expr& node) {
      return (node->op == Op::Min || node->op == Op::Max) && !node->range.fits(Scalar::Int32);
    };
    helps_ |= !value->range.fits(Scalar::Int32) || any_node(value, compares_wide);
    return true;
  }

  void add(const Block& block, double runs) {
    for (const Statement& statement : block) {
      for_each_target(statement, [&](VariableId id) {
        if (!variables_[id] || (statement.as<Assign>() && add(statement.as<Assign>()->value, runs))) return;
        variables_[id] = false;
        has_changed_ = true;
      });
      const std::optional<Access> store = access_of(statement);
      if (store && store->buffer->op == Op::Buffer && arrays_[store->buffer_id()] &&
          !add(statement.as<Perform>()->operands[2], runs)) {
        arrays_[store->buffer_id()].reset();
        has_changed_ = true;
      }
      const double repeats = statement.as<For>() ? static_cast<double>(analysis::most_iterations(*statement.as<For>()))
                             : statement.as<While>() ? 2 * kSmallMagnitude
                                                     : 1;
      for_each_block(statement,
                     [&](const Block& nested) { add(nested, std::min(runs * repeats, 2 * kSmallMagnitude)); });
    }
  }

  void clear_arrays() {
    Block body;
    for (BufferId id = 0; id < arrays_.size(); ++id) {
      if (!arrays_[id]) continue;
      const Scalar type = module_.buffers[id].element;
      const VariableId index = function_.add_variable({"", Scalar::Int64});
      const Perform store = {.op = Op::Store,
                             .operands = {buffer(id), function_.read(index), constant(type, 0)},
                             .site = *arrays_[id],
                             .unit = static_cast<uint8_t>(size_of(type))};
      const Expr count = int64(module_.buffers[id].bytes / size_of(type));
      body.push_back({For{index, int64(0), count, int64(1), {{store, function_.span}}}, function_.span});
    }
    append(body, std::move(function_.body));
    function_.body = std::move(body);
  }

  Module& module_;
  Function& function_;
  /// The cells: those not yet seen to be assigned anything else.
  std::vector<bool> variables_;
  std::vector<std::optional<SiteId>> arrays_;
  Reach total_;
  bool has_changed_ = true, helps_ = false;
};

}  // namespace

bool bound_growth(Module& module, Garbage garbage) {
  return any_statement(module.kernel().body, is_loop) && GrowthBounder(module, garbage).run(garbage);
}

}  // namespace lanewise::passes
