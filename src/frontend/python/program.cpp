#include "frontend/python/program.h"

#include <algorithm>

#include "frontend/python/cleanup.h"
#include "frontend/python/function_lowering.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

bool same_literals(const Specialization& a, const Specialization& b) {
  const auto same_parts = [](const auto& x, const auto& y) {
    return std::equal(x.begin(), x.end(), y.begin(), y.end(), ir::equal);
  };
  return std::equal(a.literals.begin(), a.literals.end(), b.literals.begin(), b.literals.end(), same_parts);
}

/// The same for equal specializations, and seldom for others.
std::string signature_of(const Specialization& function) {
  return cat(function.code.syntax->name, join(function.types, ",", describe));
}

}  // namespace

Specialization* Program::find(const Specialization& wanted) {
  for (auto [entry, end] = by_signature_.equal_range(signature_of(wanted)); entry != end; ++entry) {
    Specialization& known = *entry->second;
    // The kernel is left out: it has no parameters in the IR, so it cannot be called.
    if (known.id != 0 && !known.is_stale && known.code == wanted.code && known.names == wanted.names &&
        known.types == wanted.types && known.declared_result == wanted.declared_result &&
        same_literals(known, wanted)) {
      return &known;
    }
  }
  return nullptr;
}

const Specialization& Program::specialize(Specialization wanted, const ir::Span& call) {
  if (Specialization* known = find(wanted)) {
    if (known->in_progress) {
      for (auto open = std::find(calls_.begin(), calls_.end(), known); open != calls_.end(); ++open) {
        (*open)->is_recursive = true;
      }
    } else if (known->is_recursive &&
               std::any_of(calls_.begin(), calls_.end(), [](auto* open) { return open->is_recursive; })) {
      calls_.back()->is_recursive = true;  // It may lead back to a function in progress.
    }
    return *known;
  }
  if (std::ssize(calls_) > kMaxCallDepth) {
    throw LimitReached({cat("calls nest more than ", kMaxCallDepth, " deep"),
                        call,
                        {},
                        "a recursive function must keep its argument types"});
  }
  if (specializations_.size() > kMaxFunctions) {
    throw LimitReached({cat("the kernel calls more than ", kMaxFunctions, " functions"),
                        call,
                        {},
                        "a function counts once for each list of argument types"});
  }
  wanted.id = static_cast<ir::FunctionId>(specializations_.size());
  if (wanted.declared_result && !wanted.declared_result->is<ArrayType>()) wanted.result = wanted.declared_result;
  Specialization& function = specializations_.emplace_back(std::move(wanted));
  by_signature_.emplace(signature_of(function), &function);
  module.functions.emplace_back();
  calls_.push_back(&function);
  lower(function);
  calls_.pop_back();
  function.in_progress = false;
  return function;
}

void Program::omit_kernel() { add_function({}); }

ir::FunctionId Program::add_function(ir::Function function) {
  specializations_.emplace_back();
  module.functions.push_back(std::move(function));
  return static_cast<ir::FunctionId>(module.functions.size() - 1);
}

// Types only ever widen from one pass to the next, so this ends. Repeating the whole function, and not each loop, keeps
// the time from growing with the depth of nesting.
void Program::lower(Specialization& function) {
  LoopTypes loop_types;
  while (true) {
    FunctionLowering pass(*this, function, loop_types);
    ir::Function lowered = pass.run();
    if (pass.is_settled()) {
      function.failure = pass.failure();
      function.touches_memory = touches_memory(*this, lowered.body);
      remove_needless_temporaries(lowered);
      module.functions[function.id] = std::move(lowered);
      return;
    }
    if (!function.is_recursive) continue;
    for (size_t id = function.id + 1; id < specializations_.size(); ++id) {
      specializations_[id].is_stale |= specializations_[id].is_recursive;
    }
  }
}

const Names& Program::names(const syntax::Function& function) {
  return names_.try_emplace(&function, function).first->second;
}

ir::SiteId Program::site(ir::Site site) {
  const std::tuple place{site.span.source, site.span.line, site.span.column};
  for (auto [entry, end] = sites_.equal_range(place); entry != end; ++entry) {
    const ir::Site& known = module.sites[entry->second];
    if (known.span == site.span && known.name == site.name && known.pieces == site.pieces &&
        known.exception == site.exception) {
      return entry->second;
    }
  }
  module.sites.push_back(std::move(site));
  return sites_.emplace(place, module.sites.size() - 1)->second;
}

ir::BufferId Program::buffer(ir::Buffer buffer, size_t ordinal) {
  const auto is_same = [&](const ir::Buffer& known) {
    if (known.is_dynamic || buffer.is_dynamic) return known.is_dynamic == buffer.is_dynamic;
    if (known.space != buffer.space || known.element != buffer.element || known.bytes != buffer.bytes) return false;
    if (buffer.space == Space::Constant) return known.contents == buffer.contents;
    return known.owner == buffer.owner && known.span == buffer.span &&
           ordinals_[&known - module.buffers.data()] == ordinal;
  };
  const auto found = std::find_if(module.buffers.begin(), module.buffers.end(), is_same);
  const auto id = static_cast<ir::BufferId>(found - module.buffers.begin());
  if (found == module.buffers.end()) {
    module.buffers.push_back(std::move(buffer));
    ordinals_.resize(module.buffers.size(), ordinal);
  } else {
    found->alignment = std::max(found->alignment, buffer.alignment);
  }
  return id;
}

ir::BufferId Program::global_buffer(size_t ordinal, const ir::Variable& variable) {
  if (ordinal == global_buffers_.size()) {
    global_buffers_.push_back(static_cast<ir::BufferId>(module.buffers.size()));
    module.buffers.push_back({variable.name, Space::Global, variable.pointee});
  }
  return global_buffers_[ordinal];
}

const CapturedArray& Program::capture_array(const Object& array, const std::string& name) {
  if (!arrays_.contains(array.id)) arrays_.try_emplace(array.id, host.array(array), name);
  return captured_array(array);
}

const std::vector<Value>& Program::captured_items(const Object& function, const std::string& name) {
  const auto [entry, is_new] = tuples_.try_emplace({function.id, name});
  const std::optional<Value> value = is_new ? host.lookup(function, name) : std::nullopt;
  if (value && value->type.as(Form::Tuple)) entry->second = items_of(*value);
  return entry->second;
}

void Program::spend(int64_t steps, const ir::Span& span) {
  constexpr int64_t kStepsBetweenInterrupts = 4096;
  if (steps_ % kStepsBetweenInterrupts + steps >= kStepsBetweenInterrupts) host.check_interrupt();
  steps_ += steps;
  if (steps_ <= kMaxTypingSteps) return;
  throw LimitReached({cat("typing the kernel takes more than ", kMaxTypingSteps, " steps"),
                      span,
                      {},
                      "use arrays in place of long tuples and of loops over mixed ones, and give each variable its "
                      "final type before a loop"});
}

}  // namespace lanewise::frontend
