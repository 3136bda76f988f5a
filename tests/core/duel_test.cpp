#include "backends/cpu/duel.h"

#include <gtest/gtest.h>

#include <functional>

namespace lanewise {
namespace {

/// `work(launch)` is what the holder would take, in milliseconds.
bool rival_wins(double rival_share, const std::function<double(int)>& work) {
  cpu::Duel duel;
  for (int launch = 0; !duel.has_rival_won(); ++launch)
    duel.add(static_cast<int64_t>(1e6 * work(launch) * (duel.is_rivals_turn() ? rival_share : 1)), 1000);
  return duel.has_rival_won().value();
}

TEST(Duel, AClearlyFasterRivalWinsAndATieGoesToTheHolder) {
  for (const double length : {0.01, 5.0}) {
    EXPECT_TRUE(rival_wins(0.5, [&](int) { return length; }));
    EXPECT_TRUE(rival_wins(0.9, [&](int) { return length; }));
    EXPECT_FALSE(rival_wins(0.99, [&](int) { return length; }));
    EXPECT_FALSE(rival_wins(3, [&](int) { return length; }));
  }
}

TEST(Duel, WorkThatShrinksOrAlternatesDoesNotMakeASlowerRivalWin) {
  EXPECT_FALSE(rival_wins(1.1, [](int launch) { return 100.0 / (launch + 1); }));
  EXPECT_FALSE(rival_wins(1.1, [](int launch) { return launch % 2 == 0 ? 10 : 1; }));
  EXPECT_FALSE(rival_wins(1.1, [](int launch) { return launch % 2 == 0 ? 1 : 10; }));
}

}  // namespace
}  // namespace lanewise
