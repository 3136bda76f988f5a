#include "frontend/python/intrinsics/emulation.h"

#include <array>

#include "support/text.h"

namespace lanewise::frontend {
namespace {

using enum Scalar;
using Kind = ir::Instruction::Kind;
using Exprs = std::vector<Expr>;

constexpr int kMatrixSide = 8;
/// The tensor cores of Hopper keep this many bits of each term below the largest term's exponent.
constexpr double kAlignmentScale = 0x1p25;

Expr int32(int value) { return ir::constant(Int32, value); }
Expr lane() { return ir::position(Op::LaneId); }
Expr quotient(const Expr& value, int divisor) { return compute(Op::Quotient, value, like(value, divisor)); }
Expr remainder(const Expr& value, int divisor) { return compute(Op::Remainder, value, like(value, divisor)); }

/// Another lane's `value`, bit for bit.
Expr from_lane(Builder& builder, const Expr& value, const Expr& source) {
  const Expr everyone = ir::constant(UInt32, -1);
  if (size_of(value->type) == 4) return builder.perform(value->type, Op::Shuffle, {everyone, value, source});
  const Expr wide = ir::convert(ir::bitcast(value, UInt16), Int32);
  return ir::bitcast(ir::convert(builder.perform(Int32, Op::Shuffle, {everyone, wide, source}), UInt16), value->type);
}

/// Calls a new function that `fill` writes, given its parameters, and whose results it returns.
Exprs call_new_function(Builder& caller, const ir::Instruction& instruction, const Exprs& arguments,
                        std::vector<ir::Variable> parameters,
                        const std::function<Exprs(Builder&, const Exprs&)>& fill) {
  Builder callee(caller.program, caller.owner);
  callee.focus = caller.focus;
  callee.statement_span = callee.function.span = caller.statement_span;
  callee.function.name = instruction.name;
  callee.function.instruction = &instruction;
  callee.function.always_inline = true;
  for (size_t k = parameters.size(), value = 0; k < arguments.size(); ++k)
    parameters.push_back({cat('x', value++), arguments[k]->type});
  Exprs inputs;
  for (ir::Variable& parameter : parameters) {
    inputs.push_back(callee.function.read(callee.function.add_variable(std::move(parameter))));
    callee.function.parameters.push_back(inputs.back()->id);
  }
  const Exprs outputs = fill(callee, inputs);
  callee.emit(ir::Return{outputs});

  Exprs results;
  ir::Call call{0, arguments, {}};
  for (const Expr& output : outputs) {
    callee.function.results.push_back({"", output->type});
    call.results.push_back(results.emplace_back(caller.variables(output->type).real())->id);
  }
  call.callee = caller.program.add_function(std::move(callee.function));
  caller.emit(std::move(call));
  return results;
}

/// Emits a copy's body.
struct Copy {
  Builder& builder;
  const ir::Instruction& instruction;
  Scalar type;
  Expr buffer, offset;

  /// Lane `8 * j + r` supplies the address of row `r` of matrix `j`.
  Expr supplies_address() const {
    const int lanes = instruction.matrices * kMatrixSide;
    return lanes % kWarpSize == 0 ? ir::boolean(true) : lt(lane(), int32(lanes));
  }
  void require_alignment() const {
    if (instruction.bytes == size_of(type)) return;
    const Expr excess = offset & ir::int64(instruction.bytes / size_of(type) - 1);
    fault_if(builder, both(supplies_address(), negation(is_zero(excess))),
             cat("misaligned address: ", instruction.name, " needs a multiple of ", instruction.bytes, " bytes"));
  }
  Expr load(const Expr& k) const { return ir::load(type, buffer, offset + k, size_of(type), builder.site()); }
  void store(const Expr& k, const Expr& value) const {
    builder.perform(Op::Store, {buffer, offset + k, value}, size_of(type));
  }

  Exprs load_matrices(int count) const {
    Exprs values(count);
    for (Expr& value : values) value = builder.save(ir::constant(type, 0));
    builder.repeat(ir::int64(kMatrixSide), [&](const Expr& k) {
      const Expr element = builder.save(select(supplies_address(), load(k), ir::constant(type, 0)));
      for (int v = 0; v < count; ++v) {
        Expr row = quotient(lane(), 4), column = remainder(lane(), 4) * int32(2) + int32(v % 2);
        if (instruction.is_transposed) std::swap(row, column);
        const Expr offered = from_lane(builder, element, row + int32(v / 2 * kMatrixSide));
        builder.assign(values[v], select(eq(column, ir::convert(k, Int32)), offered, values[v]));
      }
    });
    return values;
  }

  void store_matrices(const Exprs& values) const {
    builder.repeat(ir::int64(kMatrixSide), [&](const Expr& k) {
      Expr row = remainder(lane(), kMatrixSide), column = ir::convert(k, Int32);
      if (instruction.is_transposed) std::swap(row, column);
      const Expr holder = builder.save(row * int32(4) + quotient(column, 2));
      const Expr wanted = builder.save(quotient(lane(), kMatrixSide) * int32(2) + remainder(column, 2));
      Expr element = ir::constant(type, 0);
      for (int v = 0; v < std::ssize(values); ++v)
        element = select(eq(wanted, int32(v)), from_lane(builder, values[v], holder), element);
      builder.when(supplies_address(), [&] { store(k, element); });
    });
  }

  Exprs run(int count, const Exprs& stored) const {
    if (instruction.kind == Kind::LoadMatrix) return load_matrices(count);
    if (instruction.kind == Kind::StoreMatrix) store_matrices(stored);
    // A volatile load is how a thread waits for another's store.
    if (instruction.cache == "cv") builder.perform(Op::Sleep, {ir::constant(UInt32, 0)});
    Exprs loaded;
    for (int k = 0; k < count; ++k) {
      if (instruction.kind == Kind::LoadVector) loaded.push_back(builder.save(load(ir::int64(k))));
      if (instruction.kind == Kind::StoreVector) store(ir::int64(k), stored[k]);
    }
    return loaded;
  }
};

/// 2 to the exponent of a float32, which is at least `smallest`. Of zero, 0.
Expr binade(const Expr& value, double smallest) {
  const Expr power = ir::bitcast(ir::bitcast(value, Int32) & int32(0x7F800000), Float32);
  return select(is_zero(value), like(value, 0), compute(Op::Max, power, like(value, smallest)));
}

Expr rounded_toward_zero(Builder& builder, const Expr& exact) {
  const Expr nearest = builder.save(ir::convert(exact, Float32));
  const Expr went_up = gt(absolute(ir::convert(nearest, Float64)), absolute(exact));
  return ir::bitcast(ir::bitcast(nearest, Int32) - ir::convert(went_up, Int32), Float32);
}

/// Calls `term(v, x, y)` with the factors of each of the 16 products that make up value `v` of the result.
void for_each_term(Builder& builder, const Exprs& a, const Exprs& b, const auto& term) {
  builder.repeat(ir::int64(4), [&](const Expr& quarter) {
    const auto from_group = [&](const Expr& value, const Expr& group) {
      return from_lane(builder, value, group * int32(4) + ir::convert(quarter, Int32));
    };
    for (int k = 0; k < 4; ++k) {
      std::array<Expr, 2> rows, columns;
      for (int h = 0; h < 2; ++h) {
        rows[h] = from_group(a[k % 2 + 2 * h + 4 * (k / 2)], quotient(lane(), 4));
        columns[h] = from_group(b[k], remainder(lane(), 4) * int32(2) + int32(h));
      }
      for (int v = 0; v < 4; ++v) term(v, rows[v / 2], columns[v % 2]);
    }
  });
}

// The hardware aligns the exact products and c to the largest exponent among them, cuts each off, adds them exactly
// and rounds toward zero. A product's exponent is the sum of its factors'.
Exprs multiply_matrices(Builder& builder, const Exprs& fragments) {
  constexpr double kSmallestHalf = 0x1p-14, kSmallestFloat = 0x1p-126, kLargestPower = 0x1p127;
  Exprs a, b, a_powers, b_powers, largest, scales, sums;
  for (int k = 0; k < 12; ++k) {
    const Expr factor = builder.save(ir::convert(fragments[k], Float32));
    (k < 8 ? a : b).push_back(factor);
    (k < 8 ? a_powers : b_powers).push_back(builder.save(binade(factor, kSmallestHalf)));
  }
  const Exprs c(fragments.begin() + 12, fragments.end());
  for (const Expr& value : c)
    largest.push_back(builder.save(compute(Op::Max, binade(value, kSmallestFloat), like(value, kSmallestFloat))));
  for_each_term(builder, a_powers, b_powers, [&](int v, const Expr& x, const Expr& y) {
    builder.assign(largest[v], compute(Op::Max, largest[v], x * y));
  });
  const auto aligned = [&](int v, const Expr& term) {
    return compute(Op::Trunc, ir::convert(term, Float64) * scales[v]);
  };
  for (int v = 0; v < 4; ++v) {
    const Expr power = ir::convert(compute(Op::Min, largest[v], like(c[v], kLargestPower)), Float64);
    scales.push_back(builder.save(like(power, kAlignmentScale) / power));
    sums.push_back(builder.save(aligned(v, c[v])));
  }
  for_each_term(builder, a, b,
                [&](int v, const Expr& x, const Expr& y) { builder.assign(sums[v], sums[v] + aligned(v, x * y)); });
  for (int v = 0; v < 4; ++v) sums[v] = rounded_toward_zero(builder, builder.save(sums[v] / scales[v]));
  return sums;
}

}  // namespace

void fault_if(Builder& builder, const Expr& condition, const std::string& message) {
  builder.when(condition, [&] {
    const ir::SiteId site = builder.program.site({builder.focus.span, "DeviceError", {message}, ir::kDeviceFault});
    builder.emit(ir::Perform{Op::Raise, {}, std::nullopt, site});
  });
}

Exprs emit_copy(Builder& builder, const ir::Instruction& instruction, const View& place, int count,
                const Exprs& stored) {
  const Scalar type = place.type.element.scalar();
  Exprs arguments = {place.buffer, builder.share(place.offset)};
  arguments.insert(arguments.end(), stored.begin(), stored.end());
  // The real instruction tests its address itself, but cannot name the line.
  if (builder.debug()) Copy{builder, instruction, type, arguments[0], arguments[1]}.require_alignment();
  return call_new_function(builder, instruction, arguments,
                           {{"data", Buffer, type, place.type.space}, {"offset", Int64}},
                           [&](Builder& callee, const Exprs& inputs) {
                             const Copy copy{callee, instruction, type, inputs[0], inputs[1]};
                             if (!callee.debug()) copy.require_alignment();
                             // It fetches anew, so other threads may have had a turn since the last time.
                             if (instruction.cache == "cv")
                               callee.emit(ir::Perform{Op::Sleep, {ir::constant(UInt32, 0)}});
                             return copy.run(count, {inputs.begin() + 2, inputs.end()});
                           });
}

Exprs emit_matrix_product(Builder& builder, const Exprs& fragments) {
  return call_new_function(builder, *ir::instruction_named("mma.m16n8k16"), fragments, {}, multiply_matrices);
}

}  // namespace lanewise::frontend
