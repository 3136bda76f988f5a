// The work on each queue that the host has not waited for, and what orders it with the rest.
#pragma once

#include <compare>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "checker/shadow.h"
#include "checker/trail.h"
#include "checker/turns.h"
#include "instrument/listener.h"

namespace lanewise::checker {

/// A launch, a copy, or another library's operation.
struct Work {
  runtime::Ticket ticket;
  Clock begin;
  const Origin* origin;
  std::shared_ptr<const instrument::Instrumented> kernel = {};  ///< Only of a launch.
  Dim3 grid = {}, block = {};
  Turns turns = {};
  std::string name = "a copy";  ///< Unless it is a launch.
};

/// Each queue has a shadow of global memory of its own. Its earlier work is ordered before its later work, so a cell
/// needs only the latest, and the whole shadow goes when the host has waited for the queue.
class Queues {
  /// For each queue, the time before which its work is known to have ended.
  using Known = std::map<const runtime::QueueState*, Clock>;

  /// A range of addresses that a queue's work has used, between two times.
  struct Footprint {
    Clock first = 0, last = 0, last_write = 0;
    Clock last_copy = 0;                   ///< Into it. Unlike a launch, that may not have run yet.
    std::vector<std::byte> contents = {};  ///< For `HostWrites`.
    Trails trails = {};                    ///< Accesses that are not in the shadow yet.
    /// Once the memory is freed, its address says nothing. What the host lent is held, since its end cannot be seen.
    std::weak_ptr<runtime::Memory> memory = {};
    std::shared_ptr<runtime::Memory> lent = {};
  };

 public:
  struct History {
    std::shared_ptr<runtime::QueueState> queue;
    std::deque<Work> pending;
    Shadow shadow;
    std::map<std::pair<uintptr_t, uintptr_t>, Footprint> footprints;
    /// What the work from each ticket on follows.
    std::deque<std::pair<runtime::Ticket, Known>> follows;

    const Work& work_at(Clock clock) const;
    /// For a range that the newest work has used.
    void add_trail(runtime::AddressRange range, uint64_t coverage, Trail trail);
    void complete_shadow();
  };

  /// Another queue, whose accesses from `since` on are not ordered with the work in hand.
  struct Rival {
    const History* history;
    Clock since;
  };

  struct Place {
    History& history;
    runtime::AddressRange range;
    Footprint& footprint;
  };
  /// The footprints of all queues that overlap `range`, the oldest first.
  std::vector<Place> places_in(runtime::AddressRange range) const;
  bool may_be_copied_to(runtime::AddressRange range) const;
  /// The queues with work that ends by `done`.
  std::vector<History*> ending_by(runtime::QueuePoint done, Clock now);
  /// The queue's history, if the host has not waited for its work that began at `begin`.
  History* pending(const runtime::QueueState& queue, Clock begin);
  /// The queues with work that the host has not waited for.
  std::vector<History*> busy();

  /// Adds `work` at the end of the result's `pending`.
  History& submit(runtime::QueueState& queue, Work work);
  /// Notes that the newest work of `history` uses `range` of `memory`.
  void use(History& history, runtime::AddressRange range, runtime::Memory* memory, bool writes);
  /// Where so many queues use an array, a launch looks for rivals and leaves its footprint only in the part that it
  /// touches.
  static constexpr size_t kCrowd = 8;
  /// How many footprints of other queues might hold rivals, counted up to `kCrowd`.
  size_t company(const runtime::QueueState& queue, runtime::AddressRange range, bool writes) const;
  /// The queues that the latest or the next work of `queue` might race with. Their shadows are complete in `range`.
  std::vector<Rival> rivals(runtime::QueueState& queue, runtime::AddressRange range, bool writes);

  void follow(runtime::QueuePoint later, runtime::QueuePoint earlier, Clock now);
  void wait(runtime::QueuePoint done, Clock now);
  void clear() {
    users_.clear();
    histories_.clear();
  }

 private:
  /// Finds a footprint by address. Those whose lengths have the same `scale`, or bit width, are together, so that all
  /// that overlap a range begin near it.
  struct User {
    bool writes;
    int scale;
    uintptr_t begin, end;
    History* history;
    auto operator<=>(const User&) const = default;
  };
  static User user_of(History& history, std::pair<uintptr_t, uintptr_t> bytes, bool writes);
  void forget_users(History& history, std::pair<uintptr_t, uintptr_t> bytes);
  /// The footprints that overlap `range`, of those that write or of all.
  std::vector<User> users_of(runtime::AddressRange range, bool only_writers) const;
  /// The same, until `visit` returns false.
  void visit_users(runtime::AddressRange range, bool only_writers, const std::function<bool(const User&)>& visit) const;
  History& history_of(runtime::QueueState& queue);
  /// What has ended once the work up to `done` has, as far as that is news.
  Known known_after(runtime::QueuePoint done, Clock now) const;
  bool is_news(const Known::value_type& entry) const;

  std::map<const runtime::QueueState*, History> histories_;
  std::set<User> users_;
  size_t waits_since_sweep_ = 0;
};

}  // namespace lanewise::checker
