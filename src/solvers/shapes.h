// How the solvers' kernels are launched. A shape fixes the order of sums, so it depends on the problem and on the type
// of device alone, never on the number of workers.
#pragma once

#include <cstdint>

#include "lanewise/device.h"
#include "lanewise/kernel.h"

namespace lanewise::solvers {

LaunchShape vector_shape(Device device, int64_t size);

struct ProductShape {
  LaunchShape launch;
  int64_t block_rows = 1;
};

ProductShape dense_shape(Device device, int64_t rows, int64_t columns);
ProductShape sparse_shape(Device device, int64_t rows, int64_t entries);

/// Deals whole blocks to `ranks` processes. Rank k has those from `blocks[k]` to `blocks[k + 1]`, and likewise rows.
struct Split {
  Split(const ProductShape& shape, int64_t total_rows, int ranks);

  Extents blocks, rows;
};

}  // namespace lanewise::solvers
