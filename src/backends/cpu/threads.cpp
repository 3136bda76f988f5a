#include "backends/cpu/threads.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <csignal>
#include <cstdint>
#include <optional>

#include "backends/cpu/control_groups.h"
#include "codegen/llvm/executable.h"
#include "support/settings.h"

namespace lanewise::cpu {
namespace {

/// For the frames around a kernel, and for thread-local storage.
constexpr size_t kStackMargin = size_t{256} << 10;

int usable_cores() {
  cpu_set_t allowed;
  int64_t cores =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  // A container may see every core, yet be given the time of only a few.
  cores = std::min(cores, cores_in_quota().value_or(cores));
  return static_cast<int>(std::clamp<int64_t>(cores, 1, settings::kMaxThreads));
}

struct Stack {
  uintptr_t low = 0;
  size_t bytes = 0;
};

Stack own_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* low = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &low, &bytes);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(low), bytes};
}

void* run_thread(void* function) {
  pthread_setname_np(pthread_self(), "lanewise");
  std::fesetenv(FE_DFL_ENV);  // Another library may have told the thread that started this one to flush denormals.
  reinterpret_cast<void (*)()>(function)();
  return nullptr;
}

}  // namespace

int thread_count() {
  const std::optional<int> chosen = settings::threads();
  return chosen ? *chosen : usable_cores();
}

bool start_thread(void (*function)()) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes + 4 * kStackMargin);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

  // A new thread inherits the mask. Signals that a thread brings on itself stay open, for debuggers and handlers.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) sigdelset(&blocked, own);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, run_thread, reinterpret_cast<void*>(function)) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);
  return started;
}

bool has_stack_for_kernels() {
  thread_local const Stack stack = own_stack();
  const uintptr_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack.low;
  return left >= kStackBytes + kStackMargin && left <= stack.bytes;
}

}  // namespace lanewise::cpu
