// Copies between any two arrays, built from the few that a back end offers.
#pragma once

#include <span>

#include "lanewise/array.h"

namespace lanewise::runtime {

/// What a copy waits for when one side is ordinary host memory.
enum class Returns : uint8_t {
  AtOnce,            ///< The host's memory is read or written in the queue's order.
  OnceSourceIsRead,  ///< If the source is such memory.
  OnceHostIsDone,    ///< If either side is.
};

/// For the trace. A hidden copy is one that the user did not write: a launch was given a host array.
enum class Visibility : uint8_t { Explicit, Hidden };

/// What the bytes between the fields of a target's records are. Padding is written too, since that is faster.
enum class RecordGaps : uint8_t { MayHoldData, ArePadding };

/// Whether the stretches of memory that the arrays lie in have bytes in common, even if at other addresses.
bool overlap(const Array& a, const Array& b);

/// The arrays may overlap, have any strides and be on any devices; `source` is broadcast. Throws
/// `std::invalid_argument` if they do not fit each other.
void copy(QueueState& queue, const Array& target, const Array& source, Returns returns,
          Visibility visibility = Visibility::Explicit, RecordGaps gaps = RecordGaps::MayHoldData);

/// Sets every element of `target` to the bytes at `element`, which have been read when this returns.
void fill(QueueState& queue, const Array& target, const std::byte* element);

}  // namespace lanewise::runtime
