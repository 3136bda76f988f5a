// A kernel that is loaded on one GPU.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "backends/cuda/compiler.h"
#include "backends/cuda/context.h"
#include "runtime/backend.h"

namespace lanewise::cuda {

class Program final : public runtime::Program {
 public:
  Program(Context& context, const Binary& binary, std::shared_ptr<const ir::Module> module, int multiprocessors);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() override { context_.retire(handle_); }

  int64_t max_cooperative_blocks(Dim3 block, int64_t dynamic_shared_bytes) const override;
  int max_block_threads() const override { return max_block_threads_; }
  int registers_per_thread() const override { return registers_; }

  const c::Signature& signature() const { return signature_; }
  const std::shared_ptr<const ir::Module>& module() const { return module_; }
  bool prints() const { return prints_; }

  /// Needs the context's scope. `grid_word` and `fault` matter only if the signature takes them.
  void launch(const runtime::Launch& launch, StreamHandle stream, const std::byte* grid_word,
              const c::FaultRecord* fault) const;

 private:
  int attribute(FunctionAttribute which) const;
  /// A kernel gets more than 48 KiB of shared memory only after asking for it.
  void allow(int64_t dynamic_shared_bytes) const;

  Context& context_;
  const c::Signature signature_;
  const std::shared_ptr<const ir::Module> module_;
  const int multiprocessors_;
  const bool prints_;
  ModuleHandle handle_ = {};
  FunctionHandle function_ = {};
  int max_block_threads_ = 0;
  int registers_ = 0;
  int local_bytes_ = 0;
  mutable std::mutex mutex_;
  mutable std::atomic<int64_t> allowed_shared_bytes_ = 0;
};

}  // namespace lanewise::cuda
