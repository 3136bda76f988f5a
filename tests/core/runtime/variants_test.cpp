#include "runtime/kernel/variants.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace lanewise::runtime {
namespace {

constexpr int64_t kModerate = int64_t{1} << 30;

/// The variants of a kernel that takes a float32 matrix and an int64.
class Variants : public testing::Test {
 protected:
  struct Call {
    int64_t rows = 100, columns = 100, number = 5;
    Dim3 grid = {4}, block = {32};
    bool disjoint = true;
  };

  /// The assumptions of the variant that serves `call`.
  ir::Assumptions launch(const Call& call) {
    const std::vector<int64_t> values = {0, call.rows, call.columns, call.columns, 1, call.number};
    const std::vector<uint64_t> words(values.begin(), values.end());
    const Facts facts{call.grid, call.block, words, true, call.disjoint};
    for (const ir::Assumptions& variant : variants) {
      if (Requirements(variant, types).are_met_by(facts)) return variant;
    }
    variants.push_back(choose_assumptions(facts, types, arrays, variants, fills_tables));
    EXPECT_TRUE(Requirements(variants.back(), types).are_met_by(facts));
    return variants.back();
  }

  std::vector<Scalar> types = {Scalar::Buffer, Scalar::Int64, Scalar::Int64,
                               Scalar::Int64,  Scalar::Int64, Scalar::Int64};
  std::vector<ArrayParameter> arrays = {{"a", {Scalar::Float32, 2, Order::C, 4}, 4, 0, true, true, 0}};
  std::vector<ir::Assumptions> variants;
  bool fills_tables = false;
};

TEST_F(Variants, TheFirstAssumesAllThatTheCompilerProfitsFrom) {
  const ir::Assumptions first = launch({.rows = 2, .columns = 3});
  EXPECT_EQ(first.block, Dim3{32});
  EXPECT_EQ(first.max_grid.x, 65535U);
  EXPECT_EQ(first.max_global_size, kModerate);
  EXPECT_TRUE(first.small_arrays && first.disjoint);
  const std::vector<ir::Interval> expected = {{1, kModerate}, {3, 3}, {3, 3}, {1, 1}, {1, kModerate}};
  EXPECT_EQ(std::vector(first.inputs.begin() + 1, first.inputs.end()), expected);
}

TEST_F(Variants, AFactThatFailedOnceIsNotAssumedAgain) {
  launch({.disjoint = false});
  const ir::Assumptions second = launch({.number = -1});
  EXPECT_FALSE(second.disjoint);
  EXPECT_EQ(second.inputs.back(), ir::Interval::of(Scalar::Int32));
}

TEST_F(Variants, AKernelThatFillsTablesHasTiersForShortLoops) {
  fills_tables = true;
  EXPECT_EQ(launch({.number = 64}).inputs.back(), (ir::Interval{1, 1 << 11}));
  EXPECT_EQ(launch({.number = 5000}).inputs.back(), (ir::Interval{0, 1 << 18}));
  EXPECT_EQ(launch({.number = 1 << 20}).inputs.back(), (ir::Interval{0, kModerate}));
  EXPECT_EQ(variants.size(), 3U);
}

TEST_F(Variants, AThinGridIsTakenToStayThin) {
  EXPECT_EQ(launch({.grid = {10, 1}, .block = {16, 8}}).max_grid.y, 1U);
  EXPECT_EQ(launch({.grid = {10, 2}, .block = {16, 8}}).max_grid.y, 3U);
}

TEST_F(Variants, TheGridHasThreeTiers) {
  EXPECT_EQ(launch({.grid = {65535}}).max_grid.x, 65535U);
  EXPECT_EQ(launch({.grid = {65536}}).max_grid.x, kModerate / 32);
  EXPECT_EQ(launch({.grid = {kModerate / 32 + 1}}).max_global_size, ir::Assumptions().max_global_size);
}

TEST_F(Variants, EveryLaunchMeetsItsAssumptionsAndTheirNumberStaysSmall) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 2000; ++round) {
    const auto any = [&](int bits) { return static_cast<int64_t>(random() >> (64 - bits) >> random() % bits); };
    const Call call{any(40),
                    any(40),
                    any(63) - any(63),
                    {static_cast<uint32_t>(1 + any(30))},
                    {static_cast<uint32_t>(1 + any(10))},
                    random() % 8 != 0};
    const ir::Assumptions used = launch(call);
    EXPECT_EQ(used.block.value_or(call.block), call.block);
    EXPECT_LE(call.grid.x, used.max_grid.x);
    EXPECT_LE(int64_t{call.grid.x} * call.block.x, used.max_global_size);
    EXPECT_TRUE(used.inputs.empty() || (used.inputs[2].contains(call.columns) && used.inputs[5].contains(call.number)));
  }
  EXPECT_LE(variants.size(), 25U);
}

}  // namespace
}  // namespace lanewise::runtime
