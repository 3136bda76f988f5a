#include "passes/group_stores.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/ranges.h"
#include "passes/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// How far a store may be delayed, in statements.
constexpr size_t kLongestDelay = 64;
constexpr size_t kLongestGroup = 4;

/// An offset as a sum of a constant and the rest.
std::pair<Expr, Wide> split_constant(const Expr& offset) {
  if (offset->op != Op::Add || offset->operands[1]->op != Op::Constant || may_wrap(*offset)) return {offset, 0};
  const auto [base, constant] = split_constant(offset->operands[0]);
  return {base, constant + offset->operands[1]->range.low};
}

/// How many elements an access lies after `store`, if that is a constant.
std::optional<Wide> distance(const Perform& store, const std::vector<Expr>& operands, Scalar type, int unit) {
  const auto [base, constant] = split_constant(store.operands[1]);
  const auto [other_base, other_constant] = split_constant(operands[1]);
  const bool is_alike = type == store.operands[2]->type && unit == store.unit && unit == size_of(type) &&
                        equal(store.operands[0], operands[0]) && equal(base, other_base);
  return is_alike ? std::optional(other_constant - constant) : std::nullopt;
}

const Perform* as_store(const Statement& statement) {
  const auto* store = performs(statement, Effect::Write) ? statement.as<Perform>() : nullptr;
  return store != nullptr && store->operands[2]->type != Scalar::Bool && !reads_memory(store->operands[1]) ? store
                                                                                                           : nullptr;
}

bool is_neighbour(const Perform& first, const Statement& statement, size_t place) {
  const Perform* store = as_store(statement);
  return store != nullptr && distance(first, store->operands, store->operands[2]->type, store->unit) == Wide(place);
}

class Grouper {
 public:
  Grouper(const Module& module, const Assumptions& assumptions, Function& function)
      : module_(module), disjoint_(assumptions.disjoint), function_(function) {}

  void run(Block& block) {
    Block out;
    for (size_t index = 0; index < block.size();) {
      for_each_block(block[index], [&](Block& nested) { run(nested); });
      const std::vector<size_t> members = group_at(block, index);
      Block delayed;
      for (const size_t member : members) {
        auto& store = *block[member].as<Perform>();
        const VariableId variable = function_.add_variable({"", store.operands[2]->type});
        Expr value = std::exchange(store.operands[2], function_.read(variable));
        delayed.push_back(block[member]);
        block[member].node = Assign{variable, std::move(value)};
      }
      for (const size_t last = members.empty() ? index : members.back(); index <= last; ++index)
        out.push_back(std::move(block[index]));
      append(out, std::move(delayed));
    }
    block = std::move(out);
  }

 private:
  /// The places of two or more stores, or none.
  std::vector<size_t> group_at(const Block& block, size_t start) const {
    const Perform* first = as_store(block[start]);
    if (first == nullptr) return {};
    std::vector<size_t> members = {start};
    for (size_t index = start + 1; index < std::min(block.size(), start + kLongestDelay); ++index) {
      const bool joins = is_neighbour(*first, block[index], members.size());
      if (reads_group(block[index], *first, members.size()) || (!joins && !can_pass(block[index], *first))) break;
      if (joins) members.push_back(index);
    }
    if (members.size() < 2 || members.size() > kLongestGroup) members.clear();
    return members;
  }

  bool may_overlap(const Expr& a, const Expr& b) const {
    const auto is_global = [&](const Expr& buffer) { return module_.buffers[buffer->id].space == Space::Global; };
    return a->id == b->id || (!disjoint_ && is_global(a) && is_global(b));
  }

  bool reads_group(const Statement& statement, const Perform& first, size_t size) const {
    bool found = false;
    for_each_operand(statement, [&](const Expr& operand) {
      found = found || any_node(operand, [&](const Expr& node) {
                if (node->op != Op::Load || !may_overlap(node->operands[0], first.operands[0])) return false;
                const Wide place = distance(first, node->operands, node->type, node->unit).value_or(0);
                return place >= 0 && place < Wide(size);
              });
    });
    return found;
  }

  bool can_pass(const Statement& statement, const Perform& first) const {
    if (const auto* assign = statement.as<Assign>()) {
      return !any_node(first.operands[1],
                       [&](const Expr& node) { return node->op == Op::Variable && node->id == assign->target; });
    }
    return performs(statement, Effect::Write) && !may_overlap(statement.as<Perform>()->operands[0], first.operands[0]);
  }

  const Module& module_;
  bool disjoint_;
  Function& function_;
};

}  // namespace

size_t interleaved_stores(std::span<const Statement> statements, const Divergence& divergence) {
  const Perform* first = as_store(statements.front());
  if (first == nullptr) return 0;
  const Shape shape = divergence.shape_unless_wrapped(first->operands[1]);
  const size_t size = shape.kind == Shape::Kind::Affine && shape.stride > 1 ? shape.stride : 0;
  if (size > std::min(kLongestGroup, statements.size())) return 0;
  for (size_t place = 0; place < size; ++place) {
    const Statement& store = statements[place];
    if (!is_neighbour(*first, store, place) || store.as<Perform>()->operands[2]->op != Op::Variable) return 0;
  }
  return size;
}

void group_stores(Module& module, const Assumptions& assumptions) {
  for (Function& function : module.functions) Grouper(module, assumptions, function).run(function.body);
}

}  // namespace lanewise::passes
