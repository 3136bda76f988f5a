#include "lanewise/queue.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <thread>
#include <vector>

#include "discrete_device.h"
#include "ir/module.h"
#include "lanewise/kernel.h"
#include "runtime/queue/queue_state.h"

namespace lanewise::runtime {
namespace {

using testing::ElementsAre;
using Numbers = std::vector<int32_t>;

/// `target[i] = source[i] + amount`, for each thread `i`.
Kernel make_add() {
  ir::Module module;
  module.functions.push_back({.name = "add"});
  module.sites.emplace_back();
  ir::Function& kernel = module.kernel();
  const auto add_input = [&](const char* name, Scalar type) {
    module.inputs.push_back({type, kernel.add_variable({name, type})});
    return kernel.read(module.inputs.back().id);
  };
  std::vector<ir::Expr> offsets;
  for (const char* name : {"target", "source"}) {
    module.argument_types.emplace_back(ArrayType{Scalar::Int32, 1, Order::Any, 4});
    module.inputs.push_back({Scalar::Buffer, static_cast<uint32_t>(module.buffers.size())});
    module.buffers.push_back({name, Space::Global, Scalar::Int32});
    add_input("extent", Scalar::Int64);
    offsets.push_back(ir::make(ir::Op::Mul, {ir::position(ir::Op::GlobalIdx), add_input("stride", Scalar::Int64)}));
  }
  module.argument_types.emplace_back(Scalar::Int32);
  module.argument_names = {"target", "source", "amount"};
  const ir::Expr loaded = ir::load(Scalar::Int32, ir::buffer(1), offsets[1], 4, 0);
  const ir::Expr sum = ir::make(ir::Op::Add, {loaded, add_input("amount", Scalar::Int32)});
  kernel.body.push_back({ir::Perform{.op = ir::Op::Store, .operands = {ir::buffer(0), offsets[0], sum}, .unit = 4}});
  return Kernel(std::move(module), {.use_disk_cache = false});
}

const Kernel& add() {
  static const Kernel kKernel = make_add();
  return kKernel;
}

const LaunchShape kThree = {1, 3};

Array view_of(Numbers& numbers) {
  return Array::on_host(numbers.data(), Geometry::dense(Scalar::Int32, {std::ssize(numbers)}));
}

/// Keeps a queue busy while it lives.
class Gate {
 public:
  explicit Gate(const Queue& queue) {
    queue.state().enqueue({}, [&](Stream& stream) {
      stream.call([is_open = is_open_] {
        while (!*is_open) std::this_thread::yield();
      });
    });
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { *is_open_ = true; }

 private:
  std::shared_ptr<std::atomic<bool>> is_open_ = std::make_shared<std::atomic<bool>>(false);
};

/// The parameter says whether the device has memory of its own.
class AnyDevice : public testing::TestWithParam<bool> {
 protected:
  Device device = GetParam() ? DiscreteDriver::create() : Device("cpu");
  Queue queue{device};
};
INSTANTIATE_TEST_SUITE_P(Queue, AnyDevice, testing::Bool());

TEST_P(AnyDevice, HostArraysAreUsedInTheQueuesOrderAndSubmitNeverWaits) {
  Numbers a = {1, 2, 3};
  Numbers b(6);
  {
    const Gate gate(queue);
    queue.submit(add(), kThree, {view_of(a), view_of(a), 10});
    const Event event = queue.submit(add(), kThree, {view_of(b).slice(0, 5, 3, -2), view_of(a), 100});
    EXPECT_FALSE(event.done());
    b[0] = 7;
  }
  queue.wait();
  EXPECT_THAT(b, ElementsAre(7, 113, 0, 112, 0, 111));
}

TEST_P(AnyDevice, ArgumentsOfOtherTypesAreRefused) {
  Numbers a(3);
  EXPECT_THROW(queue.submit(add(), kThree, {view_of(a), view_of(a)}), LaunchError);
  EXPECT_THAT([&] { queue.submit(add(), kThree, {view_of(a), view_of(a), 1.5}); },
              testing::ThrowsMessage<LaunchError>(testing::HasSubstr("1.5 does not fit in int32")));
}

TEST_P(AnyDevice, StridedCopiesWorkInEveryDirectionAndAcrossDevices) {
  Numbers host(8);
  std::iota(host.begin(), host.end(), 0);
  const Array here = queue.empty(Scalar::Int32, {8});
  const Array there = Queue(DiscreteDriver::create()).empty(Scalar::Int32, {8});
  queue.copy(here.slice(0, 0, 4, 2), view_of(host).slice(0, 7, 4, -1));
  queue.copy(here.slice(0, 1, 4, 2), here.slice(0, 0, 4, 2));
  queue.copy(there.slice(0, 7, 8, -1), here);
  queue.copy(here, there);
  queue.copy(view_of(host).slice(0, 0, 4, 2), here.slice(0, 0, 4, 2)).wait();
  EXPECT_THAT(host, ElementsAre(4, 1, 5, 3, 6, 5, 7, 7));
}

TEST_P(AnyDevice, MemoryInUseGoesBackToItsOwnQueueAtOnceAndOthersWaitForIt) {
  const Queue other(device);
  Numbers seen(1001);
  const Array ones = queue.to_device(view_of(seen));
  std::optional<Event> overtaking;
  {
    const Gate gate(queue);
    std::optional<Array> first = queue.empty(Scalar::Int32, {1001});
    const std::byte* address = first->data();
    queue.copy(*first, ones);
    first.reset();
    EXPECT_NE(other.empty(Scalar::Int32, {1001}).data(), address);

    const Array second = queue.empty(Scalar::Int32, {1001});
    const Array third = queue.empty(Scalar::Int32, {1001});
    ASSERT_TRUE(second.data() == address || third.data() == address);
    overtaking = other.copy(second.data() == address ? second : third, ones);
    EXPECT_FALSE(overtaking->done());
  }
  overtaking->wait();
}

TEST_P(AnyDevice, BorrowedMemoryIsKeptUntilItsWorkHasEnded) {
  auto numbers = std::make_shared<Numbers>(3);
  const std::weak_ptr<Numbers> alive = numbers;
  {
    const Gate gate(queue);
    const Array array = Array::on_host(numbers->data(), Geometry::dense(Scalar::Int32, {3}), numbers);
    numbers.reset();
    queue.submit(add(), kThree, {array, array, 1});
    EXPECT_FALSE(alive.expired());
  }
  queue.wait();
  EXPECT_TRUE(alive.expired());
}

TEST(Staging, SharedBytesGoOnceAndOnlyWrittenArraysComeBack) {
  const Device device = DiscreteDriver::create();
  Numbers a = {1, 2, 3, 4, 5, 6};
  const Array evens = view_of(a).slice(0, 0, 3, 2);
  Queue(device).submit(add(), kThree, {evens, view_of(a).slice(0, 1, 3, 2), 10}).wait();
  EXPECT_THAT(a, ElementsAre(12, 2, 14, 4, 16, 6));
  EXPECT_EQ(DiscreteDriver::of(device).uploaded_bytes, 24);
  EXPECT_EQ(DiscreteDriver::of(device).downloaded_bytes, 12);
}

TEST(Pool, GivesItsMemoryUpBeforeAnAllocationFails) {
  const Device device = DiscreteDriver::create();
  const Queue queue(device);
  DiscreteDriver::of(device).free_bytes = 4096;
  queue.empty(Scalar::UInt8, {3072});
  EXPECT_EQ(DiscreteDriver::of(device).free_bytes, 1024U);
  const Array kept = queue.empty(Scalar::UInt8, {2048});
  EXPECT_THROW(queue.empty(Scalar::UInt8, {3072}), DeviceError);
}

TEST(Device, ForgetsQueuesThatAreDroppedAndIdle) {
  const Device device = DiscreteDriver::create();
  for (int i = 0; i < 100; ++i) Queue(device).barrier();
  EXPECT_EQ(device.state().queues()->size(), 1U);
}

}  // namespace
}  // namespace lanewise::runtime
