// NVIDIA's libdevice and half-precision functions, whose names say their types.
#include <numbers>

#include "frontend/python/intrinsics/invocation.h"
#include "frontend/python/operators.h"

namespace lanewise::frontend {
namespace {

using enum Scalar;
using Operands = const std::vector<Expr>&;
using Formula = std::function<Expr(Builder&, Operands)>;
using Row = std::pair<std::string, Op>;

/// A row that converts its arguments to `types` first.
void add_typed(Table& table, const std::string& name, const Overload& types, Lowering lower) {
  table.add(name, std::string_view("x y z").substr(0, 2 * types.size() - 1),
            [types, lower = std::move(lower)](Invocation& call) {
              Invocation converted = call.with(items_of(tuple_of_numbers(call.resolved({&types, 1}))));
              return lower(converted);
            });
}

Lowering by_formula(size_t arity, Formula formula) {
  return [arity, formula = std::move(formula)](Invocation& call) {
    std::vector<Expr> operands(arity);
    for (size_t k = 0; k < arity; ++k) operands[k] = call.real(k);
    return number(formula(call.builder, operands));
  };
}

Formula instruction(Op op) {
  return [op](Builder&, Operands x) { return library_call(op, x); };
}

Expr reciprocal(const Expr& x) { return like(x, 1) / x; }

class Libdevice {
 public:
  explicit Libdevice(Table& table) : table_(table) {}

  void add(const std::string& name, const Overload& types, Lowering lower) {
    add_typed(table_, "cuda.libdevice." + name, types, std::move(lower));
  }
  void add(const std::string& name, const Overload& types, Formula formula) {
    add(name, types, by_formula(types.size(), std::move(formula)));
  }

  /// The float64 function, and the float32 one with an "f" after its name. `others` are the types that follow the
  /// floats.
  void add_pair(const std::string& name, size_t floats, const auto& how, const Overload& others = {}) {
    for (const Scalar type : {Float64, Float32}) {
      Overload types(floats, type);
      types.insert(types.end(), others.begin(), others.end());
      add(type == Float32 ? name + 'f' : name, types, how);
    }
  }

  Lowering row(const std::string& name) const { return table_.rows.at(name).lower; }

 private:
  Table& table_;
};

/// sin(pi * x) or cos(pi * x). Taking whole and half turns off first is exact, and makes the zeros exact too.
Expr half_turns(Builder& builder, const Expr& turns, bool cosine) {
  const Expr x = builder.share(turns), half = like(x, 0.5);
  const Expr whole = builder.share(compute(Op::Rint, x)), rest = x - whole;
  const Expr value = compute(Op::Sin, like(x, std::numbers::pi) * (cosine ? half - absolute(rest) : rest));
  return value * select(eq(compute(Op::Floor, whole * half), whole * half), like(x, 1), like(x, -1));
}

/// The x >= 0 whose erf is `inner` and whose erfc is `outer`. Of the two, which add up to 1, the smaller is trusted.
Expr inverse_error(Builder& builder, const Expr& given_inner, const Expr& given_outer) {
  const Expr inner = builder.share(given_inner), outer = builder.share(given_outer);
  const auto real = [&](double value) { return like(inner, value); };
  const Expr is_central = lt(inner, outer);
  // Winitzki's approximation is within 0.3%, and each of Halley's steps triples the correct digits.
  constexpr double kShape = 0.147;
  const Expr log = builder.share(
      select(is_central, compute(Op::Log1p, -(inner * inner)), compute(Op::Log, outer * (real(1) + inner))));
  const Expr shift = builder.share(real(2 / (std::numbers::pi * kShape)) + log * real(0.5));
  const Expr guess = compute(Op::Sqrt, compute(Op::Sqrt, shift * shift - log / real(kShape)) - shift);
  Expr x = builder.share(select(lt(inner, real(0.01)), inner / real(2 * std::numbers::inv_sqrtpi), guess));

  for (int step = 0; step < 4; ++step) {
    const Expr excess = builder.share(select(is_central, compute(Op::Erf, x) - inner, outer - compute(Op::Erfc, x)));
    x = builder.share(x - excess / (real(2 * std::numbers::inv_sqrtpi) * compute(Op::Exp, -(x * x)) + x * excess));
  }
  return select(is_zero(outer), infinity_like(x), x);
}

Expr inverse_erfc(Builder& builder, const Expr& value) {
  const Expr y = builder.share(value), one = like(y, 1);
  return compute(Op::CopySign, inverse_error(builder, absolute(one - y), select(gt(y, one), like(y, 2) - y, y)),
                 one - y);
}

void add_inverse_error_functions(Libdevice& library) {
  const auto add = [&](const std::string& name, Expr (*wide)(Builder&, const Expr&)) {
    library.add_pair(name, 1, Formula([wide](Builder& builder, Operands x) {
                       return ir::convert(wide(builder, builder.share(ir::convert(x[0], Float64))), x[0]->type);
                     }));
  };
  add("erfcinv", inverse_erfc);
  add("erfinv", [](Builder& builder, const Expr& y) {
    return compute(Op::CopySign, inverse_error(builder, absolute(y), like(y, 1) - absolute(y)), y);
  });
  add("normcdfinv",
      [](Builder& builder, const Expr& p) { return like(p, -std::numbers::sqrt2) * inverse_erfc(builder, p + p); });
}

void add_float_functions(Libdevice& library) {
  for (const ir::OpInfo& row : ir::kOps) {
    if (has(row.op, ir::Trait::Maths)) library.add_pair(std::string(row.spelling), row.arity, instruction(row.op));
  }
  for (const auto& [name, op] : {Row{"fabs", Op::Abs}, {"fmin", Op::Min}, {"fmax", Op::Max}, {"nearbyint", Op::Rint}}) {
    library.add_pair(name, ir::info(op).arity, instruction(op));
  }
  for (const char* name : {"ldexp", "scalbn"}) library.add_pair(name, 1, instruction(Op::Ldexp), {Int32});
  for (const char* name : {"frexp", "modf"}) library.add_pair(name, 1, library.row(cat("math.", name)));
  const auto add = [&](const std::string& name, size_t arity, const Formula& formula) {
    library.add_pair(name, arity, formula);
  };
  add("rsqrt", 1, [](Builder&, Operands x) { return reciprocal(compute(Op::Sqrt, x[0])); });
  add("rcbrt", 1, [](Builder&, Operands x) { return reciprocal(compute(Op::Cbrt, x[0])); });
  add("sinpi", 1, [](Builder& builder, Operands x) { return half_turns(builder, x[0], false); });
  add("cospi", 1, [](Builder& builder, Operands x) { return half_turns(builder, x[0], true); });
  add("normcdf", 1, [](Builder&, Operands x) {
    return like(x[0], 0.5) * compute(Op::Erfc, x[0] * like(x[0], -std::numbers::sqrt2 / 2));
  });
  add("fdim", 2, [](Builder& builder, Operands x) {
    const Expr a = builder.share(x[0]), b = builder.share(x[1]);
    return select(ge(b, a), like(a, 0), a - b);
  });
  add("llrint", 1, [](Builder&, Operands x) { return ir::convert(compute(Op::Rint, x[0]), Int64); });
  add("llround", 1, [](Builder&, Operands x) { return ir::convert(compute(Op::Round, x[0]), Int64); });
  library.add_pair("powi", 1, Formula([](Builder& builder, Operands x) { return integer_power(builder, x[0], x[1]); }),
                   {Int32});
  library.add_pair("sincos", 1, Lowering([](Invocation& call) {
                     const Expr x = call.builder.share(call.real(0));
                     return tuple_of_numbers({compute(Op::Sin, x), compute(Op::Cos, x)});
                   }));
  library.add_pair("sincospi", 1, Lowering([](Invocation& call) {
                     const Expr x = call.builder.share(call.real(0));
                     return tuple_of_numbers({half_turns(call.builder, x, false), half_turns(call.builder, x, true)});
                   }));
  // These give the accurate result, which lies within the error that NVIDIA allows the fast one.
  for (const std::string name :
       {"sinf", "cosf", "tanf", "expf", "exp10f", "logf", "log2f", "log10f", "powf", "sincosf"}) {
    library.add("fast_" + name, Overload(name == "powf" ? 2 : 1, Float32), library.row("cuda.libdevice." + name));
  }
  library.add("fast_fdividef", {Float32, Float32}, instruction(Op::Div));
  library.add("saturatef", {Float32}, [](Builder&, Operands x) {
    return compute(Op::Min, compute(Op::Max, x[0], like(x[0], 0)), like(x[0], 1));
  });
  for (const auto& [letter, type] : {std::pair{'f', Float32}, {'d', Float64}}) {
    library.add(cat(letter, "div_rn"), {type, type}, instruction(Op::Div));
    library.add(cat(letter, "sqrt_rn"), {type}, instruction(Op::Sqrt));
    library.add(cat(letter, "rcp_rn"), {type}, [](Builder&, Operands x) { return reciprocal(x[0]); });
    library.add(cat(letter, "mul_rn"), {type, type}, instruction(Op::RoundedMul));
    // Written as a fused operation, a sum cannot be fused with its neighbours, which is what this one is for.
    library.add(cat(letter, "add_rn"), {type, type},
                [](Builder&, Operands x) { return compute(Op::Fma, x[0], like(x[0], 1), x[1]); });
    library.add(type == Float32 ? "fmaf_rn" : "fma_rn", Overload(3, type), instruction(Op::Fma));
    library.add(cat("isnan", letter), {type},
                [](Builder& builder, Operands x) { return ir::convert(is_nan(builder.share(x[0])), Int32); });
    library.add(cat("isinf", letter), {type},
                [](Builder&, Operands x) { return ir::convert(is_infinite(x[0]), Int32); });
    library.add(type == Float32 ? "finitef" : "isfinited", {type},
                [](Builder&, Operands x) { return ir::convert(is_finite(x[0]), Int32); });
    library.add(cat("signbit", letter), {type}, [](Builder&, Operands x) {
      return ir::convert(is_negative(ir::bitcast(x[0], x[0]->type == Float32 ? Int32 : Int64)), Int32);
    });
  }
  library.add("fsub_rn", {Float32, Float32},
              [](Builder&, Operands x) { return compute(Op::Fma, x[1], like(x[1], -1), x[0]); });
}

/// libdevice declares every integer as signed, also where it computes as if it were not.
Formula computed_in(Scalar type, Op op, Scalar result) {
  return [=](Builder&, std::vector<Expr> x) {
    for (Expr& operand : x) operand = ir::convert(operand, type);
    return ir::convert(ir::make(op, std::move(x)), result);
  };
}

void add_integer_functions(Libdevice& library) {
  for (const auto& [prefix, type] : {std::pair{"", Int32}, {"u", UInt32}}) {
    const auto exact = [type = type](const Expr& x) { return ir::convert(ir::convert(x, type), Int64); };
    library.add(cat(prefix, "sad"), Overload(3, Int32), [exact](Builder&, Operands x) {
      return ir::convert(absolute(exact(x[0]) - exact(x[1])), Int32) + x[2];
    });
    for (const int round_up : {0, 1}) {
      library.add(
          cat(prefix, round_up != 0 ? "rhadd" : "hadd"), {Int32, Int32}, [exact, round_up](Builder&, Operands x) {
            return ir::convert(compute(Op::Shr, exact(x[0]) + exact(x[1]) + ir::int64(round_up), ir::int64(1)), Int32);
          });
    }
    library.add(cat(prefix, "mul24"), {Int32, Int32}, [type = type](Builder&, Operands x) {
      const Expr spare = ir::constant(type, 8);
      const auto low_bits = [&](const Expr& value) {
        return compute(Op::Shr, compute(Op::Shl, ir::convert(value, type), spare), spare);
      };
      return ir::convert(low_bits(x[0]) * low_bits(x[1]), Int32);
    });
  }
  for (const auto& [wide, type, bits] : {std::tuple{"", Int32, UInt32}, {"ll", Int64, UInt64}}) {
    library.add(cat(wide, "abs"), {type}, instruction(Op::Abs));
    for (const Op op : {Op::Min, Op::Max}) {
      library.add(cat(wide, ir::info(op).text), {type, type}, instruction(op));
      library.add(cat('u', wide, ir::info(op).text), {type, type}, computed_in(bits, op, type));
    }
    for (const Op op : {Op::PopCount, Op::LeadingZeros, Op::FindFirstSet, Op::ReverseBits}) {
      library.add(cat(ir::info(op).text, wide), {type}, computed_in(bits, op, op == Op::ReverseBits ? type : Int32));
    }
    const std::string high = type == Int32 ? "mulhi" : "mul64hi";
    library.add(high, {type, type}, instruction(Op::MulHigh));
    library.add('u' + high, {type, type}, computed_in(bits, Op::MulHigh, type));
  }
}

void add_conversions(Libdevice& library) {
  const auto bits = [&](const std::string& name, Scalar from, Scalar to) {
    library.add(name, {from}, [to](Builder&, Operands x) { return ir::bitcast(x[0], to); });
  };
  bits("float_as_int", Float32, Int32);
  bits("int_as_float", Int32, Float32);
  bits("double_as_longlong", Float64, Int64);
  bits("longlong_as_double", Int64, Float64);
  for (const auto& [name, shift] : {std::pair{"double2loint", 0}, {"double2hiint", 32}}) {
    library.add(name, {Float64}, [shift = shift](Builder&, Operands x) {
      return ir::convert(compute(Op::Shr, ir::bitcast(x[0], Int64), ir::int64(shift)), Int32);
    });
  }
  library.add("hiloint2double", {Int32, Int32}, [](Builder&, Operands x) {
    const Expr high = compute(Op::Shl, ir::convert(x[0], Int64), ir::int64(32));
    return ir::bitcast(high | ir::convert(ir::convert(x[1], UInt32), Int64), Float64);
  });
  library.add("double2float_rn", {Float64}, [](Builder&, Operands x) { return ir::convert(x[0], Float32); });
  for (const auto& [real_name, real] : {std::pair{"float", Float32}, {"double", Float64}}) {
    for (const auto& [name, exact, declared] :
         {std::tuple{"int", Int32, Int32}, {"uint", UInt32, Int32}, {"ll", Int64, Int64}, {"ull", UInt64, Int64}}) {
      library.add(cat(name, '2', real_name, "_rn"), {declared}, [exact = exact, real = real](Builder&, Operands x) {
        return ir::convert(ir::convert(x[0], exact), real);
      });
      for (const auto& [mode, op] : {Row{"_rn", Op::Rint}, {"_rz", Op::Trunc}, {"_ru", Op::Ceil}, {"_rd", Op::Floor}}) {
        library.add(cat(real_name, '2', name, mode), {real},
                    [op = op, exact = exact, declared = declared](Builder&, Operands x) {
                      return ir::convert(ir::convert(compute(op, x[0]), exact), declared);
                    });
      }
    }
  }
}

void add_half_precision(Table& table) {
  const auto add = [&](const std::string& name, size_t arity, Formula formula) {
    add_typed(table, "cuda.fp16.h" + name, Overload(arity, Float16), by_formula(arity, std::move(formula)));
  };
  for (const Op op :
       {Op::Add,   Op::Sub, Op::Mul,  Op::Div,   Op::Fma,  Op::Neg,   Op::Abs,  Op::Min,   Op::Max, Op::Eq,
        Op::Ne,    Op::Lt,  Op::Le,   Op::Gt,    Op::Ge,   Op::Sin,   Op::Cos,  Op::Tanh,  Op::Log, Op::Log2,
        Op::Log10, Op::Exp, Op::Exp2, Op::Exp10, Op::Sqrt, Op::Floor, Op::Ceil, Op::Trunc, Op::Rint}) {
    add(std::string(ir::info(op).text), ir::info(op).arity, instruction(op));
  }
  add("rcp", 1, [](Builder&, Operands x) { return reciprocal(x[0]); });
  add("rsqrt", 1, [](Builder&, Operands x) {
    return ir::convert(reciprocal(compute(Op::Sqrt, ir::convert(x[0], Float32))), Float16);
  });
}

}  // namespace

void add_libdevice(Table& table) {
  Libdevice library(table);
  add_float_functions(library);
  add_inverse_error_functions(library);
  add_integer_functions(library);
  add_conversions(library);
  add_half_precision(table);
}

}  // namespace lanewise::frontend
