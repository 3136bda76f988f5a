#include "runtime/kernel/cache.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace lanewise::runtime {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }
  fs::path only_entry() const { return fs::directory_iterator(folder)->path(); }

  fs::path folder = fs::path(testing::TempDir()) / ("lanewise-cache-test-" + std::to_string(getpid()));
  DiskCache cache{folder};
};

TEST_F(Cache, ReturnsWhatWasStoredUnderTheSameKeyOnly) {
  const std::string code("co\0de", 5);
  cache.store("key", code);
  EXPECT_EQ(cache.load("key"), code);
  EXPECT_EQ(cache.load("other"), std::nullopt);
}

TEST_F(Cache, AChangeToAnyByteIsAMiss) {
  cache.store("key", "code");
  for (uintmax_t position = 0, size = fs::file_size(only_entry()); position < size; ++position) {
    cache.store("key", "code");
    std::fstream(only_entry(), std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(position)).put('\xFF');
    if (const auto loaded = cache.load("key")) {
      EXPECT_EQ(*loaded, "code") << position;  // The byte had that value already.
    }
    fs::resize_file(only_entry(), position);
    EXPECT_EQ(cache.load("key"), std::nullopt) << position;
  }
}

TEST_F(Cache, AnEntryUnderAnothersNameIsAMiss) {
  cache.store("one", "code");
  const fs::path first = only_entry();
  fs::remove(first);
  cache.store("two", "evil");
  fs::rename(only_entry(), first);
  EXPECT_EQ(cache.load("one"), std::nullopt);
}

TEST_F(Cache, AFileThatOthersMayWriteIsNotTrusted) {
  cache.store("key", "code");
  fs::permissions(only_entry(), fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(cache.load("key"), std::nullopt);
}

TEST_F(Cache, StaysWithinItsLimitAndRemovesOnlyItsOwnFiles) {
  constexpr uint64_t kLimit = 64'000;
  fs::create_directories(folder);
  std::ofstream(folder / "notes.txt") << "mine";
  const DiskCache small(folder, kLimit);
  for (int i = 0; i < 200; ++i) small.store(std::to_string(i), std::string(1000, 'x'));
  uintmax_t total = 0;
  for (const auto& file : fs::directory_iterator(folder)) total += file.file_size();
  EXPECT_LE(total, kLimit);
  EXPECT_GT(total, kLimit / 2);
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

TEST_F(Cache, AReaderNeverSeesAWriteInProgress) {
  cache.store("key", std::string(50'000, 'a'));
  std::vector<std::jthread> threads;
  for (const char letter : {'b', 'c'}) {
    threads.emplace_back([&, letter] {
      for (int i = 0; i < 50; ++i) {
        cache.store("key", std::string(50'000, letter));
        const std::string code = cache.load("key").value_or("?");
        EXPECT_EQ(code, std::string(50'000, code.front()));
      }
    });
  }
}

TEST(BuildId, IsFound) { EXPECT_GE(build_id().size(), 8U); }

}  // namespace
}  // namespace lanewise::runtime
