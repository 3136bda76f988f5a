// The checker in a CUDA C++ program, and what it finds in the program's calls of the runtime.
#include <fnmatch.h>
#include <unistd.h>

#include <chrono>

#include <cstdio>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "checker/checker.h"
#include "cudart/memory/allocations.h"
#include "cudart/tools/call_sites.h"
#include "cudart/tools/tools.h"
#include "relay/results.h"
#include "runtime/memory/pointers.h"
#include "runtime/queue/reports.h"
#include "support/settings.h"

namespace lanewise::cudart {
namespace {

using namespace std::chrono_literals;
using checker::Kind;

/// Without news, results are written only this often. They matter then only if the process is killed.
constexpr int64_t kPublishingIntervalNs = 100'000'000;
/// The command answers within milliseconds, unless it has gone.
constexpr auto kPatienceWithCommand = 10s;

std::string help_for(const Failure& failure) {
  if (!failure.help.empty()) return failure.help;
  if (failure.mistake != Mistake::Misuse)
    return cat("the call did nothing, and returned ", cudaGetErrorName(failure.code));
  return cat("nothing asked for the error, ", cudaGetErrorName(failure.code),
             ": test what the call returns, or cudaGetLastError() after a launch");
}

checker::Draft draft_of(std::string_view function, const Failure& failure, const Origin* origin) {
  const Kind kind = failure.mistake == Mistake::OutOfBounds      ? Kind::OutOfBounds
                    : failure.mistake == Mistake::InvalidPointer ? Kind::InvalidPointer
                                                                 : Kind::ApiError;
  return {
      kind, cat(function, " failed: ", failure.reason), help_for(failure), {.origin = origin, .label = "called here"}};
}

class CheckedRun final : public RunningTool, Watcher {
 public:
  explicit CheckedRun(ToolFolder folder)
      : folder_(std::move(folder)),
        pattern_(folder_.setting("kernel")),
        most_launches_(folder_.number("launches").value_or(UINT64_MAX)),
        checker_({.nonfinite = folder_.setting("nonfinite").has_value(),
                  .debuggable = settings::debugs_every_kernel(),
                  .selects = [this](const std::string& kernel) { return selects(kernel); },
                  .after_work = [this](size_t findings) { after_work(findings); }}) {}

  Watcher* watcher() override { return this; }

  void on_failure(const char* function, const Failure& failure) override {
    if (failure.mistake == Mistake::None) return;
    const Origin* origin = call_site();
    checker::Draft draft = draft_of(function, failure, origin);
    if (failure.mistake != Mistake::Misuse) return checker_.add(draft, 1);
    const std::lock_guard lock(mutex_);
    last_codes_[runtime::calling_thread()] = failure.code;
    ++unasked_.try_emplace({runtime::calling_thread(), failure.code, origin}, std::move(draft)).first->second.count;
  }

  /// The answer is the last error, which stands for the earlier ones of its kind too.
  void on_error_asked() override {
    const std::lock_guard lock(mutex_);
    const auto last = last_codes_.extract(runtime::calling_thread());
    if (!last) return;
    std::erase_if(unasked_, [&](const auto& entry) {
      return std::get<0>(entry.first) == last.key() && std::get<1>(entry.first) == last.mapped();
    });
  }

  void on_free(const Reachable& allocation) override { runtime::freed::remember(allocation); }
  void on_host_function() override { checker_.trust_host(); }

  void on_process_end() override {
    has_ended_ = true;
    std::multimap<Line, Unasked> errors;
    std::unique_lock lock(mutex_);
    for (const auto& [key, error] : unasked_) errors.emplace(line_of(error.draft.first.origin), error);
    lock.unlock();
    for (const auto& [line, error] : errors) checker_.add(error.draft, error.count);
    note_leaks();
    publish();
  }

 private:
  struct Unasked {
    checker::Draft draft;
    uint64_t count = 0;
  };
  using Line = std::pair<std::string_view, int>;

  static Line line_of(const Origin* origin) { return origin != nullptr ? Line(origin->file, origin->line) : Line(); }

  /// A pattern may name a template without its arguments.
  bool selects(const std::string& kernel) {
    const auto matches = [&](const std::string& name) {
      return fnmatch(pattern_->c_str(), name.c_str(), FNM_NOESCAPE) == 0;
    };
    return ++launches_[kernel] <= most_launches_ &&
           (!pattern_ || matches(kernel) || matches(kernel.substr(0, kernel.find('<'))));
  }

  void after_work(size_t findings) {
    const bool is_news = findings > std::exchange(told_, findings);
    if (has_ended_ || (!is_news && runtime::now_ns() < publish_at_ns_)) return;
    publish();
    if (is_news) await_command();
  }

  void publish() {
    folder_.publish(".program", relay::pack(checker_.results()));
    publish_at_ns_ = runtime::now_ns() + kPublishingIntervalNs;
  }

  /// The command shows a finding in its place among the program's output, and may want the program to end there.
  void await_command() const {
    if (!folder_.setting("attended")) return;
    runtime::deliver_prints();
    std::fflush(stdout);
    folder_.publish(".news", "");
    std::error_code problem;
    const auto deadline = std::chrono::steady_clock::now() + kPatienceWithCommand;
    while (std::filesystem::exists(folder_.own_file(".news"), problem) && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
    }
    if (folder_.setting("stop")) _exit(EXIT_FAILURE);
  }

  void note_leaks() {
    struct Leak {
      const Origin* origin;
      uint64_t bytes, count;
    };
    std::map<Line, Leak> leaks;
    for (const std::shared_ptr<Reachable>& allocation : live_allocations()) {
      if (allocation->kind == Reachable::Kind::Registered) continue;
      Leak& leak = leaks[line_of(allocation->origin)];
      leak = {allocation->origin, leak.bytes + allocation->bytes, leak.count + 1};
    }
    for (const auto& [line, leak] : leaks) {
      checker_.add({.kind = Kind::Leak,
                    .message = cat(leak.bytes, " bytes were never freed"),
                    .help = "this is harmless at the end of a program, but not in code that runs again and again",
                    .first = {.origin = leak.origin, .label = "allocated here"},
                    .is_note = true},
                   leak.count);
    }
  }

  ToolFolder folder_;
  std::optional<std::string> pattern_;
  uint64_t most_launches_;
  // The checker calls for these one thread at a time.
  std::map<std::string, uint64_t> launches_;
  size_t told_ = 0;
  int64_t publish_at_ns_ = 0;
  std::atomic<bool> has_ended_ = false;

  std::mutex mutex_;
  std::map<runtime::ThreadNumber, cudaError_t> last_codes_;
  std::map<std::tuple<runtime::ThreadNumber, cudaError_t, const Origin*>, Unasked> unasked_;

  checker::Checker checker_;
};

}  // namespace

std::unique_ptr<RunningTool> start_check(const ToolFolder& folder) { return std::make_unique<CheckedRun>(folder); }

}  // namespace lanewise::cudart
