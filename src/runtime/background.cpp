#include "runtime/background.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <memory>
#include <thread>
#include <utility>

#include "runtime/critical_work.h"
#include "support/large_stack.h"
#include "support/settings.h"

namespace lanewise::runtime {
namespace {

std::atomic<bool> is_in_background = false, has_background_ended = false;
thread_local bool is_background_thread = false;

void run_in_background(std::function<void()> work, std::shared_ptr<void> critical) {
  pthread_setname_np(pthread_self(), "lanewise-tuner");
  settings::hide_from_this_thread();
  is_background_thread = true;
  try {
    on_large_stack([&] { std::exchange(work, nullptr)(); });
  } catch (const std::exception&) {
    work = nullptr;  // There was no memory for the stack.
  }
  is_in_background = false;
  critical.reset();
}

[[gnu::constructor]] void forget_background_at_fork() {
  pthread_atfork(nullptr, nullptr, [] { is_in_background = false; });
}

}  // namespace

bool start_in_background(std::function<void()> work) noexcept {
  if (is_in_background.exchange(true)) return false;
  try {
    if (std::shared_ptr<void> critical = has_background_ended ? nullptr : try_critical_work()) {
      // For an exit from another thread than the main one.
      [[maybe_unused]] static const int registered = std::atexit(end_background_work);
      std::thread(run_in_background, std::move(work), std::move(critical)).detach();
      return true;
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the system has no thread or memory to spare.
  }
  is_in_background = false;
  return false;
}

void end_background_work() {
  using namespace std::chrono_literals;
  has_background_ended = true;
  // A subscriber to the trace may be what holds it up.
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (is_in_background && !is_background_thread && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(200us);
}

}  // namespace lanewise::runtime
