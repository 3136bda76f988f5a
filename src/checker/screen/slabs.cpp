#include "checker/screen/slabs.h"

#include <sys/mman.h>

#include <new>

namespace lanewise::checker {

void Slabs::Unmap::operator()(std::byte* slab) const { munmap(slab, kBytes); }

std::byte* Slabs::take() {
  const std::lock_guard lock(mutex_);
  if (taken_ == slabs_.size()) {
    void* mapped = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    // A small launch should not pay for clearing a huge page.
    if (taken_ > 0) madvise(mapped, kBytes, MADV_HUGEPAGE);
    slabs_.emplace_back(static_cast<std::byte*>(mapped));
  }
  return slabs_[taken_++].get();
}

}  // namespace lanewise::checker
