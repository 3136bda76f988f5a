#include "backends/cuda/driver.h"

#include "backends/cuda/device_info.h"
#include "backends/cuda/program.h"
#include "backends/cuda/stream.h"

namespace lanewise::cuda {
namespace {

using runtime::MemoryKind;

constexpr bool is_on_host(MemoryKind kind) { return kind == MemoryKind::Pinned || kind == MemoryKind::Mapped; }
constexpr unsigned host_flags(MemoryKind kind) {
  return kHostPortable | (kind == MemoryKind::Mapped ? kHostMapped : 0);
}

}  // namespace

Driver::Driver(int device, int index, int driver_major)
    : info_(describe(device, index)),
      context_(device, {10 * info_.compute_major + info_.compute_minor, driver_major}),
      transfers_(context_) {}

MemoryInfo Driver::memory() {
  const Context::Scope scope(context_);
  size_t free = 0;
  size_t total = 0;
  api().memory_info(&free, &total);
  return {static_cast<int64_t>(free), static_cast<int64_t>(total)};
}

std::string Driver::compile(const ir::Module& module, const ir::Assumptions& assumptions) {
  return cuda::compile(module, assumptions, target()).packed();
}

std::shared_ptr<runtime::Program> Driver::load(std::string_view code, const std::shared_ptr<const ir::Module>& module,
                                               const ir::Assumptions& /*assumptions*/) {
  return std::make_shared<Program>(context_, Binary::unpacked(code), module, info_.multiprocessors);
}

std::byte* Driver::allocate(size_t bytes, MemoryKind kind) {
  const Context::RelaxedScope scope(context_);
  constexpr Result kFull = Result::OutOfMemory;
  std::byte* memory = nullptr;
  const bool succeeded = is_on_host(kind) ? api().allocate_host.unless(kFull, &memory, bytes, host_flags(kind))
                         : kind == MemoryKind::Managed
                             ? api().allocate_managed.unless(kFull, &memory, bytes, kManagedGlobal)
                             : api().allocate.unless(kFull, &memory, bytes);
  return succeeded ? memory : nullptr;
}

void Driver::release(std::byte* memory, size_t /*bytes*/, MemoryKind kind) noexcept {
  context_.clean_up([&] { (is_on_host(kind) ? api().free_host : api().free)(memory); });
}

std::byte* Driver::pin(std::byte* memory, size_t bytes, MemoryKind kind) {
  const Context::Scope scope(context_);
  api().register_host(memory, bytes, host_flags(kind));
  if (kind == MemoryKind::Mapped) api().mapped_address(&memory, memory, 0);
  return memory;
}

void Driver::unpin(std::byte* memory) noexcept {
  context_.clean_up([&] { api().unregister_host(memory); });
}

bool Driver::owns(const void* address) {
  // This needs no context, so asking every GPU about a pointer starts none.
  int index = -1;
  return !context_.is_abandoned() &&
         api().pointer_attribute.unless(Result::InvalidValue, &index, kPointerDeviceOrdinal, address) &&
         index == info_.index;
}

std::unique_ptr<runtime::Stream> Driver::create_stream(runtime::StreamKind kind, runtime::Listener& listener) {
  if (kind == runtime::StreamKind::Default) return adopt_stream(static_cast<uintptr_t>(StreamHandle::Legacy), listener);
  const Context::Scope scope(context_);
  StreamHandle handle = {};
  api().create_stream(&handle, kind == runtime::StreamKind::Independent ? kStreamNonBlocking : 0);
  return std::make_unique<Stream>(context_, transfers_, listener, handle, Stream::Ownership::Owned);
}

std::unique_ptr<runtime::Stream> Driver::adopt_stream(uintptr_t native_handle, runtime::Listener& listener) {
  const StreamHandle handle{native_handle};
  const auto ownership = handle == StreamHandle::Legacy ? Stream::Ownership::Legacy : Stream::Ownership::Borrowed;
  auto stream = std::make_unique<Stream>(context_, transfers_, listener, handle, ownership);
  stream->catch_up();
  return stream;
}

void Driver::synchronize() {
  const Context::Scope scope(context_);
  context_.synchronize();
}

}  // namespace lanewise::cuda
