// Finds a better arrangement of an array by replaying its requests on each candidate.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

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
  Place declaration;                         ///< Of a shared array.
  bool is_cpp = false;                       ///< Whether remedies are spelt in C++.
  std::map<size_t, Requests> requests = {};  ///< By the number of the access.
  /// (stride, size) in bytes, of the elements that strided accesses step through.
  std::set<std::pair<int64_t, int>> strides = {};
};

/// Another way to lay an array out.
struct Arrangement {
  std::string kind;  ///< "padding", "swizzle", "transposition" or "alignment".
  std::string text;
  std::vector<int64_t> extents = {};  ///< If they change.
  /// If the last index changes: what it becomes, as Python in which `i`, `j`, `k` and so on are the indices.
  std::string last_index = {};
};

/// What the requests that were kept cost, for each access by its number.
struct Replay {
  Arrangement arrangement;
  std::map<size_t, int64_t> before = {}, after = {};
  int64_t total_before = 0, total_after = 0;
};

/// The best arrangement of each kind that lowers the cost of all the array's accesses together, the best first.
std::vector<Replay> best_arrangements(const ArrayUse& array);

struct Remedy {
  std::string kind, text;                       ///< Of its arrangement.
  int64_t requests = 0, before = 0, after = 0;  ///< The access's requests that were replayed, and their cost.
};

/// For each access that they help, the arrangements that no other beats.
std::map<size_t, std::vector<Remedy>> find_remedies(const ArrayUse& array);

}  // namespace lanewise::inspector
