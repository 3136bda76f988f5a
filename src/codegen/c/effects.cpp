#include <algorithm>

#include "codegen/c/function.h"
#include "ir/instructions.h"
#include "ir/printed_text.h"
#include "support/text.h"

namespace lanewise::c {
namespace {

using ir::Op;

/// CUDA's printf takes no more values than this.
constexpr size_t kMostPrinted = 32;

std::string placeholder(Scalar type, const Dialect& dialect) {
  if (!is_integer(type)) return type == Scalar::Bool ? "%s" : "%f";
  return cat('%', std::string(dialect.int64_suffix.size(), 'l'), is_signed(type) ? 'd' : 'u');
}

}  // namespace

void FunctionPrinter::print(const ir::Perform& perform) {
  Library& library = unit_.library;
  const std::vector<ir::Expr>& operands = perform.operands;
  if (perform.op == Op::Store) return print_store(perform);
  if (perform.op == Op::Print) return print_output(perform);
  if (perform.op == Op::GridBarrier) return writer_.line(cat(library.function(perform.op), '(', grid_, ");"));
  if (perform.op == Op::Raise) return print_raise(perform);
  if (perform.op == Op::Breakpoint) return writer_.line(library.dialect().breakpoint);
  if (perform.op == Op::Barrier) return writer_.line(library.dialect().barrier);

  // The type that picks among the overloads.
  Scalar type = Scalar::Int32;
  Space space = Space::Global;
  std::vector<Code> arguments;
  if (ir::accesses_memory(perform.op)) {
    type = operands.back()->type;
    const Code place = expressions_.place(operands[0], operands[1], perform.unit, type, false);
    space = place.space;
    arguments.push_back(expressions_.pointer_for({.text = '&' + place.text,
                                                  .type = Scalar::Buffer,
                                                  .precedence = Precedence::Prefix,
                                                  .pointee = place.type,
                                                  .space = space},
                                                 {.pointee = type}));
    for (size_t k = 2; k < operands.size(); ++k) arguments.push_back(expressions_.print(operands[k]));
  } else {
    for (const ir::Expr& operand : operands) arguments.push_back(expressions_.print(operand));
    if (operands.size() > 1 && operands[1]->type != Scalar::Bool) {
      type = operands[1]->type;
      arguments[1] = expressions_.exactly(operands[1]);
    }
  }
  if (library.dialect().takes_scratch(perform.op)) arguments.insert(arguments.begin(), {scratch_, Scalar::Buffer});
  const Code result = call(library.function(perform.op, type, space), arguments, type);
  if (perform.result) return assign(*perform.result, result);
  writer_.line(result.text + ';');
}

void FunctionPrinter::print_store(const ir::Perform& store) {
  const Scalar type = store.operands[2]->type;
  const Code place = expressions_.place(store.operands[0], store.operands[1], store.unit, type, false);
  const Code value = expressions_.assigned(store.operands[2], {.type = type});
  if (place.type == stored_as(type)) return writer_.line(assignment(place.text, value) + ';');
  writer_.line(
      cat(unit_.library.routine("store_unaligned", type, place.space), "(&", place.text, ", ", value.text, ");"));
}

void FunctionPrinter::print_output(const ir::Perform& output) {
  if (unit_.module.sites[output.site].name == ir::kPrintfSite) return print_formatted(output);
  const std::vector<std::string>& pieces = unit_.module.sites[output.site].pieces;
  const size_t count = output.operands.size();
  for (size_t first = 0; first == 0 || first < count; first += kMostPrinted) {
    const size_t end = std::min(first + kMostPrinted, count);
    std::string format;
    std::string values;
    for (size_t k = first; k < end; ++k) {
      const ir::Expr& value = output.operands[k];
      format += cat(as_format(pieces[k]), placeholder(value->type, unit_.library.dialect()));
      const Code code =
          value->type == Scalar::Bool
              ? conditional(expressions_.print(value), {"\"True\"", Scalar::Buffer}, {"\"False\"", Scalar::Buffer})
              : expressions_.exactly(value);
      values += ", " + code.text;
    }
    if (end == count) format += as_format(pieces[count]);
    writer_.line(cat(unit_.library.function(Op::Print), '(', quoted(format), values, ");"));
  }
}

void FunctionPrinter::print_raise(const ir::Perform& raise) {
  const Dialect& dialect = unit_.library.dialect();
  if (dialect.has_fault_record) {
    writer_.line(cat(unit_.library.function(Op::Raise), '(', fault_, ", ", raise.site, ");"));
  } else if (!dialect.assertion.empty()) {
    writer_.line(
        cat(dialect.assertion, "(false && ", quoted(ir::exception_text(unit_.module.sites[raise.site])), ");"));
  }
  leave_grid();
  const std::string ending = id_ == 0 ? "return" : unit_.library.routine("exit") + "()";
  writer_.line(ending + ';');
}

void FunctionPrinter::leave_grid() {
  if (!grid_.empty()) writer_.line(cat(unit_.library.routine("grid_leave"), '(', grid_, ");"));
}

}  // namespace lanewise::c
