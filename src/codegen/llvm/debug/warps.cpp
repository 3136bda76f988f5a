#include "codegen/llvm/debug/warps.h"

#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "codegen/llvm/debug/state.h"
#include "support/mapping.h"

/// Where the debugger waits for `stop_in_debugger`.
extern "C" [[gnu::noinline, gnu::visibility("default")]] void lanewise_stop() { asm volatile("" ::: "memory"); }

namespace lanewise::cpu {
namespace {

/// Unoptimised frames are large. Only the pages that are used cost memory.
constexpr size_t kWarpStackBytes = size_t{32} << 20;
/// For the deepest frame of a recursive function, and what that calls.
constexpr size_t kStackReserve = size_t{2} << 20;

DebugState state;

Dim3 position_in(Dim3 size, uint64_t number) {
  return {static_cast<uint32_t>(number % size.x), static_cast<uint32_t>(number / size.x % size.y),
          static_cast<uint32_t>(number / size.x / size.y)};
}

}  // namespace

/// Its names are exported, because gdb cannot step on from a function that has none.
class Warp {
 public:
  enum class Status : uint8_t { Ready, AtBarrier, AtGridBarrier, Finished };

  /// `shared` has the fields that the block's warps have in common.
  Warp(Entry entry, const Cursor& shared, uint32_t number, size_t gang_bytes)
      : entry_(entry), cursor_(shared), number_(number), memory_(kWarpStackBytes + gang_bytes) {
    cursor_.stack_limit = memory_.data() + kStackReserve;
    cursor_.gang_memory = cursor_.this_gang = memory_.data() + kWarpStackBytes;
    cursor_.first[0] = int64_t{number} * kWarpSize;
  }

  /// The one that runs on this thread, if any.
  static Warp*& current() {
    thread_local Warp* warp = nullptr;
    return warp;
  }

  void restart(Dim3 block) {
    for (int axis = 0; axis < 3; ++axis) cursor_.block[axis] = static_cast<int32_t>(block[axis]);
    const auto threads = std::min<uint64_t>(cursor_.frame->block.count() - cursor_.first[0], kWarpSize);
    lanes_ = {~0U >> (kWarpSize - threads), 0, 0};
    status = Status::Ready;
    getcontext(&context_);
    context_.uc_stack = {.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = kWarpStackBytes};
    makecontext(&context_, &Warp::run, 0);
  }

  /// Runs it until it waits or ends.
  void resume() {
    state.running = this;
    state.warp = number_;
    state.lanes = lanes_;
    for (int lane = 0; lane < kWarpSize; ++lane)
      state.thread_index[lane] = position_in(cursor_.frame->block, cursor_.first[0] + lane);
    current() = this;
    swapcontext(&scheduler_, &context_);
    current() = nullptr;
    lanes_ = state.lanes;
  }

  /// Called on the warp's own stack. Returns the votes of the whole block.
  uint32_t wait(uint32_t own_votes, bool for_grid) {
    votes = own_votes;
    status = for_grid ? Status::AtGridBarrier : Status::AtBarrier;
    swapcontext(&context_, &scheduler_);
    return votes;
  }

  Status status = Status::Finished;
  uint32_t votes = 0;

 private:
  static void run() {
    Warp& warp = *current();
    warp.entry_(&warp.cursor_);
    warp.status = Status::Finished;
    warp.votes = 0;
    if (state.followed == &warp) state.followed = nullptr;
    // To a debugger this is a call that never returns, so stepping over it runs the other warps.
    setcontext(&warp.scheduler_);
  }

  Entry entry_;
  Cursor cursor_;
  uint32_t number_;
  Mapping memory_;
  WarpLanes lanes_ = {};
  ucontext_t context_ = {}, scheduler_ = {};
};

namespace {

class Block {
 public:
  Block(Entry entry, const Header& header, const Frame& frame)
      : frame_(frame), memory_(header.block_bytes + frame.dynamic_shared_bytes + kPadding) {
    Cursor cursor = {};
    cursor.frame = &frame;
    cursor.block_memory = memory_.data();
    cursor.dynamic_shared = memory_.data() + header.block_bytes;
    cursor.layout = header.layout;
    for (uint32_t number = 0; number < header.layout.gangs_in(frame.block); ++number)
      warps_.push_back(std::make_unique<Warp>(entry, cursor, number, header.gang_bytes));
  }

  void restart(uint64_t number) {
    index_ = position_in(frame_.grid, number);
    for (const auto& warp : warps_) warp->restart(index_);
  }

  /// Runs until its threads have ended or wait for the grid.
  Outcome run() {
    state.block_index = index_;
    while (true) {
      uint32_t votes = 0;
      for (const auto& warp : warps_) {
        if (frame_.cancelled->load(std::memory_order_relaxed) != 0) return Outcome::Cancelled;
        if (warp->status != Warp::Status::Finished) warp->resume();
        votes += warp->votes;
      }
      if (any_is(Warp::Status::AtGridBarrier)) return Outcome::AtGridBarrier;
      if (!any_is(Warp::Status::AtBarrier)) return Outcome::Finished;
      for (const auto& warp : warps_) warp->votes = warp->status == Warp::Status::AtBarrier ? votes : 0;
    }
  }

 private:
  bool any_is(Warp::Status status) const {
    return std::any_of(warps_.begin(), warps_.end(), [&](const auto& warp) { return warp->status == status; });
  }

  const Frame& frame_;
  Mapping memory_;
  Dim3 index_;
  std::vector<std::unique_ptr<Warp>> warps_;
};

Outcome run_grid(Entry entry, const Header& header, const Frame& frame) {
  std::vector<std::unique_ptr<Block>> waiting;
  std::unique_ptr<Block> block;
  for (uint64_t number = 0; number < frame.grid.count(); ++number) {
    if (!block) block = std::make_unique<Block>(entry, header, frame);
    block->restart(number);
    const Outcome outcome = block->run();
    if (outcome == Outcome::Cancelled) return outcome;
    if (outcome == Outcome::AtGridBarrier) waiting.push_back(std::exchange(block, nullptr));
  }
  while (!waiting.empty()) {
    for (std::unique_ptr<Block>& next : waiting) {
      const Outcome outcome = next->run();
      if (outcome == Outcome::Cancelled) return outcome;
      if (outcome == Outcome::Finished) next.reset();
    }
    std::erase(waiting, nullptr);
  }
  return Outcome::Finished;
}

uint32_t wait_at_barrier(uint32_t votes, uint32_t for_grid) noexcept {
  return Warp::current()->wait(votes, for_grid != 0);
}

void stop_at_breakpoint(uint32_t lanes) noexcept { stop_in_debugger(lanes, "breakpoint()"); }

void copy_lanes(std::byte* to, size_t to_stride, const std::byte* from, size_t from_stride, size_t size) noexcept {
  for (size_t lane = 0; lane < kWarpSize; ++lane) std::memcpy(to + lane * to_stride, from + lane * from_stride, size);
}

/// Makes the debugger's state that of `frame`, for as long as the result is held.
std::unique_lock<std::mutex> show_launch(const Frame& frame) {
  static std::mutex one_at_a_time;
  std::unique_lock lock(one_at_a_time);
  state.block_size = frame.block;
  state.grid_size = frame.grid;
  state.launch_file = frame.launch_file;
  state.launch_line = frame.launch_line;
  return lock;
}

class WarpRunner final : public BlockRunner {
 public:
  WarpRunner(Entry entry, const Header& header, const Frame& frame) : frame_(frame), block_(entry, header, frame) {}

  Outcome run(uint64_t number, bool resume) override {
    const auto shown = show_launch(frame_);
    if (number == 0 && !resume) state.followed = nullptr;
    if (!resume) block_.restart(number);
    return block_.run();
  }

 private:
  const Frame& frame_;
  Block block_;
};

}  // namespace

std::unique_ptr<BlockRunner> make_warp_runner(Entry entry, const Header& header, const Frame& frame) {
  return std::make_unique<WarpRunner>(entry, header, frame);
}

Outcome run_warps(Entry entry, const Header& header, const Frame& frame) {
  const auto shown = show_launch(frame);
  state.followed = nullptr;
  try {
    return run_grid(entry, header, frame);
  } catch (const std::bad_alloc&) {
    return Outcome::OutOfMemory;
  }
}

void stop_in_debugger(uint32_t lanes, const std::string& message) noexcept {
  if (Warp::current() == nullptr) return;
  state.stopped = lanes;
  state.message = message.c_str();
  lanewise_stop();
  state.message = nullptr;
}

void* find_debug_symbol(std::string_view name) {
  if (name == "debug_state") return &state;
  if (name == "wait_at_barrier") return reinterpret_cast<void*>(&wait_at_barrier);
  if (name == "stop_at_breakpoint") return reinterpret_cast<void*>(&stop_at_breakpoint);
  if (name == "copy_lanes") return reinterpret_cast<void*>(&copy_lanes);
  return nullptr;
}

}  // namespace lanewise::cpu
