#include "bindings/arrays/arrays.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays/array_operations.h"
#include "bindings/arrays/dtypes.h"
#include "bindings/arrays/interop.h"
#include "bindings/arrays/numpy.h"
#include "bindings/arrays/records.h"
#include "bindings/arrays/twin.h"
#include "bindings/bindings.h"
#include "bindings/hooks.h"
#include "bindings/launch/queues.h"
#include "bindings/objects.h"
#include "runtime/device/device_state.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Class = nb::class_<DeviceArray>;

/// NumPy's limit.
constexpr size_t kMaxDimensions = 64;

PyTypeObject* array_class = nullptr;
PyTypeObject* record_class = nullptr;

DeviceArray adopt(Imported imported, bool sync) {
  if (!imported.producer) return {std::move(imported.array), nb::none()};
  const nb::object stream = nb::inst_alloc(hook("external_stream_class")());
  new (nb::inst_ptr<Queue>(stream)) Queue(*imported.producer);
  nb::inst_mark_ready(stream);
  if (sync) stream.attr("synchronize")();
  return {std::move(imported.array), stream};
}

nb::object as_array(nb::handle value, bool sync) {
  if (as_device_array(value) != nullptr) return nb::borrow(value);
  if (std::optional<Imported> found = import_array(value, nullptr)) return nb::cast(adopt(std::move(*found), sync));
  if (as_numpy_array(value) != nullptr) {
    if (Array mapped = borrow_numpy(value); mapped.device())
      return nb::cast(DeviceArray(std::move(mapped), nb::none()));
  }
  throw nb::type_error(
      cat("expected a device array, or an object that offers __cuda_array_interface__ or DLPack, but got ",
          type_name_of(value))
          .c_str());
}

nb::object to_dlpack(const DeviceArray& self, nb::handle stream, nb::handle max_version, nb::handle device,
                     nb::handle copy) {
  const bool must_copy = copy.is(nb::bool_(true));
  if (device.is_none() || dlpack_device_of(self.array).equal(nb::tuple(device))) {
    const Array array = must_copy ? duplicate(self, Order::C, nb::none()).array : self.array;
    return export_dlpack(array, stream, max_version, must_copy);
  }
  if (copy.is(nb::bool_(false)) || nb::cast<int>(nb::int_(device[0])) != 1) {
    throw nb::buffer_error(
        cat("the array is on ", self.device().filter(), ", and can go only to the host, by a copy").c_str());
  }
  return export_dlpack(borrow_numpy(copy_to_host(self, nb::none(), nb::none())), nb::none(), max_version, true);
}

uintptr_t address_of(const DeviceArray& self) {
  publish_address(self.array);
  return reinterpret_cast<uintptr_t>(self.array.share());
}

DeviceArray same_copy(const DeviceArray& self) { return duplicate(self, self.array.geometry().order(), nb::none()); }

DeviceArray view_as(const DeviceArray& self, nb::handle dtype) {
  const Array view = self.array.view(self.array.geometry().viewed_as(dtype_of(dtype)));
  if (view.element() != self.array.element()) {
    for (const Array& each : {view, self.array}) keep_gaps(each);
  }
  return {view, self.stream};
}

void bind_facts(Class& type) {
  const auto contiguous = [](Order order) {
    return [order](const DeviceArray& self) { return self.array.geometry().is_contiguous(order); };
  };
  type.def_prop_ro("shape", [](const DeviceArray& self) { return to_tuple(self.array.shape()); })
      .def_prop_ro("strides", [](const DeviceArray& self) { return to_tuple(self.array.geometry().strides); })
      .def_prop_ro("dtype", [](const DeviceArray& self) { return to_numpy(self.array.element()); })
      .def_prop_ro("_element_name", [](const DeviceArray& self) { return to_string(self.array.element()); })
      .def_prop_ro("ndim", [](const DeviceArray& self) { return self.array.geometry().ndim(); })
      .def_prop_ro("size", [](const DeviceArray& self) { return self.array.geometry().size(); })
      .def_prop_ro("nbytes", [](const DeviceArray& self) { return self.array.geometry().bytes(); })
      .def_prop_ro("alloc_size",
                   [](const DeviceArray& self) {
                     const runtime::Bounds bounds = runtime::Strides::of(self.array.geometry()).bounds();
                     return bounds.end - bounds.begin;
                   })
      .def_prop_ro("flags",
                   [](const DeviceArray& self) {
                     nb::dict flags;
                     flags["C_CONTIGUOUS"] = self.code.is_c;
                     flags["F_CONTIGUOUS"] = self.code.is_fortran;
                     return flags;
                   })
      .def_prop_ro("device", &DeviceArray::device)
      .def_prop_ro("stream", [](const DeviceArray& self) { return self.stream.is_none() ? nb::int_(0) : self.stream; })
      .def_prop_ro("address", address_of)
      .def_prop_ro(
          "device_ctypes_pointer",
          [](const DeviceArray& self) { return nb::module_::import_("ctypes").attr("c_void_p")(address_of(self)); })
      .def_prop_ro("gpu_data", [](nb::handle_t<DeviceArray> self) { return hook("memory_of")(self); })
      .def(
          "get_ipc_handle", [](nb::handle_t<DeviceArray> self) { return hook("ipc_handle_of")(self); },
          "What another process can open to use this array in place.")
      .def("is_c_contiguous", contiguous(Order::C))
      .def("is_f_contiguous", contiguous(Order::Fortran))
      .def("__len__",
           [](const DeviceArray& self) {
             if (self.array.shape().empty()) throw nb::type_error("len() of an array with no dimensions");
             return self.array.shape().front();
           })
      .def("__repr__", [](const DeviceArray& self) {
        return cat("<Array ", to_string(self.array.element()), ' ', to_string(self.array.shape()), " on ",
                   self.device().filter(), '>');
      });
}

void bind_views(Class& type) {
  const auto stream = "stream"_a = nb::none();
  type.def("getitem", get_item, "key"_a.none(), stream)
      .def("setitem", set_item, "key"_a.none(), "value"_a, stream)
      .def(
          "__getitem__", [](const DeviceArray& self, nb::handle key) { return get_item(self, key, nb::none()); },
          "key"_a.none())
      .def(
          "__setitem__",
          [](const DeviceArray& self, nb::handle key, nb::handle value) { set_item(self, key, value, nb::none()); },
          "key"_a.none(), "value"_a)
      .def(
          "reshape",
          [](const DeviceArray& self, const nb::args& shape, const std::string& order) {
            return reshape(self, extents_of(shape.size() == 1 ? shape[0] : shape), order_of(order), nb::none());
          },
          "shape"_a, "order"_a = "C", "A view in another shape if there can be one, else a copy.")
      .def(
          "ravel",
          [](const DeviceArray& self, const std::string& order, nb::handle on) {
            return reshape(self, {-1}, order == "A" ? self.array.geometry().order() : order_of(order), on);
          },
          "order"_a = "C", stream)
      .def("view", view_as, "dtype"_a, "The same bytes as elements of another type.")
      .def("transpose", transpose, "axes"_a = nb::none(), "A copy in C order with the axes permuted.")
      .def_prop_ro("T", [](const DeviceArray& self) { return transpose(self, nb::none()); })
      .def("squeeze", squeeze, "axis"_a = nb::none(), stream)
      .def("split", split, "section"_a, stream, "Views of `section` elements each; the last may be shorter.")
      .def(
          "bind", [](const DeviceArray& self, nb::handle on) { return DeviceArray(self.array, on); }, stream,
          "A view whose operations use `stream` unless they are given another.");
}

void bind_copies(Class& type) {
  const auto stream = "stream"_a = nb::none();
  type.def("copy_to_host", copy_to_host, "ary"_a = nb::none(), stream,
           "Copy into `ary` or a new NumPy array. Only a copy to pinned memory on a stream returns before it is done.")
      .def("copy_to_device", copy_to_device, "ary"_a, stream,
           "Copy from a host or device array of this shape and type.")
      .def(
          "copy",
          [](const DeviceArray& self, const std::string& order, nb::handle on) {
            return duplicate(self, order_of(order), on);
          },
          "order"_a = "C", stream)
      .def("__array__", as_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__copy__", same_copy)
      .def("__deepcopy__", [](const DeviceArray& self, nb::handle /*memo*/) { return same_copy(self); })
      .def("__reduce__", [](nb::handle_t<DeviceArray> self) { return hook("reduce_array")(self); })
      .def_prop_ro("__cuda_array_interface__",
                   [](const DeviceArray& self) { return export_cuda_interface(self.array, queue_of(self.stream)); })
      .def("__dlpack__", to_dlpack, nb::kw_only(), stream, "max_version"_a = nb::none(), "dl_device"_a = nb::none(),
           "copy"_a = nb::none())
      .def("__dlpack_device__", [](const DeviceArray& self) { return dlpack_device_of(self.array); });
}

/// Left to itself, Python would compare identities, and make a byte of each element.
void bind_values(Class& type) {
  const auto compare = [](int operation) {
    return [operation](const DeviceArray& self, nb::handle other) { return compare_elements(self, other, operation); };
  };
  type.def("__eq__", compare(Py_EQ), "other"_a.none())
      .def("__ne__", compare(Py_NE), "other"_a.none())
      .def(
          "__contains__",
          [](const DeviceArray& self, nb::handle value) {
            return !value.is_none() &&
                   nb::cast<bool>(numpy().attr("any")(compare_elements(self, value, Py_EQ)).attr("item")());
          },
          "value"_a.none())
      .def("__bytes__",
           [](const DeviceArray& self) { return copy_to_host(self, nb::none(), nb::none()).attr("tobytes")(); });
  type.def("__getattr__", [](nb::handle self, const nb::str& name) -> nb::object {
    // A property may have refused, and its reason is the better one.
    if (nb::hasattr(self.type(), name)) return self.type().attr("__getattribute__")(self, name);
    if (name.c_str()[0] == '_')
      throw nb::attribute_error(cat("a device array has no attribute ", brief_repr(name)).c_str());
    return hook("refuse_array_attribute")(name);
  });
  // With a NumPy array, that takes over and copies this one to the host.
  const auto refuse_arithmetic = [](const DeviceArray& /*self*/, nb::handle other) -> nb::object {
    if (!PyLong_CheckExact(other.ptr()) && !PyFloat_CheckExact(other.ptr()) && as_device_array(other) == nullptr)
      return nb::borrow(nb::not_implemented());
    throw nb::type_error("a device array has no arithmetic\nhelp: compute in a kernel, or on a.copy_to_host()");
  };
  for (const char* name : {"__add__", "__radd__", "__sub__", "__rsub__", "__mul__", "__rmul__", "__truediv__"})
    type.def(name, refuse_arithmetic, "other"_a.none());
  type.attr("__hash__") = nb::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type)).attr("__hash__");
}

}  // namespace

DeviceArray::DeviceArray(Array view, nb::handle bound)
    : array(std::move(view)),
      stream(queue_of(bound) ? nb::borrow(bound) : nb::none()),
      code(TypeCode::of_array(array.element(), array.data(), runtime::Strides::of(array.geometry()))) {
  if (array.shape().size() > kMaxDimensions) {
    throw nb::value_error(cat("an array can have at most ", kMaxDimensions, " dimensions").c_str());
  }
}

Device DeviceArray::device() const {
  const std::optional<Device> own = array.device();
  return own ? *own : Device("cpu");
}

Queue DeviceArray::queue_for(nb::handle given) const {
  if (std::optional<Queue> queue = queue_of(given)) return *queue;
  Queue standard = device().default_queue();
  const std::optional<Queue> own = queue_of(stream);
  if (!own) return standard;
  // Launches with no queue go to the default one, whatever their arrays are bound to.
  for (const runtime::Use& use : array.memory()->unfinished_uses()) {
    if (use.queue.get() == &standard.state()) own->state().follow(standard.state());
  }
  return *own;
}

const DeviceArray* as_device_array(nb::handle value) {
  if (Py_TYPE(value.ptr()) == array_class && nb::inst_ready(value)) return nb::inst_ptr<DeviceArray>(value);
  return Py_TYPE(value.ptr()) == record_class && nb::inst_ready(value) ? &nb::inst_ptr<DeviceRecord>(value)->view
                                                                       : nullptr;
}

Imported existing_array(nb::handle value, const Queue& queue) {
  const std::optional<Imported> found = import_array(value, &queue);
  if (!found) return {borrow_numpy(value)};
  if (found->producer) queue.state().follow(found->producer->state());
  return *found;
}

Imported any_array(nb::handle value, const Queue& queue) {
  const bool exists = as_numpy_array(value) != nullptr || as_device_array(value) != nullptr ||
                      nb::hasattr(value, "__dlpack__") || nb::hasattr(value, "__cuda_array_interface__");
  return exists ? existing_array(value, queue) : Imported{borrow_numpy(numpy().attr("asarray")(value))};
}

void check_same_element(const Array& target, const Array& source) {
  if (target.element() == source.element()) return;
  throw nb::type_error(
      cat("incompatible dtype: ", to_string(target.element()), " vs. ", to_string(source.element())).c_str());
}

Order order_of(const std::string& letter) {
  if (letter != "C" && letter != "F")
    throw nb::value_error(cat("order must be 'C' or 'F', not '", letter, '\'').c_str());
  return letter == "C" ? Order::C : Order::Fortran;
}

Geometry geometry_of(nb::handle shape, nb::handle strides, nb::handle dtype, const std::string& order) {
  Geometry geometry = Geometry::dense(dtype_of(dtype), extents_of(shape), order_of(order));
  if (!strides.is_none()) geometry.strides = extents_of(strides);
  return geometry;
}

void bind_arrays(nb::module_& module) {
  Class type(module, "Array", "An array in a device's memory, with the methods of numba's `DeviceNDArray`.",
             nb::is_final(), nb::is_weak_referenceable());
  array_class = reinterpret_cast<PyTypeObject*>(type.ptr());
  type.def(
      "__init__",
      [](DeviceArray* self, nb::handle shape, nb::handle strides, nb::handle dtype, nb::handle stream,
         const std::string& order) {
        const std::optional<Queue> queue = queue_of(stream);
        Array array(queue ? *queue : Device().default_queue(), geometry_of(shape, strides, dtype, order));
        new (self) DeviceArray(std::move(array), stream);
      },
      "shape"_a, "strides"_a.none(), "dtype"_a.none(), "stream"_a = nb::none(), "order"_a = "C",
      "Uninitialised memory, on the stream's device.");
  bind_facts(type);
  bind_views(type);
  bind_copies(type);
  bind_values(type);
  bind_iteration(type);
  record_class = reinterpret_cast<PyTypeObject*>(bind_device_records(module).ptr());

  module.def("to_device", to_device, "obj"_a, "stream"_a = nb::none(), "copy"_a = true, "to"_a = nb::none(),
             "A copy of `obj` on the device, or `obj` itself if it is there already.");
  module.def("as_array", as_array, "obj"_a, "sync"_a = true,
             "A view, with no copy, of a mapped or managed array, or of what offers the CUDA interface or DLPack.");
  module.def(
      "from_cuda_array_interface",
      [](nb::handle description, nb::handle owner, bool sync) {
        return adopt(import_cuda_interface(description, owner), sync);
      },
      "desc"_a, "owner"_a = nb::none(), "sync"_a = true,
      "A view of the memory that `desc` describes, which keeps `owner` alive.");
}

}  // namespace lanewise::bindings
