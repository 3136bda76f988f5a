#include "ir/spelling.h"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <vector>

#include "ir/module.h"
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

bool is_cpp_at(const Module& module, Span span) {
  return module.options.is_cpp ||
         (span.source < module.sources.size() && module.sources[span.source].module == kLinkedModule);
}

std::span<const Phrase> vocabulary_of(const Module& module, Span span) {
  static const auto& cpp = *new std::vector<Phrase>{
      {"cuda.syncthreads", "__syncthreads"},
      {"cuda.threadfence", "__threadfence"},
      {"cuda.ballot_sync", "__ballot_sync"},
      {"cuda.shfl_", "__shfl_"},
      {"for j in range(cuda.grid(1), n, cuda.gridsize(1))",
       "for (int j = blockIdx.x * blockDim.x + threadIdx.x; j < n; j += gridDim.x * blockDim.x)"},
      {"i + i // ", "i + i / "},
      {"cuda.atomic.add", "atomicAdd"},
      {"cuda.atomic", "atomics"},
      {"kernel[blocks, threads, stream, shared_bytes]", "kernel<<<blocks, threads, shared_bytes>>>"},
      {"a new device array holds leftovers: fill it first, or make it with cuda.to_device",
       "memory from cudaMalloc holds leftovers: fill it first, with cudaMemset or cudaMemcpy"},
      {"the array's shape", "the array's size"},
      {"wait for the queue", "wait for the stream"},
      {"one queue", "one stream"},
  };
  return is_cpp_at(module, span) ? cpp : module.vocabulary;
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
