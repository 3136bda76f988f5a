// The rules for a launch, which are the same on every back end. Each function throws `LaunchError`.
#pragma once

#include <array>
#include <cstdint>

#include "lanewise/kernel.h"
#include "runtime/kernel/kernel_state.h"

namespace lanewise::runtime {

/// Sizes along x, y and z as the user gave them.
using Sizes = std::array<int64_t, 3>;

inline constexpr Sizes kMaxGrid = {0x7FFFFFFF, 65535, 65535};
inline constexpr Sizes kMaxBlock = {kMaxBlockThreads, kMaxBlockThreads, 64};

Dim3 checked_grid(const Sizes& blocks);
Dim3 checked_block(const Sizes& threads);

/// The device of the arrays among `arguments`, which must agree with each other and with `queue`, if there is one.
/// Null if nothing chooses one.
DeviceState* check_devices(const KernelState& kernel, const Arguments& arguments, const QueueState* queue);

/// Everything else that can be told before compiling.
void check_launch(const KernelState& kernel, const LaunchShape& shape, const Arguments& arguments,
                  const DeviceState& device);

/// What depends on the compiled code.
void check_resources(const KernelState& kernel, const LaunchShape& shape, const Variant& variant);

}  // namespace lanewise::runtime
