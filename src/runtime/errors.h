// Kinds of error that programs written for CUDA catch apart.
#pragma once

#include "lanewise/error.h"

namespace lanewise::runtime {

/// A launch asks for more than the device allows, which on CUDA it is the driver's part to refuse.
class LimitError : public LaunchError {
 public:
  using LaunchError::LaunchError;
};

class MissingDeviceError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace lanewise::runtime
