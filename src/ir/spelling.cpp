#include "ir/spelling.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace lanewise::ir {
namespace {

struct Phrase {
  std::string_view cuda, dppy, dpex = dppy;
};

/// Where several match, the first counts.
constexpr std::array kPhrases = {
    Phrase{"cuda.syncthreads()", "barrier()", "group_barrier(group)"},
    Phrase{"cuda.syncwarp()", "sub_group_barrier()"},
    Phrase{"cuda.threadfence()", "mem_fence(CLK_GLOBAL_MEM_FENCE)", "atomic_fence(order, MemoryScope.DEVICE)"},
    Phrase{"cuda.atomic", "atomic.add", "an AtomicRef"},
    Phrase{"cuda.local.array", "private.array", "PrivateArray"},
    Phrase{"cuda.shared.array", "local.array", "LocalAccessor"},
    Phrase{"cuda.to_device", "dpnp.asarray"},
    Phrase{"cuda.jit", "kernel"},
    Phrase{"use shape 0 and give the bytes as the launch's fourth parameter", "pass a LocalAccessor"},
    Phrase{"local array", "private array"},
    Phrase{"shared memory", "local memory"},
    Phrase{"the lanes of a warp", "the work-items of a sub-group"},
    Phrase{"a grid is", "a range is"},
    Phrase{"thread", "work-item"},
    Phrase{"block", "work-group"},
};

std::string to_text(const std::vector<int64_t>& position) { return cat('(', join(position, ", "), ')'); }
std::string to_text(Dim3 position) { return to_text(std::vector<int64_t>{position.x, position.y, position.z}); }

std::string by_dimension(const IndexSpace& space, const auto& along) {
  std::vector<int64_t> position(static_cast<size_t>(space.dimensions));
  for (int dimension = 0; dimension < space.dimensions; ++dimension)
    position[dimension] = along(space.axis_of(dimension));
  return to_text(position);
}

}  // namespace

std::string respell(std::string advice, const std::optional<IndexSpace>& space) {
  if (!space) return advice;
  std::string result;
  for (std::string_view rest = advice; !rest.empty();) {
    const bool starts_word = result.empty() || std::isalpha(static_cast<unsigned char>(result.back())) == 0;
    const auto phrase =
        std::find_if(kPhrases.begin(), kPhrases.end(), [&](const Phrase& each) { return rest.starts_with(each.cuda); });
    const bool matches = starts_word && phrase != kPhrases.end();
    result += !matches ? rest.substr(0, 1) : space->item == IndexSpace::Item::None ? phrase->dppy : phrase->dpex;
    rest.remove_prefix(matches ? phrase->cuda.size() : 1);
  }
  return result;
}

std::string name_block(const std::optional<IndexSpace>& space, Dim3 block) {
  if (!has_global_ids(space) || space->is_guarded) return cat("block ", to_text(block));
  return cat("work-group ", by_dimension(*space, [&](int axis) { return block[axis]; }));
}

std::string name_thread(const std::optional<IndexSpace>& space, Dim3 thread, Dim3 block, Dim3 size) {
  if (!has_global_ids(space)) return cat("thread ", to_text(thread));
  return cat("work-item ",
             by_dimension(*space, [&](int axis) { return int64_t{block[axis]} * size[axis] + thread[axis]; }));
}

}  // namespace lanewise::ir
