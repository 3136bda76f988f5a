#include "passes/schedule/group_loads.h"

#include <map>
#include <set>
#include <unordered_map>

#include "analysis/overlap.h"
#include "passes/schedule/offsets.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// How far a load may move, in statements.
constexpr size_t kLongestRise = 96;

class LoadGrouper {
 public:
  LoadGrouper(Module& module, const Assumptions& assumptions)
      : module_(module), disjoint_(assumptions.disjoint), lanes_apart_(module, assumptions) {}

  void run() {
    find_groups(module_.kernel().body);
    if (!members_.empty()) move_loads(module_.kernel().body);
  }

 private:
  struct Candidate {
    const Statement* statement;
    Expr load;  ///< With its offset in terms that hold at the group's first statement too.
  };

  void find_groups(const Block& block) {
    std::vector<Expr> loads;
    KnownOffsets known;
    for (const Statement& statement : block) {
      loads.push_back(as_groupable_load(statement) ? known.resolved(statement.as<Assign>()->value) : nullptr);
      known.go_past(statement);
      for_each_block(statement, [&](const Block& nested) { find_groups(nested); });
    }
    for (size_t index = 0; index < block.size(); ++index) {
      if (loads[index] && !members_.contains(&block[index]))
        find_group(std::span(block).subspan(index), std::span(loads).subspan(index));
    }
  }

  void find_group(std::span<const Statement> statements, std::span<const Expr> loads) {
    const Access first(*loads[0]);
    const Wide length = kMostPieceBytes / first.width();
    std::map<Wide, Candidate> neighbours;
    std::set<Wide> written;
    for (size_t index = 0; index < std::min(statements.size(), kLongestRise); ++index) {
      if (loads[index] && !members_.contains(&statements[index])) {
        const Wide place = elements_between(first, Access(*loads[index])).value_or(length);
        if (-length < place && place < length && !written.contains(place))
          neighbours.try_emplace(place, &statements[index], loads[index]);
      }
      const std::optional<Access> store = as_groupable_store(statements[index]);
      if (const std::optional<Wide> place = store ? elements_between(first, *store) : std::nullopt) {
        written.insert(*place);
      } else if (!can_pass(statements[index], first)) {
        break;
      }
    }
    neighbours.erase(neighbours.lower_bound(neighbours.begin()->first + length), neighbours.end());
    if (neighbours.size() < 2 || !lanes_apart_(first)) return;
    for (const auto& [place, neighbour] : neighbours) {
      groups_[&statements[0]].push_back(neighbour);
      members_.emplace(neighbour.statement, nullptr);
    }
  }

  bool can_pass(const Statement& statement, const Access& load) const {
    return !any_statement({&statement, 1}, [&](const Statement& nested) {
      if (const auto* assign = nested.as<Assign>()) return KnownOffsets::reads(load.offset, assign->target);
      if (!performs(nested, Effect::Write)) return nested.as<If>() == nullptr;
      const Access store(*nested.as<Perform>());
      return may_overlap(module_, disjoint_, store.buffer_id(), load.buffer_id());
    });
  }

  void move_loads(Block& block) {
    Block out;
    for (Statement& statement : block) {
      for_each_block(statement, [&](Block& nested) { move_loads(nested); });
      if (auto group = groups_.extract(&statement)) {
        for (const Candidate& member : group.mapped()) {
          const VariableId variable = module_.kernel().add_variable({"", member.load->type});
          out.push_back({Assign{variable, member.load}, member.statement->span});
          members_[member.statement] = with_range(module_.kernel().read(variable), member.load->range);
        }
      }
      if (auto member = members_.extract(&statement)) statement.as<Assign>()->value = member.mapped();
      out.push_back(std::move(statement));
    }
    block = std::move(out);
  }

  Module& module_;
  bool disjoint_;
  LanesApart lanes_apart_;
  std::unordered_map<const Statement*, std::vector<Candidate>> groups_;  ///< By their first statements.
  std::unordered_map<const Statement*, Expr> members_;                   ///< What each assigns from now on.
};

}  // namespace

void group_loads(Module& module, const Assumptions& assumptions) { LoadGrouper(module, assumptions).run(); }

}  // namespace lanewise::passes
