#include "bindings/arrays/numpy.h"

#include <nanobind/ndarray.h>

#include <array>
#include <cstring>
#include <new>
#include <string>
#include <unordered_map>

#include "bindings/arrays/dtypes.h"
#include "bindings/host.h"
#include "bindings/objects.h"
#include "runtime/kernel/numbers.h"
#include "runtime/memory/memory.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

struct NumpyDType {
  PyObject head;
  PyTypeObject* scalar_class;
  char kind, letter, byte_order, unused;
  int number;
};

struct NumpyScalar {
  PyObject head;
  std::byte value[16];
};

/// By NumPy's type numbers.
constexpr std::array<std::optional<Scalar>, 24> kScalars = {
    Scalar::Bool,    Scalar::Int8,  Scalar::UInt8,     Scalar::Int16,      Scalar::UInt16, Scalar::Int32,
    Scalar::UInt32,  Scalar::Int64, Scalar::UInt64,    Scalar::Int64,      Scalar::UInt64, Scalar::Float32,
    Scalar::Float64, std::nullopt,  Scalar::Complex64, Scalar::Complex128, std::nullopt,   std::nullopt,
    std::nullopt,    std::nullopt,  std::nullopt,      std::nullopt,       std::nullopt,   Scalar::Float16};

nb::handle numpy_module;
PyTypeObject* ndarray_class = nullptr;
PyTypeObject* mmap_class = nullptr;
std::array<PyTypeObject*, kScalars.size()> scalar_classes = {};

/// Asks the system only once for each `mmap`.
runtime::FileMap file_map_of(nb::handle mmap) {
  struct Known {
    nb::object watcher;
    const void* address = nullptr;  ///< `resize` may move it.
    runtime::FileMap map;
  };
  static auto& maps = *new std::unordered_map<PyObject*, Known>;
  const nb::object view = nb::steal(PyMemoryView_FromObject(mmap.ptr()));
  if (!view.is_valid()) throw nb::python_error();
  const void* address = PyMemoryView_GET_BUFFER(view.ptr())->buf;
  if (const auto found = maps.find(mmap.ptr()); found != maps.end() && found->second.address == address)
    return found->second.map;
  const nb::weakref watcher(
      mmap, nb::cpp_function([key = mmap.ptr()](nb::handle /*watcher*/) { const auto forgotten = maps.extract(key); }));
  return (maps[mmap.ptr()] = {watcher, address, runtime::FileMap::holding(address)}).map;
}

}  // namespace

void import_numpy() {
  mmap_class = reinterpret_cast<PyTypeObject*>(nb::object(nb::module_::import_("mmap").attr("mmap")).release().ptr());
  numpy_module = nb::module_::import_("numpy").release();
  ndarray_class = reinterpret_cast<PyTypeObject*>(nb::object(numpy_module.attr("ndarray")).release().ptr());
  for (const char letter : std::string_view("?bBhHiIlLqQfdFDe")) {
    const nb::object dtype = numpy_module.attr("dtype")(nb::str(&letter, 1));
    const auto* fields = reinterpret_cast<const NumpyDType*>(dtype.ptr());
    scalar_classes.at(fields->number) = fields->scalar_class;
  }
}

nb::handle numpy() { return numpy_module; }

bool is_plain_numpy_array(nb::handle value) { return Py_TYPE(value.ptr()) == ndarray_class; }

const NumpyArray* as_numpy_array(nb::handle value) {
  return PyObject_TypeCheck(value.ptr(), ndarray_class) != 0 ? reinterpret_cast<const NumpyArray*>(value.ptr())
                                                             : nullptr;
}

std::optional<Scalar> scalar_of_dtype(PyObject* dtype) {
  const auto* fields = reinterpret_cast<const NumpyDType*>(dtype);
  if (static_cast<size_t>(fields->number) >= kScalars.size() || fields->byte_order == '>') return std::nullopt;
  return kScalars[fields->number];
}

std::optional<Number> numpy_number(nb::handle value) {
  const auto found = std::find(scalar_classes.begin(), scalar_classes.end(), Py_TYPE(value.ptr()));
  if (found == scalar_classes.end()) return std::nullopt;
  Number number{kScalars[found - scalar_classes.begin()].value_or(Scalar::Bool)};
  const std::byte* bytes = reinterpret_cast<const NumpyScalar*>(value.ptr())->value;
  const int size = size_of(part_of(number.type));
  std::memcpy(number.words.data(), bytes, size);
  if (is_complex(number.type)) std::memcpy(&number.words[1], bytes + size, size);
  if (is_signed(number.type)) {
    const int spare_bits = 64 - 8 * size;
    number.words[0] = static_cast<int64_t>(number.words[0] << spare_bits) >> spare_bits;
  }
  return number;
}

void refuse_if_masked(nb::handle array) {
  if (is_plain_numpy_array(array) || !is_instance(array, "numpy.ma", "MaskedArray")) return;
  throw Error("masked arrays are not supported\nhelp: pass a.filled(), or a.data and a.mask apart");
}

PyObject* mmap_behind(const NumpyArray& array) {
  for (PyObject* owner = array.base; owner != nullptr;) {
    if (const NumpyArray* whole = as_numpy_array(owner)) {
      owner = whole->base;
    } else if (PyMemoryView_Check(owner)) {
      owner = PyMemoryView_GET_BASE(owner);
    } else {
      return PyObject_TypeCheck(owner, mmap_class) != 0 ? owner : nullptr;
    }
  }
  return nullptr;
}

Array borrow_numpy(nb::handle value) {
  const NumpyArray* array = as_numpy_array(value);
  if (array == nullptr) throw nb::type_error(cat("expected a NumPy array, but got ", type_name_of(value)).c_str());
  refuse_if_masked(value);
  Geometry geometry{dtype_of(array->dtype), Extents(array->shape, array->shape + array->ndim),
                    Extents(array->strides, array->strides + array->ndim)};
  Array borrowed = Array::on_host(array->data, std::move(geometry), share_object(value), array->writable());
  PyObject* mmap = borrowed.memory()->is_ordinary() ? mmap_behind(*array) : nullptr;
  if (mmap != nullptr) borrowed.memory()->set_file_map(file_map_of(mmap));
  return borrowed;
}

nb::object view_as_numpy(const Array& array) {
  const runtime::Bounds bounds = runtime::Strides::of(array.geometry()).bounds();
  const nb::capsule owner(new Array(array), [](void* held) noexcept { delete static_cast<Array*>(held); });
  const nb::ndarray<nb::numpy, uint8_t> bytes(array.share() + bounds.begin,
                                              {static_cast<size_t>(bounds.end - bounds.begin)}, owner);
  return numpy().attr("ndarray")(to_tuple(array.shape()), to_numpy(array.element()), bytes, -bounds.begin,
                                 to_tuple(array.geometry().strides));
}

nb::object empty_numpy(const Extents& shape, const DType& element, Order order) {
  try {
    return numpy().attr("empty")(to_tuple(shape), to_numpy(element), order == Order::Fortran ? "F" : "C");
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_MemoryError)) throw std::bad_alloc();
    throw;
  }
}

nb::tuple to_tuple(const Extents& extents) {
  nb::list items;
  for (const int64_t extent : extents) items.append(extent);
  return nb::tuple(items);
}

Extents extents_of(nb::handle value) {
  const auto integer = [](nb::handle item) {
    if (PyFloat_Check(item.ptr())) {
      throw nb::type_error(cat("expected an integer, but got the float ", nb::str(item).c_str(),
                               "\nhelp: a shape is made of integers, as from n // 2 or a.shape")
                               .c_str());
    }
    const Py_ssize_t number = PyNumber_AsSsize_t(item.ptr(), PyExc_ValueError);
    if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    return number;
  };
  const NumpyArray* array = as_numpy_array(value);
  if (array != nullptr ? array->ndim == 0 : PySequence_Check(value.ptr()) == 0) return {integer(value)};
  Extents extents;
  for (const nb::handle item : value) extents.push_back(integer(item));
  return extents;
}

}  // namespace lanewise::bindings
