#include "passes/lower/lower_loops.h"

#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

bool is_regular(const For& loop) {
  const Interval stop = loop.stop->range;
  const Interval step = loop.step->range;
  const Interval whole = Interval::of(loop.stop->type);
  if (step.low >= 0) return whole.contains(stop.high - 1 + step.high);
  return step.high <= 0 && whole.contains(stop.low + 1 + step.low);
}

Expr count_iterations(const Expr& start, const For& loop) {
  const Expr zero = constant(start->type, 0);
  const Expr upwards = make(Op::Gt, {loop.step, zero});
  const Expr runs =
      make(Op::Select, {upwards, make(Op::Lt, {start, loop.stop}),
                        make(Op::AndThen, {make(Op::Lt, {loop.step, zero}), make(Op::Gt, {start, loop.stop})})});
  const auto wide = [](const Expr& value) { return convert(value, Scalar::UInt64); };
  const auto magnitude = [&](const Expr& value) { return make(Op::Select, {upwards, value, make(Op::Neg, {value})}); };
  const Expr one = constant(Scalar::UInt64, 1);
  const Expr distance = magnitude(make(Op::Sub, {wide(loop.stop), wide(start)}));
  const Expr count =
      make(Op::Add, {make(Op::FloorDiv, {make(Op::Sub, {distance, one}), magnitude(wide(loop.step))}), one});
  return make(Op::Select, {runs, count, constant(Scalar::UInt64, 0)});
}

}  // namespace

Block as_while(Function& function, For loop, Span span) {
  const VariableId left = function.add_variable({"", Scalar::UInt64});
  const Expr counter = function.read(loop.counter);
  Block body = {{Assign{left, make(Op::Sub, {function.read(left), constant(Scalar::UInt64, 1)})}, span},
                {Assign{loop.counter, make(Op::Add, {counter, loop.step})}, span}};
  append(body, std::move(loop.body));
  Block result = {{Assign{loop.counter, loop.start}, span},
                  {Assign{left, count_iterations(counter, loop)}, span},
                  {Assign{loop.counter, make(Op::Sub, {counter, loop.step})}, span}};
  result.push_back({While{convert(function.read(left), Scalar::Bool), std::move(body)}, span});
  return result;
}

void lower_irregular_loops(Module& module) {
  for (Function& function : module.functions) {
    rewrite_statements(function.body, [&](Statement statement, Block& out) {
      if (auto* loop = statement.as<For>(); loop && !is_regular(*loop)) {
        append(out, as_while(function, std::move(*loop), statement.span));
      } else {
        out.push_back(std::move(statement));
      }
    });
  }
}

}  // namespace lanewise::passes
