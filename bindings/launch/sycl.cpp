#include "bindings/launch/sycl.h"

#include <algorithm>

#include "bindings/arrays/dtypes.h"
#include "bindings/arrays/numpy.h"
#include "bindings/bindings.h"
#include "bindings/hooks.h"
#include "bindings/launch/dispatcher.h"
#include "bindings/launch/launcher.h"
#include "bindings/launch/queues.h"
#include "bindings/objects.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

struct Accessor {
  TypeCode code;
};

struct ArrayWrapper {
  nb::object array;
};

PyTypeObject *accessor_class = nullptr, *wrapper_class = nullptr, *range_class = nullptr, *nd_range_class = nullptr;

template <class Class>
const Class* instance_of(nb::handle value, PyTypeObject* type) {
  return PyObject_TypeCheck(value.ptr(), type) && nb::inst_ready(value) ? nb::inst_ptr<Class>(value) : nullptr;
}

/// -1 for a single number.
Py_ssize_t length_of(nb::handle sizes) {
  if (PyTuple_Check(sizes.ptr()) || PyList_Check(sizes.ptr())) return Py_SIZE(sizes.ptr());
  const NumpyArray* array = PyLong_Check(sizes.ptr()) ? nullptr : as_numpy_array(sizes);
  return array != nullptr && array->ndim > 0 ? array->shape[0] : -1;
}

bool is_range(nb::handle value) { return PyObject_TypeCheck(value.ptr(), range_class); }
bool is_nd_range(nb::handle value) { return PyObject_TypeCheck(value.ptr(), nd_range_class); }

/// `kernel[...]`: a `Range`, an `NdRange`, or a global size and then perhaps a local size and a queue.
nb::object configure(nb::handle_t<Dispatcher> kernel, nb::handle configuration) {
  if (!PyTuple_Check(configuration.ptr()) || is_range(configuration)) {
    return make_launcher(kernel, range_of(configuration, nb::none()), nb::none());
  }
  const std::span items(PySequence_Fast_ITEMS(configuration.ptr()), PyTuple_GET_SIZE(configuration.ptr()));
  if (items.empty() || items.size() > 3) {
    throw LaunchError(cat("a launch configuration is [global_size], [global_size, local_size] or [global_size, ",
                          "local_size, queue], but got ", brief_repr(configuration)));
  }
  return make_launcher(kernel, range_of(items[0], items.size() > 1 ? items[1] : Py_None),
                       items.size() > 2 ? items[2] : Py_None);
}

nb::object launcher_for(nb::handle kernel, nb::handle range) {
  if (!is_range(range) && !is_nd_range(range)) {
    throw LaunchError(cat("a kernel is called over a Range or an NdRange, but got ", brief_repr(range)));
  }
  if (nb::isinstance<Dispatcher>(kernel)) return configure(kernel, range);
  return configure(nb::handle(hook("sycl_kernel")(kernel)), range);
}

/// An array's own `T` is a copy, as in numba.
DeviceArray transposed_view(const ArrayWrapper& wrapper) {
  const auto& [array, stream, code] = *as_device_array(wrapper.array);
  Geometry geometry = array.geometry();
  std::reverse(geometry.shape.begin(), geometry.shape.end());
  std::reverse(geometry.strides.begin(), geometry.strides.end());
  return {array.view(std::move(geometry)), stream};
}

/// One to three Python integers.
nb::tuple integers_of(const nb::tuple& sizes) {
  auto integers = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(sizes.size())));
  bool is_valid = !sizes.empty() && sizes.size() <= 3;
  for (size_t k = 0; is_valid && k < sizes.size(); ++k) {
    PyObject* integer = PyNumber_Index(items_of(sizes)[k]);
    PyTuple_SET_ITEM(integers.ptr(), k, integer);
    is_valid = integer != nullptr;
  }
  if (is_valid) return integers;
  PyErr_Clear();
  throw nb::type_error(cat("a range has 1 to 3 sizes, which must be integers, but got ", brief_repr(sizes)).c_str());
}

nb::object new_tuple(nb::handle type, const nb::tuple& items) {
  auto* subclass = reinterpret_cast<PyTypeObject*>(type.ptr());
  if (PyType_IsSubtype(subclass, &PyTuple_Type) == 0) throw nb::type_error("a range's class must derive from tuple");
  PyObject* made = PyTuple_Type.tp_new(subclass, nb::make_tuple(items).ptr(), nullptr);
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

nb::object new_range(nb::type_object type, nb::handle first, nb::handle second, nb::handle third) {
  return new_tuple(type, integers_of(!third.is_none()    ? nb::make_tuple(first, second, third)
                                     : !second.is_none() ? nb::make_tuple(first, second)
                                                         : nb::make_tuple(first)));
}

nb::object new_nd_range(nb::type_object type, nb::handle global, nb::handle local) {
  const auto sizes = [](nb::handle given) {
    return integers_of(nb::isinstance<nb::iterable>(given) ? nb::tuple(given) : nb::make_tuple(given));
  };
  const nb::tuple pair = nb::make_tuple(sizes(global), sizes(local));
  runtime::tile(range_of(pair[0], pair[1]), {});
  return new_tuple(type, pair);
}

/// A subclass of `tuple` that Python subclasses again. Programs make one for each launch, so that is done here.
PyTypeObject* bind_tuple(nb::module_& module, const char* name, nb::handle make) {
  nb::dict members;
  members["__slots__"] = nb::tuple();
  members["__module__"] = "lanewise._core";
  members["__new__"] = nb::steal(PyStaticMethod_New(make.ptr()));
  const nb::handle tuple(reinterpret_cast<PyObject*>(&PyTuple_Type));
  nb::object type = tuple.type()(name, nb::make_tuple(tuple), members);
  module.attr(name) = type;
  return reinterpret_cast<PyTypeObject*>(type.release().ptr());
}

}  // namespace

runtime::Range range_of(nb::handle global, nb::handle local) {
  const Py_ssize_t dimensions = std::abs(length_of(global));
  runtime::Range range{static_cast<int>(dimensions), sizes_of(global, "work-items")};
  if (local.is_none() || length_of(local) == 0) return range;
  range.local = sizes_of(local, "work-items in a group");
  if (std::abs(length_of(local)) == dimensions) return range;
  throw LaunchError(cat("the global size ", brief_repr(global), " and the local size ", brief_repr(local),
                        " must have the same number of dimensions"));
}

const TypeCode* accessor_code(nb::handle value) {
  const auto* accessor = instance_of<Accessor>(value, accessor_class);
  return accessor != nullptr ? &accessor->code : nullptr;
}

const DeviceArray* wrapped_array(nb::handle value) {
  const auto* wrapper = instance_of<ArrayWrapper>(value, wrapper_class);
  return wrapper != nullptr ? as_device_array(wrapper->array) : nullptr;
}

void bind_sycl(nb::module_& module) {
  range_class =
      bind_tuple(module, "Range",
                 nb::cpp_function(new_range, "cls"_a, "dim0"_a.none(), "dim1"_a = nb::none(), "dim2"_a = nb::none()));
  nd_range_class = bind_tuple(module, "NdRange",
                              nb::cpp_function(new_nd_range, "cls"_a, "global_size"_a.none(), "local_size"_a.none()));
  accessor_class = reinterpret_cast<PyTypeObject*>(
      nb::class_<Accessor>(module, "Accessor", "The base of `sycl.LocalAccessor`.")
          .def("__init__",
               [](Accessor* self, nb::handle shape, nb::handle dtype) {
                 new (self) Accessor{TypeCode::of_accessor({dtype_of(dtype), extents_of(shape)})};
               })
          .ptr());
  wrapper_class = reinterpret_cast<PyTypeObject*>(
      nb::class_<ArrayWrapper>(module, "ArrayWrapper", "Counts as its array wherever a device array is taken.")
          .def("__init__",
               [](ArrayWrapper* self, nb::handle_t<DeviceArray> array) { new (self) ArrayWrapper{nb::borrow(array)}; })
          .def_ro("_array", &ArrayWrapper::array)
          .def("_transposed", transposed_view)
          .ptr());

  nb::borrow<nb::class_<Dispatcher>>(nb::type<Dispatcher>()).def("_over_range", configure, "configuration"_a.none());
  module.def(
      "call_kernel",
      [](nb::handle kernel, nb::handle range, const nb::args& arguments) {
        PyObject* result = PyObject_Call(launcher_for(kernel, range).ptr(), arguments.ptr(), nullptr);
        if (result == nullptr) throw nb::python_error();
        return nb::steal(result);
      },
      "kernel_fn"_a.none(), "index_space"_a.none(), "kernel_args"_a,
      "Run a kernel over a `Range` or an `NdRange`, on the device of its arrays, and wait for it.");
  module.def(
      "submit_kernel",
      [](nb::handle kernel, nb::handle range, nb::handle depends, const nb::tuple& arguments) {
        return submit(nullptr, launcher_for(kernel, range), arguments, events_of(depends));
      },
      "kernel"_a.none(), "range"_a.none(), "depends"_a.none(), "arguments"_a);
}

}  // namespace lanewise::bindings
