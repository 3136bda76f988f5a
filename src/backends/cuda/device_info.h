#pragma once

#include "lanewise/device.h"

namespace lanewise::cuda {

/// Asks the driver about the GPU with this handle, which takes no context.
DeviceInfo describe(int device, int index);

}  // namespace lanewise::cuda
