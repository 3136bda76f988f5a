#include "checker/screen/comparison.h"

#include <algorithm>
#include <string_view>

namespace lanewise::checker {
namespace {

/// Fewer are compared sooner than workers can be woken.
constexpr size_t kPagesWorthSharing = 256;
constexpr size_t kPagesFetchedAhead = 4, kCacheLineBytes = 64;

using PageUses = std::array<Uses, kPageLines>;

uint64_t hash_of_bytes(const auto& value) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(&value), sizeof value});
}

/// Says whether they conflict with those that were there.
bool add_uses(PageUses& all, const Marks::Page& page) {
  uint32_t clashes = 0;
  for (uintptr_t line = 0; line < kPageLines; ++line) {
    const Uses& seen = page.lines[line].seen;
    for (const Use use : kUses) clashes |= seen.of[use] & all[line].against(use);
    for (const Use use : kUses) all[line].of[use] |= seen.of[use];
  }
  return clashes != 0;
}

bool meets_rival(const Queues::Rival& rival, int shift, uintptr_t page, const PageUses& uses) {
  bool meets = false;
  for (uintptr_t line = 0; line < kPageLines; ++line) {
    for (const Use use : kUses) {
      for_each_stretch(uses[line].of[use], [&](int cell, int count) {
        const uintptr_t address = (page * kMarkedPageCells + line * kLineCells + cell) << shift;
        meets = meets || rival.history->shadow.find_conflict(address, count << shift, use, rival.since).stamp;
      });
    }
  }
  return meets;
}

/// `pages` has all of each number that it has, side by side.
Tally compare_pages(std::span<const Worker::Listed> pages, const Region& region, std::span<const Queues::Rival> rivals,
                    instrument::Crew& crew) {
  Tally tally;
  for (size_t k = 0; k < pages.size();) {
    const uintptr_t number = pages[k].number;
    PageUses all = {};
    for (; k < pages.size() && pages[k].number == number; ++k) {
      const auto* later = reinterpret_cast<const char*>(pages[std::min(k + kPagesFetchedAhead, pages.size() - 1)].page);
      for (size_t at = 0; at < sizeof(Marks::Page); at += kCacheLineBytes) __builtin_prefetch(later + at);
      if (add_uses(all, *pages[k].page)) crew.stop();
    }
    for (const Queues::Rival& rival : rivals) {
      if (meets_rival(rival, region.shift, number, all)) crew.stop();
    }
    const std::array<uint64_t, 4> parts = {hash_of_bytes(all), number, static_cast<uint64_t>(region.shift),
                                           region.agreeing.size()};
    tally.coverage += hash_of_bytes(parts);
    for (uintptr_t line = 0; line < kPageLines && (!region.fresh.empty() || !region.watched.empty()); ++line)
      tally.changed_cells += std::popcount(all[line].changed());
  }
  return tally;
}

}  // namespace

std::vector<Tally> compare_workers(Screening& screening, std::span<const std::unique_ptr<Worker>> workers,
                                   std::span<const std::vector<Queues::Rival>> rivals) {
  const std::vector<Region>& regions = screening.regions.all;
  const auto shares = static_cast<int>(workers.size());
  std::vector<Tally> tallies(regions.size() * shares);
  const auto compare = [&](int share) {
    std::vector<Worker::Listed> pages;
    for (size_t k = 0; k < regions.size(); ++k) {
      pages.clear();
      for (const std::unique_ptr<Worker>& worker : workers)
        std::ranges::copy(worker->share_of(k, share), std::back_inserter(pages));
      if (shares > 1) std::ranges::sort(pages, {}, &Worker::Listed::number);
      tallies[share * regions.size() + k] = compare_pages(pages, regions[k], rivals[k], screening.crew);
    }
  };
  size_t pages = 0;
  for (size_t k = 0; k < regions.size(); ++k) pages += workers.front()->marks(k).pages().size();
  if (shares > 1 && pages * shares >= kPagesWorthSharing) {
    screening.crew.run(shares, compare, instrument::Crew::Length::Short);
  } else {
    for (int share = 0; share < shares; ++share) compare(share);
  }
  for (size_t k = regions.size(); k < tallies.size(); ++k) {
    tallies[k % regions.size()].coverage += tallies[k].coverage;
    tallies[k % regions.size()].changed_cells += tallies[k].changed_cells;
  }
  tallies.resize(regions.size());
  return tallies;
}

}  // namespace lanewise::checker
