#include "codegen/llvm/debug/history.h"

#include <algorithm>
#include <new>
#include <utility>

#include "codegen/llvm/debug/launch_context.h"
#include "support/text.h"

namespace lanewise::cpu {

void History::begin(uint64_t limit) {
  gap_.clear();
  set_limit(limit);
}

void History::set_limit(uint64_t limit) {
  limit_ = limit;
  if (limit == 0) lose("history-limit is 0");
  spend(0);
}

bool History::spend(uint64_t bytes) {
  if (!is_kept()) return false;
  spent_ += bytes;
  // A tool's turns must be played to their end.
  if (spent_ + journal_.bytes() > limit_ && is_new()) {
    lose(cat("it needs more than the history-limit of ", limit_ >> 20,
             " MiB. Raise that with `set history-limit MIB`, and run again"));
  }
  state_.history_bytes = spent_ + journal_.bytes();
  return is_kept();
}

void History::lose(std::string reason) {
  if (!is_kept()) return;
  gap_ = std::move(reason);
  journal_.clear();
  spent_ = 0;
  show();
}

void History::show() const {
  state_.why_no_history = is_kept() ? nullptr : gap_.c_str();
  state_.history_bytes = spent_ + journal_.bytes();
}

void History::before_write(std::byte* address, size_t size) {
  if (!is_kept()) return;
  const uint64_t before = journal_.bytes();
  try {
    journal_.save(address, address, size);
  } catch (const std::bad_alloc&) {
    return lose("memory for its history ran out");
  }
  if (journal_.bytes() != before) spend(0);
}

void History::add_edit(std::byte* address, std::span<const std::byte> old) {
  edits_.erase(edits_.upper_bound(state_.clock), edits_.end());
  if (!has_hooks_) lived_ = state_.clock;
  if (!spend(sizeof(Edit) + old.size())) return;
  journal_.save(address, old.data(), old.size());
  edits_.emplace(state_.clock, Edit{address, {address, address + old.size()}});
}

void History::repeat_edits() const {
  if (edits_.empty()) return;
  for (auto [entry, end] = edits_.equal_range(state_.clock); entry != end; ++entry)
    std::copy(entry->second.bytes.begin(), entry->second.bytes.end(), entry->second.address);
}

void History::note_finding(const Finding& finding) {
  if (is_in_hook_ && spend(sizeof finding + finding.message.size())) findings_.emplace(state_.clock, finding);
}

void History::rewind() {
  lived_ = std::max(lived_, state_.clock);
  is_rewinding_ = true;
}

bool History::start_over() {
  if (!std::exchange(is_rewinding_, false)) return false;
  journal_.restore();
  observer_.on_start_over();
  state_.clock = 0;
  return true;
}

void History::on_print(ir::SiteId site, std::span<const std::string> values) noexcept {
  if (!is_new()) return;
  observer_.on_print(site, values);
  if (state_.has_debugger != 0 && context_ != nullptr) context_->show_prints();
}

void History::on_hook(const HookCall& call) noexcept {
  has_hooks_ = true;
  if (!is_new()) {
    if (on_replayed_hook) on_replayed_hook(call);
    if (const auto found = answers_.find(state_.clock); found != answers_.end())
      std::copy(found->second.begin(), found->second.end(), call.words);
    for (auto [entry, end] = findings_.equal_range(state_.clock); entry != end; ++entry) {
      const Finding& finding = entry->second;
      stop_in_debugger(finding.lanes, finding.message, finding.other ? &*finding.other : nullptr);
    }
    return;
  }
  Answers words;
  std::copy_n(call.words, kWarpSize, words.begin());
  is_in_hook_ = true;
  observer_.on_hook(call);
  is_in_hook_ = false;
  if (std::equal(words.begin(), words.end(), call.words) || !spend(sizeof words)) return;
  std::copy_n(call.words, kWarpSize, answers_[state_.clock].begin());
}

}  // namespace lanewise::cpu
