#include "runtime/backend.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <string>

#include "backends/cpu/host_memory.h"
#include "backends/cpu/kernel_job.h"
#include "backends/cpu/page_guard.h"
#include "backends/cpu/scheduler.h"
#include "backends/cpu/shared_memory.h"
#include "backends/cpu/stream.h"
#include "codegen/llvm/compiler.h"
#include "lanewise/error.h"
#include "lanewise/kernel.h"
#include "support/settings.h"

namespace lanewise::cpu {
namespace {

using runtime::MemoryKind;

/// What /proc/cpuinfo says of the first core.
std::string processor_fact(std::string_view name, std::string fallback) {
  std::ifstream table("/proc/cpuinfo");
  for (std::string line; std::getline(table, line) && !line.empty();) {
    if (const size_t colon = line.find(": "); line.starts_with(name) && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return fallback;
}

DeviceInfo describe_host() {
  DeviceInfo info{.backend = "cpu", .type = "cpu", .name = processor_fact("model name", "CPU")};
  info.uuid = "CPU-00000000-0000-0000-0000-000000000000";
  info.multiprocessors = Scheduler::instance().seats();
  info.memory_bytes = host_memory().total;
  info.max_shared_bytes = kMaxSharedBytes;
  info.attributes = {
      {"MAX_THREADS_PER_BLOCK", kMaxBlockThreads},
      {"MAX_BLOCK_DIM_X", kMaxBlockThreads},
      {"MAX_BLOCK_DIM_Y", kMaxBlockThreads},
      {"MAX_BLOCK_DIM_Z", 64},
      {"MAX_GRID_DIM_X", 0x7FFFFFFF},
      {"MAX_GRID_DIM_Y", 65535},
      {"MAX_GRID_DIM_Z", 65535},
      {"MAX_SHARED_MEMORY_PER_BLOCK", kDefaultSharedBytes},
      {"MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", kMaxSharedBytes},
      {"MAX_SHARED_MEMORY_PER_MULTIPROCESSOR", kMaxSharedBytes + 1024},
      {"TOTAL_CONSTANT_MEMORY", 65536},
      {"WARP_SIZE", kWarpSize},
      {"MAX_REGISTERS_PER_BLOCK", 65536},
      {"MAX_REGISTERS_PER_MULTIPROCESSOR", 65536},
      {"MAX_THREADS_PER_MULTI_PROCESSOR", 2048},
      {"MAX_THREADS_PER_MULTIPROCESSOR", 2048},
      {"MAX_BLOCKS_PER_MULTIPROCESSOR", 32},
      {"MULTIPROCESSOR_COUNT", info.multiprocessors},
      {"COMPUTE_CAPABILITY_MAJOR", info.compute_major},
      {"COMPUTE_CAPABILITY_MINOR", info.compute_minor},
      {"CLOCK_RATE", 1000 * std::strtoll(processor_fact("cpu MHz", "0").c_str(), nullptr, 10)},
      {"MEMORY_CLOCK_RATE", 0},
      {"GLOBAL_MEMORY_BUS_WIDTH", 0},
      {"L2_CACHE_SIZE", std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L)},
      {"SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO", 2},
      {"COMPUTE_MODE", 0},
      {"KERNEL_EXEC_TIMEOUT", 0},
      {"ECC_ENABLED", 0},
      {"TCC_DRIVER", 0},
      {"MULTI_GPU_BOARD", 0},
      {"PCI_BUS_ID", 0},
      {"PCI_DEVICE_ID", 0},
      {"PCI_DOMAIN_ID", 0},
      {"INTEGRATED", 1},
      {"GPU_OVERLAP", 1},
      {"ASYNC_ENGINE_COUNT", 1},
      {"CONCURRENT_KERNELS", 1},
      {"CAN_MAP_HOST_MEMORY", 1},
      {"UNIFIED_ADDRESSING", 1},
      {"MANAGED_MEMORY", 1},
      {"CONCURRENT_MANAGED_ACCESS", 1},
      {"COOPERATIVE_LAUNCH", 1},
  };
  return info;
}

class CpuDriver final : public runtime::Driver {
 public:
  const DeviceInfo& info() const override { return info_; }
  runtime::Traits traits() const override { return {.shares_host_memory = true, .can_cancel = true}; }
  MemoryInfo memory() override { return unpromised_memory(); }

  std::string target_key() override { return Target::host().key() + (settings::tunes() ? " tuned" : ""); }
  std::string compile(const ir::Module& module, const ir::Assumptions& assumptions) override {
    check_room_for_llvm();
    return TunedCode{cpu::compile(module, assumptions, Target::host(), Output::Object)}.packed();
  }
  std::shared_ptr<runtime::Program> load(std::string_view code, const std::shared_ptr<const ir::Module>& module,
                                         const ir::Assumptions& assumptions) override {
    check_room_for_llvm();
    return std::make_shared<CpuProgram>(TunedCode::from(code), module, assumptions);
  }

  std::byte* allocate(size_t bytes, MemoryKind kind) override {
    return kind == MemoryKind::Device ? allocate_shareable(bytes) : allocate_host(bytes, PageGuard::page_bytes());
  }
  void release(std::byte* memory, size_t bytes, MemoryKind kind) noexcept override {
    kind == MemoryKind::Device ? release_shareable(memory, bytes) : release_host(memory, bytes);
  }
  std::byte* pin(std::byte* memory, size_t /*bytes*/, MemoryKind /*kind*/) override { return memory; }
  void unpin(std::byte* /*memory*/) noexcept override {}
  bool owns(const void* /*address*/) override { return false; }

  std::unique_ptr<runtime::Stream> create_stream(runtime::StreamKind kind, runtime::Listener& listener) override {
    return make_stream(listener, kind == runtime::StreamKind::Default ? 0 : next_handle_++);
  }
  std::unique_ptr<runtime::Stream> adopt_stream(uintptr_t native_handle, runtime::Listener& listener) override {
    return make_stream(listener, native_handle);
  }

  void cancel() override { Scheduler::instance().cancel(Scheduler::Jobs::All); }
  void cancel_awaited_launches() override { Scheduler::instance().cancel(Scheduler::Jobs::Awaited); }

 private:
  DeviceInfo info_ = describe_host();
  /// No other library has streams here, so a handle is only a name to find a stream by. CUDA reserves 1 and 2.
  std::atomic<uintptr_t> next_handle_ = 3;
};

class CpuBackend final : public runtime::Backend {
 public:
  std::string_view name() const override { return "cpu"; }

  runtime::Discovery discover() override {
    runtime::Discovery found;
    try {
      found.devices.push_back(std::make_unique<CpuDriver>());
    } catch (const DeviceError& error) {
      found.reason = error.what();
    }
    return found;
  }

  runtime::TailoredTo tailored_to() const override { return runtime::TailoredTo::Launch; }

  std::vector<std::string_view> source_formats() const override { return {"llvm", "asm", "schedule"}; }
  std::string source(std::string_view format, const ir::Module& module, const ir::Assumptions& assumptions,
                     runtime::Driver* /*device*/) override {
    if (format == "schedule") return schedule_of(module, assumptions, Target::host());
    return compile(module, assumptions, Target::host(), format == "llvm" ? Output::LlvmText : Output::Assembly);
  }
};

}  // namespace

std::unique_ptr<runtime::Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace lanewise::cpu
