#include "codegen/llvm/debug/errand.h"

#include <llvm/ADT/StringExtras.h>

#include <utility>

namespace lanewise::cpu {

void Errand::offer(Destination candidate) {
  if (candidate.clock < before && (!found || candidate.clock >= found->clock)) found = std::move(candidate);
}

void Errand::consider(const DebugEvent& event, uint64_t running_block, uint32_t frames) {
  const DebugState& state = debug_state();
  const bool is_line = event.kind == DebugEvent::Kind::Line;
  if (goal == Goal::EarlierLine && is_line && running_block == block && state.warp == warp && frames <= depth)
    offer({state.clock, 0});
  if (goal == Goal::EarlierStop && is_line && !found) offer({state.clock, 0, llvm::json::Object{{"start", true}}});
  if (goal != Goal::EarlierWrite) return;

  const auto contents = [&] { return llvm::toHex(llvm::StringRef(reinterpret_cast<const char*>(address), size)); };
  // An atomic that changed nothing, such as a failed compare-and-swap, did not put the value there.
  if (const std::optional<DebugEvent> done = std::exchange(write, std::nullopt);
      done && (done->kind == DebugEvent::Kind::Store || contents() != old_bytes)) {
    offer({state.clock - 1, writer, llvm::json::Object{{"old", old_bytes}, {"new", contents()}}});
  }
  if (!event.is_write() || event.address >= address + size || event.address + event.size <= address) return;
  if (is_in_block && running_block != block) return;
  write = event;
  writer = 1U << state.focus;
  old_bytes = contents();
}

void Errand::consider(const HookCall& call, uint64_t running_block) {
  const uint32_t lane = other.thread % kWarpSize;
  if (call.probe != other.probe || running_block != other.block || call.warp != other.thread / kWarpSize ||
      (call.lanes >> lane & 1) == 0) {
    return;
  }
  // Two arguments may be the same memory, and then only the thread and the probe are known.
  const bool is_same_element = call.words[lane] == other.buffer && call.words[kWarpSize + lane] == other.offset;
  if (is_exact && !is_same_element) return;
  is_exact = is_same_element;
  offer({debug_state().clock + 1, 1U << lane});
}

}  // namespace lanewise::cpu
