#include "backends/cuda/transfers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

#include "lanewise/error.h"
#include "runtime/memory/transfer.h"
#include "support/text.h"

namespace lanewise::cuda {
namespace {

constexpr size_t kMaxAxes = 65;  // NumPy's most, and one for the run.
constexpr int64_t kThreads = 256;
constexpr int64_t kMaxBlocks = 1 << 16;

/// As the kernel declares it.
struct Plan {
  std::byte* target;
  const std::byte* source;
  int64_t pieces, piece_bytes, rank;
  std::array<runtime::Axis, kMaxAxes> axes;
};

constexpr const char* kStridedCopy = R"(
struct Plan {
  char* target;
  const char* source;
  long long pieces, piece_bytes, rank;
  struct { long long extent, target_stride, source_stride; } axes[MAX_AXES];
};

extern "C" __global__ void lanewise_strided_copy(const Plan plan) {
  for (long long piece = blockIdx.x * blockDim.x + threadIdx.x; piece < plan.pieces; piece += gridDim.x * blockDim.x) {
    char* target = plan.target;
    const char* source = plan.source;
    long long rest = piece;
    for (int axis = plan.rank - 1; axis >= 0; axis--) {
      const long long index = rest % plan.axes[axis].extent;
      rest /= plan.axes[axis].extent;
      target += index * plan.axes[axis].target_stride;
      source += index * plan.axes[axis].source_stride;
    }
    switch (plan.piece_bytes) {
      case 16: *(int4*)target = *(const int4*)source; break;
      case 8: *(int2*)target = *(const int2*)source; break;
      case 4: *(int*)target = *(const int*)source; break;
      case 2: *(short*)target = *(const short*)source; break;
      default: *target = *source;
    }
  }
}
)";

Plan plan_of(const runtime::Transfer& transfer) {
  if (transfer.axes.size() >= kMaxAxes) throw DeviceError(cat("a copy may have at most ", kMaxAxes - 1, " axes"));
  const runtime::Transfer cut = runtime::in_aligned_pieces(transfer);
  Plan plan = {cut.target, cut.source, runtime::bytes_of(cut) / cut.run_bytes, cut.run_bytes, std::ssize(cut.axes), {}};
  std::copy(cut.axes.begin(), cut.axes.end(), plan.axes.begin());
  return plan;
}

}  // namespace

void Transfers::copy(const runtime::Transfer& transfer, StreamHandle stream) {
  if (transfer.axes.empty()) return api().copy(transfer.target, transfer.source, transfer.run_bytes, stream);
  const Plan plan = plan_of(transfer);
  const void* const parameter = &plan;
  const auto blocks = static_cast<unsigned>(std::min((plan.pieces + kThreads - 1) / kThreads, kMaxBlocks));
  api().launch(strided_copy(), blocks, 1, 1, kThreads, 1, 1, 0, stream, &parameter, nullptr);
}

bool Transfers::set(const runtime::Transfer& transfer, StreamHandle stream) {
  const std::span element(transfer.source, transfer.run_bytes);
  const int64_t bytes = runtime::adjacent_target_bytes(transfer);
  if (bytes == 0) return false;
  if (std::equal(element.begin() + 1, element.end(), element.begin())) {
    api().set_bytes(transfer.target, static_cast<unsigned char>(element[0]), bytes, stream);
    return true;
  }
  if (element.size() != 4 || std::bit_cast<uintptr_t>(transfer.target) % 4 != 0) return false;
  unsigned word = 0;
  std::memcpy(&word, element.data(), sizeof word);
  api().set_words(transfer.target, word, bytes / 4, stream);
  return true;
}

void Transfers::fill(const runtime::Transfer& transfer, StreamHandle stream) {
  if (set(transfer, stream)) return;
  // Sets the first element, then spreads it. A copy would not do: the driver may read its source after it has returned.
  const int64_t piece = (std::bit_cast<uintptr_t>(transfer.target) | transfer.run_bytes) % 4 == 0 ? 4 : 1;
  for (int64_t at = 0; at < transfer.run_bytes; at += piece)
    set({transfer.target + at, transfer.source + at, piece}, stream);
  if (!transfer.axes.empty()) copy({transfer.target, transfer.target, transfer.run_bytes, transfer.axes}, stream);
}

FunctionHandle Transfers::strided_copy() {
  const std::scoped_lock lock(mutex_);
  if (strided_copy_ != FunctionHandle{}) return strided_copy_;
  const Target& target = context_.target();
  const Nvrtc::Compiled compiled = target.nvrtc().compile(kStridedCopy, "strided_copy.cu", target.architecture,
                                                          {cat("-DMAX_AXES=", kMaxAxes)}, Nvrtc::Output::Loadable);
  if (!compiled.succeeded) throw DeviceError("NVRTC could not compile the kernel for strided copies:\n" + compiled.log);
  api().module_function(&strided_copy_, context_.load(compiled.code), "lanewise_strided_copy");
  return strided_copy_;
}

}  // namespace lanewise::cuda
