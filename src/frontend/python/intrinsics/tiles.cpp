// Layouts, and the operations of `lanewise.ops`.
#include <algorithm>

#include "frontend/python/arrays.h"
#include "frontend/python/intrinsics/emulation.h"
#include "frontend/python/intrinsics/invocation.h"
#include "frontend/python/sequences.h"
#include "layout/block_copies.h"

namespace lanewise::frontend {
namespace {

using layout::BlockCopy;
using layout::kSubGroupSize;

/// The alignment and the least width, in bytes, of the array of a block copy.
constexpr int64_t kSurfaceBytes = 64;

/// `shape` and `stride` are constants, so all that remains is the arithmetic that one would write by hand.
Expr offset_in(Builder& builder, const Value& shape, const Value& stride, const Value& given) {
  const Value coordinate = plain(builder, given);
  Expr offset = ir::int64(0);
  if (coordinate.type.as(Form::Tuple)) {
    const auto modes_of = [](const Value& value) {
      return value.type.is<Scalar>() ? std::vector{value} : items_of(value);
    };
    const std::vector<Value> items = items_of(coordinate), shapes = modes_of(shape), strides = modes_of(stride);
    if (items.size() == 1) return offset_in(builder, shape, stride, items[0]);
    if (items.size() != shapes.size()) {
      builder.fail(cat("this coordinate has ", counted(items.size(), "item"), " where the layout has ",
                       counted(shapes.size(), "mode")),
                   "give one integer for each mode, or one for them all");
    }
    for (size_t k = 0; k < items.size(); ++k) offset = offset + offset_in(builder, shapes[k], strides[k], items[k]);
    return offset;
  }
  if (!coordinate.type.is<Scalar>() || !is_integral(coordinate.scalar()))
    builder.fail(cat("a layout takes integers, not ", describe(coordinate.type)));
  const Expr index = builder.steady(ir::convert(coordinate.real(), Scalar::Int64));
  Expr weight = ir::int64(1);
  for (size_t k = 0; k < shape.parts.size(); ++k) {
    const Expr rest = compute(Op::FloorDiv, index, weight);
    offset = offset + (k + 1 < shape.parts.size() ? compute(Op::Mod, rest, shape.parts[k]) : rest) * stride.parts[k];
    weight = weight * shape.parts[k];
  }
  return offset;
}

/// `self` is (shape, stride, offset, the swizzle's mask, its shift).
Value call_layout(Invocation& call) {
  const std::vector<Value> self = items_of(call[0]);
  const Expr inner = self[2].real() + offset_in(call.builder, self[0], self[1], call[1]);
  const Expr &mask = self[3].real(), &shift = self[4].real();
  if (ir::is_constant(mask, 0)) return number(inner);
  const Expr offset = call.builder.steady(inner);
  const Op direction = *ir::integer_value(shift) > 0 ? Op::Shr : Op::Shl;
  return number(compute(Op::Xor, offset, compute(direction, offset & mask, absolute(shift))));
}

bool flag(Invocation& call, size_t k) { return call.has(k) && call.constant(k) != 0; }

/// The first argument.
View array_of_numbers(Invocation& call) {
  const View array = call.array(0);
  const Scalar type = array.type.element.scalar();
  if (array.type.element.record() || !(is_integer(type) || is_float(type)))
    call.reject(0, "an array of integers or floats");
  if (array.type.unit != size_of(type)) call.reject(0, "an aligned array");
  return array;
}

/// The element that the first two arguments name.
View first_element(Invocation& call) {
  const View array = array_of_numbers(call);
  if (array.type.order != Order::C) call.reject(0, "a C-contiguous array", "pass the whole array, and index into that");
  View place = index_view(call.builder, array, call[1]);
  if (!place.extents.empty()) call.reject(1, "an integer for each dimension");
  return place;
}

/// The items of a tuple or an array, as `type`. Unless `length` says how many there must be, that must be a constant.
std::vector<Expr> fragment(Invocation& call, size_t k, Scalar type, std::optional<size_t> length = {}) {
  constexpr ir::Wide kLongest = 128;
  std::optional<ir::Wide> known;
  if (const auto* array = call[k].type.as<ArrayType>(); array && array->ndim == 1) {
    known = call.builder.integer(call.array(k).extents[0]);
  } else if (call[k].type.as(Form::Tuple) || call[k].type.as(Form::Vector)) {
    known = call[k].type.as<Compound>()->items.size();
  } else {
    call.reject(k, "a tuple or an array of one dimension");
  }
  if (length && known && *known != ir::Wide{*length}) call.reject(k, counted(*length, "value"));
  if (!length && (!known || *known > kLongest)) call.reject(k, "a tuple, or a short local array of this function,");
  length = length ? length : static_cast<size_t>(*known);
  std::vector<Expr> values;
  for (const Value& item : unpack(call.builder, call[k], length))
    values.push_back(call.builder.share(convert(call.builder, item, type).real()));
  return values;
}

View first_of_matrix_row(Invocation& call) {
  View place = first_element(call);
  if (place.type.space != Space::Shared) call.reject(0, "a shared array");
  if (place.type.element.size() != 2) call.reject(0, "an array of 16-bit elements");
  return place;
}

const ir::Instruction* matrix_copy(const char* name, int64_t matrices, bool is_transposed) {
  return ir::instruction_named(cat(name, ".x", matrices, is_transposed ? ".trans" : ""));
}

Value load_matrix(Invocation& call) {
  const View place = first_of_matrix_row(call);
  const ir::Instruction* copy = matrix_copy("ldmatrix", call.has(2) ? call.constant(2) : 4, flag(call, 3));
  if (!copy) call.reject(2, "1, 2 or 4");
  return tuple_of_numbers(emit_copy(call.builder, *copy, place, 2 * copy->matrices));
}

Value store_matrix(Invocation& call) {
  const View place = first_of_matrix_row(call);
  const std::vector<Expr> values = fragment(call, 2, place.type.element.scalar());
  const ir::Instruction* copy = matrix_copy("stmatrix", std::ssize(values) / 2, flag(call, 3));
  if (!copy || values.size() % 2 != 0) call.reject(2, "2, 4 or 8 values");
  emit_copy(call.builder, *copy, place, 2 * copy->matrices, values);
  return {};
}

const ir::Instruction& vector_copy(Invocation& call, const char* name, const View& place, int64_t count) {
  const int64_t bits = 8 * place.type.element.size() * std::clamp<int64_t>(count, 0, kWarpSize);
  const ir::Instruction* copy = ir::instruction_named(cat(name, ".b", bits));
  if (!copy) call.reject(2, "as many elements as make 2, 4, 8 or 16 bytes");
  return *copy;
}

Value load_vector(Invocation& call) {
  const View place = first_element(call);
  const int64_t count = call.has(2) ? call.constant(2) : 16 / place.type.element.size();
  const ir::Instruction& copy = vector_copy(call, "load_vector", place, count);
  return tuple_of_numbers(emit_copy(call.builder, copy, place, static_cast<int>(count)));
}

Value store_vector(Invocation& call) {
  const View place = first_element(call);
  require_writable(call.builder, place);
  const std::vector<Expr> values = fragment(call, 2, place.type.element.scalar());
  const auto count = static_cast<int>(values.size());
  emit_copy(call.builder, vector_copy(call, "store_vector", place, count), place, count, values);
  return {};
}

Value matrix_product(Invocation& call) {
  std::vector<Expr> fragments;
  for (size_t k = 0; k < 3; ++k) {
    const std::vector<Expr> values = fragment(call, k, k < 2 ? Scalar::Float16 : Scalar::Float32, k == 0 ? 8 : 4);
    fragments.insert(fragments.end(), values.begin(), values.end());
  }
  return tuple_of_numbers(emit_matrix_product(call.builder, fragments));
}

std::vector<Expr> integer_pair(Invocation& call, size_t k) {
  const Compound* pair = call[k].type.as(Form::Tuple);
  const auto is_index = [](const ValueType& type) { return type.is<Scalar>() && is_integer(*type.as<Scalar>()); };
  if (!pair || pair->items.size() != 2 || !is_index(pair->items[0]) || !is_index(pair->items[1]))
    call.reject(k, "a tuple of two integers, rows first,");
  return fragment(call, k, Scalar::Int64);
}

/// The copy that the array and the third argument, a shape, ask for. With `blocks` 0, any number of blocks will do.
BlockCopy block_copy(Invocation& call, BlockCopy::Kind kind, int64_t blocks) {
  const View array = array_of_numbers(call);
  if (array.type.ndim != 2 || array.type.space != Space::Global) call.reject(0, "a global array of two dimensions");
  const std::vector<Expr> shape = integer_pair(call, 2);
  const auto rows = call.builder.required_integer(shape[0]), columns = call.builder.required_integer(shape[1]);
  if (!rows || !columns) call.reject(2, "a constant");
  const int64_t bits = 8 * array.type.element.size();
  std::vector<std::string> offered;
  for (const BlockCopy& copy : layout::block_copies()) {
    if (copy.kind != kind || copy.bits != bits || (blocks != 0 && copy.blocks != blocks)) continue;
    if (copy.rows == *rows && copy.columns() == *columns) return copy;
    std::string text = cat('(', copy.rows, ", ", copy.columns(), ')');
    if (offered.empty() || offered.back() != text) offered.push_back(std::move(text));
  }
  call.reject(2, "a shape that the hardware offers",
              offered.empty() ? cat("it has no such copy of ", bits, "-bit elements; see `lanewise copy --list`")
                              : cat("for ", bits, "-bit elements it has ", join(offered, ", ")));
}

/// Calls `visit(element, exists)` for each of a lane's values.
void for_each_block_element(Invocation& call, const BlockCopy& copy, const auto& visit) {
  Builder& builder = call.builder;
  const View array = view_of(builder.share(call[0]));
  const std::vector<Expr> origin = integer_pair(call, 1);
  const Expr elements = ir::int64(kSurfaceBytes * 8 / copy.bits);
  fault_if(builder, negation(is_zero(compute(Op::Mod, array.offset, elements))),
           cat("misaligned address: the array of a block copy must start at a multiple of ", kSurfaceBytes, " bytes"));
  fault_if(builder, either(lt(array.extents[1], elements), ne(array.strides[1], ir::int64(1))),
           cat("the rows of a block copy's array must be contiguous and at least ", kSurfaceBytes, " bytes wide"));

  const bool is_transposed = copy.kind == BlockCopy::Kind::TransposedLoad;
  const int width = is_transposed ? copy.rows : copy.width, run = std::max(1, width / kSubGroupSize);
  const Expr lane = ir::convert(ir::position(Op::LaneId), Scalar::Int64) & ir::int64(kSubGroupSize - 1);
  for (int64_t block = 0; block < copy.blocks; ++block) {
    for (int64_t v = 0; v < copy.values_per_block(); ++v) {
      const Expr position = lane * ir::int64(run) + ir::int64(v / run * kSubGroupSize * run + v % run);
      std::vector<Expr> indices = {compute(Op::Quotient, position, ir::int64(width)),
                                   compute(Op::Remainder, position, ir::int64(width))};
      if (is_transposed) std::swap(indices[0], indices[1]);
      Expr exists = lt(indices[0], ir::int64(copy.rows));
      indices[1] = indices[1] + ir::int64(block * copy.width);
      for (size_t axis = 0; axis < 2; ++axis) {
        indices[axis] = builder.share(origin[axis] + indices[axis]);
        exists = both(exists, both(ge(indices[axis], ir::int64(0)), lt(indices[axis], array.extents[axis])));
      }
      visit(element_view(builder, array, indices), exists);
    }
  }
}

Value load_block(Invocation& call) {
  using enum BlockCopy::Kind;
  if (flag(call, 3) && flag(call, 4)) call.builder.fail("a block load cannot both transpose and pack");
  const BlockCopy::Kind plain_or_packed = flag(call, 4) ? PackedLoad : Load;
  const BlockCopy copy =
      block_copy(call, flag(call, 3) ? TransposedLoad : plain_or_packed, call.has(5) ? call.constant(5) : 0);
  std::vector<Expr> values;
  for_each_block_element(call, copy, [&](const View& element, const Expr& exists) {
    const Expr value = read(call.builder, element).real();
    values.push_back(call.builder.save(select(exists, value, like(value, 0))));
  });
  return tuple_of_numbers(values);
}

Value store_block(Invocation& call) {
  const BlockCopy copy = block_copy(call, BlockCopy::Kind::Store, 1);
  const std::vector<Expr> values = fragment(call, 3, call.array(0).type.element.scalar(), copy.values_per_block());
  auto value = values.begin();
  for_each_block_element(call, copy, [&](const View& element, const Expr& exists) {
    call.builder.when(exists, [&] { write(call.builder, element, number(*value)); });
    ++value;
  });
  return {};
}

}  // namespace

void add_tiles(Table& table) {
  table.add("layout.__call__", "self *coordinate", call_layout);
  table.add("ops.ldmatrix", "array index count? transpose?", load_matrix);
  table.add("ops.stmatrix", "array index values transpose?", store_matrix);
  table.add("ops.mma", "a b c", matrix_product);
  table.add("ops.load_vector", "array index count?", load_vector);
  table.add("ops.store_vector", "array index values", store_vector);
  table.add("ops.block_load_2d", "array origin shape transpose? pack? blocks?", load_block);
  table.add("ops.block_store_2d", "array origin shape values", store_block);
}

}  // namespace lanewise::frontend
