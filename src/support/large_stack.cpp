#include "support/large_stack.h"

#include <ucontext.h>
#include <unistd.h>

#include <exception>

#include "support/float_mode.h"
#include "support/mapping.h"

// Null unless AddressSanitizer is in the process. It must know the stack's bounds to follow an exception.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom, size_t* old_size);
}

namespace lanewise::detail {
namespace {

constexpr size_t kStackBytes = size_t{128} << 20;
constexpr size_t kGuardBytes = size_t{64} << 10;

struct Job {
  const std::function<void()>& work;
  std::exception_ptr failure = {};
};

thread_local Job* current_job = nullptr;

void run_current_job() {
  const void* caller_bottom = nullptr;
  size_t caller_bytes = 0;
  if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(nullptr, &caller_bottom, &caller_bytes);
  try {
    current_job->work();
  } catch (...) {
    current_job->failure = std::current_exception();
    // Not C++'s: at exit Python ends a daemon thread by unwinding it, which cannot cross from one stack to another.
    while (!current_job->failure) pause();
  }
  if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(nullptr, caller_bottom, caller_bytes);
}

std::unique_ptr<Mapping> stack_if_possible() {
  try {
    return std::make_unique<Mapping>(kStackBytes);
  } catch (const std::bad_alloc&) {
    return nullptr;  // Under a limit on addresses, the thread's own stack serves all but the deepest kernels.
  }
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
  const StandardFloatMode float_mode;
  const std::unique_ptr<Mapping> stack = current_job == nullptr ? stack_if_possible() : nullptr;
  if (!stack) return work();
  mprotect(stack->data(), kGuardBytes, PROT_NONE);
  ucontext_t caller = {}, callee = {};
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack->data(), .ss_flags = 0, .ss_size = kStackBytes};
  callee.uc_link = &caller;
  makecontext(&callee, run_current_job, 0);

  Job job{work};
  current_job = &job;
  void* fake_stack = nullptr;
  if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&fake_stack, stack->data(), kStackBytes);
  swapcontext(&caller, &callee);
  if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
  current_job = nullptr;
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace lanewise::detail
