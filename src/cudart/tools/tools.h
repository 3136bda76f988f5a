// This process's part in `lanewise check`, `inspect` and `trace`.
#pragma once

#include <memory>

#include "cudart/tools/folder.h"
#include "cudart/watcher.h"

namespace lanewise::cudart {

class RunningTool {
 public:
  virtual ~RunningTool() = default;

  /// The main thread has begun to exit. Static objects are still whole.
  virtual void on_main_end() {}
  /// The program's own static objects have been destroyed.
  virtual void on_process_end() = 0;
  virtual Watcher* watcher() { return nullptr; }
};

std::unique_ptr<RunningTool> start_check(const ToolFolder& folder);

}  // namespace lanewise::cudart
