#include <gnu/libc-version.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "codegen/llvm/compiler.h"
#include "lanewise/error.h"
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

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Target Target::host() {
  static const Target detected = detect();
  Target target = detected;
  const std::string_view isa = environment("LANEWISE_CPU_ISA");
  if (!isa.empty() && isa != "sse2" && isa != "avx2" && isa != "avx512") {
    throw DeviceError(cat("LANEWISE_CPU_ISA is '", isa, "'; expected sse2, avx2 or avx512"));
  }
  if (isa == "sse2" && target.has("sse2")) target = {"x86-64", "+sse2"};
  if (isa == "avx2" && target.vector_bits() > 256) target.features += ",-avx512f";

  const std::string_view width = environment("LANEWISE_GANG_WIDTH");
  for (int candidate : {1, 4, 8, 16, 32}) {
    if (width == cat(candidate)) target.gang_width = candidate;
  }
  if (!width.empty() && target.gang_width == 0) {
    throw DeviceError(cat("LANEWISE_GANG_WIDTH is '", width, "'; expected 1, 4, 8, 16 or 32"));
  }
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
