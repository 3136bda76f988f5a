// PTX's floating-point arithmetic, conversions and comparisons. An `.approx` instruction gives the accurate result,
// which is within the error that PTX allows it.
#include <cmath>
#include <limits>

#include "frontend/cuda/ptx/instruction.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

using Numbers = std::vector<Value>;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Value flushed(Instruction& in, const Value& number, const Type& type) {
  if (type.scalar == Scalar::Float64) return number;
  const Value x = in.keep(number);
  const double smallest = type.element().name == "f16" ? 0x1p-14 : 0x1p-126;
  return select(apply(Op::Abs, x) < smallest, apply(Op::CopySign, x.like(0), x), x);
}

/// `.sat` and `.relu`.
Value clamped(Instruction& in, const Value& number, std::string_view how) {
  if (how.empty()) return number;
  const Value x = in.keep(number);
  return how == "sat" ? select(x > 0, least(x, 1), 0) : select(x <= 0, x.like(0), x);
}

/// The neighbour of `nearest` that a directed rounding wants, given on which side of the exact value `nearest` lies.
Value directed(const Value& nearest, const Value& is_above, const Value& is_below, std::string_view rounding) {
  const Value bits = nearest.as(integer_of(nearest.bits(), true)), is_negative = bits < 0;
  const Value is_large = select(is_negative, is_below, is_above), is_small = select(is_negative, is_above, is_below);
  const Value outward = rounding == "rz" ? Value(ir::boolean(false)) : rounding == "rm" ? is_negative : ~is_negative;
  return (bits + (outward & is_small) - (~outward & is_large)).as(nearest.type());
}

Value nearest_bfloat(Instruction& in, const Value& number) {
  Value bits = in.keep(number.to(Scalar::Float32).as(Scalar::UInt32));
  if (number.type() == Scalar::Float64) {
    // Rounding to an odd float first makes the second rounding right.
    const Value cut = in.keep(encode(in, number, *type_named("f32"), "rz"));
    bits = in.keep(cut.as(Scalar::UInt32) | differs(number, cut));
  }
  return select(is_nan(number), u32(0x7fff), (bits + 0x7fff + ((bits >> 16) & 1)) >> 16).to(Scalar::UInt16);
}

void add_float_arithmetic(Table& table, const char* name, size_t count, Value (*compute)(const Numbers&)) {
  table[name] = [=](Instruction& in) {
    const Type type = in.take_type();
    const bool flushes = in.take("ftz");
    const std::string_view clamp = in.take({"sat", "relu"});
    in.take({"rn", "approx", "full"});
    const bool keeps_nan = (in.name() == "min" || in.name() == "max") && in.take("NaN");
    Numbers operands;
    for (size_t i = 1; i <= count; ++i) operands.push_back(in.read(i, type.scalar));
    if (in.operand_count() > count + 1) in.refuse("so many operands");
    in.write(for_numbers(in, type, operands, [&](Numbers x) {
      for (Value& number : x) number = flushes ? flushed(in, number, type) : number;
      const Value result = keeps_nan ? select(~(is_nan(x[0]) | is_nan(x[1])), compute(x), kNan) : compute(x);
      return clamped(in, flushes ? flushed(in, result, type) : result, clamp);
    }));
  };
}

Value integer_to_real(Instruction& in, const Value& x, const Type& to, std::string_view rounding) {
  const bool is_plain = to.kind == Type::Kind::Float;
  if (rounding == "rn" && is_plain) return x.to(to.scalar);
  if (x.bits() < 64) return encode(in, x.to(Scalar::Float64), to, rounding);
  if (!is_plain || to.scalar == Scalar::Float16) in.refuse();
  const Value nearest = in.keep(x.to(to.scalar)), back = in.keep(nearest.to(x.type()));
  return directed(nearest, (nearest >= (is_signed(x.type()) ? 0x1p63 : 0x1p64)) | (back > x), back < x, rounding);
}

Value saturate_integer(const Value& x, Scalar type) {
  const ir::Interval range = ir::Interval::of(type).meet(ir::Interval::of(x.type()));
  return least(greatest(x, Value(ir::constant(x.type(), range.low))), Value(ir::constant(x.type(), range.high)))
      .to(type);
}

void convert_number(Instruction& in) {
  const Type to = in.take_type(), from = in.take_type();
  if (from.is_pair || to.kind == Type::Kind::Predicate || from.kind == Type::Kind::Predicate) in.refuse();
  if (!from.is_real() && !to.is_real()) {
    const Value x = in.read(1, from.scalar);
    return in.write(in.take("sat") ? saturate_integer(x, to.scalar) : x.to(to.scalar));
  }
  const bool flushes = in.take("ftz");
  const std::string_view clamp = in.take({"sat", "relu"}), whole = in.take({"rni", "rzi", "rmi", "rpi"});
  std::string_view rounding =
      to.kind == Type::Kind::Tf32 ? in.take({"rna", "rn", "rz"}) : in.take({"rn", "rz", "rm", "rp"});
  if (rounding.empty()) rounding = "rn";

  const auto convert_one = [&](size_t index) {
    Value x = in.read(index, from.scalar);
    if (!from.is_real()) return clamp.empty() ? integer_to_real(in, x, to, rounding) : (in.refuse(), x);
    x = decode(x, from);
    if (flushes && from.scalar == Scalar::Float32) x = flushed(in, x, from);
    if (!whole.empty()) {
      x = apply(whole == "rni" ? Op::Rint : whole == "rzi" ? Op::Trunc : whole == "rmi" ? Op::Floor : Op::Ceil, x);
    }
    if (!to.is_real()) return to.bits() == 8 ? saturate_integer(x.to(Scalar::Int32), to.scalar) : x.to(to.scalar);
    x = encode(in, clamped(in, x, clamp), to.element(), rounding);
    return flushes && to.scalar == Scalar::Float32 ? flushed(in, x, to) : x;
  };
  if (!to.is_pair) return in.write(convert_one(1));
  const Value high = convert_one(1);
  in.write(pair_of(convert_one(2), high));
}

Value read_comparison(Instruction& in, const Type& type) {
  if (type.is_pair) in.refuse();
  Value a = in.read(1, type.scalar), b = in.read(2, type.scalar);
  if (type.is_real()) a = decode(a, type), b = decode(b, type);
  if (type.is_real() && in.take("ftz")) a = flushed(in, a, type), b = flushed(in, b, type);
  Value unordered = is_nan(a) | is_nan(b);
  if (in.take("nan")) return unordered;
  if (in.take("num")) return ~unordered;
  constexpr std::pair<const char*, Op> kTests[] = {{"eq", Op::Eq}, {"ne", Op::Ne}, {"lt", Op::Lt}, {"le", Op::Le},
                                                   {"gt", Op::Gt}, {"ge", Op::Ge}, {"lo", Op::Lt}, {"ls", Op::Le},
                                                   {"hi", Op::Gt}, {"hs", Op::Ge}};
  for (const auto& [name, op] : kTests) {
    if (in.take(name)) return op == Op::Ne && type.is_real() ? (a < b) | (a > b) : apply(op, a, b);
    if (in.take(std::string(name) + "u")) return apply(op, a, b) | unordered;
  }
  in.refuse();
}

void compare_numbers(Instruction& in) {
  const Type result = in.name() == "set" ? in.take_type() : *type_named("pred");
  const Value holds = in.keep(read_comparison(in, in.take_type()));
  const std::string_view logic = in.take({"and", "or", "xor"});
  const auto combined = [&](const Value& x) {
    return logic.empty() ? x
                         : apply(logic == "and"  ? Op::And
                                 : logic == "or" ? Op::Or
                                                 : Op::Xor,
                                 x, in.read(3, Scalar::Bool));
  };
  if (result.kind == Type::Kind::Predicate) return in.write(combined(holds), combined(~holds));
  if (result.is_pair) in.refuse();
  in.write(result.is_real() ? encode(in, combined(holds).to(Scalar::Float32), result)
                            : -combined(holds).to(result.scalar));
}

void test_number(Instruction& in) {
  const Value size = apply(Op::Abs, in.read(1, in.take_type().scalar));
  const double smallest = size.type() == Scalar::Float32 ? 0x1p-126 : 0x1p-1022;
  const Value is_subnormal = (size > 0) & (size < smallest);
  if (in.take("finite")) return in.write(size < HUGE_VAL);
  if (in.take("infinite")) return in.write(equals(size, HUGE_VAL));
  if (in.take("number")) return in.write(~is_nan(size));
  if (in.take("notanumber")) return in.write(is_nan(size));
  // PTX counts zero as normal.
  if (in.take("normal")) return in.write((size < HUGE_VAL) & ~is_subnormal);
  in.take("subnormal") ? in.write(is_subnormal) : in.refuse();
}

}  // namespace

Value decode(const Value& value, const Type& type) {
  if (type.kind == Type::Kind::Bfloat) return (value.to(Scalar::UInt32) << 16).as(Scalar::Float32);
  if (type.kind == Type::Kind::Tf32) return (value & 0xffffe000).as(Scalar::Float32);
  return type.scalar == Scalar::Float16 ? value.to(Scalar::Float32) : value;
}

Value encode(Instruction& in, const Value& number, const Type& type, std::string_view rounding) {
  if (type.kind == Type::Kind::Float && (rounding == "rn" || type.bits() >= number.bits())) {
    return number.to(type.scalar);
  }
  const Value x = in.keep(number);
  if (type.kind == Type::Kind::Tf32) {
    const Value bits = x.to(Scalar::Float32).as(Scalar::UInt32);
    const Value half = rounding == "rn" ? ((bits >> 13) & 1) + 0xfff : u32(rounding == "rna" ? 0x1000 : 0);
    return select(is_nan(x), u32(0x7fffe000), (bits + half) & 0xffffe000);
  }
  Value nearest = in.keep(type.kind == Type::Kind::Bfloat ? nearest_bfloat(in, x) : x.to(type.scalar));
  if (rounding == "rn") return nearest;
  return directed(nearest, x<decode(nearest, type), x> decode(nearest, type), rounding);
}

Value half_of(const Value& pair, int index, const Type& element) {
  return (pair >> 16 * index).to(Scalar::UInt16).as(element.scalar);
}

Value pair_of(const Value& low, const Value& high) {
  return low.as(Scalar::UInt16).to(Scalar::UInt32) | high.as(Scalar::UInt16).to(Scalar::UInt32) << 16;
}

Value for_numbers(Instruction& in, const Type& type, const Numbers& operands,
                  const std::function<Value(const Numbers&)>& compute) {
  const Type element = type.element();
  Numbers results;
  for (int half = 0; half < (type.is_pair ? 2 : 1); ++half) {
    Numbers numbers;
    for (const Value& operand : operands) {
      const Value number = decode(type.is_pair ? half_of(operand, half, element) : operand, element);
      // A float has twice the digits of a 16-bit type, so rounding twice is harmless, except after a product and a sum.
      numbers.push_back(element.bits() == 16 && operands.size() == 3 ? number.to(Scalar::Float64) : number);
    }
    results.push_back(encode(in, compute(numbers), element));
  }
  return type.is_pair ? pair_of(results[0], results[1]) : results[0];
}

void add_float_instructions(Table& table) {
  const auto add = [&](const char* name, size_t count, Value (*compute)(const Numbers&)) {
    add_float_arithmetic(table, name, count, compute);
  };
  add("add", 2, [](const Numbers& x) { return x[0] + x[1]; });
  add("sub", 2, [](const Numbers& x) { return x[0] - x[1]; });
  add("mul", 2, [](const Numbers& x) { return apply(Op::RoundedMul, x[0], x[1]); });
  add("div", 2, [](const Numbers& x) { return apply(Op::Div, x[0], x[1]); });
  add("fma", 3, [](const Numbers& x) { return apply(Op::Fma, x[0], x[1], x[2]); });
  table["mad"] = table["fma"];
  add("min", 2, [](const Numbers& x) { return least(x[0], x[1]); });
  add("max", 2, [](const Numbers& x) { return greatest(x[0], x[1]); });
  add("copysign", 2, [](const Numbers& x) { return apply(Op::CopySign, x[1], x[0]); });
  add("abs", 1, [](const Numbers& x) { return apply(Op::Abs, x[0]); });
  add("neg", 1, [](const Numbers& x) { return -x[0]; });
  add("rcp", 1, [](const Numbers& x) { return apply(Op::Div, x[0].like(1), x[0]); });
  add("sqrt", 1, [](const Numbers& x) { return apply(Op::Sqrt, x[0]); });
  add("rsqrt", 1, [](const Numbers& x) { return apply(Op::Div, x[0].like(1), apply(Op::Sqrt, x[0])); });
  add("sin", 1, [](const Numbers& x) { return apply(Op::Sin, x[0]); });
  add("cos", 1, [](const Numbers& x) { return apply(Op::Cos, x[0]); });
  add("lg2", 1, [](const Numbers& x) { return apply(Op::Log2, x[0]); });
  add("ex2", 1, [](const Numbers& x) { return apply(Op::Exp2, x[0]); });
  add("tanh", 1, [](const Numbers& x) { return apply(Op::Tanh, x[0]); });
  table["testp"] = test_number;
}

void add_conversions_and_comparisons(Table& table) {
  table["cvt"] = convert_number;
  table["setp"] = table["set"] = compare_numbers;
}

}  // namespace lanewise::frontend::cuda::ptx
