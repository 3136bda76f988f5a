#include "backends/opencl/backend.h"

#include <atomic>
#include <utility>

#include "backends/opencl/addresses.h"
#include "backends/opencl/program.h"
#include "backends/opencl/stream.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::opencl {
namespace {

using runtime::MemoryKind;

class Driver final : public runtime::Driver {
 public:
  explicit Driver(Description device) : context_(std::move(device)) {}

  const Target& target() const { return context_.device().target; }

  const DeviceInfo& info() const override { return context_.device().info; }
  runtime::Traits traits() const override { return {}; }
  /// OpenCL does not say what is free, so only lanewise's own arrays count.
  MemoryInfo memory() override { return {info().memory_bytes - allocated_, info().memory_bytes}; }

  std::string target_key() override { return cat(info().name, '\n', context_.device().versions); }
  std::string compile(const ir::Module& module, const ir::Assumptions& assumptions) override {
    return opencl::compile(module, assumptions, context_).packed();
  }
  std::shared_ptr<runtime::Program> load(std::string_view code, const std::shared_ptr<const ir::Module>& module,
                                         const ir::Assumptions& /*assumptions*/) override {
    return std::make_shared<Program>(context_, Code::unpacked(code), module);
  }

  std::byte* allocate(size_t bytes, MemoryKind kind) override {
    // Drivers put off allocating until the first use, and would only fail then.
    if (std::cmp_greater(on_device(bytes, kind), memory().free)) return nullptr;
    std::byte* const memory = Addresses::instance().allocate(context_, bytes, kind);
    if (memory != nullptr) allocated_ += static_cast<int64_t>(on_device(bytes, kind));
    return memory;
  }
  void release(std::byte* memory, size_t bytes, MemoryKind kind) noexcept override {
    Addresses::instance().release(memory, bytes);
    allocated_ -= static_cast<int64_t>(on_device(bytes, kind));
  }
  std::byte* pin(std::byte* memory, size_t bytes, MemoryKind kind) override {
    Addresses::instance().pin(context_, memory, bytes, kind);
    return memory;
  }
  void unpin(std::byte* memory) noexcept override { Addresses::instance().unpin(memory); }
  bool owns(const void* address) override {
    const std::optional<Place> place = Addresses::instance().find(address);
    return place && place->context == &context_;
  }

  std::unique_ptr<runtime::Stream> create_stream(runtime::StreamKind /*kind*/, runtime::Listener& listener) override {
    return make_stream(context_, transfers_, listener);
  }
  std::unique_ptr<runtime::Stream> adopt_stream(uintptr_t native_handle, runtime::Listener& listener) override {
    if (native_handle == runtime::kPerThreadStream) return create_stream(runtime::StreamKind::Linked, listener);
    throw DeviceError("an OpenCL device cannot use another library's queue");
  }

  void after_fork() noexcept override { abandon_after_fork(); }

 private:
  static size_t on_device(size_t bytes, MemoryKind kind) { return kind == MemoryKind::Pinned ? 0 : bytes; }

  Context context_;
  Transfers transfers_;
  std::atomic<int64_t> allocated_ = 0;
};

class Backend final : public runtime::Backend {
 public:
  std::string_view name() const override { return "opencl"; }

  runtime::Discovery discover() override {
    runtime::Discovery found;
    try {
      open_loader();
      for (Description& device : describe_devices())
        found.devices.push_back(std::make_unique<Driver>(std::move(device)));
    } catch (const DeviceError& error) {
      found.reason = error.what();
    }
    return found;
  }

  std::vector<std::string_view> source_formats() const override { return {"opencl"}; }

  std::string source(std::string_view /*format*/, const ir::Module& module, const ir::Assumptions& assumptions,
                     runtime::Driver* device) override {
    return to_opencl(module, assumptions, device == nullptr ? Target() : dynamic_cast<Driver&>(*device).target())
        .source;
  }
};

}  // namespace

std::unique_ptr<runtime::Backend> make_backend() { return std::make_unique<Backend>(); }

}  // namespace lanewise::opencl
