// PTX's loads, stores, atomics, asynchronous copies and memory barriers. A copy is complete at once, which is one of
// the orders that a GPU allows.
#include "frontend/cuda/ptx/instruction.h"
#include "ir/addresses.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

std::string_view take_space(Instruction& in) {
  return in.take({"global", "shared", "shared::cta", "shared::cluster", "local", "const"});
}

void take_cache_hints(Instruction& in) {
  in.take({"ca", "cg", "cs", "lu", "wb", "wt"});
  in.take("nc");
  in.take_prefixed("L1");
  in.take_prefixed("L2");
}

Op take_fence(Instruction& in, Op unless_given = Op::FenceDevice) {
  const std::string_view scope = in.take({"cta", "cluster", "gpu", "gl", "sys"});
  return scope.empty()    ? unless_given
         : scope == "cta" ? Op::FenceBlock
         : scope == "sys" ? Op::FenceSystem
                          : Op::FenceDevice;
}

/// Emits an access between the fences that its `.acquire` or `.release` asks for.
void in_order(Instruction& in, const std::function<void(bool is_strong)>& access) {
  const std::string_view order = in.take({"weak", "relaxed", "acquire", "release", "acq_rel", "volatile", "cv"});
  const Op fence = take_fence(in);
  in.take("mmio");
  if (order == "release" || order == "acq_rel") in.perform(fence);
  access(!order.empty() && order != "weak");
  if (order == "acquire" || order == "acq_rel") in.perform(fence);
}

void load_or_store(Instruction& in) {
  const bool stores = in.name() == "st";
  const Value address = in.address(stores ? 0 : 1, take_space(in));
  const std::string_view vector = in.take({"v2", "v4", "v8"});
  const Scalar type = in.take_type().scalar;
  const std::span<const Operand> parts = in.parts(stores ? 1 : 0, vector.empty() ? 1 : vector[1] - '0');
  take_cache_hints(in);
  in_order(in, [&](bool is_strong) {
    for (size_t i = 0; i < parts.size(); ++i) {
      const Value at = address + i * size_of(type);
      const int alignment = size_of(type) * (i == 0 ? static_cast<int>(parts.size()) : 1);
      if (stores) {
        in.surroundings.store(at, in.read(parts[i], type), alignment, is_strong);
      } else {
        in.write(parts[i], in.keep(in.surroundings.load(type, at, alignment, is_strong)));
      }
    }
  });
}

/// For what the IR has no atomic for: swaps the value until no other thread came between.
Value update_by_swaps(Instruction& in, const Value& address, const Type& type,
                      const std::function<Value(const Value&)>& update) {
  const Value seen = in.keep(u32(0).to(integer_of(type.bits())));
  const ir::Block attempt = in.surroundings.block([&] {
    const Value wanted = update(seen.as(type.scalar)).as(seen.type());
    const Value found = in.surroundings.atomic(Op::AtomicCas, address, {seen, wanted});
    in.when(equals(found, seen), [&] { in.surroundings.emit({ir::Break{}}); });
    in.assign(seen, found);
  });
  in.surroundings.emit({ir::While{ir::boolean(true), attempt}});
  return seen;
}

Value atomic_update(Instruction& in, const Value& address, const Type& type, const Value& value) {
  if (in.take("cas")) return in.surroundings.atomic(Op::AtomicCas, address, {value, in.read(3, type.scalar)});
  if (type.is_real() && type.element().bits() == 16 && in.take("add")) {
    return update_by_swaps(in, address, type, [&](const Value& old) {
      return for_numbers(in, type, {old, value}, [](const std::vector<Value>& x) { return x[0] + x[1]; });
    });
  }
  constexpr std::pair<std::string_view, Op> kAtomics[] = {
      {"add", Op::AtomicAdd}, {"min", Op::AtomicMin}, {"max", Op::AtomicMax},
      {"and", Op::AtomicAnd}, {"or", Op::AtomicOr},   {"xor", Op::AtomicXor},
      {"inc", Op::AtomicInc}, {"dec", Op::AtomicDec}, {"exch", Op::AtomicExchange}};
  for (const auto& [name, op] : kAtomics) {
    if (!type.is_pair && ir::info(op).signature.result.allows(type.scalar) && in.take(name)) {
      return in.surroundings.atomic(op, address, {value});
    }
  }
  in.refuse();
}

void atomic_instruction(Instruction& in) {
  const size_t first = in.name() == "atom" ? 1 : 0;
  const Value address = in.address(first, take_space(in));
  const std::string_view vector = in.take({"v2", "v4"});
  const Type type = in.take_type();
  const std::span<const Operand> values = in.parts(first + 1, vector.empty() ? 1 : vector[1] - '0');
  in.take("noftz");
  take_cache_hints(in);
  in_order(in, [&](bool) {
    const bool adds_floats = !vector.empty() && type.name == "f32" && in.take("add");
    if (!vector.empty() && !adds_floats) in.refuse();
    for (size_t i = 0; i < values.size(); ++i) {
      const Value value = in.read(values[i], type.scalar);
      const Value old = adds_floats ? Value(in.surroundings.atomic(Op::AtomicAdd, address + 4 * i, {value}))
                                    : atomic_update(in, address, type, value);
      if (first == 1) in.write(in.parts(0, values.size())[i], old);
    }
  });
}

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
    const Value word = in.keep(in.surroundings.load(Scalar::UInt64, in.address(1, space), 8, true));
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

void add_memory_instructions(Table& table) {
  table["ld"] = table["ldu"] = table["st"] = load_or_store;
  table["atom"] = table["red"] = atomic_instruction;
  table["mbarrier"] = barrier_in_memory;
  table["cp"] = copy_asynchronously;
  table["membar"] = table["fence"] = [](Instruction& in) {
    // Proxies order what is asynchronous on a GPU, and is not here.
    if (in.take("proxy")) return in.take_prefixed("");
    in.take("mbarrier_init");
    in.take({"sc", "acq_rel", "acquire", "release"});
    in.perform(take_fence(in));
  };
  table["prefetch"] = table["prefetchu"] = table["applypriority"] = table["discard"] = [](Instruction& in) {
    take_space(in);
    take_cache_hints(in);
  };
  table["createpolicy"] = [](Instruction& in) {
    in.take_prefixed("");
    in.write(ir::int64(0));
  };
  table["cvta"] = [](Instruction& in) {
    const std::string_view space = take_space(in);
    in.take_integer_type();
    const Value address = in.read(1, Scalar::Int64);
    const bool has_window = space.starts_with("shared") || space == "local";
    in.write(in.take("to") ? (has_window ? address.to(Scalar::UInt32) : address) : generic_address(address, space));
  };
  table["isspacep"] = [](Instruction& in) {
    const std::string_view space = take_space(in);
    const Value address = in.read(1, Scalar::Int64);
    if (space == "const" || space.empty()) in.refuse();
    const int64_t window = space == "local" ? ir::kLocalWindow : ir::kSharedWindow;
    in.write(space == "global" ? address < ir::kSharedWindow : equals(address & -ir::kWindowBytes, window));
  };
}

}  // namespace lanewise::frontend::cuda::ptx
