#include <gnu/libc-version.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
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

}  // namespace

Target Target::host() {
  static const Target detected = detect();
  Target target = detected;
  const auto isa = settings::instruction_set();
  if (isa == settings::InstructionSet::Sse2 && target.has("sse2")) target = {"x86-64", "+sse2"};
  if (isa == settings::InstructionSet::Avx2 && target.vector_bits() > 256) target.features += ",-avx512f";
  target.gang_width = settings::gang_width().value_or(0);
  return target;
}

// The C library decides which vector functions there are.
std::string Target::key() const {
  return cat("llvm " LLVM_VERSION_STRING " glibc ", gnu_get_libc_version(), ' ', cpu, ' ', features, ' ', gang_width);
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

bool Target::gathers_quickly() const {
  const bool is_slow = cpu.starts_with("znver") || cpu.starts_with("x86-64") || cpu == "haswell" || cpu == "broadwell";
  return vector_bits() >= 256 && !is_slow;
}

}  // namespace lanewise::cpu
