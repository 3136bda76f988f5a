#include <nanobind/operators.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "bindings/bindings.h"
#include "bindings/launch/queues.h"
#include "bindings/objects.h"
#include "runtime/device/device_state.h"
#include "runtime/kernel/cache.h"
#include "runtime/tool.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

thread_local std::vector<std::unique_ptr<DeviceScope>> scopes;

template <auto kField>
auto fact(const Device& device) {
  return device.info().*kField;
}

}  // namespace

Device device_of(nb::handle device) {
  if (device.is_none()) return {};
  if (nb::isinstance<Device>(device)) return nb::cast<Device>(device);
  if (nb::isinstance<nb::str>(device)) {
    return Device(nb::bytes(device.attr("encode")("utf-8", "backslashreplace")).c_str());
  }
  throw nb::type_error(cat("expected a device or a filter such as 'cuda:0', but got ", brief_repr(device)).c_str());
}

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device", "Something that runs kernels. In a `with` block it is the default device.")
      .def(
          "__init__", [](Device* self, nb::handle filter) { new (self) Device(device_of(filter)); },
          "filter"_a = nb::none(),
          "The first device that matches `backend:type:number`; with no filter, this thread's default device.")
      .def_prop_ro("backend", fact<&DeviceInfo::backend>)
      .def_prop_ro("type", fact<&DeviceInfo::type>)
      .def_prop_ro("index", fact<&DeviceInfo::index>)
      .def_prop_ro("name", fact<&DeviceInfo::name>)
      .def_prop_ro("uuid", fact<&DeviceInfo::uuid>)
      .def_prop_ro("multiprocessors", fact<&DeviceInfo::multiprocessors>)
      .def_prop_ro("memory_bytes", fact<&DeviceInfo::memory_bytes>)
      .def_prop_ro("max_shared_bytes", fact<&DeviceInfo::max_shared_bytes>)
      .def_prop_ro("filter", &Device::filter)
      .def_prop_ro("compute_capability",
                   [](const Device& self) { return std::pair(self.info().compute_major, self.info().compute_minor); })
      .def_prop_ro("attributes",
                   [](const Device& self) {
                     nb::dict attributes;
                     for (const auto& [name, value] : self.info().attributes) attributes[name.c_str()] = value;
                     return attributes;
                   })
      .def_prop_ro("default_queue", &Device::default_queue)
      .def(
          "memory_info",
          [](const Device& self) {
            const MemoryInfo memory = self.memory();
            return std::pair(memory.free, memory.total);
          },
          "Free and total bytes.")
      .def("synchronize", &Device::synchronize, "Wait for all of the device's queues.")
      .def("trim", &Device::trim, "Give pooled memory that no array uses back to the system.")
      .def("select", &Device::select, "Make this the calling thread's default device.")
      .def("__enter__",
           [](nb::handle_t<Device> self) {
             scopes.push_back(std::make_unique<DeviceScope>(nb::cast<Device>(self)));
             return nb::borrow(self);
           })
      .def("__exit__",
           [](const Device& /*self*/, const nb::args& /*error*/) {
             if (!scopes.empty()) scopes.pop_back();
           })
      .def(nb::self == nb::self)  // NOLINT(misc-redundant-expression)
      .def("__hash__", [](const Device& self) { return reinterpret_cast<intptr_t>(&self.state()); })
      .def("__reduce__",
           [](const Device& self) { return nb::make_tuple(nb::type<Device>(), nb::make_tuple(self.filter())); })
      .def("__repr__", [](const Device& self) { return cat("<Device ", self.filter(), ": ", self.info().name, '>'); });

  module.def("devices", &devices, "Every device of every back end, the preferred first.");
  module.def(
      "devices_beside",
      [](const Device& device) {
        std::vector<Device> found;
        for (runtime::DeviceState* other : runtime::discovered_devices()) {
          if (&other->backend() == &device.state().backend()) found.emplace_back(*other);
        }
        return found;
      },
      "device"_a, "The devices of its back end. Unlike `devices`, this loads no other back end's drivers.");
  module.def(
      "missing_backends",
      [] {
        nb::dict reasons;
        for (const MissingBackend& missing : missing_backends()) reasons[missing.name.c_str()] = decode(missing.reason);
        return reasons;
      },
      "For each back end that has no device here, the reason.");
  module.def(
      "stand_in_device",
      []() -> std::optional<Device> {
        if (runtime::active_tool() || settings::debugs_every_kernel()) return Device();
        const std::string chosen = settings::device();
        return chosen.empty() ? std::nullopt : std::optional(Device(chosen));
      },
      "The device that the user or a tool has chosen for this program, whatever the program asks for.");
  module.def("is_debugged", &settings::debugs_every_kernel, "Whether every kernel is built for a debugger.");
  module.def("synchronize", [] { Device().synchronize(); }, "Wait for every queue of the default device.");
  module.def(
      "cache_statistics",
      [] {
        const runtime::CacheStatistics statistics = runtime::cache_statistics();
        nb::dict counts;
        counts["hits"] = statistics.hits;
        counts["misses"] = statistics.misses;
        return counts;
      },
      "This process's hits and misses in the disk cache.");
}

}  // namespace lanewise::bindings
