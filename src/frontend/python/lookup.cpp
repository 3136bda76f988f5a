// Names and attributes, and the values that they bring in from outside the function.
#include <algorithm>

#include "frontend/python/advice.h"
#include "frontend/python/arrays.h"
#include "frontend/python/conversion.h"
#include "frontend/python/function_lowering.h"
#include "frontend/python/intrinsics/table.h"
#include "frontend/python/sequences.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

/// The prefix of the rows that are the attributes and methods of `type`.
std::string family_of(const ValueType& type) {
  if (dtype_holding(type)) return "number.";
  if (type.is<ArrayType>()) return "array.";
  if (type.is<DType>()) return "dtype.";
  if (type.as(Form::Range)) return "range.";
  if (type.as(Form::Item)) return "Item.";
  if (type.as(Form::NdItem)) return "NdItem.";
  if (type.as(Form::Group)) return "Group.";
  if (type.as(Form::AtomicRef)) return "AtomicRef.";
  return type.as(Form::GridGroup) ? "grid_group." : "value.";
}

std::vector<std::string> field_names(const ValueType& type) {
  if (type.as(Form::Tuple) || type.as(Form::Vector)) return type.as<Compound>()->names;
  const ArrayType* array = type.is<RecordType>() ? &type.as<RecordType>()->storage : type.as<ArrayType>();
  std::vector<std::string> names;
  if (array && ir::plain_record(array->element)) {
    for (const Field& field : array->element.record()->fields) names.push_back(field.name);
  }
  return names;
}

Value map_items(const Value& whole, const auto& function) {
  std::vector<Value> items = items_of(whole);
  for (Value& item : items) item = function(item);
  return tuple(std::move(items), whole.type.as<Compound>()->names);
}

}  // namespace

Value FunctionLowering::lookup(const std::string& name) {
  if (const Value* value = variables_.find(name)) {
    if (const auto* conflict = value->type.as<Conflict>()) {
      builder_.fail(
          cat('\'', name, "' is ", conflict->first, " on one path to here and ", conflict->second, " on another"),
          "a variable must hold the same kind of value wherever paths join; use two names");
    }
    return close(*value);
  }
  if (std::optional<Value> zero = variables_.zero_for(name)) return std::move(*zero);
  if (names_.is_local(name)) {
    throw Failure({cat('\'', name, "' is read before anything is assigned to it"),
                   builder_.focus.span,
                   {},
                   cat("give it a value first, as in ", name,
                       " = 0; a name that a function assigns anywhere is local to all of it")},
                  true);
  }
  if (std::optional<Value> value = program_.host.lookup(self_.code.outermost, name))
    return capture(std::move(*value), name);
  if (failure_ && !failure_->lacks_type) throw Failure(*failure_);  // Only the first is shown, and advice is slow.
  std::vector<std::string> candidates = variables_.bound_names();
  for (std::string& global : program_.host.visible_names(self_.code.outermost)) candidates.push_back(std::move(global));
  const std::string advice = advice_for_name(name);
  builder_.fail(cat("the name '", name, "' is not defined"), advice.empty() ? suggest(name, candidates) : advice);
}

Value FunctionLowering::attribute(const Value& whole, const std::string& name) {
  if (whole.type.as(Form::Member) && name == "value") return items_of(whole)[0];
  const Value owner = plain(builder_, whole);
  std::vector<std::string> candidates;
  if (const auto* object = owner.type.as<Object>()) {
    if (std::optional<Value> value = program_.host.attribute(*object, name)) return capture(std::move(*value), name);
    candidates = program_.host.attribute_names(*object);
  } else {
    candidates = field_names(owner.type);
    const auto field = std::find(candidates.begin(), candidates.end(), name);
    if (field != candidates.end() && owner.type.is<Compound>()) return items_of(owner)[field - candidates.begin()];
    const Intrinsic* member = find_intrinsic(family_of(owner.type) + name);
    if (member && member->is_property) return invoke(builder_, *member, {{owner, builder_.focus.span}});
    if (field != candidates.end()) return read(builder_, *field_view(view_of(owner), name));
    if (member) return compound(Form::Method, {{member}, owner});
    if (const std::optional<Extension> added = program_.host.extension(whole, name)) {
      if (added->is_method) return compound(Form::Method, {{added->function}, whole});
      return call_overload(added->function, {{whole, builder_.focus.span}});
    }
    for (std::string& known : intrinsic_names(family_of(owner.type))) candidates.push_back(std::move(known));
  }
  std::string help = advice_for_attribute(owner.type, name);
  if (help.empty()) help = suggest(name, candidates);
  if (help.empty() && !candidates.empty() && !owner.type.is<Object>())
    help = cat("in a kernel it has ", join(candidates, ", "));
  builder_.fail(cat(describe(owner.type), " has no attribute '", name, '\''), help);
}

Value FunctionLowering::capture(Value value, const std::string& name) {
  if (const auto* intrinsic = value.type.as<const Intrinsic*>(); intrinsic && (*intrinsic)->is_property) {
    return invoke(builder_, **intrinsic, {});
  }
  if (const auto* object = value.type.as<Object>(); object && object->role == Object::Role::Array) {
    const CapturedArray& array = program_.capture_array(*object, name);
    if (array.type.space != Space::Constant) return captured_device_array(*object);
    std::map<uint32_t, View>& views = program_.constant_views;
    if (!views.contains(object->id)) views.emplace(object->id, constant_view(builder_, array, name));
    const View& view = views.at(object->id);
    return ir::plain_record(array.type.element) ? read(builder_, view) : array_value(view);
  }
  const Compound* whole = value.type.as(Form::Tuple);
  if (!whole) return value;
  std::vector<Value> items = items_of(value);
  for (Value& item : items) item = capture(std::move(item), name);
  return checked_tuple(builder_, std::move(items), whole->names);
}

std::optional<Value> FunctionLowering::captured_item(const Expression& owner, const Expression& index) {
  if (owner.kind != Expression::Kind::Name || index.constant.type != ValueType(Scalar::Int64)) return std::nullopt;
  if (names_.is_local(owner.text) || variables_.find(owner.text)) return std::nullopt;
  const std::vector<Value>& items = program_.captured_items(self_.code.outermost, owner.text);
  const ir::Wide position = *ir::integer_value(index.constant.real());
  if (position < 0 || position >= std::ssize(items)) return std::nullopt;
  return capture(items[static_cast<size_t>(position)], owner.text);
}

Value FunctionLowering::open_closure(const Expression& function) {
  inner_functions_.insert(function.function.get());
  return compound(Form::Closure,
                  {{Code{function.function.get(), self_.code.outermost}}, tuple(values_of(function.operands))});
}

// Taking the variables when the function is mentioned, and not where it is defined, gives Python's late binding.
Value FunctionLowering::close(const Value& value) {
  if (value.type.as(Form::Tuple) && !inner_functions_.empty())
    return map_items(value, [&](const Value& item) { return close(item); });
  const Compound* closure = value.type.as(Form::Closure);
  if (!closure || closure->items.size() > 2) return value;
  const syntax::Function* function = closure->items[0].as<Code>()->syntax;
  if (std::find(closing_.begin(), closing_.end(), function) != closing_.end()) return value;
  std::vector<const syntax::Function*> nested = closing_;
  nested.push_back(function);
  const Override closing(closing_, std::move(nested));

  std::vector<std::string> names;
  std::vector<Value> values;
  for (const std::string& name : program_.names(*function).free()) {
    if (!variables_.find(name) && !names_.is_local(name)) continue;
    names.push_back(name);
    values.push_back(lookup(name));
  }
  std::vector<Value> items = items_of(value);
  items.push_back(checked_tuple(builder_, std::move(values), std::move(names)));
  return compound(Form::Closure, std::move(items));
}

Value FunctionLowering::reopen(const Value& value) const {
  if (inner_functions_.empty()) return value;
  if (value.type.as(Form::Tuple)) return map_items(value, [&](const Value& item) { return reopen(item); });
  const Compound* closure = value.type.as(Form::Closure);
  if (!closure || !inner_functions_.contains(closure->items[0].as<Code>()->syntax)) return value;
  std::vector<Value> items = items_of(value);
  items.resize(2);
  return compound(Form::Closure, std::move(items));
}

Value FunctionLowering::constant(Value value, const std::string& purpose) {
  for (Expr& part : value.parts) {
    part = builder_.folded(part);
    if (part->op == Op::Constant) continue;
    self_.wants_literals = true;
    builder_.fail(cat(purpose, " must be known when the kernel compiles"));
  }
  return value;
}

}  // namespace lanewise::frontend
