#include "backends/opencl/transfers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <string_view>
#include <vector>

#include "lanewise/error.h"
#include "runtime/memory/transfer.h"
#include "support/text.h"

namespace lanewise::opencl {
namespace {

using runtime::Axis;
using runtime::Bounds;
using runtime::Transfer;

/// Every device takes 1 KiB of arguments. No axis is shorter than 2, so more would be a terabyte.
constexpr size_t kMaxAxes = 40;
constexpr size_t kThreads = 64, kMostGroups = 1 << 16;
constexpr int64_t kLongestPattern = 128;

/// As the kernel declares it.
struct Plan {
  uint64_t target, source;
  int64_t pieces, piece_bytes, rank;
  std::array<Axis, kMaxAxes> axes;
};

constexpr const char* kStridedCopy = R"(
typedef struct {
  long target, source, pieces, piece_bytes, rank;
  struct { long extent, target_stride, source_stride; } axes[MAX_AXES];
} Plan;

__kernel void lanewise_strided_copy(__global char* targets, __global const char* sources, const Plan plan) {
  for (long piece = get_global_id(0); piece < plan.pieces; piece += get_global_size(0)) {
    __global char* target = targets + plan.target;
    __global const char* source = sources + plan.source;
    long rest = piece;
    for (int axis = plan.rank - 1; axis >= 0; axis--) {
      const long index = rest % plan.axes[axis].extent;
      rest /= plan.axes[axis].extent;
      target += index * plan.axes[axis].target_stride;
      source += index * plan.axes[axis].source_stride;
    }
    switch (plan.piece_bytes) {
      case 16: *(__global int4*)target = *(__global const int4*)source; break;
      case 8: *(__global int2*)target = *(__global const int2*)source; break;
      case 4: *(__global int*)target = *(__global const int*)source; break;
      case 2: *(__global short*)target = *(__global const short*)source; break;
      default: *target = *source;
    }
  }
}
)";

Bounds bounds_of(const Transfer& transfer, int64_t Axis::* stride) {
  Bounds bounds = {0, transfer.run_bytes};
  for (const Axis& axis : transfer.axes)
    (axis.*stride < 0 ? bounds.begin : bounds.end) += (axis.extent - 1) * axis.*stride;
  return bounds;
}

/// Contexts share nothing, so the bytes go through the host.
void copy_between_devices(const Place& target, const Place& source, size_t bytes, Commands& commands) {
  const auto staged = std::make_shared<std::vector<std::byte>>(source.on_host != nullptr ? 0 : bytes);
  if (source.on_host == nullptr)
    commands.call([=] { source.context->read(source.buffer, source.offset, bytes, staged->data()); });
  commands.enqueue(api().write, target.buffer, /*blocks=*/0U, target.offset, bytes,
                   source.on_host != nullptr ? source.on_host : staged->data());
  commands.call([staged] {});
}

}  // namespace

void Transfers::copy(const Transfer& transfer, runtime::Direction direction, Commands& commands) {
  const auto bytes = static_cast<size_t>(transfer.run_bytes);
  const Bounds read = bounds_of(transfer, &Axis::source_stride), written = bounds_of(transfer, &Axis::target_stride);
  if (direction == runtime::Direction::ToHost) {
    const Place source = Addresses::instance().at(transfer.source);
    commands.update_buffer(source, read);
    return commands.enqueue(api().read, source.buffer, /*blocks=*/0U, source.offset, bytes, transfer.target);
  }
  const Place target = Addresses::instance().at(transfer.target);
  if (!transfer.axes.empty()) commands.update_buffer(target, written);
  if (direction == runtime::Direction::ToDevice) {
    commands.enqueue(api().write, target.buffer, /*blocks=*/0U, target.offset, bytes, transfer.source);
  } else if (const Place source = Addresses::instance().at(transfer.source); source.context != target.context) {
    copy_between_devices(target, source, bytes, commands);
  } else {
    commands.update_buffer(source, read);
    copy_within(transfer, target, source, commands);
  }
  commands.update_host(target, written);
}

void Transfers::fill(const Transfer& transfer, Commands& commands) {
  const Place target = Addresses::instance().at(transfer.target);
  const Bounds written = bounds_of(transfer, &Axis::target_stride);
  const auto size = static_cast<size_t>(transfer.run_bytes);
  const int64_t bytes = runtime::adjacent_target_bytes(transfer);
  if (bytes != 0 && std::has_single_bit(size) && transfer.run_bytes <= kLongestPattern && target.offset % size == 0) {
    commands.enqueue(api().fill, target.buffer, transfer.source, size, target.offset, static_cast<size_t>(bytes));
  } else {
    const Owned<BufferObject> element =
        commands.context().create_buffer({reinterpret_cast<const char*>(transfer.source), size});
    commands.update_buffer(target, written);
    copy_within(transfer, target, {.buffer = element.get()}, commands);
  }
  commands.update_host(target, written);
}

void Transfers::copy_within(const Transfer& transfer, const Place& target, const Place& source, Commands& commands) {
  if (transfer.axes.empty()) {
    return commands.enqueue(api().copy, source.buffer, target.buffer, source.offset, target.offset,
                            static_cast<size_t>(transfer.run_bytes));
  }
  const Transfer cut = runtime::in_aligned_pieces(transfer);
  if (cut.axes.size() > kMaxAxes) throw DeviceError(cat("a copy on OpenCL may have at most ", kMaxAxes - 1, " axes"));
  Plan plan = {target.offset, source.offset,        runtime::bytes_of(cut) / cut.run_bytes,
               cut.run_bytes, std::ssize(cut.axes), {}};
  std::copy(cut.axes.begin(), cut.axes.end(), plan.axes.begin());

  const std::scoped_lock lock(mutex_);
  if (!kernel_) {
    program_ = commands.context().build_or_fail(kStridedCopy, cat("-w -DMAX_AXES=", kMaxAxes));
    kernel_ = api().create_kernel(program_.get(), "lanewise_strided_copy");
  }
  api().set_argument(kernel_.get(), 0, sizeof(void*), static_cast<const void*>(&target.buffer));
  api().set_argument(kernel_.get(), 1, sizeof(void*), static_cast<const void*>(&source.buffer));
  api().set_argument(kernel_.get(), 2, sizeof plan, &plan);
  const size_t local = std::min<size_t>(kThreads, commands.context().device().max_block_threads);
  const size_t global = std::min((static_cast<size_t>(plan.pieces) + local - 1) / local, kMostGroups) * local;
  commands.enqueue(api().launch, kernel_.get(), 1U, nullptr, &global, &local);
}

}  // namespace lanewise::opencl
