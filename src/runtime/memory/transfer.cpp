#include "runtime/memory/transfer.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

namespace lanewise::runtime {
namespace {

template <size_t kBytes>
void copy_small_runs(std::byte* target, const std::byte* source, Axis axis, int64_t count) {
  if (axis.source_stride == 0 && axis.target_stride == static_cast<int64_t>(kBytes)) {
    std::byte element[kBytes];
    std::memcpy(element, source, kBytes);
    for (int64_t i = 0; i < count; ++i) std::memcpy(target + i * kBytes, element, kBytes);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(target + i * axis.target_stride, source + i * axis.source_stride, kBytes);
  }
}

void copy_runs(std::byte* target, const std::byte* source, int64_t run_bytes, Axis axis, int64_t count) {
  switch (run_bytes) {
    case 1: return copy_small_runs<1>(target, source, axis, count);
    case 2: return copy_small_runs<2>(target, source, axis, count);
    case 4: return copy_small_runs<4>(target, source, axis, count);
    case 8: return copy_small_runs<8>(target, source, axis, count);
    case 16: return copy_small_runs<16>(target, source, axis, count);
    default:
      for (int64_t i = 0; i < count; ++i) {
        std::memcpy(target + i * axis.target_stride, source + i * axis.source_stride, run_bytes);
      }
  }
}

}  // namespace

Transfer plan_transfer(std::byte* target, const Geometry& target_geometry, const std::byte* source,
                       const Geometry& source_geometry) {
  std::vector<Axis> axes;
  for (int i = 0; i < target_geometry.ndim(); ++i) {
    Axis axis{target_geometry.shape[i], target_geometry.strides[i], source_geometry.strides[i]};
    if (axis.target_stride < 0 || (axis.target_stride == 0 && axis.extent > 1)) {
      // Walks the target forwards. Where its elements coincide, the last one wins.
      target += (axis.extent - 1) * axis.target_stride;
      source += (axis.extent - 1) * axis.source_stride;
      axis = {axis.target_stride == 0 ? 1 : axis.extent, -axis.target_stride, -axis.source_stride};
    }
    if (axis.extent != 1) axes.push_back(axis);
  }
  std::sort(axes.begin(), axes.end(), [](Axis a, Axis b) { return a.target_stride > b.target_stride; });

  Transfer transfer{target, source, target_geometry.element.size()};
  for (const Axis& axis : axes) {
    Axis* outer = transfer.axes.empty() ? nullptr : &transfer.axes.back();
    if (outer != nullptr && outer->target_stride == axis.extent * axis.target_stride &&
        outer->source_stride == axis.extent * axis.source_stride) {
      *outer = {outer->extent * axis.extent, axis.target_stride, axis.source_stride};
    } else {
      transfer.axes.push_back(axis);
    }
  }
  if (!transfer.axes.empty()) {
    const Axis inner = transfer.axes.back();
    if (inner.target_stride == transfer.run_bytes && inner.source_stride == transfer.run_bytes) {
      transfer.run_bytes *= inner.extent;
      transfer.axes.pop_back();
    }
  }
  return transfer;
}

int64_t bytes_of(const Transfer& transfer) {
  int64_t bytes = transfer.run_bytes;
  for (const Axis& axis : transfer.axes) bytes *= axis.extent;
  return bytes;
}

int64_t adjacent_target_bytes(const Transfer& transfer) {
  int64_t bytes = transfer.run_bytes;
  for (auto axis = transfer.axes.rbegin(); axis != transfer.axes.rend(); ++axis) {
    if (axis->target_stride != bytes) return 0;
    bytes *= axis->extent;
  }
  return bytes;
}

Transfer in_aligned_pieces(Transfer transfer) {
  uint64_t bits = 16 | std::bit_cast<uintptr_t>(transfer.target) | std::bit_cast<uintptr_t>(transfer.source) |
                  static_cast<uint64_t>(transfer.run_bytes);
  for (const Axis& axis : transfer.axes) bits |= static_cast<uint64_t>(axis.target_stride | axis.source_stride);
  const int64_t piece = int64_t{1} << std::countr_zero(bits);
  if (transfer.run_bytes > piece) transfer.axes.push_back({transfer.run_bytes / piece, piece, piece});
  transfer.run_bytes = piece;
  return transfer;
}

void transfer_on_host(const Transfer& transfer, int64_t first, int64_t count) {
  const int64_t run_bytes = transfer.run_bytes;
  const Axis inner = transfer.axes.empty() ? Axis{1, 0, 0} : transfer.axes.back();
  while (count > 0) {
    const int64_t run = first / run_bytes;
    const int64_t skipped = first % run_bytes;
    std::byte* target = transfer.target + skipped;
    const std::byte* source = transfer.source + skipped;
    int64_t rest = run;
    for (auto axis = transfer.axes.rbegin(); axis != transfer.axes.rend(); ++axis) {
      target += rest % axis->extent * axis->target_stride;
      source += rest % axis->extent * axis->source_stride;
      rest /= axis->extent;
    }

    int64_t copied = std::min(count, run_bytes - skipped);
    if (copied < run_bytes) {
      std::memcpy(target, source, copied);
    } else {
      const int64_t runs = std::min(count / run_bytes, inner.extent - run % inner.extent);
      copy_runs(target, source, run_bytes, inner, runs);
      copied = runs * run_bytes;
    }
    first += copied;
    count -= copied;
  }
}

}  // namespace lanewise::runtime
