// Shadow memory: who last used each element, and when.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>

#include "instrument/probes.h"

namespace lanewise::checker {

/// Ticks whenever a block gets its turn and whenever threads synchronise. It never goes back, so old records need no
/// clearing, and it also tells the launch and the block of an access.
using Clock = uint64_t;

/// The ticks of one launch or copy.
struct Period {
  Clock begin, end;
};

/// One thread's access in 64 bits, or the number of a set of them. 0 is no access.
class Stamp {
 public:
  static constexpr uint32_t kProbes = 1 << 15;
  static constexpr Clock kClocks = Clock{1} << 36;

  /// Of a store: whether it follows a store of another value that some threads cannot know to have happened.
  enum class Overwrites : uint8_t { Nothing, InBlock, InThread };

  constexpr Stamp() = default;
  Stamp(Clock clock, instrument::ProbeId probe, uint32_t thread, Overwrites overwrites = Overwrites::Nothing)
      : bits_(clock << 27 | static_cast<uint64_t>(overwrites) << 25 | probe << 10 | thread) {}
  static Stamp of_set(size_t number) { return Stamp(kSet | number); }

  explicit operator bool() const { return bits_ != 0; }
  bool is_set() const { return bits_ >= kSet; }
  size_t set() const { return bits_ - kSet; }

  /// A set's is later than any real one.
  Clock clock() const { return bits_ >> 27; }
  instrument::ProbeId probe() const { return bits_ >> 10 & (kProbes - 1); }
  uint32_t thread() const { return bits_ & 1023; }
  Overwrites overwrites() const { return static_cast<Overwrites>(bits_ >> 25 & 3); }

  /// Keeps the latest work's earliest access, in whatever order they are offered. `other` is of the `period`.
  void offer(Stamp other, Period period) {
    if (clock() < period.begin || (clock() > other.clock() && clock() < period.end)) *this = other;
  }

 private:
  static constexpr uint64_t kSet = uint64_t{1} << 63;
  explicit Stamp(uint64_t bits) : bits_(bits) {}

  uint64_t bits_ = 0;
};

enum Use : uint8_t { kRead, kWrite, kAtomic };
inline constexpr std::array kUses = {kWrite, kAtomic, kRead};

constexpr bool conflict(Use a, Use b) { return a != b || a == kWrite; }
constexpr Use use_of(instrument::ProbeKind kind) {
  return kind == instrument::ProbeKind::Load ? kRead : kind == instrument::ProbeKind::Store ? kWrite : kAtomic;
}

/// A stamp for each use of each cell of `1 << shift` bytes, by address, so that all views of some memory meet. Only the
/// pages and the uses that occur take room.
class Shadow {
 public:
  static constexpr uintptr_t kPageCells = 256;
  static constexpr int kShifts = 4;

  class Page {
   public:
    using Plane = std::array<Stamp, kPageCells>;

    const Plane& view(Use use) const { return planes_[use] ? *planes_[use] : kEmpty; }
    /// It stays in place as long as the shadow lives.
    Plane& edit(Use use) {
      if (!planes_[use]) planes_[use] = std::make_unique<Plane>();
      return *planes_[use];
    }
    Stamp get(Use use, uintptr_t cell) const { return view(use)[cell % kPageCells]; }
    Stamp& at(Use use, uintptr_t cell) { return edit(use)[cell % kPageCells]; }

   private:
    static constexpr Plane kEmpty = {};
    std::array<std::unique_ptr<Plane>, kUses.size()> planes_;
  };

  Page& page(uintptr_t cell, int shift) {
    const uintptr_t key = key_of(cell, shift);
    Recent& recent = recent_[key * 0x9E3779B97F4A7C15 >> 56];
    if (recent.key != key) [[unlikely]] {
      recent = {key, &pages_[key]};
      shifts_ |= 1U << shift;
    }
    return *recent.page;
  }

  struct Found {
    Stamp stamp;
    Use use = kRead;
  };
  /// An access to these bytes, from `since` on, that conflicts with `use`. The shadow must hold no sets.
  Found find_conflict(uintptr_t address, size_t bytes, Use use, Clock since) const;
  /// Takes over the stamps of `other`, which are all of the `period`.
  void absorb(Shadow other, Period period);

 private:
  struct Recent {
    uintptr_t key = UINTPTR_MAX;
    Page* page = nullptr;
  };
  static uintptr_t key_of(uintptr_t cell, int shift) { return cell / kPageCells * kShifts + shift; }

  std::unordered_map<uintptr_t, Page> pages_;
  std::array<Recent, 256> recent_;
  uint32_t shifts_ = 0;
};

}  // namespace lanewise::checker
