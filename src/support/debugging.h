#pragma once

#include <cstdlib>
#include <string_view>

namespace lanewise {

/// Whether LANEWISE_DEBUG asks for every kernel to be built for a debugger.
inline bool debugs_every_kernel() {
  const char* setting = std::getenv("LANEWISE_DEBUG");
  return setting != nullptr && *setting != '\0' && std::string_view(setting) != "0";
}

}  // namespace lanewise
