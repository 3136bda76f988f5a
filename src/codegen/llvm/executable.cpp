#include "codegen/llvm/executable.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "codegen/llvm/abi.h"
#include "codegen/llvm/debug/launch.h"
#include "codegen/llvm/linker.h"
#include "codegen/llvm/sum_log.h"
#include "support/float_mode.h"
#include "support/packing.h"

namespace lanewise::cpu {
namespace {

/// Generated code without a long loop does not look for cancellation, so it is given no more threads than this at a
/// time.
constexpr uint64_t kMostThreadsInRun = 1 << 18;
constexpr uint64_t kShortRow = 64;
/// For the deepest frame of a recursive function, and what that calls.
constexpr size_t kStackReserve = 192 << 10;

bool is_fused(const Header& header) { return header.schedule.layout.kind == analysis::GangLayout::Kind::Fused; }

/// In blocks. Fused ones that save variables are few enough for those to stay in the first-level cache.
uint64_t longest_run(const Header& header, const Frame& frame) {
  if (header.schedule.has_short_rows)
    return std::max<uint64_t>(kShortRow / frame.block[header.schedule.layout.axis], 1);
  const bool saves = is_fused(header) && header.has_barrier && header.gang_bytes != 0;
  return (saves ? 2 * kMaxBlockThreads : kMostThreadsInRun) / frame.block.count();
}

size_t dynamic_shared_bytes(const Frame& frame) { return (frame.dynamic_shared_bytes + 63) / 64 * 64 + kPadding; }

const std::byte* find_stack_limit() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  return static_cast<const std::byte*>(lowest) + kStackReserve;
}

class ScratchRunner final : public BlockRunner {
 public:
  ScratchRunner(const Executable& executable, const Frame& frame)
      : executable_(executable), frame_(frame), scratch_(executable.scratch_bytes(frame) / sizeof(Line) + 1) {}

  Outcome run(uint64_t number, bool resume) override {
    return executable_.run(frame_, scratch_.front().bytes, number, 1, resume);
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  const Executable& executable_;
  const Frame& frame_;
  std::vector<Line> scratch_;
};

}  // namespace

struct Executable::Code {
  Code(const Header& header, std::string_view bytes)
      : header(header), object(bytes, header.is_debuggable), entry(reinterpret_cast<Entry>(object.find(kEntryName))) {}

  Header header;
  LinkedObject object;
  Entry entry;
};

Executable::Executable(std::string_view object) {
  Header header{};
  std::string bytes;
  unpack(object, cereal::binary_data(&header, sizeof header), bytes);
  code_ = std::make_unique<Code>(header, bytes);
}

Executable::Executable(Executable&&) noexcept = default;
Executable& Executable::operator=(Executable&&) noexcept = default;
Executable::~Executable() = default;

bool Executable::can_pause() const { return code_->header.can_pause && !code_->header.is_debuggable; }

uint32_t Executable::thread_step(Dim3 block) const {
  const int axis = code_->header.schedule.layout.axis;
  return (axis > 0 ? block.x : 1) * (axis > 1 ? block.y : 1);
}

std::string Executable::schedule() const { return to_string(code_->header.schedule); }

size_t Executable::scratch_bytes(const Frame& frame) const {
  const Header& header = code_->header;
  const uint64_t gangs = header.has_barrier != 0 ? header.schedule.layout.gangs_in(
                                                       frame.block, is_fused(header) ? longest_run(header, frame) : 1)
                                                 : 1;
  return header.block_bytes + dynamic_shared_bytes(frame) + gangs * header.gang_bytes + 2 * header.margin_bytes;
}

std::unique_ptr<BlockRunner> Executable::make_block_runner(const Frame& frame) const {
  if (code_->header.is_debuggable) return make_warp_runner(code_->entry, code_->header, frame);
  return std::make_unique<ScratchRunner>(*this, frame);
}

Outcome Executable::run(const Frame& frame, std::byte* scratch, uint64_t first, uint64_t count, bool resume) const {
  const StandardFloatMode float_mode;
  const Header& header = code_->header;
  std::optional<MakingAtomics> making_atomics;
  if (header.has_global_atomics) making_atomics.emplace(frame);
  if (header.is_debuggable) return run_warps(code_->entry, header, frame);
  Cursor cursor;
  cursor.frame = &frame;
  cursor.block_memory = scratch + header.margin_bytes;
  cursor.dynamic_shared = cursor.block_memory + header.block_bytes;
  cursor.gang_memory = cursor.dynamic_shared + dynamic_shared_bytes(frame);
  cursor.layout = header.schedule.layout;
  cursor.resume = resume ? 1 : 0;
  if (header.is_recursive) {
    static thread_local const std::byte* const stack_limit = find_stack_limit();
    // The same depth overflows on every thread, however large its stack.
    const auto* here = reinterpret_cast<const std::byte*>(&cursor);
    cursor.stack_limit =
        reinterpret_cast<const std::byte*>(reinterpret_cast<uintptr_t>(here) - kStackBytes + 2 * kStackReserve);
    // A debugger's expression runs on a warp's stack, which may lie anywhere.
    if (stack_limit - kStackReserve < here) cursor.stack_limit = std::max(cursor.stack_limit, stack_limit);
  }
  // The blocks of a fused kernel cannot wait for each other, so they may be numbered along its axis first.
  const int along = is_fused(header) ? header.schedule.layout.axis : 0;
  const std::array<int, 3> axes = {along, along == 0 ? 1 : 0, along == 2 ? 1 : 2};
  const uint64_t longest = longest_run(header, frame);
  std::array<uint64_t, 3> block = {};
  for (const int axis : axes) {
    block[axis] = first % frame.grid[axis];
    first /= frame.grid[axis];
  }
  while (count > 0) {
    if (frame.cancelled->load(std::memory_order_relaxed) != 0) return Outcome::Cancelled;
    for (const int axis : axes) cursor.block[axis] = static_cast<int32_t>(block[axis]);
    const uint64_t run = std::min({count, frame.grid[along] - block[along], longest});
    cursor.count = static_cast<int32_t>(run);
    if (const Outcome outcome = code_->entry(&cursor); outcome != Outcome::Finished) return outcome;
    count -= run;
    block[along] += run;
    for (int place = 0; place < 2 && block[axes[place]] == frame.grid[axes[place]]; ++place) {
      block[axes[place]] = 0;
      ++block[axes[place + 1]];
    }
  }
  return Outcome::Finished;
}

}  // namespace lanewise::cpu
