#include "bindings/launch/launcher.h"

#include <opcode.h>
#include <structmember.h>

#include <array>
#include <new>

#include "bindings/arrays/numpy.h"
#include "bindings/bindings.h"
#include "bindings/hooks.h"
#include "bindings/launch/dispatcher.h"
#include "bindings/launch/queues.h"
#include "bindings/objects.h"
#include "runtime/kernel/launch.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;

struct Launcher {
  PyObject head;
  vectorcallfunc call;
  PyObject* kernel;
  PyObject* stream;  ///< A `Queue`, or null for the default one.
  LaunchShape shape;
  std::optional<runtime::Range> range;  ///< Of a SYCL launch, whose shape also depends on the typed kernel.
  bool was_called;

  const Queue* queue() const { return stream != nullptr ? nb::inst_ptr<Queue>(stream) : nullptr; }
  const Overload& resolve(std::span<PyObject* const> values, Call& into) const {
    if (range) into.range = &*range;
    return nb::inst_ptr<Dispatcher>(kernel)->resolve(kernel, values, into);
  }
  const LaunchShape& shape_for(const Call& resolved) const { return range ? resolved.tiling->shape : shape; }
};

PyTypeObject* launcher_class = nullptr;

Launcher& launcher_of(PyObject* self) { return *reinterpret_cast<Launcher*>(self); }

int64_t count_of(nb::handle value, const char* what) {
  // Too large a number is clipped, and then refused as too large.
  const Py_ssize_t count = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (count != -1 || PyErr_Occurred() == nullptr) return count;
  PyErr_Clear();
  throw LaunchError(cat("the number of ", what, " must be an integer, but is ", brief_repr(value),
                        PyFloat_Check(value.ptr()) ? "\nhelp: round up with (n + threads - 1) // threads" : ""));
}

nb::object stream_of(nb::handle given) {
  try {
    const std::optional<Queue> queue = queue_of(given);
    if (!queue) return {};
    return nb::isinstance<Queue>(given) ? nb::borrow(given) : nb::cast(*queue);
  } catch (const nb::builtin_exception& error) {
    throw LaunchError(cat("the third item of a launch configuration: ", error.what(),
                          "\nhelp: bytes of shared memory come fourth, as in kernel[blocks, threads, 0, bytes]"));
  }
}

/// Runs `work` after what the producers of other libraries' arrays have queued, and before what they queue next.
void between_producers(const Call& call, const Queue* queue, auto&& work) {
  const auto for_each_producer = [&](auto&& order) {
    for (const Imported& imported : call.imported()) {
      if (!imported.producer) continue;
      const Queue consumer = queue != nullptr ? *queue : imported.producer->device().default_queue();
      order(consumer.state(), imported.producer->state());
    }
  };
  for_each_producer([](auto& consumer, auto& producer) { consumer.follow(producer); });
  work();
  for_each_producer([](auto& consumer, auto& producer) { producer.follow(consumer); });
}

void check_device(const Call& call, const Queue* queue) {
  if (call.device != nullptr && &queue->state().device() != call.device)
    throw LaunchError(cat("CUDA C++ runs on the CPU, but the queue is on ", queue->device().filter()));
}

PyObject* call_launcher(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords) noexcept {
  try {
    launcher_of(self).was_called = true;
    if (keywords != nullptr && PyTuple_GET_SIZE(keywords) > 0) {
      throw LaunchError(cat("a launch takes its arguments by position, but got the keywords ", brief_repr(keywords),
                            "\nhelp: leave the names out"));
    }
    const Launcher& launcher = launcher_of(self);
    const Queue* queue = launcher.queue();
    std::optional<Queue> threads_own;
    if (queue != nullptr && queue->state().owner() != runtime::ThreadNumber::Any)
      queue = &threads_own.emplace(for_this_thread(*queue));
    Call call(queue);
    const std::span given(values, PyVectorcall_NARGS(count));
    const Overload& overload = launcher.resolve(given, call);
    if (call.device != nullptr && queue == nullptr) queue = &threads_own.emplace(Device(*call.device).default_queue());
    check_device(call, queue);
    between_producers(call, queue, [&] {
      runtime::launch(overload.kernel.state(), launcher.shape_for(call), call.arguments(),
                      queue != nullptr ? &queue->state() : nullptr, launcher.range.has_value() || call.waits);
    });
    if (call.usm_views) call.usm_views.attr("write_back")();
    Py_RETURN_NONE;
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

nb::object new_launcher(PyObject* kernel, const LaunchShape& shape, const std::optional<runtime::Range>& range,
                        nb::object stream) {
  auto* launcher = PyObject_GC_New(Launcher, launcher_class);
  if (launcher == nullptr) throw nb::python_error();
  launcher->call = call_launcher;
  launcher->kernel = Py_NewRef(kernel);
  launcher->stream = stream.release().ptr();
  launcher->shape = shape;
  launcher->was_called = false;
  new (&launcher->range) std::optional(range);
  PyObject_GC_Track(launcher);
  return nb::steal(&launcher->head);
}

/// `kernel[blocks, threads]` may be a whole statement.
void warn_if_never_launched(const Launcher& launcher) noexcept {
  if (launcher.was_called || !nb::is_alive() || PyErr_Occurred() != nullptr || PyEval_GetFrame() == nullptr) return;
  const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(PyEval_GetFrame())));
  const nb::object bytes = nb::steal(PyCode_GetCode(reinterpret_cast<PyCodeObject*>(code.ptr())));
  const int position = PyFrame_GetLasti(PyEval_GetFrame());
  if (!bytes.is_valid()) return PyErr_Clear();
  if (position < 0 || PyBytes_AS_STRING(bytes.ptr())[position] != POP_TOP) return;
  try {
    hook("warn_if_never_launched")(nb::handle(launcher.kernel));
  } catch (nb::python_error& error) {
    error.discard_as_unraisable(launcher.kernel);
  }
}

void destroy(PyObject* self) {
  PyObject_GC_UnTrack(self);
  warn_if_never_launched(launcher_of(self));
  Py_DECREF(launcher_of(self).kernel);
  Py_XDECREF(launcher_of(self).stream);
  PyObject_GC_Del(self);
  Py_DECREF(launcher_class);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(launcher_of(self).kernel);
  Py_VISIT(launcher_of(self).stream);
  Py_VISIT(Py_TYPE(self));
  return 0;
}

PyObject* refuse_subscript(PyObject* /*self*/, PyObject* /*key*/) {
  PyErr_SetString(PyExc_TypeError,
                  "a kernel's arguments go in round brackets\nhelp: write kernel[blocks, threads](...)");
  return nullptr;
}

template <Dim3 LaunchShape::* kField>
PyObject* get_sizes(PyObject* self, void* /*closure*/) {
  const Dim3 sizes = launcher_of(self).shape.*kField;
  return Py_BuildValue("(III)", sizes.x, sizes.y, sizes.z);
}

PyObject* get_stream(PyObject* self, void* /*closure*/) {
  PyObject* stream = launcher_of(self).stream;
  return stream != nullptr ? Py_NewRef(stream) : PyLong_FromLong(0);
}

/// What was written between the brackets, for the default queue.
nb::tuple configuration_of(const Launcher& launcher) {
  if (const std::optional<runtime::Range>& range = launcher.range) {
    const auto used = [&](const runtime::Sizes& sizes) {
      return to_tuple({sizes.begin(), sizes.begin() + range->dimensions});
    };
    return nb::make_tuple(used(range->global), range->local ? used(*range->local) : nb::tuple());
  }
  const auto all = [](Dim3 sizes) { return nb::make_tuple(sizes.x, sizes.y, sizes.z); };
  return nb::make_tuple(all(launcher.shape.grid), all(launcher.shape.block), 0, launcher.shape.shared_bytes);
}

PyObject* reduce(PyObject* self, PyObject* /*unused*/) noexcept {
  try {
    const Launcher& launcher = launcher_of(self);
    if (launcher.stream != nullptr) throw nb::type_error("a launch configuration that names a queue cannot be pickled");
    const nb::tuple arguments = nb::make_tuple(nb::handle(launcher.kernel), configuration_of(launcher));
    return nb::make_tuple(nb::module_::import_("operator").attr("getitem"), arguments).release().ptr();
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

}  // namespace

runtime::Sizes sizes_of(nb::handle value, const char* what) {
  if (PyLong_CheckExact(value.ptr())) return {count_of(value, what), 1, 1};
  const NumpyArray* array = PyTuple_Check(value.ptr()) ? nullptr : as_numpy_array(value);
  if (!PyTuple_Check(value.ptr()) && !PyList_Check(value.ptr()) && (array == nullptr || array->ndim == 0)) {
    return {count_of(value, what), 1, 1};
  }
  const nb::tuple items(value);
  runtime::Sizes sizes = {1, 1, 1};
  if (items.empty() || items.size() > sizes.size()) {
    throw LaunchError(cat("the number of ", what, " needs 1 to 3 dimensions, but is ", brief_repr(value)));
  }
  for (size_t axis = 0; axis < items.size(); ++axis) sizes[axis] = count_of(items_of(items)[axis], what);
  return sizes;
}

std::span<PyObject* const> items_of(const nb::tuple& tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()), tuple.size()};
}

PyObject* configure_launch(PyObject* kernel, PyObject* configuration) noexcept {
  try {
    if (Dispatcher::of(kernel) == nullptr) throw LaunchError("this kernel was never initialised");
    const Py_ssize_t count = PyTuple_Check(configuration) ? PyTuple_GET_SIZE(configuration) : 1;
    if (count < 2 || count > 4) {
      throw LaunchError(
          cat("a launch configuration is [blocks, threads] or [blocks, threads, stream, shared_bytes], but got ",
              brief_repr(configuration), "\nhelp: write kernel[blocks, threads](...)"));
    }
    PyObject* const* items = PySequence_Fast_ITEMS(configuration);
    const LaunchShape shape{runtime::checked_grid(sizes_of(items[0], "blocks")),
                            runtime::checked_block(sizes_of(items[1], "threads")),
                            count > 3 ? count_of(items[3], "bytes of shared memory") : 0};
    nb::object launcher = new_launcher(kernel, shape, {}, count > 2 ? stream_of(items[2]) : nb::object());
    if (Dispatcher::of(kernel)->has_extensions) launcher = nb::handle(kernel).attr("_extended")(launcher);
    return launcher.release().ptr();
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

nb::object make_launcher(nb::handle kernel, const runtime::Range& range, nb::handle queue) {
  if (Dispatcher::of(kernel) == nullptr) throw LaunchError("this kernel was never initialised");
  return new_launcher(kernel.ptr(), runtime::tile(range, {}).shape, range, stream_of(queue));
}

Event submit(const Queue* given, nb::handle configured, const nb::tuple& arguments, std::span<const Event> depends) {
  if (Py_TYPE(configured.ptr()) != launcher_class) {
    throw LaunchError(cat("submit needs a kernel with its launch configuration, kernel[blocks, threads], but got ",
                          brief_repr(configured)));
  }
  Launcher& launcher = launcher_of(configured.ptr());
  launcher.was_called = true;
  if (launcher.queue() != nullptr && given != nullptr && for_this_thread(*launcher.queue()) != *given) {
    throw LaunchError("the launch configuration names another queue than the one that it is submitted to");
  }
  Call call(given);
  const Overload& overload = launcher.resolve(items_of(arguments), call);
  const auto queue_of_arrays = [&] {
    runtime::DeviceState* device = call.device != nullptr
                                       ? call.device
                                       : runtime::check_devices(overload.kernel.state(), call.arguments(), nullptr);
    return (device != nullptr ? Device(*device) : Device()).default_queue();
  };
  const Queue queue = given != nullptr ? *given : queue_of_arrays();
  check_device(call, &queue);
  std::optional<Event> event;
  between_producers(call, &queue, [&] {
    event =
        runtime::submit(overload.kernel.state(), launcher.shape_for(call), call.arguments(), queue.state(), depends);
  });
  if (call.usm_views) {
    queue.wait();
    call.usm_views.attr("write_back")();
  }
  return event.value();  // NOLINT(bugprone-unchecked-optional-access)
}

void bind_launcher(nb::module_& module) {
  static std::array members = {
      PyMemberDef{"__vectorcalloffset__", T_PYSSIZET, offsetof(Launcher, call), READONLY, nullptr},
      PyMemberDef{"kernel", T_OBJECT, offsetof(Launcher, kernel), READONLY, nullptr},
      PyMemberDef{"sharedmem", T_LONGLONG, offsetof(Launcher, shape.shared_bytes), READONLY, nullptr}, PyMemberDef{}};
  static std::array properties = {PyGetSetDef{"griddim", get_sizes<&LaunchShape::grid>},
                                  PyGetSetDef{"blockdim", get_sizes<&LaunchShape::block>},
                                  PyGetSetDef{"stream", get_stream}, PyGetSetDef{}};
  static std::array methods = {PyMethodDef{"__reduce__", reduce, METH_NOARGS}, PyMethodDef{}};
  std::string doc = "`kernel[blocks, threads, queue, shared_bytes]`. Calling it launches the kernel.";
  std::array slots = {PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                      PyType_Slot{Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                      PyType_Slot{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                      PyType_Slot{Py_mp_subscript, reinterpret_cast<void*>(refuse_subscript)},
                      PyType_Slot{Py_tp_members, members.data()},
                      PyType_Slot{Py_tp_methods, methods.data()},
                      PyType_Slot{Py_tp_getset, properties.data()},
                      PyType_Slot{Py_tp_doc, doc.data()},
                      PyType_Slot{}};
  PyType_Spec specification{"lanewise._core.Launcher", sizeof(Launcher), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                                Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                            slots.data()};
  PyObject* type = PyType_FromSpec(&specification);
  if (type == nullptr) throw nb::python_error();
  launcher_class = reinterpret_cast<PyTypeObject*>(type);
  module.attr("Launcher") = nb::handle(type);
}

}  // namespace lanewise::bindings
