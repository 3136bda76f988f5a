// Shared, local and constant arrays, and atomics.
#include <algorithm>
#include <bit>

#include "frontend/python/arrays.h"
#include "frontend/python/intrinsics/emulation.h"
#include "frontend/python/intrinsics/invocation.h"
#include "frontend/python/pointers.h"

namespace lanewise::frontend {
namespace {

/// Far above any device's, which a launch checks. It keeps sizes from overflowing.
constexpr int64_t kMaxSharedBytes = int64_t{1} << 30;
constexpr int64_t kMaxAlignment = 4096;

std::vector<Expr> constant_shape(Invocation& call, Space space) {
  std::vector<Expr> extents;
  for (const Value& item : call[0].type.as(Form::Tuple) ? items_of(call[0]) : std::vector{call[0]}) {
    const Value extent = plain(call.builder, item);
    if (!extent.type.is<Scalar>() || !is_integer(extent.scalar())) call.reject(0, "an integer or a tuple of integers");
    const std::optional<ir::Wide> known = call.builder.required_integer(extent.real());
    if (!known) {
      call.reject(0, "a constant",
                  cat("use literals, globals, or variables that are assigned once",
                      space == Space::Shared ? "; for a size chosen at launch, use shape 0 and give the bytes as the "
                                               "launch's fourth parameter"
                                             : ""));
    }
    if (*known < 0 || *known > kMaxSharedBytes) call.reject(0, *known < 0 ? "no negative size" : "a smaller size");
    extents.push_back(ir::int64(static_cast<int64_t>(*known)));
  }
  return extents;
}

Value declare_array(Invocation& call, Space space) {
  std::vector<Expr> extents = constant_shape(call, space);
  const DType element = call.dtype(1);
  ir::Buffer buffer{.name = {},
                    .space = space,
                    .element = part_of(element.scalar()),
                    .bytes = element.size(),
                    .owner = call.builder.owner.id,
                    .span = call.builder.focus.span};
  const int64_t limit = space == Space::Local ? kMaxLocalBytes : kMaxSharedBytes;
  for (const Expr& extent : extents) {
    buffer.bytes *= static_cast<int64_t>(*ir::integer_value(extent));
    if (buffer.bytes > limit)
      call.reject(0, cat("a size of at most ", limit >> 10, " KiB"), "pass a device array in instead");
  }
  if (call.has(2)) {
    const int64_t alignment = call.constant(2);
    if (alignment < 8 || alignment > kMaxAlignment || !std::has_single_bit(static_cast<uint64_t>(alignment))) {
      call.reject(2, cat("a power of two from 8 to ", kMaxAlignment));
    }
    buffer.alignment = std::max(buffer.alignment, static_cast<int>(alignment));
  }
  if (buffer.bytes == 0) {
    if (space == Space::Local || extents.size() != 1 || element.size() == 0) call.reject(0, "a size above 0");
    buffer.is_dynamic = true;
    extents[0] = compute(Op::Quotient, ir::position(Op::DynamicSharedBytes), ir::int64(element.size()));
  }
  const ArrayType type = {element, 1, Order::C, element.alignment(), space};
  const Expr units = ir::int64(buffer.alignment / type.unit);
  const LocalArrays::Memory memory =
      space == Space::Local
          ? call.builder.local_arrays.allocate(std::move(buffer))
          : LocalArrays::Memory{ir::buffer(call.builder.program.buffer(std::move(buffer))), ir::int64(0)};
  return array_value(dense_view(type, memory.buffer, memory.offset * units, std::move(extents)));
}

Value copy_array(Invocation& call) {
  const View source = call.array(0);
  const auto is_known = [&](const Expr& extent) { return call.builder.required_integer(extent).has_value(); };
  if (!std::ranges::all_of(source.extents, is_known))
    call.reject(0, "an array of a constant shape", "a kernel cannot allocate; assign it to a slice of another array");
  const ir::Span& span = call.builder.focus.span;
  Value copy = invoke(call.builder, *find_intrinsic("cuda.local.array"),
                      {{tuple_of_numbers(source.extents), span}, {{source.type.element}, span}});
  write(call.builder, view_of(copy), call[0]);
  return copy;
}

View element_at(Invocation& call, const Value& index) {
  if (call[0].type.as(Form::Pointer)) return pointee(call.builder, call[0], index);
  const View array = call.array(0);
  std::vector<Value> indices = index.type.as(Form::Tuple) ? items_of(index) : std::vector{index};
  for (Value& item : indices) {  // Here, unlike in a subscript, numba takes a float.
    if (item.type.is<Scalar>() && is_float(item.scalar())) item = convert(call.builder, item, Scalar::Int64);
  }
  View place = index_view(call.builder, array, tuple(std::move(indices)));
  if (!place.extents.empty()) {
    call.reject(1,
                cat(array.type.ndim == 1 ? "an integer" : cat("a tuple of ", array.type.ndim, " integers"),
                    ", one for each dimension,"),
                array.type.ndim == 1 ? "" : "write them in parentheses, as in (i, j)");
  }
  return place;
}

/// `first_operand` is the position of the first argument after the array and its index.
Value atomic(Invocation& call, Op op, const Value& index, size_t first_operand) {
  const View place = element_at(call, index);
  const Scalar type = place.type.element.scalar();
  const bool unsigned_only = op == Op::AtomicInc || op == Op::AtomicDec;
  const bool takes_floats = ir::info(op).signature.result.allows(Scalar::Float32);
  const bool fits = unsigned_only ? is_unsigned(type) : is_integer(type) || (takes_floats && is_float(type));
  if (!fits || size_of(type) < 4) {
    call.reject(0,
                cat("an array of 32 or 64-bit ", unsigned_only  ? "unsigned integers"
                                                 : takes_floats ? "integers or floats"
                                                                : "integers"),
                is_complex(type) ? "update its .real and .imag views separately" : "");
  }
  if (place.type.space == Space::Local)
    call.reject(0, "a global or shared array", "no other thread can see a local array, so a plain update will do");
  if (place.type.unit < size_of(type)) call.reject(0, "an aligned array");
  require_writable(call.builder, place);
  if (is_integer(type) && op == Op::AtomicNanMin) op = Op::AtomicMin;
  if (is_integer(type) && op == Op::AtomicNanMax) op = Op::AtomicMax;
  std::vector<Expr> operands = {place.buffer, place.offset, call.as(first_operand, type)};
  if (op == Op::AtomicCas) operands.push_back(call.as(first_operand + 1, type));
  return number(call.builder.perform(type, op, std::move(operands), place.type.unit));
}

void add_atomics(Table& table) {
  using Row = std::pair<std::string, Op>;
  for (const auto& [name, op] : {Row{"add", Op::AtomicAdd},
                                 {"sub", Op::AtomicSub},
                                 {"min", Op::AtomicMin},
                                 {"max", Op::AtomicMax},
                                 {"nanmin", Op::AtomicNanMin},
                                 {"nanmax", Op::AtomicNanMax},
                                 {"and_", Op::AtomicAnd},
                                 {"or_", Op::AtomicOr},
                                 {"xor", Op::AtomicXor},
                                 {"inc", Op::AtomicInc},
                                 {"dec", Op::AtomicDec},
                                 {"exch", Op::AtomicExchange}}) {
    table.add("cuda.atomic." + name, "ary idx val",
              [op = op](Invocation& call) { return atomic(call, op, call[1], 2); });
  }
  table.add("cuda.atomic.cas", "ary idx old val",
            [](Invocation& call) { return atomic(call, Op::AtomicCas, call[1], 2); });
  table.add("cuda.atomic.compare_and_swap", "ary old val", [](Invocation& call) {
    if (call.array(0).type.ndim != 1) call.reject(0, "an array of one dimension", "cuda.atomic.cas takes an index");
    return atomic(call, Op::AtomicCas, number(ir::int64(0)), 1);
  });
}

/// Only global memory has the caches that a hint is about.
Value hinted_access(Invocation& call, const std::string& name) {
  Builder& builder = call.builder;
  const View place = element_at(call, call[1]);
  const Scalar type = place.type.element.scalar();
  if (place.type.element.record() || !(is_integer(type) || is_float(type)))
    call.reject(0, "an array of integers or floats");
  const bool loads = name.starts_with("ld");
  if (place.type.space != Space::Global || place.type.unit != size_of(type)) {
    if (loads) return read(builder, place);
    write(builder, place, call.number(2));
    return {};
  }
  const ir::Instruction& instruction = *ir::instruction_named(cat(name, ".b", 8 * size_of(type)));
  if (loads) return number(emit_copy(builder, instruction, place, 1)[0]);
  emit_copy(builder, instruction, place, 1, {call.as(2, type)});
  return {};
}

}  // namespace

void add_memory(Table& table) {
  table.add("cuda.shared.array", "shape dtype alignment?",
            [](Invocation& call) { return declare_array(call, Space::Shared); });
  table.add("cuda.local.array", "shape dtype alignment?",
            [](Invocation& call) { return declare_array(call, Space::Local); });
  table.add("cuda.const.array_like", "ndarray", [](Invocation& call) {
    if (call.array(0).type.space != Space::Constant)
      call.reject(0, "a NumPy array that is a global or closure variable");
    return call[0];
  });
  for (const std::string name : {"ldca", "ldcg", "ldcs", "ldlu", "ldcv", "stwb", "stcg", "stcs", "stwt"}) {
    table.add("cuda." + name, name.starts_with("ld") ? "array i" : "array i value",
              [name](Invocation& call) { return hinted_access(call, name); });
  }
  table.add("array.copy", "self", copy_array);
  table.add("numpy.copy", "a", copy_array);
  add_atomics(table);
}

}  // namespace lanewise::frontend
