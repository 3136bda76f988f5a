#include "inspector/inspector.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "inspector/arithmetic.h"
#include "inspector/launch_counter.h"
#include "inspector/verdict.h"
#include "support/large_stack.h"

namespace lanewise::inspector {
namespace {

Counts counts_of(const Totals& totals) {
  Counts counts;
  for (const Totals::Access& access : totals.accesses) {
    counts.accesses.push_back(access);
    counts.accesses.back().pattern = to_string(access.costliest_pattern());
  }
  const auto gain = [](const std::vector<Remedy>& remedies) {
    return remedies.empty() ? 0 : remedies[0].before - remedies[0].after;
  };
  for (const auto& [place, kernel] : totals.kernels) {
    for (const auto& [key, array] : kernel.arrays) {
      for (auto& [number, remedies] : find_remedies(array)) {
        if (gain(remedies) > gain(counts.accesses[number].remedies)) counts.accesses[number].remedies = remedies;
      }
    }
  }
  std::erase_if(counts.accesses, [](const AccessCost& access) { return access.requests == 0; });
  const auto excess = [](const AccessCost& access) { return access.cost + access.waits - access.ideal; };
  std::sort(counts.accesses.begin(), counts.accesses.end(), [&](const AccessCost& a, const AccessCost& b) {
    if (excess(a) != excess(b)) return excess(a) > excess(b);
    return std::tie(a.place, a.kind, a.space) < std::tie(b.place, b.kind, b.space);
  });
  for (const auto& [place, branch] : totals.branches) counts.branches.push_back(branch);
  counts.problems.assign(totals.problems.begin(), totals.problems.end());
  for (const auto& [key, source] : totals.sources) counts.sources.push_back(source);
  return counts;
}

}  // namespace

Pattern Totals::Access::costliest_pattern() const {
  const auto costliest = std::max_element(patterns.begin(), patterns.end(),
                                          [](const auto& a, const auto& b) { return a.second < b.second; });
  return costliest == patterns.end() ? Pattern{Pattern::Kind::Broadcast} : costliest->first;
}

class Inspector::Counter final : public instrument::Listener {
 public:
  explicit Counter(uint64_t sample) : sample_(sample) {}

  instrument::BlockListener& on_launch_begin(const instrument::Launch& launch) override {
    auto known = facts_.find(launch.kernel);
    if (known == facts_.end()) {
      std::erase_if(facts_, [](const auto& entry) { return entry.first.expired(); });
      known = facts_.emplace(launch.kernel, on_large_stack([&] { return ProbeFacts(launch); })).first;
    }
    return running_.emplace(totals_, launch, known->second, sample_);
  }
  void on_launch_end(bool /*is_complete*/) override {
    if (running_) running_->finish();
    running_.reset();
  }
  const Totals& totals() const { return totals_; }

 private:
  uint64_t sample_;
  Totals totals_;
  std::map<std::weak_ptr<const instrument::Instrumented>, ProbeFacts, std::owner_less<>> facts_;
  std::optional<LaunchCounter> running_;
};

Inspector::Inspector(std::optional<uint64_t> sample, instrument::Progress progress)
    : counter_(std::make_shared<Counter>(sample.value_or(UINT64_MAX))) {
  session_.emplace("the inspector", counter_, instrument::Options{.branches = true, .finish = mark_stretches},
                   std::move(progress));
}

void Inspector::exclusively(const std::function<void()>& work) const {
  session_ ? session_->exclusively(work) : work();
}

Counts Inspector::counts() const {
  Counts counts;
  exclusively([&] { counts = counts_of(counter_->totals()); });
  return counts;
}

Verdict Inspector::verdict(const Gpu& gpu) const {
  Verdict verdict;
  exclusively([&] { verdict = on_large_stack([&] { return judge(counter_->totals(), gpu); }); });
  return verdict;
}

}  // namespace lanewise::inspector
