#include "lanewise/geometry.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "runtime/memory/strides.h"
#include "runtime/memory/transfer.h"

namespace lanewise::runtime {
namespace {

/// The byte offset of each element, in C order.
std::vector<int64_t> offsets_of(const Geometry& geometry) {
  std::vector<int64_t> offsets = {0};
  for (int axis = 0; axis < geometry.ndim(); ++axis) {
    std::vector<int64_t> longer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < geometry.shape[axis]; ++i) longer.push_back(offset + i * geometry.strides[axis]);
    }
    offsets = longer;
  }
  return offsets;
}

/// Strides that permute, skip and reverse the axes of a dense array.
Geometry scattered(const Extents& shape, std::mt19937& random) {
  Geometry geometry{Scalar::Int16, shape, Extents(shape.size())};
  std::vector<size_t> axes(shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (random() % 2 == 0) std::shuffle(axes.begin(), axes.end(), random);
  int64_t stride = geometry.element.size();
  for (const size_t axis : axes) {
    stride *= random() % 4 == 0 ? 2 : 1;
    geometry.strides[axis] = random() % 4 == 0 ? -stride : stride;
    stride *= shape[axis];
  }
  return geometry;
}

Extents random_shape(std::mt19937& random) {
  Extents shape(random() % 5);
  for (int64_t& extent : shape) extent = static_cast<int64_t>(1 + random() % 4);
  return shape;
}

TEST(Geometry, AnAxisOfOneElementDoesNotSpoilContiguity) {
  const Geometry column{Scalar::Float32, {5, 1}, {4, 400}};
  EXPECT_TRUE(column.is_contiguous(Order::C));
  EXPECT_TRUE(column.is_contiguous(Order::Fortran));
  EXPECT_EQ((Geometry{Scalar::Float32, {5, 2}, {4, 400}}.order()), Order::Any);
}

TEST(Geometry, AReshapedViewVisitsTheSameElementsInTheSameOrder) {
  std::mt19937 random(1);
  int views = 0;
  for (int round = 0; round < 500; ++round) {
    const Geometry from = scattered(random_shape(random), random);
    Extents shape = from.shape;
    std::shuffle(shape.begin(), shape.end(), random);
    if (shape.size() > 1 && random() % 2 == 0) {
      shape.pop_back();
      shape.front() = -1;
    }
    const std::optional<Geometry> view = from.reshaped(shape);
    EXPECT_TRUE(view || !from.is_contiguous(Order::C));
    if (!view) continue;
    ++views;
    EXPECT_EQ(offsets_of(*view), offsets_of(from));
  }
  EXPECT_GT(views, 200);
}

TEST(Geometry, AShapeOfAnotherSizeIsRefused) {
  const Geometry six = Geometry::dense(Scalar::Int8, {6});
  for (const Extents& shape : {Extents{4}, Extents{-1, 4}, Extents{-1, -1}, Extents{0, -1}, Extents{-2, -3}}) {
    EXPECT_THROW(six.reshaped(shape), std::invalid_argument) << to_string(shape);
  }
}

TEST(Transfer, ArraysOfTheSameDenseLayoutNeedOnePlainCopy) {
  const Geometry backwards{Scalar::Int32, {3, 4}, {-4, -12}};
  std::vector<std::byte> a(48);
  std::vector<std::byte> b(48);
  const Transfer transfer = plan_transfer(&a[44], backwards, &b[44], backwards);
  EXPECT_TRUE(transfer.axes.empty());
  EXPECT_EQ(transfer.run_bytes, 48);
  EXPECT_EQ(transfer.target, a.data());
}

TEST(Transfer, AnyLayoutsAreCopiedRightHoweverTheBytesAreDivided) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    const Extents shape = random_shape(random);
    const Geometry to = scattered(shape, random);
    const Geometry from = scattered(shape, random);
    const Bounds to_bounds = Strides::of(to).bounds();
    const Bounds from_bounds = Strides::of(from).bounds();
    std::vector<std::byte> source(from_bounds.end - from_bounds.begin);
    for (std::byte& byte : source) byte = static_cast<std::byte>(random());
    std::vector<std::byte> target(to_bounds.end - to_bounds.begin);

    std::vector<std::byte> expected = target;
    const std::vector<int64_t> writes = offsets_of(to);
    const std::vector<int64_t> reads = offsets_of(from);
    for (size_t i = 0; i < writes.size(); ++i) {
      std::copy_n(&source[reads[i] - from_bounds.begin], 2, &expected[writes[i] - to_bounds.begin]);
    }

    const Transfer transfer = plan_transfer(&target[-to_bounds.begin], to, &source[-from_bounds.begin], from);
    const auto split = static_cast<int64_t>(random() % to.bytes());
    transfer_on_host(transfer, split, to.bytes() - split);
    transfer_on_host(transfer, 0, split);
    EXPECT_EQ(target, expected);
  }
}

}  // namespace
}  // namespace lanewise::runtime
