// A stand-in's operation runs on the calling thread, as soon as the work before it on its queue has ended. The program
// did not ask for that wait, so tools hear only of the operation, as of any other work on the queue.
#include "bindings/arrays/twin.h"
#include "backends/cpu/page_guard.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "backends/cpu/shared_memory.h"
#include "bindings/arrays/aligned_numpy.h"
#include "bindings/arrays/array_operations.h"
#include "bindings/arrays/arrays.h"
#include "bindings/arrays/dtypes.h"
#include "bindings/arrays/numpy.h"
#include "bindings/host.h"
#include "lanewise/error.h"
#include "runtime/device/device_state.h"
#include "runtime/memory/copy.h"
#include "runtime/queue/queue_state.h"
#include "runtime/tool.h"
#include "support/text.h"

namespace lanewise::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using runtime::Memory;

/// Guarded by the GIL.
class PublishedMemory {
 public:
  struct Entry {
    std::weak_ptr<Memory> memory;
    const PyObject* owner;
  };

  void add(const std::shared_ptr<Memory>& memory, const PyObject* owner) {
    if (memory->bytes() == 0) return;
    // What it overlaps has been freed, or moved by its library.
    entries_.erase(entries_.upper_bound(memory->data()), entries_.lower_bound(memory->data() + memory->bytes()));
    entries_[memory->data()] = {memory, owner};
    if (entries_.size() < next_sweep_) return;
    std::erase_if(entries_, [](const auto& entry) { return entry.second.memory.expired(); });
    next_sweep_ = 2 * entries_.size() + kFirstSweep;
  }

  /// With an `owner`, only memory that was adopted from it.
  std::shared_ptr<Memory> holding(const std::byte* data, size_t bytes, const PyObject* owner = nullptr) const {
    const auto after = entries_.upper_bound(data);
    if (after == entries_.begin()) return nullptr;
    const Entry& entry = std::prev(after)->second;
    std::shared_ptr<Memory> memory = entry.memory.lock();
    const bool fits = memory && data + bytes <= memory->data() + memory->bytes();
    return fits && (owner == nullptr || owner == entry.owner) ? memory : nullptr;
  }

  std::vector<std::shared_ptr<Memory>> all() const {
    std::vector<std::shared_ptr<Memory>> alive;
    for (const auto& [address, entry] : entries_) {
      if (auto memory = entry.memory.lock()) alive.push_back(std::move(memory));
    }
    return alive;
  }

 private:
  static constexpr size_t kFirstSweep = 64;
  std::map<const std::byte*, Entry> entries_;
  size_t next_sweep_ = kFirstSweep;
};

PublishedMemory& published_memory() {
  static auto& instance = *new PublishedMemory;
  return instance;
}

/// A class, and the function that gives one of its objects as our array, or None if that is on the host.
auto& stand_in_classes() {
  static auto& classes = *new std::vector<std::pair<nb::object, nb::object>>;
  return classes;
}

DeviceArray bytes_of_memory(const std::shared_ptr<Memory>& memory) {
  const Geometry bytes = Geometry::dense(Scalar::UInt8, Extents{static_cast<int64_t>(memory->bytes())});
  return {Array(memory, memory->data(), bytes), nb::none()};
}

/// Gives the queue work that has been done already, so that tools see it there.
void note_operation(const Queue& queue, const runtime::Operation& operation) {
  runtime::QueueState& state = queue.state();
  if (const auto tool = runtime::active_tool()) tool->on_operation({state, state.prepare_next()}, operation);
  std::vector<Memory*> memories;
  for (const auto* arrays : {&operation.reads, &operation.writes}) {
    for (const Array& array : *arrays) memories.push_back(array.memory().get());
  }
  state.enqueue(memories, [](runtime::Stream& /*stream*/) {});
}

/// Lets a tool learn that nothing has written the array's memory, which it may assume only of memory never used.
void introduce_memory(const Queue& queue, const Array& array) {
  note_operation(queue, {"", {array.view(Geometry::dense(Scalar::UInt8, Extents{0}))}, {}});
}

DeviceArray adopt_memory(uintptr_t address, size_t bytes, nb::handle owner, const std::optional<Queue>& unwritten_on) {
  auto* data = reinterpret_cast<std::byte*>(address);
  if (const auto known = published_memory().holding(data, bytes, owner.ptr())) return bytes_of_memory(known);
  const auto memory = Memory::adopt(twin_device().state(), data, bytes, share_object(owner));
  published_memory().add(memory, owner.ptr());
  DeviceArray whole = bytes_of_memory(memory);
  unwritten_on ? introduce_memory(*unwritten_on, whole.array) : memory->share();
  return whole;
}

DeviceArray view_in_memory(const DeviceArray& whole, uintptr_t address, nb::handle shape, nb::handle strides,
                           nb::handle dtype, nb::handle stream) {
  const Memory& memory = *whole.array.memory();
  Geometry geometry{dtype_of(dtype), extents_of(shape), extents_of(strides)};
  const auto range = runtime::AddressRange::of(address, runtime::Strides::of(geometry).bounds());
  const auto first = reinterpret_cast<uintptr_t>(memory.data());
  if (geometry.size() != 0 && (range.begin < first || range.end > first + memory.bytes())) {
    throw nb::value_error("the array reaches outside the memory that was allocated for it");
  }
  const Array view(whole.array.memory(), reinterpret_cast<std::byte*>(address), std::move(geometry));
  keep_gaps(view);
  return {view, stream};
}

bool is_observed() { return runtime::active_tool() != nullptr || trace::is_on(); }

bool make_way(const Queue& queue) {
  runtime::QueueState& state = queue.state();
  if (state.is_captured()) {
    runtime::refuse_capture("an operation of CuPy or PyTorch on the CPU", "do it before or after the capture");
  }
  const runtime::Ticket last = state.prepare_next() - 1;
  state.drain();
  cpu::PageGuard::retire_all();
  state.retire(last);
  return is_observed();
}

uintptr_t lend_memory(const DeviceArray& lent, const Queue& queue) {
  if (lent.device() != twin_device()) throw nb::value_error("the array is on another device than the CPU");
  order_after_uses(queue, lent.array);
  publish_address(lent.array);
  introduce_memory(queue, lent.array);
  return reinterpret_cast<uintptr_t>(lent.array.data());
}

nb::tuple share_memory(const DeviceArray& shared) {
  Memory& memory = *shared.array.memory();
  if (shared.device() != twin_device())
    throw DeviceError(cat("IPC handles are supported only on the CPU, and the array is on ", shared.device().filter()));
  if (!memory.is_pooled() || memory.kind() != runtime::MemoryKind::Device || shared.array.size() == 0) {
    throw DeviceError(
        "only memory from cuda.to_device or cuda.device_array can have an IPC handle\nhelp: share a.copy() in its "
        "place");
  }
  twin_device().synchronize();
  memory.share();
  return nb::make_tuple(cpu::share_with_processes(memory.data(), memory.bytes()),
                        reinterpret_cast<uintptr_t>(memory.data()), memory.bytes());
}

std::vector<Array> arrays_in(const nb::list& list) {
  std::vector<Array> arrays;
  for (const nb::handle each : list) arrays.push_back(nb::cast<const DeviceArray&>(each).array);
  return arrays;
}

}  // namespace

Device twin_device() {
  static const Device device("cpu");
  return device;
}

std::shared_ptr<Memory> twin_memory_holding(const std::byte* data) {
  std::shared_ptr<Memory> memory = published_memory().holding(data, 1);
  if (!memory) memory = Memory::holding(data, 1);
  return memory && memory->device() == &twin_device().state() ? memory : nullptr;
}

std::vector<std::shared_ptr<Memory>> all_twin_memory() { return published_memory().all(); }

bool twin_passes_for_cuda() {
  static const bool has_no_gpu = std::ranges::none_of(runtime::platforms(), [](const auto& platform) {
    return platform->backend().name() == "cuda" && !platform->devices().empty();
  });
  return has_no_gpu;
}

void publish_address(const Array& array) {
  const std::shared_ptr<Memory>& memory = array.memory();
  if (memory->device() != &twin_device().state() || published_memory().holding(memory->data(), memory->bytes())) return;
  published_memory().add(memory, nullptr);
}

std::optional<Array> find_twin_array(void* data, const Geometry& geometry, bool writable) {
  // It checks the geometry, and finds mapped and managed memory.
  Array host = Array::on_host(data, geometry, {}, writable);
  if (host.device() == twin_device()) return host;
  const runtime::Bounds bounds = runtime::Strides::of(geometry).bounds();
  auto memory = published_memory().holding(host.data() + bounds.begin, bounds.end - bounds.begin);
  return memory ? std::optional(Array(std::move(memory), host.data(), geometry, writable)) : std::nullopt;
}

std::optional<Imported> import_stand_in(nb::handle value) {
  for (const auto& [type, convert] : stand_in_classes()) {
    if (PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) == 0) continue;
    const nb::object converted = convert(value);
    if (const DeviceArray* ours = as_device_array(converted))
      return Imported{ours->array, nb::cast<Queue>(ours->stream)};
  }
  return std::nullopt;
}

void bind_twin(nb::module_& module) {
  module.def("twin_register", [](const nb::type_object& type, const nb::callable& convert) {
    stand_in_classes().emplace_back(type, convert);
  });
  module.def("twin_takes", [](nb::handle value) { return import_stand_in(value).has_value(); }, "value"_a.none());
  module.def("twin_memory", adopt_memory, "address"_a, "size"_a, "owner"_a, "unwritten_on"_a = nb::none());
  module.def("twin_memory_at", [](uintptr_t address) -> std::optional<DeviceArray> {
    const std::shared_ptr<Memory> memory = twin_memory_holding(reinterpret_cast<const std::byte*>(address));
    return memory ? std::optional(bytes_of_memory(memory)) : std::nullopt;
  });
  module.def("twin_view", view_in_memory, "memory"_a, "address"_a, "shape"_a, "strides"_a, "dtype"_a, "stream"_a);
  module.def("twin_own", [](const DeviceArray& view) -> std::optional<DeviceArray> {
    const Array& array = view.array;
    const auto ours = array.size() == 0 ? array : find_twin_array(array.data(), array.geometry(), array.writable());
    return ours ? std::optional(DeviceArray(*ours, nb::none())) : std::nullopt;
  });
  module.def("twin_align_numpy", align_numpy_in_context);
  module.def("twin_is_observed", is_observed);
  module.def("twin_share", share_memory);
  module.def("twin_lend", lend_memory);
  module.def("twin_make_way", make_way);
  module.def("twin_note", [](const Queue& queue, std::string name, const nb::list& reads, const nb::list& writes) {
    if (runtime::active_tool()) note_operation(queue, {std::move(name), arrays_in(reads), arrays_in(writes)});
  });
  module.def("twin_copy", [](const Queue& queue, nb::handle target, nb::handle source) {
    runtime::copy(queue.state(), existing_array(target, queue).array, existing_array(source, queue).array,
                  runtime::Returns::AtOnce);
    make_way(queue);
  });
}

}  // namespace lanewise::bindings
