#include "backends/opencl/backend.h"
#include "runtime/backend.h"

namespace lanewise::runtime {

std::vector<std::unique_ptr<Backend>> make_backends() {
  std::vector<std::unique_ptr<Backend>> backends;
  backends.push_back(cuda::make_backend());
  backends.push_back(cpu::make_backend());
  backends.push_back(opencl::make_backend());
  return backends;
}

}  // namespace lanewise::runtime
