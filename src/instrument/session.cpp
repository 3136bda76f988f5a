#include "instrument/session.h"

#include <algorithm>
#include <future>
#include <map>
#include <mutex>

#include "backends/cpu/threads.h"
#include "instrument/crew.h"
#include "instrument/execution.h"
#include "instrument/taps.h"
#include "runtime/critical_work.h"
#include "runtime/device/device_state.h"
#include "runtime/kernel/kernel_state.h"
#include "runtime/queue/queue_state.h"
#include "support/large_stack.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::instrument {
namespace {

using namespace std::chrono_literals;

/// How long a launch goes without a look for Ctrl-C.
constexpr auto kPatience = 40ms;

struct Build {
  Build(const runtime::KernelState& original, const Options& options)
      : options(options), probed(share_tree(on_large_stack([&] { return add_probes(original.module(), options); }))) {
    if (options.screens) {
      std::optional<Tapped> made = on_large_stack([&] { return add_taps(*probed); });
      if (!made) return;
      tapped = share_tree(std::move(*made));
    }
    kernel.emplace(on_large_stack([&] { return tapped ? tapped->module : probed->module; }), original.options());
  }

  Options options;
  std::shared_ptr<const Instrumented> probed;
  std::shared_ptr<const Tapped> tapped;
  std::optional<runtime::KernelState> kernel;  ///< Absent if it was to screen, and cannot.
};

const cpu::CpuProgram& program_of(const runtime::Launch& launch) {
  return static_cast<const cpu::CpuProgram&>(*launch.program);
}

/// A smaller launch takes no time anyway, and one with a bug would be compiled twice.
bool is_worth_screening(const runtime::Facts& facts) {
  const settings::Screening screening = settings::screening();
  if (screening != settings::Screening::Large) return screening == settings::Screening::Always;
  return facts.is_large(1) || facts.threads() > kMaxBlockThreads;
}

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
    buffers.back().target = {.bytes = bytes, .is_declared = true};
  }
  for (size_t k = 0; k < kernel.arrays().size(); ++k) {
    const runtime::ArrayParameter& array = kernel.arrays()[k];
    Memory& memory = buffers[kernel.module().inputs[array.word].id];
    memory.bounds = launch.bounds[array.word];
    memory.address = launch.words[array.word];
    memory.owner = arrays[k].memory;
    if (kernel.module().options.is_cpp)
      memory.target = runtime::StrayTarget::of_argument(kernel.module(), launch.words, array.word);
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

  runtime::KernelState& instrumented(const runtime::KernelState& kernel, runtime::DeviceState& device,
                                     const runtime::Facts& facts) override {
    if (&device != &cpu_.state()) {
      throw LaunchError(cat(name_, " runs kernels on the CPU, but the arrays or the queue of kernel ", kernel.name(),
                            " are on ", Device(device).filter(), "\nhelp: create them after ", name_,
                            " has started and without naming a device, or set LANEWISE_DEVICE=cpu"));
    }
    Build* screening = screening_build(kernel, facts);
    return *(screening != nullptr ? *screening : ordered_build(kernel)).kernel;
  }

  void run(runtime::QueuePoint point, const runtime::KernelState& kernel, const runtime::Launch& compiled,
           const runtime::Facts& facts, std::span<const runtime::ArrayArgument> arrays) override {
    point.queue.drain();
    const runtime::CriticalWork holding_the_listener;
    const auto launch_of = [&](const Build& build) {
      return Launch{point,
                    build.probed,
                    compiled.grid,
                    compiled.block,
                    buffers_of(kernel, *build.probed, compiled, arrays),
                    compiled.origin,
                    kernel.shared_module()};
    };
    const Build* screening = screening_build(kernel, facts);
    const bool is_tapped = screening != nullptr && screening->kernel->shared_module() == program_of(compiled).module;
    if (is_tapped && screen(launch_of(*screening), *screening->tapped, compiled)) return;
    Build& build = ordered_build(kernel);
    run_in_order(launch_of(build), {build.kernel->variant_for(device(), facts).program, compiled.grid, compiled.block,
                                    compiled.dynamic_shared_bytes, compiled.words, compiled.bounds, compiled.origin});
  }

  void on_copy(runtime::QueuePoint point, const Array& target, const Array* source, bool blocks) override {
    ask([&] { listener_->on_copy(point, target, source, blocks); });
  }
  void on_copy_queued(runtime::QueueState& queue) override {
    bool is_awaited = false;
    tell([&] { is_awaited = listener_->awaits_copy(queue); });
    if (!is_awaited) return;
    queue.drain();
    ask([&] { listener_->on_copy_done(queue); });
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

  /// Null if such a launch is not to be screened.
  Build* screening_build(const runtime::KernelState& kernel, const runtime::Facts& facts) const {
    const bool is_debugged = options_.debuggable && kernel.module().options.debuggable;
    if (!options_.screens || is_debugged || !is_worth_screening(facts)) return nullptr;
    Build& build = build_of(kernel, options_);
    return build.kernel ? &build : nullptr;
  }

  Build& ordered_build(const runtime::KernelState& kernel) const {
    Options options = options_;
    options.screens = false;
    return build_of(kernel, options);
  }

  /// Marks the tool as running a launch, and shows how far that has come.
  class Running {
   public:
    Running(Tool& tool, const Launch& launch) : tool_(tool), launch_(launch) { tool_.is_running_ = true; }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;

    /// Returns what `work` does, and then counts as running no longer.
    bool during(const std::function<bool()>& work) {
      bool result = false;
      std::exception_ptr error;
      try {
        result = work();
      } catch (...) {
        error = std::current_exception();
      }
      tool_.is_running_ = false;
      if (is_shown_) show(launch_.grid.count());
      if (error) std::rethrow_exception(error);
      return result;
    }

    void attend(uint64_t blocks_done) {
      runtime::host().check_interrupt();
      runtime::deliver_prints();
      is_shown_ = tool_.progress_ != nullptr;
      if (is_shown_) show(std::min(blocks_done, launch_.grid.count() - 1));
    }

   private:
    void show(uint64_t done) const {
      tool_.progress_(launch_.kernel->module.kernel().name, done, launch_.grid.count());
    }

    Tool& tool_;
    const Launch& launch_;
    bool is_shown_ = false;
  };

  void refuse_if_running() const {
    if (is_running_) throw LaunchError(cat("a signal handler cannot launch a kernel while ", name_, " runs another"));
  }

  bool screen(const Launch& launch, const Tapped& tapped, const runtime::Launch& compiled) {
    bool has_passed = false;
    exclusively([&] {
      refuse_if_running();
      Running running(*this, launch);
      has_passed = running.during([&] {
        Crew crew(compiled, tapped.retries, launch.point.queue.reports(), [&](uint64_t done) { running.attend(done); });
        try {
          if (!listener_->passes_screen(launch, tapped, crew)) return false;
        } catch (...) {
          crew.release_prints();  // They may tell why the user has had to stop it.
          throw;
        }
        crew.release_prints();
        return true;
      });
      if (has_passed) listener_->on_launch_end(true);
    });
    return has_passed;
  }

  void run_in_order(const Launch& launch, const runtime::Launch& compiled) {
    const bool is_tiny = program_of(compiled).is_tiny(compiled);
    exclusively([&] {
      refuse_if_running();
      Execution execution(launch, compiled, listener_->on_launch_begin(launch), launch.point.queue.reports());
      bool is_complete = false;
      try {
        Running running(*this, launch);
        is_complete = running.during(
            [&] { return is_tiny && cpu::has_stack_for_kernels() ? execution.run() : run_aside(execution, running); });
      } catch (...) {
        listener_->on_launch_end(false);
        throw;
      }
      listener_->on_launch_end(is_complete);
    });
  }

  /// On a thread of its own, while this one looks for Ctrl-C and shows progress.
  static bool run_aside(Execution& execution, Running& running) {
    std::future<bool> result = std::async(std::launch::async, [&] { return execution.run(); });
    const auto has_ended = [&] {
      const runtime::Blocking blocking;
      return result.wait_for(kPatience) == std::future_status::ready;
    };
    try {
      while (!has_ended()) running.attend(execution.blocks_done());
    } catch (...) {
      execution.cancel();
      while (!has_ended()) {
      }
      throw;
    }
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
