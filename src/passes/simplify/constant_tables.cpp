#include "passes/simplify/constant_tables.h"

#include <cstring>

#include "ir/access.h"

namespace lanewise::passes {

using namespace ir;

namespace {

uint64_t element_bits(const Buffer& table, Wide index) {
  uint64_t bits = 0;
  std::memcpy(&bits, table.contents.data() + index * size_of(table.element), size_of(table.element));
  return bits;
}

}  // namespace

Expr ConstantTables::simplify(const Expr& load) {
  const Access access(*load);
  if (access.buffer->op != Op::Buffer) return load;
  const Buffer& table = module_.buffers[access.buffer_id()];
  if (table.space != Space::Constant || access.type != table.element || access.unit != access.width()) return load;
  const Wide count = std::ssize(table.contents) / access.width();
  const Wide index = integer_value(access.offset).value_or(-1);
  const bool is_known = index >= 0 && index < count;
  if (access.type == Scalar::Float32 || access.type == Scalar::Float64) {
    if (!is_known) return load;
    const Scalar bits = access.width() == 4 ? Scalar::UInt32 : Scalar::UInt64;
    return bitcast(constant(bits, element_bits(table, index)), access.type);
  }
  if (!is_integer(access.type)) return load;
  if (is_known) return constant(access.type, element_bits(table, index));
  // A stray load gives 0.
  const auto [entry, is_new] = ranges_.try_emplace(access.buffer_id(), Interval{0, 0});
  const Interval whole = Interval::of(access.type);
  for (Wide k = 0; is_new && k < count; ++k) {
    const Wide bits = element_bits(table, k);
    const Wide value = bits > whole.high ? bits + 2 * whole.low : bits;
    entry->second = entry->second.join({value, value});
  }
  const Interval range = load->range.meet(entry->second);
  return range.empty() ? load : with_range(load, range);
}

}  // namespace lanewise::passes
