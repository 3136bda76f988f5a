// The printer on hand-made IR. What it makes of Python kernels is in tests/cuda.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "backends/cuda/compiler.h"
#include "codegen/c/code.h"
#include "codegen/c/printer.h"
#include "ir/typing.h"
#include "lanewise/error.h"

namespace lanewise {
namespace {

using namespace ir;
using testing::HasSubstr;
using testing::Not;
using enum Scalar;

constexpr Scalar kRealTypes[] = {Bool,   Int8,   Int16,  Int32,   Int64,   UInt8,
                                 UInt16, UInt32, UInt64, Float16, Float32, Float64};

/// A kernel with one array of bytes, `out`.
class Sketch {
 public:
  Sketch() {
    module_.functions.push_back({.name = "sketch"});
    module_.buffers.push_back({.name = "out", .space = Space::Global, .element = UInt8});
    module_.inputs.push_back({Scalar::Buffer, 0});
    module_.sites.emplace_back();
  }

  VariableId variable(const std::string& name, Scalar type) { return module_.kernel().add_variable({name, type}); }
  Expr parameter(const std::string& name, Scalar type) {
    module_.inputs.push_back({type, variable(name, type)});
    return read(module_.inputs.back().id, type);
  }
  Expr parameter(const std::string& name, Scalar type, Interval range) {
    return with_range(parameter(name, type), range);
  }

  static Statement store(const Expr& value, int unit = 0) {
    return {Perform{
        Op::Store, {buffer(0), int64(0), value}, {}, 0, static_cast<uint8_t>(unit > 0 ? unit : size_of(value->type))}};
  }
  void add(Statement statement) { module_.kernel().body.push_back(std::move(statement)); }

  std::string text() const { return c::print(module_, {}, c::cuda_dialect()).text; }
  std::string text_of(const Expr& value) {
    add(store(value));
    return text();
  }

 private:
  Module module_;
};

/// Every operation that takes `type`.
std::string every_operation(Scalar type) {
  Sketch sketch;
  const std::vector<Expr> values = {sketch.parameter("a", type), sketch.parameter("b", type),
                                    sketch.parameter("c", type)};
  const Expr mask = constant(UInt32, 0xFFFFFFFF);
  const auto unit = static_cast<uint8_t>(size_of(type));
  for (const OpInfo& row : kOps) {
    const auto add = [&](const std::vector<Expr>& operands) {
      if (!accepts(row.op, operands) || row.op == Op::Reachable || row.op == Op::InWholeGang) return;
      sketch.add(is_pure(row.op) ? Sketch::store(make(row.op, operands))
                                 : Statement{Perform{row.op, operands, {}, 0, unit}});
    };
    if (is_pure(row.op) && row.arity > 0 && !row.signature.has_open_result())
      add({values.begin(), values.begin() + row.arity});
    if (row.effect == Effect::Atomic) {
      add({buffer(0), int64(1), values[0]});
      add({buffer(0), int64(1), values[0], values[1]});
    }
    if (row.effect == Effect::Warp) {
      add({mask, values[0]});
      add({mask, values[0], constant(Int32, 1)});
    }
  }
  for (const Scalar other : kRealTypes) {
    sketch.add(Sketch::store(convert(values[2], other)));
    if (size_of(other) == unit && other != Bool && type != Bool) sketch.add(Sketch::store(bitcast(values[0], other)));
  }
  sketch.add(Sketch::store(load(type, buffer(0), int64(3), 1, 0), 1));
  sketch.add(Sketch::store(load(type, buffer(0), int64(3), 16, 0), 16));
  sketch.add(Sketch::store(is_float(type) ? real_constant(type, NAN) : constant(type, Interval::of(type).low)));
  return sketch.text();
}

TEST(CPrinter, EveryOperationOnEveryTypeCompilesWithoutAWarning) {
  const cuda::Target target;
  try {
    target.nvrtc();
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  for (const Scalar type : kRealTypes) {
    const auto compiled = target.nvrtc().compile(every_operation(type), "sketch.cu", target.architecture, {},
                                                 cuda::Nvrtc::Output::Loadable);
    EXPECT_TRUE(compiled.succeeded) << name_of(type);
    EXPECT_EQ(compiled.log, "") << name_of(type);
  }
}

TEST(CPrinter, SignedArithmeticIsPlainOnlyWhereItCannotOverflow) {
  Sketch sketch;
  const Expr small = sketch.parameter("small", Int32, {0, 1000});
  const Expr any = sketch.parameter("any", Int32);
  EXPECT_THAT(sketch.text_of(make(Op::Mul, {small, small})), Not(HasSubstr("wrapping")));
  EXPECT_THAT(sketch.text_of(make(Op::Add, {any, small})), HasSubstr("= wrapping_add_i32(any, small);"));
}

TEST(CPrinter, AProductIsWidenedOnlyWhereItNeedsTheBits) {
  Sketch sketch;
  const Expr small = convert(sketch.parameter("small", Int32, {0, 1000}), Int64);
  const Expr any = convert(sketch.parameter("any", Int32), Int64);
  EXPECT_THAT(sketch.text_of(make(Op::Mul, {small, small})), HasSubstr("= small * small;"));
  EXPECT_THAT(sketch.text_of(make(Op::Mul, {any, small})), HasSubstr("= (long long)any * small;"));
  EXPECT_THAT(sketch.text_of(make(Op::Mul, {any, int64(3)})), HasSubstr("= any * 3LL;"));
}

TEST(CPrinter, AnUnsignedPositionIsCastBeforeItCanGoNegative) {
  Sketch sketch;
  const Expr thread = position(Op::ThreadIdx);
  EXPECT_THAT(sketch.text_of(make(Op::Sub, {thread, position(Op::BlockDim)})),
              HasSubstr("= (int)threadIdx.x - (int)blockDim.x;"));
  EXPECT_THAT(sketch.text_of(make(Op::Lt, {thread, sketch.parameter("n", Int32)})),
              HasSubstr("= (int)threadIdx.x < n;"));
}

TEST(CPrinter, AShiftIsPlainOnlyWhereItsCountIsInRange) {
  Sketch sketch;
  const Expr value = sketch.parameter("value", UInt32);
  EXPECT_THAT(sketch.text_of(make(Op::Shl, {value, sketch.parameter("few", UInt32, {0, 31})})),
              HasSubstr("= value << few;"));
  EXPECT_THAT(sketch.text_of(make(Op::Shl, {value, value})), HasSubstr("= shift_left_u32(value, value);"));
}

TEST(CPrinter, ParenthesesKeepTheOrderOfFloatArithmetic) {
  Sketch sketch;
  const Expr a = sketch.parameter("a", Float32);
  const Expr b = sketch.parameter("b", Float32);
  const Expr sum = make(Op::Add, {a, b});
  EXPECT_THAT(sketch.text_of(make(Op::Add, {sum, sum})), HasSubstr("= a + b + (a + b);"));
  EXPECT_THAT(sketch.text_of(make(Op::Sub, {make(Op::Mul, {sum, a}), b})), HasSubstr("= (a + b) * a - b;"));
}

TEST(CPrinter, ACounterThatCouldOverflowStillEndsItsLoop) {
  for (const auto& [type, header] : {std::pair{Int32, "for (long long i = 0; i < n; i += 7)"},
                                     std::pair{Int64, "for (long long i = 0; i < n; i = advance_i64(i, n, 7))"}}) {
    Sketch sketch;
    sketch.add(
        {For{sketch.variable("i", type), constant(type, 0), sketch.parameter("n", type), constant(type, 7), {}}});
    EXPECT_THAT(sketch.text(), HasSubstr(header));
  }
}

TEST(CPrinter, AVariableThatAnEarlierIterationMaySetIsDeclaredOutsideTheLoop) {
  Sketch sketch;
  const Expr flag = sketch.parameter("flag", Bool);
  const VariableId kept = sketch.variable("kept", Int32);
  const Statement sometimes = {If{flag, {{Assign{kept, constant(Int32, 5)}}}}};
  sketch.add({While{flag, {sometimes, Sketch::store(read(kept, Int32))}}});
  EXPECT_THAT(sketch.text(), HasSubstr("  int kept = 0;\n  while (flag) {"));
}

TEST(CPrinter, LiteralsReadBackExactly) {
  EXPECT_EQ(c::real_literal(double{0.1F}, Float32).text, "0.1f");
  EXPECT_EQ(c::real_literal(double{0.1F}, Float64).text, "0.10000000149011612");
  EXPECT_EQ(c::real_literal(-0.0, Float64).text, "-0.0");
  EXPECT_EQ(c::quoted("a\"\\\n\t7?\?/\xC3\xA9"), R"("a\"\\\n\0117?\?/\303\251")");
}

TEST(CudaBinary, SurvivesTheCache) {
  const cuda::Binary binary = {"scale", {{0, 3}, false, true}, std::string("\n\0image", 7)};
  const cuda::Binary again = cuda::Binary::unpacked(binary.packed());
  EXPECT_EQ(again.kernel_name, "scale");
  EXPECT_THAT(again.signature.inputs, testing::ElementsAre(0, 3));
  EXPECT_FALSE(again.signature.takes_grid);
  EXPECT_TRUE(again.signature.takes_fault);
  EXPECT_EQ(again.image, binary.image);
  EXPECT_THROW(cuda::Binary::unpacked(binary.packed().substr(0, 30)), DeviceError);
}

}  // namespace
}  // namespace lanewise
