#include "codegen/llvm/debug/build.h"

#include <llvm/IR/Module.h>

#include "codegen/llvm/access.h"
#include "codegen/llvm/debug/scopes.h"
#include "codegen/llvm/debug/state.h"
#include "codegen/llvm/expressions.h"
#include "codegen/llvm/memory.h"
#include "codegen/llvm/statements.h"
#include "passes/blocks.h"

namespace lanewise::cpu {

using ir::Op;

namespace {

Value* state_field(llvm::IRBuilder<>& b, const DebugInfo& info, size_t offset) {
  return b.CreateConstGEP1_64(b.getInt8Ty(), info.state(), offset);
}

void note_finished(Builder& b, const DebugInfo& info, const Mask& lanes) {
  Value* finished = state_field(b, info, offsetof(DebugState, lanes.finished));
  b.CreateStore(b.CreateOr(b.CreateLoad(b.getInt32Ty(), finished), b.bits(lanes)), finished);
}

class FunctionHooks final : public DebugHooks {
 public:
  FunctionHooks(Context& context, DebugInfo& info)
      : context_(context), b_(context.builder), info_(info), variables_(context, info) {
    b_.GetInsertBlock()->getParent()->addFnAttr("frame-pointer", "all");
    locations_ = describe_scopes(context, info, variables_);
  }

  Value* read(ir::VariableId id) override { return variables_.read(id); }
  void write(ir::VariableId id, Value* lanes) override { variables_.write(id, lanes); }

  bool emit(const ir::Statement& statement, const Mask& active) override {
    const auto* perform = statement.as<ir::Perform>();
    if (perform == nullptr) return false;
    if (perform->op == Op::Line) {
      begin_line(locations_.at(&statement), active);
    } else if (perform->op == Op::Breakpoint) {
      b_.call_host("stop_at_breakpoint", b_.getVoidTy(), {b_.bits(active)});
    } else if (passes::is_barrier(statement)) {
      wait(statement, active);
    } else if (accesses_memory(perform->op)) {
      write_lane_by_lane(statement, active);
    } else {
      if (perform->op == Op::Raise) note_finished(b_, info_, active);
      return perform->op == Op::Enter;
    }
    return true;
  }

 private:
  Value* state(size_t offset) { return state_field(b_, info_, offset); }

  /// A line starts at one instruction, where the state is complete and no variable is in a register.
  void begin_line(llvm::DILocation* location, const Mask& active) {
    b_.CreateStore(b_.bits(active), state(offsetof(DebugState, lanes.active)));
    Value* followed = b_.CreateLoad(b_.getPtrTy(), state(offsetof(DebugState, followed)));
    Value* running = b_.CreateLoad(b_.getPtrTy(), state(offsetof(DebugState, running)));
    BasicBlock* begun = b_.block("line");
    b_.require(b_.CreateOr(b_.CreateIsNull(followed), b_.CreateICmpEQ(followed, running)), begun);
    b_.SetCurrentDebugLocation(location);
    b_.CreateStore(b_.getInt8(0), unread_, true);
    b_.resume(begun);
  }

  void wait(const ir::Statement& statement, const Mask& active) {
    const ir::Perform& barrier = *statement.as<ir::Perform>();
    Value* votes = barrier.operands.empty() ? b_.getInt32(0) : count_votes(context_, barrier, active);
    Value* total =
        b_.call_host("wait_at_barrier", b_.getInt32Ty(), {votes, b_.getInt32(barrier.op == Op::GridBarrier)});
    if (barrier.result) context_.assign(statement, *barrier.result, {barrier_result(b_, barrier, total)}, active);
  }

  /// Moves the focus along, so that a watchpoint finds it on the lane that wrote.
  void write_lane_by_lane(const ir::Statement& statement, const Mask& active) {
    const ir::Perform& perform = *statement.as<ir::Perform>();
    Value* focus = state(offsetof(DebugState, focus));
    Value* before = b_.CreateLoad(b_.getInt64Ty(), focus);
    b_.current_lane = focus;
    if (perform.op == Op::Store) {
      store_in_turn(perform, active);
    } else {
      const Lanes old = update_atomically(context_, perform, active);
      if (perform.result) context_.assign(statement, *perform.result, old, active);
    }
    b_.current_lane = nullptr;
    b_.CreateStore(before, focus);
  }

  void store_in_turn(const ir::Perform& store, const Mask& active) {
    const ir::Expr& value = store.operands[2];
    const ir::Expr in_memory = value->type == Scalar::Bool ? convert(value, Scalar::UInt8) : value;
    Value* values = b_.stage(b_.vector(evaluate(context_, in_memory, active)));
    Access access(context_, AccessInfo::Kind::Atomic, store.operands, value->type, store.unit, store.site, active);
    access.stop_speculating();
    Value* lanes = b_.select_path(
        access.is_safe(), Odds::AlmostCertain, [&] { return b_.bits(active); },
        [&] { return access.take_slow_path(); });
    const auto address_of = access.addresses(false);
    b_.for_each_lane(lanes, [&](Value* lane) {
      b_.CreateAlignedStore(b_.lane_of(values, access.element(), lane), address_of(lane), access.alignment());
    });
  }

  Context& context_;
  Builder& b_;
  DebugInfo& info_;
  ShownVariables variables_;
  Locations locations_;
  Value* unread_ = b_.slot(b_.getInt8Ty());  ///< Writing it is the instruction that starts a line.
};

std::vector<llvm::ReturnInst*> returns_of(llvm::Function& function) {
  std::vector<llvm::ReturnInst*> found;
  for (BasicBlock& block : function) {
    if (auto* exit = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator())) found.push_back(exit);
  }
  return found;
}

/// Makes a device function return the result of the lane in focus too, in the register where `finish` looks for it.
void return_focused_result(Builder& model, const DebugInfo& info, llvm::Function& function, Scalar result) {
  llvm::Type* shown = model.type(result == Scalar::Bool ? Scalar::UInt8 : result);
  llvm::Type* both = llvm::StructType::get(shown, function.getReturnType());
  llvm::Function* twin =
      llvm::Function::Create(llvm::FunctionType::get(both, function.getFunctionType()->params(), false),
                             function.getLinkage(), "", function.getParent());
  twin->takeName(&function);
  twin->copyAttributesFrom(&function);
  twin->setSubprogram(function.getSubprogram());
  twin->splice(twin->begin(), &function);
  for (llvm::Argument& argument : function.args()) argument.replaceAllUsesWith(twin->getArg(argument.getArgNo()));

  for (llvm::ReturnInst* exit : returns_of(*twin)) {
    llvm::IRBuilder<> b(exit);
    Value* value =
        b.CreateExtractElement(b.CreateAlignedLoad(model.vector_type(result), twin->getArg(2), llvm::Align(1)),
                               b.CreateLoad(b.getInt64Ty(), state_field(b, info, offsetof(DebugState, focus))));
    if (result == Scalar::Bool) value = b.CreateZExt(b.CreateIsNotNull(value), shown);
    b.CreateRet(
        b.CreateInsertValue(b.CreateInsertValue(llvm::PoisonValue::get(both), value, 0), exit->getReturnValue(), 1));
    exit->eraseFromParent();
  }
  for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    llvm::IRBuilder<> b(call);
    call->replaceAllUsesWith(b.CreateExtractValue(b.CreateCall(twin, llvm::SmallVector<Value*>(call->args())), 1));
    call->eraseFromParent();
  }
  function.eraseFromParent();
}

}  // namespace

DebugBuild::DebugBuild(Plan& plan, const ir::Module& written, llvm::Module& generated)
    : info_(std::make_unique<DebugInfo>(written, generated)) {
  plan.make_hooks = [this](Context& context) { return std::make_unique<FunctionHooks>(context, *info_); };
}

DebugBuild::~DebugBuild() = default;

void DebugBuild::generate_warp(Context& context) {
  Builder& b = context.builder;
  context.load_inputs();
  const Mask threads =
      b.mask_of_bits(b.CreateLoad(b.getInt32Ty(), state_field(b, *info_, offsetof(DebugState, lanes.threads))));
  BasicBlock* finished = b.block("finished");
  StatementEmitter(context, threads, finished, [&](const ir::Return&, const Mask& lanes) {
    note_finished(b, *info_, lanes);
  }).emit(context.function.body);
  b.resume(finished);
  if (b.is_reachable()) b.CreateRet(b.getInt32(static_cast<uint32_t>(Outcome::Finished)));

  const Plan& plan = context.plan;
  for (ir::FunctionId id = 1; id < plan.functions.size(); ++id) {
    // `finish` stops before the caller's next instruction, and must find the lanes that came back.
    for (llvm::ReturnInst* exit : returns_of(*plan.functions[id])) {
      llvm::IRBuilder<> at_exit(exit);
      at_exit.CreateStore(exit->getReturnValue(), state_field(at_exit, *info_, offsetof(DebugState, lanes.active)));
    }
    if (const std::optional<Scalar> result = shown_result(plan.module.functions[id]))
      return_focused_result(b, *info_, *plan.functions[id], *result);
  }
  info_->dwarf.finalize();
}

}  // namespace lanewise::cpu
