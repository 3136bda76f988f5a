#include "bindings/language/constants.h"

#include "bindings/arrays/dtypes.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

using frontend::Value;

ir::Wide integer_of(nb::handle object) {
  const nb::int_ whole(object);
  int64_t with_sign = 0;
  uint64_t without = 0;
  if (nb::try_cast(whole, with_sign)) return with_sign;
  if (nb::try_cast(whole, without)) return without;
  throw Error("this integer does not fit in 64 bits; write it as a float");
}

Value number_of(nb::handle object, Scalar type) {
  const auto real = [&](nb::handle part) {
    return ir::real_constant(part_of(type), nb::cast<double>(nb::float_(part)));
  };
  if (is_complex(type)) return frontend::complex_number(real(object.attr("real")), real(object.attr("imag")));
  return frontend::number(is_float(type) ? real(object) : ir::constant(type, integer_of(object)));
}

Value bytes_of(const nb::bytes& bytes) {
  const auto length = std::max<size_t>(bytes.size(), 1);
  Value text{frontend::encoded_type(ir::TextFormat{true, static_cast<int64_t>(length)})};
  for (size_t k = 0; k < length; ++k) text.parts.push_back(ir::constant(Scalar::UInt8, bytes.c_str()[k]));
  return text;
}

}  // namespace

std::optional<Value> constant_of(nb::handle object) {
  if (object.is_none()) return Value{};
  if (object.is(nb::ellipsis())) return frontend::compound(frontend::Form::Ellipsis, {});
  if (nb::isinstance<nb::str>(object)) return Value{frontend::Text{text_of(object)}};
  if (PyBool_Check(object.ptr())) return number_of(object, Scalar::Bool);
  if (PyLong_Check(object.ptr())) {
    return number_of(object,
                     ir::Interval::of(Scalar::Int64).contains(integer_of(object)) ? Scalar::Int64 : Scalar::UInt64);
  }
  if (PyFloat_Check(object.ptr())) return number_of(object, Scalar::Float64);
  if (PyComplex_Check(object.ptr())) return number_of(object, Scalar::Complex128);
  if (PyBytes_Check(object.ptr())) return bytes_of(nb::borrow<nb::bytes>(object));
  if (const std::optional<EncodedNumber> number = encoded_number(object))
    return Value{frontend::encoded_type(number->encoding), constant_of(number->held)->parts};
  if (nb::isinstance(object, imported("numpy", "number")) || nb::isinstance(object, imported("numpy", "bool_"))) {
    return number_of(object, dtype_of(object.attr("dtype")).scalar());
  }
  return std::nullopt;
}

nb::object to_python(const Value& value) {
  if (value.type.is<NoneType>()) return nb::none();
  if (const auto* text = value.type.as<frontend::Text>()) return nb::str(text->text.data(), text->text.size());
  if (value.type.as(frontend::Form::Member)) return to_python(frontend::items_of(value)[0]);
  if (value.type.as(frontend::Form::Tuple)) {
    nb::list items;
    for (const Value& item : frontend::items_of(value)) items.append(to_python(item));
    return nb::tuple(items);
  }
  if (!value.type.is<Scalar>()) throw Error(cat("expected a number, a string or a tuple, got ", describe(value.type)));
  if (is_complex(value.scalar())) return nb::steal(PyComplex_FromDoubles(value.real()->real, value.imag()->real));
  if (is_float(value.scalar())) return nb::float_(value.real()->real);
  const ir::Wide whole = *ir::integer_value(value.real());
  if (value.scalar() == Scalar::Bool) return nb::bool_(whole != 0);
  return whole < 0 ? nb::int_(static_cast<int64_t>(whole)) : nb::int_(static_cast<uint64_t>(whole));
}

}  // namespace lanewise::bindings
