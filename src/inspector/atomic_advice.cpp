// Advice on atomics that wait for each other.
#include <algorithm>
#include <utility>

#include "inspector/advisor.h"
#include "support/text.h"

namespace lanewise::inspector {
namespace {

/// A block could hold a copy of an array of this size.
constexpr int64_t kMostPrivateBytes = 16 << 10;

/// The usual cures make one update for each warp, or for each block and element. Kernels that do so are left alone.
bool is_contended(const AccessShare& share, int64_t contention) {
  const AtomicUse& use = share.atomics;
  if (use.op == ir::Op::AtomicCas || use.op == ir::Op::AtomicExchange || use.updates < 4 * use.warps) return false;
  if (share.array->space == Space::Shared) return use.is_float && share.waits >= 16 * share.requests;
  const bool is_hot = use.updates >= 16 * use.elements || share.waits >= 8 * share.requests;
  return is_hot && contention >= 32 && 4 * use.updates >= 5 * use.block_elements;
}

}  // namespace

void advise_on_atomics(Advisor& advisor) {
  for (const AccessShare& share : advisor.kernel.shares) {
    const Totals::Access& access = advisor.totals.accesses[share.access];
    if (access.kind != instrument::ProbeKind::Atomic || !is_contended(share, access.contention)) continue;
    const AtomicUse& use = share.atomics;
    const ArrayShape& shape = share.array->shape;
    int64_t bytes = shape.element_bytes;
    for (const int64_t extent : shape.extents) bytes *= extent;

    Advice advice{"contended-atomic", access.place, "", "atomic updates", static_cast<double>(use.updates), 0,
                  access.array};
    const bool is_one_for_each_warp = share.waits + share.requests == use.updates;
    std::string cure;
    if (use.uses_result) {
      cure = "Let one lane of each warp make the update for all, and hand out the results with cuda.shfl_sync";
      advice.after = static_cast<double>(is_one_for_each_warp ? share.requests : use.updates - share.waits);
    } else if (is_one_for_each_warp && use.block_elements <= use.warps) {
      cure = "Combine the values in each warp first, with cuda.shfl_down_sync, and let one lane make the update";
      advice.after = static_cast<double>(use.warps);
    } else {
      cure =
          cat("Gather each block's updates in a shared copy of ", bytes > kMostPrivateBytes ? "the busy part of " : "",
              '`', access.array, "`, and add that at the end. The more work a block has, the more that saves");
      advice.after = static_cast<double>(use.block_elements);
      const bool fits = bytes <= kMostPrivateBytes && bytes + advisor.needs.shared_bytes <= 3 * kMostPrivateBytes;
      if (fits && access.space == Space::Global) advice.extents = shape.extents;
    }
    advice.text =
        cat("up to ", access.contention, " updates of one element of `", access.array, "` wait for each other. ", cure);
    if (use.op == ir::Op::AtomicAdd && !use.uses_result) advice.statements = {access.place};

    const double gone = advisor.scale() * (1 - advice.after / advice.before);
    Work after = advisor.work;
    if (access.space == Space::Global) {
      after.atomic_turns = std::max(0.0, after.atomic_turns - gone * static_cast<double>(use.turns));
      after.l2_sectors -= gone * static_cast<double>(share.cost);
    } else {
      after.l1_cycles -= gone * static_cast<double>(kCyclesOfSharedFloatTurn * share.waits);
    }
    advisor.add(std::move(advice), after);
  }
}

}  // namespace lanewise::inspector
