// Where a thread is, how threads work together, and the GPU's instructions on numbers.
#include "frontend/python/intrinsics/invocation.h"

namespace lanewise::frontend {
namespace {

using enum Scalar;
using Row = std::pair<std::string, Op>;

Value vector_of(const std::vector<Expr>& items) {
  std::vector<std::string> names = {"x", "y", "z", "w"};
  names.resize(items.size());
  return compound(Form::Vector, items_of(tuple_of_numbers(items)), std::move(names));
}

std::vector<Expr> positions(Op op, int64_t count) {
  std::vector<Expr> axes(static_cast<size_t>(count));
  for (int axis = 0; axis < count; ++axis) axes[axis] = ir::position(op, axis);
  return axes;
}

void add_positions(Table& table) {
  for (const Op op : {Op::ThreadIdx, Op::BlockIdx, Op::BlockDim, Op::GridDim}) {
    table.add_property(cat("cuda.", ir::info(op).text), "", [op](Invocation&) { return vector_of(positions(op, 3)); });
  }
  for (const auto& [name, op] : {Row{"cuda.grid", Op::GlobalIdx}, {"cuda.gridsize", Op::GlobalDim}}) {
    table.add(name, "ndim", [op = op](Invocation& call) {
      const int64_t count = call.constant(0);
      if (count < 1 || count > 3) call.reject(0, "1, 2 or 3");
      return count == 1 ? number(ir::position(op)) : tuple_of_numbers(positions(op, count));
    });
  }
  table.add_property("cuda.laneid", "", [](Invocation&) { return number(ir::position(Op::LaneId)); });
  table.add_property("cuda.warpsize", "", [](Invocation&) { return number(ir::constant(Int32, kWarpSize)); });
  table.add("cuda.lanemask_lt", "", [](Invocation&) {
    const Expr one = ir::constant(UInt32, 1);
    return number(compute(Op::Shl, one, ir::convert(ir::position(Op::LaneId), UInt32)) - one);
  });
}

Lowering performing(Op op) {
  return [op](Invocation& call) {
    call.builder.perform(op);
    return Value{};
  };
}

Expr predicate(Invocation& call, size_t k) { return truth(call.builder, call.number(k)); }
Expr mask(Invocation& call) { return ir::convert(call.integer(0), UInt32); }

void add_barriers(Table& table) {
  for (const Op op : {Op::Barrier, Op::FenceBlock, Op::FenceDevice, Op::FenceSystem}) {
    table.add(cat("cuda.", ir::info(op).text), "", performing(op));
  }
  for (const Op op : {Op::BarrierCount, Op::BarrierAnd, Op::BarrierOr}) {
    table.add(cat("cuda.", ir::info(op).text), "predicate",
              [op](Invocation& call) { return number(call.builder.perform(Int32, op, {predicate(call, 0)})); });
  }
  table.add("cuda.syncwarp", "mask?", [](Invocation& call) {
    call.builder.perform(Op::WarpBarrier, {call.has(0) ? mask(call) : ir::constant(UInt32, -1)});
    return Value{};
  });
  table.add("cuda.nanosleep", "ns", [](Invocation& call) {
    call.builder.perform(Op::Sleep, {call.as(0, UInt32)});
    return Value{};
  });
  table.add("cuda.cg.this_grid", "", [](Invocation&) { return compound(Form::GridGroup, {}); });
  table.add("grid_group.sync", "self", performing(Op::GridBarrier));
}

Value shuffle(Invocation& call, Op op) {
  Builder& builder = call.builder;
  Value value = call[1].type.as(Form::Encoded) ? call[1] : call.number(1);
  Expr lanes = mask(call), source = ir::convert(call.integer(2), Int32);
  if (value.parts.size() > 1) {
    value = builder.share(std::move(value));
    lanes = builder.share(lanes);
    source = builder.share(source);
  }
  for (Expr& part : value.parts) {
    const Scalar carrier = size_of(part->type) >= 4 ? part->type : is_float(part->type) ? Float32 : Int32;
    part = ir::convert(builder.perform(carrier, op, {lanes, ir::convert(part, carrier), source}), part->type);
  }
  return value;
}

/// numba gives masks the type int32.
Expr matching_lanes(Invocation& call, Op op) {
  const Expr& value = call.real(1);
  const Scalar bits = size_of(value->type) == 8 ? Int64 : Int32;
  const Expr key = is_float(value->type) ? ir::bitcast(ir::convert(value, promote(value->type, Float32)), bits)
                                         : ir::convert(value, bits);
  return ir::convert(call.builder.perform(UInt32, op, {mask(call), key}), Int32);
}

void add_warps(Table& table) {
  for (const auto& [parameters, op] : {Row{"mask value src_lane", Op::Shuffle},
                                       {"mask value delta", Op::ShuffleUp},
                                       {"mask value delta", Op::ShuffleDown},
                                       {"mask value lane_mask", Op::ShuffleXor}}) {
    table.add(cat("cuda.", ir::info(op).text), parameters, [op = op](Invocation& call) { return shuffle(call, op); });
  }
  for (const Op op : {Op::VoteAny, Op::VoteAll, Op::VoteEqual}) {
    table.add(cat("cuda.", ir::info(op).text), "mask predicate", [op](Invocation& call) {
      return number(call.builder.perform(Bool, op, {mask(call), predicate(call, 1)}));
    });
  }
  table.add("cuda.ballot_sync", "mask predicate", [](Invocation& call) {
    return number(ir::convert(call.builder.perform(UInt32, Op::Ballot, {mask(call), predicate(call, 1)}), Int32));
  });
  table.add("cuda.match_any_sync", "mask value",
            [](Invocation& call) { return number(matching_lanes(call, Op::MatchAny)); });
  table.add("cuda.match_all_sync", "mask value", [](Invocation& call) {
    const Expr lanes = matching_lanes(call, Op::MatchAll);
    return tuple_of_numbers({lanes, ne(lanes, like(lanes, 0))});
  });
  table.add("cuda.activemask", "",
            [](Invocation& call) { return number(call.builder.perform(UInt32, Op::ActiveMask, {})); });
}

void add_instructions(Table& table) {
  const auto bits = [](Invocation& call) { return call.integer(0)->type == Bool ? call.as(0, Int8) : call.integer(0); };
  table.add("cuda.popc", "x", [bits](Invocation& call) { return number(compute(Op::PopCount, bits(call))); });
  table.add("cuda.clz", "x", [bits](Invocation& call) { return number(compute(Op::LeadingZeros, bits(call))); });
  table.add("cuda.ffs", "x",
            [bits](Invocation& call) { return number(ir::convert(compute(Op::FindFirstSet, bits(call)), UInt32)); });
  table.add("cuda.brev", "x", [](Invocation& call) {
    return number(compute(Op::ReverseBits, call.as(0, call.integer(0)->type == UInt64 ? UInt64 : UInt32)));
  });
  table.add("cuda.selp", "predicate a b", [](Invocation& call) {
    const bool is_encoded = call[1].type.as(Form::Encoded) && call[1].type == call[2].type;
    const ValueType type = is_encoded ? call[1].type : promote(call.number(1).scalar(), call.number(2).scalar());
    return select_value(call.builder, predicate(call, 0), convert(call.builder, call[1], type),
                        convert(call.builder, call[2], type));
  });
  table.alias("cuda.fma", "math.fma");
  table.alias("cuda.cbrt", "math.cbrt");
}

void add_vectors(Table& table) {
  for (const Scalar type : {Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float32, Float64}) {
    for (size_t count = 1; count <= 4; ++count) {
      table.add(cat("cuda.", name_of(type), 'x', count), "*items", [type, count](Invocation& call) {
        std::vector<Expr> items;
        for (const Value& item : items_of(call[0])) {
          for (const Value& one : item.type.as(Form::Vector) ? items_of(item) : std::vector{item}) {
            items.push_back(convert_number(call.builder, one, type));
          }
        }
        if (items.size() != count) call.reject(0, cat(counted(count, "number"), ", alone or in vectors,"));
        return vector_of(items);
      });
    }
  }
}

}  // namespace

void add_threads(Table& table) {
  add_positions(table);
  add_barriers(table);
  add_warps(table);
  add_instructions(table);
  add_vectors(table);
}

}  // namespace lanewise::frontend
