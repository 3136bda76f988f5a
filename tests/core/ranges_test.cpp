#include "ir/ranges.h"

#include <gtest/gtest.h>

#include <random>

#include "ir/expr.h"

namespace lanewise::ir {
namespace {

constexpr Op kBinary[] = {Op::Add, Op::Sub, Op::Mul, Op::Min, Op::Max, Op::FloorDiv, Op::Mod, Op::And, Op::Or,
                          Op::Xor, Op::Shl, Op::Shr, Op::Eq,  Op::Ne,  Op::Lt,       Op::Le,  Op::Gt,  Op::Ge};

/// The result of `op` on 8-bit integers, as `ops.def` describes it.
int reference(Op op, int a, int b, bool is_signed) {
  const auto wrap = [&](int value) { return is_signed ? int{static_cast<int8_t>(value)} : value & 255; };
  const bool no_quotient = b == 0 || (a == -128 && b == -1);
  const int quotient = no_quotient ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  const int count = b < 0 ? 8 : std::min(b, 8);
  switch (op) {
    case Op::Add: return wrap(a + b);
    case Op::Sub: return wrap(a - b);
    case Op::Mul: return wrap(a * b);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::FloorDiv: return quotient;
    case Op::Mod: return no_quotient ? 0 : a - quotient * b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return wrap(a << count);
    case Op::Shr: return a >> count;
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::Lt: return a < b;
    case Op::Le: return a <= b;
    case Op::Gt: return a > b;
    default: return a >= b;
  }
}

/// Short ranges, mostly near zero and the ends of the type.
Interval random_range(Scalar type, std::mt19937& random) {
  const Interval whole = Interval::of(type);
  const Wide anchors[] = {whole.low, 0, whole.high, whole.low + random() % 256};
  const Wide low = std::clamp<Wide>(anchors[random() % 4] - random() % 6, whole.low, whole.high);
  return {low, std::min<Wide>(low + random() % 8, whole.high)};
}

TEST(Ranges, HoldEveryResultAndConstantsFoldToIt) {
  std::mt19937 random(1);
  for (const Scalar type : {Scalar::Int8, Scalar::UInt8}) {
    for (const Op op : kBinary) {
      for (int trial = 0; trial < 200; ++trial) {
        const Interval left = random_range(type, random);
        const Interval right = random_range(type, random);
        const Expr result = make(op, {with_range(read(0, type), left), with_range(read(1, type), right)});
        for (auto a = static_cast<int>(left.low); a <= left.high; ++a) {
          for (auto b = static_cast<int>(right.low); b <= right.high; ++b) {
            const int expected = reference(op, a, b, is_signed(type));
            ASSERT_TRUE(result->range.contains(expected)) << info(op).text << ' ' << a << ' ' << b;
            ASSERT_TRUE(is_constant(make(op, {constant(type, a), constant(type, b)}), expected))
                << info(op).text << ' ' << a << ' ' << b;
          }
        }
      }
    }
  }
}

TEST(Ranges, SayWhenArithmeticMayWrap) {
  const Expr small = with_range(read(0, Scalar::Int32), {0, 1 << 15});
  EXPECT_FALSE(may_wrap(*make(Op::Mul, {small, small})));
  EXPECT_TRUE(may_wrap(*make(Op::Mul, {small, read(1, Scalar::Int32)})));
  EXPECT_FALSE(may_wrap(*make_exact(Op::Mul, {small, read(1, Scalar::Int32)}, {0, 99})));
}

TEST(Folding, KeepsALoadWhoseValueDoesNotMatter) {
  const Expr loaded = load(Scalar::Int64, buffer(0), int64(3), 8, 0);
  EXPECT_TRUE(reads_memory(make(Op::Mul, {loaded, int64(0)})));
}

TEST(Folding, KeepsAConversionThatLosesBits) {
  const Expr wide = read(0, Scalar::Int64);
  EXPECT_FALSE(equal(convert(convert(wide, Scalar::Int32), Scalar::Int64), wide));
  EXPECT_TRUE(equal(convert(convert(with_range(wide, {0, 9}), Scalar::Int32), Scalar::Int64), wide));
}

}  // namespace
}  // namespace lanewise::ir
