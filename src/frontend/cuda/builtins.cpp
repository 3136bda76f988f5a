// The functions that the front end knows by name. `include/cuda-cpp/lanewise_device/` builds the rest on them.
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>

#include "frontend/cuda/function.h"
#include "ir/access_marks.h"
#include "ir/printf.h"
#include "ir/typing.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;
using llvm::dyn_cast;

namespace {

std::optional<std::string> literal_in(const clang::Expr& expression, clang::ASTContext& context) {
  return expression.HasSideEffects(context) ? std::nullopt : expression.tryEvaluateString(context);
}

/// What `pointer` points to before it is converted to `void*`.
clang::QualType true_pointee(const clang::Expr& pointer) {
  const clang::QualType type = pointer.IgnoreParenImpCasts()->getType();
  if (const clang::ArrayType* array = type->getAsArrayTypeUnsafe()) return array->getElementType();
  return (type->isPointerType() ? type : pointer.getType())->getPointeeType();
}

}  // namespace

const clang::DeclContext* FunctionLowering::builtins_namespace() const {
  return context_.getTranslationUnitDecl()
      ->lookup(&context_.Idents.get("__lanewise_builtins"))
      .find_first<clang::NamespaceDecl>();
}

const clang::FunctionDecl* FunctionLowering::stand_in_for(const clang::FunctionDecl& function,
                                                          llvm::ArrayRef<clang::QualType> types) {
  if (function.isCXXClassMember()) return nullptr;
  clang::DeclarationName name = function.getDeclName();
  if (llvm::StringRef text = name.isIdentifier() ? function.getName() : ""; text.consume_front("__builtin_"))
    name = &context_.Idents.get(text);
  const clang::DeclContext* global = context_.getTranslationUnitDecl();
  const clang::DeclContext* own = builtins_namespace();
  if (function.getBuiltinID() == 0 && !function.getDeclContext()->getRedeclContext()->isTranslationUnit())
    return nullptr;
  for (const clang::DeclContext* scope : {own, global}) {
    if (scope == nullptr) continue;
    for (const clang::NamedDecl* found : scope->lookup(name)) {
      const auto* candidate = dyn_cast<clang::FunctionDecl>(found->getUnderlyingDecl());
      if (candidate == nullptr || !candidate->hasAttr<clang::CUDADeviceAttr>() || !candidate->hasBody(candidate) ||
          candidate == &declaration_)
        continue;
      const auto agrees = [&](const clang::ParmVarDecl* parameter, clang::QualType type) {
        return context_.hasSameUnqualifiedType(parameter->getType(), type);
      };
      if (std::ranges::equal(candidate->parameters(), types, agrees)) return candidate;
    }
  }
  return nullptr;
}

std::optional<Value> FunctionLowering::call_builtin(const clang::CallExpr& expression,
                                                    const clang::FunctionDecl& callee) {
  namespace builtin = clang::Builtin;
  const auto argument = [&](unsigned index) { return expression.getArg(index); };
  switch (callee.getBuiltinID()) {
    case builtin::BImove:
    case builtin::BImove_if_noexcept:
    case builtin::BIforward:
    case builtin::BIforward_like:
    case builtin::BIas_const: return evaluate(argument(0));
    case builtin::BIaddressof:
    case builtin::BI__addressof:
    case builtin::BI__builtin_addressof:
    case builtin::BI__builtin_launder:
    case builtin::BI__builtin_assume_aligned:
    case builtin::BI__builtin_unpredictable:
    case builtin::BI__builtin_expect:
    case builtin::BI__builtin_expect_with_probability: return Value{value_of(argument(0))};
    case builtin::BI__builtin_assume:
    case builtin::BI__builtin_prefetch: return Value();
    case builtin::BI__builtin_constant_p:
    case builtin::BI__builtin_is_constant_evaluated: return Value{zero(expression.getType())};
    case builtin::BI__builtin_unreachable:
      return raise(static_cast<uint32_t>(DeviceFault::Trap), "a thread got to __builtin_unreachable()"), Value();
    case builtin::BI__builtin_trap: return raise(static_cast<uint32_t>(DeviceFault::Trap), "a thread trapped"), Value();
    default: break;
  }
  if (!callee.getDeclName().isIdentifier()) return std::nullopt;
  llvm::StringRef name = callee.getName();
  if (callee.isInStdNamespace() && name.consume_front("__throw_")) {
    name.consume_back("_fmt");
    return raise(static_cast<uint32_t>(DeviceFault::Trap), cat("the standard library threw std::", name.str())),
           Value();
  }
  if (program_.definition_of(callee) != nullptr) return std::nullopt;
  const bool is_builtin = name.consume_front("__builtin_") || callee.getBuiltinID() != 0;
  const auto text = [&](unsigned index) { return literal_in(*argument(index), context_).value_or("?"); };
  if (name == "__lanewise_op") return call_operation(expression);
  if (name == "__lanewise_unsupported") return raise(kUnsupported, Unsupported::feature(text(0)).message), Value();
  if (name == "__lanewise_raise")
    return raise(static_cast<uint32_t>(argument(0)->EvaluateKnownConstInt(context_).getZExtValue()), text(1)), Value();
  if (!is_builtin && !callee.isExternC()) return std::nullopt;
  if (name == "__assert_fail")
    return raise(static_cast<uint32_t>(DeviceFault::Assert), cat("Assertion `", text(0), "` failed")), Value();
  if (name == "printf") return print(expression);
  if (name == "memcpy" || name == "memmove" || name == "memset") return move_bytes(expression, name);
  if (!is_builtin) return std::nullopt;
  if (const Expr value = constant_of(expression)) return Value{value};

  std::vector<clang::QualType> types;
  for (const clang::Expr* given : expression.arguments()) types.push_back(given->getType());
  const clang::FunctionDecl* stand_in = stand_in_for(callee, types);
  if (stand_in == nullptr) throw Unsupported::feature(cat('\'', callee.getNameAsString(), '\''));
  std::vector<Expr> arguments;
  for (const clang::Expr* given : expression.arguments()) arguments.push_back(value_of(given));
  const Value result = emit_call(program_.function_for(*stand_in), stand_in->getReturnType(), std::move(arguments));
  return result.expr ? Value{convert(result.expr, scalar(expression.getType()))} : Value();
}

Value FunctionLowering::call_operation(const clang::CallExpr& expression) {
  const std::string name = literal_in(*expression.getArg(0), context_).value_or("");
  llvm::StringRef text = name;
  const std::string_view mark = text.consume_back(".sys") ? kSystemWide : "";
  const std::optional<Op> op = op_named(text);
  if (!op || has(*op, Trait::Internal)) throw Unsupported(cat("the IR has no operation '", name, '\''));
  std::vector<Expr> operands;
  if (accesses_memory(*op)) operands.push_back(buffer(passes::kMemory));
  for (const clang::Expr* given : llvm::drop_begin(expression.arguments())) operands.push_back(value_of(given));
  const std::optional<Scalar> result =
      expression.getType()->isVoidType() ? std::nullopt : std::optional(scalar(expression.getType()));
  if (!accepts(*op, operands) || (result ? !can_give(*op, operands, *result) : is_expression(*op)))
    throw Unsupported(describe_mismatch(*op, operands, result));
  if (*op == Op::Load) return {load(*result, {operands[1]})};
  if (*op == Op::Bitcast) return {bitcast(operands[0], *result)};
  if (*op == Op::Convert) return {convert(operands[0], *result)};
  if (is_expression(*op)) return {operands.empty() ? position(*op) : make(*op, std::move(operands))};
  return {perform(*op, std::move(operands), result, site_for({}, mark))};
}

Value FunctionLowering::move_bytes(const clang::CallExpr& expression, llvm::StringRef name) {
  constexpr Wide kMostUnrolledWords = 64;
  const bool fills = name == "memset";
  const Value target = evaluate(expression.getArg(0)), source = evaluate(expression.getArg(1));
  const Expr to = share(target.expr), from = share(source.expr);
  const Expr size = share(convert(value_of(expression.getArg(2)), Scalar::Int64));
  // It moves words as wide as the pointers' types promise, and of the type that the target is made of if it can.
  const clang::QualType pointee = true_pointee(*expression.getArg(0));
  int64_t width = std::min(
      {alignment_of(context_, pointee), fills ? 8 : alignment_of(context_, true_pointee(*expression.getArg(1))), 8});
  const Scalar element = element_of(context_, pointee);
  if (element != Scalar::UInt8) width = std::min<int64_t>(width, size_of(element));
  if (target.is_packed || source.is_packed) width = 1;
  const std::optional<Wide> fixed = integer_value(size);
  while (fixed && *fixed % width != 0) width /= 2;
  const auto move = [&](const Expr& offset, int64_t bytes, std::vector<std::pair<Expr, Expr>>& stores) {
    const Scalar word = unsigned_of_size(bytes),
                 type = bytes == size_of(element) && element != Scalar::Bool ? element : word;
    const Expr value =
        fills
            ? bitcast(make(Op::Mul, {convert(convert(from, Scalar::UInt8), word), constant(word, 0x0101010101010101)}),
                      type)
            : load(type, {make(Op::Add, {from, offset}), expression.getArg(1)});
    stores.emplace_back(make(Op::Add, {to, offset}), value);
  };
  const auto in_batch = [&](auto&& fill) {
    std::vector<std::pair<Expr, Expr>> stores;
    fill(stores);
    for (const auto& [address, value] : stores) store({address, expression.getArg(0)}, value);
  };
  const auto in_loop_of = [&](const Expr& start, const Expr& count, int64_t bytes, bool goes_down) {
    repeat(count, [&](const Expr& index) {
      const Expr at = goes_down ? displace(make(Op::Sub, {count, index}), -1) : index;
      in_batch([&](auto& stores) { move(make(Op::Add, {start, make(Op::Mul, {at, int64(bytes)})}), bytes, stores); });
    });
  };
  if (fixed && *fixed / width <= kMostUnrolledWords) {
    in_batch([&](auto& stores) {
      for (int64_t offset = 0; offset < *fixed; offset += width) move(int64(offset), width, stores);
    });
  } else if (name == "memmove") {
    emit_if(
        make(Op::Gt, {to, from}), [&] { in_loop_of(int64(0), size, 1, true); },
        [&] { in_loop_of(int64(0), size, 1, false); });
  } else {
    const Expr rest = share(make(Op::And, {size, int64(width - 1)}));
    in_loop_of(int64(0), share(make(Op::FloorDiv, {size, int64(width)})), width, false);
    if (!is_constant(rest, 0)) in_loop_of(make(Op::Sub, {size, rest}), rest, 1, false);
  }
  return {to};
}

/// Reads at most `most` characters.
void FunctionLowering::add_text(const Expr& address, const Expr& most, std::vector<Expr>& words) {
  constexpr int64_t kMostCharacters = int64_t{8} * kPrintfTextWords - 1;
  const clang::QualType type = context_.getConstantArrayType(context_.UnsignedLongTy, llvm::APInt(32, kPrintfTextWords),
                                                             nullptr, clang::ArraySizeModifier::Normal, 0);
  const Value copy = {add_object(type)};
  clear(copy, type);
  repeat(make(Op::Select, {convert(address, Scalar::Bool), most, int64(0)}), [&](const Expr& index) {
    const Expr character = load(Scalar::UInt8, {make(Op::Add, {address, index})});
    emit_if(make(Op::Eq, {character, constant(Scalar::UInt8, 0)}), [&] { emit(Break{}); });
    emit_if(make(Op::Eq, {index, int64(kMostCharacters)}), [&] {
      raise(static_cast<uint32_t>(DeviceFault::Trap),
            cat("printf takes at most ", kMostCharacters, " characters from a text that is not a literal"));
    });
    store({make(Op::Add, {copy.expr, index})}, character);
  });
  words.push_back(convert(address, Scalar::UInt64));
  for (int64_t index = 0; index < kPrintfTextWords; ++index)
    words.push_back(load(Scalar::UInt64, copy.part(8 * index)));
}

Value FunctionLowering::print(const clang::CallExpr& expression) {
  // For each argument, the conversion that takes it, if the format is known.
  const std::optional<std::string> format = literal_in(*expression.getArg(0), context_);
  std::vector<Conversion> takers = {{.kind = 's'}};
  for (const Conversion& conversion : parse_format(format.value_or(""))) {
    takers.insert(takers.end(), std::ranges::count(conversion.options, '*'), Conversion());
    takers.push_back(conversion);
  }
  takers.resize(expression.getNumArgs());

  std::vector<Expr> words;
  std::map<size_t, std::string> literals;
  for (const auto [argument, taker] : llvm::zip(expression.arguments(), takers)) {
    const clang::QualType type = argument->getType();
    const bool is_text = type->isPointerType() && (format ? taker.kind == 's' : type->getPointeeType()->isCharType());
    const std::optional<std::string> literal = is_text ? literal_in(*argument, context_) : std::nullopt;
    const Expr before = words.empty() ? nullptr : words.back();
    words.push_back(constant(Scalar::UInt64, static_cast<int>(literal   ? PrintfItem::Literal
                                                              : is_text ? PrintfItem::Text
                                                                        : PrintfItem::Number)));
    if (literal) {
      literals[words.size()] = *literal;
      continue;
    }
    if (is_aggregate(type))
      throw Unsupported(
          cat("printf cannot print a '", type.getAsString(), "'; pass its members, or convert it to a number"));
    const Expr value = share(value_of(argument));
    if (!is_text) {
      words.push_back(is_float(value->type) ? bitcast(convert(value, Scalar::Float64), Scalar::UInt64)
                                            : convert(value, Scalar::UInt64));
      continue;
    }
    const size_t dot = taker.options.find('.');
    const Expr precision =
        taker.options.ends_with(".*")
            ? convert(convert(before, Scalar::UInt32), Scalar::Int64)
            : int64(dot == std::string::npos ? INT32_MAX : std::strtol(taker.options.c_str() + dot + 1, nullptr, 10));
    add_text(value, precision, words);
  }
  Site site = {span_, std::string(kPrintfSite), std::vector<std::string>(words.size() + 1)};
  for (auto& [index, text] : literals) site.pieces[index] = std::move(text);
  perform(Op::Print, std::move(words), std::nullopt, program_.add_site(std::move(site)));
  return {constant(Scalar::Int32, expression.getNumArgs() - 1)};
}

}  // namespace lanewise::frontend::cuda
