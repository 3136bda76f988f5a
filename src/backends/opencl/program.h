// A kernel that is loaded on one OpenCL device.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "analysis/usage.h"
#include "backends/opencl/commands.h"
#include "backends/opencl/compiler.h"
#include "runtime/backend.h"

namespace lanewise::opencl {

class Program final : public runtime::Program {
 public:
  Program(Context& context, const Code& code, std::shared_ptr<const ir::Module> module);

  int64_t max_cooperative_blocks(Dim3 /*block*/, int64_t /*dynamic_shared_bytes*/) const override { return 0; }
  int max_block_threads() const override { return context_.device().max_block_threads; }

  const std::shared_ptr<const ir::Module>& module() const { return module_; }
  bool prints() const { return usage_.prints; }
  /// Whether it needs the buffer of `reports.h`.
  bool reports() const { return reports_; }

  void launch(const runtime::Launch& launch, Commands& commands, BufferObject* report) const;

 private:
  /// Returns the places of the mapped arrays, by their words.
  std::vector<std::pair<uint32_t, Place>> set_arguments(const runtime::Launch& launch, BufferObject* report) const;
  void check_shared_memory(int64_t dynamic_bytes) const;

  Context& context_;
  const std::vector<Parameter> parameters_;
  const std::shared_ptr<const ir::Module> module_;
  const analysis::Usage usage_;
  const Owned<ProgramObject> program_;
  const Owned<KernelObject> kernel_;
  const int64_t static_shared_bytes_;  ///< As the driver counts them, with our own scratch memory.
  std::map<ir::BufferId, Owned<BufferObject>> constants_;
  bool reports_ = false;
  mutable std::mutex mutex_;  ///< The arguments are part of the kernel object.
};

}  // namespace lanewise::opencl
