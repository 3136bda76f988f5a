#include "runtime/reports.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "ir/spelling.h"
#include "lanewise/kernel.h"
#include "runtime/host.h"
#include "runtime/tracing.h"
#include "support/fork_safe_mutex.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

/// Bounds the memory of a kernel that prints without end while nobody waits.
constexpr size_t kMaxUndeliveredBytes = size_t{256} << 20;

struct Output {
  std::mutex& mutex = fork_safe_mutex();
  std::atomic<bool> pending = false;
  std::string text;
  bool overflowed = false;
  std::vector<std::string> warnings;
  std::set<std::weak_ptr<const ir::Module>, std::owner_less<>> warned;
};

Output& output() {
  static auto& instance = *new Output;
  return instance;
}

ir::Diagnostic diagnose(const Fault& fault) {
  const ir::Module& module = *fault.module;
  const bool has_site = fault.kind != FaultKind::StackOverflow && fault.site < module.sites.size();
  const ir::Site site = has_site ? module.sites[fault.site] : ir::Site{module.kernel().span};
  const std::string array = site.name.empty() ? "an array" : cat('`', site.name, '`');
  const std::string guard = "compare the index with the array's shape first";

  ir::Diagnostic diagnostic{.span = site.span};
  const std::optional<ir::IndexSpace> space = module.index_space;
  diagnostic.context = ir::name_thread(space, fault.thread, fault.block, fault.block_size);
  if (!ir::has_global_ids(space))
    diagnostic.context = cat(ir::name_block(space, fault.block), ", ", diagnostic.context);
  switch (fault.kind) {
    case FaultKind::StrayLoad:
      diagnostic.severity = "warning";
      diagnostic.message = cat("a load out of the bounds of ", array, " gave 0");
      diagnostic.help = guard;
      break;
    case FaultKind::StrayStore:
      diagnostic.message = cat("a store out of the bounds of ", array, " was dropped");
      diagnostic.help = guard;
      break;
    case FaultKind::Raise: diagnostic.message = site.pieces.empty() ? site.name : site.pieces.front(); break;
    case FaultKind::StackOverflow:
      diagnostic.message = "recursion went too deep for the stack";
      diagnostic.help = "check the base case, or use a loop";
      break;
  }
  return diagnostic;
}

std::string describe(const Fault& fault) {
  const ir::Module& module = *fault.module;
  std::string text = cat(ir::render(diagnose(fault), module.sources), "\nnote: in kernel ", module.kernel().name);
  if (fault.origin != nullptr) text += cat(", launched at ", fault.origin->file, ':', fault.origin->line);
  return text;
}

void warn_once(const Fault& fault) {
  Output& out = output();
  const std::lock_guard lock(out.mutex);
  if (!out.warned.insert(fault.module).second) return;
  std::erase_if(out.warned, [](const auto& module) { return module.expired(); });
  out.warnings.push_back(describe(fault));
  out.pending = true;
}

}  // namespace

std::string summary_of(const Fault& fault) {
  const std::string message = diagnose(fault).message;
  const bool has_class = fault.kind == FaultKind::Raise && !fault.module->sites[fault.site].pieces.empty();
  return has_class ? cat(fault.module->sites[fault.site].name, ": ", message) : message;
}

std::string to_string(Dim3 size) { return cat('(', size.x, ", ", size.y, ", ", size.z, ')'); }

void Reports::keep(ThreadNumber addressee, auto make_error) {
  const std::lock_guard lock(fork_safe_mutex());
  if (std::ranges::find(errors_, addressee, &Kept::addressee) != errors_.end()) return;
  errors_.push_back({addressee, std::make_exception_ptr(make_error())});
  has_error_ = true;
}

void Reports::on_fault(const Fault& fault) noexcept {
  if (fault.kind == FaultKind::StrayLoad) return warn_once(fault);
  if (fault.kind == FaultKind::Raise && fault.site < fault.module->sites.size()) {
    const uint32_t exception = fault.module->sites[fault.site].exception;
    keep(fault.waiter, [&] { return KernelError(describe(fault), fault.module, exception); });
  } else {
    keep(fault.waiter, [&] { return DeviceError(describe(fault)); });
  }
}

void Reports::on_failure(std::string_view message) noexcept {
  keep(ThreadNumber::Any, [&] { return DeviceError(std::string(message)); });
}

void Reports::on_cancelled(ThreadNumber submitter) noexcept {
  keep(submitter, [] {
    return DeviceError(
        "the work was cancelled, because another thread was interrupted while it waited\n"
        "help: arrays hold only part of its results; submit it again");
  });
}

void Reports::on_print(std::string_view text) noexcept {
  Output& out = output();
  const std::lock_guard lock(out.mutex);
  if (out.text.size() < kMaxUndeliveredBytes) {
    out.text += text;
  } else if (!std::exchange(out.overflowed, true)) {
    out.text += "[lanewise dropped further output of kernels: too much was printed between two waits]\n";
  }
  out.pending = true;
}

std::exception_ptr Reports::take_error() {
  const auto is_ours = [us = calling_thread()](const Kept& kept) {
    return kept.addressee == ThreadNumber::Any || kept.addressee == us;
  };
  std::unique_lock lock(fork_safe_mutex());
  const auto first = std::ranges::find_if(errors_, is_ours);
  std::exception_ptr error = first != errors_.end() ? first->error : nullptr;
  std::erase_if(errors_, is_ours);
  has_error_ = !errors_.empty();
  lock.unlock();
  trace_error(error);
  return error;
}

void deliver_prints() {
  Output& out = output();
  std::unique_lock lock(out.mutex);
  const std::string text = std::exchange(out.text, {});
  out.overflowed = false;
  lock.unlock();
  if (!text.empty()) host().print(text);
}

void deliver_output() {
  Output& out = output();
  if (!out.pending.load(std::memory_order_acquire)) return;
  std::unique_lock lock(out.mutex);
  const std::vector<std::string> warnings = std::exchange(out.warnings, {});
  out.pending = false;
  lock.unlock();
  deliver_prints();
  for (const std::string& warning : warnings) {
    trace_diagnostic("warning", warning.c_str());
    host().warn(warning);
  }
}

}  // namespace lanewise::runtime
