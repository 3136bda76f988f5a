// The public API, used as a program outside the project would use it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <span>
#include <stdexcept>
#include <vector>

#include "lanewise/lanewise.h"

namespace {

namespace lw = lanewise;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kFile = TESTS_FOLDER "/saved/version1.lwk";

class Api : public testing::Test {
 protected:
  lw::KernelSet kernels = lw::load_kernels(kFile);
  lw::Kernel scale = kernels["scale"];
  lw::Queue queue;
};

TEST_F(Api, AVersionOneFileGivesItsKernelsByName) {
  EXPECT_THAT(kernels.names(), ElementsAre("complain", "control", "cooperate", "fragments", "mixed", "scale"));
  EXPECT_THAT([&] { kernels["sacle"]; }, ThrowsMessage<lw::Error>(HasSubstr("expected one of complain, control")));
  std::ifstream file(kFile, std::ios::binary);
  const std::vector<char> contents(std::istreambuf_iterator<char>(file), {});
  EXPECT_TRUE(lw::load_kernels(std::as_bytes(std::span(contents))).contains("scale"));
  EXPECT_THROW(lw::load_kernels(std::as_bytes(std::span(contents).first(99))), lw::Error);
}

TEST_F(Api, ALaunchTakesContainersAndAnyNumberAndChoosesTheSignature) {
  std::vector<float> narrow = {1, 2, 3};
  double wide[] = {1, 2, 3, 4};
  queue.launch(scale, {1, narrow.size()}, {narrow, 0.5});
  queue.launch(scale, lw::LaunchShape::covering(2), {std::span(wide).first(2), 10});
  queue.submit(scale, {1, 1}, {lw::Array(wide).reshape({2, -1}), 2U}).wait();
  EXPECT_THAT(narrow, ElementsAre(0.5, 1, 1.5));
  EXPECT_THAT(wide, ElementsAre(20, 40, 3, 4));
}

TEST_F(Api, ArgumentsThatFitNoSignatureAreRefusedWithTheSignatures) {
  const std::vector<float> constant = {1};
  const auto launch = [&](const std::vector<lw::Argument>& arguments) {
    return [=, this] { queue.launch(scale, {1, 1}, arguments); };
  };
  EXPECT_THAT(launch({std::vector<int>{1}, 2}),
              ThrowsMessage<lw::LaunchError>(HasSubstr("(float64[:, :], float64), but got (int32[::1], int32)")));
  EXPECT_THAT(launch({constant, 2}), ThrowsMessage<lw::LaunchError>(HasSubstr("read-only")));
}

TEST_F(Api, QueuedWorkFinishesAtExitAndAnErrorThatNoWaitThrewFailsTheProgram) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto end_without_waiting = [&] {
    static std::vector<float> values(1 << 20, 1);
    std::atexit([] { std::fprintf(stderr, "last is %g\n", values.back()); });
    for (int i = 0; i < 10; ++i) queue.submit(scale, lw::LaunchShape::covering(1 << 20), {values, 2});
    queue.submit(kernels["complain"], {1, 1}, {-1});
    std::exit(0);
  };
  EXPECT_EXIT(end_without_waiting(), testing::ExitedWithCode(1), "negative.*last is 1024");
}

TEST_F(Api, AKernelWithSeveralSignaturesHasTypesOnceItIsSpecialized) {
  EXPECT_EQ(scale.overloads().size(), 3);
  EXPECT_THAT([&] { scale.source("ir"); }, ThrowsMessage<lw::Error>(HasSubstr("has 3 signatures")));
  EXPECT_EQ(to_string(scale.specialize({queue.empty<double>(1), 1}).argument_types()[0]), "float64[::1]");
}

TEST_F(Api, ATupleIsPassedAsItsItemsAndNoneNotAtAll) {
  struct Particle {
    std::array<float, 2> position;
    double mass;
  } particle = {{3, 4}, 2};
  const lw::Kernel mixed = kernels["mixed"];
  const lw::DType record = std::get<lw::ArrayType>(mixed.argument_types()[0]).element;
  std::vector<std::complex<double>> out(1);
  queue.launch(mixed, {1, 1},
               {lw::Array::on_host(&particle, lw::Geometry::dense(record, {1})), 0, 7.5, std::complex(0.F, 1.F), out});
  EXPECT_EQ(out[0], std::complex(0., 10.));
}

TEST(LaunchShape, TwoIntegersAreBlocksAndThreads) {
  const lw::LaunchShape line = {size_t{4}, 256};
  EXPECT_EQ(line.grid, (lw::Dim3{4, 1, 1}));
  EXPECT_EQ(line.block, (lw::Dim3{256, 1, 1}));
  EXPECT_EQ(lw::LaunchShape::covering({33, 0}, {16, 16}).grid, (lw::Dim3{3, 1, 1}));
  EXPECT_THROW(lw::LaunchShape(-1, 32), lw::LaunchError);
  EXPECT_THROW(lw::LaunchShape((int64_t{1} << 32) + 1, 32), lw::LaunchError);
  EXPECT_THROW(lw::LaunchShape::covering(10, 0), lw::LaunchError);
}

TEST_F(Api, ArraysAreMadeFilledAndReadBackByTheirCppTypes) {
  const lw::Array matrix = queue.zeros<std::complex<float>>({size_t{2}, 2}, lw::Order::Fortran);
  queue.fill(matrix.at(0, 0), std::complex(1., 2.));
  const std::complex<float> filled(1, 2);
  EXPECT_THAT(queue.to_host<std::complex<float>>(matrix), ElementsAre(filled, filled, 0.F, 0.F));
  EXPECT_THAT(queue.to_host<bool>(queue.to_device(std::array{true, false})), ElementsAre(true, false));
  EXPECT_THROW(queue.to_host<double>(matrix), std::invalid_argument);
  EXPECT_THROW(matrix.reshape(4), std::invalid_argument);
  EXPECT_THROW(queue.fill(queue.empty<float>({}), filled), std::invalid_argument);
}

TEST_F(Api, ACapturedLaunchRunsOnlyWhenItIsReplayedAndATimerMeasuresIt) {
  const lw::Array a = queue.to_device(std::vector{1.0, 2.0});
  const lw::Graph graph = lw::Graph::capture(queue, [&] { queue.launch(scale, {1, 2}, {a, 3}); });
  lw::Timer timer;
  EXPECT_GT(timer.measure(queue, [&] { graph.replay(); }).device_seconds(), 0);
  EXPECT_THAT(queue.to_host<double>(a), ElementsAre(3, 6));
}

}  // namespace
