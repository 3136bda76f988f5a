#include "inspector/swapped_axes.h"

#include <array>
#include <bit>
#include <utility>

#include "instrument/listener.h"

namespace lanewise::inspector {
namespace {

constexpr int kMostSwappedBlocks = 256, kBlocksOnTrial = 4;
constexpr uint32_t kMostSwappedTurns = 128;

}  // namespace

void SwapCosts::add(const SwapCosts& more) {
  before += more.before;
  after += more.after;
  lines_before += more.lines_before;
  lines_after += more.lines_after;
}

SwappedAxes::SwappedAxes(Dim3 block, int axis, std::map<size_t, SwapCosts>& costs)
    : warps_((block.count() + kWarpSize - 1) / kWarpSize), costs_(costs) {
  std::array size = {block.x, block.y, block.z};
  std::swap(size[0], size[axis]);
  for (uint64_t thread = 0; thread < block.count(); ++thread) {
    const Dim3 old = instrument::position_of(thread, block);
    std::array position = {old.x, old.y, old.z};
    std::swap(position[0], position[axis]);
    new_numbers_.push_back(position[0] + size[0] * (position[1] + size[1] * position[2]));
  }
}

bool SwappedAxes::is_done() const { return blocks_ >= (has_gained_ ? kMostSwappedBlocks : kBlocksOnTrial); }

void SwappedAxes::add(size_t access, Space space, uint32_t warp, const Request& request) {
  Dealt& dealt = dealt_.try_emplace(access, Dealt{space}).first->second;
  dealt.turns.resize(new_numbers_.size());
  if (dealt.turns[warp * kWarpSize + std::countr_zero(request.mask)] >= kMostSwappedTurns) return;
  dealt.costs.before += cost_of(request, space);
  dealt.costs.lines_before += lines_of(request);
  instrument::for_each_lane(request.mask, [&](int lane) {
    const uint32_t thread = warp * kWarpSize + lane, renamed = new_numbers_[thread];
    const size_t number = dealt.turns[thread]++ * warps_ + renamed / kWarpSize;
    if (number >= dealt.requests.size()) dealt.requests.resize(number + 1);
    Request& other = dealt.requests[number];
    other.addresses[renamed % kWarpSize] = request.addresses[lane];
    other.mask |= 1U << renamed % kWarpSize;
    other.width = request.width;
  });
}

void SwappedAxes::end_block() {
  if (dealt_.empty()) return;
  for (auto& [access, dealt] : dealt_) {
    for (const Request& request : dealt.requests) {
      if (request.mask == 0) continue;
      dealt.costs.after += cost_of(request, dealt.space);
      dealt.costs.lines_after += lines_of(request);
    }
    has_gained_ |= dealt.space == Space::Global && dealt.costs.after < dealt.costs.before;
    costs_[access].add(dealt.costs);
  }
  dealt_.clear();
  ++blocks_;
}

}  // namespace lanewise::inspector
