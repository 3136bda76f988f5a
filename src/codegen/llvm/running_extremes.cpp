#include "codegen/llvm/running_extremes.h"

#include <set>

#include "codegen/llvm/expressions.h"
#include "ir/walk.h"

namespace lanewise::cpu {

using ir::Expr;
using ir::Op;

namespace {

/// The `term` of `best = min(best, term)` or its like. Else null.
Expr term_of_extreme(const ir::Statement& statement) {
  const auto* assign = statement.as<ir::Assign>();
  if (assign == nullptr) return nullptr;
  const ir::Node& value = *assign->value;
  if ((value.op != Op::Min && value.op != Op::Max) || (value.type != Scalar::Float32 && value.type != Scalar::Float64))
    return nullptr;
  for (int k = 0; k < 2; ++k) {
    if (value.operands[k]->op == Op::Variable && value.operands[k]->id == assign->target) return value.operands[1 - k];
  }
  return nullptr;
}

}  // namespace

RunningExtremes::RunningExtremes(Context& context, const ir::Statement& loop) : context_(context), b_(context.builder) {
  if (context.divergence.paths(loop).is_left) return;
  std::set<ir::VariableId> others;
  const auto note_reads = [&](const Expr& root) {
    for_each_node(root, [&](const Expr& node) {
      if (node->op == Op::Variable) others.insert(node->id);
    });
  };
  const std::span whole(&loop, 1);
  for_each_statement(whole, [&](const ir::Statement& statement) {
    if (const Expr term = term_of_extreme(statement)) {
      const auto& [target, value] = *statement.as<ir::Assign>();
      if (extremes_.try_emplace(target, value->op).first->second.op != value->op) others.insert(target);
      return note_reads(term);
    }
    for_each_operand(statement, note_reads);
    for_each_target(statement, [&](ir::VariableId id) { others.insert(id); });
  });
  std::erase_if(extremes_, [&](const auto& entry) { return others.contains(entry.first); });
}

Value* RunningExtremes::in_register(Value* value) {
  llvm::Type* type = value->getType();
  if (type->isVectorTy()) return value;
  return b_.CreateInsertElement(llvm::FixedVectorType::get(type, 128 / type->getScalarSizeInBits()), value,
                                uint64_t{0});
}

Value* RunningExtremes::as_words(Value* vector) {
  const uint64_t bits = vector->getType()->getPrimitiveSizeInBits().getFixedValue();
  return b_.CreateBitCast(vector, llvm::FixedVectorType::get(b_.getInt32Ty(), bits / 32));
}

Value* RunningExtremes::start(const Mask& active) {
  Value* can_start = b_.getTrue();
  for (auto& [id, extreme] : extremes_) {
    Value* best = context_.read(id).value;
    can_start = b_.both(can_start, b_.CreateNot(b_.any(b_.CreateFCmpUNO(best, best), active)));
    llvm::Type* type = as_words(in_register(best))->getType();
    b_.CreateStore(llvm::Constant::getAllOnesValue(type), extreme.words = b_.slot(type));
  }
  return can_start;
}

bool RunningExtremes::emit(const ir::Statement& statement, const Mask& active) {
  const Expr written = term_of_extreme(statement);
  const auto found = written ? extremes_.find(statement.as<ir::Assign>()->target) : extremes_.end();
  if (found == extremes_.end()) return false;
  const auto& [id, extreme] = *found;
  const bool is_least = extreme.op == Op::Min;
  const Lanes lanes = evaluate(context_, written, active);
  const Lanes best = context_.read(id);
  Value* term = best.is_varying() ? b_.vector(lanes) : lanes.value;
  // An inactive lane's own value changes nothing.
  if (!active.is_full() && context_.divergence.must_blend(statement, id))
    term = b_.choose(active.lanes(), term, best.value);
  Value* wins = is_least ? b_.CreateFCmpOLT(term, best.value) : b_.CreateFCmpOGT(term, best.value);
  context_.write(id, {b_.CreateSelect(wins, term, best.value)});
  b_.CreateStore(b_.CreateBinaryIntrinsic(is_least ? llvm::Intrinsic::smin : llvm::Intrinsic::umin,
                                          b_.load(extreme.words), as_words(in_register(term))),
                 extreme.words);
  return true;
}

void RunningExtremes::finish() {
  for (const auto& [id, extreme] : extremes_) {
    // A term with the winning zero's highest word has its sign, and so has whatever beat that term.
    const bool is_least = extreme.op == Op::Min;
    const Lanes lanes = context_.read(id);
    Value* best = in_register(lanes.value);
    Value* words = b_.load(extreme.words);
    Value* has_zero = b_.CreateICmpEQ(words, llvm::ConstantInt::get(words->getType(), is_least ? 1U << 31 : 0));
    Value* sign = b_.CreateAnd(b_.CreateSExt(has_zero, words->getType()),
                               as_words(llvm::ConstantFP::getNegativeZero(best->getType())));
    Value* bits = is_least ? b_.CreateOr(as_words(best), sign) : b_.CreateAnd(as_words(best), b_.CreateNot(sign));
    best = b_.CreateBitCast(bits, best->getType());
    context_.write(id, {lanes.is_varying() ? best : b_.CreateExtractElement(best, uint64_t{0})});
  }
}

}  // namespace lanewise::cpu
