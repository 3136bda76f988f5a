// NumPy's universal functions. They take numbers, or arrays when an array for the results follows.

#include <cmath>

#include "frontend/python/arrays.h"
#include "frontend/python/complex.h"
#include "frontend/python/encodings/encoded.h"
#include "frontend/python/intrinsics/invocation.h"
#include "frontend/python/operators.h"
#include "frontend/python/overlap.h"

namespace lanewise::frontend {
namespace {

using enum Scalar;
using syntax::Operator;

/// numba has no float16 version of any of these.
Value apply(const Lowering& on_numbers, const Invocation& call, std::vector<Value> inputs) {
  for (Value& input : inputs) {
    input = numeric(call.builder, std::move(input));
    if (input.type == ValueType(Float16)) input = number(ir::convert(input.real(), Float32));
  }
  Invocation inner = call.with(inputs);
  return on_numbers(inner);
}

void add_ufunc(Table& table, const std::string& name, size_t arity, Lowering on_numbers) {
  table.add("numpy." + name, arity == 1 ? "x out?" : "x1 x2 out?",
            [arity, on_numbers = std::move(on_numbers)](Invocation& call) {
              std::vector<Value> inputs;
              for (size_t k = 0; k < arity; ++k) {
                inputs.push_back(call[k]);
                if (call[k].type.is<ArrayType>() && !call.has(arity)) {
                  call.reject(k, "a number",
                              "a kernel cannot allocate the result; pass an array for it as the last argument");
                }
              }
              if (!call.has(arity)) return apply(on_numbers, call, std::move(inputs));
              const Value output = call.builder.share(array_value(call.array(arity)));
              map_elements(call.builder, output, std::move(inputs),
                           [&](const std::vector<Value>& elements) { return apply(on_numbers, call, elements); });
              return Value(output);
            });
}

/// Small integers stay small, unlike under Python's operators. Unlike in NumPy, no integer widens a float.
Scalar common_type(Scalar a, Scalar b) {
  if (is_integral(a) == is_integral(b)) return promote(a, b);
  return is_integral(a) ? b : a;
}

Scalar common_type(Invocation& call) { return common_type(call.number(0).scalar(), call.number(1).scalar()); }
Scalar inexact(Scalar type) { return is_integral(type) ? promote(type, Float32) : type; }

Value in_type(Invocation& call, Operator op, Scalar type) {
  Builder& builder = call.builder;
  return convert(builder, binary(builder, op, convert(builder, call[0], type), convert(builder, call[1], type)), type);
}

/// NumPy orders complex numbers by their real parts, and then by their imaginary ones.
Expr compare_parts(Builder& builder, Operator op, const Value& a, const Value& b) {
  const Scalar type = promote(a.scalar(), b.scalar());
  if (!is_complex(type)) return compare(builder, op, a, b);
  return compare(builder, op, tuple_of_numbers(convert(builder, a, type).parts),
                 tuple_of_numbers(convert(builder, b, type).parts));
}

Value extreme_or_nan(Builder& builder, Op op, const Value& a, const Value& b) {
  if (is_complex(a.scalar()) && a.type == b.type) {
    const Value x = builder.share(a), y = builder.share(b);
    const Expr wins = compare_parts(builder, op == Op::Min ? Operator::Less : Operator::Greater, y, x);
    return select_value(builder, either(wins, either(is_nan(y.real()), is_nan(y.imag()))), y, x);
  }
  Value second = builder.share(b), result = extreme(builder, op, a, second);
  if (!is_float(second.scalar())) return result;
  return number(select(is_nan(second.real()), ir::convert(second.real(), result.scalar()), result.real()));
}

Value extreme_unless_nan(Invocation& call, Op op, Scalar complex_type) {
  Builder& builder = call.builder;
  const Value x = builder.share(convert(builder, call[0], complex_type));
  const Value y = builder.share(convert(builder, call[1], complex_type));
  const auto has_nan = [](const Value& z) { return either(is_nan(z.real()), is_nan(z.imag())); };
  const Expr wins = compare_parts(builder, op == Op::Min ? Operator::Less : Operator::Greater, y, x);
  return select_value(builder, both(negation(has_nan(y)), either(has_nan(x), wins)), y, x);
}

void add_arithmetic(Table& table) {
  using enum Operator;
  using Row = std::pair<std::string, Operator>;
  for (const auto& [name, op] : {Row{"add", Add},
                                 {"subtract", Subtract},
                                 {"multiply", Multiply},
                                 {"floor_divide", FloorDivide},
                                 {"remainder", Modulo},
                                 {"power", Power},
                                 {"left_shift", ShiftLeft},
                                 {"right_shift", ShiftRight},
                                 {"bitwise_and", BitAnd},
                                 {"bitwise_or", BitOr},
                                 {"bitwise_xor", BitXor}}) {
    add_ufunc(table, name, 2, [op = op](Invocation& call) { return in_type(call, op, common_type(call)); });
  }
  add_ufunc(table, "divide", 2, [](Invocation& call) {
    return in_type(call, Divide, is_integral(common_type(call)) ? Float64 : common_type(call));
  });
  table.add("numpy.divmod", "x1 x2", [](Invocation& call) {
    const std::vector<Value> operands = {call.builder.share(call.number(0)), call.builder.share(call.number(1))};
    const auto part = [&](Operator op) {
      return apply([op](Invocation& inner) { return in_type(inner, op, common_type(inner)); }, call, operands);
    };
    return tuple({part(FloorDivide), part(Modulo)});
  });
  add_ufunc(table, "float_power", 2,
            [](Invocation& call) { return in_type(call, Power, promote(common_type(call), Float64)); });
  for (const auto& [name, op] : {Row{"equal", Equal},
                                 {"not_equal", NotEqual},
                                 {"less", Less},
                                 {"less_equal", LessEqual},
                                 {"greater", Greater},
                                 {"greater_equal", GreaterEqual}}) {
    add_ufunc(table, name, 2, [op = op](Invocation& call) {
      return number(compare_parts(call.builder, op, call.number(0), call.number(1)));
    });
  }
  for (const auto& [name, op] : {Row{"negative", Negate}, {"positive", Plus}, {"invert", Invert}}) {
    add_ufunc(table, name, 1, [op = op](Invocation& call) {
      return convert(call.builder, unary(call.builder, op, call.number(0)), call[0].type);
    });
  }
  for (const auto& [name, op] : {std::pair{"logical_and", Op::And}, {"logical_or", Op::Or}, {"logical_xor", Op::Xor}}) {
    add_ufunc(table, name, 2, [op = op](Invocation& call) {
      return number(compute(op, truth(call.builder, call.number(0)), truth(call.builder, call.number(1))));
    });
  }
  add_ufunc(table, "logical_not", 1, [](Invocation& call) { return unary(call.builder, Not, call.number(0)); });
  add_ufunc(table, "absolute", 1, [](Invocation& call) { return magnitude(call.number(0)); });
  add_ufunc(table, "square", 1, [](Invocation& call) {
    const Value x = call.builder.share(call.number(0));
    return convert(call.builder, binary(call.builder, Multiply, x, x), x.type);
  });
  add_ufunc(table, "reciprocal", 1, [](Invocation& call) {
    const Value one = convert(call.builder, number(ir::int64(1)), call.number(0).type);
    return convert(call.builder, binary(call.builder, Divide, one, call[0]), one.type);
  });
  add_ufunc(table, "conjugate", 1, [](Invocation& call) {
    return is_complex(call.number(0).scalar()) ? complex_number(call[0].real(), -call[0].imag()) : call[0];
  });
  add_ufunc(table, "sign", 1, [](Invocation& call) {
    const Expr x = call.builder.share(call.as(0, promote(call.real(0)->type, UInt8)));
    return number(
        ir::convert(select(gt(x, like(x, 0)), like(x, 1), select(is_negative(x), like(x, -1), x)), call[0].scalar()));
  });
}

void add_extremes(Table& table) {
  for (const Op op : {Op::Min, Op::Max}) {
    add_ufunc(table, cat(ir::info(op).text, "imum"), 2, [op](Invocation& call) {
      const Scalar type = common_type(call);
      return extreme_or_nan(call.builder, op, convert(call.builder, call[0], type),
                            convert(call.builder, call[1], type));
    });
    add_ufunc(table, cat('f', ir::info(op).text), 2, [op](Invocation& call) {
      const Scalar type = common_type(call);
      if (is_complex(type)) return extreme_unless_nan(call, op, type);
      return is_float(type) ? number(compute(op, call.as(0, type), call.as(1, type)))
                            : extreme(call.builder, op, call[0], call[1]);
    });
  }
  table.add("numpy.clip", "a a_min a_max", [](Invocation& call) {
    const Value raised =
        call.has(1) ? extreme_or_nan(call.builder, Op::Max, call.number(0), call.number(1)) : call.number(0);
    return call.has(2) ? extreme_or_nan(call.builder, Op::Min, raised, call.number(2)) : raised;
  });
}

/// C's `%`, whose result has the dividend's sign.
Expr truncated_remainder(Invocation& call, Scalar type) {
  const Expr x = call.builder.share(call.as(0, widened(type))), y = call.builder.share(call.as(1, widened(type)));
  const Expr rest = call.builder.share(compute(Op::Mod, x, y));
  return ir::convert(select(either(is_zero(rest), eq(is_negative(x), is_negative(y))), rest, rest - y), type);
}

void add_library(Table& table) {
  using Row = std::pair<std::string, Op>;
  for (const auto& [name, op] :
       {Row{"sin", Op::Sin},  {"cos", Op::Cos},       {"tan", Op::Tan},       {"arcsin", Op::Asin},
        {"arccos", Op::Acos}, {"arctan", Op::Atan},   {"sinh", Op::Sinh},     {"cosh", Op::Cosh},
        {"tanh", Op::Tanh},   {"arcsinh", Op::Asinh}, {"arccosh", Op::Acosh}, {"arctanh", Op::Atanh},
        {"exp", Op::Exp},     {"exp2", Op::Exp2},     {"expm1", Op::Expm1},   {"log", Op::Log},
        {"log2", Op::Log2},   {"log10", Op::Log10},   {"log1p", Op::Log1p},   {"sqrt", Op::Sqrt},
        {"cbrt", Op::Cbrt},   {"fabs", Op::Abs},      {"floor", Op::Floor},   {"ceil", Op::Ceil},
        {"trunc", Op::Trunc}, {"rint", Op::Rint}}) {
    add_ufunc(table, name, 1, [op = op](Invocation& call) {
      const bool rounds = op == Op::Floor || op == Op::Ceil || op == Op::Trunc;
      if (rounds && is_integral(call.number(0).scalar())) return call[0];
      const Scalar type = inexact(call.number(0).scalar());
      if (is_complex(type) && has_complex_version(op)) return complex_function(call.builder, op, call[0]);
      return number(library_call(op, {call.as(0, type)}));
    });
  }
  for (const auto& [name, op] : {Row{"arctan2", Op::Atan2},
                                 {"hypot", Op::Hypot},
                                 {"copysign", Op::CopySign},
                                 {"nextafter", Op::NextAfter},
                                 {"fmod", Op::Fmod}}) {
    add_ufunc(table, name, 2, [op = op](Invocation& call) {
      const Scalar type = common_type(call.real(0)->type, call.real(1)->type);
      if (op == Op::Fmod && is_integral(type)) return number(truncated_remainder(call, type));
      return number(library_call(op, {call.as(0, inexact(type)), call.as(1, inexact(type))}));
    });
  }
  add_ufunc(table, "signbit", 1,
            [](Invocation& call) { return number(is_negative(ir::bitcast(call.as(0, Float64), Int64))); });
  for (const auto& [name, original] : {std::pair{"degrees", "math.degrees"},
                                       {"rad2deg", "math.degrees"},
                                       {"radians", "math.radians"},
                                       {"deg2rad", "math.radians"},
                                       {"isnan", "cmath.isnan"},
                                       {"isinf", "cmath.isinf"},
                                       {"isfinite", "cmath.isfinite"}}) {
    add_ufunc(table, name, 1, table.rows.at(original).lower);
  }
  add_ufunc(table, "ldexp", 2, table.rows.at("math.ldexp").lower);
  add_ufunc(table, "gcd", 2, table.rows.at("math.gcd").lower);
  table.add("numpy.round", "a decimals?", [round = table.rows.at("builtins.round").lower](Invocation& call) {
    const Expr& x = call.real(0);
    if (call.has(1)) return number(ir::convert(round(call).real(), x->type));
    return number(is_float(x->type) ? compute(Op::Rint, x) : x);
  });
  table.alias("numpy.around", "numpy.round");
  table.alias("numpy.angle", "cmath.phase");
}

Value float_limits(Invocation& call) {
  const Scalar type = part_of(call.dtype(0).scalar());
  if (!is_float(type)) call.reject(0, "float16, float32 or float64");
  const int fraction_bits = type == Float16 ? 10 : type == Float32 ? 23 : 52;
  const int max_exponent = type == Float16 ? 15 : type == Float32 ? 127 : 1023;
  const auto real = [&](double value) { return number(ir::real_constant(type, value)); };
  const double eps = std::ldexp(1, -fraction_bits), max = std::ldexp(2 - eps, max_exponent),
               tiny = std::ldexp(1, 1 - max_exponent);
  return tuple({real(eps), real(eps / 2), real(max), real(-max), real(tiny), real(tiny),
                number(ir::int64(int64_t{8} * size_of(type)))},
               {"eps", "epsneg", "max", "min", "tiny", "smallest_normal", "bits"});
}

Value integer_limits(Invocation& call) {
  const Scalar type = call.dtype(0).scalar();
  if (!is_integer(type) || call.dtype(0).record()) call.reject(0, "an integer type");
  const ir::Interval range = ir::Interval::of(type);
  return tuple({number(ir::constant(type, range.low)), number(ir::constant(type, range.high)),
                number(ir::int64(int64_t{8} * size_of(type)))},
               {"min", "max", "bits"});
}

}  // namespace

void add_numpy(Table& table) {
  table.add("numpy.finfo", "dtype", float_limits);
  table.add("numpy.iinfo", "int_type", integer_limits);
  add_arithmetic(table);
  add_extremes(table);
  add_library(table);
}

}  // namespace lanewise::frontend
