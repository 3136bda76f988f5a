#include "backends/cpu/shared_memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <random>
#include <system_error>
#include <utility>

#include "backends/cpu/host_memory.h"
#include "lanewise/error.h"
#include "runtime/backend.h"
#include "support/sizes.h"
#include "support/text.h"

namespace lanewise::cpu {
namespace {

constexpr size_t kPageBytes = 4096, kSlabBytes = 16 * kPageBytes;
constexpr size_t kStepsInPage = kPageBytes / runtime::kAlignment;

off_t offset_of(const std::byte* address) { return reinterpret_cast<off_t>(address); }
std::byte* page_holding(std::byte* address) { return address - offset_of(address) % kPageBytes; }
size_t whole_pages(size_t bytes) { return rounded_up(bytes, kPageBytes); }
size_t steps_for(size_t bytes) { return (bytes + runtime::kAlignment - 1) / runtime::kAlignment; }

void* map_private(void* fixed, size_t bytes) {
  return mmap(fixed, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (fixed ? MAP_FIXED : 0), -1, 0);
}

[[noreturn]] void refuse_sharing() {
  throw DeviceError(cat("cannot share memory with other processes: ", std::generic_category().message(errno)));
}

class ShareableMemory {
 public:
  static ShareableMemory& instance() {
    static auto& memory = *new ShareableMemory;
    return memory;
  }

  std::byte* allocate(size_t bytes) {
    if (bytes >= kHugePage) return allocate_host(bytes);
    const std::lock_guard lock(mutex_);
    if (bytes < kPageBytes) return take_small(steps_for(bytes));
    // Arrays that start at one place in their pages would compete for the same sets of the cache.
    const size_t lead = ++count_ * 5 % kStepsInPage * runtime::kAlignment;
    auto* pages = static_cast<std::byte*>(std::aligned_alloc(kPageBytes, whole_pages(lead + bytes)));
    return pages != nullptr ? pages + lead : nullptr;
  }

  void release(std::byte* memory, size_t bytes) noexcept {
    const std::lock_guard lock(mutex_);
    if (bytes < kPageBytes) return give_small(memory, steps_for(bytes));
    if (const auto shared = shared_.extract(page_holding(memory))) {
      map_private(shared.key(), shared.mapped().bytes);
      fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_of(shared.key()),
                static_cast<off_t>(shared.mapped().bytes));
    }
    bytes >= kHugePage ? release_host(memory, bytes) : std::free(page_holding(memory));
  }

  int share(std::byte* memory, size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (file_ < 0)
      file_ = memfd_create(cat("lanewise-", std::random_device()(), std::random_device()()).c_str(), MFD_CLOEXEC);
    if (file_ < 0) refuse_sharing();
    std::byte* first = page_holding(memory);
    if (shared_.contains(first)) return file_;
    const size_t length = whole_pages(memory - first + bytes);
    for (size_t done = 0; done < length;) {
      const ssize_t written = pwrite(file_, first + done, length - done, offset_of(first + done));
      if (written < 0 && errno != EINTR) refuse_sharing();
      done += std::max<ssize_t>(written, 0);
    }
    if (mmap(first, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_, offset_of(first)) == MAP_FAILED)
      refuse_sharing();
    shared_[first] = {length};
    return file_;
  }

  void prepare_fork() {
    mutex_.lock();
    for (auto& [first, pages] : shared_) {
      pages.copy_for_child = map_private(nullptr, pages.bytes);
      if (pages.copy_for_child != MAP_FAILED) std::memcpy(pages.copy_for_child, first, pages.bytes);
    }
  }

  void end_fork(bool in_child) {
    for (const auto& [first, pages] : shared_) {
      if (pages.copy_for_child == MAP_FAILED) {  // With no memory for a copy, at least the child's writes stay its own.
        if (in_child)
          mmap(first, pages.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file_, offset_of(first));
      } else if (in_child) {
        mremap(pages.copy_for_child, pages.bytes, pages.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, first);
      } else {
        munmap(pages.copy_for_child, pages.bytes);
      }
    }
    if (in_child && file_ >= 0) close(std::exchange(file_, -1));
    if (in_child) shared_.clear();
    mutex_.unlock();
  }

 private:
  struct SharedPages {
    size_t bytes;
    void* copy_for_child = nullptr;
  };

  /// A free block starts with the address of the next of its size. No block crosses the end of a page.
  std::byte* take_small(size_t steps) {
    if (free_[steps] == nullptr) {
      void* slab = map_private(nullptr, kSlabBytes);
      if (slab == MAP_FAILED) return nullptr;
      for (size_t page = 0; page < kSlabBytes; page += kPageBytes) {
        for (size_t step = 0; step + steps <= kStepsInPage; step += steps)
          give_small(static_cast<std::byte*>(slab) + page + step * runtime::kAlignment, steps);
      }
    }
    std::byte* block = free_[steps];
    std::memcpy(static_cast<void*>(&free_[steps]), block, sizeof(void*));
    return block;
  }

  void give_small(std::byte* block, size_t steps) {
    std::memcpy(block, static_cast<const void*>(&free_[steps]), sizeof(void*));
    free_[steps] = block;
  }

  std::mutex mutex_;
  std::byte* free_[kStepsInPage + 1] = {};
  size_t count_ = 0;
  int file_ = -1;
  std::map<std::byte*, SharedPages> shared_;
};

/// Handlers that are registered first prepare last: here, once running work has ended and others hold their locks.
[[gnu::constructor(101)]] void keep_shared_pages_from_children() {
  pthread_atfork([] { ShareableMemory::instance().prepare_fork(); },
                 [] { ShareableMemory::instance().end_fork(false); },
                 [] { ShareableMemory::instance().end_fork(true); });
}

}  // namespace

std::byte* allocate_shareable(size_t bytes) { return ShareableMemory::instance().allocate(bytes); }
void release_shareable(std::byte* memory, size_t bytes) noexcept { ShareableMemory::instance().release(memory, bytes); }
int share_with_processes(std::byte* memory, size_t bytes) { return ShareableMemory::instance().share(memory, bytes); }

}  // namespace lanewise::cpu
