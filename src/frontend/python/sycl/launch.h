// What a SYCL launch tells the front end besides its arguments' types, and what it learns in return.
#pragma once

#include <optional>
#include <vector>

#include "ir/forward.h"
#include "ir/index_space.h"
#include "ir/source.h"

namespace lanewise::frontend {

using LocalAccessor = ir::SharedArgument;

struct SyclLaunch {
  ir::IndexSpace space;
  std::vector<LocalAccessor> accessors = {};
  bool operator==(const SyclLaunch&) const = default;
};

/// What a kernel was typed for. Absent unless it is a SYCL kernel.
std::optional<SyclLaunch> sycl_launch_of(const ir::Module& module);

/// How numba-dppy or numba-dpex says what messages say of threads, blocks and their intrinsics.
std::vector<ir::Phrase> vocabulary_for(const ir::IndexSpace& space);

/// Puts what the rest of lanewise must know of `launch` into the module, in the IR's own terms.
void describe_launch(ir::Module& module, SyclLaunch launch);
/// The same for a saved kernel, which tells its launch only by its hidden argument and its shared parameters.
void recover_launch(ir::Module& module);

/// What a kernel asks of its index space.
struct SyclUse {
  int dimensions = 1;        ///< The fewest that have all those which it names.
  bool sees_groups = false;  ///< It asks about its work-group, or waits for it.
};

}  // namespace lanewise::frontend
