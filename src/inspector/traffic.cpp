#include "inspector/traffic.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace lanewise::inspector {

void Traffic::add(const Request& request, instrument::ProbeKind kind, uint32_t block, Work& work) {
  int64_t last = -1;
  int fetched = 0;
  instrument::for_each_lane(request.mask, [&](int lane) {
    if (std::exchange(last, request.addresses[lane] / kSectorBytes) == request.addresses[lane] / kSectorBytes) return;
    Sector& sector = sectors_[last];
    if (kind != instrument::ProbeKind::Store && sector.last_reader != block) {
      sectors_read += sector.last_reader == 0 && sector.is_written == 0 ? 1 : 0;
      sector.last_reader = block;
      ++fetched;
    }
    if (kind != instrument::ProbeKind::Load && sector.is_written == 0) {
      sector.is_written = 1;
      ++sectors_written;
    }
  });
  if (kind != instrument::ProbeKind::Load) return;
  work.l2_sectors += fetched;
  work.slow_loads += std::min(fetched, 1);
}

void Contention::add(const Request& request, Space space, uint32_t block, AtomicUse& use) {
  std::array<int64_t, kWarpSize> addresses;
  size_t count = 0;
  instrument::for_each_lane(request.mask, [&](int lane) {
    Element& element = elements_[request.addresses[lane] / request.width];
    if (std::exchange(element.last_block, block) != block) {
      ++use.block_elements;
      if (space == Space::Shared) element.updates = 0;
    }
    if (element.updates++ == 0) ++use.elements;
    most_updates = std::max<int64_t>(most_updates, element.updates);
    addresses[count++] = request.addresses[lane];
  });
  use.updates += static_cast<int64_t>(count);
  if (space == Space::Shared) return;

  std::sort(addresses.begin(), addresses.begin() + count);
  // NVIDIA's compiler adds up a warp's integers first, if it sees that they all go to one place.
  const bool is_combined = !use.is_float && use.op != ir::Op::AtomicCas && use.op != ir::Op::AtomicExchange &&
                           addresses[0] == addresses[count - 1];
  if (is_combined) count = 1;
  // L2 updates different elements of a line together, and the same element in turns.
  for (size_t k = 0, run = 0, deepest = 0; k < count; ++k) {
    run = k > 0 && addresses[k] == addresses[k - 1] ? run + 1 : 1;
    deepest = std::max(deepest, run);
    if (k + 1 < count && addresses[k + 1] / kLineBytes == addresses[k] / kLineBytes) continue;
    most_turns = std::max<int64_t>(most_turns, turns_[addresses[k] / kLineBytes] += std::exchange(deepest, 0));
  }
}

}  // namespace lanewise::inspector
