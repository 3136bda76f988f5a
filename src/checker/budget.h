#pragma once

#include "instrument/listener.h"

namespace lanewise::checker {

/// Throws `LaunchError` if the launch's shadow memory may be more than the process can get, or than
/// LANEWISE_CHECK_MEMORY allows.
void require_room_for_shadow(const instrument::Launch& launch);

}  // namespace lanewise::checker
