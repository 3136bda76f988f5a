// The `math` and `cmath` modules.
#include <array>
#include <cmath>
#include <numbers>

#include "frontend/python/complex.h"
#include "frontend/python/intrinsics/invocation.h"
#include "frontend/python/operators.h"

namespace lanewise::frontend {
namespace {

using enum Scalar;
using Row = std::pair<std::string, Op>;

Expr float_argument(Invocation& call, size_t k = 0) { return call.as(k, library_type(std::array{call.real(k)->type})); }

/// For the functions that have a float16 version.
Expr float_or_half(Invocation& call) { return call.real(0)->type == Float16 ? call.real(0) : float_argument(call); }

/// For the functions that have no version for integers, so that a small one becomes a float32.
Expr nearest_float(Invocation& call) { return call.as(0, library_type(std::array{call.real(0)->type, Float32})); }

std::vector<Expr> float_pair(Invocation& call) {
  const Overload overloads[] = {{Float32, Float32}, {Float64, Float64}};
  return call.resolved(overloads);
}

Value power(Invocation& call) {
  const Overload overloads[] = {{Float32, Float32}, {Float64, Float64}, {Float32, Int32}, {Float64, Int32}};
  const std::vector<Expr> operands = call.resolved(overloads);
  return number(operands[1]->type == Int32 ? integer_power(call.builder, operands[0], operands[1])
                                           : ir::make(Op::Pow, operands));
}

Value fraction_and_exponent(Invocation& call) {
  Builder& builder = call.builder;
  const Expr x = builder.share(nearest_float(call));
  const Expr is_ordinary = both(is_finite(x), ne(x, like(x, 0)));
  const Expr exponent = builder.share(
      select(is_ordinary, ir::convert(compute(Op::Logb, x), Int32) + ir::constant(Int32, 1), ir::constant(Int32, 0)));
  return tuple_of_numbers({compute(Op::Ldexp, x, -exponent), exponent});
}

Value fraction_and_whole(Invocation& call) {
  const Expr x = call.builder.share(float_argument(call)), whole = compute(Op::Trunc, x);
  return tuple_of_numbers({compute(Op::CopySign, select(is_infinite(x), like(x, 0), x - whole), x), whole});
}

Value greatest_common_divisor(Invocation& call) {
  Builder& builder = call.builder;
  const Scalar type = promote(promote(call.integer(0)->type, call.integer(1)->type), UInt8);
  const Scalar common = is_integer(type) ? type : Int64;
  const Value pair = builder.variables(tuple_of_numbers({call.as(0, common), call.as(1, common)}).type);
  const Expr &a = pair.parts[0], &b = pair.parts[1];
  builder.assign(pair, tuple({magnitude(number(call.as(0, common))), magnitude(number(call.as(1, common)))}));
  builder.emit(ir::While{ne(b, like(b, 0)), builder.collect([&] {
                           builder.assign(pair, tuple_of_numbers({b, compute(Op::Mod, a, b)}));
                         })});
  return number(a);
}

Value complex_argument(Invocation& call, size_t k = 0) {
  const Scalar type = call.number(k).scalar();
  return convert(call.builder, call[k], complex_of(library_type(std::array{part_of(type), Float32})));
}

void add_predicates(Table& table) {
  using Predicate = std::pair<std::string, Expr (*)(const Expr&)>;
  for (const auto& [name, test] : {Predicate{"isnan", is_nan}, {"isinf", is_infinite}, {"isfinite", is_finite}}) {
    const bool of_all_parts = name == "isfinite";
    table.add("cmath." + name, "z", [test = test, of_all_parts](Invocation& call) {
      if (is_integral(call.number(0).scalar())) return number(ir::boolean(of_all_parts));
      const Value z = test == is_nan ? call.builder.share(call[0]) : call[0];
      if (!is_complex(z.scalar())) return number(test(z.real()));
      return number(compute(of_all_parts ? Op::AndThen : Op::OrElse, test(z.real()), test(z.imag())));
    });
    table.add("math." + name, "x", [general = table.rows.at("cmath." + name).lower](Invocation& call) {
      call.real(0);
      return general(call);
    });
  }
}

void add_real_functions(Table& table) {
  for (const auto& [name, op] : {Row{"sin", Op::Sin},
                                 {"cos", Op::Cos},
                                 {"ceil", Op::Ceil},
                                 {"floor", Op::Floor},
                                 {"trunc", Op::Trunc},
                                 {"sqrt", Op::Sqrt},
                                 {"log2", Op::Log2},
                                 {"log10", Op::Log10},
                                 {"exp", Op::Exp},
                                 {"exp2", Op::Exp2},
                                 {"fabs", Op::Abs},
                                 {"tanh", Op::Tanh}}) {
    table.add("math." + name, "x",
              [op = op](Invocation& call) { return number(library_call(op, {float_or_half(call)})); });
  }
  for (const auto& [name, op] : {Row{"tan", Op::Tan},
                                 {"asin", Op::Asin},
                                 {"acos", Op::Acos},
                                 {"atan", Op::Atan},
                                 {"sinh", Op::Sinh},
                                 {"cosh", Op::Cosh},
                                 {"asinh", Op::Asinh},
                                 {"acosh", Op::Acosh},
                                 {"atanh", Op::Atanh},
                                 {"erf", Op::Erf},
                                 {"erfc", Op::Erfc},
                                 {"gamma", Op::Gamma},
                                 {"lgamma", Op::LogGamma},
                                 {"expm1", Op::Expm1},
                                 {"log1p", Op::Log1p}}) {
    table.add("math." + name, "x", [op = op](Invocation& call) { return number(compute(op, float_argument(call))); });
  }
  for (const auto& [name, op] : {Row{"atan2", Op::Atan2}, {"hypot", Op::Hypot}}) {
    table.add("math." + name, "x y", [op = op](Invocation& call) {
      const Scalar type = library_type(std::array{call.real(0)->type, call.real(1)->type});
      return number(compute(op, call.as(0, type), call.as(1, type)));
    });
  }
  for (const auto& [name, op] : {Row{"copysign", Op::CopySign},
                                 {"fmod", Op::Fmod},
                                 {"nextafter", Op::NextAfter},
                                 {"remainder", Op::IeeeRemainder}}) {
    table.add("math." + name, "x y", [op = op](Invocation& call) { return number(ir::make(op, float_pair(call))); });
  }
  for (const auto& [name, factor] :
       {std::pair{"math.degrees", 180 / std::numbers::pi}, {"math.radians", std::numbers::pi / 180}}) {
    table.add(name, "x", [factor = factor](Invocation& call) {
      const Expr x = float_argument(call);
      return number(x * like(x, factor));
    });
  }
  table.add("math.log", "x base?", [](Invocation& call) {
    Value logarithm = number(library_call(Op::Log, {float_or_half(call)}));
    if (!call.has(1)) return logarithm;
    return binary(call.builder, syntax::Operator::Divide, logarithm, number(compute(Op::Log, float_argument(call, 1))));
  });
  table.add("math.cbrt", "x", [](Invocation& call) { return number(compute(Op::Cbrt, nearest_float(call))); });
  table.add("math.pow", "x y", power);
  table.add("math.fma", "x y z", [](Invocation& call) {
    const Overload overloads[] = {Overload(3, Float32), Overload(3, Float64)};
    return number(ir::make(Op::Fma, call.resolved(overloads)));
  });
  table.add("math.ldexp", "x i", [](Invocation& call) {
    Expr exponent = call.integer(1);
    if (!exponent->range.fits(Int32)) {
      constexpr double kBeyondAnyFloat = 4096;
      exponent = compute(Op::Min, exponent, like(exponent, kBeyondAnyFloat));
      if (is_signed(exponent->type)) exponent = compute(Op::Max, exponent, like(exponent, -kBeyondAnyFloat));
    }
    return number(compute(Op::Ldexp, nearest_float(call), ir::convert(exponent, Int32)));
  });
  table.add("math.frexp", "x", fraction_and_exponent);
  table.add("math.modf", "x", fraction_and_whole);
  table.add("math.gcd", "a b", greatest_common_divisor);
}

void add_complex_functions(Table& table) {
  for (const ir::OpInfo& row : ir::kOps) {
    const auto op = row.op;
    if (!has_complex_version(op)) continue;
    table.add(cat("cmath.", row.text), "z",
              [op](Invocation& call) { return complex_function(call.builder, op, complex_argument(call)); });
  }
  table.add("cmath.log", "z base?", [](Invocation& call) {
    const auto logarithm = [&](size_t k) { return complex_function(call.builder, Op::Log, complex_argument(call, k)); };
    const Value natural = logarithm(0);
    return call.has(1) ? binary(call.builder, syntax::Operator::Divide, natural, logarithm(1)) : natural;
  });
  table.add("cmath.phase", "z", [](Invocation& call) { return number(phase(complex_argument(call))); });
  table.add("cmath.polar", "z", [](Invocation& call) {
    const Value z = call.builder.share(complex_argument(call));
    return tuple_of_numbers({modulus(z), phase(z)});
  });
  table.add("cmath.rect", "r phi", [](Invocation& call) {
    const std::vector<Expr> operands = float_pair(call);
    return from_polar(call.builder, operands[0], operands[1]);
  });
}

}  // namespace

Expr library_call(Op op, std::vector<Expr> operands) {
  if (operands[0]->type != Float16 || !ir::is_library_call(op)) return ir::make(op, std::move(operands));
  for (Expr& operand : operands) operand = ir::convert(operand, Float32);
  return ir::convert(ir::make(op, std::move(operands)), Float16);
}

void add_math(Table& table) {
  add_predicates(table);
  add_real_functions(table);
  add_complex_functions(table);
}

}  // namespace lanewise::frontend
