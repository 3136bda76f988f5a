#include "backends/cpu/threads.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "codegen/llvm/executable.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::cpu {
namespace {

constexpr int kMaxThreads = 4096;
/// For the frames around a kernel, and for thread-local storage.
constexpr size_t kStackMargin = size_t{256} << 10;

int usable_cores() {
  cpu_set_t allowed;
  int64_t cores =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  // A container may see every core, yet be given the time of only a few.
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && quota > 0 && period > 0) {
    cores = std::min(cores, (quota + period - 1) / period);
  }
  return static_cast<int>(std::clamp<int64_t>(cores, 1, kMaxThreads));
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
  const char* setting = std::getenv("LANEWISE_THREADS");
  if (setting == nullptr || *setting == '\0') return usable_cores();
  const std::string_view text = setting;
  int count = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  if (end != text.data() + text.size() || count < 1 || count > kMaxThreads) {
    throw DeviceError(cat("LANEWISE_THREADS must be a number from 1 to ", kMaxThreads, ", but is '", text, '\''));
  }
  return count;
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
