#include "checker/advice.h"

#include <algorithm>
#include <set>
#include <vector>

#include "checker/cpp_statements.h"
#include "instrument/dependents.h"
#include "ir/blocks.h"
#include "ir/excerpt.h"
#include "ir/spelling.h"
#include "support/text.h"

namespace lanewise::checker {
namespace {

using instrument::ProbeId;
using ir::Statement;

/// The statements around a probe, from one of the kernel's own down through branches, loops and calls.
struct Nesting {
  struct Level {
    const ir::Block* block;
    const Statement* statement;
  };
  std::vector<Level> levels;

  Nesting(const ir::Module& module, ProbeId probe) : module_(module), probe_(probe) { find(module.kernel().body); }

 private:
  bool find(const ir::Block& block) {
    for (const Statement& statement : block) {
      levels.push_back({&block, &statement});
      const bool is_hook = performs(statement, ir::Op::Hook) || performs(statement, ir::Op::Await);
      bool is_here = is_hook && statement.as<ir::Perform>()->site == probe_;
      ir::for_each_block(statement, [&](const ir::Block& nested) { is_here = is_here || find(nested); });
      if (const auto* call = statement.as<ir::Call>(); call && visited_.insert(call->callee).second)
        is_here = find(module_.functions[call->callee].body);
      if (is_here) return true;
      levels.pop_back();
    }
    return false;
  }

  const ir::Module& module_;
  ProbeId probe_;
  std::set<ir::FunctionId> visited_;
};

std::optional<CppStatement> written_in_cpp(const ir::Module& module, const Statement& statement) {
  const ir::Span span = statement.span;
  return span.line != 0 && ir::is_cpp_at(module, span) ? cpp_statement_at(module.sources[span.source], span)
                                                       : std::nullopt;
}

bool are_written_as_one(const ir::Module& module, const Statement& a, const Statement& b) {
  const std::optional<CppStatement> first = written_in_cpp(module, a), second = written_in_cpp(module, b);
  return first && second ? first == second : a.span.line == b.span.line;
}

/// Whether `guard` is a branch that the user wrote around `inner`, and not a part of the same expression.
bool is_written_around(const ir::Module& module, const Statement& guard, const Statement& inner) {
  if (!are_written_as_one(module, guard, inner)) return true;
  if (ir::is_cpp_at(module, guard.span)) return false;
  std::string_view line = ir::line_of(module.sources[guard.span.source], guard.span.line);
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.starts_with("if ") || line.starts_with("if(");
}

std::string after_cpp_statement(const ir::Source& source, const CppStatement& statement) {
  const ir::Span span = statement.span;
  const int column = ir::column_of(source, span.end_line, span.end_column - 1);
  return cat("after ", statement.ends_its_line ? "" : cat("the `", statement.last, "` in column ", column, " of "),
             "line ", span.end_line,
             statement.bare_body_of == 0
                 ? ""
                 : cat(" (inside new braces around the body that line ", statement.bare_body_of, " starts)"));
}

/// One of Python's statements may have become several, which all start on its line.
std::string after_statement(const ir::Module& module, const Nesting::Level& level) {
  const ir::Span start = level.statement->span;
  if (const std::optional<CppStatement> written = written_in_cpp(module, *level.statement))
    return after_cpp_statement(module.sources[start.source], *written);
  uint32_t last = start.line;
  bool is_compound = false;
  for (const Statement& part : *level.block) {
    if (part.span.line != start.line) continue;
    const std::span whole(&part, 1);
    ir::for_each_statement(whole, [&](const Statement& inner) {
      if (inner.span.source != start.source) return;
      last = std::max({last, inner.span.line, inner.span.end_line});
      is_compound |= std::max(inner.span.line, inner.span.end_line) > start.line;
    });
  }
  return cat("after line ", last,
             is_compound && !module.options.is_cpp ? cat(" (indented like line ", start.line, ')') : "");
}

bool has_barrier_in(const Statement* begin, const Statement* end) {
  return std::any_of(begin, end, [](const Statement& statement) { return ir::is_barrier(statement); });
}

instrument::Dependents varying_in(const ir::Module& module) {
  return {module,
          {.node = [](const ir::Node& node) { return effect_of(node.op) == ir::Effect::Thread; },
           .result = [](const ir::Perform& perform) { return effect_of(perform.op) != ir::Effect::Block; },
           .follows_control = true}};
}

}  // namespace

std::string advise_mask(const instrument::Instrumented& kernel, ProbeId call) {
  const std::vector<Nesting::Level> levels = Nesting(kernel.module, call).levels;
  const instrument::Dependents varying = varying_in(kernel.module);
  const auto divides = [&](const Nesting::Level& level) { return varying.decides(*level.statement); };
  const auto outermost = std::ranges::find_if(levels, divides);
  if (outermost == levels.end())
    return "every live lane in a mask must make the same call with the same mask: name only the lanes that do";
  const Statement& guard = *outermost->statement;
  if (ir::is_loop(guard)) {
    return cat("lanes go round the loop of line ", guard.span.line,
               " differently: give all the same iterations, and make the call in each, outside any test");
  }
  std::string move = cat("move the call out of the branch of line ", guard.span.line);
  if (std::any_of(outermost + 1, levels.end(), divides) || guard.span.line == kernel.probes[call].span.line)
    return move;
  const bool is_else = (outermost + 1)->block == &guard.as<ir::If>()->else_body;
  return cat(move, ", or take the mask from cuda.ballot_sync(0xFFFFFFFF, ", is_else ? "not " : "",
             "condition) before that branch");
}

std::string advise_barrier(const instrument::Instrumented& kernel, ProbeId a, ProbeId b, bool meet_in_one_iteration) {
  const std::vector<Nesting::Level> first = Nesting(kernel.module, std::min(a, b)).levels,
                                    second = Nesting(kernel.module, std::max(a, b)).levels;
  const auto after = [&](const Nesting::Level& level) { return after_statement(kernel.module, level); };
  if (first.empty() || second.empty()) return "add cuda.syncthreads() between the two";
  const instrument::Dependents varying = varying_in(kernel.module);

  // The two lie in the same statements down to `fork`. All threads come as far as `reach`.
  size_t fork = 0;
  while (fork + 1 < std::min(first.size(), second.size()) && first[fork].statement == second[fork].statement) ++fork;
  size_t reach = 0;
  while (reach < fork && !varying.decides(*first[reach].statement)) ++reach;
  const bool repeats = std::any_of(first.data(), first.data() + reach,
                                   [](const Nesting::Level& level) { return ir::is_loop(*level.statement); });
  const ir::Block& reached = *first[reach].block;
  const bool is_closed =
      has_barrier_in(reached.data(), first[reach].statement) ||
      (&reached == second[reach].block && has_barrier_in(second[reach].statement, reached.data() + reached.size()));
  const bool needs_second = repeats && !is_closed;
  const Statement &guard = *first[reach].statement, &one = *first[fork].statement, &other = *second[fork].statement;

  if (reach < fork && ir::is_loop(guard)) {
    return cat("a barrier needs every thread, and they go round the loop of line ", guard.span.line,
               " differently: give all the same iterations, then put cuda.syncthreads() between the two accesses");
  }
  const bool is_guarded = reach < fork && is_written_around(kernel.module, guard, one);
  if (are_written_as_one(kernel.module, one, other)) {
    if (is_guarded && needs_second && !meet_in_one_iteration)
      return cat("add cuda.syncthreads() ", after(first[reach]));
    return cat("read into a variable, call cuda.syncthreads(), then write", needs_second ? " and call it again" : "",
               is_guarded ? cat(", with no barrier inside the branch of line ", guard.span.line) : "",
               "; or give each thread an element of its own");
  }
  if (first[fork].block != second[fork].block && reach == fork)
    return cat("add cuda.syncthreads() ", after(first[fork - 1]));
  if (reach < fork) {
    return cat("split the branch of line ", guard.span.line, " in two ", after(first[fork]),
               ", and put cuda.syncthreads() between the parts, where every thread reaches it",
               needs_second ? ", and after them" : "");
  }
  // With a barrier between the two in the source, they meet on the way round a loop.
  if (repeats && has_barrier_in(&one, &other)) return cat("add cuda.syncthreads() ", after(second[fork]));
  return cat("add cuda.syncthreads() ", after(first[fork]), needs_second ? cat(" and ", after(second[fork])) : "");
}

}  // namespace lanewise::checker
