#include "cudart/memory/copies.h"

#include "cudart/device.h"
#include "cudart/graphs/capture.h"
#include "cudart/images.h"
#include "cudart/memory/host_ranges.h"
#include "ir/addresses.h"
#include "runtime/memory/copy.h"
#include "runtime/memory/pointers.h"
#include "support/sizes.h"

namespace lanewise::cudart {
namespace {

using runtime::Reachable;
using runtime::Returns;

enum class Role : uint8_t { Source, Target };

constexpr const char* kSizesCountBytes = "sizes count bytes, not elements: compare this one with the allocation's";
constexpr const char* kNeedsDeviceMemory =
    "pass the pointer that cudaMalloc gave, and not that pointer's address; for a __device__ or __constant__ variable, "
    "use cudaMemcpyToSymbol or cudaMemcpyFromSymbol";

bool is_empty(cudaExtent extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

/// From the first byte to past the last.
size_t bytes_spanned(const Pitched& side, cudaExtent extent) {
  if (extent.height > 1 && side.row_pitch < extent.width) {
    fail(cudaErrorInvalidPitchValue, "rows of ", extent.width, " bytes do not fit a pitch of ", side.row_pitch);
  }
  const auto limited = [](size_t count) { return std::min<ir::Wide>(count, ir::kAllMemoryBytes); };
  const ir::Wide slice = limited(extent.height - 1) * limited(side.row_pitch) + limited(extent.width);
  require(extent.depth == 1 || slice <= side.slice_pitch, "the slices overlap");
  return static_cast<size_t>(
      std::min<ir::Wide>(limited(extent.depth - 1) * limited(side.slice_pitch) + slice, SIZE_MAX));
}

/// One side of a copy or fill, whose width counts bytes. Fails unless all of it can be used.
Array array_of(const Pitched& side, cudaExtent extent, Role role, bool is_on_device, Scalar element = Scalar::UInt8) {
  const std::string_view name = role == Role::Target ? "the destination" : "the source";
  const auto address = reinterpret_cast<uintptr_t>(side.first);
  const size_t bytes = bytes_spanned(side, extent);
  const std::shared_ptr<Reachable> found = Reachable::holding(address);
  if (found && !found->holds(address, bytes)) {
    const size_t offset = address - found->address();
    throw Failure{cudaErrorInvalidValue, Mistake::OutOfBounds,
                  cat(name, " needs ", bytes, " bytes", offset > 0 ? cat(" from offset ", offset) : "",
                      ", past the end of ", runtime::describe(*found)),
                  kSizesCountBytes};
  }
  if (!found && (is_on_device || runtime::freed::holding(address))) {
    throw Failure{cudaErrorInvalidValue, Mistake::InvalidPointer, cat(name, ' ', runtime::explain_pointer(address)),
                  runtime::freed::holding(address) ? "free the memory only after its last use" : kNeedsDeviceMemory};
  }
  if (!found && !(role == Role::Target ? host_can_write : host_can_read)(side.first, bytes)) {
    throw Failure{cudaErrorInvalidValue, Mistake::InvalidPointer,
                  cat(name, address == 0 ? " is null"
                                         : cat(" is not ", bytes, " bytes that the host can ",
                                               role == Role::Target ? "write" : "read"))};
  }

  const auto size = [](size_t count) { return static_cast<int64_t>(count); };
  Geometry geometry = {element, {size(extent.width) / size_of(element)}, {size_of(element)}};
  if (extent.height > 1 || extent.depth > 1) {
    geometry = {element,
                {size(extent.depth), size(extent.height), geometry.shape[0]},
                {extent.depth > 1 ? size(side.slice_pitch) : 0, extent.height > 1 ? size(side.row_pitch) : 0,
                 size_of(element)}};
  }
  auto* first = static_cast<std::byte*>(const_cast<void*>(side.first));
  return {found ? found->memory : runtime::Memory::borrow(nullptr, first, bytes, nullptr), first, std::move(geometry)};
}

struct Sides {
  Array target, source;
};

void refuse_reversed(const CopyWork& work) {
  const bool is_upload = work.kind == cudaMemcpyHostToDevice;
  if (!is_upload && work.kind != cudaMemcpyDeviceToHost) return;
  const auto is_known = [](const Pitched& side) { return Reachable::holding(reinterpret_cast<uintptr_t>(side.first)); };
  const Pitched& for_device = is_upload ? work.target : work.source;
  if (for_device.first == nullptr || is_known(for_device)) return;
  const std::shared_ptr<Reachable> for_host = is_known(is_upload ? work.source : work.target);
  if (!for_host || for_host->kind != Reachable::Kind::Device) return;
  throw Failure{cudaErrorInvalidValue, Mistake::InvalidPointer,
                is_upload ? "the direction is to the device, but only the source is there"
                          : "the direction is to the host, but only the destination is on the device",
                cat("write ", is_upload ? "cudaMemcpyDeviceToHost" : "cudaMemcpyHostToDevice",
                    ", or exchange the pointers: the destination comes first")};
}

/// Absent if there is nothing to copy.
std::optional<Sides> sides_of(const CopyWork& work) {
  const int kind = work.kind;
  if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault)
    fail(cudaErrorInvalidMemcpyDirection, kind, " is no direction");
  if (is_empty(work.extent)) return std::nullopt;
  refuse_reversed(work);
  const bool is_within = kind == cudaMemcpyDeviceToDevice;
  return Sides{array_of(work.target, work.extent, Role::Target, is_within || kind == cudaMemcpyHostToDevice),
               array_of(work.source, work.extent, Role::Source, is_within || kind == cudaMemcpyDeviceToHost)};
}

std::optional<Array> target_of(const FillWork& work) {
  const unsigned size = work.element_bytes;
  require(size == 1 || size == 2 || size == 4, "an element has 1, 2 or 4 bytes, not ", size);
  require(reinterpret_cast<uintptr_t>(work.target.first) % size == 0, "the destination is not aligned");
  if (is_empty(work.extent)) return std::nullopt;
  const size_t row_bytes = work.extent.width > SIZE_MAX / size ? SIZE_MAX : work.extent.width * size;
  return array_of(work.target, {row_bytes, work.extent.height, work.extent.depth}, Role::Target, true,
                  unsigned_of_size(size));
}

bool host_sees(const Array& array) {
  return array.memory()->device() == nullptr || array.memory()->kind() != runtime::MemoryKind::Device;
}

void fill_with(runtime::QueueState& queue, const Array& target, unsigned value) {
  runtime::fill(queue, target, reinterpret_cast<const std::byte*>(&value));
}

/// `bytes` of a variable, from `offset` on.
void* part_of_variable(const void* symbol, size_t offset, size_t bytes, cudaMemcpyKind kind, cudaMemcpyKind usual) {
  if (kind != usual && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault) {
    fail(cudaErrorInvalidMemcpyDirection, "the direction does not fit the variable's side of the copy");
  }
  const Reachable& variable = variable_at(symbol);
  if (offset > variable.bytes || bytes > variable.bytes - offset) {
    throw Failure{cudaErrorInvalidValue, Mistake::OutOfBounds,
                  cat("the copy needs ", bytes, " bytes", offset > 0 ? cat(" from offset ", offset) : "",
                      ", past the end of ", runtime::describe(variable)),
                  kSizesCountBytes};
  }
  return variable.data + offset;
}

CopyWork to_symbol(const void* symbol, const void* source, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return CopyWork::of(part_of_variable(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), source, bytes, kind);
}

CopyWork from_symbol(void* target, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return CopyWork::of(target, part_of_variable(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind);
}

CopyWork between_peers(void* target, int target_device, const void* source, int source_device, size_t bytes) {
  check_ordinal(target_device);
  check_ordinal(source_device);
  return CopyWork::of(target, source, bytes, cudaMemcpyDeviceToDevice);
}

FillWork fill_of(cudaPitchedPtr target, int value, cudaExtent extent) {
  return {{target.ptr, target.pitch, target.pitch * target.ysize}, extent, static_cast<unsigned>(value)};
}

}  // namespace

FillWork FillWork::of(const cudaMemsetParams& fill) {
  return {{fill.dst, fill.pitch}, {fill.width, fill.height, 1}, fill.value, fill.elementSize};
}

void check(const CopyWork& work) { sides_of(work); }
void check(const FillWork& work) { target_of(work); }

void run(const CopyWork& work, runtime::QueueState& queue) {
  if (const std::optional<Sides> sides = sides_of(work))
    runtime::copy(queue, sides->target, sides->source, Returns::AtOnce);
}

void run(const FillWork& work, runtime::QueueState& queue) {
  if (const std::optional<Array> target = target_of(work)) fill_with(queue, *target, work.value);
}

void copy_now(const CopyWork& work) {
  const std::shared_ptr<Stream> stream = stream_at(nullptr);
  const std::optional<Sides> sides = sides_of(work);
  if (!sides) return;
  runtime::copy(*stream->queue, sides->target, sides->source, Returns::OnceHostIsDone);
  if (host_sees(sides->target) || host_sees(sides->source)) stream->queue->wait();
}

void fill_now(const FillWork& work) {
  const std::shared_ptr<Stream> stream = stream_at(nullptr);
  const std::optional<Array> target = target_of(work);
  if (!target) return;
  fill_with(*stream->queue, *target, work.value);
  if (host_sees(*target)) stream->queue->wait();
}

void copy_async(const CopyWork& work, cudaStream_t handle) {
  const std::shared_ptr<Stream> stream = stream_at(handle);
  const std::optional<Sides> sides = sides_of(work);
  if (!sides) return;
  if (stream->is_captured) return capture(*stream, work);
  runtime::copy(*stream->queue, sides->target, sides->source, Returns::OnceHostIsDone);
}

void fill_async(const FillWork& work, cudaStream_t handle) {
  const std::shared_ptr<Stream> stream = stream_at(handle);
  if (stream->is_captured) check(work);
  submit(*stream, work);
}

extern "C" {

cudaError_t cudaMemcpy(void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
  return api([&] { copy_now(CopyWork::of(target, source, bytes, kind)); });
}
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { copy_async(CopyWork::of(target, source, bytes, kind), stream); });
}

cudaError_t cudaMemcpyPeer(void* target, int target_device, const void* source, int source_device, size_t bytes) {
  return api([&] { copy_now(between_peers(target, target_device, source, source_device, bytes)); });
}
cudaError_t cudaMemcpyPeerAsync(void* target, int target_device, const void* source, int source_device, size_t bytes,
                                cudaStream_t stream) {
  return api([&] { copy_async(between_peers(target, target_device, source, source_device, bytes), stream); });
}

cudaError_t cudaMemcpy2D(void* target, size_t target_pitch, const void* source, size_t source_pitch, size_t row_bytes,
                         size_t rows, cudaMemcpyKind kind) {
  return api([&] { copy_now({{target, target_pitch}, {source, source_pitch}, {row_bytes, rows, 1}, kind}); });
}
cudaError_t cudaMemcpy2DAsync(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                              size_t row_bytes, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { copy_async({{target, target_pitch}, {source, source_pitch}, {row_bytes, rows, 1}, kind}, stream); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return api([&] { copy_now(CopyWork::of(given(copy))); });
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return api([&] { copy_async(CopyWork::of(given(copy)), stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return api([&] { copy_now(to_symbol(symbol, source, bytes, offset, kind)); });
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* source, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { copy_async(to_symbol(symbol, source, bytes, offset, kind), stream); });
}
cudaError_t cudaMemcpyFromSymbol(void* target, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return api([&] { copy_now(from_symbol(target, symbol, bytes, offset, kind)); });
}
cudaError_t cudaMemcpyFromSymbolAsync(void* target, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { copy_async(from_symbol(target, symbol, bytes, offset, kind), stream); });
}

cudaError_t cudaMemset(void* target, int value, size_t bytes) {
  return api([&] { fill_now(fill_of({target}, value, {bytes, 1, 1})); });
}
cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t stream) {
  return api([&] { fill_async(fill_of({target}, value, {bytes, 1, 1}), stream); });
}
cudaError_t cudaMemset2D(void* target, size_t pitch, int value, size_t row_bytes, size_t rows) {
  return api([&] { fill_now(fill_of({target, pitch}, value, {row_bytes, rows, 1})); });
}
cudaError_t cudaMemset2DAsync(void* target, size_t pitch, int value, size_t row_bytes, size_t rows,
                              cudaStream_t stream) {
  return api([&] { fill_async(fill_of({target, pitch}, value, {row_bytes, rows, 1}), stream); });
}
cudaError_t cudaMemset3D(cudaPitchedPtr target, int value, cudaExtent extent) {
  return api([&] { fill_now(fill_of(target, value, extent)); });
}
cudaError_t cudaMemset3DAsync(cudaPitchedPtr target, int value, cudaExtent extent, cudaStream_t stream) {
  return api([&] { fill_async(fill_of(target, value, extent), stream); });
}

}  // extern "C"
}  // namespace lanewise::cudart
