#include "inspector/gpu_code.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "backends/cuda/compiler.h"
#include "ir/walk.h"
#include "lanewise/error.h"

namespace lanewise::inspector {
namespace {

/// Those of an ordinary launch, whose indices fit 32 bits.
ir::Assumptions usual_assumptions(Dim3 block) {
  return {.block = block, .max_global_size = INT32_MAX, .small_arrays = true};
}

/// A GPU does not ask whether a pointer is valid.
ir::Module for_gpu(ir::Module module) {
  for (ir::Function& function : module.functions) {
    ir::rewrite_nodes(function.body,
                      [](const ir::Expr& node) { return node->op == ir::Op::Reachable ? ir::boolean(true) : node; });
  }
  return module;
}

/// Zeros where `bytes` end too soon.
template <class Value>
Value read_at(std::string_view bytes, uint64_t offset) {
  Value value = {};
  if (offset < bytes.size() && bytes.size() - offset >= sizeof value) std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

/// A cubin is an ELF file. Its sections of attributes give the registers of each function.
int registers_in(std::string_view cubin) {
  struct Attribute {
    uint8_t format, name;
    uint16_t size;  ///< Of what follows, if the format is `kSized`.
  };
  constexpr uint32_t kAttributesSection = SHT_LOPROC;
  constexpr uint8_t kSized = 4, kRegisterCount = 0x2F;
  if (!cubin.starts_with(ELFMAG)) return 0;
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  int most = 0;
  for (uint64_t number = 0; number < header.e_shnum; ++number) {
    const auto section = read_at<Elf64_Shdr>(cubin, header.e_shoff + number * sizeof(Elf64_Shdr));
    if (section.sh_type != kAttributesSection) continue;
    for (uint64_t at = section.sh_offset; at < section.sh_offset + section.sh_size; at += sizeof(Attribute)) {
      const auto attribute = read_at<Attribute>(cubin, at);
      if (attribute.format != kSized) continue;
      // The function's symbol comes first.
      if (attribute.name == kRegisterCount)
        most = std::max(most, read_at<int32_t>(cubin, at + sizeof(Attribute) + sizeof(uint32_t)));
      at += attribute.size;
    }
  }
  return most;
}

}  // namespace

int registers_of(const ir::Module& module, Dim3 block, const Gpu& gpu) {
  try {
    return registers_in(
        cuda::compile(for_gpu(module), usual_assumptions(block), {.architecture = gpu.architecture}).image);
  } catch (const Error&) {
    return 0;
  }
}

std::optional<bool> has_float64_code(const ir::Module& module, Dim3 block, const Gpu& gpu) {
  try {
    const std::string ptx = cuda::to_ptx(for_gpu(module), usual_assumptions(block), {.architecture = gpu.architecture});
    return ptx.find(".f64") != std::string::npos;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace lanewise::inspector
