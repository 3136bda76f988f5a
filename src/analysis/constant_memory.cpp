#include "analysis/constant_memory.h"

#include <algorithm>

#include "analysis/usage.h"
#include "ir/module.h"
#include "support/text.h"

namespace lanewise::analysis {

void check_constant_memory(const ir::Module& module) {
  if (std::ranges::count(module.buffers, Space::Constant, &ir::Buffer::space) == 0) return;
  const Usage usage = usage_of(module);
  for (ir::BufferId id = 0; id < module.buffers.size(); ++id) {
    const ir::Buffer& buffer = module.buffers[id];
    if (buffer.space != Space::Constant || !usage.buffers[id].written) continue;
    const ir::Site& site = module.sites[usage.buffers[id].write_site];
    ir::fail({cat("cannot write to '", site.name, "', as it may be '", buffer.name, "', which is constant"),
              site.span,
              {},
              "a NumPy array that a kernel captures is frozen when it compiles; pass the array as an argument"},
             module.sources);
  }
}

}  // namespace lanewise::analysis
