// Answers the front end's questions from live Python objects.
#pragma once

#include <map>
#include <unordered_map>

#include "bindings/language/python.h"
#include "frontend/python/host.h"

namespace lanewise::bindings {

/// Serves one compilation. Every method needs the GIL.
class PythonHost final : public frontend::Host {
 public:
  using Object = frontend::Object;
  using Value = frontend::Value;

  /// What `object` is to a kernel, decided by its identity and never by the name that holds it.
  Value value_of(nb::handle object, int depth = 0);
  /// What `lanewise._outlines` makes a type object from.
  nb::object outline_of(const Value& value) const;
  Object class_of(nb::handle type) { return std::get<Object>(value_of(type).type); }
  const nb::object& python_object(const Object& object) const { return objects_[object.id]; }
  /// For each `Site::exception`, a tuple of the class and its arguments.
  const std::vector<nb::object>& exceptions() const { return exceptions_; }
  /// For each of `sources`, the Python function, or None for CUDA C++.
  const std::vector<nb::object>& functions() const { return functions_; }

  /// What the kernel's own `link=` holds.
  nb::object linked_sources = nb::none();

  const frontend::Definition& definition(const Object& function) override;
  std::optional<Value> lookup(const Object& function, const std::string& name) override;
  std::vector<std::string> visible_names(const Object& function) override;
  Value default_value(const Object& callable, const std::string& parameter) override;
  std::optional<Value> attribute(const Object& owner, const std::string& name) override;
  std::vector<std::string> attribute_names(const Object& owner) override;
  Value item(const Object& owner, const Value& key) override;
  frontend::CapturedArray array(const Object& array) override;
  std::vector<frontend::syntax::Parameter> fields(const Object& tuple_class) override;
  Value all_flags(const Object& enumeration) override;
  std::optional<std::pair<const frontend::Intrinsic*, Value>> bound_intrinsic(const Object& callee) override;
  bool is_overloaded(const frontend::ValueType& callee) override;
  Object overload(const frontend::ValueType& callee, std::span<const frontend::Argument> arguments) override;
  std::optional<frontend::Extension> extension(const Value& owner, const std::string& name) override;
  const frontend::LinkedFunction* linked_function(const Object& callee, bool for_debugger) override;
  Object linked_variable(const ir::StaticObject& object) override;
  std::string quoted(const std::string& function, const std::string& text) override;
  Object exception_class(const std::string& name) override;
  std::pair<uint32_t, std::string> exception(const Object& exception_class, std::span<const Value> arguments) override;
  void check_interrupt() override {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  const std::vector<ir::Source>& sources() const override { return sources_; }

 private:
  Value classify(nb::handle object);
  Object opaque(nb::handle object, Object::Role role, std::string description, std::string name = {});
  nb::object plain_function(const Object& function) const;

  // extensions.cpp
  /// A `lanewise._overloads.Resolver`.
  const nb::object& resolver();
  /// None for an intrinsic that is no member of one of Python's modules.
  nb::object callable_of(const frontend::ValueType& callee) const;

  std::vector<nb::object> objects_;
  std::unordered_map<PyObject*, std::pair<nb::object, Value>> classified_;
  std::map<uint32_t, frontend::Definition> definitions_;
  std::map<uint32_t, frontend::LinkedFunction> linked_;
  std::map<std::string, Object> linked_variables_;
  std::vector<ir::Source> sources_;
  std::vector<nb::object> exceptions_, functions_;
  nb::object resolver_;
};

}  // namespace lanewise::bindings
