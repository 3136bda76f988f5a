// Takes expressions apart into statements, so that hooks can stand between their operations.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "instrument/probes.h"

namespace lanewise::instrument {

/// Appends to one copy of a function.
class ExpressionRewriter {
 public:
  /// `function` starts as a copy of the original.
  ExpressionRewriter(Instrumented& result, const Options& options, ir::Function& function,
                     std::vector<ir::Span> callers);

  /// What follows belongs to the statement at `span`.
  void begin_statement(ir::Span span);
  /// Emits the hooks that `value` needs, and returns what is left of it.
  ir::Expr rewrite(const ir::Expr& value);
  /// Notes that `variable` holds the offset `value`, which has just been rewritten.
  void remember_offset(ir::VariableId variable, const ir::Expr& value);

  /// Before `value`, which has been rewritten, is assigned to `variable`.
  void check_joined_integers(ir::VariableId variable, const ir::Expr& value);

  struct Place {
    Probe probe;
    std::vector<ir::Expr> operands;  ///< The hook's: the buffer, the offset and the indices.
  };
  /// Rewrites the buffer and the offset of an access.
  Place locate(ProbeKind kind, const std::vector<ir::Expr>& operands, Scalar type, int unit, ir::SiteId site);

  ProbeId add_probe(Probe probe);
  void hook(Probe probe, std::vector<ir::Expr> operands = {}, std::optional<ir::VariableId> result = {});
  void hook_branch(ir::Expr& condition);
  void emit(decltype(ir::Statement::node) node) { block_->push_back({std::move(node), span_}); }
  /// The statements that `fill` emits, which do not join the current block.
  ir::Block collect(const std::function<void()>& fill);
  /// `value` as a constant or in a variable that nothing else assigns.
  ir::Expr save(const ir::Expr& value);
  ir::Expr temporary(Scalar type) { return function_.read(function_.add_variable({"", type})); }

 private:
  /// The indices that lead to an element, over all the subscripts of one expression.
  struct Subscripts {
    ir::SiteId site;
    std::vector<ir::Expr> indices = {};
    std::vector<ir::Expr> written = {};  ///< As `ProbeKind::OutOfBounds` takes them.
    uint32_t starts = 0;                 ///< As `Probe::subscripts`.
  };

  /// Whether `outer` goes on from the plain integers of `inner`, as `table[i][j]` does from `table[i]`.
  bool continues(ir::SiteId inner, ir::SiteId outer) const;
  ir::Expr rewrite_anew(const ir::Expr& value);
  ir::Expr rewrite_lazy(const ir::Expr& value);
  ir::Expr rewrite_element(const ir::Expr& element);
  ir::Expr check_nonfinite(const ir::Expr& value, std::vector<ir::Expr> operands);
  void hook_if(const ir::Expr& condition, Probe probe, std::vector<ir::Expr> operands = {});
  /// The indices of the element that an offset, not yet rewritten, leads to. Null if they are not known.
  const Subscripts* indices_of(const ir::Expr& offset) const;

  Instrumented& result_;
  const Options& options_;
  ir::Function& function_;
  std::vector<ir::Span> callers_;
  ir::Block* block_ = nullptr;
  ir::Span span_;
  /// A node that a statement uses twice stands for one access in the source.
  std::unordered_map<const ir::Node*, ir::Expr> rewritten_;
  std::unordered_map<const ir::Node*, Subscripts> element_indices_;
  std::unordered_map<ir::VariableId, Subscripts> variable_indices_;
};

}  // namespace lanewise::instrument
