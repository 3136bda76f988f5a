#include "runtime/memory/strays.h"

#include "ir/addresses.h"
#include "ir/module.h"
#include "runtime/memory/pointers.h"
#include "support/text.h"

namespace lanewise::runtime {
namespace {

/// Even the host's heap leaves this much before an allocation.
constexpr uint64_t kMarginBytes = 16;

/// The allocation whose margins hold `address`. Nothing else lies there.
std::shared_ptr<Reachable> allocation_around(uint64_t address) {
  std::shared_ptr<Reachable> found = Reachable::near(address);
  if (!found || freed::holding(address)) return nullptr;
  const uint64_t first = reinterpret_cast<uintptr_t>(found->memory->data()) - kMarginBytes;
  return address - first <= kMarginBytes + found->memory->bytes() ? found : nullptr;
}

Stray out_of_bounds(int64_t offset, std::string_view memory) {
  return {Stray::Kind::OutOfBounds, cat(" is out of bounds: it is at byte ", offset, " of ", memory),
          "compare the index with the number of elements first"};
}

Stray out_of_bounds(int64_t offset, const Reachable& allocation) {
  Stray stray = out_of_bounds(offset, describe(allocation));
  if (offset > 0 && (allocation.kind == Reachable::Kind::Device || allocation.kind == Reachable::Kind::Managed))
    stray.help =
        "compare the index with the number of elements first, and remember that an allocation's size counts bytes";
  return stray;
}

Stray invalid_pointer(uint64_t address) {
  const std::string_view help = is_null(address) ? "allocate the memory first, and test what cudaMalloc returns"
                                : freed::holding(address) ? "free the memory only after its last use"
                                                          : "a kernel reaches only memory from cudaMalloc and its kin, "
                                                            "and a copied structure still holds the host's pointers";
  return {Stray::Kind::InvalidPointer, cat(" uses a pointer that ", explain_pointer(address)), help};
}

}  // namespace

StrayTarget StrayTarget::of_argument(const ir::Module& module, std::span<const uint64_t> words, size_t word) {
  // An array has three words. As `ir::Binding` says, only a pointer's is followed by two numbers.
  const auto is_number = [&](size_t k) { return k < words.size() && module.inputs[k].type != Scalar::Buffer; };
  StrayTarget target = {words[word], static_cast<int64_t>(words[word + 1]), words[word]};
  if (!is_number(word + 3) || !is_number(word + 4)) return target;
  target.alignment = module.buffers[module.inputs[word].id].alignment;
  target.pointer += words[word + 4] * target.alignment;
  return target;
}

Stray explain_stray(const StrayTarget& target, int64_t offset) {
  if (offset < ir::kInvalidOffset / 2) return invalid_pointer(0);
  if (target.is_declared) return out_of_bounds(offset, cat("an array of ", target.bytes, " bytes"));
  const bool is_inside = target.bytes > 0 && target.pointer - target.address <= static_cast<uint64_t>(target.bytes);
  const std::shared_ptr<Reachable> allocation = allocation_around(is_inside ? target.address : target.pointer);
  if (is_inside || (allocation && target.bytes > 0))
    return allocation ? out_of_bounds(offset, *allocation)
                      : out_of_bounds(offset, cat("an array of ", target.bytes, " bytes"));
  if (!allocation || target.pointer % target.alignment == 0) return invalid_pointer(target.pointer);
  return {Stray::Kind::Misaligned, cat(" is misaligned: its pointer is not a multiple of ", target.alignment),
          kAlignmentHelp};
}

Stray explain_stray(uint64_t address) {
  for (const auto& [window, space] : {std::pair(ir::kSharedWindow, "shared"), {ir::kLocalWindow, "local"}}) {
    if (address - window + ir::kWindowBytes >= 2 * ir::kWindowBytes) continue;
    return {Stray::Kind::OutOfBounds, cat(" is out of bounds: it is in none of the arrays in ", space, " memory"),
            "compare the index with the array's size first"};
  }
  const std::shared_ptr<Reachable> allocation = allocation_around(address);
  if (!allocation) return invalid_pointer(address);
  return out_of_bounds(static_cast<int64_t>(address - allocation->address()), *allocation);
}

}  // namespace lanewise::runtime
