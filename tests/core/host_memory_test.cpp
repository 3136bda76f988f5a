#include "backends/cpu/host_memory.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace lanewise::cpu {
namespace {

namespace fs = std::filesystem;

class HostMemoryInfo : public testing::Test {
 protected:
  void SetUp() override { write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n"); }
  void TearDown() override { fs::remove_all(root); }

  void write(const std::string& path, const std::string& text) const {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }

  fs::path root = fs::path(testing::TempDir()) / ("lanewise-system-" + std::to_string(getpid()));
};

TEST_F(HostMemoryInfo, WithoutALimitItIsTheMachines) {
  write("proc/self/cgroup", "0::/\n");
  write("sys/fs/cgroup/memory.max", "max\n");
  EXPECT_EQ(host_memory(root).free, 8000 * 1024);
}

TEST_F(HostMemoryInfo, TheLimitOfAnEnclosingGroupCounts) {
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "5000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3500\n");
  EXPECT_EQ(host_memory(root).total, 5000);
  EXPECT_EQ(host_memory(root).free, 4000);
}

TEST_F(HostMemoryInfo, AContainerFindsItsLimitOfTheOlderKindAtTheTop) {
  write("proc/self/cgroup", "5:cpu:/docker/abc\n4:memory:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  write("sys/fs/cgroup/memory/memory.stat", "rss 10\ntotal_rss 2000\n");
  EXPECT_EQ(host_memory(root).free, 3000);
}

}  // namespace
}  // namespace lanewise::cpu
