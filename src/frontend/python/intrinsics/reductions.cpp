// NumPy's reductions of a whole array, by one thread.
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "frontend/python/arrays.h"
#include "frontend/python/encodings/encoded.h"
#include "frontend/python/intrinsics/invocation.h"
#include "frontend/python/operators.h"

namespace lanewise::frontend {
namespace {

using syntax::Operator;

/// The numbers of an array, perhaps without its NaNs.
class Reduction {
 public:
  Reduction(Invocation& call, bool skips_nans) : builder_(call.builder), skips_nans_(skips_nans) {
    const DType type = call.array(0).type.element;
    if (type.record() && !format_of<ir::NarrowFloat>(element_type(type))) call.reject(0, "an array of numbers");
    view_ = view_of(builder_.share(call[0]));
  }

  Value total(Operator op) const {
    const Scalar type = is_integral(element()) ? widened(element()) : element();
    const auto step = [&](const Value& a, const Value& b) { return binary(builder_, op, a, b); };
    return convert(builder_, fold(constant(op == Operator::Add ? 0 : 1, roomy(type)), step), type);
  }

  Value mean() const {
    return average(inexact_type(), count(), [](const Value& x) { return x; });
  }

  Value variance() const {
    const Value centre = builder_.share(mean());
    return average(part_of(inexact_type()), count(), [&](const Value& x) {
      const Value offset = builder_.share(binary(builder_, Operator::Subtract, x, centre));
      const Expr square = offset.real() * offset.real();
      return number(is_complex(offset.scalar()) ? square + offset.imag() * offset.imag() : square);
    });
  }

  Value count_true() const {
    return fold(number(ir::int64(0)), [&](const Value& n, const Value& x) {
      return number(n.real() + ir::convert(truth(builder_, x), Scalar::Int64));
    });
  }

  Value all_or_any(bool all) const {
    return fold(number(ir::boolean(all)), [&](const Value& a, const Value& b) {
      return number(compute(all ? Op::And : Op::Or, a.real(), truth(builder_, b)));
    });
  }

  /// The least or greatest element and its position. The first NaN wins, or else loses to every number.
  std::vector<Value> extreme(Operator beats) const {
    builder_.raise_if(is_zero(size_of(view_)), "ValueError", "the array is empty");
    const Value zero = number(ir::int64(0)),
                first = numeric(builder_, read(builder_, flat_element_view(builder_, view_, zero.real())));
    return items_of(fold(tuple({first, zero, zero}), [&](const Value& state, const Value& x) {
      const std::vector<Value> items = items_of(state);
      const Expr displaces = skips_nans_ ? has_nan(items[0]) : both(has_nan(x), negation(has_nan(items[0])));
      const Expr wins = either(compare(builder_, beats, x, items[0]), displaces);
      std::vector<Value> next =
          items_of(select_value(builder_, wins, tuple({x, items[2]}), tuple({items[0], items[1]})));
      next.push_back(number(items[2].real() + ir::int64(1)));
      return tuple(std::move(next));
    }));
  }

 private:
  Scalar element() const { return view_.type.element.record() ? Scalar::Float32 : view_.type.element.scalar(); }
  Scalar inexact_type() const { return is_integral(element()) ? Scalar::Float64 : element(); }
  Value constant(int value, Scalar type) const { return convert(builder_, number(ir::int64(value)), type); }

  /// A sum in float16 would soon stop growing. NumPy keeps it in a float32 too.
  static Scalar roomy(Scalar type) { return type == Scalar::Float16 ? Scalar::Float32 : type; }

  static Expr has_nan(const Value& x) {
    if (is_integral(x.scalar())) return ir::boolean(false);
    return is_complex(x.scalar()) ? either(is_nan(x.real()), is_nan(x.imag())) : is_nan(x.real());
  }

  /// Runs `step(state, element)` over the elements in C order, and gives the last state.
  Value fold(const Value& initial, const std::function<Value(const Value&, const Value&)>& step) const {
    Value state = builder_.variables(initial.type);
    builder_.assign(state, initial);
    for_each_index(builder_, view_.extents, [&](std::span<const Expr> indices) {
      const Value x = builder_.share(numeric(builder_, read(builder_, element_view(builder_, view_, indices))));
      builder_.when(skips_nans_ ? negation(has_nan(x)) : ir::boolean(true),
                    [&] { builder_.assign(state, convert(builder_, step(state, x), state.type)); });
    });
    return state;
  }

  Value count() const {
    if (!skips_nans_) return number(size_of(view_));
    return fold(number(ir::int64(0)), [](const Value& n, const Value&) { return number(n.real() + ir::int64(1)); });
  }

  Value average(Scalar type, const Value& count, const std::function<Value(const Value&)>& term) const {
    const Value sum = fold(constant(0, roomy(type)),
                           [&](const Value& a, const Value& x) { return binary(builder_, Operator::Add, a, term(x)); });
    return convert(builder_, binary(builder_, Operator::Divide, sum, count), type);
  }

  Builder& builder_;
  bool skips_nans_;
  View view_;
};

}  // namespace

void add_reductions(Table& table) {
  using Function = std::function<Value(const Reduction&)>;
  const auto add = [&](const std::string& name, const Function& function, bool has_nan_version = true) {
    const auto lowering = [&](bool skips_nans) -> Lowering {
      return [=](Invocation& call) {
        if (call.has(1))
          call.reject(1, "None", "a kernel cannot allocate the result; reduce one row, as in a[i].sum()");
        return function(Reduction(call, skips_nans));
      };
    };
    table.add("array." + name, "self axis?", lowering(false));
    table.add("numpy." + name, "a axis?", lowering(false));
    if (has_nan_version) table.add("numpy.nan" + name, "a axis?", lowering(true));
  };
  add("sum", [](const Reduction& array) { return array.total(Operator::Add); });
  add("prod", [](const Reduction& array) { return array.total(Operator::Multiply); });
  add("mean", &Reduction::mean);
  add("var", &Reduction::variance);
  add("std", [](const Reduction& array) { return number(compute(Op::Sqrt, array.variance().real())); });
  for (const auto& [name, beats] : {std::pair{"min", Operator::Less}, {"max", Operator::Greater}}) {
    add(name, [beats = beats](const Reduction& array) { return array.extreme(beats)[0]; });
    add(cat("arg", name), [beats = beats](const Reduction& array) { return array.extreme(beats)[1]; }, false);
    table.alias(cat("numpy.a", name), cat("numpy.", name));
  }
  for (const bool all : {false, true})
    add(all ? "all" : "any", [all](const Reduction& array) { return array.all_or_any(all); }, false);
  table.add("numpy.count_nonzero", "a", [](Invocation& call) { return Reduction(call, false).count_true(); });
}

}  // namespace lanewise::frontend
