#pragma once

#include <functional>
#include <string_view>

#include "runtime/backend.h"

namespace lanewise::runtime {

/// A program that may find better code for itself while it is in use.
class ImprovingProgram : public Program {
 public:
  /// Puts bytes for `Driver::load` in the place of those that the program was loaded from. Any thread may call it.
  using Remember = std::function<void(std::string_view)>;

  /// Called before any launch, and only if there is a disk cache.
  virtual void remember_with(Remember remember) = 0;
};

}  // namespace lanewise::runtime
