#include "bindings/language/type_objects.h"

#include "bindings/arrays/dtypes.h"
#include "bindings/hooks.h"
#include "bindings/language/lowering.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

/// Ours and numba's have the same attributes. numba has two families of them, and importing either is slow.
bool is_type_object(nb::handle object) {
  for (const nb::handle base : object.type().attr("__mro__")) {
    const std::string module = text_of(base.attr("__module__"));
    if (text_of(base.attr("__name__")) == "Type" && (module == "lanewise.types" || module.starts_with("numba.")))
      return true;
  }
  return false;
}

[[noreturn]] void refuse(nb::handle written, const std::string& expected) {
  throw Error(cat("a signature needs ", expected, ", not ", text_of(nb::repr(written))));
}

ArrayType array_of(const DType& element, int ndim, const std::string& layout) {
  const Order order = layout == "A" && ndim > 0 ? Order::Any : layout == "F" && ndim > 1 ? Order::Fortran : Order::C;
  return {element, ndim, order, element.alignment()};
}

}  // namespace

Type type_of(nb::handle written) {
  if (nb::isinstance<nb::str>(written)) return type_of(hook("parse_type")(written));
  if (const std::optional<DType> element = element_type_of(written)) {
    if (const std::optional<ir::Encoding> encoding = ir::encoding_of(*element)) return ir::encoded_argument(*encoding);
    return element->record() ? Type(array_of(*element, 0, "C")) : Type(element->scalar());
  }
  if (written.is_none()) return NoneType{};
  if (is_type_object(written)) {
    if (text_of(written.attr("name")) == "none") return NoneType{};
    if (text_of(written.attr("name")) == "void*") return ir::pointer_argument(Scalar::UInt8);
    if (class_name(written) == "CPointer") {
      const std::optional<DType> element = element_type_of(written.attr("dtype"));
      if (!element) refuse(written, "pointers to numbers or records");
      return ir::pointer_argument(*element);
    }
    if (nb::hasattr(written, "layout")) {
      const std::optional<DType> element = element_type_of(written.attr("dtype"));
      if (!element) refuse(written, "arrays of numbers or records");
      return array_of(*element, nb::cast<int>(written.attr("ndim")), text_of(written.attr("layout")));
    }
    if (nb::hasattr(written, "types")) {
      TupleType items;
      for (const nb::handle item : written.attr("types")) items.items.push_back(type_of(item));
      for (const nb::handle name : nb::getattr(written, "fields", nb::tuple())) items.names.push_back(text_of(name));
      return items;
    }
  }
  refuse(written, "types of numbers, arrays, records or tuples, such as float32 or int64[:, ::1]");
}

std::optional<DType> element_type_of(nb::handle object) {
  const nb::object dtype = imported("numpy", "dtype");
  if (nb::isinstance(object, dtype)) return dtype_of(object);
  if (PyType_Check(object.ptr())) {
    if (PyObject_IsSubclass(object.ptr(), imported("numpy", "generic").ptr()) != 1) return std::nullopt;
    return dtype_of(object);
  }
  if (!is_type_object(object)) return std::nullopt;
  if (std::optional<DType> named = element_named(text_of(object.attr("name")))) return named;
  if (const std::string kind = class_name(object); kind == "CharSeq" || kind == "UnicodeCharSeq")
    return element_named(cat(kind == "CharSeq" ? 'S' : 'U', nb::cast<int64_t>(object.attr("count"))));
  if (const nb::object own = attribute_if_any(object, "dtype"); own.is_valid() && nb::isinstance(own, dtype))
    return dtype_of(own);
  return std::nullopt;
}

Signature signature_of(nb::handle written) {
  const nb::object parsed = hook("as_signature")(written);
  Signature signature;
  for (const nb::handle parameter : parsed.attr("args")) signature.parameters.push_back(type_of(parameter));
  if (const nb::object result = parsed.attr("return_type"); !result.is_none()) signature.result = type_of(result);
  return signature;
}

}  // namespace lanewise::bindings
