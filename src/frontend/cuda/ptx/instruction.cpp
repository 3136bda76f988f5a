#include "frontend/cuda/ptx/instruction.h"

#include <algorithm>
#include <ranges>

#include "ir/addresses.h"
#include "support/text.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

constexpr Type kTypes[] = {
    {"pred", Scalar::Bool, Type::Kind::Predicate},      {"b8", Scalar::UInt8, Type::Kind::Integer},
    {"b16", Scalar::UInt16, Type::Kind::Integer},       {"b32", Scalar::UInt32, Type::Kind::Integer},
    {"b64", Scalar::UInt64, Type::Kind::Integer},       {"u8", Scalar::UInt8, Type::Kind::Integer},
    {"u16", Scalar::UInt16, Type::Kind::Integer},       {"u32", Scalar::UInt32, Type::Kind::Integer},
    {"u64", Scalar::UInt64, Type::Kind::Integer},       {"s8", Scalar::Int8, Type::Kind::Integer},
    {"s16", Scalar::Int16, Type::Kind::Integer},        {"s32", Scalar::Int32, Type::Kind::Integer},
    {"s64", Scalar::Int64, Type::Kind::Integer},        {"f16", Scalar::Float16, Type::Kind::Float},
    {"f32", Scalar::Float32, Type::Kind::Float},        {"f64", Scalar::Float64, Type::Kind::Float},
    {"bf16", Scalar::UInt16, Type::Kind::Bfloat},       {"tf32", Scalar::UInt32, Type::Kind::Tf32},
    {"f16x2", Scalar::UInt32, Type::Kind::Float, true}, {"bf16x2", Scalar::UInt32, Type::Kind::Bfloat, true},
};

/// Null if there is none.
ir::Expr special_register(std::string_view name) {
  const auto position = [](Op op, int axis = 0) { return Value(ir::position(op, axis)).to(Scalar::UInt32); };
  if (name.size() > 2 && name[name.size() - 2] == '.' && name.back() >= 'x' && name.back() <= 'z') {
    const int axis = name.back() - 'x';
    name.remove_suffix(2);
    if (name == "%tid") return position(Op::ThreadIdx, axis);
    if (name == "%ntid") return position(Op::BlockDim, axis);
    if (name == "%ctaid") return position(Op::BlockIdx, axis);
    if (name == "%nctaid") return position(Op::GridDim, axis);
    return nullptr;
  }
  const Value own = u32(1) << lane();
  if (name == "%laneid") return lane();
  if (name == "%lanemask_eq") return own;
  if (name == "%lanemask_lt") return own - 1;
  if (name == "%lanemask_le") return (u32(2) << lane()) - 1;
  if (name == "%lanemask_gt") return ~((u32(2) << lane()) - 1);
  if (name == "%lanemask_ge") return ~(own - 1);
  if (name == "%warpid") {
    const Value row = position(Op::ThreadIdx, 2) * position(Op::BlockDim, 1) + position(Op::ThreadIdx, 1);
    return (row * position(Op::BlockDim, 0) + position(Op::ThreadIdx, 0)) >> 5;
  }
  if (name == "%nwarpid") return u32(64);
  if (name == "%dynamic_smem_size") return position(Op::DynamicSharedBytes);
  if (name == "WARP_SZ") return u32(kWarpSize);
  return nullptr;
}

/// The bits of `value` in a register of another type.
Value refit(const Value& value, Scalar type) {
  if (value.type() == type) return value;
  if (value.type() == Scalar::Bool || type == Scalar::Bool) return value.to(type);
  const Value bits = is_float(value.type()) ? value.as(integer_of(value.bits())) : value;
  return is_float(type) ? bits.to(integer_of(8 * size_of(type))).as(type) : bits.to(type);
}

}  // namespace

const Type* type_named(std::string_view name) {
  const Type* found = std::ranges::find(kTypes, name, &Type::name);
  return found == std::end(kTypes) ? nullptr : found;
}

Type Type::element() const { return is_pair ? *type_named(name.substr(0, name.size() - 2)) : *this; }

Value generic_address(const Value& address, std::string_view space) {
  if (!space.starts_with("shared") && space != "local") return address.to(Scalar::Int64);
  return address.to(Scalar::UInt32).to(Scalar::Int64) + (space == "local" ? ir::kLocalWindow : ir::kSharedWindow);
}

Instruction::Instruction(const Line& line, std::span<const ir::Expr> arguments, const Scopes& scopes,
                         Surroundings& surroundings)
    : surroundings(surroundings), line_(line), arguments_(arguments), scopes_(scopes) {
  for (const auto piece : std::views::split(line.name, '.')) modifiers_.emplace_back(piece.begin(), piece.end());
  name_ = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
}

bool Instruction::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::string_view Instruction::take(std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (take(choice)) return choice;
  }
  return {};
}

void Instruction::take_prefixed(std::string_view prefix) {
  std::erase_if(modifiers_, [&](const std::string& modifier) { return modifier.starts_with(prefix); });
}

Type Instruction::take_type() {
  for (const std::string& modifier : modifiers_) {
    if (const Type* type = type_named(modifier)) {
      take(type->name);
      return *type;
    }
  }
  refuse();
}

Type Instruction::take_integer_type() {
  const Type type = take_type();
  if (type.kind != Type::Kind::Integer) refuse();
  return type;
}

bool Instruction::has_real_type() const {
  return std::ranges::any_of(modifiers_, [](const std::string& modifier) {
    const Type* type = type_named(modifier);
    return type != nullptr && type->is_real();
  });
}

void Instruction::finish() {
  if (!modifiers_.empty()) refuse(cat("'.", modifiers_.front(), "'"));
  if (writes_.size() > 1) {
    for (auto& [target, value] : writes_) value = keep(value);
  }
  for (const auto& [target, value] : writes_) assign(target, value);
}

void Instruction::refuse(std::string_view reason) const {
  surroundings.fail(
      cat("the PTX instruction '", line_.name, "' is not supported", reason.empty() ? "" : " with ", reason));
  __builtin_unreachable();
}

const Operand& Instruction::operand(size_t index) const {
  if (index >= operand_count()) surroundings.fail(cat("the PTX instruction '", line_.name, "' needs more operands"));
  return line_.operands[index];
}

std::span<const Operand> Instruction::parts(size_t index, size_t count) const {
  const Operand& whole = operand(index);
  const auto found = whole.kind == Operand::Kind::Vector ? std::span(whole.parts) : std::span(&whole, 1);
  if (found.size() != count) {
    surroundings.fail(cat("operand ", index + 1, " of the PTX instruction '", line_.name, "' has ", found.size(),
                          " parts, and needs ", count));
  }
  return found;
}

ir::Expr Instruction::find(const Operand& operand) {
  if (operand.kind == Operand::Kind::Argument) {
    if (operand.integer >= arguments_.size()) surroundings.fail(cat("this asm has no operand %", operand.integer));
    return arguments_[operand.integer];
  }
  if (operand.kind != Operand::Kind::Name) refuse("such an operand");
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->find(operand.name); found != scope->end()) return found->second;
  }
  for (const std::string_view timer : {"%clock", "%clock64", "%globaltimer", "%globaltimer_lo"}) {
    if (operand.name == timer) return surroundings.clock();
  }
  if (ir::Expr special = special_register(operand.name)) return special;
  surroundings.fail(cat("the PTX register '", operand.name, "' is not declared in this asm",
                        operand.name.starts_with('%') ? ", nor a special register that is supported" : ""));
  __builtin_unreachable();
}

Value Instruction::read(const Operand& operand, Scalar type) {
  if (operand.kind == Operand::Kind::Integer) return ir::constant(type, static_cast<int64_t>(operand.integer));
  if (operand.kind == Operand::Kind::Real) {
    if (is_float(type)) return ir::real_constant(type, operand.real);
    if (operand.real_bits != 8 * size_of(type)) refuse("a float here");
    return ir::constant(type, operand.integer);
  }
  const Value value = refit(find(operand), type);
  return operand.is_negated ? equals(value, 0).to(type) : value;
}

uint64_t Instruction::read_constant(size_t index) {
  const std::optional<ir::Wide> value = ir::integer_value(read(index, Scalar::UInt64));
  if (!value) refuse(cat("operand ", index + 1, " not a constant"));
  return static_cast<uint64_t>(*value);
}

bool Instruction::is_predicate(size_t index) {
  return operand(index).kind == Operand::Kind::Name && find(operand(index))->type == Scalar::Bool;
}

Value Instruction::address(size_t index, std::string_view space) {
  const Operand& brackets = operand(index);
  if (brackets.kind != Operand::Kind::Address) refuse("an address that is not in brackets");
  Value sum = read(brackets.parts[0], Scalar::Int64);
  for (const Operand& part : brackets.parts | std::views::drop(1)) sum = sum + read(part, Scalar::Int64);
  return keep(generic_address(sum, space));
}

void Instruction::write(const Operand& operand, const Value& value) {
  if (operand.kind == Operand::Kind::Name && operand.name == "_") return;
  const Value target = find(operand);
  if (target.expr->op != Op::Variable) refuse("a result that is not a register");
  writes_.emplace_back(target, refit(value, target.type()));
}

void Instruction::write(const Value& value, const Value& predicate) {
  const Operand& target = operand(0);
  if (target.kind != Operand::Kind::Pair) return write(value);
  write(target.parts[0], value);
  write(target.parts[1], predicate);
}

Value Instruction::keep(const Value& value) {
  const Value variable = ir::read(surroundings.variable(value.type()), value.type());
  assign(variable, value);
  return variable;
}

void Instruction::assign(const Value& variable, const Value& value) {
  surroundings.emit({ir::Assign{variable.expr->id, value}});
}

void Instruction::perform(Op op, std::vector<ir::Expr> operands) {
  surroundings.emit({ir::Perform{op, std::move(operands)}});
}

Value Instruction::perform(Scalar result, Op op, std::vector<ir::Expr> operands) {
  const ir::VariableId variable = surroundings.variable(result);
  surroundings.emit({ir::Perform{op, std::move(operands), variable}});
  return ir::read(variable, result);
}

void Instruction::when(const Value& condition, const std::function<void()>& then,
                       const std::function<void()>& otherwise) {
  surroundings.emit({ir::If{condition, surroundings.block(then), surroundings.block(otherwise)}});
}

void Instruction::repeat(const Value& count, const std::function<void(const Value&)>& body) {
  const Value stop = count.to(Scalar::Int32), counter = ir::read(surroundings.variable(Scalar::Int32), Scalar::Int32);
  surroundings.emit(
      {ir::For{counter.expr->id, stop.like(0), stop, stop.like(1), surroundings.block([&] { body(counter); })}});
}

}  // namespace lanewise::frontend::cuda::ptx
