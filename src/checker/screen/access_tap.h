// Hears one access of the kernel on one worker. This is where a screened launch spends its time.
#pragma once

#include "checker/screen/worker.h"

namespace lanewise::checker {

class AccessTap final : public cpu::Tap {
 public:
  AccessTap(Worker& worker, const instrument::TapSite& site);

  /// Null if the access never happened.
  Track* track() { return page_ != nullptr ? &track_ : nullptr; }

 private:
  enum class Mode : uint8_t {
    Ignore,  ///< Reads that nothing can ever race with.
    Mark,    ///< Global memory that is only read, or only gets atomics.
    Global,
    Handed,  ///< The same, in a kernel whose blocks may hand work on.
    Lookup,
    Shared,
  };
  struct Call {
    uint32_t lanes, thread;
    int64_t epoch;
  };
  struct Strided {
    int64_t first = 0, stride = 0;
    uint32_t lanes = 0;
    bool operator==(const Strided&) const = default;
  };

  template <Mode kMode>
  void choose();
  template <Mode kMode>
  static bool hear_run(Tap* self, uint32_t lanes, uint32_t thread, int64_t epoch, int64_t first,
                       int64_t stride) noexcept;
  /// A quick test that a linear access is of cells that the worker has used in this way before.
  bool is_old_news(uint32_t lanes, int64_t first, int64_t stride) const;
  /// The same for a scattered one. Returns the lanes from the first that fails it.
  uint32_t skip_old_news(uint32_t lanes, const int64_t* offsets) const;
  /// A slower one, for a short stride.
  bool has_marked(uint32_t lanes, uintptr_t cell, int64_t stride);
  template <Mode kMode>
  bool answer(Call call, auto&& work) noexcept;
  void tell_handover(Call call);
  /// The uses of earlier blocks in the line that holds `cell`, which the call in hand follows.
  Uses received(uintptr_t cell) const;
  template <Mode kMode>
  void add_run(Call call, int64_t first, int64_t stride);
  template <Mode kMode>
  void add_strided(Call call, uintptr_t cell, int64_t stride);
  template <Mode kMode>
  void add_irregular(Call call, int64_t first, int64_t stride);
  template <Mode kMode>
  void add_scattered(Call call, const int64_t* offsets);
  template <Mode kMode>
  void add_cells(Call call, const uintptr_t* cells);
  /// For some `cells` of the line that holds `cell`. Returns those that the worker had not used in this way.
  template <Mode kMode>
  uint32_t mark(uintptr_t cell, uint32_t cells, Visits::Threads threads, Call call);

  Line& line_of(uintptr_t cell) {
    if (cell / kMarkedPageCells != page_number_) [[unlikely]] {
      turn_to(cell / kMarkedPageCells);
    }
    return page_->lines[cell / kLineCells % kPageLines];
  }
  void turn_to(uintptr_t page);
  bool is_inside(int64_t offset) const { return static_cast<uint64_t>(offset) - lowest_ < count_; }
  uintptr_t address_of(int64_t offset) const { return address_ + (static_cast<uintptr_t>(offset) << unit_shift_); }
  void limit_track();

  Worker& worker_;
  const Region& region_;
  Worker::Place& place_;
  uintptr_t page_number_ = UINTPTR_MAX;
  Marks::Page* page_ = nullptr;
  uintptr_t address_;
  uint64_t lowest_, count_;  ///< The offsets inside the buffer.
  /// The cell of offset 0, and how many offsets begin a warp's width of whole cells inside the buffer.
  uintptr_t base_cell_;
  uint64_t plain_count_ = 0;
  int unit_shift_, shift_;
  uint32_t parts_;  ///< The cells of one lane's access.
  int32_t thread_step_;
  Use use_;  ///< As it is marked.
  bool is_store_;
  bool has_received_ = false;  ///< From the `Handover`, by all lanes of the call in hand.
  bool is_plain_;              ///< Offsets count cells.
  bool needs_written_, saves_, is_tracked_;
  Track track_;
  size_t most_track_bytes_;
  uint8_t additions_ = 0;
  std::array<Strided, 16> recent_;  ///< Threads with a row each go over it again and again.
};

}  // namespace lanewise::checker
