// In the image of an executable, a kernel's build for the debugger is a kernel of its own, after all the others.
#pragma once

#include <string>

namespace lanewise::ir {

inline std::string debug_symbol(const std::string& symbol) { return symbol + " for the debugger"; }

}  // namespace lanewise::ir
