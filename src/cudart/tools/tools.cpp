#include "cudart/tools/tools.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <vector>

#include "cudart/tools/call_sites.h"
#include "inspector/inspector.h"
#include "lanewise/error.h"
#include "relay/records.h"
#include "relay/results.h"
#include "runtime/tool.h"
#include "runtime/tracing.h"
#include "support/settings.h"

namespace lanewise::cudart {
namespace {

class InspectedRun final : public RunningTool {
 public:
  explicit InspectedRun(ToolFolder folder)
      : folder_(std::move(folder)), inspector_(folder_.number("sample"), nullptr) {}

  void on_main_end() override {
    if (std::exchange(has_reported_, true)) return;
    const inspector::Gpu& gpu = inspector::gpu_named(folder_.setting("gpu").value_or("H100"));
    folder_.publish(".inspection", relay::pack({inspector_.counts(), inspector_.verdict(gpu)}));
  }
  void on_process_end() override { on_main_end(); }

 private:
  ToolFolder folder_;
  inspector::Inspector inspector_;
  bool has_reported_ = false;
};

class TracedRun final : public RunningTool {
 public:
  explicit TracedRun(const ToolFolder& folder) {
    const std::string path = folder.own_file(".records");
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    subscription_ = relay::write_records({descriptor, path, true});
    close(descriptor);
  }

  void on_process_end() override {
    runtime::emit_signals();
    subscription_->close();
  }

 private:
  std::unique_ptr<trace::Subscription> subscription_;
};

/// Finding a line takes microseconds, so it is done only for a tool.
class ProgramHost final : public runtime::Host {
 public:
  const Origin* origin() override {
    return is_debugged_ || runtime::active_tool() || trace::is_on() ? call_site() : nullptr;
  }

 private:
  bool is_debugged_ = settings::debugs_every_kernel();
};

std::vector<std::unique_ptr<RunningTool>>& running_tools() {
  static auto& tools = *new std::vector<std::unique_ptr<RunningTool>>;
  return tools;
}

std::atomic<Watcher*> active_watcher = nullptr;

void tell_tools(void (RunningTool::*news)()) {
  for (const std::unique_ptr<RunningTool>& tool : running_tools()) {
    try {
      (*tool.*news)();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "lanewise: the report is incomplete: %s\n", error.what());
    }
  }
}

void open_tools() {
  runtime::set_host(*new ProgramHost);
  auto& tools = running_tools();
  if (const auto folder = ToolFolder::open(settings::trace_folder()))
    tools.push_back(std::make_unique<TracedRun>(*folder));
  if (const auto folder = ToolFolder::open(settings::inspect_folder()))
    tools.push_back(std::make_unique<InspectedRun>(*folder));
  if (const auto folder = ToolFolder::open(settings::check_folder()))
    active_watcher = tools.emplace_back(start_check(*folder))->watcher();
}

struct MainEnd {
  ~MainEnd() {
    if (gettid() == getpid()) tell_tools(&RunningTool::on_main_end);
  }
};

[[gnu::constructor]] void watch_for_main_end() { [[maybe_unused]] thread_local const MainEnd watch; }
[[gnu::destructor]] void end_tools() { tell_tools(&RunningTool::on_process_end); }

}  // namespace

Watcher* watcher() { return active_watcher.load(std::memory_order_acquire); }

void start_tools() {
  static std::once_flag once;
  // A library in a Python program is watched by that program's tools.
  std::call_once(once, [] {
    if (!runtime::has_own_host()) open_tools();
  });
}

}  // namespace lanewise::cudart
