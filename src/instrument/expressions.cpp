#include "instrument/expressions.h"

#include <cmath>
#include <utility>

#include "instrument/cpp_accesses.h"
#include "ir/access_marks.h"
#include "ir/callers.h"
#include "ir/excerpt.h"
#include "ir/indices.h"
#include "ir/spelling.h"

namespace lanewise::instrument {

using namespace ir;

namespace {

/// Leaves room for the offset to be counted in smaller units, and for more indices to be added.
constexpr int64_t kPoison = kDroppedOffset << 4;

Expr negation(Expr value) { return make(Op::Not, {std::move(value)}); }
Expr is_nan(const Expr& value) { return make(Op::Ne, {value, value}); }
Expr is_finite(const Expr& value) {
  return make(Op::Lt, {make(Op::Abs, {value}), real_constant(value->type, INFINITY)});
}

/// Whether a float64 is still outside `type` when it has been truncated.
Expr overflows(const Expr& value, Scalar type) {
  const Interval range = Interval::of(type);
  const auto lowest = static_cast<double>(range.low);
  const double too_low = std::min(lowest - 1, std::nextafter(lowest, -INFINITY));
  const auto too_high = static_cast<double>(range.high + 1);
  return negation(make(Op::And, {make(Op::Gt, {value, real_constant(Scalar::Float64, too_low)}),
                                 make(Op::Lt, {value, real_constant(Scalar::Float64, too_high)})}));
}

/// Of a float64 that stands for an integer. What was computed as a float is judged by its size.
Expr has_lost_bits(const Function& function, const Expr& value) {
  const std::vector<Expr>& operands = value->operands;
  if (value->op == Op::Variable && function.variables[value->id].joins_integers) return boolean(false);
  if (value->op != Op::Convert || !is_integer(operands[0]->type))
    return make(Op::Gt, {make(Op::Abs, {value}), real_constant(Scalar::Float64, 0x1p53)});
  const Scalar type = operands[0]->type;
  return make(Op::Or, {make(Op::Ne, {convert(value, type), operands[0]}), overflows(value, type)});
}

bool may_make_nonfinite(const Node& node) {
  if (!is_float(node.type) || node.operands.empty()) return false;
  if (node.op == Op::Convert) return size_of(node.type) < size_of(node.operands[0]->type);
  constexpr Op kHarmless[] = {Op::Neg,  Op::Abs,   Op::Min,  Op::Max,      Op::Bitcast, Op::Floor,
                              Op::Ceil, Op::Trunc, Op::Rint, Op::CopySign, Op::Round};
  return std::find(std::begin(kHarmless), std::end(kHarmless), node.op) == std::end(kHarmless);
}

}  // namespace

ExpressionRewriter::ExpressionRewriter(Instrumented& result, const Options& options, Function& function,
                                       std::vector<Span> callers)
    : result_(result), options_(options), function_(function), callers_(std::move(callers)) {}

void ExpressionRewriter::begin_statement(Span span) {
  span_ = span;
  rewritten_.clear();
}

ir::Block ExpressionRewriter::collect(const std::function<void()>& fill) {
  ir::Block collected;
  ir::Block* const outer = std::exchange(block_, &collected);
  const Span span = span_;
  auto known = rewritten_;
  fill();
  block_ = outer;
  span_ = span;
  rewritten_ = std::move(known);
  return collected;
}

Expr ExpressionRewriter::save(const Expr& value) {
  if (value->op == Op::Constant || value->op == Op::Buffer) return value;
  Expr saved = temporary(value->type);
  emit(Assign{saved->id, value});
  return saved;
}

ProbeId ExpressionRewriter::add_probe(Probe probe) {
  probe.callers.insert(probe.callers.end(), callers_.begin(), callers_.end());
  result_.probes.push_back(std::move(probe));
  return static_cast<ProbeId>(result_.probes.size() - 1);
}

void ExpressionRewriter::hook(Probe probe, std::vector<Expr> operands, std::optional<VariableId> result) {
  const Op op = probe.can_wait ? Op::Await : Op::Hook;
  emit(Perform{op, std::move(operands), result, add_probe(std::move(probe))});
}

void ExpressionRewriter::hook_if(const Expr& condition, Probe probe, std::vector<Expr> operands) {
  if (is_constant(condition, 0)) return;
  emit(If{condition, collect([&] { hook(std::move(probe), std::move(operands)); }), {}});
}

void ExpressionRewriter::check_joined_integers(VariableId variable, const Expr& value) {
  if (!options_.values || !function_.variables[variable].joins_integers) return;
  hook_if(has_lost_bits(function_, value),
          {.kind = ProbeKind::LostBits, .span = span_, .name = function_.variables[variable].name}, {value});
}

void ExpressionRewriter::hook_branch(Expr& condition) {
  if (!options_.branches) return;
  condition = save(condition);
  hook({.kind = ProbeKind::Branch, .span = span_}, {condition});
}

Expr ExpressionRewriter::rewrite(const Expr& value) {
  if (const auto known = rewritten_.find(value.get()); known != rewritten_.end()) return known->second;
  Expr result = rewrite_anew(value);
  return rewritten_[value.get()] = std::move(result);
}

Expr ExpressionRewriter::rewrite_anew(const Expr& value) {
  const Op op = value->op;
  if (op == Op::Element) return rewrite_element(value);
  if (is_lazy(op)) return rewrite_lazy(value);
  if (op == Op::Load) {
    Place place = locate(ProbeKind::Load, value->operands, value->type, value->unit, value->id);
    const Expr loaded = with_operands(value, {place.operands[0], place.operands[1]});
    hook(std::move(place.probe), std::move(place.operands));
    return save(loaded);
  }
  std::vector<Expr> operands;
  operands.reserve(value->operands.size());
  for (const Expr& operand : value->operands) operands.push_back(rewrite(operand));
  if (options_.values && (op == Op::FloorDiv || op == Op::Mod)) {
    operands[1] = save(operands[1]);
    hook_if(make(Op::Eq, {operands[1], constant(value->type, 0)}),
            {.kind = ProbeKind::ZeroDivisor, .span = span_, .op = op});
  }
  if (options_.values && op == Op::Convert && is_integer(value->type) && is_float(operands[0]->type)) {
    operands[0] = save(operands[0]);
    const Expr wide = convert(operands[0], Scalar::Float64);
    hook_if(overflows(wide, value->type), {.kind = ProbeKind::BadConversion, .span = span_, .type = value->type},
            {wide});
  }
  if (options_.nonfinite && may_make_nonfinite(*value)) return check_nonfinite(value, std::move(operands));
  return operands == value->operands ? value : with_operands(value, std::move(operands));
}

Expr ExpressionRewriter::check_nonfinite(const Expr& value, std::vector<Expr> operands) {
  Expr all_finite = boolean(true), any_nan = boolean(false);
  for (Expr& operand : operands) {
    if (!is_float(operand->type)) continue;
    operand = save(operand);
    all_finite = make(Op::And, {all_finite, is_finite(operand)});
    any_nan = make(Op::Or, {any_nan, is_nan(operand)});
  }
  Expr result = save(with_operands(value, std::move(operands)));
  const Expr is_new = make(Op::Or, {make(Op::And, {negation(is_finite(result)), all_finite}),
                                    make(Op::And, {is_nan(result), negation(any_nan)})});
  hook_if(is_new, {.kind = ProbeKind::NonFinite, .span = span_, .op = value->op, .type = value->type},
          {convert(result, Scalar::Float64)});
  return result;
}

/// An operand that needs hooks is put in a branch, so that only the threads that evaluate it call them.
Expr ExpressionRewriter::rewrite_lazy(const Expr& value) {
  std::vector<Expr> operands = {rewrite(value->operands[0])};
  std::vector<ir::Block> arms;
  for (size_t k = 1; k < value->operands.size(); ++k) {
    arms.push_back(collect([&] { operands.push_back(rewrite(value->operands[k])); }));
  }
  if (arms.front().empty() && arms.back().empty()) {
    return operands == value->operands ? value : with_operands(value, std::move(operands));
  }
  if (value->op != Op::Select) {
    const int decided = value->op == Op::OrElse ? 0 : 1;
    arms.emplace(arms.begin() + decided);
    operands.insert(operands.begin() + 1 + decided, boolean(value->op == Op::OrElse));
  }
  Expr result = temporary(value->type);
  for (size_t arm = 0; arm < 2; ++arm) arms[arm].push_back({Assign{result->id, operands[arm + 1]}, span_});
  emit(If{operands[0], std::move(arms[0]), std::move(arms[1])});
  return result;
}

bool ExpressionRewriter::continues(SiteId inner, SiteId outer) const {
  const Site &part = result_.module.sites[inner], &whole = result_.module.sites[outer];
  const Span a = part.span, b = whole.span;
  if (!options_.values || part.name != whole.name || a.source != b.source || a.line != a.end_line || a.line != b.line ||
      a.column < b.column || (a.line == b.end_line && a.end_column >= b.end_column)) {
    return false;
  }
  const std::string_view line = line_of(result_.module.sources[a.source], a.line);
  if (a.end_column > line.size()) return false;
  const std::string_view text = line.substr(a.column, a.end_column - a.column);
  return text.starts_with(part.name + '[') && text.find(':') == text.npos && text.find("...") == text.npos &&
         text.find("None") == text.npos;
}

Expr ExpressionRewriter::rewrite_element(const Expr& element) {
  Expr offset = rewrite(element->operands[0]);
  Expr is_outside = boolean(false);
  std::vector<Expr> operands = {offset};
  Subscripts all{element->id};
  if (const Subscripts* inner = indices_of(element->operands[0]); inner && continues(inner->site, element->id)) {
    all = {element->id, inner->indices, inner->written, inner->starts | 1U << inner->indices.size() % 32};
  }
  for (size_t k = 1; k < element->operands.size(); k += 3) {
    const Expr given = save(rewrite(element->operands[k]));
    const Expr extent = rewrite(element->operands[k + 1]);
    if (options_.screens) {
      // Comparisons of the index as written need only the two end lanes of a gang.
      const Expr lowest = given->type == Scalar::UInt64 ? constant(given->type, 0) : make(Op::Neg, {extent});
      is_outside = make(Op::Or, {is_outside, make(Op::Or, {make(Op::Lt, {given, lowest}),
                                                           make(Op::Ge, {given, convert(extent, given->type)})})});
      operands.insert(operands.end(), {given, extent, rewrite(element->operands[k + 2])});
      continue;
    }
    const Expr index = save(given->type == Scalar::UInt64 ? as_int64(given) : make(Op::Wrap, {given, extent}));
    is_outside =
        make(Op::Or, {is_outside, make(Op::Or, {make(Op::Lt, {index, int64(0)}), make(Op::Ge, {index, extent})})});
    offset = make(Op::Add, {offset, make(Op::Mul, {index, rewrite(element->operands[k + 2])})});
    all.written.insert(all.written.end(), {given, extent});
    all.indices.push_back(index);
  }
  if (!options_.screens) is_outside = save(is_outside);
  const Site& site = result_.module.sites[element->id];
  const bool is_cpp = is_cpp_at(result_.module, site.span);
  if (is_cpp) all.starts = UINT32_MAX;
  hook_if(is_outside,
          {.kind = ProbeKind::OutOfBounds,
           .span = site.span,
           .name = site.name,
           .axes = static_cast<uint8_t>(all.indices.size()),
           .subscripts = all.starts,
           .callers = inlined_callers(result_.module, site)},
          all.written);
  element_indices_.insert_or_assign(element.get(), std::move(all));
  if (options_.screens) return with_operands(element, std::move(operands));
  if (is_cpp) {  // An access that only leaves its row goes ahead, as programs count on that.
    offset = save(offset);
    const Expr elements = make(Op::Mul, {element->operands[2], element->operands[3]});
    is_outside = make(Op::Ge, {convert(offset, Scalar::UInt64), convert(elements, Scalar::UInt64)});
  }
  return save(make(Op::Select, {is_outside, int64(kPoison), offset}));
}

const ExpressionRewriter::Subscripts* ExpressionRewriter::indices_of(const Expr& offset) const {
  if (offset->op == Op::Element) return &element_indices_.at(offset.get());
  if (offset->op == Op::Variable) {
    const auto found = variable_indices_.find(offset->id);
    return found == variable_indices_.end() ? nullptr : &found->second;
  }
  // A field of a record, or a part of a complex number.
  const bool is_within = (offset->op == Op::Add || offset->op == Op::Mul) && integer_value(offset->operands[1]);
  return is_within ? indices_of(offset->operands[0]) : nullptr;
}

void ExpressionRewriter::remember_offset(VariableId variable, const Expr& value) {
  const Subscripts* indices = indices_of(value);
  if (indices != nullptr) {
    variable_indices_.insert_or_assign(variable, *indices);
  } else {
    variable_indices_.erase(variable);
  }
}

ExpressionRewriter::Place ExpressionRewriter::locate(ProbeKind kind, const std::vector<Expr>& operands, Scalar type,
                                                     int unit, SiteId site) {
  Place place{{.kind = kind,
               .span = result_.module.sites[site].span,
               .name = result_.module.sites[site].name,
               .type = type,
               .unit = static_cast<uint8_t>(unit),
               .callers = inlined_callers(result_.module, result_.module.sites[site])},
              {rewrite(operands[0]), rewrite(operands[1])}};
  if (const Subscripts* all = indices_of(operands[1])) {
    place.probe.axes = static_cast<uint8_t>(all->indices.size());
    place.probe.subscripts = all->starts;
    place.operands.insert(place.operands.end(), all->indices.begin(), all->indices.end());
  }
  if (is_cpp_at(result_.module, place.probe.span)) {
    place.probe.is_indexed = is_plain_subscript(result_.module, place.probe, operands[0]);
    place.probe.is_system_wide = has_mark(result_.module.sites[site], kSystemWide);
    place.probe.reads_neighbours = has_mark(result_.module.sites[site], kNeighbours);
    place.probe.is_in_library = has_mark(result_.module.sites[site], kInLibrary);
  }
  return place;
}

}  // namespace lanewise::instrument
