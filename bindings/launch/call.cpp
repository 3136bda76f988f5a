#include "bindings/launch/call.h"

#include <algorithm>
#include <complex>

#include "bindings/arrays/arrays.h"
#include "bindings/arrays/dtypes.h"
#include "bindings/arrays/numpy.h"
#include "bindings/hooks.h"
#include "bindings/launch/sycl.h"
#include "bindings/objects.h"
#include "runtime/kernel/numbers.h"
#include "runtime/memory/memory.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

constexpr int kMaxTupleDepth = 32;

/// Its memory is all of `mmap`, through which the launch may pass other arguments that lie in the same file.
Array borrow_with_whole_map(nb::handle value, PyObject* mmap) {
  Array part = borrow_numpy(value);
  if (!part.memory()->is_ordinary() || !part.memory()->file_map().is_of_file()) return part;
  const nb::object view = nb::steal(PyMemoryView_FromObject(mmap));
  if (!view.is_valid()) throw nb::python_error();
  const Py_buffer& bytes = *PyMemoryView_GET_BUFFER(view.ptr());
  auto whole = runtime::Memory::borrow(nullptr, static_cast<std::byte*>(bytes.buf), bytes.len, part.memory());
  whole->set_file_map(part.memory()->file_map());
  return {std::move(whole), part.data(), part.geometry(), part.writable()};
}

[[noreturn]] void refuse(nb::handle value) {
  const bool is_like_array = nb::isinstance<nb::list>(value) || PyObject_CheckBuffer(value.ptr()) != 0 ||
                             nb::hasattr(value, "__array__") || PyRange_Check(value.ptr());
  const bool is_numpy_scalar = is_instance(value, "numpy", "generic");
  throw Error(cat("expected an array, a number, a tuple or None, but got ", type_name_of(value), ' ', brief_repr(value),
                  is_like_array && !is_numpy_scalar ? "\nhelp: make it an array with numpy.asarray(...)" : ""));
}

/// An enumeration's class has a class of its own, which spares most values the look-up.
bool is_member(nb::handle value) {
  return !PyType_CheckExact(value.type().ptr()) && is_instance(value, "enum", "Enum");
}

}  // namespace

void Call::add(PyObject* value, int depth) {
  if (const DeviceArray* array = as_device_array(value)) return add_array(array->array, array->code);
  if (PyLong_CheckExact(value)) return add_integer(value);
  if (PyFloat_CheckExact(value)) return add_number(Number::of(PyFloat_AS_DOUBLE(value)));
  if (is_plain_numpy_array(value)) return add_numpy(value);
  if (PyBool_Check(value)) return add_number(Number::of(value == Py_True));
  if (value == Py_None) return codes_.push_back({});
  if (const std::optional<Number> number = numpy_number(value)) return add_number(*number);
  if (!PyTuple_Check(value) || (!PyTuple_CheckExact(value) && is_member(value))) return add_unusual(value, depth);

  if (depth >= kMaxTupleDepth) throw Error(cat("tuples can be nested at most ", kMaxTupleDepth, " deep"));
  codes_.push_back(TypeCode::of_tuple(value));
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(value); ++i) add(PyTuple_GET_ITEM(value, i), depth + 1);
}

void Call::add_number(const Number& number) {
  codes_.push_back({TypeCode::Kind::Number, number.type});
  arguments_.add(number);
}

void Call::add_integer(PyObject* value) {
  int overflow = 0;
  const int64_t small = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow == 0) return add_number(Number::of(small));
  const uint64_t large = PyLong_AsUnsignedLongLong(value);
  if (PyErr_Occurred() == nullptr) return add_number(Number::of(large));
  PyErr_Clear();
  throw Error("the integer does not fit in 64 bits");
}

void Call::add_numpy(PyObject* value) {
  const auto& array = *reinterpret_cast<const NumpyArray*>(value);
  runtime::Strides strides{array.ndim, array.shape, array.strides, 0};
  if (const std::optional<Scalar> scalar = scalar_of_dtype(array.dtype)) {
    strides.element_bytes = size_of(*scalar);
    codes_.push_back(TypeCode::of_array(*scalar, array.data, strides));
  } else {
    const DType record = dtype_of(array.dtype);
    strides.element_bytes = record.size();
    codes_.push_back(TypeCode::of_array(record, array.data, strides));
  }
  if (PyObject* mmap = array.base != nullptr ? mmap_behind(array) : nullptr) {
    // Its address does not tell what it overlaps.
    return arguments_.add(imported_.emplace_back(Imported{borrow_with_whole_map(value, mmap)}).array);
  }
  arguments_.add(array.data, strides, {nullptr, value, array.writable()});
}

void Call::add_array(const Array& array, TypeCode code) {
  codes_.push_back(code);
  arguments_.add(array);
}

void Call::add_unusual(nb::handle value, int depth) {
  if (const DeviceArray* array = wrapped_array(value)) return add_array(array->array, array->code);
  if (const TypeCode* code = accessor_code(value)) {
    if (depth > 0) throw Error("a LocalAccessor cannot be inside a tuple");
    return codes_.push_back(*code);
  }
  if (is_member(value) && depth < kMaxTupleDepth) {
    const size_t first = codes_.size();
    add(held_.emplace_back(value.attr("value")).ptr(), depth + 1);
    return codes_[first].set_enumeration(value.type());
  }
  if (PyLong_Check(value.ptr())) return add_integer(value.ptr());
  if (PyFloat_Check(value.ptr())) return add_number(Number::of(PyFloat_AS_DOUBLE(value.ptr())));
  if (PyComplex_Check(value.ptr())) {
    return add_number(
        Number::of(std::complex(PyComplex_RealAsDouble(value.ptr()), PyComplex_ImagAsDouble(value.ptr()))));
  }
  if (nb::isinstance<InputOnly>(value)) {
    const nb::object& original = nb::inst_ptr<InputOnly>(value)->value;
    if (as_numpy_array(original) != nullptr) refuse_if_masked(original);
    return add_numpy(held_.emplace_back(numpy().attr("asarray")(original).attr("copy")("A")).ptr());
  }
  if (is_instance(value, "lanewise.cuda.args", "InOut") && depth < kMaxTupleDepth)
    return add(held_.emplace_back(value.attr("value")).ptr(), depth + 1);
  if (range != nullptr && nb::hasattr(value, "__sycl_usm_array_interface__")) {
    if (!usm_views) usm_views = hook("usm_views")();
    return add_numpy(held_.emplace_back(usm_views.attr("view")(value)).ptr());
  }
  if (std::optional<Imported> found = import_array(value, queue_)) {
    const Array& array = imported_.emplace_back(std::move(*found)).array;
    return add_array(array, TypeCode::of_array(array.element(), array.data(), runtime::Strides::of(array.geometry())));
  }
  if (as_numpy_array(value) != nullptr) return add_numpy(value.ptr());
  if (const std::optional<EncodedNumber> number = encoded_number(value)) {
    codes_.push_back(TypeCode::of_tuple(ir::encoded_argument(number->encoding)));
    return add(number->held.ptr(), depth + 1);
  }
  if (is_instance(value, "numpy", "void")) {
    // A record is passed as an array with no dimensions, which shares the memory of the array that it came from.
    return add_numpy(held_.emplace_back(numpy().attr("asarray")(value)).ptr());
  }
  refuse(value);
}

std::optional<Call::Misfit> Call::convert_numbers(std::span<const Scalar> wanted) {
  const runtime::SmallVector<uint64_t, runtime::Arguments::kUsualWords> given{
      std::span<const uint64_t>(arguments_.words)};
  arguments_.words.resize(0);
  const uint64_t* word = given.begin();
  auto next_wanted = wanted.begin();
  size_t arguments = 0, items_left = 0;
  for (const TypeCode& code : codes_) {
    arguments += items_left == 0 ? 1 : 0;
    items_left = std::max<size_t>(items_left, 1) - 1 + code.items;
    if (code.kind == TypeCode::Kind::Array) {
      for (int i = 0; i < 1 + 2 * code.ndim; ++i) arguments_.words.push_back(*word++);
    } else if (code.kind == TypeCode::Kind::Number) {
      Number number{code.scalar, {*word++}};
      if (is_complex(code.scalar)) number.words[1] = *word++;
      try {
        arguments_.add(runtime::convert_argument(number, *next_wanted++));
      } catch (const Error& error) {
        return Misfit{arguments - 1, error.what()};
      }
    }
  }
  return std::nullopt;
}

}  // namespace lanewise::bindings
