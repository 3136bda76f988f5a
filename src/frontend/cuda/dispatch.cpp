// Calls through pointers and of virtual functions. The program is whole, so each is a choice among the functions whose
// addresses it takes, or among the classes that it constructs.
#include <clang/AST/Attr.h>
#include <llvm/Support/xxhash.h>

#include "frontend/cuda/program.h"
#include "frontend/cuda/types.h"
#include "ir/blocks.h"
#include "passes/pointers/addressing.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;

namespace {

/// A kernel may leave a pointer for one that was compiled apart from it, so the address follows from the name.
int64_t address_for(const std::string& name) {
  return kFunctionWindow | static_cast<int64_t>(llvm::xxh3_64bits(name) >> 12 << 4);
}

const clang::FunctionProtoType& prototype_of(const clang::FunctionDecl& function) {
  return *function.getType()->castAs<clang::FunctionProtoType>();
}

std::string key_of_type(const clang::FunctionProtoType& type, bool has_this) {
  const auto spelled = [](clang::QualType part) { return part.getCanonicalType().getUnqualifiedType().getAsString(); };
  return cat(has_this ? "member " : "", spelled(type.getReturnType()), '(', join(type.getParamTypes(), ",", spelled),
             ')');
}

bool has_this(const clang::FunctionDecl& function) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  return method != nullptr && method->isImplicitObjectMemberFunction();
}

/// Calls `callee` with the first `count` parameters of `function`, of which one may be replaced, and returns its
/// results.
Block forward_call(Function& function, FunctionId callee, size_t count, size_t replaced = 0,
                   const Expr& replacement = nullptr) {
  Call call = {callee, {}, {}};
  Return exit;
  for (size_t k = 0; k < count; ++k)
    call.arguments.push_back(replacement && k == replaced ? replacement : function.read(function.parameters[k]));
  for (const Variable& result : function.results) {
    call.results.push_back(function.add_variable(result));
    exit.values.push_back(function.read(call.results.back()));
  }
  return {{std::move(call)}, {std::move(exit)}};
}

class OverriderSearch {
 public:
  OverriderSearch(Program& program, const clang::CXXMethodDecl& method)
      : program_(program),
        is_destructor_(llvm::isa<clang::CXXDestructorDecl>(method)),
        symbol_(program.symbol_of(method)),
        class_(full_name(*method.getParent())) {}

  struct Found {
    const clang::CXXMethodDecl* method = nullptr;
    int64_t offset = 0;  ///< Of its class in the whole.
  };

  /// The final overrider for the base at `wanted` within `record`, which is at `offset`. Classes and functions are told
  /// by their names, since they may be another unit's.
  Found find(const clang::CXXRecordDecl& record, int64_t offset, int64_t wanted,
             const VirtualBases& virtual_bases) const {
    Found found;
    bool holds_base = offset == wanted && full_name(record) == class_;
    for (const clang::CXXBaseSpecifier& base : record.bases()) {
      const Found inner = find(*base.getType()->getAsCXXRecordDecl(),
                               offset_of_base(record, base, offset, virtual_bases), wanted, virtual_bases);
      if (inner.method == nullptr) continue;
      // Of several ways to a virtual base, one has the overrider that hides the others.
      if (found.method == nullptr || inner.method->getParent()->isDerivedFrom(found.method->getParent())) found = inner;
      holds_base = true;
    }
    if (!holds_base) return {};
    if (is_destructor_) return {record.getDestructor(), offset};
    for (const clang::CXXMethodDecl* method : record.methods()) {
      if (method->isVirtual() && overrides(*method)) return {method, offset};
    }
    return found;
  }

 private:
  bool overrides(const clang::CXXMethodDecl& method) const {
    return program_.symbol_of(method) == symbol_ ||
           llvm::any_of(method.overridden_methods(),
                        [&](const clang::CXXMethodDecl* other) { return overrides(*other); });
  }

  Program& program_;
  bool is_destructor_;
  std::string symbol_, class_;
};

/// How far a base lies from the start of an object, or from that of a virtual base of it.
struct WayToBase {
  int64_t distance = 0;
  const clang::CXXRecordDecl* virtual_base = nullptr;
};

std::optional<WayToBase> way_to_base(const clang::CXXRecordDecl& from, const std::string& to) {
  if (full_name(from) == to) return WayToBase();
  for (const clang::CXXBaseSpecifier& base : from.bases()) {
    const clang::CXXRecordDecl* next = base.getType()->getAsCXXRecordDecl();
    const std::optional<WayToBase> rest = way_to_base(*next, to);
    if (!rest) continue;
    if (rest->virtual_base != nullptr) return rest;
    return base.isVirtual() ? WayToBase{rest->distance, next} : WayToBase{offset_of_base(from, base, rest->distance)};
  }
  return std::nullopt;
}

}  // namespace

int64_t Program::address_of(const clang::FunctionDecl& function) {
  const int64_t address = address_for(key_of(function));
  addressed_functions_.try_emplace(address, &function);
  return address;
}

int64_t Program::class_tag(const clang::CXXRecordDecl& whole, const VirtualBases& virtual_bases, int64_t offset) {
  std::string name;
  llvm::raw_string_ostream out(name);
  manglers_.at(&whole.getASTContext())->mangleCXXVTable(&whole, out);
  for (const auto& [base, place] : virtual_bases) out << ' ' << place;
  const int64_t tag = address_for(cat(name, '+', offset));
  dynamic_classes_.try_emplace(tag, Dynamic{&whole, virtual_bases, offset});
  return tag;
}

FunctionId Program::dispatcher_for(const clang::ASTContext& context, const clang::FunctionProtoType& type,
                                   bool has_this) {
  const Signature signature = signature_of(context, type, has_this);
  const auto [entry, is_new] = dispatchers_.try_emplace(key_of_type(type, has_this), Dispatcher{0, signature});
  if (is_new) entry->second.id = add_function("call_through_pointer");
  return entry->second.id;
}

FunctionId Program::dispatcher_for(const clang::CXXMethodDecl& method, bool deletes) {
  Signature signature = signature_of(method.getASTContext(), prototype_of(method), true);
  if (llvm::isa<clang::CXXDestructorDecl>(method)) signature.results = {Scalar::Int64};
  const auto [entry, is_new] = dispatchers_.try_emplace(cat(deletes ? "delete " : "", key_of(method)),
                                                        Dispatcher{0, signature, &method, {}, deletes});
  if (is_new) entry->second.id = add_function("call_virtual_function");
  return entry->second.id;
}

FunctionId Program::finder_of(const clang::CXXRecordDecl& virtual_base) {
  const std::string name = full_name(virtual_base);
  const auto [entry, is_new] =
      dispatchers_.try_emplace("virtual " + name, Dispatcher{0, {{Scalar::Int64}, {Scalar::Int64}}, nullptr, name});
  if (is_new) entry->second.id = add_function("find_virtual_base");
  return entry->second.id;
}

Block Program::dispatch_virtually(const Dispatcher& dispatcher, Function& function) {
  const size_t this_index = dispatcher.signature.this_index;
  const Expr object = function.read(function.parameters[this_index]);
  const VariableId tag = function.add_variable({"", Scalar::Int64});
  Block body = {{Assign{tag, load(Scalar::Int64, buffer(passes::kMemory), object, 1, add_site({.name = "this"}))}}};
  const auto add_case = [&](int64_t value, Block code) {
    body.push_back({If{make(Op::Eq, {function.read(tag), int64(value)}), std::move(code), {}}});
  };
  if (dispatcher.method == nullptr) {
    for (const auto& [value, dynamic] : dynamic_classes_) {
      const auto base = dynamic.virtual_bases.find(dispatcher.virtual_base);
      if (base != dynamic.virtual_bases.end())
        add_case(value, {{Return{{passes::displace(object, base->second - dynamic.offset)}}}});
    }
    return body;
  }
  const OverriderSearch search(*this, *dispatcher.method);
  for (const auto& [value, dynamic] : dynamic_classes_) {
    const auto [method, offset] = search.find(*dynamic.whole, 0, dynamic.offset, dynamic.virtual_bases);
    if (method == nullptr || method->isPureVirtual()) continue;
    const Expr adjusted = passes::displace(object, offset - dynamic.offset);
    Block call = forward_call(function, function_for(*method), function.parameters.size(), this_index, adjusted);
    std::vector<Expr>& results = call.back().as<Return>()->values;
    const clang::CXXRecordDecl* returned = method->getReturnType()->getPointeeCXXRecordDecl();
    if (const auto* destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(method)) {
      call.front().as<Call>()->results.clear();
      const auto* own = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(destructor->getOperatorDelete());
      const bool deletes = dispatcher.deletes && own != nullptr;
      results = {deletes ? int64(0) : adjusted};
      if (deletes) {
        const clang::ASTContext& context = destructor->getASTContext();
        const clang::QualType type = context.getRecordType(dynamic.whole);
        call.insert(
            call.end() - 1,
            {Call{function_for(*own),
                  arguments_to_delete(*own, adjusted, int64(bytes_of(context, type)), alignment_of(context, type)),
                  {}}});
      }
    } else if (returned != nullptr && returned->hasDefinition()) {
      const WayToBase way =
          way_to_base(*returned, full_name(*dispatcher.method->getReturnType()->getPointeeCXXRecordDecl()))
              .value_or(WayToBase());
      const Expr result = results[0];
      Block move = {{Assign{result->id, passes::displace(result, way.distance)}}};
      if (way.virtual_base != nullptr)
        move.insert(move.begin(), {Call{finder_of(*way.virtual_base), {result}, {result->id}}});
      if (way.distance != 0 || way.virtual_base != nullptr)
        call.insert(call.end() - 1, {If{convert(result, Scalar::Bool), std::move(move), {}}});
    }
    add_case(value, std::move(call));
  }
  return body;
}

void Program::build_dispatchers() {
  // Building one may add another.
  for (size_t built = 0; built != dispatchers_.size();) {
    built = dispatchers_.size();
    for (const auto& [key, dispatcher] : dispatchers_) {
      Function function = {module.functions[dispatcher.id].name};
      const size_t count = dispatcher.signature.parameters.size();
      for (const Scalar type : dispatcher.signature.parameters)
        function.parameters.push_back(function.add_variable({"", type}));
      for (const Scalar type : dispatcher.signature.results) function.results.push_back({"", type});
      std::string problem =
          cat(dispatcher.method != nullptr ? "a virtual function is called on" : "a virtual base is used of",
              " an object that no kernel of this file has constructed");
      if (dispatcher.method != nullptr || !dispatcher.virtual_base.empty()) {
        function.body = dispatch_virtually(dispatcher, function);
      } else {
        problem = "a call through a pointer that holds no device function of its type";
        function.parameters.push_back(function.add_variable({"", Scalar::Int64}));
        for (const auto& [address, target] : addressed_functions_) {
          if (target->hasAttr<clang::CUDAGlobalAttr>() || key_of_type(prototype_of(*target), has_this(*target)) != key)
            continue;
          const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(target);
          const FunctionId callee =
              method != nullptr && method->isVirtual() ? dispatcher_for(*method) : function_for(*target);
          Block call = forward_call(function, callee, count);
          function.body.push_back(
              {If{make(Op::Eq, {function.read(function.parameters.back()), int64(address)}), std::move(call), {}}});
        }
      }
      const SiteId site = add_site({{}, "error", {problem}, static_cast<uint32_t>(DeviceFault::IllegalAddress)});
      function.body.push_back({Perform{.op = Op::Raise, .site = site}});
      module.functions[dispatcher.id] = std::move(function);
    }
  }
}

}  // namespace lanewise::frontend::cuda
