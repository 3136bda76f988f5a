#include "passes/pointers/spell_out_indices.h"

#include <map>
#include <set>

#include "ir/blocks.h"
#include "passes/pointers/addressing.h"
#include "passes/pointers/guards.h"
#include "support/text.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// As many places as `promote_objects` follows a pointer to.
constexpr int64_t kMostChoices = 8;

/// The address `first + index * stride`, where the index must be less than `count`.
struct ShortIndex {
  FixedPlace first;
  Expr index;
  int64_t count, stride;
};

std::optional<ShortIndex> short_index_in(const Expr& address) {
  if (address->op != Op::Add) return std::nullopt;
  const Expr& step = address->operands[1];
  if (const std::optional<Wide> bytes = integer_value(step)) {
    std::optional<ShortIndex> found = short_index_in(address->operands[0]);
    if (found) found->first.offset += static_cast<int64_t>(*bytes);
    return found;
  }
  const std::optional<FixedPlace> first = fixed_place(address->operands[0]);
  const std::optional<Wide> unit = step->op == Op::Mul ? integer_value(step->operands[1]) : Wide{1};
  const Node& element = step->op == Op::Mul ? *step->operands[0] : *step;
  if (!first || !unit || element.op != Op::Element || element.operands.size() != 4) return std::nullopt;
  const Wide count = integer_value(element.operands[2]).value_or(0);
  if (count < 1 || count > kMostChoices || !is_constant(element.operands[0], 0) || !is_constant(element.operands[3], 1))
    return std::nullopt;
  return ShortIndex{*first, convert(element.operands[1], Scalar::UInt64), static_cast<int64_t>(count),
                    static_cast<int64_t>(*unit)};
}

std::optional<BufferId> object_at(const Expr& address) {
  if (const std::optional<ShortIndex> found = short_index_in(address)) return found->first.buffer;
  const std::optional<FixedPlace> place = fixed_place(address);
  return place ? std::optional(place->buffer) : std::nullopt;
}

/// The objects into which a value is stored that comes from an `Address`.
std::set<BufferId> holders_of_pointers(const Function& function) {
  std::vector<bool> is_pointer(function.variables.size());
  const auto points = [&](const auto& self, const Expr& value) -> bool {
    if (value->op == Op::Variable) return is_pointer[value->id];
    if (value->op != Op::Add && value->op != Op::Select && !keeps_address(*value)) return value->op == Op::Address;
    return std::ranges::any_of(value->operands, [&](const Expr& operand) { return self(self, operand); });
  };
  std::set<BufferId> holders;
  for_each_statement(function.body, [&](const Statement& statement) {
    if (const auto* assign = statement.as<Assign>(); assign && points(points, assign->value))
      is_pointer[assign->target] = true;
    if (!performs(statement, Op::Store)) return;
    const std::vector<Expr>& operands = statement.as<Perform>()->operands;
    if (const std::optional<BufferId> id = points(points, operands[2]) ? object_at(operands[1]) : std::nullopt)
      holders.insert(*id);
  });
  return holders;
}

}  // namespace

bool spell_out_indices(Module& module, Function& function) {
  std::set<BufferId> chosen = holders_of_pointers(function);
  std::erase_if(chosen, [&](BufferId id) { return module.buffers[id].space != Space::Local; });
  if (chosen.empty() || module.options.debuggable) return false;
  std::map<BufferId, int> other_uses;
  for_each_node(function.body, [&](const Expr& node) {
    if (node->op == Op::Address) ++other_uses[node->operands[0]->id];
  });
  for_each_access(function.body, [&](const Access& access) {
    const std::optional<BufferId> id = object_at(access.offset);
    if (id && (access.kind == Access::Kind::Load || access.kind == Access::Kind::Store)) --other_uses[*id];
  });
  std::erase_if(chosen, [&](BufferId id) { return other_uses[id] != 0; });

  bool has_changed = false;
  const auto is_chosen = [&](const Access& access) {
    const std::optional<ShortIndex> found = short_index_in(access.offset);
    return found && chosen.contains(found->first.buffer);
  };
  guard_accesses(function, is_chosen, [&](const Access& access, Expr& /*buffer*/, Expr& offset, Block& out) {
    const Site at = module.sites[access.site];
    const std::optional<ShortIndex> found = short_index_in(out.back().as<Assign>()->value);
    if (!found) return;
    const auto [first, given, count, stride] = *found;
    const Expr index = function.read(function.add_variable({"", Scalar::UInt64}));
    out.back().node = Assign{index->id, given};
    out.push_back(raise_if(module, make(Op::Ge, {index, constant(Scalar::UInt64, count)}), at,
                           DeviceFault::IllegalAddress,
                           cat("an index is out of bounds for '", at.name, "', which has ", count, " elements")));
    Expr address;
    for (int64_t k = count - 1; k >= 0; --k) {
      const Expr place = displace(address_of(first.buffer), first.offset + k * stride);
      address =
          address ? make(Op::Select, {make(Op::Eq, {index, constant(Scalar::UInt64, k)}), place, address}) : place;
    }
    out.push_back({Assign{offset->id, address}, at.span});
    has_changed = true;
  });
  return has_changed;
}

}  // namespace lanewise::passes
