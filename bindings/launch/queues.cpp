#include "bindings/launch/queues.h"

#include <nanobind/operators.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays/arrays.h"
#include "bindings/arrays/dtypes.h"
#include "bindings/arrays/numpy.h"
#include "bindings/bindings.h"
#include "bindings/launch/launcher.h"
#include "bindings/objects.h"
#include "runtime/memory/copy.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

Queue make_queue(nb::handle device, const std::string& kind, std::optional<uintptr_t> handle) {
  if (handle) return Queue::adopt(device_of(device), *handle);
  if (kind == "independent") return Queue(device_of(device));
  if (kind == "linked") return Queue::linked(device_of(device));
  if (kind == "default") return device_of(device).default_queue();
  throw nb::value_error(cat("a queue's kind is 'independent', 'linked' or 'default', not '", kind, '\'').c_str());
}

Event copy(const Queue& given, nb::handle target, nb::handle source, nb::handle depends) {
  const Queue queue = for_this_thread(given);
  const Imported to = existing_array(target, queue);
  const Imported from = any_array(source, queue);
  check_same_element(to.array, from.array);
  Event copied = queue.copy(to.array, from.array, events_of(depends));
  to.hand_back(queue);
  from.hand_back(queue);
  return copied;
}

void bind_events(nb::module_& module) {
  nb::class_<Event>(module, "Event",
                    "The end of a piece of queued work. Its times are on the clock of `time.monotonic_ns`.")
      .def(nb::init<const Event&>(), "event"_a, "Another handle to `event`, for subclasses.")
      .def("wait", &Event::wait, "Wait for the work, and raise an error that its queue has met.")
      .def_prop_ro("done", &Event::done)
      .def_prop_ro("submit_ns", &Event::submit_ns)
      .def_prop_ro("start_ns", &Event::start_ns, "Reading it waits for the work.")
      .def_prop_ro("end_ns", &Event::end_ns, "Reading it waits for the work.")
      .def("nanoseconds_since", &Event::nanoseconds_since, "earlier"_a,
           "From the end of `earlier` to the end of this, on the device's own clock. Waits for both.")
      .def_prop_ro("handle", &Event::native_handle);
}

void bind_graphs(nb::module_& module) {
  nb::class_<PythonGraph>(module, "Graph", "Launches and copies that were recorded, to be run many times.")
      .def("__enter__",
           [](nb::handle_t<PythonGraph> self) {
             auto& [queue, graph] = nb::cast<PythonGraph&>(self);
             if (graph) throw LaunchError("a graph is captured only once\nhelp: call queue.capture() again");
             graph = Graph::begin_capture(*queue);
             return nb::borrow(self);
           })
      .def("__exit__",
           [](const PythonGraph& self, const nb::args& error) {
             const bool failed = error.size() > 0 && !error[0].is_none();
             failed ? self.captured().abandon_capture() : self.captured().end_capture();
           })
      .def(
          "replay",
          [](const PythonGraph& self, nb::handle depends) { return self.captured().replay(events_of(depends)); },
          "depends"_a = nb::none(), "Submit all of the work to the queue that captured it, and return at once.")
      .def_prop_ro(
          "size", [](const PythonGraph& self) { return self.captured().size(); }, "Launches, copies and fills.")
      .def_prop_ro(
          "is_native", [](const PythonGraph& self) { return self.captured().is_native(); },
          "Whether it runs as a CUDA graph, rather than as a prepared list.");
}

void bind_timers(nb::module_& module) {
  nb::class_<Lap>(module, "Lap", "The seconds of one timed block. It unpacks as `host, device`.")
      .def_prop_ro("host", &Lap::host_seconds)
      .def_prop_ro("device", &Lap::device_seconds, "Reading it waits for the block's work.")
      .def("__iter__",
           [](const Lap& self) { return nb::iter(nb::make_tuple(self.host_seconds(), self.device_seconds())); });

  nb::class_<PythonTimer>(module, "Timer", "Host and device time for `with timer(queue):` blocks, which do not wait.")
      .def(nb::init<>())
      .def(
          "__call__",
          [](nb::handle_t<PythonTimer> self, nb::handle queue) {
            nb::cast<PythonTimer&>(self).next_queue = queue_of(queue);
            return nb::borrow(self);
          },
          "queue"_a = nb::none())
      .def("__enter__",
           [](nb::handle_t<PythonTimer> self) {
             auto& [timer, next_queue] = nb::cast<PythonTimer&>(self);
             const std::optional<Queue> queue = std::exchange(next_queue, std::nullopt);
             timer.start(queue ? *queue : Device().default_queue());
             return nb::borrow(self);
           })
      .def("__exit__", [](PythonTimer& self, const nb::args& /*error*/) { self.timer.stop(); })
      .def_prop_ro(
          "host", [](const PythonTimer& self) { return self.timer.last().host_seconds(); },
          "Seconds, for the last block.")
      .def_prop_ro(
          "device", [](const PythonTimer& self) { return Lap(self.timer.last()).device_seconds(); },
          "Seconds, for the last block. Reading it waits.")
      .def_prop_ro("laps", [](const PythonTimer& self) { return std::vector(self.timer.laps()); });
}

}  // namespace

std::vector<Event> events_of(nb::handle depends) {
  if (depends.is_none()) return {};
  if (nb::isinstance<Event>(depends)) return {nb::cast<Event>(depends)};
  std::vector<Event> events;
  for (const nb::handle event : depends) {
    if (!nb::isinstance<Event>(event)) {
      throw nb::type_error(cat("`depends` must hold events, but holds ", brief_repr(event)).c_str());
    }
    events.push_back(nb::cast<Event>(event));
  }
  return events;
}

Queue for_this_thread(const Queue& queue) {
  const runtime::ThreadNumber owner = queue.state().owner();
  if (owner == runtime::ThreadNumber::Any || owner == runtime::calling_thread()) return queue;
  return Queue::adopt(queue.device(), runtime::kPerThreadStream);
}

std::optional<Queue> queue_of(nb::handle stream) {
  if (stream.is_none() || (PyLong_CheckExact(stream.ptr()) && PyObject_Not(stream.ptr()) == 1)) return std::nullopt;
  if (nb::isinstance<Queue>(stream)) return for_this_thread(nb::cast<const Queue&>(stream));
  if (nb::hasattr(stream, "__cuda_stream__")) {
    const Device current;
    const auto handle = nb::cast<uintptr_t>(stream.attr("__cuda_stream__")()[1]);
    return Queue::adopt(current.info().backend == "cuda" ? current : Device("cuda"), handle);
  }
  throw nb::type_error(cat("expected a stream or a queue, or 0 for the default, but got ", brief_repr(stream)).c_str());
}

void bind_queues(nb::module_& module) {
  bind_events(module);
  bind_graphs(module);
  nb::class_<Queue>(module, "Queue", "Work that runs in order, asynchronously.", nb::is_weak_referenceable())
      .def(
          "__init__",
          [](Queue* self, nb::handle device, const std::string& kind, std::optional<uintptr_t> handle) {
            new (self) Queue(make_queue(device, kind, handle));
          },
          "device"_a = nb::none(), nb::kw_only(), "kind"_a = "independent", "handle"_a = nb::none(),
          "A linked queue is ordered with the default queue, like `cuda.stream()`; `handle` borrows a native stream.")
      .def_prop_ro("device", &Queue::device)
      .def_prop_ro("handle", &Queue::native_handle)
      .def_prop_ro("done", [](const Queue& self) { return for_this_thread(self).done(); })
      .def(
          "wait", [](const Queue& self) { for_this_thread(self).wait(); },
          "Wait for the work so far, and raise the first error that it met.")
      .def(
          "submit",
          [](const Queue& self, nb::handle launcher, const nb::args& arguments, nb::handle depends) {
            const Queue queue = for_this_thread(self);
            return submit(&queue, launcher, arguments, events_of(depends));
          },
          "launcher"_a, "arguments"_a, "depends"_a = nb::none(),
          "Queue `kernel[blocks, threads]` with these arguments, and return at once.")
      .def("copy", copy, "target"_a, "source"_a, "depends"_a = nb::none(),
           "Queue a copy. A source in ordinary host memory has been read when this returns.")
      .def(
          "barrier",
          [](const Queue& self, nb::handle depends) { return for_this_thread(self).barrier(events_of(depends)); },
          "depends"_a = nb::none(), "An event for this point of the queue. Later work also waits for `depends`.")
      .def(
          "to_device",
          [](nb::handle_t<Queue> self, nb::handle array) {
            const Queue queue = for_this_thread(nb::cast<Queue>(self));
            const Imported source = any_array(array, queue);
            DeviceArray copied(queue.to_device(source.array), self);
            source.hand_back(queue);
            return copied;
          },
          "array"_a, "A copy of `array` on the queue's device.")
      .def(
          "empty",
          [](nb::handle_t<Queue> self, nb::handle shape, nb::handle dtype, const std::string& order) {
            return DeviceArray(
                for_this_thread(nb::cast<Queue>(self)).empty(dtype_of(dtype), extents_of(shape), order_of(order)),
                self);
          },
          "shape"_a, "dtype"_a = nb::none(), "order"_a = "C", "An uninitialised array on the queue's device.")
      .def(
          "capture", [](const Queue& self) { return PythonGraph{for_this_thread(self)}; },
          "Inside `with queue.capture() as graph:`, work for this queue is recorded and not run.")
      .def(nb::self == nb::self)  // NOLINT(misc-redundant-expression)
      .def("__hash__", [](const Queue& self) { return reinterpret_cast<intptr_t>(&self.state()); })
      .def("__repr__", [](const Queue& self) { return cat("<Queue on ", self.device().filter(), '>'); });
  bind_timers(module);
}

}  // namespace lanewise::bindings
