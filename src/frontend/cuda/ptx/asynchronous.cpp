// PTX's asynchronous copies, and the barriers in memory that wait for them. A copy is complete at once, which is one of
// the orders that a GPU allows.
#include "frontend/cuda/ptx/instruction.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

/// An `mbarrier` is one word: the arrivals that are pending, the bytes that are (plus a bias, as they may arrive before
/// they are expected), the arrivals that each phase expects, and the parity of the phase.
constexpr int kBytesShift = 20, kExpectedShift = 42, kPhaseShift = 63;
constexpr uint64_t kNothingPending = uint64_t{1} << (kExpectedShift - 1), kArrivalsMask = (1 << kBytesShift) - 1;

/// Adds to the fields, and starts the next phase if nothing is then pending. Gives the word as it was.
Value advance_barrier(Instruction& in, const Value& barrier, const Value& change) {
  in.perform(Op::FenceBlock);
  const Value old = in.surroundings.atomic(Op::AtomicAdd, barrier, {change}), now = in.keep(old + change);
  in.when(equals(now & (2 * kNothingPending - 1), kNothingPending), [&] {
    const Value next = ((now >> kExpectedShift) & kArrivalsMask) | uint64_t{1} << kPhaseShift;
    in.surroundings.atomic(Op::AtomicAdd, barrier, {next});
  });
  return old;
}

void barrier_in_memory(Instruction& in) {
  const std::string_view space = take_space(in);
  const auto count = [&](size_t index) { return in.read(index, Scalar::UInt32).to(Scalar::UInt64); };
  in.take("b64");
  in.take({"release", "acquire", "relaxed"});
  in.take({"cta", "cluster"});
  if (in.take("init")) {
    in.surroundings.store(in.address(0, space), count(1) | kNothingPending | count(1) << kExpectedShift, 8, false);
  } else if (const std::string_view arrival = in.take({"arrive", "arrive_drop"}); !arrival.empty()) {
    in.take("noComplete");
    const bool expects = in.take("expect_tx");
    const Value arrivals = expects || in.operand_count() < 3 ? u32(1).to(Scalar::UInt64) : count(2);
    Value change = expects ? (count(2) << kBytesShift) - arrivals : -arrivals;
    if (arrival == "arrive_drop") change = change - (arrivals << kExpectedShift);
    in.write(advance_barrier(in, in.address(1, space), change));
  } else if (const std::string_view bytes = in.take({"expect_tx", "complete_tx"}); !bytes.empty()) {
    advance_barrier(in, in.address(0, space), (bytes == "expect_tx" ? count(1) : -count(1)) << kBytesShift);
  } else if (!in.take({"test_wait", "try_wait"}).empty()) {
    const Value phase = in.take("parity") ? count(2) & 1 : in.read(2, Scalar::UInt64) >> kPhaseShift;
    const Value word = load_atomically(in, Scalar::UInt64, in.address(1, space));
    in.perform(Op::FenceBlock);
    in.write(differs(word >> kPhaseShift, phase));
  } else if (!in.take("inval")) {
    in.refuse();
  }
}

void copy_in_bulk(Instruction& in, const Value& to, const Value& from, const Value& bytes) {
  in.repeat(bytes >> 4, [&](const Value& piece) {
    for (const int half : {0, 8}) {
      const Value offset = piece.to(Scalar::Int64) * 16 + half;
      in.surroundings.store(to + offset, in.surroundings.load(Scalar::UInt64, from + offset, 16 - half, false),
                            16 - half, false);
    }
  });
}

/// Bytes beyond the source's size, if one is given, become zero.
void copy_piece(Instruction& in, bool has_policy) {
  const Value to = in.address(0, "shared"), from = in.address(1, "global");
  const int bytes = static_cast<int>(in.read_constant(2));
  if (bytes != 4 && bytes != 8 && bytes != 16) in.refuse("a size other than 4, 8 or 16");
  Value given = u32(bytes);
  if (in.operand_count() > (has_policy ? 4 : 3)) {
    given = in.is_predicate(3) ? select(in.read(3, Scalar::Bool), u32(0), bytes) : in.read(3, Scalar::UInt32);
  }
  const auto for_words = [&](const std::function<Value(int, int)>& word) {
    for (int at = 0; at < bytes; at += 4) {
      in.surroundings.store(to + at, word(at, at == 0 ? bytes : 4), at == 0 ? bytes : 4, false);
    }
  };
  const auto whole = [&] {
    for_words([&](int at, int alignment) { return in.surroundings.load(Scalar::UInt32, from + at, alignment, false); });
  };
  if (ir::is_constant(given, bytes)) return whole();
  in.when(given >= bytes, whole, [&] {
    for_words([](int, int) { return u32(0); });
    in.repeat(given, [&](const Value& at) {
      in.surroundings.store(to + at, in.surroundings.load(Scalar::UInt8, from + at, 1, false), 1, false);
    });
  });
}

void copy_asynchronously(Instruction& in) {
  if (!in.take("async")) in.refuse();
  const bool is_bulk = in.take("bulk"), has_policy = in.take("L2::cache_hint");
  if (in.take("tensor")) in.refuse();
  take_cache_hints(in);
  if (!in.take({"commit_group", "wait_group", "wait_all"}).empty()) {
    in.take("read");
  } else if (in.take("mbarrier") && in.take("arrive") && in.take("b64")) {
    const Value barrier = in.address(0, take_space(in));
    if (in.take("noinc")) advance_barrier(in, barrier, ir::constant(Scalar::UInt64, -1));
  } else if (!in.take("global") || !take_space(in).starts_with("shared")) {
    in.refuse();
  } else if (!is_bulk) {
    copy_piece(in, has_policy);
  } else if (in.take("bulk_group")) {
    copy_in_bulk(in, in.address(0, "global"), in.address(1, "shared"), in.read(2, Scalar::UInt32));
  } else if (in.take("mbarrier::complete_tx::bytes")) {
    const Value bytes = in.read(2, Scalar::UInt32);
    copy_in_bulk(in, in.address(0, "shared"), in.address(1, "global"), bytes);
    advance_barrier(in, in.address(3, "shared"), -bytes.to(Scalar::UInt64) << kBytesShift);
  } else {
    in.refuse();
  }
}

}  // namespace

void add_asynchronous_instructions(Table& table) {
  table["mbarrier"] = barrier_in_memory;
  table["cp"] = copy_asynchronously;
}

}  // namespace lanewise::frontend::cuda::ptx
