#include "runtime/memory/copy.h"

#include <array>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "runtime/device/device_state.h"
#include "runtime/host.h"
#include "runtime/memory/record_gaps.h"
#include "runtime/memory/strides.h"
#include "runtime/memory/transfer.h"
#include "runtime/queue/queue_state.h"
#include "runtime/tool.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

/// The device that alone can reach the array's memory. Null if the host can.
DeviceState* remote_device(const Array& array) {
  DeviceState* device = array.memory()->device();
  return device != nullptr && !device->traits().shares_host_memory ? device : nullptr;
}

bool is_pinned(const Array& array) { return array.memory()->kind() != MemoryKind::Device; }

Transfer plan(const Array& target, const Array& source) {
  return plan_transfer(target.data(), target.geometry(), source.data(), source.geometry());
}

/// Whether its elements fill one stretch of memory, each with a place of its own.
bool is_dense(const Array& array) {
  const Transfer transfer = plan(array, array);
  return transfer.axes.empty() && transfer.run_bytes == array.geometry().bytes();
}

Geometry packed(const Array& array) {
  return Geometry::dense(array.element(), array.shape(), array.geometry().order());
}

/// The parts of each element to write, if not all of it. Private memory has no views that leave fields out.
std::optional<std::vector<Bounds>> runs_to_write(const Array& target) {
  return target.memory()->is_private() ? std::nullopt : runs_between_gaps(target.element());
}

/// The same bytes of each element.
Array run_of(const Array& array, Bounds run) {
  const int64_t bytes = run.end - run.begin;
  const DType element(Record{{{"bytes", Scalar::UInt8, 0, {bytes}}}, bytes});
  return array.view({element, array.shape(), array.geometry().strides}, run.begin);
}

/// Calls `work(queue)` with a queue of `device`, as if that were part of `queue`.
void detour(QueueState& queue, DeviceState& device, auto&& work) {
  if (queue.is_captured()) refuse_capture("work on another device's memory", "do it before or after the capture");
  const auto other = device.create_queue(StreamKind::Independent);
  queue.catch_up();
  other->follow(queue);
  work(*other);
  queue.follow(*other);
}

Task describe_copy(const Array& target, const Array& source, Visibility visibility) {
  constexpr const char* kNames[2][2] = {{"copy on host", "copy to device"}, {"copy to host", "copy on device"}};
  constexpr const char* kDirections[2][2] = {{"host_to_host", "host_to_device"},
                                             {"device_to_host", "device_to_device"}};
  const auto is_on_device = [](const Memory& memory) {
    return memory.device() != nullptr && memory.kind() != MemoryKind::Mapped;
  };
  const bool from_device = is_on_device(*source.memory()), to_device = is_on_device(*target.memory());
  return {.kind = "copy",
          .name = kNames[from_device][to_device],
          .accesses = {{source.memory()->data(), false}, {target.memory()->data(), true}},
          .metadata = {trace::field("bytes", target.geometry().bytes()),
                       trace::field("direction", kDirections[from_device][to_device]),
                       trace::field("hidden", visibility == Visibility::Hidden)}};
}

Task describe_fill(const Array& target) {
  return {"fill", "fill", {{target.memory()->data(), true}}, {trace::field("bytes", target.geometry().bytes())}};
}

/// The steps of one copy, for arrays of one shape that are not empty.
class Copier {
 public:
  Copier(QueueState& queue, bool may_block, Visibility visibility)
      : queue_(queue), device_(queue.device()), may_block_(may_block), visibility_(visibility) {}

  void copy(const Array& target, const Array& source) {
    DeviceState* const to = remote_device(target);
    DeviceState* const from = remote_device(source);
    DeviceState* const owner = to != nullptr ? to : from;
    if (owner != nullptr && owner != &device_) {
      detour(queue_, *owner, [&](QueueState& other) { Copier(other, may_block_, visibility_).copy(target, source); });
    } else if (to == from) {
      copy_within(target, source);
    } else if (from == nullptr) {
      upload(target, source);
    } else if (to == nullptr) {
      download(target, source);
    } else if (&from->backend() == &to->backend() && plan(target, source).axes.empty()) {
      issue(target, source, Direction::Within);
    } else {
      copy_through(Array(Device(*from), HostMemory::Pinned, packed(source)), target, source);
    }
  }

  void copy_runs(const Array& target, const Array& source, std::span<const Bounds> runs) {
    // Records cross between memories whole, and one run must not overwrite the source of the next.
    Array near = source;
    if (remote_device(target) != remote_device(source) || overlap(target, source)) {
      near = remote_device(target) == nullptr ? pinned(packed(target)) : temporary(packed(target));
      copy(near, source);
    }
    for (const Bounds run : runs) copy(run_of(target, run), run_of(near, run));
  }

 private:
  void copy_within(const Array& target, const Array& source) {
    const bool on_host = remote_device(target) == nullptr;
    if (overlap(target, source)) {
      if (target.data() == source.data() && target.geometry().strides == source.geometry().strides) return;
      copy_through(on_host ? pinned(packed(target)) : temporary(packed(target)), target, source);
    } else if (on_host && !device_.traits().shares_host_memory) {
      enqueue(target, source, [&](Stream& stream) {
        stream.call([transfer = plan(target, source)] { transfer_on_host(transfer, 0, bytes_of(transfer)); });
      });
    } else {
      issue(target, source, Direction::Within);
    }
  }

  void upload(const Array& target, const Array& source) {
    if (!is_dense(target)) return copy_through(temporary(packed(target)), target, source);
    if (!is_direct(target, source, source)) return copy_through(pinned(target.geometry()), target, source);
    issue(target, source, Direction::ToDevice);
  }

  void download(const Array& target, const Array& source) {
    if (!is_dense(source)) return copy_through(temporary(packed(target)), target, source);
    if (!is_direct(target, source, target)) return copy_through(pinned(source.geometry()), target, source);
    issue(target, source, Direction::ToHost);
  }

  bool is_direct(const Array& target, const Array& source, const Array& host_side) const {
    return (may_block_ || is_pinned(host_side)) && plan(target, source).axes.empty();
  }

  void copy_through(const Array& middle, const Array& target, const Array& source) {
    copy(middle, source);
    copy(target, middle);
  }

  void issue(const Array& target, const Array& source, Direction direction) {
    const bool blocks = direction != Direction::Within && !is_pinned(direction == Direction::ToHost ? target : source);
    // The driver would wait for earlier work too, but deaf to Ctrl-C.
    if (blocks) queue_.finish();
    enqueue(target, source, [&](Stream& stream) {
      std::optional<Blocking> blocking;
      if (blocks) blocking.emplace();
      stream.copy(plan(target, source), direction);
    });
  }

  void enqueue(const Array& target, const Array& source, auto&& work) {
    queue_.submit(std::array{target.memory().get(), source.memory().get()}, work,
                  [&] { return describe_copy(target, source, visibility_); });
  }

  Array temporary(Geometry geometry) const { return {Queue(queue_.shared_from_this()), std::move(geometry)}; }

  Array pinned(Geometry geometry) const {
    const Bounds bounds = Strides::of(geometry).bounds();
    auto memory = Memory::allocate(device_, bounds.end - bounds.begin, MemoryKind::Pinned, &queue_);
    std::byte* data = memory->data() - bounds.begin;
    return {std::move(memory), data, std::move(geometry)};
  }

  QueueState& queue_;
  DeviceState& device_;
  bool may_block_;
  Visibility visibility_;
};

void tell_tool_of_copy(QueueState& queue, const Array& target, const Array* source, bool blocks) {
  if (Recording* recording = queue.recording()) {
    recording->add_for_tool(
        [target, source = source != nullptr ? std::optional(*source) : std::nullopt](Tool& tool, QueueState& on) {
          tool.on_copy({on, on.prepare_next()}, target, source ? &*source : nullptr, false);
        });
  } else if (const auto tool = active_tool()) {
    tool->on_copy({queue, queue.prepare_next()}, target, source, blocks);
  }
}

void check_writable(const Array& target) {
  if (!target.writable()) throw std::invalid_argument("cannot copy into a read-only array");
}

}  // namespace

bool overlap(const Array& a, const Array& b) {
  return are_same_bytes(AddressRange::of(a.data(), a.geometry()), a.memory()->file_map(),
                        AddressRange::of(b.data(), b.geometry()), b.memory()->file_map());
}

void copy(QueueState& queue, const Array& target, const Array& source, Returns returns, Visibility visibility,
          RecordGaps gaps) {
  check_writable(target);
  if (!(target.element() == source.element())) {
    throw std::invalid_argument(cat("incompatible dtype: cannot copy ", lanewise::to_string(source.element()), " into ",
                                    lanewise::to_string(target.element())));
  }
  const Array spread = source.view(source.geometry().broadcast_to(target.shape()));
  const bool waits = (returns != Returns::AtOnce && source.memory()->is_ordinary()) ||
                     (returns == Returns::OnceHostIsDone && target.memory()->is_ordinary());
  if (waits && queue.is_captured()) {
    refuse_capture("a copy that waits for ordinary host memory",
                   "use q.copy with a cuda.pinned_array, or copy outside the capture");
  }
  tell_tool_of_copy(queue, target, &spread, waits);
  if (target.geometry().bytes() != 0) {
    Copier copier(queue, waits, visibility);
    if (const auto runs = gaps == RecordGaps::ArePadding ? std::nullopt : runs_to_write(target)) {
      copier.copy_runs(target, spread, *runs);
    } else {
      copier.copy(target, spread);
    }
  }
  if (waits) return queue.wait();
  if (const auto tool = queue.is_captured() ? nullptr : active_tool()) tool->on_copy_queued(queue);
}

void fill(QueueState& queue, const Array& target, const std::byte* element) {
  check_writable(target);
  if (target.geometry().bytes() == 0) return;
  tell_tool_of_copy(queue, target, nullptr, false);
  const auto runs = runs_to_write(target);
  const auto work = [&](Stream& stream) {
    const auto set = [&](const Array& part, const std::byte* value) {
      const Geometry repeated{part.element(), part.shape(), Extents(part.shape().size())};
      stream.fill(plan_transfer(part.data(), part.geometry(), value, repeated));
    };
    if (!runs) return set(target, element);
    for (const Bounds run : *runs) set(run_of(target, run), element + run.begin);
  };
  const auto issue = [&](QueueState& on) {
    on.submit(std::array{target.memory().get()}, work, [&] { return describe_fill(target); });
  };
  DeviceState* owner = target.memory()->device();
  if (owner == nullptr) owner = &Device("cpu").state();
  if (owner == &queue.device()) return issue(queue);
  detour(queue, *owner, issue);
}

}  // namespace lanewise::runtime
