// Kernels as machine code for the host. This header and `executable.h` are free of LLVM's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/schedule.h"
#include "ir/assumptions.h"
#include "ir/module.h"

// The rest of this folder is hidden in the library, but the core's tests call these.
#pragma GCC visibility push(default)

namespace lanewise::cpu {

struct Target {
  std::string cpu;        ///< LLVM's name for it.
  std::string features;   ///< Such as "+avx2,-avx512f".
  std::string pins = {};  ///< Words of a schedule. The cost model makes the other choices.

  /// This machine, limited by LANEWISE_CPU_ISA, and pinned by LANEWISE_GANG_WIDTH and LANEWISE_SCHEDULE.
  static Target host();
  /// Everything above and LLVM's version, for a cache key.
  std::string key() const;
  bool has(std::string_view feature) const;
  /// The bits in a vector register.
  int vector_bits() const;
  /// With the caches of this machine.
  analysis::Processor processor() const;
};

enum class Output { Object, LlvmText, Assembly };

/// Compiles the front end's IR. An object can be stored, and given to `Executable` in any process with the same target.
/// Safe to call from several threads.
std::string compile(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target, Output output);

/// The schedule that `compile` would use, and the changes to the cost model's own that are worth timing.
std::string schedule_of(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target);
std::vector<std::string> promising_changes(const ir::Module& module, const ir::Assumptions& assumptions,
                                           const Target& target);

}  // namespace lanewise::cpu

#pragma GCC visibility pop
