// PTX's moves, logic and operations on bits.
#include "frontend/cuda/ptx/instruction.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

Value read_bits(Instruction& in) { return in.read(1, in.take_integer_type().scalar); }
Value read_word(Instruction& in, size_t index) { return in.read(index, Scalar::UInt32); }
/// The lowest `count` bits of `like`'s type.
Value low_ones(const Value& like, const Value& count) { return ~(like.like(-1) << count); }

/// It also packs a vector into a register, and unpacks one.
void move_register(Instruction& in) {
  const Type type = in.take_type();
  const size_t targets = in.operand(0).parts.size(), sources = in.operand(1).parts.size();
  const int count = static_cast<int>(std::max(targets, sources));
  if (count == 0) return in.write(in.read(1, type.scalar));
  if (count == 3 || type.bits() < 8 * count) in.refuse("such a vector");
  const Scalar whole = integer_of(type.bits()), part = integer_of(type.bits() / count);
  Value packed = sources == 0 ? in.read(1, whole) : Value(ir::constant(whole, 0));
  for (size_t i = 0; i < sources; ++i) {
    packed = packed | in.read(in.operand(1).parts[i], part).to(whole) << (8 * size_of(part) * i);
  }
  if (targets == 0) in.write(packed);
  for (size_t i = 0; i < targets; ++i) in.write(in.operand(0).parts[i], (packed >> (8 * size_of(part) * i)).to(part));
}

void extract_field(Instruction& in) {
  const Value a = read_bits(in), start = read_word(in, 2) & 0xff, length = read_word(in, 3) & 0xff;
  const Value mask = in.keep(low_ones(a, length)), field = (a >> start) & mask;
  if (!is_signed(a.type())) return in.write(field);
  const Value is_negative = differs(length, 0) & differs((a >> (start + length - 1)) & 1, 0);
  in.write(field | select(is_negative, ~mask, 0));
}

void permute_bytes(Instruction& in) {
  const Value bytes = in.keep(read_bits(in).to(Scalar::UInt64) | read_word(in, 2).to(Scalar::UInt64) << 32);
  Value selectors = read_word(in, 3);
  // Each mode is four fixed lists of selectors.
  constexpr std::pair<std::string_view, uint64_t> kModes[] = {
      {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670}, {"rc8", 0x3333'2222'1111'0000},
      {"ecl", 0x3333'3222'3211'3210}, {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010}};
  for (const auto& [mode, lists] : kModes) {
    if (in.take(mode)) selectors = in.keep((bytes.like(lists) >> (selectors & 3) * 16).to(Scalar::UInt32));
  }
  Value result = u32(0);
  for (int i = 0; i < 4; ++i) {
    const Value selector = selectors >> 4 * i, byte = (bytes >> (selector & 7) * 8).to(Scalar::UInt32) & 0xff;
    result = result | select(equals(selector & 8, 0), byte, (byte >> 7) * 0xff) << 8 * i;
  }
  in.write(result);
}

/// Bit 4a + 2b + c of `truth` is the result for those bits of the last `count` operands.
Value by_truth_table(const Value* operands, int count, uint64_t truth) {
  if (count == 0) return u32((truth & 1) != 0 ? ~0U : 0);
  const int half = 1 << (count - 1);
  const uint64_t low = truth & ((1U << half) - 1), high = truth >> half & ((1U << half) - 1);
  const Value without = by_truth_table(operands + 1, count - 1, low);
  return low == high ? without : without ^ (operands[0] & by_truth_table(operands + 1, count - 1, low ^ high));
}

void funnel_shift(Instruction& in) {
  const Value both = read_bits(in).to(Scalar::UInt64) | read_word(in, 2).to(Scalar::UInt64) << 32;
  const Value count = in.take({"clamp", "wrap"}) == "clamp" ? least(read_word(in, 3), 32) : read_word(in, 3) & 31;
  in.write((in.take({"l", "r"}) == "l" ? (both << count) >> 32 : both >> count).to(Scalar::UInt32));
}

void find_highest_bit(Instruction& in) {
  Value a = read_bits(in);
  if (is_signed(a.type())) a = a ^ (a >> (a.bits() - 1));
  const Value zeros = apply(Op::LeadingZeros, a).to(Scalar::UInt32);
  in.write(select(differs(a, 0), in.take("shiftamt") ? zeros : u32(a.bits() - 1) - zeros, -1));
}

}  // namespace

void add_bit_instructions(Table& table) {
  table["mov"] = move_register;
  for (const auto& [name, op] : {std::pair("and", Op::And), {"or", Op::Or}, {"xor", Op::Xor}}) {
    table[name] = [op = op](Instruction& in) {
      const Type type = in.take_type();
      if (type.is_real()) in.refuse();
      in.write(apply(op, in.read(1, type.scalar), in.read(2, type.scalar)));
    };
  }
  table["not"] = [](Instruction& in) { in.write(~(in.take("pred") ? in.read(1, Scalar::Bool) : read_bits(in))); };
  table["cnot"] = [](Instruction& in) { in.write(equals(read_bits(in), 0)); };
  table["shl"] = table["shr"] = [](Instruction& in) {
    const Value a = read_bits(in), count = a.bits() < 32 ? least(read_word(in, 2), 32) : read_word(in, 2);
    in.write(in.name() == "shl" ? a << count : a >> count);
  };
  table["popc"] = [](Instruction& in) { in.write(apply(Op::PopCount, read_bits(in))); };
  table["clz"] = [](Instruction& in) { in.write(apply(Op::LeadingZeros, read_bits(in))); };
  table["brev"] = [](Instruction& in) { in.write(apply(Op::ReverseBits, read_bits(in))); };
  table["bfind"] = find_highest_bit;
  table["bfe"] = extract_field;
  table["bfi"] = [](Instruction& in) {
    const Value a = read_bits(in), start = read_word(in, 3) & 0xff;
    const Value mask = in.keep(low_ones(a, read_word(in, 4) & 0xff) << start);
    in.write((in.read(2, a.type()) & ~mask) | ((a << start) & mask));
  };
  table["bmsk"] = [](Instruction& in) {
    const Value start = read_bits(in), length = read_word(in, 2);
    const bool wraps = in.take({"clamp", "wrap"}) == "wrap";
    in.write(low_ones(start, wraps ? length & 31 : length) << (wraps ? start & 31 : start));
  };
  table["prmt"] = permute_bytes;
  table["lop3"] = [](Instruction& in) {
    const Value operands[] = {read_bits(in), read_word(in, 2), read_word(in, 3)};
    in.write(by_truth_table(operands, 3, in.read_constant(4)));
  };
  table["shf"] = funnel_shift;
  table["selp"] = [](Instruction& in) {
    const Scalar type = in.take_type().scalar;
    in.write(select(in.read(3, Scalar::Bool), in.read(1, type), in.read(2, type)));
  };
  table["slct"] = [](Instruction& in) {
    const Scalar type = in.take_type().scalar;
    in.write(select(in.read(3, in.take_type().scalar) >= 0, in.read(1, type), in.read(2, type)));
  };
}

}  // namespace lanewise::frontend::cuda::ptx
