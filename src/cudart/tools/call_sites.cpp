#include "cudart/tools/call_sites.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <unordered_map>

#include "codegen/llvm/debug/host_lines.h"

namespace lanewise::cudart {
namespace {

namespace fs = std::filesystem;

thread_local LaunchSite known_site = {};

bool is_system_header(std::string_view path) {
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") || path.starts_with("/usr/bin/../") ||
         path.find("/lanewise_cpp/") != std::string_view::npos;
}

/// Empty if the file has changed since the program was built.
std::string text_of_line(const cpu::HostLine& place, const std::string& binary) {
  std::error_code problem;
  if (fs::last_write_time(place.absolute_file, problem) > fs::last_write_time(binary, problem)) return "";
  std::ifstream file(place.absolute_file);
  std::string text;
  for (int line = 0; line < place.line; ++line) {
    if (!std::getline(file, text)) return "";
  }
  if (text.ends_with('\r')) text.pop_back();
  return text;
}

const Origin* origin_of_instruction(uintptr_t address) {
  Dl_info symbol = {};
  link_map* object = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    return nullptr;
  const std::string binary = *object->l_name != 0 ? object->l_name : "/proc/self/exe";
  if (fs::path(binary).filename().native().starts_with("liblanewise")) return nullptr;
  for (const cpu::HostLine& place : cpu::host_lines(binary, address - object->l_addr)) {
    if (!is_system_header(place.absolute_file))
      return Origin::at(place.file.substr(place.file.starts_with("./") ? 2 : 0), place.line,
                        text_of_line(place, binary));
  }
  return nullptr;
}

const Origin* origin_of_call(uintptr_t return_address) {
  static std::mutex mutex;
  static auto& known = *new std::unordered_map<uintptr_t, const Origin*>;
  const uintptr_t call = return_address - 1;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = known.try_emplace(call);
  if (is_new) entry->second = origin_of_instruction(call);
  return entry->second;
}

_Unwind_Reason_Code look_at_frame(_Unwind_Context* frame, void* result) {
  const Origin* origin = origin_of_call(_Unwind_GetIP(frame));
  *static_cast<const Origin**>(result) = origin;
  return origin != nullptr ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

KnownCallSite::KnownCallSite(LaunchSite site) { known_site = site; }
KnownCallSite::~KnownCallSite() { known_site = {}; }

const Origin* call_site() {
  const Origin* found = known_site.origin;
  if (found == nullptr && known_site.return_address != nullptr)
    found = origin_of_call(reinterpret_cast<uintptr_t>(known_site.return_address));
  if (found == nullptr) _Unwind_Backtrace(look_at_frame, static_cast<void*>(&found));
  return found;
}

}  // namespace lanewise::cudart
