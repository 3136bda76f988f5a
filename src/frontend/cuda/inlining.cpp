#include "frontend/cuda/inlining.h"

#include <algorithm>
#include <map>

#include "analysis/call_graph.h"
#include "frontend/limits.h"
#include "frontend/renumbering.h"
#include "ir/access.h"
#include "ir/access_marks.h"
#include "ir/exits.h"
#include "passes/pointers/forward_values.h"
#include "passes/pointers/promote_objects.h"
#include "passes/pointers/spell_out_indices.h"
#include "passes/simplify/remove_dead_code.h"
#include "passes/simplify/split_variables.h"
#include "support/text.h"

namespace lanewise::frontend::cuda {

using namespace ir;

namespace {

constexpr int kMostTidyingRounds = 12;

/// One copy of a function, in the place of one call.
class Inlined {
 public:
  Inlined(Module& module, Span call) : module_(module), call_(call) {}

  void add(Function& caller, const Function& callee, const Call& call, Block& out) {
    const auto first = static_cast<VariableId>(caller.variables.size());
    caller.variables.insert(caller.variables.end(), callee.variables.begin(), callee.variables.end());
    for (size_t k = 0; k < call.arguments.size(); ++k)
      out.push_back({Assign{first + callee.parameters[k], call.arguments[k]}, call_});
    Block body = callee.body;
    rename_variables(body, [&](VariableId id) { return first + id; });
    renumber(body, [&](BufferId id) { return copy_of_buffer(id); }, [&](SiteId id) { return copy_of_site(id); });
    for_each_statement(body, [&](Statement& statement) {
      if (statement.span.line == 0) statement.span = call_;
    });
    std::vector<Expr> results;
    if (!body.empty() && body.back().as<Return>()) {
      results = std::move(body.back().as<Return>()->values);
      body.pop_back();
    }
    append(out, std::move(body));
    for (size_t k = 0; k < results.size(); ++k) out.push_back({Assign{call.results[k], results[k]}, call_});
  }

 private:
  BufferId copy_of_buffer(BufferId id) {
    if (module_.buffers[id].space != Space::Local) return id;
    const auto [entry, is_new] = buffers_.try_emplace(id, static_cast<BufferId>(module_.buffers.size()));
    if (is_new) module_.buffers.push_back(Buffer(module_.buffers[id]));
    if (module_.buffers[entry->second].span.line == 0) module_.buffers[entry->second].span = call_;
    return entry->second;
  }

  SiteId add_site(Site site) {
    module_.sites.push_back(std::move(site));
    return static_cast<SiteId>(module_.sites.size() - 1);
  }

  SiteId copy_of_site(SiteId id) {
    if (const auto found = sites_.find(id); found != sites_.end()) return found->second;
    Site site = module_.sites[id];
    if (site.caller != 0) {
      site.caller = copy_of_site(site.caller - 1) + 1;
    } else if (site.span.line == 0) {
      site.span = call_;
    } else {
      if (own_site_ == 0) own_site_ = add_site({call_}) + 1;
      site.caller = own_site_;
    }
    return sites_[id] = add_site(std::move(site));
  }

  Module& module_;
  Span call_;
  uint32_t own_site_ = 0;
  std::map<BufferId, BufferId> buffers_;
  std::map<SiteId, SiteId> sites_;
};

int64_t count_statements(const Block& block) {
  int64_t count = 0;
  for_each_statement(block, [&](const Statement&) { ++count; });
  return count;
}

void inline_callees(Module& module, Function& function, const std::vector<bool>& recursive) {
  int64_t statements = 0;
  rewrite_statements(function.body, [&](Statement statement, Block& out) {
    const auto* call = statement.as<Call>();
    if (call == nullptr || recursive[call->callee]) return out.push_back(std::move(statement));
    const Function& callee = module.functions[call->callee];
    if ((statements += count_statements(callee.body)) > 2 * kMaxOperations) {
      fail({cat("with the functions that it calls, ", function.name, " has more than ", kMaxOperations, " operations"),
            statement.span,
            {},
            "call large functions from a loop, not from many places, or split the kernel"},
           module.sources);
    }
    Inlined(module, statement.span).add(function, callee, *call, out);
  });
}

/// Leaves out the user's functions that it has inlined, whose sites have sources of their own.
void mark_library_accesses(Module& module, const Function& function) {
  if (!function.name.starts_with("cub::") && !function.name.starts_with("thrust::")) return;
  for_each_access(function.body, [&](const Access& access) {
    Site& site = module.sites[access.site];
    const bool is_own = site.span.line == 0 || (function.span.line != 0 && site.span.source == function.span.source);
    if (is_own && !has_mark(site, kInLibrary)) site.pieces.emplace_back(kInLibrary);
  });
}

void promote_and_tidy(const Module& module, Function& function) {
  while (passes::promote_objects(module, function)) {
    passes::forward_values(module, function);
    passes::remove_dead_code(function);
  }
  passes::split_variables(function);
  do {
    tidy(module, function);
  } while (passes::promote_objects(module, function));
}

}  // namespace

void tidy(const Module& module, Function& function) {
  bool may_find_more = true;
  for (int round = 0; may_find_more && round < kMostTidyingRounds; ++round) {
    may_find_more = passes::forward_values(module, function);
    passes::remove_dead_code(function);
  }
}

void drop_unused_variables(Function& function) {
  std::vector<Variable> kept;
  std::vector<VariableId> numbers(function.variables.size(), UINT32_MAX);
  const auto renamed = [&](VariableId id) {
    if (numbers[id] == UINT32_MAX) {
      numbers[id] = static_cast<VariableId>(kept.size());
      kept.push_back(function.variables[id]);
    }
    return numbers[id];
  };
  for (VariableId& parameter : function.parameters) parameter = renamed(parameter);
  rename_variables(function.body, renamed);
  function.variables = std::move(kept);
}

void inline_everything(Module& module) {
  const analysis::CallGraph graph = analysis::call_graph(module);
  std::vector<bool> stays = graph.recursive;
  for (FunctionId id = 0; id < stays.size() && module.options.debuggable; ++id) {
    if (any_statement(module.functions[id].body, [](const Statement& each) { return performs(each, Op::Line); }))
      stays[id] = true;
  }
  std::vector<bool> is_kernel(module.functions.size());
  for (const Statement& call : module.functions[0].body) is_kernel[call.as<Call>()->callee] = true;
  // A function that is not recursive may be reached before the recursive one that it calls is done, which is harmless.
  for (const FunctionId id : graph.callees_first) {
    if (id == 0) continue;
    Function& function = module.functions[id];
    // Its own constants may show that some calls are never made.
    passes::promote_objects(module, function);
    passes::forward_values(module, function);
    inline_callees(module, function, stays);
    if (!is_kernel[id] && !stays[id]) remove_returns(function);
    promote_and_tidy(module, function);
    if (is_kernel[id] && passes::spell_out_indices(module, function)) promote_and_tidy(module, function);
    mark_library_accesses(module, function);
    drop_unused_variables(function);
  }
}

}  // namespace lanewise::frontend::cuda
