// Who in one block waits for whom.
#pragma once

#include <array>
#include <vector>

#include "instrument/listener.h"

namespace lanewise::instrument {

class Waits {
 public:
  Waits(const std::vector<Probe>& probes, BlockListener& listener, uint32_t threads);

  /// For a block that begins.
  void reset();

  void arrive(const Lanes& lanes);
  void depart(const Lanes& lanes);
  void exit(const Lanes& lanes);
  /// At a warp operation, with each lane's mask. Returns the lanes that must wait.
  uint32_t meet(const Event& event);
  /// Of `lanes`, those that are `held` wait for memory to change.
  void spin(const Lanes& lanes, uint32_t held);

  /// For a block in which no thread can move: reports one warp operation whose missing lanes will never come, and lets
  /// it go ahead. False if there is none.
  bool break_up_meeting();

  const std::vector<Lanes>& at_barriers() const { return at_barriers_; }
  std::vector<Lanes> spinning() const;

 private:
  struct Warp {
    uint32_t exited = 0;  ///< With the lanes past the block's end.
    uint32_t at_barrier = 0, spinning = 0;
    uint32_t meeting = 0;                   ///< Waiting at a warp operation,
    uint32_t released = 0;                  ///< and of those, the ones whose partners have all come.
    std::array<ProbeId, kWarpSize> probes;  ///< Where each lane waits.
    std::array<uint32_t, kWarpSize> masks;
  };

  /// The waiting lanes that are at the same operation as `lane`, with the same mask.
  uint32_t partners_of(const Warp& warp, int lane) const;
  static uint32_t lanes_at(const Warp& warp, uint32_t among, ProbeId probe);
  void release(uint32_t number, uint32_t partners);
  void report_absent(uint32_t number, uint32_t partners, uint32_t absent);

  const std::vector<Probe>& probes_;
  BlockListener& listener_;
  uint32_t threads_;
  std::vector<Warp> warps_;
  std::vector<Lanes> at_barriers_;
};

}  // namespace lanewise::instrument
