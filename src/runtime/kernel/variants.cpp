#include "runtime/kernel/variants.h"

#include <algorithm>
#include <array>

#include "runtime/queue/reports.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

using ir::Interval;

/// Sums of two such numbers, and their products with small constants, stay in 32 bits or near.
constexpr int64_t kModerate = int64_t{1} << 30;
/// One loop of the first length, or two nested ones of the second, cannot take a slowly growing cell past 32 bits.
constexpr std::array kLoopLengths = {Interval{0, 1 << 18}, Interval{0, 1 << 11}};
/// The sides of an image or a matrix are mostly so short that sums of a few of their products fit in 32 bits.
constexpr int64_t kShortSide = 1 << 14;
constexpr uint32_t kShortGrid = 65535;
/// The longest row that is worth a variant of its own.
constexpr int64_t kShortRow = 8;
/// An array with many times more rows than columns is a list of records, and only their number is likely to change.
constexpr int64_t kTallness = 16, kShortRowOfTall = 64;
/// A grid that is so many times longer than it is wide will seldom get wider.
constexpr uint64_t kThinness = 8;
constexpr size_t kMaxBlockShapes = 8;
/// After this many, one last variant assumes nothing.
constexpr size_t kMaxVariants = 24;

Interval value_of(uint64_t word, Scalar type) {
  const ir::Wide value = is_signed(type) ? ir::Wide{static_cast<int64_t>(word)} : ir::Wide{word};
  return {value, value};
}

/// The narrowest tier of `type` that holds `values`.
Interval tier_for(Interval values, Scalar type) {
  const Interval all = Interval::of(type);
  if (size_of(type) == 4 && values.within({0, kModerate})) return {0, kModerate};
  if (size_of(type) < 8) return values.low >= 0 ? Interval{0, all.high} : all;
  for (const Interval tier : {Interval{0, kModerate}, Interval::of(Scalar::Int32).meet(all)}) {
    if (values.within(tier)) return tier;
  }
  return all;
}

std::vector<Interval> choose_ranges(const Facts& facts, std::span<const Scalar> types,
                                    std::span<const ArrayParameter> arrays, std::span<const Interval> before,
                                    bool fills_tables) {
  std::vector<Interval> seen, ranges;
  for (size_t word = 0; word < types.size(); ++word) {
    const Interval value = value_of(facts.words[word], types[word]);
    seen.push_back(before.empty() ? value : value.join(before[word]));
    ranges.push_back(is_integer(types[word]) ? tier_for(seen.back(), types[word]) : Interval::of(types[word]));
    if (!fills_tables || ranges.back() != Interval{0, kModerate}) continue;
    for (const Interval tier : kLoopLengths) ranges.back() = seen.back().within(tier) ? tier : ranges.back();
  }
  for (const ArrayParameter& array : arrays) {
    const int ndim = array.type.ndim;
    const ir::Wide rows = ndim > 1 ? value_of(facts.words[array.word + 1], types[array.word + 1]).low : 0;
    const ir::Wide longest = std::clamp<ir::Wide>(rows / kTallness, kShortRow, kShortRowOfTall);
    const auto is_short = [&](Interval values) { return ndim > 1 && values.single() && values.within({0, longest}); };
    const int64_t adjacent = array.element_bytes / array.type.unit;
    for (int axis = 0; axis < ndim; ++axis) {
      const size_t extent = array.word + 1 + axis;
      const size_t stride = extent + ndim;
      ranges[extent].low = 0;
      if (axis > 0 && is_short(seen[extent])) ranges[extent] = seen[extent];
      const bool is_adjacent = seen[stride].single() && (seen[stride].low == adjacent || seen[stride].low == -adjacent);
      if (is_short(seen[stride]) || is_adjacent) ranges[stride] = seen[stride];
    }
  }
  return ranges;
}

size_t count_block_shapes(std::span<const ir::Assumptions> variants, const std::optional<Dim3>& next) {
  std::vector<std::optional<Dim3>> shapes = {next};
  for (const ir::Assumptions& variant : variants) {
    if (std::find(shapes.begin(), shapes.end(), variant.block) == shapes.end()) shapes.push_back(variant.block);
  }
  return shapes.size();
}

/// Gangs must not lie along an axis that has too few threads to fill them, if another has enough.
void note_thin_axes(ir::Assumptions& chosen, const Facts& facts, const ir::Assumptions* last) {
  if (!chosen.block) return;
  for (const auto axis : {&Dim3::x, &Dim3::y, &Dim3::z}) {
    const uint32_t side = *chosen.block.*axis, blocks = (kWarpSize - 1) / side;
    const bool was_thin = last == nullptr || last->max_grid.*axis <= blocks;
    const bool stays_thin = last == nullptr && facts.grid.count() >= kThinness * (facts.grid.*axis);
    if (side > 1 && side < chosen.block->count() && facts.grid.*axis <= blocks && was_thin)
      chosen.max_grid.*axis = stays_thin ? facts.grid.*axis : blocks;
  }
}

/// Along y and z every valid launch is short, so only x has tiers.
void limit_grid(ir::Assumptions& chosen, const Facts& facts, const ir::Assumptions* last) {
  const int64_t global_size = int64_t{facts.grid.x} * facts.block.value_or(Dim3()).x;
  if (global_size > kModerate || (last != nullptr && last->max_global_size > kModerate)) return;
  chosen.max_global_size = kModerate;
  const bool is_short = facts.grid.x <= kShortGrid && (last == nullptr || last->max_grid.x <= kShortGrid);
  chosen.max_grid.x = is_short ? kShortGrid : kModerate / chosen.block.value_or(Dim3()).x;
}

/// Only the first variant of a launch in two or more dimensions assumes these, so they cost one compilation at most.
void note_short_sides(ir::Assumptions& chosen, const Facts& facts, std::span<const Scalar> types) {
  if (!chosen.block || (facts.grid.y == 1 && chosen.block->y == 1)) return;
  for (const auto axis : {&Dim3::x, &Dim3::y, &Dim3::z}) {
    const auto blocks = static_cast<uint32_t>(kShortSide / (*chosen.block.*axis));
    if (facts.grid.*axis <= blocks) chosen.max_grid.*axis = std::min(chosen.max_grid.*axis, blocks);
  }
  for (size_t word = 0; word < types.size(); ++word) {
    if (is_integer(types[word]) && value_of(facts.words[word], types[word]).within({0, kShortSide}))
      chosen.inputs[word] = chosen.inputs[word].meet({0, kShortSide});
  }
}

/// Likewise for any launch. A size that cannot be 0 needs no test before a division or a loop.
void note_positive_numbers(ir::Assumptions& chosen, const Facts& facts, std::span<const Scalar> types) {
  for (size_t word = 0; word < types.size(); ++word) {
    // A 1 may be a flag.
    if (is_integer(types[word]) && chosen.inputs[word].low == 0 && value_of(facts.words[word], types[word]).low > 1)
      chosen.inputs[word].low = 1;
  }
}

}  // namespace

Requirements::Requirements(const ir::Assumptions& assumptions, std::span<const Scalar> word_types)
    : block_(assumptions.block),
      max_grid_(assumptions.max_grid),
      max_global_size_(assumptions.max_global_size),
      small_arrays_(assumptions.small_arrays),
      disjoint_(assumptions.disjoint),
      gapless_(assumptions.gapless) {
  for (size_t word = 0; word < assumptions.inputs.size(); ++word) {
    const Interval range = assumptions.inputs[word];
    if (range == Interval::of(word_types[word])) continue;
    ranges_.push_back({word, static_cast<uint64_t>(range.low), static_cast<uint64_t>(range.high - range.low)});
  }
}

ir::Assumptions choose_assumptions(const Facts& facts, std::span<const Scalar> word_types,
                                   std::span<const ArrayParameter> arrays, std::span<const ir::Assumptions> earlier,
                                   bool fills_tables) {
  ir::Assumptions chosen;
  if (earlier.size() >= kMaxVariants) return chosen;
  const ir::Assumptions* last = earlier.empty() ? nullptr : &earlier.back();
  if (count_block_shapes(earlier, facts.block) <= kMaxBlockShapes) chosen.block = facts.block;
  limit_grid(chosen, facts, last);
  note_thin_axes(chosen, facts, last);
  chosen.inputs = choose_ranges(facts, word_types, arrays, last != nullptr ? last->inputs : std::span<const Interval>(),
                                fills_tables);
  if (last == nullptr) note_short_sides(chosen, facts, word_types);
  if (last == nullptr) note_positive_numbers(chosen, facts, word_types);
  chosen.small_arrays = facts.small_arrays && (last == nullptr || last->small_arrays);
  chosen.disjoint = facts.disjoint && (last == nullptr || last->disjoint);
  chosen.gapless = facts.gapless && (last == nullptr || last->gapless);
  return chosen;
}

ir::Assumptions tailor_assumptions(TailoredTo fixed, const Facts& facts, std::span<const Scalar> word_types,
                                   std::span<const ArrayParameter> arrays, std::span<const ir::Assumptions> earlier) {
  ir::Assumptions chosen = choose_assumptions(facts, word_types, arrays, {});
  if (fixed == TailoredTo::Launch) chosen.max_grid = facts.grid;
  const auto value = [&](size_t word) { return value_of(facts.words[word], word_types[word]); };
  std::vector<size_t> sizes;
  for (const ArrayParameter& array : arrays) {
    for (int k = 1; k <= 2 * array.type.ndim; ++k) sizes.push_back(array.word + k);
  }
  for (const size_t word : sizes) chosen.inputs[word] = value(word);

  const auto has_same_sizes = [&](const ir::Assumptions& other) {
    return std::all_of(sizes.begin(), sizes.end(), [&](size_t word) { return other.inputs[word] == value(word); });
  };
  const ir::Wide largest = std::max<ir::Wide>(facts.largest_array_bytes, facts.threads());
  const auto may_be_size = [&](ir::Wide number) {
    if (fixed == TailoredTo::Launch) return number >= 0 && number <= largest;
    return number > 1 && std::ranges::any_of(sizes, [&](size_t word) { return value(word).low % number == 0; });
  };
  for (size_t word = 0; word < word_types.size(); ++word) {
    if (!is_integer(word_types[word]) || chosen.inputs[word].single()) continue;
    Interval seen = value(word);
    for (const ir::Assumptions& other : earlier) {
      if (!other.inputs[word].single() || has_same_sizes(other)) seen = seen.join(other.inputs[word]);
    }
    chosen.inputs[word] = seen.single() && may_be_size(seen.low) ? seen : tier_for(seen, word_types[word]);
  }
  return chosen;
}

std::string key_of(const ir::Assumptions& assumptions) {
  // Taken apart whole, so that a new assumption cannot be left out.
  const auto& [block, max_grid, max_global_size, inputs, small_arrays, disjoint, gapless] = assumptions;
  const auto show = [](Interval range) {
    return cat(static_cast<int64_t>(range.low), "..", static_cast<uint64_t>(range.high));
  };
  return cat(block ? to_string(*block) : "any", to_string(max_grid), max_global_size, small_arrays ? " small" : "",
             gapless ? " gapless" : "", disjoint ? " disjoint " : " ", join(inputs, ",", show));
}

}  // namespace lanewise::runtime
