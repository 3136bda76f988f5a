// The GPU does not say which kernel faulted, so an error names the latest launches.
#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <string>
#include <string_view>

#include "runtime/host.h"
#include "runtime/spin_lock.h"
#include "support/text.h"

namespace lanewise::cuda {

class Suspects {
 public:
  /// Never destroyed, since other threads may launch while the process exits.
  static Suspects& instance() {
    static auto& suspects = *new Suspects;
    return suspects;
  }

  void add(std::string_view kernel, const Origin* origin) {
    const std::lock_guard lock(lock_);
    const auto is_same = [&](const Launch& launch) { return launch.origin == origin && launch.kernel == kernel; };
    const auto place = std::find_if(latest_.begin(), latest_.end() - 1, is_same);
    if (!is_same(*place)) *place = {std::string(kernel), origin};
    std::rotate(latest_.begin(), place, place + 1);
  }

  /// Lines for the end of a message, each after a line break.
  std::string notes() {
    const std::lock_guard lock(lock_);
    std::string text;
    for (const auto& [kernel, origin] : latest_) {
      if (kernel.empty()) break;
      text += cat("\nnote: ", text.empty() ? "the last launch was" : "before it came", " kernel ", kernel);
      if (origin != nullptr) text += cat(", launched at ", origin->file, ':', origin->line);
    }
    return text;
  }

 private:
  struct Launch {
    std::string kernel;
    const Origin* origin = nullptr;
  };

  runtime::SpinLock lock_;
  std::array<Launch, 3> latest_;  ///< The newest first, each once.
};

}  // namespace lanewise::cuda
