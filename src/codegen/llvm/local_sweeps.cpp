#include "codegen/llvm/local_sweeps.h"

#include "analysis/interleaving.h"

namespace lanewise::cpu {
namespace {

/// Calls `visit(address, contents, wanted)` on each element's vector, with the lanes whose `indices` name it.
void sweep(Builder& b, Access& access, Value* indices, llvm::function_ref<void(Value*, Value*, Value*)> visit) {
  const ir::Interval elements = access.local_elements();
  llvm::Type* type = b.vector_of(access.element());
  for (auto element = static_cast<int>(elements.low); element <= elements.high; ++element) {
    Value* address = b.CreateConstGEP1_64(type, access.base(), element);
    Value* contents = access.tag(b.CreateAlignedLoad(type, address, access.alignment()));
    visit(address, contents, b.CreateICmpEQ(indices, b.splat(b.getInt32(element))));
  }
}

}  // namespace

bool can_sweep(const Access& access) {
  return analysis::is_short_enough_to_sweep(access.local_elements(),
                                            static_cast<int>(access.element()->getScalarSizeInBits() / 8));
}

Value* load_by_sweep(Builder& b, Access& access) {
  Value* result = nullptr;
  sweep(b, access, access.element_indices(b.getInt32Ty()), [&](Value*, Value* contents, Value* wanted) {
    result = result == nullptr ? contents : b.CreateSelect(wanted, contents, result);
  });
  return result;
}

void store_by_sweep(Builder& b, Access& access, Value* values, const Mask& active) {
  Value* indices = b.choose(active.lanes(), access.element_indices(b.getInt32Ty()), b.splat(b.getInt32(~0U)));
  sweep(b, access, indices, [&](Value* address, Value* contents, Value* wanted) {
    access.tag(b.CreateAlignedStore(b.CreateSelect(wanted, values, contents), address, access.alignment()));
  });
}

}  // namespace lanewise::cpu
