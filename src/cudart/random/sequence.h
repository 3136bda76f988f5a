// The order in which a generator of cuRAND's host API gives its numbers.
//
// It has many subsequences, which take turns to give a group of numbers: four for Philox, and otherwise one, or a pair
// of normal ones. The offset counts Philox's numbers, and the others' groups.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "lanewise_random/distributions.h"

namespace lanewise::cudart::random {

template <class State>
class Sequence {
 public:
  static constexpr uint64_t kPerTurn = std::is_same_v<State, curandStatePhilox4_32_10> ? 4 : 1;

  Sequence(uint64_t seed, uint64_t offset, size_t subsequences)
      : states_(subsequences), offset_(offset), position_(offset % (subsequences * kPerTurn)) {
    State state;
    curand_init(seed, 0, offset / (subsequences * kPerTurn) * kPerTurn, &state);
    for (size_t i = 0; i < subsequences; ++i) {
      states_[i] = state;
      if (i < position_ / kPerTurn) skipahead(kPerTurn, &states_[i]);
      if constexpr (std::is_same_v<State, curandStateMRG32k3a>) {
        skipahead_subsequence(1, &state);
      } else {
        skipahead_sequence(1, &state);
      }
    }
  }

  /// `draw` takes a state and gives an array of one or two numbers.
  template <class Number>
  void generate(Number* output, size_t count, auto draw) {
    constexpr size_t kPerDraw = std::tuple_size_v<decltype(draw(states_.data()))>;
    constexpr size_t kGroup = std::max<size_t>(kPerTurn, kPerDraw);
    for (const Number* end = output + count; output != end;) {
      State& own = states_[position_ / kPerTurn];
      State state = own;
      std::array<Number, kGroup> group;
      for (size_t i = 0; i < kGroup; i += kPerDraw) std::ranges::copy(draw(&state), group.begin() + i);
      const size_t first = position_ % kPerTurn, taken = std::min<size_t>(kGroup - first, end - output);
      output = std::copy_n(group.begin() + first, taken, output);
      // The rest of a group is drawn again by the next call.
      if (first + taken == kGroup) own = state;
      offset_ += kPerTurn == 1 ? 1 : taken;
      position_ += kPerTurn == 1 ? 1 : taken;
      if (position_ == states_.size() * kPerTurn) position_ = 0;
    }
  }

  uint64_t offset() const { return offset_; }

 private:
  std::vector<State> states_;
  uint64_t offset_, position_;  ///< The second is within one round of turns.
};

}  // namespace lanewise::cudart::random
