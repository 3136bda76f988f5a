// Who in one block waits for whom.
#pragma once

#include <array>
#include <vector>

#include "instrument/listener.h"

namespace lanewise::instrument {

/// The answer that holds a lane at an `Op::Await`.
inline constexpr int64_t kWait = -1;

class Waits {
 public:
  Waits(const std::vector<Probe>& probes, BlockListener& listener, uint32_t threads);

  /// For a block that begins.
  void reset();

  void arrive(const Event& event);
  void depart(const Lanes& lanes);
  void exit(const Lanes& lanes);
  /// At a warp operation, with each lane's mask. Answers each lane with those that it meets, or holds it.
  void meet(const Event& event);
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
    std::array<uint32_t, kWarpSize> masks;  ///< As written, and once it is released, the lanes that it has met.
    /// Of a lane that has ended: it merely skipped the warp operations before this probe, and returned before the rest.
    std::array<ProbeId, kWarpSize> expected_before;
    /// The lanes that last met others at a later line, and have been a step behind since; and their own line then.
    uint32_t behind = 0;
    ProbeId fell_behind_at = 0;
  };

  /// The waiting lanes that are at the same kind of operation as `lane`, on any line, with the same mask.
  uint32_t partners_of(const Warp& warp, int lane) const;
  static uint32_t lanes_at(const Warp& warp, uint32_t among, ProbeId probe);
  /// Reports the lanes of their mask that are missing.
  void release(uint32_t number, uint32_t partners);
  void note_steps(Warp& warp, uint32_t partners) const;
  void report_absent(uint32_t number, uint32_t partners, uint32_t absent);

  const std::vector<Probe>& probes_;
  BlockListener& listener_;
  uint32_t threads_;
  std::vector<Warp> warps_;
  std::vector<Lanes> at_barriers_;
};

}  // namespace lanewise::instrument
