// Finds a better arrangement of an array by replaying its requests on each candidate.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "inspector/cost.h"
#include "inspector/kernel_facts.h"

namespace lanewise::inspector {

struct RequestHash {
  size_t operator()(const Request& request) const;
};

/// Different requests, and how often each came.
using Requests = std::unordered_map<Request, int64_t, RequestHash>;

/// One array of one kernel, and what was asked of it.
struct ArrayUse {
  std::string name;
  Space space;
  ArrayShape shape;
  std::map<size_t, Requests> requests = {};  ///< By the number of the access.
  /// (stride, size) in bytes, of the elements that strided accesses step through.
  std::set<std::pair<int64_t, int>> strides = {};
};

struct Remedy {
  std::string kind;  ///< "padding", "swizzle", "transposition" or "alignment".
  std::string text;
  int64_t requests = 0, before = 0, after = 0;  ///< The access's requests that were replayed, and their cost.
};

/// For each access that they help, the best remedies, at most one of a kind. A remedy lowers the cost of all the
/// array's accesses together.
std::map<size_t, std::vector<Remedy>> find_remedies(const ArrayUse& array);

}  // namespace lanewise::inspector
