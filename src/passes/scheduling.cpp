#include "passes/scheduling.h"

#include <map>
#include <optional>

#include "analysis/gang_cost.h"
#include "analysis/usage.h"
#include "ir/blocks.h"
#include "passes/memory/group_stores.h"
#include "passes/registry.h"
#include "passes/schedule/align_loops.h"
#include "passes/schedule/copy_ranges.h"
#include "passes/schedule/copy_rows.h"
#include "passes/schedule/cut_gangs.h"
#include "passes/schedule/group_loads.h"
#include "passes/schedule/lift_loads.h"
#include "passes/schedule/refill_lanes.h"
#include "passes/schedule/unroll_row_walks.h"
#include "passes/simplify/split_variables.h"
#include "support/text.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

using LayoutKind = GangLayout::Kind;

/// A later candidate, which takes longer to compile, must cost less than this share of an earlier one.
constexpr double kClearGain = 0.93, kClearGainOfTile = 0.88;
constexpr int kUsualTile = 4;
/// A change is timed unless the model finds it this many times slower. It knows least about the choice between one lane
/// and many, which follows the data.
constexpr double kHopeless = 1.6, kHopelessAcrossKinds = 4, kHopelessAxis = 3;
/// Only the data can tell what refilling lanes is worth, so it is timed as if it cost this share.
constexpr double kRankOfRefill = 0.9;
/// In whole gangs, since a part has more guards and blends than they.
constexpr double kCostOfCut = 1.2;
/// Beyond this, an array may or may not be in the caches when it is next read.
constexpr int64_t kPerhapsUncachedBytes = int64_t{2} << 20;
/// A core has only a few buffers in which to collect streamed lines.
constexpr int kMostStreams = 4;

class Chooser {
 public:
  struct Choice {
    Schedule schedule;
    GangCost cost = {};
    double per_thread = 0;
  };

  Chooser(const Module& module, const Assumptions& assumptions, const Processor& processor)
      : module_(module), assumptions_(assumptions), processor_(processor), usage_(usage_of(module)), in_gangs_(module) {
    bool is_aligned = false, is_lifted = false, is_unrolled = false, copies_rows = false;
    if (!usage_.hooks && !usage_.taps) {
      is_aligned = align_if_cheaper();
      after_pass("align_loops", in_gangs_);
      is_lifted = lift_loads(in_gangs_, assumptions);
      after_pass("lift_loads", in_gangs_);
      // A local array would keep rows of threads from being tiled.
      copies_rows = is_flat() && copy_rows(in_gangs_, assumptions);
      after_pass("copy_rows", in_gangs_);
      copies_rows |= is_flat() && copy_ranges(in_gangs_, assumptions);
      after_pass("copy_ranges", in_gangs_);
      is_unrolled = unroll_row_walks(in_gangs_, assumptions);
      after_pass("unroll_row_walks", in_gangs_);
      group_loads(in_gangs_, assumptions);
      after_pass("group_loads", in_gangs_);
    }
    if (is_unrolled) group_stores(in_gangs_, assumptions);
    if (is_aligned || is_lifted || is_unrolled || copies_rows) single_costs_.emplace(module_, assumptions, processor);
    gang_costs_.emplace(in_gangs_, assumptions, processor);
  }

  Choice best(const SchedulePins& pins) const {
    if (pins.refills.value_or(false)) {
      if (const std::optional<Choice> choice = refilled(pins)) return *choice;
    }
    const bool gathers = pins.gathers.value_or(processor_.gathers_quickly) && processor_.vector_bits >= 256;
    std::optional<Choice> best;
    std::optional<GangLayout> outclassed;
    for (const GangLayout& layout : layouts(pins)) {
      if (outclassed && layout.axis == outclassed->axis) continue;
      const Choice choice = priced({.layout = layout, .gathers = gathers}, costs_for(layout));
      // Another width would not make up for the wrong axis.
      if (best && layout.axis > best->schedule.layout.axis && choice.per_thread > kHopelessAxis * best->per_thread)
        outclassed = layout;
      if (!best || choice.per_thread < kClearGain * best->per_thread) best = choice;
    }
    consider_tile(*best, pins);
    consider_cuts(*best, pins);
    Schedule& schedule = best->schedule;
    schedule.has_short_rows = has_rows_to_cut(schedule) && pins.has_short_rows.value_or(best->cost.revisits_memory);
    schedule.windows = best->cost.has_windows && pins.windows.value_or(true);
    schedule.prefetches = copies_tiles() && pins.prefetches.value_or(true);
    // A line that is streamed by itself opens a page of the memory chips for that one line.
    const bool writes_runs = schedule.layout.kind == LayoutKind::Fused ? !schedule.has_short_rows : is_flat();
    schedule.streams = pins.streams.value_or(writes_runs && global_stores() <= kMostStreams &&
                                             writes_at_least(processor_.least_streamed_bytes()));
    return *best;
  }

  Scheduled apply(const Choice& choice) const {
    const Schedule& schedule = choice.schedule;
    Scheduled result = {module_for(schedule.layout), schedule};
    if (schedule.layout.refills) {
      refill_lanes(result.module, assumptions_, schedule.layout.axis);
      after_pass("refill_lanes", result.module);
    }
    if (schedule.cuts) {
      cut_gangs(result.module, assumptions_, schedule.layout);
      split_variables(result.module);
      after_pass("cut_gangs", result.module);
    }
    if (schedule.tile == 1) return result;
    result.row_sites = tile_threads(result.module, assumptions_, schedule.layout.across(), schedule.tile).value();
    after_pass("tile_threads", result.module);
    return result;
  }

  std::vector<std::string> changes() const {
    const Choice first = best({});
    const Schedule& schedule = first.schedule;
    std::multimap<double, std::string> ranked;
    const auto consider = [&](const std::string& change) {
      const Choice other = best(parse_schedule(change));
      const bool crosses = (other.schedule.layout.width == 1) != (schedule.layout.width == 1);
      const double ratio = other.per_thread / first.per_thread;
      // The model sees too little of spills and of idle lanes to rule out the next narrower gang.
      const bool is_half = 2 * other.schedule.layout.width == schedule.layout.width && change.starts_with("width");
      const bool is_hopeless = !is_half && ratio > (crosses ? kHopelessAcrossKinds : kHopeless);
      if (is_hopeless || to_string(other.schedule) == to_string(schedule)) return;
      // A change of width has a trial of its own.
      if (crosses && !change.starts_with("width")) return;
      ranked.emplace(crosses ? ratio / 2 : ratio, change);
    };
    if (const std::optional<Choice> other = refilled({}))
      ranked.emplace(kRankOfRefill, cat("refill=on width=", other->schedule.layout.width));
    if (schedule.layout.width > 1 && writes_at_least(kPerhapsUncachedBytes))
      consider(schedule.streams ? "stores=cached" : "stores=streamed");
    consider(schedule.has_short_rows ? "rows=long" : "rows=short");
    consider(schedule.prefetches ? "prefetch=off" : "prefetch=on");
    consider(schedule.cuts ? "cuts=off" : "cuts=on");
    if (first.cost.has_gathers) consider(schedule.gathers ? "gathers=scalar" : "gathers=vector");
    consider("windows=off");
    for (const int width : {32, 16, 8, 4, 1}) consider(cat("width=", width));
    for (const int tile : {8, 4, 1}) consider(cat("tile=", tile));
    for (const char* axis : {"x", "y", "z"}) {
      if (!is_flat()) consider(cat("along=", axis));
    }
    std::vector<std::string> changes;
    changes.reserve(ranked.size());
    for (auto& [ratio, change] : ranked) changes.push_back(std::move(change));
    return changes;
  }

 private:
  /// A single lane keeps its loops whole, for LLVM to vectorise.
  const Module& module_for(const GangLayout& layout) const { return layout.width == 1 ? module_ : in_gangs_; }
  const GangCosts& costs_for(const GangLayout& layout) const {
    return layout.width == 1 && single_costs_ ? *single_costs_ : *gang_costs_;
  }

  bool align_if_cheaper() {
    if (usage_.pauses || !may_align_loops(in_gangs_)) return false;
    Module aligned = in_gangs_;
    if (!align_loops(aligned, assumptions_)) return false;
    const auto cost = [&](const Module& form) {
      return GangCosts(form, assumptions_, processor_).of({.layout = layouts({}).front()}).instructions;
    };
    if (cost(aligned) >= cost(in_gangs_)) return false;
    in_gangs_ = std::move(aligned);
    return true;
  }

  std::vector<GangLayout> layouts(const SchedulePins& pins) const {
    const std::vector<GangLayout> all =
        gang_layouts(module_, assumptions_, processor_.vector_bits, pins.width.value_or(0));
    std::vector<GangLayout> pinned = all;
    std::erase_if(pinned, [&](const GangLayout& layout) {
      return pins.along != (layout.kind == LayoutKind::Linear ? SchedulePins::kAlongBlock : layout.axis);
    });
    return pinned.empty() ? all : pinned;
  }

  std::optional<Choice> refilled(const SchedulePins& pins) const {
    GangLayout layout = layouts(pins).front();
    layout.width = pins.width.value_or(std::min(processor_.vector_bits / 16, kWarpSize));
    Module trial = in_gangs_;
    if (layout.kind != LayoutKind::Fused || layout.width == 1 || !refill_lanes(trial, assumptions_, layout.axis))
      return std::nullopt;
    const bool gathers = pins.gathers.value_or(processor_.gathers_quickly) && processor_.vector_bits >= 256;
    Choice choice = priced({.layout = layout, .gathers = gathers}, *gang_costs_);
    choice.schedule.layout.refills = true;
    return choice;
  }

  Choice priced(Schedule schedule, const GangCosts& costs) const {
    const GangLayout& layout = schedule.layout;
    const GangCost cost = costs.of(schedule);
    schedule.layout.bool_bits = cost.bool_bits;
    const std::optional<Dim3>& block = assumptions_.block;
    const uint64_t blocks = layout.kind == LayoutKind::Fused ? assumptions_.max_grid[layout.axis] : 1;
    const double threads =
        !block ? layout.width
               : static_cast<double>(blocks * block->count()) / static_cast<double>(layout.gangs_in(*block, blocks));
    return {schedule, cost, cost.instructions / threads / schedule.tile};
  }

  void consider_tile(Choice& choice, const SchedulePins& pins) const {
    Schedule schedule = choice.schedule;
    // Code for any size may serve launches too short to repay the compiling of so much more code.
    schedule.tile = pins.tile.value_or(is_tailored() ? kUsualTile : 1);
    if (schedule.tile == 1 || schedule.layout.kind == LayoutKind::Linear || is_flat() || usage_.taps) return;
    // The rows' sums may take half of the registers, and a tile hides latency as well as a wider gang does.
    const int most_lanes = std::min(processor_.vector_bits / 4, 64);
    while (!pins.width && schedule.layout.width > 8 && schedule.layout.width * schedule.tile > most_lanes)
      schedule.layout.width /= 2;
    Module tiled = module_for(schedule.layout);
    if (!tile_threads(tiled, assumptions_, schedule.layout.across(), schedule.tile)) return;
    const Choice other = priced(schedule, GangCosts(tiled, assumptions_, processor_));
    if (pins.tile || other.per_thread < kClearGainOfTile * choice.per_thread) choice = other;
  }

  void consider_cuts(Choice& choice, const SchedulePins& pins) const {
    if (pins.cuts == false || pins.tile > 1 || usage_.hooks || usage_.taps || usage_.pauses ||
        !divides_integers(in_gangs_)) {
      return;
    }
    for (const GangLayout& layout : layouts(pins)) {
      if (layout.width == 1) continue;
      Module cut = in_gangs_;
      const std::optional<double> parts = cut_gangs(cut, assumptions_, layout);
      if (!parts) continue;
      split_variables(cut);
      Choice other = priced({.layout = layout, .gathers = choice.schedule.gathers, .cuts = true},
                            GangCosts(cut, assumptions_, processor_));
      // A cut makes two partial gangs of a whole one.
      other.per_thread *= 1 + (*parts - 1) * (kCostOfCut + 2 * other.cost.when_partial / other.cost.instructions);
      if (other.per_thread < kClearGain * choice.per_thread || (pins.cuts && !choice.schedule.cuts)) choice = other;
    }
  }

  bool is_tailored() const { return gang_costs_->bounds.are_all_fixed(); }
  bool is_flat() const { return !assumptions_.block || assumptions_.block->x == assumptions_.block->count(); }
  bool has_rows_to_cut(const Schedule& schedule) const {
    return schedule.layout.kind == LayoutKind::Fused && !is_flat();
  }
  bool copies_tiles() const { return usage_.block_barrier && !usage_.hooks && !usage_.taps && !is_flat(); }

  int global_stores() const {
    int count = 0;
    for_each_access(module_.kernel().body, [&](const Access& access) {
      count += access.writes() && module_.buffers[access.buffer_id()].space == Space::Global ? 1 : 0;
    });
    return count;
  }

  /// Whether an array that is only written may have this size.
  bool writes_at_least(int64_t bytes) const {
    for (BufferId id = 0; id < module_.buffers.size(); ++id) {
      const bool is_output =
          module_.buffers[id].space == Space::Global && usage_.buffers[id].written && !usage_.buffers[id].read;
      const std::optional<Interval>& known = gang_costs_->bounds.bytes(id);
      if (is_output && (!known || known->high - known->low + 1 >= bytes)) return true;
    }
    return false;
  }

  const Module& module_;
  const Assumptions& assumptions_;
  const Processor& processor_;
  Usage usage_;
  Module in_gangs_;
  std::optional<GangCosts> gang_costs_, single_costs_;
};

}  // namespace

Scheduled apply_best_schedule(const Module& module, const Assumptions& assumptions, const Processor& processor,
                              const SchedulePins& pins) {
  const Chooser chooser(module, assumptions, processor);
  return chooser.apply(chooser.best(pins));
}

std::vector<std::string> promising_changes(const Module& module, const Assumptions& assumptions,
                                           const Processor& processor) {
  return Chooser(module, assumptions, processor).changes();
}

}  // namespace lanewise::passes
