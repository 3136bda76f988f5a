#include "runtime/kernel/launch.h"

#include <bit>

#include "ir/addresses.h"
#include "ir/module.h"
#include "runtime/device/device_state.h"
#include "runtime/exit.h"
#include "runtime/host.h"
#include "runtime/kernel/one_map.h"
#include "runtime/kernel/staging.h"
#include "runtime/kernel/validation.h"
#include "runtime/queue/queue_state.h"
#include "runtime/tool.h"
#include "support/gaps.h"

namespace lanewise::runtime {
namespace {

/// The arguments as compiled code takes them, and what is true of them.
class Measured {
 public:
  /// Turns the strides in `arguments` from bytes into units. Gaps make no variant for code that does not guard them.
  Measured(std::span<const ArrayParameter> parameters, Arguments& arguments, bool guards_gaps) : arguments_(arguments) {
    bounds_.resize(arguments.words.size());
    for (const ArrayParameter& parameter : parameters) {
      const Strides sizes = arguments.strides_of(parameter);
      if (parameter.type.order == Order::Any && guards_gaps && Gaps::are_reachable(parameter.type)) {
        gapless_ &= Gaps(sizes.ndim, sizes.shape, sizes.steps, 1, sizes.element_bytes).empty();
      }
      const Bounds bounds = sizes.bounds();
      bounds_[parameter.word] = bounds;
      if (bounds.end != ir::kAllMemoryBytes) largest_bytes_ = std::max(largest_bytes_, bounds.end - bounds.begin);
      const int shift = std::countr_zero(static_cast<unsigned>(parameter.type.unit));
      small_arrays_ &= std::max(-bounds.begin, bounds.end) >> shift < int64_t{1} << 31;
      uint64_t* strides = arguments.words.data() + parameter.word + 1 + parameter.type.ndim;
      for (int axis = 0; axis < parameter.type.ndim; ++axis)
        strides[axis] = static_cast<int64_t>(strides[axis]) >> shift;
    }
    const auto map_of = [&](size_t array) -> const FileMap& {
      static constexpr FileMap kNone;
      const Memory* memory = arguments.arrays[array].memory;
      return memory != nullptr ? memory->file_map() : kNone;
    };
    for (size_t written = 0; written < parameters.size(); ++written) {
      if (!parameters[written].is_written) continue;
      for (size_t other = 0; other < parameters.size(); ++other) {
        disjoint_ &= other == written || !are_same_bytes(range_of(parameters[written]), map_of(written),
                                                         range_of(parameters[other]), map_of(other));
      }
    }
  }

  Facts facts(Dim3 grid, std::optional<Dim3> block) const {
    return {grid, block, arguments_.words, small_arrays_, disjoint_, largest_bytes_, gapless_};
  }
  std::span<const Bounds> bounds() const { return bounds_; }

 private:
  AddressRange range_of(const ArrayParameter& parameter) const {
    return AddressRange::of(arguments_.words[parameter.word], bounds_[parameter.word]);
  }

  const Arguments& arguments_;
  SmallVector<Bounds, Arguments::kUsualWords> bounds_;
  bool small_arrays_ = true, disjoint_ = true, gapless_ = true;
  int64_t largest_bytes_ = 0;
};

std::shared_ptr<Tool> tool_for(const KernelState& kernel, const Arguments& arguments) {
  std::shared_ptr<Tool> tool = active_tool();
  return tool && tool->takes(kernel, arguments.arrays) ? tool : nullptr;
}

/// A launch that has passed every check and has its code.
class Ready {
 public:
  Ready(KernelState& kernel, const LaunchShape& shape, Arguments& arguments, QueueState& queue)
      : tool_(queue.is_captured() ? nullptr : tool_for(kernel, arguments)),
        kernel_(kernel),
        shape_(shape),
        arguments_(arguments),
        queue_(queue),
        measured_(kernel.arrays(), arguments, queue.device().traits().shares_host_memory),
        variant_((tool_ ? tool_->instrumented(kernel, queue.device(), facts()) : kernel)
                     .variant_for(queue.device(), facts())) {
    check_resources(kernel, shape, variant_);
    if (kernel.usage().prints && !queue.device().traits().shares_host_memory) host().flush_output();
  }

  void enqueue(ThreadNumber waiter = ThreadNumber::Any) const {
    SmallVector<Memory*, Arguments::kUsualArrays> memories;
    bool is_private = true;
    for (size_t i = 0; i < arguments_.arrays.size(); ++i) {
      Memory* memory = arguments_.arrays[i].memory;
      if (memory != nullptr) memories.push_back(memory);
      is_private &= !kernel_.arrays()[i].is_written || (memory != nullptr && memory->is_private());
    }
    const ir::Module& module = kernel_.module();
    const Origin* origin = module.options.debuggable ? host().debugged_origin(module) : host().origin();
    const Launch launch{variant_.program,   shape_.grid, shape_.block, shape_.shared_bytes, arguments_.words,
                        measured_.bounds(), origin,      waiter,       is_private};
    const auto work = [&](Stream& stream) {
      if (Recording* recording = queue_.recording()) return record(*recording, launch);
      if (!tool_) return stream.launch(launch);
      tool_->run({queue_, queue_.prepare_next()}, kernel_, launch, facts(), arguments_.arrays);
    };
    queue_.submit(memories, work, [&] { return describe(); });
  }

 private:
  Facts facts() const { return measured_.facts(shape_.grid, shape_.block); }

  /// A tool may be watching when it is replayed, and then needs other code.
  [[gnu::noinline]] void record(Recording& recording, const Launch& launch) const {
    recording.launch(launch, [kernel = kernel_.shared_from_this(), shape = shape_, origin = launch.origin,
                              facts = facts(), words = std::vector(launch.words.begin(), launch.words.end()),
                              bounds = std::vector(launch.bounds.begin(), launch.bounds.end()),
                              arrays = std::vector(arguments_.arrays.begin(), arguments_.arrays.end())](
                                 Tool& tool, QueueState& queue) {
      Facts now = facts;
      now.words = words;
      const Variant& variant = tool.instrumented(*kernel, queue.device(), now).variant_for(queue.device(), now);
      tool.run({queue, queue.prepare_next()}, *kernel,
               {variant.program, shape.grid, shape.block, shape.shared_bytes, words, bounds, origin}, now, arrays);
    });
  }

  Task describe() const {
    Task task{.kind = "kernel", .name = kernel_.name(), .shape = {{shape_.grid, shape_.block}}};
    int64_t host_bytes = 0;
    for (size_t i = 0; i < arguments_.arrays.size(); ++i) {
      const ArrayParameter& parameter = kernel_.arrays()[i];
      const Memory* memory = arguments_.arrays[i].memory;
      const Bounds bounds = measured_.bounds()[parameter.word];
      if (!parameter.is_used || bounds.begin == bounds.end) continue;
      const auto* first = reinterpret_cast<const std::byte*>(arguments_.words[parameter.word]);
      task.accesses.push_back({memory != nullptr ? memory->data() : first + bounds.begin, parameter.is_written});
      if (memory == nullptr || memory->device() == nullptr) {
        host_bytes += (bounds.end - bounds.begin) * (parameter.is_written ? 2 : 1);
      }
    }
    task.metadata = {trace::field("shared_bytes", shape_.shared_bytes), trace::field("host_bytes", host_bytes)};
    return task;
  }

  std::shared_ptr<Tool> tool_;
  KernelState& kernel_;
  const LaunchShape& shape_;
  const Arguments& arguments_;
  QueueState& queue_;
  Measured measured_;
  const Variant& variant_;
};

/// Whether the host may use an argument's memory as soon as the call returns.
bool has_host_memory(const Arguments& arguments) {
  for (const ArrayArgument& array : arguments.arrays) {
    if (array.memory == nullptr || array.memory->device() == nullptr || array.memory->is_ordinary()) return true;
  }
  return false;
}

void launch_staged(KernelState& kernel, const LaunchShape& shape, Arguments& arguments, QueueState& queue) {
  const Staging staging(queue, kernel.arrays(), arguments);
  const Ready ready(kernel, shape, arguments, queue);
  staging.copy_in(Returns::OnceHostIsDone);
  ready.enqueue(calling_thread());
  // Like those made in place, stores are kept even if the kernel then fails.
  queue.finish();
  staging.copy_out(queue.reports().has_error() ? Returns::AtOnce : Returns::OnceHostIsDone);
  queue.wait();
}

}  // namespace

void launch(KernelState& kernel, const LaunchShape& shape, Arguments& arguments, QueueState* queue, bool waits) {
  DeviceState* chosen = check_devices(kernel, arguments, queue);
  DeviceState& device = chosen != nullptr ? *chosen : Device().state();
  check_launch(kernel, shape, arguments, device);
  if (queue == nullptr) queue = &device.default_queue();

  const bool on_host = has_host_memory(arguments);
  if (queue->is_captured() && (on_host || kernel.module().options.debug)) {
    refuse_capture(
        on_host ? "a launch that waits for its host arrays" : "a launch with debug=True, which waits,",
        on_host ? "pass device arrays, or use q.submit, which never waits" : "use q.submit, which never waits");
  }
  if (on_host && !device.traits().shares_host_memory) return launch_staged(kernel, shape, arguments, *queue);
  if (on_host) pass_through_one_map(kernel, arguments);
  // A tool runs the launch at once, and would take a wait for an order that the program does not have.
  const ir::Options& options = kernel.module().options;
  waits = (waits && !queue->is_captured()) || on_host || options.debug || (options.debuggable && !active_tool());
  Ready(kernel, shape, arguments, *queue).enqueue(waits ? calling_thread() : ThreadNumber::Any);
  if (waits) {
    try {
      queue->wait();
    } catch (const DeviceError&) {
      stall_if_given_up();
      throw;
    }
  } else if (kernel.usage().prints && !options.is_cpp) {  // As on a GPU, `printf` shows at the next wait.
    deliver_output();
  }
}

Event submit(KernelState& kernel, const LaunchShape& shape, Arguments& arguments, QueueState& queue,
             std::span<const Event> depends) {
  check_devices(kernel, arguments, &queue);
  check_launch(kernel, shape, arguments, queue.device());

  std::optional<Staging> staging;
  std::vector<Array> held;
  if (!queue.device().traits().shares_host_memory) {
    if (has_host_memory(arguments)) staging.emplace(queue, kernel.arrays(), arguments);
  } else {
    pass_through_one_map(kernel, arguments);
    for (size_t i = 0; i < arguments.arrays.size(); ++i) {
      ArrayArgument& array = arguments.arrays[i];
      if (array.memory != nullptr) continue;
      array.memory = held.emplace_back(host_array_of(arguments, kernel.arrays()[i], array)).memory().get();
    }
  }

  const Ready ready(kernel, shape, arguments, queue);
  EventState event = queue.commence(depends);
  if (staging) staging->copy_in(Returns::AtOnce);
  ready.enqueue();
  if (staging) staging->copy_out(Returns::AtOnce);
  return queue.conclude(std::move(event));
}

std::string source_for(const KernelState& kernel, std::string_view format, Dim3 grid, std::optional<Dim3> block,
                       Arguments& arguments) {
  const Facts facts = Measured(kernel.arrays(), arguments, true).facts(grid, block);
  return kernel.source(format, &facts);
}

}  // namespace lanewise::runtime
