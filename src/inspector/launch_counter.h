// Hears one launch, and adds what it costs to the totals.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "inspector/arithmetic.h"
#include "inspector/totals.h"
#include "inspector/traffic.h"

namespace lanewise::inspector {

/// What is the same in every launch of an instrumented kernel.
struct ProbeFacts {
  explicit ProbeFacts(const instrument::Launch& launch);

  std::vector<int> widths;  ///< As `instruction_widths` gives them.
  std::vector<Stretch> stretches;
  std::vector<ir::Span> float64;
  int64_t static_shared_bytes;
  bool knows_its_warp;  ///< So its threads cannot be renamed.
};

/// Picks `count` of `total` blocks without falling into step with the rows of a grid.
class Sample {
 public:
  Sample(uint64_t count, uint64_t total);
  bool has(uint64_t block) const { return static_cast<unsigned __int128>(block) * step_ % total_ < count_; }

 private:
  uint64_t count_, total_, step_;
};

class LaunchCounter final : public instrument::BlockListener {
 public:
  LaunchCounter(Totals& totals, const instrument::Launch& launch, const ProbeFacts& facts, uint64_t sample);

  void on_block(instrument::Block block, bool is_new) override;
  void on_block_end() override;
  void on_access(const instrument::Access& access) override;
  void on_probe(const instrument::Probe& probe, const instrument::Event& event) override;
  void on_stray_access(const instrument::Access& access) override;
  void on_deadlock(std::span<const instrument::Lanes> spinning, std::span<const instrument::Lanes> held) override;

  void finish();

 private:
  /// The requests of one probe to one buffer.
  struct Stream {
    Totals::Access* access;
    ArrayUse* array;
    size_t share_number;
    AccessShare* share;
    Requests* kept;
    Traffic* traffic;
    int64_t origin;
    int width, element_bytes;
    /// The last request, moved as near to address 0 as leaves its cost the same. Most are like the one before.
    Request last = {};
    uint32_t last_row_starts = 0;
    int cost = 0, ideal = 0, lines = 0, turns = 1;
    int64_t* pattern_cost = nullptr;
    Contention contention = {};
    uint32_t last_block = 0, warps_of_block = 0;  ///< The last that made an atomic here, and a bit for each such warp.
  };
  struct Visits {
    int64_t warps = 0, lanes = 0;
  };

  void visit(const instrument::Lanes& lanes);
  void note_problem(const instrument::Lanes& lanes, const char* text);
  BranchUse* branch_of(instrument::ProbeId probe);
  void count_branch(const instrument::Event& event);
  void open(Stream& stream, const instrument::Access& access, Space space);
  void price(Stream& stream, const Request& request, uint32_t warp);
  void count(Stream& stream, const Request& request, uint32_t warp);
  void count_atomic(Stream& stream, const Request& request, uint32_t warp);
  void add_arithmetic();

  Totals& totals_;
  const instrument::Launch& launch_;
  const ProbeFacts& facts_;
  const ir::Module& module_;
  KernelTotals& kernel_;
  Sample sample_;
  /// For each warp, the lanes whose `threadIdx.x` is 0.
  std::array<uint32_t, kMaxBlockThreads / kWarpSize> row_starts_ = {};
  std::unordered_map<uint64_t, Stream> streams_;
  std::map<uintptr_t, Traffic> traffic_;  ///< By the buffer's address, so that an array given twice counts once.
  std::unordered_map<instrument::ProbeId, BranchUse*> branches_;
  std::vector<Visits> visits_;
  std::vector<SwappedAxes> swaps_;
  std::set<instrument::ProbeId> troubled_;
  Work work_;
  uint64_t block_ = 0, last_busy_block_ = 0;
  bool is_counted_ = false;
  /// For each seat and warp, the lanes that have used memory.
  std::vector<std::array<uint32_t, kMaxBlockThreads / kWarpSize>> busy_;
  uint32_t seat_ = 0;
};

}  // namespace lanewise::inspector
