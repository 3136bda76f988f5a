// A first run of a launch, on all cores, that can only tell "surely nothing to report" from "perhaps something".
#pragma once

#include "checker/launch_check.h"
#include "checker/screen/slabs.h"
#include "instrument/crew.h"
#include "instrument/taps.h"

namespace lanewise::checker {

/// True if the launch has run, and has been added to `state`. Otherwise memory is as it was before.
///
/// Workers share next to nothing while they run. Each marks the cells that its blocks use, and the marks of different
/// workers are compared at the end. So the verdict does not depend on who ran which block.
bool screen(const instrument::Launch& launch, const instrument::Tapped& tapped, instrument::Crew& crew, State& state,
            Slabs& slabs);

}  // namespace lanewise::checker
