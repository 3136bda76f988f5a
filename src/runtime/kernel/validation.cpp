#include "runtime/kernel/validation.h"

#include "ir/module.h"
#include "ir/spelling.h"
#include "runtime/device/device_state.h"
#include "runtime/errors.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

[[noreturn, gnu::cold]] void refuse(const auto&... pieces) { throw LimitError(cat(pieces...)); }

Dim3 checked(const Sizes& sizes, const Sizes& limits, std::string_view whole, std::string_view parts) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const char name = "xyz"[axis];
    if (sizes[axis] < 1)
      refuse("a ", whole, " needs a positive number of ", parts, " along ", name, ", got ", sizes[axis],
             "\nhelp: round up with (n + threads - 1) // threads, and skip the launch if n is 0");
    if (sizes[axis] > limits[axis]) {
      refuse("a ", whole, " can have at most ", limits[axis], ' ', parts, " along ", name, ", got ", sizes[axis],
             whole == std::string_view("block") ? "\nhelp: use more blocks of fewer threads" : "");
    }
  }
  return {static_cast<uint32_t>(sizes[0]), static_cast<uint32_t>(sizes[1]), static_cast<uint32_t>(sizes[2])};
}

std::string name_of(DeviceState& device) { return Device(device).filter(); }

void check_shared_memory(const KernelState& kernel, int64_t dynamic_bytes, const DeviceState& device) {
  if (dynamic_bytes < 0) refuse("the size of dynamic shared memory cannot be negative, got ", dynamic_bytes);
  const int64_t static_bytes = kernel.usage().static_shared_bytes;
  if (static_bytes == 0 && dynamic_bytes == 0) return;
  const int64_t allowed = kernel.options().max_shared_bytes;
  const int64_t present = device.driver().info().max_shared_bytes;
  if (dynamic_bytes <= std::min(allowed, present) - static_bytes) return;

  const std::string need = cat("kernel ", kernel.name(), " asks for ", static_bytes, " bytes of static and ",
                               dynamic_bytes, " bytes of dynamic shared memory, but ");
  if (dynamic_bytes > present - static_bytes) {
    refuse(need, "a block may have ", allowed, " bytes, and on this device never more than ", present);
  }
  refuse(need, "a block may have ", allowed, " bytes (", allowed >> 10, " KiB)\nhelp: opt in to more with ",
         ir::respell("@cuda.jit", kernel.module().vocabulary), "(max_shared_bytes=", static_bytes + dynamic_bytes, ')');
}

[[noreturn]] void refuse_read_only(const KernelState& kernel, const ArrayParameter& array) {
  const ir::Module& module = kernel.module();
  const ir::Diagnostic diagnostic{
      .message = cat("kernel ", kernel.name(), " writes to `", array.name, "`, but that array is read-only"),
      .span = array.write_site < module.sites.size() ? module.sites[array.write_site].span : module.kernel().span,
      .help = "pass a writable copy. Another library's array counts as read-only if it could hand over only a copy"};
  throw LaunchError(ir::render(diagnostic, module.sources));
}

}  // namespace

Dim3 checked_grid(const Sizes& blocks) { return checked(blocks, kMaxGrid, "grid", "blocks"); }

Dim3 checked_block(const Sizes& threads) {
  const Dim3 block = checked(threads, kMaxBlock, "block", "threads");
  if (block.count() > kMaxBlockThreads) {
    refuse("a block can have at most ", kMaxBlockThreads, " threads, but ", to_string(block), " has ", block.count(),
           "\nhelp: use more blocks of fewer threads");
  }
  return block;
}

DeviceState* check_devices(const KernelState& kernel, const Arguments& arguments, const QueueState* queue) {
  DeviceState* chosen = queue != nullptr ? &queue->device() : nullptr;
  const ArrayParameter* chooser = nullptr;
  for (size_t i = 0; i < arguments.arrays.size(); ++i) {
    const Memory* memory = arguments.arrays[i].memory;
    DeviceState* device = memory != nullptr ? memory->device() : nullptr;
    if (device == nullptr || device == chosen) continue;
    if (chosen != nullptr) {
      throw LaunchError(cat("kernel ", kernel.name(), " cannot mix devices: `", kernel.arrays()[i].name, "` is on ",
                            name_of(*device), ", but ", chooser != nullptr ? cat('`', chooser->name, '`') : "the queue",
                            " is on ", name_of(*chosen)));
    }
    chosen = device;
    chooser = &kernel.arrays()[i];
  }
  return chosen;
}

void check_launch(const KernelState& kernel, const LaunchShape& shape, const Arguments& arguments,
                  const DeviceState& device) {
  checked_grid({shape.grid.x, shape.grid.y, shape.grid.z});
  checked_block({shape.block.x, shape.block.y, shape.block.z});
  const int bound = kernel.module().options.max_threads;
  if (bound > 0 && shape.block.count() > static_cast<uint64_t>(bound)) {
    refuse("the launch_bounds of kernel ", kernel.name(), " allow ", bound, " threads in a block, but got ",
           shape.block.count());
  }
  check_shared_memory(kernel, shape.shared_bytes, device);
  for (size_t i = 0; i < arguments.arrays.size(); ++i) {
    if (!arguments.arrays[i].writable && kernel.arrays()[i].is_written) refuse_read_only(kernel, kernel.arrays()[i]);
  }
}

void check_resources(const KernelState& kernel, const LaunchShape& shape, const Variant& variant) {
  if (shape.block.count() > static_cast<uint64_t>(variant.max_block_threads)) {
    if (variant.program->registers_per_thread() == 0) {
      refuse("on this device a block can have only ", variant.max_block_threads, " threads, but got ",
             shape.block.count());
    }
    refuse("kernel ", kernel.name(), " needs so many registers that a block can have only ", variant.max_block_threads,
           " threads, but got ", shape.block.count(), "\nhelp: use smaller blocks, or set max_registers");
  }
  if (!kernel.usage().grid_barrier) return;
  const int64_t limit = variant.program->max_cooperative_blocks(shape.block, shape.shared_bytes);
  if (shape.grid.count() > static_cast<uint64_t>(limit)) {
    refuse("kernel ", kernel.name(), " has a grid barrier, so all its blocks must run at once: at most ", limit,
           " of this size can, but got ", shape.grid.count());
  }
}

}  // namespace lanewise::runtime
