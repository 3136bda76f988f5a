// Python's ways to name a device, a queue and events.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "lanewise/queue.h"

namespace lanewise::bindings {

/// A `Device`, a filter, or None for the default device.
Device device_of(nanobind::handle device);

/// A `Queue`, or another library's stream that offers `__cuda_stream__`. Absent for None and 0, which stand for a
/// default. Throws `TypeError` for anything else.
std::optional<Queue> queue_of(nanobind::handle stream);

}  // namespace lanewise::bindings
