#include "frontend/python/failure.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "support/text.h"

namespace lanewise::frontend {
namespace {

/// The insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`, letter case apart.
size_t edit_distance(const std::string& a, const std::string& b) {
  const auto alike = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<size_t> earlier(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    earlier.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (alike(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && alike(i, j - 1) && alike(i - 1, j)) row[j] = std::min(row[j], earlier[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(const std::string& name, const std::vector<std::string>& candidates) {
  const std::string* best = nullptr;
  size_t least = name.size() / 3 + 1;
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(name, candidate);
    if (distance >= least || candidate == name) continue;
    best = &candidate;
    least = distance;
  }
  return best ? cat("did you mean '", *best, "'?") : "";
}

std::string counted(size_t count, const std::string& singular, const std::string& plural) {
  return cat(count, ' ', count == 1 ? singular : plural.empty() ? singular + 's' : plural);
}

}  // namespace lanewise::frontend
