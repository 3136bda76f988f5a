#include "lanewise/kernel.h"

#include <algorithm>

#include "ir/module.h"
#include "runtime/kernel/kernel_state.h"
#include "runtime/kernel/overloads.h"
#include "runtime/kernel/validation.h"
#include "support/text.h"

namespace lanewise {

LaunchShape::LaunchShape(Sizes blocks, Sizes threads, int64_t dynamic_shared_bytes)
    : grid(runtime::checked_grid({blocks.x, blocks.y, blocks.z})),
      block(runtime::checked_block({threads.x, threads.y, threads.z})),
      shared_bytes(dynamic_shared_bytes) {}

LaunchShape LaunchShape::covering(Sizes items, Sizes threads) {
  const Dim3 block = runtime::checked_block({threads.x, threads.y, threads.z});
  const auto blocks = [](int64_t count, int64_t each) {
    if (count < 0) throw LaunchError(cat("a launch cannot cover a negative number of items, got ", count));
    return std::max<int64_t>(count - 1, 0) / each + 1;
  };
  return {{blocks(items.x, block.x), blocks(items.y, block.y), blocks(items.z, block.z)}, block};
}

Kernel::Kernel(ir::Module module, KernelOptions options)
    : state_(std::make_shared<runtime::KernelState>(std::move(module), options)) {}

const std::string& Kernel::name() const { return state_ ? state_->name() : overloads_->name(); }

std::vector<Kernel> Kernel::overloads() const { return state_ ? std::vector{*this} : overloads_->typed(); }

Kernel Kernel::specialize(const std::vector<Argument>& arguments) const {
  return state_ ? runtime::Overloads(name(), {*this}).choose(arguments) : overloads_->choose(arguments);
}

std::span<const Type> Kernel::argument_types() const { return module().argument_types; }

std::string Kernel::source(std::string_view format) const { return state().source(format, nullptr); }

const ir::Module& Kernel::module() const { return state().module(); }

runtime::KernelState& Kernel::state_for(std::span<const Argument> arguments) const {
  return state_ ? *state_ : overloads_->choose(arguments).state();
}

runtime::KernelState& Kernel::only_state() const {
  const std::vector<Kernel> typed = overloads();
  if (typed.size() == 1) return typed.front().state();
  throw Error(
      cat("kernel ", name(), " has ", typed.size(), " signatures\nhelp: choose one with specialize(arguments)"));
}

}  // namespace lanewise
