// Advice on uncoalesced accesses and bank conflicts.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "inspector/advisor.h"
#include "support/text.h"

namespace lanewise::inspector {
namespace {

constexpr int64_t kMostStaticSharedBytes = 48 << 10;
constexpr uint32_t kMostBlockDepth = 64, kMostGridHeight = 65535;

/// What some accesses cost now, and would after a change.
struct Change {
  double before = 0, after = 0;
  double lines_saved = 0, l2_sectors_saved = 0;
  const AccessShare* worst = nullptr;  ///< The one that saves most.
  double most_saved = 0;

  double saved() const { return before - after; }
  bool divides_by(double factor) const { return before > 0 && before >= factor * after; }
};

class MemoryAdvice {
 public:
  explicit MemoryAdvice(Advisor& advisor) : advisor_(advisor), kernel_(advisor.kernel) {
    for (const AccessShare& share : kernel_.shares) {
      all_lines_ += static_cast<double>(share.lines);
      if (share.array->space == Space::Global) all_sectors_ += static_cast<double>(share.cost);
      shares_of_[share.array].push_back(&share);
    }
  }

  void run() {
    swap_axes();
    interleave();
    for (const auto& [key, array] : kernel_.arrays) {
      const Change at_best = change_of(array, [](const AccessShare& share) { return share.ideal; });
      if (settled_.contains(&array) || !at_best.divides_by(1.4)) continue;
      array.space == Space::Shared ? rearrange_shared(array) : rearrange_global(array, at_best);
    }
  }

 private:
  const Totals::Access& access_of(const AccessShare& share) const { return advisor_.totals.accesses[share.access]; }

  void include(Change& change, const AccessShare& share, double after, double lines_after) const {
    const double saved = static_cast<double>(share.cost) - after;
    change.before += static_cast<double>(share.cost);
    change.after += after;
    change.lines_saved += static_cast<double>(share.lines) - lines_after;
    // However a block orders its loads, it fetches each sector once.
    if (share.array->space == Space::Global && access_of(share).kind != instrument::ProbeKind::Load)
      change.l2_sectors_saved += kPartialSectorWeight * saved;
    if (change.worst != nullptr && saved <= change.most_saved) return;
    change.worst = &share;
    change.most_saved = saved;
  }

  /// The cycles of L1 that an access takes once it costs `cost`, if its sectors then lie side by side.
  static double lines_for(const AccessShare& share, double cost) {
    if (share.array->space == Space::Shared) return cost;
    return std::max(static_cast<double>(share.requests), cost * kSectorBytes / kLineBytes);
  }

  Change change_of(const ArrayUse& array, const std::function<double(const AccessShare&)>& cost_after) const {
    Change change;
    for (const AccessShare* share : shares_of_.at(&array)) {
      if (share->cost == 0) continue;
      const double after = cost_after(*share);
      include(change, *share, after, lines_for(*share, after));
    }
    return change;
  }

  /// The replay covers the requests that were kept, and the others are taken to be like them.
  Change change_of(const ArrayUse& array, const Replay& replay) const {
    return change_of(array, [&](const AccessShare& share) {
      return scaled(share.cost, replay.after.at(share.access), replay.before.at(share.access));
    });
  }

  static double scaled(int64_t count, int64_t after, int64_t before) {
    return before == 0 ? static_cast<double>(count)
                       : static_cast<double>(count) * static_cast<double>(after) / static_cast<double>(before);
  }

  Change swapped(int axis, const std::function<bool(const AccessShare&)>& is_included) const {
    Change change;
    for (const auto& [number, costs] : kernel_.swaps[axis - 1]) {
      const AccessShare& share = kernel_.shares[number];
      if (!is_included(share)) continue;
      const double after = scaled(share.cost, costs.after, costs.before);
      include(change, share, after,
              share.array->space == Space::Shared ? after : scaled(share.lines, costs.lines_after, costs.lines_before));
    }
    return change;
  }

  Change swapped(int axis, const ArrayUse& array) const {
    return swapped(axis, [&](const AccessShare& share) { return share.array == &array; });
  }

  Work after(const Change& change) const {
    Work work = advisor_.work;
    work.l1_cycles -= advisor_.scale() * change.lines_saved;
    work.l2_sectors -= advisor_.scale() * change.l2_sectors_saved;
    return work;
  }

  void swap_axes() {
    const auto is_global = [](const AccessShare& share) { return share.array->space == Space::Global; };
    const auto every = [](const AccessShare& /*share*/) { return true; };
    const LaunchShape& shape = advisor_.shape;
    int axis = 0;
    Change global;
    for (const int other : {1, 2}) {
      const bool can_launch = shape.grid[0] <= kMostGridHeight && (other == 1 || shape.block[0] <= kMostBlockDepth);
      const Change tried = swapped(other, is_global);
      if (!can_launch || !tried.divides_by(1.3) || swapped(other, every).lines_saved <= 0) continue;
      if (tried.saved() <= global.saved()) continue;
      axis = other;
      global = tried;
    }
    if (axis == 0) return;

    const Totals::Access& worst = access_of(*global.worst);
    const char name = axis == 1 ? 'y' : 'z';
    Advice advice{"swap-axes",
                  worst.place,
                  cat("x and ", name, " are swapped: the lanes of a warp differ in x, but the neighbours in memory of ",
                      worst.place.text, " differ in ", name, ". Exchange the two, in the kernel and in its launch"),
                  "sectors",
                  global.before,
                  global.after};
    advice.axis = axis;
    LaunchSizes launch{shape.grid, shape.block};
    std::swap(launch.grid[0], launch.grid[axis]);
    std::swap(launch.block[0], launch.block[axis]);
    if (launch.grid != shape.grid || launch.block != shape.block) advice.launch = launch;
    advisor_.add(std::move(advice), after(swapped(axis, every)));
    // What is left of these will show once the axes are right.
    for (const auto& [key, array] : kernel_.arrays) {
      if (swapped(axis, array).divides_by(1.3)) settled_.insert(&array);
    }
  }

  void rearrange_shared(const ArrayUse& array) {
    std::vector<Replay> replays = best_arrangements(array);
    const auto extra_bytes = [&](const Replay& replay) {
      const std::vector<int64_t>& old = array.shape.extents;
      if (replay.arrangement.extents.empty()) return int64_t{0};
      int64_t bytes = array.shape.element_bytes * (replay.arrangement.extents.back() - old.back());
      for (size_t axis = 0; axis + 1 < old.size(); ++axis) bytes *= old[axis];
      return bytes;
    };
    const int64_t room = std::max<int64_t>(kMostStaticSharedBytes - advisor_.needs.shared_bytes, 0);
    std::erase_if(replays, [&](const Replay& replay) { return extra_bytes(replay) > room; });
    if (replays.empty()) return;
    // Padding is the smaller edit, so it wins unless it leaves much to gain.
    const auto gain = [](const Replay& replay) { return replay.total_before - replay.total_after; };
    const bool is_padding_enough =
        replays.back().arrangement.kind == "padding" && 4 * gain(replays.back()) >= 3 * gain(replays.front());
    const Replay& replay = is_padding_enough ? replays.back() : replays.front();
    const Change change = change_of(array, replay);
    const double share = change.saved() / all_lines_;
    if (!(change.divides_by(2.2) && share >= 0.1) && !(change.divides_by(1.4) && share >= 0.3)) return;

    const Totals::Access& worst = access_of(*change.worst);
    const Arrangement& arrangement = replay.arrangement;
    const bool pads = arrangement.kind == "padding";
    Advice advice{
        pads ? "pad-shared" : "swizzle-shared",
        pads ? array.declaration : worst.place,
        cat("the lanes of ", worst.place.text, " on line ", worst.place.line, " meet in the same banks, up to ",
            worst.worst.cost / worst.worst.ideal, " deep. To part them, ", arrangement.text),
        "wavefronts",
        change.before,
        change.after,
        array.name,
        arrangement.extents,
        arrangement.last_index};
    advice.statements = {array.declaration};
    BlockNeeds needs = advisor_.needs;
    needs.shared_bytes += extra_bytes(replay);
    advisor_.add(std::move(advice), after(change), needs);
  }

  bool is_worthwhile(const Change& change) const {
    return change.divides_by(1.9) && change.saved() >= 0.25 * all_sectors_;
  }

  /// Whether each thread comes back to a strided access for the elements in between.
  bool walks_a_piece(const AccessShare& share) const {
    const Pattern pattern = access_of(share).costliest_pattern();
    const double turns = static_cast<double>(share.requests) * advisor_.scale() / advisor_.work.warps;
    return share.array->space == Space::Global && share.array->shape.extents.size() == 1 && turns > 1 &&
           std::abs(pattern.stride) > 1 && 2 * turns >= static_cast<double>(std::abs(pattern.stride));
  }

  void interleave() {
    Change change;
    std::set<const ArrayUse*> arrays;
    for (const AccessShare& share : kernel_.shares) {
      if (settled_.contains(share.array) || !walks_a_piece(share)) continue;
      const auto ideal = static_cast<double>(share.ideal);
      include(change, share, ideal, lines_for(share, ideal));
      arrays.insert(share.array);
    }
    if (!is_worthwhile(change)) return;
    settled_.merge(arrays);
    const Totals::Access& worst = access_of(*change.worst);
    advisor_.add({"interleave", worst.place,
                  cat("each thread walks a piece of its own, so ", gap_in(worst),
                      ". Let the threads take turns, as in ", "`for j in range(cuda.grid(1), n, cuda.gridsize(1))`"),
                  "sectors", change.before, change.after},
                 after(change));
  }

  static std::string gap_in(const Totals::Access& access) {
    return cat("neighbouring lanes of ", access.place.text, " are ", std::abs(access.costliest_pattern().stride),
               " elements apart");
  }

  void rearrange_global(const ArrayUse& array, const Change& at_best) {
    if (!is_worthwhile(at_best)) return;
    const Totals::Access& worst = access_of(*at_best.worst);
    if (worst.costliest_pattern().kind != Pattern::Kind::Strided) return;
    const std::string cause = gap_in(worst) + ". ";
    const auto add = [&](const char* kind, const std::string& cure, const Change& change) {
      advisor_.add({kind, worst.place, cause + cure, "sectors", change.before, change.after, array.name},
                   after(change));
    };

    // Swapping would mend this array, and was not advised, so it would spoil another: the kernel transposes.
    if (is_worthwhile(swapped(1, array))) {
      return add("stage-in-shared",
                 cat("Pass each block's square of `", array.name, "` through a padded shared tile, with a barrier ",
                     "between filling and emptying it, so that x runs along the rows on both sides"),
                 at_best);
    }
    for (const Replay& replay : best_arrangements(array)) {
      const Change change = change_of(array, replay);
      if (replay.arrangement.kind == "transposition" && is_worthwhile(change))
        return add("transpose-array", "To bring them together, " + replay.arrangement.text, change);
    }
  }

  Advisor& advisor_;
  const KernelTotals& kernel_;
  std::map<const ArrayUse*, std::vector<const AccessShare*>> shares_of_;
  std::set<const ArrayUse*> settled_;
  double all_sectors_ = 0, all_lines_ = 0;
};

}  // namespace

void advise_on_memory(Advisor& advisor) { MemoryAdvice(advisor).run(); }

}  // namespace lanewise::inspector
