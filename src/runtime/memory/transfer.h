// Strided copies in their simplest form, and done by the host.
#pragma once

#include <cstdint>

#include "lanewise/geometry.h"
#include "runtime/backend.h"

namespace lanewise::runtime {

/// The transfer between two arrays of one shape and element size, with as few axes as can be. They are not empty.
Transfer plan_transfer(std::byte* target, const Geometry& target_geometry, const std::byte* source,
                       const Geometry& source_geometry);

int64_t bytes_of(const Transfer& transfer);
/// The same if the target's bytes are all adjacent, else 0.
int64_t adjacent_target_bytes(const Transfer& transfer);

/// The transfer with its runs cut into the widest pieces, of up to 16 bytes, that are aligned everywhere.
Transfer in_aligned_pieces(Transfer transfer);

/// Copies `count` of the transfer's bytes, from the `first`, between memory that the host can use.
void transfer_on_host(const Transfer& transfer, int64_t first, int64_t count);

}  // namespace lanewise::runtime
