// Kernels with every kind of statement, through the passes, each code generator and the checker.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <set>
#include <string>
#include <vector>

#include "checker/checker.h"
#include "codegen/llvm/compiler.h"
#include "lanewise/lanewise.h"

namespace lanewise {
namespace {

using testing::ElementsAre;

class Compiler : public testing::Test {
 protected:
  KernelSet kernels = load_kernels(TESTS_FOLDER "/saved/version1.lwk");
};

TEST_F(Compiler, TwoThreadsMakeTheSameCodeOfEachKernel) {
  for (const std::string& name : kernels.names()) {
    const Kernel kernel = kernels[name].overloads().back();
    const auto compile = [&] { return kernel.source("cuda") + kernel.source("asm"); };
    std::future<std::string> other = std::async(std::launch::async, compile);
    EXPECT_EQ(compile(), other.get()) << name;
  }
}

TEST_F(Compiler, EachGangWidthAndTheDebugBuildGiveCodeOfTheirOwn) {
  ir::Module module = kernels["control"].module();
  std::set<std::string> texts;
  for (const int width : {1, 4, 16}) {
    texts.insert(
        cpu::compile(module, {}, {"x86-64", "+sse2", "width=" + std::to_string(width)}, cpu::Output::LlvmText));
  }
  module.options.debuggable = true;
  texts.insert(cpu::compile(module, {}, cpu::Target::host(), cpu::Output::LlvmText));
  EXPECT_EQ(texts.size(), 4U);
}

TEST_F(Compiler, TheCheckerChangesNoResultAndFindsAStrayStore) {
  const checker::Checker checker;
  std::vector<float> a(64, 1), total(1);
  std::vector<uint32_t> votes(1);
  Queue().launch(kernels["cooperate"], {1, 64, 256}, {a, total, votes});
  EXPECT_THAT(total, ElementsAre(64));
  const auto is_stray = [](const checker::Finding& found) { return name_of(found.kind) == "out-of-bounds"; };
  EXPECT_EQ(std::ranges::count_if(checker.results().findings, is_stray), 1);
}

}  // namespace
}  // namespace lanewise
