// The host's answers about `overload` and its kin. The users' functions that choose are called from Python.
#include <string>

#include "bindings/arrays/dtypes.h"
#include "bindings/hooks.h"
#include "bindings/language/constants.h"
#include "bindings/language/guarded.h"
#include "bindings/language/python_host.h"

namespace lanewise::bindings {
namespace {

/// A narrow float goes by its name, since NumPy knows it only if ml_dtypes is installed.
nb::object outline_of_element(const DType& element) {
  const std::optional<ir::Encoding> encoding = ir::encoding_of(element);
  const bool is_narrow = encoding && std::holds_alternative<ir::NarrowFloat>(*encoding);
  return is_narrow ? nb::str(to_string(element).c_str()) : to_numpy(element);
}

}  // namespace

const nb::object& PythonHost::resolver() {
  if (!resolver_.is_valid()) resolver_ = hook("overload_resolver")();
  return resolver_;
}

nb::object PythonHost::callable_of(const frontend::ValueType& callee) const {
  if (const auto* object = callee.as<Object>()) return python_object(*object);
  const std::string& name = intrinsic_name(**callee.as<const frontend::Intrinsic*>());
  const size_t dot = name.rfind('.');
  const nb::object module = imported("sys", "modules").attr("get")(name.substr(0, dot).c_str());
  return nb::getattr(module, name.substr(dot + 1).c_str(), nb::none());
}

nb::object PythonHost::outline_of(const Value& value) const {
  using frontend::Form;
  const frontend::ValueType& type = value.type;
  if (type.is<NoneType>()) return nb::make_tuple("none");
  if (type.is<frontend::Text>()) return nb::make_tuple("text", to_python(value));
  if (type.is<Scalar>()) {
    const bool is_literal = ir::integer_value(value.real()).has_value();
    return nb::make_tuple("number", to_numpy(value.scalar()), is_literal ? to_python(value) : nb::none());
  }
  if (const auto* array = type.as<ArrayType>()) {
    const char* layout = array->order == Order::C ? "C" : array->order == Order::Fortran ? "F" : "A";
    return nb::make_tuple("array", outline_of_element(array->element), array->ndim, layout,
                          array->space == Space::Constant);
  }
  if (const auto* record = type.as<frontend::RecordType>())
    return nb::make_tuple("number", to_numpy(record->storage.element), nb::none());
  if (const auto* element = type.as<DType>()) return nb::make_tuple("dtype", outline_of_element(*element));
  if (type.as(Form::Encoded)) return nb::make_tuple("number", outline_of_element(*dtype_holding(type)), nb::none());
  if (const frontend::Compound* pointer = type.as(Form::Pointer))
    return nb::make_tuple("pointer", outline_of_element(pointer->items[0].as<ArrayType>()->element));
  if (type.as(Form::Optional)) return nb::make_tuple("optional", outline_of(items_of(value)[1]));
  if (const Object* enumeration = enumeration_of(type))
    return nb::make_tuple("member", python_object(*enumeration), outline_of(items_of(value)[0]));
  if (const frontend::Compound* whole = type.as(Form::Tuple)) {
    nb::list items, names;
    for (const Value& item : items_of(value)) items.append(outline_of(item));
    for (const std::string& name : whole->names) names.append(name.c_str());
    return nb::make_tuple("tuple", nb::tuple(items), nb::tuple(names));
  }
  return nb::make_tuple("other", describe(type).c_str());
}

bool PythonHost::is_overloaded(const frontend::ValueType& callee) {
  return guarded([&] { return nb::cast<bool>(resolver().attr("is_overloaded")(callable_of(callee))); });
}

frontend::Object PythonHost::overload(const frontend::ValueType& callee,
                                      std::span<const frontend::Argument> arguments) {
  return guarded([&] {
    nb::list outlines;
    for (const frontend::Argument& argument : arguments)
      outlines.append(nb::make_tuple(argument.keyword.c_str(), outline_of(argument.value)));
    const Value function = value_of(resolver().attr("implementation")(callable_of(callee), nb::tuple(outlines)));
    return std::get<Object>(function.type);
  });
}

std::optional<frontend::Extension> PythonHost::extension(const Value& owner, const std::string& name) {
  return guarded([&]() -> std::optional<frontend::Extension> {
    const nb::object found = resolver().attr("member")(outline_of(owner), name.c_str());
    if (found.is_none()) return std::nullopt;
    return frontend::Extension{std::get<Object>(value_of(found).type), nb::cast<bool>(found.attr("is_method"))};
  });
}

}  // namespace lanewise::bindings
