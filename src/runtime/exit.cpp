#include "runtime/exit.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "lanewise/error.h"
#include "runtime/background.h"
#include "runtime/critical_work.h"
#include "runtime/device/device_state.h"
#include "runtime/host.h"
#include "runtime/interruptible.h"
#include "runtime/queue/queue_state.h"

namespace lanewise::runtime {
namespace {

/// A thread that is still inside a launch when the program ends is a daemon, and is given up after this long.
constexpr int64_t kDaemonGraceNs = 2'000'000'000;
constexpr int64_t kExitPatienceNs = 40'000'000;
constexpr std::chrono::seconds kPatienceWithCompiles{5};
constexpr int kInterruptedStatus = 128 + SIGINT;

int failure_status = 0;
bool gives_up_work = false, holds_threads_back = false;
std::atomic<bool> gives_up_daemons = false;

/// The work that the queues have now. Daemon threads may go on adding more.
void finish_queued_work(std::set<std::string>& errors) {
  const int64_t grace_ends = now_ns() + kDaemonGraceNs;
  bool explains = isatty(STDERR_FILENO) != 0;
  for (DeviceState* device : discovered_devices()) {
    for (const auto known = device->queues(); const auto& queue : *known) {
      try {
        const Ticket last = queue->latest_ticket();
        while (!queue->is_done(last) && !queue->finish_by(now_ns() + kExitPatienceNs)) {
          host().check_interrupt();
          deliver_prints();
          if (now_ns() < grace_ends) continue;
          if (std::exchange(explains, false)) std::fputs("lanewise: finishing queued work; Ctrl-C stops it\n", stderr);
          const Blocking blocking;
          gives_up_daemons = true;
          device->driver().cancel_awaited_launches();
        }
        queue->retire(last);
      } catch (const DeviceError& error) {
        if (!device->is_known_to_have_failed()) errors.insert(error.what());
        device->note_failure();
      }
    }
  }
}

void take_unheard_errors(std::set<std::string>& errors) {
  for (DeviceState* device : discovered_devices()) {
    for (const auto known = device->queues(); const auto& queue : *known) {
      for (const std::exception_ptr& unheard : queue->reports().take_unheard_errors()) {
        try {
          std::rethrow_exception(unheard);
        } catch (const Error& error) {
          errors.insert(error.what());
        }
      }
    }
  }
}

/// Called again from a handler, glibc's `exit` goes on with the remaining ones and takes the new status.
void correct_status(int given, void* /*unused*/) {
  const int status = given != 0 ? given : failure_status;
  if (has_abandoned_work()) {  // It uses static objects, which are about to be destroyed.
    std::fflush(nullptr);
    _exit(status);
  }
  if (status != given) std::exit(status);  // NOLINT(concurrency-mt-unsafe)
}

/// A thread's own objects are destroyed before any exit handler or static object, so the drivers are still whole then.
struct MainThreadWatch {
  ~MainThreadWatch() {
    if (gettid() != getpid()) return;
    end_background_work();
    const auto needs_care = [](DeviceState* device) {
      return std::ranges::any_of(*device->queues(), [](const auto& queue) {
        return !queue->is_known_done(queue->latest_ticket()) || queue->reports().has_error();
      });
    };
    try {
      // This thread cannot help with kernels: it has lost its other objects already.
      if (std::ranges::any_of(discovered_devices(), needs_care)) std::thread(shut_down, false).join();
    } catch (const std::system_error& error) {
      std::fprintf(stderr, "error: lanewise could not wait for queued work: %s\n", error.what());
      failure_status = EXIT_FAILURE;
    }
    on_exit(correct_status, nullptr);
  }
};

[[gnu::constructor]] void watch_main_thread() { [[maybe_unused]] thread_local const MainThreadWatch watch; }

}  // namespace

int shut_down(bool was_interrupted) {
  std::set<std::string> errors;
  gives_up_work |= was_interrupted;
  try {
    if (!gives_up_work) finish_queued_work(errors);
  } catch (const std::exception&) {
    std::fputs("error: the program was interrupted at its end, and queued work was stopped\n", stderr);
    gives_up_work = true;
    failure_status = kInterruptedStatus;
  }
  if (!std::exchange(holds_threads_back, true)) {
    const Blocking blocking;
    hold_back_critical_work(has_abandoned_work() ? std::chrono::seconds(0) : kPatienceWithCompiles);
  }
  take_unheard_errors(errors);
  cancel_all_work();
  try {
    deliver_output();
  } catch (const std::exception& error) {  // The host has turned a warning into an error, or cannot print.
    errors.insert(error.what());
  }
  for (const std::string& error : errors) {
    std::fprintf(stderr, "%s\nnote: the program ended before any wait could raise this\n", error.c_str());
    if (failure_status == 0) failure_status = EXIT_FAILURE;
  }
  if (failure_status != 0) on_exit(correct_status, nullptr);
  return failure_status;
}

void stall_if_given_up() {
  if (!gives_up_daemons || gettid() == getpid()) return;
  const Blocking blocking;
  for (;;) pause();
}

}  // namespace lanewise::runtime
