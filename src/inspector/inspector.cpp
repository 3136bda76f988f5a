#include "inspector/inspector.h"
#include "ir/excerpt.h"
#include "support/large_stack.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <tuple>

namespace lanewise::inspector {
namespace {

using instrument::Probe;
using instrument::ProbeId;
using instrument::ProbeKind;

/// The different requests of one access that are kept for replaying.
constexpr size_t kMostSharedRequests = 2048, kMostGlobalRequests = 512;

Place place_of(const ir::Module& module, const ir::Span& span) {
  const ir::Source& source = module.sources[span.source];
  return {source.path, span.line, static_cast<uint32_t>(ir::column_of(source, span.line, span.column)),
          text_at(module, span)};
}

bool are_twins(const Probe& a, const Probe& b) {
  return &a != &b && a.kind == b.kind && a.span == b.span && a.type == b.type && a.callers == b.callers;
}

/// The front end makes branches of its own. The one that the user wrote is the last of its statement.
bool is_users_branch(const instrument::Instrumented& kernel, ProbeId id) {
  const Probe& probe = kernel.probes[id];
  const std::string text = text_at(kernel.module, probe.span);
  const std::string keyword = text.substr(0, text.find_first_of(" ("));
  return (keyword == "if" || keyword == "elif" || keyword == "while" || keyword == "for") &&
         std::none_of(kernel.probes.begin() + id, kernel.probes.end(),
                      [&](const Probe& later) { return are_twins(probe, later); });
}

/// Picks `count` of `total` blocks without falling into step with the rows of a grid.
class Sample {
 public:
  Sample(uint64_t count, uint64_t total) : count_(count), total_(total), step_(total / 89 * 55 + 1) {
    while (std::gcd(step_, total_) != 1) ++step_;
  }
  bool has(uint64_t block) const { return static_cast<unsigned __int128>(block) * step_ % total_ < count_; }

 private:
  uint64_t count_, total_, step_;
};

struct Totals {
  struct Access : AccessCost {
    std::map<Pattern, int64_t> patterns = {};
  };

  std::deque<Access> accesses;
  std::map<std::tuple<Place, ProbeKind, Space>, size_t> access_numbers;
  /// By the kernel's place, the array's name and its extents.
  std::map<std::tuple<Place, std::string, std::vector<int64_t>>, ArrayUse> arrays;
  std::map<Place, BranchUse> branches;
  std::set<Place> float64, problems;
  std::map<Place, KernelRuns> kernels;
  std::map<std::pair<std::string, int>, ir::Source> sources;
};

class LaunchCounter final : public instrument::BlockListener {
 public:
  LaunchCounter(Totals& totals, const instrument::Launch& launch, uint64_t sample)
      : totals_(totals),
        launch_(launch),
        module_(launch.kernel->module),
        kernel_(place_of(module_, module_.kernel().span)),
        runs_(totals.kernels.try_emplace(kernel_, KernelRuns{module_.kernel().name}).first->second),
        sample_(sample, launch.grid.count()),
        widths_(on_large_stack([&] { return instruction_widths(*launch.kernel); })) {
    for (const ir::Source& source : module_.sources)
      totals.sources.try_emplace({source.path, source.first_line}, source);
    for (const ir::Span& span : on_large_stack([&] { return unintended_float64(module_); }))
      totals.float64.insert(place_of(module_, span));
    ++runs_.launches;
    runs_.blocks += launch.grid.count();
    for (uint64_t thread = 0; thread < launch.block.count(); thread += launch.block.x)
      row_starts_[thread / kWarpSize] |= 1U << thread % kWarpSize;
  }

  void on_block(instrument::Block block, bool is_new) override {
    block_ = block.number;
    is_counted_ = sample_.has(block_);
    if (is_new && is_counted_) ++runs_.blocks_counted;
  }

  void on_access(const instrument::Access& access) override {
    const Space space = launch_.buffers[access.buffer].space;
    if (!is_counted_ || (space != Space::Global && space != Space::Shared)) return;
    const auto [entry, is_new] = streams_.try_emplace(uint64_t{access.probe} << 32 | access.buffer);
    Stream& stream = entry->second;
    if (is_new) open(stream, access, space);
    // The first of the pieces of a wide access stands for them all.
    if (stream.width > access.size() && access.byte_offset(std::countr_zero(access.mask)) % stream.width != 0) return;
    Request request{{}, access.mask, stream.width};
    instrument::for_each_lane(access.mask,
                              [&](int lane) { request.addresses[lane] = stream.origin + access.byte_offset(lane); });
    count(stream, request, access.warp);
  }

  void on_probe(const Probe& probe, const instrument::Event& event) override {
    fail_on_fault(module_, probe);
    if (probe.kind == ProbeKind::Branch && is_counted_) count_branch(probe, event);
    if (probe.kind == ProbeKind::OutOfBounds) note_problem(event, "an access out of bounds was dropped");
    if (probe.kind == ProbeKind::Raise) note_problem(event, "threads ended with an exception");
  }
  void on_stray_access(const instrument::Access& access) override {
    note_problem(access, "an access out of bounds was dropped");
  }
  void on_deadlock(std::span<const instrument::Lanes> spinning, std::span<const instrument::Lanes> /*held*/) override {
    for (const instrument::Lanes& lanes : spinning) note_problem(lanes, "a wait that could never end was given up");
  }

 private:
  void note_problem(const instrument::Lanes& lanes, const char* text) {
    if (!troubled_.insert(lanes.probe).second) return;
    Place place = place_of(module_, launch_.kernel->probes[lanes.probe].span);
    place.text = text;
    totals_.problems.insert(std::move(place));
  }

  void count_branch(const Probe& probe, const instrument::Event& event) {
    const auto [entry, is_new] = branches_.try_emplace(event.probe);
    if (is_new && widths_[event.probe] < 0 && is_users_branch(*launch_.kernel, event.probe)) {
      const Place place = place_of(module_, probe.span);
      entry->second = &totals_.branches.try_emplace(place, BranchUse{place}).first->second;
    }
    if (entry->second == nullptr) return;
    int taken = 0;
    instrument::for_each_lane(event.mask, [&](int lane) { taken += event.operand(0, lane) != 0 ? 1 : 0; });
    const int left = std::popcount(event.mask) - taken;
    BranchUse& branch = *entry->second;
    ++branch.visits;
    branch.divergent += std::min({taken, left, 1});
    branch.entered += std::min(taken, 1);
    branch.lanes_entered += taken;
    branch.skipped += std::min(left, 1);
    branch.lanes_skipped += left;
  }

  /// The requests of one probe to one buffer.
  struct Stream {
    Totals::Access* access;
    ArrayUse* array;
    Requests* kept;
    int64_t origin;
    int width, element_bytes;
    /// The last request, moved as near to address 0 as leaves its cost the same. Most are like the one before.
    Request last = {};
    uint32_t last_row_starts = 0;
    int cost = 0, ideal = 0;
    int64_t* pattern_cost = nullptr;
  };

  void open(Stream& stream, const instrument::Access& access, Space space) {
    const Probe& probe = access.site;
    const std::string& declared = module_.buffers[access.buffer].name;
    const Place place = place_of(module_, probe.span);
    const auto [number, is_new] =
        totals_.access_numbers.try_emplace({place, probe.kind, space}, totals_.accesses.size());
    if (is_new) totals_.accesses.push_back({{place, probe.name.empty() ? declared : probe.name, space, probe.kind}});
    const ArrayShape shape = shape_of(launch_, access.buffer);
    stream.access = &totals_.accesses[number->second];
    stream.array =
        &totals_.arrays.try_emplace({kernel_, declared, shape.extents}, ArrayUse{declared, space, shape}).first->second;
    stream.kept = &stream.array->requests[number->second];

    // A GPU would get an aligned copy of a NumPy array. A view of a device array stays where it is.
    const instrument::Memory& memory = launch_.buffers[access.buffer];
    const auto lowest = memory.owner == nullptr ? 0 : static_cast<int64_t>(memory.address) + memory.bounds.begin;
    stream.origin = lowest % kSectorBytes - memory.bounds.begin;

    const std::vector<Probe>& probes = launch_.kernel->probes;
    const bool is_half_of_complex =
        is_float(probe.type) && shape.element_bytes == int64_t{2} * access.size() &&
        std::any_of(probes.begin(), probes.end(), [&](const Probe& other) { return are_twins(probe, other); });
    stream.element_bytes = is_half_of_complex ? 2 * access.size() : access.size();
    stream.width = std::max(stream.element_bytes, widths_[access.probe]);
  }

  void count(Stream& stream, const Request& request, uint32_t warp) {
    Totals::Access& access = *stream.access;
    Request moved = request;
    const int64_t base = request.addresses[std::countr_zero(request.mask)] / kSectorBytes * kSectorBytes;
    instrument::for_each_lane(request.mask, [&](int lane) { moved.addresses[lane] -= base; });
    if (moved != stream.last || row_starts_[warp] != stream.last_row_starts) {
      stream.last = moved;
      stream.last_row_starts = row_starts_[warp];
      stream.cost = cost_of(request, access.space);
      stream.ideal = ideal_cost_of(request, access.space);
      const Pattern pattern = pattern_of(request, stream.element_bytes, row_starts_[warp]);
      stream.pattern_cost = &access.patterns[pattern];
      if (std::abs(pattern.stride) > 1)
        stream.array->strides.emplace(std::abs(pattern.stride) * stream.element_bytes, stream.element_bytes);
    }
    if (access.requests++ == 0 || stream.cost - stream.ideal > access.worst.cost - access.worst.ideal)
      access.worst = {request,     block_,      warp, stream.origin, stream.array->shape.element_bytes,
                      stream.cost, stream.ideal};
    access.cost += stream.cost;
    access.ideal += stream.ideal;
    *stream.pattern_cost += stream.cost;
    if (stream.kept->size() < (access.space == Space::Shared ? kMostSharedRequests : kMostGlobalRequests))
      ++(*stream.kept)[request];
  }

  Totals& totals_;
  const instrument::Launch& launch_;
  const ir::Module& module_;
  Place kernel_;
  KernelRuns& runs_;
  Sample sample_;
  std::vector<int> widths_;
  /// For each warp, the lanes whose `threadIdx.x` is 0.
  std::array<uint32_t, kMaxBlockThreads / kWarpSize> row_starts_ = {};
  std::unordered_map<uint64_t, Stream> streams_;
  std::unordered_map<ProbeId, BranchUse*> branches_;
  std::set<ProbeId> troubled_;
  uint64_t block_ = 0;
  bool is_counted_ = false;
};

Profile profile_of(const Totals& totals) {
  Profile profile;
  for (const Totals::Access& access : totals.accesses) {
    const auto costliest = std::max_element(access.patterns.begin(), access.patterns.end(),
                                            [](const auto& a, const auto& b) { return a.second < b.second; });
    profile.accesses.push_back(access);
    if (costliest != access.patterns.end()) profile.accesses.back().pattern = to_string(costliest->first);
  }
  const auto gain = [](const std::vector<Remedy>& remedies) {
    return remedies.empty() ? 0 : remedies[0].before - remedies[0].after;
  };
  for (const auto& [key, array] : totals.arrays) {
    for (auto& [number, remedies] : find_remedies(array)) {
      if (gain(remedies) > gain(profile.accesses[number].remedies)) profile.accesses[number].remedies = remedies;
    }
  }
  std::erase_if(profile.accesses, [](const AccessCost& access) { return access.requests == 0; });
  std::sort(profile.accesses.begin(), profile.accesses.end(), [](const AccessCost& a, const AccessCost& b) {
    if (a.cost - a.ideal != b.cost - b.ideal) return a.cost - a.ideal > b.cost - b.ideal;
    return std::tie(a.place, a.kind, a.space) < std::tie(b.place, b.kind, b.space);
  });
  for (const auto& [place, branch] : totals.branches) profile.branches.push_back(branch);
  profile.float64.assign(totals.float64.begin(), totals.float64.end());
  profile.problems.assign(totals.problems.begin(), totals.problems.end());
  for (const auto& [place, runs] : totals.kernels) profile.kernels.push_back(runs);
  for (const auto& [key, source] : totals.sources) profile.sources.push_back(source);
  return profile;
}

}  // namespace

class Inspector::Counter final : public instrument::Listener {
 public:
  explicit Counter(uint64_t sample) : sample_(sample) {}

  instrument::BlockListener& on_launch_begin(const instrument::Launch& launch) override {
    return running_.emplace(totals_, launch, sample_);
  }
  void on_launch_end(bool /*is_complete*/) override { running_.reset(); }
  const Totals& totals() const { return totals_; }

 private:
  uint64_t sample_;
  Totals totals_;
  std::optional<LaunchCounter> running_;
};

Inspector::Inspector(std::optional<uint64_t> sample, instrument::Progress progress)
    : counter_(std::make_shared<Counter>(sample.value_or(UINT64_MAX))) {
  session_.emplace("the inspector", counter_, instrument::Options{.branches = true}, std::move(progress));
}

Profile Inspector::profile() const {
  if (!session_) return profile_of(counter_->totals());
  Profile profile;
  session_->exclusively([&] { profile = profile_of(counter_->totals()); });
  return profile;
}

}  // namespace lanewise::inspector
