#include "analysis/interleaving.h"

#include <algorithm>
#include <utility>

#include "ir/ranges.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

/// An offset as a sum of a constant and the rest.
std::pair<Expr, Wide> split_constant(const Expr& offset) {
  if (offset->op != Op::Add || offset->operands[1]->op != Op::Constant || may_wrap(*offset)) return {offset, 0};
  const auto [base, constant] = split_constant(offset->operands[0]);
  return {base, constant + offset->operands[1]->range.low};
}

}  // namespace

std::optional<Access> as_groupable_store(const Statement& statement) {
  const std::optional<Access> store = access_of(statement);
  const bool is_plain = store && store->kind == Access::Kind::Store && store->type != Scalar::Bool;
  return is_plain && !reads_memory(store->offset) ? store : std::nullopt;
}

std::optional<Wide> elements_between(const Access& store, const Access& other) {
  const auto [base, constant] = split_constant(store.offset);
  const auto [other_base, other_constant] = split_constant(other.offset);
  const bool is_alike = other.type == store.type && other.unit == store.unit && store.unit == store.width() &&
                        equal(store.buffer, other.buffer) && equal(base, other_base);
  return is_alike ? std::optional(other_constant - constant) : std::nullopt;
}

bool is_neighbour(const Access& first, const Statement& statement, size_t place) {
  const std::optional<Access> store = as_groupable_store(statement);
  return store && elements_between(first, *store) == Wide(place);
}

size_t interleaved_stores(std::span<const Statement> statements, const Divergence& divergence) {
  const std::optional<Access> first = as_groupable_store(statements.front());
  if (!first) return 0;
  const Shape shape = divergence.shape_unless_wrapped(first->offset);
  const size_t size = shape.kind == Shape::Kind::Affine && shape.stride > 1 ? shape.stride : 0;
  if (size > std::min(kLongestGroup, statements.size())) return 0;
  for (size_t place = 0; place < size; ++place) {
    const Statement& store = statements[place];
    if (!is_neighbour(*first, store, place) || store.as<Perform>()->operands[2]->op != Op::Variable) return 0;
  }
  return size;
}

}  // namespace lanewise::analysis
