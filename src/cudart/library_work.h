// How cuBLAS and cuRAND compute on the host, in a stream's order.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "driver_types.h"

namespace lanewise::runtime {
class QueueState;
}

namespace lanewise::cudart {

/// The device memory that an argument stands for.
struct Region {
  const char* argument;
  const void* address;
  size_t bytes;
  size_t alignment;
  bool is_written;
  size_t piece = 0, pitch = 0;  ///< If it has gaps: only the first `piece` of every `pitch` bytes are used.
};

struct LibraryWork {
  std::string routine;
  std::vector<Region> regions;
  std::function<void()> run;
  bool follows_pointers = false;  ///< It also uses memory whose addresses are in its regions.
};

/// When its turn comes, a region that is not all in one allocation fails the stream as a kernel's stray access does.
cudaError_t submit_library_work(cudaStream_t stream, LibraryWork work);
void run(const std::shared_ptr<const LibraryWork>& work, runtime::QueueState& queue);
/// CUDA's code for the failure that a stream has reported with no code of its own.
cudaError_t take_code_of_failure();
/// The same test as for a region, from within `LibraryWork::run`, for addresses that are themselves in device memory.
void require_region(const std::string& routine, const Region& region);

}  // namespace lanewise::cudart
