// Launches, and questions about kernels.
#include <algorithm>
#include <utility>
#include <vector>

#include "cudart/child_launches.h"
#include "cudart/device.h"
#include "cudart/graphs/capture.h"
#include "cudart/images.h"
#include "cudart/streams.h"
#include "cudart/tools/call_sites.h"
#include "runtime/errors.h"
#include "runtime/kernel/launch.h"
#include "runtime/kernel/validation.h"

namespace lanewise::cudart {
namespace {

/// What `<<<...>>>` has said. The arguments of one launch may make others, so they are a stack.
struct PushedConfiguration {
  Configuration configuration;
  cudaStream_t stream;
  LaunchSite site;
};
constexpr size_t kMaxPushed = 32;
thread_local struct {
  PushedConfiguration items[kMaxPushed];
  size_t count = 0;
  LaunchSite popped_site = {};
  bool popped_nothing = false;  ///< A kernel was called without `<<<...>>>`, as a pointer to it allows.
} pushed;

/// How messages name the call, however it is written.
constexpr const char* kLaunch = "the launch";

/// So few that they never limit a launch.
constexpr int kRegisters = 32;

int most_threads(Function& function) {
  const int bound = function.state().module().options.max_threads;
  return bound > 0 ? std::min(bound, kMaxBlockThreads) : kMaxBlockThreads;
}

int64_t static_shared_bytes(Function& function) { return function.state().usage().static_shared_bytes; }

int resident_blocks(Function& function, int64_t threads, size_t dynamic_bytes) {
  if (threads > most_threads(function) || dynamic_bytes > static_cast<size_t>(function.most_dynamic_shared_bytes()))
    return 0;
  const int64_t shared_bytes = static_shared_bytes(function) + static_cast<int64_t>(dynamic_bytes) +
                               attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  const int64_t warps = (threads + kWarpSize - 1) / kWarpSize;
  return static_cast<int>(std::min<int64_t>({attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
                                             attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / kWarpSize / warps,
                                             attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / shared_bytes}));
}

LaunchShape checked_shape(Function& function, const Configuration& configuration, void** arguments) {
  const auto& [grid, block, shared_bytes] = configuration;
  const ir::ImageKernel& kernel = function.outline();
  LaunchShape shape;
  try {
    shape.grid = runtime::checked_grid({grid.x, grid.y, grid.z});
    shape.block = runtime::checked_block({block.x, block.y, block.z});
  } catch (const runtime::LimitError& error) {
    const std::string_view said = error.what();  // Its further lines advise in Python.
    throw Failure{
        cudaErrorInvalidConfiguration, Mistake::Misuse,
        cat("kernel ", kernel.name, " did not run: ", said.substr(0, said.find('\n'))),
        grid.x == 0 || grid.y == 0 || grid.z == 0
            ? "round the blocks up, as in <<<(n + 255) / 256, 256>>>, and skip the launch if n is 0"
            : "take a few hundred threads in a block, and round the blocks up, as in <<<(n + 255) / 256, 256>>>"};
  }
  require(shape.block.count() <= static_cast<uint64_t>(most_threads(function)), "kernel ", kernel.name,
          " did not run: its __launch_bounds__ allow ", most_threads(function), " threads in a block, but got ",
          shape.block.count());
  const int64_t allowed = function.most_dynamic_shared_bytes();
  require(shared_bytes <= static_cast<size_t>(allowed), "kernel ", kernel.name, " did not run: it asks for ",
          shared_bytes, " bytes of dynamic shared memory, but may have ", allowed,
          " unless cudaFuncSetAttribute allows more");
  for (size_t k = 0; k < kernel.parameters.size(); ++k) {
    require(arguments != nullptr && arguments[k] != nullptr, "kernel ", kernel.name,
            " did not run: an argument is missing");
  }
  shape.shared_bytes = static_cast<int64_t>(shared_bytes);
  return shape;
}

void launch_on(runtime::QueueState& queue, const void* kernel, const Configuration& configuration, void** arguments) {
  Function& function = function_at(kernel);
  const LaunchShape shape = checked_shape(function, configuration, arguments);
  runtime::ImageArguments bound(device(), function.outline().bindings, arguments, function.image().objects());
  try {
    launch_with_children(function, queue, [&] { runtime::launch(function.state(), shape, bound.arguments, &queue); });
  } catch (const runtime::LimitError& error) {
    fail(function.state().usage().grid_barrier ? cudaErrorCooperativeLaunchTooLarge : cudaErrorInvalidValue,
         error.what());
  }
}

void launch_or_capture(cudaStream_t handle, const void* kernel, const Configuration& configuration, void** arguments) {
  const std::shared_ptr<Stream> stream = stream_at(handle);
  if (stream->is_captured) return capture(*stream, KernelWork::of(kernel, configuration, arguments));
  launch_on(*stream->queue, kernel, configuration, arguments);
}

}  // namespace

KernelWork KernelWork::of(const void* kernel, const Configuration& configuration, void** arguments) {
  Function& function = function_at(kernel);
  checked_shape(function, configuration, arguments);
  const auto values = std::make_shared<Values>();
  for (const ir::Parameter& parameter : function.outline().parameters) {
    values->bytes.emplace_back(static_cast<const char*>(*arguments++), parameter.bytes);
  }
  for (std::string& value : values->bytes) values->addresses.push_back(value.data());
  return {kernel, configuration, values};
}

void run(const KernelWork& work, runtime::QueueState& queue) {
  launch_on(queue, work.kernel, work.configuration, work.values->addresses.data());
}

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  query(device);  // Tools start with it.
  pushed.items[pushed.count++ % kMaxPushed] = {
      {grid, block, shared_bytes}, stream, {runtime::host().origin(), __builtin_return_address(0)}};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
  pushed.popped_nothing = pushed.count == 0;
  const auto [configuration, handle, site] =
      pushed.count > 0 ? pushed.items[--pushed.count % kMaxPushed] : PushedConfiguration{{0, 0}};
  *grid = configuration.grid;
  *block = configuration.block;
  *shared_bytes = configuration.shared_bytes;
  *stream = handle;
  pushed.popped_site = site;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  // After `<<<...>>>`, the caller is a stub that has the line of the kernel.
  const KnownCallSite site(std::exchange(pushed.popped_site, {}));
  const bool is_unconfigured = std::exchange(pushed.popped_nothing, false);
  return api(
      [&] {
        if (is_unconfigured) {
          throw Failure{cudaErrorMissingConfiguration, Mistake::Misuse,
                        cat("kernel ", function_at(kernel).outline().name,
                            " did not run: it was called through a pointer, with no <<<...>>>"),
                        "give the call a grid and a block, as in pointer<<<blocks, threads>>>(...)"};
        }
        launch_or_capture(stream, kernel, {grid, block, shared_bytes}, arguments);
      },
      kLaunch);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return api([&] { launch_or_capture(stream, kernel, {grid, block, shared_bytes}, arguments); }, kLaunch);
}

// Of the attributes, none changes what a launch computes.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel, void** arguments) {
  return api(
      [&] {
        launch_or_capture(given(launch).stream, kernel, {launch->gridDim, launch->blockDim, launch->dynamicSmemBytes},
                          arguments);
      },
      kLaunch);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return api([&] {
    Function& function = function_at(kernel);
    const int version =
        10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
    given(attributes) = {.sharedSizeBytes = static_cast<size_t>(static_shared_bytes(function)),
                         .maxThreadsPerBlock = most_threads(function),
                         .numRegs = kRegisters,
                         .ptxVersion = function.outline().architecture / 10,
                         .binaryVersion = version,
                         .maxDynamicSharedSizeBytes = static_cast<int>(function.most_dynamic_shared_bytes()),
                         .preferredShmemCarveout = function.carveout};
    for (const ir::StaticObject& object : function.image().stored().outline().objects) {
      if (object.kind == ir::StaticObject::Kind::Constant) attributes->constSizeBytes += object.bytes;
    }
    for (const ir::Buffer& buffer : function.state().module().buffers) {
      if (buffer.space == Space::Local) attributes->localSizeBytes += buffer.bytes;
    }
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute which, int value) {
  return api([&] {
    Function& function = function_at(kernel);
    if (which == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= -1 && value <= 100, "a carveout is a percentage, or -1");
      function.carveout = value;
      return;
    }
    require(which == cudaFuncAttributeMaxDynamicSharedMemorySize, "kernels have no such attribute");
    const int64_t most = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_shared_bytes(function);
    require(value >= 0 && value <= most, "kernel ", function.outline().name, " can have at most ", most,
            " bytes of dynamic shared memory");
    function.opted_shared_bytes = value;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache /*preference*/) {
  return api([&] { function_at(kernel); });
}
cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig /*banks*/) {
  return api([&] { function_at(kernel); });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return api([&] { given(name) = function_at(kernel).outline().symbol.c_str(); });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel) {
  return api([&] { given(function) = handle_of(function_at(kernel)); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          size_t shared_bytes) {
  return api([&] {
    require(threads > 0, "a block needs a positive number of threads");
    given(blocks) = resident_blocks(function_at(kernel), threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   size_t shared_bytes, unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* kernel, int blocks,
                                                      int threads) {
  return api([&] {
    Function& function = function_at(kernel);
    require(threads > 0 && blocks > 0 && resident_blocks(function, threads, 0) >= blocks, "so many blocks never fit");
    const int64_t share = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / blocks -
                          attribute(cudaDevAttrReservedSharedMemoryPerBlock);
    given(shared_bytes) = std::min(share - static_shared_bytes(function), function.most_dynamic_shared_bytes());
  });
}

}  // extern "C"
}  // namespace lanewise::cudart
