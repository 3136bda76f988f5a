// Takes out of a kernel what its author may not want to ship.
#pragma once

#include "ir/module.h"

namespace lanewise::saved {

/// Leaves of each file's path only what its module's name tells anyway: `filters/blur.py` for `filters.blur`.
void strip_folders(ir::Module& module);

/// Removes source lines and docstrings. Names and line numbers stay, for reports.
void strip_source(ir::Module& module);

}  // namespace lanewise::saved
