#include "codegen/llvm/math_library.h"

#include <llvm/Analysis/VectorUtils.h>

#include "codegen/llvm/abi.h"
#include "codegen/llvm/inline_math.h"
#include "support/text.h"

namespace lanewise::cpu {
namespace {

Value* call_pure(Builder& b, const std::string& name, llvm::ArrayRef<Value*> operands) {
  auto* call = llvm::cast<llvm::CallInst>(b.call_host(name.c_str(), operands[0]->getType(), operands));
  call->setDoesNotAccessMemory();
  call->addFnAttr(llvm::Attribute::WillReturn);
  call->addFnAttr(llvm::Attribute::NoBuiltin);
  return call;
}

Value* call_each_lane(Builder& b, const std::string& name, llvm::ArrayRef<Value*> operands, const Mask& active) {
  llvm::SmallVector<Value*, 2> staged;
  for (Value* operand : operands) staged.push_back(b.stage(operand));
  llvm::Type* type = operands[0]->getType();
  b.for_each_lane(b.bits(active), [&](Value* lane) {
    llvm::SmallVector<Value*, 2> arguments;
    for (size_t k = 0; k < staged.size(); ++k)
      arguments.push_back(b.lane_of(staged[k], operands[k]->getType()->getScalarType(), lane));
    b.CreateStore(call_pure(b, name, arguments), b.CreateGEP(type->getScalarType(), staged[0], lane));
  });
  return b.CreateAlignedLoad(type, staged[0], llvm::Align(16));
}

/// The library's versions of a function differ in their last bits. So every gang and every uniform value gets the one
/// for the processor's widest vectors, however few lanes it has.
Value* call_library(Builder& b, ir::Op op, llvm::ArrayRef<Value*> operands, const Mask& active) {
  llvm::Type* type = operands[0]->getType();
  const int element_bits = static_cast<int>(type->getScalarSizeInBits());
  const std::string name = cat(info(op).spelling, element_bits == 32 ? "f" : "");
  const int bits = b.vector_bits();
  const int lanes = bits / element_bits;
  const char isa = bits == 512 ? 'e' : bits == 256 ? 'd' : 'b';
  const std::string vector_name = cat("_ZGV", isa, 'N', lanes, std::string(operands.size(), 'v'), '_', name);
  if (find_symbol(vector_name) == nullptr)
    return type->isVectorTy() ? call_each_lane(b, name, operands, active) : call_pure(b, name, operands);

  llvm::SmallVector<Value*, 2> whole;
  if (!type->isVectorTy()) {
    for (Value* operand : operands) whole.push_back(b.CreateVectorSplat(lanes, operand));
    return b.CreateExtractElement(call_pure(b, vector_name, whole), uint64_t{0});
  }
  // What inactive lanes hold could send the library down its slow path for special values.
  for (Value* operand : operands) {
    whole.push_back(b.select_path(
        active.all, Odds::Likely, [&] { return operand; },
        [&] { return b.choose(active.lanes(), operand, llvm::ConstantFP::get(type, op == ir::Op::Acosh ? 2 : 0.5)); }));
  }
  llvm::SmallVector<Value*> results;
  for (int first = 0; first < b.width(); first += lanes) {
    llvm::SmallVector<int> taken;
    for (int lane = first; lane < first + lanes; ++lane) taken.push_back(lane % b.width());
    llvm::SmallVector<Value*, 2> pieces;
    for (Value* operand : whole) pieces.push_back(b.CreateShuffleVector(operand, taken));
    results.push_back(call_pure(b, vector_name, pieces));
  }
  return results.size() == 1 ? b.CreateShuffleVector(results[0], llvm::createSequentialMask(0, b.width(), 0))
                             : llvm::concatenateVectors(b, results);
}

}  // namespace

Value* call_math(Builder& b, ir::Op op, llvm::ArrayRef<Value*> operands, const Mask& active) {
  const auto library = [&] { return call_library(b, op, operands, active); };
  Value* inlined = inline_math(b, op, operands[0], active, library);
  return inlined != nullptr ? inlined : library();
}

}  // namespace lanewise::cpu
