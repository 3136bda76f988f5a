// PTX's instructions in which threads meet: shuffles, votes, reductions and barriers.
#include "frontend/cuda/ptx/instruction.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

constexpr int kLaunchFailure = 719, kNotSupported = 801;

void shuffle_lanes(Instruction& in) {
  const std::string_view mode = in.take({"up", "down", "bfly", "idx"});
  if (mode.empty() || !in.take("sync") || !in.take("b32")) in.refuse();
  const Value self = lane().to(Scalar::Int32), b = in.read(2, Scalar::Int32) & 31, c = in.read(3, Scalar::Int32);
  const Value segment = (c >> 8) & 31, first = self & segment, bound = first | (c & 31 & ~segment);
  const Value source = mode == "up"     ? self - b
                       : mode == "down" ? self + b
                       : mode == "bfly" ? self ^ b
                                        : first | (b & ~segment);
  const Value is_valid = in.keep(mode == "up" ? source >= bound : source <= bound), own = in.read(1, Scalar::UInt32);
  // With the same distance in all lanes, the code generator has a faster way than for any lane.
  const Op op = mode == "up"     ? Op::ShuffleUp
                : mode == "down" ? Op::ShuffleDown
                : mode == "bfly" ? Op::ShuffleXor
                                 : Op::Shuffle;
  const Value got = in.perform(Scalar::UInt32, op, {in.read(4, Scalar::UInt32), own, op == Op::Shuffle ? source : b});
  in.write(select(is_valid, got, own), is_valid);
}

void vote_in_warp(Instruction& in) {
  const std::string_view mode = in.take({"ballot", "all", "any", "uni"});
  if (mode.empty() || !in.take("sync")) in.refuse();
  in.take_type();
  const Op op = mode == "ballot" ? Op::Ballot
                : mode == "all"  ? Op::VoteAll
                : mode == "any"  ? Op::VoteAny
                                 : Op::VoteEqual;
  in.write(in.perform(op == Op::Ballot ? Scalar::UInt32 : Scalar::Bool, op,
                      {in.read(2, Scalar::UInt32), in.read(1, Scalar::Bool)}));
}

void match_in_warp(Instruction& in) {
  const Op op = in.take({"any", "all"}) == "any" ? Op::MatchAny : Op::MatchAll;
  const Value value = in.read(1, in.take_integer_type().scalar);
  if (!in.take("sync") || value.bits() < 32) in.refuse();
  const Value lanes = in.perform(Scalar::UInt32, op, {in.read(2, Scalar::UInt32), value});
  in.write(lanes, differs(lanes, 0));
}

void reduce_in_warp(Instruction& in) {
  const Value value = in.read(1, in.take_integer_type().scalar), mask = in.read(2, Scalar::UInt32);
  const std::optional<Op> op = ir::op_named(in.take({"add", "min", "max", "and", "or", "xor"}));
  if (!op || !in.take("sync") || value.bits() != 32) in.refuse();
  const Value result = in.keep(value), present = in.perform(Scalar::UInt32, Op::Ballot, {mask, ir::boolean(true)});
  const auto butterfly = [&] {
    for (int distance = 1; distance < kWarpSize; distance *= 2) {
      const Value other = in.perform(value.type(), Op::ShuffleXor, {mask, result, u32(distance).to(Scalar::Int32)});
      in.assign(result, apply(*op, result, other));
    }
  };
  in.when(equals(present, ~0U), butterfly, [&] {
    const Value left = in.keep(present);
    const ir::Block step = in.surroundings.block([&] {
      const Value source = in.keep(apply(Op::FindFirstSet, left) - 1);
      const Value other = in.perform(value.type(), Op::Shuffle, {mask, value, source.to(Scalar::Int32)});
      in.assign(result, select(equals(source, lane()), result, apply(*op, result, other)));
      in.assign(left, left & (left - 1));
    });
    in.surroundings.emit({ir::While{differs(left, 0), step}});
  });
  in.write(result);
}

/// Which of the sixteen barriers it is does not matter while each is for the whole block.
void block_barrier(Instruction& in) {
  in.take("cta");
  in.take("aligned");
  if (in.take("warp") && in.take("sync")) return in.perform(Op::WarpBarrier, {in.read(0, Scalar::UInt32)});
  const bool reduces = in.take("red");
  if (!reduces && !in.take("sync")) in.refuse();
  if (in.operand_count() == (reduces ? 4 : 2)) {
    const Value threads = Value(ir::position(Op::BlockDim, 0)) * Value(ir::position(Op::BlockDim, 1)) *
                          Value(ir::position(Op::BlockDim, 2));
    in.when(differs((threads + 31) & ~31, in.read(reduces ? 2 : 1, Scalar::Int32)),
            [&] { in.surroundings.raise(kNotSupported, "a PTX barrier for part of a block is not supported"); });
  }
  if (!reduces) return in.perform(Op::Barrier);
  const std::string_view how = in.take({"popc", "and", "or"});
  in.take_type();
  in.write(in.perform(Scalar::Int32,
                      how == "popc"  ? Op::BarrierCount
                      : how == "and" ? Op::BarrierAnd
                                     : Op::BarrierOr,
                      {in.read(in.operand_count() - 1, Scalar::Bool)}));
}

}  // namespace

void add_thread_instructions(Table& table) {
  table["shfl"] = shuffle_lanes;
  table["vote"] = vote_in_warp;
  table["match"] = match_in_warp;
  table["redux"] = reduce_in_warp;
  table["bar"] = table["barrier"] = block_barrier;
  table["activemask"] = [](Instruction& in) {
    in.take("b32");
    in.write(in.perform(Scalar::UInt32, Op::ActiveMask, {}));
  };
  table["elect"] = [](Instruction& in) {
    in.take("sync");
    const Value present = in.perform(Scalar::UInt32, Op::Ballot, {in.read(1, Scalar::UInt32), ir::boolean(true)});
    const Value leader = apply(Op::FindFirstSet, present) - 1;
    in.write(leader, equals(leader, lane()));
  };
  table["nanosleep"] = [](Instruction& in) {
    in.take("u32");
    in.perform(Op::Sleep, {in.read(0, Scalar::UInt32)});
  };
  table["exit"] = [](Instruction& in) { in.surroundings.exit(); };
  table["trap"] = [](Instruction& in) { in.surroundings.raise(kLaunchFailure, "the kernel ran the instruction trap"); };
  // A launch here starts only when the one before it has ended.
  table["griddepcontrol"] = [](Instruction& in) { in.take({"wait", "launch_dependents"}); };
}

}  // namespace lanewise::frontend::cuda::ptx
