#include "saved/stripping.h"

#include <algorithm>
#include <string>

namespace lanewise::saved {

void strip_folders(ir::Module& module) {
  for (ir::Source& source : module.sources) {
    std::string inside = source.module;
    std::replace(inside.begin(), inside.end(), '.', '/');
    std::string kept = source.path.substr(source.path.rfind('/') + 1);
    for (const std::string& known : {inside + ".py", inside + "/__init__.py"}) {
      if (!inside.empty() && ('/' + source.path).ends_with('/' + known)) kept = known;
    }
    source.path = kept;
    // A program that loads a file by its path may name the module so too.
    source.module.erase(0, source.module.rfind('/') + 1);
  }
}

void strip_source(ir::Module& module) {
  for (ir::Source& source : module.sources) source.lines.clear();
  for (ir::Function& function : module.functions) function.docstring.clear();
}

}  // namespace lanewise::saved
