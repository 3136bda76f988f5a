#include "frontend/python/variables.h"

#include <algorithm>

#include "frontend/python/conversion.h"
#include "frontend/python/encodings/encoded.h"
#include "support/text.h"

namespace lanewise::frontend {

void require_settling(const ValueType& earlier, const ValueType& later, const std::string& what, const ir::Span& span) {
  if (depth_of(later) <= std::max(depth_of(earlier), kMaxGrowingDepth)) return;
  throw LimitReached({cat("the type of ", what, " never settles: each time round, it holds its earlier value"),
                      span,
                      {},
                      "a kernel cannot build a linked structure; keep the items in a cuda.local.array"});
}

bool same(const Bindings& a, const Bindings& b) {
  bool differ = false;
  a.for_each_difference(b, [&](const auto&...) { differ = true; });
  return !differ;
}

const Value* Variables::find(const std::string& name) const {
  const std::optional<uint32_t> number = names_.number(name);
  return number ? bindings[*number].get() : nullptr;
}

void Variables::bind(const std::string& name, std::shared_ptr<const Value> value) {
  bindings.set(names_.number(name).value(), std::move(value));
}

std::vector<std::string> Variables::bound_names() const {
  std::vector<std::string> names = names_.all();
  std::erase_if(names, [&](const std::string& name) { return find(name) == nullptr; });
  return names;
}

std::optional<Value> Variables::zero_for(const std::string& name) const {
  const auto found = latest_numbers_.find(name);
  if (found == latest_numbers_.end()) return std::nullopt;
  return convert(builder_, number(ir::int64(0)), found->second);
}

void Variables::forget(const std::string& name) {
  unbind(name);
  latest_numbers_.erase(name);
}

void Variables::declare_local(const std::string& name, const Value& value, bool is_parameter) {
  if (std::optional<Type> type = argument_type(value.type)) {
    builder_.function.locals.push_back({name, std::move(*type), value.parts, is_parameter});
  }
}

const std::shared_ptr<const Value>& Variables::home(const std::string& name, const ValueType& type) {
  for (auto [entry, end] = homes_.equal_range(name); entry != end; ++entry) {
    if (entry->second->type == type && !type.is<Conflict>()) return entry->second;
  }
  const auto& value = homes_.emplace(name, std::make_shared<const Value>(builder_.variables(type, name)))->second;
  declare_local(name, *value, false);
  return value;
}

ValueType Variables::join_types(const std::string& name, const ValueType& a, const ValueType& b) {
  std::optional<ValueType> type = unify(a, b);
  if (join_as_float(a, b)) joined_integers_.insert(name);
  if (type == ValueType(Scalar::Float64) && joined_integers_.contains(name)) {
    const ir::VariableId variable = home(name, *type)->real()->id;
    builder_.function.variables[variable].joins_integers = true;
  }
  return type ? std::move(*type) : Conflict{describe(a), describe(b)};
}

void Variables::move_home(const std::string& name, const Value& value, const ValueType& type) {
  if (!type.is<Conflict>()) builder_.assign(*home(name, type), convert(builder_, value, type));
}

bool Variables::is_frozen(const Expr& part) const {
  return part->op == Op::Constant || part->op == Op::Buffer || (part->op == Op::Variable && frozen_.contains(part->id));
}

void Variables::freeze(const Value& value) {
  for (const Expr& part : value.parts) {
    if (part->op == Op::Variable) frozen_.insert(part->id);
  }
}

void Variables::assign(const std::string& name, const Value& value, bool repeats) {
  for (const Expr& part : value.parts) {
    if (part->op != Op::Buffer) continue;
    std::string& buffer_name = builder_.program.module.buffers[part->id].name;
    if (buffer_name.empty()) buffer_name = name;
  }
  if (dtype_holding(value.type) && !format_of<ir::TextFormat>(value.type)) latest_numbers_[name] = value.type;
  const bool once = !repeats && names_.is_bound_once(name);
  std::vector<Part> parts = layout(value.type, name);
  bool borrows = false;
  for (size_t k = 0; once && k < parts.size(); ++k) {
    if (!parts[k].is_structural || parts[k].constant || !is_frozen(value.parts[k])) continue;
    parts[k].constant = value.parts[k];
    borrows = true;
  }
  std::shared_ptr<const Value> target;
  if (borrows) {
    target = std::make_shared<const Value>(builder_.variables(value.type, std::move(parts)));
    declare_local(name, *target, false);
  } else {
    target = home(name, value.type);
  }
  builder_.assign(*target, value);
  for (size_t k = 0; once && k < value.parts.size(); ++k) {
    const Expr known = builder_.folded(value.parts[k]);
    if (known->op == Op::Constant && target->parts[k]->op == Op::Variable) builder_.know(target->parts[k], known);
  }
  if (once && value.type.is<Scalar>() && is_integer(value.scalar()))
    builder_.know_range(target->real(), builder_.range_of(value.real()));
  bind(name, std::move(target));
}

void Variables::adopt(const std::string& name, const Value& value, bool is_parameter) {
  const auto held = std::make_shared<const Value>(value);
  bind(name, held);
  if (is_parameter && !names_.is_bound_once(name)) {
    const std::vector<Part> parts = layout(value.type);
    const auto fits = [](const Part& part, const Expr& held) { return part.constant || held->op == Op::Variable; };
    if (!std::equal(parts.begin(), parts.end(), value.parts.begin(), fits)) {
      const size_t local = builder_.function.locals.size();
      assign(name, value, false);
      if (local < builder_.function.locals.size()) builder_.function.locals[local].is_parameter = true;
      return;
    }
    homes_.emplace(name, held);
  } else if (is_parameter) {
    freeze(value);
  }
  declare_local(name, value, is_parameter);
}

bool Variables::depends_on(const Expr& value, const NameSet& names) const {
  bool found = false;
  ir::for_each_node(value, [&](const Expr& node) {
    if (node->op != Op::Variable || is_frozen(node)) return;
    for (const std::string& name : names) {
      const Value* held = find(name);
      found |= held && std::any_of(held->parts.begin(), held->parts.end(),
                                   [&](const Expr& part) { return ir::equal(part, node); });
    }
  });
  return found;
}

void Variables::join(Path& a, Path& b, const IndexSet* live) {
  if (!a.is_reachable || !b.is_reachable) {
    bindings = std::move(a.is_reachable ? a.bindings : b.bindings);
    return;
  }
  bindings = std::move(a.bindings);
  bindings.for_each_difference(b.bindings, [&](size_t number, const auto& first, const auto& second) {
    if (live && !live->contains(number)) return bindings.set(number, nullptr);
    if (!first || !second || same(*first, *second)) return bindings.set(number, first ? first : second);
    const std::string& name = names_.all()[number];
    const ValueType type = join_types(name, first->type, second->type);
    const auto move_on = [&](Path& path, const Value& value) {
      const ir::Block moves = builder_.collect([&] { move_home(name, value, type); });
      path.block.insert(path.block.end(), moves.begin(), moves.end());
    };
    move_on(a, *first);
    move_on(b, *second);
    bindings.set(number, home(name, type));
  });
}

void Variables::arrive(Junction& junction) {
  for (const std::string& name : junction.names) {
    const Value* value = find(name);
    if (!value) continue;
    const auto [entry, is_new] = junction.types.try_emplace(name, value->type);
    ValueType type = join_types(name, entry->second, value->type);
    require_settling(entry->second, type, cat('\'', name, '\''), builder_.statement_span);
    junction.is_outdated |= is_new ? junction.is_entered : junction.is_reached && type != entry->second;
    entry->second = std::move(type);
    move_home(name, *value, entry->second);
  }
  junction.is_reached = true;
}

void Variables::enter(Junction& junction) {
  junction.is_entered = true;
  for (const auto& [name, type] : junction.types) bind(name, home(name, type));
}

}  // namespace lanewise::frontend
