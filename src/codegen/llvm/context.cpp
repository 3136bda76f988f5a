#include "codegen/llvm/context.h"

#include "codegen/llvm/late_sums.h"
#include "ir/walk.h"

namespace lanewise::cpu {

using analysis::Shape;
using ir::Op;
using Layout = analysis::GangLayout::Kind;

Context::Context(Plan& plan, ir::FunctionId id)
    : plan(plan),
      function(plan.module.functions[id]),
      builder(plan.functions[id], plan.target, plan.schedule),
      divergence(plan.module, id, plan.layout, plan.assumptions.block),
      is_kernel_(id == 0),
      cursor_(plan.functions[id]->getArg(0)),
      slots_(function.variables.size()) {
  for (int axis = 0; axis < 3; ++axis) {
    position.block[axis] = cursor_field(offsetof(Cursor, block) + axis * sizeof(int32_t), builder.getInt32Ty());
    if (!is_kernel_ || plan.module.options.debuggable)
      position.first[axis] = cursor_field(offsetof(Cursor, first) + axis * sizeof(int64_t), builder.getInt64Ty());
  }
  position.gang_memory =
      cursor_field(is_kernel_ ? offsetof(Cursor, gang_memory) : offsetof(Cursor, this_gang), builder.getPtrTy());
  if (plan.make_hooks) hooks = plan.make_hooks(*this);
}

Value* Context::cursor_field(size_t offset, llvm::Type* type) {
  return builder.once([&] { return builder.CreateLoad(type, builder.at(cursor_, static_cast<int64_t>(offset))); });
}

void Context::set_cursor_field(size_t offset, Value* value) {
  Value* field = builder.at(cursor_, static_cast<int64_t>(offset));
  builder.in_region(builder.CreateAlignedStore(value, field, llvm::Align(4)), "cursor");
}

Value* Context::frame_field(size_t offset, llvm::Type* type) {
  Value* frame = cursor_field(offsetof(Cursor, frame), builder.getPtrTy());
  return builder.once([&] { return builder.CreateLoad(type, builder.at(frame, static_cast<int64_t>(offset))); });
}

Value* Context::input_word(size_t word, llvm::Type* type) {
  Value* words = frame_field(offsetof(Frame, words), builder.getPtrTy());
  return builder.once(
      [&] { return builder.CreateLoad(type, builder.at(words, static_cast<int64_t>(word * sizeof(uint64_t)))); });
}

Value* Context::array_bound(ir::BufferId buffer, size_t field) {
  if (const std::optional<ir::Interval>& bytes = plan.bounds.bytes(buffer))
    return builder.getInt64(static_cast<int64_t>(field == offsetof(ByteRange, begin) ? bytes->low : bytes->high + 1));
  Value* bounds = frame_field(offsetof(Frame, bounds), builder.getPtrTy());
  const auto offset = static_cast<int64_t>(plan.placements[buffer].word * sizeof(ByteRange) + field);
  return builder.once([&] { return builder.CreateLoad(builder.getInt64Ty(), builder.at(bounds, offset)); });
}

Value* Context::in_block_memory(uint64_t offset) {
  return builder.at(cursor_field(offsetof(Cursor, block_memory), builder.getPtrTy()), static_cast<int64_t>(offset));
}

void Context::load_inputs() {
  const std::vector<ir::Input>& inputs = plan.module.inputs;
  for (size_t word = 0; word < inputs.size(); ++word) {
    const ir::Input& input = inputs[word];
    if (input.type == Scalar::Buffer) continue;
    const bool is_bool = input.type == Scalar::Bool;
    Value* value = input_word(word, is_bool ? builder.getInt8Ty() : builder.type(input.type));
    write(input.id, {is_bool ? builder.CreateIsNotNull(value) : value});
  }
}

Value* Context::block_size(int axis) {
  if (plan.assumptions.block) return builder.getInt32((*plan.assumptions.block)[axis]);
  return frame_field(offsetof(Frame, block) + axis * sizeof(uint32_t), builder.getInt32Ty());
}

Lanes Context::thread_index(int axis) {
  Builder& b = builder;
  const analysis::GangLayout& layout = plan.layout;
  if (plan.assumptions.block && (*plan.assumptions.block)[axis] == 1) return {b.getInt32(0)};
  if (layout.kind != Layout::Linear)
    return {b.CreateTrunc(position.first[axis], b.getInt32Ty()), axis == layout.axis ? b.getInt32(1) : nullptr};
  Value* number = b.vector({b.CreateTrunc(position.first[0], b.getInt32Ty()), b.getInt32(1)});
  for (int lower = 0; lower < axis; ++lower) number = b.CreateUDiv(number, b.splat(block_size(lower)));
  return {axis == 2 ? number : b.CreateURem(number, b.splat(block_size(axis)))};
}

Lanes Context::coordinate(const ir::Node& node) {
  const Lanes lanes = coordinate_in_gang(node);
  return plan.layout.width == 1 || plan.layout.refills ? Lanes{lanes.value} : lanes;
}

Lanes Context::coordinate_in_gang(const ir::Node& node) {
  Builder& b = builder;
  const int axis = static_cast<int>(node.id);
  const auto wide = [&](Value* value) { return b.CreateZExt(value, Builder::like(value, b.getInt64Ty())); };
  const auto grid_size = [&] { return frame_field(offsetof(Frame, grid) + axis * sizeof(uint32_t), b.getInt32Ty()); };
  switch (node.op) {
    case Op::ThreadIdx: return thread_index(axis);
    case Op::BlockIdx: return {position.block[axis]};
    case Op::BlockDim: return {block_size(axis)};
    case Op::GridDim: return {grid_size()};
    case Op::GlobalDim: return {b.CreateMul(wide(grid_size()), wide(block_size(axis)))};
    case Op::DynamicSharedBytes: return {frame_field(offsetof(Frame, dynamic_shared_bytes), b.getInt64Ty())};
    case Op::GlobalIdx: {
      if (plan.layout.kind == Layout::Fused && axis == plan.layout.axis) return {position.first[axis], b.getInt64(1)};
      Value* start = b.CreateMul(wide(position.block[axis]), wide(block_size(axis)));
      const Lanes thread = thread_index(axis);
      if (thread.is_varying()) return {b.CreateAdd(b.splat(start), wide(thread.value))};
      return {b.CreateAdd(start, wide(thread.value)), thread.is_uniform() ? nullptr : b.getInt64(1)};
    }
    default: break;
  }
  Value* last_lane = b.getInt32(kWarpSize - 1);
  if (plan.layout.kind == Layout::Linear)
    return {b.CreateAnd(b.CreateTrunc(position.first[0], b.getInt32Ty()), last_lane), b.getInt32(1)};
  Value* first = b.getInt32(0);
  Value* stride = nullptr;
  for (int outer = 2; outer >= 0; --outer) {
    first = b.CreateAdd(b.CreateMul(first, block_size(outer)), b.CreateTrunc(position.first[outer], b.getInt32Ty()));
    stride = outer == plan.layout.axis ? b.getInt32(1)
             : stride != nullptr       ? b.CreateMul(stride, block_size(outer))
                                       : nullptr;
  }
  if (!divergence.shape(ir::position(Op::LaneId)).is_varying()) return {b.CreateAnd(first, last_lane), stride};
  return {b.CreateAnd(b.vector({first, stride}), b.splat(last_lane))};
}

llvm::ArrayRef<llvm::AllocaInst*> Context::slots(ir::VariableId id) {
  if (slots_[id].empty()) {
    const ir::Variable& variable = function.variables[id];
    const Shape shape = divergence.shape(id);
    llvm::Type* type = shape.is_varying() ? builder.vector_type(variable.type) : builder.type(variable.type);
    slots_[id].push_back(builder.slot(type));
    slots_[id][0]->setName(variable.name);
    if (shape.kind == Shape::Kind::Strided) slots_[id].push_back(builder.slot(type));
  }
  return slots_[id];
}

Lanes Context::read(ir::VariableId id) {
  if (Value* shown = hooks ? hooks->read(id) : nullptr) return {shown};
  const Shape shape = divergence.shape(id);
  Value* value = builder.load(slots(id)[0]);
  if (shape.kind == Shape::Kind::Strided) return {value, builder.load(slots(id)[1])};
  if (shape.is_varying() || shape.is_uniform()) return {value};
  return {value, builder.CreateTrunc(builder.getInt64(shape.stride), value->getType())};
}

void Context::write(ir::VariableId id, const Lanes& value) {
  const Shape shape = divergence.shape(id);
  builder.CreateAlignedStore(shape.is_varying() ? builder.vector(value) : value.value, slots(id)[0],
                             slots(id)[0]->getAlign());
  if (hooks) hooks->write(id, builder.vector(value));
  if (shape.kind != Shape::Kind::Strided) return;
  builder.CreateStore(value.is_uniform() ? llvm::Constant::getNullValue(value.value->getType()) : value.stride,
                      slots(id)[1]);
}

void Context::assign(const ir::Statement& statement, ir::VariableId id, const Lanes& value, const Mask& active) {
  if (active.is_full() || !divergence.must_blend(statement, id)) return write(id, value);
  Value* fresh = builder.vector(value);
  const auto blend = [&] { return builder.choose(active.lanes(), fresh, read(id).value); };
  write(id, {active.is_lazy() ? builder.select_path(active.all, Odds::Likely, [&] { return fresh; }, blend) : blend()});
}

bool Context::may_duplicate(std::span<const ir::Statement> statements) {
  constexpr int kMostDuplicatedNodes = 1200;
  if (hooks || plan.usage.hooks) return false;
  int nodes = duplicated_nodes_;
  for_each_statement(statements, [&](const ir::Statement& statement) {
    for_each_operand(statement, [&](const ir::Expr& root) { for_each_node(root, [&](const ir::Expr&) { ++nodes; }); });
  });
  if (nodes > kMostDuplicatedNodes) return false;
  duplicated_nodes_ = nodes;
  return true;
}

void Context::check_cancelled() {
  Builder& b = builder;
  Value* flag = b.in_region(b.CreateLoad(b.getInt32Ty(), frame_field(offsetof(Frame, cancelled), b.getPtrTy()), true),
                            "cancelled");
  hand_in_late_sums_if_due(*this, b.CreateIsNotNull(flag));
  BasicBlock* cancelled = b.block("cancelled");
  llvm::ReturnInst::Create(b.getContext(), b.getInt32(is_kernel_ ? static_cast<uint32_t>(Outcome::Cancelled) : 0),
                           cancelled);
  b.require(b.CreateIsNull(flag), cancelled, Odds::AlmostCertain);
}

void Context::report(FaultKind kind, ir::SiteId site, const Mask& lanes) {
  Builder& b = builder;
  b.call_host("report_fault", b.getVoidTy(),
              {cursor_, b.getInt32(static_cast<uint32_t>(kind)), b.getInt32(site), b.bits(lanes)});
}

}  // namespace lanewise::cpu
