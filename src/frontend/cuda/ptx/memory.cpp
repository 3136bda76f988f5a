// PTX's loads, stores, atomics and fences.
#include "frontend/cuda/ptx/instruction.h"
#include "ir/addresses.h"

namespace lanewise::frontend::cuda::ptx {
namespace {

Op take_fence(Instruction& in, Op unless_given = Op::FenceDevice) {
  const std::string_view scope = in.take({"cta", "cluster", "gpu", "gl", "sys"});
  return scope.empty()    ? unless_given
         : scope == "cta" ? Op::FenceBlock
         : scope == "sys" ? Op::FenceSystem
                          : Op::FenceDevice;
}

/// Emits an access between the fences that its `.acquire` or `.release` asks for.
void in_order(Instruction& in, const std::function<void(std::string_view order)>& access) {
  const std::string_view order = in.take({"weak", "relaxed", "acquire", "release", "acq_rel", "volatile", "cv"});
  const Op fence = take_fence(in);
  in.take("mmio");
  if (order == "release" || order == "acq_rel") in.perform(fence);
  in.surroundings.is_system_wide = fence == Op::FenceSystem;
  access(order);
  in.surroundings.is_system_wide = false;
  if (order == "acquire" || order == "acq_rel") in.perform(fence);
}

/// A GPU moves 16 aligned bytes at once, and CUB relies on it. Here a reader tries again if such a store was under way.
void move_two_words(Instruction& in, const Value& address, std::span<Value> words, bool stores) {
  const Value begun = in.surroundings.wide_store_counts(), ended = begun + 4;
  if (stores) {
    in.surroundings.atomic(Op::AtomicAdd, begun, {u32(1)});
    for (const int i : {0, 1}) in.surroundings.atomic(Op::AtomicExchange, address + 8 * i, {words[i]});
    in.surroundings.atomic(Op::AtomicAdd, ended, {u32(1)});
    return;
  }
  const ir::Block attempt = in.surroundings.block([&] {
    const Value before = load_atomically(in, Scalar::UInt32, ended);
    for (const int i : {0, 1}) words[i] = load_atomically(in, Scalar::UInt64, address + 8 * i);
    in.when(equals(load_atomically(in, Scalar::UInt32, begun), before), [&] { in.surroundings.emit({ir::Break{}}); });
  });
  in.surroundings.emit({ir::While{ir::boolean(true), attempt}});
}

/// All the parts of a vector together, which have 4, 8 or 16 bytes.
void move_atomically(Instruction& in, const Value& address, std::span<const Operand> parts, Scalar type, bool stores) {
  const size_t bits = 8 * size_of(type), total = bits * parts.size();
  const Scalar word = total == 32 ? Scalar::UInt32 : Scalar::UInt64, piece = integer_of(static_cast<int>(bits));
  std::vector<Value> words(2, ir::constant(word, 0));
  for (size_t i = 0; stores && i < parts.size(); ++i) {
    words[i * bits / 64] = words[i * bits / 64] | in.read(parts[i], type).as(piece).to(word) << i * bits % 64;
  }
  if (total == 128) {
    in.when(differs(address & 15, 0), [&] { in.surroundings.raise(716, "this access is not aligned to 16 bytes"); });
    move_two_words(in, address, words, stores);
  } else if (stores) {
    in.surroundings.atomic(Op::AtomicExchange, address, {words[0]});
  } else {
    words[0] = load_atomically(in, word, address);
  }
  for (size_t i = 0; !stores && i < parts.size(); ++i) {
    in.write(parts[i], (words[i * bits / 64] >> i * bits % 64).to(piece).as(type));
  }
}

void load_or_store(Instruction& in) {
  const bool stores = in.name() == "st";
  const Value address = in.address(stores ? 0 : 1, take_space(in));
  const std::string_view vector = in.take({"v2", "v4", "v8"});
  const Scalar type = in.take_type().scalar;
  const std::span<const Operand> parts = in.parts(stores ? 1 : 0, vector.empty() ? 1 : vector[1] - '0');
  const int bytes = size_of(type) * static_cast<int>(parts.size());
  take_cache_hints(in);
  in_order(in, [&](std::string_view order) {
    const bool is_strong = !order.empty() && order != "weak";
    if (is_strong && order != "volatile" && order != "cv" && bytes >= 4 && bytes <= 16 && type != Scalar::Bool) {
      return move_atomically(in, address, parts, type, stores);
    }
    for (size_t i = 0; i < parts.size(); ++i) {
      const Value at = address + i * size_of(type);
      const int alignment = i == 0 ? bytes : size_of(type);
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
  in_order(in, [&](std::string_view) {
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

}  // namespace

std::string_view take_space(Instruction& in) {
  return in.take({"global", "shared", "shared::cta", "shared::cluster", "local", "const"});
}

void take_cache_hints(Instruction& in) {
  in.take({"ca", "cg", "cs", "lu", "wb", "wt"});
  in.take("nc");
  in.take_prefixed("L1");
  in.take_prefixed("L2");
}

Value load_atomically(Instruction& in, Scalar type, const Value& address) {
  return in.surroundings.atomic(Op::AtomicOr, address, {ir::constant(type, 0)});
}

void add_memory_instructions(Table& table) {
  table["ld"] = table["ldu"] = table["st"] = load_or_store;
  table["atom"] = table["red"] = atomic_instruction;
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
