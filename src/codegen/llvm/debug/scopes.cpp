#include "codegen/llvm/debug/scopes.h"

#include <llvm/IR/Module.h>

#include <deque>

#include "ir/blocks.h"

namespace lanewise::cpu {

using ir::Op;
using ir::Statement;

namespace {

class ScopeWalker {
 public:
  ScopeWalker(Context& context, DebugInfo& info, ShownVariables& variables)
      : context_(context), info_(info), variables_(variables) {}

  Scopes scopes;

  void walk(const ir::Block& block) {
    for (const Statement& statement : block) {
      const auto* perform = statement.as<ir::Perform>();
      if (perform != nullptr && perform->op == Op::Enter) enter(perform->operands);
      if (perform != nullptr && perform->op == Op::Line) scopes.lines[&statement] = locate(statement);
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
    uint32_t slot;
  };
  using Bindings = std::vector<const Shown*>;

  struct LexicalScope {
    llvm::DILocalScope* scope;
    llvm::Constant* site;
  };

  /// The generated function, or one that is inlined in it.
  struct Instance {
    ir::FunctionId id;
    llvm::DISubprogram* subprogram;
    llvm::DILocation* caller;
    llvm::Constant* caller_site;
    llvm::Constant* names = nullptr;
    llvm::Constant* site = nullptr;    ///< Where no name has another than its first type.
    std::vector<size_t> retyped = {};  ///< Its names that have several types.
    std::map<Bindings, LexicalScope> scopes = {};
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
    if (branch.then_body.empty() || ir::is_jump(branch.then_body.back())) return;
    for (size_t name = 0; name < before.size(); ++name) {
      if (bindings_[name] == before[name]) bindings_[name] = taken[name];
    }
  }

  void enter(const std::vector<ir::Expr>& operands) {
    const ir::Function& function = info_.written.functions[function_of(operands)];
    llvm::DISubprogram* subprogram = info_.describe(function);
    llvm::DILocation* caller = nullptr;
    llvm::Constant* caller_site = llvm::Constant::getNullValue(context_.builder.getPtrTy());
    if (open_.empty()) {
      context_.builder.GetInsertBlock()->getParent()->setSubprogram(subprogram);
    } else {
      const Scopes::Line& line = scopes.lines.at(open_.back().lines.back());
      const llvm::DILocation* call = line.location;
      caller_site = line.site;
      caller =
          llvm::DILocation::getDistinct(call->getContext(), call->getLine(), 0, call->getScope(), call->getInlinedAt());
    }
    Instance& instance = open_.emplace_back(Instance{function_of(operands), subprogram, caller, caller_site});

    std::map<std::string, std::vector<const Shown*>> names;
    std::span<const ir::Expr> parts = std::span(operands).subspan(1);
    for (const ir::Local& local : function.locals) {
      show(local, parts.first(local.parts.size()), names[local.name]);
      parts = parts.subspan(local.parts.size());
    }
    unsigned parameters = 0;
    Bindings declared;
    for (const ir::Local& local : function.locals) {
      const std::vector<const Shown*>& types = names[local.name];
      if (types[0]->local != &local) continue;
      if (types.size() > 1) instance.retyped.push_back(types[0]->name);
      if (types.size() > 1 && !local.is_parameter) continue;
      declare(*types[0], subprogram, local.is_parameter ? ++parameters : 0);
      declared.push_back(types[0]);
    }
    instance.names = name_list(declared);
    instance.site = site({});
    if (open_.size() == 1) scopes.entry = instance.site;
  }

  llvm::Constant* constant(llvm::Constant* contents) const {
    return new llvm::GlobalVariable(context_.builder.module(), contents->getType(), true,
                                    llvm::GlobalValue::PrivateLinkage, contents);
  }

  llvm::Constant* name_list(const Bindings& names) const {
    std::vector<uint32_t> words = {static_cast<uint32_t>(names.size())};
    const ir::Local* first = info_.written.functions[open_.back().id].locals.data();
    for (const Shown* shown : names)
      words.insert(words.end(), {static_cast<uint32_t>(shown->local - first), shown->slot});
    return constant(llvm::ConstantDataArray::get(context_.builder.getContext(), words));
  }

  llvm::Constant* site(const Bindings& retyped) const {
    Builder& b = context_.builder;
    const Instance& instance = open_.back();
    return constant(llvm::ConstantStruct::getAnon({b.getInt32(instance.id), b.getInt32(open_.size() - 1),
                                                   instance.names, name_list(retyped), instance.caller_site}));
  }

  /// `types` is what the name has been so far. Numbers of one type, such as the counters of two loops, share a place.
  /// A parameter keeps its own, since the others may be cleared when the function starts.
  void show(const ir::Local& local, std::span<const ir::Expr> parts, std::vector<const Shown*>& types) {
    auto shown = std::find_if(types.begin(), types.end(), [&](const Shown* other) {
      return std::holds_alternative<Scalar>(local.type) && other->local->type == local.type && !local.is_parameter &&
             !other->local->is_parameter;
    });
    if (shown == types.end()) {
      shown_.push_back({&local, variables_.allocate(local.type), types.empty() ? bindings_.size() : types[0]->name,
                        static_cast<uint32_t>(scopes.storage.size())});
      scopes.storage.push_back(shown_.back().storage);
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

  Scopes::Line locate(const Statement& mark) {
    const std::vector<ir::Expr>& operands = mark.as<ir::Perform>()->operands;
    while (open_.back().id != function_of(operands)) open_.pop_back();
    std::vector<const Statement*>& lines = open_.back().lines;
    // gdb puts a breakpoint only on the first of a line's places in one scope, so the line stops once.
    const auto begun =
        std::find_if(lines.rbegin(), lines.rend(), [&](const Statement* line) { return line->span == mark.span; });
    const bool is_back = is_constant(operands[1], 1) && begun != lines.rend();
    const Statement* first = is_back ? *begun : nullptr;
    lines.push_back(&mark);
    if (is_back) return scopes.lines.at(first);
    const LexicalScope current = current_scope();
    return {location(mark.span.line, current.scope), current.site};
  }

  LexicalScope current_scope() {
    Instance& instance = open_.back();
    Bindings visible;
    for (const size_t name : instance.retyped) {
      if (!bindings_[name]->local->is_parameter) visible.push_back(bindings_[name]);
    }
    if (visible.empty()) return {instance.subprogram, instance.site};
    LexicalScope& found = instance.scopes[visible];
    if (found.scope == nullptr) {
      found = {info_.dwarf.createLexicalBlock(instance.subprogram, instance.subprogram->getFile(), 0, 0),
               site(visible)};
      for (const Shown* shown : visible) declare(*shown, found.scope, 0);
    }
    return found;
  }

  Context& context_;
  DebugInfo& info_;
  ShownVariables& variables_;
  std::vector<Instance> open_;
  std::deque<Shown> shown_;
  std::map<ir::VariableId, const Shown*> owners_;
  Bindings bindings_;
};

}  // namespace

Scopes describe_scopes(Context& context, DebugInfo& info, ShownVariables& variables) {
  ScopeWalker walker(context, info, variables);
  walker.walk(context.function.body);
  return std::move(walker.scopes);
}

}  // namespace lanewise::cpu
