// One NVIDIA GPU.
#pragma once

#include "backends/cuda/context.h"
#include "backends/cuda/transfers.h"
#include "runtime/backend.h"

namespace lanewise::cuda {

class Driver final : public runtime::Driver {
 public:
  /// `device` is the driver's handle of GPU number `index`.
  Driver(int device, int index, int driver_major);

  const Target& target() const { return context_.target(); }

  const DeviceInfo& info() const override { return info_; }
  runtime::Traits traits() const override { return {.shares_host_memory = false, .links_streams = true}; }
  MemoryInfo memory() override;

  std::string target_key() override { return target().key(); }
  std::string compile(const ir::Module& module, const ir::Assumptions& assumptions) override;
  std::shared_ptr<runtime::Program> load(std::string_view code, const std::shared_ptr<const ir::Module>& module,
                                         const ir::Assumptions& assumptions) override;

  std::byte* allocate(size_t bytes, runtime::MemoryKind kind) override;
  void release(std::byte* memory, size_t bytes, runtime::MemoryKind kind) noexcept override;
  std::byte* pin(std::byte* memory, size_t bytes, runtime::MemoryKind kind) override;
  void unpin(std::byte* memory) noexcept override;
  bool owns(const void* address) override;

  std::unique_ptr<runtime::Stream> create_stream(runtime::StreamKind kind, runtime::Listener& listener) override;
  std::unique_ptr<runtime::Stream> adopt_stream(uintptr_t native_handle, runtime::Listener& listener) override;

  void synchronize() override;
  void after_fork() noexcept override { context_.abandon(); }

 private:
  const DeviceInfo info_;
  Context context_;
  Transfers transfers_;
};

}  // namespace lanewise::cuda
