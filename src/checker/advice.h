// Where a barrier would end a race between two threads of one block, and how to mend a mask.
#pragma once

#include <string>

#include "instrument/probes.h"

namespace lanewise::checker {

/// Names only places that every thread of the block reaches. Where both accesses are in one statement of a loop, they
/// are taken to be in different iterations, unless they are known to `meet_in_one_iteration`.
std::string advise_barrier(const instrument::Instrumented& kernel, instrument::ProbeId a, instrument::ProbeId b,
                           bool meet_in_one_iteration);

/// For a warp operation whose mask names lanes that do not come. A ballot is advised only where all lanes reach it.
std::string advise_mask(const instrument::Instrumented& kernel, instrument::ProbeId call);

}  // namespace lanewise::checker
