#include "checker/screen/handover.h"

#include <utility>

namespace lanewise::checker {

bool Handover::Holders::take(uint32_t thread) {
  const bool had = has(thread);
  threads[thread] = block = false;
  return had;
}

void Handover::begin_block() {
  is_broken_ |= unfenced_.any() || unreleased_.any();
  unfenced_ = unreleased_ = receivers_ = {};
  epoch_ = 0;
}

void Handover::catch_up(int64_t epoch) {
  if (std::exchange(epoch_, epoch) == epoch) return;
  for (Holders* holders : {&unfenced_, &unreleased_, &receivers_}) *holders = {{}, holders->any()};
}

void Handover::access(uint32_t thread, int64_t epoch) {
  catch_up(epoch);
  unfenced_.threads[thread] = true;
}

void Handover::fence(uint32_t thread, int64_t epoch) {
  catch_up(epoch);
  if (unfenced_.take(thread)) unreleased_.threads[thread] = true;
}

void Handover::atomic(uint32_t thread, int64_t epoch, uintptr_t address, bool uses_result) {
  catch_up(epoch);
  if (address_ == 0 && unreleased_.has(thread)) address_ = address;
  if (address != address_) return;
  unreleased_.take(thread);
  if (uses_result && !is_broken_) receivers_.threads[thread] = true;
}

bool Handover::has_received(uint32_t thread, int64_t epoch) {
  catch_up(epoch);
  return receivers_.has(thread);
}

}  // namespace lanewise::checker
