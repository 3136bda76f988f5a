// Pinned, mapped and managed memory as NumPy arrays.
#include <nanobind/stl/string.h>

#include "bindings/arrays/arrays.h"
#include "bindings/arrays/numpy.h"
#include "bindings/bindings.h"
#include "bindings/host.h"
#include "runtime/memory/copy.h"
#include "runtime/queue/queue_state.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

HostMemory kind_of(const std::string& name) {
  if (name == "pinned") return HostMemory::Pinned;
  if (name == "mapped") return HostMemory::Mapped;
  if (name == "managed") return HostMemory::Managed;
  throw nb::value_error(cat("host memory is 'pinned', 'mapped' or 'managed', not '", name, '\'').c_str());
}

class Pin {
 public:
  Pin(nb::handle array, bool mapped) {
    const Array view = borrow_numpy(array);
    if (view.geometry().order() == Order::Any) throw nb::value_error("only a contiguous array can be pinned");
    if (view.geometry().bytes() == 0) return;
    const auto kind = mapped ? runtime::MemoryKind::Mapped : runtime::MemoryKind::Pinned;
    memory_ = runtime::Memory::pin(Device().state(), view.data(), view.geometry().bytes(), kind, share_object(array));
    memory_->set_file_map(view.memory()->file_map());
  }

  /// Afterwards the array is ordinary memory, which no work may still be using.
  void release() {
    const std::shared_ptr<runtime::Memory> memory = std::exchange(memory_, nullptr);
    if (!memory) return;
    for (const runtime::Use& use : memory->unfinished_uses()) use.queue->wait();
  }

 private:
  std::shared_ptr<runtime::Memory> memory_;
};

}  // namespace

void bind_host_arrays(nb::module_& module) {
  module.def(
      "host_array",
      [](const std::string& kind, nb::handle shape, nb::handle dtype, nb::handle strides, const std::string& order) {
        return view_as_numpy(Array(Device(), kind_of(kind), geometry_of(shape, strides, dtype, order)));
      },
      "kind"_a, "shape"_a, "dtype"_a = nb::none(), "strides"_a = nb::none(), "order"_a = "C",
      "A NumPy array in pinned, mapped or managed memory of the default device.");
  nb::class_<Pin>(module, "Pin", "Keeps a contiguous NumPy array pinned, or mapped, until `release`.")
      .def(nb::init<nb::handle, bool>(), "array"_a, "mapped"_a = false)
      .def("release", &Pin::release);
  nb::class_<InputOnly>(module, "InputOnly", "A host array or record of which each launch gets a copy, made then.")
      .def(nb::init<nb::object>(), "value"_a)
      .def_ro("value", &InputOnly::value);
  module.def(
      "may_overlap",
      [](nb::handle a, nb::handle b) {
        const auto view = [](nb::handle value) {
          const std::optional<Imported> found = import_array(value, nullptr);
          return found ? found->array : borrow_numpy(value);
        };
        return runtime::overlap(view(a), view(b));
      },
      "a"_a, "b"_a, "Whether two arrays, of the host or a device, lie in memory that has bytes in common.");
}

}  // namespace lanewise::bindings
