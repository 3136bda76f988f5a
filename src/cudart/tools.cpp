#include "cudart/watcher.h"

namespace lanewise::cudart {

Watcher* watcher() { return nullptr; }
void start_tools() {}

}  // namespace lanewise::cudart
