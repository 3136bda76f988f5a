#include "codegen/llvm/debug/build.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>

#include "codegen/llvm/access.h"
#include "codegen/llvm/debug/events.h"
#include "codegen/llvm/debug/scopes.h"
#include "codegen/llvm/debug/state.h"
#include "codegen/llvm/expressions.h"
#include "codegen/llvm/memory.h"
#include "codegen/llvm/statements.h"
#include "ir/blocks.h"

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
    scopes_ = describe_scopes(context, info, variables_);
    activation_ = begin_activation();
  }

  Value* read(ir::VariableId id) override { return variables_.read(id); }
  void write(ir::VariableId id, Value* lanes) override { variables_.write(id, lanes); }

  bool emit(const ir::Statement& statement, const Mask& active) override {
    if (const auto* assign = statement.as<ir::Assign>(); assign != nullptr && assign->value->op == Op::Address) {
      Value* addresses = variables_.addresses_in(assign->value->operands[0]->id, ir::int64(0), 1);
      context_.assign(statement, assign->target, {addresses}, active);
      return true;
    }
    const auto* perform = statement.as<ir::Perform>();
    if (perform == nullptr) return false;
    if (perform->op == Op::Line) {
      line_ = statement.span;
      begin_line(scopes_.lines.at(&statement), active);
    } else if (perform->op == Op::Breakpoint) {
      b_.call_host("stop_at_breakpoint", b_.getVoidTy(), {b_.bits(active)});
    } else if (ir::is_barrier(statement)) {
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

  Value* begin_activation() {
    constexpr size_t kWord = sizeof(void*);
    Value* activation =
        b_.slot(llvm::ArrayType::get(b_.getPtrTy(), sizeof(Activation) / kWord + scopes_.storage.size()));
    const auto set = [&](size_t offset, Value* value) {
      b_.CreateStore(value, b_.at(activation, static_cast<int64_t>(offset)));
    };
    set(offsetof(Activation, site), scopes_.entry);
    set(offsetof(Activation, sp), b_.CreateStackSave());
    set(offsetof(Activation, bp), b_.CreateIntrinsic(llvm::Intrinsic::frameaddress, {b_.getPtrTy()}, {b_.getInt32(0)}));
    for (size_t slot = 0; slot < scopes_.storage.size(); ++slot)
      set(sizeof(Activation) + slot * kWord, ShownVariables::first_lane(b_, scopes_.storage[slot]));
    info_.activations[b_.GetInsertBlock()->getParent()] = activation;
    return activation;
  }

  /// A line starts at one instruction, where the state is complete and no variable is in a register.
  void begin_line(const Scopes::Line& line, const Mask& active) {
    b_.CreateStore(b_.bits(active), state(offsetof(DebugState, lanes.active)));
    BasicBlock* mark = b_.block("mark");
    BasicBlock* begun = b_.block("line");
    Value* takes_mark =
        b_.call_host("note_line", b_.getInt32Ty(), {activation_, line.site, llvm::BlockAddress::get(mark)});
    b_.branch(b_.CreateIsNotNull(takes_mark), mark, begun);
    b_.resume(mark);
    b_.SetCurrentDebugLocation(line.location);
    b_.CreateStore(b_.getInt8(0), unread_, true);
    b_.resume(begun);
    b_.call_host("arrive", b_.getVoidTy(), {});
    b_.call_host("attend", b_.getVoidTy(), {});
  }

  void wait(const ir::Statement& statement, const Mask& active) {
    const ir::Perform& barrier = *statement.as<ir::Perform>();
    Value* votes = barrier.operands.empty() ? b_.getInt32(0) : count_votes(context_, barrier, active);
    const WarpStatus status = barrier.op == Op::GridBarrier ? WarpStatus::AtGridBarrier
                              : barrier.op == Op::Pause     ? WarpStatus::Paused
                              : statement.span == line_     ? WarpStatus::AtBarrier
                                                            : WarpStatus::GivingWay;
    Value* total =
        b_.call_host("wait_at_barrier", b_.getInt32Ty(), {votes, b_.getInt32(static_cast<uint32_t>(status))});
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
    Access access(context_,
                  {ir::Access::Kind::Atomic, store.operands[0], store.operands[1], value->type, store.unit, store.site},
                  active);
    access.stop_speculating();
    Value* lanes = b_.select_path(
        access.is_safe(), Odds::AlmostCertain, [&] { return b_.bits(active); },
        [&] { return access.take_slow_path(); });
    const auto address_of = access.addresses(false);
    b_.for_each_lane(lanes, [&](Value* lane) {
      emit_write_event(b_, address_of(lane), size_of(in_memory->type), false);
      b_.CreateAlignedStore(b_.lane_of(values, access.element(), lane), address_of(lane), access.alignment());
    });
  }

  Context& context_;
  Builder& b_;
  DebugInfo& info_;
  ShownVariables variables_;
  Scopes scopes_;
  Value* activation_;
  ir::Span line_;                            ///< Of the last mark.
  Value* unread_ = b_.slot(b_.getInt8Ty());  ///< Writing it is the instruction that starts a line.
};

std::vector<llvm::ReturnInst*> returns_of(llvm::Function& function) {
  std::vector<llvm::ReturnInst*> found;
  for (BasicBlock& block : function) {
    if (auto* exit = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator())) found.push_back(exit);
  }
  return found;
}

/// Adds an event after each call in which the debugger may stop, or other warps may run.
void note_returns(llvm::Function& function, Value* activation) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    constexpr std::array<llvm::StringLiteral, 6> kMayStop = {"access_lanes", "begin_warp",         "call_hook",
                                                             "report_fault", "stop_at_breakpoint", "wait_at_barrier"};
    if (callee != nullptr && (callee->hasInternalLinkage() || llvm::is_contained(kMayStop, callee->getName())))
      calls.push_back(call);
  }
  llvm::Module& module = *function.getParent();
  for (llvm::CallInst* call : calls) {
    llvm::IRBuilder<> b(call->getNextNode());
    b.SetCurrentDebugLocation(call->getDebugLoc());
    b.CreateCall(module.getOrInsertFunction("note_return", b.getVoidTy(), b.getPtrTy()), activation);
    b.CreateCall(module.getOrInsertFunction("attend", b.getVoidTy()));
  }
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
    if (auto* mark = llvm::dyn_cast<llvm::BlockAddress>(user)) {
      mark->replaceAllUsesWith(llvm::BlockAddress::get(twin, mark->getBasicBlock()));
      mark->destroyConstant();
      continue;
    }
    auto* call = llvm::cast<llvm::CallInst>(user);
    llvm::IRBuilder<> b(call);
    call->replaceAllUsesWith(b.CreateExtractValue(b.CreateCall(twin, llvm::SmallVector<Value*>(call->args())), 1));
    call->eraseFromParent();
  }
  function.eraseFromParent();
}

}  // namespace

void emit_write_event(Builder& b, Value* address, int size, bool is_atomic) {
  Value* has_debugger = b.at(b.module().getNamedGlobal("debug_state"), offsetof(DebugState, has_debugger));
  BasicBlock* noted = b.block("noted");
  b.require(b.CreateIsNotNull(b.CreateLoad(b.getInt32Ty(), has_debugger)), noted);
  b.call_host("note_write", b.getVoidTy(), {address, b.getInt32(size), b.getInt32(is_atomic ? 1 : 0)});
  b.call_host("attend", b.getVoidTy(), {});
  b.resume(noted);
}

DebugBuild::DebugBuild(Plan& plan, const ir::Module& written, llvm::Module& generated)
    : info_(std::make_unique<DebugInfo>(written, generated)) {
  plan.make_hooks = [this](Context& context) { return std::make_unique<FunctionHooks>(context, *info_); };
}

DebugBuild::~DebugBuild() = default;

void DebugBuild::generate_warp(Context& context) {
  Builder& b = context.builder;
  const Plan& plan = context.plan;
  Value* activation = info_->activations.at(plan.functions[0]);
  context.load_inputs();
  b.call_host("begin_warp", b.getVoidTy(), {activation});
  const Mask threads =
      b.mask_of_bits(b.CreateLoad(b.getInt32Ty(), state_field(b, *info_, offsetof(DebugState, lanes.threads))));
  BasicBlock* finished = b.block("finished");
  StatementEmitter(context, threads, finished, [&](const ir::Return&, const Mask& lanes) {
    note_finished(b, *info_, lanes);
  }).emit(context.function.body);
  b.resume(finished);
  if (b.is_reachable()) {
    // The warp ends inside the kernel's frame, so that a step never comes out in the host's code.
    b.call_host("note_exit", b.getVoidTy(), {activation});
    b.call_host("attend", b.getVoidTy(), {});
    b.call_host("leave_warp", b.getVoidTy(), {});
    b.CreateRet(b.getInt32(static_cast<uint32_t>(Outcome::Finished)));
  }

  for (llvm::Function* function : plan.functions) note_returns(*function, info_->activations.at(function));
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
