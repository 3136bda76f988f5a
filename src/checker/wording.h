// The words of each finding.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "checker/findings.h"
#include "checker/queues.h"
#include "checker/written.h"
#include "instrument/listener.h"

namespace lanewise::checker {

using Index = std::vector<int64_t>;

/// A thread of a launch at a probe, or a copy.
struct Actor {
  const Work& work;
  instrument::ProbeId probe = 0;
  uint64_t block = 0;
  uint32_t thread = 0;

  /// Whether it is an atomic that the host's may meet. Those cannot be told from the host's other accesses.
  bool expects_the_host() const { return work.kernel && work.kernel->probes[probe].is_system_wide; }
};

/// Who made `stamp`, which is in the shadow of `history`.
inline Actor actor_at(const Queues::History& history, Stamp stamp) {
  const Work& work = history.work_at(stamp.clock());
  return {work, stamp.probe(), work.kernel ? work.turns.block_at(stamp.clock()) : 0, stamp.thread()};
}

/// As written in the source if that is known, else the position in the buffer.
Index index_of(const instrument::Access& access, int lane);

Written::Author author_of(const ir::Module& module, ir::BufferId buffer, bool scatters);

/// For the kinds of probe that only lanes that go wrong call.
Draft describe_probe(const Actor& actor, const instrument::Event& event);
Draft describe_stray_access(const Actor& actor, const Index& index, int64_t byte_offset, runtime::Bounds bounds,
                            bool is_dynamic);
/// The same in CUDA C++, where it may be the pointer that is wrong.
Draft describe_stray_pointer(const Actor& actor, const instrument::Access& access, const runtime::StrayTarget& target);
Draft describe_uninitialized(const Actor& actor, const Index& index, Space space);
/// `meet_in_one_iteration` is as for `advise_barrier`.
Draft describe_race(const Actor& later, const Actor& earlier, const Index& index, bool stores_same_value,
                    bool meet_in_one_iteration);
/// Of a copy to the host, from an array that `kernel` left incomplete.
Draft describe_unwritten_copy(const Actor& copy, const Written::Author& author, const std::optional<Index>& index,
                              int64_t unwritten, int64_t elements);
/// The host, at `origin`, has touched what `actor` writes.
Draft describe_early_use(const Actor& actor, Use use, const Origin* origin);
Draft describe_host_race(const Actor& actor, Use use);
Draft describe_stream_race(const Actor& later, Use later_use, const Actor& earlier, Use earlier_use,
                           const std::optional<Index>& index);
Draft describe_divergence(const Actor& one, const Actor& other);
Draft describe_uneven_iterations(const Actor& one, const Actor& other);
Draft describe_mask_error(const Actor& actor, const instrument::MaskError& error);
Draft describe_deadlock(const Actor& spinning, const std::optional<Actor>& at_barrier);
Draft describe_missing_block(const Actor& at_grid_barrier, uint64_t missing);
/// A note that the launch was cut short.
Draft describe_runaway(const Actor& actor);

}  // namespace lanewise::checker
