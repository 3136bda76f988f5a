// Everything that is checked during one launch.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "checker/agreements.h"
#include "checker/all_memory.h"
#include "checker/findings.h"
#include "checker/host_reads.h"
#include "checker/host_writes.h"
#include "checker/queues.h"
#include "checker/races.h"
#include "checker/thread_order.h"
#include "checker/wording.h"
#include "checker/written.h"
#include "codegen/llvm/debug/state.h"
#include "instrument/listener.h"

namespace lanewise::checker {

/// What lasts from one launch to the next.
struct State {
  Clock now = 0;
  Findings findings;
  Agreements agreements;
  Queues queues;
  FreshArrays fresh_arrays;
  HostWrites host_writes{queues, findings, [this](runtime::AddressRange range) { host_reads.open(range); }};
  HostReads host_reads{queues, findings, host_writes};
};

class LaunchCheck final : public instrument::BlockListener {
 public:
  /// Adds the launch to its queue's history.
  LaunchCheck(const instrument::Launch& launch, State& state);
  void finish(bool is_complete);

  void on_block(instrument::Block block, bool is_new) override;
  void on_block_end() override;
  void on_access(const instrument::Access& access) override;
  void on_stray_access(const instrument::Access& access) override;
  void on_probe(const instrument::Probe& probe, const instrument::Event& event) override;
  void on_barrier(std::span<const instrument::Lanes> arrived) override;
  void on_grid_barrier(std::span<const Arrival> arrived) override;
  void on_warp_barrier(uint32_t warp, uint32_t lanes) override { order_.pass_warp_barrier(warp, lanes); }
  void on_mask_error(const instrument::MaskError& error) override;
  void on_deadlock(std::span<const instrument::Lanes> spinning,
                   std::span<const instrument::Lanes> at_barriers) override;
  void on_runaway(const instrument::Lanes& lanes) override;

 private:
  struct Buffer {
    int shift = 0;
    /// Of global memory: its written bytes if it is fresh, and where offset 0 is among them.
    Written* written = nullptr;
    size_t written_offset = 0;
    Written* changes = nullptr;  ///< See `HostReads`.
    std::vector<Queues::Rival> rivals;
    /// In an array that many queues use: the rivals in each piece that the launch has touched, and all that it has.
    bool is_crowded = false;
    std::unordered_map<uintptr_t, std::vector<Queues::Rival>> rivals_in_pieces;
    runtime::AddressRange touched = {UINTPTR_MAX, 0};
    bool is_stored_to = false, is_scattered_to = false;
  };

  /// A race between a load and a store of one line, whose advice depends on whether they meet in one iteration.
  struct Suspect {
    Finding* finding;
    instrument::ProbeId load, store;
    uint32_t warp = 0, mask = 0;  ///< Of the latest load.
    std::array<int64_t, kWarpSize> offsets = {};
  };

  /// Reads at one probe of what nothing had written. One is no finding if a write that races with it turns up.
  struct Doubts {
    struct Read {
      size_t order;
      uint64_t block;
      uint32_t thread;
      Index index;
    };
    Space space = Space::Global;
    uint64_t count = 0;
    std::unordered_map<uintptr_t, Read> by_address;  ///< Only the first few thousand.
  };

  Actor actor_of(instrument::ProbeId probe, uint32_t thread) const { return {work_, probe, block_.number, thread}; }
  Actor actor_of(const instrument::Lanes& lanes) const { return actor_of(lanes.probe, lanes.first_thread()); }
  /// Counts the `lanes` of the running warp towards a finding, which is drafted the first time that its probes meet.
  void report(Kind kind, instrument::ProbeId probe, uint64_t other, uint32_t lanes, const std::function<Draft()>& draft,
              const cpu::OtherAccess* rival = nullptr);

  RaceDetector::Cells cells_of(ir::BufferId buffer);
  size_t local_bytes(ir::BufferId buffer) const { return (launch_.buffers[buffer].bounds.end + 7) / 8 * 8; }
  void check_written(const instrument::Access& access, Written& written, size_t offset, size_t thread_bytes);
  void check_written_anywhere(const instrument::Access& access);
  void doubt(const instrument::Access& access, int lane);
  void settle_doubts(Space space);
  const std::vector<Queues::Rival>& rivals_at(ir::BufferId id, uintptr_t address, int size);
  void check_rivals(const instrument::Access& access);
  void on_race(const Race& race);
  void watch_suspects(const instrument::Access& access);
  bool is_same_barrier(instrument::ProbeId a, instrument::ProbeId b) const;

  const instrument::Launch& launch_;
  State& state_;
  Queues::History& history_;
  Work& work_;
  ThreadOrder order_;
  Shadow shared_shadow_;
  RaceDetector races_;
  std::vector<Buffer> buffers_;
  /// For each seat, the written bytes of each shared and local buffer.
  std::deque<std::vector<std::optional<Written>>> written_;
  instrument::Block block_ = {};
  FreshAllocation allocation_;  ///< The last that an access through all memory went to.
  bool is_waited_for_ = false;
  std::map<instrument::ProbeId, Doubts> doubts_;
  std::vector<Suspect> suspects_;
  std::optional<instrument::ProbeId> first_nonfinite_;
  std::map<std::tuple<Kind, instrument::ProbeId, uint64_t>, Finding*> reported_;
};

}  // namespace lanewise::checker
