#include "backends/cpu/scheduler.h"

#include <gtest/gtest.h>

#include <functional>
#include <thread>
#include <vector>

#include "runtime/queue/reports.h"

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;
using Cancelled = const std::atomic<uint32_t>&;

class FunctionJob final : public Job {
 public:
  using Function = std::function<void(uint64_t unit, Cancelled cancelled)>;

  FunctionJob(Division division, Function function, int rounds = 1)
      : Job(division), function_(std::move(function)), rounds_(rounds) {}

  void run(uint64_t first, uint64_t count) noexcept override {
    for (uint64_t unit = first; unit < first + count; ++unit) function_(unit, cancelled());
  }
  bool end_round() noexcept override { return --rounds_ > 0; }

 private:
  Function function_;
  int rounds_;
};

struct Line {
  void run(Division division, FunctionJob::Function function, int rounds = 1) {
    scheduler.run(sequence, std::make_unique<FunctionJob>(division, std::move(function), rounds));
  }
  bool wait(std::chrono::nanoseconds patience = 60s) {
    return scheduler.wait(*sequence, sequence->idle_flag(), patience);
  }

  Scheduler& scheduler = Scheduler::instance();
  runtime::Reports reports;
  std::shared_ptr<Sequence> sequence = std::make_shared<Sequence>(reports);
};

TEST(Scheduler, EachUnitRunsOnceInEachRoundAndJobsRunInOrder) {
  const auto submit_many = [] {
    Line line;
    std::vector<int> counts(257);
    int expected = 0;
    for (int job = 0; job < 300; ++job) {
      const int rounds = 1 + job % 3;
      const auto step = [&counts, expected, rounds](uint64_t unit, Cancelled /*cancelled*/) {
        EXPECT_GE(counts[unit], expected);
        EXPECT_LT(counts[unit]++, expected + rounds);
      };
      line.run({.units = counts.size(), .is_bounded = job % 2 == 0}, step, rounds);
      expected += rounds;
      if (job % 7 == 0) {
        EXPECT_TRUE(line.wait());
      }
    }
    ASSERT_TRUE(line.wait());
    EXPECT_EQ(counts, std::vector(counts.size(), expected));
  };
  std::vector<std::jthread> users;
  users.reserve(3);
  for (int i = 0; i < 3; ++i) users.emplace_back(submit_many);
}

TEST(Scheduler, WorkRunsThoughNobodyWaits) {
  Line line;
  std::atomic<int> done = 0;
  line.run({.units = 100, .is_bounded = true}, [&](uint64_t /*unit*/, Cancelled /*cancelled*/) { ++done; });
  while (!line.sequence->is_idle()) std::this_thread::yield();
  EXPECT_EQ(done, 100);
}

TEST(Scheduler, ASequenceRunsWhileAnotherHoldsEverySeat) {
  Line hog;
  Line other;
  std::atomic<int> started = 0;
  std::atomic<bool> released = false;
  hog.run({.units = 10'000, .max_chunk = 1}, [&](uint64_t /*unit*/, Cancelled /*cancelled*/) {
    ++started;
    while (!released) std::this_thread::yield();
  });
  while (started < hog.scheduler.seats()) hog.wait(1ms);
  other.run({}, [&](uint64_t /*unit*/, Cancelled /*cancelled*/) { released = true; });
  EXPECT_TRUE(hog.wait());
  EXPECT_TRUE(other.wait());
}

TEST(Scheduler, AWaiterNeverRunsAJobThatMayNotEnd) {
  Line line;
  for (int i = 0; i < 100; ++i) {
    std::thread::id runner;
    line.run({}, [&](uint64_t /*unit*/, Cancelled /*cancelled*/) { runner = std::this_thread::get_id(); });
    ASSERT_TRUE(line.wait());
    EXPECT_NE(runner, std::this_thread::get_id());
  }
}

TEST(Scheduler, CancellingStopsAJobDropsTheNextAndStillReachesPoints) {
  Line line;
  std::atomic<int> inside = 0;
  bool next_ran = false;
  line.run({.units = 50}, [&](uint64_t /*unit*/, Cancelled cancelled) {
    ++inside;
    while (cancelled == 0) std::this_thread::yield();
    --inside;
  });
  line.run({}, [&](uint64_t /*unit*/, Cancelled /*cancelled*/) { next_ran = true; });
  const auto point = std::make_shared<Point>();
  line.scheduler.reach(line.sequence, point);
  while (inside == 0) line.wait(1ms);

  line.scheduler.cancel(Scheduler::Jobs::All);
  EXPECT_EQ(inside, 0);
  EXPECT_TRUE(line.wait());
  EXPECT_FALSE(next_ran);
  EXPECT_TRUE(point->is_reached);
}

}  // namespace
}  // namespace lanewise::cpu
