#include "runtime/kernel/staging.h"

#include <algorithm>
#include <tuple>

#include "runtime/host.h"
#include "runtime/queue/queue_state.h"

namespace lanewise::runtime {
namespace {

/// Addresses on the device keep this much of their misalignment, on which the arguments' types rest.
constexpr uintptr_t kKeptAlignment = 16;

Geometry bytes(uintptr_t count) { return Geometry::dense(Scalar::UInt8, {static_cast<int64_t>(count)}); }

}  // namespace

Array host_array_of(const Arguments& arguments, const ArrayParameter& parameter, const ArrayArgument& argument) {
  const Strides strides = arguments.strides_of(parameter);
  Geometry geometry{parameter.type.element, Extents(strides.shape, strides.shape + strides.ndim),
                    Extents(strides.steps, strides.steps + strides.ndim)};
  auto* data = reinterpret_cast<std::byte*>(arguments.words[parameter.word]);
  if (argument.memory != nullptr) return {argument.memory->shared_from_this(), data, std::move(geometry)};
  return Array::on_host(data, std::move(geometry), host().retain(argument.owner));
}

Staging::Staging(QueueState& queue, std::span<const ArrayParameter> parameters, Arguments& arguments) : queue_(queue) {
  std::vector<Guest> guests;
  for (size_t i = 0; i < parameters.size(); ++i) {
    ArrayArgument& argument = arguments.arrays[i];
    if (argument.memory != nullptr && argument.memory->device() != nullptr) continue;
    Array array = host_array_of(arguments, parameters[i], argument);
    const AddressRange range = AddressRange::of(array.data(), array.geometry());
    if (array.memory()->device() == &queue.device()) {  // Mapped or managed.
      arguments.words[parameters[i].word] = reinterpret_cast<uintptr_t>(array.data());
      argument.memory = array.memory().get();
      held_.push_back(std::move(array));
    } else {
      const FileMap map = array.memory()->file_map();
      guests.push_back({i, std::move(array), map, range});
    }
  }

  for (Guest& guest : guests) {
    // One that came through another library may lie in a map unawares.
    for (const Guest& other : guests) {
      if (!guest.map.is_of_file() && other.range.overlaps(guest.range)) guest.map = other.map;
    }
  }
  for (Guest& guest : guests) guest.range = guest.map.in_file(guest.range);
  std::sort(guests.begin(), guests.end(), [](const Guest& a, const Guest& b) {
    return std::tie(a.map.file, a.range.begin) < std::tie(b.map.file, b.range.begin);
  });
  for (auto first = guests.begin(); first != guests.end();) {
    auto last = first + 1;
    for (uintptr_t end = first->range.end;
         last != guests.end() && last->map.file == first->map.file && last->range.begin < end; ++last) {
      end = std::max(end, last->range.end);
    }
    place({first, last}, parameters, arguments);
    first = last;
  }
}

void Staging::place(std::span<const Guest> group, std::span<const ArrayParameter> parameters, Arguments& arguments) {
  const uintptr_t base = group.front().range.begin / kKeptAlignment * kKeptAlignment;
  uintptr_t end = base;
  for (const Guest& guest : group) end = std::max(end, guest.range.end);
  const Array& block = held_.emplace_back(Queue(queue_.shared_from_this()), bytes(end - base));

  uintptr_t copied_to = base;
  for (const Guest& guest : group) {
    const ArrayParameter& parameter = parameters[guest.index];
    const auto address = reinterpret_cast<uintptr_t>(guest.array.data()) - guest.map.start;
    const Array twin = block.view(guest.array.geometry(), static_cast<int64_t>(address - base));
    arguments.words[parameter.word] = reinterpret_cast<uintptr_t>(twin.data());
    arguments.arrays[guest.index].memory = block.memory().get();
    if (parameter.is_written) outputs_.push_back({guest.array, twin});

    // Gaps go too, since one plain copy is faster.
    const uintptr_t from = std::max(copied_to, guest.range.begin);
    if (!parameter.is_used || from >= guest.range.end) continue;
    copied_to = guest.range.end;
    const auto offset = static_cast<int64_t>(from - address);
    inputs_.push_back({guest.array.view(bytes(copied_to - from), offset), twin.view(bytes(copied_to - from), offset)});
  }
}

void Staging::copy_in(Returns returns) const {
  for (const Pair& pair : inputs_) copy(queue_, pair.device, pair.host, returns, Visibility::Hidden);
}

void Staging::copy_out(Returns returns) const {
  for (const Pair& pair : outputs_) copy(queue_, pair.host, pair.device, returns, Visibility::Hidden);
}

}  // namespace lanewise::runtime
