#include "inspector/remedies.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "layout/layout.h"
#include "support/text.h"

namespace lanewise::inspector {
namespace {

constexpr int64_t kRowOfBanks = int64_t{kBanks} * kBankBytes;
/// Scattered accesses look strided now and then, each time by another distance.
constexpr size_t kMostStrides = 16;

struct Candidate {
  std::string kind, text;
  std::function<int64_t(int64_t address)> move;
};

/// Those of one kind, the simplest first.
using Candidates = std::vector<Candidate>;

int64_t size_of(const ArrayShape& shape) {
  int64_t size = 1;
  for (const int64_t extent : shape.extents) size *= extent;
  return size;
}

/// Up to `most_bytes` more at the end of each row, or after each row of banks if there is only one axis.
Candidates paddings(const ArrayUse& array, int64_t most_bytes) {
  const ArrayShape& shape = array.shape;
  const size_t rank = shape.extents.size();
  const int64_t element = shape.element_bytes;
  const int64_t row = rank > 1 ? shape.extents.back() * element : kRowOfBanks;
  Candidates candidates;
  if (rank > 1 ? shape.steps[rank - 2] != row : array.space != Space::Shared || row % element != 0) return candidates;
  for (int64_t extra = 1; extra * element <= most_bytes; ++extra) {
    std::vector<int64_t> padded = shape.extents;
    padded.back() += rank > 1 ? extra : (padded.back() - 1) * element / row * extra;
    const std::string index = cat("i + i // ", row / element, extra > 1 ? cat(" * ", extra) : "");
    candidates.push_back({"padding",
                          rank > 1
                              ? cat("pad the rows of `", array.name, "`: give it the shape (", join(padded, ", "), ')')
                              : cat("give `", array.name, "` ", padded[0], " elements, and index it with ", index),
                          [=](int64_t address) { return address + address / row * extra * element; }});
  }
  return candidates;
}

Candidates swizzles(const ArrayUse& array) {
  const int64_t element = array.shape.element_bytes;
  Candidates candidates;
  for (const layout::Swizzle& swizzle : layout::swizzles_within(size_of(array.shape))) {
    if (element << swizzle.base() >= kRowOfBanks) continue;
    candidates.push_back({"swizzle", cat("pass each flat index of `", array.name, "` through ", to_string(swizzle)),
                          [=](int64_t address) { return swizzle(address / element) * element + address % element; }});
  }
  return candidates;
}

Candidates transpositions(const ArrayUse& array) {
  const ArrayShape& shape = array.shape;
  Candidates candidates;
  for (const auto& [stride, size] : array.strides) {
    if (candidates.size() == kMostStrides) break;
    const int64_t rows = (size_of(shape) * shape.element_bytes + stride - 1) / stride;
    const auto axis = std::find(shape.steps.begin(), shape.steps.end(), stride) - shape.steps.begin();
    std::string text = cat("store `", array.name, "` as ", stride / size, " planes: element i at [i % ", stride / size,
                           ", i // ", stride / size, ']');
    if (stride == shape.element_bytes) {
      text = cat("keep each field of `", array.name, "` in an array of its own");
    } else if (shape.steps.size() > 1 && axis < std::ssize(shape.steps)) {
      text = cat("store `", array.name, "` transposed, so that its axis ", axis, " is the contiguous one");
    }
    candidates.push_back({"transposition", std::move(text), [rows, stride = stride, size = size](int64_t address) {
                            return (address % stride / size * rows + address / stride) * size + address % size;
                          }});
  }
  return candidates;
}

Candidates shifts(const ArrayUse& array) {
  Candidates candidates;
  for (int64_t count = 1, bytes = 0; (bytes += array.shape.element_bytes) < kSectorBytes; ++count) {
    candidates.push_back({"alignment",
                          cat("put ", count, " unused element", count > 1 ? "s" : "", " before `", array.name,
                              "`, so that warps start at a sector"),
                          [=](int64_t address) { return address + bytes; }});
  }
  return candidates;
}

/// Nothing if `move` would split a lane's access or spoil its alignment.
std::optional<int64_t> replay(const Requests& requests, Space space, const std::function<int64_t(int64_t)>& move) {
  int64_t total = 0;
  for (const auto& [request, count] : requests) {
    Request moved = request;
    bool is_whole = true;
    instrument::for_each_lane(request.mask, [&, &original = request](int lane) {
      const int64_t address = original.addresses[lane], width = original.width;
      const int64_t start = moved.addresses[lane] = move(address);
      is_whole &= start % width == address % width && move(address + width - 1) == start + width - 1;
    });
    if (!is_whole) return std::nullopt;
    total += count * cost_of(moved, space);
  }
  return total;
}

struct Outcome {
  const Candidate* candidate;
  std::map<size_t, int64_t> costs = {};
  int64_t total = 0;
};

/// Nothing unless the total stays below `limit`.
std::optional<Outcome> try_out(const ArrayUse& array, const Candidate& candidate, int64_t limit) {
  Outcome outcome{&candidate};
  for (const auto& [access, requests] : array.requests) {
    const std::optional<int64_t> cost = replay(requests, array.space, candidate.move);
    if (!cost || (outcome.total += *cost) >= limit) return std::nullopt;
    outcome.costs[access] = *cost;
  }
  return outcome;
}

}  // namespace

size_t RequestHash::operator()(const Request& request) const {
  size_t hash = request.mask;
  for (const int64_t address : request.addresses) hash = hash * 1'000'003 + static_cast<size_t>(address);
  return hash;
}

std::map<size_t, std::vector<Remedy>> find_remedies(const ArrayUse& array) {
  std::map<size_t, Remedy> present;
  int64_t total = 0, ideal = 0;
  for (const auto& [access, requests] : array.requests) {
    for (const auto& [request, count] : requests) {
      const int64_t cost = count * cost_of(request, array.space);
      present[access].requests += count;
      present[access].before += cost;
      total += cost;
      ideal += count * ideal_cost_of(request, array.space);
    }
  }
  if (total == ideal) return {};

  const std::vector<Candidates> kinds =
      array.space == Space::Shared ? std::vector{paddings(array, kRowOfBanks), swizzles(array)}
                                   : std::vector{transpositions(array), shifts(array), paddings(array, kSectorBytes)};
  std::multimap<int64_t, Outcome> winners;
  for (const Candidates& candidates : kinds) {
    Outcome best{nullptr, {}, total};
    for (auto candidate = candidates.begin(); candidate != candidates.end() && best.total > ideal; ++candidate)
      best = try_out(array, *candidate, best.total).value_or(best);
    if (best.candidate != nullptr) winners.emplace(best.total, best);
  }

  std::map<size_t, std::vector<Remedy>> remedies;
  for (const auto& [cost, winner] : winners) {
    if (cost > winners.begin()->first) break;
    for (const auto& [access, after] : winner.costs) {
      const Remedy& now = present[access];
      if (after < now.before)
        remedies[access].push_back({winner.candidate->kind, winner.candidate->text, now.requests, now.before, after});
    }
  }
  return remedies;
}

}  // namespace lanewise::inspector
