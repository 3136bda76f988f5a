#include "frontend/python/sequences.h"

#include <algorithm>
#include <bit>

#include "frontend/python/arrays.h"
#include "frontend/python/conversion.h"
#include "frontend/python/operators.h"
#include "frontend/python/pointers.h"
#include "frontend/python/promotion.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

/// A longer tuple of constants is indexed as a table in memory, not by comparisons.
constexpr size_t kMaxSelectedConstants = 8;

bool has_items(const ValueType& type) { return type.as(Form::Tuple) || type.as(Form::Vector); }

Expr range_length(Builder& builder, const Value& range) {
  const auto wide = [&](const Expr& part) { return builder.share(ir::convert(part, widened(part->type))); };
  const Expr start = wide(range.parts[0]), stop = wide(range.parts[1]), step = wide(range.parts[2]);
  const Expr zero = like(step, 0), one = like(step, 1);
  const auto steps = [&](const Expr& low, const Expr& high, const Expr& stride) {
    return select(lt(low, high),
                  ir::is_constant(stride, 1) ? high - low : compute(Op::FloorDiv, high - low - one, stride) + one,
                  zero);
  };
  const Expr count =
      select(gt(step, zero), steps(start, stop, step), select(is_zero(step), zero, steps(stop, start, -step)));
  return ir::convert(count, Scalar::Int64);
}

/// The constants as an array, if they are such that an array can hold them.
std::optional<View> as_table(Builder& builder, const std::vector<Value>& items) {
  const auto* type = items[0].type.as<Scalar>();
  if (items.size() <= kMaxSelectedConstants || !type || is_complex(*type) || *type == Scalar::Float16)
    return std::nullopt;
  CapturedArray table{{*type, 1, Order::C, size_of(*type), Space::Constant}, {static_cast<int64_t>(items.size())}};
  for (const Value& item : items) {
    const Expr value = builder.folded(item.real());
    if (value->op != Op::Constant) return std::nullopt;
    const uint64_t bits = *type == Scalar::Float32   ? std::bit_cast<uint32_t>(static_cast<float>(value->real))
                          : *type == Scalar::Float64 ? std::bit_cast<uint64_t>(value->real)
                                                     : static_cast<uint64_t>(*ir::integer_value(value));
    for (int byte = 0; byte < size_of(*type); ++byte) table.contents += static_cast<char>(bits >> (8 * byte));
  }
  return constant_view(builder, table, builder.focus.subject);
}

Value select_item(Builder& builder, std::span<const Value> items, int64_t first, const Expr& index) {
  if (items.size() == 1) return items[0];
  const size_t half = items.size() / 2;
  const int64_t middle = first + static_cast<int64_t>(half);
  const Value low = select_item(builder, items.first(half), first, index);
  const Value high = select_item(builder, items.subspan(half), middle, index);
  return select_value(builder, lt(index, ir::int64(middle)), low, high);
}

Value tuple_item(Builder& builder, const Value& owner, const Expr& index) {
  std::vector<Value> items = items_of(owner);
  const auto count = static_cast<int64_t>(items.size());
  const std::optional<ir::Wide> known = is_mixed(owner.type) ? builder.required_integer(index) : builder.integer(index);
  if (known || items.empty()) {
    if (items.empty() || *known < -count || *known >= count) {
      builder.fail(cat("the index is out of range for a tuple of ", counted(items.size(), "item")),
                   "indices start at 0, and an array's shape has one item for each dimension");
    }
    return items[static_cast<size_t>(*known < 0 ? *known + count : *known)];
  }
  std::optional<ValueType> type = items[0].type;
  for (const Value& item : items) type = type ? unify(*type, item.type) : type;
  if (!type) {
    builder.fail(cat("the items of ", describe(owner.type), " differ in type, so the index must be a constant"),
                 "a for loop over the tuple itself may have a different type in each iteration");
  }
  for (Value& item : items) item = convert(builder, item, *type);
  const Expr position = builder.share(index);
  if (const std::optional<View> table = as_table(builder, items)) {
    return read(builder, element_view(builder, *table, {&position, 1}));
  }
  return select_item(builder, items, 0, position);
}

Value tuple_slice(Builder& builder, const Value& owner, const Value& slice) {
  const std::vector<Value> items = items_of(owner);
  const SliceBounds bounds = slice_bounds(builder, slice, ir::int64(static_cast<int64_t>(items.size())));
  const auto start = builder.required_integer(bounds.start), count = builder.required_integer(bounds.count),
             step = builder.required_integer(bounds.step);
  if (!start || !count || !step) builder.fail("the bounds of a tuple's slice must be constants");
  std::vector<Value> chosen;
  for (ir::Wide k = 0; k < *count; ++k) chosen.push_back(items[static_cast<size_t>(*start + k * *step)]);
  return tuple(std::move(chosen));
}

Expr position_of(Builder& builder, const Value& index) {
  if (!index.type.is<Scalar>() || !is_integral(index.scalar())) {
    builder.fail(cat("the index must be an integer, not ", describe(index.type)));
  }
  return ir::convert(index.real(), Scalar::Int64);
}

bool is_in_memory(const ValueType& type) { return type.is<ArrayType>() || type.is<RecordType>(); }

[[noreturn]] void refuse_index(Builder& builder, const Value& owner) {
  const auto* object = owner.type.as<Object>();
  if (object && object->role == Object::Role::Function) {
    builder.fail("a kernel cannot launch another kernel", "call it without a configuration, as a device function");
  }
  builder.fail(
      cat("cannot index ", describe(owner.type)),
      owner.type.is<Scalar>() ? "it is a single number; an array may have fewer dimensions than you expect" : "");
}

View numbered_field(Builder& builder, const View& record, const Value& index) {
  const std::vector<Field>& fields = record.type.element.record()->fields;
  const std::optional<ir::Wide> k = builder.required_integer(position_of(builder, index));
  const ir::Wide count = std::ssize(fields);
  if (!k || *k < -count || *k >= count) {
    builder.fail(cat("a record's index must be a field's name, or a constant from ", -std::ssize(fields), " to ",
                     fields.size() - 1));
  }
  return *field_view(record, fields[static_cast<size_t>(*k < 0 ? *k + count : *k)].name);
}

View place_of(Builder& builder, const Value& owner, const Value& index) {
  if (is_in_memory(owner.type) && index.type.is<Scalar>()) {
    const View view = view_of(owner);
    if (view.extents.empty() && ir::plain_record(view.type.element)) return numbered_field(builder, view, index);
  }
  if (is_in_memory(owner.type)) return index_view(builder, view_of(owner), index);
  if (owner.type.as(Form::Pointer)) return pointee(builder, owner, index);
  if (!owner.type.as(Form::Flat)) refuse_index(builder, owner);
  return flat_element_view(builder, view_of(builder.steady(items_of(owner)[0])), position_of(builder, index));
}

}  // namespace

Value checked_tuple(Builder& builder, std::vector<Value> items, std::vector<std::string> names) {
  Value result = tuple(std::move(items), std::move(names));
  if (count_items(result.type) > kMaxTupleItems + 1) {
    builder.fail(cat("a tuple may hold at most ", kMaxTupleItems, " items"), "use an array");
  }
  return result;
}

Expr length_of(Builder& builder, const Value& sequence) {
  if (const auto* array = sequence.type.as<ArrayType>(); array && array->ndim > 0) return view_of(sequence).extents[0];
  if (has_items(sequence.type)) return ir::int64(static_cast<int64_t>(sequence.type.as<Compound>()->items.size()));
  if (sequence.type.as(Form::Range)) return range_length(builder, sequence);
  if (sequence.type.as(Form::Flat)) return size_of(view_of(items_of(sequence)[0]));
  if (sequence.type.as(Form::Enumerate) || sequence.type.as(Form::Reversed)) {
    return length_of(builder, items_of(sequence)[0]);
  }
  if (sequence.type.as(Form::Zip)) {
    Expr shortest;
    for (const Value& item : items_of(sequence)) {
      const Expr length = length_of(builder, item);
      shortest = shortest ? compute(Op::Min, shortest, length) : length;
    }
    return shortest ? shortest : ir::int64(0);
  }
  builder.fail(
      cat("expected an array, a tuple or a range, got ", describe(sequence.type)),
      sequence.type.is<Scalar>() && is_integer(sequence.scalar()) ? "to count up to a number, write range(n)" : "");
}

Value item_at(Builder& builder, const Value& sequence, const Expr& index) {
  if (has_items(sequence.type)) return tuple_item(builder, sequence, index);
  if (!sequence.type.is<Compound>() || sequence.type.as(Form::Flat)) {
    return read(builder, place_of(builder, sequence, number(index)));
  }
  std::vector<Value> items = items_of(sequence);
  switch (sequence.type.as<Compound>()->form) {
    case Form::Range: return number(items[0].real() + ir::convert(index, items[0].scalar()) * items[2].real());
    case Form::Enumerate: return tuple({number(items[1].real() + index), item_at(builder, items[0], index)});
    case Form::Reversed: return item_at(builder, items[0], length_of(builder, items[0]) - ir::int64(1) - index);
    default:
      for (Value& item : items) item = item_at(builder, item, index);
      return tuple(std::move(items));
  }
}

bool is_mixed(const ValueType& sequence) {
  const auto* whole = sequence.as<Compound>();
  if (!whole) return false;
  if (whole->form != Form::Tuple) return std::any_of(whole->items.begin(), whole->items.end(), is_mixed);
  return std::adjacent_find(whole->items.begin(), whole->items.end(), std::not_equal_to()) != whole->items.end();
}

std::vector<Value> unpack(Builder& builder, const Value& sequence, std::optional<size_t> expected) {
  if (sequence.type.is<Scalar>()) {
    builder.fail(cat("cannot unpack ", describe(sequence.type), ", which is a single number"),
                 "assign it to one name; for two positions, write x, y = cuda.grid(2)");
  }
  const Value source = has_items(sequence.type) ? sequence : builder.steady(sequence);
  const Expr length = length_of(builder, source);
  const std::optional<ir::Wide> known = builder.integer(length);
  if (!expected && (!known || *known > kMaxTupleItems)) {
    builder.fail(cat("cannot unpack ", describe(source.type), " here, because its length is not a small constant"));
  }
  const size_t count = expected ? *expected : static_cast<size_t>(*known);
  if (known && *known != count) {
    builder.fail(
        cat("cannot unpack ", counted(static_cast<size_t>(*known), "value"), " into ", counted(count, "target")),
        "write one name for each value");
  }
  if (has_items(source.type)) return items_of(source);
  builder.raise_if(ne(length, ir::int64(static_cast<int64_t>(count))), "ValueError",
                   "wrong number of values to unpack");
  std::vector<Value> items;
  for (size_t k = 0; k < count; ++k) items.push_back(item_at(builder, source, ir::int64(static_cast<int64_t>(k))));
  return items;
}

Value subscript(Builder& builder, const Value& owner, const Value& index) {
  if (has_items(owner.type) && index.type.as(Form::Slice)) return tuple_slice(builder, owner, index);
  if (!has_items(owner.type) && !owner.type.as(Form::Range)) return read(builder, place_of(builder, owner, index));
  const Expr position = position_of(builder, index);
  if (has_items(owner.type) && builder.integer(position)) return tuple_item(builder, owner, position);
  const Value sequence = has_items(owner.type) ? owner : builder.share(owner);
  const Expr length = builder.share(length_of(builder, sequence));
  const Expr wrapped = builder.share(compute(Op::Wrap, position, length));
  builder.raise_if(either(is_negative(wrapped), ge(wrapped, length)), "IndexError",
                   has_items(owner.type) ? "tuple index out of range" : "range index out of range");
  return item_at(builder, sequence, wrapped);
}

void assign_subscript(Builder& builder, const Value& owner, const Value& index, const Value& value) {
  if (has_items(owner.type)) {
    builder.fail("cannot assign to an item of a tuple or a list", "for values that change, use cuda.local.array");
  }
  write(builder, place_of(builder, owner, index), value);
}

}  // namespace lanewise::frontend
