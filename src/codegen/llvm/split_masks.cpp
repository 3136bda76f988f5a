#include "codegen/llvm/split_masks.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include <algorithm>
#include <map>

namespace lanewise::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;
using Parts = llvm::SmallVector<Value*, 4>;

constexpr unsigned kRegisterBits = 512;

/// The mask of which `user` asks whether it has any lane, or null.
Value* tested_mask(const llvm::User* user, const llvm::Type* mask) {
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(user);
  const auto* bits = test != nullptr ? llvm::dyn_cast<llvm::BitCastInst>(test->getOperand(0)) : nullptr;
  const bool asks = bits != nullptr && bits->getSrcTy() == mask && test->isEquality() &&
                    match(test->getOperand(1), llvm::PatternMatch::m_Zero());
  return asks ? bits->getOperand(0) : nullptr;
}

bool combines_masks(const Instruction& instruction, const llvm::Type* mask) {
  return instruction.getType() == mask && (instruction.isBitwiseLogicOp() || llvm::isa<llvm::SelectInst>(instruction));
}

/// How many masks `instruction` would like to make or take: one for each register of its values. 0 if it has no wish.
int parts_wanted(const Instruction& instruction, const llvm::FixedVectorType* mask) {
  const auto is_mask = [&](const Value* value) { return value->getType() == mask; };
  if (llvm::isa<llvm::PHINode>(instruction) ||
      (!is_mask(&instruction) && llvm::none_of(instruction.operands(), is_mask)))
    return 0;
  if (llvm::isa<llvm::BitCastInst>(instruction))
    return llvm::all_of(instruction.users(), [&](const llvm::User* user) { return tested_mask(user, mask); }) ? 0 : 1;
  unsigned bits = instruction.getType()->isVectorTy() ? instruction.getType()->getScalarSizeInBits() : 0;
  if (bits <= 1) bits = instruction.getOperand(0)->getType()->getScalarSizeInBits();
  return static_cast<int>(std::max(bits * mask->getNumElements() / kRegisterBits, 1U));
}

/// The number of parts that takes the fewest instructions, by how often each block is likely to run.
int best_count(llvm::Function& function, const llvm::FixedVectorType* mask) {
  // Parts that are too small are joined and parted again, and crowd the seven mask registers.
  constexpr double kTooFine = 3, kCombination = 0.3;
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  const llvm::BranchProbabilityInfo odds(function, loops);
  const llvm::BlockFrequencyInfo frequencies(function, odds, loops);
  std::map<int, double> costs = {{1, 0}, {2, 0}, {4, 0}};
  for (const Instruction& instruction : llvm::instructions(function)) {
    const int wanted = parts_wanted(instruction, mask);
    if (wanted == 0) continue;
    const auto runs = static_cast<double>(frequencies.getBlockFreq(instruction.getParent()).getFrequency());
    for (auto& [count, cost] : costs) {
      cost += runs * (combines_masks(instruction, mask) ? kCombination * count
                      : count > wanted                  ? kTooFine * (count - wanted)
                                                        : wanted - count);
    }
  }
  return std::ranges::min_element(costs, {}, [](const auto& each) { return each.second; })->first;
}

class MaskSplitter {
 public:
  MaskSplitter(llvm::Function& function, llvm::FixedVectorType* mask, int count)
      : b_(function.getContext()),
        mask_(mask),
        count_(count),
        lanes_(static_cast<int>(mask->getNumElements()) / count) {
    llvm::SmallVector<Instruction*> all;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
      for (Instruction& instruction : *block) all.push_back(&instruction);
    }
    for (Instruction* instruction : all) visit(*instruction);
    for (llvm::PHINode* phi : phis_) {
      for (int part = 0; part < count_; ++part) {
        for (unsigned edge = 0; edge < phi->getNumIncomingValues(); ++edge) {
          llvm::cast<llvm::PHINode>(parts_[phi][part])
              ->addIncoming(part_of(phi->getIncomingValue(edge), part), phi->getIncomingBlock(edge));
        }
      }
    }
  }

 private:
  Value* extract(Value* mask, int part) {
    return b_.CreateShuffleVector(mask, llvm::createSequentialMask(part * lanes_, lanes_, 0));
  }

  Value* part_of(Value* mask, int part) {
    return llvm::isa<llvm::Constant>(mask) ? extract(mask, part) : parts_[mask][part];
  }

  void define(Instruction& mask, llvm::function_ref<Value*(int)> make) {
    Parts parts;
    for (int part = 0; part < count_; ++part) parts.push_back(make(part));
    parts_[&mask] = std::move(parts);
  }

  void visit(Instruction& instruction) {
    b_.SetInsertPoint(&instruction);
    const bool is_mask = instruction.getType() == mask_;
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      if (!is_mask) return;
      phis_.push_back(phi);
      return define(instruction,
                    [&](int) { return b_.CreatePHI(llvm::FixedVectorType::get(b_.getInt1Ty(), lanes_), 2); });
    }
    if (combines_masks(instruction, mask_)) {
      return define(instruction, [&](int part) {
        Instruction* copy = instruction.clone();
        for (llvm::Use& operand : copy->operands()) {
          if (operand->getType() == mask_) operand = part_of(operand, part);
        }
        copy->mutateType(copy->getOperand(1)->getType());
        return b_.Insert(copy);
      });
    }
    if (Value* mask = tested_mask(&instruction, mask_)) {
      Value* any = part_of(mask, 0);
      for (int part = 1; part < count_; ++part) any = b_.CreateOr(any, part_of(mask, part));
      instruction.setOperand(0, b_.CreateBitCast(any, b_.getIntNTy(lanes_)));
      return instruction.setOperand(1, b_.getIntN(lanes_, 0));
    }
    // Within a block, the back end sees through this joining and parting.
    for (llvm::Use& operand : instruction.operands()) {
      const Parts parts = parts_.lookup(operand);
      const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(operand);
      if (parts.empty() || (comparison != nullptr && comparison->getParent() == instruction.getParent())) continue;
      operand = llvm::concatenateVectors(b_, parts);
      parts_[operand] = parts;
    }
    if (!is_mask) return;
    b_.SetInsertPoint(instruction.getNextNode());
    const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction);
    const bool is_repeated = comparison != nullptr && parts_wanted(instruction, mask_) >= count_;
    define(instruction, [&](int part) {
      if (!is_repeated) return extract(&instruction, part);
      Value* left = extract(comparison->getOperand(0), part);
      return b_.CreateCmp(comparison->getPredicate(), left, extract(comparison->getOperand(1), part));
    });
  }

  llvm::IRBuilder<> b_;
  llvm::FixedVectorType* mask_;
  int count_, lanes_;
  llvm::DenseMap<Value*, Parts> parts_;
  llvm::SmallVector<llvm::PHINode*> phis_;
};

}  // namespace

bool split_masks(llvm::Function& function, int width) {
  if (width < 16 || function.empty()) return false;
  auto* mask = llvm::FixedVectorType::get(llvm::Type::getInt1Ty(function.getContext()), width);
  const int count = best_count(function, mask);
  if (count == 1) return false;
  llvm::removeUnreachableBlocks(function);
  const MaskSplitter splitter(function, mask, count);
  return true;
}

}  // namespace lanewise::cpu
