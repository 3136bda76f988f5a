#include "bindings/arrays/records.h"

#include <algorithm>

#include "bindings/arrays/array_operations.h"
#include "bindings/arrays/numpy.h"
#include "bindings/objects.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

const std::vector<Field>& fields_of(const DeviceRecord& record) { return record.view.array.element().record()->fields; }

bool has_field(const DeviceRecord& record, const nb::str& name) {
  return std::ranges::find(fields_of(record), name.c_str(), &Field::name) != fields_of(record).end();
}

/// As in NumPy, a field's position stands for its name.
nb::object field_key(const DeviceRecord& record, nb::handle key) {
  if (PyIndex_Check(key.ptr()) == 0) return nb::borrow(key);
  const auto count = static_cast<int64_t>(fields_of(record).size());
  const int64_t position = extents_of(key).front();
  if (position < -count || position >= count)
    throw nb::index_error(cat("there is no field ", position, " in a record of ", count).c_str());
  return decode(fields_of(record)[position < 0 ? position + count : position].name);
}

/// A `numpy.void`.
nb::object value_on_host(const DeviceRecord& record) {
  return copy_to_host(record.view, nb::none(), nb::none())[nb::tuple()];
}

nb::object record_attribute(const DeviceRecord& self, const nb::str& name) {
  if (has_field(self, name)) return get_item(self.view, name, nb::none());
  if (name.c_str()[0] == '_') throw nb::attribute_error(name.c_str());
  // The copy answers questions such as `item()`. It is read-only, so that a write to it is refused and not lost.
  const nb::object copy = copy_to_host(self.view, nb::none(), nb::none());
  copy.attr("setflags")("write"_a = false);
  return copy.attr(name);
}

}  // namespace

void bind_iteration(nb::handle type) {
  const auto define = [&](const char* name, bool is_reversed) {
    const auto iterate = [is_reversed](nb::handle self) {
      const nb::module_ builtins = nb::module_::import_("builtins");
      const nb::object positions = builtins.attr("range")(nb::len(self));
      return builtins.attr("map")(self.attr("__getitem__"),
                                  is_reversed ? builtins.attr("reversed")(positions) : positions);
    };
    nb::cpp_function_def(iterate, nb::scope(type), nb::name(name), nb::is_method());
  };
  define("__iter__", false);
  define("__reversed__", true);
}

nb::handle bind_device_records(nb::module_& module) {
  const auto stream = "stream"_a = nb::none();
  const auto get = [](const DeviceRecord& self, nb::handle key, nb::handle on) {
    return get_item(self.view, field_key(self, key), on);
  };
  const auto set = [](const DeviceRecord& self, nb::handle key, nb::handle value, nb::handle on) {
    set_item(self.view, field_key(self, key), value, on);
  };
  const auto compare = [](int operation) {
    return [operation](const DeviceRecord& self, nb::handle other) {
      return compare_elements(self.view, other, operation);
    };
  };
  nb::class_<DeviceRecord> type(module, "DeviceRecord",
                                "One element of a device array of records. It is a view, as in NumPy.", nb::is_final());
  type.def("getitem", get, "key"_a, stream)
      .def("setitem", set, "key"_a, "value"_a, stream)
      .def("__getitem__", get, "key"_a, stream)
      .def("__setitem__", set, "key"_a, "value"_a, stream)
      .def("__getattr__", record_attribute)
      .def("__setattr__",
           [](const DeviceRecord& self, const nb::str& name, nb::handle value) {
             if (!has_field(self, name))
               throw nb::attribute_error(cat("the record has no field ", brief_repr(name)).c_str());
             set_item(self.view, name, value, nb::none());
           })
      .def("__len__", [](const DeviceRecord& self) { return fields_of(self).size(); })
      .def(
          "copy_to_host",
          [](const DeviceRecord& self, nb::handle into, nb::handle on) { return copy_to_host(self.view, into, on); },
          "ary"_a = nb::none(), stream)
      .def(
          "copy_to_device",
          [](const DeviceRecord& self, nb::handle source, nb::handle on) { copy_to_device(self.view, source, on); },
          "ary"_a, stream)
      .def("copy", value_on_host, "The present value, on the host.")
      .def(
          "__array__",
          [](const DeviceRecord& self, nb::handle dtype, nb::handle copy) { return as_numpy(self.view, dtype, copy); },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__eq__", compare(Py_EQ), "other"_a.none())
      .def("__ne__", compare(Py_NE), "other"_a.none())
      .def("__bytes__", [](const DeviceRecord& self) { return value_on_host(self).attr("tobytes")(); })
      .def("__reduce__", [](const DeviceRecord& self) { return value_on_host(self).attr("__reduce__")(); })
      .def("__repr__", [](const DeviceRecord& self) { return nb::str(nb::handle(value_on_host(self))); });
  type.attr("__hash__") = nb::none();
  bind_iteration(type);
  return type;
}

}  // namespace lanewise::bindings
