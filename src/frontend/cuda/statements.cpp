#include <clang/AST/Attr.h>

#include "frontend/cuda/function.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;
using llvm::dyn_cast;

void FunctionLowering::lower(const clang::Stmt* statement) {
  using Stmt = clang::Stmt;
  if (statement == nullptr || (!is_reachable() && !llvm::isa<clang::DeclStmt>(statement))) return;
  span_ = span_of(statement->getSourceRange());
  if (llvm::isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt,
                clang::GCCAsmStmt>(statement))
    mark_line();
  if (const auto* expression = dyn_cast<clang::Expr>(statement))
    return in_full_expression([&] { evaluate(expression); });
  switch (statement->getStmtClass()) {
    case Stmt::NullStmtClass: return;
    case Stmt::CompoundStmtClass: return lower_block(*llvm::cast<clang::CompoundStmt>(statement));
    case Stmt::AttributedStmtClass: return lower(llvm::cast<clang::AttributedStmt>(statement)->getSubStmt());
    case Stmt::DeclStmtClass:
      for (const clang::Decl* declaration : llvm::cast<clang::DeclStmt>(statement)->decls()) declare(*declaration);
      return;
    case Stmt::ReturnStmtClass: return lower_return(*llvm::cast<clang::ReturnStmt>(statement));
    case Stmt::IfStmtClass: return in_scope([&] { lower_if(*llvm::cast<clang::IfStmt>(statement)); });
    case Stmt::SwitchStmtClass: return in_scope([&] { lower_switch(*llvm::cast<clang::SwitchStmt>(statement)); });
    case Stmt::DoStmtClass: return lower_do(*llvm::cast<clang::DoStmt>(statement));
    case Stmt::WhileStmtClass: {
      const auto& loop = *llvm::cast<clang::WhileStmt>(statement);
      return lower_loop(
          loop.getConditionVariableDeclStmt(), loop.getCond(), [&] { lower(loop.getBody()); }, loop.getBody(), nullptr);
    }
    case Stmt::ForStmtClass:
      return in_scope([&] {
        const auto& loop = *llvm::cast<clang::ForStmt>(statement);
        lower_or_pass(loop.getInit(), !entries_of(statement).empty());
        span_ = span_of(statement->getSourceRange());
        lower_loop(
            loop.getConditionVariableDeclStmt(), loop.getCond(), [&] { lower(loop.getBody()); }, loop.getBody(),
            loop.getInc());
      });
    case Stmt::CXXForRangeStmtClass:
      return in_scope([&] {
        const auto& loop = *llvm::cast<clang::CXXForRangeStmt>(statement);
        for (const Stmt* part :
             std::array<const Stmt*, 4>{loop.getInit(), loop.getRangeStmt(), loop.getBeginStmt(), loop.getEndStmt()})
          lower_or_pass(part, !entries_of(statement).empty());
        const auto body = [&] {
          lower(loop.getLoopVarStmt());
          lower(loop.getBody());
        };
        lower_loop(nullptr, loop.getCond(), body, loop.getBody(), loop.getInc());
      });
    case Stmt::BreakStmtClass: return jump(breaks_.back(), false);
    case Stmt::ContinueStmtClass: return jump(continues_.back(), true);
    case Stmt::GotoStmtClass: return lower_goto(*llvm::cast<clang::GotoStmt>(statement));
    case Stmt::LabelStmtClass: return lower_label(*statement, llvm::cast<clang::LabelStmt>(statement)->getSubStmt());
    case Stmt::CaseStmtClass:
    case Stmt::DefaultStmtClass: return lower_label(*statement, llvm::cast<clang::SwitchCase>(statement)->getSubStmt());
    case Stmt::GCCAsmStmtClass:
      return in_full_expression([&] { lower_assembly(*llvm::cast<clang::GCCAsmStmt>(statement)); });
    case Stmt::CXXTryStmtClass: throw Unsupported::feature("'try'");
    case Stmt::IndirectGotoStmtClass: throw Unsupported::feature("a computed 'goto'");
    default: throw Unsupported::feature(cat("this statement (", statement->getStmtClassName(), ')'));
  }
}

void FunctionLowering::declare(const clang::Decl& declaration) {
  const auto* variable = dyn_cast<clang::VarDecl>(&declaration);
  if (variable == nullptr || !variable->hasLocalStorage()) return;
  const clang::QualType type = variable->getType();
  // A table of constants is not built anew in every thread.
  if (type->isArrayType() && clang::QualType(type).isConstantStorage(context_, true, false) &&
      variable->getInit() != nullptr && variable->getInit()->isConstantInitializer(context_, false) &&
      variable->evaluateValue() != nullptr) {
    return;
  }
  in_full_expression([&] {
    if (type->isReferenceType()) return void(locals_[variable] = share(value_of(variable->getInit())));
    const auto alignment = static_cast<int>(context_.getDeclAlign(variable).getQuantity());
    const Expr address = locals_[variable] =
        is_built_as_result(variable) ? result_address_ : add_object(type, variable->getNameAsString(), alignment);
    if (variable->getInit() != nullptr) initialize({address}, type, variable->getInit());
    destroy_later(address, type, false);
  });
  if (is_debugged() && !variable->isImplicit()) show(variable->getNameAsString(), type, locals_.at(variable));
  if (const auto* decomposition = dyn_cast<clang::DecompositionDecl>(variable)) {
    for (const clang::BindingDecl* binding : decomposition->bindings()) {
      if (binding->getHoldingVar() != nullptr) declare(*binding->getHoldingVar());
    }
  }
}

/// C++ does not promise this, but every compiler does it, and classes that own memory and copy badly depend on it.
bool FunctionLowering::is_built_as_result(const clang::VarDecl* variable) const {
  return variable != nullptr && variable->isNRVOVariable() && result_address_ &&
         !variable->getType().isTriviallyCopyableType(context_);
}

void FunctionLowering::lower_return(const clang::ReturnStmt& statement) {
  if (is_built_as_result(statement.getNRVOCandidate())) {
    const std::vector<Cleanup> all = cleanups_;
    std::erase_if(cleanups_, [&](const Cleanup& cleanup) { return cleanup.address == result_address_; });
    run_cleanups(0);
    cleanups_ = all;
    return emit(Return{});
  }
  Return exit;
  in_full_expression([&] {
    if (statement.getRetValue() == nullptr) return;
    if (result_address_) return initialize({result_address_}, declaration_.getReturnType(), statement.getRetValue());
    const Expr value = value_of(statement.getRetValue());
    if (!function_.results.empty()) exit.values.push_back(value);
  });
  run_cleanups(0);
  span_ = span_of(statement.getSourceRange());
  emit(std::move(exit));
}

Expr FunctionLowering::test(const clang::Stmt* declaration, const clang::Expr* condition) {
  if (condition == nullptr) return boolean(true);
  lower(declaration);
  span_ = span_of(condition->getSourceRange());
  mark_line();
  Expr value;
  in_full_expression([&] { value = value_of(condition); });
  return value;
}

void FunctionLowering::lower_if(const clang::IfStmt& branch) {
  const bool may_seek = !entries_of(&branch).empty();
  if (branch.isConsteval()) return lower(branch.isNegatedConsteval() ? branch.getThen() : branch.getElse());
  Expr condition = may_seek ? hold(seeks_in(branch.getThen())) : nullptr;
  unless_seeking(may_seek, [&] {
    lower(branch.getInit());
    const Expr value = test(branch.getConditionVariableDeclStmt(), branch.getCond());
    may_seek ? assign(condition, value) : void(condition = value);
  });
  const auto arm = [&](const clang::Stmt* body) { in_scope([&] { lower_or_pass(body, may_seek); }); };
  if (const std::optional<Wide> fixed = integer_value(condition))
    return arm(*fixed != 0 ? branch.getThen() : branch.getElse());
  emit_if(condition, [&] { arm(branch.getThen()); }, [&] { arm(branch.getElse()); });
}

void FunctionLowering::lower_loop(const clang::Stmt* declaration, const clang::Expr* condition, Fill body,
                                  const clang::Stmt* text, const clang::Expr* step) {
  const bool may_seek = !entries_of(text).empty();
  const auto next = [&] { lower(step); };
  in_loop(true, [&] {
    const Target out = {loops_.size() - 1, cleanups_.size()};
    if (may_seek)
      emit_if(make(Op::AndThen, {convert(seeking(), Scalar::Bool), make(Op::Not, {seeks_in(text)})}),
              [&] { emit(Break{}); });
    in_scope([&] {
      unless_seeking(may_seek, [&] {
        const Expr goes_on = test(declaration, condition);
        if (!is_constant(goes_on, 1)) emit_if(make(Op::Not, {goes_on}), [&] { jump(out, false); });
      });
      // The step may still use a variable that the condition declares.
      const auto go_on = [&] { next(), run_cleanups(out.cleanups); };
      breaks_.push_back(out);
      continues_.push_back({out.loop, cleanups_.size(), go_on});
      in_scope(body);
      breaks_.pop_back();
      continues_.pop_back();
      next();
    });
  });
}

void FunctionLowering::lower_do(const clang::DoStmt& loop) {
  const std::optional<llvm::APSInt> fixed = loop.getCond()->getIntegerConstantExpr(context_);
  const bool runs_once = fixed && fixed->isZero();
  const auto body = [&] {
    const Target out = {loops_.size() - 1, cleanups_.size()};
    const auto next = [&] {
      runs_once ? jump(out, false) : emit_if(make(Op::Not, {test(nullptr, loop.getCond())}), [&] { jump(out, false); });
    };
    if (!entries_of(&loop).empty())
      emit_if(make(Op::AndThen, {convert(seeking(), Scalar::Bool), make(Op::Not, {seeks_in(&loop)})}),
              [&] { emit(Break{}); });
    breaks_.push_back(out);
    continues_.push_back({out.loop, out.cleanups, next});
    in_scope([&] { lower(loop.getBody()); });
    breaks_.pop_back();
    continues_.pop_back();
    if (is_reachable()) next();
  };
  in_loop(!runs_once, body);
}

Expr FunctionLowering::matches(const Expr& value, const clang::SwitchStmt& statement, const clang::SwitchCase& label) {
  const auto* listed = dyn_cast<clang::CaseStmt>(&label);
  if (listed == nullptr) {
    Expr is_listed = boolean(false);
    for (const clang::SwitchCase* other = statement.getSwitchCaseList(); other != nullptr;
         other = other->getNextSwitchCase()) {
      if (other != &label) is_listed = share(make(Op::Or, {is_listed, matches(value, statement, *other)}));
    }
    return make(Op::Not, {is_listed});
  }
  const auto bound = [&](const clang::Expr* written) { return convert(constant_of(*written), value->type); };
  if (listed->getRHS() == nullptr) return make(Op::Eq, {value, bound(listed->getLHS())});
  return make(Op::And,
              {make(Op::Ge, {value, bound(listed->getLHS())}), make(Op::Le, {value, bound(listed->getRHS())})});
}

/// Serves if every label is one of the switch's own, directly in its block.
bool FunctionLowering::lower_plain_switch(const Expr& value, const clang::SwitchStmt& statement) {
  struct Arm {
    std::vector<const clang::SwitchCase*> labels;
    std::vector<const clang::Stmt*> statements;
  };
  const auto* block = dyn_cast<clang::CompoundStmt>(statement.getBody());
  if (block == nullptr) return false;
  std::vector<Arm> arms(1);
  for (const clang::Stmt* part : block->body()) {
    if (llvm::isa<clang::SwitchCase>(part)) arms.emplace_back();
    for (; llvm::isa<clang::SwitchCase>(part); part = llvm::cast<clang::SwitchCase>(part)->getSubStmt())
      arms.back().labels.push_back(llvm::cast<clang::SwitchCase>(part));
    if (!entries_of(part).empty()) return false;
    arms.back().statements.push_back(part);
  }
  in_scope([&] {
    Expr falls_in = boolean(false);
    for (const Arm& arm : arms) {
      Expr is_taken = falls_in;
      for (const clang::SwitchCase* label : arm.labels)
        is_taken = make(Op::Or, {is_taken, matches(value, statement, *label)});
      is_taken = share(is_taken);
      emit_if(is_taken, [&] {
        for (const clang::Stmt* part : arm.statements) lower(part);
        if (&arm == &arms.back()) jump(breaks_.back(), false);
        falls_in = is_reachable() ? is_taken : boolean(false);
      });
    }
    emit(Break{});
  });
  return true;
}

void FunctionLowering::lower_switch(const clang::SwitchStmt& statement) {
  const bool may_seek = !entries_of(&statement).empty();
  in_loop(false, [&] {
    const Expr value = add_variable(scalar(statement.getCond()->getType()));
    unless_seeking(may_seek, [&] {
      lower(statement.getInit());
      assign(value, test(statement.getConditionVariableDeclStmt(), statement.getCond()));
    });
    breaks_.push_back({loops_.size() - 1, cleanups_.size()});
    if (may_seek || !lower_plain_switch(value, statement)) {
      unless_seeking(may_seek, [&] {
        for (const clang::SwitchCase* label = statement.getSwitchCaseList(); label != nullptr;
             label = label->getNextSwitchCase())
          emit_if(matches(value, statement, *label), [&] { assign(seeking(), number_of(*label)); });
        emit_if(make(Op::Not, {convert(seeking(), Scalar::Bool)}), [&] { emit(Break{}); });
      });
      lower(statement.getBody());
    }
    breaks_.pop_back();
  });
}

}  // namespace lanewise::frontend::cuda
