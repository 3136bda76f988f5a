// `while` and `for`.
#include "frontend/python/conversion.h"
#include "frontend/python/function_lowering.h"
#include "frontend/python/sequences.h"
#include "ir/walk.h"

namespace lanewise::frontend {
namespace {

/// Makes each `break` of the loop whose body is `block` clear `flag`.
void clear_on_break(ir::Block& block, ir::VariableId flag) {
  for (auto statement = block.begin(); statement != block.end(); ++statement) {
    if (statement->as<ir::Break>()) {
      statement = block.insert(statement, {ir::Assign{flag, ir::boolean(false)}, statement->span}) + 1;
    } else if (statement->as<ir::If>()) {
      ir::for_each_block(*statement, [&](ir::Block& nested) { clear_on_break(nested, flag); });
    }
  }
}

}  // namespace

FunctionLowering::Loop FunctionLowering::begin_loop(const Statement& statement) {
  const Names::Flow& flow = names_.flow(statement);
  auto& [at_head, at_exit] = loop_types_[{&statement, mixed_items_}];
  const auto assigned_among = [&](const IndexSet& live) {
    NameSet names = flow.assigned;
    std::erase_if(names, [&](const std::string& name) { return !live.contains(*names_.number(name)); });
    return names;
  };
  Loop loop{{at_head, assigned_among(flow.live_at_head)}, {at_exit, assigned_among(flow.live_after)}};
  variables_.arrive(loop.head);
  for (const std::string& name : flow.assigned) variables_.unbind(name);
  variables_.enter(loop.head);
  return loop;
}

void FunctionLowering::begin_iteration(const Loop& loop) {
  for (const auto& [name, type] : loop.head.types) {
    if (const Value* value = variables_.find(name)) builder_.local_arrays.carry(*value);
  }
}

ir::Block FunctionLowering::loop_body(Loop& loop, const Action& body) {
  const Override current(loop_, &loop);
  const auto iteration = [&] {
    body();
    if (is_reachable_) variables_.arrive(loop.head);
  };
  return follow(iteration).block;
}

// `test` is what must run at the top of the body to decide whether the loop goes on.
void FunctionLowering::end_loop(const Statement& statement, Loop& loop, ir::Statement built, bool can_run_out,
                                ir::Block test) {
  if (loop.head.is_outdated) variables_.enter(loop.head);  // Lets the code that follows learn from this pass too.
  const bool breaks = loop.exit.is_reached;
  Variables::Path ending = follow([&] {
    is_reachable_ = can_run_out;
    lower(statement.otherwise);
    if (breaks && is_reachable_) variables_.arrive(loop.exit);
  });
  is_settled_ &= !loop.head.is_outdated && !loop.exit.is_outdated;

  Expr ran_out = ir::boolean(true);
  ir::for_each_block(built, [&](ir::Block& body) {
    if (breaks && !ending.block.empty()) {
      ran_out = builder_.variables(Scalar::Bool).real();
      builder_.assign(ran_out, ir::boolean(true));
      clear_on_break(body, ran_out->id);
    }
    body.insert(body.begin(), test.begin(), test.end());
  });
  builder_.emit(std::move(built.node));
  builder_.when(ran_out, [&] { builder_.append(std::move(ending.block)); });

  if (breaks) {
    for (const std::string& name : names_.flow(statement).assigned) variables_.unbind(name);
    variables_.enter(loop.exit);
  } else {
    variables_.bindings = std::move(ending.bindings);
    is_reachable_ = ending.is_reachable;
  }
}

void FunctionLowering::lower_while(const Statement& statement) {
  Loop loop = begin_loop(statement);
  const Override carried(builder_.local_arrays.carried, builder_.local_arrays.carried);
  Expr continues;
  ir::Block test = builder_.collect([&] {
    begin_iteration(loop);
    builder_.mark(Op::Line);
    continues = branch_condition(statement.values[0]);
  });
  if (ir::is_constant(continues, 0)) {
    builder_.append(std::move(test));
    return lower(statement.otherwise);
  }
  const bool can_run_out = !ir::is_constant(continues, 1);
  if (!test.empty() && can_run_out) {
    test.push_back({ir::If{negation(continues), {{ir::Break{}, statement.span}}}, statement.span});
    continues = ir::boolean(true);
  }
  ir::Block body = loop_body(loop, [&] { lower(statement.body); });
  end_loop(statement, loop, {ir::While{continues, std::move(body)}}, can_run_out, std::move(test));
}

void FunctionLowering::lower_for(const Statement& statement) {
  const Names::Flow& flow = names_.flow(statement);
  const Expression& target = statement.targets[0];
  const Override focus(builder_.focus, focus_on(statement.values[0]));
  Value sequence = plain(builder_, evaluate(statement.values[0]));
  const bool is_range = sequence.type.as(Form::Range) != nullptr;
  // Python evaluates the sequence once, whatever the body does. A range's start is used only once anyway.
  for (size_t k = is_range ? 1 : 0; k < sequence.parts.size(); ++k) {
    Expr& part = sequence.parts[k];
    part = variables_.depends_on(part, flow.assigned) ? builder_.save(part) : builder_.steady(part);
  }
  ir::For counted;
  if (is_range) {
    counted = {0, sequence.parts[0], sequence.parts[1], builder_.folded(sequence.parts[2]), {}};
  } else {
    counted = {0, ir::int64(0), builder_.steady(length_of(builder_, sequence)), ir::int64(1), {}};
  }
  const bool counter_is_target = is_range && flow.target_is_private && !declared_type(target.text);
  const Value counter = builder_.variables(counted.start->type, counter_is_target ? target.text : "");
  counted.counter = counter.real()->id;

  Loop loop = begin_loop(statement);
  const Override carried(builder_.local_arrays.carried, builder_.local_arrays.carried);
  counted.body = loop_body(loop, [&] {
    begin_iteration(loop);
    if (is_mixed(sequence.type) || (!is_range && ir::is_constant(counted.stop, 0))) {
      if (const auto count = ir::integer_value(counted.stop)) {
        return lower_mixed_iteration(statement, sequence, counter.real(), static_cast<int64_t>(*count));
      }
    }
    if (counter_is_target) {
      variables_.adopt(target.text, counter, false);
    } else {
      assign(target, builder_.hold(is_range ? counter : item_at(builder_, sequence, counter.real())));
    }
    lower(statement.body);
  });
  end_loop(statement, loop, {std::move(counted)}, true);
}

// Each item gets its own copy of the body, with its own types. The copies stay inside one loop, where `break` and
// `continue` need nothing special.
void FunctionLowering::lower_mixed_iteration(const Statement& statement, const Value& sequence, const Expr& index,
                                             int64_t count) {
  for (int64_t item = 0; item < count; ++item) {
    std::vector<int64_t> items = mixed_items_;
    items.push_back(item);
    const Override reached(mixed_items_, std::move(items));
    ir::Block copy = loop_body(*loop_, [&] {
      assign(statement.targets[0], builder_.hold(item_at(builder_, sequence, ir::int64(item))));
      lower(statement.body);
    });
    builder_.emit(ir::If{eq(index, ir::int64(item)), std::move(copy)});
  }
  is_reachable_ = false;
}

}  // namespace lanewise::frontend
