#include "checker/all_memory.h"

#include "runtime/device/device_state.h"
#include "runtime/memory/reachable.h"

namespace lanewise::checker {
namespace {

FreshAllocation fresh_part_of(FreshArrays& fresh, const runtime::Reachable& allocation) {
  const auto start = reinterpret_cast<uintptr_t>(allocation.memory->data());
  Written* written = fresh.find(allocation.memory.get());
  if (written != nullptr && written->surely_has(allocation.address() - start, allocation.bytes)) written = nullptr;
  return {written, start, {allocation.address(), allocation.address() + allocation.bytes}};
}

}  // namespace

FreshAllocation allocation_at(FreshArrays& fresh, uintptr_t address) {
  const std::shared_ptr<runtime::Reachable> found = runtime::Reachable::holding(address);
  return found ? fresh_part_of(fresh, *found) : FreshAllocation();
}

std::vector<FreshAllocation> unfinished_allocations(FreshArrays& fresh) {
  std::vector<FreshAllocation> unfinished;
  for (const std::shared_ptr<runtime::Reachable>& allocation : runtime::Reachable::all()) {
    if (const FreshAllocation part = fresh_part_of(fresh, *allocation); part.written != nullptr)
      unfinished.push_back(part);
  }
  return unfinished;
}

void forget_allocations(FreshArrays& fresh) {
  for (const std::shared_ptr<runtime::Reachable>& allocation : runtime::Reachable::all()) {
    allocation->memory->note_use(allocation->memory->device()->default_queue(), 0);
    fresh.forget(allocation->memory.get());
  }
}

}  // namespace lanewise::checker
