#include "passes/pointers/show_objects.h"

#include <algorithm>
#include <map>

#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

const Site* shown_site(const Module& module, const Statement& statement) {
  return performs(statement, Op::Show) ? &module.sites[statement.as<Perform>()->site] : nullptr;
}

void show_objects_of(const Module& module, Function& function) {
  std::map<std::string, int> uses_of_name;
  for_each_statement(function.body, [&](const Statement& statement) {
    if (const Site* site = shown_site(module, statement)) ++uses_of_name[site->name];
  });
  const auto is_assigned = [&](const Expr& node) {
    return node->op == Op::Load || (node->op == Op::Variable && std::ranges::count(function.parameters, node->id) == 0);
  };
  // A name that means one place throughout can be shown before its declaration too.
  Block at_start;
  rewrite_statements(function.body, [&](Statement statement, Block& out) {
    const Site* site = shown_site(module, statement);
    if (site == nullptr) return out.push_back(std::move(statement));
    const std::vector<Expr>& place = statement.as<Perform>()->operands;
    const bool is_fixed =
        uses_of_name[site->name] == 1 && place[0]->op == Op::Buffer && !any_node(place[1], is_assigned);
    const DType element(Record{{{site->pieces.front(), Scalar::UInt8}}, 1});
    Local local = {site->name, ArrayType{element, 0, Order::C, 1, Space::Generic}, {}, is_constant(place[2], 1)};
    for (const Expr& part : {place[0], convert(place[1], Scalar::Int64)}) {
      local.parts.push_back(function.read(function.add_variable({"", part->type})));
      (is_fixed ? at_start : out).push_back({Assign{local.parts.back()->id, part}, statement.span});
    }
    function.locals.push_back(std::move(local));
  });
  function.body.insert(function.body.begin(), at_start.begin(), at_start.end());
}

}  // namespace

void show_objects(Module& module) {
  for (Function& function : module.functions) show_objects_of(module, function);
}

}  // namespace lanewise::passes
