// What becomes of a kernel on OpenCL devices that lack things, which the machines that run the tests do not have.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <utility>

#include "backends/opencl/compiler.h"
#include "ir/module.h"
#include "lanewise/error.h"

namespace lanewise {
namespace {

using namespace ir;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

/// A kernel whose one statement does `op` to `a[0]` with `value(a[0])`.
Module kernel_with(Op op, Scalar type, auto value) {
  Module module = {.functions = {{.name = "k"}},
                   .inputs = {{Scalar::Buffer, 0}},
                   .buffers = {{.name = "a", .space = Space::Global, .element = type}},
                   .sites = {{}}};
  const auto unit = static_cast<uint8_t>(size_of(type));
  const Expr first = load(type, buffer(0), int64(0), unit, 0);
  module.kernel().body.push_back({Perform{op, {buffer(0), int64(0), value(first)}, {}, 0, unit}});
  return module;
}

Expr root_of(const Expr& value) { return make(Op::Sqrt, {value}); }

TEST(OpenClLowering, Float64IsRefusedOnlyWhereTheDeviceLacksIt) {
  const opencl::Target target = {.name = "small", .has_doubles = false};
  EXPECT_THAT([&] { opencl::to_opencl(kernel_with(Op::Store, Scalar::Float64, root_of), {}, target); },
              ThrowsMessage<CompileError>(HasSubstr("'small' has no float64")));
  EXPECT_THAT(opencl::to_opencl(kernel_with(Op::Store, Scalar::Float32, root_of), {}, target).source,
              Not(HasSubstr("double")));
}

TEST(OpenClLowering, WideAtomicsAreRefusedWhereTheDeviceLacksThem) {
  const Module module = kernel_with(Op::AtomicAdd, Scalar::Float64, root_of);
  EXPECT_THAT([&] { opencl::to_opencl(module, {}, {.has_long_atomics = false}); },
              ThrowsMessage<CompileError>(HasSubstr("has no 64-bit atomics")));
}

TEST(OpenClLowering, ARootGoesThroughFloat64WhereTheDeviceWouldRoundItWrongly) {
  const Module module = kernel_with(Op::Store, Scalar::Float32, root_of);
  EXPECT_THAT(opencl::to_opencl(module, {}, {.rounds_division = false}).source, HasSubstr("(float)sqrt((double)a[0])"));
  EXPECT_THAT(opencl::to_opencl(module, {}, {}).options, HasSubstr("correctly-rounded"));
}

TEST(OpenClLowering, SubGroupsServeOnlyBlocksOfWholeWarpsInOneRow) {
  Module module = kernel_with(Op::Store, Scalar::Float32, root_of);
  module.kernel().body.push_back({Perform{Op::WarpBarrier, {constant(Scalar::UInt32, -1)}}});
  const auto text = [&](Dim3 block, bool has_warps) {
    return opencl::to_opencl(module, {.block = block}, {.has_warps = has_warps}).source;
  };
  EXPECT_THAT(text({64, 1, 1}, true), HasSubstr("intel_reqd_sub_group_size(32)"));
  for (const auto& [block, has_warps] : {std::pair(Dim3{64, 1, 1}, false), {{48, 1, 1}, true}, {{16, 4, 1}, true}}) {
    EXPECT_THAT(text(block, has_warps), Not(HasSubstr("sub_group")));
  }
}

}  // namespace
}  // namespace lanewise
