#include "codegen/llvm/transposed.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

#include "codegen/llvm/access.h"
#include "codegen/llvm/expressions.h"
#include "codegen/llvm/memory.h"
#include "codegen/llvm/windows.h"

namespace lanewise::cpu {

using analysis::kMostPieceBytes;
using analysis::Pieces;

namespace {

/// A piece is made of words: its elements, or groups of them that have 32 bits.
int word_bytes(const ir::Access& element) { return std::max(element.width(), 4); }

ir::Access whole_piece(const ir::Access& first, const Pieces& pieces) {
  const Scalar type = pieces.bytes == 4 ? Scalar::UInt32 : pieces.bytes == 8 ? Scalar::UInt64 : Scalar::Complex128;
  return {first.kind, first.buffer, first.offset, type, first.unit, first.site};
}

bool are_all_in_bounds(std::span<const ir::Statement* const> members) {
  return std::ranges::all_of(members, [](const ir::Statement* member) {
    return member->as<ir::Assign>() ? member->as<ir::Assign>()->value->in_bounds : member->as<ir::Perform>()->in_bounds;
  });
}

/// Transposes each square of words that the same 16 bytes of all `rows` make. No shuffle reaches outside its 16 bytes,
/// so each is one instruction on every processor.
Vectors transpose_squares(Builder& b, Vectors rows) {
  const int side = static_cast<int>(rows.size());
  const auto zip = [&](Value* x, Value* y, int half) {
    llvm::SmallVector<int> picks;
    for (int lane = 0; lane < b.width(); ++lane)
      picks.push_back(lane / side * side + half * side / 2 + lane % side / 2 + lane % 2 * b.width());
    return b.CreateShuffleVector(x, y, picks);
  };
  for (int round = 1; round < side; round *= 2) {
    Vectors next;
    for (int row = 0; row < side; ++row) next.push_back(zip(rows[row / 2], rows[row / 2 + side / 2], row % 2));
    rows = next;
  }
  return rows;
}

/// For each word of the piece, a vector with that of every lane.
Vectors load_words(Builder& b, Access& piece, int count, int bytes, const Mask& active) {
  // A gather instruction gains nothing on addresses that need no finding, or on wide pieces.
  if (count == 1) return {load_vector(b, piece, active, !piece.is_linear())};
  if (count * bytes < kMostPieceBytes) {
    Value* both = b.CreateBitCast(load_vector(b, piece, active, false),
                                  llvm::FixedVectorType::get(b.getInt32Ty(), 2 * b.width()));
    return {b.CreateShuffleVector(both, llvm::createStrideMask(0, 2, b.width())),
            b.CreateShuffleVector(both, llvm::createStrideMask(1, 2, b.width()))};
  }
  llvm::Type* type = llvm::FixedVectorType::get(b.getIntNTy(8 * bytes), count);
  const auto address_of = piece.addresses(true);
  Vectors rows;
  for (int row = 0; row < count; ++row) {
    llvm::SmallVector<Value*> parts;
    for (int lane = row; lane < b.width(); lane += count)
      parts.push_back(piece.tag(b.CreateAlignedLoad(type, address_of(b.getInt64(lane)), llvm::Align(1))));
    rows.push_back(parts.size() == 1 ? parts[0] : llvm::concatenateVectors(b, parts));
  }
  return transpose_squares(b, rows);
}

/// The same, but reads nothing for idle lanes.
Vectors load_active_words(Builder& b, Access& piece, int count, int bytes, const Mask& active) {
  llvm::Type* word = b.getIntNTy(8 * bytes);
  llvm::SmallVector<llvm::AllocaInst*, 4> slots(count);
  for (llvm::AllocaInst*& slot : slots) {
    slot = b.slot(b.vector_of(word));
    b.CreateStore(llvm::Constant::getNullValue(b.vector_of(word)), slot);
  }
  const auto address_of = piece.addresses(false);
  b.for_each_lane(b.bits(active), [&](Value* lane) {
    Value* start = address_of(lane);
    for (int k = 0; k < count; ++k) {
      b.CreateStore(piece.tag(b.CreateAlignedLoad(word, b.at(start, int64_t{k} * bytes), llvm::Align(1))),
                    b.CreateGEP(word, slots[k], lane));
    }
  });
  Vectors words;
  for (llvm::AllocaInst* slot : slots) words.push_back(b.load(slot));
  return words;
}

void store_words(Builder& b, Access& piece, const Vectors& words, int bytes, const Mask& active) {
  const int count = static_cast<int>(words.size());
  if (count == 1) return store_lanes(b, piece, words[0], active);
  if (count * bytes < kMostPieceBytes) {
    Value* both = b.CreateShuffleVector(words[0], words[1], llvm::createInterleaveMask(b.width(), 2));
    return store_lanes(b, piece, b.CreateBitCast(both, b.vector_type(Scalar::UInt64)), active);
  }
  const Vectors rows = transpose_squares(b, words);
  const auto address_of = piece.addresses(false);
  const auto store_piece = [&](Value* lane, Value* contents) {
    piece.tag(b.CreateAlignedStore(contents, address_of(lane), llvm::Align(1)));
  };
  const auto store_all = [&] {
    for (int lane = 0; lane < b.width(); ++lane) {
      store_piece(b.getInt64(lane), b.CreateShuffleVector(rows[lane % count],
                                                          llvm::createSequentialMask(lane / count * count, count, 0)));
    }
  };
  b.take_path(active.all, Odds::Likely, store_all, [&] {
    Value* staged = b.stage(llvm::concatenateVectors(b, rows));
    llvm::Type* word = b.getIntNTy(8 * bytes);
    b.for_each_lane(b.bits(active), [&](Value* lane) {
      Value* row = b.CreateAnd(lane, count - 1);
      Value* start = b.CreateAdd(b.CreateMul(row, b.getInt64(b.width())), b.CreateSub(lane, row));
      store_piece(lane, b.CreateAlignedLoad(llvm::FixedVectorType::get(word, count), b.CreateGEP(word, staged, start),
                                            llvm::Align(1)));
    });
  });
}

}  // namespace

std::vector<Value*> load_pieces(Context& context, std::span<const ir::Statement* const> members, const Pieces& pieces,
                                const Mask& active) {
  Builder& b = context.builder;
  const auto load_of = [&](size_t k) -> const ir::Node& { return *members[k]->as<ir::Assign>()->value; };
  const ir::Access first(load_of(0));
  ir::Access whole = whole_piece(first, pieces);
  const bool is_filled = (pieces.places.back() + 1) * first.width() == pieces.bytes;
  whole.in_bounds = is_filled && are_all_in_bounds(members);
  Access piece(context, whole, active);

  std::vector<llvm::AllocaInst*> results(members.size());
  for (llvm::AllocaInst*& result : results) result = b.slot(b.vector_type(first.type));
  const int bytes = word_bytes(first);
  const int count = pieces.bytes / bytes;
  const auto take_results = [&](const Vectors& words) {
    for (size_t k = 0; k < members.size(); ++k) {
      const int start = pieces.places[k] * first.width();
      Value* bits = start % bytes == 0 ? words[start / bytes] : b.CreateLShr(words[start / bytes], 8 * (start % bytes));
      bits = b.CreateTrunc(bits, b.vector_of(b.getIntNTy(8 * first.width())));
      b.CreateStore(b.CreateBitCast(bits, b.vector_type(first.type)), results[k]);
    }
  };
  const auto load_together = [&] {
    const auto apart = [&] { return load_words(b, piece, count, bytes, active); };
    take_results(count == 1 ? apart() : load_nearby(b, piece, count, bytes, active, apart));
  };
  const auto load_each = [&] {
    // A piece with room to spare reaches past the array's last element, which is no rare thing in a small one.
    const bool is_rare = (is_filled || piece.is_linear()) && !piece.has_gaps();
    for (size_t k = 0; k < members.size(); ++k) {
      b.CreateStore(b.vector((is_rare ? load_slowly : load)(context, load_of(k), active)), results[k]);
    }
  };
  b.take_path(piece.is_safe(), Odds::AlmostCertain, load_together, [&] {
    b.take_path(
        piece.is_safe_in_active_lanes(), Odds::Likely,
        [&] { take_results(load_active_words(b, piece, count, bytes, active)); }, load_each);
  });
  std::vector<Value*> values;
  values.reserve(results.size());
  for (llvm::AllocaInst* result : results) values.push_back(b.load(result));
  return values;
}

void store_pieces(Context& context, std::span<const ir::Statement* const> members, const Pieces& pieces,
                  const Mask& active) {
  Builder& b = context.builder;
  const ir::Access first(*members.front()->as<ir::Perform>());
  ir::Access whole = whole_piece(first, pieces);
  whole.in_bounds = are_all_in_bounds(members);
  Access piece(context, whole, active);
  const auto store_together = [&] {
    const int bytes = word_bytes(first);
    Vectors words;
    for (size_t k = 0; k < members.size(); ++k) {
      Value* bits = b.vector(evaluate(context, members[k]->as<ir::Perform>()->operands[2], active));
      bits = b.CreateBitCast(bits, b.vector_of(b.getIntNTy(8 * first.width())));
      bits = b.CreateZExt(bits, b.vector_of(b.getIntNTy(8 * bytes)));
      const size_t start = k * first.width() % bytes;
      words.push_back(start == 0 ? bits : b.CreateOr(words.pop_back_val(), b.CreateShl(bits, 8 * start)));
    }
    store_words(b, piece, words, bytes, active);
  };
  b.take_path(piece.is_safe_to_store(), Odds::AlmostCertain, store_together, [&] {
    for (const ir::Statement* member : members) {
      const ir::Perform& single = *member->as<ir::Perform>();
      piece.has_gaps() ? store(context, single, active) : store_slowly(context, single, active);
    }
  });
}

}  // namespace lanewise::cpu
