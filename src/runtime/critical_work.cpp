#include "runtime/critical_work.h"

#include <pthread.h>

#include <atomic>
#include <thread>

#include "runtime/host.h"

namespace lanewise::runtime {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatienceToBegin = 10s;
/// A host that forks without telling us first may hold what the work needs to end.
constexpr auto kPatienceOfFork = 2s;

// A thread counts itself, then reads the other count, so of two that meet at least one sees the other.
std::atomic<int> workers = 0, holds = 0;
thread_local int own_depth = 0, own_holds = 0;

/// It polls, since a fork would leave a condition variable with waiters that do not exist.
void wait_until(auto is_over, std::chrono::nanoseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!is_over() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(200us);
}

int own_work() { return own_depth > 0 ? 1 : 0; }

bool try_to_begin() {
  ++workers;
  if (holds == own_holds) return true;
  --workers;
  return false;
}

[[gnu::constructor]] void watch_forks() {
  const auto in_child = [] {
    workers = own_work();
    holds = --own_holds;
  };
  pthread_atfork([] { hold_back_critical_work(own_holds > 0 ? 0s : kPatienceOfFork); }, allow_critical_work, in_child);
}

}  // namespace

CriticalWork::CriticalWork() {
  if (own_depth++ > 0 || try_to_begin()) return;
  const Blocking blocking;
  bool has_begun = false;
  wait_until([&] { return has_begun = try_to_begin(); }, kPatienceToBegin);
  if (!has_begun) ++workers;
}

CriticalWork::~CriticalWork() {
  if (--own_depth == 0) --workers;
}

std::shared_ptr<void> extend_critical_work() {
  ++workers;
  return {&workers, [](std::atomic<int>* count) { --*count; }};
}

std::shared_ptr<void> try_critical_work() {
  std::shared_ptr<void> work = extend_critical_work();
  return holds == 0 ? work : nullptr;
}

void hold_back_critical_work(std::chrono::nanoseconds patience) {
  ++own_holds;
  ++holds;
  wait_until([] { return workers == own_work(); }, patience);
}

void allow_critical_work() {
  if (own_holds == 0) return;  // The host may have set its hooks up in the middle of a fork.
  --holds;
  --own_holds;
}

}  // namespace lanewise::runtime
