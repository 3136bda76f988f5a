#include "codegen/llvm/kernel.h"

#include <llvm/IR/Module.h>

#include "codegen/llvm/block.h"
#include "codegen/llvm/debug/build.h"
#include "codegen/llvm/expressions.h"
#include "codegen/llvm/pieces.h"
#include "codegen/llvm/statements.h"
#include "passes/pipeline.h"

namespace lanewise::cpu {
namespace {

/// A recursive function takes the cursor, the bits of its active lanes, and memory that holds its arguments and gets
/// its results. It returns the bits of the lanes that came back.
void generate_function(Plan& plan, ir::FunctionId id) {
  Context context(plan, id);
  Builder& b = context.builder;
  const ir::Function& function = context.function;
  const Mask active = b.mask_of_bits(plan.functions[id]->getArg(1));
  Value* passed = plan.functions[id]->getArg(2);
  const auto passed_slot = [&](size_t index) { return b.at(passed, static_cast<int64_t>(index) * kCallSlotBytes); };
  llvm::AllocaInst* returned = b.slot(b.getInt32Ty());
  b.CreateStore(b.getInt32(0), returned);

  BasicBlock* overflowed = b.block("overflowed");
  BasicBlock* finished = b.block("finished");
  b.require(b.CreateICmpUGT(b.CreateStackSave(), context.cursor_field(offsetof(Cursor, stack_limit), b.getPtrTy())),
            overflowed, Odds::AlmostCertain);
  context.check_cancelled();
  for (size_t k = 0; k < function.parameters.size(); ++k) {
    const ir::VariableId parameter = function.parameters[k];
    context.write(parameter, {b.CreateAlignedLoad(b.vector_type(function.variables[parameter].type), passed_slot(k),
                                                  llvm::Align(1))});
  }
  const auto on_return = [&](const ir::Return& exit, const Mask& lanes) {
    for (size_t k = 0; k < exit.values.size(); ++k) {
      Value* values = b.vector(evaluate(context, exit.values[k], lanes));
      Value* earlier = b.CreateAlignedLoad(values->getType(), passed_slot(k), llvm::Align(1));
      b.CreateAlignedStore(b.choose(lanes.lanes(), values, earlier), passed_slot(k), llvm::Align(1));
    }
    b.CreateStore(b.CreateOr(b.load(returned), b.bits(lanes)), returned);
  };
  StatementEmitter emitter(context, active, finished, on_return);
  emitter.emit(function.body);
  if (b.is_reachable()) on_return({}, emitter.active());
  b.jump(finished);
  b.resume(overflowed);
  context.report(FaultKind::StackOverflow, 0, active);
  b.resume(finished);
  b.CreateRet(b.load(returned));
}

/// What crosses the cuts of a kernel may be more than a stack holds, so it goes in the block's memory.
void cut_large_functions(Plan& plan) {
  cut_into_pieces(*plan.functions[0], [&](llvm::IRBuilderBase& b, uint64_t bytes) {
    const auto at = [&](Value* base, uint64_t offset) { return b.CreateConstGEP1_64(b.getInt8Ty(), base, offset); };
    Value* memory = b.CreateLoad(b.getPtrTy(), at(plan.functions[0]->getArg(0), offsetof(Cursor, block_memory)));
    return at(memory, plan.reserve_in_block(std::max<uint64_t>(bytes, 64)));
  });
  for (llvm::Function* recursive : llvm::drop_begin(plan.functions)) {
    cut_into_pieces(*recursive, [](llvm::IRBuilderBase& b, uint64_t bytes) {
      llvm::AllocaInst* frame = b.CreateAlloca(llvm::ArrayType::get(b.getInt8Ty(), bytes));
      frame->setAlignment(llvm::Align(64));
      return frame;
    });
  }
}

passes::Scheduled schedule_kernel(const ir::Module& written, const ir::Assumptions& assumptions, const Target& target) {
  const analysis::SchedulePins pins = analysis::parse_schedule(target.pins);
  if (!written.options.debuggable)
    return passes::apply_best_schedule(passes::prepare_for_cpu(written, assumptions), assumptions, target.processor(),
                                       pins);
  return {passes::prepare_for_debugger(written, assumptions), {{analysis::GangLayout::Kind::Linear, kWarpSize}}};
}

}  // namespace

std::string schedule_of(const ir::Module& module, const ir::Assumptions& assumptions, const Target& target) {
  return to_string(schedule_kernel(module, assumptions, target).schedule);
}

std::vector<std::string> promising_changes(const ir::Module& module, const ir::Assumptions& assumptions,
                                           const Target& target) {
  return passes::promising_changes(passes::prepare_for_cpu(module, assumptions), assumptions, target.processor());
}

Header generate_kernel(const ir::Module& written, const ir::Assumptions& assumptions, const Target& target,
                       llvm::Module& generated) {
  const bool is_debuggable = written.options.debuggable;
  const passes::Scheduled scheduled = schedule_kernel(written, assumptions, target);
  const ir::Module& module = scheduled.module;
  Plan plan(scheduled, assumptions, target);
  std::optional<DebugBuild> debug;
  if (is_debuggable) debug.emplace(plan, written, generated);
  llvm::Type* word = llvm::Type::getInt32Ty(generated.getContext());
  llvm::Type* pointer = llvm::PointerType::getUnqual(generated.getContext());
  plan.functions.push_back(llvm::Function::Create(llvm::FunctionType::get(word, {pointer}, false),
                                                  llvm::Function::ExternalLinkage, kEntryName, generated));
  for (size_t id = 1; id < module.functions.size(); ++id) {
    plan.functions.push_back(llvm::Function::Create(llvm::FunctionType::get(word, {pointer, word, pointer}, false),
                                                    llvm::Function::InternalLinkage,
                                                    "device." + module.functions[id].name, generated));
  }
  for (ir::FunctionId id = 1; id < module.functions.size(); ++id) generate_function(plan, id);
  Context context(plan, 0);
  debug ? debug->generate_warp(context) : generate_blocks(context);
  if (!is_debuggable) cut_large_functions(plan);
  return {plan.schedule,
          plan.usage.block_barrier || plan.usage.grid_barrier,
          module.functions.size() > 1,
          is_debuggable,
          plan.usage.pauses,
          plan.usage.global_atomic,
          llvm::alignTo(plan.block_bytes, 64) + kPadding,
          llvm::alignTo(plan.gang_bytes, 64),
          plan.margin_bytes};
}

}  // namespace lanewise::cpu
