#include "codegen/llvm/memory.h"

#include <llvm/Analysis/VectorUtils.h>

#include "analysis/interleaving.h"
#include "codegen/llvm/access.h"
#include "codegen/llvm/expressions.h"
#include "codegen/llvm/local_sweeps.h"
#include "codegen/llvm/small_tables.h"
#include "codegen/llvm/spaced_stores.h"
#include "codegen/llvm/windows.h"
#include "ir/addresses.h"

namespace lanewise::cpu {
namespace {

/// Up to this stride, loading everything in between and shuffling beats loading each lane.
constexpr int64_t kLongestShuffledStride = 4;
constexpr int kLanesInGatherStep = 4;

/// Gathers the aligned 32-bit words that hold narrower elements. A word lies in the same page as its element.
Value* gather_from_words(Builder& b, Access& access, Value* offsets, const Mask& active) {
  const unsigned bits = access.element()->getScalarSizeInBits();
  const unsigned in_word = 32 / bits;
  llvm::Type* words = b.vector_type(Scalar::Int32);
  Value* start = access.address();
  Value* skew = b.CreateAnd(b.CreatePtrToInt(start, b.getInt64Ty()), 3);
  Value* skipped = b.splat(b.CreateTrunc(b.CreateLShr(skew, bits / 16), offsets->getType()->getScalarType()));
  Value* place = b.CreateAdd(b.CreateAnd(offsets, in_word - 1), skipped);
  Value* index = b.CreateAdd(b.CreateAShr(offsets, in_word / 2), b.CreateLShr(place, in_word / 2));
  Value* gathered = access.tag(
      b.CreateMaskedGather(words, b.CreateGEP(b.getInt32Ty(), b.at(start, b.CreateNeg(skew)), index), llvm::Align(4),
                           b.from_bool(active.lanes()), llvm::Constant::getNullValue(words)));
  Value* shifts = b.CreateShl(b.CreateAnd(b.CreateTrunc(place, words), in_word - 1), bits == 8 ? 3 : 4);
  Value* elements = b.CreateTrunc(b.CreateLShr(gathered, shifts), b.vector_of(b.getIntNTy(bits)));
  return b.CreateBitCast(elements, b.vector_of(access.element()));
}

Value* gather(Builder& b, Access& access, const Mask& active, bool may_gather) {
  llvm::Type* element = access.element();
  llvm::Type* type = b.vector_of(element);
  const bool gathers = may_gather && b.gathers(access.is_linear());
  if (Value* offsets = gathers && element->getScalarSizeInBits() < 32 ? access.element_offsets() : nullptr)
    return gather_from_words(b, access, offsets, active);
  if (gathers && element->getScalarSizeInBits() >= 32) {
    Value* wanted = access.is_linear() ? nullptr : b.from_bool(active.lanes());
    return access.tag(b.CreateMaskedGather(type, access.address_vector(), access.alignment(), wanted,
                                           llvm::Constant::getNullValue(type)));
  }
  const auto address_of = access.addresses(true);
  const auto load_lanes = [&](Value* first, int count) {
    Value* lanes = llvm::Constant::getNullValue(llvm::FixedVectorType::get(element, count));
    for (int lane = 0; lane < count; ++lane) {
      Value* address = address_of(b.CreateAdd(first, b.getInt64(lane)));
      lanes = b.CreateInsertElement(lanes, access.tag(b.CreateAlignedLoad(element, address, access.alignment())), lane);
    }
    return lanes;
  };
  if (b.width() <= kLanesInGatherStep || b.may_unroll_lanes()) return load_lanes(b.getInt64(0), b.width());
  llvm::AllocaInst* gathered = b.slot(type);
  b.repeat(b.getInt64(0), b.getInt64(b.width()), kLanesInGatherStep, [&](Value* first) {
    b.CreateAlignedStore(load_lanes(first, kLanesInGatherStep), b.CreateGEP(element, gathered, first), llvm::Align(1));
  });
  return b.CreateAlignedLoad(type, gathered, gathered->getAlign());
}

bool has_masked_moves(const Builder& b, const Access& access) {
  return !access.element()->isHalfTy() &&
         (b.vector_bits() == 512 || (b.vector_bits() == 256 && access.element()->getScalarSizeInBits() >= 32));
}

/// Reads nothing for the lanes that are not active.
Value* load_active_lanes(Context& context, Access& access, const Mask& active) {
  Builder& b = context.builder;
  llvm::Type* type = b.vector_of(access.element());
  Value* wanted = b.from_bool(active.lanes());
  Value* zeros = llvm::Constant::getNullValue(type);
  const unsigned bits = access.element()->getScalarSizeInBits();
  if (access.element_stride() == 1 && has_masked_moves(b, access))
    return access.tag(b.CreateMaskedLoad(type, access.address(), access.alignment(), wanted, zeros));
  if (b.gathers(false) && bits >= 32)
    return access.tag(b.CreateMaskedGather(type, access.address_vector(), access.alignment(), wanted, zeros));
  llvm::AllocaInst* loaded = b.slot(type);
  b.CreateStore(zeros, loaded);
  const auto address_of = access.addresses(false);
  b.for_each_lane(b.bits(active), [&](Value* lane) {
    b.CreateStore(access.tag(b.CreateAlignedLoad(access.element(), address_of(lane), access.alignment())),
                  b.CreateGEP(access.element(), loaded, lane));
  });
  return b.load(loaded);
}

/// Asks for the lines that a contiguous access will use in the block's next iteration, or else in the next block.
void prefetch_next(Context& context, const ir::Access& access, const Mask& active) {
  if (!context.plan.schedule.prefetches || reads_memory(access.offset) ||
      context.plan.module.buffers[access.buffer_id()].space != Space::Global ||
      spread_of(access, context.divergence) != analysis::Spread::Close) {
    return;
  }
  const ir::For* loop = context.block_loop;
  const ir::Expr offset = rewrite_nodes(access.offset, [&](const ir::Expr& node) {
    const auto plus = [&](const ir::Expr& step) { return make(ir::Op::Add, {node, convert(step, node->type)}); };
    if (loop != nullptr) return node->op == ir::Op::Variable && node->id == loop->counter ? plus(loop->step) : node;
    if (node->op == ir::Op::BlockIdx && node->id == 0) return plus(ir::int64(1));
    return node->op == ir::Op::GlobalIdx && node->id == 0 ? plus(ir::int64(context.plan.assumptions.block->x)) : node;
  });
  if (offset == access.offset) return;
  Builder& b = context.builder;
  Access next(context, {access.kind, access.buffer, offset, access.type, access.unit, access.site}, active);
  if (next.element_stride() != 1) return;
  for (int bytes = 0; bytes < b.width() * access.width(); bytes += kCacheLineBytes) {
    b.CreateIntrinsic(llvm::Intrinsic::prefetch, {b.getPtrTy()},
                      {b.at(next.address(), bytes), b.getInt32(0), b.getInt32(2), b.getInt32(1)});
  }
}

}  // namespace

Value* load_vector(Builder& b, Access& access, const Mask& active, bool may_gather) {
  llvm::Type* element = access.element();
  llvm::Type* type = b.vector_of(element);
  const auto load_run = [&](int64_t from) {
    return access.tag(
        b.CreateAlignedLoad(type, b.CreateGEP(element, access.address(), b.getInt64(from)), access.alignment()));
  };
  const std::optional<int64_t> stride = access.element_stride();
  if (stride == 1) return load_run(0);
  if (stride == -1) return b.CreateVectorReverse(load_run(1 - b.width()));
  if (stride > 1 && stride <= kLongestShuffledStride) {
    // The last run is moved back so that it ends at the last lane's element.
    const int step = static_cast<int>(*stride);
    llvm::SmallVector<Value*> runs;
    for (int run = 0; run < step; ++run) runs.push_back(load_run(run * b.width() - (run == step - 1 ? step - 1 : 0)));
    llvm::SmallVector<int> picks;
    for (int at = 0; at < step * b.width(); at += step)
      picks.push_back(at + (at >= (step - 1) * b.width() ? step - 1 : 0));
    return b.CreateShuffleVector(llvm::concatenateVectors(b, runs), picks);
  }
  if (can_sweep(access)) return load_by_sweep(b, access);
  return look_up(b, access, [&] {
    const auto apart = [&] { return Vectors{gather(b, access, active, may_gather)}; };
    const int bytes = static_cast<int>(element->getScalarSizeInBits() / 8);
    // A piece of two words has been tried as that.
    if (!may_gather) return apart()[0];
    return b.CreateBitCast(load_nearby(b, access, 1, bytes, active, apart)[0], type);
  });
}

void store_lanes(Builder& b, Access& access, Value* values, const Mask& active) {
  if (can_sweep(access)) return store_by_sweep(b, access, values, active);
  if (can_store_spaced(b, access)) return store_spaced(b, access, values, active);
  if (b.vector_bits() == 512 && b.gathers(access.is_linear()) && access.element()->getScalarSizeInBits() >= 32) {
    access.tag(b.CreateMaskedScatter(values, access.address_vector(), access.alignment(), b.from_bool(active.lanes())));
    return;
  }
  const auto address_of = access.addresses(false);
  Value* staged = b.stage(values);
  const auto store_lane = [&](Value* lane) {
    access.tag(b.CreateAlignedStore(b.lane_of(staged, access.element(), lane), address_of(lane), access.alignment()));
  };
  b.take_path(
      b.may_unroll_lanes() ? active.all : b.getFalse(), Odds::Likely,
      [&] {
        for (int lane = 0; lane < b.width(); ++lane) store_lane(b.getInt64(lane));
      },
      [&] { b.for_each_lane(b.bits(active), store_lane); });
}

namespace {

void store_run(Builder& b, Access& access, Value* values, const Mask& active) {
  const bool is_reversed = access.element_stride() == -1;
  Value* address = b.CreateGEP(access.element(), access.address(), b.getInt64(is_reversed ? 1 - b.width() : 0));
  const auto in_memory_order = [&](Value* vector) { return is_reversed ? b.CreateVectorReverse(vector) : vector; };
  const auto store_all = [&](Value* vector) { access.tag(b.CreateAlignedStore(vector, address, access.alignment())); };
  const auto store_some = [&] {
    if (access.is_owned() && b.vector_bits() < 512) {
      Value* old = access.tag(b.CreateAlignedLoad(values->getType(), address, access.alignment()));
      store_all(b.choose(in_memory_order(active.lanes()), in_memory_order(values), old));
    } else if (has_masked_moves(b, access)) {
      access.tag(b.CreateMaskedStore(in_memory_order(values), address, access.alignment(),
                                     b.from_bool(in_memory_order(active.lanes()))));
    } else {
      store_lanes(b, access, values, b.mask_of(active.lanes()));
    }
  };
  const auto stream = [&] {
    llvm::StoreInst* store = access.tag(b.CreateAlignedStore(values, address, llvm::Align(kCacheLineBytes)));
    store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                       llvm::MDNode::get(b.getContext(), llvm::ConstantAsMetadata::get(b.getInt32(1))));
  };
  const auto store_whole = [&] {
    b.take_path(is_reversed ? b.getFalse() : access.should_stream(), Odds::Even, stream,
                [&] { store_all(in_memory_order(values)); });
  };
  b.take_path(active.all, Odds::Likely, store_whole, store_some);
}

/// Of several stores to one element, the last lane's stays.
Value* last_active_lane(Builder& b, const Lanes& values, const Mask& active) {
  if (values.is_uniform()) return values.value;
  Value* lane = b.CreateXor(b.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, b.bits(active), b.getTrue()), 31);
  return b.CreateExtractElement(b.vector(values), lane);
}

Value* load_by_host(Context& context, Access& access) {
  Builder& b = context.builder;
  access.take_slow_path();
  // Volatile, or LLVM would make one load of this and the usual one, and compute the usual one's address apart.
  return b.CreateAlignedLoad(access.is_uniform() && b.width() == 1 ? access.element() : b.vector_of(access.element()),
                             b.at(context.cursor(), int64_t{offsetof(Cursor, values)}), llvm::Align(64), true);
}

void store_by_host(Context& context, Access& access, const Lanes& values) {
  Builder& b = context.builder;
  b.CreateAlignedStore(b.vector(values), b.at(context.cursor(), int64_t{offsetof(Cursor, values)}), llvm::Align(64));
  access.take_slow_path();
}

Value* load_guarded(Context& context, Access& access, const Mask& active) {
  Builder& b = context.builder;
  const auto load_safely = [&]() -> Value* {
    if (!access.is_uniform()) return load_vector(b, access, active);
    return access.tag(b.CreateAlignedLoad(access.element(), access.address(), access.alignment()));
  };
  return b.select_path(access.is_safe(), Odds::AlmostCertain, load_safely, [&]() -> Value* {
    if (!access.is_uniform() || b.width() == 1) {
      return b.select_path(
          access.is_safe_in_active_lanes(), Odds::Likely, [&] { return load_active_lanes(context, access, active); },
          [&] { return load_by_host(context, access); });
    }
    access.take_slow_path();
    return llvm::Constant::getNullValue(access.element());
  });
}

/// Each of the stores that `twins` chooses between, in its own lanes and from its own site.
void store_twins_by_host(Context& context, const ir::Statement& twins, const Lanes& values, const Mask& active) {
  Builder& b = context.builder;
  if (const auto* store = twins.as<ir::Perform>()) {
    Access access(context, *store, active);
    return store_by_host(context, access, values);
  }
  const ir::If& branch = *twins.as<ir::If>();
  const Mask chosen = test(context, branch.condition, active);
  store_twins_by_host(context, branch.then_body[0], values, b.both(active, chosen));
  store_twins_by_host(context, branch.else_body[0], values, b.both(active, b.opposite(chosen)));
}

void store_guarded(Context& context, Access& access, const Lanes& values, const Mask& active,
                   const ir::Statement* twins) {
  Builder& b = context.builder;
  const auto store_safely = [&] {
    if (access.is_uniform()) {
      access.tag(b.CreateAlignedStore(last_active_lane(b, values, active), access.address(), access.alignment()));
    } else if (std::abs(access.element_stride().value_or(0)) == 1) {
      store_run(b, access, b.vector(values), active);
    } else {
      store_lanes(b, access, b.vector(values), active);
    }
  };
  b.take_path(access.is_safe_to_store(), Odds::AlmostCertain, store_safely, [&] {
    twins != nullptr ? store_twins_by_host(context, *twins, values, active) : store_by_host(context, access, values);
  });
}

}  // namespace

Lanes load(Context& context, const ir::Node& node, const Mask& active) {
  Builder& b = context.builder;
  prefetch_next(context, ir::Access(node), active);
  Access access(context, node, active);
  Access* run = access.as_contiguous();
  const auto load_any_lanes = [&] {
    return b.select_path(
        run != nullptr ? run->is_safe() : b.getFalse(), Odds::Even, [&] { return load_vector(b, *run, active); },
        [&] { return load_guarded(context, access, active); });
  };
  // In all memory, `Op::Reachable` has vouched for the active lanes alone.
  const bool has_holes = context.plan.module.buffers[ir::Access(node).buffer_id()].name == ir::kAllMemoryName;
  Value* result = has_holes && !access.is_uniform()
                      ? b.select_path(active.all, Odds::Likely, load_any_lanes,
                                      [&] { return load_active_lanes(context, access, active); })
                      : load_any_lanes();
  return {node.type == Scalar::Bool ? b.to_bool(b.CreateIsNotNull(result)) : result};
}

Value* load_either(Context& context, const ir::Node& choice, const Mask& active, llvm::function_ref<Value*()> apart) {
  Builder& b = context.builder;
  if (choice.type == Scalar::Bool) return nullptr;
  if (b.width() == 1) {
    if (context.divergence.shape(choice.operands[0]).is_varying()) return nullptr;
    Access first(context, *choice.operands[1], active), second(context, *choice.operands[2], active);
    if (!first.is_uniform() || !second.is_uniform()) return nullptr;
    Value* condition = evaluate(context, choice.operands[0], active).value;
    const auto load_chosen = [&] {
      return b.CreateAlignedLoad(first.element(), b.CreateSelect(condition, first.address(), second.address()),
                                 std::min(first.alignment(), second.alignment()));
    };
    return b.select_path(b.both(first.is_safe(), second.is_safe()), Odds::AlmostCertain, load_chosen, apart);
  }
  const ir::Expr gather = as_one_gather(choice, context.divergence);
  if (!gather || context.plan.module.buffers[ir::Access(*gather).buffer_id()].name == ir::kAllMemoryName)
    return nullptr;
  Access access(context, *gather, active);
  return b.select_path(access.is_safe(), Odds::AlmostCertain, [&] { return load_vector(b, access, active); }, apart);
}

void store(Context& context, const ir::Perform& store, const Mask& active, const ir::Statement* twins) {
  Builder& b = context.builder;
  const Scalar type = store.operands[2]->type;
  Lanes values = evaluate(context, store.operands[2], active);
  if (type == Scalar::Bool)
    values.value = b.CreateZExt(b.from_bool(values.value), Builder::like(values.value, b.getInt8Ty()));
  if (!context.plan.placements[store.operands[0]->id].is_streamed) prefetch_next(context, ir::Access(store), active);
  Access access(context, store, active);
  Access* run = access.as_contiguous();
  b.take_path(
      run != nullptr ? run->is_safe() : b.getFalse(), Odds::Even, [&] { store_run(b, *run, b.vector(values), active); },
      [&] { store_guarded(context, access, values, active, twins); });
}

Lanes load_slowly(Context& context, const ir::Node& node, const Mask& active) {
  Access access(context, node, active);
  return {load_by_host(context, access)};
}

void store_slowly(Context& context, const ir::Perform& store, const Mask& active) {
  Access access(context, store, active);
  store_by_host(context, access, evaluate(context, store.operands[2], active));
}

void store_interleaved(Context& context, std::span<const ir::Statement> stores, const Mask& active) {
  Builder& b = context.builder;
  Access first(context, *stores.front().as<ir::Perform>(), active);
  Access last(context, *stores.back().as<ir::Perform>(), active);
  const bool is_run = first.element_stride() == static_cast<int64_t>(stores.size()) && last.is_linear();
  Vectors parts;
  for (const ir::Statement& part : stores)
    parts.push_back(b.vector(evaluate(context, part.as<ir::Perform>()->operands[2], active)));
  const auto store_all = [&] {
    // LLVM finds good shuffles for a register's worth of lanes, and poor ones for more.
    const int lanes = std::min<int>(b.width(), b.vector_bits() / first.element()->getScalarSizeInBits());
    for (int lane = 0; lane < b.width(); lane += lanes) {
      llvm::SmallVector<Value*, 4> pieces;
      for (Value* part : parts)
        pieces.push_back(b.CreateShuffleVector(part, llvm::createSequentialMask(lane, lanes, 0)));
      Value* run =
          b.CreateShuffleVector(llvm::concatenateVectors(b, pieces), llvm::createInterleaveMask(lanes, parts.size()));
      Value* address = b.CreateConstGEP1_64(first.element(), first.address(), lane * parts.size());
      first.tag(b.CreateAlignedStore(run, address, first.alignment()));
    }
  };
  const auto store_each = [&] {
    for (const ir::Statement& part : stores) store(context, *part.as<ir::Perform>(), active);
  };
  const bool has_masks = can_store_spaced(b, first);
  const auto store_together = [&] {
    b.take_path(has_masks ? active.all : b.getTrue(), Odds::Likely, store_all,
                [&] { store_spaced(b, first, parts, active); });
  };
  Value* is_safe =
      is_run ? b.both(has_masks ? b.getTrue() : active.all, b.both(first.is_safe(), last.is_safe())) : b.getFalse();
  if (is_run && first.has_gaps()) {
    for (const ir::Statement& part : stores.subspan(1, stores.size() - 2))
      is_safe = b.both(is_safe, Access(context, *part.as<ir::Perform>(), active).is_safe());
  }
  b.take_path(is_safe, Odds::Likely, store_together, store_each);
}

}  // namespace lanewise::cpu
