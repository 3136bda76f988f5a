// For a nanobind extension: its functions take and return lanewise's Python objects as the C++ types, and lanewise's
// errors reach Python as its own exceptions. Include this in every file that binds such a function.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <memory>
#include <utility>

#include "lanewise/detail/bridge.h"

// Each extension has its own copy of what follows, for its own copy of nanobind.
#pragma GCC visibility push(hidden)

namespace lanewise {
namespace detail {

/// Null, with Python's error set, if lanewise cannot be imported.
inline const Bridge* bridge() noexcept {
  static const Bridge* connected = nullptr;
  if (connected != nullptr) return connected;
  const auto* found = static_cast<const BridgeVersion*>(PyCapsule_Import(Bridge::kCapsule, 0));
  if (found == nullptr) return nullptr;
  if (found->version != BridgeVersion::kCurrent) {
    PyErr_SetString(PyExc_ImportError, "this extension was built for another release of lanewise: build it again");
    return nullptr;
  }
  connected = static_cast<const Bridge*>(found);
  nanobind::register_exception_translator(connected->translate);
  return connected;
}

}  // namespace detail

/// Call it first in `NB_MODULE`. Without it, lanewise is imported when an object is first converted, and until then its
/// errors are `RuntimeError`s.
inline void import_python_module() {
  if (detail::bridge() == nullptr) throw nanobind::python_error();
}

namespace detail {

/// Makes the exception that is being handled Python's current one.
inline void set_python_error(const Bridge& connected) noexcept {
  try {
    connected.translate(std::current_exception(), nullptr);
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

template <class Bound>
class Caster {
 public:
  using Value = Bound;
  template <class Parameter>
  using Cast = nanobind::detail::precise_cast_t<Parameter>;

  /// nanobind lets no exception out of here, so one waits until the value is asked for.
  bool from_python(nanobind::handle object, uint32_t /*flags*/, nanobind::detail::cleanup_list* /*unused*/) noexcept {
    try {
      import_python_module();
      value_ = static_cast<const FromPython<Value>*>(bridge())->read(object.ptr());
      failure_ = nullptr;
    } catch (...) {
      failure_ = std::current_exception();
    }
    return value_ || failure_;
  }

  template <class Parameter>
  bool can_cast() const noexcept {
    return !failure_;
  }
  explicit operator Value*() { return &get(); }
  explicit operator Value&() { return get(); }
  explicit operator Value&&() { return std::move(get()); }

  static nanobind::handle from_cpp(const Value& value, nanobind::rv_policy /*unused*/,
                                   nanobind::detail::cleanup_list* /*unused*/) noexcept {
    const Bridge* connected = bridge();
    try {
      if (connected != nullptr) return static_cast<const ToPython<Value>*>(connected)->make(value);
    } catch (...) {
      set_python_error(*connected);
    }
    return {};
  }
  static nanobind::handle from_cpp(const Value* value, nanobind::rv_policy policy,
                                   nanobind::detail::cleanup_list* cleanup) noexcept {
    return value != nullptr ? from_cpp(*value, policy, cleanup) : nanobind::none().release();
  }

 private:
  Value& get() const {
    if (failure_) std::rethrow_exception(failure_);
    return *value_;
  }

  std::shared_ptr<Value> value_;
  std::exception_ptr failure_;
};

}  // namespace detail
}  // namespace lanewise

#pragma GCC visibility pop

#define LANEWISE_CASTER(Bound, python_name)                                         \
  template <>                                                                       \
  struct type_caster<lanewise::Bound> : lanewise::detail::Caster<lanewise::Bound> { \
    static constexpr auto Name = const_name(python_name);                           \
  }

namespace nanobind::detail {
LANEWISE_CASTER(Device, "lanewise.Device");
LANEWISE_CASTER(Queue, "lanewise.Queue");
LANEWISE_CASTER(Event, "lanewise.Event");
LANEWISE_CASTER(Array, "lanewise.Array | numpy.ndarray");
LANEWISE_CASTER(DType, "numpy.dtype");
LANEWISE_CASTER(Argument, "lanewise.Array | numpy.ndarray | complex");
LANEWISE_CASTER(Kernel, "lanewise.Kernel");
LANEWISE_CASTER(KernelSet, "dict[str, lanewise.Kernel]");
LANEWISE_CASTER(Graph, "lanewise.Graph");
LANEWISE_CASTER(Timer, "lanewise.Timer");
LANEWISE_CASTER(Lap, "lanewise._core.Lap");
LANEWISE_CASTER(solvers::Matrix, "lanewise.Array | numpy.ndarray | lanewise.solvers.CsrMatrix | scipy.sparse.sparray");
LANEWISE_CASTER(solvers::Result, "lanewise.solvers.Result");
}  // namespace nanobind::detail

#undef LANEWISE_CASTER
