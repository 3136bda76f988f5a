#include "analysis/interleaving.h"

#include <algorithm>
#include <bit>

#include "analysis/linear_form.h"
#include "analysis/speculation.h"
#include "ir/addresses.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

/// `a if condition else b`, with the choice made as far down as the two differ. Each has its ranges only where it is
/// chosen, so what they share has the ranges of both.
Expr either_of(const Expr& condition, const Expr& a, const Expr& b) {
  const auto are_alike = [](const Expr& x, const Expr& y) { return x->type == y->type && x->type != Scalar::Buffer; };
  if (!equal(a, b) &&
      (a->op != b->op || a->operands.empty() || !std::ranges::equal(a->operands, b->operands, are_alike)))
    return make(Op::Select, {condition, a, b});
  Node both = *a;
  both.range = a->range.join(b->range);
  both.exact = a->exact && b->exact;
  for (size_t k = 0; k < both.operands.size(); ++k)
    both.operands[k] = either_of(condition, a->operands[k], b->operands[k]);
  return std::make_shared<const Node>(std::move(both));
}

}  // namespace

std::optional<Access> as_groupable_store(const Statement& statement) {
  const std::optional<Access> store = access_of(statement);
  const bool is_plain = store && store->kind == Access::Kind::Store && store->type != Scalar::Bool;
  return is_plain && !reads_memory(store->offset) ? store : std::nullopt;
}

std::optional<Access> as_groupable_load(const Statement& statement) {
  const auto* assign = statement.as<Assign>();
  const std::optional<Access> load = assign != nullptr ? access_of(assign->value) : std::nullopt;
  return load && load->type != Scalar::Bool && !reads_memory(load->offset) ? load : std::nullopt;
}

std::optional<Wide> elements_between(const Access& first, const Access& other) {
  if (other.type != first.type || other.unit != first.unit || !equal(first.buffer, other.buffer)) return std::nullopt;
  const std::optional<Wide> units = LinearForm(first.offset).distance_to(LinearForm(other.offset));
  if (!units || !Interval::of(Scalar::Int32).contains(*units) || *units * first.unit % first.width() != 0)
    return std::nullopt;
  return *units * first.unit / first.width();
}

bool is_neighbour(const Access& first, const Statement& statement, size_t place) {
  const std::optional<Access> store = as_groupable_store(statement);
  return store && elements_between(first, *store) == Wide(place);
}

size_t interleaved_stores(std::span<const Statement> statements, const Divergence& divergence) {
  const std::optional<Access> first = as_groupable_store(statements.front());
  if (!first) return 0;
  const Shape shape = divergence.shape_unless_wrapped(first->offset);
  const int64_t bytes = shape.kind == Shape::Kind::Affine ? shape.stride * first->unit : 0;
  const size_t size = bytes > first->width() && bytes % first->width() == 0 ? bytes / first->width() : 0;
  if (size > std::min(kLongestGroup, statements.size())) return 0;
  for (size_t place = 0; place < size; ++place) {
    const Statement& store = statements[place];
    if (!is_neighbour(*first, store, place) || store.as<Perform>()->operands[2]->op != Op::Variable) return 0;
  }
  return size;
}

Spread spread_of(const Access& access, const Divergence& divergence) {
  const Shape shape = divergence.shape_unless_wrapped(access.offset);
  if (shape.is_uniform()) return Spread::Same;
  if (shape.kind == Shape::Kind::Varying) {
    // As with the channels of a pixel, no luck makes neighbours of lanes that only ever leap.
    const auto may_count = [&](const LinearForm::Term& term) {
      return term.factor * access.unit == access.width() && !divergence.shape(term.value).is_uniform();
    };
    return std::ranges::any_of(LinearForm(access.offset).terms(), may_count) ? Spread::Computed : Spread::Apart;
  }
  const int64_t bytes = shape.kind == Shape::Kind::Affine ? shape.stride * access.unit : 0;
  const int64_t stride = bytes % access.width() == 0 ? bytes / access.width() : 0;
  return stride == -1 || (stride > 0 && stride <= int64_t{kLongestGroup}) ? Spread::Close : Spread::Apart;
}

Expr as_one_gather(const Node& choice, const Divergence& divergence) {
  if (!chooses_between_loads(choice) || !divergence.shape(choice.operands[0]).is_varying()) return nullptr;
  const Access first(*choice.operands[1]), second(*choice.operands[2]);
  const bool are_alike =
      first.unit == second.unit && equal(first.buffer, second.buffer) && first.offset->type == second.offset->type;
  if (!are_alike || spread_of(first, divergence) != Spread::Apart || spread_of(second, divergence) != Spread::Apart)
    return nullptr;
  return load(first.type, first.buffer, either_of(choice.operands[0], first.offset, second.offset), first.unit,
              first.site);
}

Pieces leading_pieces(std::span<const Statement> statements, const Module& module, const Divergence& divergence) {
  const bool loads = statements.front().as<Assign>() != nullptr;
  const auto as_member = loads ? as_groupable_load : as_groupable_store;
  const std::optional<Access> first = as_member(statements.front());
  if (!first || module.buffers[first->buffer_id()].space == Space::Local) return {};
  // In all memory, nothing is known of the bytes beside an element.
  if (module.buffers[first->buffer_id()].name == kAllMemoryName) return {};
  Pieces pieces;
  for (const Statement& statement : statements) {
    const std::optional<Access> member = as_member(statement);
    const Wide place = member ? elements_between(*first, *member).value_or(-1) : -1;
    const int next = pieces.places.empty() ? 0 : pieces.places.back() + 1;
    if (place < next || (place + 1) * first->width() > kMostPieceBytes) break;
    const auto is_changed = [&](const Expr& node) {
      return node->op == Op::Variable && node->id == statement.as<Assign>()->target;
    };
    if (loads ? any_node(first->offset, is_changed)
              : place != next || statement.as<Perform>()->operands[2]->op != Op::Variable) {
      break;
    }
    pieces.places.push_back(static_cast<int>(place));
  }
  if (!loads) pieces.places.resize(std::bit_floor(pieces.places.size()));
  if (pieces.places.size() < 2 || spread_of(*first, divergence) != Spread::Apart) return {};
  const int used = (pieces.places.back() + 1) * first->width();
  pieces.bytes = std::max(4, static_cast<int>(std::bit_ceil(static_cast<unsigned>(used))));
  return loads || used == pieces.bytes ? pieces : Pieces();
}

}  // namespace lanewise::analysis
