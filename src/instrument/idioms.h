#pragma once

#include "instrument/probes.h"

namespace lanewise::instrument {

/// Sets `is_guess`, `is_scattered` and `has_dynamic_extent` in the kernel's probes.
void mark_idioms(Instrumented& kernel);

}  // namespace lanewise::instrument
