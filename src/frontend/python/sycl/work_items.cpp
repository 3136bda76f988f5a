#include "frontend/python/sycl/work_items.h"

#include <algorithm>

#include "frontend/python/intrinsics/table.h"

namespace lanewise::frontend {
namespace {

/// The parts of the hidden argument, in its order.
enum class Hidden : uint8_t { Size, Blocks, Threads };

Expr hidden(Builder& builder, Hidden part, int dimension) {
  return hidden_numbers(builder)[static_cast<int>(part) * index_space(builder).dimensions + dimension];
}

Expr wide_position(Op op, int axis) { return ir::convert(ir::position(op, axis), Scalar::Int64); }

/// The coordinate along `dimension` of `flat`, which counts through the dimensions up to `last` in C order.
Expr unfold(Builder& builder, Expr flat, Hidden sizes, int dimension, int last) {
  for (int inner = last; inner > dimension; --inner) flat = compute(Op::Quotient, flat, hidden(builder, sizes, inner));
  return dimension == 0 ? flat : compute(Op::Remainder, flat, hidden(builder, sizes, dimension));
}

/// The answer if a block is a group.
Expr ask_grid(Builder& builder, Query query, int dimension) {
  const ir::IndexSpace& space = index_space(builder);
  constexpr Op kPositions[] = {Op::GlobalIdx, Op::ThreadIdx, Op::BlockIdx, Op::GlobalDim, Op::BlockDim, Op::GridDim};
  if (!space.is_folded) return wide_position(kPositions[static_cast<int>(query)], space.axis_of(dimension));

  const int last = space.dimensions - 1;
  const auto along = [&](Query other) { return ask_grid(builder, other, dimension); };
  switch (query) {
    case Query::GlobalId: return along(Query::GroupId) * along(Query::LocalSize) + along(Query::LocalId);
    case Query::LocalId:
      if (dimension == last) return wide_position(Op::ThreadIdx, 0);
      return unfold(builder, wide_position(Op::ThreadIdx, 1), Hidden::Threads, dimension, last - 1);
    case Query::GroupId: return unfold(builder, wide_position(Op::BlockIdx, 0), Hidden::Blocks, dimension, last);
    case Query::GlobalSize: return hidden(builder, Hidden::Size, dimension);
    case Query::LocalSize:
      if (dimension == last || last == 1) return wide_position(Op::BlockDim, space.axis_of(dimension));
      return hidden(builder, Hidden::Threads, dimension);
    case Query::Groups: break;
  }
  return hidden(builder, Hidden::Blocks, dimension);
}

Value declare(Builder& builder, const LocalAccessor& accessor, const std::string& name) {
  std::vector<Expr> extents(accessor.shape.size());
  std::transform(accessor.shape.begin(), accessor.shape.end(), extents.begin(), ir::int64);
  // Buffers are told apart by where they are declared, and all accessors have the line of the kernel's header.
  ir::Span span = builder.focus.span;
  span.end_column += static_cast<uint32_t>(accessor.position);
  const Override focus(builder.focus, {span, name});
  Value array = invoke(builder, *find_intrinsic("sycl.local.array"),
                       {{tuple_of_numbers(extents), span}, {Value{accessor.element}, span}});
  builder.program.module.buffers[view_of(array).buffer->id].name = name;
  return array;
}

}  // namespace

const ir::IndexSpace& index_space(Builder& builder) {
  if (!builder.program.sycl) {
    builder.fail("this asks about a SYCL range, but the kernel is launched in blocks and threads",
                 "declare the kernel with sycl.kernel");
  }
  return builder.program.sycl->space;
}

Expr ask(Builder& builder, Query query, int dimension) {
  const ir::IndexSpace& space = index_space(builder);
  const bool is_size = query >= Query::GlobalSize;
  builder.program.sycl_use.sees_groups |= query != Query::GlobalId && query != Query::GlobalSize;
  if (dimension >= space.dimensions) return ir::int64(is_size ? 1 : 0);
  if (!space.is_guarded) return ask_grid(builder, query, dimension);
  if (query == Query::LocalId || query == Query::LocalSize) return ir::int64(is_size ? 1 : 0);
  return is_size ? hidden(builder, Hidden::Size, dimension) : ask_grid(builder, Query::GlobalId, dimension);
}

const std::vector<Expr>& hidden_numbers(Builder& builder) {
  std::vector<Expr>& numbers = builder.hidden_numbers;
  if (!numbers.empty() || !builder.program.sycl) return numbers;
  const ir::IndexSpace& space = index_space(builder);
  numbers = builder.variables(value_type(ir::hidden_type(space)), ir::hidden_name(space)).parts;
  builder.owner.reads_hidden_numbers = true;
  std::vector<ir::VariableId>& parameters = builder.function.parameters;
  for (auto number = numbers.rbegin(); number != numbers.rend(); ++number) {
    parameters.insert(parameters.begin(), (*number)->id);
  }
  return numbers;
}

void enter_work_item(Builder& builder, std::vector<Argument>& arguments) {
  const ir::IndexSpace& space = index_space(builder);
  builder.hidden_numbers = arguments.back().value.parts;
  arguments.pop_back();
  for (const LocalAccessor& accessor : builder.program.sycl->accessors) {
    arguments[accessor.position].value = declare(builder, accessor, builder.owner.names[accessor.position]);
  }
  if (space.item != ir::IndexSpace::Item::None) {
    const Form form = space.item == ir::IndexSpace::Item::Item ? Form::Item : Form::NdItem;
    arguments.insert(arguments.begin(), {compound(form, {}), builder.focus.span});
  }
  for (int dimension = 0; space.is_guarded && dimension < space.dimensions; ++dimension) {
    builder.when(ge(ask(builder, Query::GlobalId, dimension), ask(builder, Query::GlobalSize, dimension)),
                 [&] { builder.emit(ir::Return{}); });
  }
}

}  // namespace lanewise::frontend
