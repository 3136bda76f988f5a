#include "codegen/llvm/debug/scopes.h"

#include <deque>

#include "passes/blocks.h"

namespace lanewise::cpu {

using ir::Op;
using ir::Statement;

namespace {

class ScopeWalker {
 public:
  ScopeWalker(Context& context, DebugInfo& info, ShownVariables& variables)
      : context_(context), info_(info), variables_(variables) {}

  Locations locations;

  void walk(const ir::Block& block) {
    for (const Statement& statement : block) {
      const auto* perform = statement.as<ir::Perform>();
      if (perform != nullptr && perform->op == Op::Enter) enter(perform->operands);
      if (perform != nullptr && perform->op == Op::Line) locations[&statement] = locate(statement);
      for_each_target(statement, [&](ir::VariableId id) {
        if (const auto found = owners_.find(id); found != owners_.end()) bindings_[found->second->name] = found->second;
      });
      if (const auto* branch = statement.as<ir::If>()) {
        walk(*branch);
      } else {
        for_each_block(statement, [&](const ir::Block& body) { walk(body); });
      }
    }
  }

 private:
  /// A name of one function, with one of its types.
  struct Shown {
    const ir::Local* local;
    llvm::AllocaInst* storage;
    size_t name;  ///< An index into `bindings_`.
  };
  using Bindings = std::vector<const Shown*>;

  /// The generated function, or one that is inlined in it.
  struct Activation {
    ir::FunctionId id;
    llvm::DISubprogram* subprogram;
    llvm::DILocation* caller;
    std::vector<size_t> retyped = {};  ///< Its names that have several types.
    std::map<Bindings, llvm::DILocalScope*> scopes = {};
    std::vector<const Statement*> lines = {};
  };

  static ir::FunctionId function_of(const std::vector<ir::Expr>& operands) {
    return static_cast<ir::FunctionId>(operands[0]->range.low);
  }

  void walk(const ir::If& branch) {
    const Bindings before = bindings_;
    walk(branch.then_body);
    const Bindings taken = bindings_;
    std::copy(before.begin(), before.end(), bindings_.begin());
    walk(branch.else_body);
    if (branch.then_body.empty() || passes::is_jump(branch.then_body.back())) return;
    for (size_t name = 0; name < before.size(); ++name) {
      if (bindings_[name] == before[name]) bindings_[name] = taken[name];
    }
  }

  void enter(const std::vector<ir::Expr>& operands) {
    const ir::Function& function = info_.written.functions[function_of(operands)];
    llvm::DISubprogram* subprogram = info_.describe(function);
    llvm::DILocation* caller = nullptr;
    if (open_.empty()) {
      context_.builder.GetInsertBlock()->getParent()->setSubprogram(subprogram);
    } else {
      const llvm::DILocation* call = locations.at(open_.back().lines.back());
      caller =
          llvm::DILocation::getDistinct(call->getContext(), call->getLine(), 0, call->getScope(), call->getInlinedAt());
    }
    Activation& activation = open_.emplace_back(Activation{function_of(operands), subprogram, caller});

    std::map<std::string, std::vector<const Shown*>> names;
    std::span<const ir::Expr> parts = std::span(operands).subspan(1);
    for (const ir::Local& local : function.locals) {
      show(local, parts.first(local.parts.size()), names[local.name]);
      parts = parts.subspan(local.parts.size());
    }
    unsigned parameters = 0;
    for (const ir::Local& local : function.locals) {
      const std::vector<const Shown*>& types = names[local.name];
      if (types[0]->local != &local) continue;
      if (types.size() > 1) activation.retyped.push_back(types[0]->name);
      if (types.size() == 1 || local.is_parameter)
        declare(*types[0], subprogram, local.is_parameter ? ++parameters : 0);
    }
  }

  /// `types` is what the name has been so far. Numbers of one type, such as the counters of two loops, share a place.
  void show(const ir::Local& local, std::span<const ir::Expr> parts, std::vector<const Shown*>& types) {
    auto shown = std::find_if(types.begin(), types.end(), [&](const Shown* other) {
      return std::holds_alternative<Scalar>(local.type) && other->local->type == local.type;
    });
    if (shown == types.end()) {
      shown_.push_back({&local, variables_.allocate(local.type), types.empty() ? bindings_.size() : types[0]->name});
      if (types.empty()) bindings_.push_back(&shown_.back());
      shown = types.insert(types.end(), &shown_.back());
    }
    variables_.bind((*shown)->storage, local.type, parts);
    for (const ir::Expr& part : parts) {
      if (part->op == Op::Variable) owners_.try_emplace(part->id, *shown);
    }
  }

  /// `position` counts parameters from 1, and is 0 for another variable.
  void declare(const Shown& shown, llvm::DILocalScope* scope, unsigned position) {
    const ir::Local& local = *shown.local;
    const unsigned line = scope->getSubprogram()->getScopeLine();
    llvm::DIType* type = info_.types.of(local.type);
    llvm::DILocalVariable* variable =
        position != 0 ? info_.dwarf.createParameterVariable(scope, local.name, position, scope->getFile(), line, type)
                      : info_.dwarf.createAutoVariable(scope, local.name, scope->getFile(), line, type);
    variables_.declare(shown.storage, local.type, variable, location(line, scope));
  }

  llvm::DILocation* location(unsigned line, llvm::DILocalScope* scope) const {
    return llvm::DILocation::get(scope->getContext(), line, 0, scope, open_.back().caller);
  }

  llvm::DILocation* locate(const Statement& mark) {
    const std::vector<ir::Expr>& operands = mark.as<ir::Perform>()->operands;
    while (open_.back().id != function_of(operands)) open_.pop_back();
    std::vector<const Statement*>& lines = open_.back().lines;
    // gdb puts a breakpoint only on the first of a line's places in one scope, so the line stops once.
    const auto begun =
        std::find_if(lines.rbegin(), lines.rend(), [&](const Statement* line) { return line->span == mark.span; });
    llvm::DILocation* found = is_constant(operands[1], 1) && begun != lines.rend()
                                  ? locations.at(*begun)
                                  : location(mark.span.line, current_scope());
    lines.push_back(&mark);
    return found;
  }

  llvm::DILocalScope* current_scope() {
    Activation& activation = open_.back();
    Bindings visible;
    for (const size_t name : activation.retyped) {
      if (!bindings_[name]->local->is_parameter) visible.push_back(bindings_[name]);
    }
    if (visible.empty()) return activation.subprogram;
    llvm::DILocalScope*& scope = activation.scopes[visible];
    if (scope == nullptr) {
      scope = info_.dwarf.createLexicalBlock(activation.subprogram, activation.subprogram->getFile(), 0, 0);
      for (const Shown* shown : visible) declare(*shown, scope, 0);
    }
    return scope;
  }

  Context& context_;
  DebugInfo& info_;
  ShownVariables& variables_;
  std::vector<Activation> open_;
  std::deque<Shown> shown_;
  std::map<ir::VariableId, const Shown*> owners_;
  Bindings bindings_;
};

}  // namespace

Locations describe_scopes(Context& context, DebugInfo& info, ShownVariables& variables) {
  ScopeWalker walker(context, info, variables);
  walker.walk(context.function.body);
  return std::move(walker.locations);
}

}  // namespace lanewise::cpu
