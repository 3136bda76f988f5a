#pragma once

#include "ir/module.h"

namespace lanewise::ir::text {

class Reader;

/// Reads the module's last function, from its parameters on. Says whether an operation in it names a site.
bool parse_function(Reader& in, Module& module);

}  // namespace lanewise::ir::text
