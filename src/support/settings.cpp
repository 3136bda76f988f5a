#include "support/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

#include "lanewise/error.h"
#include "support/text.h"

namespace lanewise::settings {
namespace {

thread_local bool is_hidden = false;

const char* variable(const char* name) {
  return is_hidden ? nullptr : std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
}

std::string text(const char* name) {
  const char* value = variable(name);
  return value != nullptr ? value : "";
}

/// The position of the variable's value among `words`.
template <class Result = size_t>
std::optional<Result> choice(const char* name, std::initializer_list<std::string_view> words) {
  const std::string value = text(name);
  if (value.empty()) return std::nullopt;
  const auto* found = std::ranges::find(words, value);
  if (found != words.end()) return static_cast<Result>(found - words.begin());
  throw DeviceError(cat(name, " is '", value, "'; expected ", join(words, " or "), ", or nothing"));
}

std::optional<int> number(const char* name, int least, int most, std::string_view meaning) {
  const std::string value = text(name);
  if (value.empty()) return std::nullopt;
  int parsed = 0;
  const auto [end, problem] = std::from_chars(value.data(), value.data() + value.size(), parsed);
  if (problem == std::errc() && end == value.data() + value.size() && parsed >= least && parsed <= most) return parsed;
  throw DeviceError(cat(name, " must be a number ", meaning, ", but is '", value, '\''));
}

std::optional<uint64_t> mebibytes(const char* name) {
  const std::optional<int> count = number(name, 0, INT32_MAX, "of MiB");
  return count ? std::optional(static_cast<uint64_t>(*count) << 20) : std::nullopt;
}

bool is_on(const char* name) {
  const std::string value = text(name);
  return !value.empty() && value != "0";
}

}  // namespace

std::string device() { return text("LANEWISE_DEVICE"); }

std::optional<int> threads() { return number("LANEWISE_THREADS", 1, kMaxThreads, cat("from 1 to ", kMaxThreads)); }

bool tolerates_strays() { return choice("LANEWISE_STRAY", {"warn"}).has_value(); }

Tailoring tailoring() {
  return choice<Tailoring>("LANEWISE_TAILOR", {"large", "always", "never"}).value_or(Tailoring::Large);
}

Screening screening() {
  return choice<Screening>("LANEWISE_CHECK_SCREEN", {"large", "always", "never"}).value_or(Screening::Large);
}

std::optional<InstructionSet> instruction_set() {
  return choice<InstructionSet>("LANEWISE_CPU_ISA", {"sse2", "avx2", "avx512"});
}

std::optional<int> gang_width() {
  constexpr const char* kName = "LANEWISE_GANG_WIDTH";
  return choice(kName, {"1", "4", "8", "16", "32"}) ? std::optional(std::stoi(text(kName))) : std::nullopt;
}

std::string schedule() { return text("LANEWISE_SCHEDULE"); }

bool tunes() { return !choice("LANEWISE_TUNE", {"never"}); }

void hide_from_this_thread() { is_hidden = true; }

std::string cache_folder() {
  if (const char* chosen = variable("LANEWISE_CACHE_DIR")) return chosen;
  if (const std::string base = text("XDG_CACHE_HOME"); base.starts_with('/')) return base + "/lanewise";
  const std::string home = text("HOME");
  return home.empty() ? "" : home + "/.cache/lanewise";
}

std::optional<uint64_t> cache_bytes() { return mebibytes("LANEWISE_CACHE_MB"); }

std::string nvrtc() { return text("LANEWISE_NVRTC"); }

std::vector<std::string> cuda_roots() {
  std::vector<std::string> roots = {text("CUDA_HOME"), text("CUDA_PATH"), text("CONDA_PREFIX")};
  std::erase(roots, "");
  return roots;
}

bool debugs_every_kernel() { return is_on("LANEWISE_DEBUG"); }

bool prints_passes() { return is_on("LANEWISE_PRINT_PASSES"); }

bool verifies_passes() { return is_on("LANEWISE_VERIFY_PASSES"); }

std::optional<uint64_t> check_bytes() { return mebibytes("LANEWISE_CHECK_MEMORY"); }

std::string of_compilers(const char* name) { return text(name); }
std::string check_folder() { return text("LANEWISE_CHECK_FOLDER"); }
std::string inspect_folder() { return text("LANEWISE_INSPECT_FOLDER"); }
std::string trace_folder() { return text("LANEWISE_TRACE_FOLDER"); }

std::string subscribers() { return text("LANEWISE_SUBSCRIBERS"); }

}  // namespace lanewise::settings
