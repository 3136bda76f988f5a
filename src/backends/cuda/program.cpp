#include "backends/cuda/program.h"

#include <array>
#include <utility>
#include <vector>

#include "analysis/usage.h"
#include "backends/cuda/suspects.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::cuda {
namespace {

/// For each thread. Over a whole GPU, this much is gigabytes.
constexpr int kMuchLocalMemory = 16 << 10;

}  // namespace

Program::Program(Context& context, const Binary& binary, std::shared_ptr<const ir::Module> module, int multiprocessors)
    : context_(context),
      signature_(binary.signature),
      module_(std::move(module)),
      multiprocessors_(multiprocessors),
      prints_(analysis::usage_of(*module_).prints) {
  const Context::RelaxedScope scope(context_);
  handle_ = context_.load(binary.image);
  try {
    api().module_function(&function_, handle_, binary.kernel_name.c_str());
    max_block_threads_ = attribute(FunctionAttribute::MaxThreads);
    registers_ = attribute(FunctionAttribute::Registers);
    local_bytes_ = attribute(FunctionAttribute::LocalBytes);
    allowed_shared_bytes_ = attribute(FunctionAttribute::MaxDynamicSharedBytes);
  } catch (...) {
    context_.retire(handle_);
    throw;
  }
}

int Program::attribute(FunctionAttribute which) const {
  int value = 0;
  api().function_attribute(&value, which, function_);
  return value;
}

void Program::allow(int64_t dynamic_shared_bytes) const {
  if (dynamic_shared_bytes <= allowed_shared_bytes_.load(std::memory_order_acquire)) return;
  const std::scoped_lock lock(mutex_);
  if (dynamic_shared_bytes <= allowed_shared_bytes_) return;
  api().set_function_attribute(function_, FunctionAttribute::MaxDynamicSharedBytes,
                               static_cast<int>(dynamic_shared_bytes));
  allowed_shared_bytes_ = dynamic_shared_bytes;
}

int64_t Program::max_cooperative_blocks(Dim3 block, int64_t dynamic_shared_bytes) const {
  const Context::Scope scope(context_);
  allow(dynamic_shared_bytes);
  int blocks = 0;
  api().resident_blocks(&blocks, function_, static_cast<int>(block.count()), dynamic_shared_bytes);
  return int64_t{blocks} * multiprocessors_;
}

void Program::launch(const runtime::Launch& launch, StreamHandle stream, const std::byte* grid_word,
                     const c::FaultRecord* fault) const {
  // Only a kernel with very many parameters costs an allocation.
  std::array<const void*, 64> few;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const size_t most = signature_.inputs.size() + 2;
  std::vector<const void*> many(most > few.size() ? most : 0);
  const void** const parameters = many.empty() ? few.data() : many.data();
  size_t count = 0;
  for (const uint32_t input : signature_.inputs) parameters[count++] = &launch.words[input];
  if (signature_.takes_grid) parameters[count++] = static_cast<const void*>(&grid_word);
  parameters[count] = static_cast<const void*>(&fault);

  allow(launch.dynamic_shared_bytes);
  const Dim3 grid = launch.grid;
  const Dim3 block = launch.block;
  const auto shared = static_cast<unsigned>(launch.dynamic_shared_bytes);
  try {
    if (signature_.takes_grid) {
      api().launch_cooperative(function_, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream,
                               parameters);
    } else {
      api().launch(function_, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, parameters, nullptr);
    }
  } catch (const DeviceError& error) {
    if (local_bytes_ < kMuchLocalMemory) throw;
    throw DeviceError(cat(error.what(), "\nnote: each thread of ", module_->kernel().name, " has ", local_bytes_ >> 10,
                          " KiB of local memory, which the GPU sets aside for every thread that it can run at once; "
                          "use smaller local arrays, or rows of a device array"));
  }
  Suspects::instance().add(module_->kernel().name, launch.origin);
}

}  // namespace lanewise::cuda
