// What the checker hears from the runtime, besides launches and copies.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "cudart/api.h"
#include "runtime/memory/reachable.h"

namespace lanewise::cudart {

/// Called on the program's threads.
class Watcher {
 public:
  virtual ~Watcher() = default;

  virtual void on_failure(const char* function, const Failure& failure) = 0;
  /// This thread has asked for its last error.
  virtual void on_error_asked() = 0;
  virtual void on_free(const runtime::Reachable& allocation) = 0;
  /// A stream is about to be given a function of the host's.
  virtual void on_host_function() = 0;
};

/// Usually null.
Watcher* watcher();

/// Starts the tool that the environment asks for, if any, unless that has been done. Before the device's first use.
void start_tools();

}  // namespace lanewise::cudart
