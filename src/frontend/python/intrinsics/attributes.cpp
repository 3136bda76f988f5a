// The attributes and methods of numbers, types, ranges and arrays.
#include <algorithm>

#include "frontend/python/arrays.h"
#include "frontend/python/encodings/narrow_floats.h"
#include "frontend/python/intrinsics/invocation.h"

namespace lanewise::frontend {
namespace {

using enum Scalar;

Value reinterpret_number(Invocation& call) {
  const DType type = call.dtype(1);
  const Expr bits = format_of<ir::NarrowFloat>(call[0].type)  ? narrow_bits(call.builder, call[0])
                    : format_of<ir::TimeFormat>(call[0].type) ? call[0].real()
                                                              : call.real(0);
  const ValueType wanted = element_type(type);
  const auto narrow = format_of<ir::NarrowFloat>(wanted);
  const bool is_time = format_of<ir::TimeFormat>(wanted).has_value();
  const Scalar to = narrow || is_time ? type.record()->fields[0].type.scalar() : type.scalar();
  if ((type.record() && !narrow && !is_time) || is_complex(to) || to == Bool || bits->type == Bool ||
      size_of(to) != size_of(bits->type)) {
    call.reject(1, cat("an integer or float type of ", counted(size_of(bits->type), "byte")));
  }
  return narrow ? narrow_from_bits(call.builder, ir::bitcast(bits, to), *narrow)
                : Value{wanted, {ir::bitcast(bits, to)}};
}

/// Whoever writes `float32(a * b) + c` asks for two roundings.
Expr never_fused(const Expr& value) {
  if (value->op == Op::Neg) return compute(Op::Neg, never_fused(value->operands[0]));
  return value->op == Op::Mul && value->type != Scalar::Float16 ? ir::make(Op::RoundedMul, value->operands) : value;
}

/// `timedelta64(count, "s")` and its like.
Value make_time(Invocation& call, ir::TimeFormat format) {
  const Value& value = call[1];
  if (call.has(2)) {
    const auto* unit = call[2].type.as<Text>();
    const auto named = unit ? ir::encoding_named(cat("timedelta64[", unit->text, ']')) : std::nullopt;
    if (!named) call.reject(2, R"(a unit such as "D" or "ms")");
    format.unit = std::get<ir::TimeFormat>(*named).unit;
  } else if (const auto given = format_of<ir::TimeFormat>(value.type); given && format.unit == ir::TimeUnit::Generic) {
    format.unit = given->unit;
  }
  if (value.type == ValueType(Text{"NaT"}))
    return {encoded_type(format), {ir::int64(std::numeric_limits<int64_t>::min())}};
  if (value.type.is<Text>()) call.reject(1, "a count", "a kernel cannot parse a date; make it outside, or pass it in");
  return convert(call.builder, value, encoded_type(format));
}

Value cast(Invocation& call) {
  const DType type = call.dtype(0);
  if (ir::plain_record(type))
    call.builder.fail("a kernel cannot make a record", "declare a cuda.local.array of one record");
  const ValueType wanted = element_type(type);
  if (const auto time = format_of<ir::TimeFormat>(wanted)) return make_time(call, *time);
  if (call.is_given(2)) call.builder.fail(cat(to_string(type), "() takes 1 argument, but 2 were given"));
  if (wanted.as(Form::Encoded) || call[1].type.as(Form::Encoded)) return convert(call.builder, call[1], wanted);
  if (!call[1].type.is<Scalar>()) {
    call.builder.fail(cat("cannot convert ", describe(call[1].type), " to ", to_string(type)),
                      call[1].type.is<ArrayType>() ? "convert its elements one at a time" : "");
  }
  const bool rounds = is_float(type.scalar()) && is_float(call[1].scalar());
  return convert(call.builder, rounds ? number(never_fused(call[1].real())) : call[1], type.scalar());
}

void add_scalars(Table& table) {
  table.add_property("number.real", "self", [](Invocation& call) { return number(call.number(0).real()); });
  table.add_property("number.imag", "self", [](Invocation& call) {
    return number(is_complex(call.number(0).scalar()) ? call[0].imag() : like(call[0].real(), 0));
  });
  table.add_property("number.dtype", "self", [](Invocation& call) { return Value{*dtype_holding(call[0].type)}; });
  table.alias("number.conjugate", "numpy.conjugate");
  table.add("number.view", "self dtype", reinterpret_number);
  table.add("number.bit_count", "self",
            [](Invocation& call) { return number(compute(Op::PopCount, magnitude(number(call.integer(0))).real())); });
  table.add("number.item", "self", [](Invocation& call) { return call[0]; });
  table.add("numpy.real", "val", table.rows.at("number.real").lower);
  table.add("numpy.imag", "val", table.rows.at("number.imag").lower);

  table.add("dtype.__call__", "self value unit?", cast);
  table.add_property("dtype.type", "self", [](Invocation& call) { return call[0]; });
  table.add_property("dtype.itemsize", "self",
                     [](Invocation& call) { return number(ir::int64(call.dtype(0).size())); });
  table.add_property("dtype.kind", "self", [](Invocation& call) {
    const std::string name = to_string(call.dtype(0));
    // By NumPy's letters, which ml_dtypes follows in calling a bfloat16 "V".
    const bool is_void = name.starts_with("record") || name.starts_with("bfloat") || name.starts_with("float8_e4") ||
                         name.starts_with("float8_e8");
    return Value{Text{is_void                    ? "V"
                      : name.starts_with("date") ? "M"
                      : name.starts_with("time") ? "m"
                                                 : name.substr(0, 1)}};
  });
  table.add("numpy.dtype", "dtype", [](Invocation& call) { return Value{call.dtype(0)}; });

  size_t part = 0;
  for (const char* name : {"range.start", "range.stop", "range.step"}) {
    table.add_property(name, "self", [k = part++](Invocation& call) { return number(call[0].parts[k]); });
  }
}

/// Integers, given one by one or as a tuple.
std::vector<Expr> integers(Invocation& call, size_t k) {
  std::vector<Value> items = items_of(call[k]);
  if (items.size() == 1 && items[0].type.as(Form::Tuple)) items = items_of(items[0]);
  std::vector<Expr> values;
  for (const Value& item : items) {
    if (!item.type.is<Scalar>() || !is_integer(item.scalar())) call.reject(k, "integers");
    values.push_back(call.builder.share(call.builder.folded(ir::convert(item.real(), Int64))));
  }
  return values;
}

View contiguous(Invocation& call) {
  View view = call.array(0);
  if (view.type.order != Order::C)
    call.reject(0, "a C-contiguous array", "anything else would need a copy; .flat works on any array");
  return view;
}

Value reshape(Invocation& call) {
  const View view = view_of(call.builder.share(array_value(contiguous(call))));
  const std::vector<Expr> given = integers(call, 1);
  Expr known = ir::int64(1);
  for (const Expr& extent : given) known = known * select(is_negative(extent), ir::int64(1), extent);
  std::vector<Expr> extents;
  for (const Expr& extent : given) {
    extents.push_back(
        call.builder.share(select(is_negative(extent), compute(Op::FloorDiv, size_of(view), known), extent)));
  }
  const View result = dense_view(view.type, view.buffer, view.offset, std::move(extents));
  call.builder.raise_if(ne(size_of(result), size_of(view)), "ValueError", "total size of new array must be unchanged");
  return array_value(result);
}

View reversed_axes(View view) {
  std::reverse(view.extents.begin(), view.extents.end());
  std::reverse(view.strides.begin(), view.strides.end());
  if (view.type.order != Order::Any) view.type.order = view.type.order == Order::C ? Order::Fortran : Order::C;
  return view;
}

Value transpose(Invocation& call) {
  const View view = call.array(0);
  const std::vector<Expr> axes = integers(call, 1);
  if (axes.empty()) return array_value(reversed_axes(view));
  View result{view.type, view.buffer, view.offset};
  result.type.order = Order::Any;
  std::vector<bool> used(view.extents.size());
  for (const Expr& given : axes) {
    const auto axis = call.builder.required_integer(compute(Op::Wrap, given, ir::int64(view.type.ndim)));
    if (!axis || *axis < 0 || *axis >= view.type.ndim || used[*axis] || axes.size() != used.size()) {
      call.reject(1, "each axis once, as a constant,");
    }
    used[*axis] = true;
    result.extents.push_back(view.extents[*axis]);
    result.strides.push_back(view.strides[*axis]);
  }
  return array_value(result);
}

Value reinterpret_array(Invocation& call) {
  const DType element = call.dtype(1);
  View view = call.array(0);
  const int64_t old_size = view.type.element.size();
  if (element.size() == old_size) return array_value(part_view(view, element, 0));
  if (view.type.order == Order::Any || view.extents.empty())
    call.reject(0, "a contiguous array, because the element's size changes,");
  const Order order = view.type.order;
  const size_t axis = order == Order::C ? view.extents.size() - 1 : 0;
  view = part_view(view, element, 0);
  view.type.order = order;
  const Expr bytes = view.extents[axis] * ir::int64(old_size), new_size = ir::int64(element.size());
  if (element.size() != 0 && old_size % element.size() != 0) {
    call.builder.raise_if(negation(is_zero(compute(Op::Mod, bytes, new_size))), "ValueError",
                          "the array's bytes do not divide into elements of the view's type");
  }
  view.extents[axis] = compute(Op::FloorDiv, bytes, new_size);
  view.strides[axis] = ir::int64(element.size() / view.type.unit);
  const bool starts_aligned = view.type.space != Space::Global && view.type.space != Space::Generic;
  if (!starts_aligned || order != Order::C || view.type.unit == element.alignment()) return array_value(view);
  // This is how bytes of shared memory are carved up. Atomics and speed both need the result to be known as aligned.
  const Expr offset = call.builder.share(view.offset), ratio = ir::int64(element.alignment() / view.type.unit);
  call.builder.raise_if(negation(is_zero(compute(Op::Mod, offset, ratio))), "ValueError",
                        "the view is not aligned for its type");
  view.type.unit = element.alignment();
  return array_value(dense_view(view.type, view.buffer, compute(Op::FloorDiv, offset, ratio), view.extents));
}

Value complex_part(Invocation& call, bool imaginary) {
  const View view = call.array(0);
  const Scalar type = view.type.element.scalar();
  if (is_complex(type)) return array_value(part_view(view, part_of(type), imaginary ? size_of(part_of(type)) : 0));
  if (imaginary) call.reject(0, "an array of complex numbers");
  return call[0];
}

/// `carray` and `farray`.
Value array_at_pointer(Invocation& call, Order order) {
  if (!call[0].type.as(Form::Pointer)) call.reject(0, "a pointer");
  const std::vector<Value> pointer = items_of(call[0]);
  const View memory = view_of(pointer[0]);
  if (call.has(2) && call.dtype(2) != memory.type.element) call.reject(2, "the type that the pointer points to");
  Invocation shaped = call.with({call[0], tuple({call[1]})});
  std::vector<Expr> extents = integers(shaped, 1);
  if (order == Order::Fortran) std::ranges::reverse(extents);
  const View view =
      dense_view(memory.type, memory.buffer, memory.offset + pointer[1].real() * memory.strides[0], std::move(extents));
  return array_value(order == Order::C ? view : reversed_axes(view));
}

Value pointer_to_array(Invocation& call) {
  const View view = call.array(0);
  if (view.type.order == Order::Any) call.reject(0, "a contiguous array");
  ArrayType flat = view.type;
  flat.ndim = 1;
  flat.order = Order::C;
  const Value memory = array_value(dense_view(flat, view.buffer, view.offset, {size_of(view)}));
  return compound(Form::Pointer, {memory, number(ir::int64(0))});
}

void add_views(Table& table) {
  table.add("ffi.from_buffer", "array", pointer_to_array);
  const auto property = [&](const std::string& name, Value (*get)(const View&)) {
    table.add_property("array." + name, "self", [get](Invocation& call) { return get(call.array(0)); });
  };
  property("shape", [](const View& view) { return tuple_of_numbers(view.extents); });
  property("strides", [](const View& view) { return tuple_of_numbers(with_unit(view, 1).strides); });
  property("size", [](const View& view) { return number(size_of(view)); });
  property("ndim", [](const View& view) { return number(ir::int64(view.type.ndim)); });
  property("dtype", [](const View& view) { return Value{view.type.element}; });
  property("itemsize", [](const View& view) { return number(ir::int64(view.type.element.size())); });
  property("nbytes", [](const View& view) { return number(size_of(view) * ir::int64(view.type.element.size())); });
  property("T", [](const View& view) { return array_value(reversed_axes(view)); });
  property("flat", [](const View& view) { return compound(Form::Flat, {array_value(view)}); });
  table.add_property("array.real", "self", [](Invocation& call) { return complex_part(call, false); });
  table.add_property("array.imag", "self", [](Invocation& call) { return complex_part(call, true); });
  table.add("numba.carray", "ptr shape dtype?", [](Invocation& call) { return array_at_pointer(call, Order::C); });
  table.add("numba.farray", "ptr shape dtype?",
            [](Invocation& call) { return array_at_pointer(call, Order::Fortran); });
  table.add("array.reshape", "self *shape", reshape);
  table.add("array.transpose", "self *axes", transpose);
  table.add("array.view", "self dtype", reinterpret_array);
  table.add("array.ravel", "self", [](Invocation& call) {
    const View view = contiguous(call);
    return array_value(dense_view(view.type, view.buffer, view.offset, {size_of(view)}));
  });
  table.add("array.fill", "self value", [](Invocation& call) {
    write(call.builder, call.array(0), call[1].type.as(Form::Encoded) ? call[1] : call.number(1));
    return Value{};
  });
  table.add("array.item", "self", [](Invocation& call) {
    const View view = view_of(call.builder.steady(array_value(call.array(0))));
    call.builder.raise_if(ne(size_of(view), ir::int64(1)), "ValueError", "item() needs an array of one element");
    return read(call.builder, flat_element_view(call.builder, view, ir::int64(0)));
  });
  for (const char* name : {"shape", "size", "ndim"})
    table.add(cat("numpy.", name), "a", table.rows.at(cat("array.", name)).lower);
  for (const char* name : {"reshape", "transpose", "ravel"}) table.alias(cat("numpy.", name), cat("array.", name));
}

}  // namespace

void add_attributes(Table& table) {
  // A call with a constant name is an attribute, and never gets here.
  table.add("builtins.getattr", "object name", [](Invocation& call) -> Value { call.reject(1, "a constant string"); });
  add_scalars(table);
  add_views(table);
}

}  // namespace lanewise::frontend
