#include "codegen/llvm/debug/warps.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace lanewise::cpu {
namespace {

/// Unoptimised frames are large. Only the pages that are used cost memory.
constexpr size_t kWarpStackBytes = size_t{32} << 20;
/// For the deepest frame of a recursive function, and what that calls.
constexpr size_t kWarpStackReserve = size_t{2} << 20;

std::byte* stack_pointer_of(const ucontext_t& context) {
  return reinterpret_cast<std::byte*>(context.uc_mcontext.gregs[REG_RSP]);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

Dim3 position_in(Dim3 size, uint64_t number) {
  return {static_cast<uint32_t>(number % size.x), static_cast<uint32_t>(number / size.x % size.y),
          static_cast<uint32_t>(number / size.x / size.y)};
}

Warp::Warp(const WarpProgram& program, const Cursor& shared, uint32_t number, WarpRecord& record)
    : program_(program),
      cursor_(shared),
      number_(number),
      record_(record),
      memory_(kWarpStackBytes + program.header.gang_bytes) {
  cursor_.stack_limit = memory_.data() + kWarpStackReserve;
  cursor_.gang_memory = cursor_.this_gang = memory_.data() + kWarpStackBytes;
  cursor_.first[0] = int64_t{number} * kWarpSize;
  for (int lane = 0; lane < kWarpSize; ++lane)
    threads_[lane] = position_in(program.frame.block, cursor_.first[0] + lane);
}

Warp*& Warp::current() {
  thread_local Warp* warp = nullptr;
  return warp;
}

void Warp::restart(Dim3 block) {
  for (int axis = 0; axis < 3; ++axis) cursor_.block[axis] = static_cast<int32_t>(block[axis]);
  const auto threads = std::min<uint64_t>(program_.frame.block.count() - cursor_.first[0], kWarpSize);
  record_ = {WarpStatus::Unstarted, {~0U >> (kWarpSize - threads), 0, 0}, this};
  calls.clear();
  tip_.clear();
  votes = 0;
  getcontext(&context_);
  context_.uc_stack = {.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = kWarpStackBytes};
  makecontext(&context_, &Warp::run, 0);
}

void Warp::resume() {
  DebugState& state = debug_state();
  state.running = this;
  state.warp = number_;
  state.lanes = record_.lanes;
  std::memcpy(state.thread_index, threads_, sizeof threads_);
  std::copy(tip_.begin(), tip_.end(), stack_pointer_of(context_));
  record_.status = WarpStatus::Running;
  current() = this;
  swapcontext(&scheduler_, &context_);
  current() = nullptr;
  record_.lanes = state.lanes;
  const Activation* innermost = calls.innermost();
  const Activation frame = innermost != nullptr ? *innermost : Activation{};
  record_.pc = frame.pc;
  record_.sp = frame.sp;
  record_.bp = frame.bp;
  if (record_.status == WarpStatus::Finished || innermost == nullptr) return;
  const std::byte* lowest = stack_pointer_of(context_);
  tip_.assign(lowest, static_cast<const std::byte*>(frame.sp));
}

void Warp::wait(WarpStatus status) {
  record_.status = status;
  swapcontext(&context_, &scheduler_);
}

void Warp::leave() {
  DebugState& state = debug_state();
  record_.status = WarpStatus::Finished;
  votes = 0;
  if (state.followed == this) state.followed = nullptr;
  // To a debugger this is a call that never returns, so stepping over it runs the other warps.
  setcontext(&scheduler_);
  std::abort();
}

bool Warp::holds(const std::byte* address) const {
  return address >= memory_.data() && address < memory_.data() + kWarpStackBytes + program_.header.gang_bytes;
}

void Warp::run() {
  Warp& warp = *current();
  warp.descend(warp.program_.host_frames);
  warp.calls.clear();  // The kernel returns only if it is cancelled.
  warp.leave();
}

[[gnu::noinline]] void Warp::descend(size_t frames) {
  frames > 1 ? descend(frames - 1) : static_cast<void>(program_.entry(&cursor_));
  asm volatile("" ::: "memory");  // Keeps the call from becoming a jump.
}

WarpBlock::WarpBlock(const WarpProgram& program)
    : program_(program),
      bytes_(program.header.block_bytes + program.frame.dynamic_shared_bytes + kPadding),
      memory_(bytes_),
      records_(program.header.schedule.layout.gangs_in(program.frame.block)) {
  Cursor cursor = {};
  cursor.frame = &program.frame;
  cursor.block_memory = memory_.data();
  cursor.dynamic_shared = memory_.data() + program.header.block_bytes;
  cursor.layout = program.header.schedule.layout;
  for (uint32_t number = 0; number < records_.size(); ++number)
    warps_.push_back(std::make_unique<Warp>(program, cursor, number, records_[number]));
}

void WarpBlock::restart(uint64_t number) {
  number_ = number;
  is_new_ = true;
  is_abandoned_ = false;
  for (const auto& warp : warps_) warp->restart(position_in(program_.frame.grid, number));
}

Outcome WarpBlock::run() {
  debug_state().block_index = position_in(program_.frame.grid, number_);
  debug_state().warps = records_.data();
  if (std::exchange(is_new_, false) && program_.starts_together) {
    for (size_t number = 1; number < warps_.size(); ++number) warps_[number]->resume();
  }
  while (true) {
    for (WarpRecord& record : records_) {
      if (record.status != WarpStatus::Finished && record.status != WarpStatus::Unstarted)
        record.status = WarpStatus::Released;
    }
    uint32_t votes = 0;
    for (const auto& warp : warps_) {
      if (program_.frame.cancelled->load(std::memory_order_relaxed) != 0) return Outcome::Cancelled;
      if (records_[warp->number()].status != WarpStatus::Finished) warp->resume();
      if (is_abandoned_) return Outcome::Cancelled;
      votes += warp->votes;
    }
    if (any_is(WarpStatus::AtGridBarrier)) return Outcome::AtGridBarrier;
    if (any_is(WarpStatus::Paused)) return Outcome::Paused;
    if (!any_is(WarpStatus::AtBarrier) && !any_is(WarpStatus::GivingWay)) return Outcome::Finished;
    for (const auto& warp : warps_) warp->votes = records_[warp->number()].status != WarpStatus::Finished ? votes : 0;
  }
}

void WarpBlock::abandon() {
  is_abandoned_ = true;
  Warp::current()->leave();
}

bool WarpBlock::holds(const std::byte* address) const {
  return (address >= memory_.data() && address < memory_.data() + bytes_) ||
         std::any_of(warps_.begin(), warps_.end(), [&](const auto& warp) { return warp->holds(address); });
}

bool WarpBlock::any_is(WarpStatus status) const {
  return std::any_of(records_.begin(), records_.end(), [&](const WarpRecord& warp) { return warp.status == status; });
}

}  // namespace lanewise::cpu
