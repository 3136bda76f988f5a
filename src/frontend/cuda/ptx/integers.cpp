// PTX's integer arithmetic.
#include "frontend/cuda/ptx/instruction.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

Value saturated(const Value& wide) { return least(greatest(wide, INT32_MIN), INT32_MAX).to(Scalar::Int32); }

/// a + b or a - b, which takes the carry in if the name ends in `c`, and gives it out with `.cc`.
void write_sum(Instruction& in, const Value& a, const Value& b, bool subtracts) {
  const auto combine = [&](const Value& x, const Value& y) { return subtracts ? x - y : x + y; };
  if (a.type() == Scalar::Int32 && in.take("sat")) return in.write(saturated(combine(a.to(Scalar::Int64), b)));
  const bool takes = in.name().ends_with('c'), gives = in.take("cc");
  if (!takes && !gives) return in.write(combine(a, b));

  const Value carry = in.surroundings.carry(), x = in.keep(a.to(integer_of(a.bits()))),
              partial = in.keep(combine(x, b));
  const Value total = takes ? in.keep(combine(partial, in.surroundings.load(Scalar::Bool, carry, 1, false))) : partial;
  const Value has_wrapped = subtracts ? (partial > x) | (total > partial) : (partial < x) | (total < partial);
  if (gives) in.surroundings.store(carry, has_wrapped, 1, false);
  in.write(total);
}

Value read_product(Instruction& in) {
  const Scalar type = in.take_integer_type().scalar;
  Value a = in.read(1, type), b = in.read(2, type);
  if (in.name().ends_with("24")) {
    const Value whole = ((a << 8) >> 8).to(Scalar::Int64) * ((b << 8) >> 8);
    return (in.take({"hi", "lo"}) == "hi" ? whole >> 16 : whole).to(type);
  }
  if (a.bits() < 64 && in.take("wide")) return a.to(integer_of(2 * a.bits(), is_signed(type))) * b;
  return in.take({"hi", "lo"}) == "hi" ? apply(Op::MulHigh, a, b) : a * b;
}

/// Rounds towards zero. By zero, a GPU gives all ones.
void divide_integers(Instruction& in) {
  const Scalar type = in.take_integer_type().scalar;
  const Value a = in.read(1, type), b = in.read(2, type);
  const auto size = [](const Value& x) { return apply(Op::Abs, x).to(integer_of(x.bits())); };
  Value quotient = in.keep(apply(Op::FloorDiv, size(a), size(b)).to(type));
  if (is_signed(type)) quotient = select((a ^ b) < 0, -quotient, quotient);
  in.write(select(differs(b, 0), in.name() == "div" ? quotient : a - quotient * b, -1));
}

Value part_of_word(const Value& x, int index, int bits) { return (x << (32 - bits * (index + 1))) >> (32 - bits); }

void dot_product(Instruction& in) {
  const bool is_four = in.name() == "dp4a";
  const int first = !is_four && in.take({"hi", "lo"}) == "hi" ? 2 : 0;
  const Scalar a_type = in.take_integer_type().scalar, b_type = in.take_integer_type().scalar;
  const Value a = in.read(1, a_type), b = in.read(2, b_type);
  Value sum = in.read(3, Scalar::UInt32);
  for (int i = 0; i < (is_four ? 4 : 2); ++i)
    sum = sum + part_of_word(a, i, is_four ? 8 : 16) * part_of_word(b, first + i, 8);
  in.write(sum);
}

/// The video instructions, on the two or four parts of a word in their usual order.
void combine_parts(Instruction& in) {
  const std::string name(in.name());
  const int count = name.back() - '0', bits = 32 / count, mask = (1 << bits) - 1;
  const int lowest = is_signed(in.take_integer_type().scalar) ? -(1 << (bits - 1)) : 0;
  const Scalar a_type = in.take_integer_type().scalar, b_type = in.take_integer_type().scalar;
  const Value a = in.read(1, a_type), b = in.read(2, b_type);
  const bool saturates = in.take("sat"), sums = in.take("add");
  const auto combine = [&](const Value& x, const Value& y) {
    if (name.starts_with("vadd")) return x + y;
    if (name.starts_with("vsub")) return x - y;
    if (name.starts_with("vabsdiff")) return greatest(x, y) - least(x, y);
    return name.starts_with("vmin") ? least(x, y) : greatest(x, y);
  };
  Value result = sums ? in.read(3, Scalar::UInt32) : u32(0);
  for (int i = 0; i < count; ++i) {
    Value part = combine(part_of_word(a, i, bits).to(Scalar::Int32), part_of_word(b, i, bits).to(Scalar::Int32));
    if (saturates) part = least(greatest(part, lowest), lowest + mask);
    result = result + (sums ? part.to(Scalar::UInt32) : (part.to(Scalar::UInt32) & mask) << (bits * i));
  }
  in.write(result);
}

}  // namespace

void add_integer_instructions(Table& table) {
  table["add"] = table["addc"] = table["sub"] = table["subc"] = [](Instruction& in) {
    const Scalar type = in.take_integer_type().scalar;
    write_sum(in, in.read(1, type), in.read(2, type), in.name().starts_with("sub"));
  };
  table["mul"] = table["mul24"] = [](Instruction& in) { in.write(read_product(in)); };
  table["mad"] = table["madc"] = table["mad24"] = [](Instruction& in) {
    const Value product = read_product(in);
    write_sum(in, product, in.read(3, product.type()), false);
  };
  table["div"] = table["rem"] = divide_integers;
  table["dp4a"] = table["dp2a"] = dot_product;
  for (const std::string name : {"vadd", "vsub", "vabsdiff", "vmin", "vmax"})
    table[name + '2'] = table[name + '4'] = combine_parts;
  table["sad"] = [](Instruction& in) {
    const Scalar type = in.take_integer_type().scalar;
    const Value a = in.read(1, type), b = in.read(2, type);
    in.write(in.read(3, type) + (greatest(a, b) - least(a, b)));
  };
  table["min"] = table["max"] = [](Instruction& in) {
    const Scalar type = in.take_integer_type().scalar;
    const Value chosen = apply(in.name() == "min" ? Op::Min : Op::Max, in.read(1, type), in.read(2, type));
    in.write(in.take("relu") ? greatest(chosen, 0) : chosen);
  };
  table["abs"] = table["neg"] = [](Instruction& in) {
    in.write(apply(in.name() == "abs" ? Op::Abs : Op::Neg, in.read(1, in.take_integer_type().scalar)));
  };
}

}  // namespace lanewise::frontend::cuda::ptx
