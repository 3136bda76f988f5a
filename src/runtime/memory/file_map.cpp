#include "runtime/memory/file_map.h"

#include <sys/sysmacros.h>

#include <fstream>
#include <sstream>
#include <string>

namespace lanewise::runtime {

FileMap FileMap::holding(const void* address) {
  const auto wanted = reinterpret_cast<uintptr_t>(address);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uintptr_t begin = 0, end = 0, offset = 0;
    unsigned device_class = 0, device_number = 0;
    uint64_t inode = 0;
    std::string rights, path;
    char separator = 0;
    std::istringstream fields(line);
    fields >> std::hex >> begin >> separator >> end;
    if (wanted < begin || wanted >= end) continue;
    fields >> rights >> offset >> device_class >> separator >> device_number >> std::dec >> inode >> path;
    // What is written to a private map stays there, and shared memory with no file goes by the name of /dev/zero.
    if (!rights.ends_with('s') || inode == 0 || path == "/dev/zero") break;
    return {{makedev(device_class, device_number), inode}, begin - offset};
  }
  return {};
}

}  // namespace lanewise::runtime
