#include "support/fork_safe_mutex.h"

#include <pthread.h>

namespace lanewise {
namespace {

constinit std::mutex mutex;

void unlock() { mutex.unlock(); }

/// Being the first handlers, these run innermost: the others may wait for threads that need the mutex, or take it.
[[gnu::constructor(101)]] void watch_forks() {
  pthread_atfork([] { mutex.lock(); }, unlock, unlock);
}

}  // namespace

std::mutex& fork_safe_mutex() { return mutex; }

}  // namespace lanewise
