// The Python arguments of one launch, read into words and types.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bindings/arrays/interop.h"
#include "bindings/launch/type_code.h"
#include "runtime/kernel/arguments.h"
#include "runtime/kernel/tiling.h"

namespace lanewise::bindings {

/// Our arrays, NumPy's, numbers and plain tuples of them cost no allocation and no call into Python.
class Call {
 public:
  /// `queue` is null for the default one.
  explicit Call(const Queue* queue) : queue_(queue) {}

  /// `value` must outlive this. Throws `Error`, with the reason, if a kernel cannot take it.
  void add(PyObject* value, int depth = 0);

  std::span<const TypeCode> codes() const { return codes_; }
  runtime::Arguments& arguments() { return arguments_; }
  /// Other libraries' arrays among the arguments.
  std::span<const Imported> imported() const { return imported_; }

  /// A number that does not fit its type.
  struct Misfit {
    size_t argument;
    std::string reason;
  };
  /// Converts the numbers so far: `wanted` has a type for each code that is a number's.
  std::optional<Misfit> convert_numbers(std::span<const Scalar> wanted);

  /// What a SYCL kernel is launched over, if anything, and how the dispatcher has laid that on a grid.
  const runtime::Range* range = nullptr;
  std::optional<runtime::Tiling> tiling;
  /// Null unless an argument is an array of the real dpctl. Its `write_back` must follow the kernel's end.
  nanobind::object usm_views;
  /// For a kernel of CUDA C++: what its arguments refer to, the one device that it runs on, and whether it may reach
  /// host memory that its arguments do not show.
  std::vector<std::shared_ptr<void>> kept;
  runtime::DeviceState* device = nullptr;
  bool waits = false;

 private:
  void add_number(const Number& number);
  void add_integer(PyObject* value);
  void add_numpy(PyObject* value);
  void add_array(const Array& array, TypeCode code);
  void add_unusual(nanobind::handle value, int depth);

  const Queue* queue_;
  runtime::SmallVector<TypeCode, 32> codes_;
  runtime::Arguments arguments_;
  std::vector<Imported> imported_;
  std::vector<nanobind::object> held_;
};

}  // namespace lanewise::bindings
