#include "codegen/llvm/debug/variables.h"

#include <llvm/IR/Module.h>

#include <set>

#include "codegen/llvm/access.h"
#include "codegen/llvm/debug/cpp_types.h"
#include "codegen/llvm/expressions.h"

namespace lanewise::cpu {

using ir::Expr;
using ir::Op;

namespace {

/// The lanes' values follow the address of the focus, which DWARF could not name otherwise in a cached object.
constexpr uint64_t kHeaderBytes = 16;

std::span<const Expr> take(std::span<const Expr>& parts, size_t count) {
  return std::exchange(parts, parts.subspan(count)).first(count);
}

}  // namespace

llvm::AllocaInst* ShownVariables::allocate(const Type& type) {
  const uint64_t bytes = kHeaderBytes + kWarpSize * shown_size(type);
  llvm::AllocaInst* storage = b_.slot(llvm::ArrayType::get(b_.getInt64Ty(), bytes / kShownWord));
  b_.CreateMemSet(storage, b_.getInt8(0), bytes, storage->getAlign());
  b_.CreateStore(info_.state(), storage);
  return storage;
}

void ShownVariables::declare(llvm::AllocaInst* storage, const Type& type, llvm::DILocalVariable* variable,
                             llvm::DILocation* location) {
  using namespace llvm::dwarf;
  std::vector<uint64_t> in_focus = {DW_OP_dup, DW_OP_deref, DW_OP_deref,       DW_OP_constu, shown_size(type),
                                    DW_OP_mul, DW_OP_plus,  DW_OP_plus_uconst, kHeaderBytes};
  if (cpp_description(type) != nullptr) in_focus.push_back(DW_OP_deref);
  info_.dwarf.insertDeclare(storage, variable, info_.dwarf.createExpression(in_focus), location, b_.GetInsertBlock());
}

Value* ShownVariables::first_lane(Builder& b, llvm::AllocaInst* storage) { return b.at(storage, kHeaderBytes); }

void ShownVariables::bind(llvm::AllocaInst* storage, const Type& type, std::span<const Expr> parts) {
  bind_value({storage, kHeaderBytes, shown_size(type)}, type, parts);
}

void ShownVariables::bind_value(Place place, const Type& type, std::span<const Expr>& parts) {
  if (const auto* scalar = std::get_if<Scalar>(&type)) {
    bind_number(place, take(parts, 1)[0]);
    if (is_complex(*scalar)) bind_number(place + size_of(part_of(*scalar)), take(parts, 1)[0]);
  } else if (const auto* array = std::get_if<ArrayType>(&type)) {
    bind_array(place, *array, parts);
  } else if (const auto* tuple = std::get_if<TupleType>(&type)) {
    for (const Type& item : tuple->items) {
      bind_value(place, item, parts);
      place = place + llvm::alignTo(shown_size(item), kShownWord);
    }
  }
}

void ShownVariables::bind_array(Place place, const ArrayType& type, std::span<const Expr>& parts) {
  const std::span<const Expr> start = take(parts, 2);
  bind_copy(place, start,
            [this, type, buffer = start[0], offset = start[1]] { return first_elements(type, buffer, offset); });
  if (type.ndim == 0) return;
  const auto add_word = [&](const Expr& value) { bind_copy(place = place + kShownWord, value); };
  Expr size = ir::int64(1);
  for (const Expr& extent : take(parts, type.ndim)) {
    add_word(extent);
    size = make(Op::Mul, {size, extent});
  }
  for (const Expr& stride : take(parts, type.ndim)) add_word(make(Op::Mul, {stride, ir::int64(type.unit)}));
  add_word(size);
  add_word(ir::int64(type.ndim));
}

void ShownVariables::bind_number(Place place, const Expr& part) {
  if (part->op != Op::Variable || !numbers_.try_emplace(part->id, place).second) bind_copy(place, part);
}

void ShownVariables::bind_copy(Place place, const Expr& value) {
  bind_copy(place, {&value, 1}, [this, value] { return b_.vector(evaluate(context_, value, b_.full_mask())); });
}

void ShownVariables::bind_copy(Place place, std::span<const Expr> sources, std::function<Value*()> compute) {
  std::set<ir::VariableId> variables;
  for (const Expr& source : sources) {
    for_each_node(source, [&](const Expr& node) {
      if (node->op == Op::Variable) variables.insert(node->id);
    });
  }
  if (variables.empty()) put(place, compute());
  for (const ir::VariableId id : variables) copies_.emplace(id, Copy{place, compute});
}

/// `buffer` is a buffer's number.
Value* ShownVariables::first_elements(const ArrayType& type, const Expr& buffer, const Expr& offset) {
  const std::vector<ir::Buffer>& buffers = context_.plan.module.buffers;
  const Mask all = b_.full_mask();
  Value* addresses = llvm::Constant::getNullValue(b_.vector_type(Scalar::UInt64));
  for (ir::BufferId id = 0; id < buffers.size(); ++id) {
    const Expr is_chosen = make(Op::Eq, {buffer, ir::constant(buffer->type, id)});
    if (is_constant(is_chosen, 0) || (type.space != Space::Generic && type.space != buffers[id].space)) continue;
    addresses =
        b_.choose(b_.vector(evaluate(context_, is_chosen, all)), addresses_in(id, offset, type.unit), addresses);
  }
  return addresses;
}

Value* ShownVariables::addresses_in(ir::BufferId id, const Expr& offset, int unit) {
  Access access(context_, {ir::Access::Kind::Atomic, ir::buffer(id), offset, Scalar::UInt8, unit}, b_.full_mask());
  return b_.CreatePtrToInt(access.address_vector(), b_.vector_type(Scalar::UInt64));
}

Value* ShownVariables::address_of(Place place) { return b_.at(place.storage, static_cast<int64_t>(place.offset)); }

void ShownVariables::put(Place place, Value* lanes) {
  const uint64_t size = lanes->getType()->getScalarSizeInBits() / 8;
  if (size == place.stride) {
    b_.CreateAlignedStore(lanes, address_of(place), llvm::Align(1));
    return;
  }
  b_.call_host("copy_lanes", b_.getVoidTy(),
               {address_of(place), b_.getInt64(place.stride), b_.stage(lanes), b_.getInt64(size), b_.getInt64(size)});
}

Value* ShownVariables::read(ir::VariableId id) {
  const auto found = numbers_.find(id);
  if (found == numbers_.end()) return nullptr;
  const Place place = found->second;
  const Scalar type = context_.function.variables[id].type;
  const uint64_t size = size_of(type);
  llvm::Type* stored = b_.vector_type(type == Scalar::Bool ? Scalar::UInt8 : type);
  Value* source = address_of(place);
  if (size != place.stride) {
    Value* gathered = b_.slot(stored);
    b_.call_host("copy_lanes", b_.getVoidTy(),
                 {gathered, b_.getInt64(size), source, b_.getInt64(place.stride), b_.getInt64(size)});
    source = gathered;
  }
  Value* lanes = b_.CreateAlignedLoad(stored, source, llvm::Align(1));
  return type == Scalar::Bool ? b_.to_bool(b_.CreateIsNotNull(lanes)) : lanes;
}

void ShownVariables::write(ir::VariableId id, Value* lanes) {
  if (const auto found = numbers_.find(id); found != numbers_.end()) {
    const bool is_bool = context_.function.variables[id].type == Scalar::Bool;
    put(found->second, is_bool ? b_.CreateZExt(b_.from_bool(lanes), b_.vector_type(Scalar::UInt8)) : lanes);
  }
  for (auto [entry, end] = copies_.equal_range(id); entry != end; ++entry)
    put(entry->second.place, entry->second.compute());
}

}  // namespace lanewise::cpu
