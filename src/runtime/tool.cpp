#include "runtime/tool.h"

#include <mutex>

#include "runtime/spin_lock.h"

namespace lanewise::runtime {
namespace {

SpinLock tool_lock;

/// Never destroyed: a tool may hold the host's objects, and the host may be gone by then.
std::shared_ptr<Tool>& tool_slot() {
  static auto& slot = *new std::shared_ptr<Tool>;
  return slot;
}

}  // namespace

std::atomic<bool> detail::has_tool = false;

std::shared_ptr<Tool> detail::current_tool() {
  const std::lock_guard lock(tool_lock);
  return tool_slot();
}

void set_active_tool(std::shared_ptr<Tool> tool) {
  const std::lock_guard lock(tool_lock);
  detail::has_tool = tool != nullptr;
  tool_slot().swap(tool);
}

}  // namespace lanewise::runtime
