#include "backends/cuda/faults.h"

#include <cstddef>
#include <new>
#include <utility>

#include "backends/cuda/api.h"

namespace lanewise::cuda {

void Faults::deliver() {
  if (!has_slots_) return;
  const std::scoped_lock lock(mutex_);
  for (FaultSlot* slot : slots_) slot->deliver();
}

FaultSlot::FaultSlot(Faults& faults, runtime::Listener& listener, runtime::Fault launch)
    : faults_(faults), listener_(listener), launch_(std::move(launch)) {
  constexpr size_t kRecordsInPage = 4096 / sizeof(c::FaultRecord);
  std::unique_lock lock(faults_.mutex_);
  if (faults_.spare_.empty()) {
    // The driver may wait for its own thread, on which a slot may be ending.
    lock.unlock();
    std::byte* page = nullptr;
    api().allocate_host(&page, kRecordsInPage * sizeof(c::FaultRecord), kHostMapped);
    lock.lock();
    for (size_t k = 0; k < kRecordsInPage; ++k)
      faults_.spare_.push_back(new (page + k * sizeof(c::FaultRecord)) c::FaultRecord);
  }
  record_ = faults_.spare_.back();
  faults_.spare_.pop_back();
  faults_.slots_.push_back(this);
  faults_.has_slots_ = true;
}

FaultSlot::~FaultSlot() {
  const std::scoped_lock lock(faults_.mutex_);
  deliver();
  std::erase(faults_.slots_, this);
  *record_ = {};
  faults_.spare_.push_back(record_);
}

bool FaultSlot::serves(const runtime::Fault& launch) const {
  return launch.module == launch_.module && launch.origin == launch_.origin && launch.waiter == launch_.waiter &&
         launch.block_size == launch_.block_size;
}

void FaultSlot::deliver() {
  const std::atomic_ref state(record_->raised);
  if (state.load(std::memory_order_acquire) != c::FaultRecord::kWhole) return;
  runtime::Fault fault = launch_;
  fault.site = record_->site;
  fault.block = record_->block;
  fault.thread = record_->thread;
  state.store(0, std::memory_order_release);
  listener_.on_fault(fault);
}

}  // namespace lanewise::cuda
