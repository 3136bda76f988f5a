#include "inspector/remedies.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <optional>
#include <tuple>

#include "layout/layout.h"
#include "support/text.h"

namespace lanewise::inspector {
namespace {

constexpr int64_t kRowOfBanks = int64_t{kBanks} * kBankBytes;
/// Scattered accesses look strided now and then, each time by another distance.
constexpr size_t kMostStrides = 16;

struct Candidate {
  Arrangement arrangement;
  std::function<int64_t(int64_t address)> move;
};

/// Those of one kind, the simplest first.
using Candidates = std::vector<Candidate>;

int64_t size_of(const ArrayShape& shape) {
  int64_t size = 1;
  for (const int64_t extent : shape.extents) size *= extent;
  return size;
}

std::string_view between_indices(const ArrayUse& array) { return array.is_cpp ? "][" : ", "; }
std::string_view divided_by(const ArrayUse& array) { return array.is_cpp ? " / " : " // "; }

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
    const std::string index =
        rank > 1 ? "" : cat("i + i", divided_by(array), row / element, extra > 1 ? cat(" * ", extra) : "");
    const std::string declared = array.is_cpp ? cat("declare it as ", array.name, '[', join(padded, "]["), ']')
                                              : cat("give it the shape (", join(padded, ", "), ')');
    const std::string text = rank > 1
                                 ? cat("pad the rows of `", array.name, "`: ", declared)
                                 : cat("give `", array.name, "` ", padded[0], " elements, and index it with ", index);
    candidates.push_back(
        {{"padding", text, padded, index}, [=](int64_t address) { return address + address / row * extra * element; }});
  }
  return candidates;
}

/// The last index of a C-ordered array after `swizzle`, which changes no other.
std::string swizzled_index(const layout::Swizzle& swizzle, const std::vector<int64_t>& extents) {
  const auto name = [](size_t axis) { return cat(static_cast<char>('i' + axis)); };
  const size_t last = extents.size() - 1;
  std::string source = name(0);
  for (size_t axis = 1; axis <= last; ++axis) source = cat('(', source, " * ", extents[axis], " + ", name(axis), ')');
  int shift = swizzle.shift();
  // Usually all the bits that are read are those of the row.
  const auto row = static_cast<uint64_t>(extents[last]);
  if (last == 1 && std::has_single_bit(row) && swizzle.base() + shift >= std::countr_zero(row)) {
    source = name(0);
    shift -= std::countr_zero(row);
  }
  if (shift != 0) source = cat('(', source, shift > 0 ? " >> " : " << ", std::abs(shift), ')');
  return cat(name(last), " ^ (", source, " & ", swizzle.mask() >> swizzle.shift(), ')');
}

Candidates swizzles(const ArrayUse& array) {
  constexpr size_t kMostAxes = 4;
  const std::vector<int64_t>& extents = array.shape.extents;
  const int64_t element = array.shape.element_bytes;
  Candidates candidates;
  if (extents.empty() || extents.size() > kMostAxes) return candidates;
  std::string others;
  for (size_t axis = 0; axis + 1 < extents.size(); ++axis)
    others += cat(static_cast<char>('i' + axis), between_indices(array));
  const std::string indices = cat(others, static_cast<char>('i' + extents.size() - 1));
  for (const layout::Swizzle& swizzle : layout::swizzles_within(size_of(array.shape))) {
    const bool stays_in_row = extents.back() % (int64_t{1} << (swizzle.base() + swizzle.bits())) == 0;
    if (element << swizzle.base() >= kRowOfBanks || !stays_in_row) continue;
    const std::string index = swizzled_index(swizzle, extents);
    const std::string text = cat("wherever it says ", array.name, '[', indices, "], write ", array.name, '[', others,
                                 index, "], which is ", to_string(swizzle));
    candidates.push_back({{"swizzle", text, {}, index},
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
                           between_indices(array), 'i', divided_by(array), stride / size, ']');
    if (stride == shape.element_bytes) {
      text = cat("keep each field of `", array.name, "` in an array of its own");
    } else if (shape.steps.size() > 1 && axis < std::ssize(shape.steps)) {
      text = cat("store `", array.name, "` transposed, so that its axis ", axis, " is the contiguous one");
    }
    candidates.push_back({{"transposition", std::move(text)}, [rows, stride = stride, size = size](int64_t address) {
                            return (address % stride / size * rows + address / stride) * size + address % size;
                          }});
  }
  return candidates;
}

Candidates shifts(const ArrayUse& array) {
  Candidates candidates;
  for (int64_t count = 1, bytes = 0; (bytes += array.shape.element_bytes) < kSectorBytes; ++count) {
    candidates.push_back({{"alignment", cat("put ", count, " unused element", count > 1 ? "s" : "", " before `",
                                            array.name, "`, so that warps start at a sector")},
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

std::vector<Replay> best_arrangements(const ArrayUse& array) {
  std::map<size_t, int64_t> before;
  int64_t total = 0, ideal = 0;
  for (const auto& [access, requests] : array.requests) {
    for (const auto& [request, count] : requests) {
      const int64_t cost = count * cost_of(request, array.space);
      before[access] += cost;
      total += cost;
      ideal += count * ideal_cost_of(request, array.space);
    }
  }
  if (total == ideal) return {};

  const std::vector<Candidates> kinds =
      array.space == Space::Shared ? std::vector{paddings(array, kRowOfBanks), swizzles(array)}
                                   : std::vector{transpositions(array), shifts(array), paddings(array, kSectorBytes)};
  std::vector<Replay> winners;
  for (const Candidates& candidates : kinds) {
    Outcome best{nullptr, {}, total};
    for (auto candidate = candidates.begin(); candidate != candidates.end() && best.total > ideal; ++candidate)
      best = try_out(array, *candidate, best.total).value_or(best);
    if (best.candidate != nullptr)
      winners.push_back({best.candidate->arrangement, before, best.costs, total, best.total});
  }
  std::sort(winners.begin(), winners.end(), [](const Replay& a, const Replay& b) {
    return std::tie(a.total_after, a.arrangement.kind) < std::tie(b.total_after, b.arrangement.kind);
  });
  return winners;
}

std::map<size_t, std::vector<Remedy>> find_remedies(const ArrayUse& array) {
  std::map<size_t, std::vector<Remedy>> remedies;
  const std::vector<Replay> winners = best_arrangements(array);
  for (const Replay& winner : winners) {
    if (winner.total_after > winners.front().total_after) break;
    for (const auto& [access, before] : winner.before) {
      const int64_t after = winner.after.at(access);
      if (after >= before) continue;
      int64_t requests = 0;
      for (const auto& [request, count] : array.requests.at(access)) requests += count;
      remedies[access].push_back({winner.arrangement.kind, winner.arrangement.text, requests, before, after});
    }
  }
  return remedies;
}

}  // namespace lanewise::inspector
