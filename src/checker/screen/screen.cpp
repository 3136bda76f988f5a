#include "checker/screen/screen.h"

#include <algorithm>

#include "checker/screen/comparison.h"
#include "checker/screen/worker.h"

namespace lanewise::checker {
namespace {

/// Each is looked at for each line of memory.
constexpr size_t kMostFreshParts = 64;

bool is_used_global(const instrument::Memory& memory) {
  return memory.space == Space::Global && (memory.is_read || memory.is_written);
}

class Screen {
 public:
  Screen(const instrument::Launch& launch, const instrument::Tapped& tapped, instrument::Crew& crew, State& state,
         Slabs& slabs)
      : screening_{launch, tapped, crew, {launch, tapped, state}, {state.now + 1, state.now + 1 + launch.grid.count()}},
        regions_(screening_.regions.all),
        state_(state),
        slabs_(slabs) {}
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() { slabs_.recycle(); }

  bool run() {
    if (std::ranges::any_of(regions_, [](const Region& region) { return region.fresh.size() > kMostFreshParts; }))
      return false;
    instrument::Crew& crew = screening_.crew;
    // One worker takes the blocks in order, so that results, and with them later reports, are the same on every run.
    const int workers = std::ranges::any_of(regions_, &Region::is_order_dependent) ? 1 : crew.size();
    workers_.resize(workers);
    try {
      crew.run(
          workers,
          [&](int number) {
            workers_[number] = std::make_unique<Worker>(screening_, slabs_);
            workers_[number]->run(number, workers);
          },
          crew.length_for(workers));
      if (!crew.is_stopped()) {
        find_rivals();
        tallies_ = compare_workers(screening_, workers_, rivals_);
      }
    } catch (const std::bad_alloc&) {
      throw;  // Some stores may have gone ahead with no backup.
    } catch (...) {
      undo();
      throw;
    }
    crew.is_stopped() ? undo() : commit();
    return !crew.is_stopped();
  }

 private:
  void undo() const {
    for (const std::unique_ptr<Worker>& worker : workers_) {
      for (size_t k = 0; k < regions_.size() && worker; ++k) Backup::restore(regions_[k], worker->marks(k));
    }
  }

  /// The part of a global buffer that lies between the first and the last page that were touched. It may be empty.
  runtime::AddressRange touched(size_t buffer) const {
    const size_t index = screening_.regions.of_buffer[buffer];
    uintptr_t first = UINTPTR_MAX, end = 0;
    for (const std::unique_ptr<Worker>& worker : workers_) {
      for (const Marks::Page* page : worker->marks(index).pages()) {
        first = std::min(first, page->number * kMarkedPageCells);
        end = std::max(end, (page->number + 1) * kMarkedPageCells);
      }
    }
    if (end == 0) return {0, 0};
    return regions_[index].bytes_of(first, end - first, screening_.launch.buffers[buffer].range());
  }

  void find_rivals() {
    const instrument::Launch& launch = screening_.launch;
    rivals_.resize(regions_.size());
    for (size_t id = 0; id < launch.buffers.size(); ++id) {
      const size_t index = screening_.regions.of_buffer[id];
      if (!is_used_global(launch.buffers[id]) || !regions_[index].has_company) continue;
      if (const runtime::AddressRange range = touched(id); range.begin < range.end) {
        std::ranges::copy(state_.queues.rivals(launch.point.queue, range, launch.buffers[id].is_written),
                          std::back_inserter(rivals_[index]));
      }
    }
  }

  void commit() {
    const instrument::Launch& launch = screening_.launch;
    const Period period = screening_.period;
    Queues::History& history = state_.queues.submit(
        launch.point.queue,
        {launch.point.ticket, period.begin, launch.origin, launch.kernel, launch.grid, launch.block});
    history.pending.back().turns.cover(period);
    state_.now = period.end - 1;
    screening_.overflow.move_to(history.shadow, period);

    std::vector<std::list<Track>> tracks(launch.buffers.size());
    std::vector<std::optional<Written::Author>> authors(launch.buffers.size());
    for (size_t number = 0; number < screening_.tapped.sites.size(); ++number) {
      const instrument::TapSite& site = screening_.tapped.sites[number];
      for (const std::unique_ptr<Worker>& worker : workers_) {
        Track* track = worker->track(number);
        if (track == nullptr) continue;
        if (track->bytes() != 0) tracks[site.buffer].push_back(std::move(*track));
        const instrument::Probe& probe = launch.kernel->probes[site.probe];
        if (probe.kind == instrument::ProbeKind::Load) continue;
        std::optional<Written::Author>& author = authors[site.buffer];
        if (!author) author = author_of(launch.kernel->module, site.buffer, false);
        author->scatters |= probe.is_scattered;
      }
    }
    for (size_t id = 0; id < launch.buffers.size(); ++id) {
      const instrument::Memory& memory = launch.buffers[id];
      if (!is_used_global(memory)) continue;
      const bool is_crowded =
          state_.queues.company(launch.point.queue, memory.range(), memory.is_written) == Queues::kCrowd;
      const runtime::AddressRange range = is_crowded ? touched(id) : memory.range();
      if (range.begin >= range.end) continue;
      state_.queues.use(history, range, memory.owner, memory.is_written);
      if (!tracks[id].empty())
        history.add_trail(range, tallies_[screening_.regions.of_buffer[id]].coverage, {period, std::move(tracks[id])});
      Written* written = authors[id] ? state_.fresh_arrays.find(memory.owner) : nullptr;
      if (written != nullptr &&
          std::ranges::count(regions_[screening_.regions.of_buffer[id]].fresh, written, &Region::Fresh::written) != 0)
        written->set_author(*authors[id]);
    }
    for (size_t k = 0; k < regions_.size(); ++k) {
      for (const Region::Fresh& part : regions_[k].fresh) note_written(k, part);
      for (const Region::Fresh& part : regions_[k].watched) note_written(k, part);
    }
  }

  void note_written(size_t index, const Region::Fresh& part) const {
    const Region& region = regions_[index];
    runtime::AddressRange pending = {0, 0};
    const auto flush = [&] {
      if (pending.begin < pending.end) part.written->add_range(pending.begin - part.start, pending.end - pending.begin);
    };
    if (tallies_[index].changed_cells << region.shift == region.range.end - region.range.begin) {
      pending = part.range;
      return flush();
    }
    for (const std::unique_ptr<Worker>& worker : workers_) {
      for (const Marks::Page* page : worker->marks(index).pages()) {
        for (uintptr_t line = 0; line < kPageLines && page->saved != nullptr; ++line) {
          for_each_stretch(page->lines[line].seen.changed(), [&](int cell, int count) {
            const runtime::AddressRange bytes =
                region.bytes_of(page->number * kMarkedPageCells + line * kLineCells + cell, count, part.range);
            if (bytes.begin != pending.end) {
              flush();
              pending.begin = bytes.begin;
            }
            pending.end = bytes.end;
          });
        }
      }
    }
    flush();
  }

  Screening screening_;
  const std::vector<Region>& regions_;
  State& state_;
  Slabs& slabs_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::vector<Queues::Rival>> rivals_;  ///< This and the next have one for each region.
  std::vector<Tally> tallies_;
};

}  // namespace

bool screen(const instrument::Launch& launch, const instrument::Tapped& tapped, instrument::Crew& crew, State& state,
            Slabs& slabs) {
  return launch.grid.count() <= UINT32_MAX && Screen(launch, tapped, crew, state, slabs).run();
}

}  // namespace lanewise::checker
