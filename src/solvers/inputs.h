// Checking what a solver is given, and bringing it to the device. Every refusal is a `LaunchError`.
#pragma once

#include <cstdint>
#include <vector>

#include "lanewise/solvers.h"

namespace lanewise::solvers {

/// Indices on the host are read, so that none can lead a GPU astray. Those on a device are taken on trust.
void check_sparse(const CsrMatrix& a, int64_t rows, int64_t columns);

/// `a` must have `rows` of the system's rows.
void check_system(Device device, const Matrix& a, int64_t rows, const Array& b, const Options& options);

/// The array itself if the queue's kernels can stream through it, else a copy that they can.
Array resident(const Queue& queue, const Array& array);
/// As the products take it: one array, or three.
std::vector<Array> resident_parts(const Queue& queue, const Matrix& a);

}  // namespace lanewise::solvers
