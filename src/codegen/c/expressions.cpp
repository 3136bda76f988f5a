#include "codegen/c/expressions.h"

#include <stdexcept>
#include <utility>

#include "codegen/c/layout.h"
#include "support/sizes.h"
#include "support/text.h"

namespace lanewise::c {

using ir::Op;

namespace {

/// The wrapped index in `offset` that is outside the whole array if it is outside its axis. Else null.
const ir::Node* first_index_of(const ir::Expr& offset, ir::Wide rest = 0) {
  const std::vector<ir::Expr>& parts = offset->operands;
  if (offset->op == Op::Add) {
    if (parts[1]->range.low < 0) return nullptr;
    return first_index_of(parts[0], rest + parts[1]->range.high);
  }
  const bool is_scaled = offset->op == Op::Mul;
  const ir::Node& index = is_scaled ? *parts[0] : *offset;
  const bool outweighs_rest = rest < (is_scaled ? parts[1]->range.low : 1);
  return outweighs_rest && index.op == Op::Wrap && index.type == Scalar::Int32 && index.operands[1]->range.low >= 0
             ? &index
             : nullptr;
}

}  // namespace

std::string type_of(const Symbol& symbol, Library& library) {
  if (symbol.type != Scalar::Buffer) return library.type_name(symbol.type);
  return cat(library.element_name(symbol.pointee, symbol.space, symbol.is_const), '*');
}

Code Expressions::print(const ir::Expr& value) {
  Code code = translate(*value);
  if (!code.is_literal) code.range = value->range;
  return code;
}

Code Expressions::assigned(const ir::Expr& value, const Symbol& target) {
  if (value->op == Op::Variable) return pointer_for(variables_[value->id].code(), target);
  const bool keeps_value = value->op == Op::Convert && is_integer(value->type) &&
                           is_integer(value->operands[0]->type) && value->operands[0]->range.fits(value->type);
  return keeps_value ? assigned(value->operands[0], target) : pointer_for(print(value), target);
}

Code Expressions::pointer_for(const Code& value, Symbol target) {
  if (value.type != Scalar::Buffer || value.pointee == target.pointee) return value;
  target.space = value.space;
  Code result = prefix(cat('(', type_of(target, library_), ')'), value, Scalar::Buffer);
  result.pointee = target.pointee;
  result.space = target.space;
  return result;
}

Code Expressions::place(const ir::Expr& buffer, const ir::Expr& offset, int unit, Scalar type, bool is_const) {
  const Scalar element = unit < size_of(type) ? unsigned_of_size(unit) : stored_as(type);
  const int scale = unit / size_of(element);
  const Code pointer = pointer_for(print(buffer), {.pointee = element, .is_const = is_const});
  const ir::Node* const outer = std::exchange(first_index_, first_index_of(offset));
  const Code index =
      print(scale == 1 ? offset : ir::make(Op::Mul, {ir::convert(offset, Scalar::Int64), ir::int64(scale)}));
  first_index_ = outer;
  return {.text = cat(operand(pointer, Precedence::Primary), '[', index.text, ']'),
          .type = element,
          .space = pointer.space};
}

Code Expressions::translate(const ir::Node& node) {
  switch (node.op) {
    case Op::Constant:
      if (node.type == Scalar::Buffer) return arithmetic_.integer(0, Scalar::Int32);
      return is_float(node.type) ? arithmetic_.real(node.real, node.type)
                                 : arithmetic_.integer(node.range.low, node.type);
    case Op::Variable: {
      const Code code = variables_[node.id].code();
      return size_of(code.type) > size_of(promoted(node.type)) ? arithmetic_.as(code, node.type) : code;
    }
    case Op::Buffer: return buffers_[node.id].code();
    case Op::ThreadIdx:
    case Op::BlockIdx:
    case Op::BlockDim:
    case Op::GridDim: return position(node.op, node.id);
    case Op::GlobalIdx:
    case Op::GlobalDim: return global_position(node);
    case Op::DynamicSharedBytes:
      if (library_.dialect().has_address_spaces()) return {std::string(kSharedBytesName), Scalar::Int32};
      [[fallthrough]];
    case Op::LaneId: return call(library_.function(node.op), {}, Scalar::Int32);
    case Op::Load: return load(node);
    case Op::Address:
      return prefix(cat('(', library_.type_name(Scalar::Int64), ')'), print(node.operands[0]), Scalar::Int64);
    case Op::Distance: {
      const auto address = [&](const ir::Expr& buffer) {
        return prefix(cat('(', library_.type_name(Scalar::Int64), ')'), print(buffer), Scalar::Int64);
      };
      return infix(address(node.operands[1]), "-", address(node.operands[0]), Scalar::Int64);
    }
    case Op::Element: throw std::logic_error("the C printer needs a module from prepare_for_c");
    default: break;
  }
  std::vector<Code> operands;
  operands.reserve(node.operands.size());
  for (const ir::Expr& operand : node.operands) operands.push_back(print(operand));
  if (node.type == Scalar::Buffer) {
    if (operands[1].type != Scalar::Buffer) {  // It is null.
      operands[1].pointee = operands[2].pointee;
      operands[1].space = operands[2].space;
    }
    Code chosen = conditional(operands[0], operands[1], pointer_for(operands[2], {.pointee = operands[1].pointee}));
    chosen.type = Scalar::Buffer;
    return chosen;
  }
  if (&node == first_index_) return call(library_.routine("wrap_first", node.type), operands, node.type);
  return arithmetic_.apply(node, std::move(operands));
}

Code Expressions::position(Op op, uint32_t axis) const {
  const size_t row = op == Op::ThreadIdx ? 0 : op == Op::BlockIdx ? 1 : op == Op::BlockDim ? 2 : 3;
  return {std::string(library_.dialect().positions.at(row).at(axis)), Scalar::UInt32};
}

Code Expressions::global_position(const ir::Node& node) {
  const bool is_index = node.op == Op::GlobalIdx;
  if (const std::string_view function = library_.dialect().global_positions[is_index ? 0 : 1]; !function.empty()) {
    const Code size = call(function, {arithmetic_.integer(node.id, Scalar::Int32)}, Scalar::UInt64);
    return arithmetic_.as(size, node.range.fits(Scalar::Int32) ? Scalar::Int32 : Scalar::Int64);
  }
  const Scalar type = node.range.fits(Scalar::UInt32) ? Scalar::UInt32 : Scalar::Int64;
  const Code blocks = arithmetic_.as(position(is_index ? Op::BlockIdx : Op::GridDim, node.id), type);
  const Code threads = infix(blocks, "*", position(Op::BlockDim, node.id), type);
  return is_index ? infix(threads, "+", position(Op::ThreadIdx, node.id), type) : threads;
}

Code Expressions::load(const ir::Node& node) {
  Code value = place(node.operands[0], node.operands[1], node.unit, node.type, true);
  if (node.type == Scalar::Bool) return infix(value, "!=", arithmetic_.integer(0, Scalar::Int32), Scalar::Bool);
  if (value.type == node.type) return value;
  return call(library_.routine("load_unaligned", node.type, value.space), {prefix("&", value, Scalar::Buffer)},
              node.type);
}

}  // namespace lanewise::c
