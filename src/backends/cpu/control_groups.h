// The limits that a container, a batch job or a service puts on this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::cpu {

/// The folders of the process's control group for `controller`, and of all the groups above it, whose limits count too.
/// They may be of either version, and need not exist. `root` is the folder that holds proc and sys.
std::vector<std::string> control_groups(std::string_view controller, const std::string& root);

/// How many cores the tightest quota of processor time can keep busy.
std::optional<int64_t> cores_in_quota(const std::string& root = "");

}  // namespace lanewise::cpu
