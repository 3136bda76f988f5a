#include "passes/simplify/leave_first.h"

#include <utility>
#include <vector>

#include "analysis/speculation.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr size_t kFewestArms = 3, kMostArms = 8;

bool only_picks(const If& branch) {
  return analysis::is_cheap(branch.condition) && analysis::is_better_unconditional(branch.then_body);
}

void leave_first_in(Block& block) {
  Block out;
  for (Statement& statement : block) {
    std::vector<If*> chain;
    for (If* link = statement.as<If>(); link != nullptr && only_picks(*link) && chain.size() < kMostArms;) {
      chain.push_back(link);
      link = link->else_body.size() == 1 ? link->else_body[0].as<If>() : nullptr;
    }
    if (chain.size() >= kFewestArms && !chain.back()->else_body.empty() && is_jump(chain.back()->else_body.back())) {
      Expr stays = boolean(false);
      for (const If* link : chain) stays = make(Op::Or, {stays, link->condition});
      out.push_back({If{make(Op::Not, {stays}), std::move(chain.back()->else_body), {}}, statement.span});
      Block last = std::move(chain.back()->then_body);
      chain[chain.size() - 2]->else_body = std::move(last);
    }
    for_each_block(statement, leave_first_in);
    out.push_back(std::move(statement));
  }
  block = std::move(out);
}

}  // namespace

void leave_first(Module& module) {
  for (Function& function : module.functions) leave_first_in(function.body);
}

}  // namespace lanewise::passes
