// How cuBLAS and cuRAND compute on the host, in a stream's order.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "driver_types.h"

namespace lanewise::cudart {

/// The device memory that an argument stands for.
struct Region {
  const char* argument;
  const void* address;
  size_t bytes;
  size_t alignment;
  bool is_written;
};

struct LibraryWork {
  std::string routine;
  std::vector<Region> regions;
  std::function<void()> run;
};

/// When its turn comes, a region that is not all in one allocation fails the stream as a kernel's stray access does.
cudaError_t submit_library_work(cudaStream_t stream, LibraryWork work);
/// The same test, from within `run`, for addresses that are themselves in device memory.
void require_region(const std::string& routine, const Region& region);

}  // namespace lanewise::cudart
