#include "runtime/queue/reports.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "ir/addresses.h"
#include "ir/callers.h"
#include "ir/module.h"
#include "ir/spelling.h"
#include "lanewise/kernel.h"
#include "runtime/host.h"
#include "runtime/memory/strays.h"
#include "runtime/queue/tentative.h"
#include "runtime/tracing.h"
#include "support/fork_safe_mutex.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

std::atomic<bool> any_error_was_kept = false;

/// Bounds the memory of a kernel that prints without end while nobody waits.
constexpr size_t kMaxUndeliveredBytes = size_t{256} << 20;

struct Output {
  std::mutex& mutex = fork_safe_mutex();
  std::atomic<bool> pending = false;
  std::string text;
  bool overflowed = false;
  std::vector<std::string> warnings;
  /// The lines that have been warned of, for as long as the kernel that strayed there lives.
  std::map<std::pair<std::string, uint32_t>, std::weak_ptr<const ir::Module>> warned;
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

  ir::Diagnostic diagnostic{.span = site.span, .callers = ir::inlined_callers(module, site)};
  const std::optional<ir::IndexSpace> space = module.index_space;
  diagnostic.context = ir::name_thread(space, fault.thread, fault.block, fault.block_size);
  if (!ir::has_global_ids(space))
    diagnostic.context = cat(ir::name_block(space, fault.block), ", ", diagnostic.context);
  if (fault.is_tolerated) diagnostic.severity = "warning";
  switch (fault.kind) {
    case FaultKind::StrayLoad:
    case FaultKind::StrayStore:
      if (fault.stray != nullptr) {
        diagnostic.message =
            cat(fault.kind == FaultKind::StrayLoad ? "a load from " : "a store to ", array, fault.stray->reason);
        diagnostic.help = fault.stray->help;
        break;
      }
      diagnostic.message = fault.kind == FaultKind::StrayLoad
                               ? cat("a load out of the bounds of ", array, " gave 0")
                               : cat("a store out of the bounds of ", array, " was dropped");
      diagnostic.help = cat("compare the index with the array's shape first",
                            fault.is_tolerated ? "" : ", or set LANEWISE_STRAY=warn to go on regardless");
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
  if (fault.ended_launch) text += "\nnote: the launch was cut short, because its threads went on straying or waiting";
  return text;
}

void warn_once(const Fault& fault) {
  Output& out = output();
  const std::lock_guard lock(out.mutex);
  const ir::Span span = fault.module->sites[fault.site].span;
  const auto& sources = fault.module->sources;
  std::erase_if(out.warned, [](const auto& entry) { return entry.second.expired(); });
  const std::string file = span.source < sources.size() ? sources[span.source].path : "";
  if (!out.warned.try_emplace({file, span.line}, fault.module).second) return;
  out.warnings.push_back(describe(fault));
  out.pending = true;
}

/// The mistake behind a fault, which is the same whichever launch and thread ran into it.
struct FaultCause {
  std::string text;

  static FaultCause of(Fault fault) {
    fault.stray = nullptr;  // It says where each thread went.
    const ir::Span span = diagnose(fault).span;
    const auto& sources = fault.module->sources;
    return {
        cat(span.source < sources.size() ? sources[span.source].path : "", ':', span.line, ": ", summary_of(fault))};
  }
};

template <class Base>
struct WithCause : Base, FaultCause {
  WithCause(Base error, const Fault& fault) : Base(std::move(error)), FaultCause(of(fault)) {}
};

/// Errors other than faults go by their messages.
struct ErrorIdentity {
  bool is_fault;
  std::string text;
  bool operator==(const ErrorIdentity&) const = default;
};

ErrorIdentity identity_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const FaultCause& cause) {
    return {true, cause.text};
  } catch (const Error& other) {
    return {false, other.what()};
  }
}

}  // namespace

std::string summary_of(const Fault& fault) {
  const std::string message = diagnose(fault).message;
  const bool has_class = fault.kind == FaultKind::Raise && !fault.module->sites[fault.site].pieces.empty();
  return has_class ? cat(fault.module->sites[fault.site].name, ": ", message) : message;
}

std::string to_string(Dim3 size) { return cat('(', size.x, ", ", size.y, ", ", size.z, ')'); }

void Reports::keep(ThreadNumber addressee, auto make_error, pid_t process) {
  const std::exception_ptr error = std::make_exception_ptr(make_error());
  const ErrorIdentity identity = identity_of(error);
  const auto is_same = [&](const Kept& kept) {
    return kept.addressee == addressee && kept.process == process && identity_of(kept.error) == identity;
  };
  const std::lock_guard lock(fork_safe_mutex());
  if (std::ranges::any_of(errors_, is_same)) return;
  errors_.push_back({addressee, error, process});
  any_error_was_kept = true;
  has_error_ = true;
}

bool Reports::was_any_error_kept() { return any_error_was_kept; }

void Reports::on_fault(const Fault& fault) noexcept {
  if (fault.is_tolerated) return warn_once(fault);
  const bool is_raised = fault.kind == FaultKind::Raise && fault.site < fault.module->sites.size();
  if (is_raised || fault.module->options.is_cpp) {
    const bool is_misaligned = fault.stray != nullptr && fault.stray->kind == Stray::Kind::Misaligned;
    const ir::DeviceFault code = is_misaligned ? ir::DeviceFault::MisalignedAddress : ir::DeviceFault::IllegalAddress;
    const uint32_t exception = is_raised ? fault.module->sites[fault.site].exception : static_cast<uint32_t>(code);
    keep(fault.waiter, [&] { return WithCause(KernelError(describe(fault), fault.module, exception), fault); });
  } else {
    keep(fault.waiter, [&] { return WithCause(DeviceError(describe(fault)), fault); });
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

void Reports::on_left_to_parent() noexcept {
  const auto make_error = [] {
    return DeviceError(
        "this process was forked while a kernel was running, and has only part of its results\n"
        "help: synchronize before forking");
  };
  keep(ThreadNumber::Any, make_error, getppid());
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
  if (first == errors_.end()) return nullptr;
  std::exception_ptr error = first->error;
  if (TentativeWaits::are_on()) return error;
  const ErrorIdentity identity = identity_of(error);
  std::erase_if(errors_, [&](const Kept& kept) { return is_ours(kept) && identity_of(kept.error) == identity; });
  // The launch that was to raise one of the others raises this one, so they are now for any wait, or for the exit.
  for (Kept& kept : errors_) {
    if (is_ours(kept) && identity_of(kept.error).is_fault) kept.addressee = ThreadNumber::Any;
  }
  has_error_ = !errors_.empty();
  lock.unlock();
  trace_error(error);
  return error;
}

std::vector<std::exception_ptr> Reports::take_unheard_errors() {
  std::vector<std::exception_ptr> unheard;
  std::unique_lock lock(fork_safe_mutex());
  for (const Kept& kept : std::exchange(errors_, {})) {
    if (kept.addressee == ThreadNumber::Any && kept.process == getpid()) unheard.push_back(kept.error);
  }
  has_error_ = false;
  lock.unlock();
  for (const std::exception_ptr& error : unheard) trace_error(error);
  return unheard;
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
