#include "bindings/language/python_host.h"

#include <algorithm>

#include "bindings/arrays/dtypes.h"
#include "bindings/hooks.h"
#include "bindings/language/constants.h"
#include "bindings/language/guarded.h"
#include "bindings/language/lowering.h"
#include "bindings/language/syntax_tree.h"
#include "bindings/language/type_objects.h"
#include "bindings/objects.h"
#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

using frontend::Object;
using frontend::Value;
using Role = Object::Role;

/// Of tuples and lists inside each other. A list may hold itself.
constexpr int kMaxDepth = 32;

std::vector<std::string> names_in(nb::handle iterable) {
  std::vector<std::string> names;
  for (const nb::handle name : iterable) names.push_back(text_of(name));
  return names;
}

/// Such as "math.sin", if `object` is that member of a module whose functions the language defines itself.
std::optional<std::string> standard_name(nb::handle object) {
  const nb::object name = attribute_if_any(object, "__name__");
  if (!name.is_valid() || !nb::isinstance<nb::str>(name)) return std::nullopt;
  const nb::object modules = imported("sys", "modules");
  for (const char* module :
       {"builtins", "math", "cmath", "operator", "numpy", "numpy.random", "numpy.linalg", "random", "numba"}) {
    const nb::object loaded = modules.attr("get")(module);
    if (!loaded.is_none() && loaded.attr("__dict__").attr("get")(name).is(object))
      return cat(module, '.', text_of(name));
  }
  return std::nullopt;
}

/// One of the functions that allocate, or that deal with devices and streams.
bool is_for_the_host(nb::handle object) {
  if (!PyFunction_Check(object.ptr())) return false;
  const std::string module = text_of(nb::str(object.attr("__module__")));
  return module == "lanewise.cuda._memory" || module == "lanewise.cuda._streams" || module == "lanewise.cuda._devices";
}

/// The method of any of cffi's `FFI` objects.
bool is_from_buffer(nb::handle object) {
  if (!PyMethod_Check(object.ptr()) && !PyCFunction_Check(object.ptr())) return false;
  const nb::object name = attribute_if_any(object, "__name__");
  return name.is_valid() && text_of(name) == "from_buffer" && class_name(object.attr("__self__")).ends_with("FFI");
}

bool is_subclass(nb::handle object, nb::handle base) {
  return PyType_Check(object.ptr()) && PyObject_IsSubclass(object.ptr(), base.ptr()) == 1;
}

std::string description_of(nb::handle object) {
  if (PyModule_Check(object.ptr())) return cat("the module ", text_of(object.attr("__name__")));
  if (PyType_Check(object.ptr())) return cat("the class ", text_of(object.attr("__name__")));
  // A function from an extension, whose type's name would tell the user nothing.
  if (const nb::object name = PyCallable_Check(object.ptr()) ? attribute_if_any(object, "__name__") : nb::object();
      name.is_valid()) {
    return cat("the function ", text_of(name));
  }
  return cat("a Python object of type ", class_name(object));
}

Role role_of_class(nb::handle type) {
  if (is_subclass(type, imported("enum", "Enum"))) {
    if (!type.attr("_member_type_").is(imported("builtins", "object"))) return Role::MixedEnumeration;
    return is_subclass(type, imported("enum", "Flag")) ? Role::FlagEnumeration : Role::Enumeration;
  }
  const bool is_named_tuple = is_subclass(type, imported("builtins", "tuple")) && nb::hasattr(type, "_fields");
  return is_named_tuple ? Role::TupleClass : Role::Other;
}

/// What a decorator has wrapped, if anything.
nb::object function_inside(nb::handle object) {
  if (PyFunction_Check(object.ptr())) return nb::borrow(object);
  return hook("function_inside")(object);
}

void read_declaration(nb::handle function, frontend::Definition& definition) {
  if (PyFunction_Check(function.ptr())) return;
  const nb::object declared = hook("declaration_of")(function);
  definition.fastmath = nb::cast<bool>(declared.attr("fastmath"));
  definition.always_inline = nb::cast<bool>(declared.attr("always_inline"));
  definition.checks_division = nb::cast<bool>(declared.attr("checks_division"));
  definition.checks_bounds = nb::cast<bool>(declared.attr("checks_bounds"));
  for (const nb::handle written : declared.attr("signatures")) {
    Signature signature = signature_of(written);
    definition.signatures.push_back({std::move(signature.parameters), std::move(signature.result)});
  }
  for (const nb::handle local : declared.attr("locals").attr("items")())
    definition.locals[text_of(local[0])] = type_of(local[1]);
}

}  // namespace

Object PythonHost::opaque(nb::handle object, Role role, std::string description, std::string name) {
  objects_.push_back(nb::borrow(object));
  if (name.empty() && PyCallable_Check(object.ptr()) != 0) {
    const nb::object own = attribute_if_any(object, "__name__");
    if (own.is_valid() && nb::isinstance<nb::str>(own)) name = text_of(own);
  }
  return {static_cast<uint32_t>(objects_.size() - 1), role, std::move(description), std::move(name)};
}

Value PythonHost::value_of(nb::handle object, int depth) {
  if (const auto known = classified_.find(object.ptr()); known != classified_.end()) return known->second.second;
  if (depth > kMaxDepth) throw Error(cat("this value nests more than ", kMaxDepth, " deep"));
  if (nb::isinstance(object, imported("enum", "Enum"))) {
    return frontend::compound(frontend::Form::Member,
                              {value_of(object.attr("value"), depth + 1), {class_of(object.type())}});
  }
  if (std::optional<Value> constant = constant_of(object)) return std::move(*constant);
  const auto values_in = [&](nb::handle iterable) {
    std::vector<Value> items;
    size_t count = 0;
    for (const nb::handle item : iterable) {
      count += frontend::count_items(items.emplace_back(value_of(item, depth + 1)).type);
      if (count > frontend::kMaxTupleItems)
        throw Error(
            cat("a captured tuple or list may hold at most ", frontend::kMaxTupleItems, " items; use an array"));
    }
    return items;
  };
  const auto remember = [&](Value value) {
    return classified_.try_emplace(object.ptr(), nb::borrow(object), std::move(value)).first->second.second;
  };
  if (PyTuple_Check(object.ptr()) || PyList_Check(object.ptr())) {
    // Both named tuples and those of Python's own, such as sys.float_info, list their fields here.
    std::vector<std::string> names = names_in(nb::getattr(object, "__match_args__", nb::tuple()));
    if (names.size() != length(object)) names.clear();
    return remember(frontend::tuple(values_in(object), std::move(names)));
  }
  if (PyRange_Check(object.ptr()) || PySlice_Check(object.ptr())) {
    const nb::object bounds = nb::make_tuple(object.attr("start"), object.attr("stop"), object.attr("step"));
    std::vector<Value> items = values_in(bounds);
    if (PySlice_Check(object.ptr())) return frontend::compound(frontend::Form::Slice, std::move(items));
    const auto is_wide = [](const Value& bound) { return bound.scalar() != Scalar::Int64; };
    if (std::any_of(items.begin(), items.end(), is_wide)) throw Error("the bounds of this range do not fit in int64");
    return frontend::compound(frontend::Form::Range, std::move(items));
  }
  return remember(classify(object));
}

Value PythonHost::classify(nb::handle object) {
  if (PyModule_Check(object.ptr())) return {opaque(object, Role::Other, description_of(object))};
  if (nb::isinstance(object, hook("Intrinsic"))) {
    const std::string name = text_of(object.attr("name"));
    if (const frontend::Intrinsic* row = frontend::find_intrinsic(name)) return {row};
    throw Error(cat(name, " is not supported"));
  }
  if (std::optional<DType> element = element_type_of(object)) return {std::move(*element)};
  if (is_subclass(object, PyExc_BaseException)) return {opaque(object, Role::ExceptionClass, description_of(object))};
  if (const std::optional<std::string> name = standard_name(object)) {
    if (const frontend::Intrinsic* row = frontend::find_intrinsic(*name)) return {row};
    const std::string shown = name->starts_with("builtins.") ? text_of(object.attr("__name__")) : *name;
    return {
        opaque(object, Role::Other, cat(PyType_Check(object.ptr()) ? "the class " : "the function ", shown), shown)};
  }
  if (is_from_buffer(object)) return {frontend::find_intrinsic("ffi.from_buffer")};
  if (is_for_the_host(object)) {
    const std::string name = cat("cuda.", text_of(object.attr("__name__")));
    return {opaque(object, Role::Other, cat("the function ", name), name)};
  }
  if (PyType_Check(object.ptr())) return {opaque(object, role_of_class(object), description_of(object))};
  if (const nb::object inner = function_inside(object); PyFunction_Check(inner.ptr())) {
    return {opaque(object, Role::Function, cat("the function ", text_of(inner.attr("__name__"))))};
  }
  const bool is_array = nb::isinstance(object, imported("numpy", "ndarray")) ||
                        nb::isinstance(object, imported("numpy", "void")) || device_array_type(object).has_value();
  return {opaque(object, is_array ? Role::Array : Role::Other, description_of(object))};
}

nb::object PythonHost::plain_function(const Object& function) const { return function_inside(python_object(function)); }

const frontend::Definition& PythonHost::definition(const Object& function) {
  if (const auto known = definitions_.find(function.id); known != definitions_.end()) return known->second;
  frontend::Definition definition;
  guarded([&] { read_declaration(python_object(function), definition); });
  const nb::object plain = plain_function(function), code = plain.attr("__code__");
  const std::string path = file_of(code);
  const int line = nb::cast<int>(code.attr("co_firstlineno"));
  const nb::object found = hook("find_source")(plain);
  const ir::Span span = {static_cast<uint32_t>(sources_.size()), static_cast<uint32_t>(line)};
  sources_.push_back({path, text_of(code.attr("co_name")), line, {}, text_of(plain.attr("__module__"))});
  functions_.push_back(plain);
  if (nb::isinstance<nb::str>(found)) throw frontend::Failure({text_of(found), span});
  sources_.back().lines = names_in(found[1]);
  definition.syntax = convert_function(found[0], sources_, code);
  return definitions_.emplace(function.id, std::move(definition)).first->second;
}

std::optional<Value> PythonHost::lookup(const Object& function, const std::string& name) {
  const nb::object plain = plain_function(function);
  const std::vector<std::string> enclosed = names_in(plain.attr("__code__").attr("co_freevars"));
  return guarded([&]() -> std::optional<Value> {
    if (const auto cell = std::find(enclosed.begin(), enclosed.end(), name); cell != enclosed.end()) {
      const nb::object contents = attribute_if_any(plain.attr("__closure__")[cell - enclosed.begin()], "cell_contents");
      return contents.is_valid() ? std::optional(value_of(contents)) : std::nullopt;
    }
    for (const char* scope : {"__globals__", "__builtins__"}) {
      const auto names = nb::borrow<nb::dict>(plain.attr(scope));
      if (names.contains(name.c_str())) return value_of(names[name.c_str()]);
    }
    return std::nullopt;
  });
}

std::vector<std::string> PythonHost::visible_names(const Object& function) {
  const nb::object plain = plain_function(function);
  nb::list names;
  names.extend(plain.attr("__code__").attr("co_freevars"));
  for (const char* scope : {"__globals__", "__builtins__"}) names.extend(plain.attr(scope));
  return names_in(names);
}

Value PythonHost::default_value(const Object& callable, const std::string& parameter) {
  return guarded([&] {
    const nb::object signature =
        imported("inspect", "signature")(plain_function(callable), nb::arg("follow_wrapped") = false);
    return value_of(signature.attr("parameters")[parameter.c_str()].attr("default"));
  });
}

std::optional<Value> PythonHost::attribute(const Object& owner, const std::string& name) {
  return guarded([&]() -> std::optional<Value> {
    nb::object found;
    try {
      found = python_object(owner).attr(name.c_str());
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_AttributeError)) throw;
      return std::nullopt;
    }
    return value_of(found);
  });
}

std::vector<std::string> PythonHost::attribute_names(const Object& owner) {
  return guarded([&] { return names_in(imported("builtins", "dir")(python_object(owner))); });
}

Value PythonHost::item(const Object& owner, const Value& key) {
  return guarded([&] { return value_of(python_object(owner)[to_python(key)]); });
}

frontend::CapturedArray PythonHost::array(const Object& array) {
  return guarded([&]() -> frontend::CapturedArray {
    const nb::object& object = python_object(array);
    if (std::optional<ArrayType> type = device_array_type(object)) return {std::move(*type)};
    const DType element = dtype_of(object.attr("dtype"));
    if (object.attr("nbytes") > nb::int_(frontend::kMaxConstantBytes)) {
      throw Error(cat("a captured NumPy array may have at most ", frontend::kMaxConstantBytes >> 20,
                      " MiB; pass it as an argument, or capture a device array"));
    }
    const auto bytes = nb::borrow<nb::bytes>(object.attr("tobytes")());
    std::vector<int64_t> shape;
    for (const nb::handle extent : object.attr("shape")) shape.push_back(nb::cast<int64_t>(extent));
    return {{element, static_cast<int>(shape.size()), Order::C, element.alignment(), Space::Constant},
            shape,
            {bytes.c_str(), bytes.size()}};
  });
}

std::vector<frontend::syntax::Parameter> PythonHost::fields(const Object& tuple_class) {
  const nb::object& type = python_object(tuple_class);
  const auto defaults = nb::borrow<nb::dict>(nb::getattr(type, "_field_defaults", nb::dict()));
  std::vector<frontend::syntax::Parameter> result;
  for (const nb::handle name : type.attr("_fields"))
    result.push_back({.name = text_of(name), .has_default = defaults.contains(name)});
  return result;
}

Value PythonHost::all_flags(const Object& enumeration) {
  return guarded([&] { return value_of(python_object(enumeration).attr("_flag_mask_")); });
}

std::optional<std::pair<const frontend::Intrinsic*, Value>> PythonHost::bound_intrinsic(const Object& callee) {
  const std::optional<Value> pair = attribute(callee, "_call_in_kernel");
  if (!pair || !pair->type.as(frontend::Form::Tuple)) return std::nullopt;
  const std::vector<Value> items = items_of(*pair);
  if (items.size() != 2 || !items[0].type.is<const frontend::Intrinsic*>()) return std::nullopt;
  return std::pair(*items[0].type.as<const frontend::Intrinsic*>(), items[1]);
}

std::string PythonHost::quoted(const std::string& function, const std::string& text) {
  return text_of(imported("builtins", function.c_str())(decode(text)));
}

Object PythonHost::exception_class(const std::string& name) {
  return *value_of(imported("builtins", name.c_str())).type.as<Object>();
}

std::pair<uint32_t, std::string> PythonHost::exception(const Object& exception_class,
                                                       std::span<const Value> arguments) {
  const nb::object& type = python_object(exception_class);
  const nb::object raised = nb::make_tuple(type, to_python(frontend::tuple({arguments.begin(), arguments.end()})));
  const auto known = std::find_if(exceptions_.begin(), exceptions_.end(),
                                  [&](const nb::object& other) { return other.equal(raised); });
  const auto number = static_cast<uint32_t>(known - exceptions_.begin());
  if (known == exceptions_.end()) exceptions_.push_back(raised);
  return {number, text_of(type.attr("__name__"))};
}

}  // namespace lanewise::bindings
