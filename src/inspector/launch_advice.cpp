// Advice on the sizes of the block and the grid.
#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/usage.h"
#include "inspector/advisor.h"
#include "ir/walk.h"
#include "support/text.h"

namespace lanewise::inspector {
namespace {

constexpr int kGoodBlockThreads = 256;

/// Whether a thread's work depends only on its place in the whole grid, so that the grid may be cut up anew.
bool ignores_its_block(const ir::Module& module) {
  const analysis::Usage usage = analysis::usage_of(module);
  bool ignores = !usage.block_barrier && !usage.grid_barrier && !usage.warp &&
                 std::none_of(module.buffers.begin(), module.buffers.end(),
                              [](const ir::Buffer& buffer) { return buffer.space == Space::Shared; });
  for (const ir::Function& function : module.functions) {
    ir::for_each_node(function.body, [&](const ir::Expr& node) {
      using enum ir::Op;
      for (const ir::Op op : {ThreadIdx, BlockIdx, BlockDim, GridDim, LaneId}) ignores &= node->op != op;
    });
  }
  return ignores;
}

/// The very same threads in blocks of whole warps, if they divide so.
std::optional<LaunchSizes> recut(const LaunchShape& shape, const ir::Options& options) {
  constexpr std::array<uint32_t, 3> kBlocks[] = {{256, 1, 1}, {128, 1, 1}, {192, 1, 1}, {160, 1, 1}, {224, 1, 1},
                                                 {96, 1, 1},  {64, 1, 1},  {32, 8, 1},  {32, 4, 1},  {16, 16, 1},
                                                 {16, 8, 1},  {8, 8, 2},   {8, 8, 1}};
  for (const std::array<uint32_t, 3>& block : kBlocks) {
    LaunchSizes launch{{}, block};
    bool fits = options.max_threads == 0 || std::cmp_less_equal(block[0] * block[1] * block[2], options.max_threads);
    for (int axis = 0; axis < 3; ++axis) {
      const uint64_t threads = uint64_t{shape.grid[axis]} * shape.block[axis], blocks = threads / block[axis];
      fits &= threads % block[axis] == 0 && blocks <= (axis == 0 ? INT32_MAX : UINT16_MAX);
      launch.grid[axis] = static_cast<uint32_t>(blocks);
    }
    if (fits) return launch;
  }
  return std::nullopt;
}

Place place_of_launch(const Advisor& advisor) {
  return advisor.main.launched_at.line != 0 ? advisor.main.launched_at : advisor.place;
}

double threads_held(const BlockNeeds& needs, const Gpu& gpu) { return occupancy_of(needs, gpu).blocks * needs.threads; }

void resize_block(Advisor& advisor, const char* kind, const std::string& cause) {
  const ir::Module& module = *advisor.main.module;
  const std::optional<LaunchSizes> launch =
      ignores_its_block(module) ? recut(advisor.shape, module.options) : std::nullopt;
  BlockNeeds needs = advisor.needs;
  needs.threads = launch ? static_cast<int>(launch->block[0] * launch->block[1] * launch->block[2]) : kGoodBlockThreads;

  const Work& work = advisor.work;
  Work after = work;
  after.blocks = work.threads / needs.threads;
  after.warps = work.threads / kWarpSize;
  const double fewer = after.warps / work.warps;
  after.issued = {};
  after.issued.add(work.issued, fewer);
  after.slow_loads *= fewer;
  after.l1_cycles *= fewer;
  Advice advice{kind,
                place_of_launch(advisor),
                cat(cause, ". Use blocks of ", needs.threads, " threads", launch ? "" : ", or another multiple of 32"),
                "threads on a multiprocessor",
                threads_held(advisor.needs, advisor.gpu),
                threads_held(needs, advisor.gpu)};
  advice.launch = launch;
  if (advice.after > advice.before) advisor.add(std::move(advice), after, needs);
}

void free_shared_memory(Advisor& advisor, const std::string& cause) {
  const Gpu& gpu = advisor.gpu;
  BlockNeeds needs = advisor.needs;
  const int blocks = std::min(gpu.most_blocks, gpu.most_warps / needs.warps());
  needs.shared_bytes = (gpu.shared_bytes / blocks - gpu.reserved_bytes) / 1024 * 1024;
  const ir::Module& module = *advisor.main.module;
  const ir::Buffer* largest = nullptr;
  for (const ir::Buffer& buffer : module.buffers) {
    if (buffer.space == Space::Shared && buffer.bytes > (largest ? largest->bytes : 0)) largest = &buffer;
  }
  const bool is_static = largest != nullptr && 2 * largest->bytes >= advisor.needs.shared_bytes;
  advisor.add(
      {"occupancy", is_static ? place_of(module, largest->span) : place_of_launch(advisor),
       cat(cause, ", because a block takes ", advisor.needs.shared_bytes, " bytes of shared memory. Cut that to ",
           needs.shared_bytes, ", or share it among more than ", needs.threads, " threads"),
       "threads on a multiprocessor", threads_held(advisor.needs, gpu), threads_held(needs, gpu)},
      advisor.work, needs);
}

void free_registers(Advisor& advisor, const std::string& cause) {
  BlockNeeds needs = advisor.needs;
  needs.registers = 64;
  advisor.add(
      {"occupancy", advisor.place,
       cat(cause, ", because a thread takes ", advisor.needs.registers, " registers. Keep fewer values alive, or ",
           "try the option max_registers=", needs.registers, ", which may move some to memory"),
       "threads on a multiprocessor", threads_held(advisor.needs, advisor.gpu), threads_held(needs, advisor.gpu)},
      advisor.work, needs);
}

bool shrink_grid(Advisor& advisor) {
  const LaunchShape& shape = advisor.shape;
  const uint64_t busy = advisor.main.last_busy_block + 1, idle = shape.blocks() - busy;
  if (shape.blocks() != shape.grid[0] || idle < 15 * busy || advisor.main.work.busy_threads == 0) return false;
  Work after = advisor.work;
  after.blocks -= static_cast<double>(idle) * advisor.main.work.launches;
  after.warps -= (advisor.work.blocks - after.blocks) * advisor.needs.warps();
  Advice advice{"idle-blocks",
                place_of_launch(advisor),
                cat("only the first ", busy, " of ", shape.blocks(), " blocks use any memory. A grid counts blocks, ",
                    "not threads: make it the size over the block's, rounded up"),
                "blocks",
                advisor.work.blocks,
                after.blocks};
  advice.launch = {{static_cast<uint32_t>(busy), 1, 1}, shape.block};
  advisor.add(std::move(advice), after);
  return true;
}

}  // namespace

void advise_on_launch(Advisor& advisor) {
  const BlockNeeds& needs = advisor.needs;
  const Occupancy occupancy = occupancy_of(needs, advisor.gpu);
  const std::string cause =
      cat("a multiprocessor holds only ", percent(occupancy.share), " of the warps that it could");
  const bool is_one_block = advisor.shape.blocks() == 1;
  if (occupancy.limit == Occupancy::Limit::SharedMemory && occupancy.share <= (is_one_block ? 0.25 : 0.5))
    return free_shared_memory(advisor, cause);
  // With one block, the size is the problem's and was not chosen.
  if (is_one_block || shrink_grid(advisor)) return;

  const double filled = static_cast<double>(needs.threads) / (needs.warps() * kWarpSize);
  const std::string waste = cat("a block of ", needs.threads, needs.threads == 1 ? " thread" : " threads", " leaves ",
                                percent(1 - filled), " of its warps' lanes idle");
  if (needs.threads < kWarpSize) return resize_block(advisor, "occupancy", waste);
  if (occupancy.share < 0.3 && occupancy.limit == Occupancy::Limit::Registers) return free_registers(advisor, cause);
  // Small tests often have blocks of one warp, and then only a few.
  if (occupancy.share <= 0.5 && occupancy.limit == Occupancy::Limit::BlockSize && advisor.shape.blocks() >= 64)
    return resize_block(advisor, "occupancy", cat(cause, ", because its blocks have ", needs.threads, " threads"));
  if (filled < 0.85) resize_block(advisor, "partial-warp", waste);
}

}  // namespace lanewise::inspector
