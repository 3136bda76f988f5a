#include "codegen/c/function.h"

#include <stdexcept>
#include <utility>

#include "codegen/c/cuda_instructions.h"
#include "codegen/c/temporaries.h"
#include "support/overloaded.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

using Kind = Declaration::Kind;

/// Whether the step after the last iteration may leave the counter's type.
bool may_overflow(const ir::For& loop) {
  const ir::Interval stop = loop.stop->range;
  const ir::Interval step = loop.step->range;
  const ir::Interval whole = ir::Interval::of(loop.stop->type);
  return (step.high > 0 && stop.high - 1 + step.high > whole.high) ||
         (step.low < 0 && stop.low + 1 + step.low < whole.low);
}

bool heads_below_zero(const ir::For& loop) {
  const ir::Interval stop = loop.stop->range;
  return !stop.single() && stop.low < 0 && (stop.high <= 0 || loop.step->range.low < 0);
}

Code loop_condition(const Code& counter, const Code& stop, const Code& step, Arithmetic& arithmetic) {
  const auto compare = [&](const Code& left, std::string_view symbol, const Code& right) {
    return arithmetic.compare(left, symbol, right, counter.type);
  };
  const Code zero = arithmetic.integer(0, Scalar::Int32);
  Code rising = compare(counter, "<", stop);
  Code falling = compare(counter, ">", stop);
  if (step.range.low > 0) return rising;
  if (step.range.high < 0) return falling;
  if (step.range.low == 0) return infix(compare(step, ">", zero), "&&", rising, Scalar::Bool);
  return conditional(compare(step, ">", zero), rising, infix(compare(step, "<", zero), "&&", falling, Scalar::Bool));
}

std::string loop_step(const std::string& counter, const Code& step) {
  if (step.text == "1") return counter + "++";
  if (step.text == "-1") return counter + "--";
  if (step.is_literal && step.precedence == Precedence::Prefix) return cat(counter, " -= ", step.text.substr(1));
  return cat(counter, " += ", step.text);
}

}  // namespace

void FunctionPrinter::print_prototype() {
  writer_.line(signature() + ';');
  writer_.blank();
}

void FunctionPrinter::print_definition() {
  if (unit_.file.reader == Reader::Person) needless_ = needless_temporaries(unit_.module, function_);
  if (unit_.library.dialect().guides_unrolling) unrolling_ = choose_unrolling(unit_.module, function_, unit_.calls);
  comments_.reach({.source = function_.span.source, .line = function_.span.line});
  writer_.comment(function_.docstring);
  writer_.locate(function_.span);
  writer_.open(signature());
  if (const ir::Instruction* instruction = native_instruction(function_, unit_.library.dialect())) {
    std::vector<std::string> names;
    for (const ir::VariableId parameter : function_.parameters) names.push_back(variables_[parameter].name);
    print_cuda_instruction(unit_, function_, *instruction, names);
    return writer_.close();
  }
  for (const std::string& line : prologue_) writer_.line(line);
  for (const ir::BufferId id : unit_.layout.needs[id_].buffers) {
    const ir::Buffer& buffer = unit_.module.buffers[id];
    if (!buffers_[id].name.empty()) continue;  // It is a parameter.
    buffers_[id].name = unit_.names.declare(buffer.name);
    if (buffer.span.source == function_.span.source) comments_.pick(buffer.span);
    writer_.locate(buffer.span);
    unit_.declare_array(id, buffers_[id].name);
  }
  print(function_.body);
  comments_.finish(function_.span);
  if (id_ == 0 && (function_.body.empty() || !function_.body.back().as<ir::Return>())) leave_grid();
  writer_.close();
}

void FunctionPrinter::print(const ir::Block& block) {
  for (const ir::Statement& statement : block) {
    comments_.reach(statement.span);
    writer_.locate(statement.span);
    if (const auto due = declarations_.before.find(&statement); due != declarations_.before.end()) {
      for (const ir::VariableId variable : due->second) {
        const Scalar type = variables_[variable].type;
        const bool zeroed = declarations_.variables[variable].kind == Kind::Zeroed;
        const Code zero =
            is_float(type) ? expressions_.arithmetic().real(0, type) : expressions_.arithmetic().integer(0, type);
        writer_.line(cat(declare(variable), zeroed ? " = " + zero.text : "", ';'));
      }
    }
    if (unit_.library.dialect().guides_unrolling) guide_unrolling(statement);
    std::visit(
        Overloaded{
            [&](const ir::Break&) { writer_.line("break;"); },
            [&](const ir::Continue&) { writer_.line("continue;"); },
            [&](const ir::Scope&) { throw std::logic_error("the C printer needs functions that are not inlined"); },
            [&](const auto& node) { print(node); },
        },
        statement.node);
  }
}

void FunctionPrinter::guide_unrolling(const ir::Statement& loop) {
  if (const auto chosen = unrolling_.find(&loop); chosen != unrolling_.end())
    return writer_.line(chosen->second == Unrolling::Whole ? "#pragma unroll" : "#pragma unroll 1");
  // When ptxas 13.0 unrolls such a loop it loses the negation. It leaves alone what NVVM has unrolled.
  if (loop.as<ir::For>() && heads_below_zero(*loop.as<ir::For>())) writer_.line("#pragma unroll 4");
}

void FunctionPrinter::print_nested(const ir::Block& block) {
  unit_.names.open_scope();
  print(block);
  unit_.names.close_scope();
}

std::string FunctionPrinter::declare(ir::VariableId variable) {
  Symbol& symbol = variables_[variable];
  symbol.name = unit_.names.declare(function_.variables[variable].name);
  const Declaration& declaration = declarations_.variables[variable];
  const bool is_dead = declaration.is_assigned && !declaration.is_read && declaration.kind != Kind::Counter;
  return cat(is_dead ? cat(unit_.library.dialect().unused, ' ') : "", type_of(symbol, unit_.library), ' ', symbol.name);
}

void FunctionPrinter::assign(ir::VariableId target, const Code& value) {
  const Declaration& declaration = declarations_.variables[target];
  if (declaration.kind == Kind::Defined && needless_.contains(target)) {
    variables_[target].name = operand(value, Precedence::Primary);
  } else if (declaration.kind == Kind::Defined && variables_[target].name.empty()) {
    writer_.line(cat(declare(target), " = ", value.text, ';'));
  } else {
    writer_.line(assignment(variables_[target].name, value) + ';');
  }
}

void FunctionPrinter::print(const ir::Assign& assign) {
  this->assign(assign.target, expressions_.assigned(assign.value, variables_[assign.target]));
}

void FunctionPrinter::print(const ir::Call& call) {
  const Interface& callee = unit_.functions[call.callee];
  const std::vector<ir::VariableId>& parameters = unit_.module.functions[call.callee].parameters;
  const Needs& needs = unit_.layout.needs[call.callee];
  std::vector<Code> arguments;
  for (size_t k = 0; k < parameters.size(); ++k) {
    arguments.push_back(expressions_.assigned(call.arguments[k], callee.variables[parameters[k]]));
  }
  for (const ir::BufferId id : needs.buffers) {
    if (unit_.layout.buffers[id].home != call.callee) arguments.push_back(buffers_[id].code());
  }
  if (needs.grid) arguments.push_back({grid_, Scalar::Buffer});
  if (needs.fault) arguments.push_back({fault_, Scalar::Buffer});
  if (needs.shared_bytes) arguments.push_back({std::string(kSharedBytesName), Scalar::Int32});
  if (needs.scratch) arguments.push_back({scratch_, Scalar::Buffer});
  const std::string text = c::call(callee.name, arguments, Scalar::Bool).text;
  if (call.results.empty()) return writer_.line(text + ';');

  const bool several = call.results.size() > 1;
  const std::string whole = several ? unit_.names.declare("result") : "";
  if (several) writer_.line(cat("const ", callee.result_type, ' ', whole, " = ", text, ';'));
  for (size_t k = 0; k < call.results.size(); ++k) {
    Code result = callee.results[k].code();
    result.text = several ? cat(whole, '.', result.text) : text;
    assign(call.results[k], expressions_.pointer_for(result, variables_[call.results[k]]));
  }
}

void FunctionPrinter::print(const ir::If& branch) {
  writer_.open(cat("if (", expressions_.print(branch.condition).text, ')'));
  print_nested(branch.then_body);
  const ir::Block* rest = &branch.else_body;
  while (rest->size() == 1 && rest->front().as<ir::If>() && !declarations_.before.contains(&rest->front())) {
    const ir::If& next = *rest->front().as<ir::If>();
    comments_.reach(rest->front().span);
    writer_.locate(rest->front().span);
    writer_.reopen(cat("else if (", expressions_.print(next.condition).text, ')'));
    print_nested(next.then_body);
    rest = &next.else_body;
  }
  if (!rest->empty()) {
    writer_.reopen("else");
    print_nested(*rest);
  }
  writer_.close();
}

void FunctionPrinter::print(const ir::While& loop) {
  writer_.open(cat("while (", expressions_.print(loop.condition).text, ')'));
  print_nested(loop.body);
  writer_.close();
}

void FunctionPrinter::print(const ir::For& loop) {
  Symbol& counter = variables_[loop.counter];
  const Scalar type = function_.variables[loop.counter].type;
  const bool is_own = declarations_.variables[loop.counter].kind == Kind::Counter;
  const bool overflows = may_overflow(loop);
  const bool widens = overflows && is_own && size_of(type) < 8;
  if (is_own) counter.type = !widens ? type : size_of(type) < 4 ? Scalar::Int32 : Scalar::Int64;

  unit_.names.open_scope();
  const Code start = expressions_.assigned(loop.start, counter);
  Code stop = expressions_.print(loop.stop);
  const Code step = expressions_.print(loop.step);
  std::string first = cat(is_own ? declare(loop.counter) : counter.name, " = ", start.text);
  if (const auto opaque =
          is_own && skips_one_of_many(loop) ? unit_.library.find("opaque", counter.type) : std::nullopt) {
    const Code end = {unit_.names.declare("end"), counter.type};
    first += cat(", ", end.text, " = ", c::call(*opaque, {std::exchange(stop, end)}, end.type).text);
  }
  const Code condition = loop_condition(counter.code(), stop, step, expressions_.arithmetic());
  const std::string next = overflows && !widens
                               ? assignment(counter.name, c::call(unit_.library.routine("advance", type),
                                                                  {counter.code(), stop, step}, type))
                               : loop_step(counter.name, step);
  writer_.open(cat("for (", first, "; ", condition.text, "; ", next, ')'));
  print(loop.body);
  unit_.names.close_scope();
  writer_.close();
}

void FunctionPrinter::print(const ir::Return& exit) {
  if (id_ == 0) leave_grid();
  const std::vector<Symbol>& results = unit_.functions[id_].results;
  if (results.empty()) return writer_.line("return;");
  if (results.size() == 1)
    return writer_.line(cat("return ", expressions_.assigned(exit.values[0], results[0]).text, ';'));
  // Braces allow no conversion that might narrow.
  std::vector<std::string> items;
  for (size_t k = 0; k < results.size(); ++k) {
    const bool is_pointer = results[k].type == Scalar::Buffer;
    items.push_back(
        (is_pointer ? expressions_.assigned(exit.values[k], results[k]) : expressions_.exactly(exit.values[k])).text);
  }
  const std::string type = unit_.library.dialect().is_cplusplus ? "" : cat('(', unit_.functions[id_].result_type, ')');
  writer_.line(cat("return ", type, '{', join(items, ", "), "};"));
}

}  // namespace lanewise::c
