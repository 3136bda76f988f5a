#include "codegen/llvm/debug/watches.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <exception>
#include <utility>

namespace lanewise::cpu {

namespace json = llvm::json;

namespace {

std::vector<Watchpoint>& all_watchpoints() {
  static auto& watchpoints = *new std::vector<Watchpoint>;
  return watchpoints;
}

json::Value bytes_of(const Watchpoint& point) {
  return llvm::toHex(llvm::StringRef(reinterpret_cast<const char*>(point.address), point.size));
}

}  // namespace

void Watches::set(std::vector<Watchpoint> watchpoints) { all_watchpoints() = std::move(watchpoints); }

void Watches::adopt(uint64_t launch) {
  std::vector<Watch> before = std::exchange(watches_, {});
  for (const Watchpoint& point : all_watchpoints()) {
    if (!point.expression.empty() && point.launch != launch) continue;
    const auto known = std::find_if(before.begin(), before.end(), [&](const Watch& old) { return old.point == point; });
    watches_.push_back(known != before.end() ? std::move(*known) : Watch{point});
  }
}

void Watches::forget_values() {
  for (Watch& watch : watches_) watch = Watch{watch.point};
}

std::optional<json::Value> Watches::read(Watch& watch, const WarpBlock& block) {
  const Watchpoint& point = watch.point;
  // Bytes are read only around a write to them, because at other times their memory may have been given back.
  if (point.expression.empty())
    return std::exchange(watch.is_written, false) ? std::optional(bytes_of(point)) : std::nullopt;
  const KernelFrame frame =
      block.number() == point.block ? block.warp(point.warp).calls.at(point.sp, point.inlined) : KernelFrame{};
  if (frame && (watch.site == nullptr || frame.site->function == watch.site->function)) {
    try {
      if (frame.site != watch.site) {
        const auto compile = [&](const std::string& text) {
          return text.empty() ? nullptr : std::make_unique<Evaluator>(cache_, launch_, *frame.site, text);
        };
        watch.site = frame.site;
        watch.expression = nullptr;
        watch.condition = compile(point.condition);
        watch.expression = compile(point.expression);
      }
    } catch (const std::exception&) {
      return std::nullopt;  // At this line a name has a type that the expression cannot take.
    }
    const Dim3 thread = position_in(launch_.block, point.warp * kWarpSize + point.lane);
    for (Evaluator* evaluator : {watch.expression.get(), watch.condition.get()}) {
      if (evaluator != nullptr) evaluator->bind(*frame.activation, debug_state().block_index, thread, point.lane);
    }
  }
  if (!watch.expression) return std::nullopt;
  watch.expression->run();
  return watch.expression->result();
}

void Watches::look_at_expressions(const WarpBlock& block) {
  for (Watch& watch : watches_) {
    if (!watch.point.expression.empty() && (!watch.value || debug_state().is_poised != 0))
      watch.value = read(watch, block);
  }
}

void Watches::before_write(const std::byte* address, size_t size) {
  const DebugState& state = debug_state();
  const Activation& writer = *Warp::current()->calls.innermost();
  for (Watch& watch : watches_) {
    const Watchpoint& point = watch.point;
    if (!point.expression.empty() || address >= point.address + point.size || address + size <= point.address) continue;
    watch.value = bytes_of(point);
    watch.is_written = true;
    if (point.condition.empty()) continue;
    try {
      watch.condition = std::make_unique<Evaluator>(cache_, launch_, *writer.site, point.condition);
      const auto lane = static_cast<int>(state.focus);
      watch.condition->bind(writer, state.block_index, state.thread_index[lane], lane);
    } catch (const std::exception&) {
      watch.condition = nullptr;  // As in gdb, a condition that cannot be tested stops the program.
    }
  }
}

std::optional<json::Object> Watches::update(const WarpBlock& block, bool with_bytes) {
  std::optional<json::Object> change;
  for (Watch& watch : watches_) {
    const Watchpoint& point = watch.point;
    std::optional<json::Value> value = read(watch, block);
    if (point.expression.empty() && point.condition.empty() && !with_bytes) continue;
    if (!value || value == watch.value) continue;
    std::optional<json::Value> old = std::exchange(watch.value, value);
    if (!old || (watch.condition && watch.condition->run() && !watch.condition->is_true())) continue;
    change = json::Object{{"watchpoint", point.number}, {"old", std::move(*old)}, {"new", std::move(*value)}};
    if (!point.expression.empty() && block.number() == point.block && debug_state().warp == point.warp)
      (*change)["lane"] = point.lane;
  }
  return change;
}

}  // namespace lanewise::cpu
