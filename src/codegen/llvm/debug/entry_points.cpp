// The functions that a debug build calls, and the one that its debugger calls.
#include <cstring>

#include "codegen/llvm/debug/session.h"

namespace lanewise::cpu {
namespace {

using EventKind = DebugEvent::Kind;

DebugState shared_state;

Session& session() { return *Session::current(); }

void note_and_arrive(const DebugEvent& event) {
  session().note(event);
  session().arrive();
}

void begin_warp(Activation* activation) noexcept {
  activation->pc = __builtin_return_address(0);
  Warp& warp = *Warp::current();
  warp.calls.enter(activation);
  if (session().program().starts_together && warp.number() != 0) warp.wait(WarpStatus::Unstarted);
}

uint32_t note_line(Activation* activation, const LineSite* site, const void* mark) noexcept {
  activation->site = site;
  activation->pc = mark;
  Warp::current()->calls.enter(activation);
  return session().note({EventKind::Line}) ? 1 : 0;
}

void note_write(std::byte* address, uint32_t size, uint32_t is_atomic) noexcept {
  note_and_arrive({is_atomic != 0 ? EventKind::Atomic : EventKind::Store, address, size});
}

void note_return(Activation* activation) noexcept {
  Warp::current()->calls.enter(activation);
  note_and_arrive({EventKind::Return});
}

void note_exit(Activation* activation) noexcept {
  Warp::current()->calls.enter(activation);
  shared_state.lanes.active = 0;
  shared_state.lanes.finished = shared_state.lanes.threads;
  note_and_arrive({EventKind::Exit});
}

void arrive() noexcept { session().arrive(); }
void attend() noexcept { session().attend(); }
void leave_warp() noexcept { Warp::current()->leave(); }

/// Returns the votes of the whole block.
uint32_t wait_at_barrier(uint32_t votes, WarpStatus status) noexcept {
  Warp& warp = *Warp::current();
  warp.votes = votes;
  warp.wait(status);
  return warp.votes;
}

void stop_at_breakpoint(uint32_t lanes) noexcept { stop_in_debugger(lanes, "breakpoint()"); }

void copy_lanes(std::byte* to, size_t to_stride, const std::byte* from, size_t from_stride, size_t size) noexcept {
  for (size_t lane = 0; lane < kWarpSize; ++lane) std::memcpy(to + lane * to_stride, from + lane * from_stride, size);
}

[[gnu::noinline]] void answer_question() noexcept {
  static auto& answer = *new std::string;
  answer = session().answer(static_cast<const char*>(shared_state.question));
  shared_state.answer = answer.c_str();
}

/// On a processor with AMX, gdb 13 cannot put the vector registers back after a call. So the call keeps them itself.
[[gnu::target("xsave")]] void answer_and_keep_vectors() noexcept {
  constexpr uint64_t kUpToAvx512 = 0xE7;
  alignas(64) static std::byte registers[4096];
  __builtin_ia32_xsave64(registers, kUpToAvx512);
  answer_question();
  __builtin_ia32_xrstor64(registers, kUpToAvx512);
}

}  // namespace

DebugState& debug_state() { return shared_state; }

void stop_in_debugger(uint32_t lanes, const std::string& message, const OtherAccess* other) noexcept {
  if (Warp::current() == nullptr) return;
  session().stop_at_fault({lanes, message, other != nullptr ? std::optional(*other) : std::nullopt});
}

void* find_debug_symbol(std::string_view name) {
  if (name == "debug_state") {
    // Not from the start, which would put the whole state in the library's file.
    shared_state.ask = __builtin_cpu_supports("avx") ? answer_and_keep_vectors : answer_question;
    return &shared_state;
  }
#define ENTRY_POINT(function) \
  if (name == #function) return reinterpret_cast<void*>(&(function))
  ENTRY_POINT(begin_warp);
  ENTRY_POINT(note_line);
  ENTRY_POINT(note_write);
  ENTRY_POINT(note_return);
  ENTRY_POINT(note_exit);
  ENTRY_POINT(arrive);
  ENTRY_POINT(attend);
  ENTRY_POINT(leave_warp);
  ENTRY_POINT(wait_at_barrier);
  ENTRY_POINT(stop_at_breakpoint);
  ENTRY_POINT(copy_lanes);
#undef ENTRY_POINT
  return nullptr;
}

}  // namespace lanewise::cpu
