#include "inspector/cost.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "support/text.h"

namespace lanewise::inspector {
namespace {

/// The different pieces of memory, of a power of two bytes each, that some lanes of a request touch.
class Pieces {
 public:
  Pieces(const Request& request, uint32_t lanes, int piece_bytes) {
    const int shift = std::countr_zero(static_cast<unsigned>(piece_bytes));
    for (lanes &= request.mask; lanes != 0; lanes &= lanes - 1) {
      const int64_t address = request.addresses[std::countr_zero(lanes)];
      for (int64_t piece = address >> shift; piece <= (address + request.width - 1) >> shift; ++piece)
        pieces_[size_++] = piece;
    }
    std::sort(begin(), end());
    size_ = static_cast<int>(std::unique(begin(), end()) - begin());
  }

  int size() const { return size_; }
  int64_t* begin() { return pieces_.data(); }
  int64_t* end() { return pieces_.data() + size_; }

 private:
  /// An unaligned access of 16 bytes touches five words.
  std::array<int64_t, size_t{5} * kWarpSize> pieces_;
  int size_ = 0;
};

bool is_active(const Request& request, int lane) { return (request.mask >> lane & 1) != 0; }

bool partners_agree(const Request& request, int distance) {
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const int partner = lane ^ distance;
    if (is_active(request, lane) && is_active(request, partner) &&
        request.addresses[lane] != request.addresses[partner])
      return false;
  }
  return true;
}

/// The hardware serves as many lanes at once as fill the banks, or twice as many if they come in equal pairs.
int wavefronts(const Request& request) {
  int group = kBanks * kBankBytes / std::max(request.width, kBankBytes);
  if (group < kWarpSize && (partners_agree(request, 1) || partners_agree(request, 2))) group *= 2;
  int total = 0;
  for (int first = 0; first < kWarpSize; first += group) {
    std::array<int, kBanks> depths = {};
    for (const int64_t word : Pieces(request, UINT32_MAX >> (kWarpSize - group) << first, kBankBytes))
      ++depths[word % kBanks];
    total += *std::max_element(depths.begin(), depths.end());
  }
  return total;
}

/// The bytes from each lane to the next within the rows, if they are always the same and any row has two lanes.
std::optional<int64_t> common_step(const Request& request, uint32_t row_starts) {
  std::optional<int64_t> step;
  for (int lane = 0, last = -1; lane < kWarpSize; ++lane) {
    if ((row_starts >> lane & 1) != 0) last = -1;
    if (!is_active(request, lane)) continue;
    if (last >= 0) {
      const int64_t distance = request.addresses[lane] - request.addresses[last];
      if (!step) step = distance / (lane - last);
      if (distance != *step * (lane - last)) return std::nullopt;
    }
    last = lane;
  }
  return step;
}

}  // namespace

int cost_of(const Request& request, Space space) {
  return space == Space::Shared ? wavefronts(request) : Pieces(request, UINT32_MAX, kSectorBytes).size();
}

int ideal_cost_of(const Request& request, Space space) {
  const int capacity = space == Space::Shared ? kBanks * kBankBytes : kSectorBytes;
  Request starts = request;
  starts.width = 1;
  return (Pieces(starts, UINT32_MAX, 1).size() * request.width + capacity - 1) / capacity;
}

int lines_of(const Request& request) { return Pieces(request, UINT32_MAX, kLineBytes).size(); }

int turns_of(const Request& request) {
  int most = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    int count = 0;
    for (int other = lane; other < kWarpSize; ++other)
      count += is_active(request, other) && request.addresses[other] == request.addresses[lane] ? 1 : 0;
    most = std::max(most, count);
  }
  return most;
}

Pattern pattern_of(const Request& request, int element_bytes, uint32_t row_starts) {
  using enum Pattern::Kind;
  std::optional<int64_t> step = std::has_single_bit(request.mask) ? 0 : common_step(request, 0);
  if (!step) step = common_step(request, row_starts);
  if (!step || *step % element_bytes != 0) return {Scattered};
  if (*step == 0) return {Broadcast};
  return *step == request.width ? Pattern{Contiguous} : Pattern{Strided, *step / element_bytes};
}

std::string to_string(const Pattern& pattern) {
  switch (pattern.kind) {
    case Pattern::Kind::Broadcast: return "broadcast";
    case Pattern::Kind::Contiguous: return "contiguous";
    case Pattern::Kind::Strided: return cat("stride ", pattern.stride);
    case Pattern::Kind::Scattered: break;
  }
  return "scattered";
}

}  // namespace lanewise::inspector
