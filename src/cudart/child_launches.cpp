#include "cudart/child_launches.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <string>

#include "lanewise_device/launches.h"
#include "runtime/queue/queue_state.h"
#include "support/sizes.h"

namespace lanewise::cudart {
namespace {

/// Runs `launch` and gives the list that it leaves, which is empty again afterwards.
std::string take_children(__lanewise_launches_t& launches, runtime::QueueState& queue,
                          const std::function<void()>& launch) {
  static std::mutex one_parent;
  const std::lock_guard lock(one_parent);
  launches.used = 0;
  launch();
  queue.wait();
  return {launches.list, std::min<size_t>(launches.used, sizeof launches.list)};
}

}  // namespace

void launch_with_children(Function& parent, runtime::QueueState& queue, const std::function<void()>& launch) {
  const ir::Image& image = parent.image().stored().outline();
  const std::vector<ir::Binding>& bindings = parent.outline().bindings;
  const auto list = std::ranges::find_if(bindings, [&](const ir::Binding& binding) {
    return binding.kind == ir::Binding::Kind::Object && image.objects[binding.index].name == "__lanewise_launches";
  });
  if (list == bindings.end()) return launch();

  std::string children = take_children(
      *reinterpret_cast<__lanewise_launches_t*>(parent.image().objects()[list->index].data), queue, launch);
  for (const bool is_tail : {false, true}) {
    __lanewise_launch_t child;
    for (size_t start = 0; start < children.size(); start += child.bytes) {
      std::memcpy(&child, &children[start], sizeof child);
      if (child.is_tail != is_tail) continue;
      const ir::ImageKernel& kernel = image.kernels.at(child.kernel);
      std::vector<void*> arguments;
      size_t at = start + sizeof child;
      for (const ir::Parameter& parameter : kernel.parameters) {
        arguments.push_back(&children[at]);
        at += rounded_up(parameter.bytes, 16);
      }
      run(KernelWork::of(handle_of(*parent.image().function(kernel.symbol)),
                         {child.grid, child.block, child.shared_bytes}, arguments.data()),
          queue);
    }
  }
}

}  // namespace lanewise::cudart
