// Notices when the program touches some pages of memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "runtime/host.h"
#include "runtime/memory/strides.h"

namespace lanewise::cpu {

/// While it is closed, its pages have no permissions. The first access to one opens it for good, and then goes ahead.
/// A system call on a closed page fails instead, so only pages that no correct program touches may be guarded.
class PageGuard {
 public:
  static uintptr_t page_bytes();
  /// For whole pages, which may be read and written. It starts open. Null if there are too many guards already.
  static std::unique_ptr<PageGuard> make(runtime::AddressRange pages);
  /// Opens all guards for good, before code that may use the memory by right and does not say which.
  static void retire_all() noexcept;

  PageGuard(const PageGuard&) = delete;
  PageGuard& operator=(const PageGuard&) = delete;
  ~PageGuard();

  runtime::AddressRange pages() const;
  void open() const;
  void close() const;
  bool is_retired() const;

  struct Touch {
    uintptr_t address;
    const Origin* origin;  ///< May be null.
  };
  std::optional<Touch> touch() const;

  struct Slot;

 private:
  explicit PageGuard(Slot& slot) : slot_(slot) {}

  Slot& slot_;
};

}  // namespace lanewise::cpu
