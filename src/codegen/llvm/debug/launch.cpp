#include "codegen/llvm/debug/launch.h"

#include <deque>
#include <mutex>
#include <new>
#include <utility>

#include "codegen/llvm/debug/session.h"

namespace lanewise::cpu {
namespace {

/// Guards the `DebugState`.
std::mutex& one_at_a_time() {
  static std::mutex mutex;
  return mutex;
}

/// `blocks` outlives a run, so that a second one has its shared and local arrays at the same addresses.
Outcome run_grid(Session& session, std::deque<WarpBlock>& blocks, uint64_t count) {
  std::vector<WarpBlock*> idle, at_grid_barrier;
  std::deque<WarpBlock*> paused;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) idle.push_back(&*block);
  const auto run = [&](WarpBlock& block) {
    const Outcome outcome = session.run(block);
    if (outcome == Outcome::Finished) idle.push_back(&block);
    if (outcome == Outcome::AtGridBarrier) at_grid_barrier.push_back(&block);
    if (outcome == Outcome::Paused) {
      paused.push_back(&block);
      session.program().frame.observer->on_pause();
    }
    return outcome != Outcome::Cancelled;
  };
  // As on a GPU, only so many blocks can wait for each other. Each costs some mappings for every warp.
  constexpr size_t kMostPausedWarps = 132 * 64;
  for (uint64_t next = 0; next < count || !paused.empty() || !at_grid_barrier.empty();) {
    WarpBlock* block = nullptr;
    if (next < count && (paused.empty() || paused.size() * paused.front()->size() < kMostPausedWarps)) {
      if (idle.empty()) idle.push_back(&blocks.emplace_back(session.program()));
      block = idle.back();
      idle.pop_back();
      block->restart(next++);
    } else {
      if (paused.empty()) {
        paused.assign(at_grid_barrier.begin(), at_grid_barrier.end());
        at_grid_barrier.clear();
      }
      block = paused.front();
      paused.pop_front();
    }
    if (!run(*block)) return Outcome::Cancelled;
  }
  return Outcome::Finished;
}

/// A launch whose order a tool decides. The tool cannot go back, so the turns that it has given out are played again
/// inside the present one, where it hears nothing until the launch is past all that it has heard.
class ToolLaunch {
 public:
  ToolLaunch(Entry entry, const Header& header, const Frame& frame) : frame_(frame), session_(entry, header, frame) {}

  static std::shared_ptr<ToolLaunch> of(Entry entry, const Header& header, const Frame& frame) {
    thread_local std::weak_ptr<ToolLaunch> latest;
    std::shared_ptr<ToolLaunch> launch = latest.lock();
    if (!launch || &launch->frame_ != &frame) latest = launch = std::make_shared<ToolLaunch>(entry, header, frame);
    return launch;
  }

  WarpBlock& add_block() { return blocks_.emplace_back(session_.program()); }

  Outcome run(WarpBlock& block, uint64_t number, bool resume) {
    const std::lock_guard lock(one_at_a_time());
    session_.show();
    const Turn turn = {&block, number, resume};
    if (session_.history().spend(sizeof turn)) turns_.push_back(turn);
    Outcome outcome = take(turn);
    while (session_.history().start_over()) {
      for (const Turn& earlier : turns_) {
        if (outcome = take(earlier); outcome == Outcome::Cancelled) break;
      }
    }
    if (frame_.cancelled->load(std::memory_order_relaxed) != 0)
      session_.history().lose("the checker has given up a block of this launch");
    return outcome;
  }

 private:
  struct Turn {
    WarpBlock* block;
    uint64_t number;
    bool resume;
  };

  Outcome take(const Turn& turn) {
    if (!turn.resume) turn.block->restart(turn.number);
    return session_.run(*turn.block);
  }

  const Frame& frame_;
  Session session_;
  std::deque<WarpBlock> blocks_;
  std::vector<Turn> turns_;
};

class WarpRunner final : public BlockRunner {
 public:
  explicit WarpRunner(std::shared_ptr<ToolLaunch> launch) : launch_(std::move(launch)), block_(launch_->add_block()) {}

  Outcome run(uint64_t number, bool resume) override { return launch_->run(block_, number, resume); }

 private:
  std::shared_ptr<ToolLaunch> launch_;
  WarpBlock& block_;
};

}  // namespace

std::unique_ptr<BlockRunner> make_warp_runner(Entry entry, const Header& header, const Frame& frame) {
  return std::make_unique<WarpRunner>(ToolLaunch::of(entry, header, frame));
}

Outcome run_warps(Entry entry, const Header& header, const Frame& frame) {
  const std::lock_guard lock(one_at_a_time());
  try {
    Session session(entry, header, frame);
    std::deque<WarpBlock> blocks;
    session.show();
    Outcome outcome = run_grid(session, blocks, frame.grid.count());
    while (session.history().start_over()) outcome = run_grid(session, blocks, frame.grid.count());
    return outcome;
  } catch (const std::bad_alloc&) {
    return Outcome::OutOfMemory;
  }
}

}  // namespace lanewise::cpu
