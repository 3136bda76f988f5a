#include "codegen/llvm/region.h"

#include <llvm/IR/Module.h>

#include "analysis/cost.h"
#include "codegen/llvm/expressions.h"
#include "codegen/llvm/gangs.h"
#include "codegen/llvm/statements.h"
#include "ir/blocks.h"
#include "ir/ranges.h"

namespace lanewise::cpu {

using analysis::VariableSet;
using ir::Expr;
using ir::Op;
using ir::Statement;
using ir::VariableId;

namespace {

/// A gang that does no more than this need not look at the cancellation flag, any more than one without loops.
constexpr double kMostBriefWork = 512;

bool ends_threads(const analysis::Divergence& divergence, const Statement& statement) {
  if (statement.as<ir::If>() || statement.as<ir::Scope>() || ir::is_loop(statement))
    return divergence.paths(statement).is_left;
  return ir::is_jump(statement) || statement.as<ir::Call>();
}

/// Whether a thread may end while others go on to a barrier.
bool threads_end_early(const analysis::Divergence& divergence, const ir::Block& body) {
  bool has_ended = false;
  for (const Statement& statement : body) {
    has_ended = has_ended || ends_threads(divergence, statement);
    bool has_barrier = ir::is_barrier(statement);
    for_each_block(statement, [&](const ir::Block&) { has_barrier = divergence.paths(statement).has_barrier; });
    if (has_ended && has_barrier) return true;
  }
  return false;
}

Expr without_widening(const Expr& value) {
  return value->op == Op::Convert && is_integer(value->operands[0]->type) && !ir::may_wrap(*value) ? value->operands[0]
                                                                                                   : value;
}

}  // namespace

RegionEmitter::RegionEmitter(Context& context, const analysis::Divergence& in_block)
    : context_(context), b_(context.builder), in_block_(in_block) {
  if (!context.plan.usage.block_barrier && !context.plan.usage.grid_barrier) return;
  gang_bytes_ = llvm::cast<llvm::Instruction>(b_.once([&] { return b_.CreateFreeze(b_.getInt64(0)); }));
  if (threads_end_early(in_block, context.function.body)) alive_ = context.plan.reserve_in_gang(sizeof(uint32_t));
}

void RegionEmitter::finish() {
  if (gang_bytes_ == nullptr) return;
  gang_bytes_->replaceAllUsesWith(b_.getInt64(llvm::alignTo(context_.plan.gang_bytes, 64)));
  gang_bytes_->eraseFromParent();
}

void RegionEmitter::start_block(BasicBlock* finished) {
  finished_ = finished;
  if (!alive_) return;
  for_each_gang(context_, gang_bytes_, nullptr,
                [&](const Mask& threads) { b_.in_region(b_.CreateStore(b_.bits(threads), alive_address()), "saved"); });
}

Lanes RegionEmitter::evaluate_for_block(const Expr& value) {
  if (reads_memory(value)) {
    // A stray load is reported for the block's first thread.
    for (size_t axis = 0; axis < 3; ++axis)
      context_.set_cursor_field(offsetof(Cursor, first) + axis * sizeof(int64_t), b_.getInt64(0));
  }
  return evaluate(context_, value, b_.full_mask());
}

bool RegionEmitter::is_for_block(const Statement& statement) const {
  const auto* assign = statement.as<ir::Assign>();
  return gang_bytes_ != nullptr && assign != nullptr && in_block_.shape(assign->target).is_uniform();
}

void RegionEmitter::emit_for_block(std::span<const Statement> statements) {
  for (const Statement& statement : statements) {
    if (b_.is_reachable())
      context_.write(statement.as<ir::Assign>()->target, evaluate_for_block(statement.as<ir::Assign>()->value));
  }
}

void RegionEmitter::emit(std::span<const Statement> statements, const Statement* barrier) {
  const Statement* vote = barrier != nullptr && barrier->as<ir::Perform>()->result ? barrier : nullptr;
  size_t begin = 0;
  size_t end = statements.size();
  while (begin < end && is_for_block(statements[begin])) ++begin;
  while (vote == nullptr && begin < end && is_for_block(statements[end - 1])) --end;
  emit_for_block(statements.first(begin));
  if (begin < end || vote != nullptr) emit_gangs(statements.subspan(begin, end - begin), vote);
  emit_for_block(statements.subspan(end));
}

/// For a region that is only `if threadIdx < bound`, as in each step of a reduction: the bound.
Value* RegionEmitter::row_end(std::span<const Statement> statements) {
  const analysis::GangLayout& layout = context_.plan.layout;
  const auto* branch = statements.size() == 1 ? statements[0].as<ir::If>() : nullptr;
  if (layout.kind != analysis::GangLayout::Kind::Rows || branch == nullptr || !branch->else_body.empty())
    return nullptr;
  const ir::Node* condition = branch->condition.get();
  while (condition->op == Op::AndThen) condition = condition->operands[0].get();
  if (condition->op != Op::Lt && condition->op != Op::Le && condition->op != Op::Eq) return nullptr;
  const Expr index = without_widening(condition->operands[0]);
  const Expr& bound = condition->operands[1];
  if (index->op != Op::ThreadIdx || index->id != static_cast<uint32_t>(layout.axis) ||
      !in_block_.shape(bound).is_uniform() || reads_memory(bound)) {
    return nullptr;
  }
  if (!bound->range.fits(Scalar::Int32)) return nullptr;
  Value* limit = exact_base(context_, bound, evaluate_for_block(bound));
  return condition->op == Op::Lt ? limit : b_.CreateAdd(limit, b_.getInt64(1));
}

void RegionEmitter::transfer(VariableId id, bool to_memory) {
  for (llvm::AllocaInst* slot : context_.slots(id)) {
    llvm::Type* type = slot->getAllocatedType();
    const uint64_t bytes = b_.module().getDataLayout().getTypeAllocSize(type);
    const auto [entry, is_new] = saved_.try_emplace(slot);
    if (is_new) entry->second = context_.plan.reserve_in_gang(bytes);
    Value* address = b_.at(context_.position.gang_memory, static_cast<int64_t>(entry->second));
    const llvm::Align alignment(std::min<uint64_t>(bytes, 64));
    const std::string region = "saved " + std::to_string(entry->second);
    if (to_memory) {
      b_.in_region(b_.CreateAlignedStore(b_.load(slot), address, alignment), region);
    } else {
      b_.CreateStore(b_.in_region(b_.CreateAlignedLoad(type, address, alignment), region), slot);
    }
  }
}

void RegionEmitter::emit_gangs(std::span<const Statement> statements, const Statement* vote) {
  const analysis::Liveness& liveness = context_.divergence.liveness();
  const VariableSet& live_in = liveness.before(statements.empty() ? *vote : statements.front());
  const VariableSet& live_out = vote != nullptr ? liveness.after(*vote) : liveness.after(statements.back());
  VariableSet assigned(context_.function.variables.size());
  VariableSet touched = assigned;
  bool has_loop = false, has_call = false;
  bool may_end = false;
  for_each_statement(statements, [&](const Statement& statement) {
    for_each_target(statement, [&](VariableId id) { assigned.insert(id); });
    for_each_operand(statement, [&](const Expr& operand) { touched.insert_reads(operand); });
    has_loop |= ir::is_loop(statement);
    has_call |= statement.as<ir::Call>() != nullptr;
  });
  const bool may_take_long =
      has_call || (has_loop && worst_cost(context_.plan.module, statements, analysis::Measure::Usual) > kMostBriefWork);
  for (const Statement& statement : statements) may_end |= ends_threads(in_block_, statement);
  if (vote != nullptr) touched.insert_reads(vote->as<ir::Perform>()->operands[0]);
  touched |= assigned;

  // Every gang starts from the block's values, and any gang that comes through has the block's new ones.
  struct Shared {
    VariableId id;
    Lanes before;
    llvm::AllocaInst* after;
  };
  std::vector<Shared> shared;
  const auto zeroed_slot = [&](llvm::Type* type) {
    llvm::AllocaInst* slot = b_.slot(type);
    b_.CreateStore(llvm::Constant::getNullValue(type), slot);
    return slot;
  };
  assigned.for_each([&](VariableId id) {
    if (!in_block_.shape(id).is_uniform() || !(live_in.contains(id) || live_out.contains(id))) return;
    const Lanes before = context_.read(id);
    shared.push_back({id, before, b_.slot(before.value->getType())});
    b_.CreateStore(before.value, shared.back().after);
  });
  llvm::AllocaInst* votes = zeroed_slot(b_.getInt32Ty());
  llvm::AllocaInst* anyone_left = zeroed_slot(b_.getInt1Ty());
  const bool tracks_ends = may_end && alive_;

  for_each_gang(
      context_, gang_bytes_, vote == nullptr && !may_end ? row_end(statements) : nullptr, [&](const Mask& threads) {
        BasicBlock* next = b_.block("next.gang");
        if (may_take_long) context_.check_cancelled();
        Mask active = threads;
        if (alive_)
          active =
              b_.enter(b_.mask_of_bits(b_.in_region(b_.CreateLoad(b_.getInt32Ty(), alive_address()), "saved")), next);
        if (tracks_ends) b_.in_region(b_.CreateStore(b_.getInt32(0), alive_address()), "saved");
        touched.for_each([&](VariableId id) {
          if (live_in.contains(id)) {
            if (!in_block_.shape(id).is_uniform()) transfer(id, false);
            return;
          }
          // Otherwise LLVM would carry the last gang's values round the loop, for the sake of blends.
          for (llvm::AllocaInst* slot : context_.slots(id))
            b_.CreateStore(llvm::Constant::getNullValue(slot->getAllocatedType()), slot);
        });
        for (const Shared& variable : shared) context_.write(variable.id, variable.before);

        StatementEmitter emitter(context_, active, next);
        emitter.emit(statements);
        if (b_.is_reachable()) {
          assigned.for_each([&](VariableId id) {
            if (live_out.contains(id) && !in_block_.shape(id).is_uniform()) transfer(id, true);
          });
          for (const Shared& variable : shared) b_.CreateStore(context_.read(variable.id).value, variable.after);
          if (tracks_ends) b_.in_region(b_.CreateStore(b_.bits(emitter.active()), alive_address()), "saved");
          b_.CreateStore(b_.getTrue(), anyone_left);
          if (vote != nullptr) {
            Value* counted = count_votes(context_, *vote->as<ir::Perform>(), emitter.active());
            b_.CreateStore(b_.CreateAdd(b_.load(votes), counted), votes);
          }
        }
        b_.resume(next);
      });
  if (!b_.is_reachable()) return;
  if (may_end) b_.require(b_.load(anyone_left), finished_);
  for (const Shared& variable : shared) context_.write(variable.id, {b_.load(variable.after)});
  if (vote == nullptr) return;
  const ir::Perform& barrier = *vote->as<ir::Perform>();
  Value* result = barrier_result(b_, barrier, b_.load(votes));
  if (in_block_.shape(*barrier.result).is_uniform()) return context_.write(*barrier.result, {result});
  for_each_gang(context_, gang_bytes_, nullptr, [&](const Mask&) {
    context_.write(*barrier.result, {result});
    transfer(*barrier.result, true);
  });
}

}  // namespace lanewise::cpu
