// NumPy's objects, read directly. Their leading fields are part of its ABI and the same in NumPy 1 and 2, so neither
// its headers nor a call is needed.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "lanewise/array.h"
#include "lanewise/kernel.h"
#include "runtime/memory/strides.h"

namespace lanewise::bindings {

struct NumpyArray {
  PyObject head;
  std::byte* data;
  int ndim;
  const int64_t* shape;
  const int64_t* strides;
  PyObject* base;
  PyObject* dtype;
  int flags;

  bool writable() const { return (flags & 0x400) != 0; }
};

void import_numpy();
/// The module.
nanobind::handle numpy();

bool is_plain_numpy_array(nanobind::handle value);
/// Null unless `value` is an `ndarray`, or of a subclass.
const NumpyArray* as_numpy_array(nanobind::handle value);

/// The number that a `numpy.dtype` describes, if it is one that kernels hold.
std::optional<Scalar> scalar_of_dtype(PyObject* dtype);
/// The value of a NumPy scalar of such a type.
std::optional<Number> numpy_number(nanobind::handle value);

/// A kernel or a copy would take no notice of the mask.
void refuse_if_masked(nanobind::handle array);
/// The `mmap` object whose memory the array is in, as for a `numpy.memmap` or a `SharedMemory`. Else null.
PyObject* mmap_behind(const NumpyArray& array);
/// The memory of `value`, which is a NumPy array, holding on to it.
Array borrow_numpy(nanobind::handle value);
/// A NumPy array in the memory of `array`, which the host can use.
nanobind::object view_as_numpy(const Array& array);
nanobind::object empty_numpy(const Extents& shape, const DType& element, Order order);

nanobind::tuple to_tuple(const Extents& extents);
/// An integer, or a sequence of them.
Extents extents_of(nanobind::handle value);

}  // namespace lanewise::bindings
