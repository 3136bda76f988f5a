#include "frontend/python/arrays.h"

#include <algorithm>

#include "frontend/python/advice.h"
#include "frontend/python/conversion.h"
#include "frontend/python/encodings/encoded.h"
#include "frontend/python/overlap.h"
#include "frontend/python/promotion.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

Value whole_slice() { return compound(Form::Slice, {{}, {}, {}}); }

Expr index_of(Builder& builder, const Value& index) {
  if (index.type.is<Scalar>() && is_integral(index.scalar())) {
    // Narrower unsigned indices stay non-negative as int64, so they never wrap either.
    return index.scalar() == Scalar::UInt64 ? index.real() : ir::convert(index.real(), Scalar::Int64);
  }
  builder.fail(cat("an index must be an integer or a slice, not ", describe(index.type)),
               advice_for_index(index.type, index.type.is<Scalar>() ? index.real() : nullptr));
}

Expr checked_index(Builder& builder, const Expr& given, const Expr& extent) {
  const Expr index = builder.share(given);
  const Expr wrapped = is_signed(index->type) ? compute(Op::Wrap, index, extent) : index;
  builder.raise_if(ge(ir::convert(wrapped, Scalar::UInt64), ir::convert(extent, Scalar::UInt64)), "IndexError",
                   "index is out of bounds");
  return index;
}

/// The items of `index`, with `...` and missing axes spelled out as whole slices.
std::vector<Value> expand_index(Builder& builder, const View& view, const Value& index) {
  std::vector<Value> items = index.type.as(Form::Tuple) ? items_of(index) : std::vector{index};
  for (Value& item : items) item = plain(builder, std::move(item));
  const auto is_ellipsis = [](const Value& item) { return item.type.as(Form::Ellipsis) != nullptr; };
  const auto used = static_cast<size_t>(std::count_if(
      items.begin(), items.end(), [&](const Value& item) { return !item.type.is<NoneType>() && !is_ellipsis(item); }));
  if (used > view.extents.size()) {
    builder.fail(
        cat(builder.focus.subject.empty() ? "the array" : cat('\'', builder.focus.subject, '\''), " has ",
            counted(view.extents.size(), "dimension"), ", but ", counted(used, "index was", "indices were"), " given"),
        cat("write ", counted(view.extents.size(), "index", "indices"), ", or pass an array of another shape"));
  }
  auto gap = std::find_if(items.begin(), items.end(), is_ellipsis);
  if (gap != items.end()) gap = items.erase(gap);
  items.insert(gap, view.extents.size() - used, whole_slice());
  return items;
}

/// Whether a C-ordered array stays so: integers, then at most one slice of step 1, then whole axes.
bool keeps_order(auto item, auto end) {
  item = std::find_if(item, end, [](const Value& value) { return !value.type.is<Scalar>(); });
  if (item == end) return true;
  const Compound* slice = item->type.as(Form::Slice);
  const ValueType whole = whole_slice().type;
  return slice && slice->items[2].is<NoneType>() &&
         std::all_of(item + 1, end, [&](const Value& value) { return value.type == whole; });
}

void write_number(Builder& builder, const View& view, const Value& value) {
  const Scalar type = view.type.element.scalar();
  const Value stored = convert(builder, value, type);
  if (!is_complex(type)) return builder.perform(Op::Store, {view.buffer, view.offset, stored.real()}, view.type.unit);
  View place = view;
  place.offset = builder.steady(view.offset);
  const Expr imag = builder.steady(stored.imag());
  write_number(builder, part_view(place, part_of(type), 0), number(stored.real()));
  write_number(builder, part_view(place, part_of(type), size_of(part_of(type))), number(imag));
}

void write_record(Builder& builder, View target, const Value& value) {
  if (!value.type.is<RecordType>() || view_of(value).type.element != target.type.element) {
    builder.fail(cat("cannot store ", describe(value.type), " in a record of ", to_string(target.type.element)),
                 "assign its fields one by one");
  }
  target.offset = builder.steady(target.offset);
  const View source = view_of(builder.steady(value));
  for (const Field& field : target.type.element.record()->fields) {
    write(builder, *field_view(target, field.name), read(builder, *field_view(source, field.name)));
  }
}

void require_equal(Builder& builder, const Expr& mismatch) {
  const std::string message = "the shapes of the two sides do not match";
  if (ir::is_constant(mismatch, 1)) builder.fail(message);
  builder.raise_if(mismatch, "ValueError", message);
}

void write_array(Builder& builder, const View& target, const View& source) {
  const Record* record = ir::plain_record(target.type.element);
  if (!record || target.type.element != source.type.element || are_apart(target, source)) {
    return map_elements(builder, array_value(target), {array_value(source)},
                        [](const std::vector<Value>& elements) { return elements[0]; });
  }
  // Only a number can be set aside while elements change places.
  const View stretched = broadcast(builder, source, target.extents);
  for (const Field& field : record->fields)
    write_array(builder, *field_view(target, field.name), *field_view(stretched, field.name));
}

void write_items(Builder& builder, const View& target, const std::vector<Value>& items) {
  require_equal(builder, ne(target.extents[0], ir::int64(static_cast<int64_t>(items.size()))));
  for (size_t k = 1; k < items.size(); ++k) {
    View written = target;
    written.extents[0] = ir::int64(static_cast<int64_t>(k));
    require_apart(builder, written, items[k]);
  }
  for (size_t k = 0; k < items.size(); ++k) {
    write(builder, index_view(builder, target, number(ir::int64(static_cast<int64_t>(k)))), items[k]);
  }
}

}  // namespace

SliceBounds slice_bounds(Builder& builder, const Value& slice, const Expr& extent) {
  const std::vector<Value> items = items_of(slice);
  Expr zero = ir::int64(0), one = ir::int64(1);
  const auto given = [&](size_t k) -> Expr {
    if (items[k].type.is<NoneType>()) return nullptr;
    return builder.folded(ir::convert(index_of(builder, plain(builder, items[k])), Scalar::Int64));
  };
  const Expr first = given(0), last = given(1), stride = given(2);
  if (!first && !last && !stride) return {zero, extent, one};

  const Expr step = stride ? builder.share(stride) : one;
  builder.raise_if(builder.test_zero(stride ? stride : one), "ValueError", "slice step cannot be zero");
  const Expr length = builder.share(extent), down = is_negative(step);
  const Expr lowest = select(down, -one, zero), highest = select(down, length - one, length);
  const auto clamped = [&](const Expr& bound) {
    const std::optional<ir::Wide> known = ir::integer_value(bound);
    if (known && *known == 0 && !stride) return zero;
    if (known && *known >= 0) return compute(Op::Min, bound, highest);
    return compute(Op::Min, compute(Op::Max, compute(Op::Wrap, bound, length), lowest), highest);
  };
  const Expr start = builder.share(first ? clamped(first) : select(down, highest, lowest));
  const Expr distance = (last ? clamped(last) : select(down, lowest, highest)) - start;
  const Expr count = stride ? compute(Op::FloorDiv, distance + step + select(down, one, -one), step) : distance;
  return {start, stride || (first && last) ? compute(Op::Max, count, zero) : count, step};
}

View index_view(Builder& builder, const View& view, const Value& index) {
  if (const auto* name = index.type.as<Text>(); name && ir::plain_record(view.type.element)) {
    if (std::optional<View> field = field_view(view, name->text)) return std::move(*field);
    std::vector<std::string> names;
    for (const Field& field : view.type.element.record()->fields) names.push_back(field.name);
    builder.fail(cat("the record has no field '", name->text, "'; it has ", join(names, ", ")),
                 suggest(name->text, names));
  }
  const std::vector<Value> items = expand_index(builder, view, index);
  View result{view.type, view.buffer};
  std::vector<Expr> element = {view.offset};
  size_t axis = 0;
  for (const Value& item : items) {
    if (item.type.is<NoneType>()) {
      result.extents.push_back(ir::int64(1));
      result.strides.push_back(ir::int64(0));
      continue;
    }
    if (item.type.as(Form::Slice)) {
      const SliceBounds bounds = slice_bounds(builder, item, view.extents[axis]);
      element[0] = element[0] + bounds.start * view.strides[axis];
      result.extents.push_back(bounds.count);
      result.strides.push_back(view.strides[axis] * bounds.step);
    } else {
      Expr position = index_of(builder, item);
      if (builder.definition.checks_bounds) position = checked_index(builder, position, view.extents[axis]);
      element.insert(element.end(), {position, view.extents[axis], view.strides[axis]});
    }
    ++axis;
  }
  result.offset = ir::element(std::move(element), builder.site());
  result.type.ndim = static_cast<int>(result.extents.size());
  const bool dense =
      view.type.order == Order::C ? keeps_order(items.begin(), items.end()) : keeps_order(items.rbegin(), items.rend());
  if (!dense) result.type.order = Order::Any;
  return result;
}

View element_view(Builder& builder, const View& view, std::span<const Expr> indices) {
  return index_view(builder, view, tuple_of_numbers({indices.begin(), indices.end()}));
}

View flat_element_view(Builder& builder, const View& view, const Expr& position) {
  if (view.type.order == Order::C) {
    return element_view(builder, dense_view(view.type, view.buffer, view.offset, {size_of(view)}), {&position, 1});
  }
  std::vector<Expr> indices(view.extents.size());
  Expr rest = position;
  for (size_t axis = indices.size(); axis-- > 1;) {
    rest = builder.share(rest);
    indices[axis] = compute(Op::Mod, rest, view.extents[axis]);
    rest = compute(Op::FloorDiv, rest, view.extents[axis]);
  }
  if (!indices.empty()) indices[0] = rest;
  return element_view(builder, view, indices);
}

View part_view(const View& view, const DType& element, int64_t bytes) {
  int unit = std::min(view.type.unit, element.alignment());
  while (bytes % unit != 0 || element.size() % unit != 0) unit /= 2;
  View result = with_unit(view, unit);
  result.offset = result.offset + ir::int64(bytes / unit);
  if (element.size() != view.type.element.size()) result.type.order = Order::Any;
  result.type.element = element;
  return result;
}

std::optional<View> field_view(const View& view, const std::string& name) {
  const Record* record = ir::plain_record(view.type.element);
  if (!record) return std::nullopt;
  const auto field =
      std::find_if(record->fields.begin(), record->fields.end(), [&](const Field& f) { return f.name == name; });
  if (field == record->fields.end()) return std::nullopt;
  View result = part_view(view, field->type, field->offset);
  std::vector<Expr> extents(field->shape.size());
  std::transform(field->shape.begin(), field->shape.end(), extents.begin(), ir::int64);
  View inner = dense_view(result.type, result.buffer, result.offset, std::move(extents));
  if (view.extents.empty()) return inner;
  result.extents.insert(result.extents.end(), inner.extents.begin(), inner.extents.end());
  result.strides.insert(result.strides.end(), inner.strides.begin(), inner.strides.end());
  result.type.ndim = static_cast<int>(result.extents.size());
  return result;
}

View dense_view(ArrayType type, Expr buffer, Expr offset, std::vector<Expr> extents) {
  type.ndim = static_cast<int>(extents.size());
  type.order = Order::C;
  std::vector<Expr> strides(extents.size());
  Expr stride = ir::int64(type.element.size() / type.unit);
  for (size_t axis = extents.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride = stride * extents[axis];
  }
  return {std::move(type), std::move(buffer), std::move(offset), std::move(extents), std::move(strides)};
}

View constant_view(Builder& builder, const CapturedArray& array, const std::string& name) {
  const ir::BufferId id = builder.program.buffer({.name = name,
                                                  .space = Space::Constant,
                                                  .element = part_of(array.type.element.scalar()),
                                                  .bytes = static_cast<int64_t>(array.contents.size()),
                                                  .contents = array.contents,
                                                  .span = builder.focus.span});
  std::vector<Expr> extents(array.shape.size());
  std::transform(array.shape.begin(), array.shape.end(), extents.begin(), ir::int64);
  return dense_view(array.type, ir::buffer(id), ir::int64(0), std::move(extents));
}

Expr size_of(const View& view) {
  Expr size = ir::int64(1);
  for (const Expr& extent : view.extents) size = size * extent;
  return size;
}

Value read(Builder& builder, const View& view) {
  Value array = array_value(view);
  if (!view.extents.empty()) return array;
  if (ir::encoding_of(view.type.element)) return read_encoded(builder, view);
  if (view.type.element.record()) return {RecordType{*array.type.as<ArrayType>()}, std::move(array.parts)};
  const Scalar type = view.type.element.scalar();
  if (!is_complex(type)) return number(ir::load(type, view.buffer, view.offset, view.type.unit, builder.site()));
  View place = view;
  place.offset = builder.steady(view.offset);
  const auto part = [&](int bytes) { return read(builder, part_view(place, part_of(type), bytes)).real(); };
  return complex_number(part(0), part(size_of(part_of(type))));
}

void require_writable(Builder& builder, const View& view) {
  if (view.type.space != Space::Constant) return;
  builder.fail(cat("cannot write to '", builder.focus.subject, "', which is constant"),
               "a NumPy array that a kernel captures is frozen when it compiles; pass the array as an argument");
}

void write(Builder& builder, const View& view, const Value& value) {
  require_writable(builder, view);
  Value source = plain(builder, value);
  if (const auto* array = source.type.as<ArrayType>(); array && array->ndim == 0)
    source = read(builder, view_of(source));
  if (view.extents.empty()) {
    if (ir::encoding_of(view.type.element)) return write_encoded(builder, view, source);
    if (view.type.element.record()) return write_record(builder, view, source);
    if (dtype_holding(source.type)) return write_number(builder, view, source);
    builder.fail(cat("cannot store ", describe(source.type), " in one ", to_string(view.type.element), " element"),
                 source.type.is<Text>() ? "it holds numbers; keep text in an array of dtype 'U20' or the like"
                                        : advice_for_number(source.type));
  }
  const View target = view_of(builder.share(array_value(view)));
  source = builder.share(source);
  if (source.type.is<ArrayType>()) return write_array(builder, target, view_of(source));
  if (source.type.as(Form::Tuple) || source.type.as(Form::Vector))
    return write_items(builder, target, items_of(source));
  for_each_index(builder, target.extents, [&](std::span<const Expr> indices) {
    write(builder, element_view(builder, target, indices), source);
  });
}

void for_each_index(Builder& builder, const std::vector<Expr>& extents,
                    const std::function<void(std::span<const Expr>)>& body) {
  std::vector<Expr> indices;
  const std::function<void()> descend = [&] {
    if (indices.size() == extents.size()) return body(indices);
    builder.repeat(extents[indices.size()], [&](const Expr& index) {
      indices.push_back(index);
      descend();
    });
  };
  descend();
}

View broadcast(Builder& builder, const View& source, const std::vector<Expr>& extents) {
  const Expr zero = ir::int64(0), one = ir::int64(1);
  View result{source.type, source.buffer, source.offset, extents, std::vector(extents.size(), zero)};
  result.type.ndim = static_cast<int>(extents.size());
  result.type.order = Order::Any;
  Expr mismatch = ir::boolean(false);
  for (size_t back = 1; back <= source.extents.size(); ++back) {
    const Expr& extent = source.extents[source.extents.size() - back];
    if (back > extents.size()) {
      mismatch = either(mismatch, ne(extent, one));
      continue;
    }
    const size_t axis = extents.size() - back;
    const Expr& stride = source.strides[source.strides.size() - back];
    if (ir::equal(extent, extents[axis])) {
      result.strides[axis] = stride;
    } else {
      mismatch = either(mismatch, both(ne(extent, extents[axis]), ne(extent, one)));
      result.strides[axis] = builder.share(select(eq(extent, one), zero, stride));
    }
  }
  require_equal(builder, mismatch);
  return result;
}

}  // namespace lanewise::frontend
