#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>
#include <vector>

#include "support/index_set.h"
#include "support/large_stack.h"
#include "support/persistent_array.h"
#include "support/utf8.h"

namespace lanewise {
namespace {

TEST(PersistentArray, ACopyKeepsItsItemsAndListsOnlyWhatHasChanged) {
  PersistentArray<int> first(5000);
  for (int index = 0; index < 5000; index += 7) first.set(index, index);
  PersistentArray<int> second = first;
  second.set(14, -1);
  second.set(21, 21);
  first.set(4999, -2);
  std::vector<std::vector<int>> differences;
  first.for_each_difference(second, [&](size_t index, int ours, int theirs) {
    differences.push_back({static_cast<int>(index), ours, theirs});
    first.set(index, theirs);
  });
  EXPECT_EQ(differences, (std::vector<std::vector<int>>{{14, 14, -1}, {4999, -2, 0}}));
  EXPECT_EQ(first[14], -1);
}

TEST(IndexSet, AUnionListsItsNumbersInOrder) {
  IndexSet first(3000), second(3000);
  for (const uint32_t index : {2999, 64, 5}) first.insert(index);
  for (const uint32_t index : {63, 5, 1024}) second.insert(index);
  first |= second;
  first.erase(5);
  std::vector<uint32_t> numbers;
  first.for_each([&](uint32_t index) { numbers.push_back(index); });
  EXPECT_EQ(numbers, (std::vector<uint32_t>{63, 64, 1024, 2999}));
  EXPECT_TRUE(second.contains(5));
}

int descend(int depth) {
  volatile char frame[4096] = {1};
  return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

TEST(LargeStack, HoldsMoreThanAThreadsOwnAndPassesOnResultsAndExceptions) {
  std::thread([] {
    EXPECT_EQ(on_large_stack([] { return on_large_stack([] { return descend(5000); }); }), 5000);
    EXPECT_THROW(on_large_stack([] { throw std::out_of_range("inside"); }), std::out_of_range);
  }).join();
}

TEST(Utf8, StrayBytesAreReplacedAndCharactersKept) {
  EXPECT_EQ(valid_utf8("é幅😀\n"), "é幅😀\n");
  EXPECT_EQ(valid_utf8("\xE9 \xC0\x80 \xED\xA0\x80 \xF0\x9F"), "� �� ��� ��");
  EXPECT_EQ(printable("a\tb\x1B\n"), "a\tb��");
}

}  // namespace
}  // namespace lanewise
