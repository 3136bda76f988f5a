#include <gnu/libc-version.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Host.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "codegen/llvm/compiler.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::cpu {
namespace {

Target detect() {
  std::vector<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.push_back(cat(feature.getValue() ? '+' : '-', feature.getKey().str()));
  }
  std::sort(features.begin(), features.end());
  return {llvm::sys::getHostCPUName().str(), join(features, ",")};
}

analysis::Processor detect_processor() {
  analysis::Processor found;
  if (const int64_t ways = sysconf(_SC_LEVEL1_DCACHE_ASSOC); ways > 0) found.first_cache_ways = static_cast<int>(ways);
  const int64_t bytes = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE));
  if (bytes > 0) found.last_cache_bytes = bytes;
  // The microcode against Downfall makes gathers several times slower.
  std::string state;
  std::getline(std::ifstream("/sys/devices/system/cpu/vulnerabilities/gather_data_sampling"), state);
  found.gathers_quickly = !state.starts_with("Mitigation: Microcode");
  return found;
}

}  // namespace

Target Target::host() {
  static const Target detected = detect();
  Target target = detected;
  const auto isa = settings::instruction_set();
  if (isa == settings::InstructionSet::Sse2 && target.has("sse2")) target = {"x86-64", "+sse2"};
  if (target.has("avx512f") && (isa == settings::InstructionSet::Avx2 || target.vector_bits() < 512))
    target.features += ",-avx512f";
  if (const std::optional<int> width = settings::gang_width()) target.pins = cat("width=", *width, ' ');
  target.pins += settings::schedule();
  return target;
}

// The C library decides which vector functions there are.
std::string Target::key() const {
  const auto [bits, gathers_quickly, gathers_strides, ways, cache_bytes] = processor();
  return cat("llvm " LLVM_VERSION_STRING " glibc ", gnu_get_libc_version(), ' ', cpu, ' ', features, ' ', bits,
             gathers_quickly ? " gathers " : " ", ways, ' ', cache_bytes, ' ', pins);
}

bool Target::has(std::string_view feature) const {
  const std::string list = features + ',';
  return list.find(cat('+', feature, ',')) != std::string::npos &&
         list.find(cat('-', feature, ',')) == std::string::npos;
}

int Target::vector_bits() const {
  if (has("avx512f") && has("avx512vl") && has("avx512bw") && has("avx512dq")) return 512;
  return has("avx2") ? 256 : 128;
}

analysis::Processor Target::processor() const {
  static const analysis::Processor host = detect_processor();
  analysis::Processor result = host;
  result.vector_bits = vector_bits();
  // From Zen 5 on, a full-width gather beats finding each lane's address, but not loads whose addresses are known.
  const bool is_zen = cpu.starts_with("znver");
  result.gathers_strides = !is_zen;
  const bool is_slow = (is_zen && (cpu < "znver5" || result.vector_bits < 512)) || cpu.starts_with("x86-64") ||
                       cpu == "haswell" || cpu == "broadwell";
  result.gathers_quickly &= result.vector_bits >= 256 && !is_slow;
  return result;
}

}  // namespace lanewise::cpu
