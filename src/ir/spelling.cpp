#include "ir/spelling.h"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace lanewise::ir {
namespace {

std::string to_text(const std::vector<int64_t>& position) { return cat('(', join(position, ", "), ')'); }
std::string to_text(Dim3 position) { return to_text(std::vector<int64_t>{position.x, position.y, position.z}); }

std::string by_dimension(const IndexSpace& space, const auto& along) {
  std::vector<int64_t> position(static_cast<size_t>(space.dimensions));
  for (int dimension = 0; dimension < space.dimensions; ++dimension)
    position[dimension] = along(space.axis_of(dimension));
  return to_text(position);
}

}  // namespace

std::string respell(std::string_view advice, std::span<const Phrase> vocabulary) {
  std::string result;
  for (std::string_view rest = advice; !rest.empty();) {
    const bool starts_word = result.empty() || std::isalpha(static_cast<unsigned char>(result.back())) == 0;
    const auto phrase = std::find_if(vocabulary.begin(), vocabulary.end(),
                                     [&](const Phrase& each) { return rest.starts_with(each.usual); });
    const bool matches = starts_word && phrase != vocabulary.end();
    result += !matches ? rest.substr(0, 1) : phrase->own;
    rest.remove_prefix(matches ? phrase->usual.size() : 1);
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
