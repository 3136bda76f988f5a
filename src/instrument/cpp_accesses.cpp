#include "instrument/cpp_accesses.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "ir/blocks.h"
#include "ir/excerpt.h"

namespace lanewise::instrument {

using namespace ir;

std::string_view text_of(const Module& module, Span span) {
  const std::string_view line = line_of(module.sources[span.source], span.line);
  const bool is_known = span.line == span.end_line && span.column <= span.end_column && span.end_column <= line.size();
  return is_known ? line.substr(span.column, span.end_column - span.column) : "";
}

bool is_plain_subscript(const Module& module, const Probe& access, const Expr& buffer) {
  const std::string_view text = text_of(module, access.span);
  if (access.name.empty() || !text.starts_with(access.name + '[')) return false;
  int depth = 0, subscripts = 0;
  for (const char letter : text.substr(access.name.size())) {
    if (depth == 0 && letter != '[') return false;
    subscripts += depth == 0 ? 1 : 0;
    depth += letter == '[' ? 1 : letter == ']' ? -1 : 0;
  }
  if (access.axes > 0) return subscripts == access.axes;
  if (subscripts != 1 || buffer->op != Op::Buffer) return false;
  const Buffer& array = module.buffers[buffer->id];
  const int element_bytes = array.space == Space::Global ? array.alignment : size_of(array.element);
  return array.name == access.name && element_bytes == size_of(access.type) && size_of(array.element) == element_bytes;
}

void mark_volatile_accesses(Instrumented& kernel) {
  const auto key_of = [](Span span) { return std::tuple(span.source, span.line, span.column, span.end_column); };
  std::set<decltype(key_of({}))> places;
  for (const Function& function : kernel.module.functions) {
    for_each_statement(function.body, [&](const Statement& statement) {
      if (performs(statement, Op::Sleep))
        places.insert(key_of(kernel.module.sites[statement.as<Perform>()->site].span));
    });
  }
  for (Probe& probe : kernel.probes)
    probe.is_volatile = probe.kind != ProbeKind::Atomic && places.contains(key_of(probe.span));
}

Expr tested_address(const If& branch) {
  const Expr& test = branch.condition->op == Op::Not ? branch.condition->operands[0] : branch.condition;
  return test->op == Op::Reachable ? test->operands[0] : nullptr;
}

}  // namespace lanewise::instrument
