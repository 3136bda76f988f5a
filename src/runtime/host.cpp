#include "runtime/host.h"

#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>
#include <tuple>

#include "runtime/backend.h"

namespace lanewise {

const Origin* Origin::at(std::string_view file, int line, std::string_view text) {
  static std::mutex mutex;
  static auto& origins = *new std::map<std::tuple<std::string, int, std::string>, Origin>;
  const std::lock_guard lock(mutex);
  const Origin origin{std::string(file), line, std::string(text)};
  return &origins.try_emplace({origin.file, line, origin.text}, origin).first->second;
}

namespace runtime {
namespace {
Host* replaced_host = nullptr;
}

ThreadNumber calling_thread() {
  static std::atomic<uint64_t> threads = 0;
  thread_local const ThreadNumber number{++threads};
  return number;
}

void Host::print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void Host::warn(const std::string& message) { std::fprintf(stderr, "%s\n", message.c_str()); }

Host& host() {
  if (replaced_host != nullptr) return *replaced_host;
  static auto& plain = *new Host;
  return plain;
}

bool has_own_host() { return replaced_host != nullptr; }

void set_host(Host& replacement) { replaced_host = &replacement; }

}  // namespace runtime
}  // namespace lanewise
