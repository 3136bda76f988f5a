// Follows the elements of one array through a launch.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace lanewise::inspector {

/// An array or a variable, as the launch left it.
struct Stage {
  std::string name;
  std::string kind;  ///< "global", "shared", "local" or "variable". The last two have an axis for the thread.
  std::vector<int64_t> shape;
  std::vector<int64_t> origins;  ///< In row-major order: a flat index of the source, or -1.
};

/// Calls `launch`, which must launch one kernel, and follows its argument `source`. The stages are in the order in
/// which elements first reached them, and those that are not global are of block number `block`. Variables that no
/// element reached are left out.
std::vector<Stage> map_copies(const std::function<void()>& launch, const std::string& source, uint64_t block);

}  // namespace lanewise::inspector
