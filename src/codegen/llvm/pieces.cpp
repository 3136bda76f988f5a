#include "codegen/llvm/pieces.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

namespace lanewise::cpu {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// In instructions as they are generated. A guarded access has about 40.
constexpr size_t kLongestWhole = 12'000, kShortestPiece = 1'000, kLongestPiece = 3'000, kLongestBlock = 500;

/// Each access has asked for its own copy of its array's address and bounds. They should cross the cuts only once.
void merge_repeated_values(BasicBlock& block) {
  std::multimap<std::vector<Value*>, Instruction*> by_operands;
  for (Instruction& instruction : llvm::make_early_inc_range(block)) {
    if (instruction.mayHaveSideEffects()) by_operands.clear();
    const std::vector<Value*> operands(instruction.value_op_begin(), instruction.value_op_end());
    const auto [first, end] = by_operands.equal_range(operands);
    const auto twin =
        std::find_if(first, end, [&](const auto& entry) { return entry.second->isIdenticalTo(&instruction); });
    if (twin != end) {
      instruction.replaceAllUsesWith(twin->second);
      instruction.eraseFromParent();
    } else {
      by_operands.emplace(operands, &instruction);
    }
  }
}

class Cutter {
 public:
  explicit Cutter(llvm::Function& function) : function_(function), b_(function.getContext()) {}

  void run(const Allocator& allocate) {
    order_blocks();
    choose_cuts();
    find_doors();
    place_scratch_slots();
    demote_values();
    function_.getEntryBlock().getTerminator()->eraseFromParent();
    for (Piece& piece : pieces_) move_out(piece);
    for (Piece& piece : pieces_) link(piece);
    for (Piece& piece : pieces_) localize(piece);
    const uint64_t bytes = lay_out_frame();

    function_.getEntryBlock().eraseFromParent();
    b_.SetInsertPoint(BasicBlock::Create(b_.getContext(), "entry", &function_));
    b_.CreateRet(call(*blocks_[0], function_, allocate(b_, bytes)));
  }

 private:
  struct Piece {
    size_t begin, end;
    std::vector<BasicBlock*> doors = {};  ///< The blocks that other pieces jump to.
    llvm::Function* function = nullptr;
  };
  struct Place {
    size_t position, piece = 0;
    int door = -1;
  };
  /// A slot's share of the frame. Each piece has its own copy of a plain slot, which it reads from there on entry and
  /// writes through.
  struct Home {
    bool is_plain, is_needed = false;
    std::vector<Instruction*> addresses = {}, writes = {};
  };

  /// Leaves only the slots in the entry block, and no block long.
  void order_blocks() {
    BasicBlock& entry = function_.getEntryBlock();
    BasicBlock* start = entry.splitBasicBlock(entry.begin());
    for (Instruction& instruction : llvm::make_early_inc_range(*start)) {
      if (llvm::isa<AllocaInst>(instruction)) instruction.moveBefore(entry, entry.getTerminator()->getIterator());
    }
    merge_repeated_values(*start);
    for (BasicBlock& block : llvm::drop_begin(function_)) {
      for (size_t size = block.size(); size > 2 * kLongestBlock; size -= kLongestBlock - 1)
        block.splitBasicBlock(std::prev(block.end(), kLongestBlock));
      places_[&block] = {blocks_.size()};
      blocks_.push_back(&block);
    }
  }

  /// Within the lengths allowed, a piece ends where the fewest loops are open, and then the fewest branches.
  void choose_cuts() {
    constexpr int64_t kLoopWeight = 1 << 20;
    std::vector<int64_t> costs(blocks_.size() + 1);
    for (size_t from = 0; from < blocks_.size(); ++from) {
      for (BasicBlock* target : llvm::successors(blocks_[from])) {
        const size_t to = places_[target].position;
        const int64_t weight = to <= from ? kLoopWeight : 1;
        costs[std::min(from, to) + 1] += weight;
        costs[std::max(from, to) + 1] -= weight;
      }
    }
    std::partial_sum(costs.begin(), costs.end(), costs.begin());
    for (size_t begin = 0; begin < blocks_.size(); begin = pieces_.back().end) {
      size_t end = begin, size = 0;
      while (end < blocks_.size() && size < kShortestPiece) size += blocks_[end++]->size();
      for (size_t later = end; later < blocks_.size() && size < kLongestPiece;) {
        size += blocks_[later++]->size();
        if (costs[later] < costs[end]) end = later;
      }
      for (size_t position = begin; position < end; ++position) places_[blocks_[position]].piece = pieces_.size();
      pieces_.push_back({begin, end});
    }
  }

  void find_doors() {
    for (BasicBlock* block : blocks_) {
      Place& place = places_[block];
      const auto is_outside = [&](BasicBlock* from) {
        return from->isEntryBlock() || places_.at(from).piece != place.piece;
      };
      if (llvm::none_of(llvm::predecessors(block), is_outside)) continue;
      place.door = static_cast<int>(pieces_[place.piece].doors.size());
      pieces_[place.piece].doors.push_back(block);
    }
  }

  /// Widens `span` to the blocks that use `pointer`, or an address computed from it.
  void cover_uses(Value& pointer, std::pair<size_t, size_t>& span) const {
    for (llvm::User* user : pointer.users()) {
      const size_t position = places_.at(llvm::cast<Instruction>(user)->getParent()).position;
      span = {std::min(span.first, position), std::max(span.second, position)};
      if (llvm::isa<llvm::GetElementPtrInst>(user)) cover_uses(*user, span);
    }
  }

  /// A slot whose address is taken stays on a piece's stack unless control may leave the piece while it is in use.
  void place_scratch_slots() {
    for (Instruction& instruction : function_.getEntryBlock()) {
      auto* slot = llvm::dyn_cast<AllocaInst>(&instruction);
      if (slot == nullptr) continue;
      const auto is_marker = [](llvm::User* user) { return llvm::cast<Instruction>(user)->isLifetimeStartOrEnd(); };
      if (llvm::isAllocaPromotable(slot) && llvm::none_of(slot->users(), is_marker)) continue;
      std::pair<size_t, size_t> span = {blocks_.size(), 0};
      cover_uses(*slot, span);
      bool crosses = places_.at(blocks_[span.first]).piece != places_.at(blocks_[span.second]).piece;
      for (size_t position = span.first + 1; !crosses && position <= span.second; ++position)
        crosses = places_.at(blocks_[position]).door >= 0;
      homes_[slot] = {.is_plain = false, .is_needed = crosses};
      for (llvm::User* user : llvm::to_vector(slot->users())) {
        if (crosses && is_marker(user)) llvm::cast<Instruction>(user)->eraseFromParent();
      }
    }
  }

  /// Afterwards only slots carry values from one block to another.
  void demote_values() {
    std::vector<Instruction*> values;
    std::vector<llvm::PHINode*> phis;
    for (BasicBlock* block : blocks_) {
      for (Instruction& instruction : *block) {
        const auto is_elsewhere = [&](llvm::User* user) {
          return llvm::isa<llvm::PHINode>(user) || llvm::cast<Instruction>(user)->getParent() != block;
        };
        if (llvm::any_of(instruction.users(), is_elsewhere)) values.push_back(&instruction);
        if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) phis.push_back(phi);
      }
    }
    for (Instruction* value : values) llvm::DemoteRegToStack(*value);
    for (llvm::PHINode* phi : phis) llvm::DemotePHIToStack(phi);
  }

  /// A piece takes the function's arguments, the frame, and the number of a door.
  void move_out(Piece& piece) {
    std::vector<llvm::Type*> parameters = function_.getFunctionType()->params();
    parameters.insert(parameters.end(), {b_.getPtrTy(), b_.getInt32Ty()});
    piece.function = llvm::Function::Create(llvm::FunctionType::get(function_.getReturnType(), parameters, false),
                                            llvm::Function::InternalLinkage, "piece", function_.getParent());
    piece.function->setAttributes(function_.getAttributes());
    frame_of(piece)->addAttr(llvm::Attribute::NoAlias);
    BasicBlock* entry = BasicBlock::Create(b_.getContext(), "entry", piece.function);
    for (size_t position = piece.begin; position < piece.end; ++position)
      piece.function->splice(piece.function->end(), &function_, blocks_[position]->getIterator());
    b_.SetInsertPoint(entry);
    if (piece.doors.empty()) {
      b_.CreateUnreachable();
      return;
    }
    llvm::SwitchInst* choice = b_.CreateSwitch(piece.function->getArg(parameters.size() - 1), piece.doors[0]);
    for (size_t door = 1; door < piece.doors.size(); ++door) choice->addCase(b_.getInt32(door), piece.doors[door]);
  }

  llvm::Argument* frame_of(const Piece& piece) const { return piece.function->getArg(function_.arg_size()); }

  llvm::CallInst* call(BasicBlock& door, llvm::Function& caller, Value* frame) {
    std::vector<Value*> arguments;
    for (size_t k = 0; k < function_.arg_size(); ++k) arguments.push_back(caller.getArg(k));
    arguments.insert(arguments.end(), {frame, b_.getInt32(places_.at(&door).door)});
    return b_.CreateCall(pieces_[places_.at(&door).piece].function, arguments);
  }

  void link(Piece& piece) {
    llvm::DenseMap<BasicBlock*, BasicBlock*> exits;
    for (size_t position = piece.begin; position < piece.end; ++position) {
      Instruction* jump = blocks_[position]->getTerminator();
      for (unsigned k = 0; k < jump->getNumSuccessors(); ++k) {
        BasicBlock* target = jump->getSuccessor(k);
        if (target->getParent() == piece.function) continue;
        BasicBlock*& exit = exits[target];
        if (exit == nullptr) {
          b_.SetInsertPoint(exit = BasicBlock::Create(b_.getContext(), "leave", piece.function));
          llvm::CallInst* next = call(*target, *piece.function, frame_of(piece));
          next->setTailCallKind(llvm::CallInst::TCK_MustTail);
          b_.CreateRet(next);
        }
        jump->setSuccessor(k, exit);
      }
    }
  }

  /// Gives `piece` its own slots and arguments, and turns the plain slots into values.
  void localize(Piece& piece) {
    llvm::MapVector<AllocaInst*, std::vector<llvm::Use*>> uses;
    for (size_t position = piece.begin; position < piece.end; ++position) {
      for (Instruction& instruction : *blocks_[position]) {
        for (llvm::Use& use : instruction.operands()) {
          if (auto* argument = llvm::dyn_cast<llvm::Argument>(use))
            use.set(piece.function->getArg(argument->getArgNo()));
          if (auto* slot = llvm::dyn_cast<AllocaInst>(use)) uses[slot].push_back(&use);
        }
      }
    }
    std::vector<AllocaInst*> copies;
    std::vector<std::pair<AllocaInst*, Instruction*>> reads;
    for (const auto& [slot, places] : uses) {
      Home& home = homes_.insert({slot, {.is_plain = true}}).first->second;
      b_.SetInsertPoint(piece.function->getEntryBlock().getTerminator());
      auto* address = llvm::cast<Instruction>(b_.CreateGEP(b_.getInt8Ty(), frame_of(piece), b_.getInt64(1)));
      home.addresses.push_back(address);
      Instruction* own = home.is_plain || !home.is_needed ? b_.Insert(slot->clone()) : address;
      if (home.is_plain) {
        copies.push_back(llvm::cast<AllocaInst>(own));
        reads.emplace_back(slot, b_.CreateAlignedLoad(slot->getAllocatedType(), address, alignment_of(*slot)));
        b_.CreateStore(reads.back().second, own);
      }
      const BasicBlock* written = nullptr;
      for (llvm::Use* use : llvm::reverse(places)) {
        use->set(own);
        auto* store = llvm::dyn_cast<llvm::StoreInst>(use->getUser());
        // Of a block's stores, only the last counts.
        if (store == nullptr || !home.is_plain || std::exchange(written, store->getParent()) == store->getParent())
          continue;
        b_.SetInsertPoint(store);
        home.writes.push_back(b_.CreateAlignedStore(store->getValueOperand(), address, alignment_of(*slot)));
      }
    }
    llvm::DominatorTree tree(*piece.function);
    llvm::PromoteMemToReg(copies, tree);
    for (const auto& [slot, read] : reads) {
      homes_[slot].is_needed |= !read->use_empty();
      if (read->use_empty()) read->eraseFromParent();
    }
  }

  static llvm::Align alignment_of(const AllocaInst& slot) { return std::min(slot.getAlign(), llvm::Align(64)); }

  /// Only what some piece reads on entry gets a place.
  uint64_t lay_out_frame() {
    uint64_t bytes = 0;
    for (auto& [slot, home] : homes_) {
      if (!home.is_needed) {
        for (Instruction* unread : llvm::concat<Instruction*>(home.writes, home.addresses)) unread->eraseFromParent();
        continue;
      }
      bytes = llvm::alignTo(bytes, alignment_of(*slot));
      for (Instruction* address : home.addresses) address->setOperand(1, b_.getInt64(bytes));
      bytes += function_.getParent()->getDataLayout().getTypeAllocSize(slot->getAllocatedType());
    }
    return bytes;
  }

  llvm::Function& function_;
  llvm::IRBuilder<> b_;
  std::vector<BasicBlock*> blocks_;
  llvm::DenseMap<const BasicBlock*, Place> places_;
  std::vector<Piece> pieces_;
  llvm::MapVector<AllocaInst*, Home> homes_;
};

}  // namespace

void cut_into_pieces(llvm::Function& function, const Allocator& allocate) {
  if (function.getInstructionCount() > kLongestWhole) Cutter(function).run(allocate);
}

}  // namespace lanewise::cpu
