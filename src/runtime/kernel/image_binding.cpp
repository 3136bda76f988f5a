#include "runtime/kernel/image_binding.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "runtime/device/device_state.h"

namespace lanewise::runtime {
namespace {

constexpr size_t kDefaultHeapBytes = size_t{8} << 20;

struct DeviceHeap {
  std::mutex mutex;
  size_t bytes = kDefaultHeapBytes;
  std::shared_ptr<Reachable> arena;
};

DeviceHeap& the_heap() {
  static auto& heap = *new DeviceHeap;
  return heap;
}

template <class Value>
uint64_t widened(const std::byte* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof(value));
  return static_cast<uint64_t>(value);
}

uint64_t word_at(const std::byte* bytes, Scalar type) {
  if (type == Scalar::Bool) return *bytes != std::byte{0} ? 1 : 0;
  switch (size_of(type)) {
    case 1: return is_signed(type) ? widened<int8_t>(bytes) : widened<uint8_t>(bytes);
    case 2: return is_signed(type) ? widened<int16_t>(bytes) : widened<uint16_t>(bytes);
    case 4: return is_signed(type) ? widened<int32_t>(bytes) : widened<uint32_t>(bytes);
    default: return widened<uint64_t>(bytes);
  }
}

ImageArguments::Target target_of(const Reachable& allocation) {
  return {allocation.data, allocation.bytes, {allocation.memory.get(), nullptr, true}};
}

/// The owner of an array that is no allocation. Without one, a launch would take it for the host's, and wait.
template <int64_t kBytes>
Memory& stand_in_memory(DeviceState& cpu) {
  static Memory& memory = [&]() -> Memory& {
    Memory& made = **new std::shared_ptr(Memory::adopt(cpu, nullptr, kBytes, nullptr));
    made.note_use(cpu.default_queue(), 0);
    return made;
  }();
  return memory;
}

}  // namespace

LoadedObjects::LoadedObjects(DeviceState& cpu, std::span<const ir::StaticObject> objects,
                             std::span<std::byte* const> homes, std::span<const std::shared_ptr<Reachable>> shared)
    : cpu_(cpu) {
  constexpr auto kVariable = Reachable::Kind::Variable;
  const auto is_shared = [&](size_t index) { return !shared.empty() && shared[index]; };
  for (const ir::StaticObject& object : objects) {
    const size_t index = objects_.size(), bytes = std::max<int64_t>(object.bytes, 1);
    if (object.name == "__lanewise_heap" && bytes >= 2 * sizeof(uint64_t)) heap_ = index;
    if (is_shared(index)) {
      objects_.push_back(shared[index]);
      continue;
    }
    objects_.push_back(
        homes.empty() || homes[index] == nullptr
            ? Reachable::holding_copy(cpu, object.contents, bytes, kVariable, object.name, object.alignment)
            : Reachable::create(Memory::pin(cpu, homes[index], bytes, MemoryKind::Managed, nullptr), bytes, kVariable,
                                object.name));
  }
  for (size_t index = 0; index < objects.size(); ++index) {
    if (is_shared(index)) continue;
    for (const auto& [offset, target] : objects[index].relocations) {
      std::byte* place = objects_[index]->data + offset;
      const uint64_t address = widened<uint64_t>(place) + objects_[target]->address();
      std::memcpy(place, &address, sizeof(address));
    }
  }
}

void LoadedObjects::prepare(size_t index) const {
  if (index != heap_) return;
  DeviceHeap& heap = the_heap();
  const std::lock_guard lock(heap.mutex);
  if (widened<uint64_t>(objects_[index]->data) != 0) return;
  if (!heap.arena) {
    heap.arena = Reachable::holding_copy(cpu_, "", std::max<size_t>(heap.bytes, 1), Reachable::Kind::Internal,
                                         "the heap of malloc");
  }
  const std::array<uint64_t, 2> fields = {heap.arena->address(), heap.bytes};
  std::memcpy(objects_[index]->data, fields.data(), sizeof(fields));
}

size_t device_heap::bytes() {
  const std::lock_guard lock(the_heap().mutex);
  return the_heap().bytes;
}

bool device_heap::resize(size_t bytes) {
  const std::lock_guard lock(the_heap().mutex);
  if (!the_heap().arena) the_heap().bytes = bytes;
  return the_heap().bytes == bytes;
}

void device_heap::reset() {
  const std::lock_guard lock(the_heap().mutex);
  the_heap().arena.reset();
  the_heap().bytes = kDefaultHeapBytes;
}

ImageArguments::ImageArguments(DeviceState& cpu, std::span<const ir::Binding> bindings, const void* const* parameters,
                               const LoadedObjects& objects, const Resolver& resolve) {
  held_.reserve(bindings.size());
  for (const ir::Binding& binding : bindings) {
    const auto value = [&](Scalar type) {
      return word_at(static_cast<const std::byte*>(parameters[binding.index]) + binding.offset, type);
    };
    switch (binding.kind) {
      case ir::Binding::Kind::Number: arguments.words.push_back(value(binding.type)); break;
      case ir::Binding::Kind::Pointer:
        add_pointer(binding, value(Scalar::UInt64), resolve ? resolve(binding) : std::nullopt, stand_in_memory<0>(cpu));
        break;
      case ir::Binding::Kind::Object:
        objects.prepare(binding.index);
        add_array(target_of(objects[binding.index]));
        arguments.words.push_back(objects[binding.index].address());
        break;
      case ir::Binding::Kind::Copy: {
        const std::string_view bytes(static_cast<const char*>(parameters[binding.index]), binding.offset);
        held_.push_back(Reachable::holding_copy(cpu, bytes, bytes.size(), Reachable::Kind::Internal, "a parameter"));
        add_array(target_of(*held_.back()));
        arguments.words.push_back(held_.back()->address());
        break;
      }
      case ir::Binding::Kind::Memory:
        add_array({nullptr, ir::kAllMemoryBytes, {&stand_in_memory<ir::kAllMemoryBytes>(cpu), nullptr, true}});
        break;
    }
  }
}

void ImageArguments::add_array(const Target& target) {
  const auto extent = static_cast<int64_t>(target.bytes);
  constexpr int64_t kStep = 1;
  arguments.add(target.data, {1, &extent, &kStep, 1}, target.array);
}

void ImageArguments::add_pointer(const ir::Binding& binding, uint64_t address, std::optional<Target> target,
                                 Memory& nothing) {
  if (!target) {
    if (std::shared_ptr<Reachable> found = Reachable::near(address))
      target = target_of(*held_.emplace_back(std::move(found)));
  }
  const auto unit = static_cast<uint64_t>(binding.unit);
  if (!target || address % unit != 0) {
    target = {reinterpret_cast<const std::byte*>(address), 0, {&nothing, nullptr, true}};
  } else if (const size_t skipped = -reinterpret_cast<uintptr_t>(target->data) % unit; skipped != 0) {
    // Registered memory may start anywhere, and distances count whole units.
    target->data += skipped;
    target->bytes -= std::min(skipped, target->bytes);
  }
  const auto base = reinterpret_cast<uintptr_t>(target->data);
  add_array(*target);
  arguments.words.push_back(base);
  arguments.words.push_back(static_cast<int64_t>(address - base) / binding.unit);
}

}  // namespace lanewise::runtime
