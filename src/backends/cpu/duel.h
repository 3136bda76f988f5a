// Which of two versions of a kernel is faster, from launches that need not do the same work.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace lanewise::cpu {

/// The two run in pairs of turns, and swap places from one pair to the next, so that work which grows, shrinks or
/// alternates favours neither. In doubt the holder wins.
class Duel {
 public:
  bool is_rivals_turn() const { return (turns_.size() + 1) / 2 % 2 == 1; }

  /// A launch by whoever's turn it is. A turn lasts until it is long enough to time.
  void add(int64_t busy_ns, double threads) {
    open_ns_ += static_cast<double>(busy_ns);
    open_threads_ += threads;
    if (open_ns_ < kShortestTurnNs) return;
    double& best = is_rivals_turn() ? rival_ns : holder_ns;
    turns_.push_back(open_ns_ / open_threads_);
    best = best == 0 ? turns_.back() : std::min(best, turns_.back());
    open_ns_ = open_threads_ = 0;
  }

  /// Nothing while it goes on.
  std::optional<bool> has_rival_won() const {
    const size_t pairs = turns_.size() / 2;
    if (pairs == 0 || turns_.size() % 2 != 0) return std::nullopt;
    size_t wins = 0;
    for (size_t pair = 0; pair < pairs; ++pair) wins += turns_[2 * pair + 1 - pair % 2] < turns_[2 * pair + pair % 2];
    const double ratio = rival_ns / holder_ns;
    if (ratio > (pairs == 1 ? 1.6 : 1.05) || pairs - wins > 1) return false;
    if (pairs == 2 && wins == 2 && ratio < 0.75) return true;
    if (pairs < kMostPairs) return std::nullopt;
    return ratio < 0.96;
  }

  /// Of one thread, in each side's best turn.
  double holder_ns = 0, rival_ns = 0;

 private:
  static constexpr double kShortestTurnNs = 500'000;
  static constexpr size_t kMostPairs = 4;

  std::vector<double> turns_;
  double open_ns_ = 0, open_threads_ = 0;
};

}  // namespace lanewise::cpu
