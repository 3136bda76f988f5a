// Threads that use the runtime at once, with no interpreter's lock between them. The sanitizers run these too.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <barrier>
#include <thread>
#include <vector>

#include "ir/module.h"
#include "lanewise/lanewise.h"
#include "runtime/critical_work.h"
#include "runtime/device/device_state.h"
#include "trace/subscriber.h"

namespace lanewise {
namespace {

using namespace std::chrono_literals;
using testing::Each;

constexpr int kThreads = 4;
/// The first is launched on the caller's thread, and the last is shared among the workers.
constexpr int kSizes[] = {7, 3000, 150'000};

void in_threads(auto work) {
  std::barrier start(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int number = 0; number < kThreads; ++number) {
    threads.emplace_back([&, number] {
      start.arrive_and_wait();
      work(number);
    });
  }
}

/// Repeats `action` on a thread of its own while the result lives.
std::jthread meanwhile(auto action) {
  return std::jthread([action](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      action();
      std::this_thread::sleep_for(100us);
    }
  });
}

class Concurrency : public testing::Test {
 protected:
  /// Its kernels are not compiled yet, so threads meet there too.
  KernelSet kernels = load_kernels(TESTS_FOLDER "/saved/version1.lwk");
  Kernel scale = kernels["scale"];
  Device device{"cpu"};
  Queue shared{device};

  Array ones(const Queue& queue, int size) const {
    Array array = queue.empty<float>(size);
    queue.fill(array, 1);
    return array;
  }
  void multiply(const Queue& queue, const Array& array, float factor) const {
    queue.launch(scale, LaunchShape::covering(array.size()), {array, factor});
  }
  static std::vector<float> ends_of(const Queue& queue, const Array& array) {
    return queue.to_host<float>(array.slice(0, 0, 2, array.size() - 1));
  }

  void work_on_every_kind_of_queue(int number) const {
    const Queue queues[] = {shared, device.default_queue(), Queue::linked(device), Queue(device)};
    for (int round = 0; round < 24; ++round) {
      const Queue& queue = queues[(round + number) % 4];
      const Array array = ones(queue, kSizes[round % 3]);
      multiply(queue, array, static_cast<float>(number));
      multiply(queue, ones(queue, kSizes[round % 3]), -1);  // Its memory goes back to the pool while it is in use.
      const Queue& next = queues[round % 4];
      next.barrier({queue.barrier()});
      multiply(next, array, 2);
      EXPECT_THAT(ends_of(next, array), Each(2 * number));
    }
  }
};

TEST_F(Concurrency, ThreadsShareQueuesKernelsAndThePool) {
  const auto tidying = meanwhile([&] { device.trim(); });
  in_threads([&](int number) { work_on_every_kind_of_queue(number); });
}

TEST_F(Concurrency, SubscribersComeAndGoWhileThreadsWork) {
  struct Counter final : trace::Subscriber {
    std::string name() const override { return "counter"; }
    void receive(trace::Point /*point*/, const trace::Record& /*record*/) override {
      EXPECT_FALSE(is_finished);
      ++records;
    }
    void finish() override { is_finished = true; }

    std::atomic<int> records = 0;
    bool is_finished = false;
  };
  const auto lasting = std::make_shared<Counter>();
  const trace::Subscription subscription(lasting, trace::points_of({trace::Point::TaskBegin}));
  const auto passing = meanwhile([] {
    const trace::Subscription brief(std::make_shared<Counter>(), trace::points_of(""));
    std::this_thread::sleep_for(1ms);
  });
  in_threads([&](int number) { work_on_every_kind_of_queue(number); });
  EXPECT_EQ(lasting->records, kThreads * 24 * 6);
}

TEST_F(Concurrency, ThreadsReplayOneGraphAndReadItsEvents) {
  const Array array = ones(shared, kSizes[1]);
  const Graph graph = Graph::capture(shared, [&] { multiply(shared, array, 2); });
  in_threads([&](int /*number*/) {
    for (int round = 0; round < 16; ++round) {
      const Event event = graph.replay();
      EXPECT_LE(event.start_ns(), event.end_ns());
    }
  });
  EXPECT_THAT(ends_of(shared, array), Each(0x1p64F));
}

TEST_F(Concurrency, ALaunchThatWaitsGetsItsOwnErrorAndNoOther) {
  const Kernel cooperate = kernels["cooperate"];
  in_threads([&](int number) {
    const bool strays = number % 2 == 1;
    std::vector<float> a(64), total(1);
    std::vector<uint32_t> votes(strays ? 1 : 2);
    int errors = 0;
    for (int round = 0; round < 30; ++round) {
      try {
        shared.launch(cooperate, {50, 64, 256}, {a, total, votes});
      } catch (const DeviceError&) {
        ++errors;
      }
    }
    EXPECT_EQ(errors, strays ? 30 : 0);
  });
}

TEST_F(Concurrency, ALaunchThatAnotherThreadCancelsNeverPassesForComplete) {
  const auto cancelling = meanwhile(runtime::cancel_all_work);
  in_threads([&](int number) {
    const Queue queue = number % 2 == 0 ? shared : Queue(device);
    for (int round = 0; round < 30; ++round) {
      std::vector<float> values(kSizes[2], 1);
      try {
        multiply(queue, values, 3);
        EXPECT_EQ(values.front() + values.back(), 6);
      } catch (const DeviceError& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("cancelled"));
      }
    }
  });
}

TEST_F(Concurrency, CodeOutlivesItsKernelUntilItsLaunchesHaveEnded) {
  in_threads([&](int /*number*/) {
    const Array array = ones(shared, kSizes[2]);
    for (int round = 0; round < 3; ++round) {
      shared.launch(Kernel(scale.specialize({array, 2}).module()), LaunchShape::covering(array.size()), {array, 2});
    }
    EXPECT_THAT(ends_of(shared, array), Each(8));
  });
}

TEST(CriticalWork, NoneIsUnderWayWhileItIsHeldBack) {
  int steps = 0;
  const auto working = meanwhile([&] {
    const runtime::CriticalWork outer;
    ++steps;
    std::this_thread::yield();
    const runtime::CriticalWork inner;
    ++steps;
  });
  for (int seen = 0; seen < 40; std::this_thread::sleep_for(300us)) {
    runtime::hold_back_critical_work(60s);
    seen = steps;
    runtime::allow_critical_work();
    ASSERT_EQ(seen % 2, 0);
  }
}

}  // namespace
}  // namespace lanewise
