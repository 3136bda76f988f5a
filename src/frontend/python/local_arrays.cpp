#include "frontend/python/local_arrays.h"

#include <algorithm>
#include <utility>

#include "frontend/python/builder.h"
#include "frontend/python/origins.h"

namespace lanewise::frontend {

LocalArrays::Memory LocalArrays::allocate(ir::Buffer wanted, size_t ordinal) {
  const LocalArrayPlan& plan = builder_.owner.local_arrays;
  wanted.owner = builder_.owner.id;
  const ir::BufferId place = builder_.program.buffer(wanted, ordinal);
  const bool has_slots = plan.carried.contains(place);
  const int64_t alignment = wanted.alignment, slot = (wanted.bytes + alignment - 1) / alignment;
  ir::BufferId id = place;
  if (has_slots) {
    wanted.bytes = slot * alignment * (1 + std::ssize(carried));
    id = builder_.program.buffer(wanted, ordinal);
    std::vector<ir::Buffer>& buffers = builder_.program.module.buffers;
    buffers[id].name = buffers[place].name;
  }

  Memory memory = {ir::buffer(id), ir::int64(0)};
  if (plan.returned.contains(place)) {
    if (!borrowed_.contains(id)) {
      ir::Function& function = builder_.function;
      const std::string name = builder_.program.module.buffers[id].name;
      const std::string stem = name.empty() ? "result" : name;
      borrowed_[id] = {
          function.read(function.add_variable({stem + "_memory", Scalar::Buffer, wanted.element, Space::Local})),
          function.read(function.add_variable({stem + "_start", Scalar::Int64}))};
    }
    memory = borrowed_[id];
  }
  uses_.push_back({place, memory.buffer, carried});
  if (has_slots) {
    const Expr chosen = free_slot(memory.offset * ir::int64(alignment), slot * alignment);
    memory.offset = builder_.save(memory.offset + chosen * ir::int64(slot));
  }
  return memory;
}

// A carried array that lies in another buffer may rule out a slot in vain, but never the last one that is left.
Expr LocalArrays::free_slot(const Expr& start, int64_t slot_bytes) {
  Expr chosen = ir::int64(std::ssize(carried));
  for (int64_t slot = std::ssize(carried); slot-- > 0;) {
    const Expr first = start + ir::int64(slot * slot_bytes);
    Expr is_taken = ir::boolean(false);
    for (const Carried& array : carried)
      is_taken = is_taken | (ge(array.bytes, first) & lt(array.bytes, first + ir::int64(slot_bytes)));
    chosen = builder_.share(select(is_taken, chosen, ir::int64(slot)));
  }
  return chosen;
}

void LocalArrays::lend_to(const Specialization& callee, ir::Call& call) {
  const std::vector<ir::BufferId>& borrowed = callee.local_arrays.borrowed;
  for (size_t k = 0; k < borrowed.size(); ++k) {
    ir::Buffer wanted = builder_.program.module.buffers[borrowed[k]];
    wanted.span = builder_.focus.span;
    const Memory memory = allocate(std::move(wanted), k);
    call.arguments.insert(call.arguments.end(), {memory.buffer, memory.offset});
  }
}

void LocalArrays::carry(const Value& value) {
  if (value.type.is<Compound>()) {
    for (const Value& item : items_of(value)) carry(item);
  }
  if (!value.type.is<ArrayType>() && !value.type.is<RecordType>()) return;
  const View view = view_of(value);
  if (view.type.space != Space::Local && view.type.space != Space::Generic) return;
  const Expr bytes = view.offset * ir::int64(view.type.unit);
  carried.push_back({view.buffer, builder_.owner.local_arrays.carried.empty() ? bytes : builder_.save(bytes)});
}

bool LocalArrays::finish(bool learns) {
  LocalArrayPlan& plan = builder_.owner.local_arrays;
  ir::Function& function = builder_.function;
  plan.borrowed.clear();
  for (const auto& [id, memory] : borrowed_) {
    plan.borrowed.push_back(id);
    function.parameters.insert(function.parameters.end(), {memory.buffer->id, memory.offset->id});
  }
  const auto is_buffer = [](const ir::Variable& result) { return result.type == Scalar::Buffer; };
  const auto is_in_a_carrying_loop = [](const Use& use) { return !use.carried.empty(); };
  const bool may_escape =
      std::ranges::any_of(function.results, is_buffer) || std::ranges::any_of(uses_, is_in_a_carrying_loop);
  // A recursive function is refused, later, any local array that would need this.
  if (!learns || !may_escape || builder_.owner.is_recursive) return true;

  Origins origins(builder_.program, function);
  plan.returned_parameters.clear();
  for (size_t k = 0; k < function.parameters.size(); ++k) {
    if (origins.may_return(function.read(function.parameters[k]))) plan.returned_parameters.insert(k);
  }
  bool stands = true;
  for (const Use& use : uses_) {
    const auto holds_it = [&](const Carried& array) { return origins.may_hold(array.buffer, use.buffer); };
    if (origins.may_return(use.buffer) && plan.returned.insert(use.place).second) stands = false;
    if (std::ranges::any_of(use.carried, holds_it) && plan.carried.insert(use.place).second) stands = false;
  }
  return stands;
}

}  // namespace lanewise::frontend
