#include "instrument/session.h"

#include <algorithm>
#include <future>
#include <map>
#include <mutex>

#include "backends/cpu/threads.h"
#include "instrument/execution.h"
#include "runtime/critical_work.h"
#include "runtime/device/device_state.h"
#include "runtime/kernel/kernel_state.h"
#include "runtime/queue/queue_state.h"
#include "support/large_stack.h"
#include "support/text.h"

namespace lanewise::instrument {
namespace {

using namespace std::chrono_literals;

/// How long a launch goes without a look for Ctrl-C.
constexpr auto kPatience = 40ms;

struct Build {
  Build(const runtime::KernelState& original, const Options& options)
      : options(options),
        probed(share_tree(on_large_stack([&] { return add_probes(original.module(), options); }))),
        kernel(on_large_stack([&] { return probed->module; }), original.options()) {}

  Options options;
  std::shared_ptr<const Instrumented> probed;
  runtime::KernelState kernel;
};

/// It is kept for later sessions, as long as `kernel` lives.
Build& build_of(const runtime::KernelState& kernel, const Options& options) {
  struct Builds {
    std::mutex mutex;
    std::multimap<std::weak_ptr<const ir::Module>, Build, std::owner_less<>> of;
  };
  static auto& builds = *new Builds;
  const std::lock_guard lock(builds.mutex);
  for (auto [entry, end] = builds.of.equal_range(kernel.shared_module()); entry != end; ++entry) {
    if (entry->second.options == options) return entry->second;
  }
  std::erase_if(builds.of, [](const auto& entry) { return entry.first.expired(); });
  return builds.of
      .emplace(std::piecewise_construct, std::tuple(kernel.shared_module()), std::forward_as_tuple(kernel, options))
      ->second;
}

/// Gives each buffer the facts of those that are the same memory, however long the chain of overlaps.
void share_facts(std::vector<Memory>& buffers) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (Memory& memory : buffers) {
      for (const Memory& other : buffers) {
        if (memory.space != Space::Global || other.space != Space::Global || !memory.range().overlaps(other.range()))
          continue;
        memory.may_change |= other.is_written;
        memory.is_awaited |= other.is_awaited;
        changed |= other.grain < memory.grain;
        memory.grain = std::min(memory.grain, other.grain);
      }
    }
  }
}

std::vector<Memory> buffers_of(const runtime::KernelState& kernel, const Instrumented& probed,
                               const runtime::Launch& launch, std::span<const runtime::ArrayArgument> arrays) {
  std::vector<Memory> buffers;
  for (const ir::Buffer& buffer : kernel.module().buffers) {
    const analysis::BufferUsage& use = kernel.usage().buffers[buffers.size()];
    const int64_t bytes = buffer.is_dynamic ? launch.dynamic_shared_bytes : buffer.bytes;
    const BufferFacts& facts = probed.buffers[buffers.size()];
    buffers.push_back(
        {buffer.space, {0, bytes}, use.read, use.written, use.atomic, use.written, facts.is_awaited, facts.grain});
  }
  for (size_t k = 0; k < kernel.arrays().size(); ++k) {
    const runtime::ArrayParameter& array = kernel.arrays()[k];
    Memory& memory = buffers[kernel.module().inputs[array.word].id];
    memory.bounds = launch.bounds[array.word];
    memory.address = launch.words[array.word];
    memory.owner = arrays[k].memory;
    memory.elements = 1;
    memory.element_bytes = array.element_bytes;
    for (int axis = 0; axis < array.type.ndim; ++axis) {
      const size_t extent = array.word + 1 + axis;
      memory.elements *= memory.extents.emplace_back(static_cast<int64_t>(launch.words[extent]));
      memory.steps.push_back(static_cast<int64_t>(launch.words[extent + array.type.ndim]) * array.type.unit);
    }
  }
  share_facts(buffers);
  return buffers;
}

}  // namespace

class Session::Tool final : public runtime::Tool {
 public:
  Tool(std::string name, std::shared_ptr<Listener> listener, Options options, Progress progress)
      : name_(std::move(name)), listener_(std::move(listener)), options_(options), progress_(std::move(progress)) {}

  /// Adds a tool to the open ones or takes it away, and makes the newest active.
  static void switch_over(const std::shared_ptr<Tool>& tool, bool opens) {
    struct Open {
      std::mutex mutex;
      std::vector<std::shared_ptr<Tool>> tools;
    };
    static auto& open = *new Open;
    std::unique_lock lock(open.mutex);
    const std::shared_ptr<Tool> paused = opens && !open.tools.empty() ? open.tools.back() : tool;
    if (opens) {
      open.tools.push_back(tool);
    } else {
      std::erase(open.tools, tool);
    }
    runtime::set_active_tool(open.tools.empty() ? nullptr : open.tools.back());
    lock.unlock();
    paused->tell([&] { paused->listener_->on_pause(); });
  }

  void exclusively(const std::function<void()>& work) {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
      const runtime::Blocking blocking;
      lock.lock();
    }
    work();
  }

  runtime::DeviceState& device() override { return cpu_.state(); }

  bool takes(const runtime::KernelState& kernel, std::span<const runtime::ArrayArgument> arrays) override {
    std::vector<runtime::Memory*> written;
    for (size_t k = 0; k < arrays.size(); ++k) {
      if (kernel.arrays()[k].is_written) written.push_back(arrays[k].memory);
    }
    bool is_wanted = true;
    ask([&] { is_wanted = listener_->wants(kernel.name(), written); });
    return is_wanted;
  }

  runtime::KernelState& instrumented(const runtime::KernelState& kernel, runtime::DeviceState& device) override {
    if (&device != &cpu_.state()) {
      throw LaunchError(cat(name_, " runs kernels on the CPU, but the arrays or the queue of kernel ", kernel.name(),
                            " are on ", Device(device).filter(), "\nhelp: create them after ", name_,
                            " has started and without naming a device, or set LANEWISE_DEVICE=cpu"));
    }
    return build_of(kernel, options_).kernel;
  }

  void run(runtime::QueuePoint point, const runtime::KernelState& kernel, const runtime::Launch& compiled,
           std::span<const runtime::ArrayArgument> arrays) override {
    point.queue.drain();
    const runtime::CriticalWork holding_the_listener;
    const std::shared_ptr<const Instrumented>& probed = build_of(kernel, options_).probed;
    const Launch launch{point,
                        probed,
                        compiled.grid,
                        compiled.block,
                        buffers_of(kernel, *probed, compiled, arrays),
                        compiled.origin,
                        kernel.shared_module()};
    const bool is_tiny = static_cast<const cpu::CpuProgram&>(*compiled.program).is_tiny(compiled);
    exclusively([&] {
      if (is_running_) throw LaunchError(cat("a signal handler cannot launch a kernel while ", name_, " runs another"));
      Execution execution(launch, compiled, listener_->on_launch_begin(launch), point.queue.reports());
      bool is_complete = false;
      is_running_ = true;
      try {
        is_complete = is_tiny && cpu::has_stack_for_kernels() ? execution.run() : run_aside(execution, launch);
      } catch (...) {
        is_running_ = false;
        listener_->on_launch_end(false);
        throw;
      }
      is_running_ = false;
      listener_->on_launch_end(is_complete);
    });
  }

  void on_copy(runtime::QueuePoint point, const Array& target, const Array* source, bool blocks) override {
    ask([&] { listener_->on_copy(point, target, source, blocks); });
  }
  void on_operation(runtime::QueuePoint point, const runtime::Operation& operation) override {
    ask([&] { listener_->on_operation(point, operation); });
  }
  void on_follow(runtime::QueuePoint later, runtime::QueuePoint earlier) override {
    tell([&] { listener_->on_follow(later, earlier); });
  }
  void on_wait(runtime::QueuePoint done) override {
    ask([&] { listener_->on_wait(done); });
  }

 private:
  /// Code that the host runs in the middle of a launch, such as a signal handler, goes unheard.
  void tell(const std::function<void()>& news) {
    exclusively([&] {
      if (!is_running_) news();
    });
  }

  /// For news on which the listener may run the host's code. Another thread must not fork meanwhile.
  void ask(const std::function<void()>& news) {
    const runtime::CriticalWork holding_the_listener;
    tell(news);
  }

  /// On a thread of its own, while this one looks for Ctrl-C and shows progress.
  bool run_aside(Execution& execution, const Launch& launch) const {
    std::future<bool> result = std::async(std::launch::async, [&] { return execution.run(); });
    const auto has_ended = [&] {
      const runtime::Blocking blocking;
      return result.wait_for(kPatience) == std::future_status::ready;
    };
    const std::string& name = launch.kernel->module.kernel().name;
    const uint64_t total = launch.grid.count();
    bool is_shown = false;
    try {
      while (!has_ended()) {
        runtime::host().check_interrupt();
        runtime::deliver_prints();
        is_shown = progress_ != nullptr;
        if (is_shown) progress_(name, std::min(execution.blocks_done(), total - 1), total);
      }
    } catch (...) {
      execution.cancel();
      while (!has_ended()) {
      }
      if (is_shown) progress_(name, total, total);
      throw;
    }
    if (is_shown) progress_(name, total, total);
    return result.get();
  }

  std::string name_;
  std::shared_ptr<Listener> listener_;
  Options options_;
  Progress progress_;
  Device cpu_{"cpu"};
  /// What a listener lets go of may run the host's code, which may wait for a queue.
  std::recursive_mutex mutex_;
  bool is_running_ = false;
};

Session::Session(std::string name, std::shared_ptr<Listener> listener, Options options, Progress progress)
    : tool_(std::make_shared<Tool>(std::move(name), std::move(listener), options, std::move(progress))) {
  Tool::switch_over(tool_, true);
}

Session::~Session() { Tool::switch_over(tool_, false); }

void Session::exclusively(const std::function<void()>& work) const { tool_->exclusively(work); }

}  // namespace lanewise::instrument
