// Puts a listener on all of the process's launches.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "instrument/listener.h"

namespace lanewise::instrument {

/// Called several times a second on the launching thread while a launch takes long, and then once with `done == total`.
using Progress = std::function<void(const std::string& kernel, uint64_t done, uint64_t total)>;

/// While it lives, the CPU is the default device and kernels run instrumented, on whichever thread they are launched.
/// Of several sessions only the newest hears anything.
class Session {
 public:
  /// `name`, such as "the checker", is for messages.
  Session(std::string name, std::shared_ptr<Listener> listener, Options options, Progress progress = nullptr);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// Waits for a launch that another thread has begun.
  ~Session();

  /// Runs `work` while the listener hears nothing, so that it may be asked for its results.
  void exclusively(const std::function<void()>& work) const;

 private:
  class Tool;
  std::shared_ptr<Tool> tool_;
};

}  // namespace lanewise::instrument
