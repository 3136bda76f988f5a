// Python's built-in functions and the `operator` module.
#include <algorithm>
#include <cstdlib>

#include "frontend/python/complex.h"
#include "frontend/python/encodings/narrow_floats.h"
#include "frontend/python/encodings/text.h"
#include "frontend/python/intrinsics/invocation.h"
#include "frontend/python/operators.h"
#include "frontend/python/sequences.h"

namespace lanewise::frontend {
namespace {

using enum Scalar;
using syntax::Operator;

Value make_range(Invocation& call) {
  const size_t count = call.has(2) ? 3 : call.has(1) ? 2 : 1;
  const Overload overloads[] = {Overload(count, Int32), Overload(count, Int64), Overload(count, UInt64)};
  if (call[0].type.is<ArrayType>()) call.reject(0, "a number", "to count its elements, write range(len(a))");
  std::vector<Expr> bounds = call.resolved(overloads);
  if (count == 1) bounds.insert(bounds.begin(), like(bounds[0], 0));
  if (count < 3) bounds.push_back(like(bounds[0], 1));
  if (ir::is_constant(bounds[2], 0)) call.reject(2, "anything but 0");
  call.builder.raise_if(call.builder.test_zero(bounds[2]), "ValueError", "range() arg 3 must not be zero");
  return compound(Form::Range, items_of(tuple_of_numbers(bounds)));
}

/// Combines the items of `sequence` from the left. Without an `initial` value it starts with the first.
Value fold(Builder& builder, const Value& sequence, std::optional<Value> initial,
           const std::function<Value(const Value&, const Value&)>& combine) {
  if (sequence.type.as(Form::Tuple)) {
    int depth = 0;
    for (const Value& item : items_of(sequence)) {
      if (++depth % kMaxChainLength == 0) initial = builder.share(*initial);
      initial = initial ? combine(*initial, item) : item;
    }
    if (!initial) builder.fail("the tuple is empty");
    return *initial;
  }
  const Value items = builder.share(sequence);
  const Expr length = builder.share(length_of(builder, items));
  if (!initial) {
    builder.raise_if(is_zero(length), "ValueError", "the sequence is empty");
    initial = item_at(builder, items, ir::int64(0));
  }
  ValueType type;
  builder.collect([&] { type = combine(*initial, item_at(builder, items, ir::int64(0))).type; });
  Value total = builder.variables(type);
  builder.assign(total, convert(builder, *initial, type));
  builder.repeat(length, [&](const Expr& index) {
    builder.assign(total, convert(builder, combine(total, item_at(builder, items, index)), type));
  });
  return total;
}

Value min_or_max(Invocation& call, Op op) {
  std::vector<Value> values = items_of(call[0]);
  for (Value& value : values) value = plain(call.builder, std::move(value));
  if (values.size() == 2 && is_bfloat16(values[0].type) && is_bfloat16(values[1].type))
    return {values[0].type, {compute(op, values[0].real(), values[1].real())}};
  const auto is_real_float = [](const Value& value) { return value.type.is<Scalar>() && is_float(value.scalar()); };
  // Only for exactly two floats does numba use the GPU's instruction, which skips a NaN on either side.
  if (values.size() == 2 && std::all_of(values.begin(), values.end(), is_real_float)) {
    const Scalar type = promote(values[0].scalar(), values[1].scalar());
    return number(compute(op, ir::convert(values[0].real(), type), ir::convert(values[1].real(), type)));
  }
  return fold(call.builder, values.size() == 1 ? values[0] : tuple(values), std::nullopt,
              [&](const Value& a, const Value& b) { return extreme(call.builder, op, a, b); });
}

Value round_number(Invocation& call) {
  if (!call.has(1)) {
    const Expr& x = call.real(0);
    return number(ir::convert(is_float(x->type) ? compute(Op::Rint, x) : x, Int64));
  }
  Builder& builder = call.builder;
  const Overload overloads[] = {{Float32, Int64}, {Float64, Int64}};
  const std::vector<Expr> operands = call.resolved(overloads);
  const Expr x = builder.share(operands[0]), digits = builder.share(builder.folded(operands[1]));
  const Expr wide = ir::convert(x, Float64), ten = like(wide, 10), exact_limit = ir::int64(22);
  // 1e22 is the largest power of ten that a float64 holds exactly, so larger scales are applied in two steps.
  const Expr is_large = gt(digits, exact_limit), is_coarse = is_negative(digits);
  const Expr scale =
      builder.share(integer_power(builder, ten, select(is_large, digits - exact_limit, absolute(digits))));
  const Expr rest = select(is_large, like(wide, 1e22), like(wide, 1));
  const Expr scaled = builder.share(select(is_coarse, wide / scale, wide * scale * rest));
  const Expr whole = compute(Op::Rint, scaled);
  return number(
      select(is_finite(scaled), ir::convert(select(is_coarse, whole * scale, whole / rest / scale), x->type), x));
}

Value to_float(Invocation& call) {
  if (const auto* text = call[0].type.as<Text>()) {
    char* end = nullptr;
    const double value = std::strtod(text->text.c_str(), &end);
    if (text->text.empty() || *end != '\0') call.reject(0, "a number, or one written out such as \"inf\",");
    return number(ir::real_constant(Float64, value));
  }
  return number(is_float(call.real(0)->type) ? call.real(0) : call.as(0, Float64));
}

Value to_complex(Invocation& call) {
  if (!call.has(1)) return convert(call.builder, call[0], call.number(0).scalar() == Float32 ? Complex64 : Complex128);
  const Scalar part = call.real(0)->type == Float32 && call.real(1)->type == Float32 ? Float32 : Float64;
  return complex_number(call.as(0, part), call.as(1, part));
}

/// The classes of times have no unit, and stand for every one.
bool is_of_class(const ValueType& type, const DType& element) {
  const auto time = format_of<ir::TimeFormat>(type);
  return dtype_holding(type) == element ||
         (time && element == ir::encoded_element(ir::TimeFormat{time->is_date, ir::TimeUnit::Generic}));
}

bool is_instance(Invocation& call, const ValueType& type, const Value& kind) {
  if (kind.type.as(Form::Tuple)) {
    const std::vector<Value> kinds = items_of(kind);
    return std::any_of(kinds.begin(), kinds.end(), [&](const Value& one) { return is_instance(call, type, one); });
  }
  const auto* scalar = type.as<Scalar>();
  if (const auto* element = kind.type.as<DType>()) return is_of_class(type, *element);
  const std::string name =
      kind.type.is<const Intrinsic*>() ? display_name(**kind.type.as<const Intrinsic*>()) : describe(kind.type);
  if (name == "bool") return scalar && *scalar == Bool;
  if (name == "int") return scalar && is_integral(*scalar);
  if (name == "float") return (scalar && is_float(*scalar)) || format_of<ir::NarrowFloat>(type);
  if (name == "complex") return scalar && is_complex(*scalar);
  if (name == "tuple") return type.as(Form::Tuple) != nullptr;
  if (const auto* object = kind.type.as<Object>(); object && object->name == "numpy.ndarray")
    return type.is<ArrayType>();
  call.reject(1, "a number's type, tuple or numpy.ndarray");
}

void add_numbers(Table& table) {
  table.add("builtins.bool", "x", [](Invocation& call) { return number(truth(call.builder, call.exact(0))); });
  table.add("builtins.int", "x",
            [](Invocation& call) { return number(is_integer(call.real(0)->type) ? call.real(0) : call.as(0, Int64)); });
  table.add("builtins.float", "x", to_float);
  table.add("builtins.complex", "real imag?", to_complex);
  table.add("builtins.abs", "x", [](Invocation& call) { return magnitude(call.number(0)); });
  table.add("builtins.round", "number ndigits?", round_number);
  table.add("builtins.min", "*values", [](Invocation& call) { return min_or_max(call, Op::Min); });
  table.add("builtins.max", "*values", [](Invocation& call) { return min_or_max(call, Op::Max); });
  table.add("builtins.pow", "base exp",
            [](Invocation& call) { return binary(call.builder, Operator::Power, call[0], call[1]); });
  table.add("builtins.divmod", "x y", [](Invocation& call) {
    const Value x = call.builder.share(call.number(0)), y = call.builder.share(call.number(1));
    return tuple({binary(call.builder, Operator::FloorDivide, x, y), binary(call.builder, Operator::Modulo, x, y)});
  });
  table.add("builtins.isinstance", "object type", [](Invocation& call) {
    const bool is_optional = call.exact(0).type.as(Form::Optional) != nullptr;
    Value object = is_optional ? items_of(call.exact(0))[1] : call.exact(0);
    // Only a member such as an IntEnum's is an instance of its value's type.
    const Object* enumeration = enumeration_of(object.type);
    if (enumeration && enumeration->role == Object::Role::MixedEnumeration) object = plain(call.builder, object);
    const Expr matches = ir::boolean(is_instance(call, object.type, call[1]));
    return number(is_optional ? both(matches, call.exact(0).parts[0]) : matches);
  });
  table.add("builtins.type", "object", [](Invocation& call) {
    return Value{*dtype_holding((call[0].type.as(Form::Encoded) ? call[0] : call.number(0)).type)};
  });
}

void add_iteration(Table& table) {
  table.add("builtins.range", "start stop? step?", make_range);
  table.alias("numba.prange", "builtins.range");
  table.add("numba.literal_unroll", "items", [](Invocation& call) { return call[0]; });
  table.add("builtins.len", "object", [](Invocation& call) {
    if (call[0].type.is<Scalar>()) call.reject(0, "an array, a tuple or a range", "a single number has no length");
    return number(text_format_for(call[0].type) ? text_length(call.builder, call[0])
                                                : length_of(call.builder, call[0]));
  });
  table.add("builtins.tuple", "items", [](Invocation& call) { return tuple(unpack(call.builder, call[0])); });
  table.add("builtins.slice", "start stop? step?", [](Invocation& call) {
    const auto bound = [&](size_t k) { return call.has(k) ? number(call.integer(k)) : Value{}; };
    return compound(Form::Slice, call.is_given(1) ? std::vector{bound(0), bound(1), bound(2)}
                                                  : std::vector{Value{}, bound(0), Value{}});
  });
  table.add("builtins.enumerate", "iterable start?", [](Invocation& call) {
    return compound(Form::Enumerate,
                    {call[0], number(call.has(1) ? ir::convert(call.integer(1), Int64) : ir::int64(0))});
  });
  table.add("builtins.zip", "*iterables", [](Invocation& call) {
    std::vector<Value> items = items_of(call[0]);
    for (Value& item : items) item = plain(call.builder, std::move(item));
    return compound(Form::Zip, std::move(items));
  });
  table.add("builtins.reversed", "sequence", [](Invocation& call) { return compound(Form::Reversed, {call[0]}); });
  table.add("builtins.sum", "iterable start?", [](Invocation& call) {
    return fold(call.builder, call[0], call.has(1) ? call.number(1) : number(ir::int64(0)),
                [&](const Value& a, const Value& b) { return binary(call.builder, Operator::Add, a, b); });
  });
  for (const bool all : {false, true}) {
    table.add(all ? "builtins.all" : "builtins.any", "iterable", [all](Invocation& call) {
      return fold(call.builder, call[0], number(ir::boolean(all)), [&](const Value& a, const Value& b) {
        return number(compute(all ? Op::AndThen : Op::OrElse, a.real(), truth(call.builder, b)));
      });
    });
  }
}

void add_operators(Table& table) {
  using enum Operator;
  using Row = std::pair<std::string, Operator>;
  for (const auto& [name, op] : {Row{"add", Add},
                                 {"sub", Subtract},
                                 {"mul", Multiply},
                                 {"truediv", Divide},
                                 {"floordiv", FloorDivide},
                                 {"mod", Modulo},
                                 {"pow", Power},
                                 {"lshift", ShiftLeft},
                                 {"rshift", ShiftRight},
                                 {"and_", BitAnd},
                                 {"or_", BitOr},
                                 {"xor", BitXor},
                                 {"matmul", MatrixMultiply}}) {
    table.add("operator." + name, "a b",
              [op = op](Invocation& call) { return binary(call.builder, op, call[0], call[1]); });
    table.alias("operator.i" + name.substr(0, name.find('_')), "operator." + name);
  }
  for (const auto& [name, op] : {Row{"eq", Equal},
                                 {"ne", NotEqual},
                                 {"lt", Less},
                                 {"le", LessEqual},
                                 {"gt", Greater},
                                 {"ge", GreaterEqual},
                                 {"is_", Is},
                                 {"is_not", IsNot}}) {
    table.add("operator." + name, "a b",
              [op = op](Invocation& call) { return number(compare(call.builder, op, call.exact(0), call.exact(1))); });
  }
  for (const auto& [name, op] : {Row{"neg", Negate}, {"pos", Plus}, {"invert", Invert}, {"not_", Not}}) {
    table.add("operator." + name, "a", [op = op](Invocation& call) { return unary(call.builder, op, call.exact(0)); });
  }
  table.alias("operator.abs", "builtins.abs");
  table.alias("operator.truth", "builtins.bool");
}

}  // namespace

Value magnitude(const Value& value) {
  if (is_complex(value.scalar())) return number(modulus(value));
  if (value.scalar() == Bool) return number(ir::convert(value.real(), Int8));
  return is_unsigned(value.scalar()) ? value : number(absolute(value.real()));
}

Value extreme(Builder& builder, Op op, const Value& a, const Value& b) {
  if (const Value x = plain(builder, a), y = plain(builder, b); x.type.as(Form::Encoded) && y.type.as(Form::Encoded)) {
    if (const std::optional<ValueType> type = unify(x.type, y.type)) {
      const Value kept = builder.share(convert(builder, x, *type)), other = builder.share(convert(builder, y, *type));
      return select_value(builder, compare(builder, op == Op::Min ? Operator::Less : Operator::Greater, other, kept),
                          other, kept);
    }
  }
  const Value first = numeric(builder, a), second = numeric(builder, b);
  for (const Value* value : {&first, &second}) {
    if (!value->type.is<Scalar>() || is_complex(value->scalar())) {
      builder.fail(cat(ir::info(op).text, "() expects real numbers, got ", describe(value->type)));
    }
  }
  const Scalar type = promote(first.scalar(), second.scalar());
  Expr x = ir::convert(first.real(), type), y = ir::convert(second.real(), type);
  if (type == Bool) return number(op == Op::Min ? x & y : x | y);
  if (is_integer(type)) return number(compute(op, x, y));
  if (join_as_float(first.type, second.type)) {
    const Expr u = ir::convert(builder.share(first.real()), type), v = ir::convert(builder.share(second.real()), type);
    return as_joined_integer(builder, number(select(op == Op::Min ? lt(v, u) : gt(v, u), v, u)));
  }
  x = builder.share(x);
  y = builder.share(y);
  return number(select(op == Op::Min ? lt(y, x) : gt(y, x), y, x));
}

void add_builtins(Table& table) {
  add_numbers(table);
  add_iteration(table);
  add_operators(table);
}

}  // namespace lanewise::frontend
