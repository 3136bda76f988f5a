#include "backends/cpu/control_groups.h"

#include <algorithm>
#include <fstream>

#include "support/text.h"

namespace lanewise::cpu {

std::vector<std::string> control_groups(std::string_view controller, const std::string& root) {
  std::vector<std::string> folders;
  std::ifstream memberships(root + "/proc/self/cgroup");
  // Version 1 has a line such as "4:cpu,cpuacct:/job/step" for each hierarchy. Version 2 has one, with no controllers.
  for (std::string number, controllers, group; std::getline(memberships, number, ':') &&
                                               std::getline(memberships, controllers, ':') &&
                                               std::getline(memberships, group);) {
    if (!controllers.empty() && cat(',', controllers, ',').find(cat(',', controller, ',')) == std::string::npos)
      continue;
    // A shared hierarchy is mounted under the names of all its controllers, in any order, or of each.
    std::vector<std::string> mounts = {""};
    if (!controllers.empty()) mounts = {cat('/', controller), cat('/', controllers)};
    // A container is told the host's name for its group, but has that group at the top of its mount.
    for (;; group.erase(group.rfind('/'))) {
      for (const std::string& mount : mounts) folders.push_back(cat(root, "/sys/fs/cgroup", mount, group));
      if (!group.starts_with('/')) break;
    }
  }
  return folders;
}

std::optional<int64_t> cores_in_quota(const std::string& root) {
  std::optional<int64_t> cores;
  for (const std::string& folder : control_groups("cpu", root)) {
    int64_t quota = 0, period = 0;  // No limit is written "max" or -1.
    if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
      std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
      std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) cores = std::min(cores.value_or(INT64_MAX), (quota + period - 1) / period);
  }
  return cores;
}

}  // namespace lanewise::cpu
