// A launch as work for threads.
#pragma once

#include <memory>

#include "backends/cpu/job.h"
#include "backends/cpu/tuner.h"
#include "codegen/llvm/executable.h"
#include "runtime/kernel/improving_program.h"

namespace lanewise::cpu {

/// What the CPU twin reports of itself, and holds launches to, as an H100 would.
inline constexpr int64_t kMaxSharedBytes = int64_t{227} << 10;

class CpuProgram final : public runtime::ImprovingProgram {
 public:
  CpuProgram(TunedCode code, std::shared_ptr<const ir::Module> module, const ir::Assumptions& assumptions);

  void remember_with(Remember remember) override;
  int64_t max_cooperative_blocks(Dim3 block, int64_t dynamic_shared_bytes) const override;

  /// Whether the launch is sure to take less time than handing it to another thread would.
  bool is_tiny(const runtime::Launch& launch) const;
  /// Whether each thread is sure to end, and before very long.
  bool is_bounded() const { return operations_ < 0x1p20; }
  Division divide(const runtime::Launch& launch) const;

  const Executable executable;   ///< As it was loaded. The tuner may have a faster one.
  std::shared_ptr<Tuner> tuner;  ///< Null if there is nothing to try.
  const std::shared_ptr<const ir::Module> module;
  const bool tolerates_strays;
  bool has_grid_barrier = false;  ///< One at which it returns to the runtime.
  bool has_global_atomics = false;

 private:
  double operations_;  ///< Of one thread, at most.
  int64_t static_shared_bytes_ = 0;
};

std::unique_ptr<Job> make_kernel_job(const runtime::Launch& launch, runtime::Listener& listener);

/// Runs a tiny launch on the calling thread.
void run_at_once(const runtime::Launch& launch, runtime::Listener& listener);

}  // namespace lanewise::cpu
