// The functions of bfloat16, 8-bit floats and times, and what earlier rows do with such arguments.
#include "frontend/python/encodings/narrow_floats.h"
#include "frontend/python/encodings/times.h"
#include "frontend/python/intrinsics/invocation.h"
#include "frontend/python/operators.h"

namespace lanewise::frontend {
namespace {

using enum Scalar;
using ir::NarrowFloat;
using ir::TimeFormat;
using syntax::Operator;
using Singles = const std::vector<Expr>&;

/// Gives the row another lowering for the calls in which `applies` holds.
void extend_row(Table& table, const std::string& name, bool (*applies)(Invocation&),
                std::function<Value(Invocation&, const Lowering& usual)> lower) {
  Lowering& row = table.rows.at(name).lower;
  row = [applies, lower = std::move(lower), usual = row](Invocation& call) {
    return applies(call) ? lower(call, usual) : usual(call);
  };
}

Value nearest_bfloat16(Builder& builder, const Expr& value) { return to_bfloat16(builder, value, Rounding::Nearest); }

/// The float32 of an argument, which is first made a bfloat16.
Expr bfloat16_argument(Invocation& call, size_t k) {
  return is_bfloat16(call[k].type) ? call[k].real() : nearest_bfloat16(call.builder, call.real(k)).real();
}

/// A float32 that `formula` gives is rounded to a bfloat16.
void add_bfloat16_row(Table& table, const std::string& name, size_t arity,
                      std::function<Expr(Builder&, Singles)> formula) {
  table.add("cuda.bf16." + name, std::string_view("a b c").substr(0, 2 * arity - 1),
            [arity, formula = std::move(formula)](Invocation& call) {
              std::vector<Expr> operands;
              for (size_t k = 0; k < arity; ++k) operands.push_back(call.builder.share(bfloat16_argument(call, k)));
              const Expr result = formula(call.builder, operands);
              return result->type == Float32 ? nearest_bfloat16(call.builder, result) : number(result);
            });
}

/// Unlike `Op::Min` and `Op::Max`, it promises that -0 is below +0.
Expr signed_extreme(Op op, const Expr& a, const Expr& b) {
  const Expr zeros = compute(op == Op::Min ? Op::Or : Op::And, ir::bitcast(a, UInt32), ir::bitcast(b, UInt32));
  return select(eq(a, b), ir::bitcast(zeros, Float32), compute(op, a, b));
}

void add_bfloat16_arithmetic(Table& table) {
  // A float32 has over twice the digits, so rounding a sum, product, quotient or root twice does no harm.
  const auto exactly = [](Op op) {
    return [op](Builder& builder, Singles x) {
      return op == Op::Fma ? fused_bfloat16(builder, x[0], x[1], x[2]).real() : ir::make(op, x);
    };
  };
  for (const Op op : {Op::Add,   Op::Sub, Op::Mul,  Op::Div,   Op::Fma,  Op::Neg,   Op::Abs,  Op::Eq,    Op::Ne,
                      Op::Lt,    Op::Le,  Op::Gt,   Op::Ge,    Op::Sin,  Op::Cos,   Op::Tanh, Op::Log,   Op::Log2,
                      Op::Log10, Op::Exp, Op::Exp2, Op::Exp10, Op::Sqrt, Op::Floor, Op::Ceil, Op::Trunc, Op::Rint}) {
    add_bfloat16_row(table, cat('h', ir::info(op).text), ir::info(op).arity, exactly(op));
  }
  for (const Op op : {Op::Add, Op::Sub, Op::Mul, Op::Fma}) {
    const std::string name = cat('h', ir::info(op).text);
    if (op != Op::Fma) table.alias(cat("cuda.bf16.", name, "_rn"), "cuda.bf16." + name);
    add_bfloat16_row(table, name + "_sat", ir::info(op).arity, [exact = exactly(op)](Builder& builder, Singles x) {
      const Expr result = builder.share(exact(builder, x));
      return select(gt(result, like(result, 0)), compute(Op::Min, result, like(result, 1)), like(result, 0));
    });
  }
  add_bfloat16_row(table, "hfma_relu", 3, [fused = exactly(Op::Fma)](Builder& builder, Singles x) {
    const Expr result = builder.share(fused(builder, x));
    return select(ge(like(result, 0), result), like(result, 0), result);
  });
  for (const Op op : {Op::Min, Op::Max}) {
    add_bfloat16_row(table, cat('h', ir::info(op).text), 2,
                     [op](Builder&, Singles x) { return signed_extreme(op, x[0], x[1]); });
    add_bfloat16_row(table, cat('h', ir::info(op).text, "_nan"), 2, [op](Builder&, Singles x) {
      return select(is_nan(x[0]) | is_nan(x[1]), x[0] + x[1], signed_extreme(op, x[0], x[1]));
    });
  }
  // Unlike `!=`, it is false for a NaN.
  add_bfloat16_row(table, "hne", 2, [](Builder&, Singles x) { return lt(x[0], x[1]) | gt(x[0], x[1]); });
  add_bfloat16_row(table, "hrcp", 1, [](Builder&, Singles x) { return like(x[0], 1) / x[0]; });
  add_bfloat16_row(table, "hrsqrt", 1, [](Builder&, Singles x) { return like(x[0], 1) / compute(Op::Sqrt, x[0]); });
  add_bfloat16_row(table, "hisnan", 1, [](Builder&, Singles x) { return is_nan(x[0]); });
  add_bfloat16_row(table, "hisinf", 1, [](Builder&, Singles x) {
    return ir::convert(eq(x[0], infinity_like(x[0])), Int32) - ir::convert(eq(x[0], -infinity_like(x[0])), Int32);
  });
  table.alias("cuda.bf16.htanh_approx", "cuda.bf16.htanh");
}

void add_bfloat16_conversions(Table& table) {
  const auto add_from = [&](Scalar type, const char* suffix, Rounding rounding) {
    table.add(cat("cuda.bf16.", name_of(type), "_to_bfloat16", suffix), "x",
              [=](Invocation& call) { return to_bfloat16(call.builder, call.as(0, type), rounding); });
  };
  const auto add_to = [&](Scalar type, const char* suffix, Op rounds) {
    table.add(cat("cuda.bf16.bfloat16_to_", name_of(type), suffix), "x",
              [=](Invocation& call) { return number(saturated(compute(rounds, bfloat16_argument(call, 0)), type)); });
  };
  for (const auto& [suffix, rounding, op] : {std::tuple{"_rn", Rounding::Nearest, Op::Rint},
                                             {"_rz", Rounding::TowardsZero, Op::Trunc},
                                             {"_rd", Rounding::Down, Op::Floor},
                                             {"_ru", Rounding::Up, Op::Ceil}}) {
    add_from(Float32, suffix, rounding);
    for (const Scalar type : {Int16, Int32, Int64, UInt16, UInt32, UInt64}) {
      add_from(type, suffix, rounding);
      add_to(type, suffix, op);
    }
  }
  for (const Scalar type : {Float32, Float64}) add_from(type, "", Rounding::Nearest);
  for (const Scalar type : {Int8, UInt8}) add_to(type, "_rz", Op::Trunc);
  table.add("cuda.bf16.bfloat16_to_float32", "x", [](Invocation& call) { return number(bfloat16_argument(call, 0)); });
  for (const Scalar type : {Int16, UInt16}) {
    table.add(cat("cuda.bf16.bfloat16_as_", name_of(type)), "x", [type](Invocation& call) {
      const Value value{encoded_type(NarrowFloat::BFloat16), {bfloat16_argument(call, 0)}};
      return number(ir::convert(narrow_bits(call.builder, value), type));
    });
    table.add(cat("cuda.bf16.", name_of(type), "_as_bfloat16"), "x", [](Invocation& call) {
      return narrow_from_bits(call.builder, ir::convert(call.integer(0), UInt16), NarrowFloat::BFloat16);
    });
  }
}

/// CUDA's conversions to the bits of an 8-bit float. The numbers of their options are those of CUDA's enumerations.
void add_float8_conversions(Table& table) {
  using Source = Expr (*)(Invocation&);
  const Source raw = [](Invocation& call) {
    const Compound* fields = call[0].type.as(Form::Tuple);
    if (!fields || fields->items != std::vector<ValueType>{UInt16}) call.reject(0, "the bits of a bfloat16, as (x,)");
    return narrow_from_bits(call.builder, call[0].real(), NarrowFloat::BFloat16).real();
  };
  for (const auto& [name, source] :
       {std::pair<const char*, Source>{"float", [](Invocation& call) { return call.as(0, Float32); }},
        {"double", [](Invocation& call) { return call.as(0, Float64); }},
        {"bfloat16raw", raw}}) {
    const auto saturates = [](Invocation& call) { return call.builder.share(ir::convert(call.integer(1), Bool)); };
    table.add(cat("cuda.fp8.cvt_", name, "_to_fp8"), "x saturate fp8_kind", [=, source = source](Invocation& call) {
      const int64_t kind = call.constant(2);
      if (kind != 0 && kind != 1) call.reject(2, "E4M3 or E5M2");
      const NarrowFloat format = kind == 0 ? NarrowFloat::E4M3 : NarrowFloat::E5M2;
      return number(narrow_bits(call.builder, to_float8(call.builder, source(call), format, saturates(call))));
    });
    table.add(cat("cuda.fp8.cvt_", name, "_to_e8m0"), "x saturate rounding", [=, source = source](Invocation& call) {
      const int64_t mode = call.constant(2);
      if (mode != 1 && mode != 2) call.reject(2, "cudaRoundZero or cudaRoundPosInf");
      return number(narrow_bits(call.builder,
                                to_power_of_two(call.builder, source(call), ir::boolean(mode == 2), saturates(call))));
    });
  }
  table.add("cuda.fp8.cvt_e8m0_to_bf16raw", "x", [](Invocation& call) {
    const Value power = narrow_from_bits(call.builder, ir::convert(call.integer(0), UInt8), NarrowFloat::E8M0);
    return tuple({number(narrow_bits(call.builder, {encoded_type(NarrowFloat::BFloat16), power.parts}))}, {"x"});
  });
}

bool is_of_bfloat16(Invocation& call) { return is_bfloat16(call[0].type); }
bool is_of_time(Invocation& call) { return format_of<TimeFormat>(call[0].type).has_value(); }

void keep_bfloat16_in_maths(Table& table) {
  for (const char* name :
       {"sin", "cos", "ceil", "floor", "trunc", "sqrt", "log", "log2", "log10", "exp", "exp2", "fabs", "tanh"}) {
    extend_row(table, cat("math.", name), is_of_bfloat16, [](Invocation& call, const Lowering& usual) {
      const Value result = usual(call);
      return result.scalar() == Float32 ? nearest_bfloat16(call.builder, result.real()) : result;
    });
  }
  const auto is_signed_quantity = [](Invocation& call) {
    const std::optional<TimeFormat> time = format_of<TimeFormat>(call[0].type);
    return is_of_bfloat16(call) || (time && !time->is_date);
  };
  for (const char* name : {"builtins.abs", "operator.abs"}) {
    extend_row(table, name, is_signed_quantity,
               [](Invocation& call, const Lowering&) { return Value{call[0].type, {absolute(call[0].real())}}; });
  }
}

void add_time_functions(Table& table) {
  table.add("numpy.isnat", "x", [](Invocation& call) {
    if (!is_of_time(call)) call.reject(0, "a datetime64 or timedelta64");
    return number(is_not_a_time(call[0]));
  });
  for (const auto& [name, op, skips_nat] : {std::tuple{"numpy.minimum", Op::Min, false},
                                            {"numpy.maximum", Op::Max, false},
                                            {"numpy.fmin", Op::Min, true},
                                            {"numpy.fmax", Op::Max, true}}) {
    extend_row(table, name, is_of_time, [op = op, skips_nat = skips_nat](Invocation& call, const Lowering& usual) {
      const auto result = call.has(2) ? std::nullopt : extreme_time(call.builder, op, call[0], call[1], skips_nat);
      return result ? *result : usual(call);
    });
  }
}

}  // namespace

void add_encodings(Table& table) {
  add_bfloat16_arithmetic(table);
  add_bfloat16_conversions(table);
  add_float8_conversions(table);
  keep_bfloat16_in_maths(table);
  add_time_functions(table);
}

}  // namespace lanewise::frontend
