#include "cudart/unheard.h"

#include <unistd.h>

#include <cstdio>
#include <memory>
#include <tuple>

#include "cudart/tools/call_sites.h"
#include "support/utf8.h"

namespace lanewise::cudart {
namespace {

struct Unheard {
  std::string warning;
  pid_t process = getpid();
};
std::atomic<Unheard*> unheard = nullptr;

std::string warning_for(const char* function, const Failure& failure) {
  std::string text = cat("warning: ", function, " failed: ", failure.reason, '\n');
  if (const Origin* origin = call_site()) {
    text += cat("  --> ", printable(origin->file), ':', origin->line, '\n');
    if (!origin->text.empty()) text += cat(origin->line, " | ", printable(origin->text), '\n');
  }
  if (!failure.help.empty()) text += cat("help: ", failure.help, '\n');
  return cat(text, "note: cudaGetLastError() would have told the program of this error\n");
}

[[gnu::destructor]] void warn_of_unheard() {
  const std::unique_ptr<Unheard> first(unheard.exchange(nullptr));
  if (!first || first->process != getpid()) return;
  std::fflush(stdout);
  std::fputs(first->warning.c_str(), stderr);
}

}  // namespace

void keep_until_heard(const char* function, const Failure& failure) {
  if (failure.mistake == Mistake::None || unheard != nullptr) return;
  auto first = std::make_unique<Unheard>(warning_for(function, failure));
  if (Unheard* none = nullptr; unheard.compare_exchange_strong(none, first.get())) std::ignore = first.release();
}

void mark_errors_heard() {
  if (unheard.load(std::memory_order_relaxed) != nullptr) std::unique_ptr<Unheard>(unheard.exchange(nullptr)).reset();
}

}  // namespace lanewise::cudart
