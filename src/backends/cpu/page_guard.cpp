#include "backends/cpu/page_guard.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <utility>

namespace lanewise::cpu {

struct PageGuard::Slot {
  enum class State : uint8_t { Free, Open, Closed, Retired };

  std::atomic<State> state = State::Free;
  std::atomic<uintptr_t> begin = 0, end = 0, touched = 0;
  std::atomic<const Origin*> origin = nullptr;

  void protect(int permissions) const { mprotect(reinterpret_cast<void*>(begin.load()), end - begin, permissions); }
  bool change(State from, State to) { return state.compare_exchange_strong(from, to); }
  /// Says whether it was closed.
  bool leave_closed(State next) {
    if (!change(State::Closed, next)) return false;
    protect(PROT_READ | PROT_WRITE);
    return true;
  }
};

namespace {

using GuardState = PageGuard::Slot::State;

std::array<PageGuard::Slot, 256> guard_slots;
std::atomic<int> guard_count = 0;
struct sigaction earlier_fault_action;

void on_page_fault(int signal, siginfo_t* info, void* /*context*/) {
  const int error_number = errno;
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  const bool is_refused_access = info->si_code == SEGV_ACCERR;
  bool is_ours = false;
  for (PageGuard::Slot& slot : guard_slots) {
    if (!is_refused_access || slot.state == GuardState::Free || address < slot.begin || address >= slot.end) continue;
    is_ours = true;
    if (!slot.leave_closed(GuardState::Retired)) {
      slot.protect(PROT_READ | PROT_WRITE);
      continue;
    }
    // The thread is in the middle of a plain access to an array, so it holds none of the allocator's locks.
    try {
      slot.origin = runtime::host().origin();
    } catch (...) {
      slot.origin = nullptr;
    }
    slot.touched = address;
  }
  // Another thread may just have taken the guard away, so an access gets one more try.
  static std::atomic<uintptr_t> last_stranger = 0;
  if (!is_ours && (!is_refused_access || last_stranger.exchange(address) == address)) {
    sigaction(SIGSEGV, &earlier_fault_action, nullptr);
    if (info->si_code <= 0) raise(signal);  // It was sent, and so does not come again by itself.
  }
  errno = error_number;
}

/// Again and again, since the program may have put in a handler of its own meanwhile.
void listen_for_faults() {
  struct sigaction action = {};
  sigaction(SIGSEGV, nullptr, &action);
  if (action.sa_sigaction == on_page_fault) return;
  earlier_fault_action = std::exchange(action, {});
  action.sa_sigaction = on_page_fault;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace

uintptr_t PageGuard::page_bytes() { return static_cast<uintptr_t>(sysconf(_SC_PAGESIZE)); }

std::unique_ptr<PageGuard> PageGuard::make(runtime::AddressRange pages) {
  for (Slot& slot : guard_slots) {
    if (slot.state != GuardState::Free || !slot.change(GuardState::Free, GuardState::Open)) continue;
    slot.begin = pages.begin;
    slot.touched = 0;
    slot.end = pages.end;
    ++guard_count;
    return std::unique_ptr<PageGuard>(new PageGuard(slot));
  }
  return nullptr;
}

void PageGuard::retire_all() noexcept {
  if (guard_count == 0) return;
  for (Slot& slot : guard_slots) {
    if (!slot.change(GuardState::Open, GuardState::Retired)) slot.leave_closed(GuardState::Retired);
  }
}

PageGuard::~PageGuard() {
  open();
  slot_.end = 0;
  slot_.state = GuardState::Free;
  // The handler lives on the thread's own stack, and so cannot pass on an overflow of that.
  if (struct sigaction action = {};
      --guard_count == 0 && sigaction(SIGSEGV, nullptr, &action) == 0 && action.sa_sigaction == on_page_fault)
    sigaction(SIGSEGV, &earlier_fault_action, nullptr);
}

runtime::AddressRange PageGuard::pages() const { return {slot_.begin, slot_.end}; }
void PageGuard::open() const { slot_.leave_closed(GuardState::Open); }
bool PageGuard::is_retired() const { return slot_.state == GuardState::Retired; }

void PageGuard::close() const {
  if (!slot_.change(GuardState::Open, GuardState::Closed)) return;
  listen_for_faults();
  slot_.protect(PROT_NONE);
  if (slot_.state != GuardState::Closed) slot_.protect(PROT_READ | PROT_WRITE);
}

std::optional<PageGuard::Touch> PageGuard::touch() const {
  return slot_.touched != 0 ? std::optional(Touch{slot_.touched, slot_.origin}) : std::nullopt;
}

}  // namespace lanewise::cpu
