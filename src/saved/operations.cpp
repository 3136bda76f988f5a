#include "saved/operations.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

namespace lanewise::saved {
namespace {

using ir::Effect;
using ir::Op;
using enum Scalar;

bool is_unit(unsigned unit) { return std::has_single_bit(unit) && unit <= 16; }
bool is_word(Scalar type) { return type != Buffer && size_of(type) >= 4; }

/// The types that a statement must have.
struct Form {
  std::vector<Scalar> operands = {};
  std::optional<Scalar> result = {};
};

std::optional<Form> atomic_form(const ir::Perform& atomic) {
  const Op op = atomic.op;
  const Scalar type = atomic.operands.back()->type;
  const bool floats_only = op == Op::AtomicNanMin || op == Op::AtomicNanMax;
  const bool takes_floats = floats_only || op == Op::AtomicAdd || op == Op::AtomicSub || op == Op::AtomicMin ||
                            op == Op::AtomicMax || op == Op::AtomicExchange;
  const bool unsigned_only = op == Op::AtomicInc || op == Op::AtomicDec;
  const bool fits = is_float(type) ? takes_floats : !floats_only && (is_unsigned(type) || !unsigned_only);
  if (!fits || !is_word(type) || atomic.unit < size_of(type)) return std::nullopt;
  return op == Op::AtomicCas ? Form{{Buffer, Int64, type, type}, type} : Form{{Buffer, Int64, type}, type};
}

/// Absent if the front end never writes it so.
std::optional<Form> form_of(const ir::Module& module, const ir::Perform& perform) {
  const auto operand = [&](size_t index) { return perform.operands[index]->type; };
  const auto only_if = [](bool holds, Form form) { return holds ? std::optional(std::move(form)) : std::nullopt; };
  if (effect_of(perform.op) == Effect::Atomic) return atomic_form(perform);
  switch (perform.op) {
    case Op::Store: return only_if(operand(2) != Buffer, {{Buffer, Int64, operand(2)}});
    case Op::BarrierCount:
    case Op::BarrierAnd:
    case Op::BarrierOr: return Form{{Bool}, Int32};
    case Op::WarpBarrier:
    case Op::Sleep: return Form{{UInt32}};
    case Op::Shuffle:
    case Op::ShuffleUp:
    case Op::ShuffleDown:
    case Op::ShuffleXor: return only_if(is_word(operand(1)), {{UInt32, operand(1), Int32}, operand(1)});
    case Op::Ballot: return Form{{UInt32, Bool}, UInt32};
    case Op::VoteAny:
    case Op::VoteAll:
    case Op::VoteEqual: return Form{{UInt32, Bool}, Bool};
    case Op::MatchAny:
    case Op::MatchAll: return only_if(is_word(operand(1)) && is_integer(operand(1)), {{UInt32, operand(1)}, UInt32});
    case Op::ActiveMask: return Form{{}, UInt32};
    case Op::Barrier:
    case Op::GridBarrier:
    case Op::FenceBlock:
    case Op::FenceDevice:
    case Op::FenceSystem:
    case Op::Raise: return Form{};
    case Op::Line:
    case Op::Breakpoint: return only_if(module.options.debuggable, {});
    case Op::Print: {
      Form form;
      for (const ir::Expr& value : perform.operands) {
        form.operands.push_back(value->type == Bool || value->type == Int64 || value->type == UInt64 ? value->type
                                                                                                     : Float64);
      }
      return only_if(module.sites[perform.site].pieces.size() == perform.operands.size() + 1, std::move(form));
    }
    default: return std::nullopt;
  }
}

}  // namespace

bool is_sound(const ir::Module& module, const ir::Node& node) {
  const auto operand = [&](size_t index) { return node.operands[index]->type; };
  switch (info(node.op).typing) {
    case ir::Typing::Int32:
    case ir::Typing::Int64: return node.id < 3 && node.type == ir::position(node.op)->type;
    case ir::Typing::Comparison: return node.type == Bool && operand(0) != Buffer;
    default: break;
  }
  switch (node.op) {
    case Op::Constant: return node.type != Buffer;
    case Op::Buffer: return node.type == Buffer && node.id < module.buffers.size();
    case Op::Bitcast: return node.type != Buffer && node.type != Bool && operand(0) != Buffer && operand(0) != Bool;
    case Op::Ldexp: return operand(0) == node.type;
    case Op::Wrap: return node.type == Int64;
    case Op::Load: return node.type != Buffer && operand(1) == Int64 && is_unit(node.unit);
    case Op::Element:
      for (size_t k = 0; k < node.operands.size(); ++k) {
        if (k % 3 != 1 && operand(k) != Int64) return false;
      }
      return node.type == Int64 && node.operands.size() > 1 && node.id < module.sites.size();
    default: return true;
  }
}

bool is_sound(const ir::Module& module, const ir::Function& function, const ir::Perform& perform) {
  const bool is_mark = perform.op == Op::Line || perform.op == Op::Breakpoint;
  if (perform.site >= module.sites.size() && !(is_mark && perform.site == 0)) return false;
  if (accesses_memory(perform.op) && !is_unit(perform.unit)) return false;
  const std::optional<Form> form = form_of(module, perform);
  return form && std::ranges::equal(perform.operands, form->operands, {}, &ir::Node::type) &&
         (!perform.result || function.variables[*perform.result].type == form->result);
}

bool emulates(const ir::Function& function, const ir::Instruction& instruction) {
  using Kind = ir::Instruction::Kind;
  Form wanted;
  std::vector<Scalar> results;
  if (instruction.kind == Kind::MatrixProduct) {
    wanted.operands.assign(12, Float16);
    wanted.operands.resize(16, Float32);
    results.assign(4, Float32);
  } else {
    if (function.parameters.empty()) return false;
    const Scalar type = function.variables[function.parameters[0]].pointee;
    const int bytes = instruction.matrices > 0 ? 4 * instruction.matrices : instruction.bytes;
    if (bytes < size_of(type)) return false;
    wanted.operands = {Buffer, Int64};
    const bool loads = instruction.kind == Kind::LoadMatrix || instruction.kind == Kind::LoadVector;
    std::vector<Scalar>& moved = loads ? results : wanted.operands;
    moved.insert(moved.end(), bytes / size_of(type), type);
  }
  const auto type_of = [&](ir::VariableId id) { return function.variables[id].type; };
  return std::ranges::equal(function.parameters, wanted.operands, {}, type_of) &&
         std::ranges::equal(function.results, results, {}, &ir::Variable::type);
}

}  // namespace lanewise::saved
