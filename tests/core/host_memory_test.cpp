#include "backends/cpu/host_memory.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "backends/cpu/control_groups.h"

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

TEST_F(HostMemoryInfo, AGroupWithAHigherLimitMayHaveLessLeft) {
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "3000\n");
  write("sys/fs/cgroup/job/memory.max", "5000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 4500\n");
  EXPECT_EQ(host_memory(root).total, 3000);
  EXPECT_EQ(host_memory(root).free, 500);
}

using ProcessorQuota = HostMemoryInfo;

TEST_F(ProcessorQuota, EitherVersionMayHaveNone) {
  write("proc/self/cgroup", "3:cpu:/\n0::/\n");
  write("sys/fs/cgroup/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cores_in_quota(root), std::nullopt);
}

TEST_F(ProcessorQuota, TheTightestOfTheEnclosingGroupsCountsRoundedUp) {
  write("proc/self/cgroup", "0::/slice/job/step\n");
  write("sys/fs/cgroup/slice/job/step/cpu.max", "800000 100000\n");
  write("sys/fs/cgroup/slice/job/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/slice/cpu.max", "250000 100000\n");
  EXPECT_EQ(cores_in_quota(root), 3);
}

TEST_F(ProcessorQuota, AContainerFindsItsQuotaOfTheOlderKindInASharedHierarchy) {
  write("proc/self/cgroup", "7:cpuset:/other\n5:cpu,cpuacct:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(cores_in_quota(root), 2);
}

}  // namespace
}  // namespace lanewise::cpu
