// The conversions behind `lanewise/nanobind.h`, for users' extensions.
#include "lanewise/detail/bridge.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bindings/arrays/arrays.h"
#include "bindings/arrays/dtypes.h"
#include "bindings/arrays/interop.h"
#include "bindings/arrays/numpy.h"
#include "bindings/bindings.h"
#include "bindings/errors.h"
#include "bindings/hooks.h"
#include "bindings/host.h"
#include "bindings/launch/call.h"
#include "bindings/launch/queues.h"
#include "bindings/launch/saved_kernels.h"
#include "runtime/memory/memory.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

/// Absent if `object` is of another kind.
template <class Value>
std::optional<Value> read(nb::handle object) {
  return nb::isinstance<Value>(object) ? std::optional(nb::cast<Value>(object)) : std::nullopt;
}

template <>
std::optional<Device> read(nb::handle object) {
  if (!nb::isinstance<Device>(object) && !nb::isinstance<nb::str>(object)) return std::nullopt;
  return device_of(object);
}

template <>
std::optional<Queue> read(nb::handle object) {
  return nb::isinstance<Queue>(object) || nb::hasattr(object, "__cuda_stream__") ? queue_of(object) : std::nullopt;
}

/// The extension's queue is not known here, so another library's work on the array is waited for.
template <>
std::optional<Array> read(nb::handle object) {
  const std::optional<Imported> found = import_array(object, nullptr);
  if (!found) return as_numpy_array(object) != nullptr ? std::optional(borrow_numpy(object)) : std::nullopt;
  const std::optional<Device> device = found->array.device();
  if (found->producer) {
    found->producer->wait();
  } else if (device && as_device_array(object) == nullptr && as_numpy_array(object) == nullptr) {
    device->default_queue().wait();
  }
  return found->array;
}

template <>
std::optional<DType> read(nb::handle object) {
  if (object.is_none()) return std::nullopt;
  try {
    return dtype_of(object);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    return std::nullopt;
  }
}

template <>
std::optional<Argument> read(nb::handle object) {
  if (std::optional<Array> array = read<Array>(object)) return std::move(*array);
  if (!PyLong_Check(object.ptr()) && !PyFloat_Check(object.ptr()) && !PyComplex_Check(object.ptr()) &&
      !numpy_number(object)) {
    return std::nullopt;
  }
  Call call(nullptr);
  call.add(object.ptr());
  Number number{call.codes().front().scalar};
  std::copy(call.arguments().words.begin(), call.arguments().words.end(), number.words.begin());
  return number;
}

template <>
std::optional<Kernel> read(nb::handle object) {
  return is_kernel(object) ? std::optional(kernel_of(object)) : std::nullopt;
}

template <>
std::optional<KernelSet> read(nb::handle object) {
  if (!nb::isinstance<nb::dict>(object)) return std::nullopt;
  KernelSet kernels;
  for (const auto [name, kernel] : nb::borrow<nb::dict>(object)) {
    if (!nb::isinstance<nb::str>(name) || !is_kernel(kernel)) return std::nullopt;
    kernels.add(nb::cast<std::string>(name), kernel_of(kernel));
  }
  return kernels;
}

template <>
std::optional<Graph> read(nb::handle object) {
  return nb::isinstance<PythonGraph>(object) ? std::optional(nb::cast<PythonGraph&>(object).captured()) : std::nullopt;
}

template <>
std::optional<solvers::Matrix> read(nb::handle object) {
  if (std::optional<Array> dense = read<Array>(object)) return std::move(*dense);
  const nb::object sparse = hook("as_csr")(object);
  if (sparse.is_none()) return std::nullopt;
  // In C++ only the rows are counted.
  if (const Extents shape = extents_of(sparse.attr("shape")); shape.front() != shape.back()) {
    throw LaunchError(cat("A must be square, but has the shape ", to_string(shape)));
  }
  const auto part = [&](const char* name) { return read<Array>(sparse.attr(name)); };
  const std::optional<Array> data = part("data"), indices = part("indices"), indptr = part("indptr");
  if (!data || !indices || !indptr) return std::nullopt;
  return solvers::CsrMatrix{*data, *indices, *indptr};
}

template <class Value>
std::shared_ptr<Value> share(PyObject* object) {
  std::optional<Value> value = read<Value>(object);
  return value ? std::make_shared<Value>(std::move(*value)) : nullptr;
}

/// The one type that is not a handle: laps that C++ adds must show in Python.
template <>
std::shared_ptr<Timer> share(PyObject* object) {
  if (!nb::isinstance<PythonTimer>(object)) return nullptr;
  return {share_object(object), &nb::cast<PythonTimer&>(nb::handle(object)).timer};
}

nb::object make(const auto& value) { return nb::cast(value, nb::rv_policy::copy); }
nb::object make(const DType& type) { return to_numpy(type); }
nb::object make(const Kernel& kernel) { return to_python(kernel.name(), kernel); }
nb::object make(const KernelSet& kernels) { return to_python(kernels); }
nb::object make(const Graph& graph) { return nb::cast(PythonGraph{.graph = graph}); }
nb::object make(const Timer& timer) { return nb::cast(PythonTimer{timer}); }

/// Python reads it in order with the work that C++ has queued for it.
nb::object make(const Array& array) {
  const auto uses = array.memory()->unfinished_uses();
  if (!array.device()) {
    for (const runtime::Use& use : uses) use.queue->wait();
    nb::object view = view_as_numpy(array);
    if (!array.writable()) view.attr("setflags")(false);
    return view;
  }
  if (uses.empty()) return nb::cast(DeviceArray(array, nb::none()));
  const Queue last(uses.back().queue);
  order_after_uses(last, array);
  return nb::cast(DeviceArray(array, nb::cast(last)));
}

nb::object make(const solvers::Result& result) {
  const nb::object history = result.history.empty() ? nb::none() : make(Array(std::vector(result.history)));
  return hook("solver_result")(make(result.x), result.converged, result.iterations, result.residual, result.reason,
                               history);
}

template <class Value>
void connect(detail::FromPython<Value>& conversion) {
  conversion.read = share<Value>;
}

template <class Value>
void connect(detail::ToPython<Value>& conversion) {
  conversion.make = [](const Value& value) { return make(value).release().ptr(); };
}

template <class... Values>
void connect_both_ways(detail::BothWays<Values...>& conversions) {
  (connect(static_cast<detail::FromPython<Values>&>(conversions)), ...);
  (connect(static_cast<detail::ToPython<Values>&>(conversions)), ...);
}

/// Another nanobind does not know the exceptions of this one.
void translate(const std::exception_ptr& exception, void* /*unused*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error&) {
    translate_error(exception, nullptr);
  } catch (const nb::python_error&) {
    set_python_error();
  } catch (const nb::builtin_exception&) {
    set_python_error();
  }
}

}  // namespace

void bind_bridge(nb::module_& module) {
  static detail::Bridge bridge;
  connect_both_ways(bridge);
  connect(static_cast<detail::FromPython<Argument>&>(bridge));
  connect(static_cast<detail::FromPython<solvers::Matrix>&>(bridge));
  connect(static_cast<detail::ToPython<solvers::Result>&>(bridge));
  bridge.translate = translate;
  module.attr("_bridge") = nb::capsule(static_cast<detail::BridgeVersion*>(&bridge), detail::Bridge::kCapsule);
}

}  // namespace lanewise::bindings
