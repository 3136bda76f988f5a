#include "frontend/python/advice.h"

#include <algorithm>
#include <initializer_list>

#include "frontend/python/host.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

using syntax::Operator;

constexpr const char* kFloatAdvice =
    "convert it with int(). '/' and math.floor give floats, and so does a variable that is a float on one path, or "
    "that mixes uint64 and signed values";
constexpr const char* kFormatAdvice = R"(to print a number, write print("i =", i) or print(f"i = {i}"))";
constexpr const char* kHostAdvice = "only the host can do that, before or after the launch";

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

std::string advice_for_function(const std::string& name) {
  for (const char* allocator : {"numpy.zeros", "numpy.ones", "numpy.empty", "numpy.full", "numpy.array",
                                "numpy.asarray", "numpy.arange", "list", "cuda.device_array", "to_device"}) {
    if (name.starts_with(allocator))
      return "a kernel cannot allocate; use cuda.local.array or cuda.shared.array, or pass an array in";
  }
  if (name.find("random") != std::string::npos) return "use the generators in lanewise.cuda.random";
  if (name == "synchronize") return "that is how the host waits; a block's threads meet at cuda.syncthreads()";
  if (name.starts_with("cuda.")) return kHostAdvice;
  if (is_among(name, {"shared", "local"})) return cat("write cuda.", name, ".array(shape, dtype)");
  if (is_among(name, {"str", "repr", "format"})) return kFormatAdvice;
  if (is_among(name, {"time", "perf_counter"})) return "time the launch from the host, with cuda.event()";
  if (name.starts_with("numpy.") || name.starts_with("math.") || is_among(name, {"sorted", "map", "filter"}))
    return "write it as a loop over single elements, or compute it on the host and pass the result in";
  return "kernels can call Python functions, math, cmath, NumPy's scalar functions and cuda's own";
}

}  // namespace

std::string advice_for_name(const std::string& undefined) {
  const std::string bare = undefined.substr(std::min(undefined.find_first_not_of('_'), undefined.size()));
  for (const char* module : {"cuda.", "math."}) {
    if (find_intrinsic(module + bare)) return cat("write ", module, bare);
  }
  if (undefined == "np") return "add 'import numpy as np' outside the kernel";
  if (is_among(undefined, {"math", "cmath"})) return cat("add 'import ", undefined, "' outside the kernel");
  if (scalar_named(undefined)) return cat("add 'from numba import ", undefined, "' outside the kernel");
  return {};
}

std::string advice_for_attribute(const ValueType& owner, const std::string& missing) {
  if (owner.as(Form::Tuple) && is_among(missing, {"append", "extend", "insert", "pop"}))
    return "a list in a kernel is a tuple, and cannot change; use cuda.local.array and a count";
  if (owner.is<Text>() && missing == "format") return kFormatAdvice;
  if (owner.is<Scalar>() && missing == "astype") return "convert a number by calling the type, as in np.int32(x)";
  if (owner.is<Scalar>() && is_among(missing, {"shape", "size"})) return "it is a single number, and not an array";
  if (owner.is<ArrayType>() && missing.starts_with("copy_to_")) return kHostAdvice;
  if (owner.is<ArrayType>() && is_among(missing, {"length", "len"})) return "write len(a), a.size or a.shape[0]";
  if (owner.is<Object>() && missing.starts_with("atomic") && missing.size() > 6) {
    std::string row = cat("cuda.atomic.", missing.substr(missing[6] == '_' ? 7 : 6));
    std::ranges::transform(row, row.begin(), [](unsigned char letter) { return std::tolower(letter); });
    if (find_intrinsic(row)) return cat("write ", row, "(array, index, value)");
  }
  return {};
}

std::string advice_for_call(const ValueType& callee) {
  if (const auto* object = callee.as<Object>()) return advice_for_function(object->name);
  if (callee.is<ArrayType>()) return "index an array with [ ]";
  if (callee.as(Form::Tuple)) return "index a tuple with [ ], as in a.shape[0]";
  return callee.is<Scalar>() ? "it is a number already; leave the parentheses out" : "";
}

std::string advice_for_number(const ValueType& given) {
  if (const auto* array = given.as<ArrayType>()) {
    return cat("a kernel computes on single elements: index the array",
               array->ndim > 1 ? cat(" with ", array->ndim, " indices") : "", ", or loop over it");
  }
  if (given.as(Form::Tuple)) return "take one item of the tuple, as in a.shape[0]";
  if (given.as(Form::Vector)) return "take one of its axes, as in cuda.threadIdx.x";
  if (given.is<NoneType>()) return "a function without a return statement gives None";
  return alternatives_of(given).empty() ? "" : "call it, with parentheses";
}

std::string advice_for_index(const ValueType& given, const ir::Expr& index) {
  if (given.is<ArrayType>()) return "indexing with an array would make a new array; index with one of its elements";
  if (!given.is<Scalar>()) return advice_for_number(given);
  if (index->op == ir::Op::Floor || index->op == ir::Op::Ceil || index->op == ir::Op::Trunc)
    return cat("in a kernel math.", ir::info(index->op).text, " gives a float; write int(math.",
               ir::info(index->op).text, "(...))");
  if (index->op == ir::Op::Div) return "'/' always gives a float, and '//' keeps integers";
  return kFloatAdvice;
}

std::string advice_for_operands(Operator op, const ValueType& left, const ValueType& right) {
  if (left.is<Text>() != right.is<Text>() && (op == Operator::Add || op == Operator::Modulo)) return kFormatAdvice;
  for (const ValueType* operand : {&left, &right}) {
    if (std::string help = advice_for_number(*operand); !help.empty()) return help;
  }
  if (op == Operator::BitXor) return "'^' is exclusive or, which needs integers; a power is written '**'";
  if (op >= Operator::ShiftLeft && op <= Operator::BitXor) {
    const bool may_join_conditions = op == Operator::BitAnd || op == Operator::BitOr;
    return cat("this operator needs integers; ", kFloatAdvice,
               may_join_conditions ? ". Between conditions, write 'and' or 'or'" : "");
  }
  return {};
}

}  // namespace lanewise::frontend
